#include "ops/sequence/terms.h"

#include <algorithm>
#include <utility>

#include "ops/elementwise/broadcast.h"
#include "ops/nn/product.h"
#include "ops/sequence/operands.h"

namespace plumb::ops {
namespace {

// Joins constants of one type and shape along their first axis. Only a dynamic-range product heeds
// scales, so the result has one for each row of weights, or a scale of 1.
TensorId stack_gates(Lowering& lowering, const std::vector<TensorId>& gates) {
  const Tensor& first = lowering.tensor(gates[0]);
  const bool is_dynamic_range = is_8bit(first.type) && lowering.input().type == DType::float32;
  Tensor stacked = {.type = is_8bit(first.type) ? DType::int8 : first.type, .shape = first.shape};
  stacked.shape[0] *= static_cast<std::int32_t>(gates.size());
  const auto has_4_bits = [&](TensorId id) {
    return lowering.tensor(id).is_4bit() && lowering.tensor(id).type == DType::int8;
  };
  if (std::ranges::all_of(gates, has_4_bits)) stacked.encoding = Encoding::nibbles;
  std::vector<std::byte> bytes;
  bytes.reserve(stacked.bytes());
  for (const TensorId id : gates) {
    const Tensor& gate = lowering.tensor(id);
    bytes.insert(bytes.end(), gate.data.bytes.begin(), gate.data.bytes.end());
    for (std::int32_t row = 0; is_dynamic_range && row < gate.shape[0]; ++row) {
      stacked.quant.scales.push_back(gate.quant.scales[gate.quant.per_channel() ? row : 0]);
    }
  }
  if (is_8bit(first.type) && !is_dynamic_range) stacked.quant.scales = {1};
  stacked.quant.zero_points.resize(stacked.quant.scales.size());
  stacked.data = share(std::move(bytes));
  return lowering.add_tensor(std::move(stacked));
}

// `shapes` are those in which the two inputs broadcast.
void emit_float_pair(Lowering& lowering, BinaryFunction function, const Shape (&shapes)[2],
                     std::vector<TensorId> inputs, TensorId output) {
  const BroadcastLayout layout =
      lay_out_broadcast(shapes[0], shapes[1], DType::float32, DType::float32);
  lowering.emit(table::binary_float, {layout.broadcast, {function}}, std::move(inputs), {output})
      .domain = layout.domain;
}

}  // namespace

DType term_type(DType data) {
  return data == DType::int8 ? DType::int32 : data == DType::int16 ? DType::int64 : data;
}

Status emit_terms(Lowering& lowering, TensorId input, const GateWeights& weights, TensorId terms,
                  const Activation& bounds) {
  const auto gates = static_cast<std::int32_t>(weights.matrices.size());
  if (capped_product(gates, lowering.tensor(weights.matrices[0]).bytes()) > kMaxBytes) {
    return unsupported("the weights of its gates are together larger than ", kMaxBytes, " bytes");
  }
  const Shape gate_shape = lowering.tensor(weights.matrices[0]).shape;
  const TensorId matrix = stack_gates(lowering, weights.matrices);
  if (gate_shape.rank() == 1) {
    const std::int32_t units = gate_shape[0];
    const auto rows = static_cast<std::int32_t>(lowering.tensor(input).shape.elements() / units);
    emit_float_pair(lowering, BinaryFunction::mul, {{rows, 1, units}, {gates, units}},
                    {input, matrix}, terms);
    return {};
  }
  const TensorId bias = weights.biases.empty() ? kAbsent : stack_gates(lowering, weights.biases);
  Product product = dense_product(lowering, input, matrix, bias, terms);
  product.activation = bounds;
  product.symmetric = !lowering.options<RecurrentOptions>().asymmetric_quantize_inputs;
  product.wide_sums = lowering.tensor(terms).type == DType::int64;
  PLUMB_TRY(check_product(lowering, product));
  return emit_product(lowering, product);
}

Result<TensorId> emit_terms(Lowering& lowering, TensorId input, const GateWeights& weights) {
  const Tensor& matrix = lowering.tensor(weights.matrices[0]);
  const std::int64_t rows = lowering.tensor(input).shape.elements() / last_size(matrix);
  const std::int64_t columns = matrix.shape[0] * std::ssize(weights.matrices);
  const DType type = term_type(lowering.tensor(input).type);
  if (capped_product(rows, columns, size_of(type)) > kMaxBytes) {
    return unsupported("the sums of its gates would exceed ", kMaxBytes, " bytes");
  }
  const TensorId terms = lowering.add_tensor(
      {.type = type,
       .shape = {static_cast<std::int32_t>(rows), static_cast<std::int32_t>(columns)}});
  PLUMB_TRY(emit_terms(lowering, input, weights, terms));
  return terms;
}

TensorId emit_sum_of_terms(Lowering& lowering, TensorId first, TensorId second) {
  const Shape shape = lowering.tensor(first).shape;
  const TensorId sum = lowering.add_tensor({.shape = shape});
  emit_float_pair(lowering, BinaryFunction::add, {shape, shape}, {first, second}, sum);
  return sum;
}

}  // namespace plumb::ops
