#include "tasks/model/output_sources.h"

#include <algorithm>

namespace plumb::tasks {

std::vector<OutputSource> output_sources(const Graph& graph) {
  constexpr Op kTransparent[] = {Op::cast,     Op::dequantize, Op::expand_dims,
                                 Op::quantize, Op::reshape,    Op::squeeze};
  std::vector<OutputSource> tensors(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    const bool is_transparent =
        std::ranges::count(kTransparent, node.op) != 0 && node.input(0) != kAbsent;
    for (std::size_t k = 0; k < node.outputs.size(); ++k) {
      tensors[node.outputs[k]] = is_transparent ? tensors[node.input(0)] : OutputSource{&node, k};
    }
  }
  std::vector<OutputSource> sources(graph.outputs.size());
  for (std::size_t k = 0; k < sources.size(); ++k) sources[k] = tensors[graph.outputs[k]];
  return sources;
}

}  // namespace plumb::tasks
