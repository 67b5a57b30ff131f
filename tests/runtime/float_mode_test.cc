// Results do not depend on the floating-point mode of the thread that loads or runs a model.
#include <gtest/gtest.h>

#include <cfenv>
#include <string>
#include <vector>

#include "plumb/model.h"

namespace plumb::test {
namespace {

std::vector<std::byte> result_with_rounding(int mode, const char* name) {
  EXPECT_EQ(std::fesetround(mode), 0);
  const std::string path = std::string(PLUMB_SOURCE_DIR "/tests/models/cases/") + name;
  const Model model = *Model::load(path + "/model.tflite");
  Session session = *model.session();
  const Buffer input = session.input(0);
  // Every byte is below 0x40, so that as floats they are finite.
  for (std::size_t i = 0; i < input.size(); ++i) {
    input.data()[i] = static_cast<std::byte>(i % 4 == 3 ? 0x3f : i * 37 % 0x40);
  }
  EXPECT_TRUE(session.run());
  EXPECT_EQ(std::fegetround(), mode) << "the caller's mode was not restored";
  std::fesetround(FE_TONEAREST);
  const ConstBuffer output = session.output(0);
  return {output.data(), output.data() + output.size()};
}

TEST(FloatMode, ChangesNoResult) {
  for (const char* name : {"i8_conv_batch3", "u8_mobilenet_block", "f32_conv_dilation_same"}) {
    const std::vector<std::byte> expected = result_with_rounding(FE_TONEAREST, name);
    for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
      EXPECT_EQ(result_with_rounding(mode, name), expected) << name << " in mode " << mode;
    }
  }
}

}  // namespace
}  // namespace plumb::test
