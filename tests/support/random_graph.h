// Seeded graphs with branches, views, shared tensors and several outputs.
#pragma once

#include <cstdint>

#include "ir/graph.h"

namespace plumb::test {

// Every third is float32, and the rest int8. `scale` multiplies the inputs' width and depth.
Graph random_graph(std::uint32_t seed, std::int32_t scale = 1);

}  // namespace plumb::test
