#include "cli/report/describe.h"

#include "analysis/layers.h"
#include "ir/graph.h"
#include "text/strings.h"

namespace plumb::cli {

Reply heading(const std::string& model, Target target, int threads) {
  return {concat(model, " on ", target, ", ", counted(threads, "thread"), "\n\n"),
          {{"model", model}, {"target", name_of(target)}, {"threads", threads}}};
}

std::string describe_names(const TensorInfo& tensor) {
  std::string own = tensor.name.empty() ? "" : " '" + printable(tensor.name) + "'";
  if (tensor.signature_name.empty() || tensor.signature_name == tensor.name) return own;
  return concat(own, own.empty() ? " '" : " or '", printable(tensor.signature_name), "'");
}

std::string describe_place(std::string_view role, std::size_t position, const TensorInfo& tensor) {
  return concat(role, " ", position, describe_names(tensor));
}

Json::Object tensor_json(const TensorInfo& tensor) {
  return {{"name", tensor.name},
          {"signature_name", tensor.signature_name.empty() ? Json() : Json(tensor.signature_name)},
          {"type", name_of(tensor.type)},
          {"shape", Json::array_of(tensor.shape)},
          {"scale", double{tensor.scale}},
          {"zero_point", tensor.zero_point}};
}

void report_tensors(const char* role, const char* key, std::span<const TensorInfo> tensors,
                    Reply& reply) {
  Json::Array described;
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    reply.text +=
        concat(describe_place(role, k, tensors[k]), ": ", describe_type(tensors[k]), "\n");
    described.emplace_back(tensor_json(tensors[k]));
  }
  reply.json.emplace_back(key, described);
}

std::string describe_time(double microseconds) {
  return microseconds < 1000 ? fixed(microseconds, 1) + " us"
                             : fixed(microseconds / 1000, 2) + " ms";
}

std::string describe_notes(std::span<const std::string> notes) {
  return join(notes, "", [](const std::string& note) { return concat("  - ", note, "\n"); });
}

Json reasons_json(const LoadError& reasons) {
  Json::Array lines;
  for (const std::string_view line : split(reasons.message(), "\n")) {
    lines.emplace_back(std::string(line));
  }
  return lines;
}

std::string describe_inputs(std::span<const TensorInfo> tensors, const Inputs& inputs) {
  std::string text;
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    const InputOrigin& origin = inputs.origins[k];
    text += concat(describe_place("Input", k, tensors[k]), ": ", describe_type(tensors[k]), "\n  ",
                   origin.file.empty() ? "seeded random values" : "from " + origin.file, "\n");
    text += describe_notes(origin.steps);
  }
  return text;
}

Json inputs_json(std::span<const TensorInfo> tensors, const Inputs& inputs) {
  Json::Array described;
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    const InputOrigin& origin = inputs.origins[k];
    Json::Object input = tensor_json(tensors[k]);
    input.emplace_back("file", origin.file.empty() ? Json() : Json(origin.file));
    input.emplace_back("preprocessing", Json::array_of(origin.steps));
    described.emplace_back(input);
  }
  return described;
}

Json::Object layer_json(const Layer& layer) {
  Json::Array fused;
  for (const Op op : layer.fused) fused.emplace_back(name_of(op));
  return {{"op", name_of(layer.op)},
          {"fused", fused},
          {"kernel", layer.kernel.name},
          {"device", analysis::device_of(layer)},
          {"input_shape", Json::array_of(layer.input_shape)},
          {"output_shape", Json::array_of(layer.output_shape)},
          {"output_type", name_of(layer.output_type)},
          {"multiply_adds", layer.multiply_adds}};
}

}  // namespace plumb::cli
