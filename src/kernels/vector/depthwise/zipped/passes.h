// How a pass of the zipped method loads its input columns, and stores its outputs.
#pragma once

#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/depthwise/sliding/bands.h"
#include "kernels/vector/depthwise/zipped/products.h"

namespace plumb::PLUMB_ISA::zipped {

using sliding::Band;

inline constexpr int kMaxSegments = kVectorBytes / kMinSegmentBytes;
inline constexpr int kTwoSegments = std::min(2, kMaxSegments);  // Where there can be two.
// As a template argument, it leaves the number of segments to run time.
inline constexpr int kAnySegments = 0;

// A band's share for one block, or for adjacent whole ones that have the same header.
struct Strip {
  const ConvParams& p;
  const Band& band;
  Block block;  // The first.
  std::ptrdiff_t block_bytes;
  Range channels;
  std::int32_t segments;
};

// The rows of a band that one pass from left to right takes, in all its segments. Where the band
// has too few, its last row is repeated.
template <class ColumnProducts, int kSegments>
class Pass {
 public:
  using Products = ColumnProducts;
  using Column = typename Products::Column;

  PLUMB_INLINE explicit Pass(const Strip& strip)
      : flip_(as<U8>(QuadMath::flip(strip.p))),
        padding_(stored_padding(strip.p)),
        segments_(strip.segments),
        row_stride_(std::ptrdiff_t{strip.p.y.dilation} * strip.p.output.row) {}

 protected:
  static constexpr int kRoom = kSegments == kAnySegments ? kMaxSegments : kSegments;

  PLUMB_INLINE void find_rows(const Band& band, std::int32_t first_row) {
    const std::int32_t last = band.rows - 1;
    PLUMB_UNROLL (s, kRoom) {
      const std::int32_t row = s == 0 ? first_row : min(first_row + s * Products::kRows, last);
      const std::int32_t lowest = min(row + Products::kRows - 1, last);
      // The input rows beyond those of the upper output row are the last ones of the lower.
      PLUMB_UNROLL (i, Products::kInputRows) {
        inputs_[i][s] = i < Products::kFilter ? band.inputs[row * Products::kStride + i]
                                              : band.inputs[(lowest - 1) * Products::kStride + i];
      }
      PLUMB_UNROLL (r, Products::kRows) {
        outputs_[r][s] = band.output + (r == 0 ? row : lowest) * row_stride_;
      }
    }
  }

  // Calls `use` with the number of segments as a constant.
  template <class Use>
  PLUMB_INLINE void with_segments(const Use& use) const {
    if constexpr (kSegments != kAnySegments) {
      use(std::integral_constant<int, kSegments>());
    } else if (kMaxSegments == 1 || PLUMB_LIKELY(segments_ == 1)) {
      use(std::integral_constant<int, 1>());
    } else if (kMaxSegments == 2 || segments_ == 2) {
      use(std::integral_constant<int, kTwoSegments>());
    } else {
      use(std::integral_constant<int, kMaxSegments>());
    }
  }

  PLUMB_INLINE void zip(U8 (&rows)[Products::kInputRows], Column& column) const {
    // NOLINTNEXTLINE(modernize-loop-convert): it must be unrolled.
    PLUMB_UNROLL (i, Products::kInputRows) rows[i] ^= flip_;
    Products::zip(rows, column);
  }

  const U8 flip_;
  const U8 padding_;
  const std::int32_t segments_;
  const std::ptrdiff_t row_stride_;
  const std::byte* inputs_[Products::kInputRows][kRoom];
  std::byte* outputs_[Products::kRows][kRoom];
};

// The usual pass, in which each segment of a vector is channels of one pixel.
template <class Products, int kSegments>
class ChannelPass : public Pass<Products, kSegments> {
 public:
  static constexpr int kNewColumns = Products::kStride;  // For each vector of outputs.
  static constexpr int kDistinctVectors = kBlockVectors;

  PLUMB_INLINE explicit ChannelPass(const Strip& strip)
      : Pass<Products, kSegments>(strip),
        input_stride_(std::ptrdiff_t{strip.p.x.dilation} * strip.p.input.column),
        output_stride_(std::ptrdiff_t{strip.p.x.dilation} * strip.p.output.column),
        inside_end_(strip.band.inside.size() * input_stride_),
        first_offset_(-strip.band.inside.begin * input_stride_) {}

  PLUMB_INLINE static std::int32_t output_vectors(const Strip& strip) { return strip.band.columns; }

  PLUMB_INLINE void start(const Band& band, std::int32_t first_row, std::int32_t channel) {
    this->find_rows(band, first_row);
    input_offset_ = first_offset_ + channel;
    output_offset_ = channel;
  }

  // Loads the next input column as columns[index].
  template <class Columns>
  PLUMB_INLINE void load_column(Columns& columns, int index) {
    typename Products::Column& column = columns[index];
    U8 rows[Products::kInputRows];
    // One unsigned comparison finds the padding on both sides, as negative offsets wrap around.
    if (PLUMB_LIKELY(static_cast<std::size_t>(input_offset_) < inside_end_)) {
      this->with_segments([&](auto segments) PLUMB_INLINE_LAMBDA {
        PLUMB_UNROLL (i, Products::kInputRows) {
          rows[i] = load_segments<segments()>(this->inputs_[i], input_offset_);
        }
      });
      this->zip(rows, column);
    } else {
      Products::fill(this->padding_ ^ this->flip_, column);
    }
    input_offset_ += input_stride_;
  }

  PLUMB_INLINE void store(int row, U8 bytes) {
    this->with_segments([&](auto segments) PLUMB_INLINE_LAMBDA {
      constexpr int kCount = segments();
      PLUMB_UNROLL (s, kCount) {
        store_part(this->outputs_[row][s] + output_offset_,
                   extract<kVectorBytes / kCount>(bytes, s));
      }
    });
    if (row == 0) output_offset_ += output_stride_;
  }

 private:
  const std::ptrdiff_t input_stride_;
  const std::ptrdiff_t output_stride_;
  const std::size_t inside_end_;
  const std::ptrdiff_t first_offset_;
  std::ptrdiff_t input_offset_ = 0;
  std::ptrdiff_t output_offset_ = 0;
};

// A pass in which a vector is several whole pixels, of 4 or 8 channels. Each filter column is then
// a load at another offset, so no two vectors of outputs share a column.
template <class Products>
class PixelPass : public Pass<Products, 1> {
 public:
  static constexpr int kNewColumns = Products::kFilter;
  // Vectors that are two apart have the same channels, and share constants if there is room.
  static constexpr int kDistinctVectors = kRegisters >= 32 ? 2 : kBlockVectors;

  PLUMB_INLINE explicit PixelPass(const Strip& strip)
      : Pass<Products, 1>(strip),
        pixel_bytes_(strip.p.groups),
        inside_bytes_(strip.band.inside.size() * pixel_bytes_),
        output_bytes_(strip.band.columns * pixel_bytes_),
        first_offset_(-strip.band.inside.begin * pixel_bytes_) {}

  PLUMB_INLINE static std::int32_t output_vectors(const Strip& strip) {
    return divide_up(strip.band.columns * strip.p.groups, kVectorBytes);
  }

  PLUMB_INLINE void start(const Band& band, std::int32_t first_row, std::int32_t /*channel*/) {
    this->find_rows(band, first_row);
    input_offset_ = first_offset_;
    output_offset_ = 0;
  }

  // Loads the column under filter column `tap`. The middle one comes with the last.
  template <class Columns>
  PLUMB_INLINE void load_column(Columns& columns, int tap) {
    if (tap == 1) return;
    const std::int32_t offset = input_offset_ + tap * pixel_bytes_;
    U8 rows[Products::kInputRows];
    if (offset >= 0 && offset + kVectorBytes <= inside_bytes_) {
      PLUMB_UNROLL (i, Products::kInputRows)
        rows[i] = load_vector<U8>(this->inputs_[i][0] + offset);
    } else {
      PLUMB_UNROLL (i, Products::kInputRows) {
        rows[i] = load_part(this->inputs_[i][0] + offset, -offset, inside_bytes_ - offset,
                            this->padding_);
      }
    }
    this->zip(rows, columns[tap]);
    if (tap == 0) return;
    input_offset_ += kVectorBytes;
    pixel_bytes_ == 8 ? pick_middle<2>(columns) : pick_middle<1>(columns);
  }

  PLUMB_INLINE void store(int row, U8 bytes) {
    store_first(this->outputs_[row][0] + output_offset_, bytes, output_bytes_ - output_offset_);
    if (row == 0) output_offset_ += kVectorBytes;
  }

 private:
  // Each zipped vector has the four bytes after those of the one before, and a pixel spans
  // kPixelVectors of them. So the outer columns already have all the vectors of the middle one.
  template <int kPixelVectors, class Columns>
  PLUMB_INLINE static void pick_middle(Columns& columns) {
    PLUMB_UNROLL (part, Products::kParts) {
      PLUMB_UNROLL (v, kBlockVectors) {
        columns[1].parts[part][v] = v + kPixelVectors < kBlockVectors
                                        ? columns[0].parts[part][v + kPixelVectors]
                                        : columns[2].parts[part][v - kPixelVectors];
      }
    }
  }

  const std::int32_t pixel_bytes_;
  const std::int32_t inside_bytes_;
  const std::int32_t output_bytes_;
  const std::int32_t first_offset_;
  std::int32_t input_offset_ = 0;
  std::int32_t output_offset_ = 0;
};

}  // namespace plumb::PLUMB_ISA::zipped
