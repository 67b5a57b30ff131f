// The file that a module was read from, as the writer consults it for what Module does not hold.
#pragma once

#include <cstdint>
#include <optional>

#include <string_view>
#include "formats/tflite/verified_file.h"
#include "ir/graph.h"

namespace plumb::formats {

class SourceFile {
 public:
  // `bytes` may be empty, for a graph that came from no file.
  static Result<SourceFile> open(const SharedBytes& bytes);

  // Each is null if the thing is not from the file.
  [[nodiscard]] const VerifiedFile* file() const { return file_ ? &*file_ : nullptr; }
  [[nodiscard]] const schema::Subgraph* subgraph(std::int32_t index) const;
  [[nodiscard]] const schema::Tensor* tensor(const Graph& graph, TensorId id) const;
  [[nodiscard]] const schema::Operator* operation(const Node& node) const;
  [[nodiscard]] const flatbuffers::String* signature_tag(std::string_view key) const;

  // Whether the node is from the file, and no pass has made another operator of it.
  [[nodiscard]] bool has_same_operator(const Node& node) const;

  // The version that the file gave the operator, or 1.
  [[nodiscard]] std::int32_t version(const Node& node) const;

 private:
  [[nodiscard]] const schema::OperatorCode& code_of(const Node& node) const;

  std::optional<VerifiedFile> file_;
};

// The axis of one scale means nothing to Plumb, but some of TFLite's kernels look at it, so it
// stays as `stored` has it unless it is out of range. `stored` may be null.
std::int32_t written_axis(const Tensor& tensor, const schema::Tensor* stored);

}  // namespace plumb::formats
