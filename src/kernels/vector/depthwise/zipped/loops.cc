// 8-bit 3x3 depthwise layers, a whole vector of bytes at a time. See packing/zipped_plan.h.
//
// Zipping four input rows gives a column: four vectors with a channel's rows in each lane. It
// serves one output row with stride 2, and two with stride 1. Columns stay in registers while they
// are under the window, and packing the sums undoes the order that zipping made.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/depthwise/adapters/repeating_loops.h"
#include "kernels/vector/depthwise/sliding/bands.h"
#include "kernels/vector/depthwise/zipped/packer.h"

namespace plumb::PLUMB_ISA {
namespace {

using ZippedBlock = Block<Scheme::quads, kZippedVectors>;
constexpr int kZippedStripRows = 8;

using Column = I32[kZippedVectors];

// One pass along the rows of all segments. A row beyond the strip's last stands for the last.
template <int kStride, int kSegments>
class Pass {
 public:
  static constexpr ColumnScheme kColumn = {3, kStride, 4};
  static constexpr int kRows = kColumn.phases();  // Of outputs, in each segment.
  static constexpr int kAllRows = kSegments * kRows;

  PLUMB_INLINE Pass(const ConvParams& p, const Strip& strip, std::int32_t first_row)
      : flip_(as<U8>(QuadMath::flip(p))), padding_(stored_padding(p)) {
    const std::ptrdiff_t row_step = std::ptrdiff_t{p.y.dilation} * p.output.row;
    const std::int32_t last = strip.rows - 1;
    PLUMB_UNROLL (s, kSegments) {
      const std::int32_t row = min(first_row + s * kRows, last);
      PLUMB_UNROLL (i, 3) inputs_[i][s] = strip.inputs[row * kStride + i];
      if constexpr (kRows == 2) inputs_[3][s] = strip.inputs[min(row + 1, last) + 2];
      PLUMB_UNROLL (r, kRows) outputs_[r][s] = strip.output + min(row + r, last) * row_step;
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

// Each segment of a vector is channels of one pixel.
template <int kStride, int kSegments>
class ChannelPass : public Pass<kStride, kSegments> {
 public:
  static constexpr int kNewColumns = kStride;

  PLUMB_INLINE ChannelPass(const ConvParams& p, const Strip& strip, std::int32_t first_row,
                           std::ptrdiff_t channel)
      : Pass<kStride, kSegments>(p, strip, first_row),
        input_step_(std::ptrdiff_t{p.x.dilation} * p.input.column),
        output_step_(std::ptrdiff_t{p.x.dilation} * p.output.column),
        real_end_(strip.real.size() * input_step_),
        input_offset_(channel - strip.real.begin * input_step_),
        output_offset_(channel) {}

  PLUMB_INLINE static std::int32_t outputs(const ConvParams& /*p*/, const Strip& strip) {
    return strip.columns;
  }

  PLUMB_INLINE void load_column(Column& column, int /*tap*/) {
    // Columns to the left of the real ones wrap around to large offsets.
    if (__builtin_expect(static_cast<std::size_t>(input_offset_) < real_end_, 1)) {
      this->zip(column, [&](const auto& rows) { return load_segments(rows, input_offset_); });
    } else {
      // NOLINTNEXTLINE(modernize-loop-convert): it must be unrolled.
      PLUMB_UNROLL (v, kZippedVectors) column[v] = as<I32>(this->padding_ ^ this->flip_);
    }
    input_offset_ += input_step_;
  }

  PLUMB_INLINE void store(int row, U8 bytes) {
    PLUMB_UNROLL (s, kSegments) {
      store_part(this->outputs_[row][s] + output_offset_,
                 extract<kVectorBytes / kSegments>(bytes, s));
    }
    if (row == 0) output_offset_ += output_step_;
  }

 private:
  const std::ptrdiff_t input_step_;
  const std::ptrdiff_t output_step_;
  const std::size_t real_end_;
  std::ptrdiff_t input_offset_;
  std::ptrdiff_t output_offset_;
};

#if defined(__AVX512BW__)

// A vector is several whole pixels, so no two outputs share a column.
class PixelPass : public Pass<1, 1> {
 public:
  static constexpr int kNewColumns = 3;

  PLUMB_INLINE PixelPass(const ConvParams& p, const Strip& strip, std::int32_t first_row,
                         std::ptrdiff_t /*channel*/)
      : Pass(p, strip, first_row),
        pixel_bytes_(p.groups),
        real_bytes_(strip.real.size() * pixel_bytes_),
        output_bytes_(strip.columns * pixel_bytes_),
        input_offset_(-strip.real.begin * pixel_bytes_) {}

  PLUMB_INLINE static std::int32_t outputs(const ConvParams& p, const Strip& strip) {
    return divide_up(strip.columns * p.groups, kVectorBytes);
  }

  PLUMB_INLINE void load_column(Column& column, int tap) {
    const std::ptrdiff_t offset = input_offset_ + tap * pixel_bytes_;
    const std::uint64_t real = first_bits(max<std::ptrdiff_t>(real_bytes_ - offset, 0)) &
                               ~first_bits(max<std::ptrdiff_t>(-offset, 0));
    zip(column, [&](const auto& rows) {
      return as<U8>(_mm512_mask_loadu_epi8(raw(padding_), real, rows[0] + offset));
    });
    if (tap == 2) input_offset_ += kVectorBytes;
  }

  PLUMB_INLINE void store(int row, U8 bytes) {
    store_first(outputs_[row][0] + output_offset_, bytes, output_bytes_ - output_offset_);
    if (row == 0) output_offset_ += kVectorBytes;
  }

 private:
  const std::ptrdiff_t pixel_bytes_;
  const std::ptrdiff_t real_bytes_;
  const std::ptrdiff_t output_bytes_;
  std::ptrdiff_t input_offset_;
  std::ptrdiff_t output_offset_ = 0;
};

#endif

template <class Rows, Rescaling kRescaling, bool kCorrects>
class ZippedSlide {
 public:
  [[gnu::noinline, gnu::flatten]] static void run(const ConvParams& p, const Strip& strip,
                                                  ZippedBlock block, std::int32_t channel) {
    // Two outputs share each load of a constant.
    constexpr int kAtOnce = kRegisters < 32 || kRescaling == Rescaling::general ? 1 : 2;
    const Requantizer requantizer(p);
    for (std::int32_t row = 0; row < strip.rows; row += Rows::kAllRows) {
      Rows rows(p, strip, row, channel);
      Column columns[kKept + 2 * kNew];
      PLUMB_UNROLL (tap, kKept) rows.load_column(columns[tap], tap);
      std::int32_t left = Rows::outputs(p, strip);
      for (; left >= kAtOnce; left -= kAtOnce) advance<kAtOnce>(rows, columns, block, requantizer);
      if (kAtOnce > 1 && left > 0) advance<1>(rows, columns, block, requantizer);
    }
  }

 private:
  static constexpr int kRows = Rows::kRows;
  static constexpr int kNew = Rows::kNewColumns;
  static constexpr int kKept = 3 - kNew;  // Columns that the next window also covers.

  // Of vector `v`, for the window that starts at `columns`.
  PLUMB_INLINE static I32 sum_window(const Column* columns, ZippedBlock block, int row, int v) {
    I32 sum = QuadMath::start(block, v);
    PLUMB_UNROLL (tap, 3) {
      const std::byte* step =
          block.first_step() + Rows::kColumn.step(row, tap, 0) * ZippedBlock::kStepBytes;
      sum = dot_quads(sum, columns[tap][v], ZippedBlock::weights<I32>(step, v));
      if constexpr (kCorrects) {
        const U32 correction =
            splat<U32>(load<std::uint32_t>(block.bytes + kZippedCorrectionOffset));
        sum = dot_quads(sum, columns[tap][v], as<I32>(correction << 8 * row));
      }
    }
    return sum;
  }

  template <int kOutputs>
  PLUMB_INLINE static void advance(Rows& rows, Column* columns, ZippedBlock block,
                                   const Requantizer& requantizer) {
    PLUMB_UNROLL (i, kOutputs * kNew) rows.load_column(columns[kKept + i], kKept + i % kNew);
    // The constants are too many for registers, and should not be copied to the stack instead.
    block.bytes = opaque(block.bytes);
    I32 values[kRows][kOutputs][kZippedVectors];
    PLUMB_UNROLL (v, kZippedVectors) {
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
      // Upwards, so that the strip's last row overwrites what was computed for one beyond it.
      PLUMB_UNROLL (up, kRows)
        rows.store(kRows - 1 - up, requantizer.pack(values[kRows - 1 - up][x]));
    }
    PLUMB_UNROLL (i, kKept) {
      PLUMB_UNROLL (v, kZippedVectors) columns[i][v] = columns[kOutputs * kNew + i][v];
    }
  }
};

template <class Rows>
PLUMB_INLINE auto* choose_formula(ZippedBlock block) {
  using enum Rescaling;
  const auto rescaling = load<Rescaling>(block.bytes);
  if (rescaling == general) return ZippedSlide<Rows, general, true>::run;
  if (load<std::uint32_t>(block.bytes + kZippedCorrectionOffset) != 0) {
    return ZippedSlide<Rows, two_sided, true>::run;
  }
  return rescaling == two_sided ? ZippedSlide<Rows, two_sided, false>::run
                                : ZippedSlide<Rows, rectified, false>::run;
}

template <int kStride, int kSegments = 1>
PLUMB_INLINE auto* choose_slide(ZippedBlock block, std::int32_t channels) {
  if constexpr (kSegments * kLeastSegmentBytes < kVectorBytes) {
    if (channels * kSegments < kVectorBytes) {
      return choose_slide<kStride, 2 * kSegments>(block, channels);
    }
  }
#if defined(__AVX512BW__)
  if (kStride == 1 && channels < kLeastSegmentBytes) return choose_formula<PixelPass>(block);
#endif
  return choose_formula<ChannelPass<kStride, kSegments>>(block);
}

template <int kStride>
void run_zipped_strips(const KernelCall& call, const ConvParams& p) {
  constexpr std::ptrdiff_t kBlockBytes =
      QuadMath::kFormat.block_bytes(kZippedVectors, ColumnScheme{3, kStride, 4}.steps());
  const ZippedBlocks blocks(kVectorBytes, p.groups);
  const bool has_last = call.tile.blocks.end >= p.groups / kVectorBytes;
  const std::int32_t end = has_last ? blocks.count() : call.tile.blocks.end;
  StripCutter(call, p).for_each(kZippedStripRows, [&](const Strip& strip) {
    for (std::int32_t index = call.tile.blocks.begin; index < end; ++index) {
      const ZippedBlock block = {call.params + sizeof p + index * kBlockBytes};
      choose_slide<kStride>(block, blocks[index].size())(p, strip, block, blocks[index].begin);
    }
  });
}

void run_zipped_depthwise(const KernelCall& call) {
  const auto p = load<ConvParams>(call.params);
  p.y.stride == 1 ? run_zipped_strips<1>(call, p) : run_zipped_strips<2>(call, p);
}

}  // namespace

void depthwise_zipped_dot(const KernelCall& call) { run_adapted<run_zipped_depthwise>(call); }

}  // namespace plumb::PLUMB_ISA
