// How variables get their form and their initial value, and become data flow.
#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "passes/pipeline.h"
#include "support/bodies.h"

namespace plumb::test {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

// Adds its input to the variable "total", and gives the sum.
Graph accumulator(DType type, const Shape& shape, bool has_initializer) {
  GraphBuilder b(type);
  if (has_initializer) add_initializer(b, "total", shape);
  const TensorId x = b.input(shape);
  const TensorId total = b.handle("total");
  const TensorId sum = b.add(Op::add, {b.read(total, b.activation(shape)), x});
  b.assign(total, sum);
  return b.finish({sum});
}

Module two_signatures(Graph first, Graph second) {
  second.file_subgraph = 100;
  Module module = {{{"first", std::move(first)}, {"second", std::move(second)}}};
  number_variables(module);
  return module;
}

std::string reasons_against(Graph graph) {
  const auto result = passes::run_passes(graph);
  return result ? "" : result.error().message();
}

TEST(Variables, BecomeAPairOfTensors) {
  Module module = module_of(accumulator(DType::float32, {2, 3}, true));
  const SharedBytes initial = module.signatures[0].graph.nodes[0].bodies[0].tensors[1].data;
  ASSERT_TRUE(passes::run_passes(module));
  const Graph& graph = module.signatures[0].graph;
  ASSERT_EQ(graph.nodes.size(), 1);
  ASSERT_EQ(graph.states.size(), 1);
  EXPECT_EQ(graph.states[0].before, graph.nodes[0].inputs[0]);
  EXPECT_EQ(graph.states[0].after, graph.outputs[0]);
  EXPECT_TRUE(std::ranges::equal(module.variables[0].data.bytes, initial.bytes));
}

TEST(Variables, StartAtTheZeroPointThatAnyUseStates) {
  Graph graph = accumulator(DType::int8, {4}, false);
  const std::int32_t zero_point = graph.tensors[graph.outputs[0]].quant.zero_point();
  ASSERT_NE(zero_point, 0);
  // The variable is only passed on, so that its READ_VARIABLE can do without a scale.
  Node& add = graph.nodes[2];
  graph.outputs = {add.inputs[0]};
  graph.tensors[std::exchange(add.inputs[0], add.inputs[1])].quant = {};
  Module module = module_of(graph);
  ASSERT_TRUE(passes::run_passes(module));
  EXPECT_EQ(module.variables[0].shape, Shape{4});
  EXPECT_THAT(module.variables[0].data.bytes, Each(static_cast<std::byte>(zero_point)));
}

TEST(Variables, AreConstantsIfOnlyAnInitializerAssignsThem) {
  GraphBuilder b(DType::float32);
  add_initializer(b, "weights", {4, 4});
  const TensorIds results =
      add_counted_loop(b, b.integers({}, {2}), {b.input({1, 4}), b.handle("weights")},
                       [](GraphBuilder& body, const TensorIds& in) {
                         const TensorId weights = body.read(in[1], body.activation({4, 4}));
                         return TensorIds{body.add(Op::fully_connected, {in[0], weights}), in[1]};
                       });
  Module module = module_of(b.finish({results[0]}));
  ASSERT_TRUE(passes::run_passes(module));
  const Graph& graph = module.signatures[0].graph;
  EXPECT_TRUE(graph.states.empty());
  EXPECT_EQ(module.variables[0].bytes(), 0);
  const Graph& body = graph.nodes[0].bodies[1];
  EXPECT_TRUE(body.tensors[body.nodes[0].inputs[1]].is_constant());
}

TEST(Variables, KeepALoopWhoseResultsNothingNeeds) {
  GraphBuilder b(DType::float32);
  const TensorId x = b.input({4});
  add_counted_loop(b, b.integers({}, {2}), {x}, [](GraphBuilder& body, const TensorIds& in) {
    body.assign(body.handle("last"), in[0]);
    return TensorIds{body.add(Op::neg, in)};
  });
  Graph graph = b.finish({x});
  ASSERT_TRUE(passes::run_passes(graph));
  ASSERT_EQ(graph.states.size(), 1);
  EXPECT_EQ(graph.states[0].after, graph.nodes.at(0).outputs.back());
}

TEST(Variables, FollowANewBatchWithEveryItemStartingAlike) {
  Module single = module_of(accumulator(DType::float32, {1, 3}, true));
  Module batched = single;
  ASSERT_TRUE(passes::run_passes(single));
  ASSERT_TRUE(passes::run_passes(batched, {.shapes = {{"", {2, 3}}}}));
  const Tensor& variable = batched.variables[0];
  ASSERT_EQ(variable.shape, (Shape{2, 3}));
  for (const std::size_t offset : {0, 12}) {
    EXPECT_TRUE(std::ranges::equal(variable.data.bytes.subspan(offset, 12),
                                   single.variables[0].data.bytes));
  }
}

TEST(Variables, TakeTheInitializerOfAnySignature) {
  Module module = two_signatures(accumulator(DType::float32, {3}, false),
                                 accumulator(DType::float32, {3}, true));
  const SharedBytes initial = module.signatures[1].graph.nodes[0].bodies[0].tensors[1].data;
  ASSERT_TRUE(passes::run_passes(module));
  ASSERT_EQ(module.variables.size(), 1);
  EXPECT_TRUE(std::ranges::equal(module.variables[0].data.bytes, initial.bytes));
}

TEST(Variables, RefuseOnlyTheSignatureThatDisagreesWithTheFirst) {
  Module module =
      two_signatures(accumulator(DType::float32, {3}, false), accumulator(DType::int8, {3}, false));
  EXPECT_TRUE(passes::run_passes(module));
  ASSERT_TRUE(module.signatures[1].refusal);
  EXPECT_THAT(module.signatures[1].refusal->message(),
              HasSubstr("it uses the variable 'total' as int8, but that is float32"));
}

TEST(Variables, RefuseAnInitializerThatWouldUndoAnAssignment) {
  Graph graph = accumulator(DType::float32, {3}, true);
  std::ranges::rotate(graph.nodes, graph.nodes.begin() + 1);
  EXPECT_THAT(reasons_against(graph), HasSubstr("(CALL_ONCE): it must come before every use"));
}

TEST(Variables, HaveALimitOnTheirSize) {
  EXPECT_THAT(reasons_against(accumulator(DType::float32, {1 << 27}, false)),
              HasSubstr("the state would have 536870912 bytes; the limit is 268435456"));
}

}  // namespace
}  // namespace plumb::test
