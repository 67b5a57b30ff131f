#include <numbers>
#include <optional>

#include <vector>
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

// By Horner's rule, from the highest power down.
Pattern polynomial(const Pattern& x, const std::vector<double>& terms) {
  Pattern sum = terms[0];
  for (std::size_t k = 1; k < terms.size(); ++k) sum = sum * x + terms[k];
  return sum;
}

// Files have no ERF. litert-torch writes this quotient of polynomials in its place,
Pattern erf_by_quotient(const Pattern& z) {
  const Capture bounded(apply(Op::maximum, {apply(Op::minimum, {z, 4.0}), -4.0}));
  const Capture square(squared(bounded));
  const Pattern above =
      polynomial(square, {-2.726142e-10, 2.770681e-08, -2.101024e-06, -5.692506e-05, -7.349906e-04,
                          -2.954600e-03, -1.609603e-02});
  const Pattern below = polynomial(
      square, {-1.456607e-05, -2.133740e-04, -1.682827e-03, -7.373329e-03, -1.426474e-02});
  return apply(Op::div, {bounded * above, below}, Activation::relu_n1_to_1());
}

// and onnx2tf formula 7.1.26 of Abramowitz and Stegun.
Pattern erf_by_series(const Pattern& z) {
  const Pattern magnitude = apply(Op::abs, {z});
  const Pattern denominator = 1.0 + 0.3275911 * magnitude;
  const Capture t(either({1.0 / denominator, apply(Op::pow, {denominator, -1.0})}));
  const Pattern series =
      polynomial(t, {1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592});
  const Pattern bell = apply(Op::exp, {either({-magnitude * magnitude, -squared(magnitude)})});
  const Pattern sign = either({apply(Op::sign, {z}), z / (magnitude + 1e-11)});
  return sign * (1.0 - product({series, t, bell}));
}

Pattern half_of_product(const Pattern& a, const Pattern& b) {
  return either({product({0.5, a, b}), a * (b / 2.0), a / 2.0 * b, a * b / 2.0});
}

struct FunctionPatterns {
  Capture x;
  Capture by_tanh{apply(Op::tanh, {tanh_argument(x)})};
  Pattern z = times(x, 1 / std::numbers::sqrt2);
  Pattern step = 1.0 + either({by_tanh, erf_by_quotient(z), erf_by_series(z)});
  Capture swish{x * apply(Op::logistic, {x})};
  Pattern whole = either({half_of_product(x, step), swish});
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
