// Reads the constants that a file stores without their zeros.
//
// Such a tensor is a tree, with a *level* for each of its axes. An axis may also be cut into
// blocks, and then has a second level for the position within a block. In a *dense* level, every
// node of the level above has a child for each position. In a *compressed* level, node n has the
// children [segments[n], segments[n + 1]), and `positions` says where each of those lies. The
// file's values belong to the nodes of the last level, in order. All other elements are stored
// zeros.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "formats/tflite/verified_file.h"
#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

// The value of `tensor`, which has its type and its shape.
Result<SharedBytes> densify(const schema::Sparsity& sparsity, const Tensor& tensor,
                            std::span<const std::byte> values);

// Limits the memory that a small file can claim through sparse tensors.
class DenseBudget {
 public:
  explicit DenseBudget(const VerifiedFile& file);

  // Call it before each reading of the subgraph's tensors.
  Status charge(const schema::Subgraph& subgraph);

 private:
  std::int64_t max_bytes_;
  std::int64_t bytes_ = 0;
};

}  // namespace plumb::formats
