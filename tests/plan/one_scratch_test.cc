// The sizes are those of ONE's ScratchpadHelperLinux and ScratchpadHelperCMSISNN.
#include "plan/foreign/one_scratch.h"

#include <gtest/gtest.h>

#include "plan/foreign/exported_plan.h"
#include "support/graph_builder.h"

namespace plumb::test {
namespace {

std::int64_t scratch_of_layer(DType type, const Shape& input, const ConvShape& layer) {
  GraphBuilder b(type);
  const Graph graph = b.finish({b.conv(b.input(input), layer)});
  return plan::one_scratch_bytes(graph, graph.nodes[0]);
}

TEST(OneScratch, AConvolutionGetsTheLargerOfBothPlatforms) {
  EXPECT_EQ(scratch_of_layer(DType::float32, {1, 4, 4, 1}, {.channels = 2, .filter = 3}), 576);
  EXPECT_EQ(scratch_of_layer(DType::int8, {1, 4, 4, 32}, {.channels = 2}), 128);
}

TEST(OneScratch, ADepthwiseLayerGetsAWindowIfItTakesTheFastKernel) {
  EXPECT_EQ(scratch_of_layer(DType::int8, {1, 6, 6, 5}, {.filter = 3}), 2 * 5 * 9);
  EXPECT_EQ(scratch_of_layer(DType::int8, {2, 6, 6, 5}, {.filter = 3}), 0);
  EXPECT_EQ(scratch_of_layer(DType::int8, {1, 6, 6, 5}, {.filter = 3, .dilation = 2}), 0);
  EXPECT_EQ(scratch_of_layer(DType::int8, {1, 6, 6, 5}, {.filter = 3, .multiplier = 2}), 0);
  EXPECT_EQ(scratch_of_layer(DType::float32, {1, 6, 6, 5}, {.filter = 3}), 0);
}

TEST(OneScratch, AProductGetsAnAreaForEachOperand) {
  GraphBuilder b(DType::float32);
  const Graph graph = b.finish({b.add(Op::batch_matmul, {b.input({2, 3}), b.input({3, 4})})});
  EXPECT_EQ(plan::one_scratch_bytes(graph, graph.nodes[0]), 32 + 48);
  EXPECT_EQ(plan::one_scratch_areas(graph, graph.nodes[0]), (std::vector<std::int64_t>{0, 32}));
}

TEST(OneScratch, LiesClearOfTheTensorsThatItsOperatorUses) {
  GraphBuilder b(DType::int8);
  const TensorId depthwise = b.conv(b.input({1, 2, 2, 24}), {.filter = 3});
  const Graph graph = b.finish({b.add(Op::average_pool_2d, {depthwise})});
  const FilePlan plan = plan::make_file_plan(graph, plan::ForeignRuntime::one_interpreter)->plan;
  const std::int64_t needed[] = {2 * 24 * 9, 4 * 24};
  for (std::size_t index = 0; index < 2; ++index) {
    const Node& node = graph.nodes[index];
    const std::int64_t scratch = plan.scratch_offsets[index];
    ASSERT_NE(scratch, FilePlan::kUnplaced);
    EXPECT_EQ(plan::one_scratch_bytes(graph, node), needed[index]);
    for (const TensorId id : {node.inputs[0], node.outputs[0]}) {
      const std::int64_t begin = plan.tensor_offsets[id];
      const auto end = begin + static_cast<std::int64_t>(graph.tensors[id].bytes());
      EXPECT_TRUE(scratch + needed[index] <= begin || end <= scratch) << name_of(node.op);
    }
  }
}

}  // namespace
}  // namespace plumb::test
