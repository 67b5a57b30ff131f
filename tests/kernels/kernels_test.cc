// Every target's arithmetic kernels against the reference, on seeded random nodes.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "core/bytes.h"
#include "core/dtype.h"
#include "core/target.h"
#include "kernels/one_node.h"

namespace plumb::test {
namespace {

using enum DType;

constexpr int kRounds = 150;

// Each test makes nodes of one family, and checks which kernels they reached.
class Arithmetic : public ::testing::Test {
 protected:
  // Widths on both sides of every vector's, and rows that outgrow a spelled-out pattern.
  Shape random_shape() {
    const std::int32_t channels =
        random_.percent(85) ? random_.between(1, 70) : random_.one_of({16, 64, 128, 129, 600});
    const std::int32_t most = channels > 70 ? 2 : 6;
    Shape shape;
    for (int axis = random_.percent(70) ? 3 : random_.between(0, 5); axis > 0; --axis) {
      shape.push_back(random_.between(1, axis > 2 ? 2 : most));
    }
    shape.push_back(channels);
    return shape;
  }

  // Powers of two put results exactly between steps.
  Tensor random_tensor(DType type, const Shape& shape = {}, float span = 8) {
    Tensor tensor = {.type = type, .shape = shape};
    if (!is_quantized(type)) return tensor;
    const IntegerRange range = range_of(type);
    const float exponent = 2 * random_.signed_unit();
    const float scale = span * std::exp2(round_scales_ ? std::round(exponent) : exponent) /
                        static_cast<float>(range.max - range.min + 1);
    tensor.quant = {{scale}, {type == int16 ? 0 : random_.between(range.min, range.max)}};
    return tensor;
  }

  void add_random_input(OneNode& node, const Tensor& tensor, bool is_constant = false) {
    Bytes value(tensor.bytes());
    random_.fill(value);
    for (std::int64_t i = 0; tensor.type == float32 && i < tensor.shape.elements(); ++i) {
      store(value.data(), i, 8 * random_.signed_unit() * random_.signed_unit());
    }
    node.add_input(tensor, value, is_constant);
  }

  Activation random_activation() {
    return random_.one_of({Activation::none(), Activation::none(), Activation::relu(),
                           Activation::relu6(), Activation::relu_n1_to_1()});
  }

  // `tolerance` is for floats, as a share of max(1, magnitude).
  void check(OneNode& node, const Tensor& output, float tolerance = 0) {
    ASSERT_EQ(node.set_output(output), "");
    const Bytes expected = node.run(node.lower(Target::reference), random_);
    for (const Target target : kTargets) {
      if (target == Target::host || !runs_here(target)) continue;
      const ops::Task task = node.lower(target);
      const std::string name = task.kernel.name;
      SCOPED_TRACE(name + " in round " + std::to_string(round_));
      reached_.insert(name.substr(name.rfind(':') + 1));
      const Bytes whole = node.run(task, random_);
      expect_near(whole, expected, output.type == float32 ? tolerance : 0);
      if (task.elementwise) expect_near(node.run(task, random_, true), whole, 0);
      if (!task.row_windows.empty()) expect_near(node.run_through_rings(task, random_), whole, 0);
    }
  }

  bool next_round() {
    round_scales_ = random_.percent(25);
    return !HasFailure() && ++round_ <= kRounds;
  }

  void expect_reached(std::initializer_list<const char*> kernels) const {
    for (const char* kernel : kernels) EXPECT_TRUE(reached_.contains(kernel)) << kernel;
  }

  Random random_ = Random(1);

 private:
  static void expect_near(const Bytes& got, const Bytes& expected, float tolerance) {
    ASSERT_EQ(got.size(), expected.size());
    if (std::memcmp(got.data(), expected.data(), got.size()) == 0) return;
    ASSERT_GT(tolerance, 0) << "byte " << std::ranges::mismatch(got, expected).in1 - got.begin()
                            << " of " << got.size() << " differs";
    for (std::size_t i = 0; i < got.size() / sizeof(float); ++i) {
      const auto value = load<float>(expected.data(), i);
      ASSERT_NEAR(load<float>(got.data(), i), value, tolerance * std::max(1.0F, std::abs(value)));
    }
  }

  std::set<std::string> reached_;
  int round_ = 0;
  bool round_scales_ = false;
};

TEST_F(Arithmetic, BinaryOperatorsBroadcast) {
  while (next_round()) {
    const Op op = random_.one_of({Op::add, Op::add, Op::sub, Op::mul, Op::mul, Op::div, Op::maximum,
                                  Op::minimum, Op::prelu, Op::squared_difference});
    const DType type = op == Op::div                  ? float32
                       : op == Op::squared_difference ? random_.one_of({float32, int8})
                       : op == Op::prelu              ? random_.one_of({float32, int8, uint8})
                                         : random_.one_of({float32, int8, uint8, int16});
    OneNode node(op);
    if (op == Op::add || op == Op::mul) node.options().activation = random_activation();
    const Shape full = random_shape();
    const int narrow_input = random_.between(0, 1);
    for (int input = 0; input < 2; ++input) {
      const int repeats = input == narrow_input ? random_.one_of({0, 50, 80, 100}) : 5;
      Shape shape = full;
      for (int axis = 0; axis < full.rank(); ++axis) {
        if (random_.percent(axis + 1 == full.rank() ? repeats / 3 : repeats)) shape[axis] = 1;
      }
      if (input == narrow_input && random_.percent(10)) shape = {};
      add_random_input(node, random_tensor(type, shape), random_.percent(50));
    }
    check(node, random_tensor(type, {}, 16));
  }
  expect_reached({"linear_sum_8bit", "add_quantized", "mul_8bit", "lookup_8bit", "binary_float"});
}

TEST_F(Arithmetic, SumsAgreeOnEveryPairOfBytes) {
  Bytes every_byte(256);
  for (int i = 0; i < 256; ++i) every_byte[i] = static_cast<std::byte>(i);
  for (int round = 0; round < 12 && next_round(); ++round) {
    const DType type = random_.one_of({int8, uint8});
    OneNode node(random_.one_of({Op::add, Op::sub}));
    node.options().activation = random_activation();
    node.add_input(random_tensor(type, {256, 1}), every_byte);
    node.add_input(random_tensor(type, {256}), every_byte);
    check(node, random_tensor(type, {}, random_.one_of({1.0F, 16.0F, 200.0F})));
  }
  expect_reached({"linear_sum_8bit"});
}

TEST_F(Arithmetic, FloatFunctions) {
  while (next_round()) {
    const bool is_exact = random_.percent(50);
    OneNode node(is_exact ? random_.one_of({Op::abs, Op::hard_swish, Op::leaky_relu, Op::neg,
                                            Op::relu, Op::relu6, Op::rsqrt, Op::sqrt, Op::square})
                          : random_.one_of({Op::elu, Op::exp, Op::gelu, Op::logistic, Op::tanh}));
    node.options().alpha = random_.signed_unit();
    node.options().approximate = random_.percent(50);
    add_random_input(node, random_tensor(float32, random_shape()));
    check(node, random_tensor(float32), is_exact ? 0 : 1e-6F);
  }
  expect_reached({"function_float", "clamp_float"});
}

TEST_F(Arithmetic, QuantizedFunctions) {
  while (next_round()) {
    OneNode node(random_.one_of({Op::relu, Op::relu6, Op::leaky_relu}));
    node.options().alpha = 2 * random_.signed_unit();
    const Tensor input = random_tensor(random_.one_of({int8, uint8, int16}), random_shape());
    add_random_input(node, input);
    check(node, random_.percent(30) ? input : random_tensor(input.type));
  }
  expect_reached({"lookup_8bit", "requantize"});
}

TEST_F(Arithmetic, Conversions) {
  while (next_round()) {
    const Op op = random_.one_of({Op::quantize, Op::quantize, Op::dequantize, Op::cast});
    OneNode node(op);
    const DType real = op == Op::quantize ? float32 : float16;
    const Tensor input = random_tensor(random_.one_of({real, int8, uint8, int16}), random_shape());
    if (input.type == float16) {
      // A NaN may keep its payload or lose it.
      Bytes value(input.bytes());
      random_.fill(value);
      for (std::size_t i = 1; i < value.size(); i += 2) value[i] &= std::byte{0xfb};
      node.add_input(input, value);
    } else {
      add_random_input(node, input);
    }
    check(node, random_tensor(op == Op::quantize ? random_.one_of({int8, uint8, int16}) : float32));
  }
  expect_reached({"quantize", "dequantize", "requantize", "cast"});
}

TEST_F(Arithmetic, Pooling) {
  while (next_round()) {
    const Op op = random_.one_of({Op::average_pool_2d, Op::max_pool_2d});
    OneNode node(op);
    const Shape shape = {random_.between(1, 2), random_.between(1, 7), random_.between(1, 6),
                         random_.between(1, random_.one_of({5, 20, 80}))};
    Options& options = node.options();
    options.filter = {random_.between(1, shape[1]), random_.between(1, shape[2])};
    options.stride = {random_.between(1, 3), random_.between(1, 3)};
    options.padding = random_.one_of({Padding::same(), Padding::valid()});
    options.activation = random_activation();
    const Tensor input = random_tensor(random_.one_of({float32, int8, uint8, int16}), shape);
    add_random_input(node, input);
    check(node, input, op == Op::max_pool_2d ? 0 : 2e-6F);
  }
  expect_reached({"average_pool_8bit", "max_pool_8bit", "average_pool_float"});
}

TEST_F(Arithmetic, Reductions) {
  while (next_round()) {
    const Op op = random_.one_of({Op::mean, Op::mean, Op::sum, Op::reduce_max});
    OneNode node(op);
    const Tensor input = random_tensor(random_.one_of({float32, int8, uint8}), random_shape());
    add_random_input(node, input);
    const std::int32_t first = random_.between(0, input.shape.rank() - 1);
    Bytes axes(2 * sizeof first);
    store(axes.data(), 0, first);
    store(axes.data(), 1, std::min(first + random_.between(0, 2), input.shape.rank() - 1));
    node.add_input({.type = int32, .shape = {2}}, axes, true);
    check(node, op == Op::reduce_max ? input : random_tensor(input.type), 2e-6F);
  }
  expect_reached({"scaled_sum_8bit", "sum_quantized", "max_pool_8bit", "average_pool_float"});
}

TEST_F(Arithmetic, Extremes) {
  while (next_round()) {
    OneNode node(random_.one_of({Op::arg_max, Op::arg_min}));
    const Tensor input =
        random_tensor(random_.one_of({float32, int8, uint8, int16}), random_shape());
    Bytes value(input.bytes());
    random_.fill(value);
    const float nan = std::numeric_limits<float>::quiet_NaN();
    for (std::int64_t i = 0; input.type == float32 && i < input.shape.elements(); ++i) {
      store(value.data(), i, random_.percent(5) ? nan : std::round(9 * random_.signed_unit()));
    }
    node.add_input(input, value);
    Bytes axis(sizeof(std::int32_t));
    store<std::int32_t>(axis.data(), 0, random_.percent(85) ? -1 : 0);
    node.add_input({.type = int32}, axis, true);
    check(node, {.type = random_.one_of({int32, int64})});
  }
  expect_reached({"arg_extreme"});
}

TEST_F(Arithmetic, Transpositions) {
  while (next_round()) {
    OneNode node(Op::transpose);
    const Shape shape = {random_.between(2, 3), random_.between(2, 40), random_.between(2, 70)};
    const Tensor input = random_tensor(random_.one_of({float32, int8, int16}), shape);
    add_random_input(node, input);
    std::int32_t order[] = {0, 1, 2};
    std::swap(order[2], order[random_.between(0, 1)]);
    if (random_.percent(30)) std::swap(order[0], order[1]);
    const auto bytes = std::as_bytes(std::span(order));
    node.add_input({.type = int32, .shape = {3}}, {bytes.begin(), bytes.end()}, true);
    check(node, input);
  }
  expect_reached({"strided_copy"});
  if (resolve(Target::host) != Target::portable) expect_reached({"transposing_copy"});
}

TEST_F(Arithmetic, Softmax) {
  while (next_round()) {
    OneNode node(Op::softmax);
    node.options().beta = random_.one_of({1.0F, 0.01F, 5.0F});
    const DType type = random_.one_of({float32, int8, uint8});
    add_random_input(node, random_tensor(type, random_shape()));
    Tensor output = {.type = type};
    if (type != float32) output.quant = {{1.0F / 256}, {range_of(type).min}};
    check(node, output, 2e-6F);
  }
  expect_reached({"softmax_8bit", "softmax_float"});
}

}  // namespace
}  // namespace plumb::test
