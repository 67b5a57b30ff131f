// Convolutions whose filters are narrower than their data give the reference's results, and keep
// their filters narrow in firmware.
#include <gtest/gtest.h>

#include <random>
#include <utility>
#include <vector>

#include "core/target.h"
#include "support/running.h"

namespace plumb::test {
namespace {

// How a layer gets its filter of integers.
enum class Use : std::uint8_t { weights_only, dynamic_range, quantized };

struct NarrowLayer {
  Op op;
  Use use;
  bool is_4bit;
};

constexpr std::int32_t kChannels = 18;
constexpr std::int32_t kFilterSize = 6;

Tensor random_filter(const NarrowLayer& layer) {
  const bool is_depthwise = layer.op == Op::depthwise_conv_2d;
  Tensor filter = {.type = DType::int8,
                   .shape = {is_depthwise ? 1 : kChannels, kFilterSize, kFilterSize - 1, kChannels},
                   .quant = {.axis = is_depthwise ? 3 : 0}};
  filter.encoding = layer.is_4bit ? Encoding::nibbles : Encoding::plain;
  std::mt19937 random(1);
  const int reach = layer.is_4bit ? 8 : 128;
  std::uniform_int_distribution weight(-reach, reach - 1);
  std::vector<std::byte> values(filter.bytes());
  for (std::byte& value : values) value = static_cast<std::byte>(weight(random));
  filter.data = share(std::move(values));
  for (std::int32_t channel = 0; channel < kChannels; ++channel) {
    filter.quant.scales.push_back(0.01F * static_cast<float>(1 + channel % 5) /
                                  static_cast<float>(reach));
    filter.quant.zero_points.push_back(layer.use == Use::weights_only ? weight(random) : 0);
  }
  return filter;
}

// Without `is_narrow`, the same layer with a filter of the data's own type.
Graph graph_of(const NarrowLayer& layer, bool is_narrow = true) {
  GraphBuilder b(layer.use == Use::quantized ? DType::int8 : DType::float32);
  const TensorId input = b.input({2, 5, 6, kChannels});
  const Tensor narrow = random_filter(layer);
  TensorId filter = b.constant(narrow.shape);
  if (is_narrow) b.tensor(filter) = narrow;
  if (is_narrow && layer.use == Use::weights_only) filter = b.add(Op::dequantize, {filter});
  if (layer.op != Op::transpose_conv) {
    return b.finish({b.add(layer.op, {input, filter}, ConvOptions{Padding::same()})});
  }
  const TensorId shape = b.integers({4}, {2, 10, 12, kChannels});
  const TransposeConvOptions options = {.padding = Padding::same(), .stride = {2, 2}};
  return b.finish({b.add(layer.op, {shape, filter, input}, options)});
}

template <class Check>
void for_each_layer(const Check& check) {
  for (const Op op : {Op::conv_2d, Op::depthwise_conv_2d, Op::transpose_conv}) {
    for (const Use use : {Use::weights_only, Use::dynamic_range, Use::quantized}) {
      for (const bool is_4bit : {false, true}) {
        if (use == Use::quantized && !is_4bit) continue;
        SCOPED_TRACE(testing::Message() << name_of(op) << ", use " << static_cast<int>(use)
                                        << (is_4bit ? ", 4 bits" : ", 8 bits"));
        check(NarrowLayer{op, use, is_4bit});
      }
    }
  }
}

TEST(NarrowFilters, GiveTheReferenceResults) {
  for_each_layer([](const NarrowLayer& layer) {
    const Graph graph = graph_of(layer);
    const Tensors expected = unplanned_outputs(graph);
    for (const Target target : kTargets) {
      if (!runs_here(target)) continue;
      SCOPED_TRACE(name_of(target));
      expect_outputs(compiled(graph, {.target = target}), graph, expected);
    }
  });
}

// What a filter saves by being narrow, it also saves in the constants, but for its scales.
TEST(NarrowFilters, StayNarrowInFirmware) {
  for_each_layer([](const NarrowLayer& layer) {
    const std::int64_t weights = random_filter(layer).shape.elements();
    const std::int64_t wide_bits = layer.use == Use::quantized ? 8 : 32;
    const std::int64_t saving = weights * (wide_bits - (layer.is_4bit ? 4 : 8)) / 8;
    for (const Target target : {Target::cortex_m4, Target::cortex_m55, Target::portable}) {
      const auto bytes = [&](bool is_narrow) {
        return static_cast<std::int64_t>(
            compiled(graph_of(layer, is_narrow), {.target = target})->program.constant_bytes());
      };
      EXPECT_GE(bytes(false) - bytes(true), saving * 3 / 4) << name_of(target);
    }
  });
}

}  // namespace
}  // namespace plumb::test
