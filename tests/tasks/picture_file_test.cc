#include "tasks/pictures/picture_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tasks/reason.h"

namespace plumb::tasks {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

// These are the files that Pillow cannot write. tests/e2e compares the others with it.

std::vector<std::uint8_t> pixels_of(const std::string& file) {
  const Outcome<DecodedPicture> decoded = decode_picture(file);
  EXPECT_TRUE(decoded) << reason(decoded);
  return decoded ? decoded->picture.pixels : std::vector<std::uint8_t>();
}

std::string words(std::initializer_list<std::int32_t> values) {
  return {reinterpret_cast<const char*>(values.begin()), 4 * values.size()};
}

std::string bmp_with_header(const std::string& header, const std::string& pixels) {
  return "BM" + words({0, 0, static_cast<int>(14 + header.size())}) + header + pixels;
}

std::string bmp(int width, int height, int bits, int encoding, const std::string& colours,
                const std::string& pixels) {
  return bmp_with_header(
      words({40, width, height, bits << 16 | 1, encoding, 0, 0, 0, 0, 0}) + colours, pixels);
}

// A bitmap's indices, row after row from the top. Its palette has index i as the red of colour i.
std::vector<int> bmp_indices(int width, int height, int bits, int encoding,
                             const std::string& pixels) {
  const std::string palette = words({0, 1 << 16, 2 << 16, 3 << 16});
  const std::vector<std::uint8_t> rgb =
      pixels_of(bmp(width, height, bits, encoding, palette, pixels));
  std::vector<int> reds;
  for (std::size_t at = 0; at < rgb.size(); at += 3) reds.push_back(rgb[at]);
  return reds;
}

TEST(Bmp, ReadsRunsOfBytes) {
  // A run, a row's end, three plain indices and their padding, a skip, a run, and the end.
  const std::string runs = "\5\1\0\0\0\3\1\2\3\0\0\2\1\1\1\2\0\1"s;
  EXPECT_THAT(bmp_indices(5, 3, 8, 1, runs),
              ElementsAreArray({0, 0, 0, 0, 2, 1, 2, 3, 0, 0, 1, 1, 1, 1, 1}));
  for (std::size_t size = 0; size < runs.size(); ++size) {
    EXPECT_EQ(reason(decode_picture(bmp(5, 3, 8, 1, words({0}), runs.substr(0, size)))),
              "the picture is truncated");
  }
}

TEST(Bmp, ReadsRunsOfNibbles) {
  EXPECT_THAT(bmp_indices(8, 1, 4, 2, "\3\x12\0\5\x32\x10\x30\0\0\1"s),
              ElementsAre(1, 2, 1, 3, 2, 1, 0, 3));
}

TEST(Bmp, KeepsRunsInsideThePicture) {
  EXPECT_THAT(bmp_indices(2, 1, 8, 1, "\xff\3\0\2\xff\xff\xff\1"s), ElementsAre(3, 3));
}

TEST(Bmp, ReadsPackedIndicesFromTheTopOrTheBottom) {
  EXPECT_THAT(bmp_indices(3, 2, 4, 0, "\x12\x30\0\0\x01\x20"s), ElementsAre(0, 1, 2, 1, 2, 3));
  EXPECT_THAT(bmp_indices(3, -2, 4, 0, "\x12\x30\0\0\x01\x20"s), ElementsAre(1, 2, 3, 0, 1, 2));
}

TEST(Bmp, ReadsMasksAndOldHeaders) {
  EXPECT_THAT(pixels_of(bmp(1, 1, 16, 0, "", "\x10\x7c"s)), ElementsAre(255, 0, 131));
  EXPECT_THAT(pixels_of(bmp(1, 1, 16, 3, words({0xf800, 0x7e0, 0x1f}), "\xe0\x07"s)),
              ElementsAre(0, 255, 0));
  EXPECT_THAT(pixels_of(bmp(1, 1, 32, 0, "", "\1\2\3\0"s)), ElementsAre(3, 2, 1));
  EXPECT_THAT(pixels_of(bmp(1, 1, 32, 0, "", "\1\2\3\4"s)), ElementsAre(3, 2, 1, 4));
  const std::string core_header = words({12, 1 << 16 | 1, 1 << 16 | 1}) + "\0\0\0\7\6\5"s;
  EXPECT_THAT(pixels_of(bmp_with_header(core_header, "\x80")), ElementsAre(5, 6, 7));
  EXPECT_THAT(reason(decode_picture(bmp(1, 1, 0, 4, "", "x"))), HasSubstr("compression 4"));
}

TEST(Netpbm, ReadsTextCommentsAndAnyMax) {
  EXPECT_THAT(pixels_of("P1\n# a comment\n3 1\n101"), ElementsAre(0, 255, 0));
  EXPECT_THAT(pixels_of("P2 3 1 15\r\n0 5\r\n15\r\n"), ElementsAre(0, 85, 255));
  EXPECT_THAT(pixels_of("P3 1#\n1 255 1 2 3"), ElementsAre(1, 2, 3));
  EXPECT_THAT(pixels_of("P5 2 1 1023\n\3\xff\1\0"s), ElementsAre(255, 64));
  EXPECT_THAT(pixels_of("P5 2 1 255\n\n "), ElementsAre('\n', ' '));
  EXPECT_THAT(pixels_of("P5 2 1 255\r\n\1\2"), ElementsAre(1, 2));
}

TEST(Netpbm, RefusesBadNumbers) {
  EXPECT_THAT(reason(decode_picture("P2 1 1 15 16"s)), HasSubstr("above the max"));
  EXPECT_THAT(reason(decode_picture("P2 1 1 0 0"s)), HasSubstr("max sample is 0"));
  EXPECT_THAT(reason(decode_picture("P2 -1 1 9 0"s)), HasSubstr("malformed"));
  EXPECT_THAT(reason(decode_picture("P2 2 1 255 100"s)), HasSubstr("truncated"));
}

}  // namespace
}  // namespace plumb::tasks
