// Finds the rows that a depthwise kernel slides along. A dilated layer is several undilated ones,
// on rows and columns that are a dilation apart.
#pragma once

#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/depthwise/sliding/packer.h"

namespace plumb::PLUMB_ISA {

// A few output rows and their inputs, at the first channel.
struct Strip {
  static constexpr int kMostInputRows = 17;

  const std::byte* inputs[kMostInputRows];  // At the first column that is not padding.
  std::byte* output;
  Range real;  // Which of the input columns are not padding.
  std::int32_t rows;
  std::int32_t columns;
};

// A row of padding is a real row in scratch, with the input's own column stride.
class StripCutter {
 public:
  StripCutter(const KernelCall& call, const ConvParams& p)
      : call_(call), p_(p), padding_row_(align_up(call.scratch, kCacheLine)) {}

  // Covers the call's tile. Only the last strips have fewer than `most_rows` rows.
  template <class Visit>
  PLUMB_INLINE void for_each(std::int32_t most_rows, const Visit& visit) {
    for_each_lattice(call_.tile.rows, p_.y.dilation, p_.y.output, [&](Lattice all) {
      for (std::int32_t first = 0; first < all.count; first += most_rows) {
        const Lattice rows = {all[first], min(most_rows, all.count - first), all.step};
        for_each_lattice(call_.tile.columns, p_.x.dilation, kSlidingStripColumns,
                         [&](Lattice columns) { visit(cut(rows, columns)); });
      }
    });
  }

 private:
  Strip cut(Lattice rows, Lattice columns) {
    Strip strip;
    const std::int32_t first_column = p_.x.source(columns.first);
    strip.rows = rows.count;
    strip.columns = columns.count;
    strip.real =
        inside(p_.x, first_column, columns.step, (columns.count - 1) * p_.x.stride + p_.x.filter);
    const std::ptrdiff_t offset =
        strip.real.empty() ? 0 : (first_column + strip.real.begin * columns.step) * p_.input.column;
    for (int i = 0; i < (rows.count - 1) * p_.y.stride + p_.y.filter; ++i) {
      const std::int32_t y = p_.y.source(rows.first, i);
      strip.inputs[i] = p_.y.contains(y)
                            ? call_.inputs[0].row(call_.tile.image, y, p_.input) + offset
                            : padding_row(strip.real.size());
    }
    strip.output = call_.outputs[0].row(call_.tile.image, rows.first, p_.output) +
                   columns.first * p_.output.column;
    return strip;
  }

  // Fills the row only as far as it is needed.
  const std::byte* padding_row(std::int32_t columns) {
    for (; filled_columns_ < columns; ++filled_columns_) {
      fill_vectors(padding_row_ + filled_columns_ * p_.x.dilation * p_.input.column,
                   p_.groups * p_.element_bytes(), stored_padding(p_));
    }
    return padding_row_;
  }

  const KernelCall& call_;
  const ConvParams& p_;
  std::byte* const padding_row_;
  std::int32_t filled_columns_ = 0;
};

}  // namespace plumb::PLUMB_ISA
