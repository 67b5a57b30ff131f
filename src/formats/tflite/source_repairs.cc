#include "formats/tflite/source_repairs.h"

#include <algorithm>

#include "formats/tflite/codes.h"
#include "formats/tflite/source_file.h"
#include "formats/tflite/writer.h"

namespace plumb::formats {
namespace {

bool has_wrong_axis(const Tensor& tensor, const schema::Tensor* stored) {
  return stored != nullptr && !tensor.quant.scales.empty() && stored->quantization() != nullptr &&
         stored->quantization()->axis() != written_axis(tensor, stored);
}

void list_repairs_of(const Graph& graph, const Node& node, const SourceFile& source,
                     std::vector<std::string>& repairs) {
  for (const TensorId id : node.inputs) {
    if (id != kAbsent && has_wrong_axis(graph.tensors[id], source.tensor(graph, id))) {
      repairs.push_back(label_of(node) + " had a wrong quantized axis on tensor " +
                        std::to_string(id));
    }
  }
  const schema::Operator* stored = source.operation(node);
  if (stored == nullptr) return;
  if (const auto* options = stored->options_as_depthwise();
      options != nullptr && node.op == Op::depthwise_conv_2d &&
      options->multiplier() != depth_multiplier(graph, node)) {
    repairs.push_back(label_of(node) + " had a stale depth multiplier");
  }
}

}  // namespace

std::vector<std::string> repairs_by_writing(const Module& module, const SharedBytes& source) {
  std::vector<std::string> repairs;
  const Result<SourceFile> opened = SourceFile::open(source);
  if (!opened) return repairs;
  for (const Graph* const graph : written_graphs(module)) {
    for (const Node& node : graph->nodes) list_repairs_of(*graph, node, *opened, repairs);
  }
  return repairs;
}

int last_open_axis(const Module& module, const SharedBytes& source) {
  int last = -1;
  const Result<SourceFile> opened = SourceFile::open(source);
  for (const Signature& signature : module.signatures) {
    for (const TensorId id : signature.graph.inputs) {
      const schema::Tensor* stored = opened ? opened->tensor(signature.graph, id) : nullptr;
      const auto dims = values_of(stored == nullptr ? nullptr : stored->shape_signature());
      for (int axis = 0; axis < std::ssize(dims); ++axis) {
        if (dims[axis] == -1) last = std::max(last, axis);
      }
    }
  }
  return last;
}

}  // namespace plumb::formats
