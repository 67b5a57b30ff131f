// ARG_MAX and ARG_MIN along the last axis.
#include "kernels/reference/arg.h"

#include "kernels/vector/arithmetic/arithmetic.h"
#include "kernels/vector/arithmetic/lanes.h"

namespace plumb::PLUMB_ISA {
namespace {

// Returns the position of the first extreme value. It reads whole vectors, past the end of the
// values.
//
// For integers, each lane holds a key with the value in its high half and the inverted position in
// its low half. The greatest key is then the first of the greatest values.
template <class T>
PLUMB_INLINE std::int32_t find_extreme(const std::byte* values, std::int32_t length,
                                       bool finds_min) {
  const I32 invert = splat<I32>((finds_min ? ~0 : 0) | 0xffff);
  I32 best = splat<I32>(std::numeric_limits<std::int32_t>::min());
  for (std::int32_t first = 0; first < length; first += kLanes) {
    const I32 positions = kLaneNumbers + first;
    const I32 keys = (load_widened<T>(values + first * sizeof(T)) << 16 | positions) ^ invert;
    best = positions < length ? max(best, keys) : best;
  }
  return ~reduce_lanes(best, [](I32 a, I32 b) { return max(a, b); })[0] & 0xffff;
}

template <>
PLUMB_INLINE std::int32_t find_extreme<float>(const std::byte* values, std::int32_t length,
                                              bool finds_min) {
  const float sign = finds_min ? -1 : 1;
  F32 best = splat<F32>(load<float>(values) * sign);
  I32 found = {};
  for (std::int32_t first = 0; first < length; first += kLanes) {
    const I32 positions = kLaneNumbers + first;
    const F32 loaded = load_vector<F32>(values + first * sizeof(float));
    const F32 next = positions < length ? loaded * sign : best;
    found = next > best ? positions : found;
    best = max(next, best);
  }
  const F32 greatest = reduce_lanes(best, [](F32 a, F32 b) { return max(a, b); });
  return reduce_lanes(best < greatest ? length : found, [](I32 a, I32 b) { return min(a, b); })[0];
}

}  // namespace

PLUMB_FLATTEN void arg_extreme(const KernelCall& call) {
  const auto p = load<ArgParams>(call.params);
  const auto search = [&]<class T>(T) {
    const std::ptrdiff_t column_bytes = p.length * sizeof(T);
    const std::ptrdiff_t index_bytes = p.index_type == DType::int32 ? 4 : 8;
    // The columns whose vectors would reach past the row.
    const std::int32_t last_columns = divide_up(-p.length & (kLanes - 1), p.length);
    for_each_arg_row(call, p, [&](const std::byte* input, std::byte* output, std::int32_t columns) {
      for (; columns > last_columns; --columns, input += column_bytes, output += index_bytes) {
        const std::int32_t found = find_extreme<T>(input, p.length, p.finds_minimum);
        index_bytes == 4 ? store(output, 0, found) : store<std::int64_t>(output, 0, found);
      }
      reference::arg_extreme_columns(p, input, output, columns);
    });
  };
  p.type == DType::float32 ? search(0.F) : with_quantized_type(p.type, search);
}

}  // namespace plumb::PLUMB_ISA
