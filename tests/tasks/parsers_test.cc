// The parsers, on what no library would write. tests/e2e has the everyday files.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tasks/classes/data_set.h"
#include "tasks/classes/labels.h"
#include "tasks/inputs/npy.h"
#include "tasks/pictures/exif.h"

namespace plumb::tasks {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Names = std::vector<std::string>;

template <class T>
std::string reason(const Outcome<T>& outcome) {
  return outcome ? "accepted" : outcome.error().message();
}

std::string npy_file(const std::string& header, std::size_t data_bytes) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header +
         std::string(data_bytes, '\0');
}

std::string npy_of_shape(const std::string& shape, std::size_t data_bytes) {
  return npy_file("{'descr': '<i2', 'fortran_order': True, 'shape': " + shape + "}", data_bytes);
}

TEST(Npy, ReadsOtherWritersHeaders) {
  const Outcome<Array> array =
      decode_npy(npy_file(R"({"shape":(2L, 3L),"fortran_order":False,"descr":"=u2"})", 12));
  ASSERT_TRUE(array) << reason(array);
  EXPECT_EQ(array->shape, (Shape{2, 3}));
  EXPECT_EQ(array->type.name(), "uint16");
}

TEST(Npy, RefusesEveryTruncation) {
  const runtime::Bytes whole = encode_npy(DType::int16, {2, 3}, runtime::Bytes(12));
  ASSERT_TRUE(decode_npy(whole));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(decode_npy(runtime::Bytes(whole.data(), whole.data() + size))) << size;
  }
}

TEST(Npy, RefusesShapesThatLie) {
  for (const char* shape : {"(-1,)", "(3,,1)", "(4294967299,)", "(1,1,1,1,1,1,1,1,3)", "(3", "3",
                            "(2147483647, 2147483647, 2147483647)", "(4,)"}) {
    EXPECT_FALSE(decode_npy(npy_of_shape(shape, 6))) << shape;
  }
  EXPECT_TRUE(decode_npy(npy_of_shape("(3,)", 6)));
  EXPECT_TRUE(decode_npy(npy_of_shape("(0, 5)", 0)));
}

TEST(Npy, RefusesAnIncompleteHeader) {
  EXPECT_THAT(reason(decode_npy(npy_file("{'shape': (), }", 1))), HasSubstr("element type"));
  EXPECT_THAT(reason(decode_npy(npy_file("{'descr': 'i1', 'shape': ()}", 1))),
              HasSubstr("Fortran"));
}

std::string jpeg_with(const std::string& tiff) {
  return "\xff\xd8\xff\xe0\0\4ab\xff\xe1\0"s + static_cast<char>(tiff.size() + 8) + "Exif\0\0"s +
         tiff;
}

TEST(Exif, ReadsBothByteOrders) {
  EXPECT_EQ(exif_orientation(jpeg_with("MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0"s)), 6);
  EXPECT_EQ(exif_orientation(jpeg_with("II*\0\10\0\0\0\1\0\22\1\3\0\1\0\0\0\10\0\0\0"s)), 8);
}

TEST(Exif, IsUprightIfDamaged) {
  const std::string whole = jpeg_with("MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6"s);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(exif_orientation(whole.substr(0, size)), 1) << size;
  }
  EXPECT_EQ(exif_orientation(jpeg_with("MM\0*\377\377\377\377"s)), 1);
  EXPECT_EQ(exif_orientation(jpeg_with("MM\0*\0\0\0\10\377\377\1\22\0\3\0\0\0\1\0\11"s)), 1);
}

Names names_in(std::string_view text, std::size_t classes) {
  const Outcome<Labels> labels = parse_labels(text, classes);
  return labels ? labels->names : Names{reason(labels)};
}

TEST(Labels, IgnoresHowTheFileWasSaved) {
  for (const char* text : {"ox\nsea lion", "ox\r\nsea lion\r\n", "ox\rsea lion\r",
                           "\xef\xbb\xbfox\nsea lion\n\n", "\n ox \n\nsea\tlion\t\n"}) {
    EXPECT_THAT(names_in(text, 2), ElementsAre("ox", "sea lion")) << text;
  }
}

TEST(Labels, AllowsForABackgroundLine) {
  for (const char* text : {"background\nox\nyak", "0 __Background__\nox\nyak", "???\nox\nyak",
                           "ox\nyak\nbackground"}) {
    EXPECT_THAT(names_in(text, 2), ElementsAre("ox", "yak")) << text;
  }
  EXPECT_THAT(names_in("ox\nyak\n", 3), ElementsAre("background", "ox", "yak"));
}

TEST(Labels, RefusesToGuess) {
  EXPECT_THAT(reason(parse_labels("emu\nox\nyak", 2)), HasSubstr("'emu', is not 'background'"));
  EXPECT_THAT(reason(parse_labels("background\nox", 3)),
              HasSubstr("2 labels, but the model has 3"));
  EXPECT_THAT(reason(parse_labels("ox\n\nyak", 3)), HasSubstr("blank lines"));
  EXPECT_THAT(reason(parse_labels("\xff\xfeo\0x\0"s, 2)), HasSubstr("UTF-16"));
  EXPECT_THAT(reason(parse_labels("\n", 1)), HasSubstr("no labels"));
}

TEST(ClassFolders, MatchAnyPartOfALabel) {
  const Names labels = {"n01 tench, Tinca tinca", "crane, bird", "crane", "3 sea lion"};
  const auto matched = match_classes(Names{"Sea_Lion", "n01", "tinca tinca", "crane"}, labels, 4);
  ASSERT_TRUE(matched) << reason(matched);
  EXPECT_THAT(matched->classes, ElementsAre(3, 0, 0, 2));
  EXPECT_THAT(reason(match_classes(Names{"ox"}, Names{"ox", "ox"}, 2)), HasSubstr("classes 0, 1"));
}

TEST(ClassFolders, NumbersAreLabelsFirstAndThenIndices) {
  EXPECT_THAT(match_classes(Names{"1", "2"}, Names{"2", "1"}, 2)->classes, ElementsAre(1, 0));
  EXPECT_THAT(match_classes(Names{"10", "2"}, {}, 11)->classes, ElementsAre(10, 2));
  EXPECT_THAT(reason(match_classes(Names{"1", "2"}, {}, 2)), HasSubstr("from 0 to 1"));
}

}  // namespace
}  // namespace plumb::tasks
