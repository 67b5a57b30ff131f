// The operators that Plumb knows, and their options.
#pragma once

#include <cstdint>
#include <vector>

#include "plumb/conv_spec.h"

namespace plumb::inline ir {

// X(enumerator, name in the file formats).
#define PLUMB_FOR_EACH_OP(X)                                     \
  X(abs, "ABS")                                                  \
  X(add, "ADD")                                                  \
  X(arg_max, "ARG_MAX")                                          \
  X(arg_min, "ARG_MIN")                                          \
  X(average_pool_2d, "AVERAGE_POOL_2D")                          \
  X(batch_to_space_nd, "BATCH_TO_SPACE_ND")                      \
  X(cast, "CAST")                                                \
  X(concatenation, "CONCATENATION")                              \
  X(conv_2d, "CONV_2D")                                          \
  X(convolution_2d_transpose_bias, "Convolution2DTransposeBias") \
  X(depth_to_space, "DEPTH_TO_SPACE")                            \
  X(depthwise_conv_2d, "DEPTHWISE_CONV_2D")                      \
  X(dequantize, "DEQUANTIZE")                                    \
  X(detection_post_process, "TFLite_Detection_PostProcess")      \
  X(div, "DIV")                                                  \
  X(elu, "ELU")                                                  \
  X(exp, "EXP")                                                  \
  X(expand_dims, "EXPAND_DIMS")                                  \
  X(floor_div, "FLOOR_DIV")                                      \
  X(fully_connected, "FULLY_CONNECTED")                          \
  X(gather, "GATHER")                                            \
  X(gather_nd, "GATHER_ND")                                      \
  X(gelu, "GELU")                                                \
  X(hard_swish, "HARD_SWISH")                                    \
  X(instance_norm, "INSTANCE_NORM")                              \
  X(l2_normalization, "L2_NORMALIZATION")                        \
  X(leaky_relu, "LEAKY_RELU")                                    \
  X(logistic, "LOGISTIC")                                        \
  X(max_pool_2d, "MAX_POOL_2D")                                  \
  X(maximum, "MAXIMUM")                                          \
  X(mean, "MEAN")                                                \
  X(minimum, "MINIMUM")                                          \
  X(mirror_pad, "MIRROR_PAD")                                    \
  X(mul, "MUL")                                                  \
  X(neg, "NEG")                                                  \
  X(pack, "PACK")                                                \
  X(pad, "PAD")                                                  \
  X(padv2, "PADV2")                                              \
  X(prelu, "PRELU")                                              \
  X(quantize, "QUANTIZE")                                        \
  X(reduce_max, "REDUCE_MAX")                                    \
  X(reduce_min, "REDUCE_MIN")                                    \
  X(reduce_prod, "REDUCE_PROD")                                  \
  X(relu, "RELU")                                                \
  X(relu6, "RELU6")                                              \
  X(relu_0_to_1, "RELU_0_TO_1")                                  \
  X(relu_n1_to_1, "RELU_N1_TO_1")                                \
  X(reshape, "RESHAPE")                                          \
  X(resize_bilinear, "RESIZE_BILINEAR")                          \
  X(resize_nearest_neighbor, "RESIZE_NEAREST_NEIGHBOR")          \
  X(rsqrt, "RSQRT")                                              \
  X(shape, "SHAPE")                                              \
  X(slice, "SLICE")                                              \
  X(softmax, "SOFTMAX")                                          \
  X(space_to_batch_nd, "SPACE_TO_BATCH_ND")                      \
  X(space_to_depth, "SPACE_TO_DEPTH")                            \
  X(split, "SPLIT")                                              \
  X(split_v, "SPLIT_V")                                          \
  X(sqrt, "SQRT")                                                \
  X(square, "SQUARE")                                            \
  X(squared_difference, "SQUARED_DIFFERENCE")                    \
  X(squeeze, "SQUEEZE")                                          \
  X(strided_slice, "STRIDED_SLICE")                              \
  X(sub, "SUB")                                                  \
  X(sum, "SUM")                                                  \
  X(tanh, "TANH")                                                \
  X(tile, "TILE")                                                \
  X(transpose, "TRANSPOSE")                                      \
  X(transpose_conv, "TRANSPOSE_CONV")                            \
  X(unpack, "UNPACK")

enum class Op : std::uint8_t {
#define PLUMB_OP_ENUMERATOR(enumerator, name) enumerator,
  PLUMB_FOR_EACH_OP(PLUMB_OP_ENUMERATOR)
#undef PLUMB_OP_ENUMERATOR
      foreign,  // Any other. Node::foreign_name says which.
  lookup,  // Made by a pass, and in no file: each byte of input 0 picks one of the 256 of input 1.
};

const char* name_of(Op op);

struct DetectionOptions {
  std::int32_t max_detections = 0;
  std::int32_t max_classes_per_detection = 0;
  std::int32_t detections_per_class = 100;
  std::int32_t num_classes = 0;
  bool use_regular_nms = false;
  float nms_score_threshold = 0;
  float nms_iou_threshold = 0;
  float y_scale = 0;
  float x_scale = 0;
  float h_scale = 0;
  float w_scale = 0;
};

// The options of all operators, unchecked, as the file gives them. Each operator reads its own.
struct Options {
  Activation activation = {};
  Padding padding = {};  // Files hold SAME or VALID; passes make the rest.
  Size2D stride = {};
  Size2D dilation = {};
  Size2D filter = {};  // Of a pooling.

  std::int32_t axis = 0;                // CONCATENATION, GATHER, PACK, UNPACK.
  std::int32_t batch_dims = 0;          // GATHER.
  std::int32_t count = 0;               // PACK's values, UNPACK's and SPLIT's results.
  std::int32_t block_size = 0;          // DEPTH_TO_SPACE, SPACE_TO_DEPTH.
  bool keep_dims = false;               // Reductions, FULLY_CONNECTED.
  std::vector<std::int32_t> dims = {};  // RESHAPE's new shape, SQUEEZE's axes.

  float alpha = 0;              // LEAKY_RELU.
  float beta = 0;               // SOFTMAX.
  float epsilon = 0;            // INSTANCE_NORM.
  bool approximate = false;     // GELU.
  bool pot_scale_int16 = true;  // ADD, SUB.
  bool symmetric = false;       // MIRROR_PAD repeats the edge.
  bool align_corners = false;   // Resizes.
  bool half_pixel_centers = false;

  // STRIDED_SLICE.
  std::int32_t begin_mask = 0;
  std::int32_t end_mask = 0;
  std::int32_t ellipsis_mask = 0;
  std::int32_t new_axis_mask = 0;
  std::int32_t shrink_axis_mask = 0;
  bool end_is_offset = false;

  // Dynamic-range FULLY_CONNECTED. Whether each row of its input gets a zero point.
  bool asymmetric_quantize_inputs = false;

  DetectionOptions detection = {};
};

}  // namespace plumb::inline ir
