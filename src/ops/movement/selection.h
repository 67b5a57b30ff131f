// Computes an operator whose output is one strided region of its first input.
#pragma once

#include "ops/movement/movement.h"
#include "ops/movement/region.h"

namespace plumb::ops {

struct Selection {
  Region region;
  std::vector<std::int64_t> dims;  // Of the output, which has as many elements.
};

template <Result<Selection> (*kSelect)(const NodeView&)>
constexpr Computation selecting() {
  const auto infer = [](Inference& inference) -> Status {
    PLUMB_TRY(check_moved_type(inference));
    PLUMB_TRY_VALUE(selected, kSelect(inference));
    return set_checked_shape(inference, selected.dims);
  };
  const auto lower = [](Lowering& lowering) -> Status {
    PLUMB_TRY_VALUE(selected, kSelect(lowering));
    emit_selection(lowering, 0, selected.region, lowering.node().outputs[0]);
    return {};
  };
  return {infer, lower};
}

}  // namespace plumb::ops
