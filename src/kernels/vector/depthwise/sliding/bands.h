// Cuts a tile into the bands that the sliding and zipped methods slide along. See packer.h.
#pragma once

#include "core/check.h"
#include "kernels/vector/common/padding.h"
#include "kernels/vector/common/tiling.h"
#include "kernels/vector/depthwise/sliding/packer.h"

namespace plumb::PLUMB_ISA::sliding {

using namespace plumb::sliding;

// A few output rows of one phase, and their inputs. The addresses are those of channel 0.
struct Band {
  static constexpr int kMaxInputRows = 20;  // The zipped method needs the most.

  const std::byte* inputs[kMaxInputRows];  // At the first column that is not padding.
  std::byte* output;
  Range inside;  // Which of the input columns are not padding.
  std::int32_t rows;
  std::int32_t columns;
  std::int32_t first_row;  // Of the output, as is the next.
  std::int32_t first_column;
};

// An input row above or below the image is replaced by the row of padding in scratch. That has the
// input's own column stride, so the loops treat all rows alike.
class BandCutter {
 public:
  BandCutter(const KernelCall& call, const ConvParams& p,
             std::int32_t max_columns = kMaxBandColumns)
      : call_(call),
        p_(p),
        max_columns_(max_columns),
        padding_row_(align_up(call.scratch, kCacheLine)) {}

  // Covers the call's tile. Only the last bands of a phase have fewer than `max_rows` rows.
  template <class Visit>
  PLUMB_INLINE void for_each(std::int32_t max_rows, const Visit& visit) {
    for_each_strided_range(call_.tile.rows, p_.y.dilation, p_.y.output, [&](StridedRange all) {
      for (std::int32_t first = 0; first < all.count; first += max_rows) {
        const StridedRange rows = {all[first], min(max_rows, all.count - first), all.spacing};
        for_each_strided_range(call_.tile.columns, p_.x.dilation, max_columns_,
                               [&](StridedRange columns) { visit(cut(rows, columns)); });
      }
    });
  }

 private:
  Band cut(StridedRange rows, StridedRange columns) {
    PLUMB_DCHECK((rows.count - 1) * p_.y.stride + p_.y.filter <= Band::kMaxInputRows);
    Band band;
    const std::int32_t first_column = p_.x.source(columns.first);
    band.rows = rows.count;
    band.columns = columns.count;
    band.first_row = rows.first;
    band.first_column = columns.first;
    band.inside = unpadded(p_.x, first_column, columns.spacing,
                           (columns.count - 1) * p_.x.stride + p_.x.filter);
    const std::ptrdiff_t offset =
        band.inside.empty()
            ? 0
            : (first_column + band.inside.begin * columns.spacing) * p_.input.column;
    list_rows(band, p_.y.source(rows.first), (rows.count - 1) * p_.y.stride + p_.y.filter, offset);
    band.output = call_.outputs[0].row(call_.tile.image, rows.first, p_.output) +
                  columns.first * p_.output.column;
    return band;
  }

  // Lists `count` input rows from row `first` on, at `offset` bytes into each.
  PLUMB_INLINE void list_rows(Band& band, std::int32_t first, std::int32_t count,
                              std::ptrdiff_t offset) {
    const Range inside = unpadded(p_.y, first, p_.y.dilation, count);
    if (inside.size() < count) {
      fill_padding_row(band.inside.size());
      std::fill(band.inputs, band.inputs + inside.begin, padding_row_);
      std::fill(band.inputs + inside.end, band.inputs + count, padding_row_);
      if (inside.empty()) return;
    }
    // Stepping from row to row spares a ring a division for each.
    const InputRows input = call_.inputs[0];
    const std::ptrdiff_t stride = std::ptrdiff_t{min(p_.y.dilation, p_.y.input)} * p_.input.row;
    const std::ptrdiff_t ring_bytes = std::ptrdiff_t{input.ring_rows} * p_.input.row;
    const std::ptrdiff_t end = ring_bytes == 0 ? PTRDIFF_MAX : ring_bytes;
    std::ptrdiff_t row =
        input.row(call_.tile.image, first + inside.begin * p_.y.dilation, p_.input) - input.data;
    for (std::int32_t i = inside.begin; i < inside.end; ++i, row += stride) {
      if (row >= end) row -= ring_bytes;
      band.inputs[i] = input.data + (row + offset);
    }
  }

  // Fills it only as far as it is needed.
  void fill_padding_row(std::int32_t columns) {
    if (columns <= filled_columns_) return;
    const U8 padding = stored_padding(p_);
    const std::ptrdiff_t pixel_bytes = p_.groups * p_.element_bytes();
    const std::ptrdiff_t stride = std::ptrdiff_t{p_.x.dilation} * p_.input.column;
    if (stride <= max<std::ptrdiff_t>(pixel_bytes, kVectorBytes)) {
      fill_vectors(padding_row_, (columns - 1) * stride + pixel_bytes, padding);
    } else {
      for (std::int32_t x = filled_columns_; x < columns; ++x) {
        fill_vectors(padding_row_ + x * stride, pixel_bytes, padding);
      }
    }
    filled_columns_ = columns;
  }

  const KernelCall& call_;
  const ConvParams& p_;
  const std::int32_t max_columns_;
  std::byte* const padding_row_;
  std::int32_t filled_columns_ = 0;
};

}  // namespace plumb::PLUMB_ISA::sliding
