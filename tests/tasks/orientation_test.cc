#include "tasks/pictures/orientation.h"

#include <gtest/gtest.h>

#include <string>

namespace plumb::tasks {
namespace {

using namespace std::string_literals;

TEST(Exif, ReadsBothByteOrdersAndWidths) {
  EXPECT_EQ(exif_orientation("Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0"s), 6);
  EXPECT_EQ(exif_orientation("MM\0*\0\0\0\10\0\1\1\22\0\4\0\0\0\1\0\0\0\5"s), 5);
  EXPECT_EQ(exif_orientation("II*\0\10\0\0\0\1\0\22\1\3\0\1\0\0\0\10\0\0\0"s), 8);
}

TEST(Exif, SaysNothingIfDamaged) {
  const std::string whole = "MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6"s;
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(exif_orientation(whole.substr(0, size))) << size;
  }
  EXPECT_FALSE(exif_orientation("MM\0*\377\377\377\377"s));
  EXPECT_FALSE(exif_orientation("MM\0*\0\0\0\10\377\377\1\22\0\3\0\0\0\1\0\11"s));
}

TEST(Xmp, ReadsOnlyAValidOrientation) {
  EXPECT_EQ(xmp_orientation("<a tiff:Orientation = '8'/>"), 8);
  EXPECT_FALSE(xmp_orientation("<a tiff:Orientation='12'/>"));
  EXPECT_FALSE(xmp_orientation("<a tiff:Orientation"));
}

}  // namespace
}  // namespace plumb::tasks
