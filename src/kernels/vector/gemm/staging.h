// Stages a band of a regular convolution's input. See packing/gemm_plan.h.
#pragma once

#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/common/pixel_copy.h"
#include "kernels/vector/gemm/packer.h"

namespace plumb::PLUMB_ISA {

// Everything is written in ascending order and in whole vectors, each overwriting the last's
// excess.
template <class Math, class Convert>
class BandStager {
 public:
  BandStager(const ConvParams& p, const GemmPlan& plan, const Convert& convert)
      : p_(p), plan_(plan), convert_(convert) {
    const U8 padding = stored_padding(p);
    padding_ = convert(reinterpret_cast<const std::byte*>(&padding));
  }

  void stage(InputRows input, const Tile& band, std::int32_t group, std::byte* staged) const {
    const auto stage_input_row = [&](std::int32_t y) {
      if (p_.y.contains(y)) {
        stage_row(input.row(band.image, y, p_.input) + group * p_.group_inputs * p_.input.channel,
                  band.columns, staged);
      } else {
        fill_vectors(staged, plan_.staged_row_bytes, padding_);
      }
      staged += plan_.staged_row_bytes;
    };
    if (plan_.y.per_tap != 0) {
      for_each_tap(p_.y, band.rows, stage_input_row);
    } else {
      const std::int32_t end = p_.y.source(band.rows.end - 1) + p_.y.extent();
      for (std::int32_t y = p_.y.source(band.rows.begin); y < end; ++y) stage_input_row(y);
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
      const Range real = inside(p_.x, first, 1, count);
      fill_vectors(staged, real.begin * pixel_bytes, padding_);
      if (!real.empty()) {
        stage_pixels(row + (first + real.begin) * p_.input.column, real.size(),
                     staged + real.begin * pixel_bytes);
      }
      fill_vectors(staged + real.end * pixel_bytes, (count - real.end) * pixel_bytes, padding_);
      staged += count * pixel_bytes;
    };
    if (plan_.x.per_tap != 0) {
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

  // One pixel whose channels are a plane apart.
  [[gnu::noinline]] void stage_planar(const std::byte* pixel, std::byte* staged) const {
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
  const GemmPlan& plan_;
  Convert convert_;
  typename Math::Sum padding_;
};

}  // namespace plumb::PLUMB_ISA
