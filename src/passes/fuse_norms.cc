#include <algorithm>
#include <optional>

#include <span>
#include "ops/movement/movement.h"
#include "ops/movement/region.h"
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/rewriting.h"

namespace plumb::passes {
namespace {

using ops::Region;

bool is_total(const Node& node) { return node.op == Op::mean || node.op == Op::sum; }

// The elements that a reduction takes in for each that it gives.
std::int64_t reduced_length(const Match& match, const Node& reduction) {
  return match.tensor(reduction.inputs[0]).shape.elements() /
         std::max<std::int64_t>(match.tensor(reduction.outputs[0]).shape.elements(), 1);
}

// A MEAN, or a SUM that is then divided by its length.
Pattern average(const Pattern& values) {
  const Pattern sum = apply(Op::sum, {values});
  const auto divides_by_length = [](const Match& match, TensorId id) {
    const Node& node = *match.producer(id);
    const bool sum_is_first = !match.tensor(node.inputs[0]).is_constant();
    const Node& reduction = *match.producer(match.source_of(node.inputs[sum_is_first ? 0 : 1]));
    const double number = number_in(match.tensor(node.inputs[sum_is_first ? 1 : 0])).value_or(0);
    return is_close(node.op == Op::div ? number : 1 / number,
                    static_cast<double>(reduced_length(match, reduction)));
  };
  return either({apply(Op::mean, {values}),
                 such_that(either({sum * any_number(), sum / any_number()}), divides_by_length)});
}

Pattern inverse_root(const Pattern& a) {
  return either({apply(Op::rsqrt, {a}), 1.0 / apply(Op::sqrt, {a}), apply(Op::pow, {a, -0.5})});
}

struct NormPatterns {
  Capture x;
  Capture epsilon{any_number()};
  Capture gamma{any_constant()};
  Capture beta{any_constant()};

  Pattern mean = average(x);
  Pattern spread =
      average(either({apply(Op::squared_difference, {x, mean}), squared(x - mean)})) + epsilon;

  // These are named after NormOptions::Form.
  Capture rms{normalized(x, average(squared(x)) + epsilon)};
  Capture centered{normalized(x - mean, spread)};
  Capture distributed{maybe_shifted(maybe_scaled(spread_out(inverse_root(spread))))};
  Capture gamma_distributed{spread_out_with_beta(maybe_scaled(inverse_root(spread)))};
  // A layer norm is also the RMS norm of x - mean, so that comes last.
  Pattern whole = either({centered, distributed, gamma_distributed, rms});

  [[nodiscard]] Pattern maybe_scaled(const Pattern& a) const { return either({a * gamma, a}); }
  [[nodiscard]] Pattern maybe_shifted(const Pattern& a) const { return either({a + beta, a}); }

  [[nodiscard]] Pattern normalized(const Pattern& values, const Pattern& square) const {
    const Pattern gain = inverse_root(square);
    const Pattern root = apply(Op::sqrt, {square});
    return maybe_shifted(either({product({values, gain, gamma}), values * gain,
                                 maybe_scaled(values / root), values * gamma / root}));
  }

  [[nodiscard]] Pattern offset(const Pattern& gain) const {
    return either({-(mean * gain), -mean * gain});
  }

  [[nodiscard]] Pattern spread_out(const Pattern& gain) const {
    return either({x * gain + offset(gain), x * gain - mean * gain});
  }

  [[nodiscard]] Pattern spread_out_with_beta(const Pattern& gain) const {
    return either({x * gain + either({beta - mean * gain, offset(gain) + beta}), spread_out(gain)});
  }
};

// Whether each result of a reduction comes from adjacent elements.
bool reduces_last_axes(const Match& match, const Node& reduction) {
  const Shape& shape = match.tensor(reduction.inputs[0]).shape;
  const auto axes = ops::NodeView(match.graph(), reduction).constant_integers(1, "axes");
  if (!axes) return false;
  bool has_kept = false;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    const bool is_reduced =
        std::ranges::count(*axes, axis) + std::ranges::count(*axes, axis - shape.rank()) > 0;
    if (is_reduced && has_kept) return false;
    has_kept |= !is_reduced;
  }
  return true;
}

// Whether a node of the match treats its tensors as `runs` runs of `length` elements. A computed
// operand may then have one value for each run, and a constant one for each place in a run.
bool works_by_runs(const Match& match, const Node& node, std::int64_t runs, std::int64_t length) {
  const Shape& result = match.tensor(node.outputs[0]).shape;
  if (is_total(node)) {
    return result.elements() == runs && reduced_length(match, node) == length &&
           reduces_last_axes(match, node);
  }
  const bool is_full = result.elements() == runs * length;
  return (is_full || result.elements() == runs) &&
         std::ranges::all_of(node.inputs, [&](TensorId id) {
           const Tensor& operand = match.tensor(id);
           if (number_in(operand)) return true;
           const bool by_place = operand.is_constant();
           if (!by_place && operand.shape.elements() == result.elements()) return true;
           const Region wanted = {.axes = {{runs, by_place ? 0 : 1}, {length, by_place ? 1 : 0}}};
           return is_full && Region::broadcast(ops::dims_of(operand.shape), ops::dims_of(result))
                                     .simplified()
                                     .axes == wanted.simplified().axes;
         });
}

// Gamma or beta as an operand, which has a single value if all are the same.
TensorId add_coefficients(const Match& match, TensorId given, float otherwise) {
  const std::optional<float> number = given == kAbsent ? otherwise : number_in(match.tensor(given));
  return number ? add_constant<float>(match.graph(), {}, std::span(&*number, 1)) : given;
}

std::optional<Node> make_norm(const NormPatterns& patterns, const Match& match) {
  const TensorId input = match.shaped_as_result(patterns.x);
  const Node& reduction =
      **std::ranges::find_if(match.nodes(), [](const Node* node) { return is_total(*node); });
  const auto length = static_cast<std::int32_t>(reduced_length(match, reduction));
  if (input == kAbsent || length < 2) return std::nullopt;
  const std::int64_t runs = match.result().shape.elements() / length;
  for (const Node* const node : match.nodes()) {
    if (!works_by_runs(match, *node, runs, length)) return std::nullopt;
  }

  using Form = NormOptions::Form;
  const Form form = match[patterns.distributed] != kAbsent         ? Form::distributed
                    : match[patterns.gamma_distributed] != kAbsent ? Form::gamma_distributed
                                                                   : Form::centered;
  const float epsilon = number_in(match.tensor(match[patterns.epsilon])).value_or(0);
  return Node{.op = match[patterns.rms] != kAbsent ? Op::rms_norm : Op::layer_norm,
              .inputs = {input, add_coefficients(match, match[patterns.gamma], 1),
                         add_coefficients(match, match[patterns.beta], 0)},
              .options = NormOptions{epsilon, form, length}};
}

}  // namespace

bool fuse_norms(Graph& graph, Rewrites /*rewrites*/) {
  if (std::ranges::none_of(graph.nodes, is_total)) return false;
  static const NormPatterns patterns;
  return fuse_matches(graph, patterns.whole,
                      [](const Match& match) { return make_norm(patterns, match); });
}

}  // namespace plumb::passes
