// What a firmware engineer sees of a model: its C header.
#include "firmware/codegen/codegen.h"
#include "firmware/codegen/custom_functions.h"
#include "firmware/codegen/fill_template.h"
#include "firmware/codegen/literals.h"
#include "firmware/codegen/names.h"

namespace plumb::firmware {
namespace {

std::string c_type(DType type) {
  if (scalar_type(type) == DType::float32) return "float";
  if (type == DType::float16) return "uint16_t";
  if (type == DType::boolean) return "uint8_t";
  return concat(type, "_t");
}

// `prefix` is <name>_input or <name>_output. `qualifier` goes before the elements' type.
std::string declare_tensors(const std::string& prefix, std::string_view qualifier,
                            std::span<const TensorInfo> tensors,
                            std::span<const std::size_t> offsets) {
  std::string text;
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    const TensorInfo& tensor = tensors[k];
    const std::string function = concat(prefix, "_", k);
    // C has no empty initializer, so a scalar's shape is {1}.
    const std::string dimensions = tensor.shape.rank() == 0 ? "1" : join(tensor.shape, ", ");
    text += fill_template(
        "tensor.h.in", fmt::arg("function", function), fmt::arg("MACRO", upper_case(function)),
        fmt::arg("tensor_name", for_comment(tensor.name)), fmt::arg("type", name_of(tensor.type)),
        fmt::arg("element", concat(qualifier, c_type(tensor.type))), fmt::arg("offset", offsets[k]),
        fmt::arg("bytes", tensor.bytes), fmt::arg("elements", tensor.shape.elements()),
        fmt::arg("rank", tensor.shape.rank()), fmt::arg("dimensions", dimensions),
        fmt::arg("scale", float_literal(tensor.scale)), fmt::arg("zero_point", tensor.zero_point));
  }
  return text;
}

}  // namespace

std::string firmware_header(const std::string& name, const Program& program,
                            std::span<const TensorInfo> inputs,
                            std::span<const TensorInfo> outputs) {
  const char* const fate_of_inputs =
      program.keeps_inputs
          ? "It leaves the inputs as they were."
          : "It may overwrite the inputs, and writing an input may overwrite outputs.";
  const CustomFunctions custom(name, program);
  return fill_template(
      "header.h.in", fmt::arg("custom_functions", custom.declarations()),
      fmt::arg("custom_include",
               custom.empty() ? "" : concat("\n#include \"src/", kCTypesHeader, "\"\n")),
      fmt::arg("name", name), fmt::arg("NAME", upper_case(name)),
      fmt::arg("target", name_of(program.target)), fmt::arg("arena_bytes", program.arena_bytes),
      fmt::arg("alignment", kFirmwareAlignment),
      fmt::arg("constant_bytes", program.constants.size()),
      fmt::arg("layer_count", program.layers.size()), fmt::arg("fate_of_inputs", fate_of_inputs),
      fmt::arg("input_count", inputs.size()), fmt::arg("output_count", outputs.size()),
      fmt::arg("inputs",
               declare_tensors(name + "_input", "", inputs, program.entry_points[0].input_offsets)),
      fmt::arg("outputs", declare_tensors(name + "_output", "const ", outputs,
                                          program.entry_points[0].output_offsets)));
}

}  // namespace plumb::firmware
