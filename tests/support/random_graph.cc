#include "support/random_graph.h"

#include <random>
#include <vector>

#include "support/random_layers.h"

namespace plumb::test {

Graph random_graph(std::uint32_t seed, std::int32_t scale) {
  std::mt19937 random(seed);
  GraphBuilder builder(seed % 3 == 0 ? DType::float32 : DType::int8, seed);
  std::vector<TensorId> tensors;
  RandomLayers layers(builder, tensors, random);
  const Shape shape = {layers.pick(0, 3) == 0 ? 2 : 1, layers.pick(5, 40),
                       layers.pick(3, 14) * scale, layers.pick(1, 6) * scale};
  for (int inputs = layers.pick(0, 4) == 0 ? 2 : 1; inputs > 0; --inputs) {
    tensors.push_back(builder.input(shape));
  }
  for (int nodes = layers.pick(1, 12); nodes > 0; --nodes) {
    tensors.push_back(layers.grow(layers.pick(0, 4) == 0 ? layers.any_tensor() : tensors.back()));
  }
  std::vector<TensorId> outputs = {tensors.back()};
  while (layers.pick(0, 2) == 0) outputs.push_back(layers.any_tensor());
  return builder.finish(outputs);
}

}  // namespace plumb::test
