#include "kernels/vector/common/format.h"

#include <algorithm>

namespace plumb {
namespace {

// The weights' range once their zero points are removed.
IntegerRange weight_range(const ConvProblem& p) {
  const IntegerRange stored = range_of(p.filter_type);
  return {stored.min - p.filter_zero_points.max, stored.max - p.filter_zero_points.min};
}

std::int64_t magnitude(IntegerRange range) {
  return std::max(-std::int64_t{range.min}, std::int64_t{range.max});
}

// A bound on a sum of stored inputs by weights.
std::int64_t largest_sum(const ConvProblem& p) {
  return p.terms() * magnitude(range_of(p.type)) * magnitude(weight_range(p));
}

}  // namespace

bool has_byte_weights(const ConvProblem& problem) {
  const IntegerRange weights = weight_range(problem);
  return range_of(DType::int8).contains(weights.min) && range_of(DType::int8).contains(weights.max);
}

std::int32_t weight_offset(VectorFormat format, const ConvProblem& problem) {
  if (format.scheme != Scheme::quads) return 0;
  return problem.filter_zero_points.min - (problem.filter_type == DType::uint8 ? 128 : 0);
}

bool suits(VectorFormat format, const ConvProblem& problem) {
  switch (format.scheme) {
    case Scheme::floats:
      return is_float(problem.type);
    case Scheme::doubles:
      return is_quantized(problem.type) && largest_sum(problem) < std::int64_t{1} << 53;
    case Scheme::pairs:
    case Scheme::shorts:
      return is_8bit(problem.type);
    default:
      return (format.is_neon() ? problem.type == DType::int8 : is_8bit(problem.type)) &&
             has_byte_weights(problem);
  }
}

}  // namespace plumb
