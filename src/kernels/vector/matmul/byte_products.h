// Multiplies rows of digits by a group of strips. See byte_layout.h.
#pragma once

#include "kernels/vector/matmul/digit_forms.h"
#include "kernels/vector/matmul/lookahead.h"

namespace plumb::PLUMB_ISA::matmul {

// Between the sums of two rows of bytes.
inline constexpr std::ptrdiff_t kSumStride = ByteLayout::kGroupStrips * kVectorBytes;

// The sums are int32, or float32 if the strips have several spans.
class ByteProducts {
 public:
  PLUMB_INLINE ByteProducts(const MatmulParams& p, const ByteLayout& layout)
      : digit_stride_(layout.digit_stride),
        strip_stride_(p.strip_stride),
        head_bytes_(p.right.span_head_rows() * kVectorBytes),
        span_steps_(p.right.span_steps()),
        spans_(p.right.spans) {}

  // `rows` is a multiple of kRows. `Form` is from digit_forms.h.
  template <class Form, int kRows, int kStrips>
  PLUMB_INLINE void multiply(const std::byte* digits, std::int32_t rows, const std::byte* group,
                             std::int32_t strips, std::byte* sums) const {
    const std::int32_t whole = strips / kStrips * kStrips;
    if (whole > 0) multiply_strips<Form, kRows, kStrips>(digits, rows, group, whole, sums);
    if constexpr (kStrips > 1) {
      if (whole == strips) return;
      multiply<Form, kRows, kStrips / 2>(digits, rows, group + whole * strip_stride_,
                                         strips - whole, sums + whole * kVectorBytes);
    }
  }

 private:
  template <class Form, int kRows, int kStrips>
  PLUMB_NOINLINE PLUMB_FLATTEN void multiply_strips(const std::byte* digits, std::int32_t rows,
                                                    const std::byte* strip, std::int32_t strips,
                                                    std::byte* sums) const {
    for (; strips > 0; strips -= kStrips, sums += kStrips * kVectorBytes) {
      const std::byte* const weights = strip + kVectorBytes;  // After the totals.
      strip += kStrips * strip_stride_;
      Lookahead<kRows, kStrips> ahead(strip, rows);
      for (std::ptrdiff_t row = 0; row < rows; row += kRows) {
        multiply_microtile<Form, kRows, kStrips>({digits + row * Form::kDigitRows * digit_stride_,
                                                  digit_stride_, weights, strip_stride_},
                                                 sums + row * kSumStride, ahead);
      }
    }
  }

  template <class Form, int kRows, int kStrips>
  PLUMB_INLINE void multiply_microtile(StepOperands step, std::byte* sums,
                                       Lookahead<kRows, kStrips>& ahead) const {
    // Float sums are rounded after the same steps in every form, so that all give the same bytes.
    const std::ptrdiff_t max_depth = spans_ == 1 ? Form::kMaxDepth : kMaxPartialProducts;
    for_each_sum<kRows, kStrips>(sums, [](std::byte* sum, int, int) { store_vector(sum, I32{}); });
    for (std::int32_t span = 0; span < spans_; ++span) {
      const std::byte* const scales = step.weights;
      step.weights += head_bytes_;
      const std::byte* const span_end = step.digits + span_steps_ * Form::kStepDepth;
      while (step.digits != span_end) {
        const std::byte* const end = step.digits + min(span_end - step.digits, max_depth);
        typename Form::Partial partial[kRows * Form::kPartials][kStrips] = {};
        if constexpr (kTraits.multiplies_by_lane) {
          for (; end - step.digits >= kVectorBytes; step.digits += kVectorBytes) {
            Form::add_lane_steps(partial, step);
            step.weights += kVectorBytes / Form::kStepDepth * kVectorBytes;
          }
        }
        while (step.digits != end) {
          Form::add_step(partial, step);
          step.digits = opaque(step.digits + Form::kStepDepth);
          step.weights = opaque(step.weights + kVectorBytes);
          ahead.prefetch();
        }
        add_to_sums<kRows, kStrips>(sums, scales,
                                    [&](int r, int s) { return Form::finish(partial, r, s); });
      }
    }
  }

  template <int kRows, int kStrips, class Finished>
  PLUMB_INLINE void add_to_sums(std::byte* sums, const std::byte* scales,
                                const Finished& finished) const {
    if (spans_ == 1) {
      for_each_sum<kRows, kStrips>(sums, [&](std::byte* sum, int r, int s) {
        store_vector(sum, load_vector<U32>(sum) + as<U32>(finished(r, s)));
      });
      return;
    }
    F32 span_scales[kStrips];
    PLUMB_UNROLL (s, kStrips) span_scales[s] = load_vector<F32>(scales + s * strip_stride_);
    for_each_sum<kRows, kStrips>(sums, [&](std::byte* sum, int r, int s) {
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
  std::ptrdiff_t span_steps_;
  std::int32_t spans_;
};

}  // namespace plumb::PLUMB_ISA::matmul
