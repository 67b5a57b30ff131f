// NumPy arrays, through the buffer protocol.
#pragma once

#include <optional>

#include <span>
#include "boundary.h"

namespace plumb::python {

// Borrows an object's memory, and keeps it from being freed or resized.
class ArrayView {
 public:
  ArrayView() = default;
  // Raises unless `acquire` would succeed.
  ArrayView(const char* name, nb::handle array);
  ArrayView(const ArrayView&) = delete;
  ArrayView& operator=(const ArrayView&) = delete;
  ~ArrayView() { PyBuffer_Release(&view_); }

  // False unless the array is C-contiguous, and of one of Plumb's types in this CPU's byte order.
  [[nodiscard]] bool acquire(nb::handle array);

  // Likewise, and false unless it has the tensor's type and shape.
  [[nodiscard]] bool acquire_as(nb::handle array, const TensorInfo& tensor);

  [[nodiscard]] DType type() const { return type_; }
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Buffer bytes() const { return {view_.buf, static_cast<std::size_t>(view_.len)}; }

 private:
  Py_buffer view_ = {};
  DType type_ = DType::float32;
};

// Acquires an array for each tensor, in the first of `views`. False unless they all match.
[[nodiscard]] bool borrow_arrays(const nb::tuple& arrays, std::span<const TensorInfo> tensors,
                                 std::span<ArrayView> views);

// Makes new, uncleared arrays of one type and shape.
class ArrayMaker {
 public:
  ArrayMaker(DType type, const Shape& shape);

  [[nodiscard]] nb::object make() const { return empty_(shape_, dtype_); }

 private:
  nb::object empty_;
  nb::object shape_;
  nb::object dtype_;
};

}  // namespace plumb::python
