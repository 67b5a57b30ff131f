// Runs a depthwise kernel on repeated channels. See packing/repeat_plan.h.
#pragma once

#include "kernels/vector/depthwise/adapters/repeating.h"
#include "kernels/vector/depthwise/adapters/transposing_loops.h"

namespace plumb::PLUMB_ISA {

// Repeats input bytes `part` of a row, and those that share their 16.
PLUMB_INLINE void repeat_row(const std::byte* row, Range part, std::byte* repeated,
                             const std::byte* shuffles, std::ptrdiff_t multiplier) {
  constexpr std::ptrdiff_t kStep = RepeatPlan::kShuffleBytes;
  const std::ptrdiff_t first = part.begin / kStep * kStep;
  const std::ptrdiff_t last = (part.end - 1) / kStep * kStep;
  const auto tail = load_first<Bytes16>(row + last, part.end - last);
  for (std::ptrdiff_t copy = 0; copy < multiplier; ++copy) {
    const auto indices = load_vector<Bytes16>(shuffles + copy * kStep);
    std::byte* to = repeated + first * multiplier + copy * kStep;
#pragma GCC unroll 4
    for (std::ptrdiff_t i = first; i < last; i += kStep, to += kStep * multiplier) {
      store_vector(to, shuffle_bytes(load_vector<Bytes16>(row + i), indices));
    }
    store_vector(to, shuffle_bytes(tail, indices));
  }
}

inline void run_repeating(const KernelCall& call, KernelFunction& inner_kernel) {
  const auto p = load<ConvParams>(call.params);
  if (p.group_outputs == 1) return inner_kernel(call);
  const std::byte* const data = call.params + sizeof p;
  const auto plan = load<RepeatPlan>(data);
  std::byte* const ring = align_up(call.scratch, kCacheLine);
  const std::ptrdiff_t row_bytes = plan.ring_bytes / plan.ring_rows;
  const InputRows repeated = {ring, plan.ring_rows};
  KernelCall inner = call;
  inner.params = data + plan.inner_offset;
  inner.inputs = &repeated;
  inner.scratch = ring + plan.ring_bytes;

  const Range columns = p.x.sources(call.tile.columns);
  const Range part = {columns.begin * p.input.column, columns.end * p.input.column};
  std::int32_t next_row = 0;
  for (std::int32_t y = call.tile.rows.begin; y < call.tile.rows.end; y = inner.tile.rows.end) {
    inner.tile.rows = {y, y + min(plan.band_rows, call.tile.rows.end - y)};
    const Range rows = p.y.sources(inner.tile.rows);
    for (next_row = max(next_row, rows.begin); next_row < rows.end && !part.empty(); ++next_row) {
      repeat_row(call.inputs[0].row(call.tile.image, next_row, p.input), part,
                 ring + next_row % plan.ring_rows * row_bytes, data + sizeof plan, p.group_outputs);
    }
    inner_kernel(inner);
  }
}

// Gives a kernel for NHWC and multiplier 1 any multiplier, and small NCHW planes.
template <KernelFunction& kInner>
PLUMB_INLINE void run_adapted(const KernelCall& call) {
  run_transposing(call, [](const KernelCall& nhwc) { run_repeating(nhwc, kInner); });
}

}  // namespace plumb::PLUMB_ISA
