#include "ops/elementwise/unary.h"

#include <algorithm>
#include <numeric>
#include "ops/framework/row_layout.h"
#include "program/run_kernel.h"

namespace plumb::ops {
namespace {

std::optional<RampConstants> as_ramp(const ByteTable& table, std::uint8_t flip) {
  const auto result = [&](int x) { return table.results[x ^ flip]; };
  RampConstants ramp = {.flip = flip, .upper = 255};
  while (ramp.lower < 255 && result(ramp.lower + 1) == result(0)) ++ramp.lower;
  while (ramp.upper > ramp.lower && result(ramp.upper - 1) == result(255)) --ramp.upper;
  ramp.offset = static_cast<std::uint8_t>(result(0) - ramp.lower);
  for (int x = 0; x < 256; ++x) {
    const int on_ramp = std::clamp<int>(x, ramp.lower, ramp.upper) + ramp.offset;
    if (result(x) != static_cast<std::uint8_t>(on_ramp)) return std::nullopt;
  }
  return ramp;
}

}  // namespace

void emit_unary(Lowering& lowering, TensorId input, const UnaryRecipe& recipe, Reach reach) {
  emit_unary(lowering, {input, lowering.node().outputs[0], lowering.output().shape}, recipe, reach);
}

void emit_unary(Lowering& lowering, const UnaryOperands& operands, const UnaryRecipe& recipe,
                Reach reach) {
  const Shape& shape = operands.shape;
  const std::int32_t depth = reach == Reach::last_axis ? shape[shape.rank() - 1] : 1;
  emit_items(lowering, operands, recipe, depth).elementwise = reach == Reach::element;
}

Task& emit_items(Lowering& lowering, const UnaryOperands& operands, const UnaryRecipe& recipe,
                 std::int32_t depth) {
  const RowLayout layout = choose_rows(lowering, operands.input, depth);
  const Items items = {.rows = layout.rows,
                       .row_items = layout.row_length(operands.shape) / depth,
                       .depth = depth,
                       .input = lowering.input().type,
                       .output = lowering.output().type};
  Task& task =
      lowering.emit(recipe.bind(lowering.target(), items), {operands.input}, {operands.output});
  task.domain =
      split_outermost({.images = layout.images, .rows = items.rows, .blocks = items.row_items},
                      divide_up(kElementGranule, depth));
  if (layout.can_stream()) task.row_windows = {layout.same_rows()};
  return task;
}

std::optional<ByteTable> tabulate(const BoundKernel& bound,
                                  std::array<const std::byte*, 2> inputs) {
  ByteTable identity;
  std::iota(std::begin(identity.results), std::end(identity.results), 0);
  std::ranges::replace(inputs, nullptr, reinterpret_cast<const std::byte*>(identity.results));

  ByteTable table;
  std::byte* const outputs[] = {reinterpret_cast<std::byte*>(table.results)};
  const bool is_defined =
      run_kernel(bound.kernel, {.blocks = sizeof table}, {bound.params.data(), inputs, outputs});
  return is_defined ? std::optional(table) : std::nullopt;
}

UnaryRecipe table_recipe(const ByteTable& results, Target target) {
  if (offers(target, table::ramp_8bit)) {
    for (const DType type : {DType::int8, DType::uint8}) {
      if (const auto ramp = as_ramp(results, sign_flip(type))) return {table::ramp_8bit, *ramp};
    }
  }
  return {table::lookup_8bit, results};
}

UnaryRecipe rescale_recipe(const NodeView& view, const RescaleConstants& constants, Target target) {
  UnaryRecipe recipe(table::requantize, constants);
  const Items bytes = {
      .row_items = sizeof(ByteTable), .input = view.input().type, .output = view.output().type};
  if (!allows_shortcuts(target) || !is_8bit(bytes.input) || !is_8bit(bytes.output)) return recipe;
  return table_recipe(*tabulate(recipe.bind(Target::reference, bytes)), target);
}

}  // namespace plumb::ops
