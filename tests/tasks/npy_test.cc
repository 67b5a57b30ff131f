#include "tasks/inputs/npy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tasks/reason.h"

namespace plumb::tasks {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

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

}  // namespace
}  // namespace plumb::tasks
