// The zipped method's two ways to multiply an input column by a filter column. packer.h explains
// their steps. Each class has:
//
//   kRows, kInputRows       The output and input rows of a pass, in one segment.
//   Column                  The operands that one input column becomes.
//   zip(rows, column)       Makes them from a vector of each input row.
//   fill(padding, column)   Makes them for a column of padding.
//   add<kCareful>(sums, operands, block, tap, v)
//                           Adds filter column `tap` to vector `v` of some outputs. sums[x][r] is
//                           the one in row r, and operands(x, part) is its input under the tap.
#pragma once

#include "kernels/vector/common/packed_block.h"
#include "kernels/vector/depthwise/zipped/packer.h"

namespace plumb::PLUMB_ISA::zipped {

using namespace plumb::zipped;

using Block = PackedBlock<Multiplication::quads, kBlockVectors>;

// A constant that kUses outputs need. GCC would repeat its load for each, which is best only for
// one.
template <int kUses>
PLUMB_INLINE I32 shared_by(I32 loaded) {
  return kUses > 1 ? in_register(loaded) : loaded;
}

PLUMB_INLINE I32 step_weights(Block block, int step, int vector) {
  return Block::weights<I32>(block.first_step() + step * Block::kStepBytes, vector);
}

PLUMB_INLINE std::uint32_t method_word(Block block) {
  return load<std::uint32_t>(block.bytes + kMethodWordOffset);
}

template <int kFilterSize, int kStrideSize>
struct DotProducts {
  static constexpr int kFilter = kFilterSize;
  static constexpr int kStride = kStrideSize;
  static constexpr DotSteps kSteps = {kFilter, kStride};
  // Where two output rows cannot share a part, each may have its own. They then share the loads of
  // the weights, and the first shuffles of the row that they both read.
  static constexpr int kCopies = kSteps.output_rows() == 1 && kRegisters >= 32 ? 2 : 1;
  static constexpr int kParts = kCopies * kSteps.parts();
  static constexpr int kRows = kCopies * kSteps.output_rows();
  static constexpr int kInputRows = (kRows - 1) * kStride + kFilter;

  struct Column {
    I32 parts[kParts][kBlockVectors];
  };

  PLUMB_INLINE static void zip(const U8 (&rows)[kInputRows], Column& column) {
    // Bytes beyond the last row have no weight, so they repeat what saves the most shuffles.
    const auto row = [&](int i) { return rows[i < kInputRows ? i : i - 2]; };
    PLUMB_UNROLL (part, kParts) {
      const int first = part * (kCopies > 1 ? kStride : 4);
      zip_quads({row(first), row(first + 1), row(first + 2), row(first + 3)}, column.parts[part]);
    }
  }

  PLUMB_INLINE static void fill(U8 padding, Column& column) {
    PLUMB_UNROLL (part, kParts) {
      PLUMB_UNROLL (v, kBlockVectors) column.parts[part][v] = as<I32>(padding);
    }
  }

  template <bool kCareful, int kOutputs, class Operands>
  PLUMB_INLINE static void add(I32 (&sums)[kOutputs][kRows], const Operands& operands, Block block,
                               int tap, int v) {
    PLUMB_UNROLL (part, kParts / kCopies) {
      PLUMB_UNROLL (r, kRows / kCopies) {
        const I32 weights =
            shared_by<kOutputs * kCopies>(step_weights(block, kSteps.step(tap, r, part), v));
        PLUMB_UNROLL (i, kOutputs * kCopies) {
          const I32 inputs = operands(i / kCopies, part + i % kCopies);
          I32& sum = sums[i / kCopies][r + i % kCopies];
          sum = dot_quads(sum, inputs, weights);
          if constexpr (kCareful) {
            sum = dot_quads(sum, inputs,
                            as<I32>(splat<U32>(method_word(block) & bytes_in_filter(r, part))));
          }
        }
      }
    }
  }

 private:
  PLUMB_INLINE static std::uint32_t bytes_in_filter(int output_row, int part) {
    std::uint32_t mask = 0;
    PLUMB_UNROLL (byte, 4) {
      const int row = kSteps.filter_row(output_row, part, byte);
      if (0 <= row && row < kFilter) mask |= 0xffU << 8 * byte;
    }
    return mask;
  }
};

template <int kFilterSize, int kStrideSize>
struct TripleProducts {
  static constexpr int kFilter = kFilterSize;
  static constexpr int kStride = kStrideSize;
  static constexpr TripleSteps kSteps = {kFilter};
  // Adjacent output rows share half of their first shuffles, where the registers can hold both.
  static constexpr int kRows = kRegisters >= 32 && kStride == 1 ? 2 : 1;
  static constexpr int kInputRows = (kRows - 1) * kStride + kFilter;

  // The triple of each output row, and then any last rows of each.
  static constexpr int kParts = kFilter == 3 ? kRows : 2 * kRows;

  struct Column {
    I32 parts[kParts][kBlockVectors];
  };

  PLUMB_INLINE static void zip(const U8 (&rows)[kInputRows], Column& column) {
    PLUMB_UNROLL (r, kRows) {
      zip_quads({rows[r], rows[r + 1], rows[r + 1], rows[r + 2]}, column.parts[r]);
      if constexpr (kFilter == 5) zip_pairs(rows[r + 3], rows[r + 4], column.parts[kRows + r]);
    }
  }

  PLUMB_INLINE static void fill(U8 padding, Column& column) {
    PLUMB_UNROLL (r, kRows) {
      PLUMB_UNROLL (v, kBlockVectors) {
        column.parts[r][v] = as<I32>(padding);
        if constexpr (kFilter == 5) column.parts[kRows + r][v] = as<I32>(as<U16>(padding) >> 8);
      }
    }
  }

  template <bool kCareful, int kOutputs, class Operands>
  PLUMB_INLINE static void add(I32 (&sums)[kOutputs][kRows], const Operands& operands, Block block,
                               int tap, int v) {
    const auto weights = [&](int which) {
      return shared_by<kOutputs * kRows>(step_weights(block, kSteps.step(tap, which), v));
    };
    const I32 first = weights(TripleSteps::kBytes);
    const I32 second = weights(TripleSteps::kFactors);
    const I32 last_rows = kFilter == 5 ? weights(TripleSteps::kLastRows) : I32{};
    PLUMB_UNROLL (x, kOutputs) {
      PLUMB_UNROLL (r, kRows) {
        I32& sum = sums[x][r];
        const I32 triple = operands(x, r);
        if constexpr (kCareful) {
          sum = dot_pairs(sum, as<I32>(as<U16>(triple) & 0xff), first);
          sum = in_register(dot_pairs(sum, as<I32>(as<U16>(triple) >> 8), second));
        } else {
          sum = in_register(dot_pairs(sum, multiply_byte_pairs(triple, first), second));
        }
        if constexpr (kFilter == 5) {
          sum = in_register(dot_pairs(sum, operands(x, kRows + r), last_rows));
        }
      }
    }
  }
};

}  // namespace plumb::PLUMB_ISA::zipped
