#include "ops/elementwise/unary.h"

#include <algorithm>
#include <numeric>

#include "kernels/reference/unary.h"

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

void emit_unary(Lowering& lowering, TensorId input, const Recipe& recipe, Reach reach) {
  emit_unary(lowering, {input, lowering.node().outputs[0], lowering.output().shape}, recipe, reach);
}

void emit_unary(Lowering& lowering, const UnaryOperands& operands, const Recipe& recipe,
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
      lowering.emit(recipe.kernel, {operands.input}, {operands.output}, items, recipe.constants);
  task.domain = split_outermost({.images = images, .rows = items.rows, .blocks = items.row_items},
                                divide_up(kElementGranule, items.depth));
  task.elementwise = reach == Reach::element;
  if (is_image) task.row_windows = {WindowAxis::identity(items.rows)};
}

std::optional<ByteTable> tabulate(const Recipe& recipe, std::span<const std::byte> geometry,
                                  std::array<const std::byte*, 2> inputs) {
  ByteTable identity;
  std::iota(std::begin(identity.results), std::end(identity.results), 0);
  std::ranges::replace(inputs, nullptr, reinterpret_cast<const std::byte*>(identity.results));
  std::vector<std::byte> params(geometry.size() + recipe.constants.size());
  std::ranges::copy(recipe.constants, std::ranges::copy(geometry, params.begin()).out);

  ByteTable table;
  const InputRows input_rows[] = {{inputs[0]}, {inputs[1]}};
  const OutputRows output_rows = {reinterpret_cast<std::byte*>(table.results)};
  bool bad_data = false;
  recipe.kernel.run({.params = params.data(),
                     .inputs = input_rows,
                     .outputs = &output_rows,
                     .tile = {.blocks = {0, sizeof table}},
                     .bad_data = &bad_data});
  return bad_data ? std::nullopt : std::optional(table);
}

Recipe table_recipe(const ByteTable& table, Target target) {
  if (const Kernel kernel = PLUMB_SIMD_KERNEL(target, ramp_8bit, Kernel{}); kernel.name[0] != 0) {
    for (const DType type : {DType::int8, DType::uint8}) {
      if (const auto ramp = as_ramp(table, sign_flip(type))) return make_recipe(kernel, *ramp);
    }
  }
  return make_recipe(PLUMB_SIMD_OR_REFERENCE(target, lookup_8bit), table);
}

Recipe rescale_recipe(const NodeView& view, const RescaleConstants& constants, Target target) {
  const Items bytes = {
      .row_items = sizeof(ByteTable), .input = view.input().type, .output = view.output().type};
  if (bytes.input == DType::int16)
    return make_recipe(PLUMB_SIMD_OR_REFERENCE(target, requantize), constants);
  Recipe recipe = make_recipe(PLUMB_KERNEL(reference, requantize), constants);
  if (target == Target::reference || !is_8bit(bytes.input) || !is_8bit(bytes.output)) return recipe;
  return table_recipe(*tabulate(recipe, std::as_bytes(std::span(&bytes, 1))), target);
}

}  // namespace plumb::ops
