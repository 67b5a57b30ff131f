// SLICE, STRIDED_SLICE, SPLIT, SPLIT_V and UNPACK.
#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "ops/framework/definition_lists.h"
#include "ops/movement/selection.h"

namespace plumb::ops {
namespace {

Result<Selection> select_slice(const NodeView& view) {
  const Shape& shape = view.input().shape;
  PLUMB_TRY_VALUE(begins, counted_integers(view, 1, "begin", shape.rank()));
  PLUMB_TRY_VALUE(sizes, counted_integers(view, 2, "size", shape.rank()));
  Region region = Region::dense(dims_of(shape));
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const std::int64_t size = sizes[axis] == -1 ? shape[axis] - begins[axis] : sizes[axis];
    if (begins[axis] < 0 || size < 0 || begins[axis] + size > shape[axis]) {
      return invalid("a size of ", sizes[axis], " from ", begins[axis], " does not fit axis ", axis,
                     " of ", shape);
    }
    region.narrow(axis, begins[axis], size);
  }
  return Selection{region, region.dims()};
}

// One subscript of a STRIDED_SLICE, as Python would write it.
struct Subscript {
  enum class Kind : std::uint8_t { range, index, ellipsis, new_axis };

  Kind kind = Kind::range;
  std::optional<std::int64_t> begin = {};
  std::optional<std::int64_t> end = {};
  std::int64_t stride = 1;
};

Result<std::vector<Subscript>> read_subscripts(const NodeView& view) {
  const std::int64_t count = view.input(1).shape.elements();
  if (count > 2 * Shape::kMaxRank) return invalid("it has ", count, " subscripts");
  PLUMB_TRY_VALUE(begins, counted_integers(view, 1, "begin", count));
  PLUMB_TRY_VALUE(ends, counted_integers(view, 2, "end", count));
  PLUMB_TRY_VALUE(strides, counted_integers(view, 3, "strides", count));
  const auto& options = view.options<StridedSliceOptions>();
  std::vector<Subscript> subscripts(count);
  for (int k = 0; k < count; ++k) {
    const auto is_set = [k](std::int32_t mask) { return (mask >> k & 1) != 0; };
    subscripts[k] = {is_set(options.ellipsis_mask)      ? Subscript::Kind::ellipsis
                     : is_set(options.new_axis_mask)    ? Subscript::Kind::new_axis
                     : is_set(options.shrink_axis_mask) ? Subscript::Kind::index
                                                        : Subscript::Kind::range,
                     is_set(options.begin_mask) ? std::nullopt : std::optional(begins[k]),
                     is_set(options.end_mask) ? std::nullopt : std::optional(ends[k]), strides[k]};
  }
  return subscripts;
}

// Replaces the ellipsis, which is at the end if there is none, with the axes that it stands for.
Status expand_ellipsis(std::vector<Subscript>& subscripts, int rank) {
  const auto count = [&](Subscript::Kind kind) {
    return std::ranges::count(subscripts, kind, &Subscript::kind);
  };
  if (count(Subscript::Kind::ellipsis) > 1) return invalid("it has more than one ellipsis");
  const std::int64_t named = count(Subscript::Kind::range) + count(Subscript::Kind::index);
  if (named > rank) return invalid("it has ", named, " subscripts for ", rank, " dimensions");
  auto place = std::ranges::find(subscripts, Subscript::Kind::ellipsis, &Subscript::kind);
  if (place != subscripts.end()) place = subscripts.erase(place);
  subscripts.insert(place, rank - named, {});
  return {};
}

Status apply_subscript(const Subscript& subscript, bool end_is_offset, int axis, Region& region) {
  const std::int64_t size = region.axes[axis].count;
  const std::int64_t stride = subscript.stride;
  if (stride == 0) return invalid("its stride along axis ", axis, " is 0");
  const std::int64_t lowest = stride > 0 ? 0 : -1;
  const auto position = [&](std::int64_t given) {
    return std::clamp(given < 0 ? given + size : given, lowest, size + lowest);
  };
  const std::int64_t first = position(subscript.begin.value_or(stride > 0 ? 0 : size));
  if (subscript.kind == Subscript::Kind::index) {
    if (first < 0 || first >= size) return invalid("its index along axis ", axis, " is outside");
    region.narrow(axis, first, 1);
    return {};
  }
  const std::int64_t end = subscript.end ? position(*subscript.end + (end_is_offset ? first : 0))
                                         : position(stride > 0 ? size : -size - 1);
  const std::int64_t distance = std::max<std::int64_t>(stride > 0 ? end - first : first - end, 0);
  region.narrow(axis, first, divide_up(distance, std::abs(stride)), stride);
  return {};
}

Result<Selection> select_strided_slice(const NodeView& view) {
  PLUMB_TRY_VALUE(subscripts, read_subscripts(view));
  PLUMB_TRY(expand_ellipsis(subscripts, view.input().shape.rank()));
  Selection selection = {Region::dense(dims_of(view.input().shape)), {}};
  const bool end_is_offset = view.options<StridedSliceOptions>().end_is_offset;
  int axis = 0;
  for (const Subscript& subscript : subscripts) {
    if (subscript.kind == Subscript::Kind::new_axis) {
      selection.dims.push_back(1);
      continue;
    }
    PLUMB_TRY(apply_subscript(subscript, end_is_offset, axis, selection.region));
    if (subscript.kind == Subscript::Kind::range) {
      selection.dims.push_back(selection.region.axes[axis].count);
    }
    ++axis;
  }
  return selection;
}

// How one input divides into the outputs.
struct Division {
  std::size_t input = 0;
  int axis = 0;
  std::vector<std::int64_t> sizes = {};
};

Result<std::vector<std::int64_t>> listed_sizes(const NodeView& view, std::int64_t length) {
  PLUMB_TRY_VALUE(sizes, counted_integers(view, 1, "sizes", std::ssize(view.node().outputs)));
  const auto sum = [&] { return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}); };
  if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end()) *rest += length - sum();
  if (std::ranges::min(sizes) < 0 || sum() != length) {
    return invalid("its sizes do not add up to ", length);
  }
  return sizes;
}

Result<Division> divide(const NodeView& view) {
  const Op op = view.node().op;
  const std::size_t input = view.definition().roles.data;
  const Shape& shape = view.input(input).shape;
  const auto parts = std::ssize(view.node().outputs);
  const std::int32_t count =
      op == Op::unpack ? view.options<PackOptions>().count : view.options<SplitOptions>().count;
  if (count != parts) {
    return invalid("it declares ", count, " outputs, but has ", parts);
  }
  PLUMB_TRY_VALUE(axis, op == Op::unpack
                            ? checked_axis(view.options<PackOptions>().axis, shape.rank())
                            : constant_axis(view, op == Op::split ? 0 : 2, shape.rank()));
  if (op == Op::split_v) {
    PLUMB_TRY_VALUE(sizes, listed_sizes(view, shape[axis]));
    return Division{input, axis, sizes};
  }
  if (op == Op::unpack ? shape[axis] != parts : shape[axis] % parts != 0) {
    return invalid("axis ", axis, " of ", shape, " does not divide into its ", parts, " outputs");
  }
  return Division{input, axis, std::vector<std::int64_t>(parts, shape[axis] / parts)};
}

Status infer_division(Inference& inference) {
  PLUMB_TRY_VALUE(division, divide(inference));
  PLUMB_TRY(check_moved_type(inference, division.input));
  for (std::size_t k = 0; k < division.sizes.size(); ++k) {
    std::vector<std::int64_t> dims = dims_of(inference.input(division.input).shape);
    dims[division.axis] = division.sizes[k];
    if (inference.node().op == Op::unpack) dims.erase(dims.begin() + division.axis);
    PLUMB_TRY(set_checked_shape(inference, dims, k));
  }
  return {};
}

Status lower_division(Lowering& lowering) {
  PLUMB_TRY_VALUE(division, divide(lowering));
  std::int64_t first = 0;
  for (std::size_t k = 0; k < division.sizes.size(); first += division.sizes[k++]) {
    Region part = Region::dense(dims_of(lowering.input(division.input).shape));
    part.narrow(division.axis, first, division.sizes[k]);
    emit_selection(lowering, division.input, part, lowering.node().outputs[k]);
  }
  return {};
}

}  // namespace

std::span<const OpDefinition> slice_ops() {
  using enum DType;
  static const OpDefinition kOps[] = {
      {.op = Op::slice,
       .arity = {3, 3},
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16}},
       .compute = selecting<select_slice>()},
      {.op = Op::split,
       .arity = {2, 2, Arity::kAny},
       .roles = {.data = 1},
       .options = SplitOptions(),
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16, boolean}},
       .compute = {infer_division, lower_division}},
      {.op = Op::split_v,
       .arity = {3, 3, Arity::kAny},
       .options = SplitOptions(),
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16, boolean}},
       .compute = {infer_division, lower_division}},
      {.op = Op::strided_slice,
       .arity = {4, 4},
       .options = StridedSliceOptions(),
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {float16}},
       .compute = selecting<select_strided_slice>()},
      {.op = Op::unpack,
       .arity = {1, 1, Arity::kAny},
       .options = PackOptions(),
       .traits = kMovesValues,
       .portability = {.tflite_lacks = {int64, float16}},
       .compute = {infer_division, lower_division}},
  };
  return kOps;
}

}  // namespace plumb::ops
