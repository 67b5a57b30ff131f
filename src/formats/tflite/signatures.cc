#include "formats/tflite/signatures.h"

#include <algorithm>

#include "core/error.h"
#include "formats/tflite/verified_file.h"

namespace plumb::formats {
namespace {

Result<std::vector<Signature::End>> read_ends(const char* role,
                                              const std::vector<const schema::NamedTensor*>& stored,
                                              std::span<const TensorId> allowed) {
  std::vector<Signature::End> ends;
  for (const schema::NamedTensor* end : stored) {
    const auto id = static_cast<TensorId>(end->tensor());
    if (std::ranges::find(allowed, id) == allowed.end()) {
      return invalid("a signature names tensor ", end->tensor(), ", which is not an ", role);
    }
    ends.emplace_back(string_of(end->name()), id);
  }
  return ends;
}

Result<Signature> read_signature(const VerifiedFile& file, const schema::Signature& stored) {
  PLUMB_TRY_VALUE(graph, file.find_subgraph(stored.subgraph()));
  PLUMB_TRY_VALUE(inputs,
                  read_ends("input", tables_of(stored.inputs()), values_of(graph->inputs())));
  PLUMB_TRY_VALUE(outputs,
                  read_ends("output", tables_of(stored.outputs()), values_of(graph->outputs())));
  return Signature{std::string(string_of(stored.key())), stored.subgraph(), std::move(inputs),
                   std::move(outputs)};
}

}  // namespace

Result<std::vector<Signature>> read_signatures(const SharedBytes& file) {
  PLUMB_TRY_VALUE(verified, VerifiedFile::open(file));
  std::vector<Signature> signatures;
  for (const schema::Signature* stored : tables_of(verified.model().signatures())) {
    PLUMB_TRY_VALUE(signature, read_signature(verified, *stored));
    signatures.push_back(std::move(signature));
  }
  return signatures;
}

Result<std::vector<std::vector<std::int32_t>>> read_open_shapes(const SharedBytes& file,
                                                                std::uint32_t subgraph) {
  PLUMB_TRY_VALUE(verified, VerifiedFile::open(file, subgraph));
  std::vector<std::vector<std::int32_t>> shapes;
  for (const schema::Tensor* tensor : tables_of(verified.subgraph().tensors())) {
    const std::span<const std::int32_t> dims = values_of(tensor->shape_signature());
    shapes.emplace_back(dims.begin(), dims.end());
  }
  return shapes;
}

}  // namespace plumb::formats
