// A memory plan as a model file carries it, in terms of the graph rather than of either format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace plumb::inline ir {

struct FilePlan {
  static constexpr std::int64_t kUnplaced = -1;

  std::string table = {};    // The metadata entry's name.
  std::string problem = {};  // If not empty, why the entry cannot be decoded.

  std::vector<std::int32_t> order = {};  // Node::file_index of each operator, in execution order.
  std::vector<std::int64_t> tensor_offsets = {};   // By TensorId. Constants are never placed.
  std::vector<std::int64_t> scratch_offsets = {};  // By Node::file_index.
};

}  // namespace plumb::inline ir
