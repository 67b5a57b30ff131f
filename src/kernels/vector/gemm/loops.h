// The gemm method's loops, from a tile down to a microtile. packer.h explains the method.
#pragma once

#include "core/check.h"
#include "kernels/vector/common/epilogue.h"
#include "kernels/vector/common/tiling.h"
#include "kernels/vector/gemm/staging.h"
#include "kernels/vector/gemm/wide_products.h"
#include "kernels/vector/isa/lane_sums.h"

#if PLUMB_MULTIPLIES_BY_LANE
#include "kernels/vector/gemm/lane_products.h"
#else
#include "kernels/vector/gemm/broadcast_products.h"
#endif

namespace plumb::PLUMB_ISA::gemm {

// `Math` is from common/conv_math.h.
template <class Math>
class Loops {
 public:
  explicit Loops(const KernelCall& call) : Loops(call, load<ConvParams>(call.params)) {}

  Loops(const KernelCall& call, const ConvParams& p)
      : call_(call),
        p_(p),
        step_offsets_(call.params + sizeof p_ + sizeof(MemoryLayout)),
        layout_(load<MemoryLayout>(call.params + sizeof p_)),
        output_stage_(p_),
        epilogue_(call, p_),
        windows_(align_up(call.scratch, kCacheLine)),
        outputs_(windows_ + layout_.list_bytes),
        corrections_(outputs_ + layout_.list_bytes),
        results_(corrections_ + layout_.list_bytes),
        staged_(results_ + layout_.results_bytes) {
    merge_pixels(p_, layout_.merged_pixels);
  }

  void run() {
    const Tile& tile = call_.tile;
    if (layout_.joins_rows == 0 || tile.columns.size() != p_.x.output) {
      return for_each_part(tile.rows, layout_.y.tile_outputs,
                           [&](Range rows) { run_rows(rows, tile.columns); });
    }
    // Rows are taken as one long row, which must end where a ring of input rows wraps around.
    for (std::int32_t y = tile.rows.begin; y < tile.rows.end;) {
      const std::int32_t rows = call_.inputs[0].adjacent_rows(y, tile.rows.end - y);
      p_.x.input = rows * p_.x.output;
      run_rows({y, y + 1}, {0, p_.x.input});
      y += rows;
    }
  }

 private:
  using Sum = typename Math::Sum;
  static constexpr VectorFormat kFormat = Math::kFormat;
  static constexpr bool kWidensSums = Math::kMultiplication == Multiplication::wide_pairs;
  static constexpr bool kOffsetsWeights = Math::kMultiplication == Multiplication::quads;
  static constexpr bool kIsFloat = Math::kMultiplication == Multiplication::floats;

  // How many pixels past the last may be read, by a microtile or by list_corrections.
  static constexpr int kOverhang = std::max(kMaxMicrotilePixels, kOffsetsWeights ? kLanes : 0);

  // The work of one block on a cache tile.
  struct Panel {
    const std::byte* block;
    std::int32_t pixels;
    std::int32_t first_channel;
    std::int32_t channels;
    std::ptrdiff_t output_offset;  // From each listed output address to the block's first channel.
  };

  void run_rows(Range rows, Range columns) const {
    for (std::int32_t x = columns.begin, width = 0; x < columns.end; x += width) {
      width = min(columns.end - x, layout_.x.tile_outputs);
      run_cache_tile({call_.tile.image, rows, {x, x + width}, call_.tile.blocks});
    }
  }

  // Each group of channels has inputs of its own, which are prepared once for all its blocks.
  PLUMB_NOINLINE void run_cache_tile(const Tile& tile) const {
    const std::int32_t pixels = tile.rows.size() * tile.columns.size();
    PLUMB_DCHECK((pixels + kOverhang) * kAddressBytes <= layout_.list_bytes);
    std::int32_t group = p_.groups == 1 ? 0 : tile.blocks.begin / layout_.group_blocks;
    for (std::int32_t next = tile.blocks.begin; next < tile.blocks.end; ++group) {
      prepare(tile, group, pixels);
      for (std::int32_t block = next - group * layout_.group_blocks;
           block < layout_.group_blocks && next < tile.blocks.end; ++block, ++next) {
        const std::int32_t left = p_.group_outputs - block * layout_.block_channels;
        const std::int32_t channel = group * p_.group_outputs + block * layout_.block_channels;
        const std::ptrdiff_t channel_offset = std::ptrdiff_t{channel} * p_.output.channel;
        const Panel panel = {
            packed_weights(call_) + group * layout_.group_bytes + block * layout_.block_bytes,
            pixels, channel, min(left, layout_.block_channels), planar() ? 0 : channel_offset};
        unrolled<max_block_vectors(kFormat)>([&](auto last) {
          if ((panel.channels - 1) / kFormat.lanes() == last) multiply_panel<last + 1>(panel);
        });
        if (planar()) scatter_results(tile, panel.channels, channel_offset);
      }
    }
  }

  // The channels of an NCHW output are not adjacent, so a panel goes to scratch and is then
  // scattered.
  [[nodiscard]] bool planar() const { return p_.layout == Layout::nchw; }

  [[nodiscard]] std::int32_t result_bytes() const {
    return min(p_.group_outputs, layout_.block_channels) * p_.element_bytes();
  }

  // Writes `count` addresses that are `stride` apart, from entry `first` on. It stores whole
  // vectors.
  PLUMB_INLINE static void list_addresses(std::byte* list, std::int32_t first, std::int32_t count,
                                          const std::byte* address, std::ptrdiff_t stride) {
    constexpr int kEntries = kVectorBytes / kAddressBytes;
    U64 addresses = {};
    PLUMB_UNROLL (i, kEntries) {
      addresses[i] = i;
    }
    addresses = addresses * stride + reinterpret_cast<std::uintptr_t>(address);
    for (std::int32_t i = 0; i < count; i += kEntries, addresses += kEntries * stride) {
      store_vector(list + std::ptrdiff_t{first + i} * kAddressBytes, addresses);
    }
  }

  PLUMB_INLINE void list_rows(const Tile& tile, std::int32_t group) const {
    const InputRows input = call_.inputs[0];
    const std::int32_t columns = tile.columns.size();
    for (std::int32_t row = 0; row < tile.rows.size(); ++row) {
      const std::int32_t y = tile.rows.begin + row;
      if (layout_.is_staged != 0) {
        list_addresses(
            windows_, row * columns, columns,
            staged_ + row * layout_.y.output_spacing * layout_.staged_row_bytes,
            std::ptrdiff_t{layout_.x.output_spacing} * p_.group_inputs * kFormat.operand_bytes());
      } else {
        list_addresses(windows_, row * columns, columns,
                       input.row(tile.image, p_.y.source(y), p_.input) +
                           p_.x.source(tile.columns.begin) * p_.input.column +
                           group * p_.group_inputs * p_.input.channel,
                       std::ptrdiff_t{p_.x.stride} * p_.input.column);
      }
      list_addresses(
          outputs_, row * columns, columns,
          call_.outputs[0].row(tile.image, y, p_.output) + tile.columns.begin * p_.output.column,
          p_.output.column);
    }
  }

  PLUMB_INLINE void list_addends(const Tile& tile) const {
    const std::int32_t columns = tile.columns.size();
    for (std::int32_t row = 0; row < tile.rows.size(); ++row) {
      list_addresses(addends(), row * columns, columns,
                     epilogue_.addend(tile.rows.begin + row, tile.columns.begin),
                     epilogue_.addend_strides().column);
    }
  }

  [[nodiscard]] std::byte* addends() const { return corrections_; }

  // A microtile that hangs over the end computes a pixel again. For integers that is the first, as
  // conv_outputs.h asks. For floats it is the microtile's own last, since the output of any earlier
  // one may have replaced its addend.
  PLUMB_INLINE static void list_overhang(std::byte* list, std::int32_t pixels) {
    list_addresses(list, pixels, kOverhang, listed_address(list, kIsFloat ? pixels - 1 : 0), 0);
  }

  // Stages the cache tile, and fills the lists.
  PLUMB_NOINLINE void prepare(const Tile& tile, std::int32_t group, std::int32_t pixels) const {
    const InputRows input = call_.inputs[0];
    if (layout_.is_staged != 0) {
      Math::with_converter(p_, [&]<class Convert>(const Convert& convert) {
        Stager<Math, Convert>(p_, layout_, convert).stage(input, tile, group, staged_);
      });
    }
    if (is_column(p_) && layout_.is_staged != 0) {
      list_addresses(windows_, 0, pixels, staged_,
                     std::ptrdiff_t{layout_.y.output_spacing} * layout_.staged_row_bytes);
      list_addresses(outputs_, 0, pixels,
                     call_.outputs[0].row(tile.image, tile.rows.begin, p_.output), p_.output.row);
    } else {
      list_rows(tile, group);
    }
    if (planar()) list_addresses(outputs_, 0, pixels, results_, result_bytes());
    list_overhang(windows_, pixels);
    list_overhang(outputs_, pixels);
    if (kIsFloat && epilogue_.has_addend()) {
      list_addends(tile);
      list_overhang(addends(), pixels);
    }
    if constexpr (kOffsetsWeights) {
      if (layout_.weight_offset != 0) list_corrections(pixels);
    }
  }

  // A pixel's zero-point correction is the weight offset times the total of its window. A dot
  // product with ones gives that total, spread over the lanes, for a vector of pixels at a time.
  PLUMB_NOINLINE void list_corrections(std::int32_t pixels) const {
    const auto ones = splat<U8>(1);
    const std::int32_t whole = (layout_.run_values - 1) / kVectorBytes * kVectorBytes;
    const auto last_ones =
        load_first<I32>(reinterpret_cast<const std::byte*>(&ones), layout_.run_values - whole);
    for (std::ptrdiff_t first = 0; first < pixels; first += kLanes) {
      I32 totals[kLanes] = {};
      for (std::int32_t step = 0; step < layout_.steps; step += layout_.run_steps) {
        const std::ptrdiff_t run = load<std::int32_t>(step_offsets_, step);
        for (std::ptrdiff_t i = 0; i <= whole; i += kVectorBytes) {
          const I32 counted = i < whole ? as<I32>(ones) : last_ones;
          const std::byte* const windows = opaque(windows_ + first * kAddressBytes);
          PLUMB_UNROLL (p, kLanes) {
            const auto data = load_vector<I32>(listed_address(windows, p) + run + i);
            totals[p] = Math::accumulate(totals[p], data, counted);
          }
        }
      }
      store_vector(corrections_ + first * sizeof(std::int32_t),
                   as<U32>(sums_of_lanes(totals)) * layout_.weight_offset);
    }
    // The pixels that hang over the end repeat the first.
    const auto repeated = splat<U32>(load<std::uint32_t>(corrections_));
    fill_vectors(corrections_ + pixels * sizeof(std::int32_t),
                 kMaxMicrotilePixels * sizeof(std::int32_t), repeated);
  }

  template <int kPixels, int kVectors>
  PLUMB_INLINE void subtract_corrections(Sum (&sums)[kPixels][kVectors],
                                         std::ptrdiff_t first) const {
    if constexpr (kOffsetsWeights) {
      if (layout_.weight_offset == 0) return;
      PLUMB_UNROLL (p, kPixels) {
        const auto correction = splat<U32>(load<std::uint32_t>(corrections_, first + p));
        PLUMB_UNROLL (v, kVectors) sums[p][v] = as<I32>(as<U32>(sums[p][v]) - correction);
      }
    }
  }

  template <int kVectors>
  void multiply_panel(const Panel& panel) const {
    // A quarter of the registers is left for weights and products. The rest hold each pixel's sums
    // and, if it multiplies by lane, its vector of operands.
    constexpr int kPixelRegisters = kVectors + (kFormat.multiplies_by_lane ? 1 : 0);
    constexpr int kLarge = std::min(kRegisters * 3 / 4 / kPixelRegisters, kMaxMicrotilePixels);
    constexpr int kSmall = kLarge / 2;
    static_assert(kColumnMultiple % kLarge == 0);
    if (Math::uses(Rescaling::general, panel.block)) {
      return multiply_microtiles<kSmall, kVectors, Math::kGeneral>(panel, {0, panel.pixels});
    }
    if constexpr (may_split(kFormat, kVectors)) {
      constexpr int kOdd = 2 * kVectors - 1;
      constexpr int kEven = std::min(2 * kVectors, kMaxSplitVectors);
      const auto split = load<std::int32_t>(panel.block + kMethodWordOffset);
      if (split != 0) {
        const Range all = {0, panel.pixels};
        return split == kOdd
                   ? multiply_microtiles<kMaxMicrotilePixels, kVectors, Math::kTwoSided, kOdd>(
                         panel, all)
                   : multiply_microtiles<kMaxMicrotilePixels, kVectors, Math::kTwoSided, kEven>(
                         panel, all);
      }
    }
    if constexpr (kIsFloat && kLarge == 6) {
      // Sequences have layers of just a few pixels, which an overhang would slow down by half.
      if (panel.pixels == 2)
        return multiply_microtiles<2, kVectors, Math::kTwoSided>(panel, {0, 2});
      if (panel.pixels == 4 || panel.pixels == 8) {
        return multiply_microtiles<4, kVectors, Math::kTwoSided>(panel, {0, panel.pixels});
      }
    }
    // The last large microtile hangs over the end, unless a small one can take what is left.
    const Range large = {0, (panel.pixels + kSmall - 1) / kLarge * kLarge};
    if (!large.empty()) {
      Math::uses(Rescaling::rectified, panel.block)
          ? multiply_microtiles<kLarge, kVectors, Math::kRectified>(panel, large)
          : multiply_microtiles<kLarge, kVectors, Math::kTwoSided>(panel, large);
    }
    const Range rest = {large.end, panel.pixels};
    if (rest.size() == 1) multiply_microtiles<1, kVectors, Math::kTwoSided>(panel, rest);
    if (rest.size() > 1) multiply_microtiles<kSmall, kVectors, Math::kTwoSided>(panel, rest);
  }

  template <int kPixels, int kVectors, Rescaling kRescaling, int kSplitVectors = 0>
  PLUMB_NOINLINE PLUMB_FLATTEN void multiply_microtiles(const Panel& panel, Range pixels) const
      requires(kWidensSums) {
    const PackedBlock<Math::kMultiplication, kVectors> block = {panel.block};
    for (std::ptrdiff_t first = pixels.begin; first < pixels.end; first += kPixels) {
      WidenedSums<kPixels, kVectors> sums;
      sum_in_pieces(sums, windows_ + first * kAddressBytes, block, step_offsets_, layout_);
      const auto address = [&](int p) {
        return listed_address<std::byte*>(outputs_, first + p) + panel.output_offset;
      };
      output_stage_.store(sums, block, address, panel.channels);
    }
  }

  template <int kPixels, int kVectors, Rescaling kRescaling, int kSplitVectors = 0>
  PLUMB_NOINLINE PLUMB_FLATTEN void multiply_microtiles(const Panel& panel, Range pixels) const {
    using Block = PackedBlock<Math::kMultiplication, kVectors>;
    const Block block = {panel.block};
    const std::byte* const offsets = step_offsets_;
    // The next block's weights are prefetched while this one's are used for microtile after
    // microtile. It goes no further, since prefetching from an unmapped page is slow.
    const auto next_block = reinterpret_cast<std::uintptr_t>(panel.block) + layout_.block_bytes;
    std::uintptr_t prefetched = next_block;
    for (std::ptrdiff_t first = pixels.begin; first < pixels.end; first += kPixels) {
      if (prefetched >= next_block + layout_.block_bytes) prefetched = next_block;
      const std::byte* const listed = opaque(windows_ + first * kAddressBytes);
      const std::byte* windows[kPixels];
      PLUMB_UNROLL (p, kPixels) windows[p] = listed_address(listed, p);
      Sum sums[kPixels][kVectors];
      PLUMB_UNROLL (p, kPixels) {
        PLUMB_UNROLL (v, kVectors) sums[p][v] = Math::start(block, v);
      }
      if constexpr (kFormat.multiplies_by_lane) {
        add_products_by_lane<Math, kRescaling>(sums, windows, block, offsets, layout_);
        subtract_corrections(sums, first);
      } else if constexpr (kSplitVectors > 0) {
        sum_split_block<Math, kSplitVectors>(sums, windows, block, offsets, layout_.steps,
                                             prefetched);
        subtract_corrections(sums, first);
      } else {
        subtract_corrections(sums, first);
        add_broadcast_products<Math, LaneOf<Sum>>(sums, windows, block.first_step(), offsets,
                                                  layout_.steps, prefetched);
      }
      PLUMB_UNROLL (p, kPixels) {
        PLUMB_UNROLL (v, kVectors) sums[p][v] = in_register(sums[p][v]);
      }

      const std::byte* const outputs = opaque(outputs_ + first * kAddressBytes);
      const auto address = [outputs, offset = panel.output_offset](int p) {
        return listed_address<std::byte*>(outputs, p) + offset;
      };
      if constexpr (kIsFloat) {
        if (p_.has_epilogue) {
          epilogue_.apply(sums, {panel.first_channel, panel.first_channel + panel.channels},
                          [&](int p) { return listed_address(addends(), first + p); });
          output_stage_.store_unclamped(sums, address, panel.channels);
          continue;
        }
      }
      output_stage_.template store<kRescaling>(sums, block, address, panel.channels);
    }
  }

  void scatter_results(const Tile& tile, std::int32_t channels,
                       std::ptrdiff_t channel_offset) const {
    const std::int32_t element = p_.element_bytes();
    const std::byte* results = results_;
    for (std::int32_t y = tile.rows.begin; y < tile.rows.end; ++y) {
      std::byte* row = call_.outputs[0].row(tile.image, y, p_.output) +
                       tile.columns.begin * element + channel_offset;
      copy_grid(row, results, {channels, p_.output.channel, element},
                {tile.columns.size(), element, result_bytes()}, element);
      results += tile.columns.size() * result_bytes();
    }
  }

  const KernelCall& call_;
  ConvParams p_;  // After merge_pixels. Joining rows widens its input.
  const std::byte* const step_offsets_;
  const MemoryLayout layout_;
  const typename Math::Output output_stage_;
  const EpilogueStage epilogue_;
  // The parts of the scratch.
  std::byte* const windows_;
  std::byte* const outputs_;
  std::byte* const corrections_;
  std::byte* const results_;
  std::byte* const staged_;
};

}  // namespace plumb::PLUMB_ISA::gemm
