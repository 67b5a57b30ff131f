// ONE's execution plan. For each node of one_walk.h it gives a place in the order of execution, the
// offset of the node's result, and the offsets of its scratch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/file_plan.h"
#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::plan {

// `graph` is as the file has it. Whether the plan is safe is not checked.
Result<FilePlan> decode_one_plan(std::span<const std::byte> bytes, const Graph& graph);

struct EncodedOnePlan {
  std::vector<std::byte> table = {};
  std::int64_t arena_bytes = 0;
};

// For a plan that runs the nodes in their present order and names them by position. ONE copies
// constants into its arena, so each gets room for good above the plan's `arena_bytes`. It fails if
// ONE would write a tensor that the table has no key for.
Result<EncodedOnePlan> encode_one_plan(const FilePlan& plan, std::int64_t arena_bytes,
                                       const Graph& graph);

}  // namespace plumb::plan
