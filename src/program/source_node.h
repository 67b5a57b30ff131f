// The operator of the file that a kernel call stands for.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/op.h"

namespace plumb::inline program {

// The fields are those of Node.
struct SourceNode {
  Op op = Op::reshape;
  std::vector<Op> fused = {};
  std::int32_t file_index = -1;
  std::int32_t file_subgraph = 0;
};

}  // namespace plumb::inline program
