// Stages the inputs of one cache tile of the gemm method. See packer.h.
#pragma once

#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/common/padding.h"
#include "kernels/vector/common/pixel_copy.h"
#include "kernels/vector/gemm/layout.h"

namespace plumb::PLUMB_ISA::gemm {

using namespace plumb::gemm;

// It stores only whole vectors, so each piece spills past its end. Pieces are written in ascending
// order, and the next one overwrites that. `Convert` is as Math::with_converter gives it.
template <class Math, class Convert>
class Stager {
 public:
  Stager(const ConvParams& p, const MemoryLayout& layout, const Convert& convert)
      : p_(p), layout_(layout), convert_(convert) {
    const U8 padding = stored_padding(p);
    padding_ = convert(reinterpret_cast<const std::byte*>(&padding));
  }

  void stage(InputRows input, const Tile& tile, std::int32_t group, std::byte* staged) const {
    const auto stage_input_row = [&](std::int32_t y) {
      if (p_.y.contains(y)) {
        stage_row(input.row(tile.image, y, p_.input) + group * p_.group_inputs * p_.input.channel,
                  tile.columns, staged);
      } else {
        fill_vectors(staged, layout_.staged_row_bytes, padding_);
      }
      staged += layout_.staged_row_bytes;
    };
    if (layout_.y.copies_taps != 0) {
      return for_each_tap(p_.y, tile.rows, stage_input_row);
    }
    const std::int32_t end = p_.y.source(tile.rows.end - 1) + p_.y.extent();
    const bool rows_are_pixels = is_column(p_) && p_.input.row == p_.input.column;
    for (std::int32_t y = p_.y.source(tile.rows.begin); y < end;) {
      if (!rows_are_pixels || !p_.y.contains(y)) {
        stage_input_row(y++);
        continue;
      }
      const std::int32_t count = input.adjacent_rows(y, min(end, p_.y.input) - y);
      stage_pixels(input.row(tile.image, y, p_.input) + group * p_.group_inputs * p_.input.channel,
                   count, staged);
      staged += std::ptrdiff_t{count} * layout_.staged_row_bytes;
      y += count;
    }
  }

 private:
  static constexpr int kOperandBytes = Math::kFormat.operand_bytes();
  static constexpr int kVectorValues = kVectorBytes / kOperandBytes;

  template <class Visit>
  PLUMB_INLINE static void for_each_tap(const WindowAxis& axis, Range outputs, const Visit& visit) {
    for (std::int32_t output = outputs.begin; output < outputs.end; ++output) {
      for (std::int32_t tap = 0; tap < axis.filter; ++tap) visit(axis.source(output, tap));
    }
  }

  void stage_row(const std::byte* row, Range columns, std::byte* staged) const {
    const std::ptrdiff_t pixel_bytes = p_.group_inputs * kOperandBytes;
    const auto stage_span = [&](std::int32_t first, std::int32_t count) {
      const Range inside = unpadded(p_.x, first, 1, count);
      fill_vectors(staged, inside.begin * pixel_bytes, padding_);
      if (!inside.empty()) {
        stage_pixels(row + (first + inside.begin) * p_.input.column, inside.size(),
                     staged + inside.begin * pixel_bytes);
      }
      fill_vectors(staged + inside.end * pixel_bytes, (count - inside.end) * pixel_bytes, padding_);
      staged += count * pixel_bytes;
    };
    if (layout_.x.copies_taps != 0) {
      for_each_tap(p_.x, columns, [&](std::int32_t x) { stage_span(x, 1); });
    } else {
      stage_span(p_.x.source(columns.begin), (columns.size() - 1) * p_.x.stride + p_.x.extent());
    }
  }

  PLUMB_INLINE void stage_pixels(const std::byte* pixel, std::int32_t count,
                                 std::byte* staged) const {
    const std::int32_t depth = p_.group_inputs;
    if (p_.input.column == depth * p_.element_bytes() &&
        (p_.layout == Layout::nhwc || depth == 1)) {
      return stage_values(pixel, count * depth, staged);
    }
    for (; count > 0; --count, pixel += p_.input.column, staged += depth * kOperandBytes) {
      p_.layout == Layout::nhwc ? stage_values(pixel, depth, staged) : stage_planar(pixel, staged);
    }
  }

  PLUMB_INLINE void stage_values(const std::byte* values, std::ptrdiff_t count,
                                 std::byte* staged) const {
    const Convert convert = convert_;
    const std::ptrdiff_t element_bytes = p_.element_bytes();
    for (; count >= kVectorValues; count -= kVectorValues) {
      store_vector(staged, convert(values));
      values += kVectorValues * element_bytes;
      staged += kVectorBytes;
    }
    if (count > 0) {
      const U8 rest = load_first<U8>(values, count * element_bytes);
      store_vector(staged, convert(reinterpret_cast<const std::byte*>(&rest)));
    }
  }

  // Stages one NCHW pixel, whose channels are a plane apart.
  PLUMB_NOINLINE void stage_planar(const std::byte* pixel, std::byte* staged) const {
    for (std::int32_t first = 0; first < p_.group_inputs; first += kVectorValues) {
      std::byte values[kVectorBytes] = {};
      const std::int32_t left = p_.group_inputs - first;
      copy_grid(values, pixel + first * p_.input.channel, {1, 0, 0},
                {min(left, kVectorValues), p_.element_bytes(), p_.input.channel},
                p_.element_bytes());
      store_vector(staged + first * kOperandBytes, convert_(values));
    }
  }

  const ConvParams& p_;
  const MemoryLayout& layout_;
  Convert convert_;
  typename Math::Sum padding_;
};

}  // namespace plumb::PLUMB_ISA::gemm
