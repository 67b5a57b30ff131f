// FILL, ZEROS_LIKE, RANGE and WHERE, which make a tensor from a shape, a few scalars or a constant.
#include <algorithm>
#include <cmath>

#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"
#include "ops/movement/region.h"

namespace plumb::ops {
namespace {

// Repeats the one element of `value` all over the node's output.
void fill_output(Lowering& lowering, TensorId value) {
  emit_fill(lowering, value,
            {lowering.node().outputs[0], Region::dense(dims_of(lowering.output().shape))});
}

Status infer_fill(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference, 1));
  PLUMB_TRY(check_rank(inference.input(0), "shape", 1));
  PLUMB_TRY(check_rank(inference.input(1), "value", 0));
  PLUMB_TRY_VALUE(dims, inference.constant_integers(0, "shape"));
  return set_checked_shape(inference, dims);
}

Status lower_fill(Lowering& lowering) {
  fill_output(lowering, lowering.node().inputs[1]);
  return {};
}

Status infer_zeros_like(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32, DType::int8, DType::int32, DType::int64}));
  const Tensor& output = inference.output();
  const bool has_zero_point = output.type == DType::int8 && !output.quant.per_channel();
  PLUMB_TRY(has_zero_point ? check_zero_is_stored(output)
                           : check_plain_integers(inference, 0, /*is_linear=*/true));
  inference.set_output_shape(inference.input().shape);
  return {};
}

Status lower_zeros_like(Lowering& lowering) {
  fill_output(lowering, add_zero_of(lowering, lowering.output()));
  return {};
}

// The number of steps that start short of the limit, or any number above kMaxBytes if it is that.
template <class T>
Result<std::int64_t> range_length(const NodeView& view) {
  const auto scalar = [&](std::size_t k) { return load<T>(view.input(k).data.bytes.data()); };
  const T start = scalar(0);
  const T limit = scalar(1);
  const T step = scalar(2);
  if (!((step > 0 && start <= limit) || (step < 0 && start >= limit))) {
    return invalid("its step does not lead from its start to its limit");
  }
  if constexpr (std::is_floating_point_v<T>) {
    const float length = std::ceil(std::abs((limit - start) / step));
    return length <= static_cast<float>(kMaxBytes) ? static_cast<std::int64_t>(length)
                                                   : kMaxBytes + 1;
  } else {
    // The distance between two int64 needs all 64 bits.
    const auto distance = [](std::int64_t a, std::int64_t b) {
      return static_cast<std::uint64_t>(std::max(a, b)) -
             static_cast<std::uint64_t>(std::min(a, b));
    };
    const std::uint64_t length = divide_up(distance(start, limit), distance(step, 0));
    return static_cast<std::int64_t>(std::min<std::uint64_t>(length, kMaxBytes + 1));
  }
}

Status infer_range(Inference& inference) {
  PLUMB_TRY(check_same_type(inference, {DType::float32, DType::int32, DType::int64}));
  constexpr const char* kNames[] = {"start", "limit", "step"};
  for (std::size_t k = 0; k < std::size(kNames); ++k) {
    PLUMB_TRY(check_moved_type(inference, k));
    PLUMB_TRY(check_rank(inference.input(k), kNames[k], 0));
    if (!inference.input(k).is_constant()) {
      return unsupported("its ", kNames[k],
                         " must be constant, not computed from the model's inputs");
    }
  }
  PLUMB_TRY(check_plain_integers(inference, std::size(kNames), /*is_linear=*/true));
  const DType type = inference.output().type;
  PLUMB_TRY_VALUE(length, type == DType::float32 ? range_length<float>(inference)
                          : type == DType::int32 ? range_length<std::int32_t>(inference)
                                                 : range_length<std::int64_t>(inference));
  if (length > kMaxBytes) return unsupported("its output is larger than ", kMaxBytes, " bytes");
  inference.set_output_shape({static_cast<std::int32_t>(length)});
  return {};
}

Status lower_range(Lowering& lowering) {
  const Node& node = lowering.node();
  const RangeParams p = {lowering.output().shape[0], lowering.output().type};
  lowering.emit(table::arithmetic_range, p, {node.inputs[0], node.inputs[2]}, node.outputs);
  return {};
}

// The flat positions of the elements of a constant that are not zero.
std::vector<std::int32_t> find_nonzero(const Tensor& condition) {
  const std::size_t size = size_of(condition.type);
  std::vector<std::int32_t> found;
  for (std::int32_t i = 0; i < condition.shape.elements(); ++i) {
    const std::span<const std::byte> element = condition.data.bytes.subspan(i * size, size);
    const bool is_zero = condition.type == DType::float32
                             ? load<float>(element.data()) == 0
                             : std::ranges::count(element, std::byte{0}) == std::ssize(element);
    if (!is_zero) found.push_back(i);
  }
  return found;
}

Status infer_where(Inference& inference) {
  using enum DType;
  const Tensor& condition = inference.input();
  if (!TypeSet{float32, int8, uint8, int32, int64, boolean}.contains(condition.type)) {
    return unsupported("it does not take ", condition.type);
  }
  if (!condition.is_constant()) {
    return unsupported(
        "the shape of its result depends on the data, because it has a row for each true value");
  }
  if (condition.quant.states_scale())
    return unsupported("its ", condition.type, " condition has a scale");
  inference.set_output_type(int64, 0);
  inference.set_output_shape(
      {static_cast<std::int32_t>(find_nonzero(condition).size()), condition.shape.rank()});
  return {};
}

Status lower_where(Lowering& lowering) {
  const Shape shape = lowering.input().shape;
  std::vector<std::int64_t> coordinates;
  for (const std::int32_t position : find_nonzero(lowering.input())) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      coordinates.push_back(position / product_of(shape, axis + 1, shape.rank()) % shape[axis]);
    }
  }
  lowering.alias(lowering.node().outputs[0],
                 add_vector<std::int64_t>(lowering, DType::int64, coordinates));
  return {};
}

}  // namespace

std::span<const OpDefinition> generate_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::fill,
       .arity = {2, 2},
       .roles = {.data = 1},
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {DType::uint8, DType::complex64}},
       .compute = {infer_fill, lower_fill}},
      {.op = Op::range, .arity = {3, 3}, .compute = {infer_range, lower_range}},
      {.op = Op::where,
       .traits = {.meaning = Meaning::indices},
       .compute = {infer_where, lower_where}},
      {.op = Op::zeros_like,
       .traits = {.reads_only_shape = true},
       .portability = {.tflite_lacks = {DType::int8}},
       .compute = {infer_zeros_like, lower_zeros_like}},
  };
  return kOps;
}

}  // namespace plumb::ops
