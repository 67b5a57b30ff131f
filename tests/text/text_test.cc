#include "text/text.h"

#include <gtest/gtest.h>

namespace plumb::test {
namespace {

TEST(Text, GroupsDigits) {
  EXPECT_EQ(grouped(999), "999");
  EXPECT_EQ(grouped(-123'456), "-123,456");
  EXPECT_EQ(counted(1'505'280, "byte"), "1,505,280 bytes");
}

TEST(Text, SpellsNumbers) {
  EXPECT_EQ(concat(0.58470289, " ", 2.0, " ", 1e-7, " ", 1234567.0),
            "0.584703 2 1e-07 1.23457e+06");
  EXPECT_EQ(fixed(0.25, 3), "0.250");
  EXPECT_EQ(fixed(1e100, 0).size(), 101);
  EXPECT_EQ(percent(1, 8), "12.5%");
  EXPECT_EQ(percent(0, 0), "0.0%");
}

}  // namespace
}  // namespace plumb::test
