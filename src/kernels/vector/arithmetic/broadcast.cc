#include "kernels/vector/arithmetic/broadcast.h"

#include "kernels/vector/arithmetic/lanes.h"

namespace plumb::PLUMB_ISA {
namespace {

// An input that repeats within kMaxPeriod bytes is written out on the stack, and serves for
// kBatchBytes bytes of the other input at a time. That is enough to repay a call of the loop, and
// keeps the stack small. A longer period repays a call by itself.
constexpr std::ptrdiff_t kMaxPeriod = 512;
constexpr std::ptrdiff_t kBatchBytes = 1024;

struct PairRun {
  const std::byte* inputs[2];
  std::byte* output;
  std::ptrdiff_t bytes;
};

void run_dense(PairLoop loop, const PairRun& run) {
  if (run.bytes % kVectorBytes == 0) {
    return loop.run(loop.context, run.inputs[0], run.inputs[1], run.output, run.bytes);
  }
  PaddedTail<kVectorBytes> results;
  if (run.bytes < kVectorBytes) {
    const PaddedTail<kVectorBytes> a(run.inputs[0], run.bytes);
    const PaddedTail<kVectorBytes> b(run.inputs[1], run.bytes);
    loop.run(loop.context, a.bytes, b.bytes, results.bytes, kVectorBytes);
    return results.copy_to(run.output, run.bytes);
  }
  // The last vector overlaps the one before. It comes first, as the output may replace an input.
  const std::ptrdiff_t last = run.bytes - kVectorBytes;
  loop.run(loop.context, run.inputs[0] + last, run.inputs[1] + last, results.bytes, kVectorBytes);
  loop.run(loop.context, run.inputs[0], run.inputs[1], run.output, round_up(last, kVectorBytes));
  results.copy_to(run.output + last, kVectorBytes);
}

// Fills `bytes` with copies of the pattern. It may write on to the end of a vector.
PLUMB_INLINE void repeat_pattern(const std::byte* pattern, std::ptrdiff_t period, std::byte* to,
                                 std::ptrdiff_t bytes) {
  if (period == 1 || period == 2 || period == 4) {
    const U32 words = splat<U32>(period == 1   ? load<std::uint8_t>(pattern) * 0x01010101U
                                 : period == 2 ? load<std::uint16_t>(pattern) * 0x00010001U
                                               : load<std::uint32_t>(pattern));
    for (std::ptrdiff_t i = 0; i < bytes; i += kVectorBytes) store_vector(to + i, words);
    return;
  }
  std::memcpy(to, pattern, period);
  for (std::ptrdiff_t done = period; done < bytes; done *= 2) {
    std::memcpy(to + done, to, min(done, bytes - done));
  }
}

// Input number `cyclic` starts again after `period` bytes.
void run_cyclic(PairLoop loop, PairRun run, int cyclic, std::int32_t period) {
  alignas(kVectorBytes) std::byte pattern[kBatchBytes + kMaxPeriod];
  repeat_pattern(run.inputs[cyclic], period, pattern, min(run.bytes, kBatchBytes + period));
  std::int32_t start = 0;
  for (std::ptrdiff_t left = run.bytes;; left -= kBatchBytes) {
    run.inputs[cyclic] = pattern + start;
    run.bytes = min(left, kBatchBytes);
    run_dense(loop, run);
    if (left <= kBatchBytes) return;
    run.inputs[1 - cyclic] += kBatchBytes;
    run.output += kBatchBytes;
    start = (start + static_cast<std::int32_t>(kBatchBytes)) % period;
  }
}

// Whether one column of an input lies under all of another that has no gaps, as a factor for each
// channel does.
bool repeats_column(const Plane& plane, int input, std::int32_t column_bytes) {
  const auto& repeated = plane.inputs[input];
  const auto& other = plane.inputs[1 - input];
  return repeated.column_stride == 0 && repeated.channel_stride != 0 &&
         other.column_stride == column_bytes && other.channel_stride != 0 &&
         plane.output.column_stride == column_bytes;
}

// One input has a single value for each column, as the mean of each token is. The other has no
// gaps, or is one column that lies under all. Both are written out, for a batch of columns at once.
void run_spread(PairLoop loop, const Plane& plane, int spread) {
  const auto& values = plane.inputs[spread];
  const auto& other = plane.inputs[1 - spread];
  const std::ptrdiff_t element_bytes = plane.output.channel_stride;
  const std::ptrdiff_t column_bytes = plane.output.column_stride;
  const std::ptrdiff_t batch = min<std::ptrdiff_t>(kBatchBytes / column_bytes, plane.columns);
  alignas(kVectorBytes) std::byte written[2][kBatchBytes + kVectorBytes];
  if (other.column_stride == 0) {
    repeat_pattern(other.data, column_bytes, written[1], batch * column_bytes);
  }
  for (std::ptrdiff_t x = 0; x < plane.columns; x += batch) {
    const std::ptrdiff_t count = min(plane.columns - x, batch);
    for (std::ptrdiff_t k = 0; k < count; ++k) {
      repeat_pattern(values.data + (x + k) * values.column_stride, element_bytes,
                     written[0] + k * column_bytes, column_bytes);
    }
    PairRun run = {{}, plane.output.data + x * column_bytes, count * column_bytes};
    run.inputs[spread] = written[0];
    run.inputs[1 - spread] = other.column_stride == 0 ? written[1] : other.data + x * column_bytes;
    run_dense(loop, run);
  }
}

bool spreads_values(const Plane& plane, int input, std::int32_t column_bytes) {
  const auto& other = plane.inputs[1 - input];
  return plane.inputs[input].channel_stride == 0 && other.channel_stride != 0 &&
         (other.column_stride == 0 || other.column_stride == column_bytes) &&
         plane.output.column_stride == column_bytes;
}

void run_plane(PairLoop loop, const Plane& plane) {
  const std::int32_t element_bytes = plane.output.channel_stride;
  const std::int32_t column_bytes = plane.channels * element_bytes;
  const auto columns_from = [&](std::ptrdiff_t x, std::ptrdiff_t count) {
    return PairRun{{plane.inputs[0].data + x * plane.inputs[0].column_stride,
                    plane.inputs[1].data + x * plane.inputs[1].column_stride},
                   plane.output.data + x * plane.output.column_stride,
                   count * column_bytes};
  };
  for (int input = 0; input < 2 && column_bytes <= kMaxPeriod; ++input) {
    if (repeats_column(plane, input, column_bytes)) {
      return run_cyclic(loop, columns_from(0, plane.columns), input, column_bytes);
    }
    if (spreads_values(plane, input, column_bytes)) return run_spread(loop, plane, input);
  }
  for (std::int32_t x = 0; x < plane.columns; ++x) {
    if (plane.inputs[0].channel_stride == 0 || plane.inputs[1].channel_stride == 0) {
      run_cyclic(loop, columns_from(x, 1), plane.inputs[0].channel_stride == 0 ? 0 : 1,
                 element_bytes);
    } else {
      run_dense(loop, columns_from(x, 1));
    }
  }
}

}  // namespace

void walk_pairs(const KernelCall& call, PairLoop loop) {
  // A recurrent cell is many calls on one short run each, where finding planes would take longer
  // than the arithmetic.
  const auto layout = load<Broadcast>(call.params);
  const Tile& tile = call.tile;
  if (tile.image == 0 && tile.rows.size() == 1 && layout.columns == 1 &&
      layout.inputs[0].channel != 0 && layout.inputs[1].channel != 0) {
    const std::ptrdiff_t element_bytes = layout.output.channel;
    const auto start = [&](const auto& rows, const ByteStrides& strides) {
      return rows.row(0, tile.rows.begin, strides) + tile.blocks.begin * element_bytes;
    };
    return run_dense(
        loop, {{start(call.inputs[0], layout.inputs[0]), start(call.inputs[1], layout.inputs[1])},
               start(call.outputs[0], layout.output),
               tile.blocks.size() * element_bytes});
  }
  for (std::int32_t y = call.tile.rows.begin; y < call.tile.rows.end;) {
    run_plane(loop, next_plane(call, y));
  }
}

}  // namespace plumb::PLUMB_ISA
