// The vector kernels around a dynamic-range layer against the reference, on seeded random shapes.
#include "kernels/reference/dynamic_range.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "conv/support/random.h"
#include "kernels/vector/arithmetic/dynamic_range.h"
#include "ops/framework/arithmetic.h"

namespace plumb::test {
namespace {

using Floats = std::vector<float>;

constexpr std::int32_t kRangedImages = 2;

struct RangedData {
  DynamicRangeParams params;
  Floats values;
  Floats per_channel;  // Serves as the filter's scales and as the bias.
};

RangedData random_ranged_data(conv_test::Random& random) {
  RangedData data = {{.pixels = random.between(1, 9),
                      .channels = random.between(1, 70),
                      .bounds = {-300, 200},
                      .symmetric = random.percent(50),
                      .filter_scale_first = random.percent(50)}};
  data.values.resize(data.params.offset(kRangedImages, 0) / sizeof(float));
  data.per_channel.resize(data.params.channels);
  // Halves between these ends lie exactly between two steps.
  const bool ties = random.percent(50);
  const float middle = ties ? 0 : random.one_of({0.0F, 200.0F, -200.0F});
  for (float& value : data.values) {
    value = middle + 127 * random.signed_unit();
    if (ties) value = std::round(2 * value) / 2;
  }
  if (ties) data.values[0] = 127;
  if (ties && !data.params.symmetric) data.values[data.params.channels - 1] = -128;
  for (float& value : data.per_channel) value = random.signed_unit();
  return data;
}

// The ranges, the quantized values, and those scaled back.
std::vector<Floats> ranged_results(const RangedData& data, Target target, std::int32_t cut) {
  ops::Recipe recipe = ops::make_recipe({}, data.params);
  for (const float scale : data.per_channel) recipe.append(scale);
  const auto bytes = [](const Floats& floats) { return std::as_bytes(std::span(floats)).data(); };
  const auto run = [&](Kernel kernel, const Floats& input, const Floats& ranges, std::size_t size) {
    Floats output(size);
    const InputRows inputs[] = {{bytes(input)}, {bytes(ranges)}, {bytes(data.per_channel)}};
    const OutputRows outputs = {std::as_writable_bytes(std::span(output)).data()};
    for (std::int32_t image = 0; image < kRangedImages; ++image) {
      for (const Range rows : {Range{cut, data.params.pixels}, Range{0, cut}}) {
        kernel.run({recipe.constants.data(), inputs, &outputs, nullptr, {image, rows}});
      }
    }
    return output;
  };
  const std::size_t size = data.values.size();
  const Floats ranges = run(PLUMB_SIMD_OR_REFERENCE(target, measure_range), data.values, {},
                            kRangedImages * sizeof(DynamicRange) / sizeof(float));
  const Floats steps =
      run(PLUMB_SIMD_OR_REFERENCE(target, quantize_to_range), data.values, ranges, size);
  return {ranges, steps,
          run(PLUMB_SIMD_OR_REFERENCE(target, scale_from_range), steps, ranges, size)};
}

TEST(DynamicRangeKernels, EqualTheReference) {
  conv_test::Random random(7);
  for (int round = 0; round < 200; ++round) {
    const RangedData data = random_ranged_data(random);
    const std::vector<Floats> expected = ranged_results(data, Target::reference, 0);
    for (const Target target : kTargets) {
      if (target == Target::host || !runs_here(target)) continue;
      ASSERT_EQ(ranged_results(data, target, random.between(0, data.params.pixels)), expected)
          << name_of(target) << " in round " << round;
    }
  }
}

}  // namespace
}  // namespace plumb::test
