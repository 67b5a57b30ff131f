// What the passes make of IF and WHILE. The family control_flow checks the results against TFLite.
#include "support/bodies.h"

#include <gmock/gmock.h>

#include <string>

#include "passes/pipeline.h"
#include "passes/resolver.h"

namespace plumb::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<Op> ops_in(const Graph& graph) {
  std::vector<Op> ops;
  for (const Node& node : graph.nodes) ops.push_back(node.op);
  return ops;
}

// As the reader does it.
Module numbered_module(Graph graph) {
  Module module = module_of(std::move(graph));
  for_each_graph(module.signatures[0].graph, [](Graph& part) {
    for (Node& node : part.nodes) node.file_subgraph = part.file_subgraph;
  });
  return module;
}

std::string passes_refusal(Graph graph, const passes::PassOptions& options = {}) {
  Module module = numbered_module(std::move(graph));
  const auto result = passes::run_passes(module, options);
  return result ? "" : result.error().message();
}

BuildBody applying(Op op) {
  return [op](GraphBuilder& body, const TensorIds& in) { return TensorIds{body.add(op, {in[0]})}; };
}

TensorId constant_flag(GraphBuilder& b, bool value) {
  return b.compute(Op::less, {b.integers({}, {0}), b.integers({}, {value ? 1 : 0})},
                   DType::boolean);
}

TEST(Bodies, GetConstantInvariantsAndAreRewritten) {
  GraphBuilder b(DType::float32);
  const TensorId weights = b.add(Op::neg, {b.constant({4, 4})});
  const TensorIds results = add_counted_loop(b, b.integers({}, {3}), {b.input({1, 4}), weights},
                                             [](GraphBuilder& body, const TensorIds& in) {
                                               const TensorId dense =
                                                   body.add(Op::fully_connected, in);
                                               return TensorIds{body.add(Op::relu, {dense}), in[1]};
                                             });
  Graph graph = b.finish(results);
  ASSERT_TRUE(passes::run_passes(graph));
  ASSERT_THAT(ops_in(graph), ElementsAre(Op::while_loop));
  EXPECT_EQ(graph.nodes[0].inputs.size(), 2);  // The counter and the data.
  EXPECT_TRUE(graph.tensors[results[1]].is_constant());
  const Graph& body = graph.nodes[0].bodies[1];
  ASSERT_THAT(ops_in(body), ElementsAre(Op::fully_connected, Op::add));
  EXPECT_TRUE(body.tensors[body.nodes[0].inputs[1]].is_constant());
  EXPECT_EQ(body.nodes[0].activation, Activation::relu());
}

TEST(Bodies, CarryOnlyWhatAResultDependsOn) {
  GraphBuilder b(DType::float32);
  const TensorId x = b.input({4});
  // The first value needs the second only after an iteration, and nothing needs the third.
  const TensorIds results = add_counted_loop(
      b, b.integers({}, {3}), {x, x, x}, [](GraphBuilder& body, const TensorIds& in) {
        return TensorIds{in[1], body.add(Op::neg, {in[1]}), body.add(Op::foreign, {in[2]})};
      });
  Graph graph = b.finish({results[0]});
  ASSERT_TRUE(passes::run_passes(graph));
  EXPECT_EQ(graph.nodes[0].inputs.size(), 3);
  EXPECT_THAT(ops_in(graph.nodes[0].bodies[1]), ElementsAre(Op::neg, Op::add));
}

TEST(Bodies, ConstantConditionLeavesOneBranchWhateverTheOtherHolds) {
  for (const bool value : {true, false}) {
    GraphBuilder b(DType::float32);
    const TensorId x = b.input({4});
    const BuildBody sound = applying(Op::abs);
    const BuildBody unsupported = applying(Op::foreign);
    Graph graph = b.finish(add_if(b, constant_flag(b, value), {x}, value ? sound : unsupported,
                                  value ? unsupported : sound));
    ASSERT_TRUE(passes::run_passes(graph));
    EXPECT_THAT(ops_in(graph), ElementsAre(Op::abs, Op::reshape));
  }
}

TEST(Bodies, RefusalListsTheReasonsOfEverySubgraph) {
  GraphBuilder b(DType::float32);
  const auto unknown = [](const char* name) {
    return [name](GraphBuilder& body, const TensorIds& in) {
      return body.append({.inputs = {in[0]}, .foreign_name = name}, {body.activation({4})});
    };
  };
  const TensorId x = unknown("FIRST")(b, {b.input({4})})[0];
  const TensorIds y =
      add_if(b, b.input({.type = DType::boolean}), {x}, unknown("THEN"), unknown("ELSE"));
  EXPECT_THAT(passes_refusal(b.finish(y)), AllOf(testing::StartsWith("operator 0 (FIRST): "),
                                                 HasSubstr("\nsubgraph 1, operator 0 (THEN): "),
                                                 HasSubstr("\nsubgraph 2, operator 0 (ELSE): ")));
}

TEST(Bodies, MustAgreeWithTheirNode) {
  GraphBuilder b(DType::float32);
  const Graph sound = b.finish(add_if(b, b.input({.type = DType::boolean}), {b.input({4})},
                                      applying(Op::abs), applying(Op::neg)));
  Graph graph = sound;
  graph.nodes[0].bodies[1].outputs.clear();
  EXPECT_THAT(passes_refusal(graph), HasSubstr("subgraph 2 has 0 outputs, but must have 1"));
  graph = sound;
  for (Tensor& tensor : graph.nodes[0].bodies[1].tensors) tensor.type = DType::int32;
  EXPECT_THAT(passes_refusal(graph), HasSubstr("input 0 of subgraph 2 has type int32"));
  graph = sound;
  graph.tensors[graph.nodes[0].inputs[0]].shape = {2};
  EXPECT_THAT(passes_refusal(graph), HasSubstr("its condition must be one bool"));
}

Graph growing_loop(std::int32_t count) {
  GraphBuilder b(DType::float32);
  const TensorId x = b.input({1});
  return b.finish({add_counted_loop(
      b, b.integers({}, {count}), {x, x}, [](GraphBuilder& body, const TensorIds& in) {
        return TensorIds{body.add(Op::concatenation, in, ConcatenationOptions()), in[1]};
      })[0]});
}

TEST(Bodies, AreUnrolledUpToTheLimit) {
  Graph graph = growing_loop(passes::kMaxUnrolledIterations);
  ASSERT_TRUE(passes::run_passes(graph));
  EXPECT_EQ(graph.tensors[graph.outputs[0]].shape, Shape{passes::kMaxUnrolledIterations + 1});
  EXPECT_THAT(passes_refusal(growing_loop(passes::kMaxUnrolledIterations + 1)),
              HasSubstr("changes the shape of a value from 1 to 2"));
}

TEST(Bodies, FollowANewBatch) {
  GraphBuilder b(DType::float32);
  const auto flatten = [](GraphBuilder& body, const TensorIds& in) {
    return TensorIds{body.reshape(in[0], {1, 6})};
  };
  const TensorId x = b.input({1, 2, 3});
  Graph graph = b.finish(add_if(b, b.input({.type = DType::boolean}), {x}, flatten, flatten));
  ASSERT_TRUE(passes::run_passes(graph, {.shapes = {{"0", {5, 2, 3}}}}));
  EXPECT_EQ(graph.tensors[graph.outputs[0]].shape, (Shape{5, 6}));
}

}  // namespace
}  // namespace plumb::test
