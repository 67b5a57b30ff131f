#include "passes/slice_sizes.h"

#include <algorithm>
#include <iterator>

#include "core/bytes.h"
#include "core/dtype.h"
#include "kernels/api/index.h"

namespace plumb::passes {

// Nothing if the result is not one term, or outgrows 32 bits.
std::optional<SliceSizer::Term> SliceSizer::combine(Op op, const Term& a, const Term& b) {
  Term result = {.unknown = a.is_known() ? b.unknown : a.unknown};
  const bool has_two_unknowns = !a.is_known() && !b.is_known();
  if (op == Op::mul) {
    if (has_two_unknowns) return std::nullopt;
    result.offset = a.offset * b.offset;
    result.factor = a.factor * b.offset + b.factor * a.offset;
  } else {
    if (has_two_unknowns && a.unknown != b.unknown) return std::nullopt;
    const std::int64_t sign = op == Op::sub ? -1 : 1;
    result.offset = a.offset + sign * b.offset;
    result.factor = a.factor + sign * b.factor;
  }
  constexpr IntegerRange kInt32 = range_of(DType::int32);
  if (!kInt32.contains(result.offset) || !kInt32.contains(result.factor)) return std::nullopt;
  return result;
}

// A size of -1 reaches to the end of its axis, and so is fixed only if its begin is.
std::optional<BoundExamples> SliceSizer::slice_examples(const Terms& begins, const Terms& sizes) {
  if (begins.size() != sizes.size()) return std::nullopt;
  BoundExamples examples;
  for (std::size_t k = 0; k < begins.size(); ++k) {
    if (!sizes[k].is_known() || (sizes[k].offset == -1 && !begins[k].is_known()))
      return std::nullopt;
    examples[0].push_back(begins[k].is_known() ? begins[k].offset : 0);
    examples[1].push_back(sizes[k].offset);
  }
  return examples;
}

std::optional<BoundExamples> SliceSizer::strided_examples(const StridedSliceOptions& options,
                                                          const Terms& begins, const Terms& ends,
                                                          const Terms& strides) {
  if (begins.size() != ends.size() || begins.size() != strides.size()) return std::nullopt;
  const std::int32_t without_range =
      options.ellipsis_mask | options.new_axis_mask | options.shrink_axis_mask;
  BoundExamples examples;
  for (std::size_t k = 0; k < begins.size(); ++k) {
    const auto is_set = [k](std::int32_t mask) { return (mask >> k & 1) != 0; };
    const bool begin_moves = !begins[k].is_known() && !is_set(options.begin_mask);
    const bool end_moves = !ends[k].is_known() && !is_set(options.end_mask);
    // An example that moves starts where its stride has the most room.
    const bool ascends = strides[k].offset > 0;
    const std::int64_t start = ascends ? 0 : -1;
    examples[0].push_back(begin_moves ? start : begins[k].offset);
    examples[1].push_back(ends[k].offset);
    if (is_set(without_range) || (!begin_moves && !end_moves)) continue;

    if (!begin_moves || is_set(options.end_mask)) return std::nullopt;
    const std::optional<Term> length =
        options.end_is_offset ? ends[k] : combine(Op::sub, ends[k], begins[k]);
    if (!length || !length->is_known()) return std::nullopt;
    const bool is_empty = ascends ? length->offset < 0 : length->offset > 0;
    examples[1].back() = (options.end_is_offset ? 0 : start) + (is_empty ? 0 : length->offset);
  }
  return examples;
}

SliceSizer::Terms SliceSizer::terms_of(TensorId id) const {
  if (id == kAbsent) return {};
  const Tensor& tensor = graph_.tensors[id];
  const std::int64_t count = tensor.shape.elements();
  // A STRIDED_SLICE may have a subscript for each axis of its input, and as many new axes.
  if ((tensor.type != DType::int32 && tensor.type != DType::int64) || count > 2 * Shape::kMaxRank)
    return {};
  if (const auto found = followed_.find(id); found != followed_.end()) return found->second;
  Terms terms;
  for (std::int32_t k = 0; k < count; ++k) {
    terms.push_back({0, 1, {id, k}});
    if (!tensor.is_constant()) continue;
    const auto bytes = static_cast<std::int32_t>(size_of(tensor.type));
    terms.back() = {range_of(DType::int32).clamp(load_index(tensor.data.bytes.data(), bytes, k))};
  }
  return terms;
}

SliceSizer::Terms SliceSizer::terms_of_arithmetic(const Node& node) const {
  Terms terms = terms_of(node.outputs[0]);
  const Terms a = terms_of(node.inputs[0]);
  const Terms b = terms_of(node.inputs[1]);
  const auto fits = [&](const Terms& operand) {
    return operand.size() == 1 || operand.size() == terms.size();
  };
  if (!fits(a) || !fits(b) || node.activation != Activation::none()) return terms;
  for (std::size_t k = 0; k < terms.size(); ++k) {
    terms[k] = combine(node.op, a[k % a.size()], b[k % b.size()]).value_or(terms[k]);
  }
  return terms;
}

void SliceSizer::give_examples(Node& node) const {
  if (node.op != Op::slice && node.op != Op::strided_slice) return;
  const auto is_fixed = [&](TensorId id) {
    return id == kAbsent || graph_.tensors[id].is_constant();
  };
  if (is_fixed(node.input(1)) && is_fixed(node.input(2))) return;
  const Terms begins = terms_of(node.input(1));
  const Terms ends = terms_of(node.input(2));
  // A node that is cut out of its graph keeps the examples that it was given there.
  if (node.op == Op::slice) {
    if (auto examples = slice_examples(begins, ends))
      node.edit_options<SliceOptions>().examples = std::move(*examples);
  } else {
    auto& options = node.edit_options<StridedSliceOptions>();
    if (auto examples = strided_examples(options, begins, ends, terms_of(node.input(3))))
      options.examples = std::move(*examples);
  }
}

void SliceSizer::follow(const Node& node) {
  if (node.outputs.size() != 1 || graph_.tensors[node.outputs[0]].is_constant()) return;
  const TensorId output = node.outputs[0];
  const std::size_t count = terms_of(output).size();
  if (count == 0) return;
  Terms terms;
  if (node.op == Op::add || node.op == Op::sub || node.op == Op::mul) {
    terms = terms_of_arithmetic(node);
  } else if (node.op == Op::cast || node.op == Op::expand_dims || node.op == Op::reshape ||
             node.op == Op::squeeze) {
    terms = terms_of(node.inputs[0]);
  } else if ((node.op == Op::concatenation || node.op == Op::pack) &&
             graph_.tensors[output].shape.rank() == 1) {
    for (const TensorId id : node.inputs)
      std::ranges::copy(terms_of(id), std::back_inserter(terms));
  }
  if (terms.size() == count) followed_[output] = std::move(terms);
}

}  // namespace plumb::passes
