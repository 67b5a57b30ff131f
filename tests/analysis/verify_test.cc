// `verify` passes a sound engine, and names the part of a faulty one that is to blame.
#include "analysis/verify.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "analysis/dump.h"
#include "support/bodies.h"
#include "support/random_graph.h"
#include "support/running.h"

namespace plumb::test {
namespace {

using analysis::Engine;
using analysis::Verification;

constexpr std::uint32_t kSteps = 4;

Verification verified(const Graph& graph, const ModelOptions& options, const SharedModel& model,
                      const Engine& engine = {}) {
  std::vector<Tensors> steps;
  for (std::uint32_t step = 0; step < (model->program.state_bytes == 0 ? 1 : kSteps); ++step) {
    steps.push_back(runtime::random_inputs(model->inputs, step));
  }
  const auto result = analysis::verify({module_of(graph)}, options, model, steps, engine);
  if (!result) throw std::runtime_error(result.error().message());
  return *result;
}

// How many tensors differ in each of the three comparisons.
std::array<std::int64_t, 3> differences(const Verification& result) {
  return {result.layers.different, result.after_passes.different, result.fused.different};
}

// An engine that compiles every graph as if `damage` had been done to each node.
template <class Damage>
Engine with_faulty_kernel(Damage damage) {
  return {.compile = [=](formats::ModelFile file, const ModelOptions& options) {
    for_each_graph(file.graph(), [&](Graph& graph) { std::ranges::for_each(graph.nodes, damage); });
    return analysis::compile_shared(std::move(file), options);
  }};
}

// Convolutions, and then the fractional part of a million times their result. That is all rounding.
Graph amplifier() {
  GraphBuilder b(DType::float32);
  TensorId x = b.conv(b.input({1, 24, 8, 8}), {32, 3});
  x = b.conv(b.add(Op::leaky_relu, {x}, LeakyReluOptions{.alpha = 0.5F}), {2, 3});
  x = b.add(Op::mul, {x, b.real(1e6F)});
  return b.finish({b.add(Op::sub, {x, b.add(Op::floor_div, {x, b.real(1)})})});
}

TEST(Verify, PassesRandomGraphs) {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    const Graph graph = random_graph(seed);
    const ModelOptions options = {.prefer = seed % 2 == 0 ? Preference::speed : Preference::memory};
    const Verification result = verified(graph, options, compiled(graph, options));
    EXPECT_THAT(differences(result), testing::Each(0)) << "seed " << seed;
    EXPECT_EQ(result.fused.identical + result.fused.close, graph.outputs.size()) << "seed " << seed;
  }
}

TEST(Verify, ReportsAmplifiedRoundingAsDrift) {
  const Graph graph = amplifier();
  // This kernel is off in its last bits, as a sound one may be.
  const Engine engine = with_faulty_kernel([](Node& node) {
    if (node.op == Op::leaky_relu) node.edit_options<LeakyReluOptions>().alpha = 0.500001F;
  });
  const std::size_t small = compiled(graph, {.prefer = Preference::memory})->program.arena_bytes;
  const ModelOptions variants[] = {
      {}, {.threads = 2}, {.prefer = Preference::memory}, {.arena_limit = small}};
  for (const ModelOptions& options : variants) {
    const Verification result =
        verified(graph, options, *engine.compile({module_of(graph)}, options), engine);
    EXPECT_THAT(differences(result), testing::Each(0));
    EXPECT_EQ(result.fused.excused, 1);
    EXPECT_GT(result.drift, 100 * analysis::kFloatTolerance);
  }
}

TEST(Verify, BlamesOnlyTheFaultyKernel) {
  const Graph graph = amplifier();
  const Engine engine = with_faulty_kernel([](Node& node) {
    if (node.op == Op::leaky_relu) node.edit_options<LeakyReluOptions>().alpha = 0.501F;
  });
  const Verification result = verified(graph, {}, *engine.compile({module_of(graph)}, {}), engine);
  ASSERT_EQ(result.layers.different, 1);
  EXPECT_EQ(result.layers.first->op, Op::leaky_relu);
  EXPECT_EQ(result.layers.first->op_index, 1);
}

TEST(Verify, HoldsAnIntegerExactEvenAfterAnInexactFloat) {
  GraphBuilder b(DType::float32);
  const TensorId best =
      b.add(Op::arg_max, {b.conv(b.input({1, 2, 2, 3}), {4}), b.integers({}, {3})});
  b.tensor(best).type = DType::int32;
  const Graph graph = b.finish({best});
  const Engine engine = with_faulty_kernel([](Node& node) {
    if (node.op == Op::arg_max) node.op = Op::arg_min;
  });
  const Verification result = verified(graph, {}, *engine.compile({module_of(graph)}, {}), engine);
  ASSERT_EQ(result.layers.different, 1);
  EXPECT_EQ(result.layers.first->tensor, best);
  EXPECT_EQ(result.layers.first->difference.count, 4);
}

TEST(Verify, FindsAFaultyPass) {
  for (const DType type : {DType::float32, DType::int8}) {
    GraphBuilder b(type);
    const Graph graph = b.finish({b.add(Op::relu, {b.conv(b.input({1, 4, 4, 3}), {4})})});
    Module rewritten = module_of(graph);
    const Engine engine = {.run_passes = [](Module& damaged, const passes::PassOptions& options) {
      const Outcome<> status = passes::run_passes(damaged, options);
      damaged.signatures[0].graph.nodes[0].activation = Activation::none();
      return status;
    }};
    ASSERT_TRUE(engine.run_passes(rewritten, {}));
    const Verification result =
        verified(graph, {}, compiled(rewritten.signatures[0].graph), engine);
    EXPECT_EQ(result.layers.different, 0);
    ASSERT_EQ(result.after_passes.different, 1);
    EXPECT_EQ(result.after_passes.first->op, Op::relu);
    EXPECT_EQ(result.after_passes.first->difference.expected, type == DType::int8 ? -3 : 0);
  }
}

TEST(Verify, FindsAFaultyChainEvenWhereRoundingIsAmplified) {
  const Graph graph = amplifier();
  const ModelOptions options = {.prefer = Preference::memory};
  runtime::CompiledModel model = *runtime::compile({module_of(graph)}, options);
  const auto chain = std::ranges::find_if(model.program.steps,
                                          [](const Step& step) { return step.layer_count > 1; });
  ASSERT_NE(chain, model.program.steps.end());
  std::ranges::reverse(chain->schedules[0]);
  const Verification result =
      verified(graph, options, std::make_shared<const runtime::CompiledModel>(std::move(model)));
  EXPECT_THAT(differences(result), testing::ElementsAre(0, 0, 1));
}

TEST(Verify, FindsTheRightBytesInTheWrongShape) {
  const auto reshaping = [](const Shape& shape) {
    GraphBuilder b(DType::float32);
    return b.finish({b.reshape(b.add(Op::tanh, {b.input({6, 5})}), shape)});
  };
  const Verification result = verified(reshaping({1, 6, 5}), {}, compiled(reshaping({6, 1, 5})));
  ASSERT_TRUE(result.fused.first);
  EXPECT_EQ(result.fused.first->info.shape, (Shape{6, 1, 5}));
  EXPECT_EQ(result.fused.first->expected_shape, (Shape{1, 6, 5}));
}

TEST(Verify, PassesOverAnOperatorThatNoOutputNeeds) {
  GraphBuilder b(DType::int8);
  const TensorId x = b.input({1, 8});
  b.add(Op::foreign, {x});
  const Graph graph = b.finish({b.add(Op::relu, {x}), x});
  const Verification result = verified(graph, {}, compiled(graph));
  EXPECT_EQ(result.layers.identical, 1);
  EXPECT_EQ(result.fused.identical, 2);
}

TEST(Verify, FollowsABatchThatAnOpenDimensionCannotTakeUp) {
  GraphBuilder b(DType::int8);
  const Graph graph = b.finish({b.reshape(b.input({2, 5, 1}), {2, -1})});
  const ModelOptions options = {.shapes = {{"", {3, 5, 1}}}};
  const SharedModel model = compiled(graph, options);
  EXPECT_EQ(model->outputs[0].shape, (Shape{3, 5}));
  EXPECT_EQ(verified(graph, options, model).fused.identical, 1);
}

TEST(Verify, KnowsWhetherTheFileLeavesItsBatchOpen) {
  for (const bool is_open : {false, true}) {
    GraphBuilder b(DType::int8);
    const TensorId x = b.input({1, 12});
    b.tensor(x).has_open_first_axis = is_open;
    const Graph graph = b.finish({b.reshape(x, {1, -1, 4})});
    const ModelOptions options = {.shapes = {{"", {2, 12}}}};
    const SharedModel model = compiled(graph, options);
    EXPECT_EQ(model->outputs[0].shape, (is_open ? Shape{1, 6, 4} : Shape{2, 3, 4}));
    EXPECT_EQ(verified(graph, options, model).fused.identical, 1);
  }
}

TEST(Verify, PaysNoHeedToTheShapesThatTheFileDeclaresForResults) {
  GraphBuilder b(DType::float32);
  const TensorId x = b.add(Op::neg, {b.input({1, 4, 4, 2})});
  const TensorId y =
      b.add(Op::transpose_conv, {b.integers({4}, {1, 8, 8, 5}), b.constant({5, 3, 3, 2}), x},
            TransposeConvOptions{.padding = Padding::same(), .stride = {2, 2}});
  b.tensor(x).shape = {1, 1, 1, 2};
  const Graph graph = b.finish({y});
  const ModelOptions options = {.shapes = {{"", {1, 6, 6, 2}}}};
  const SharedModel model = compiled(graph, options);
  ASSERT_EQ(model->outputs[0].shape, (Shape{1, 12, 12, 5}));
  EXPECT_THAT(differences(verified(graph, options, model)), testing::Each(0));
}

// A loop that negates its value, and adds that to a variable. It gives the variable's old value.
Graph loop_with_state(DType type) {
  GraphBuilder b(type);
  add_initializer(b, "total", {1, 4});
  const TensorId old = b.read(b.handle("total"), b.activation({1, 4}));
  add_counted_loop(b, b.integers({}, {3}), {b.input({1, 4})},
                   [](GraphBuilder& body, const TensorIds& in) {
                     const TensorId total = body.handle("total");
                     const TensorId before = body.read(total, body.activation({1, 4}));
                     const TensorId smaller = body.add(Op::minimum, {in[0], before});
                     body.assign(total, body.add(Op::sub, {in[0], before}));
                     return TensorIds{smaller};
                   });
  return b.finish({old});
}

TEST(Verify, PassesStateAndLoopsOverEveryStep) {
  for (const DType type : {DType::float32, DType::int8}) {
    const Graph graph = loop_with_state(type);
    for (const std::int32_t batch : {1, 3}) {
      const ModelOptions options = {.shapes = {{"", {batch, 4}}}};
      const Verification result = verified(graph, options, compiled(graph, options));
      EXPECT_THAT(differences(result), testing::Each(0));
      EXPECT_EQ(result.fused.identical, kSteps);
    }
  }
}

TEST(Verify, BlamesAKernelInsideALoop) {
  const Graph graph = loop_with_state(DType::int8);
  const Engine engine = with_faulty_kernel([](Node& node) {
    if (node.op == Op::minimum) node.op = Op::maximum;
  });
  const Verification result = verified(graph, {}, *engine.compile({module_of(graph)}, {}), engine);
  ASSERT_TRUE(result.layers.first);
  EXPECT_EQ(result.layers.first->op, Op::minimum);
  EXPECT_GT(result.after_passes.different, 0);
  // The first run gives only the initial value.
  ASSERT_TRUE(result.fused.first);
  EXPECT_EQ(result.fused.first->step, 1);
}

TEST(Verify, FindsAPassThatLosesAnAssignment) {
  const Graph graph = loop_with_state(DType::int8);
  const Engine engine = {.run_passes = [](Module& damaged, const passes::PassOptions& options) {
    const Outcome<> status = passes::run_passes(damaged, options);
    Graph& body = damaged.signatures[0].graph.nodes.back().bodies[1];
    body.outputs.back() = body.inputs.back();
    return status;
  }};
  const Verification result = verified(graph, {}, compiled(graph), engine);
  // The variable differs, and so does the value that the loop computes from it.
  EXPECT_THAT(differences(result), testing::ElementsAre(0, 2, 0));
}

TEST(Dump, HasEveryResultButTheHandles) {
  const Graph graph = loop_with_state(DType::int8);
  // The variable's old value, and the loop's counter, count and value.
  EXPECT_EQ(analysis::dump_tensors({module_of(graph)}, {}, random_inputs(graph))->size(), 4);
}

TEST(Dump, PassesOverAnUnsupportedOperatorThatNoOutputNeeds) {
  GraphBuilder b(DType::float32);
  const TensorId x = b.input({1, 4});
  const TensorId y = b.add(Op::neg, {x});
  b.add(Op::abs, {x});
  Graph graph = b.finish({y});
  const auto dumped = [&] {
    return analysis::dump_tensors({module_of(graph)}, {}, random_inputs(graph))->size();
  };
  EXPECT_EQ(dumped(), 2);
  graph.nodes.back().op = Op::foreign;
  EXPECT_EQ(dumped(), 1);
}

TEST(Verify, FollowsResizedInputs) {
  GraphBuilder b(DType::float32);
  const TensorId size = b.integers({4}, {1, 8, 8, 5});
  const TensorId larger =
      b.add(Op::transpose_conv, {size, b.constant({5, 3, 3, 2}), b.input({1, 4, 4, 2})},
            TransposeConvOptions{.padding = Padding::same(), .stride = {2, 2}});
  const TensorId mean =
      b.add(Op::mean, {larger, b.integers({2}, {1, 2})}, ReduceOptions{.keep_dims = true});
  const Graph graph = b.finish({larger, b.reshape(mean, {1, 5})});
  const ModelOptions options = {.shapes = {{"", {3, 5, 6, 2}}}};
  const Verification result = verified(graph, options, compiled(graph, options));
  EXPECT_THAT(differences(result), testing::Each(0));
  EXPECT_EQ(result.layers.identical + result.layers.close, 3);
}

}  // namespace
}  // namespace plumb::test
