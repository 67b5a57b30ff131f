// What matrix products cost in memory and in layers. Their results are checked by the stored cases
// and by tests/kernels.
#include <gtest/gtest.h>

#include <vector>

#include "core/target.h"
#include "support/running.h"

namespace plumb::test {
namespace {

constexpr std::int32_t kWidth = 256;
constexpr std::size_t kWeights = kWidth * kWidth;

// A square matrix of int8, or of 4-bit values, with one scale.
TensorId narrow_weights(GraphBuilder& b, Encoding encoding) {
  const TensorId id = b.constant({kWidth, kWidth});
  Tensor& weights = b.tensor(id);
  Bytes values(weights.data.bytes.begin(), weights.data.bytes.begin() + kWeights);
  for (std::byte& value : values)
    value = static_cast<std::byte>(static_cast<std::int8_t>(value) >> 4);
  weights = {.type = DType::int8,
             .shape = weights.shape,
             .quant = {{1.0F / 64}, {0}},
             .data = share(values),
             .encoding = encoding};
  return id;
}

// On every target the constants are little more than `bytes`, and the results are right.
void expect_constants(const Graph& graph, std::size_t bytes) {
  const Tensors expected = unplanned_outputs(graph);
  for (const Target target : kTargets) {
    if (target == Target::opencl) continue;
    SCOPED_TRACE(name_of(target));
    const SharedModel model = compiled(graph, {.target = target});
    EXPECT_LT(model->program.constant_bytes(), bytes + bytes / 4);
    if (runs_here(target)) expect_outputs(model, graph, expected);
  }
}

TEST(ProductWeights, ArePackedOnceForUsesWithOtherScalesAndRows) {
  GraphBuilder b(DType::int8);
  const TensorId weights = narrow_weights(b, Encoding::plain);
  std::vector<TensorId> outputs;
  for (std::int32_t rows = 1; rows <= 8; ++rows) {
    Tensor input = b.activation({rows, kWidth});
    input.quant.scales[0] /= static_cast<float>(rows);
    outputs.push_back(b.add(Op::fully_connected, {b.input(input), weights}));
  }
  expect_constants(b.finish(outputs), kWeights);
}

TEST(ProductWeights, StayAsNarrowAsInTheFile) {
  for (const Encoding encoding : {Encoding::plain, Encoding::nibbles}) {
    const std::size_t bytes = encoding == Encoding::plain ? kWeights : kWeights / 2;
    for (const DType data : {DType::int8, DType::float32}) {
      GraphBuilder b(data);
      expect_constants(b.finish({b.add(Op::fully_connected,
                                       {b.input({1, kWidth}), narrow_weights(b, encoding)})}),
                       bytes);
    }
    GraphBuilder b(DType::float32);
    const TensorId real = b.add(Op::dequantize, {narrow_weights(b, encoding)});
    expect_constants(b.finish({b.add(Op::fully_connected, {b.input({1, kWidth}), real})}), bytes);
  }
}

TEST(ProductTransposes, BecomeStrides) {
  GraphBuilder b(DType::int8);
  const auto by_heads = [&](TensorId id) {
    return b.add(Op::transpose, {id, b.integers({3}, {1, 0, 2})});
  };
  const TensorId left = by_heads(b.input({5, 3, 8}));
  const TensorId right = by_heads(b.input({8, 3, 7}));
  const Graph graph = b.finish({by_heads(b.add(Op::batch_matmul, {left, right}))});
  const SharedModel model = compiled(graph);
  std::vector<table::FamilyId> families;
  for (const Layer& layer : model->program.layers) families.push_back(layer.family);
  EXPECT_EQ(families, (std::vector{table::FamilyId::pack_matrix, table::FamilyId::matmul}));
  expect_outputs(model, graph, unplanned_outputs(graph));
}

}  // namespace
}  // namespace plumb::test
