#include "ops/movement/subscripts.h"

#include <bit>

#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

// The values of input 1 or 2, or the examples that stand for them.
Result<std::vector<std::int64_t>> slice_bounds(const NodeView& view, std::size_t position,
                                               const char* name, std::int64_t count,
                                               const BoundExamples& examples) {
  const Tensor& bounds = view.input(position);
  const bool is_well_formed = (bounds.type == DType::int32 || bounds.type == DType::int64) &&
                              bounds.shape.elements() == count;
  if (!is_well_formed || !has_dynamic_bounds(view))
    return counted_integers(view, position, name, count);
  if (std::ssize(examples[position - 1]) == count) return examples[position - 1];
  return unsupported(
      "the shape of its result depends on the data; a slice may start where the data says, but its "
      "size must be fixed");
}

// A STRIDED_SLICE's inputs and masks have an entry for each thing between the commas of Python's
// x[...]. An entry is an ellipsis, a new axis, or else the subscript of the input's next axis.
class StridedSlicer {
 public:
  StridedSlicer(const Shape& shape, const StridedSliceOptions& options)
      : shape_(shape), options_(options) {}

  Result<Slicing> slice(std::span<const std::int64_t> begins, std::span<const std::int64_t> ends,
                        std::span<const std::int64_t> strides) && {
    const auto entries = static_cast<int>(begins.size());
    const auto count_in = [&](std::int32_t mask) {
      return std::popcount(static_cast<std::uint32_t>(mask) & ((1U << entries) - 1));
    };
    if (count_in(options_.ellipsis_mask) > 1) return invalid("it has more than one ellipsis");
    const int named = entries - count_in(options_.ellipsis_mask | options_.new_axis_mask);
    if (named > shape_.rank())
      return invalid("it has ", named, " subscripts for ", shape_.rank(), " dimensions");

    for (int k = 0; k < entries; ++k) {
      if (is_set(options_.ellipsis_mask, k)) {
        keep_axes(shape_.rank() - named);
      } else if (is_set(options_.new_axis_mask, k)) {
        slicing_.dims.push_back(1);
      } else {
        PLUMB_TRY(slice_axis(k, begins[k], ends[k], static_cast<std::int32_t>(strides[k])));
      }
    }
    keep_axes(shape_.rank() - next_axis());
    return std::move(slicing_);
  }

 private:
  static bool is_set(std::int32_t mask, int entry) { return (mask >> entry & 1) != 0; }

  [[nodiscard]] int next_axis() const { return static_cast<int>(slicing_.axes.size()); }

  void keep_axes(int count) {
    for (; count > 0; --count) {
      const std::int32_t size = shape_[next_axis()];
      slicing_.axes.push_back({.subscript = {size}, .positions = {0, size}});
      slicing_.dims.push_back(size);
    }
  }

  Status slice_axis(int entry, std::int64_t begin, std::int64_t end, std::int32_t stride) {
    const int axis = next_axis();
    if (stride == 0) return invalid("its stride along axis ", axis, " is 0");
    const bool is_index = is_set(options_.shrink_axis_mask, entry);
    const Subscript subscript = {.size = shape_[axis],
                                 .stride = stride,
                                 .kind = is_index ? Subscript::Kind::index : Subscript::Kind::range,
                                 .has_begin = !is_set(options_.begin_mask, entry),
                                 .has_end = !is_set(options_.end_mask, entry),
                                 .end_is_offset = options_.end_is_offset};
    const Positions positions = subscript.select(begin, end);
    if (positions.count < 0) return invalid("its index along axis ", axis, " is outside");
    slicing_.axes.push_back({subscript, entry, positions});
    if (!is_index) slicing_.dims.push_back(positions.count);
    return {};
  }

  const Shape& shape_;
  const StridedSliceOptions& options_;
  Slicing slicing_;
};

}  // namespace

Result<Slicing> describe_slice(const NodeView& view) {
  const Shape& shape = view.input().shape;
  const BoundExamples& examples = view.options<SliceOptions>().examples;
  PLUMB_TRY_VALUE(begins, slice_bounds(view, 1, "begin", shape.rank(), examples));
  PLUMB_TRY_VALUE(sizes, slice_bounds(view, 2, "size", shape.rank(), examples));
  Slicing slicing;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const Subscript subscript = {
        .size = shape[axis], .kind = Subscript::Kind::window, .has_begin = true};
    const Positions positions = subscript.select(
        begins[axis], sizes[axis] == -1 ? shape[axis] - begins[axis] : sizes[axis]);
    if (positions.count < 0) {
      return invalid("a size of ", sizes[axis], " from ", begins[axis], " does not fit axis ", axis,
                     " of ", shape);
    }
    slicing.axes.push_back({subscript, axis, positions});
    slicing.dims.push_back(positions.count);
  }
  return slicing;
}

Result<Slicing> describe_strided_slice(const NodeView& view) {
  const std::int64_t count = view.input(1).shape.elements();
  if (count > 2 * Shape::kMaxRank) return invalid("it has ", count, " subscripts");
  const auto& options = view.options<StridedSliceOptions>();
  PLUMB_TRY_VALUE(strides, counted_integers(view, 3, "strides", count));
  PLUMB_TRY_VALUE(begins, slice_bounds(view, 1, "begin", count, options.examples));
  PLUMB_TRY_VALUE(ends, slice_bounds(view, 2, "end", count, options.examples));
  return StridedSlicer(view.input().shape, options).slice(begins, ends, strides);
}

bool has_dynamic_bounds(const NodeView& view) {
  return !view.input(1).is_constant() || !view.input(2).is_constant();
}

}  // namespace plumb::ops
