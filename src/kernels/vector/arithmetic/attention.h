// Attention, a *band* of queries at a time. Each query has a lane of its own.
//
// A key's scores for the whole band are then a few vectors, and so is each column of the queries
// and of the results. Both products multiply such vectors by single elements of the keys or the
// values, which can therefore have any strides and need no packing. The softmax works lane by
// lane. Only the queries, the mask and the results are transposed, on their way through scratch:
//
//                       band
//     queries     depth rows        scores[key]  = sum over d   of keys[key][d]   * queries[d]
//     scores      a block of keys   totals[d]   += sum over key of values[key][d] * weights[key]
//     mask        a block of keys
//     totals      value_depth rows
//
// The keys come in *blocks*, so the scratch does not grow with their number. A weight is relative
// to the greatest score so far. When a block raises that, the totals of the earlier blocks are
// scaled down to match, and at the end they are divided by the sum of the weights.
#pragma once

#include <cstdint>

#include "kernels/api/attention.h"
#include "kernels/vector/common/entry.h"

namespace plumb {

PLUMB_DECLARE_VECTOR_KERNEL(attention);

// With 64 columns each, a block's keys or its values take half of a first-level cache of 32 KiB.
inline constexpr std::int32_t kKeyBlock = 64;

inline std::int64_t vector_attention_scratch_bytes(const AttentionParams& p) {
  const std::int64_t blocks = p.masking == Masking::none ? 1 : 2;
  const std::int64_t rows = std::int64_t{p.depth} + p.value_depth + blocks * kKeyBlock;
  return rows * kQueryGranule * 4;
}

}  // namespace plumb
