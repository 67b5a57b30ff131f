// An output's contents as the numbers that they stand for.
#pragma once

#include <cmath>
#include <vector>

#include "runtime/values.h"

namespace plumb::tasks {

inline std::vector<double> real_values(const TensorInfo& tensor, ConstBuffer bytes) {
  std::vector<double> values = runtime::stored_values(tensor.type, bytes);
  for (double& value : values) value = runtime::real_value(tensor, value);
  return values;
}

// Turns a logit into a probability.
inline double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

}  // namespace plumb::tasks
