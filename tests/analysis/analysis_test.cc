#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "analysis/runner.h"
#include "analysis/verify.h"
#include "cli/report/arena_chart.h"

namespace plumb::test {
namespace {

template <class T>
runtime::Bytes bytes_of(std::initializer_list<T> values) {
  runtime::Bytes bytes(values.size() * sizeof(T));
  std::memcpy(bytes.data(), values.begin(), bytes.size());
  return bytes;
}

TEST(Compare, IntegersMustBeEqual) {
  constexpr std::int64_t kBig = std::int64_t{1} << 60;
  const auto difference = analysis::compare(DType::int64, bytes_of<std::int64_t>({1, 5, kBig}),
                                            bytes_of<std::int64_t>({1, 6, kBig + 1}));
  ASSERT_TRUE(difference);
  EXPECT_THAT(*difference, testing::FieldsAre(2, 1, 5, 6));
}

TEST(Compare, FloatsMayDifferByAShareOfTheLargestFiniteValue) {
  const auto agrees = [](float got, float expected, float largest) {
    return !analysis::compare(DType::float32, bytes_of({got, largest}),
                              bytes_of({expected, largest}));
  };
  EXPECT_TRUE(agrees(0.00009F, 0, 0.5F));
  EXPECT_FALSE(agrees(0.00011F, 0, 0.5F));
  EXPECT_TRUE(agrees(0.009F, 0, -100));
  EXPECT_FALSE(agrees(1, 0, INFINITY));
  EXPECT_FALSE(agrees(NAN, 0, 1));
  EXPECT_TRUE(agrees(NAN, -NAN, 1));
}

// `first` of a float input, then a cast to int32.
formats::ModelFile ending_in_a_cast(Op first) {
  Graph graph = {.inputs = {0}, .outputs = {2}};
  graph.tensors = {
      {"x", DType::float32, {3}}, {"y", DType::float32, {3}}, {"z", DType::int32, {3}}};
  graph.nodes = {{.op = first, .inputs = {0}, .outputs = {1}, .file_index = 0},
                 {.op = Op::cast, .inputs = {1}, .outputs = {2}, .file_index = 1}};
  return {graph};
}

// Verifies a model that computes `compiled` where its file says `stated`.
analysis::Verification verify_impostor(Op stated, Op compiled) {
  const runtime::SharedModel model = *analysis::compile_shared(ending_in_a_cast(compiled), {});
  return *analysis::verify(ending_in_a_cast(stated), {}, model,
                           std::vector<runtime::Bytes>{bytes_of({-2.0F, 3.0F, 4.0F})});
}

TEST(Verify, NamesTheFirstDifference) {
  const analysis::Verification result = verify_impostor(Op::abs, Op::neg);
  EXPECT_EQ(result.layers.identical, 2);
  ASSERT_TRUE(result.fused.first);
  EXPECT_EQ(result.fused.first->info.name, "z");
  EXPECT_EQ(result.fused.first->op_index, 1);
  EXPECT_THAT(result.fused.first->difference, testing::FieldsAre(2, 1, -3, 3));
}

TEST(Verify, ExcusesAnIntegerMadeFromAnInexactFloat) {
  const analysis::Verification result = verify_impostor(Op::exp, Op::neg);
  EXPECT_EQ(result.fused.excused, 1);
  EXPECT_FALSE(result.fused.first);
}

TEST(ArenaUse, CountsSharedBytesOnce) {
  Program program;
  program.steps.resize(3);
  program.blocks = {{.offset = 100, .bytes = 50, .first_step = 1, .last_step = 2},
                    {.offset = 0, .bytes = 40, .first_step = 0, .last_step = 1},
                    {.offset = 10, .bytes = 20, .first_step = 1, .last_step = 1},
                    {.offset = 30, .bytes = 20, .first_step = 1, .last_step = 1}};
  const cli::ArenaUse use = cli::arena_use(program);
  EXPECT_THAT(use.bytes, testing::ElementsAre(40, 100, 50));
  EXPECT_EQ(use.peak_step, 1U);
}

TEST(ArenaChart, DrawsAnInputOverWhatOverwritesIt) {
  Program program = {.arena_bytes = 8};
  program.steps.resize(1);
  program.layers.resize(1);
  program.blocks = {{.kind = ArenaBlock::Kind::input, .bytes = 8}, {.bytes = 8}};
  EXPECT_THAT(cli::Html::page("", "", cli::arena_chart(program, cli::arena_use(program))),
              testing::ContainsRegex(R"(<rect class="activation".*<rect class="input")"));
}

TEST(Html, EscapesTextAndAttributes) {
  const cli::Html link = cli::Html::element("a", {{"title", "\"x\""}}, cli::Html("<b>") + "&");
  EXPECT_THAT(cli::Html::page("", "", link),
              testing::HasSubstr(R"(<a title="&#34;x&#34;">&#60;b&#62;&#38;</a>)"));
}

}  // namespace
}  // namespace plumb::test
