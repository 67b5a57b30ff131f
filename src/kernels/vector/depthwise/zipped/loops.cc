// The zipped method's loops. packer.h explains the method.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/depthwise/adapters/adapted_loops.h"
#include "kernels/vector/depthwise/sliding/bands.h"
#include "kernels/vector/depthwise/zipped/packer.h"

namespace plumb::PLUMB_ISA {
namespace zipped {

using namespace plumb::zipped;

namespace {

using sliding::Band;
using sliding::BandCutter;
using sliding::ColumnLayout;

using Block = PackedBlock<Multiplication::quads, kBlockVectors>;

// The most rows that one pass can take: two in each of four segments.
constexpr int kBandRows = 8;

using Column = I32[kBlockVectors];

// The rows of a band that one pass from left to right takes, in all its segments. Where the band
// has too few, its last row is repeated. The two kinds of pass below load columns and store
// outputs.
template <int kStride, int kSegments>
class Pass {
 public:
  static constexpr ColumnLayout kColumn = {kFilter, kStride, 4};
  static constexpr int kRows = kColumn.copies();  // Of outputs, in each segment.
  static constexpr int kAllRows = kSegments * kRows;

  PLUMB_INLINE Pass(const ConvParams& p, const Band& band, std::int32_t first_row)
      : flip_(as<U8>(QuadMath::flip(p))), padding_(stored_padding(p)) {
    const std::ptrdiff_t row_stride = std::ptrdiff_t{p.y.dilation} * p.output.row;
    const std::int32_t last = band.rows - 1;
    PLUMB_UNROLL (s, kSegments) {
      const std::int32_t row = min(first_row + s * kRows, last);
      PLUMB_UNROLL (i, kFilter) inputs_[i][s] = band.inputs[row * kStride + i];
      if constexpr (kRows == 2) inputs_[3][s] = band.inputs[min(row + 1, last) + 2];
      PLUMB_UNROLL (r, kRows) outputs_[r][s] = band.output + min(row + r, last) * row_stride;
    }
  }

 protected:
  template <class Load>
  PLUMB_INLINE void zip(Column& column, const Load& load_row) const {
    U8 rows[4];
    PLUMB_UNROLL (i, 4) rows[i] = i < kRows + 2 ? load_row(inputs_[i]) ^ flip_ : rows[2];
    zip_quads(rows, column);
  }

  const U8 flip_;
  const U8 padding_;
  const std::byte* inputs_[4][kSegments];
  std::byte* outputs_[kRows][kSegments];
};

// The usual pass, in which each segment of a vector is channels of one pixel.
template <int kStride, int kSegments>
class ChannelPass : public Pass<kStride, kSegments> {
 public:
  static constexpr int kNewColumns = kStride;

  PLUMB_INLINE ChannelPass(const ConvParams& p, const Band& band, std::int32_t first_row,
                           std::ptrdiff_t channel)
      : Pass<kStride, kSegments>(p, band, first_row),
        input_stride_(std::ptrdiff_t{p.x.dilation} * p.input.column),
        output_stride_(std::ptrdiff_t{p.x.dilation} * p.output.column),
        inside_end_(band.inside.size() * input_stride_),
        input_offset_(channel - band.inside.begin * input_stride_),
        output_offset_(channel) {}

  PLUMB_INLINE static std::int32_t outputs(const ConvParams& /*p*/, const Band& band) {
    return band.columns;
  }

  PLUMB_INLINE void load_column(Column& column, int /*tap*/) {
    // One unsigned comparison finds the padding on both sides, as negative offsets wrap around.
    if (PLUMB_LIKELY(static_cast<std::size_t>(input_offset_) < inside_end_)) {
      this->zip(column, [&](const auto& rows) { return load_segments(rows, input_offset_); });
    } else {
      // NOLINTNEXTLINE(modernize-loop-convert): it must be unrolled.
      PLUMB_UNROLL (v, kBlockVectors) column[v] = as<I32>(this->padding_ ^ this->flip_);
    }
    input_offset_ += input_stride_;
  }

  PLUMB_INLINE void store(int row, U8 bytes) {
    PLUMB_UNROLL (s, kSegments) {
      store_part(this->outputs_[row][s] + output_offset_,
                 extract<kVectorBytes / kSegments>(bytes, s));
    }
    if (row == 0) output_offset_ += output_stride_;
  }

 private:
  const std::ptrdiff_t input_stride_;
  const std::ptrdiff_t output_stride_;
  const std::size_t inside_end_;
  std::ptrdiff_t input_offset_;
  std::ptrdiff_t output_offset_;
};

#if defined(__AVX512BW__)

// A pass in which a vector is several whole pixels. Each filter column is then a load at another
// offset, so no two vectors of outputs share a column. A mask puts padding beside the image.
class PixelPass : public Pass<1, 1> {
 public:
  static constexpr int kNewColumns = kFilter;

  PLUMB_INLINE PixelPass(const ConvParams& p, const Band& band, std::int32_t first_row,
                         std::ptrdiff_t /*channel*/)
      : Pass(p, band, first_row),
        pixel_bytes_(p.groups),
        inside_bytes_(band.inside.size() * pixel_bytes_),
        output_bytes_(band.columns * pixel_bytes_),
        input_offset_(-band.inside.begin * pixel_bytes_) {}

  PLUMB_INLINE static std::int32_t outputs(const ConvParams& p, const Band& band) {
    return divide_up(band.columns * p.groups, kVectorBytes);
  }

  PLUMB_INLINE void load_column(Column& column, int tap) {
    const std::ptrdiff_t offset = input_offset_ + tap * pixel_bytes_;
    const std::uint64_t inside = first_bits(max<std::ptrdiff_t>(inside_bytes_ - offset, 0)) &
                                 ~first_bits(max<std::ptrdiff_t>(-offset, 0));
    zip(column, [&](const auto& rows) {
      return as<U8>(_mm512_mask_loadu_epi8(raw(padding_), inside, rows[0] + offset));
    });
    if (tap == kFilter - 1) input_offset_ += kVectorBytes;
  }

  PLUMB_INLINE void store(int row, U8 bytes) {
    store_first(outputs_[row][0] + output_offset_, bytes, output_bytes_ - output_offset_);
    if (row == 0) output_offset_ += kVectorBytes;
  }

 private:
  const std::ptrdiff_t pixel_bytes_;
  const std::ptrdiff_t inside_bytes_;
  const std::ptrdiff_t output_bytes_;
  std::ptrdiff_t input_offset_;
  std::ptrdiff_t output_offset_ = 0;
};

#endif

// Slides one block along a band. `Rows` is a kind of pass, and kCorrects says whether the weights
// need the zero-point correction.
template <class Rows, Rescaling kRescaling, bool kCorrects>
class Slide {
 public:
  PLUMB_NOINLINE PLUMB_FLATTEN static void run(const ConvParams& p, const Band& band, Block block,
                                               std::int32_t channel) {
    // Where registers allow, two outputs share each load of a constant.
    constexpr int kAtOnce = kRegisters < 32 || kRescaling == Rescaling::general ? 1 : 2;
    const Requantizer requantizer(p);
    for (std::int32_t row = 0; row < band.rows; row += Rows::kAllRows) {
      Rows rows(p, band, row, channel);
      Column columns[kKept + 2 * kNew];
      PLUMB_UNROLL (tap, kKept) rows.load_column(columns[tap], tap);
      std::int32_t left = Rows::outputs(p, band);
      for (; left >= kAtOnce; left -= kAtOnce) advance<kAtOnce>(rows, columns, block, requantizer);
      if (kAtOnce > 1 && left > 0) advance<1>(rows, columns, block, requantizer);
    }
  }

 private:
  static constexpr int kRows = Rows::kRows;
  static constexpr int kNew = Rows::kNewColumns;
  static constexpr int kKept = kFilter - kNew;  // Columns that the next window also covers.

  // Vector `v` of the sums of output row `row`, for the window that starts at `columns`.
  PLUMB_INLINE static I32 sum_window(const Column* columns, Block block, int row, int v) {
    I32 sum = QuadMath::start(block, v);
    PLUMB_UNROLL (tap, kFilter) {
      const std::byte* step =
          block.first_step() + Rows::kColumn.step(row, tap, 0) * Block::kStepBytes;
      sum = dot_quads(sum, columns[tap][v], Block::weights<I32>(step, v));
      if constexpr (kCorrects) {
        const U32 correction = splat<U32>(load<std::uint32_t>(block.bytes + kMethodWordOffset));
        sum = dot_quads(sum, columns[tap][v], as<I32>(correction << 8 * row));
      }
    }
    return sum;
  }

  // Computes and stores the next kOutputs columns of outputs.
  template <int kOutputs>
  PLUMB_INLINE static void advance(Rows& rows, Column* columns, Block block,
                                   const Requantizer& requantizer) {
    PLUMB_UNROLL (i, kOutputs * kNew) rows.load_column(columns[kKept + i], kKept + i % kNew);
    // The constants are too many for registers. This keeps the compiler from copying them to the
    // stack, when it can as well load them from the block.
    block.bytes = opaque(block.bytes);
    I32 values[kRows][kOutputs][kBlockVectors];
    PLUMB_UNROLL (v, kBlockVectors) {
      PLUMB_UNROLL (r, kRows) {
        PLUMB_UNROLL (x, kOutputs) values[r][x][v] = sum_window(columns + x * kNew, block, r, v);
      }
      PLUMB_UNROLL (r, kRows) {
        PLUMB_UNROLL (x, kOutputs) {
          values[r][x][v] = Requantizer::rescale<kRescaling>(values[r][x][v], block, v);
        }
      }
    }
    PLUMB_UNROLL (x, kOutputs) {
      // The lower row goes first. If the band does not have it, it is stored over the upper one,
      // which must therefore come later.
      PLUMB_UNROLL (up, kRows)
        rows.store(kRows - 1 - up, requantizer.pack(values[kRows - 1 - up][x]));
    }
    PLUMB_UNROLL (i, kKept) {
      PLUMB_UNROLL (v, kBlockVectors) columns[i][v] = columns[kOutputs * kNew + i][v];
    }
  }
};

template <class Rows>
PLUMB_INLINE auto* choose_formula(Block block) {
  using enum Rescaling;
  const auto rescaling = load<Rescaling>(block.bytes);
  if (rescaling == general) return Slide<Rows, general, true>::run;
  if (load<std::uint32_t>(block.bytes + kMethodWordOffset) != 0) {
    return Slide<Rows, two_sided, true>::run;
  }
  return rescaling == two_sided ? Slide<Rows, two_sided, false>::run
                                : Slide<Rows, rectified, false>::run;
}

// Takes the most segments that still hold the block's channels.
template <int kStride, int kSegments = 1>
PLUMB_INLINE auto* choose_slide(Block block, std::int32_t channels) {
  if constexpr (kSegments * kMinSegmentBytes < kVectorBytes) {
    if (channels * kSegments < kVectorBytes) {
      return choose_slide<kStride, 2 * kSegments>(block, channels);
    }
  }
#if defined(__AVX512BW__)
  if (kStride == 1 && channels < kMinSegmentBytes) return choose_formula<PixelPass>(block);
#endif
  return choose_formula<ChannelPass<kStride, kSegments>>(block);
}

template <int kStride>
void run_bands(const KernelCall& call, const ConvParams& p) {
  constexpr std::ptrdiff_t kBlockBytes =
      QuadMath::kFormat.block_bytes(kBlockVectors, ColumnLayout{kFilter, kStride, 4}.steps());
  const Blocks blocks(kVectorBytes, p.groups);
  const bool has_last = call.tile.blocks.end >= p.groups / kVectorBytes;
  const std::int32_t end = has_last ? blocks.count() : call.tile.blocks.end;
  BandCutter(call, p).for_each(kBandRows, [&](const Band& band) {
    for (std::int32_t index = call.tile.blocks.begin; index < end; ++index) {
      const Block block = {packed_weights(call) + index * kBlockBytes};
      choose_slide<kStride>(block, blocks[index].size())(p, band, block, blocks[index].begin);
    }
  });
}

void run_loops(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  p.y.stride == 1 ? run_bands<1>(call, p) : run_bands<2>(call, p);
}

}  // namespace
}  // namespace zipped

void depthwise_zipped_dot(const KernelCall& call) {
  run_adapted<zipped::kMethod, zipped::run_loops>(call);
}

}  // namespace plumb::PLUMB_ISA
