#include "formats/tflite/source_file.h"

#include <utility>

#include "core/error.h"
#include "formats/tflite/codecs.h"
#include "formats/tflite/codes.h"
#include "ir/module.h"

namespace plumb::formats {

Result<SourceFile> SourceFile::open(const SharedBytes& bytes) {
  SourceFile source;
  if (bytes.bytes.empty()) return source;
  PLUMB_TRY_VALUE(file, VerifiedFile::open(bytes));
  source.file_ = std::move(file);
  return source;
}

const schema::Subgraph* SourceFile::subgraph(std::int32_t index) const {
  return file_ && index != kNoSubgraph ? &file_->subgraph(index) : nullptr;
}

const schema::Tensor* SourceFile::tensor(const Graph& graph, TensorId id) const {
  const schema::Subgraph* const stored = subgraph(graph.file_subgraph);
  if (stored == nullptr || std::cmp_greater_equal(id, length_of(stored->tensors()))) return nullptr;
  return stored->tensors()->Get(id);
}

const schema::Operator* SourceFile::operation(const Node& node) const {
  if (!file_ || node.file_index < 0) return nullptr;
  return subgraph(node.file_subgraph)->operators()->Get(node.file_index);
}

const flatbuffers::String* SourceFile::signature_tag(std::string_view key) const {
  for (const schema::Signature* stored : tables_of(file_ ? file_->model().signatures() : nullptr)) {
    if (string_of(stored->key()) == key) return stored->tag();
  }
  return nullptr;
}

bool SourceFile::has_same_operator(const Node& node) const {
  if (operation(node) == nullptr) return false;
  if (node.op == Op::custom) return true;
  const schema::OperatorCode& code = code_of(node);
  return find_codec(builtin_of(code, file_->format()), string_of(code.custom_name())) ==
         find_codec(node.op);
}

std::int32_t SourceFile::version(const Node& node) const {
  return has_same_operator(node) ? code_of(node).version() : 1;
}

const schema::OperatorCode& SourceFile::code_of(const Node& node) const {
  return *file_->model().operator_codes()->Get(operation(node)->code_index());
}

std::int32_t written_axis(const Tensor& tensor, const schema::Tensor* stored) {
  if (tensor.quant.per_channel() || stored == nullptr || stored->quantization() == nullptr) {
    return tensor.quant.axis;
  }
  const std::int32_t axis = stored->quantization()->axis();
  return axis >= 0 && axis < tensor.shape.rank() ? axis : 0;
}

}  // namespace plumb::formats
