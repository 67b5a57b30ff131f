// TRANSPOSE, REVERSE_V2, TILE, BROADCAST_TO, and the operators that trade space for depth or for
// batch.
#include <algorithm>

#include "ops/framework/definition_lists.h"
#include "ops/movement/selection.h"

namespace plumb::ops {
namespace {

Result<Selection> select_transpose(const NodeView& view) {
  const Shape& shape = view.input().shape;
  PLUMB_TRY_VALUE(order, counted_integers(view, 1, "permutation", shape.rank()));
  std::vector<bool> seen(order.size());
  for (std::int64_t& given : order) {
    PLUMB_TRY_VALUE(axis, checked_axis(given, shape.rank()));
    if (seen[axis]) return invalid("its permutation repeats axis ", axis);
    seen[axis] = true;
    given = axis;
  }
  const Region region = Region::dense(dims_of(shape)).permuted(order);
  return Selection{region, region.dims()};
}

Result<Selection> select_reverse(const NodeView& view) {
  const Shape& shape = view.input().shape;
  PLUMB_TRY_VALUE(axes, view.constant_integers(1, "axes"));
  Region region = Region::dense(dims_of(shape));
  std::vector<bool> seen(shape.rank());
  for (const std::int64_t given : axes) {
    PLUMB_TRY_VALUE(axis, checked_axis(given, shape.rank()));
    if (seen[axis]) return invalid("it lists axis ", axis, " twice");
    seen[axis] = true;
    region.narrow(axis, shape[axis] - 1, shape[axis], -1);
  }
  return Selection{region, region.dims()};
}

Result<Selection> select_broadcast(const NodeView& view) {
  PLUMB_TRY(check_rank(view.input(1), "shape", 1));
  PLUMB_TRY_VALUE(dims, view.constant_integers(1, "shape"));
  PLUMB_TRY_VALUE(wanted, checked_shape(dims));
  const Shape& shape = view.input().shape;
  if (shape.rank() <= wanted.rank()) {
    const Region region = Region::broadcast(dims_of(shape), dims);
    if (region.dims() == dims) return Selection{region, dims};
  }
  return invalid("its input of shape ", shape, " does not broadcast to ", wanted);
}

Result<Selection> select_tile(const NodeView& view) {
  const Shape& shape = view.input().shape;
  PLUMB_TRY_VALUE(multiples, counted_integers(view, 1, "multiples", shape.rank()));
  const Region input = Region::dense(dims_of(shape));
  Selection selection;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (multiples[axis] < 0) return invalid("its multiple of axis ", axis, " is ", multiples[axis]);
    selection.region.axes.push_back({multiples[axis], 0});
    selection.region.axes.push_back(input.axes[axis]);
    selection.dims.push_back(multiples[axis] * shape[axis]);
  }
  return selection;
}

Result<Selection> select_space_and_depth(const NodeView& view) {
  PLUMB_TRY(check_rank(view.input(), "input", 4));
  const Shape& in = view.input().shape;
  const std::int64_t block = view.options<BlockOptions>().block_size;
  const bool to_space = view.node().op == Op::depth_to_space;
  if (block < 1 || (to_space ? in[3] % (block * block) : in[1] % block + in[2] % block) != 0) {
    return invalid("its block size of ", block, " does not divide its input of shape ", in);
  }
  const std::vector<std::int64_t> order = {0, 1, 3, 2, 4, 5};
  if (to_space) {
    const std::int64_t depth = in[3] / block / block;
    return Selection{Region::dense({in[0], in[1], in[2], block, block, depth}).permuted(order),
                     {in[0], in[1] * block, in[2] * block, depth}};
  }
  return Selection{
      Region::dense({in[0], in[1] / block, block, in[2] / block, block, in[3]}).permuted(order),
      {in[0], in[1] / block, in[2] / block, capped_product(in[3], block, block)}};
}

// A tensor of rank 3 is an image one column wide.
Shape as_image(const Shape& shape) {
  return shape.rank() == 4 ? shape : Shape{shape[0], shape[1], 1, shape[2]};
}

// The blocks of SPACE_TO_BATCH_ND or BATCH_TO_SPACE_ND, for rows and then columns.
struct BatchBlocks {
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> margins;  // Pads or crops, before and after.
};

Result<BatchBlocks> read_batch_blocks(const NodeView& view) {
  const int rank = view.input().shape.rank();
  if (rank != 3 && rank != 4) return unsupported("its input has ", rank, " dimensions, not 3 or 4");
  PLUMB_TRY_VALUE(sizes, counted_integers(view, 1, "block shape", rank - 2));
  PLUMB_TRY_VALUE(margins, counted_integers(view, 2, "pads or crops", 2 * (rank - 2)));
  if (std::ranges::min(sizes) < 1) return invalid("its block shape has a size below 1");
  if (std::ranges::min(margins) < 0) return invalid("it has a negative pad or crop");
  sizes.resize(2, 1);
  margins.resize(4, 0);
  return BatchBlocks{sizes, margins};
}

Status infer_space_and_batch(Inference& inference) {
  PLUMB_TRY(check_moved_type(inference));
  PLUMB_TRY(check_zero_is_stored(inference.output()));
  PLUMB_TRY_VALUE(blocks, read_batch_blocks(inference));
  const bool to_space = inference.node().op == Op::batch_to_space_nd;
  std::vector<std::int64_t> dims = dims_of(inference.input().shape);
  for (std::size_t k = 0; k + 2 < dims.size(); ++k) {
    const std::int64_t size = blocks.sizes[k];
    const std::int64_t margin = blocks.margins[2 * k] + blocks.margins[2 * k + 1];
    const std::int64_t divided = to_space ? dims[0] : dims[k + 1] + margin;
    if (divided % size != 0) return invalid("its block size ", size, " does not divide ", divided);
    dims[0] = to_space ? dims[0] / size : capped_product(dims[0], size);
    dims[k + 1] = to_space ? dims[k + 1] * size - margin : divided / size;
  }
  return set_checked_shape(inference, dims);
}

Status lower_space_and_batch(Lowering& lowering) {
  PLUMB_TRY_VALUE(blocks, read_batch_blocks(lowering));
  const bool to_space = lowering.node().op == Op::batch_to_space_nd;
  const Shape space = as_image((to_space ? lowering.output() : lowering.input()).shape);
  const Shape batch = as_image((to_space ? lowering.input() : lowering.output()).shape);
  const TensorId input = lowering.node().inputs[0];
  const TensorId output = lowering.node().outputs[0];
  if (!to_space && batch.elements() != space.elements()) {
    emit_fill(lowering, add_zero_of(lowering, lowering.output()),
              {output, Region::dense(dims_of(batch))});
  }
  const Region blocked =
      Region::dense({blocks.sizes[0], blocks.sizes[1], space[0], batch[1], batch[2], batch[3]})
          .permuted({2, 3, 0, 4, 1, 5});
  for (const BlockMatch& match : match_blocks(blocked, space, {-blocks.margins[0], blocks.sizes[0]},
                                              {-blocks.margins[2], blocks.sizes[1]})) {
    emit_copy(lowering, {input, to_space ? match.blocks : match.image},
              {output, to_space ? match.image : match.blocks});
  }
  return {};
}

}  // namespace

std::span<const OpDefinition> rearrange_ops() {
  using enum DType;
  static const OpDefinition kOps[] = {
      {.op = Op::batch_to_space_nd,
       .arity = {3, 3},
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16, boolean, complex64}},
       .compute = {infer_space_and_batch, lower_space_and_batch}},
      {.op = Op::broadcast_to,
       .arity = {2, 2},
       .traits = kMovesValues,
       .compute = selecting<select_broadcast>()},
      {.op = Op::depth_to_space,
       .options = BlockOptions(),
       .traits = kKeepsValues,
       .portability = {.tflite_lacks = {int16, float16, boolean, complex64}},
       .compute = selecting<select_space_and_depth>()},
      {.op = Op::reverse_v2,
       .arity = {2, 2},
       .traits = kKeepsValues,
       .portability = {.tflite_lacks = {float16, complex64}},
       .compute = selecting<select_reverse>()},
      {.op = Op::space_to_batch_nd,
       .arity = {3, 3},
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16, boolean, complex64}},
       .compute = {infer_space_and_batch, lower_space_and_batch}},
      {.op = Op::space_to_depth,
       .options = BlockOptions(),
       .traits = kKeepsValues,
       .portability = {.tflite_lacks = {int16, float16, boolean, complex64}},
       .compute = selecting<select_space_and_depth>()},
      {.op = Op::tile,
       .arity = {2, 2},
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {int16, float16, complex64}},
       .compute = selecting<select_tile>()},
      {.op = Op::transpose,
       .arity = {2, 2},
       .traits = kKeepsValues,
       .portability = {.tflite_lacks = {float16, complex64}},
       .compute = selecting<select_transpose>()},
  };
  return kOps;
}

}  // namespace plumb::ops
