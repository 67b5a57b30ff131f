// The matrix products of the winograd method, for one block and one cache tile. packer.h explains
// the method, and draws the scratch.
#pragma once

#include "kernels/vector/winograd/operands.h"

#if PLUMB_MULTIPLIES_BY_LANE
#include "kernels/vector/gemm/lane_products.h"
#endif

namespace plumb::PLUMB_ISA::winograd {

// The parts of the scratch, as one cache tile uses them.
struct Workspace {
  std::byte* weights;
  std::byte* sums;
  std::byte* operands;
  std::int32_t patches;  // A multiple of the microtiles' unit.

  static constexpr std::ptrdiff_t kPatchBytes = std::ptrdiff_t{kPoints} * kVectorBytes;

  // From one vector of a patch's operands to that of the next channels.
  [[nodiscard]] PLUMB_INLINE std::ptrdiff_t operand_stride() const { return patches * kPatchBytes; }
};

template <class Math, int kVectors>
class Products {
 public:
  using Block = PackedBlock<Math::kMultiplication, kVectors>;

  PLUMB_INLINE explicit Products(const Workspace& space) : space_(space) {}

  // Sets the sums of all the patches and points.
  PLUMB_NOINLINE void multiply(Block block, const MemoryLayout& layout) const {
    const std::int32_t tap_steps = layout.tap_steps;
    const bool has_bytes = kMayHaveBytes && layout.has_byte_weights != 0;
    const std::ptrdiff_t step_bytes = kTaps * Block::kStepBytes / (has_bytes ? 2 : 1);
    const std::byte* taps = block.first_step();
    for (std::int32_t first = 0; first < tap_steps; first += kChunkSteps) {
      const Range steps = {first, min(first + kChunkSteps, tap_steps)};
      const std::byte* const next_taps = taps + steps.size() * step_bytes;
      auto ahead = reinterpret_cast<std::uintptr_t>(next_taps);
      for (int row = 0; row < kPointRows; ++row) {
        unrolled<kPointRows>([&](auto constant) PLUMB_INLINE_LAMBDA {
          if (row != constant) return;
          if constexpr (kMayHaveBytes) {
            if (has_bytes) return transform_chunk<BytePairMath, constant>(taps, next_taps);
          }
          transform_chunk<Math, constant>(taps, next_taps);
        });
        multiply_row(row, steps, ahead);
        ahead += steps.size() * step_bytes / kPointRows;
      }
      taps = next_taps;
    }
  }

 private:
  using Sum = typename Math::Sum;
  static constexpr bool kMayHaveBytes = Math::kMultiplication == Multiplication::pairs;
  static constexpr MicrotileSizes kSizes = microtile_sizes(Math::kFormat);
  // A block of one vector has registers to spare, and few sums to hide their latency.
  static constexpr std::int32_t kMaxPatches =
      kSizes.max + (kVectors == 1 && !Math::kFormat.multiplies_by_lane ? kSizes.unit : 0);
  static constexpr std::int32_t kChunkSteps = chunk_steps(Math::kFormat);
  static constexpr std::ptrdiff_t kPatchBytes = Workspace::kPatchBytes;
  static constexpr std::ptrdiff_t kWeightStride = kPointColumns * Block::kStepBytes;
  // While a chunk is multiplied, the next one is prefetched: this much in each turn of the inner
  // loop, for each point.
  static constexpr std::ptrdiff_t kPrefetchedBytes =
      kStepMultiple * kTaps * Block::kStepBytes / kPoints;
  static constexpr int kPrefetchedLines = divide_up<int>(kPrefetchedBytes, kCacheLine);

  // Writes one row of the points of some steps, which were packed for `PackedMath`.
  template <class PackedMath, int kRow>
  PLUMB_INLINE void transform_chunk(const std::byte* taps, const std::byte* end) const {
    using Packed = PackedBlock<PackedMath::kMultiplication, kVectors>;
    for (std::byte* weights = space_.weights; taps != end;
         taps += kTaps * Packed::kStepBytes, weights += kWeightStride) {
      PLUMB_UNROLL (v, kVectors) {
        const auto tap = [&](int y, int x) PLUMB_INLINE_LAMBDA {
          const std::byte* const step = taps + (y * kFilterSize + x) * Packed::kStepBytes;
          return as<Values<Math>>(PackedMath::template weights<Packed>(step, v));
        };
        Values<Math> points[kPointColumns];
        transform_weights(tap, kRow, points);
        PLUMB_UNROLL (x, kPointColumns)
          store_vector(weights + (x * kVectors + v) * kVectorBytes, points[x]);
      }
    }
  }

  // Multiplies one row of points, whose weights are in scratch.
  PLUMB_INLINE void multiply_row(int row, Range steps, std::uintptr_t ahead) const {
    const std::byte* operands = space_.operands + steps.begin / kLanes * space_.operand_stride() +
                                row * kPointColumns * kVectorBytes;
    std::byte* sums = space_.sums + row * kPointColumns * Block::kStepBytes;
    for (std::int32_t left = space_.patches; left > 0;) {
      // The smallest microtile has too few sums to keep the multipliers busy, so it is avoided.
      const std::int32_t patches =
          min(left == kMaxPatches + kSizes.unit ? 2 * kSizes.unit : left, kMaxPatches);
      unrolled<kMaxPatches / kSizes.unit>([&](auto index) PLUMB_INLINE_LAMBDA {
        constexpr int kPatches = (index + 1) * kSizes.unit;
        if (patches == kPatches) multiply_microtiles<kPatches>(operands, steps, sums, ahead);
      });
      operands += patches * kPatchBytes;
      sums += patches * kVectors * kPatchBytes;
      left -= patches;
    }
  }

  // One for each point of a row.
  template <int kPatches>
  PLUMB_NOINLINE void multiply_microtiles(const std::byte* operands, Range steps, std::byte* sums,
                                          std::uintptr_t ahead) const {
    const std::byte* const weights = space_.weights;
    const std::ptrdiff_t operand_stride = space_.operand_stride();
    PLUMB_UNROLL_BY(1)
    for (std::ptrdiff_t x = 0; x < kPointColumns; ++x) {
      multiply_microtile<kPatches>(opaque(operands + x * kVectorBytes), operand_stride,
                                   weights + x * Block::kStepBytes, steps,
                                   opaque(sums + x * Block::kStepBytes), ahead);
    }
  }

  template <int kPatches>
  PLUMB_INLINE static void multiply_microtile(const std::byte* operands,
                                              std::ptrdiff_t operand_stride,
                                              const std::byte* weights, Range steps,
                                              std::byte* stored, std::uintptr_t& ahead) {
    const auto address = [stored](int p, int v) PLUMB_INLINE_LAMBDA {
      return stored + p * kVectors * kPatchBytes + v * kVectorBytes;
    };
    Sum sums[kPatches][kVectors];
    PLUMB_UNROLL (p, kPatches) {
      PLUMB_UNROLL (v, kVectors) sums[p][v] = Sum{};
    }
    if (steps.begin > 0) {
      PLUMB_UNROLL (p, kPatches) {
        PLUMB_UNROLL (v, kVectors) sums[p][v] = load_vector<Sum>(address(p, v));
      }
    }
    const std::ptrdiff_t to_next_vector = operand_stride - kVectorBytes;
    std::uint32_t step = 0;
    const std::uint32_t count = steps.size();
    do {
      add_steps(sums, operands, weights);
      PLUMB_UNROLL (line, kPrefetchedLines) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the constants.
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + line * kCacheLine), 0, 2);
      }
      ahead += kPrefetchedBytes;
      weights += kStepMultiple * kWeightStride;
      step += kStepMultiple;
      operands += kStepMultiple * sizeof(LaneOf<Sum>) + (step % kLanes == 0 ? to_next_vector : 0);
    } while (step < count);
    PLUMB_UNROLL (p, kPatches) {
      PLUMB_UNROLL (v, kVectors) store_vector(address(p, v), sums[p][v]);
    }
  }

  // Takes kStepMultiple steps.
  template <int kPatches>
  PLUMB_INLINE static void add_steps(Sum (&sums)[kPatches][kVectors], const std::byte* operands,
                                     const std::byte* weights) {
#if PLUMB_MULTIPLIES_BY_LANE
    static_assert(kStepMultiple == kLanes);
    if constexpr (gemm::kIsFloatSquare<Sum, kPatches, kVectors>) {
      const auto patch = [&](int p) { return operands + p * kPatchBytes; };
      return gemm::add_float_square(sums, patch, weights, kWeightStride);
    }
    Sum data[kPatches];
    PLUMB_UNROLL (p, kPatches) data[p] = load_vector<Sum>(operands + p * kPatchBytes);
    unrolled<kStepMultiple>([&](auto step) PLUMB_INLINE_LAMBDA {
      Sum factors[kVectors];
      PLUMB_UNROLL (v, kVectors) {
        factors[v] = Math::template weights<Block>(weights + step * kWeightStride, v);
      }
      PLUMB_UNROLL (p, kPatches) {
        PLUMB_UNROLL (v, kVectors) {
          gemm::multiply_by_lane<Math::kMultiplication, step>(sums[p][v], data[p], factors[v]);
        }
      }
    });
#else
    PLUMB_UNROLL (step, kStepMultiple) {
      Sum factors[kVectors];
      PLUMB_UNROLL (v, kVectors) {
        factors[v] = Math::template weights<Block>(weights + step * kWeightStride, v);
      }
      PLUMB_UNROLL (p, kPatches) {
        const auto data = splat<Sum>(load<LaneOf<Sum>>(operands + p * kPatchBytes, step));
        PLUMB_UNROLL (v, kVectors) {
          sums[p][v] = in_register(Math::accumulate(sums[p][v], data, factors[v]));
        }
      }
    }
#endif
  }

  const Workspace& space_;
};

}  // namespace plumb::PLUMB_ISA::winograd
