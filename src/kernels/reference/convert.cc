#include "kernels/reference/convert.h"

#include <cmath>

#include "core/half.h"
#include "kernels/api/fourier.h"

namespace plumb::reference {
namespace {

void quantize_tile(const KernelCall& call, Affine affine) {
  const DType type = unary_items(call).output;
  const IntegerRange range = range_of(type);
  for_each_item(call, [&](const std::byte* input, std::byte* output) {
    const std::int64_t steps =
        saturating_cast<std::int32_t>(std::round(load<float>(input) / affine.scale));
    store_integer(type, output, 0, range.clamp(steps + affine.zero_point));
  });
}

void dequantize_tile(const KernelCall& call, Affine affine) {
  const DType type = unary_items(call).input;
  for_each_item(call, [&](const std::byte* input, std::byte* output) {
    const std::int32_t steps = load_integer(type, input) - affine.zero_point;
    store(output, 0, affine.scale * static_cast<float>(steps));
  });
}

void convert_by_row(const KernelCall& call, void (*convert_tile)(const KernelCall&, Affine)) {
  KernelCall row = call;
  for (std::int32_t y = call.tile.rows.begin; y < call.tile.rows.end; ++y) {
    row.tile.rows = {y, y + 1};
    convert_tile(row, load<Affine>(unary_constants(call), y));
  }
}

// Any byte but zero is true.
struct Boolean {
  std::uint8_t byte;
};

template <class Visit>
void with_any_type(DType type, const Visit& visit) {
  if (type == DType::float32) return visit(float{});
  if (type == DType::float16) return visit(Half{});
  if (type == DType::boolean) return visit(Boolean{});
  if (type == DType::complex64) return visit(Complex<float>{});
  with_integer_type(type, visit);
}

template <class To, class From>
To cast_value(From value) {
  if constexpr (std::is_same_v<From, Complex<float>> && std::is_same_v<To, Complex<float>>) {
    return value;
  } else if constexpr (std::is_same_v<From, Complex<float>>) {
    return cast_value<To>(value.real);
  } else if constexpr (std::is_same_v<From, Boolean>) {
    return cast_value<To>(value.byte != 0 ? 1 : 0);
  } else if constexpr (std::is_same_v<From, Half>) {
    return cast_value<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return {value != 0};
  } else if constexpr (std::is_same_v<To, Complex<float>>) {
    return {static_cast<float>(value), 0};
  } else if constexpr (std::is_same_v<To, Half>) {
    return Half(static_cast<float>(value));
  } else if constexpr (std::is_same_v<From, float> && std::is_integral_v<To>) {
    return saturating_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

using CastRun = void(const std::byte* input, std::byte* output, std::int32_t count);

template <class To, class From>
void cast_run(const std::byte* input, std::byte* output, std::int32_t count) {
  for (std::int32_t i = 0; i < count; ++i) store(output, i, cast_value<To>(load<From>(input, i)));
}

}  // namespace

void quantize(const KernelCall& call) { quantize_tile(call, load<Affine>(unary_constants(call))); }

void dequantize(const KernelCall& call) {
  dequantize_tile(call, load<Affine>(unary_constants(call)));
}

void quantize_per_channel(const KernelCall& call) { convert_by_row(call, quantize_tile); }
void dequantize_per_channel(const KernelCall& call) { convert_by_row(call, dequantize_tile); }

void cast(const KernelCall& call) {
  const Items items = unary_items(call);
  CastRun* run = nullptr;
  with_any_type(items.input, [&]<class From>(From) {
    with_any_type(items.output, [&]<class To>(To) { run = cast_run<To, From>; });
  });
  for_each_run(call, run);
}

}  // namespace plumb::reference
