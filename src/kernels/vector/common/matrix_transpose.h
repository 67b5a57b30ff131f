// Transposes a matrix whose elements have 1, 2 or 4 bytes.
#pragma once

#include <cstddef>

namespace plumb::PLUMB_ISA {

// Rows of `columns` adjacent elements, which start `stride` bytes apart.
template <class Byte>
struct Matrix {
  Byte* data;
  std::ptrdiff_t stride;
  std::ptrdiff_t columns;
};

// Each matrix has as many rows as the other has columns. They must not overlap.
using Transposer = void(Matrix<std::byte> to, Matrix<const std::byte> from);

Transposer* transposer_for(std::ptrdiff_t element_bytes);

}  // namespace plumb::PLUMB_ISA
