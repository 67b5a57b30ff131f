#include "formats/tflite/dataflow.h"

#include <vector>

#include <utility>
#include "core/error.h"

namespace plumb::formats {
namespace {

// Which tensors have a value so far. An error completes a sentence that begins with who is asking.
class Definitions {
 public:
  explicit Definitions(Graph& graph) : tensors_(graph.tensors), defined_(tensors_.size()) {}

  Status define_input(TensorId id) {
    PLUMB_TRY(check_range(id));
    tensors_[id].data = {};
    return define(id);
  }

  Status define(TensorId id) {
    PLUMB_TRY(check_range(id));
    if (tensors_[id].is_constant()) return invalid("writes tensor ", id, ", which is a constant");
    if (defined_[id]) return invalid("writes tensor ", id, ", which already has a value");
    if (std::exchange(tensors_[id].is_variable, false)) {
      tensors_[id].unsupported = "is a variable, which only a recurrent operator may change";
    }
    defined_[id] = true;
    return {};
  }

  Status read(TensorId id) {
    PLUMB_TRY(check_range(id));
    Tensor& tensor = tensors_[id];
    if (defined_[id] || tensor.is_constant() || tensor.is_variable) return {};
    if (!tensor.unsupported.empty()) return {};
    if (tensor.bytes() != 0) return invalid("reads tensor ", id, " before anything writes it");
    tensor.data = share({});
    return {};
  }

  Status execute(const Node& node) {
    for (const TensorId id : node.inputs) {
      if (id != kAbsent) PLUMB_TRY(read(id));
    }
    for (const TensorId id : node.outputs) PLUMB_TRY(define(id));
    for (const TensorId id : node.intermediates) PLUMB_TRY(check_range(id));
    return {};
  }

 private:
  [[nodiscard]] Status check_range(TensorId id) const {
    if (id >= 0 && id < std::ssize(tensors_)) return {};
    return invalid("names tensor ", id, ", but there are ", tensors_.size());
  }

  std::vector<Tensor>& tensors_;
  std::vector<bool> defined_;
};

}  // namespace

Status settle_dataflow(Graph& graph) {
  Definitions definitions(graph);
  for (const TensorId id : graph.inputs) {
    if (const Status status = definitions.define_input(id); !status) {
      return invalid("an input of the model ", status.error().message());
    }
  }
  for (const Node& node : graph.nodes) {
    if (const Status status = definitions.execute(node); !status) {
      return invalid("operator ", node.file_index, " ", status.error().message());
    }
  }
  for (const TensorId id : graph.outputs) {
    if (const Status status = definitions.read(id); !status) {
      return invalid("an output of the model ", status.error().message());
    }
  }
  return {};
}

}  // namespace plumb::formats
