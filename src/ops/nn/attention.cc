// ATTENTION, which passes/fuse_attention.cc makes.
#include <algorithm>
#include <vector>

#include "ops/framework/definition_lists.h"
#include "ops/framework/operator.h"

namespace plumb::ops {
namespace {

StridedMatrices in_bytes(const MatrixStack& matrices, DType type) {
  const auto bytes = static_cast<std::int32_t>(size_of(type));
  StridedMatrices result = {.offset = matrices.offset * bytes,
                            .row_step = matrices.rows.step * bytes,
                            .column_step = matrices.columns.step * bytes};
  PLUMB_DCHECK(matrices.stack.size() <= StridedMatrices::kMaxAxes);
  std::ranges::transform(matrices.stack, result.stack, [&](const MatrixStack::Axis& axis) {
    return StridedMatrices::Axis{axis.count, axis.step * bytes};
  });
  return result;
}

// The pass has checked the operands, and the output keeps the shape that it had.
Status infer_attention(Inference& /*inference*/) { return {}; }

Status lower_attention(Lowering& lowering) {
  const auto& options = lowering.options<AttentionOptions>();
  AttentionParams p = {.queries = in_bytes(options.queries, DType::float32),
                       .keys = in_bytes(options.keys, DType::float32),
                       .values = in_bytes(options.values, DType::float32),
                       .output = in_bytes(options.output, DType::float32),
                       .key_count = options.keys.rows.count,
                       .depth = options.keys.columns.count,
                       .value_depth = options.values.columns.count,
                       .scale = options.scale,
                       .replacement = options.replacement};
  if (lowering.has_input(3)) {
    const DType type = lowering.input(3).type;
    p.mask = in_bytes(options.mask, type);
    p.masking = type == DType::float32        ? Masking::added
                : options.replaces_where_true ? Masking::replaces_where_true
                                              : Masking::replaces_where_false;
  }
  const std::int64_t results = lowering.output().shape.elements() / p.value_depth;
  const std::int32_t queries = options.queries.rows.count;
  Task& task = lowering.emit(table::attention, p, lowering.node().inputs, lowering.node().outputs);
  task.domain = {.images = static_cast<std::int32_t>(results / queries),
                 .rows = queries,
                 .granule = kQueryGranule};
  task.multiply_adds = results * p.key_count * (p.depth + p.value_depth);
  return {};
}

}  // namespace

std::span<const OpDefinition> attention_ops() {
  static const OpDefinition kOps[] = {
      {.op = Op::attention,
       .arity = {3, 4},
       .options = AttentionOptions(),
       .traits = {.inexact_in_float = true},
       .compute = {infer_attention, lower_attention}},
  };
  return kOps;
}

}  // namespace plumb::ops
