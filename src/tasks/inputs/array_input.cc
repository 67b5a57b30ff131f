#include "tasks/inputs/array_input.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/bytes.h"
#include "core/dtype.h"

namespace plumb::tasks {
namespace {

std::vector<std::int32_t> dims_above_one(const Shape& shape) {
  std::vector<std::int32_t> dims(shape.begin(), shape.end());
  std::erase(dims, 1);
  return dims;
}

// Another batch or picture size keeps the channels, whether they come last or first.
bool may_be_resized(const Shape& from, const Shape& to) {
  const int last = from.rank() - 1;
  return from.rank() == to.rank() && (last < 1 || from[last] == to[last] || from[1] == to[1]);
}

Outcome<> check_array_shape(const Shape& shape, const Shape& wanted) {
  const std::vector<std::int32_t> dims = dims_above_one(shape);
  const std::vector<std::int32_t> wanted_dims = dims_above_one(wanted);
  if (dims == wanted_dims) return {};
  std::string advice;
  if (std::ranges::is_permutation(dims, wanted_dims)) {
    advice = "; its axes seem to be in another order, so transpose it";
  } else if (shape.elements() > 0 && may_be_resized(wanted, shape)) {
    advice = concat("; if the model allows it, --shape ", shape, " resizes the input");
  }
  return refusal("its shape is ", shape, ", but the model takes ", wanted, advice);
}

std::vector<double> reals_of(const Array& array) {
  if (array.type.size != sizeof(double)) {
    return runtime::stored_values(array.type.size == 2 ? DType::float16 : DType::float32,
                                  array.bytes);
  }
  std::vector<double> reals(array.shape.elements());
  for (std::ptrdiff_t i = 0; i < std::ssize(reals); ++i)
    reals[i] = load<double>(array.bytes.data(), i);
  return reals;
}

Outcome<InputValue> convert_to_floats(const Array& array, const TensorInfo& tensor) {
  const std::vector<double> reals = reals_of(array);
  InputValue value = {.steps = {concat("converted from ", array.type.name())}};
  store_reals(std::vector<float>(reals.begin(), reals.end()), tensor, value.bytes);
  const std::vector<double> stored = runtime::stored_values(tensor.type, value.bytes);
  for (std::size_t i = 0; i < reals.size(); ++i) {
    if (std::isinf(stored[i]) && !std::isinf(reals[i])) {
      return refusal("its element ", i, ", ", reals[i], ", does not fit in ", tensor.type);
    }
  }
  return value;
}

// A few outliers are clamped, as QUANTIZE clamps them. Values that were never normalized, or are
// quantized already, would be clamped too and give a wrong result, so they are refused.
Outcome<InputValue> quantize_floats(const Array& array, const TensorInfo& tensor) {
  const std::vector<double> reals = reals_of(array);
  if (std::ranges::any_of(reals, [](double real) { return std::isnan(real); })) {
    return refusal("it holds a NaN, which ", tensor.type, " cannot express");
  }
  InputValue value;
  const std::size_t clamped =
      store_reals(std::vector<float>(reals.begin(), reals.end()), tensor, value.bytes);
  value.steps = {concat(array.type.name(), " values ", describe_quantizing(tensor, clamped != 0))};
  const bool whole = std::ranges::all_of(reals, [](double x) { return x == std::round(x); });
  if (clamped == 0 || (!whole && clamped <= reals.size() / 2)) return value;
  const auto [min, max] = std::ranges::minmax(reals);
  const RealRange range = real_range(tensor);
  return refusal("it is ", array.type.name(), " and holds ", whole ? "whole numbers" : "values",
                 " from ", min, " to ", max, ", of which ",
                 grouped(static_cast<std::int64_t>(clamped)), " lie beyond the input's range of ",
                 range.min, " to ", range.max, ". If they are already quantized, save them as ",
                 tensor.type, "; if they are pixels, normalize them first");
}

// For an int32 or int64 input.
Outcome<InputValue> convert_integers(const Array& array, const TensorInfo& tensor) {
  const std::size_t size = size_of(tensor.type);
  const int unused_bits = static_cast<int>(64 - 8 * array.type.size);
  InputValue value = {runtime::Bytes(tensor.bytes), {concat("converted from ", array.type.name())}};
  for (std::size_t i = 0; i < tensor.bytes / size; ++i) {
    std::int64_t number = 0;
    std::memcpy(&number, &array.bytes[i * array.type.size], array.type.size);
    if (array.type.kind == 'i') number = (number << unused_bits) >> unused_bits;
    if ((array.type.kind == 'u' && number < 0) ||
        (tensor.type == DType::int32 && !range_of(DType::int32).contains(number))) {
      return refusal("its element ", i, " does not fit in ", tensor.type);
    }
    std::memcpy(&value.bytes[i * size], &number, size);
  }
  return value;
}

Outcome<InputValue> convert_elements(Array array, const TensorInfo& tensor) {
  if (array.type == ElementType::of(tensor.type)) return InputValue{std::move(array.bytes)};
  if (array.type.kind == 'f' && is_float(tensor.type)) return convert_to_floats(array, tensor);
  if (array.type.kind == 'f' && takes_reals(tensor)) return quantize_floats(array, tensor);
  if ((array.type.kind == 'i' || array.type.kind == 'u') &&
      (tensor.type == DType::int32 || tensor.type == DType::int64)) {
    return convert_integers(array, tensor);
  }
  const bool quantizes = takes_reals(tensor) && !is_float(tensor.type);
  return refusal("its type is ", array.type.name(), ", but the model takes ", tensor.type,
                 quantizes ? ", or real values as floats" : "");
}

}  // namespace

Outcome<InputValue> array_input(Array array, const TensorInfo& tensor) {
  const Shape shape = array.shape;
  PLUMB_TRY(check_array_shape(shape, tensor.shape));
  PLUMB_TRY_VALUE(value, convert_elements(std::move(array), tensor));
  if (shape != tensor.shape) value.steps.push_back(concat("reshaped from ", shape));
  return std::move(value);
}

}  // namespace plumb::tasks
