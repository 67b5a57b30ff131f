// The spec and the data that a recipe stands for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "conv/choice.h"
#include "conv/support/recipe.h"

namespace plumb::conv_test {

using Bytes = std::vector<std::byte>;

// Cheap to make, so that many can be tried against a kernel's `accepts`.
class ConvCase {
 public:
  explicit ConvCase(const Recipe& recipe);
  // The spec points into this object.
  ConvCase(const ConvCase&) = delete;
  ConvCase& operator=(const ConvCase&) = delete;

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const ConvSpec& spec() const { return spec_; }
  [[nodiscard]] const ConvProblem& problem() const { return problem_; }

 private:
  void set_zero_points(Random& random);
  void set_ratios(Random& random);
  void set_filter_scales(Random& random);

  Recipe recipe_;
  ConvSpec spec_;
  ConvProblem problem_;
  std::vector<float> scales_;
  std::vector<std::int32_t> zero_points_;
  std::vector<std::int32_t> multipliers_;
  std::vector<std::int32_t> shifts_;
};

struct ConvData {
  Bytes input;  // Its gaps hold noise, or NaN.
  Bytes filter;
  Bytes bias;  // Empty if there is none.
};

ConvData random_data(const ConvCase& conv);

// The choice's packed bytes.
Bytes pack(const conv::ConvChoice& choice, const ConvSpec& spec, const ConvData& data);

// The values that the filter may store.
IntegerRange filter_range(const Recipe& recipe);

// The size of a typical sum of products, for integer data.
double typical_sum(const Recipe& recipe);

}  // namespace plumb::conv_test
