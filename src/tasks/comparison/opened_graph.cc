#include "tasks/comparison/opened_graph.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/runner.h"
#include "passes/passes.h"
#include "tasks/inputs/input_value.h"
#include "tasks/model/real_values.h"

namespace plumb::tasks {
namespace {

// Makes outputs of the results that depend on an input, and lists them.
std::vector<LayerResult> expose_results(Graph& graph) {
  std::vector<bool> varies(graph.tensors.size());
  for (const TensorId id : graph.inputs) varies[id] = true;
  std::vector<LayerResult> results;
  for (const Node& node : graph.nodes) {
    if (std::ranges::none_of(node.inputs, [&](TensorId id) { return id != kAbsent && varies[id]; }))
      continue;
    for (const TensorId id : node.outputs) {
      varies[id] = true;
      if (node.op == Op::quantize || node.op == Op::dequantize || graph.tensors[id].is_handle)
        continue;
      results.push_back({id, node.file_index, operator_name(node), {}, graph.outputs.size()});
      graph.outputs.push_back(id);
    }
  }
  return results;
}

void cut_graph(Graph& graph, std::span<const LayerResult> cuts) {
  std::vector<TensorId> stand_ins(graph.tensors.size());
  std::iota(stand_ins.begin(), stand_ins.end(), 0);
  for (const LayerResult& cut : cuts) {
    stand_ins[cut.id] = graph.add(
        {.type = cut.tensor.type, .shape = cut.tensor.shape, .quant = graph.tensors[cut.id].quant});
    graph.inputs.push_back(stand_ins[cut.id]);
  }
  for (Node& node : graph.nodes) {
    for (TensorId& id : node.inputs) id = id == kAbsent ? id : stand_ins[id];
  }
}

}  // namespace

Outcome<OpenedGraph> OpenedGraph::create(const Version& version,
                                         std::span<const LayerResult> cuts) {
  formats::ModelFile file = version.file;
  // A model runs even if an operator that no output needs cannot.
  passes::drop_dead_code(file.graph());
  OpenedGraph opened;
  opened.layers_ = expose_results(file.graph());
  cut_graph(file.graph(), cuts);

  ModelOptions options = analysis::without_plan_options(version.options);
  options.target = Target::host;
  options.device.clear();
  options.tune = false;
  for (InputShape& shape : options.shapes) {
    if (shape.input.empty()) shape.input.push_back('0');  // It is no longer the sole input.
  }
  PLUMB_TRY_VALUE(compiled, analysis::compile_shared(std::move(file), options));
  for (LayerResult& layer : opened.layers_) layer.tensor = compiled->outputs[layer.output];
  std::erase_if(opened.layers_, [](const LayerResult& layer) {
    return !takes_reals(layer.tensor) || layer.tensor.bytes == 0;
  });
  PLUMB_TRY_VALUE(runner, analysis::make_runner(compiled));
  opened.runner_ = std::move(runner);
  return opened;
}

Outcome<> OpenedGraph::run(std::span<const runtime::Bytes> inputs) {
  runner_->reset();
  PLUMB_TRY_VALUE(outputs, runner_->run(inputs));
  outputs_ = std::move(outputs);
  return {};
}

std::vector<double> OpenedGraph::values(std::size_t layer) const {
  return real_values(layers_[layer].tensor, outputs_[layers_[layer].output]);
}

}  // namespace plumb::tasks
