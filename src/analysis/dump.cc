#include "analysis/dump.h"

#include <utility>

#include "analysis/runner.h"

namespace plumb::analysis {

Outcome<std::vector<DumpedTensor>> dump_tensors(formats::ModelFile file,
                                                const ModelOptions& options,
                                                std::span<const runtime::Bytes> inputs) {
  std::vector<DumpedTensor> tensors;
  file.graph.outputs.clear();
  for (std::size_t node = 0; node < file.graph.nodes.size(); ++node) {
    for (const TensorId id : file.graph.nodes[node].outputs) {
      tensors.push_back({id, node});
      file.graph.outputs.push_back(id);
    }
  }
  if (tensors.empty()) return tensors;

  PLUMB_TRY_VALUE(model, compile_shared(std::move(file), without_plan_options(options)));
  PLUMB_TRY_VALUE(outputs, run_once(model, inputs));
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    tensors[k].info = model->outputs[k];
    tensors[k].bytes = std::move(outputs[k]);
  }
  return tensors;
}

}  // namespace plumb::analysis
