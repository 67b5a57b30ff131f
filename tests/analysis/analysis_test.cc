#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "analysis/compare.h"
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

TEST(Compare, StatesTheErrorInTheUnitOfTheTolerance) {
  const auto error = [](float got, float expected) {
    return analysis::relative_error(DType::float32, bytes_of({got, -8.0F}),
                                    bytes_of({expected, -8.0F}));
  };
  EXPECT_EQ(error(3, 1), 0.25);
  EXPECT_EQ(error(NAN, NAN), 0);
  EXPECT_EQ(error(1, INFINITY), HUGE_VAL);
}

TEST(ArenaUse, CountsSharedBytesOnce) {
  Program program;
  program.steps.resize(3);
  program.allocations = {{.offset = 100, .bytes = 50, .first_step = 1, .last_step = 2},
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
  program.allocations = {{.kind = ArenaAllocation::Kind::input, .bytes = 8}, {.bytes = 8}};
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
