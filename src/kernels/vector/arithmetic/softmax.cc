// Softmax along the last axis. Each *item* is one set of classes, and is normalized on its own.
#include "kernels/reference/softmax.h"

#include <limits>

#include "kernels/api/fixed_point_functions.h"
#include "kernels/vector/arithmetic/arithmetic.h"
#include "kernels/vector/arithmetic/exponential.h"
#include "kernels/vector/arithmetic/lanes.h"

namespace plumb::PLUMB_ISA {
namespace {

PLUMB_INLINE U32 rounded(I32 values, U32 bits) {
  return (as<U32>(values) + (splat<U32>(1) << bits >> 1)) >> bits;
}

// The mantissa of `reciprocal`, for values that have been brought into [1/2, 1).
PLUMB_INLINE I32 reciprocal_mantissas(I32 divisors) {
  I32 estimates = kReciprocalIntercept + multiply_fraction(divisors, splat<I32>(kReciprocalSlope));
  for (int step = 0; step < 3; ++step) {
    const I32 errors = kReciprocalOne - multiply_fraction(divisors, estimates);
    estimates += multiply_fraction(estimates, errors) * 4;
  }
  return estimates < 1 << 30 ? as<I32>(as<U32>(estimates) << 1)
                             : std::numeric_limits<std::int32_t>::max();
}

// For fewer classes than lanes: each lane takes an item.
template <class T>
PLUMB_INLINE void softmax_of_few_bytes(const KernelCall& call) {
  const std::int32_t depth = unary_items(call).depth;
  const std::int32_t last = load<Softmax8Constants>(unary_constants(call)).last;
  const std::byte* table = unary_constants(call) + sizeof(Softmax8Constants);
  for_each_run(call, [&](const std::byte* input, std::byte* output, std::int32_t left) {
    I32 values[kLanes] = {};  // By class.
    for (; left > 0; left -= kLanes, input += kLanes * depth, output += kLanes * depth) {
      const std::int32_t items = min(left, kLanes);
      I32 greatest = splat<I32>(std::numeric_limits<T>::min());
      for (std::int32_t k = 0; k < depth; ++k) {
        auto* const row = reinterpret_cast<std::byte*>(values + k);
        for (std::int32_t i = 0; i < items; ++i)
          store<std::int32_t>(row, i, load<T>(input, i * depth + k));
      }
      for (std::int32_t k = 0; k < depth; ++k) greatest = max(greatest, values[k]);
      U32 sums = {};
      for (std::int32_t k = 0; k < depth; ++k) {
        values[k] = gather_words(
            table, as<I32>(min(as<U32>(greatest) - as<U32>(values[k]), splat<U32>(last))));
        sums += rounded(values[k], splat<U32>(reference::kSoftmaxSumBits));
      }
      // A sum is exact as a float, whose exponent is then its top bit.
      const U32 top_bits = (as<U32>(convert<F32>(as<I32>(sums))) >> 23) - 127;
      const I32 mantissas = reciprocal_mantissas(as<I32>(sums << (30 - top_bits)));
      for (std::int32_t k = 0; k < depth; ++k) {
        const U32 levels = rounded(multiply_fraction(values[k], mantissas),
                                   top_bits + (reference::kSoftmaxSumBits - 8));
        const I32 stored = as<I32>(min(levels, splat<U32>(255))) + std::numeric_limits<T>::min();
        for (std::int32_t i = 0; i < items; ++i)
          store(output, i * depth + k, static_cast<T>(stored[i]));
      }
    }
  });
}

template <class T>
PLUMB_INLINE void softmax_of_bytes(const KernelCall& call) {
  const Items items = unary_items(call);
  if (items.depth < kLanes) return softmax_of_few_bytes<T>(call);
  const IntegerRange range = range_of(items.output);
  const StoredValues<T> stored(range.min, range);
  const I32 last = splat<I32>(load<Softmax8Constants>(unary_constants(call)).last);
  const std::byte* table = unary_constants(call) + sizeof(Softmax8Constants);

  // Calls `visit(first, seen)`. The last vector overlaps the one before by `seen` lanes.
  const auto for_each_vector = [&](const auto& visit) {
    for (std::int32_t next = 0; next < items.depth; next += kLanes) {
      const std::int32_t first = next < items.depth - kLanes ? next : items.depth - kLanes;
      visit(first, next - first);
    }
  };
  for_each_item(call, [&](const std::byte* input, std::byte* output) {
    I32 greatest = splat<I32>(range.min);
    for_each_vector([&](int i, int) { greatest = max(greatest, load_widened<T>(input + i)); });
    greatest = reduce_lanes(greatest, [](I32 a, I32 b) { return max(a, b); });
    const auto exponentials = [&](int i) {
      return gather_words(table, min(greatest - load_widened<T>(input + i), last));
    };

    U32 sums = {};
    for_each_vector([&](int i, int seen) {
      sums += kLaneNumbers < seen
                  ? U32{}
                  : rounded(exponentials(i), splat<U32>(reference::kSoftmaxSumBits));
    });
    std::uint64_t sum = 0;
    for (int lane = 0; lane < kLanes; ++lane) sum += sums[lane];
    const Multiplier share = reference::softmax_share(sum, items.output);
    for_each_vector([&](int i, int) {
      const U32 levels = rounded(multiply_fraction(exponentials(i), splat<I32>(share.mantissa)),
                                 splat<U32>(-share.shift));
      stored.store_part(output + i, as<I32>(levels), kLanes);
    });
  });
}

}  // namespace

PLUMB_FLATTEN void softmax_8bit(const KernelCall& call) {
  if (unary_items(call).input == DType::int8) return softmax_of_bytes<std::int8_t>(call);
  softmax_of_bytes<std::uint8_t>(call);
}

PLUMB_FLATTEN void softmax_float(const KernelCall& call) {
  const std::int32_t depth = unary_items(call).depth;
  const auto beta = load<float>(unary_constants(call));
  for_each_item(call, [&](const std::byte* input, std::byte* output) {
    F32 greatest = splat<F32>(std::numeric_limits<float>::lowest());
    for_each_float_vector(depth, [&](int i, int count, I32 is_inside) {
      greatest = is_inside ? max(load_first<F32>(input + i, count), greatest) : greatest;
    });
    greatest = reduce_lanes(greatest, [](F32 a, F32 b) { return max(a, b); });

    // The last vector stays in a register, as loading it back from a partial store would stall.
    F32 sums = {};
    F32 latest = {};
    for_each_float_vector(depth, [&](int i, int count, I32 is_inside) {
      latest = Exponential((load_first<F32>(input + i, count) - greatest) * beta).value();
      sums += is_inside ? latest : F32{};
      if (count == kVectorBytes) store_vector(output + i, latest);
    });
    const F32 inverse = 1 / reduce_lanes(sums, [](F32 a, F32 b) { return a + b; });
    for_each_float_vector(depth, [&](int i, int count, I32) {
      const F32 exponentials = count == kVectorBytes ? load_vector<F32>(output + i) : latest;
      store_first(output + i, exponentials * inverse, count);
    });
  });
}

}  // namespace plumb::PLUMB_ISA
