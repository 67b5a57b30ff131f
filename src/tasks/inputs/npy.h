// NumPy's .npy files.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "runtime/values.h"
#include "text/text.h"

namespace plumb::tasks {

// A NumPy element type. There are more of them than DTypes.
struct ElementType {
  char kind = 'f';  // 'f' is float, 'i' signed, 'u' unsigned, 'b' bool and 'c' complex.
  std::size_t size = 4;

  static ElementType of(DType type);
  [[nodiscard]] std::string name() const;
  bool operator==(const ElementType&) const = default;
};

// In C order and this machine's byte order.
struct Array {
  ElementType type = {};
  Shape shape = {};
  runtime::Bytes bytes = {};
};

bool is_npy(ConstBuffer file);
Outcome<Array> decode_npy(ConstBuffer file);
runtime::Bytes encode_npy(DType type, const Shape& shape, ConstBuffer values);

}  // namespace plumb::tasks
