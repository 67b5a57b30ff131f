#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

#include "program/checker.h"
#include "support/running.h"

namespace plumb::test {
namespace {

using testing::HasSubstr;

const ModelOptions kPortable = {.target = Target::portable};
const ModelOptions kFrugal = {.target = Target::portable, .prefer = Preference::memory};
const ModelOptions kFromFile = {.target = Target::portable, .plan = PlanSource::file};

std::size_t arena_of(const Graph& graph, const ModelOptions& options) {
  const SharedModel model = compiled(graph, options);
  expect_outputs(model, graph, unplanned_outputs(graph));
  return model->program.arena_bytes;
}

// Its narrow tensors take 4,096 bytes and its wide ones 24,576.
Graph residual_block() {
  GraphBuilder b(DType::int8);
  return b.finish({b.residual(b.input({1, 32, 16, 8}), 6)});
}

TEST(Placement, ElementwiseWorkAndReshapesNeedNoRoom) {
  GraphBuilder b(DType::int8);
  const TensorId x = b.add(Op::relu, {b.input({1, 8, 8, 16})});
  const Graph graph = b.finish({b.reshape(b.add(Op::add, {x, x}), {1024})});
  EXPECT_EQ(arena_of(graph, kPortable), 1024);
  EXPECT_EQ(arena_of(graph, {.target = Target::portable, .keep_inputs = true}), 2048);
}

TEST(Placement, DepthwiseOverwritesItsInput) {
  GraphBuilder b(DType::int8);
  const Graph graph = b.finish({b.conv(b.input({1, 64, 16, 16}), {.filter = 3})});
  EXPECT_LT(arena_of(graph, kPortable), 16384 * 3 / 2);
  EXPECT_LT(arena_of(graph, kFrugal), 16384 * 9 / 8);
}

TEST(Placement, FinishesOneBranchBeforeTheNext) {
  GraphBuilder b(DType::int8);
  const TensorId x = b.input({1, 1, 64, 1});
  const TensorId left = b.conv(x, {256});
  const TensorId right = b.conv(x, {256});
  const Graph graph = b.finish({b.add(Op::add, {b.conv(left, {1}), b.conv(right, {1})})});
  EXPECT_LT(arena_of(graph, kPortable), 16384 * 3 / 2);
}

TEST(Placement, HoldsHundredsOfTensorsThatAreAliveAtOnce) {
  GraphBuilder b(DType::int8);
  std::vector<TensorId> outputs = {b.input({1, 2, 2, 2})};
  for (int i = 0; i < 300; ++i) outputs.push_back(b.conv(outputs.back(), {2}));
  EXPECT_LT(arena_of(b.finish(outputs), kFrugal), 4096);
}

TEST(Streaming, NeverHoldsAWideTensorAndComputesNoRowTwice) {
  const Graph graph = residual_block();
  EXPECT_LT(arena_of(graph, kFrugal), 10000);
  const SharedModel model = compiled(graph, kFrugal);
  ASSERT_EQ(model->program.steps.size(), 1);
  int rows = 0;
  for (const RowCall call : model->program.steps[0].schedules[0]) rows += call.rows;
  EXPECT_EQ(rows, 4 * 32);
}

TEST(Streaming, KeepsWholeOnlyTheTensorUnderAMean) {
  GraphBuilder b(DType::int8);
  const TensorId x = b.input({1, 32, 16, 8});
  const TensorId wide = b.conv(b.conv(x, {48}), {.filter = 3});
  const TensorId mean =
      b.add(Op::mean, {wide, b.integers({2}, {1, 2})}, ReduceOptions{.keep_dims = true});
  const TensorId excited = b.add(Op::mul, {wide, b.conv(b.conv(mean, {8}), {48})});
  const Graph graph = b.finish({b.add(Op::add, {x, b.conv(excited, {8})})});
  EXPECT_LT(arena_of(graph, kFrugal), 24576 + 2 * 4096);
}

TEST(Streaming, LeavesAloneWhatIsBelowThePeak) {
  GraphBuilder b(DType::int8);
  const TensorId small = b.conv(b.residual(b.input({1, 32, 16, 8}), 6), {2, 3, 4});
  const SharedModel model = compiled(b.finish({b.residual(small, 2)}), kFrugal);
  EXPECT_TRUE(model->program.steps.front().is_chain());
  EXPECT_FALSE(model->program.steps.back().is_chain());
}

TEST(ArenaLimit, StreamsOnlyIfItMustAndStatesTheLeast) {
  const Graph graph = residual_block();
  const std::size_t smallest = arena_of(graph, kFrugal);
  ModelOptions options = kPortable;
  options.arena_limit = 1 << 20;
  EXPECT_EQ(arena_of(graph, options), arena_of(graph, kPortable));
  options.arena_limit = smallest - 1;
  EXPECT_THAT(refusal_of(graph, options), HasSubstr("needs " + std::to_string(smallest)));
}

TEST(SpeedChains, KeepLargeTensorsInRingsWithABandPerThread) {
  const Target target = compiled(residual_block())->program.target;
  if (target == Target::portable) GTEST_SKIP();
  EXPECT_EQ(compiled(residual_block())->program.steps.size(), 4);
  GraphBuilder b(DType::float32);
  const Graph graph = b.finish({b.residual(b.input({1, 400, 64, 4}), 6)});
  const Tensors expected = unplanned_outputs(graph);
  for (const int threads : {1, 2, 3}) {
    const SharedModel model = compiled(graph, {.threads = threads, .target = target});
    EXPECT_GE(model->program.steps[0].layer_count, 3);
    EXPECT_EQ(model->program.steps[0].parts, threads);
    expect_outputs(model, graph, expected);
  }
}

std::int32_t most_rows_in_a_call(const Step& chain) {
  return std::ranges::max(chain.schedules[0], {}, &RowCall::rows).rows;
}

TEST(SpeedChains, FollowTheCachesOfTheTarget) {
  const auto first_step = [](const Shape& input, Target target) {
    GraphBuilder b(DType::float32);
    return compiled(b.finish({b.residual(b.input(input), 6)}), {.target = target})
        ->program.steps[0];
  };
  // Its wide tensors take 288 KiB each, so two fit in half of Alder Lake's cache, but not in Zen's.
  EXPECT_FALSE(first_step({1, 48, 64, 4}, Target::avxvnni).is_chain());
  EXPECT_TRUE(first_step({1, 48, 64, 4}, Target::avx2).is_chain());
  // Here one row of them takes 30 KiB.
  EXPECT_EQ(most_rows_in_a_call(first_step({1, 64, 320, 4}, Target::avxvnni)), 8);
  EXPECT_LT(most_rows_in_a_call(first_step({1, 64, 320, 4}, Target::avx2)), 8);
}

TEST(SpeedChains, TakeABatchPictureByPicture) {
  constexpr std::int32_t kImages = 64;
  constexpr std::size_t kNarrowBytes = std::size_t{16} * 16 * 8 * 4;
  constexpr std::size_t kWideBytes = 6 * kNarrowBytes;
  GraphBuilder b(DType::float32);
  TensorId x = b.input({kImages, 16, 16, 8});
  for (int block = 0; block < 4; ++block) x = b.residual(x, 6);
  const Graph graph = b.finish({x});
  const Target target = compiled(residual_block())->program.target;
  if (target == Target::portable) GTEST_SKIP();
  const SharedModel model = compiled(graph, {.target = target});
  ASSERT_EQ(model->program.steps.size(), 1);
  EXPECT_EQ(model->program.steps[0].schedules[0].size(), model->program.layers.size());
  // Beside the input and the output, there is room for one block of one picture, and for scratch.
  EXPECT_LT(model->program.arena_bytes, 2 * kImages * kNarrowBytes + 4 * kWideBytes);
  expect_outputs(model, graph, unplanned_outputs(graph));
}

TEST(FilePlans, AreObeyedOrRefusedWithTheReason) {
  const Graph graph = residual_block();
  FilePlan plan = spacious_plan(graph);
  for (std::int64_t& offset : plan.tensor_offsets) offset += offset < 0 ? 0 : 3;
  const SharedModel model = compiled(graph, kFromFile, plan);
  EXPECT_EQ(model->program.entry_points[0].output_offsets[0],
            plan.tensor_offsets[graph.outputs[0]]);
  EXPECT_EQ(compiled(graph, {}, plan)->program.file_arena_bytes, 3 + 3 * 4096 + 2 * 24576);
  expect_outputs(model, graph, unplanned_outputs(graph));

  EXPECT_THAT(refusal_of(graph, kFromFile), HasSubstr("no memory plan"));
  FilePlan overlapping = plan;
  overlapping.tensor_offsets[graph.nodes[2].outputs[0]] = 0;
  EXPECT_THAT(refusal_of(graph, kFromFile, overlapping), HasSubstr("tensor 0 is needed, but"));
  FilePlan backwards = plan;
  std::ranges::reverse(backwards.order);
  EXPECT_THAT(refusal_of(graph, kFromFile, backwards), HasSubstr("has not been written"));
}

TEST(FilePlans, PutScratchWhereTheySayIfItFitsAndElseAbove) {
  GraphBuilder b(DType::int8);
  const Graph graph = b.finish({b.conv(b.input({1, 8, 8, 4}), {4, 3})});
  const auto scratch_offset = [&](std::int64_t wish) {
    FilePlan plan = spacious_plan(graph);
    plan.tensor_offsets[graph.outputs[0]] = 100'000;
    plan.scratch_offsets = {wish};
    // This target's kernel needs scratch, on whatever machine it is planned.
    const SharedModel model =
        compiled(graph, {.target = Target::avx2, .plan = PlanSource::file}, plan);
    EXPECT_GT(model->program.layers[0].scratch_bytes, 8);
    return model->program.layers[0].scratch.offset;
  };
  EXPECT_EQ(scratch_offset(1000), 1000);
  EXPECT_GE(scratch_offset(100'000 - 8), 100'000 + 256);
  EXPECT_GE(scratch_offset(FilePlan::kUnplaced), 100'000 + 256);
}

// What the checker says of a sound Program after `damage`.
std::string verdict(const ModelOptions& options, const std::function<void(Program&)>& damage) {
  GraphBuilder b(DType::float32);
  auto model =
      runtime::compile({module_of(b.finish({b.residual(b.input({1, 32, 16, 8}), 6)}))}, options);
  EXPECT_TRUE(check_program(model->program));
  damage(model->program);
  const Status status = check_program(model->program);
  return status ? "" : status.error().message();
}

TEST(Checker, CatchesBadPlacement) {
  EXPECT_THAT(verdict(kPortable, [](Program& p) { p.arena_bytes -= 64; }),
              HasSubstr("outside an arena"));
  EXPECT_THAT(verdict(kPortable, [](Program& p) { p.layers[0].outputs[0].offset += 2; }),
              HasSubstr("not aligned"));
  EXPECT_THAT(
      verdict(kPortable, [](Program& p) { p.layers[2].outputs[0] = p.layers[2].inputs[0]; }),
      HasSubstr("still being read"));
  EXPECT_THAT(verdict(kPortable, [](Program& p) { p.keeps_inputs = true; }),
              HasSubstr("input to keep"));
}

TEST(Checker, CatchesBadChains) {
  const auto shorten_ring = [](Program& p) {
    p.layers[1].inputs[0].ring_rows = --p.layers[0].outputs[0].ring_rows;
  };
  EXPECT_THAT(verdict(kFrugal, shorten_ring), HasSubstr("is needed"));
  EXPECT_THAT(verdict(kFrugal, [](Program& p) { p.steps[0].schedules[0].pop_back(); }),
              HasSubstr("is an output"));
  EXPECT_THAT(verdict(kFrugal,
                      [](Program& p) {
                        p.steps[0].schedules[0][0] = {0, 2, 2};
                      }),
              HasSubstr("wrap"));
  const auto race = [](Program& p) {
    p.steps[0].schedules.push_back({p.steps[0].schedules[0][0]});
    p.steps[0].parts = 2;
  };
  ModelOptions keeping = kFrugal;
  keeping.keep_inputs = true;
  EXPECT_THAT(verdict(keeping, race), HasSubstr("one thread writes"));
}

TEST(SpeedChains, HoldOnlyAFewRowsOfScoresForArgMax) {
  constexpr std::int32_t kSide = 400;
  constexpr std::int32_t kClasses = 32;
  GraphBuilder b(DType::int8);
  const TensorId scores = b.conv(b.input({1, kSide, kSide, 1}), {kClasses});
  const Graph graph =
      b.finish({b.compute(Op::arg_max, {scores, b.integers({}, {3})}, DType::int32)});
  const std::size_t input_and_output = std::size_t{kSide} * kSide * (1 + sizeof(std::int32_t));
  const std::size_t row = std::size_t{kSide} * kClasses;
  EXPECT_LT(compiled(graph, {.target = Target::avx2})->program.arena_bytes,
            input_and_output + 16 * row);
}

}  // namespace
}  // namespace plumb::test
