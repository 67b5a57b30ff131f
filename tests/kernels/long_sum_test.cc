// Quantized sums too long for 32 bits, where TFLite's reference overflows.
#include <gtest/gtest.h>

#include "core/bytes.h"
#include "kernels/one_node.h"

namespace plumb::test {
namespace {

std::int16_t reduce_equal_values(Op op, std::int16_t value, float output_scale) {
  constexpr std::int32_t kCount = 200'000;
  Bytes values(kCount * sizeof value);
  for (std::int32_t i = 0; i < kCount; ++i) store(values.data(), i, value);
  OneNode node(op);
  node.add_input({.type = DType::int16, .shape = {kCount}, .quant = {{1}, {0}}}, values);
  node.add_input({.type = DType::int32, .shape = {1}}, Bytes(sizeof(std::int32_t)), true);
  node.set_output({.type = DType::int16, .quant = {{output_scale}, {0}}});
  Random random(1);
  return load<std::int16_t>(node.run(node.lower(Target::host), Operands::apart, random).data());
}

TEST(LongSum, Saturates) {
  EXPECT_EQ(reduce_equal_values(Op::sum, 30000, 1), 32767);
  EXPECT_EQ(reduce_equal_values(Op::sum, -30000, 1), -32768);
  EXPECT_EQ(reduce_equal_values(Op::sum, 10, 0.001F), 32767);
}

TEST(LongSum, IsRightWhereTheOutputHasRoom) {
  EXPECT_EQ(reduce_equal_values(Op::sum, 30000, 1e6F), 6000);
  EXPECT_EQ(reduce_equal_values(Op::mean, -30000, 1), -30000);
}

}  // namespace
}  // namespace plumb::test
