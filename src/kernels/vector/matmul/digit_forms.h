// The forms in which a row of bytes is staged and multiplied. byte_layout.h says why there are
// several. Each is a class with:
//
//   Partial                       A vector of sums, and kPartials of them for each row and strip.
//   kStepDepth, kMaxDepth         The products that a step adds to a sum, and that a Partial holds.
//   store(digits, stride, bytes)  Stages a vector of bytes that count up from their lowest value.
//   add_step(partial, ...)        Multiplies one step of some strips by some rows.
//   finish(partial, row, strip)   Gives those sums as an I32.
#pragma once

#include "kernels/vector/isa/partial_sums.h"
#include "kernels/vector/matmul/byte_layout.h"

namespace plumb::PLUMB_ISA::matmul {

// What a byte loses when it becomes digits.
inline constexpr std::int32_t kByteOffset = kTraits.signed_byte_inputs ? 128 : 0;

// The operands of one step.
struct StepOperands {
  const std::byte* digits;  // Of the first row.
  std::ptrdiff_t digit_stride;
  const std::byte* weights;  // Of the first strip.
  std::ptrdiff_t strip_stride;
};

// A byte is its own digit. The weights have kBits.
template <int kBits>
struct WholeBytes {
  using Partial = PartialSum;
  static constexpr int kDigitRows = 1;
  static constexpr int kPartials = 1;
  static constexpr int kStepDepth = 32 / kBits;
  static constexpr std::ptrdiff_t kMaxDepth = kMaxPartialProducts;

  PLUMB_INLINE static void store(std::byte* digits, std::ptrdiff_t /*stride*/, U8 bytes) {
    store_vector(digits, bytes ^ std::uint8_t{kByteOffset});
  }

  template <int kRows, int kStrips>
  PLUMB_INLINE static void add_step(Partial (&partial)[kRows][kStrips], const StepOperands& step) {
    PLUMB_UNROLL (half, 8 / kBits) {
      I32 weights[kStrips];
      PLUMB_UNROLL (s, kStrips) {
        const auto stored = load_vector<I32>(step.weights + s * step.strip_stride);
        weights[s] = in_register(kBits == 4 ? widen_nibbles(stored, half) : stored);
      }
      PLUMB_UNROLL (r, kRows) {
        const I32 data = splat_quad(step.digits + r * step.digit_stride + half * kWordBytes);
        PLUMB_UNROLL (s, kStrips)
          partial[r][s] = partial_dot_quads(partial[r][s], data, weights[s]);
      }
    }
  }

#if PLUMB_MULTIPLIES_BY_LANE
  // Takes all the steps for which one load gives a row its digits.
  template <int kRows, int kStrips>
  PLUMB_INLINE static void add_lane_steps(I32 (&sums)[kRows][kStrips], const StepOperands& step) {
    I32 data[kRows];
    PLUMB_UNROLL (r, kRows) data[r] = load_vector<I32>(step.digits + r * step.digit_stride);
    unrolled<kLanes>([&](auto lane) PLUMB_INLINE_LAMBDA {
      constexpr int kHalves = 8 / kBits;
      PLUMB_UNROLL (s, kStrips) {
        const auto stored =
            load_vector<I32>(step.weights + s * step.strip_stride + lane / kHalves * kVectorBytes);
        const I32 weights = kBits == 4 ? widen_nibbles(stored, lane % kHalves) : stored;
        PLUMB_UNROLL (r, kRows)
          sums[r][s] = dot_quads_by_lane<lane, kBits>(sums[r][s], data[r], weights);
      }
    });
  }
#endif

  template <int kRows, int kStrips>
  PLUMB_INLINE static I32 finish(const Partial (&partial)[kRows][kStrips], int r, int s) {
    return finish_partial(partial[r][s], 1);
  }
};

// The low and the high 4 bits of the bytes are multiplied as two rows.
struct SplitNibbles : WholeBytes<8> {
  static constexpr int kDigitRows = 2;
  static constexpr int kPartials = 2;

  PLUMB_INLINE static void store(std::byte* digits, std::ptrdiff_t stride, U8 bytes) {
    store_vector(digits, bytes & 0xf);
    store_vector(digits + stride, as<U8>(as<U16>(bytes) >> 4) & 0xf);
  }

  template <int kRows, int kStrips>
  PLUMB_INLINE static I32 finish(const Partial (&partial)[kRows][kStrips], int r, int s) {
    return finish_partial(partial[2 * r][s], 1) + finish_partial(partial[2 * r + 1][s], 16);
  }
};

// The even bytes are one row of int16, and the odd bytes another.
struct WidenedPairs {
  using Partial = I32;
  static constexpr int kDigitRows = 2;
  static constexpr int kPartials = 1;
  static constexpr int kStepDepth = 4;
  static constexpr std::ptrdiff_t kMaxDepth = kMaxBytes;

  PLUMB_INLINE static void store(std::byte* digits, std::ptrdiff_t stride, U8 bytes) {
    store_vector(digits, as<U16>(bytes) & 0xff);
    store_vector(digits + stride, as<U16>(bytes) >> 8);
  }

  template <int kRows, int kStrips>
  PLUMB_INLINE static void add_step(I32 (&sums)[kRows][kStrips], const StepOperands& step) {
    PLUMB_UNROLL (odd, 2) {
      I32 weights[kStrips];
      PLUMB_UNROLL (s, kStrips) {
        // Loading a byte early puts the even weights where one shift widens them. That byte is
        // never outside the strip, which starts with its totals.
        weights[s] = as<I32>(load_vector<I16>(step.weights + s * step.strip_stride + odd - 1) >> 8);
      }
      const std::byte* const digits = opaque(step.digits + odd * step.digit_stride);
      PLUMB_UNROLL (r, kRows) {
        const I32 data = splat_quad(digits + 2 * r * step.digit_stride);
        PLUMB_UNROLL (s, kStrips) sums[r][s] = dot_pairs_in_place(sums[r][s], data, weights[s]);
      }
    }
  }

  template <int kRows, int kStrips>
  PLUMB_INLINE static I32 finish(const I32 (&sums)[kRows][kStrips], int r, int s) {
    return sums[r][s];
  }
};

}  // namespace plumb::PLUMB_ISA::matmul
