// Custom operators that are registered from C++.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <vector>

#include "core/bytes.h"
#include "formats/tflite/writer.h"
#include "plumb/model.h"

namespace plumb::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::byte kOption{7};

// A model of one operator, "Mine", with an option byte. Every tensor holds two floats.
std::vector<std::byte> custom_model(int inputs, int outputs, bool inputs_are_constant = false) {
  Graph graph;
  Node node = {.op = Op::custom};
  node.custom = std::make_shared<const CustomOperation>(CustomOperation{"Mine", share({kOption})});
  for (int k = 0; k < inputs; ++k) {
    const SharedBytes zeros = share(std::vector<std::byte>(2 * sizeof(float)));
    node.inputs.push_back(
        graph.add({.shape = {2}, .data = inputs_are_constant ? zeros : SharedBytes{}}));
  }
  for (int k = 0; k < outputs; ++k) node.outputs.push_back(graph.add({.shape = {2}}));
  if (!inputs_are_constant) graph.inputs = node.inputs;
  graph.outputs = node.outputs;
  graph.nodes.push_back(node);
  return *formats::write_model(module_of(graph), {});
}

// Output k is the last input but k, times the option. The values pass through the scratch.
Status reverse_and_scale(const CustomCall& call) {
  const std::size_t bytes = call.inputs[0].size();
  for (std::size_t k = 0; k < call.inputs.size(); ++k) {
    std::copy_n(call.inputs[k].data(), bytes, call.scratch.data() + k * bytes);
  }
  for (std::size_t k = 0; k < call.outputs.size(); ++k) {
    const std::byte* const values = call.scratch.data() + (call.inputs.size() - 1 - k) * bytes;
    for (std::ptrdiff_t i = 0; i < call.node.outputs[k].shape.elements(); ++i) {
      store(call.outputs[k].data(), i,
            load<float>(values, i) * static_cast<float>(call.node.options[0]));
    }
  }
  return {};
}

Status follow_first_input(CustomNode& node) {
  for (TensorInfo& output : node.outputs) output.shape = node.inputs[0].shape;
  node.scratch_bytes = node.inputs.size() * node.inputs[0].bytes;
  return {};
}

TEST(CustomOperator, GetsItsOptionsItsScratchAndAnyNumberOfOperands) {
  for (const int count : {1, 4, 5, 40}) {
    const ModelOptions options = {
        .threads = 2, .custom_operators = {{"Mine", reverse_and_scale, follow_first_input}}};
    Session session = *Model::from_bytes(custom_model(count, count), options)->session();
    for (int k = 0; k < count; ++k) {
      store(session.input(k).data(), 0, std::array{static_cast<float>(k), 1.0F});
    }
    ASSERT_TRUE(session.run());
    for (int k = 0; k < count; ++k) {
      EXPECT_THAT((load<std::array<float, 2>>(session.output(k).data())),
                  ElementsAre(7 * (count - 1 - k), 7));
    }
  }
}

TEST(CustomOperator, FollowsANewShapeOnlyIfItCanPrepare) {
  const auto load_resized = [](const CustomOperator& custom) {
    return Model::from_bytes(custom_model(1, 1),
                             {.shapes = {{"", {9}}}, .custom_operators = {custom}});
  };
  EXPECT_EQ(load_resized({"Mine", reverse_and_scale, follow_first_input})->outputs()[0].shape,
            Shape{9});
  EXPECT_THAT(load_resized({"Mine", reverse_and_scale}).error().message(),
              HasSubstr("prepare function"));
}

TEST(CustomOperator, IsNeverFolded) {
  float calls = 0;
  const auto count_calls = [&](const CustomCall& call) {
    store(call.outputs[0].data(), 0, std::array{++calls, 0.0F});
    return Status();
  };
  Session session =
      *Model::from_bytes(custom_model(1, 1, true), {.custom_operators = {{"Mine", count_calls}}})
           ->session();
  ASSERT_TRUE(session.run() && session.run());
  EXPECT_EQ(load<float>(session.output(0).data()), 2);
}

TEST(CustomOperator, FailsARunByAnErrorOrAnException) {
  const auto error_of = [](Status (*run)(const CustomCall&)) {
    return Model::from_bytes(custom_model(1, 1), {.custom_operators = {{"Mine", run}}})
        ->session()
        ->run()
        .error();
  };
  const Error returned = error_of(
      [](const CustomCall&) -> Status { return Error(ErrorCode::unsupported, "too loud"); });
  EXPECT_STREQ(returned.message(), "the custom operator Mine failed: too loud");
  EXPECT_EQ(returned.code(), ErrorCode::unsupported);
  EXPECT_THAT(
      error_of([](const CustomCall&) -> Status { throw std::range_error("too far"); }).message(),
      HasSubstr("Mine failed: too far"));
}

TEST(CustomOperator, IsRefusedWithAdvice) {
  const auto refusal = [](const std::vector<CustomOperator>& operators) {
    return std::string(
        Model::from_bytes(custom_model(1, 1), {.custom_operators = operators}).error().message());
  };
  const auto preparing = [&](Status (*prepare)(CustomNode&)) {
    return refusal({{"Mine", reverse_and_scale, prepare}});
  };
  EXPECT_THAT(refusal({{"Other", reverse_and_scale}}), HasSubstr("register a function"));
  EXPECT_THAT(refusal({{"Mine"}}), HasSubstr("no function"));
  EXPECT_THAT(refusal({{"Mine", reverse_and_scale}, {"Mine", reverse_and_scale}}),
              HasSubstr("twice"));
  EXPECT_THAT(refusal({{"Mine", reverse_and_scale, {}, SIZE_MAX}}), HasSubstr("scratch"));
  EXPECT_EQ(preparing([](CustomNode&) -> Status { return Error(ErrorCode::invalid, "no good"); }),
            "operator 0 (custom Mine): no good");
  EXPECT_THAT(preparing([](CustomNode& node) {
                node.outputs[0].shape = {-1};
                return Status();
              }),
              HasSubstr("negative"));
}

}  // namespace
}  // namespace plumb::test
