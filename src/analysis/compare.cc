#include "analysis/compare.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/dtype.h"

namespace plumb::analysis {
namespace {

double tolerance_for(const std::vector<double>& expected) {
  double largest = 1;
  for (const double value : expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return kFloatTolerance * largest;
}

bool floats_agree(double got, double expected, double tolerance) {
  return std::abs(got - expected) <= tolerance || got == expected ||
         (std::isnan(got) && std::isnan(expected));
}

}  // namespace

std::optional<Difference> compare(DType type, const runtime::Bytes& got,
                                  const runtime::Bytes& expected) {
  if (got == expected) return std::nullopt;
  const std::vector<double> ours = runtime::stored_values(type, got);
  const std::vector<double> theirs = runtime::stored_values(type, expected);
  const double tolerance = tolerance_for(theirs);
  const std::size_t size = size_of(type);
  std::optional<Difference> difference;
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    // Bytes decide for integers, since a double cannot hold every int64.
    const bool agrees = is_float(type)
                            ? floats_agree(ours[i], theirs[i], tolerance)
                            : std::memcmp(&got[i * size], &expected[i * size], size) == 0;
    if (agrees) continue;
    if (!difference) difference = {0, static_cast<std::int64_t>(i), ours[i], theirs[i]};
    ++difference->count;
  }
  return difference;
}

}  // namespace plumb::analysis
