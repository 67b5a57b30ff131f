// How the vector kernel multiplies integers, and the scratch that it needs for that.
//
// Its instructions multiply bytes, four to a lane. So each row of the left operand is first staged
// as a row of bytes. A dynamic-range row is quantized on the way. A row of int16 becomes two, for
// its low and its high bytes, whose sums are put together again when the output is stored.
//
// What an instruction takes of a byte is a *digit*, which is usually all of it. But x86 without
// VNNI can only add products of bytes in 16 bits, where two of them already overflow. If one factor
// has just 4 bits, sixteen fit, so 4-bit weights need no more. For 8-bit weights, a row of bytes
// becomes two rows of digits, in one of the forms of digit_forms.h:
//
//   - A flat microtile multiplies the bytes' low and high 4 bits apart. It multiplies each weight
//     twice, but just as it was loaded, which takes fewer instructions than widening it.
//   - A tall microtile widens both factors to int16, since its rows share that work.
//
// A digit has the sign that the instruction wants, whatever the operand's type. The difference is a
// constant, which times a column's total is added to the sum, along with the zero point's share.
//
// Scratch, from its first cache line, for one cache tile:
//
//   +------------------------------+----------------+-------------------+
//   | sums: a vector for each row  | rows of digits | a StagedRow for   |
//   | of bytes and strip of group  |                | each operand row  |
//   +------------------------------+----------------+-------------------+
#pragma once

#include "kernels/vector/matmul/matmul.h"

namespace plumb::inline vector {

// What the output of one row needs besides its sums.
struct StagedRow {
  std::int32_t offset;      // A value less its zero point is its digits plus this.
  std::int32_t correction;  // The right operand's zero point, times the total of those values.
  float scale;              // Of a dynamic-range row.
};

struct ByteLayout {
  // A cache tile's digits are multiplied by a *group* of this many strips, whose sums are then
  // stored. They narrow to one vector of bytes.
  static constexpr std::int32_t kGroupStrips = 4;
  // A single row has so few sums that a group can be longer, which saves calls.
  static constexpr std::int32_t kSingleRowStrips = 8;
  // A cache tile has this many rows of bytes. That repays fetching the right operand again for
  // each tile, and whole microtiles and whole values both divide it.
  static constexpr std::int32_t kMaxByteRows = 24;
  // In a plan for memory it has half as many, and needs about as much scratch as a convolution.
  PLUMB_ALWAYS_INLINE static constexpr std::int32_t byte_rows(const MatmulParams& p) {
    return p.prefers_memory ? kMaxByteRows / 2 : kMaxByteRows;
  }
  // Beyond this depth, the sum of one byte of an int16 may not fit in 32 bits.
  static constexpr std::int32_t kMaxInt16Depth = 1 << 16;

  PLUMB_ALWAYS_INLINE static constexpr std::int32_t digit_rows(const IsaTraits& isa,
                                                               std::int32_t right_bits) {
    return isa.byte_instruction == ByteInstruction::none && right_bits == 8 ? 2 : 1;
  }

  PLUMB_ALWAYS_INLINE constexpr ByteLayout(const IsaTraits& isa, const MatmulParams& p)
      : value_bytes(p.left_type == DType::int16 ? 2 : 1),
        rows(p.rows < byte_rows(p) / value_bytes ? p.rows : byte_rows(p) / value_bytes),
        // An odd number of cache lines keeps the rows out of each other's sets.
        digit_stride(((std::int64_t{p.right.depth} + kCacheLine - 1) / kCacheLine | 1) *
                     kCacheLine),
        group_strips(rows * value_bytes == 1 ? kSingleRowStrips : kGroupStrips),
        digits_offset(std::int64_t{rows} * value_bytes * group_strips * isa.vector_bytes),
        rows_offset(digits_offset +
                    digit_stride * rows * value_bytes * digit_rows(isa, p.right.value_bits)) {}

  [[nodiscard]] constexpr std::int64_t scratch_bytes() const {
    return kCacheLine + rows_offset + rows * std::int64_t{sizeof(StagedRow)};
  }

  std::int32_t value_bytes;  // Of a staged value, from the lowest up.
  std::int32_t rows;         // Of the left operand, in a cache tile.
  std::int64_t digit_stride;
  std::int32_t group_strips;
  std::int64_t digits_offset;
  std::int64_t rows_offset;
};

// Whether the kernel takes a product, on any instruction set.
constexpr bool multiplies_as_bytes(const MatmulParams& p) {
  if (p.kind == MatmulKind::dynamic_range) {
    // Rows of digits have no gaps between their spans.
    return p.right.spans == 1 || p.right.span_depth % p.right.step_depth() == 0;
  }
  if (p.kind != MatmulKind::integers || p.right.value_bits > 8) return false;
  if (is_8bit(p.left_type)) return !p.wide_sums;
  return p.right_zero_point == 0 && p.right.depth <= ByteLayout::kMaxInt16Depth;
}

}  // namespace plumb::inline vector
