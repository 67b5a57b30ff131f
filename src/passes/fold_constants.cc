#include "passes/fold_constants.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"
#include "core/target.h"
#include "ir/module.h"
#include "ops/framework/definition.h"
#include "passes/lone_node.h"

namespace plumb::passes {
namespace {

// A folded result is stored with the model, so folding must not make that much larger. A result may
// be this many times its operands, which lets int8 weights become float32...
constexpr std::int64_t kMaxGrowth = 4;
// ...or this large whatever it came from, which is ample for shapes and indices.
constexpr std::int64_t kSmallResultBytes = 16 << 10;

// Budgets for a whole model, which bound the memory and the time that loading any file can take.
constexpr std::int64_t kSpareBytes = 64 << 20;
constexpr std::int64_t kMaxMultiplyAdds = std::int64_t{1} << 28;

// The bytes of some of a graph's tensors.
std::int64_t total_bytes(const Graph& graph, const std::vector<TensorId>& ids) {
  std::int64_t bytes = 0;
  for (const TensorId id : ids) {
    if (id != kAbsent) bytes += static_cast<std::int64_t>(graph.tensors[id].bytes());
  }
  return bytes;
}

}  // namespace

ConstantFolder::ConstantFolder(Target target)
    : target_(resolve(runs_here(target) ? target : Target::host)),
      bytes_left_(kSpareBytes),
      multiply_adds_left_(kMaxMultiplyAdds) {}

void ConstantFolder::add_constants_of(const Graph& graph) {
  for_each_graph(graph, [&](const Graph& part) {
    for (const Tensor& tensor : part.tensors) {
      bytes_left_ =
          std::min(bytes_left_ + 2 * kMaxGrowth * std::ssize(tensor.data.bytes), kMaxBytes);
    }
  });
}

Status ConstantFolder::fold(Graph& graph, const Node& node, Growth growth) {
  if (ops::definition_of(node.op).traits.opaque) return {};
  const auto is_known = [&](TensorId id) {
    return id == kAbsent || graph.tensors[id].is_constant();
  };
  if (!ops::definition_of(node.op).traits.reads_only_shape &&
      !std::ranges::all_of(node.inputs, is_known))
    return {};
  const std::int64_t bytes = total_bytes(graph, node.outputs);
  const std::int64_t allowed =
      std::max(kSmallResultBytes, kMaxGrowth * total_bytes(graph, node.inputs));
  if (bytes > bytes_left_ || (growth == Growth::small && bytes > allowed)) return {};

  // A node that cannot be lowered stays, and is refused when the whole graph is lowered.
  const auto lone = LoneNode::lower(graph.tensors, node, target_);
  if (!lone || lone->multiply_adds() > multiply_adds_left_) return {};
  multiply_adds_left_ -= lone->multiply_adds();
  bytes_left_ -= bytes;

  PLUMB_TRY_VALUE(values, lone->run());
  for (std::size_t k = 0; k < values.size(); ++k) {
    graph.tensors[node.outputs[k]].data = std::move(values[k]);
  }
  return {};
}

}  // namespace plumb::passes
