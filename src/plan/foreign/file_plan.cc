#include "plan/foreign/file_plan.h"

#include <algorithm>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"
#include "plan/arena/placement.h"

namespace plumb::plan {
namespace {

constexpr std::int64_t kForeignAlignment = 16;

// The larger of what ONE's two kinds of kernel take: a whole im2col matrix, or with CMSIS-NN two
// columns of int16.
std::int64_t one_scratch_bytes(const Graph& graph, const Node& conv) {
  const Tensor& input = graph.tensors[conv.inputs[0]];
  const Shape& filter = graph.tensors[conv.inputs[1]].shape;
  const Shape& output = graph.tensors[conv.outputs[0]].shape;
  const std::int64_t column = capped_product(filter[1], filter[2], input.shape[3]);
  const Options& options = conv.options;
  const bool is_matrix_product = filter[1] == 1 && filter[2] == 1 && options.stride.height == 1 &&
                                 options.stride.width == 1 && options.dilation.height == 1 &&
                                 options.dilation.width == 1;
  const std::int64_t matrix = is_matrix_product ? 0
                                                : capped_product(output[0], output[1], output[2],
                                                                 column, size_of(input.type));
  return std::max(matrix, 4 * round_up(column, kForeignAlignment));
}

// A block per tensor, which is empty if it needs no place.
std::vector<Block> tensor_blocks(const Graph& graph, ForeignRuntime runtime) {
  const auto end = static_cast<std::int32_t>(graph.nodes.size());
  std::vector<Block> blocks(graph.tensors.size());
  const auto create = [&](TensorId id, std::int32_t first, std::int32_t last) {
    // An empty tensor still gets an offset of its own.
    blocks[id] = {std::max<std::int64_t>(static_cast<std::int64_t>(graph.tensors[id].bytes()), 1),
                  first, last};
  };
  for (const TensorId id : graph.inputs) {
    create(id, 0, runtime == ForeignRuntime::one_interpreter ? end : 0);
  }
  for (std::int32_t time = 0; time < end; ++time) {
    for (const TensorId id : graph.nodes[time].inputs) {
      if (id != kAbsent) blocks[id].last = std::max(blocks[id].last, time);
    }
    for (const TensorId id : graph.nodes[time].outputs) create(id, time, time);
  }
  for (const TensorId id : graph.outputs) blocks[id].last = end;
  return blocks;
}

}  // namespace

Result<ForeignPlan> make_file_plan(const Graph& graph, ForeignRuntime runtime) {
  std::vector<Block> blocks = tensor_blocks(graph, runtime);
  ForeignPlan result;
  for (std::int32_t time = 0; time < std::ssize(graph.nodes); ++time) {
    const Node& node = graph.nodes[time];
    const bool has_scratch = runtime == ForeignRuntime::one_interpreter && node.op == Op::conv_2d;
    blocks.push_back(
        {has_scratch ? one_scratch_bytes(graph, node) : 0, std::max(time - 1, 0), time + 1});
    result.plan.order.push_back(time);
  }
  result.arena_bytes = place_blocks(blocks, kForeignAlignment).arena_bytes;
  if (result.arena_bytes > kMaxBytes) {
    return unsupported("the file's plan would need ", result.arena_bytes, " bytes, more than ",
                       kMaxBytes);
  }
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    auto& offsets =
        k < graph.tensors.size() ? result.plan.tensor_offsets : result.plan.scratch_offsets;
    offsets.push_back(blocks[k].bytes > 0 ? blocks[k].offset : FilePlan::kUnplaced);
  }
  return result;
}

}  // namespace plumb::plan
