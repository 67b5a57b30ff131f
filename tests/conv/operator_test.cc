// The public operators, as a caller uses them.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <thread>
#include <vector>

#include "conv/support/expected.h"
#include "core/target.h"
#include "plumb/owning_conv.h"

namespace plumb::conv_test {
namespace {

using testing::HasSubstr;

template <class T>
std::string message_of(const Result<T>& result) {
  return result ? "no error" : result.error().message();
}

// A depthwise layer that is packed and ready to run.
class PackedConv : public testing::Test {
 protected:
  static Recipe recipe() {
    return {.kind = conv::ConvKind::depthwise,
            .type = DType::int8,
            .filter_type = DType::int8,
            .bias_type = DType::int32,
            .images = 2,
            .input = {19, 17},
            .groups = 40,
            .filter = {3, 3},
            .padding = Padding::same(),
            .has_bias = true,
            .per_channel = true};
  }

  void SetUp() override {
    ASSERT_TRUE(DepthwiseConv2D::pack(spec, data.filter, data.bias, packed));
  }

  [[nodiscard]] DepthwiseConv2D create() const { return *DepthwiseConv2D::create(spec, packed); }

  static Buffer short_by_one(Bytes& bytes) { return {bytes.data(), bytes.size() - 1}; }

  const ConvCase conv{recipe()};
  ConvSpec spec = conv.spec();
  ConvData data = random_data(conv);
  const Expected expected{conv, data};
  const ConvNeeds needs = *DepthwiseConv2D::validate(spec);
  Bytes packed = Bytes(needs.packed_bytes);
  Bytes scratch = Bytes(needs.scratch_bytes);
  Bytes output = Bytes(needs.output_bytes, kUnwritten);
};

TEST_F(PackedConv, PackRefusesBuffersOfTheWrongSize) {
  const auto pack = [&](ConstBuffer filter, ConstBuffer bias, Buffer into) {
    return message_of(DepthwiseConv2D::pack(spec, filter, bias, into));
  };
  EXPECT_THAT(pack(short_by_one(data.filter), data.bias, packed),
              HasSubstr("filter buffer has 359"));
  EXPECT_THAT(pack({nullptr, 360}, data.bias, packed), HasSubstr("filter buffer has 0"));
  EXPECT_THAT(pack(data.filter, short_by_one(data.bias), packed), HasSubstr("bias buffer has 159"));
  EXPECT_THAT(pack(data.filter, Bytes(320), packed), HasSubstr("40 values of int32 take 160"));
  EXPECT_THAT(pack(data.filter, data.bias, short_by_one(packed)), HasSubstr("packed buffer"));
}

TEST_F(PackedConv, CreateRefusesBytesThatWereNotPackedForIt) {
  EXPECT_THAT(message_of(DepthwiseConv2D::create(spec, short_by_one(packed))),
              HasSubstr("packed buffer"));
  packed.resize(1 << 16);
  spec.output.quant.zero_point ^= 1;
  EXPECT_THAT(message_of(DepthwiseConv2D::create(spec, packed)), HasSubstr("another spec"));
  spec = conv.spec();
  spec.target = Target::reference;
  EXPECT_THAT(message_of(DepthwiseConv2D::create(spec, packed)), HasSubstr("another spec"));
}

TEST_F(PackedConv, RunRefusesShortBuffersAndWritesNothing) {
  EXPECT_THAT(message_of(create().run(short_by_one(data.input), output, scratch)),
              HasSubstr("input buffer"));
  EXPECT_THAT(message_of(create().run({nullptr, data.input.size()}, output, scratch)),
              HasSubstr("input buffer has 0"));
  EXPECT_THAT(message_of(create().run(data.input, short_by_one(output), scratch)),
              HasSubstr("output buffer"));
  if (!scratch.empty()) {
    EXPECT_THAT(message_of(create().run(data.input, output, short_by_one(scratch))),
                HasSubstr("scratch buffer"));
  }
  Bytes in_place(data.input.size() + output.size());
  EXPECT_THAT(message_of(create().run(in_place, in_place, scratch)), HasSubstr("must not overlap"));
  for (const Window window : {Window{-1, 1}, Window{2, 1}, Window{0, needs.work_items + 1}}) {
    EXPECT_THAT(message_of(create().run(data.input, output, scratch, window)),
                HasSubstr("is not within"));
  }
  EXPECT_TRUE(create().run(data.input, output, scratch, {1, 1}));
  EXPECT_EQ(output, Bytes(output.size(), kUnwritten));
}

TEST_F(PackedConv, ThreadsShareOneOperatorAndOneOutput) {
  constexpr int kThreads = 4;
  const DepthwiseConv2D shared = create();
  std::vector<Bytes> wholes(kThreads, output);
  std::vector<std::thread> threads(kThreads);
  for (int t = 0; t < kThreads; ++t) {
    threads[t] = std::thread([&, t] {
      Bytes own_scratch(needs.scratch_bytes);
      for (std::int64_t item = t; item < needs.work_items; item += kThreads) {
        EXPECT_TRUE(shared.run(data.input, output, own_scratch, {item, item + 1}));
      }
      EXPECT_TRUE(shared.run(data.input, wholes[t], own_scratch));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(expected.difference(output), "");
  for (const Bytes& whole : wholes) EXPECT_EQ(expected.difference(whole), "");
}

TEST_F(PackedConv, EveryCpuTargetCanBeSizedAndPackedHere) {
  for (const Target target : kTargets) {
    if (target == Target::opencl) continue;
    SCOPED_TRACE(name_of(target));
    spec.target = target;
    const Result<ConvNeeds> there = DepthwiseConv2D::validate(spec);
    ASSERT_TRUE(there);
    Bytes first(there->packed_bytes, std::byte{0});
    Bytes second(there->packed_bytes, std::byte{0xff});
    ASSERT_TRUE(DepthwiseConv2D::pack(spec, data.filter, data.bias, first));
    ASSERT_TRUE(DepthwiseConv2D::pack(spec, data.filter, data.bias, second));
    EXPECT_EQ(first, second);
    EXPECT_THAT(message_of(DepthwiseConv2D::create(spec, first)),
                HasSubstr(runs_here(target) ? "no error" : "this CPU cannot run"));
  }
}

TEST_F(PackedConv, PortableKeeps8BitWeightsSmallAndNeedsNoScratch) {
  spec.target = Target::portable;
  const ConvNeeds portable = *DepthwiseConv2D::validate(spec);
  EXPECT_EQ(portable.packed_bytes, sizeof(ConvParams) + 48 * (9 + 12));
  EXPECT_EQ(portable.scratch_bytes, 0);
}

TEST_F(PackedConv, OwningOutlivesItsArgumentsAndMoves) {
  auto created = Owning<DepthwiseConv2D>::create(ConvCase(recipe()).spec(), Bytes(data.filter),
                                                 Bytes(data.bias));
  ASSERT_TRUE(created);
  Owning<DepthwiseConv2D> owner = *std::move(created);
  ASSERT_TRUE(owner.run(data.input, output));
  EXPECT_EQ(expected.difference(output), "");
}

TEST_F(PackedConv, OwningPassesErrorsOn) {
  EXPECT_THAT(message_of(Owning<DepthwiseConv2D>::create(spec, {})), HasSubstr("filter buffer"));
  spec.stride.width = 0;
  EXPECT_THAT(message_of(Owning<DepthwiseConv2D>::create(spec, data.filter)), HasSubstr("stride"));
}

// One channel on each target that runs here.
std::vector<std::vector<float>> float_results(ConvSpec spec, const std::vector<float>& input,
                                              const std::vector<float>& filter) {
  std::vector<std::vector<float>> results;
  for (const Target target : kTargets) {
    if (!runs_here(target) || target == Target::opencl) continue;
    spec.target = target;
    auto conv = Owning<Conv2D>::create(spec, filter);
    EXPECT_TRUE(conv->run(input, results.emplace_back(conv->needs().output_shape.elements())));
  }
  return results;
}

TEST(Conv2D, CeilRoundingKeepsAWindowThatOverhangs) {
  const ConvSpec spec = {.input = {{1, 1, 4, 1}},
                         .filter = {{1, 1, 2, 1}},
                         .stride = {1, 2},
                         .padding = Padding::pads(0, 0, 1, 0, Padding::Rounding::ceil)};
  EXPECT_THAT(float_results(spec, {1, 2, 3, 4}, {10, 1}),
              testing::Each(testing::ElementsAre(1, 23, 40)));
}

// Two such products overflow 16 bits, and no other two do.
template <class Conv>
void expect_exact_with_lowest_bytes(const Shape& filter_shape, int terms) {
  constexpr int kChannels = 20;
  const std::vector<std::int8_t> input(3 * 4 * kChannels, -128);
  const std::vector<std::int8_t> filter(filter_shape.elements(), -128);
  for (const Target target : kTargets) {
    if (!runs_here(target) || target == Target::opencl) continue;
    auto conv = Owning<Conv>::create(
        {.input = {{1, 3, 4, kChannels}, DType::int8, {1, 0}},
         .filter = {filter_shape, DType::int8, {1, 0}},
         .output = {.type = DType::int8, .quant = {256.0F * static_cast<float>(terms), 0}},
         .target = target},
        filter);
    std::vector<std::int8_t> output(conv->needs().output_bytes);
    EXPECT_TRUE(conv->run(input, output));
    EXPECT_THAT(output, testing::Each(64)) << conv->needs().kernel;
  }
}

TEST(Conv2D, LowestBytesDoNotOverflow) {
  expect_exact_with_lowest_bytes<Conv2D>({16, 1, 1, 20}, 20);
  expect_exact_with_lowest_bytes<DepthwiseConv2D>({1, 3, 3, 20}, 9);
}

TEST(Conv2D, NanPassesThroughBoundsAndReachesOnlyItsOwnWindows) {
  const ConvSpec spec = {
      .input = {{1, 1, 4, 1}}, .filter = {{1, 1, 2, 1}}, .activation = Activation::relu6()};
  EXPECT_THAT(float_results(spec, {std::nanf(""), 2, 3, 4}, {1, 1}),
              testing::Each(testing::ElementsAre(testing::IsNan(), 5, 6)));
}

}  // namespace
}  // namespace plumb::conv_test
