// 8-bit depthwise layers, 16 channels at a time and straight from the input. See
// packing/listed_plan.h.
//
// `Taps` is the arithmetic:
//   kScheme, kTapVectors           the vectors that one tap's weights fill
//   kHeldFields                    how many of kMantissa, kNeonHighShift and kStart fit in
//   registers start(sums, data, weights)     adds the first tap to the biases add<kRescaling>(sums,
//   data, weights)     adds a group more; data(i) and weights(i) load a vector
#pragma once

#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/depthwise/listed/packer.h"

namespace plumb::PLUMB_ISA {

using ListedSums = I32[kListedVectors];

struct ListedBatch {
  const std::byte* begin;
  const std::byte* end;
  std::ptrdiff_t segment_bytes;
  std::ptrdiff_t input_step;
  std::ptrdiff_t output_step;
};

// Cuts a tile into batches of segments.
class SegmentLister {
 public:
  SegmentLister(const KernelCall& call, const ConvParams& p)
      : call_(call),
        p_(p),
        segment_bytes_(listed_segment_bytes(p)),
        input_step_(std::ptrdiff_t{p.x.stride} * p.input.column),
        segments_(align_up(call.scratch, kCacheLine)),
        padding_(segments_ + kMostListedSegments * segment_bytes_),
        y_(call.tile.rows.begin),
        x_(call.tile.columns.begin) {}

  // Empty once the tile is covered.
  ListedBatch next_batch() {
    std::byte* end = segments_;
    for (std::int32_t pixels = 0;
         y_ < call_.tile.rows.end && pixels < kMostListedPixels * 3 / 4 && end != padding_;
         end += segment_bytes_) {
      if (x_ == call_.tile.columns.begin) find_rows();
      const std::int32_t count = list_segment(end);
      pixels += count;
      x_ += count;
      if (x_ < call_.tile.columns.end) continue;
      x_ = call_.tile.columns.begin;
      ++y_;
    }
    return {segments_, end, segment_bytes_, input_step_, p_.output.column};
  }

 private:
  void find_rows() {
    output_row_ = call_.outputs[0].row(call_.tile.image, y_, p_.output);
    has_padded_row_ = false;
    for (std::int32_t ky = 0; ky < p_.y.filter; ++ky) {
      const std::int32_t y = p_.y.source(y_, ky);
      const bool is_real = p_.y.contains(y);
      input_rows_[ky] = is_real ? call_.inputs[0].row(call_.tile.image, y, p_.input) : nullptr;
      has_padded_row_ |= !is_real;
    }
  }

  // Outputs from x_ on for which the same filter columns, `real`, lie in the input.
  [[nodiscard]] std::int32_t alike_outputs(Range real) const {
    std::int32_t count = min(call_.tile.columns.end - x_, kMostListedPixels);
    const auto end_before = [&](std::int32_t tap, std::int32_t bound) {
      count = min(count, (bound - 1 - p_.x.source(x_, tap)) / p_.x.stride + 1);
    };
    if (real.begin > 0) end_before(real.begin - 1, 0);
    if (!real.empty()) end_before(real.end - 1, p_.x.input);
    return count;
  }

  std::int32_t list_segment(std::byte* segment) {
    const std::int32_t width = p_.x.filter;
    const Range real = inside(p_.x, p_.x.source(x_), p_.x.dilation, width);
    std::int32_t count = alike_outputs(real);
    if (has_padded_row_ || real.size() < width) {
      count = min(count, kMostPaddedPixels);
      fill_padding(count);
    }
    const std::ptrdiff_t first = std::ptrdiff_t{p_.x.source(x_)} * p_.input.column;
    const std::ptrdiff_t tap_step = std::ptrdiff_t{p_.x.dilation} * p_.input.column;
    const std::span rows(input_rows_, p_.y.filter);
    const std::byte* const padding = padding_;
    std::byte* const end = segment + segment_bytes_;
    store(segment, 0, ListedSegment{output_row_ + x_ * p_.output.column, count});

    std::byte* tap = segment + sizeof(ListedSegment);
    for (const std::byte* row : rows) {
      const std::uint32_t real_taps = row == nullptr ? 0 : real.size();
      std::ptrdiff_t offset = first;
      for (std::int32_t kx = -real.begin; kx != width - real.begin; ++kx, offset += tap_step) {
        store(tap, 0, static_cast<std::uint32_t>(kx) < real_taps ? row + offset : padding);
        tap += 8;
      }
    }
    // Taps that only fill a group have no weight.
    for (; tap != end; tap += 8) store(tap, 0, load<const std::byte*>(tap - 8));
    return count;
  }

  // Fills the row only as far as it is needed.
  void fill_padding(std::int32_t pixels) {
    for (; filled_pixels_ < pixels; ++filled_pixels_) {
      fill_vectors(padding_ + filled_pixels_ * input_step_, p_.groups, stored_padding(p_));
    }
  }

  const KernelCall& call_;
  const ConvParams& p_;
  const std::ptrdiff_t segment_bytes_;
  const std::ptrdiff_t input_step_;
  std::byte* const segments_;
  std::byte* const padding_;
  std::int32_t filled_pixels_ = 0;
  std::int32_t y_;
  std::int32_t x_;
  // Of output row y_. A row of padding is null.
  std::byte* output_row_ = nullptr;
  const std::byte* input_rows_[kListedTaps.max];
  bool has_padded_row_ = false;
};

template <class Taps>
class ListedDepthwise {
 public:
  static void run(const KernelCall& call) {
    const auto p = load<ConvParams>(call.params);
    const Requantizer output(p);
    const std::ptrdiff_t block_bytes =
        Constants::kFormat.block_bytes(kListedVectors, listed_taps(p));
    constexpr std::int32_t kTileChannels = kListedBlocksInTile * kListedChannels;
    const std::int32_t first = call.tile.blocks.begin * kTileChannels;
    const std::int32_t last_start = p.groups - kListedChannels;
    std::int32_t end = call.tile.blocks.end * kTileChannels;
    if (end > last_start) end = p.groups;
    const bool is_small = listed_taps(p) == 1 + kListedTapGroup;

    SegmentLister lister(call, p);
    for (ListedBatch batch = lister.next_batch(); batch.begin != batch.end;
         batch = lister.next_batch()) {
      Constants block = {call.params + sizeof p + first / kListedChannels * block_bytes};
      for (std::int32_t next = first; next < end;
           next += kListedChannels, block.bytes += block_bytes) {
        choose_loop(load<Rescaling>(block.bytes), is_small)(batch, output, block,
                                                            min(next, last_start));
      }
    }
  }

 private:
  using Constants = Block<Taps::kScheme, kListedVectors>;
  static constexpr int kSmallTaps = 1 + kListedTapGroup;

  // A block whose first kHeld kinds of field are in registers.
  template <int kHeld>
  struct HeldFields {
    static constexpr RescaleField kOrder[] = {kMantissa, kNeonHighShift, kStart};
    Constants block;
    I32 held[std::size(kOrder)][kListedVectors];

    PLUMB_INLINE explicit HeldFields(Constants constants) : block(constants) {
      PLUMB_UNROLL (v, kListedVectors) {
        PLUMB_UNROLL (i, kHeld) held[i][v] = block.template field<I32>(v, kOrder[i]);
      }
    }

    template <class V>
    [[nodiscard]] PLUMB_INLINE V field(int vector, int index) const {
      PLUMB_UNROLL (i, kHeld) {
        if (index == kOrder[i]) return held[i][vector];
      }
      return block.template field<V>(vector, index);
    }
  };

  static auto* choose_loop(Rescaling rescaling, bool is_small) {
    if (rescaling == Rescaling::general) return any_filter<Rescaling::general>;
    if (!is_small) return any_filter<Rescaling::two_sided>;
    return rescaling == Rescaling::rectified ? small_filter<Rescaling::rectified>
                                             : small_filter<Rescaling::two_sided>;
  }

  // Calls make_sums(taps), and what that returns with each pixel's offset from those taps.
  template <Rescaling kRescaling, class Fields, class MakeSums>
  PLUMB_INLINE static void for_each_pixel(const ListedBatch batch, const Requantizer output,
                                          const Fields& fields, std::ptrdiff_t channel,
                                          const MakeSums& make_sums) {
    for (const std::byte* at = batch.begin; at != batch.end; at += batch.segment_bytes) {
      const auto segment = load<ListedSegment>(at);
      const auto add_window = make_sums(at + sizeof segment);
      std::byte* place = segment.output + channel;
      std::ptrdiff_t offset = channel;
      std::int64_t left = segment.pixels;
      do {
        I32 sums[1][kListedVectors];
        PLUMB_UNROLL (v, kListedVectors) sums[0][v] = fields.template field<I32>(v, kStart);
        add_window(sums[0], offset);
        output.store<kRescaling>(
            sums, fields, [place](int) { return place; },
            std::integral_constant<int, kListedChannels>());
        place += batch.output_step;
        offset += batch.input_step;
      } while (--left != 0);
    }
  }

  // Nine taps, whose addresses and weights stay in registers.
  template <Rescaling kRescaling>
  [[gnu::noinline, gnu::flatten]] static void small_filter(const ListedBatch& batch,
                                                           const Requantizer& output,
                                                           Constants block,
                                                           std::ptrdiff_t channel) {
    I8 weights[kSmallTaps * Taps::kTapVectors];
    PLUMB_UNROLL (i, kSmallTaps * Taps::kTapVectors) weights[i] = load<I8>(block.first_step(), i);
    const auto make_sums = [&](const std::byte* listed) {
      const std::byte* taps[kSmallTaps];
      PLUMB_UNROLL (i, kSmallTaps) taps[i] = load<const std::byte*>(listed, i);
      return [&weights, taps](ListedSums& sums, std::ptrdiff_t offset) {
        const auto data = [&](int tap) { return load<I8>(taps[tap] + offset); };
        Taps::start(sums, data(0), [&](int i) { return weights[i]; });
        Taps::template add<kRescaling>(
            sums, [&](int tap) { return data(1 + tap); },
            [&](int i) { return weights[Taps::kTapVectors + i]; });
      };
    };
    for_each_pixel<kRescaling>(batch, output, HeldFields<Taps::kHeldFields>(block), channel,
                               make_sums);
  }

  template <Rescaling kRescaling>
  [[gnu::noinline, gnu::flatten]] static void any_filter(const ListedBatch& batch,
                                                         const Requantizer& output, Constants block,
                                                         std::ptrdiff_t channel) {
    const std::ptrdiff_t taps_bytes = batch.segment_bytes - std::ptrdiff_t{sizeof(ListedSegment)};
    const auto make_sums = [&](const std::byte* listed) {
      return [=](ListedSums& sums, std::ptrdiff_t offset) {
        const std::byte* taps = listed;
        const std::byte* packed = block.first_step();
        const auto weights = [&](int i) { return load<I8>(packed, i); };
        Taps::start(sums, load<I8>(load<const std::byte*>(taps) + offset), weights);
        taps += 8;
        packed += Constants::kStepBytes;
        do {
          // Neighbouring loads become one instruction.
          const std::byte* addresses[kListedTapGroup];
          PLUMB_UNROLL (i, kListedTapGroup) addresses[i] = load<const std::byte*>(taps, i);
          Taps::template add<kRescaling>(
              sums, [&](int tap) { return load<I8>(addresses[tap] + offset); }, weights);
          taps += kListedTapGroup * 8;
          packed += kListedTapGroup * Constants::kStepBytes;
        } while (taps != listed + taps_bytes);
      };
    };
    for_each_pixel<kRescaling>(batch, output, HeldFields<3>(block), channel, make_sums);
  }
};

}  // namespace plumb::PLUMB_ISA
