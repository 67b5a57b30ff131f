#include "analysis/compare.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/check.h"
#include "core/dtype.h"

namespace plumb::analysis {
namespace {

// What a tolerance is a share of.
double magnitude_of(const std::vector<double>& expected) {
  double largest = 1;
  for (const double value : expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

double distance_between(double got, double expected) {
  if (got == expected || (std::isnan(got) && std::isnan(expected))) return 0;
  return std::isfinite(got) && std::isfinite(expected) ? std::abs(got - expected) : HUGE_VAL;
}

}  // namespace

std::optional<Difference> compare(DType type, ConstBuffer got, ConstBuffer expected,
                                  double tolerance) {
  PLUMB_DCHECK(got.size() == expected.size());
  const std::vector<double> ours = runtime::stored_values(type, got);
  const std::vector<double> theirs = runtime::stored_values(type, expected);
  const double max_distance = tolerance * magnitude_of(theirs);
  const std::size_t size = size_of(type);
  std::optional<Difference> difference;
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    // Bytes decide for integers, since a double cannot hold every int64.
    const bool agrees =
        is_float(scalar_type(type))
            ? distance_between(ours[i], theirs[i]) <= max_distance
            : std::memcmp(got.data() + i * size, expected.data() + i * size, size) == 0;
    if (agrees) continue;
    if (!difference) difference = {0, static_cast<std::int64_t>(i), ours[i], theirs[i]};
    ++difference->count;
  }
  return difference;
}

double relative_error(DType type, ConstBuffer got, ConstBuffer expected) {
  PLUMB_DCHECK(got.size() == expected.size());
  const std::vector<double> ours = runtime::stored_values(type, got);
  const std::vector<double> theirs = runtime::stored_values(type, expected);
  double largest = 0;
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    largest = std::max(largest, distance_between(ours[i], theirs[i]));
  }
  return largest / magnitude_of(theirs);
}

}  // namespace plumb::analysis
