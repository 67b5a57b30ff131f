#include "kernels/reference/softmax.h"

#include <bit>
#include <cmath>
#include <limits>

#include "kernels/api/fixed_point_functions.h"

namespace plumb::reference {
namespace {

std::int32_t greatest_integer(const Items& items, const std::byte* input) {
  std::int32_t greatest = load_integer(items.input, input);
  for (std::int32_t i = 1; i < items.depth; ++i) {
    greatest = std::max(greatest, load_integer(items.input, input, i));
  }
  return greatest;
}

}  // namespace

void softmax_float(const KernelCall& call) {
  const std::int32_t depth = unary_items(call).depth;
  const auto beta = load<float>(unary_constants(call));
  for_each_item(call, [&](const std::byte* input, std::byte* output) {
    float greatest = std::numeric_limits<float>::lowest();
    for (std::int32_t i = 0; i < depth; ++i) greatest = std::max(greatest, load<float>(input, i));
    float sum = 0;
    for (std::int32_t i = 0; i < depth; ++i) {
      const float exponential = std::exp((load<float>(input, i) - greatest) * beta);
      store(output, i, exponential);
      sum += exponential;
    }
    for (std::int32_t i = 0; i < depth; ++i) store(output, i, load<float>(output, i) / sum);
  });
}

Multiplier softmax_share(std::uint64_t sum, DType output) {
  const auto excess_bits = static_cast<std::int32_t>(std::bit_width(sum >> 32));
  Multiplier share = reciprocal(static_cast<std::uint32_t>(sum >> excess_bits));
  share.shift += 8 * static_cast<std::int32_t>(size_of(output)) - kSoftmaxSumBits - excess_bits;
  return share.shift < Multiplier::kMinShift ? Multiplier{} : share;
}

void softmax_8bit(const KernelCall& call) {
  const Items items = unary_items(call);
  const IntegerRange range = range_of(items.output);
  const std::int32_t last = load<Softmax8Constants>(unary_constants(call)).last;
  const std::byte* table = unary_constants(call) + sizeof(Softmax8Constants);
  for_each_item(call, [&](const std::byte* input, std::byte* output) {
    const std::int32_t greatest = greatest_integer(items, input);
    const auto exponential = [&](std::int32_t i) {
      return load<std::int32_t>(table,
                                std::min(greatest - load_integer(items.input, input, i), last));
    };
    std::uint64_t sum = 0;
    for (std::int32_t i = 0; i < items.depth; ++i) {
      sum += rounding_shift_right(exponential(i), kSoftmaxSumBits);
    }
    const Multiplier share = softmax_share(sum, items.output);
    for (std::int32_t i = 0; i < items.depth; ++i) {
      store_integer(items.output, output, i,
                    range.clamp(rescale(exponential(i), share) + range.min));
    }
  });
}

void softmax_int16(const KernelCall& call) {
  constexpr IntegerRange kRange = range_of(DType::int16);
  const Items items = unary_items(call);
  const std::byte* constants = unary_constants(call);
  const auto to_table_units = load<Multiplier>(constants);
  const std::byte* exponentials = constants + offsetof(Softmax16Constants, exponential);
  const std::byte* reciprocals = constants + offsetof(Softmax16Constants, reciprocal);
  for_each_item(call, [&](const std::byte* input, std::byte* output) {
    const std::int32_t greatest = greatest_integer(items, input);
    std::uint64_t sum = 0;
    for (std::int32_t i = 0; i < items.depth; ++i) {
      const std::int64_t x = rescale(load<std::int16_t>(input, i) - greatest, to_table_units);
      const std::int16_t exponential = Int16Table::at(exponentials, kRange.clamp(x + kRange.max));
      store(output, i, exponential);
      sum += exponential;
    }
    // The sum's leading 17 bits are a number from 1 to 2, which the table spreads over int16.
    const auto bits = static_cast<int>(std::bit_width(sum));
    const auto leading = static_cast<std::int64_t>(((sum << 18 >> bits) + 1) >> 1);
    const std::int64_t inverse = Int16Table::at(reciprocals, kRange.clamp(leading - 3 * 32768));
    for (std::int32_t i = 0; i < items.depth; ++i) {
      const std::int64_t share = ((load<std::int16_t>(output, i) * inverse >> (bits - 2)) + 1) >> 1;
      store(output, i, static_cast<std::int16_t>(kRange.clamp(share)));
    }
  });
}

}  // namespace plumb::reference
