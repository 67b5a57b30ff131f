// Finds which layers of two versions of a model are the same layer.
//
// Converters rename tensors and reorder branches, so neither names nor places can be relied on.
// Layers match if they have the same operator and shape, and of those, the nearest values.
#pragma once

#include <cstddef>
#include <vector>

#include "tasks/comparison/opened_graph.h"

namespace plumb::tasks {

// Positions in OpenedGraph::layers.
struct LayerPair {
  std::size_t fine = 0;
  std::size_t coarse = 0;
};

// Both graphs have run on the same input. No layer is in two pairs, and they are in the order of
// the coarse version.
std::vector<LayerPair> match_layers(const OpenedGraph& fine, const OpenedGraph& coarse);

}  // namespace plumb::tasks
