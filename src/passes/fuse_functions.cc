#include <numbers>
#include <optional>

#include "passes/passes.h"
#include "passes/pattern.h"

namespace plumb::passes {
namespace {

// The argument of TANH in the approximation of GELU, with x inside the bracket or outside it.
Pattern tanh_argument(const Pattern& x) {
  constexpr double kGain = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kCubic = 0.044715;
  const Pattern quadratic = either({kCubic * squared(x), product({kCubic, x, x})});
  const Pattern cubic = either({kCubic * apply(Op::pow, {x, 3.0}), kCubic * (squared(x) * x),
                                quadratic * x, kCubic * x * squared(x)});
  return either({kGain * (x + cubic), product({kGain, x, 1.0 + quadratic})});
}

// Files have no ERF. onnx2tf writes formula 7.1.26 of Abramowitz and Stegun in its place.
Pattern error_function(const Pattern& z) {
  const Pattern magnitude = apply(Op::abs, {z});
  const Pattern denominator = 1.0 + 0.3275911 * magnitude;
  const Capture t(either({1.0 / denominator, apply(Op::pow, {denominator, -1.0})}));
  Pattern series = 1.061405429 * t + -1.453152027;
  for (const double term : {1.421413741, -0.284496736, 0.254829592}) series = series * t + term;
  const Pattern bell = apply(Op::exp, {either({-magnitude * magnitude, -squared(magnitude)})});
  const Pattern sign = either({apply(Op::sign, {z}), z / (magnitude + 1e-11)});
  return sign * (1.0 - product({series, t, bell}));
}

struct FunctionPatterns {
  Capture x;
  Capture by_tanh{apply(Op::tanh, {tanh_argument(x)})};
  Pattern step = 1.0 + either({by_tanh, error_function(times(x, 1 / std::numbers::sqrt2))});
  Pattern gelu = either({product({0.5, x, step}), x*(step / 2.0), x / 2.0 * step, x* step / 2.0});
  Capture swish{x * apply(Op::logistic, {x})};
  Pattern whole = either({gelu, swish});
};

std::optional<Node> make_function(const FunctionPatterns& patterns, const Match& match) {
  // A formula that broadcasts x has a larger result.
  const TensorId input = match.shaped_as_result(patterns.x);
  if (input == kAbsent) return std::nullopt;
  if (match[patterns.swish] != kAbsent) return Node{.op = Op::swish, .inputs = {input}};
  const GeluOptions options = {.approximate = match[patterns.by_tanh] != kAbsent};
  return Node{.op = Op::gelu, .inputs = {input}, .options = options};
}

}  // namespace

bool fuse_functions(Graph& graph, Rewrites /*rewrites*/) {
  static const FunctionPatterns patterns;
  return fuse_matches(graph, patterns.whole,
                      [](const Match& match) { return make_function(patterns, match); });
}

}  // namespace plumb::passes
