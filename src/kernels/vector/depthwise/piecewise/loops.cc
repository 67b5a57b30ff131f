// The piecewise method's loops. packer.h explains the method.
#include "kernels/vector/common/conv_entries.h"
#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/common/epilogue.h"
#include "kernels/vector/common/padding.h"
#include "kernels/vector/depthwise/piecewise/packer.h"

namespace plumb::PLUMB_ISA {
namespace piecewise {
namespace {

using namespace plumb::piecewise;

// The sizes of microtiles. The widest leaves registers for a piece's weights and for the epilogue.
constexpr int kWideColumns = kRegisters >= 32 ? 14 : 10;
constexpr int kNarrowColumns = 7;
constexpr int kStridedColumns = 8;
constexpr int kCrowdedColumns = 4;
// Loading a microtile's weights takes about as long as computing this many more columns.
constexpr int kSetUpColumns = 1;

// A microtile is kColumns pixels of kBlocks blocks.
template <int kStride, int kColumns, int kBlocks = 1>
class Loops {
 public:
  Loops(const KernelCall& call, const ConvParams& p)
      : call_(call), p_(along_rows(p)), epilogue_(call, p), is_column_(is_column(p)) {}

  void run() const {
    const Tile& tile = call_.tile;
    const InputRows input = call_.inputs[0];
    if (is_column_) {
      std::int32_t lines = 0;
      for (Range rest = p_.x.sources(tile.rows); !rest.empty(); ++lines) {
        const std::int32_t count = input.adjacent_rows(rest.begin, rest.size());
        store(call_.scratch, lines,
              Line{input.row(tile.image, rest.begin, p_.input), rest.begin * p_.input.row,
                   count * p_.input.row, 0});
        rest.begin += count;
      }
      return run_row(lines, tile.rows, tile.rows.begin, 0);
    }
    const std::int32_t row_bytes = p_.x.input * p_.input.column;
    for (std::int32_t y = tile.rows.begin; y < tile.rows.end; ++y) {
      const Range filter_rows = unpadded(p_.y, p_.y.source(y), p_.y.dilation, p_.y.filter);
      for (std::int32_t ky = filter_rows.begin; ky < filter_rows.end; ++ky) {
        store(call_.scratch, ky - filter_rows.begin,
              Line{input.row(tile.image, p_.y.source(y, ky), p_.input), 0, row_bytes,
                   ky * p_.x.filter});
      }
      run_row(filter_rows.size(), tile.columns, y, tile.columns.begin);
    }
  }

 private:
  static_assert(sizeof(Line) <= kLineBytes);
  using Math = FloatMath<false>;
  using Block = PackedBlock<Math::kMultiplication, 1>;
  using Sums = F32[kColumns][kBlocks];

  // Adds a piece of kTaps weights of each block. Its first input is `offset` bytes from `row`, and
  // the others are `stride` apart. If kChecks, an input whose offset is negative, or not below
  // `end`, is skipped.
  template <int kTaps, bool kChecks>
  PLUMB_INLINE static void add_piece(Sums& sums, const std::byte* weights,
                                     std::ptrdiff_t block_bytes, const std::byte* row,
                                     std::size_t offset, std::size_t stride, std::size_t end) {
    F32 taps[kTaps][kBlocks];
    PLUMB_UNROLL (i, kTaps * kBlocks) {
      taps[i / kBlocks][i % kBlocks] =
          load_vector<F32>(weights + i % kBlocks * block_bytes + i / kBlocks * kVectorBytes);
    }
    PLUMB_UNROLL (input, (kColumns - 1) * kStride + kTaps) {
      if (input % kStride < kTaps && (!kChecks || PLUMB_LIKELY(offset < end))) {
        PLUMB_UNROLL (b, kBlocks) {
          const auto values = in_register(load_vector<F32>(row + offset + b * kVectorBytes));
          PLUMB_UNROLL (tap, kTaps) {
            const int column = (input - tap) / kStride;
            if (input < tap || (input - tap) % kStride != 0 || column >= kColumns) continue;
            sums[column][b] = multiply_add(values, taps[tap][b], sums[column][b]);
          }
        }
      }
      offset += stride;
      asm("" : "+r"(offset));  // One register then serves all the inputs.
    }
  }

  // The first of `columns` is pixel (y, x) of the output.
  PLUMB_INLINE void run_row(std::int32_t lines, Range columns, std::int32_t y,
                            std::int32_t x) const {
    std::byte* const outputs =
        call_.outputs[0].row(call_.tile.image, y, p_.output) + std::ptrdiff_t{x} * p_.output.column;
    const std::byte* const addends = epilogue_.has_addend() ? epilogue_.addend(y, x) : nullptr;
    for_each_strided_range(columns, p_.x.dilation, kColumns, [&](StridedRange part) {
      const std::ptrdiff_t skipped = part.first - columns.begin;
      multiply_microtiles(lines, part, outputs + skipped * p_.output.column,
                          addends + skipped * epilogue_.addend_strides().column);
    });
  }

  // Computes each of the call's blocks for at most kColumns pixels.
  PLUMB_NOINLINE PLUMB_FLATTEN void multiply_microtiles(std::int32_t lines, StridedRange columns,
                                                        std::byte* outputs,
                                                        const std::byte* addends) const {
    const std::ptrdiff_t width = p_.x.filter;
    const std::ptrdiff_t stride = std::ptrdiff_t{columns.spacing} * p_.input.column;
    const std::ptrdiff_t first_offset =
        std::ptrdiff_t{p_.x.source(columns.first)} * p_.input.column;
    const std::ptrdiff_t span =
        ((kColumns - 1) * kStride + width - 1) * stride;  // To the last input.
    const std::ptrdiff_t output_stride = std::ptrdiff_t{columns.spacing} * p_.output.column;
    const std::ptrdiff_t addend_stride =
        std::ptrdiff_t{columns.spacing} * epilogue_.addend_strides().column;

    const ChannelBlocks blocks = blocks_of(kLanes, p_);
    const Range channels = blocks.channels_of(call_.tile.blocks);
    const std::ptrdiff_t block_bytes = Math::kFormat.block_bytes(1, p_.taps());
    Block block = {packed_weights(call_) + channels.begin / kLanes * block_bytes};
    for (std::int32_t next = channels.begin; next < channels.end; next += kBlocks * kLanes) {
      const std::int32_t channel = blocks.start(next);
      Sums sums;
      PLUMB_UNROLL (b, kBlocks) {
        PLUMB_UNROLL (x, kColumns)
          sums[x][b] = Math::start(Block{block.bytes + b * block_bytes}, 0);
      }
      for (std::ptrdiff_t index = 0; index < lines; ++index) {
        const auto line = load<Line>(call_.scratch, index);
        const std::byte* weights = block.first_step() + line.first_step * kVectorBytes;
        const std::byte* const row = line.inputs + channel * sizeof(float);
        const std::ptrdiff_t end = line.bytes;
        std::ptrdiff_t offset = first_offset - line.start;
        const bool is_inside = offset >= 0 && offset + span < end;
        std::ptrdiff_t left = width;
        const auto add = [&]<int kTaps>(std::integral_constant<int, kTaps>) {
          is_inside ? add_piece<kTaps, false>(sums, weights, block_bytes, row, offset, stride, end)
                    : add_piece<kTaps, true>(sums, weights, block_bytes, row, offset, stride, end);
          weights += kTaps * kVectorBytes;
          offset += kTaps * stride;
        };
        for (; left >= 3; left -= 3) add(std::integral_constant<int, 3>());
        if (left == 0) continue;
        left == 2 ? add(std::integral_constant<int, 2>()) : add(std::integral_constant<int, 1>());
      }
      epilogue_.apply(sums, {channel, channel + kBlocks * kLanes},
                      [&](int x) { return addends + min(x, columns.count - 1) * addend_stride; });
      std::byte* output = outputs + channel * sizeof(float);
      PLUMB_UNROLL (x, kColumns) {
        if (x > 0 && x >= columns.count) break;
        PLUMB_UNROLL (b, kBlocks) store_vector(output + b * kVectorBytes, sums[x][b]);
        output = opaque(output + output_stride);
      }
      block.bytes += kBlocks * block_bytes;
    }
  }

  const KernelCall& call_;
  const ConvParams p_;
  const EpilogueStage epilogue_;
  const bool is_column_;
};

}  // namespace
}  // namespace piecewise

void depthwise_piecewise_float(const KernelCall& call) {
  using namespace piecewise;
  const auto p = load<ConvParams>(call.params);
  const ConvParams seen = along_rows(p);
  if (crowds_cache(kVectorBytes, seen)) {
    return seen.x.stride == 1 ? Loops<1, kCrowdedColumns, 2>(call, p).run()
                              : Loops<2, kCrowdedColumns, 2>(call, p).run();
  }
  if (seen.x.stride == 2) return Loops<2, kStridedColumns>(call, p).run();
  // A microtile takes as long as its size says, however few of its columns are needed.
  const std::int32_t columns =
      divide_up((is_column(p) ? call.tile.rows : call.tile.columns).size(), seen.x.dilation);
  const auto time_with = [&](int size) {
    return divide_up(columns, size) * (size + kSetUpColumns);
  };
  time_with(kWideColumns) <= time_with(kNarrowColumns) ? Loops<1, kWideColumns>(call, p).run()
                                                       : Loops<1, kNarrowColumns>(call, p).run();
}

}  // namespace plumb::PLUMB_ISA
