#include "analysis/run_nodes.h"

#include <cstddef>
#include <map>
#include <utility>

#include "analysis/runner.h"
#include "core/check.h"
#include "core/target.h"

namespace plumb::analysis {
namespace {

// A model takes no further node once its inputs and outputs have this many bytes. On an emulated
// board that is half of the RAM, which leaves room for the last node and for scratch.
constexpr std::size_t kEmulatedModelBytes = 8 << 20;
constexpr std::size_t kHostModelBytes = 256 << 20;

// Some consecutive nodes of a graph as a model of their own, which outputs all their results.
class Excerpt {
 public:
  Excerpt(const Graph& whole, std::span<const Tensor> given, const std::vector<bool>& is_overridden,
          std::vector<Tensor>& results)
      : whole_(whole), given_(given), is_overridden_(is_overridden), results_(results) {}

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void add(Node node) {
    for (TensorId& id : node.inputs) {
      if (id != kAbsent) id = read(id);
    }
    for (TensorId& id : node.outputs) id = write(id);
    for (TensorId& id : node.intermediates) id = graph_.add(whole_.tensors[id]);
    graph_.nodes.push_back(std::move(node));
  }

  // Stores each output among the results.
  Outcome<> run(const ModelOptions& options, const Compiler& compile) && {
    PLUMB_TRY_VALUE(model, compile({module_of(std::move(graph_))}, options));
    PLUMB_TRY_VALUE(bytes, run_once(model, inputs_));
    std::vector<Tensor> outputs = as_tensors(*model, std::move(bytes));
    for (std::size_t k = 0; k < outputs.size(); ++k) results_[written_[k]] = std::move(outputs[k]);
    return {};
  }

 private:
  [[nodiscard]] bool is_overridden(TensorId id) const {
    return id < std::ssize(is_overridden_) && is_overridden_[id];
  }

  // These two take an id of the whole graph, and return one of the excerpt.
  TensorId read(TensorId id) {
    if (const auto known = readable_.find(id); known != readable_.end()) return known->second;
    Tensor tensor = whole_.tensors[id];
    if (!tensor.is_constant()) {
      const Tensor& value = is_overridden(id) ? given_[id] : results_[id];
      tensor.shape = value.shape;
      PLUMB_DCHECK(tensor.bytes() == value.data.bytes.size());
      inputs_.emplace_back(value.data.bytes.begin(), value.data.bytes.end());
      graph_.inputs.push_back(static_cast<TensorId>(graph_.tensors.size()));
      bytes_ += tensor.bytes();
    }
    return readable_[id] = graph_.add(std::move(tensor));
  }

  TensorId write(TensorId id) {
    Tensor tensor = whole_.tensors[id];
    const bool feeds_readers = !tensor.is_constant() && !is_overridden(id);
    tensor.data = {};
    bytes_ += tensor.bytes();
    const TensorId output = graph_.outputs.emplace_back(graph_.add(std::move(tensor)));
    written_.push_back(id);
    if (feeds_readers) readable_[id] = output;
    return output;
  }

  const Graph& whole_;
  std::span<const Tensor> given_;
  const std::vector<bool>& is_overridden_;
  std::vector<Tensor>& results_;

  Graph graph_;
  std::vector<runtime::Bytes> inputs_;
  std::vector<TensorId> written_;          // The whole graph's id of each output.
  std::map<TensorId, TensorId> readable_;  // From the whole graph's ids to the excerpt's.
  std::size_t bytes_ = 0;
};

}  // namespace

std::vector<Tensor> as_tensors(const runtime::CompiledModel& model,
                               std::vector<runtime::Bytes> outputs) {
  std::vector<Tensor> tensors;
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const TensorInfo& info = model.outputs[k];
    tensors.push_back(
        {.type = info.type, .shape = info.shape, .data = share(std::move(outputs[k]))});
  }
  return tensors;
}

Outcome<std::vector<Tensor>> run_nodes(const Graph& graph, std::span<const Tensor> given,
                                       const std::vector<bool>& is_overridden,
                                       const ModelOptions& options, const Compiler& compile) {
  ModelOptions excerpt_options = without_plan_options(options);
  excerpt_options.shapes.clear();  // The graph has them already.
  const std::size_t max_bytes =
      is_microcontroller(options.target) ? kEmulatedModelBytes : kHostModelBytes;

  std::vector<Tensor> results = graph.tensors;
  for (const TensorId id : graph.inputs) results[id] = given[id];
  for (auto node = graph.nodes.begin(); node != graph.nodes.end();) {
    Excerpt excerpt(graph, given, is_overridden, results);
    while (node != graph.nodes.end() && excerpt.bytes() < max_bytes) excerpt.add(*node++);
    PLUMB_TRY(std::move(excerpt).run(excerpt_options, compile));
  }
  return results;
}

}  // namespace plumb::analysis
