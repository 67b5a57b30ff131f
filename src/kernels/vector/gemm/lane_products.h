// The inner loop of a matrix product. NEON multiplies by any lane of a vector, so one load gives a
// pixel its operands for several steps.
#pragma once

#include "kernels/vector/common/packed_block.h"
#include "kernels/vector/gemm/packer.h"
#include "kernels/vector/gemm/step_loads.h"
#include "kernels/vector/isa/neon/dot.h"

namespace plumb::PLUMB_ISA {

// Adds one vector of products: those of `weights` and lane kStep of `data`. GCC would reorder the
// intrinsics until it ran out of registers.
template <Scheme kScheme, int kStep, class Sum>
PLUMB_INLINE void multiply_by_lane(Sum& sum, Sum data, Sum weights) {
// NOLINTNEXTLINE(bugprone-macro-parentheses): assembly must be a bare literal.
#define PLUMB_BY_LANE(text) asm volatile(text : "+w"(sum) : "w"(weights), "w"(data), "i"(kStep))
  if constexpr (kScheme == Scheme::floats) {
    PLUMB_BY_LANE("fmla %0.4s, %1.4s, %2.s[%3]");
  } else if constexpr (kScheme == Scheme::doubles) {
    PLUMB_BY_LANE("fmla %0.2d, %1.2d, %2.d[%3]");
  } else if constexpr (kScheme == Scheme::quads) {
    PLUMB_BY_LANE("sdot %0.4s, %1.16b, %2.4b[%3]");
  } else {
    sum = vmlal_laneq_s16(sum, vget_low_s16(as<I16>(weights)), as<I16>(data), 2 * kStep);
    sum = in_register(vmlal_high_laneq_s16(sum, as<I16>(weights), as<I16>(data), 2 * kStep + 1));
  }
#undef PLUMB_BY_LANE
}

// Bytes have no multiplication by lane without the dot-product extension. There each lane takes a
// pair of inputs from either half of `data`, which is shuffled between steps until each lane has
// met all eight pairs. Two products are added in 16 bits, and two of those in 32.
template <Rescaling kRescaling, int kStep, int kVectors>
PLUMB_INLINE void multiply_shuffled(I32 (&sums)[kVectors], I32& data,
                                    const I32 (&weights)[kVectors]) {
  if constexpr (kStep == 2) data = vrev64q_s32(data);
  if constexpr (kStep % 2 == 1) data = as<I32>(vrev32q_s16(as<I16>(data)));
  if constexpr (kRescaling == Rescaling::general) {
    PLUMB_UNROLL (v, kVectors) sums[v] = dot_quads(sums[v], data, weights[v]);
  } else {
    I16 products[kVectors];
    PLUMB_UNROLL (v, kVectors)
      products[v] = multiply_wide<Side::low>(as<I8>(data), as<I8>(weights[v]));
    PLUMB_UNROLL (v, kVectors)
      add_products<Side::high>(products[v], as<I8>(data), as<I8>(weights[v]));
    PLUMB_UNROLL (v, kVectors) add_neighbours(sums[v], products[v]);
  }
}

// Adds kSteps steps, which is a vector of each pixel's operands or a single lane.
template <class Math, Rescaling kRescaling, int kSteps, class Constants, class Sum, int kPixels,
          int kVectors>
PLUMB_INLINE void add_lane_steps(Sum (&sums)[kPixels][kVectors],
                                 const std::byte* const (&windows)[kPixels], std::ptrdiff_t offset,
                                 const std::byte*& packed) {
  constexpr bool kShuffles = Math::kScheme == Scheme::quads && Math::kFormat.target == Target::neon;
  // An in-order core should not wait for weights, so they come a step early if registers allow.
  constexpr int kAhead = !kShuffles && kPixels <= 4 ? 1 : 0;
  Sum weights[kSteps][kVectors];
  if constexpr (kAhead == 1) load_step_weights<Math, Constants, 0>(weights[0], packed);
  Sum data[kPixels];
  PLUMB_UNROLL (p, kPixels) {
    data[p] = load_operands<Sum, kSteps * Math::kFormat.lane_bytes()>(windows[p] + offset);
    if constexpr (kShuffles && kSteps == 1) {
      const I32 doubled = as<I32>(vzip1q_s16(as<I16>(data[p]), as<I16>(data[p])));
      data[p] = vzip1q_s32(doubled, doubled);
    }
  }
  unrolled<kSteps>([&](auto step) __attribute__((always_inline)) {
    if constexpr (constexpr int kNext = step + kAhead; kNext < kSteps) {
      load_step_weights<Math, Constants, kNext % 2 * kAhead>(weights[kNext], packed);
    }
    PLUMB_UNROLL (p, kPixels) {
      if constexpr (kShuffles) {
        multiply_shuffled<kRescaling, step>(sums[p], data[p], weights[step]);
      } else {
        PLUMB_UNROLL (v, kVectors) {
          multiply_by_lane<Math::kScheme, step>(sums[p][v], data[p], weights[step][v]);
        }
      }
    }
  });
}

// Calls add(count, offset) for the steps of a window: kMost at a time, and kLeast at the end of a
// run. `offsets` and `plan` are a GemmPlan's.
template <int kMost, int kLeast, class Add>
PLUMB_INLINE void for_each_steps(const std::byte* offsets, const GemmPlan& plan, const Add& add) {
  constexpr std::ptrdiff_t kStepBytes = kVectorBytes / kMost;
  const std::ptrdiff_t run_steps = plan.run_steps;
  const std::byte* const offsets_end = offsets + std::ptrdiff_t{plan.steps} * 4;
  do {
    std::ptrdiff_t offset = load<std::int32_t>(offsets);
    const std::ptrdiff_t end = offset + run_steps * kStepBytes;
    const std::ptrdiff_t whole_end = offset + (run_steps & -kMost) * kStepBytes;
    for (; offset != whole_end; offset += kVectorBytes) {
      add(std::integral_constant<int, kMost>(), offset);
    }
    for (; offset != end; offset += kLeast * kStepBytes) {
      add(std::integral_constant<int, kLeast>(), offset);
    }
    offsets += run_steps * 4;
  } while (offsets != offsets_end);
}

// Half `kHalf` of each vector.
template <int kHalf>
PLUMB_INLINE I32 join_halves(I32 first, I32 second) {
  return __builtin_shufflevector(first, second, 2 * kHalf, 2 * kHalf + 1, 2 * kHalf + 4,
                                 2 * kHalf + 5);
}

// smmla multiplies two steps of two pixels by two channels, and its sums are that 2x2 matrix.
template <class Math, int kPixels, int kVectors, class Constants>
PLUMB_INLINE void add_matrix_products(I32 (&sums)[kPixels][kVectors],
                                      const std::byte* const (&windows)[kPixels], Constants block,
                                      const std::byte* offsets, const GemmPlan& plan) {
  constexpr int kPairs = divide_up(kPixels, 2);
  const auto second = [](int pair) { return min(2 * pair + 1, kPixels - 1); };
  I32 matrices[kPairs][2][kVectors];
  PLUMB_UNROLL (pair, kPairs) {
    PLUMB_UNROLL (v, kVectors) {
      matrices[pair][0][v] = join_halves<0>(sums[2 * pair][v], sums[second(pair)][v]);
      matrices[pair][1][v] = join_halves<1>(sums[2 * pair][v], sums[second(pair)][v]);
    }
  }
  const std::byte* packed = block.first_step();
  for_each_steps<4, 2>(
      offsets, plan, [&](auto steps, std::ptrdiff_t offset) __attribute__((always_inline)) {
        I32 data[kPixels];
        PLUMB_UNROLL (p, kPixels) data[p] = load_operands<I32, steps * 4>(windows[p] + offset);
        unrolled<steps>([&](auto step) __attribute__((always_inline)) {
          I32 weights[kVectors];
          load_step_weights<Math, Constants, 0>(weights, packed);
          PLUMB_UNROLL (pair, kPairs) {
            const I32 rows = join_halves<step / 2>(data[2 * pair], data[second(pair)]);
            PLUMB_UNROLL (v, kVectors) {
              // Clang does not capture what only an operand names.
              I32& matrix = matrices[pair][step % 2][v];
              asm volatile("smmla %0.4s, %1.16b, %2.16b"
                           : "+w"(matrix)
                           : "w"(rows), "w"(weights[v]));
            }
          }
        });
      });
  PLUMB_UNROLL (pair, kPairs) {
    PLUMB_UNROLL (v, kVectors) {
      sums[second(pair)][v] = join_halves<1>(matrices[pair][0][v], matrices[pair][1][v]);
      sums[2 * pair][v] = join_halves<0>(matrices[pair][0][v], matrices[pair][1][v]);
    }
  }
}

template <class Math, Rescaling kRescaling, class Sum, int kPixels, int kVectors, class Constants>
PLUMB_INLINE void add_products_by_lane(Sum (&sums)[kPixels][kVectors],
                                       const std::byte* const (&windows)[kPixels], Constants block,
                                       const std::byte* offsets, const GemmPlan& plan) {
  if constexpr (Math::kFormat.target == Target::neon_i8mm) {
    add_matrix_products<Math>(sums, windows, block, offsets, plan);
  } else {
    const std::byte* packed = block.first_step();
    for_each_steps<Math::kFormat.lanes(), 1>(
        offsets, plan, [&](auto steps, std::ptrdiff_t offset) __attribute__((always_inline)) {
          add_lane_steps<Math, kRescaling, steps, Constants>(sums, windows, offset, packed);
        });
  }
}

}  // namespace plumb::PLUMB_ISA
