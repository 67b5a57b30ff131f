#include "firmware/codegen/custom_functions.h"

#include <vector>

#include <algorithm>
#include "c_api/boundary.h"
#include "firmware/codegen/fill_template.h"
#include "firmware/codegen/literals.h"
#include "firmware/codegen/names.h"

namespace plumb::firmware {
namespace {

static_assert(sizeof(plumb_custom_tensor) <= kCArgumentBytes);

std::string custom_tensor_initializer(const TensorInfo& tensor) {
  return fmt::format("{{nullptr, {}, {}, {{{}}}, {}, {}, {}}}", tensor.bytes, tensor.shape.rank(),
                     join(tensor.shape, ", "), c_api::to_c(tensor.type),
                     float_literal(tensor.scale), tensor.zero_point);
}

}  // namespace

bool has_custom_layer(const Program& program) {
  return std::ranges::count(program.layers, table::FamilyId::custom, &Layer::family) != 0;
}

CustomFunctions::CustomFunctions(const std::string& name, const Program& program) {
  for (const Layer& layer : program.layers) {
    if (layer.custom != nullptr) names_[layer.custom->custom->name];
  }
  DistinctNames functions;
  for (auto& [op, function] : names_) function = concat(name, "_custom_", functions.take(op));
}

std::string CustomFunctions::declarations() const {
  if (names_.empty()) return "";
  std::string lines;
  for (const auto& [op, function] : names_) {
    lines +=
        concat("int ", function, "(plumb_custom_call* call); /* \"", for_comment(op), "\" */\n");
  }
  return fill_template("custom_functions.h.in", fmt::arg("declarations", lines));
}

std::string CustomFunctions::define_kernel(const std::string& kernel, const CustomLayer& layer,
                                           std::size_t number) const {
  const CustomNode& node = layer.node;
  std::vector<TensorInfo> tensors = node.inputs;
  tensors.insert(tensors.end(), node.outputs.begin(), node.outputs.end());
  return fill_template("custom_kernel.cc.in", fmt::arg("kernel", kernel), fmt::arg("layer", number),
                       fmt::arg("function", names_.at(layer.custom->name)),
                       fmt::arg("tensors", join(tensors, ",\n    ", custom_tensor_initializer)),
                       fmt::arg("input_count", node.inputs.size()),
                       fmt::arg("output_count", node.outputs.size()),
                       fmt::arg("options", escaped_bytes(node.options)),
                       fmt::arg("options_bytes", node.options.size()),
                       fmt::arg("scratch_offset", layer.argument_bytes()),
                       fmt::arg("scratch_bytes", node.scratch_bytes));
}

}  // namespace plumb::firmware
