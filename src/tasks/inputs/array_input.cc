#include "tasks/inputs/array_input.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/bytes.h"
#include "core/dtype.h"
#include "core/half.h"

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

std::vector<float> floats_of(const Array& array) {
  std::vector<float> floats(array.shape.elements());
  for (std::ptrdiff_t i = 0; i < std::ssize(floats); ++i) {
    const std::byte* bytes = array.bytes.data();
    if (array.type.size == 2) floats[i] = static_cast<float>(load<Half>(bytes, i));
    if (array.type.size == 4) floats[i] = load<float>(bytes, i);
    if (array.type.size == 8) floats[i] = static_cast<float>(load<double>(bytes, i));
  }
  return floats;
}

Outcome<InputValue> convert_floats(const Array& array, const TensorInfo& tensor) {
  const std::vector<float> reals = floats_of(array);
  InputValue value;
  if (is_float(tensor.type)) {
    store_reals(reals, tensor, value.bytes);
    value.steps = {concat("converted from ", array.type.name())};
    return value;
  }
  if (std::ranges::any_of(reals, [](float real) { return std::isnan(real); })) {
    return refusal("it holds a NaN, which ", tensor.type, " cannot express");
  }
  const bool clamped = store_reals(reals, tensor, value.bytes);
  if (clamped && std::ranges::all_of(reals, [](float x) { return x == std::round(x); })) {
    const auto [least, most] = std::ranges::minmax(reals);
    return refusal("it is ", array.type.name(), " but holds whole numbers from ", least, " to ",
                   most, ", too wide for the input's scale of ", tensor.scale,
                   ". If they are already quantized, save them as ", tensor.type,
                   "; if they are pixels, normalize them first");
  }
  value.steps = {concat(array.type.name(), " values ", describe_quantizing(tensor, clamped))};
  return value;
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
  if (array.type.kind == 'f' && takes_reals(tensor)) return convert_floats(array, tensor);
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
