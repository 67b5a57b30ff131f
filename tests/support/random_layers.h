// Adds seeded random layers to a graph.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "support/graph_builder.h"

namespace plumb::test {

class RandomLayers {
 public:
  // `tensors` are the NHWC activations that a layer may read besides its input.
  RandomLayers(GraphBuilder& builder, std::vector<TensorId>& tensors, std::mt19937& random)
      : builder_(builder), tensors_(tensors), random_(random) {}

  std::int32_t pick(std::int32_t min, std::int32_t max) {
    return min + static_cast<std::int32_t>(random_() % (max - min + 1));
  }
  TensorId any_tensor() { return tensors_[random_() % tensors_.size()]; }

  // Adds a layer or a block that reads `x`, and returns its result.
  TensorId grow(TensorId x);

 private:
  // The oldest tensor that is shaped like `x`, which may be `x`.
  TensorId partner_of(TensorId x);
  TensorId window(TensorId x, std::int32_t channels);
  TensorId squeeze_and_excite(TensorId x);
  TensorId concatenate(TensorId x);
  TensorId concatenate_with_partner(TensorId x);
  // The half that is not used at once may be later, or never.
  TensorId split(TensorId x);
  TensorId resize(TensorId x);
  TensorId mirror(TensorId x);
  // The filter is computed, and so packed on every run.
  TensorId filter_by_mean(TensorId x);

  GraphBuilder& builder_;
  std::vector<TensorId>& tensors_;
  std::mt19937& random_;
};

}  // namespace plumb::test
