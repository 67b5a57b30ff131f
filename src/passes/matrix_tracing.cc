#include "passes/matrix_tracing.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ops/movement/movement.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

using ops::Region;

// An element's position in a region is a number with a *digit* for each of the region's axes. An
// axis of such positions is again an axis of the tensor under the region as long as no digit ever
// carries into the next.
class Digits {
 public:
  explicit Digits(const Region& region) {
    const std::vector<Region::Axis> axes = region.simplified().axes;
    std::int64_t place = 1;
    for (auto axis = axes.rbegin(); axis != axes.rend(); place *= axis++->count) {
      digits_.push_back({*axis, place});
    }
  }

  // How far a position lies from the region's first element. Call it once.
  std::int64_t add_offset(std::int64_t position) {
    std::int64_t distance = 0;
    for (Digit& digit : digits_) {
      digit.max = position / digit.place % digit.axis.count;
      distance += digit.max * digit.axis.step;
    }
    return distance;
  }

  // Turns axes of positions into axes of the tensor. False if they are none.
  bool add_axes(Region& positions) {
    Region traced;
    for (auto axis = positions.axes.rbegin(); axis != positions.axes.rend(); ++axis) {
      if (!add_axis(*axis, traced.axes)) return false;
    }
    std::ranges::reverse(traced.axes);
    positions = traced.simplified();
    return true;
  }

 private:
  struct Digit {
    Region::Axis axis;
    std::int64_t place = 1;  // What one of it counts.
    std::int64_t max = 0;    // The highest value that it takes.
  };

  // An axis that runs past the end of a digit goes on as another axis in the next.
  bool add_axis(Region::Axis axis, std::vector<Region::Axis>& innermost_first) {
    if (axis.step == 0) {
      innermost_first.push_back(axis);
      return true;
    }
    for (Digit& digit : digits_) {
      const std::int64_t base = digit.axis.count;
      if (axis.count == 1 || axis.step >= digit.place * base) continue;
      if (axis.step % digit.place != 0) return false;
      const std::int64_t stride = axis.step / digit.place;
      const std::int64_t count = std::min(axis.count, divide_up(base, stride));
      digit.max += (count - 1) * stride;
      if (axis.count % count != 0 || digit.max >= base) return false;
      innermost_first.push_back({count, stride * digit.axis.step});
      axis = {axis.count / count, axis.step * count};
    }
    return axis.count == 1;
  }

  std::vector<Digit> digits_;  // The lowest first.
};

// The constant in which a resolved node lists its axes or its begins.
std::vector<std::int64_t> listed_operand(const Match& match, const Node& node) {
  return *ops::NodeView(match.graph(), node).constant_integers(1, "operand");
}

std::vector<std::int64_t> permutation_of(const Match& match, const Node& transpose) {
  std::vector<std::int64_t> order = listed_operand(match, transpose);
  for (std::int64_t& axis : order) axis += axis < 0 ? std::ssize(order) : 0;
  return order;
}

// The elements of a node's first input that make up its output.
std::optional<Region> moved_region(const Match& match, const Node& node) {
  if (node.op == Op::transpose) return transposed_input(match, node);
  if (node.inputs[0] == kAbsent) return std::nullopt;
  const std::vector<std::int64_t> input = ops::dims_of(match.tensor(node.inputs[0]).shape);
  const std::vector<std::int64_t> output = ops::dims_of(match.tensor(node.outputs[0]).shape);
  if (node.op == Op::broadcast_to) return Region::broadcast(input, output);
  Region region = Region::dense(input);
  if (only_reshapes(node.op)) return region;
  if (node.op != Op::slice || !match.tensor(node.inputs[1]).is_constant()) return std::nullopt;
  const std::vector<std::int64_t> begins = listed_operand(match, node);
  for (int axis = 0; axis < std::ssize(begins); ++axis) {
    region.narrow(axis, begins[axis], output[axis]);
  }
  return region;
}

std::optional<TracedMatrices> trace_factor(const Match& match, const Node& node,
                                           TracedMatrices matrices) {
  const int position = node.op == Op::mul && number_in(match.tensor(node.inputs[0])) ? 0 : 1;
  const std::optional<float> number = number_in(match.tensor(node.inputs[position]));
  matrices.tensor = node.inputs[1 - position];
  if (!number || node.activation != Activation::none() ||
      match.tensor(matrices.tensor).bytes() != match.tensor(node.outputs[0]).bytes()) {
    return std::nullopt;
  }
  matrices.factor = node.op == Op::mul ? matrices.factor * *number : matrices.factor / *number;
  return std::isnormal(matrices.factor) ? std::optional(matrices) : std::nullopt;
}

}  // namespace

TracedMatrices TracedMatrices::dense(std::int64_t matrices, std::int64_t rows,
                                     std::int64_t columns) {
  return {.stack = {.axes = {{matrices, rows * columns}}},
          .rows = {.axes = {{rows, columns}}},
          .columns = {.axes = {{columns, 1}}}};
}

std::optional<TracedMatrices> TracedMatrices::within(const Region& region) const {
  Digits digits(region);
  TracedMatrices traced = *this;
  traced.offset = region.offset + digits.add_offset(offset);
  const bool fits = digits.add_axes(traced.columns) && digits.add_axes(traced.rows) &&
                    digits.add_axes(traced.stack);
  return fits ? std::optional(traced) : std::nullopt;
}

std::optional<MatrixStack> TracedMatrices::as_stack(std::size_t max_axes) const {
  if (stack.axes.size() > max_axes || rows.axes.size() > 1 || columns.axes.size() > 1) {
    return std::nullopt;
  }
  const auto narrowed = [](const Region::Axis& axis) {
    return MatrixStack::Axis{static_cast<std::int32_t>(axis.count),
                             static_cast<std::int32_t>(axis.step)};
  };
  MatrixStack result = {.offset = static_cast<std::int32_t>(offset)};
  for (auto axis = stack.axes.rbegin(); axis != stack.axes.rend(); ++axis) {
    result.stack.push_back(narrowed(*axis));
  }
  if (!rows.axes.empty()) result.rows = narrowed(rows.axes[0]);
  if (!columns.axes.empty()) result.columns = narrowed(columns.axes[0]);
  return result;
}

Region transposed_input(const Match& match, const Node& transpose) {
  return Region::dense(ops::dims_of(match.tensor(transpose.inputs[0]).shape))
      .permuted(permutation_of(match, transpose));
}

Region transposed_output(const Match& match, const Node& transpose) {
  const std::vector<std::int64_t> order = permutation_of(match, transpose);
  std::vector<std::int64_t> inverse(order.size());
  for (std::int64_t axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  return Region::dense(ops::dims_of(match.tensor(transpose.outputs[0]).shape)).permuted(inverse);
}

std::optional<TracedMatrices> trace_back(const Match& match, const TracedMatrices& matrices) {
  const Node* const node = match.producer(matrices.tensor);
  if (node == nullptr || node->inputs.empty()) return std::nullopt;
  if (node->op == Op::mul || node->op == Op::div) return trace_factor(match, *node, matrices);
  const std::optional<Region> region = moved_region(match, *node);
  std::optional<TracedMatrices> traced = region ? matrices.within(*region) : std::nullopt;
  if (traced) traced->tensor = node->inputs[0];
  return traced;
}

}  // namespace plumb::passes
