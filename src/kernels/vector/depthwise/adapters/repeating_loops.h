// The loops of the repeating adapter. See repeating.h.
#pragma once

#include "kernels/vector/depthwise/adapters/repeating.h"
#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA::repeating {

using namespace plumb::repeating;

// Repeats the bytes `part` of an input row. It starts at the multiple of kShuffleBytes before them.
PLUMB_INLINE void repeat_row(const std::byte* row, Range part, std::byte* repeated,
                             const std::byte* shuffles, std::ptrdiff_t multiplier) {
  const std::ptrdiff_t first = part.begin / kShuffleBytes * kShuffleBytes;
  const std::ptrdiff_t last = (part.end - 1) / kShuffleBytes * kShuffleBytes;
  const auto tail = load_first<Bytes16>(row + last, part.end - last);
  for (std::ptrdiff_t copy = 0; copy < multiplier; ++copy) {
    const auto indices = load_vector<Bytes16>(shuffles + copy * kShuffleBytes);
    std::byte* to = repeated + first * multiplier + copy * kShuffleBytes;
    PLUMB_UNROLL_BY(4)
    for (std::ptrdiff_t i = first; i < last; i += kShuffleBytes, to += kShuffleBytes * multiplier) {
      store_vector(to, shuffle_bytes(load_vector<Bytes16>(row + i), indices));
    }
    store_vector(to, shuffle_bytes(tail, indices));
  }
}

inline void run(const KernelCall& call, KernelFunction& inner_kernel) {
  const auto p = load<ConvParams>(call.params);
  const std::byte* const own_params = call.params + sizeof p;
  const auto layout = load<MemoryLayout>(own_params);
  std::byte* const ring = align_up(call.scratch, kCacheLine);
  const std::ptrdiff_t row_bytes = layout.ring_bytes / layout.ring_rows;
  const InputRows inner_inputs[] = {{ring, layout.ring_rows}, {packed_weights(call)}};
  KernelCall inner = call;
  inner.params = own_params + layout.inner_offset;
  inner.inputs = inner_inputs;
  inner.scratch = ring + layout.ring_bytes;

  const Range columns = p.x.sources(call.tile.columns);
  const Range part = {columns.begin * p.input.column, columns.end * p.input.column};
  std::int32_t next_row = 0;  // The rows before this one are in the ring already, or not needed.
  for (std::int32_t y = call.tile.rows.begin; y < call.tile.rows.end; y = inner.tile.rows.end) {
    inner.tile.rows = {y, y + min(layout.band_rows, call.tile.rows.end - y)};
    const Range rows = p.y.sources(inner.tile.rows);
    for (next_row = max(next_row, rows.begin); next_row < rows.end && !part.empty(); ++next_row) {
      repeat_row(call.inputs[0].row(call.tile.image, next_row, p.input), part,
                 ring + next_row % layout.ring_rows * row_bytes, own_params + sizeof layout,
                 p.group_outputs);
    }
    inner_kernel(inner);
  }
}

}  // namespace plumb::PLUMB_ISA::repeating
