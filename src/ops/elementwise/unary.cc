#include "ops/elementwise/unary.h"

#include <algorithm>
#include <numeric>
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
  const bool is_image = shape.rank() == 4;
  const std::int32_t images = is_image ? shape[0] : 1;
  Items items = {.rows = is_image ? shape[1] : 1,
                 .depth = reach == Reach::last_axis ? shape[shape.rank() - 1] : 1,
                 .input = lowering.input().type,
                 .output = lowering.output().type};
  items.row_items = static_cast<std::int32_t>(shape.elements() / images / items.rows / items.depth);

  Task& task =
      lowering.emit(recipe.bind(lowering.target(), items), {operands.input}, {operands.output});
  task.domain = split_outermost({.images = images, .rows = items.rows, .blocks = items.row_items},
                                divide_up(kElementGranule, items.depth));
  task.elementwise = reach == Reach::element;
  if (is_image) task.row_windows = {WindowAxis::identity(items.rows)};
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
