// Both memory-plan tables.
#include <gmock/gmock.h>

#include "formats/plans/keyed_table.h"
#include "formats/plans/micro_plan.h"
#include "formats/raw_model.h"
#include "plan/foreign/decode_plan.h"
#include "plan/foreign/one_plan.h"

namespace plumb::test {
namespace {

using schema::Builtin;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

FilePlan plan_of(RawModel model, std::string_view table, const std::vector<std::int32_t>& words) {
  model.metadata.push_back({std::string(table), raw_bytes(words)});
  const formats::ModelFile file = *model.read();
  return plan::decode_plan(file.plan.value(), file.graph());
}

FilePlan one_plan_of(const RawModel& model, const std::vector<std::int32_t>& words) {
  return plan_of(model, formats::kOnePlanTable, words);
}

// Entry k has the order k and the offset 100 k.
std::vector<std::int32_t> numbered_entries(int count) {
  std::vector words = {count};
  for (int key = 0; key < count; ++key) words.insert(words.end(), {key, 2, key, 100 * key});
  return words;
}

// Tensors 1 and 2 are both made from the input, and both are outputs.
RawModel two_branches() {
  return {.tensors = {{}, {}, {}}, .operators = {{}, {.outputs = {2}}}, .outputs = {1, 2}};
}

TEST(OnePlan, DecodesOffsetsAndScratch) {
  const FilePlan plan = one_plan_of(raw_convolution(), {5, 0,   2, 0, 0, 1,   2,  1, 768, 2, 2,
                                                        2, 840, 3, 3, 3, 640, 64, 4, 2,   4, 768});
  EXPECT_EQ(plan.table, "ONE_execution_plan_table");
  EXPECT_EQ(plan.problem, "");
  EXPECT_THAT(plan.order, ElementsAre(0));
  EXPECT_THAT(plan.tensor_offsets, ElementsAre(0, -1, -1, 640));
  EXPECT_THAT(plan.scratch_offsets, ElementsAre(64));
}

TEST(OnePlan, TheLastOutputIsWalkedFirst) {
  const FilePlan plan = one_plan_of(two_branches(), numbered_entries(5));
  EXPECT_THAT(plan.order, ElementsAre(1, 0));
  EXPECT_THAT(plan.tensor_offsets, ElementsAre(0, 300, 100));
}

TEST(OnePlan, ObeysTheOrder) {
  std::vector<std::int32_t> words = numbered_entries(5);
  std::swap(words[3 + 4 * 1], words[3 + 4 * 3]);
  EXPECT_THAT(one_plan_of(two_branches(), words).order, ElementsAre(0, 1));
}

TEST(OnePlan, CountsResultsPlaceholdersAndImpliedOperands) {
  const RawModel model = {.tensors = {{}, {}, {}, {}, {}, {}, {.data = RawBytes(16)}},
                          .operators = {{Builtin::SPLIT, {6, 0}, {1, 2}},
                                        {Builtin::FULLY_CONNECTED, {2, 6, -1}, {3}},
                                        {Builtin::RESHAPE, {3}, {4}},
                                        {Builtin::TRANSPOSE_CONV, {6, 4, 1}, {5}}},
                          .outputs = {5}};
  // Constant, input, SPLIT, result 2, placeholder, dense, shape, RESHAPE, result 1, placeholder,
  // TRANSPOSE_CONV, output.
  EXPECT_THAT(one_plan_of(model, numbered_entries(12)).tensor_offsets,
              ElementsAre(100, 800, 300, 500, 700, 1000, -1));
}

TEST(OnePlan, WithoutEntriesForConstantsTheWalkGivesTheOrder) {
  const FilePlan plan = one_plan_of(raw_convolution(), {2, 0, 2, 0, 128, 3, 2, 77, 0});
  EXPECT_THAT(plan.order, ElementsAre(0));
  EXPECT_THAT(plan.tensor_offsets, ElementsAre(128, -1, -1, 0));
}

TEST(OnePlan, AMalformedTableIsAProblemButNoRefusal) {
  const auto problem = [](const std::vector<std::int32_t>& words) {
    return one_plan_of({}, words).problem;
  };
  EXPECT_EQ(problem(numbered_entries(3)), "");
  EXPECT_THAT(problem({}), HasSubstr("not a whole table"));
  EXPECT_THAT(problem({1, 0}), HasSubstr("truncated"));
  EXPECT_THAT(problem({1, 0, -1, 0}), HasSubstr("truncated"));
  EXPECT_THAT(problem({2, 0, 2, 0, 0}), HasSubstr("claims 2 entries"));
  EXPECT_THAT(problem({2, 0, 2, 0, 0, 0, 2, 0, 0}), HasSubstr("key 0 twice"));
  EXPECT_THAT(problem({1, 0, 0}), HasSubstr("is empty"));
  EXPECT_THAT(problem(numbered_entries(1)), HasSubstr("no offset for tensor 1"));
  EXPECT_THAT(problem(numbered_entries(4)), HasSubstr("only 3 nodes"));
  EXPECT_THAT(problem({3, 0, 2, 0, 0, 1, 2, 3, 0, 2, 2, 2, 0}), HasSubstr("at place 3"));
}

TEST(OnePlan, EncodesEveryKeyAndGivesConstantsRoomOfTheirOwn) {
  const FilePlan plan = {.tensor_offsets = {0, -1, -1, 640}, .scratch_offsets = {64}};
  const auto encoded = plan::encode_one_plan(plan, 768, raw_convolution().read()->graph());
  EXPECT_EQ(*formats::decode_keyed_table(encoded->table),
            (formats::KeyedTable{
                {0, {0, 0}}, {1, {1, 768}}, {2, {2, 848}}, {3, {3, 640, 64}}, {4, {4, 640}}}));
  EXPECT_EQ(encoded->arena_bytes, 856);
}

TEST(OnePlan, EncodesTheGraphsOrderAndNotTheWalks) {
  const Graph graph = two_branches().read()->graph();
  const FilePlan plan = {.tensor_offsets = {0, 16, 32}, .scratch_offsets = {-1, -1}};
  const auto decoded = plan::decode_one_plan(plan::encode_one_plan(plan, 48, graph)->table, graph);
  EXPECT_THAT(decoded->order, ElementsAre(0, 1));
  EXPECT_EQ(decoded->tensor_offsets, plan.tensor_offsets);
}

TEST(OnePlan, CannotPlaceAResultThatNoOutputNeeds) {
  const RawModel model = {.tensors = {{}, {}, {}}, .operators = {{Builtin::UNPACK, {0}, {1, 2}}}};
  const FilePlan plan = {.tensor_offsets = {0, 16, 32}, .scratch_offsets = {-1}};
  EXPECT_THAT(plan::encode_one_plan(plan, 48, model.read()->graph()).error().message(),
              HasSubstr("no output needs"));
}

TEST(OnePlan, WalksAGraphDeeperThanTheStack) {
  constexpr TensorId kDepth = 100'000;
  Graph graph = {
      .tensors = std::vector<Tensor>(kDepth + 1), .nodes = {}, .inputs = {0}, .outputs = {kDepth}};
  for (TensorId id = 0; id < kDepth; ++id) graph.nodes.push_back({Op::abs, {id}, {id + 1}});
  EXPECT_THAT(plan::decode_one_plan(formats::encode_keyed_table({{kDepth + 2, {0}}}), graph)
                  .error()
                  .message(),
              HasSubstr("only 100002 nodes"));
}

TEST(MicroPlan, DecodesOffsetsButNeverPlacesAConstant) {
  const FilePlan plan =
      plan_of(raw_convolution(), formats::kMicroPlanTable, {0, 1, 4, 128, 16, -1, 0});
  EXPECT_EQ(plan.table, "OfflineMemoryAllocation");
  EXPECT_THAT(plan.order, ElementsAre(0));
  EXPECT_THAT(plan.tensor_offsets, ElementsAre(128, -1, -1, 0));
  EXPECT_THAT(plan.scratch_offsets, ElementsAre(-1));
}

TEST(MicroPlan, CountsTheTensorsOfEveryGraph) {
  EXPECT_THAT(
      plan_of({.subgraphs = 2}, formats::kMicroPlanTable, {0, 2, 4, 0, 16, 32, 48}).tensor_offsets,
      ElementsAre(0, 16));
}

TEST(MicroPlan, AMalformedTableIsAProblemButNoRefusal) {
  EXPECT_THAT(plan_of({}, formats::kMicroPlanTable, {0, 1}).problem, HasSubstr("truncated"));
  EXPECT_THAT(plan_of({}, formats::kMicroPlanTable, {0, 1, 2, 0}).problem, HasSubstr("truncated"));
  EXPECT_THAT(plan_of({}, formats::kMicroPlanTable, {0, 1, 1, 0}).problem,
              HasSubstr("is for 1 tensors"));
  EXPECT_THAT(plan_of({}, formats::kMicroPlanTable, {0, 1, 2, 0, -2}).problem,
              HasSubstr("offset -2"));
}

TEST(MicroPlan, EncodesTheTensorsThatAreWritten) {
  const std::vector<TensorId> written = {0, 2, 3};
  const std::vector<std::int32_t> words = {0, 1, 3, 32, -1, 0};
  EXPECT_THAT(formats::encode_micro_plan({.tensor_offsets = {32, 64, -1, 0}}, written),
              ::testing::ElementsAreArray(std::as_bytes(std::span(words))));
}

TEST(PlanTables, AFormatPrefersItsOwn) {
  RawModel model = {.metadata = {{std::string(formats::kOnePlanTable), {1}}}};
  EXPECT_EQ(plan_of(model, formats::kMicroPlanTable, {0}).table, formats::kMicroPlanTable);
  model.format = formats::Format::circle;
  EXPECT_EQ(plan_of(model, formats::kMicroPlanTable, {0}).table, formats::kOnePlanTable);
  EXPECT_FALSE(RawModel().read()->plan);
}

}  // namespace
}  // namespace plumb::test
