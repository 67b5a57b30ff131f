#include "kernels/portable/runs.h"

#include <cstring>

#include "core/compiler.h"

namespace plumb::portable {
namespace {

// From this length on, the C library's wider moves repay its call.
constexpr std::int32_t kLongRunBytes = 256;
// A move of this size is one or two vector instructions on most CPUs.
constexpr std::int32_t kWidestPiece = 32;

// Moves each run in pieces of kPiece <= bytes, of which the last overlaps the one before. Without
// kAdvances, every piece is read from `source` itself, which is then a pattern to fill with.
template <std::int32_t kPiece, bool kAdvances>
void move_in_pieces(std::byte* target, const std::byte* source, CopyAxis axis, std::int32_t bytes) {
  const std::int32_t last = bytes - kPiece;
  const auto move = [&](std::ptrdiff_t run, std::int32_t offset) {
    std::memcpy(target + run * axis.target_step + offset,
                kAdvances ? source + run * axis.source_step + offset : source, kPiece);
  };
  if (last == 0) {
    PLUMB_UNROLL_BY(4)
    for (std::int32_t run = 0; run < axis.count; ++run) move(run, 0);
    return;
  }
  for (std::int32_t run = 0; run < axis.count; ++run) {
    move(run, 0);
    if constexpr (kPiece == kWidestPiece) {
      for (std::int32_t offset = kPiece; offset < last; offset += kPiece) move(run, offset);
    }
    move(run, last);
  }
}

template <bool kAdvances, std::int32_t kPiece = kWidestPiece>
void move_runs(std::byte* target, const std::byte* source, CopyAxis axis, std::int32_t bytes) {
  if (bytes >= kPiece) return move_in_pieces<kPiece, kAdvances>(target, source, axis, bytes);
  if constexpr (kPiece > 1) move_runs<kAdvances, kPiece / 2>(target, source, axis, bytes);
}

}  // namespace

void copy_runs(std::byte* target, const std::byte* source, CopyAxis axis, std::int32_t bytes) {
  if (bytes < kLongRunBytes) return move_runs<true>(target, source, axis, bytes);
  for (std::ptrdiff_t run = 0; run < axis.count; ++run) {
    std::memcpy(target + run * axis.target_step, source + run * axis.source_step, bytes);
  }
}

FillPattern::FillPattern(const std::byte* element, std::int32_t element_bytes) {
  static_assert(sizeof bytes_ == kWidestPiece);
  for (std::int32_t i = 0; i < kWidestPiece; ++i) bytes_[i] = element[i & (element_bytes - 1)];
}

void FillPattern::fill(std::byte* target, std::int32_t bytes, std::int32_t count,
                       std::int32_t step) const {
  // No store can alias a local copy, so it stays in registers.
  const FillPattern pattern = *this;
  move_runs<false>(target, pattern.bytes_, {count, 0, step}, bytes);
}

}  // namespace plumb::portable
