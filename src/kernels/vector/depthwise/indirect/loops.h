// Any NHWC depthwise convolution, through a table of addresses. See packing/indirect_plan.h.
#pragma once

#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/common/pixel_copy.h"
#include "kernels/vector/depthwise/indirect/packer.h"

namespace plumb::PLUMB_ISA {

// gather(pixels, count, offset, channels) gives the operands of one step: lane i has channel
// channels[i], from `offset` bytes on, of each of `count` pixels.
template <class Math, class Gather>
class IndirectDepthwise {
 public:
  IndirectDepthwise(const KernelCall& call, const ConvParams& p, const Gather& gather)
      : call_(call),
        p_(p),
        plan_(load<IndirectPlan>(call.params + sizeof p)),
        gather_(gather),
        output_(p),
        padding_(align_up(call.scratch, kCacheLine)),
        places_(padding_ + plan_.padding_bytes),
        table_(places_ + plan_.list_bytes) {}

  void run() const {
    fill_vectors(padding_, plan_.padding_bytes, stored_padding(p_));
    for_each_part(call_.tile.rows, plan_.band.height, [&](Range rows) {
      for_each_part(call_.tile.columns, plan_.band.width,
                    [&](Range columns) { run_band(rows, columns); });
    });
  }

 private:
  using Sum = typename Math::Sum;
  using Constants = Block<Math::kScheme, 1>;
  static constexpr int kGroup = Math::kFormat.group();
  static constexpr int kEntries = kVectorBytes / 8;
  static constexpr int kTall = kIndirectTilePixels;

  void run_band(Range rows, Range columns) const {
    list_band(rows, columns);
    const std::int32_t pixels = rows.size() * columns.size();
    const std::int32_t tall = (pixels + kTall / 2 - 1) / kTall * kTall;
    for (std::int32_t index = call_.tile.blocks.begin; index < call_.tile.blocks.end; ++index) {
      const Constants block = {call_.params + sizeof p_ + IndirectPlan::kBlocksOffset +
                               std::ptrdiff_t{index} * plan_.block_bytes};
      if (Math::needs(Rescaling::general, block.bytes)) {
        multiply_tiles<kTall / 2, Math::kGeneral>(block, index * kLanes, {0, pixels});
        continue;
      }
      if (tall > 0) multiply_tiles<kTall, Math::kTwoSided>(block, index * kLanes, {0, tall});
      if (tall < pixels) {
        multiply_tiles<kTall / 2, Math::kTwoSided>(block, index * kLanes, {tall, pixels});
      }
    }
  }

  // Lists pixels that are evenly spaced in a row.
  class RowLister {
   public:
    PLUMB_INLINE RowLister(std::int32_t count, std::ptrdiff_t step, const std::byte* padding)
        : count_(count),
          stride_(splat<U64>(kEntries * step)),
          padding_(splat<U64>(reinterpret_cast<std::uintptr_t>(padding))) {
      PLUMB_UNROLL (i, kEntries) distances_[i] = i * step;
    }

    // Writes a few entries more. A pixel whose offset is not below `end` is padding.
    PLUMB_INLINE void write(std::byte* list, std::uintptr_t row, std::ptrdiff_t first_offset,
                            std::uint64_t end) const {
      U64 offsets = distances_ + first_offset;
      for (std::ptrdiff_t i = 0; i < count_; i += kEntries, offsets += stride_) {
        store_vector(list + i * 8, offsets < end ? offsets + row : padding_);
      }
    }

   private:
    std::int32_t count_;
    U64 distances_ = {};
    U64 stride_;
    U64 padding_;
  };

  // The address that column 0 has, or would have in a copy of `sources`.
  PLUMB_INLINE std::uintptr_t input_row(std::int32_t y, Range sources, std::int32_t slot) const {
    const std::byte* const row = call_.inputs[0].row(call_.tile.image, y, p_.input);
    const std::int32_t ring_rows = call_.inputs[0].ring_rows;
    const std::ptrdiff_t rows_after =
        ring_rows == 0 ? p_.y.input - 1 - y : ring_rows - 1 - y % ring_rows;
    if (plan_.copied_row_bytes == 0 || sources.empty() ||
        rows_after * p_.input.row >= kVectorBytes) {
      return reinterpret_cast<std::uintptr_t>(row);
    }
    std::byte* const copy = table_ + p_.taps() * plan_.list_bytes + slot * plan_.copied_row_bytes;
    const std::ptrdiff_t skipped = std::ptrdiff_t{sources.begin} * p_.input.column;
    with_copier((sources.size() - 1) * p_.input.column + p_.groups * p_.input.channel,
                [&](auto copy_bytes) { copy_bytes(copy, row + skipped); });
    return reinterpret_cast<std::uintptr_t>(copy) - skipped;
  }

  [[gnu::noinline]] void list_band(Range rows, Range columns) const {
    const std::int32_t count = columns.size();
    const std::ptrdiff_t pixel_bytes = p_.input.column;
    const std::ptrdiff_t list_bytes = plan_.list_bytes;
    const RowLister outputs(count, p_.output.column, padding_);
    const RowLister inputs(count, p_.x.stride * pixel_bytes, padding_);
    const Range sources = p_.x.sources(columns);
    for (std::int32_t row = 0; row < rows.size(); ++row) {
      const std::byte* const place =
          call_.outputs[0].row(call_.tile.image, rows.begin + row, p_.output);
      outputs.write(places_ + row * count * 8, reinterpret_cast<std::uintptr_t>(place),
                    columns.begin * p_.output.column, kMaxBytes);
      std::byte* list = table_ + row * count * 8;
      for (std::int32_t ky = 0; ky < p_.y.filter; ++ky) {
        const std::int32_t y = p_.y.source(rows.begin + row, ky);
        const std::uint64_t end = p_.y.contains(y) ? p_.x.input * pixel_bytes : 0;
        const std::uintptr_t input = end > 0 ? input_row(y, sources, row * p_.y.filter + ky) : 0;
        const std::ptrdiff_t tap_bytes = p_.x.dilation * pixel_bytes;
        std::ptrdiff_t offset = p_.x.source(columns.begin) * pixel_bytes;
        for (std::int32_t left = p_.x.filter; left > 0;
             --left, list += list_bytes, offset += tap_bytes) {
          inputs.write(list, input, offset, end);
        }
      }
    }
    // A tile that overhangs the band computes its first pixel again.
    std::byte* list = places_;
    for (std::int32_t left = 1 + p_.taps(); left > 0; --left, list += plan_.list_bytes) {
      store_vector(list + rows.size() * count * 8, splat<U64>(load<std::uint64_t>(list)));
    }
  }

  template <int kPixels, Rescaling kRescaling>
  [[gnu::noinline, gnu::flatten]] void multiply_tiles(Constants block, std::int32_t channel,
                                                      Range pixels) const {
    const Gather gather = gather_;
    const std::ptrdiff_t list_bytes = plan_.list_bytes;
    const std::ptrdiff_t offset =
        load<std::int32_t>(block.bytes + IndirectPlan::kSourceOffset) * p_.input.channel;
    const I32 channels = load_vector<I32>(block.first_step() + plan_.steps * Constants::kStepBytes);
    for (std::ptrdiff_t first = pixels.begin; first < pixels.end; first += kPixels) {
      Sum sums[kPixels][1];
      PLUMB_UNROLL (p, kPixels) sums[p][0] = Math::start(block, 0);
      const std::byte* lists = table_ + first * 8;
      const std::byte* packed = block.first_step();
      const auto add_step = [&](int taps) __attribute__((always_inline)) {
        const Sum weights = Math::template weights<Constants>(packed, 0);
        PLUMB_UNROLL (p, kPixels) {
          const std::byte* inputs[kGroup] = {};
          PLUMB_UNROLL (t, taps) inputs[t] = load<const std::byte*>(lists + t * list_bytes, p);
          sums[p][0] = in_register(
              Math::accumulate(sums[p][0], gather(inputs, taps, offset, channels), weights));
        }
        lists += kGroup * list_bytes;
        packed += Constants::kStepBytes;
      };
      std::int32_t left = p_.taps();
      for (; left >= kGroup; left -= kGroup) add_step(kGroup);
      PLUMB_UNROLL (less, kGroup - 1) {
        if (left == less + 1) add_step(less + 1);
      }

      const std::byte* const places = places_ + first * 8;
      const auto place = [places, skipped = channel * p_.output.channel](int p) {
        return load<std::byte*>(places, p) + skipped;
      };
      output_.template store<kRescaling>(sums, block, place,
                                         min(p_.output_channels() - channel, kLanes));
    }
  }

  const KernelCall& call_;
  const ConvParams& p_;
  const IndirectPlan plan_;
  const Gather gather_;
  const typename Math::Output output_;
  // In scratch.
  std::byte* const padding_;
  std::byte* const places_;
  std::byte* const table_;
};

template <class Math, class Gather>
PLUMB_INLINE void run_indirect(const KernelCall& call, const ConvParams& p, const Gather& gather) {
  IndirectDepthwise<Math, Gather>(call, p, gather).run();
}

}  // namespace plumb::PLUMB_ISA
