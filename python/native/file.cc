#include "file.h"

#include <new>

#include "formats/tflite/signatures.h"
#include "platform/read_file.h"

namespace plumb::python {
namespace {

File read_content(const nb::bytes& given, std::uint32_t subgraph) {
  const auto* const first = static_cast<const std::byte*>(given.data());
  // The copy is aligned, as FlatBuffers needs.
  const SharedBytes content = share({first, first + given.size()});
  return {content, subgraph,
          value_or_raise(without_gil([&] { return formats::read_model(content, subgraph); }))};
}

nb::bytes to_bytes(const SharedBytes& shared) {
  return nb::bytes(shared.bytes.data(), shared.bytes.size());
}

nb::bytes read_open_file(int descriptor) {
  const platform::AlignedBytes content =
      value_or_raise(without_gil([&] { return platform::read_open_file(descriptor, "the file"); }));
  return nb::bytes(content.data(), content.size());
}

nb::dict stored_tensors(const File& file) {
  const auto open_shapes = value_or_raise(formats::read_open_shapes(file.content, file.subgraph));
  nb::dict tensors;
  for (std::size_t id = 0; id < open_shapes.size(); ++id) {
    const Tensor& tensor = file.model.graph().tensors[id];
    if (!tensor.unsupported.empty()) continue;
    tensors[nb::int_(id)] =
        nb::make_tuple(to_text(tensor.name), name_of(tensor.type), to_tuple(tensor.shape),
                       to_tuple(open_shapes[id]), tensor.quant.scales, tensor.quant.zero_points,
                       tensor.quant.axis);
  }
  return tensors;
}

nb::object constant_bytes(const File& file, std::size_t id) {
  const Tensor& tensor = file.model.graph().tensors.at(id);
  if (!tensor.is_constant()) return nb::none();
  return to_bytes(tensor.data);
}

nb::dict ends_by_name(const std::vector<EndName>& ends, const std::vector<TensorId>& ids) {
  nb::dict named;
  for (const EndName& end : ends) named[to_text(end.name)] = ids[end.position];
  return named;
}

nb::dict stored_signatures(const File& file) {
  nb::dict signatures;
  for (const Signature& signature : file.model.module.signatures) {
    if (signature.refusal) raise(signature.refusal->code(), signature.refusal->message());
    if (signature.key.empty()) continue;
    const Graph& graph = signature.graph;
    signatures[to_text(signature.key)] =
        nb::make_tuple(graph.file_subgraph, ends_by_name(signature.input_names, graph.inputs),
                       ends_by_name(signature.output_names, graph.outputs));
  }
  return signatures;
}

}  // namespace

std::vector<TensorId> operator_results(const File& file) {
  std::vector<TensorId> ids;
  for (const Node& node : file.model.graph().nodes) {
    ids.insert(ids.end(), node.outputs.begin(), node.outputs.end());
  }
  return ids;
}

void bind_file(nb::module_& module) {
  module.def("read_open_file", read_open_file);
  nb::class_<File>(module, "File")
      .def("__init__",
           [](File* self, const nb::bytes& content, std::uint32_t subgraph) {
             new (self) File(read_content(content, subgraph));
           })
      .def("content", [](const File& file) { return to_bytes(file.content); })
      .def("inputs", [](const File& file) { return file.model.graph().inputs; })
      .def("outputs", [](const File& file) { return file.model.graph().outputs; })
      .def("results", operator_results)
      .def("tensors", stored_tensors)
      .def("constant", constant_bytes)
      .def("signatures", stored_signatures);
}

}  // namespace plumb::python
