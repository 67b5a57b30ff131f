#include "passes/fold_constants.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/target.h"
#include "ops/framework/registry.h"

namespace plumb::passes {
namespace {

// A result may be this much larger than its operands, which lets int8 weights become float32...
constexpr std::int64_t kMaxGrowth = 4;
// ...or this large whatever it came from.
constexpr std::int64_t kSmallResultBytes = 16 << 10;

// Budgets for a whole model, since growth compounds from one node to the next.
constexpr std::int64_t kSpareBytes = 64 << 20;
constexpr std::int64_t kMultiplyAdds = std::int64_t{1} << 28;

// The bytes of some of a graph's tensors.
std::int64_t total_bytes(const Graph& graph, const std::vector<TensorId>& ids) {
  std::int64_t bytes = 0;
  for (const TensorId id : ids) {
    if (id != kAbsent) bytes += static_cast<std::int64_t>(graph.tensors[id].bytes());
  }
  return bytes;
}

// A graph of one node, so that lowering it costs the same in a model of any size.
Graph isolate(const Graph& graph, Node node) {
  Graph alone;
  for (std::vector<TensorId>* ids : {&node.inputs, &node.outputs}) {
    for (TensorId& id : *ids) {
      if (id != kAbsent) id = alone.add(graph.tensors[id]);
    }
  }
  alone.outputs = node.outputs;
  alone.nodes.push_back(std::move(node));
  return alone;
}

// Runs tasks one by one, with each tensor in a heap block of its own.
class TaskRunner {
 public:
  TaskRunner(const Graph& graph, const ops::Lowered& lowered)
      : graph_(graph), lowered_(lowered), results_(graph.tensors.size()) {}

  // False if the kernel met bad data.
  bool run(const ops::Task& task) {
    std::vector<std::byte> params(task.params_bytes);
    if (task.write_params) task.write_params(params.data());
    std::vector<std::byte> scratch(task.scratch_bytes);
    std::vector<InputRows> inputs;
    std::vector<OutputRows> outputs;
    for (const TensorId id : task.inputs) inputs.push_back({readable(id)});
    for (const TensorId id : task.outputs) outputs.push_back({writable(id).data()});

    bool bad_data = false;
    KernelCall call = {task.params_tensor == kAbsent ? params.data() : readable(task.params_tensor),
                       inputs.data(), outputs.data(), scratch.data()};
    call.bad_data = &bad_data;
    for (std::int32_t image = 0; image < task.domain.images; ++image) {
      call.tile = task.domain.whole(image);
      task.kernel.run(call);
    }
    return !bad_data;
  }

  SharedBytes value_of(TensorId id) {
    const Tensor& tensor = graph_.tensors[lowered_.storage[id]];
    if (tensor.is_constant()) return tensor.data;
    const std::vector<std::byte>& result = writable(id);
    return share({result.begin(), result.end() - 1});
  }

 private:
  // One byte too long, so that an empty tensor has an address.
  std::vector<std::byte>& writable(TensorId id) {
    std::vector<std::byte>& result = results_[lowered_.storage[id]];
    result.resize(graph_.tensors[id].bytes() + 1);
    return result;
  }

  const std::byte* readable(TensorId id) {
    const Tensor& tensor = graph_.tensors[lowered_.storage[id]];
    return tensor.is_constant() && tensor.bytes() > 0 ? tensor.data.bytes.data()
                                                      : writable(id).data();
  }

  const Graph& graph_;
  const ops::Lowered& lowered_;
  std::vector<std::vector<std::byte>> results_;
};

}  // namespace

ConstantFolder::ConstantFolder(Graph& graph, Target target)
    : graph_(graph),
      target_(resolve(runs_here(target) ? target : Target::host)),
      multiply_adds_left_(kMultiplyAdds) {
  for (const Tensor& tensor : graph.tensors) bytes_left_ += std::ssize(tensor.data.bytes);
  bytes_left_ = std::min(kSpareBytes + 2 * kMaxGrowth * bytes_left_, kMaxBytes);
}

Status ConstantFolder::fold(const Node& node) {
  const auto is_known = [&](TensorId id) {
    return id == kAbsent || graph_.tensors[id].is_constant();
  };
  if (node.op != Op::shape && !std::ranges::all_of(node.inputs, is_known)) return {};
  const std::int64_t bytes = total_bytes(graph_, node.outputs);
  const std::int64_t allowed =
      std::max(kSmallResultBytes, kMaxGrowth * total_bytes(graph_, node.inputs));
  if (bytes > std::min(allowed, bytes_left_)) return {};

  Graph alone = isolate(graph_, node);
  // A node that cannot be lowered stays, and is refused when the whole graph is lowered.
  const auto lowered = ops::lower_graph(alone, {target_});
  if (!lowered) return {};
  std::int64_t multiply_adds = 0;
  for (const ops::Task& task : lowered->tasks) multiply_adds += task.multiply_adds;
  if (multiply_adds > multiply_adds_left_) return {};
  multiply_adds_left_ -= multiply_adds;
  bytes_left_ -= bytes;

  TaskRunner runner(alone, *lowered);
  for (const ops::Task& task : lowered->tasks) {
    if (!runner.run(task)) {
      return invalid("its constant inputs hold an index out of range, or a divisor of zero");
    }
  }
  for (std::size_t k = 0; k < node.outputs.size(); ++k) {
    graph_.tensors[node.outputs[k]].data = runner.value_of(alone.outputs[k]);
  }
  return {};
}

}  // namespace plumb::passes
