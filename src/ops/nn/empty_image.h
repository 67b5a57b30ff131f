// Infers a layer on an NHWC tensor that has no images, no rows or no columns.
//
// Such a layer computes nothing, and its result is empty along the same axes. The rest of its
// shape, and all its checks, are those of the same layer on a tensor that stands in for the empty
// one.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/bytes.h"
#include "plumb/conv_spec.h"

namespace plumb::ops {

// The stand-in, which has room for one window along each empty axis. Any other shape is its own.
inline Shape nonempty_image(Shape shape, Size2D filter, Size2D dilation) {
  if (shape.rank() != 4) return shape;
  const auto extent = [](std::int64_t taps, std::int64_t spacing) {
    return static_cast<std::int32_t>(
        std::clamp<std::int64_t>((taps - 1) * spacing + 1, 1, kMaxBytes));
  };
  if (shape[0] == 0) shape[0] = 1;
  if (shape[1] == 0) shape[1] = extent(filter.height, dilation.height);
  if (shape[2] == 0) shape[2] = extent(filter.width, dilation.width);
  return shape;
}

// Turns the shape of the stand-in's result into that of the input's.
inline Shape emptied_like(Shape output, const Shape& input) {
  for (int axis = 0; axis < 3; ++axis) {
    if (input[axis] == 0) output[axis] = 0;
  }
  return output;
}

}  // namespace plumb::ops
