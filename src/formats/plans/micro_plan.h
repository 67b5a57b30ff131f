// tflite-micro's offline plan: in 32-bit words a version, a count of subgraphs, a count of tensors,
// and each tensor's offset or -1.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ir/file_plan.h"
#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

// `graph` is the file's first, and `file_tensors` counts those of all its graphs. Whether the plan
// is safe is not checked.
Result<FilePlan> decode_micro_plan(std::span<const std::byte> bytes, const Graph& graph,
                                   std::size_t file_tensors);

// For a file that holds the given tensors, in that order. kAbsent stands for a constant.
std::vector<std::byte> encode_micro_plan(const FilePlan& plan, std::span<const TensorId> tensors);

}  // namespace plumb::formats
