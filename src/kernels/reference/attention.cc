#include "kernels/reference/attention.h"

#include <cmath>
#include <limits>

#include "core/bytes.h"

namespace plumb::reference {
namespace {

// `a` has adjacent elements.
float dot_product(const std::byte* a, const std::byte* b, std::ptrdiff_t b_step,
                  std::int32_t count) {
  float sum = 0;
  for (std::int32_t i = 0; i < count; ++i) sum += load<float>(a, i) * load<float>(b + i * b_step);
  return sum;
}

float masked(const AttentionParams& p, float score, const std::byte* mask, std::int32_t key) {
  if (p.masking == Masking::none) return score;
  if (p.masking == Masking::added) return kFiniteFloats.clamp(score + load<float>(mask, key));
  const bool is_set = load<std::uint8_t>(mask, key) != 0;
  return is_set == (p.masking == Masking::replaces_where_true) ? p.replacement : score;
}

// Leaves the weights of one query in scratch.
void weigh_keys(const KernelCall& call, const AttentionParams& p, std::int32_t row) {
  const std::int32_t matrix = call.tile.image;
  const std::byte* query = call.inputs[0].data + p.queries.offset_of(matrix, row);
  const std::byte* keys = call.inputs[1].data + p.keys.offset_of(matrix);
  const std::byte* mask =
      p.masking == Masking::none ? nullptr : call.inputs[3].data + p.mask.offset_of(matrix, row);
  float greatest = std::numeric_limits<float>::lowest();
  for (std::int32_t key = 0; key < p.key_count; ++key) {
    const float product = dot_product(query, keys + std::ptrdiff_t{key} * p.keys.row_step,
                                      p.keys.column_step, p.depth);
    const float score = masked(p, p.score_bounds().clamp(product * p.scale), mask, key);
    store(call.scratch, key, score);
    if (score > greatest) greatest = score;
  }
  float sum = 0;
  for (std::int32_t key = 0; key < p.key_count; ++key) {
    const float exponential = std::exp(load<float>(call.scratch, key) - greatest);
    store(call.scratch, key, exponential);
    sum += exponential;
  }
  for (std::int32_t key = 0; key < p.key_count; ++key) {
    store(call.scratch, key, load<float>(call.scratch, key) / sum);
  }
}

}  // namespace

void attention(const KernelCall& call) {
  const auto p = load<AttentionParams>(call.params);
  const std::byte* values = call.inputs[2].data + p.values.offset_of(call.tile.image);
  for (std::int32_t row = call.tile.rows.begin; row < call.tile.rows.end; ++row) {
    weigh_keys(call, p, row);
    std::byte* output = call.outputs[0].data + p.output.offset_of(call.tile.image, row);
    for (std::int32_t i = 0; i < p.value_depth; ++i) {
      const std::byte* column = values + std::ptrdiff_t{i} * p.values.column_step;
      store(output, i, dot_product(call.scratch, column, p.values.row_step, p.key_count));
    }
  }
}

}  // namespace plumb::reference
