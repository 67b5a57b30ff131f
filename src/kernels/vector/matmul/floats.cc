// The product of float32 matrices. See matmul.h.
#include "kernels/vector/matmul/columns.h"
#include "kernels/vector/matmul/lookahead.h"

namespace plumb::PLUMB_ISA {
namespace matmul {
namespace {

// A tall microtile's sums, a vector of each strip and one of a row must all fit in the registers.
constexpr int kTallRows = 4;
constexpr int kTallStrips = kRegisters >= 32 ? 4 : 3;
// Two units that each take four cycles for a multiply-add are kept busy by this many sums.
constexpr int kFlatStrips = 8;

// The rows of a *cache tile* are multiplied by every strip before the next rows are. They must stay
// in the second-level cache, but be enough to repay fetching the whole right operand again.
constexpr std::int32_t kCacheTileValues = 32 << 10;
constexpr IntegerRange kCacheTileRows = {24, 96};

template <int kRows, int kStrips>
class Microtile {
 public:
  // One that hangs over the end of `rows` repeats the last of them.
  PLUMB_INLINE Microtile(const MatmulParams& p, const MatmulTile& tile, Range rows,
                         std::int32_t strip)
      : p_(p) {
    PLUMB_UNROLL (r, kRows) {
      left_[r] = tile.left + std::ptrdiff_t{min(rows.begin + r, rows.end - 1)} * p.left_stride;
    }
    PLUMB_UNROLL (s, kStrips) strips_[s] = tile.right + std::ptrdiff_t{strip + s} * p.strip_stride;
  }

  PLUMB_INLINE void add_products(F32 (&sums)[kRows][kStrips],
                                 Lookahead<kRows, kStrips>& ahead) const {
    const std::ptrdiff_t depth = p_.right.depth;
    std::ptrdiff_t k = 0;
    if constexpr (kTraits.multiplies_by_lane) {
      for (; k + kLanes <= depth; k += kLanes) {
        F32 values[kRows];
        PLUMB_UNROLL (r, kRows)
          values[r] = in_register(load_vector<F32>(left_[r] + k * kWordBytes));
        PLUMB_UNROLL (lane, kLanes)
          add_step(sums, k + lane, [&](int r) { return values[r][lane]; });
      }
    }
    for (; k < depth; ++k) {
      add_step(sums, k, [&](int r) { return load<float>(left_[r], k); });
      ahead.prefetch();
    }
  }

 private:
  template <class Value>
  PLUMB_INLINE void add_step(F32 (&sums)[kRows][kStrips], std::ptrdiff_t k,
                             const Value& value_of_row) const {
    F32 weights[kStrips];
    PLUMB_UNROLL (s, kStrips) weights[s] = load_vector<F32>(strips_[s] + k * kVectorBytes);
    PLUMB_UNROLL (r, kRows) {
      const auto value = splat<F32>(value_of_row(r));
      PLUMB_UNROLL (s, kStrips) sums[r][s] = multiply_add(value, weights[s], sums[r][s]);
    }
  }

  const MatmulParams& p_;
  const std::byte* left_[kRows];
  const std::byte* strips_[kStrips];
};

template <int kRows, int kStrips>
PLUMB_NOINLINE PLUMB_FLATTEN void multiply_strips(const MatmulParams& p, const MatmulTile& tile,
                                                  Range rows, std::int32_t strip) {
  Lookahead<kRows, kStrips> ahead(tile.right + std::ptrdiff_t{strip + kStrips} * p.strip_stride,
                                  rows.size());
  const StripColumns last(p.right, strip + kStrips - 1);
  const std::ptrdiff_t offset = std::ptrdiff_t{strip} * kVectorBytes;
  for (; !rows.empty(); rows.begin += kRows) {
    F32 sums[kRows][kStrips];
    PLUMB_UNROLL (s, kStrips) {
      const F32 bias = tile.bias == nullptr ? F32{}
                       : s + 1 < kStrips ? load_vector<F32>(tile.bias + offset + s * kVectorBytes)
                                         : last.read<F32>(tile.bias);
      PLUMB_UNROLL (r, kRows) sums[r][s] = bias;
    }
    Microtile<kRows, kStrips>(p, tile, rows, strip).add_products(sums, ahead);
    PLUMB_UNROLL (r, kRows) {
      PLUMB_UNROLL (s, kStrips) sums[r][s] = clamp_output(in_register(sums[r][s]), p);
    }
    PLUMB_UNROLL (r, kRows) {
      if (r > 0 && r >= rows.size()) break;
      std::byte* const output = tile.output + std::ptrdiff_t{rows.begin + r} * p.output_stride;
      PLUMB_UNROLL (s, kStrips - 1) store_vector(output + offset + s * kVectorBytes, sums[r][s]);
      last.write(output, sums[r][kStrips - 1]);
    }
  }
}

template <int kStrips>
PLUMB_INLINE void multiply_flat(const MatmulParams& p, const MatmulTile& tile, Range strips) {
  for (; strips.size() >= kStrips; strips.begin += kStrips) {
    multiply_strips<1, kStrips>(p, tile, {0, 1}, strips.begin);
  }
  if constexpr (kStrips > 1) multiply_flat<kStrips / 2>(p, tile, strips);
}

// A single strip has too few sums to be quick, so the wider microtiles avoid leaving one over.
template <int kStrips>
PLUMB_INLINE void multiply_tall(const MatmulParams& p, const MatmulTile& tile, Range rows,
                                Range strips) {
  for (; strips.size() >= kStrips && (kStrips <= 2 || strips.size() != kStrips + 1);
       strips.begin += kStrips) {
    multiply_strips<kTallRows, kStrips>(p, tile, rows, strips.begin);
  }
  if constexpr (kStrips > 1) multiply_tall<kStrips - 1>(p, tile, rows, strips);
}

}  // namespace
}  // namespace matmul

void matmul_float(const KernelCall& call) {
  using namespace matmul;
  const auto p = load<MatmulParams>(call.params);
  const MatmulTile tile = locate_tile(call, p);
  if (tile.rows == 1) return multiply_flat<kFlatStrips>(p, tile, tile.strips);
  const std::int32_t max_rows = kCacheTileRows.clamp(kCacheTileValues / max(p.right.depth, 1));
  // Cache tiles are equal, so that the last does not fetch all the strips for a few rows.
  const std::int32_t step =
      round_up(divide_up(tile.rows, divide_up(tile.rows, max_rows)), matmul::kTallRows);
  for (std::int32_t first = 0; first < tile.rows; first += step) {
    multiply_tall<kTallStrips>(p, tile, {first, min(first + step, tile.rows)}, tile.strips);
  }
}

}  // namespace plumb::PLUMB_ISA
