// Multiplies rows of digits by a group of strips. See byte_layout.h.
#pragma once

#include "kernels/vector/isa/partial_sums.h"
#include "kernels/vector/matmul/byte_layout.h"

namespace plumb::PLUMB_ISA::matmul {

// Between the sums of two rows of bytes.
inline constexpr std::ptrdiff_t kSumStride = ByteLayout::kGroupStrips * kVectorBytes;

// For weights of kBits. Its rows are rows of bytes, each of which is kDigits rows of digits. Their
// sums are int32, or float32 if the strips have several spans.
template <int kBits>
class ByteProducts {
 public:
  PLUMB_INLINE ByteProducts(const MatmulParams& p, const ByteLayout& layout)
      : digit_stride_(layout.digit_stride),
        strip_stride_(p.strip_stride),
        head_bytes_(p.right.span_head_rows() * kVectorBytes),
        span_digits_(p.right.span_steps() * kStepDigits),
        spans_(p.right.spans) {}

  PLUMB_INLINE void multiply(const std::byte* digits, std::int32_t rows, const std::byte* group,
                             std::int32_t strips, std::byte* sums) const {
    const std::int32_t tall = rows / kTallRows * kTallRows;
    if (tall > 0) multiply_strips<kTallRows, kTallStrips>(digits, tall, group, strips, sums);
    if (tall == rows) return;
    multiply_strips<1, ByteLayout::kGroupStrips>(digits + tall * kDigits * digit_stride_,
                                                 rows - tall, group, strips,
                                                 sums + tall * kSumStride);
  }

 private:
  static constexpr int kDigits = ByteLayout::digits_in_byte(kTraits, kBits);
  static constexpr int kStepDigits = 32 / kBits;
  // Three quarters of the registers hold sums, unless 4-bit weights need more to be unpacked.
  static constexpr int kTallRows = kBits == 4 && kRegisters < 32 ? 4 : 6 / kDigits;
  static constexpr int kTallStrips = kRegisters < 32 ? 2 : 4;

  template <int kRows, int kStrips>
  PLUMB_INLINE void multiply_strips(const std::byte* digits, std::int32_t rows,
                                    const std::byte* group, std::int32_t strips,
                                    std::byte* sums) const {
    for (; strips >= kStrips; strips -= kStrips) {
      multiply_microtiles<kRows, kStrips>(digits, rows, group, sums);
      group += kStrips * strip_stride_;
      sums += kStrips * kVectorBytes;
    }
    if constexpr (kStrips > 1)
      multiply_strips<kRows, kStrips / 2>(digits, rows, group, strips, sums);
  }

  template <int kRows, int kStrips>
  PLUMB_NOINLINE PLUMB_FLATTEN void multiply_microtiles(const std::byte* digits, std::int32_t rows,
                                                        const std::byte* strip,
                                                        std::byte* sums) const {
    const std::ptrdiff_t digit_stride = digit_stride_;
    const std::ptrdiff_t strip_stride = strip_stride_;
    for (; rows > 0; rows -= kRows, digits += kRows * kDigits * digit_stride) {
      for_each_sum<kRows, kStrips>(sums,
                                   [](std::byte* sum, int, int) { store_vector(sum, I32{}); });
      const std::byte* step = strip + kVectorBytes;  // After the totals.
      const std::byte* next = digits;
      for (std::int32_t span = 0; span < spans_; ++span) {
        const std::byte* const scales = step;
        step += head_bytes_;
        for (const std::byte* const span_end = next + span_digits_; next != span_end;) {
          const std::byte* const end = next + min(span_end - next, kMaxPartialProducts);
          PartialSum partial[kRows * kDigits][kStrips] = {};
          do {
            add_step(partial, next, digit_stride, step, strip_stride);
            next = opaque(next + kStepDigits);
            step = opaque(step + kVectorBytes);
          } while (next != end);
          add_partial(partial, scales, sums);
        }
      }
      sums += kRows * kSumStride;
    }
  }

  template <int kDigitRows, int kStrips>
  PLUMB_INLINE static void add_step(PartialSum (&partial)[kDigitRows][kStrips],
                                    const std::byte* digits, std::ptrdiff_t digit_stride,
                                    const std::byte* step, std::ptrdiff_t strip_stride) {
    PLUMB_UNROLL (half, 8 / kBits) {
      I32 weights[kStrips];
      PLUMB_UNROLL (s, kStrips) {
        weights[s] = load_vector<I32>(step + s * strip_stride);
        if constexpr (kBits == 4) weights[s] = widen_nibbles(weights[s], half);
        weights[s] = in_register(weights[s]);
      }
      PLUMB_UNROLL (r, kDigitRows) {
        const I32 data = splat_quad(digits + r * digit_stride + half * kWordBytes);
        PLUMB_UNROLL (s, kStrips)
          partial[r][s] = partial_dot_quads(partial[r][s], data, weights[s]);
      }
    }
  }

  template <int kDigitRows, int kStrips>
  PLUMB_INLINE void add_partial(const PartialSum (&partial)[kDigitRows][kStrips],
                                const std::byte* scales, std::byte* sums) const {
    const auto finished = [&](int r, int s) PLUMB_INLINE_LAMBDA {
      const I32 low = finish_partial(partial[r * kDigits][s], 1);
      return kDigits == 1 ? low : low + finish_partial(partial[r * kDigits + kDigits - 1][s], 16);
    };
    if (spans_ == 1) {
      for_each_sum<kDigitRows / kDigits, kStrips>(sums, [&](std::byte* sum, int r, int s) {
        store_vector(sum, load_vector<U32>(sum) + as<U32>(finished(r, s)));
      });
      return;
    }
    F32 span_scales[kStrips];
    PLUMB_UNROLL (s, kStrips) span_scales[s] = load_vector<F32>(scales + s * strip_stride_);
    for_each_sum<kDigitRows / kDigits, kStrips>(sums, [&](std::byte* sum, int r, int s) {
      store_vector(
          sum, multiply_add(convert<F32>(finished(r, s)), span_scales[s], load_vector<F32>(sum)));
    });
  }

  template <int kRows, int kStrips, class Visit>
  PLUMB_INLINE static void for_each_sum(std::byte* sums, const Visit& visit) {
    sums = opaque(sums);
    PLUMB_UNROLL (r, kRows) {
      PLUMB_UNROLL (s, kStrips) visit(sums + r * kSumStride + s * kVectorBytes, r, s);
    }
  }

  std::ptrdiff_t digit_stride_;
  std::ptrdiff_t strip_stride_;
  std::ptrdiff_t head_bytes_;
  std::ptrdiff_t span_digits_;
  std::int32_t spans_;
};

}  // namespace plumb::PLUMB_ISA::matmul
