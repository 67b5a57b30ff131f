// The product of float32 and integers that stand for real numbers. See matmul.h.
//
// Two shifts take a value out of each lane's word, and it is then converted to float32. A span's
// zero point and scale are applied to its sum, and not to each of its values.
#include "kernels/vector/matmul/columns.h"

namespace plumb::PLUMB_ISA {
namespace matmul {
namespace {

constexpr int kWideningRows = 4;
constexpr int kWideningStrips = 2;
constexpr int kLoneRowStrips = 4;

// A microtile that hangs over the end of the tile repeats its last row or strip.
template <int kBits, int kRows, int kStrips>
class WideningMicrotile {
 public:
  PLUMB_INLINE WideningMicrotile(const MatmulParams& p, const MatmulTile& tile, std::int32_t row,
                                 std::int32_t strip)
      : matrix_(p.right) {
    PLUMB_UNROLL (r, kRows) {
      left_[r] = tile.left + std::ptrdiff_t{min(row + r, tile.rows - 1)} * p.left_stride;
    }
    PLUMB_UNROLL (s, kStrips) {
      strips_[s] =
          tile.right + std::ptrdiff_t{min(strip + s, tile.strips.end - 1)} * p.strip_stride;
    }
  }

  PLUMB_INLINE void add_span(std::int32_t span, F32 (&reals)[kRows][kStrips]) const {
    const std::ptrdiff_t head = matrix_.span_start(span) * kVectorBytes;
    std::ptrdiff_t step = head + matrix_.span_head_rows() * kVectorBytes;
    std::ptrdiff_t k = std::ptrdiff_t{span} * matrix_.span_depth;
    const std::ptrdiff_t end = k + matrix_.span_depth;
    Sums sums;
    for (; k + kStepDepth <= end; k += kStepDepth, step += kVectorBytes) {
      PLUMB_UNROLL (i, kStepDepth) add_value(step, i, k + i, sums);
    }
    for (int i = 0; k + i < end; ++i) add_value(step, i, k + i, sums);
    PLUMB_UNROLL (s, kStrips) {
      const auto scale = load_vector<F32>(strips_[s] + head);
      const F32 zero_point =
          matrix_.has_zero_points ? load_vector<F32>(strips_[s] + head + kVectorBytes) : F32{};
      PLUMB_UNROLL (r, kRows) {
        const F32 sum = multiply_add(-zero_point, sums.left[r], sums.products[r][s]);
        reals[r][s] = multiply_add(sum, scale, reals[r][s]);
      }
    }
  }

 private:
  static constexpr int kStepDepth = 32 / kBits;

  struct Sums {
    F32 products[kRows][kStrips] = {};
    F32 left[kRows] = {};  // Of the row's own values, in every lane.
  };

  // Multiplies value `index` of a step by value `k` of each row.
  PLUMB_INLINE void add_value(std::ptrdiff_t step, int index, std::ptrdiff_t k, Sums& sums) const {
    F32 weights[kStrips];
    PLUMB_UNROLL (s, kStrips) {
      const U32 raised = load_vector<U32>(strips_[s] + step)
                         << (32 - kBits - bit_position(kBits, index));
      weights[s] = convert<F32>(as<I32>(raised) >> (32 - kBits));
    }
    PLUMB_UNROLL (r, kRows) {
      const auto value = splat<F32>(load<float>(left_[r], k));
      sums.left[r] += value;
      PLUMB_UNROLL (s, kStrips) {
        sums.products[r][s] = in_register(multiply_add(value, weights[s], sums.products[r][s]));
      }
    }
  }

  const PackedMatrix& matrix_;
  const std::byte* left_[kRows];
  const std::byte* strips_[kStrips];
};

template <int kBits, int kRows, int kStrips>
PLUMB_NOINLINE PLUMB_FLATTEN void multiply_tile(const MatmulParams& p, const MatmulTile& tile) {
  for (std::int32_t strip = tile.strips.begin; strip < tile.strips.end; strip += kStrips) {
    for (std::int32_t row = 0; row < tile.rows; row += kRows) {
      const WideningMicrotile<kBits, kRows, kStrips> microtile(p, tile, row, strip);
      F32 reals[kRows][kStrips] = {};
      for (std::int32_t span = 0; span < p.right.spans; ++span) microtile.add_span(span, reals);
      for (int s = 0; s < min(kStrips, tile.strips.end - strip); ++s) {
        const StripColumns columns(p.right, strip + s);
        const auto bias = columns.read<F32>(tile.bias);
        for (int r = 0; r < min(kRows, tile.rows - row); ++r) {
          columns.write(tile.output + std::ptrdiff_t{row + r} * p.output_stride,
                        clamp_output(reals[r][s] + bias, p));
        }
      }
    }
  }
}

template <int kBits>
void multiply(const MatmulParams& p, const MatmulTile& tile) {
  tile.rows == 1 ? multiply_tile<kBits, 1, kLoneRowStrips>(p, tile)
                 : multiply_tile<kBits, kWideningRows, kWideningStrips>(p, tile);
}

}  // namespace
}  // namespace matmul

void matmul_weights_only(const KernelCall& call) {
  const auto p = load<MatmulParams>(call.params);
  const MatmulTile tile = locate_tile(call, p);
  p.right.value_bits == 4 ? matmul::multiply<4>(p, tile) : matmul::multiply<8>(p, tile);
}

}  // namespace plumb::PLUMB_ISA
