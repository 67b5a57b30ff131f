// What becomes of the shapes in a file when its inputs are resized.
#include <gmock/gmock.h>

#include "passes/pipeline.h"
#include "support/running.h"

namespace plumb::test {
namespace {

using testing::HasSubstr;

Shape output_shape(const Graph& graph, const Shape& input) {
  return compiled(graph, {.shapes = {{"0", input}}})->outputs[0].shape;
}

std::string refusal_at(const Graph& graph, const Shape& input) {
  return refusal_of(graph, {.shapes = {{"0", input}}});
}

Graph reshaping(const Shape& input, const Shape& new_shape) {
  GraphBuilder b(DType::float32);
  return b.finish({b.reshape(b.input(input), new_shape)});
}

TEST(Shapes, ChangeTheBatchThroughAFixedReshape) {
  GraphBuilder b(DType::int8);
  const Graph graph = b.finish({b.reshape(b.conv(b.input({1, 4, 4, 2}), {3}), {1, 48})});
  EXPECT_EQ(compiled(graph, {.shapes = {{"t0", {5, 4, 4, 2}}}})->outputs[0].shape, (Shape{5, 48}));
  EXPECT_THAT(refusal_of(graph, {.shapes = {{"", {1, 8, 4, 2}}}}), HasSubstr("RESHAPE"));
  EXPECT_THAT(refusal_of(graph, {.shapes = {{"", {4, 4, 2}}}}), HasSubstr("4 dimensions"));
  EXPECT_THAT(refusal_of(graph, {.shapes = {{"", {-1, 4, 4, 2}}}}), HasSubstr("negative"));
  EXPECT_EQ(compiled(graph, {.shapes = {{"", {0, 4, 4, 2}}}})->outputs[0].shape, (Shape{0, 48}));
  EXPECT_THAT(refusal_of(graph, {.shapes = {{"x", {1, 4, 4, 2}}}}), HasSubstr("no input 'x'"));
  EXPECT_THAT(refusal_of(graph, {.shapes = {{"", {1 << 30, 4, 4, 2}}}}), HasSubstr("larger than"));
}

TEST(Shapes, ChangeThePictureSizeThroughATransposedConvolution) {
  const auto upsampling = [](const Shape& input, const Shape& output, const Padding& padding) {
    GraphBuilder b(DType::float32);
    const TensorId filter = b.constant({5, 3, 3, 2});
    const TensorId size = b.integers({4}, {output.begin(), output.end()});
    return b.finish({b.add(Op::transpose_conv, {size, filter, b.input(input)},
                           TransposeConvOptions{.padding = padding, .stride = {2, 3}})});
  };
  const std::tuple<Padding, Shape, Shape> sizes[] = {
      {Padding::same(), {1, 8, 11, 5}, {2, 14, 5, 5}},
      {Padding::valid(), {1, 9, 12, 5}, {2, 15, 6, 5}}};
  for (const auto& [padding, before, after] : sizes) {
    const Graph wanted = upsampling({2, 7, 2, 2}, after, padding);
    const SharedModel resized =
        compiled(upsampling({1, 4, 4, 2}, before, padding), {.shapes = {{"", {2, 7, 2, 2}}}});
    ASSERT_EQ(resized->outputs[0].shape, after);
    expect_outputs(resized, wanted, unplanned_outputs(wanted));
  }
}

Graph with_open_batch(Graph graph) {
  graph.tensors[graph.inputs[0]].has_open_first_axis = true;
  return graph;
}

TEST(Shapes, LeaveAReshapeThatFitsAsTheFileHasIt) {
  EXPECT_EQ(output_shape(with_open_batch(reshaping({1, 12}, {1, -1})), {3, 12}), (Shape{1, 36}));
  EXPECT_EQ(output_shape(with_open_batch(reshaping({1, 12}, {1, -1, 4})), {3, 12}),
            (Shape{1, 9, 4}));
  EXPECT_EQ(output_shape(reshaping({1, 12}, {-1, 1, 4}), {3, 12}), (Shape{9, 1, 4}));
  EXPECT_EQ(output_shape(reshaping({1, 12}, {1, -1, 4}), {1, 36}), (Shape{1, 9, 4}));
}

TEST(Shapes, KeepTheItemsApartInAModelThatWasMadeForOneBatchSize) {
  EXPECT_EQ(output_shape(reshaping({1, 12}, {1, -1, 4}), {3, 12}), (Shape{3, 3, 4}));
}

TEST(Shapes, PayNoHeedToTheShapesThatTheFileDeclaresForResults) {
  GraphBuilder b(DType::float32);
  const TensorId frames = b.reshape(b.input({1, 4, 8}), {-1, 8});
  const TensorId parted = b.reshape(frames, {1, 4, 8});
  const TensorId fixed = b.reshape(parted, {1, 32});
  b.tensor(frames).shape = {1, 8};
  b.tensor(parted).shape = {1, 1, 8};
  EXPECT_EQ(compiled(b.finish({parted}))->outputs[0].shape, (Shape{1, 4, 8}));
  EXPECT_EQ(output_shape(b.finish({fixed}), {1, 4, 8}), (Shape{1, 32}));

  Graph stale = reshaping({1, 12}, {1, 3, 4});
  stale.tensors[stale.outputs[0]].shape = {1, 4, 3};
  EXPECT_EQ(output_shape(stale, {2, 12}), (Shape{2, 3, 4}));
}

TEST(Shapes, RefuseAFixedReshapeWhoseFirstAxisIsNotTheBatch) {
  EXPECT_THAT(refusal_at(reshaping({1, 12}, {3, 4}), {2, 12}), HasSubstr("convert the model"));

  // Six frames in place of one reach the first axis, but they are no batch.
  GraphBuilder b(DType::float32);
  const TensorId frames = b.reshape(b.input({1, 1, 8}), {-1, 8});
  EXPECT_THAT(refusal_at(b.finish({b.reshape(frames, {1, 1, 8})}), {1, 6, 8}),
              HasSubstr("convert the model"));
}

TEST(Shapes, RefuseToFollowABatchThatAnOperatorThenMixes) {
  GraphBuilder b(DType::float32);
  const TensorId items = b.reshape(b.input({1, 12}), {1, 3, 4});
  const auto mean_over = [&](std::int32_t axis) {
    return b.finish(
        {b.add(Op::mean, {items, b.integers({1}, {axis})}, ReduceOptions{.keep_dims = true})});
  };
  EXPECT_EQ(output_shape(mean_over(1), {3, 12}), (Shape{3, 1, 4}));
  EXPECT_THAT(refusal_at(mean_over(0), {3, 12}), HasSubstr("(MEAN): it does not keep the batch"));
}

TEST(Shapes, RefuseToFollowABatchThatIsJoinedAlongItsOwnAxis) {
  GraphBuilder b(DType::float32);
  const TensorId x = b.reshape(b.input({1, 2, 2}), {1, 4});
  const TensorId joined = b.add(Op::concatenation, {x, b.add(Op::neg, {x})});
  EXPECT_THAT(refusal_at(b.finish({b.reshape(joined, {1, -1})}), {2, 2, 2}),
              HasSubstr("(CONCATENATION): it does not keep the batch"));
}

TEST(Shapes, FollowABatchBesideANewPictureSizeAndASharedInput) {
  GraphBuilder b(DType::float32);
  const TensorId pooled = b.add(Op::mean, {b.input({1, 4, 4, 2}), b.integers({2}, {1, 2})},
                                ReduceOptions{.keep_dims = true});
  const Graph graph = b.finish({b.add(Op::add, {b.reshape(pooled, {1, 2}), b.input({1, 2})})});
  EXPECT_EQ(output_shape(graph, {3, 6, 5, 2}), (Shape{3, 2}));
}

TEST(Shapes, LeaveAComputedSizeOfATransposedConvolution) {
  GraphBuilder b(DType::float32);
  const TensorId picture = b.input({1, 4, 4, 2});
  const TensorId size = b.add(Op::shape, {b.input({1, 8, 8, 5})});
  const TensorId result = b.add(Op::transpose_conv, {size, b.constant({5, 3, 3, 2}), picture},
                                TransposeConvOptions{.padding = Padding::same(), .stride = {2, 2}});
  b.tensor(result).shape = {1, 8, 8, 5};
  EXPECT_EQ(output_shape(b.finish({result}), {1, 5, 5, 2}), (Shape{1, 8, 8, 5}));
}

TEST(Shapes, RefuseANameThatTwoInputsHave) {
  GraphBuilder b(DType::float32);
  const std::vector<TensorId> inputs = {b.input({1, 2}), b.input({1, 2})};
  for (const TensorId id : inputs) b.tensor(id).name = "x";
  EXPECT_THAT(refusal_of(b.finish({b.add(Op::add, inputs)}), {.shapes = {{"x", {3, 2}}}}),
              HasSubstr("2 inputs are named 'x'"));
}

TEST(Shapes, OfAWrittenFileDoNotStretchWhereTheyWereComputed) {
  GraphBuilder b(DType::float32);
  const TensorId x = b.input({1, 4, 8});
  const TensorId dims = b.add(Op::shape, {x});
  const TensorId batch = b.add(Op::slice, {dims, b.integers({1}, {0}), b.integers({1}, {1})});
  b.tensor(batch) = {.type = DType::int32};
  const TensorId batch_by_rest = b.add(Op::concatenation, {batch, b.integers({1}, {-1})});
  b.tensor(batch_by_rest) = {.type = DType::int32};
  Graph graph = b.finish({b.add(Op::reshape, {x, batch_by_rest})});
  ASSERT_TRUE(passes::run_passes(graph, {passes::Rewrites::expressible}));
  EXPECT_EQ(output_shape(graph, {2, 4, 8}), (Shape{2, 32}));
}

}  // namespace
}  // namespace plumb::test
