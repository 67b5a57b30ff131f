#include "analysis/dump.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/runner.h"
#include "passes/passes.h"

namespace plumb::analysis {
namespace {

std::vector<TensorId> all_results(const Graph& graph) {
  std::vector<TensorId> ids;
  for (const Node& node : graph.nodes) {
    // A handle has no value.
    std::ranges::copy_if(node.outputs, std::back_inserter(ids),
                         [&](TensorId id) { return !graph.tensors[id].is_handle; });
  }
  return ids;
}

}  // namespace

Outcome<std::vector<DumpedTensor>> dump_tensors(formats::ModelFile file,
                                                const ModelOptions& options,
                                                std::span<const runtime::Bytes> inputs,
                                                const Sequence& sequence) {
  if (all_results(file.graph()).empty()) return std::vector<DumpedTensor>();
  const auto compile_with_all_results = [&](formats::ModelFile copy) {
    copy.graph().outputs = all_results(copy.graph());
    return compile_shared(std::move(copy), without_plan_options(options));
  };
  Outcome<runtime::SharedModel> compiled = compile_with_all_results(file);
  if (!compiled) {
    // A model runs even if an operator that no output needs cannot.
    passes::drop_dead_code(file.graph());
    compiled = compile_with_all_results(file);
  }
  PLUMB_TRY(compiled);
  const runtime::SharedModel& model = *compiled;
  std::vector<DumpedTensor> tensors;
  for (const TensorId id : all_results(file.graph())) tensors.push_back({id});
  PLUMB_TRY_VALUE(infos, sequence.stacked(model->outputs));
  PLUMB_TRY_VALUE(outputs, run_sequence(model, inputs, sequence));
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    tensors[k].info = infos[k];
    tensors[k].bytes = std::move(outputs[k]);
  }
  return tensors;
}

}  // namespace plumb::analysis
