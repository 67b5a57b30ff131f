// Takes each element from one of two inputs, as a third says.
#include "kernels/api/indexing.h"
#include "kernels/vector/arithmetic/arithmetic.h"
#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA {
namespace {

// V has a lane for each element. Along the innermost axis, an input either is dense or repeats.
template <class V>
PLUMB_INLINE void select_lanes(const KernelCall& call, const SelectParams& p) {
  using T = LaneOf<V>;
  constexpr std::int32_t kCount = kVectorBytes / sizeof(T);
  const SelectParams::Axis inner = p.axes[0];
  const Range blocks = call.tile.blocks;
  for (std::int32_t row = call.tile.rows.begin; row < call.tile.rows.end; ++row) {
    const std::byte* const conditions = call.inputs[0].data + p.row_start(0, row);
    const std::byte* const values[] = {call.inputs[1].data + p.row_start(1, row) * sizeof(T),
                                       call.inputs[2].data + p.row_start(2, row) * sizeof(T)};
    std::byte* const output = call.outputs[0].data + row * inner.size * sizeof(T);
    const auto conditions_from = [&](std::int32_t i) -> V {
      if (inner.steps[0] == 0) return splat<V>(load<std::uint8_t>(conditions));
      if constexpr (sizeof(T) == 1) {
        return load_vector<V>(conditions + i);
      } else {
        return load_widened<std::uint8_t>(conditions + i);
      }
    };
    const auto values_from = [&](int k, std::int32_t i) -> V {
      return inner.steps[k + 1] == 0 ? splat<V>(load<T>(values[k]))
                                     : load_vector<V>(values[k] + i * sizeof(T));
    };
    std::int32_t i = blocks.begin;
    for (; i <= blocks.end - kCount; i += kCount) {
      store_vector(output + i * sizeof(T),
                   conditions_from(i) != 0 ? values_from(0, i) : values_from(1, i));
    }
    for (; i < blocks.end; ++i) {
      const int k = conditions[i * inner.steps[0]] != std::byte{0} ? 0 : 1;
      store(output, i, load<T>(values[k], i * inner.steps[k + 1]));
    }
  }
}

}  // namespace

PLUMB_FLATTEN void select_elements(const KernelCall& call) {
  const auto p = load<SelectParams>(call.params);
  if (p.element_bytes == 1) return select_lanes<U8>(call, p);
  select_lanes<I32>(call, p);
}

}  // namespace plumb::PLUMB_ISA
