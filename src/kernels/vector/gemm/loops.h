// A regular convolution as a matrix product. See packing/gemm_plan.h.
#pragma once

#include "kernels/vector/gemm/staging.h"

#if defined(__aarch64__)
#include "kernels/vector/gemm/lane_products.h"
#else
#include "kernels/vector/gemm/broadcast_products.h"
#endif

namespace plumb::PLUMB_ISA {

template <class Math>
class Gemm {
 public:
  explicit Gemm(const KernelCall& call) : Gemm(call, load<ConvParams>(call.params)) {}

  Gemm(const KernelCall& call, const ConvParams& p)
      : call_(call),
        p_(p),
        data_(call.params + sizeof p_),
        plan_(load<GemmPlan>(data_)),
        output_(p_),
        windows_(align_up(call.scratch, kCacheLine)),
        places_(windows_ + plan_.list_bytes),
        excesses_(places_ + plan_.list_bytes),
        results_(excesses_ + plan_.list_bytes),
        staged_(results_ + plan_.results_bytes) {
    merge_pixels(p_, plan_.merged_pixels);
  }

  void run() {
    const Tile& tile = call_.tile;
    if (plan_.joins_rows == 0 || tile.columns.size() != p_.x.output) {
      return for_each_part(tile.rows, plan_.y.band,
                           [&](Range rows) { run_rows(rows, tile.columns); });
    }
    // Rows are adjacent, but for the end of a ring.
    const std::int32_t ring_rows = call_.inputs[0].ring_rows;
    for (std::int32_t y = tile.rows.begin; y < tile.rows.end;) {
      const std::int32_t left = tile.rows.end - y;
      const std::int32_t rows = ring_rows == 0 ? left : min(left, ring_rows - y % ring_rows);
      p_.x.input = rows * p_.x.output;
      run_rows({y, y + 1}, {0, p_.x.input});
      y += rows;
    }
  }

 private:
  using Sum = typename Math::Sum;
  static constexpr VectorFormat kFormat = Math::kFormat;
  static constexpr bool kOffsetsWeights = Math::kScheme == Scheme::quads;

  // One block's share of a band.
  struct Panel {
    const std::byte* block;
    std::int32_t pixels;
    std::int32_t channels;
    std::ptrdiff_t place_offset;
  };

  void run_rows(Range rows, Range columns) const {
    for (std::int32_t x = columns.begin, width = 0; x < columns.end; x += width) {
      width = min(columns.end - x, plan_.x.band);
      run_band({call_.tile.image, rows, {x, x + width}, call_.tile.blocks});
    }
  }

  [[gnu::noinline]] void run_band(const Tile& band) const {
    const std::int32_t pixels = band.rows.size() * band.columns.size();
    std::int32_t group = p_.groups == 1 ? 0 : band.blocks.begin / plan_.group_blocks;
    for (std::int32_t next = band.blocks.begin; next < band.blocks.end; ++group) {
      prepare(band, group, pixels);
      for (std::int32_t block = next - group * plan_.group_blocks;
           block < plan_.group_blocks && next < band.blocks.end; ++block, ++next) {
        const std::int32_t left = p_.group_outputs - block * plan_.block_channels;
        const std::ptrdiff_t channel_offset =
            (group * p_.group_outputs + block * plan_.block_channels) * p_.output.channel;
        const Panel panel = {
            data_ + plan_.blocks_offset + group * plan_.group_bytes + block * plan_.block_bytes,
            pixels, min(left, plan_.block_channels), planar() ? 0 : channel_offset};
        unrolled<gemm_most_vectors(kFormat)>([&](auto less) {
          if ((panel.channels - 1) / kFormat.lanes() == less) multiply_panel<less + 1>(panel);
        });
        if (planar()) scatter_results(band, panel.channels, channel_offset);
      }
    }
  }

  [[nodiscard]] bool planar() const { return p_.layout == Layout::nchw; }

  [[nodiscard]] std::int32_t result_bytes() const {
    return min(p_.group_outputs, plan_.block_channels) * p_.element_bytes();
  }

  // Writes `count` addresses from entry `first` on, and a few more.
  PLUMB_INLINE static void list_addresses(std::byte* list, std::int32_t first, std::int32_t count,
                                          const std::byte* address, std::ptrdiff_t step) {
    constexpr int kEntries = kVectorBytes / 8;
    U64 addresses = {};
    PLUMB_UNROLL (i, kEntries) {
      addresses[i] = i;
    }
    addresses = addresses * step + reinterpret_cast<std::uintptr_t>(address);
    for (std::int32_t i = 0; i < count; i += kEntries, addresses += kEntries * step) {
      store_vector(list + std::ptrdiff_t{first + i} * 8, addresses);
    }
  }

  // Stages the band, and lists each pixel's window and the place of its results.
  [[gnu::noinline]] void prepare(const Tile& band, std::int32_t group, std::int32_t pixels) const {
    const InputRows input = call_.inputs[0];
    if (plan_.staged != 0) {
      Math::with_converter(p_, [&]<class Convert>(const Convert& convert) {
        BandStager<Math, Convert>(p_, plan_, convert).stage(input, band, group, staged_);
      });
    }
    const std::int32_t columns = band.columns.size();
    for (std::int32_t row = 0; row < band.rows.size(); ++row) {
      const std::int32_t y = band.rows.begin + row;
      if (plan_.staged != 0) {
        list_addresses(windows_, row * columns, columns,
                       staged_ + row * plan_.y.step * plan_.staged_row_bytes,
                       std::ptrdiff_t{plan_.x.step} * p_.group_inputs * kFormat.operand_bytes());
      } else {
        list_addresses(windows_, row * columns, columns,
                       input.row(band.image, p_.y.source(y), p_.input) +
                           p_.x.source(band.columns.begin) * p_.input.column +
                           group * p_.group_inputs * p_.input.channel,
                       std::ptrdiff_t{p_.x.stride} * p_.input.column);
      }
      list_addresses(
          places_, row * columns, columns,
          call_.outputs[0].row(band.image, y, p_.output) + band.columns.begin * p_.output.column,
          p_.output.column);
    }
    if (planar()) list_addresses(places_, 0, pixels, results_, result_bytes());
    // A tile that overhangs the band computes the band's first pixel again.
    list_addresses(windows_, pixels, 8, load<const std::byte*>(windows_), 0);
    list_addresses(places_, pixels, 8, load<const std::byte*>(places_), 0);
    if constexpr (kOffsetsWeights) {
      if (plan_.weight_offset != 0) list_excesses(pixels + 8);
    }
  }

  // Weights with a zero point are packed with an offset. That adds the offset times its
  // window's total to each sum.
  void list_excesses(std::int32_t pixels) const {
    const auto ones = splat<U8>(1);
    const std::int32_t whole = (plan_.run_values - 1) / kVectorBytes * kVectorBytes;
    const auto last_ones =
        load_first<I32>(reinterpret_cast<const std::byte*>(&ones), plan_.run_values - whole);
    for (std::int32_t pixel = 0; pixel < pixels; ++pixel) {
      I32 totals = {};
      for (std::int32_t step = 0; step < plan_.steps; step += plan_.run_steps) {
        const std::byte* run = load<const std::byte*>(windows_, pixel) +
                               load<std::int32_t>(data_ + sizeof(GemmPlan), step);
        for (std::int32_t i = 0; i < whole; i += kVectorBytes) {
          totals = Math::accumulate(totals, load_vector<I32>(run + i), as<I32>(ones));
        }
        totals = Math::accumulate(totals, load_vector<I32>(run + whole), last_ones);
      }
      store(excesses_, pixel, sum_of_lanes(as<U32>(totals)) * plan_.weight_offset);
    }
  }

  template <int kPixels, int kVectors>
  PLUMB_INLINE void take_back_excesses(Sum (&sums)[kPixels][kVectors], std::ptrdiff_t first) const {
    if constexpr (kOffsetsWeights) {
      if (plan_.weight_offset == 0) return;
      PLUMB_UNROLL (p, kPixels) {
        const auto excess = splat<U32>(load<std::uint32_t>(excesses_, first + p));
        PLUMB_UNROLL (v, kVectors) sums[p][v] = as<I32>(as<U32>(sums[p][v]) - excess);
      }
    }
  }

  template <int kVectors>
  void multiply_panel(const Panel& panel) const {
    // Three quarters of the registers hold sums, and at most eight hold windows. NEON also holds a
    // vector of operands for each pixel.
    constexpr int kTall =
        std::min(kRegisters * 3 / 4 / (kVectors + (kFormat.is_neon() ? 1 : 0)), 8);
    constexpr int kShort = kTall / 2;
    if (Math::needs(Rescaling::general, panel.block)) {
      return multiply_tiles<kShort, kVectors, Math::kGeneral>(panel, {0, panel.pixels});
    }
    if constexpr (may_fold(kFormat, kVectors)) {
      if (load<bool>(panel.block + GemmPlan::kFoldedOffset)) {
        return multiply_tiles<8, kVectors, Math::kTwoSided, true>(panel, {0, panel.pixels});
      }
    }
    const Range tall = {0, (panel.pixels + kShort - 1) / kTall * kTall};
    if (!tall.empty()) {
      Math::needs(Rescaling::rectified, panel.block)
          ? multiply_tiles<kTall, kVectors, Math::kRectified>(panel, tall)
          : multiply_tiles<kTall, kVectors, Math::kTwoSided>(panel, tall);
    }
    const Range rest = {tall.end, panel.pixels};
    if (rest.size() == 1) multiply_tiles<1, kVectors, Math::kTwoSided>(panel, rest);
    if (rest.size() > 1) multiply_tiles<kShort, kVectors, Math::kTwoSided>(panel, rest);
  }

  template <int kPixels, int kVectors, Rescaling kRescaling, bool kFolded = false>
  [[gnu::noinline, gnu::flatten]] void multiply_tiles(const Panel& panel, Range pixels) const {
    using Constants = Block<Math::kScheme, kVectors>;
    const Constants block = {panel.block};
    const std::byte* const offsets = data_ + sizeof(GemmPlan);
    // The next block's weights are on their way while this one's are used again and again.
    [[maybe_unused]] auto ahead = reinterpret_cast<std::uintptr_t>(panel.block) + plan_.block_bytes;
    for (std::ptrdiff_t first = pixels.begin; first < pixels.end; first += kPixels) {
      const std::byte* const listed = opaque(windows_ + first * 8);
      const std::byte* windows[kPixels];
      PLUMB_UNROLL (p, kPixels) windows[p] = load<const std::byte*>(listed, p);
      Sum sums[kPixels][kVectors];
      PLUMB_UNROLL (p, kPixels) {
        PLUMB_UNROLL (v, kVectors) sums[p][v] = Math::start(block, v);
      }
      if constexpr (kFormat.is_neon()) {
        add_products_by_lane<Math, kRescaling>(sums, windows, block, offsets, plan_);
        take_back_excesses(sums, first);
      } else if constexpr (kFolded) {
        sum_folded<Math>(sums, windows, block, offsets, plan_.steps, ahead);
        take_back_excesses(sums, first);
      } else {
        take_back_excesses(sums, first);
        add_broadcast_products<Math, LaneOf<Sum>>(sums, windows, block.first_step(), offsets,
                                                  plan_.steps, ahead);
      }
      PLUMB_UNROLL (p, kPixels) {
        PLUMB_UNROLL (v, kVectors) sums[p][v] = in_register(sums[p][v]);
      }

      const std::byte* const places = opaque(places_ + first * 8);
      const auto place = [places, offset = panel.place_offset](int p) {
        return load<std::byte*>(places, p) + offset;
      };
      output_.template store<kRescaling>(sums, block, place, panel.channels);
    }
  }

  void scatter_results(const Tile& band, std::int32_t channels,
                       std::ptrdiff_t channel_offset) const {
    const std::int32_t element = p_.element_bytes();
    const std::byte* results = results_;
    for (std::int32_t y = band.rows.begin; y < band.rows.end; ++y) {
      std::byte* row = call_.outputs[0].row(band.image, y, p_.output) +
                       band.columns.begin * element + channel_offset;
      copy_grid(row, results, {channels, p_.output.channel, element},
                {band.columns.size(), element, result_bytes()}, element);
      results += band.columns.size() * result_bytes();
    }
  }

  const KernelCall& call_;
  ConvParams p_;  // Of merged pixels. Joined rows widen its input.
  const std::byte* const data_;
  const GemmPlan plan_;
  const typename Math::Output output_;
  // In scratch. For each pixel of the band:
  std::byte* const windows_;   // the address of its window's first value,
  std::byte* const places_;    // the address of its first output channel,
  std::byte* const excesses_;  // and what a weight offset adds to its sums.
  std::byte* const results_;
  std::byte* const staged_;
};

}  // namespace plumb::PLUMB_ISA
