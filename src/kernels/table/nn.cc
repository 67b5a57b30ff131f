// The other families of neural networks: attention, normalizations, resizing, detection, ranges,
// and the steps around a dynamic-range layer.
#include "kernels/cortex_m/entry.h"
#include "kernels/portable/resize.h"
#include "kernels/reference/attention.h"
#include "kernels/reference/detection.h"
#include "kernels/reference/dynamic_range.h"
#include "kernels/reference/fourier.h"
#include "kernels/reference/layer_norm.h"
#include "kernels/reference/log_softmax.h"
#include "kernels/reference/normalize.h"
#include "kernels/reference/resize.h"
#include "kernels/reference/response_norm.h"
#include "kernels/reference/sequence.h"
#include "kernels/reference/softmax.h"
#include "kernels/reference/suppression.h"
#include "kernels/table/rows.h"
#include "kernels/vector/arithmetic/arithmetic.h"
#include "kernels/vector/arithmetic/attention.h"
#include "kernels/vector/arithmetic/dynamic_range.h"
#include "kernels/vector/arithmetic/resize.h"

namespace plumb::table {
namespace {

// For a row that goes on to give its scratch.
constexpr auto kAcceptsAll = [](const auto& /*params*/) { return true; };

template <DType kType>
bool resizes(const ResizeParams& p) {
  return p.type == kType;
}

// With such weights none of the reference's float operations rounds, so uint8 can use integers too.
template <DType kType>
bool resizes_coarsely(const ResizeParams& p) {
  return p.type == kType && p.row_weight_bits + p.column_weight_bits <= kCoarseWeightBits;
}

bool keeps_its_type(const UnaryParams<Softmax8Constants>& p) {
  return p.geometry.output == p.geometry.input && p.geometry.depth <= kMaxVectorAxisLength;
}

}  // namespace

// clang-format off
PLUMB_FAMILY(arithmetic_range,
    {PLUMB_REFERENCE(arithmetic_range, "sequence.cc")});

PLUMB_FAMILY(attention,
    PLUMB_VECTOR_ROWS(attention, "arithmetic/attention.cc", kAcceptsAll,
                      vector_attention_scratch_bytes),
    {PLUMB_REFERENCE(attention, "attention.cc"), kAcceptsAll, reference::attention_scratch_bytes});

PLUMB_FAMILY(detect,
    {PLUMB_REFERENCE(detect, "detection.cc"), kAcceptsAll, reference::detection_scratch_bytes});

PLUMB_FAMILY(instance_norm,
    {PLUMB_REFERENCE(instance_norm, "normalize.cc")});

PLUMB_FAMILY(l2_normalize_8bit,
    {PLUMB_REFERENCE(l2_normalize_8bit, "normalize.cc")});

PLUMB_FAMILY(l2_normalize_float,
    {PLUMB_REFERENCE(l2_normalize_float, "normalize.cc")});

PLUMB_FAMILY(layer_norm,
    PLUMB_VECTOR_ROWS(layer_norm, "arithmetic/layer_norm.cc"),
    {PLUMB_REFERENCE(layer_norm, "layer_norm.cc")});

PLUMB_FAMILY(log_softmax_8bit,
    {PLUMB_REFERENCE(log_softmax_8bit, "log_softmax.cc")});

PLUMB_FAMILY(log_softmax_float,
    {PLUMB_REFERENCE(log_softmax_float, "log_softmax.cc")});

PLUMB_FAMILY(measure_range,
    PLUMB_VECTOR_ROWS(measure_range, "arithmetic/dynamic_range.cc"),
    {PLUMB_REFERENCE(measure_range, "dynamic_range.cc")});

PLUMB_FAMILY(quantize_to_bytes,
    PLUMB_VECTOR_ROWS(quantize_to_bytes, "arithmetic/dynamic_range.cc"));

PLUMB_FAMILY(quantize_to_int8,
    {PLUMB_KERNEL(dsp, cortex_m, quantize_to_int8, "kernels/cortex_m/quantize_to_int8.cc")});

PLUMB_FAMILY(quantize_to_range,
    PLUMB_VECTOR_ROWS(quantize_to_range, "arithmetic/dynamic_range.cc"),
    {PLUMB_REFERENCE(quantize_to_range, "dynamic_range.cc")});

PLUMB_FAMILY(real_fourier_transform,
    {PLUMB_REFERENCE(real_fourier_transform, "fourier.cc"), kAcceptsAll,
     [](const FourierParams& p) { return p.scratch_bytes(); }});

PLUMB_FAMILY(resize_bilinear,
    PLUMB_VECTOR_ROWS(resize_coarse_i8, "arithmetic/resize.cc", resizes_coarsely<DType::int8>),
    PLUMB_VECTOR_ROWS(resize_coarse_u8, "arithmetic/resize.cc", resizes_coarsely<DType::uint8>),
    PLUMB_VECTOR_ROWS(resize_bilinear_i8, "arithmetic/resize.cc", resizes<DType::int8>),
    PLUMB_VECTOR_ROWS(resize_bilinear_u8, "arithmetic/resize.cc", resizes<DType::uint8>),
    PLUMB_VECTOR_ROWS(resize_bilinear_f32, "arithmetic/resize.cc", resizes<DType::float32>),
    {PLUMB_REFERENCE(resize_bilinear_i8, "resize.cc"), resizes<DType::int8>},
    {PLUMB_REFERENCE(resize_bilinear_u8, "resize.cc"), resizes<DType::uint8>},
    {PLUMB_REFERENCE(resize_bilinear_i16, "resize.cc"), resizes<DType::int16>},
    {PLUMB_REFERENCE(resize_bilinear_f32, "resize.cc"), resizes<DType::float32>});

PLUMB_FAMILY(resize_nearest,
    {PLUMB_PORTABLE(resize_nearest, "resize.cc")},
    {PLUMB_REFERENCE(resize_nearest, "resize.cc")});

PLUMB_FAMILY(response_norm,
    {PLUMB_REFERENCE(response_norm, "response_norm.cc")});

PLUMB_FAMILY(scale_from_range,
    PLUMB_VECTOR_ROWS(scale_from_range, "arithmetic/dynamic_range.cc"),
    {PLUMB_REFERENCE(scale_from_range, "dynamic_range.cc")});

PLUMB_FAMILY(softmax_8bit,
    PLUMB_VECTOR_ROWS(softmax_8bit, "arithmetic/softmax.cc", keeps_its_type),
    {PLUMB_REFERENCE(softmax_8bit, "softmax.cc")});

PLUMB_FAMILY(softmax_float,
    PLUMB_VECTOR_ROWS(softmax_float, "arithmetic/softmax.cc"),
    {PLUMB_REFERENCE(softmax_float, "softmax.cc")});

PLUMB_FAMILY(softmax_int16,
    {PLUMB_REFERENCE(softmax_int16, "softmax.cc")});

PLUMB_FAMILY(suppress_boxes,
    {PLUMB_REFERENCE(suppress_boxes, "suppression.cc"), kAcceptsAll,
     reference::suppression_scratch_bytes});
// clang-format on

}  // namespace plumb::table
