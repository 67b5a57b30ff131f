// How a file presents its graphs to a caller: named entry points, and dimensions left open. Running
// a model needs none of this.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

struct Signature {
  // A name for a tensor of the subgraph, which is one of its inputs or outputs.
  using End = std::pair<std::string, TensorId>;

  std::string key = {};
  std::uint32_t subgraph = 0;
  std::vector<End> inputs = {};
  std::vector<End> outputs = {};
};

Result<std::vector<Signature>> read_signatures(const SharedBytes& file);

// For each tensor of a subgraph: its shape with -1 for an open dimension, or nothing.
Result<std::vector<std::vector<std::int32_t>>> read_open_shapes(const SharedBytes& file,
                                                                std::uint32_t subgraph);

}  // namespace plumb::formats
