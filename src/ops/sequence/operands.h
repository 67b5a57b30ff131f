// What the recurrent operators share in checking their inputs. kernels/api/recurrent.h has the
// terms.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/api/recurrent.h"
#include "ops/framework/operator.h"

namespace plumb::ops {

inline constexpr Traits kRecurrentTraits = {.inexact_in_float = true};

// The outer axes of a layer's input and output, which are [images, steps, values] unless they are
// time-major.
struct SequenceShape {
  std::int32_t images = 1;
  std::int32_t steps = 1;
  bool time_major = false;
  bool has_time_axis = true;  // If not, the layer takes a single step, as [images, values].

  [[nodiscard]] Shape with_values(std::int32_t values) const {
    if (!has_time_axis) return {images, values};
    return time_major ? Shape{steps, images, values} : Shape{images, steps, values};
  }
};

// That of the node's first input.
Result<SequenceShape> sequence_shape(const NodeView& view, bool has_time_axis);

// The size of a tensor's last axis, or 0 for a scalar.
std::int32_t last_size(const Tensor& tensor);

// One input of a node, and its name in an error.
struct NamedInput {
  std::size_t position;
  const char* name;
};

// The input is there, with this type and shape.
Status check_input(const NodeView& view, NamedInput input, DType type, const Shape& shape);

// Likewise, and it is a constant that is not empty.
Status check_constant(const NodeView& view, NamedInput input, DType type, const Shape& shape);

// Likewise for a matrix or a vector of weights. With float32 data they are float32 or, in a
// dynamic-range layer, 8 bits. With quantized data they are int8 and have one scale. None has a
// zero point.
Status check_weights(const NodeView& view, NamedInput input, const Shape& shape);

// An integer bias, if it is there, is added to sums of `sum_scale` that become steps of
// `result_scale`. Fails if it states another scale, and that would matter.
Status check_bias_scale(const NodeView& view, std::size_t position, float sum_scale,
                        float result_scale);

// A state may have any shape that holds `values` for each image.
Status check_state(const NodeView& view, NamedInput input, DType type, std::int32_t images,
                   std::int32_t values);

// Checks the auxiliary input of a bidirectional layer, if it has one, and that both directions have
// weights for it or neither has. Returns the size of a step of the backward direction's input.
Result<std::int32_t> check_auxiliary(const NodeView& view, const SequenceShape& sequence,
                                     std::size_t auxiliary, std::size_t forward_weights,
                                     std::size_t backward_weights);

// Sets the one or two outputs of a bidirectional layer, whose directions give these many values.
Status set_bidirectional_outputs(Inference& inference, const SequenceShape& sequence,
                                 std::int32_t forward_values, std::int32_t backward_values);

// The function that the node's options name.
CellFunction cell_function(const NodeView& view);

}  // namespace plumb::ops
