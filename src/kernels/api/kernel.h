// The contract that every kernel keeps.
//
// A kernel is a plain function that computes one tile of its output. It is stateless, allocates
// nothing, touches no byte outside its operands and needs none of them aligned. Tiles that do not
// intersect may run at once, and every tiling gives the same bytes. All that the kernel knows of
// the operator is in `params`: position-independent bytes with fixed-width fields, which a host can
// write for another CPU. descriptor.h says how kernels are described and chosen.
#pragma once

#include "core/compiler.h"
#include "core/window.h"

namespace plumb {
inline namespace kernels {

// Distances in bytes between neighbours of an image tensor.
struct ByteStrides {
  int32_t image = 0;
  int32_t row = 0;
  int32_t column = 0;
  int32_t channel = 0;

  static constexpr ByteStrides nhwc(int32_t height, int32_t width, int32_t channels,
                                    int32_t element_bytes) {
    const int32_t pixel = channels * element_bytes;
    return {height * width * pixel, width * pixel, pixel, element_bytes};
  }
};

// A whole tensor or a ring that holds a few rows of the current image.
//
// The rows of a window may wrap around a ring, so ask for each. The rows that one call writes never
// wrap, nor do those of an input that it reads one for one with the output.
template <class Data>
struct BasicRows {
  Data* data = nullptr;
  int32_t ring_rows = 0;   // 0 for a whole tensor.
  int32_t first_slot = 0;  // The row of the ring that holds row 0.

  // The row of the ring that holds row y.
  PLUMB_ALWAYS_INLINE int32_t slot(int32_t y) const { return (y + first_slot) % ring_rows; }

  // How many of the `count` rows from row y on follow each other, before a ring wraps around.
  PLUMB_ALWAYS_INLINE int32_t adjacent_rows(int32_t y, int32_t count) const {
    return ring_rows == 0 ? count : min(count, ring_rows - slot(y));
  }

  PLUMB_ALWAYS_INLINE Data* row(int32_t image, int32_t y, const ByteStrides& strides) const {
    if (ring_rows != 0) return data + ptrdiff_t{slot(y)} * strides.row;
    return data + ptrdiff_t{image} * strides.image + ptrdiff_t{y} * strides.row;
  }
};

using InputRows = BasicRows<const Byte>;
using OutputRows = BasicRows<Byte>;

// A box of one output image. What a block is, usually some channels, is the kernel's own business.
struct Tile {
  int32_t image = 0;
  Range rows = {0, 1};
  Range columns = {0, 1};
  Range blocks = {0, 1};
};

struct KernelCall {
  const Byte* params = nullptr;
  const InputRows* inputs = nullptr;
  const OutputRows* outputs = nullptr;
  Byte* scratch = nullptr;  // Holds nothing from one call to the next.
  Tile tile = {};
  // The only way to fail: a kernel sets this if an index or a divisor that came from data is
  // unusable.
  bool* bad_data = nullptr;
};

using KernelFunction = void(const KernelCall&);

// The parameters of a family whose members share a geometry: that, and then their own constants.
template <class Geometry, class Constants>
struct ParamsOf {
  static_assert(sizeof(Geometry) % alignof(Constants) == 0 &&
                    sizeof(Constants) % alignof(Geometry) == 0,
                "Padding would make the bytes differ from one compilation to the next.");

  Geometry geometry;
  Constants constants;
};

}  // namespace kernels
}  // namespace plumb
