#include "formats/tflite/portability.h"

#include <algorithm>

#include "core/dtype.h"
#include "formats/tflite/bias.h"
#include "formats/tflite/read_options.h"
#include "formats/tflite/source_file.h"
#include "formats/tflite/write_options.h"

namespace plumb::formats {
namespace {

std::string about(const Node& node, const std::string& remark) {
  return "operator " + std::to_string(node.file_index) + " (" + name_of(node.op) + ") " + remark;
}

DType bias_type_for(DType input) {
  if (input == DType::int16) return DType::int64;
  return is_8bit(input) ? DType::int32 : input;
}

bool has_wrong_axis(const Tensor& tensor, const schema::Tensor* stored) {
  return stored != nullptr && !tensor.quant.scales.empty() && stored->quantization() != nullptr &&
         stored->quantization()->axis() != written_axis(tensor, stored);
}

void list_repairs_of(const Graph& graph, const Node& node, const SourceFile& source,
                     std::vector<std::string>& repairs) {
  for (const TensorId id : node.inputs) {
    if (id != kAbsent && has_wrong_axis(graph.tensors[id], source.tensor(id))) {
      repairs.push_back(about(node, "had a wrong quantized axis on tensor " + std::to_string(id)));
    }
  }
  const schema::Operator* stored = source.operation(node);
  if (stored == nullptr) return;
  if (const auto* options = stored->options_as_depthwise();
      options != nullptr && node.op == Op::depthwise_conv_2d &&
      options->multiplier() != depth_multiplier(graph, node)) {
    repairs.push_back(about(node, "had a stale depth multiplier"));
  }
  if (node.op != Op::depthwise_conv_2d && has_narrow_bias(graph, node) &&
      !declares_narrow_bias(*stored)) {
    repairs.push_back(about(node, "did not declare its int32 bias"));
  }
}

std::string why_no_layer_kernel(const Graph& graph, const Node& node, LayerOperands operands) {
  const DType input = graph.tensors[node.inputs[operands.input]].type;
  const Tensor& filter = graph.tensors[node.inputs[LayerOperands::kFilter]];
  const DType expected = input == DType::int16 ? DType::int8 : input;
  const bool dynamic_range = input == DType::float32 && is_8bit(filter.type);
  if (input == DType::float16 || (filter.type != expected && !dynamic_range)) {
    return std::string(name_of(filter.type)) + " weights with " + name_of(input) + " activations";
  }
  if (input == DType::uint8 && filter.quant.per_channel()) return "per-channel uint8 weights";
  const auto is_zero = [](std::int32_t zero_point) { return zero_point == 0; };
  if (node.op == Op::conv_2d && filter.type == DType::int8 && !dynamic_range &&
      !std::ranges::all_of(filter.quant.zero_points, is_zero)) {
    return "int8 weights with a zero point";
  }
  if (node.op == Op::depthwise_conv_2d && dynamic_range &&
      std::ssize(filter.quant.scales) != filter.shape[3]) {
    return "dynamic-range weights with one scale for all channels";
  }
  if (node.op == Op::depthwise_conv_2d && has_narrow_bias(graph, node)) {
    return "an int32 bias with int16 activations";
  }
  return {};
}

// Of the types that Plumb runs an operator on, other than a layer with weights.
bool tflite_lacks_type(Op op, DType type) {
  using enum DType;
  switch (op) {
    case Op::arg_max:
    case Op::arg_min:
      return type == int16 || type == int64;
    case Op::div:
      return type == int8;
    case Op::relu_0_to_1:
    case Op::relu_n1_to_1:
      return type == int16;
    case Op::concatenation:
    case Op::gather:
    case Op::gather_nd:
    case Op::slice:
    case Op::strided_slice:
    case Op::transpose:
      return type == float16;
    case Op::tile:
      return type == float16 || type == int16;
    case Op::unpack:
      return type == float16 || type == int64;
    case Op::batch_to_space_nd:
    case Op::mirror_pad:
    case Op::pack:
    case Op::pad:
    case Op::padv2:
    case Op::space_to_batch_nd:
    case Op::split:
    case Op::split_v:
      return type == float16 || type == boolean;
    case Op::depth_to_space:
    case Op::space_to_depth:
      return type == float16 || type == boolean || type == int16;
    case Op::resize_nearest_neighbor:
      return type != float32 && !is_quantized(type);
    default:
      return false;
  }
}

// Empty if TFLite has a kernel for the node's operands.
std::string why_no_kernel(const Graph& graph, const Node& node) {
  if (const std::optional<LayerOperands> operands = layer_operands(node)) {
    return why_no_layer_kernel(graph, node, *operands);
  }
  const DType type = graph.tensors[node.inputs[node.op == Op::split ? 1 : 0]].type;
  return tflite_lacks_type(node.op, type) ? std::string(name_of(type)) + " data" : "";
}

}  // namespace

std::vector<std::string> repair_operands(Graph& graph) {
  std::vector<std::string> repairs;
  for (Node& node : graph.nodes) {
    while (!node.inputs.empty() && node.inputs.back() == kAbsent) node.inputs.pop_back();
    const std::optional<LayerOperands> operands = layer_operands(node);
    if (!operands || node.input(operands->bias) != kAbsent) continue;
    if (node.op == Op::fully_connected) {
      node.inputs.push_back(kAbsent);
    } else if (node.op != Op::transpose_conv) {
      add_zero_bias(graph, node, bias_type_for(graph.tensors[node.inputs[0]].type));
      repairs.push_back(about(node, "had no bias"));
    }
  }
  return repairs;
}

std::vector<std::string> repairs_by_writing(const Graph& graph, const SharedBytes& source) {
  std::vector<std::string> repairs;
  const Result<SourceFile> opened = SourceFile::open(source);
  if (!opened) return repairs;
  for (const Node& node : graph.nodes) list_repairs_of(graph, node, *opened, repairs);
  return repairs;
}

int last_open_axis(const Graph& graph, const SharedBytes& source) {
  int last = -1;
  const Result<SourceFile> opened = SourceFile::open(source);
  for (const TensorId id : graph.inputs) {
    const schema::Tensor* stored = opened ? opened->tensor(id) : nullptr;
    const auto dims = values_of(stored == nullptr ? nullptr : stored->shape_signature());
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      if (dims[axis] == -1) last = std::max(last, axis);
    }
  }
  return last;
}

std::vector<std::string> beyond_tflite(const Graph& graph) {
  std::vector<std::string> warnings;
  for (const Node& node : graph.nodes) {
    if (node.op == Op::instance_norm) {
      warnings.push_back(about(node, "exists only in Circle"));
    } else if (node.op == Op::convolution_2d_transpose_bias) {
      warnings.push_back(about(node, "needs MediaPipe's kernel, which TFLite does not have"));
    } else if (const std::string why = why_no_kernel(graph, node); !why.empty()) {
      warnings.push_back(about(node, "has " + why + ", which TFLite cannot run"));
    }
  }
  return warnings;
}

}  // namespace plumb::formats
