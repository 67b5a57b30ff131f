// SCATTER_ND, SPARSE_TO_DENSE and the reductions of segments, which all place values where indices
// say.
#include <algorithm>
#include <limits>

#include "ops/framework/arithmetic.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

struct Scattering {
  std::size_t indices = 0;              // Their position among the inputs.
  std::vector<std::int64_t> dims = {};  // Of the output.
  std::int64_t slices = 0;
  int depth = 1;  // How many of the output's axes an index replaces.
  Combiner combiner = Combiner::sum;
  bool skips_negative = false;
  TensorId initial = kAbsent;  // If absent, the value that `combiner` leaves unchanged.
};

Status check_scattered_type(const NodeView& view, TypeSet types) {
  const Tensor& data = view.data();
  if (!types.contains(data.type)) return unsupported("it does not take ", data.type);
  return check_moved_type(view, view.definition().roles.data);
}

// Updates add up as stored integers, which is right only with one scale and no zero point.
Status check_plain_updates(const NodeView& view, Combiner combiner) {
  if (!same_quantization(view.data(), view.output()) || !view.data().quant.is_symmetric()) {
    return unsupported("its ", view.data().type, " data has a scale or zero point of its own");
  }
  return check_plain_integers(view, 0, /*is_linear=*/combiner != Combiner::product);
}

Result<std::vector<std::int64_t>> requested_shape(const NodeView& view, std::size_t position) {
  PLUMB_TRY(check_rank(view.input(position), "shape", 1));
  return view.constant_integers(position, "shape");
}

Result<Scattering> describe_scatter_nd(const NodeView& view) {
  using enum DType;
  PLUMB_TRY(check_scattered_type(view, {float32, int8, uint8, int32, int64, boolean}));
  PLUMB_TRY(check_plain_updates(view, Combiner::sum));
  PLUMB_TRY_VALUE(dims, requested_shape(view, 2));
  const Shape& indices = view.input(0).shape;
  const int outer = indices.rank() - 1;
  if (outer < 0 || indices[outer] > std::ssize(dims)) {
    return invalid("its indices of shape ", indices, " do not fit an output of rank ", dims.size());
  }
  std::vector<std::int64_t> updates(indices.begin(), indices.begin() + outer);
  updates.insert(updates.end(), dims.begin() + indices[outer], dims.end());
  if (dims_of(view.data().shape) != updates) {
    return invalid("its updates of shape ", view.data().shape, " do not fit its indices of shape ",
                   indices, " and its output");
  }
  // A sum of booleans is true if any of them is.
  return Scattering{0, dims, product_of(indices, 0, outer), indices[outer],
                    view.data().type == boolean ? Combiner::max : Combiner::sum};
}

Result<Scattering> describe_sparse_to_dense(const NodeView& view) {
  using enum DType;
  PLUMB_TRY(check_scattered_type(view, {float32, int8, uint8, int32, int64}));
  PLUMB_TRY(check_moved_type(view, 3));
  if (view.input(3).shape.elements() != 1) return invalid("its default must be one value");
  PLUMB_TRY_VALUE(dims, requested_shape(view, 1));
  // Indices of a lower rank than 2 have one component each.
  const Shape& indices = view.input(0).shape;
  const std::int32_t count = indices.rank() == 0 ? 1 : indices[0];
  const int depth = indices.rank() == 2 ? indices[1] : 1;
  const Shape& values = view.data().shape;
  if (indices.rank() > 2 || depth != std::ssize(dims) ||
      (values.rank() != 0 && values != Shape{count})) {
    return invalid("its indices of shape ", indices, " and values of shape ", values,
                   " do not fit an output of rank ", dims.size());
  }
  return Scattering{.dims = dims,
                    .slices = count,
                    .depth = depth,
                    .combiner = Combiner::replace,
                    .initial = view.node().inputs[3]};
}

// Each slice of the data has an id, which names its segment, and each segment gives one slice of
// the output.
Result<Scattering> describe_segments(const NodeView& view, std::int64_t segments,
                                     Combiner combiner) {
  PLUMB_TRY(check_scattered_type(view, {DType::float32, DType::int32}));
  PLUMB_TRY(check_plain_updates(view, combiner));
  const Shape& data = view.data().shape;
  const Shape& ids = view.input(1).shape;
  if (ids.rank() > data.rank() || !std::equal(ids.begin(), ids.end(), data.begin())) {
    return invalid("its ids of shape ", ids, " do not fit its data of shape ", data);
  }
  std::vector<std::int64_t> dims(data.begin() + ids.rank(), data.end());
  dims.insert(dims.begin(), segments);
  return Scattering{1, dims, ids.elements(), 1, combiner, /*skips_negative=*/true};
}

Result<Scattering> describe_segment_sum(const NodeView& view) {
  PLUMB_TRY(check_rank(view.input(1), "ids", 1));
  if (!view.input(1).is_constant()) {
    return unsupported(
        "the shape of its result depends on the data, because its ids are not constant");
  }
  PLUMB_TRY_VALUE(ids, counted_integers(view, 1, "ids", view.input(1).shape[0]));
  if (!std::ranges::is_sorted(ids) || (!ids.empty() && ids.front() < 0)) {
    return invalid("its ids are negative or out of order");
  }
  return describe_segments(view, ids.empty() ? 0 : ids.back() + 1, Combiner::sum);
}

template <Combiner kCombiner>
Result<Scattering> describe_unsorted_segments(const NodeView& view) {
  PLUMB_TRY_VALUE(segments, counted_integers(view, 2, "number of segments", 1));
  return describe_segments(view, segments[0], kCombiner);
}

template <class T>
T neutral_value(Combiner combiner) {
  if (combiner == Combiner::max) return std::numeric_limits<T>::lowest();
  if (combiner == Combiner::min) return std::numeric_limits<T>::max();
  return combiner == Combiner::product ? 1 : 0;
}

TensorId add_neutral_value(Lowering& lowering, Combiner combiner) {
  Tensor value = {.type = lowering.output().type};
  std::vector<std::byte> bytes(value.bytes());  // The other types all start from zero.
  if (value.type == DType::float32) store(bytes.data(), 0, neutral_value<float>(combiner));
  if (value.type == DType::int32) store(bytes.data(), 0, neutral_value<std::int32_t>(combiner));
  value.data = share(std::move(bytes));
  return lowering.add_tensor(std::move(value));
}

void emit_scatter(Lowering& lowering, const Scattering& scattering) {
  const Shape shape = lowering.output().shape;
  ScatterParams p = {.output_elements = product_of(shape, 0, shape.rank()),
                     .slices = static_cast<std::int32_t>(scattering.slices),
                     .slice_elements = product_of(shape, scattering.depth, shape.rank()),
                     .index_bytes = element_bytes(lowering.input(scattering.indices)),
                     .depth = scattering.depth,
                     .type = lowering.output().type,
                     .combiner = scattering.combiner,
                     .skips_negative = scattering.skips_negative,
                     .repeats_update = lowering.data().shape.rank() == 0};
  std::ranges::copy(shape, p.limits);
  const TensorId initial = scattering.initial != kAbsent
                               ? scattering.initial
                               : add_neutral_value(lowering, scattering.combiner);
  const Node& node = lowering.node();
  lowering.emit(
      table::scatter, p,
      {node.inputs[scattering.indices], node.inputs[lowering.definition().roles.data], initial},
      node.outputs);
}

template <Result<Scattering> (*kDescribe)(const NodeView&)>
constexpr Computation scattering() {
  const auto infer = [](Inference& inference) -> Status {
    PLUMB_TRY_VALUE(described, kDescribe(inference));
    PLUMB_TRY(check_index_type(inference.input(described.indices), "indices"));
    return set_checked_shape(inference, described.dims);
  };
  const auto lower = [](Lowering& lowering) -> Status {
    PLUMB_TRY_VALUE(described, kDescribe(lowering));
    emit_scatter(lowering, described);
    return {};
  };
  return {infer, lower};
}

template <Combiner kCombiner>
OpDefinition unsorted_segments(Op op) {
  return {
      .op = op, .arity = {3, 3}, .compute = scattering<describe_unsorted_segments<kCombiner>>()};
}

}  // namespace

std::span<const OpDefinition> scatter_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::scatter_nd,
       .arity = {3, 3},
       .roles = {.data = 1},
       .compute = scattering<describe_scatter_nd>()},
      {.op = Op::segment_sum, .arity = {2, 2}, .compute = scattering<describe_segment_sum>()},
      {.op = Op::sparse_to_dense,
       .arity = {4, 4},
       .roles = {.data = 2},
       .options = SparseToDenseOptions(),
       .traits = kMergesValues,
       .compute = scattering<describe_sparse_to_dense>()},
      unsorted_segments<Combiner::max>(Op::unsorted_segment_max),
      unsorted_segments<Combiner::min>(Op::unsorted_segment_min),
      unsorted_segments<Combiner::product>(Op::unsorted_segment_prod),
      unsorted_segments<Combiner::sum>(Op::unsorted_segment_sum),
  };
  return kOps;
}

}  // namespace plumb::ops
