#include "cli/option_values.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace plumb::cli {
namespace {

using testing::ElementsAre;

TEST(OptionValues, Sizes) {
  EXPECT_EQ(*parse_bytes("48000"), 48'000U);
  EXPECT_EQ(*parse_bytes("256K"), 262'144U);
  EXPECT_EQ(*parse_bytes("2 MB"), 2'000'000U);
  for (const char* text : {"", "0", "K", "1.5M", "48,000", "18446744073709551615K"}) {
    EXPECT_FALSE(parse_bytes(text)) << text;
  }
}

TEST(OptionValues, Shapes) {
  const Outcome<InputShape> named = parse_input_shape("a=b:0=[2, 96, 96]");
  EXPECT_EQ(named->input, "a=b:0");
  EXPECT_EQ(named->shape, (Shape{2, 96, 96}));
  EXPECT_EQ(parse_input_shape("1x8")->shape, (Shape{1, 8}));
  EXPECT_EQ(parse_input_shape("0x8")->shape, (Shape{0, 8}));
  for (const char* text : {"", "a=", "1xx2", "1x-1", "1x2147483648", "1x1x1x1x1x1x1x1x1"}) {
    EXPECT_FALSE(parse_input_shape(text)) << text;
  }
}

TEST(OptionValues, Means) {
  EXPECT_THAT(*parse_means("-1.5, 2,3e1"), ElementsAre(-1.5, 2, 30));
  for (const char* text : {"", "1,", "inf", "1e99", "1;2"}) EXPECT_FALSE(parse_means(text)) << text;
}

}  // namespace
}  // namespace plumb::cli
