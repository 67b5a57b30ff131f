// Lowers operators whose output has the shape of their one input.
#pragma once

#include <array>
#include <optional>

#include "ops/framework/arithmetic.h"

namespace plumb::ops {

// What one result depends on.
enum class Reach : std::uint8_t { element, last_axis };

// Emits a kernel of kernels/api/unary.h from `input` to the node's output.
void emit_unary(Lowering& lowering, TensorId input, const UnaryRecipe& recipe, Reach reach);

// Likewise, between any tensors that have the types of the node's input and output.
struct UnaryOperands {
  TensorId input = kAbsent;
  TensorId output = kAbsent;
  Shape shape = {};
};
void emit_unary(Lowering& lowering, const UnaryOperands& operands, const UnaryRecipe& recipe,
                Reach reach);

// Likewise, with items of `depth` elements.
Task& emit_items(Lowering& lowering, const UnaryOperands& operands, const UnaryRecipe& recipe,
                 std::int32_t depth);

using UnaryChooser = Chooser<Items>;

// Computes an operator with the one kernel that `kChoose` gives.
template <UnaryChooser* kChoose, Reach kReach = Reach::element>
constexpr Computation unary() {
  const auto infer = [](Inference& inference) -> Status {
    if (kReach == Reach::last_axis && inference.input().shape.rank() == 0) {
      return invalid("its input is a scalar");
    }
    PLUMB_TRY(kChoose(inference, Target::reference));
    inference.set_output_shape(inference.input().shape);
    return {};
  };
  const auto lower = [](Lowering& lowering) -> Status {
    PLUMB_TRY_VALUE(recipe, kChoose(lowering, lowering.target()));
    emit_unary(lowering, lowering.node().inputs[0], recipe, kReach);
    return {};
  };
  return {infer, lower};
}

// Runs a kernel here and now, with the bytes 0 to 255 as the input that `inputs` leaves null.
// Nothing if one of them is bad data.
std::optional<ByteTable> tabulate(const BoundKernel& bound,
                                  std::array<const std::byte*, 2> inputs = {});

// Any function of one byte.
UnaryRecipe table_recipe(const ByteTable& results, Target target);

// From the node's input to its output.
UnaryRecipe rescale_recipe(const NodeView& view, const RescaleConstants& constants, Target target);

}  // namespace plumb::ops
