// RFFT2D, and the operators that take complex numbers apart: COMPLEX_ABS, REAL and IMAG.
#include <bit>
#include <cmath>
#include <numbers>

#include "ops/elementwise/unary.h"
#include "ops/framework/definition_lists.h"
#include "ops/movement/movement.h"
#include "ops/movement/region.h"

namespace plumb::ops {
namespace {

// The twiddle factors of this length take 8 MiB.
constexpr std::int64_t kMaxFourierLength = 1 << 20;

Status check_conversion(const NodeView& view, DType from, DType to) {
  if (view.input().type != from) return unsupported("it does not take ", view.input().type);
  if (view.output().type == to) return {};
  return invalid("its output must be ", to, ", not ", view.output().type);
}

Result<FourierParams> describe_transform(const NodeView& view) {
  PLUMB_TRY(check_conversion(view, DType::float32, DType::complex64));
  const Shape& shape = view.input().shape;
  if (shape.rank() < 2) return invalid("its input has fewer than 2 dimensions");
  PLUMB_TRY_VALUE(lengths, counted_integers(view, 1, "lengths", 2));
  for (const std::int64_t length : lengths) {
    if (length > kMaxFourierLength || !std::has_single_bit(static_cast<std::uint64_t>(length))) {
      return unsupported("its length ", length, " is not a power of two up to ", kMaxFourierLength);
    }
  }
  if (lengths[1] == 1) return unsupported("its last length is 1");
  const FourierParams p = {shape[shape.rank() - 2], shape[shape.rank() - 1],
                           static_cast<std::int32_t>(lengths[0]),
                           static_cast<std::int32_t>(lengths[1])};
  if (p.scratch_bytes() > kMaxBytes)
    return unsupported("it needs more than ", kMaxBytes, " bytes of scratch");
  return p;
}

Status infer_transform(Inference& inference) {
  PLUMB_TRY_VALUE(p, describe_transform(inference));
  Shape shape = inference.input().shape;
  shape[shape.rank() - 2] = p.height;
  shape[shape.rank() - 1] = p.output_width();
  inference.set_output_shape(shape);
  return {};
}

// All the transforms of one period share a table.
TensorId add_twiddle_factors(Lowering& lowering, std::int32_t period) {
  const std::int64_t bytes = period / 2 * std::int64_t{sizeof(Complex<double>)};
  return lowering.packed(PackingKey("twiddle factors"), bytes, [period](std::byte* table) {
    for (std::int32_t k = 0; k < period / 2; ++k) {
      const double angle = -2 * std::numbers::pi * k / period;
      store(table, k, Complex<double>{std::cos(angle), std::sin(angle)});
    }
  });
}

Status lower_transform(Lowering& lowering) {
  PLUMB_TRY_VALUE(p, describe_transform(lowering));
  const Shape shape = lowering.input().shape;
  const Node& node = lowering.node();
  const TensorId twiddles = add_twiddle_factors(lowering, p.period());
  Task& task =
      lowering.emit(table::real_fourier_transform, p, {node.inputs[0], twiddles}, node.outputs);
  task.domain = {.rows = product_of(shape, 0, shape.rank() - 2)};
  // Each halving of a plane costs a complex product, which is four real ones, for every four
  // samples.
  task.multiply_adds = 2 * lowering.output().shape.elements() *
                       std::countr_zero(static_cast<std::uint32_t>(p.height * p.width));
  return {};
}

Result<UnaryRecipe> choose_complex_abs(const NodeView& view, Target /*target*/) {
  PLUMB_TRY(check_conversion(view, DType::complex64, DType::float32));
  return UnaryRecipe(table::complex_abs);
}

Status infer_complex_part(Inference& inference) {
  PLUMB_TRY(check_conversion(inference, DType::complex64, DType::float32));
  inference.set_output_shape(inference.input().shape);
  return {};
}

// Copies every other float.
Status lower_complex_part(Lowering& lowering) {
  const Node& node = lowering.node();
  const std::int64_t count = lowering.output().shape.elements();
  const Region parts = {node.op == Op::imag ? 1 : 0, {{count, 2}}};
  emit_copy(lowering, {node.inputs[0], parts}, {node.outputs[0], Region::dense({count})});
  return {};
}

}  // namespace

std::span<const OpDefinition> fourier_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::complex_abs,
       .traits = {.elementwise = true, .inexact_in_float = true},
       .compute = unary<choose_complex_abs>()},
      {.op = Op::imag, .compute = {infer_complex_part, lower_complex_part}},
      {.op = Op::real, .compute = {infer_complex_part, lower_complex_part}},
      {.op = Op::rfft2d,
       .arity = {2, 2},
       .traits = {.inexact_in_float = true},
       .compute = {infer_transform, lower_transform}},
  };
  return kOps;
}

}  // namespace plumb::ops
