#include "kernels/vector/common/weight_order.h"

#include <algorithm>
#include <cstring>

#include "core/bytes.h"

namespace plumb {
namespace {

constexpr std::int32_t kNeonBytes = 16;

Rescaling rewrite_shifts(const ConvParams& p, const WrittenBlock& block) {
  const auto field = [&](RescaleField index) {
    return block.bytes + (1 + index * block.vectors) * kNeonBytes;
  };
  std::int32_t most_left = Multiplier::kMinShift;
  for (std::int32_t lane = 0; lane < block.lanes; ++lane) {
    const bool is_dead = load<std::int32_t>(field(kMantissa), lane) == 0;
    const std::int32_t shift = is_dead ? -1 : -load<std::int32_t>(field(kRightShift), lane);
    store(field(kNeonLeftShift), lane, std::max(shift, 0));
    store(field(kNeonHighShift), lane, kNeonHighBits + std::min(shift, 0));
    most_left = std::max(most_left, shift);
  }
  if (most_left <= 0 && p.stored_bounds.min == p.output_zero_point) return Rescaling::rectified;
  return most_left < 0 ? Rescaling::two_sided : Rescaling::general;
}

// Moves weights between kSteps steps of each vector. Piece i of a step comes from piece
// source(step, i), counted across those steps.
template <class Piece, int kSteps, class Source>
void permute_steps(std::byte* weights, std::int32_t vectors, const Source& source) {
  constexpr int kPieces = kNeonBytes / sizeof(Piece);
  for (std::int32_t v = 0; v < vectors; ++v) {
    const auto at = [&](int step) { return weights + (step * vectors + v) * kNeonBytes; };
    Piece pieces[kSteps * kPieces];
    for (int step = 0; step < kSteps; ++step) {
      std::memcpy(pieces + step * kPieces, at(step), kNeonBytes);
    }
    for (int step = 0; step < kSteps; ++step) {
      for (int i = 0; i < kPieces; ++i) store(at(step), i, pieces[source(step, i)]);
    }
  }
}

// The first half of each lane goes to the low half of the vector.
int split_source(int /*step*/, int piece) { return piece % 4 * 2 + piece / 4; }

// Each half of a vector of eight pairs of inputs is shuffled so that every lane meets all its
// pairs.
int rotated_source(int step, int piece) {
  const int lane = piece % 4;
  const int pair = piece / 4 * 4 + (lane ^ step ^ step / 2);
  return pair / 2 * 8 + lane * 2 + pair % 2;
}

// A vector holds both steps of two channels.
int matrix_source(int step, int piece) { return piece % 2 * 4 + step * 2 + piece / 2; }

void arrange_runs(VectorFormat format, const WrittenBlock& block, std::byte* weights) {
  for (std::int32_t step = 0; step < block.steps;) {
    std::byte* const first = weights + std::ptrdiff_t{step} * block.vectors * kNeonBytes;
    if (format.target == Target::neon_i8mm) {
      permute_steps<std::uint32_t, 2>(first, block.vectors, matrix_source);
      step += 2;
    } else if (format.scheme == Scheme::quads && step % block.run_steps + 4 <= block.run_steps) {
      permute_steps<std::uint16_t, 4>(first, block.vectors, rotated_source);
      step += 4;
    } else {
      permute_steps<std::uint16_t, 1>(first, block.vectors, split_source);
      step += 1;
    }
  }
}

// After the first tap, each four become a quad for every channel.
void arrange_taps(const WrittenBlock& block, std::byte* weights) {
  for (std::int32_t tap = 1; tap < block.steps; tap += 4) {
    permute_steps<std::int8_t, 4>(weights + tap * kNeonBytes, 1, [](int step, int piece) {
      return piece % 4 * kNeonBytes + step * 4 + piece / 4;
    });
  }
}

// Two products of bytes are added in 16 bits, which only 2 * -128 * -128 overflows.
bool may_overflow(const std::byte* first, const std::byte* second, std::int32_t count) {
  bool found = false;
  for (std::int32_t i = 0; i < count; ++i) {
    found |= std::max(load<std::int8_t>(first, i), load<std::int8_t>(second, i)) == -128;
  }
  return found;
}

bool may_overflow(Scheme scheme, const WrittenBlock& block, const std::byte* weights) {
  bool found = false;
  if (scheme == Scheme::quads) {
    for (std::int32_t left = block.steps * block.vectors; left > 0; --left, weights += kNeonBytes) {
      found |= may_overflow(weights, weights + kNeonBytes / 2, kNeonBytes / 2);
    }
  } else if (scheme == Scheme::bytes) {
    for (std::int32_t tap = 1; tap + 1 < block.steps; tap += 2) {
      found |=
          may_overflow(weights + tap * kNeonBytes, weights + (tap + 1) * kNeonBytes, kNeonBytes);
    }
  }
  return found;
}

}  // namespace

void adapt_to_neon(VectorFormat format, const ConvParams& p, const WrittenBlock& block) {
  std::byte* const weights = block.bytes + format.weights_offset(block.vectors);
  const bool has_sdot = format.target == Target::neon_dot;
  if (!has_sdot && format.group() > 1) arrange_runs(format, block, weights);
  if (has_sdot && format.scheme == Scheme::bytes) arrange_taps(block, weights);
  const Rescaling rescaling = rewrite_shifts(p, block);
  const bool overflows =
      format.target == Target::neon && may_overflow(format.scheme, block, weights);
  store(block.bytes, 0, overflows ? Rescaling::general : rescaling);
}

}  // namespace plumb
