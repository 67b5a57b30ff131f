#include "ops/framework/registry.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "ops/framework/families.h"

namespace plumb::ops {
namespace {

Status check_arity(const Node& node, const Arity& arity) {
  if (node.inputs.size() > arity.most_inputs) {
    return invalid("it has ", node.inputs.size(), " inputs, but takes at most ", arity.most_inputs);
  }
  const std::size_t required = arity.most_inputs == Arity::kAny
                                   ? std::max(arity.required_inputs, node.inputs.size())
                                   : arity.required_inputs;
  for (std::size_t position = 0; position < required; ++position) {
    if (node.input(position) == kAbsent) return invalid("its input ", position, " is missing");
  }
  if (arity.outputs == Arity::kAny ? node.outputs.empty() : node.outputs.size() != arity.outputs) {
    return invalid("it cannot have ", node.outputs.size(), " outputs");
  }
  return {};
}

Status check_usable(const Graph& graph, const char* role, std::span<const TensorId> ids) {
  for (std::size_t position = 0; position < ids.size(); ++position) {
    if (ids[position] == kAbsent) continue;
    const std::string& reason = graph.tensors[ids[position]].unsupported;
    if (!reason.empty()) return unsupported("its ", role, " ", position, " ", reason);
  }
  return {};
}

Status check_size(const Tensor& output) {
  if (std::ranges::any_of(output.shape, [](std::int32_t dim) { return dim < 0; })) {
    return invalid("its output would have a negative dimension, or a rank above ", Shape::kMaxRank);
  }
  if (!fits_size_limit(output)) {
    return unsupported("its output of shape ", output.shape, " is larger than ", kMaxBytes,
                       " bytes");
  }
  return {};
}

}  // namespace

const OpDefinition* find_definition(Op op) {
  for (OpFamily* const family : kOpFamilies) {
    for (const OpDefinition& definition : family()) {
      if (definition.op == op) return &definition;
    }
  }
  return nullptr;
}

bool fits_size_limit(const Tensor& tensor) {
  // An empty tensor's other dimensions count too, so that no partial product overflows.
  auto bytes = static_cast<std::int64_t>(size_of(tensor.type));
  for (const std::int32_t dim : tensor.shape) {
    if (dim < 0) return false;
    bytes = capped_product(bytes, std::max(dim, 1));
  }
  return bytes <= kMaxBytes;
}

Status check_support(const Graph& graph, const Node& node) {
  const OpDefinition* definition = find_definition(node.op);
  if (definition == nullptr) return unsupported("the operator is not supported");
  if (!node.unsupported.empty()) return unsupported("it ", node.unsupported);
  PLUMB_TRY(check_arity(node, definition->arity));
  PLUMB_TRY(check_usable(graph, "input", node.inputs));
  return check_usable(graph, "output", node.outputs);
}

Status infer_node(Graph& graph, const Node& node) {
  PLUMB_TRY(check_support(graph, node));
  Inference inference(graph, node);
  PLUMB_TRY(find_definition(node.op)->infer(inference));
  for (const TensorId output : node.outputs) PLUMB_TRY(check_size(graph.tensors[output]));
  return {};
}

LoadError blame(const Node& node, const Error& error) {
  const std::string name = node.op == Op::foreign ? printable(node.foreign_name) : name_of(node.op);
  return {error.code(),
          "operator " + std::to_string(node.file_index) + " (" + name + "): " + error.message()};
}

Task copy_task(const Graph& graph, TensorId from, TensorId to, std::int32_t node) {
  const CopyParams copy = {static_cast<std::int32_t>(graph.tensors[to].bytes())};
  Task task = make_task(bind_kernel(table::copy, Target::reference, copy), {from}, {to}, node);
  task.elementwise = true;
  return task;
}

Result<Lowered, LoadError> lower_graph(Graph& graph, const LoweringOptions& options) {
  Lowered lowered;
  lowered.storage.resize(graph.tensors.size());
  std::iota(lowered.storage.begin(), lowered.storage.end(), 0);
  const auto is_empty = [&](TensorId id) { return graph.tensors[id].bytes() == 0; };
  for (std::int32_t index = 0; index < std::ssize(graph.nodes); ++index) {
    const Node& node = graph.nodes[index];
    if (std::ranges::all_of(node.outputs, is_empty)) continue;
    Lowering lowering(graph, index, options, lowered);
    if (const Status status = find_definition(node.op)->lower(lowering); !status) {
      return blame(node, status.error());
    }
    for (const TensorId id : node.outputs) {
      if (options.has_views || lowered.storage[id] == id) continue;
      lowered.tasks.push_back(copy_task(graph, std::exchange(lowered.storage[id], id), id, index));
    }
  }
  return lowered;
}

}  // namespace plumb::ops
