// NumPy's broadcasting, for two operands.
#pragma once

#include "kernels/api/binary.h"
#include "kernels/api/domain.h"
#include "plumb/result.h"

namespace plumb::ops {

Result<Shape> broadcast_shape(const Shape& a, const Shape& b);

struct BroadcastLayout {
  Broadcast broadcast = {};
  Domain domain = {};
};

// For shapes that broadcast to one that is not empty. At rank 4 the domain's images and rows are
// the output's.
BroadcastLayout lay_out_broadcast(const Shape& a, const Shape& b, DType type);

}  // namespace plumb::ops
