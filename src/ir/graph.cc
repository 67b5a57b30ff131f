#include "ir/graph.h"

#include <algorithm>
#include <utility>

#include "core/bytes.h"

namespace plumb::inline ir {

const char* name_of(Op op) {
#define PLUMB_OP_NAME(enumerator, name) name,
  static constexpr const char* kNames[] = {PLUMB_FOR_EACH_OP(PLUMB_OP_NAME) "a foreign operator",
                                           "LOOKUP",
                                           "ATTENTION",
                                           "LAYER_NORM",
                                           "SWISH",
                                           "CUSTOM"};
#undef PLUMB_OP_NAME
  return kNames[static_cast<std::size_t>(op)];
}

SharedBytes share(std::vector<std::byte> bytes) {
  const auto owner = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
  return {owner, *owner};
}

bool fits_size_limit(const Tensor& tensor) {
  // An empty tensor's other dimensions count too, so that no partial product overflows.
  auto bytes = static_cast<std::int64_t>(size_of(tensor.type));
  for (const std::int32_t dim : tensor.shape) {
    if (dim < 0) return false;
    bytes = capped_product(bytes, std::max(dim, 1));
  }
  return bytes <= kMaxBytes;
}

std::string operator_name(const Node& node) {
  if (node.op == Op::custom) return "custom " + printable(node.custom->name);
  return node.op == Op::foreign ? printable(node.foreign_name) : name_of(node.op);
}

std::string label_of(const Node& node) {
  const std::string place =
      node.file_subgraph == 0 ? "" : "subgraph " + std::to_string(node.file_subgraph) + ", ";
  return place + "operator " + std::to_string(node.file_index) + " (" + operator_name(node) + ")";
}

TensorId Graph::add(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(tensors.size() - 1);
}

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string safe;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= ' ' && byte <= '~') {
      safe += letter;
    } else {
      safe += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return safe;
}

}  // namespace plumb::inline ir
