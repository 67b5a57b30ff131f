#include "kernels/cortex_m/conv_packer.h"

#include "core/check.h"
#include "kernels/api/deferred_pack.h"
#include "kernels/api/phases.h"
#include "kernels/cortex_m/conv_layout.h"
#include "kernels/cortex_m/entry.h"

namespace plumb::cortex_m {
namespace {

// Staged inputs stay within this where they can. It holds four widened patches of 3x3x32.
constexpr std::int32_t kStagingBudget = 2304;
// Unless memory is preferred, dsp_conv may stage this many times as much, to take more pixels at
// once.
constexpr std::int32_t kSpeedBudgetFactor = 8;
constexpr std::int32_t kRatioBytes = sizeof(PackedRatio);

// Work items cut a row at multiples of this, which is dsp_conv's largest pass.
constexpr std::int32_t kColumnMultiple = 4;

// Of the packed blocks, and of the parts of the scratch. conv_layout.h draws both.
struct Sizes {
  std::int32_t blocks = 0;
  std::int32_t block_bytes = 0;
  std::int32_t pixels = 0;
  std::int32_t table_bytes = 0;
  std::int32_t staged_bytes = 0;
  std::int32_t spare_bytes = 0;
  std::int32_t int4_block_bytes = 0;
};

// Appends the parts of blocks to the packed weights.
class BlockWriter {
 public:
  BlockWriter(const ConvProblem& problem, const ConvWeights& weights, Rescaling rescaling,
              std::byte* at)
      : problem_(problem), weights_(weights), rescaling_(rescaling), at_(at) {}

  template <class T>
  void put(const T& value) {
    store(at_, 0, value);
    at_ += sizeof value;
  }

  // Past the last term, weights are zero.
  [[nodiscard]] std::int8_t weight(std::int32_t channel, std::int32_t term) const {
    if (term >= problem_.terms()) return 0;
    const std::int32_t tap = term / problem_.group_inputs;
    return static_cast<std::int8_t>(weights_.at<std::int16_t>(
        channel, tap / problem_.x.filter, tap % problem_.x.filter, term % problem_.group_inputs));
  }

  // In a depthwise block, where a 4-bit weight takes half a byte and any other a Weight.
  template <class Weight>
  void put_tap(std::int32_t channel, std::int32_t term) {
    const std::int8_t value = weight(channel, term);
    if (!problem_.has_int4_filter) return put(Weight{value});
    *at_ |= static_cast<std::byte>((value & 0xf) << (is_half_full_ ? 4 : 0));
    if (is_half_full_) ++at_;
    is_half_full_ = !is_half_full_;
  }

  void put_weights(std::int32_t channel, std::int32_t first, std::int32_t count) {
    for (std::int32_t term = first; term < first + count; ++term) put(weight(channel, term));
  }

  void put_bias(std::int32_t channel) {
    std::int64_t sum = 0;
    for (std::int32_t term = 0; term < problem_.terms(); ++term) sum += weight(channel, term);
    put(static_cast<std::int32_t>(weights_.integer_bias(channel) -
                                  sum * problem_.input_zero_point));
  }

  void put_dsp_ratio(std::int32_t channel) {
    put(dsp_ratio(weights_.multiplier(channel), rescaling_));
  }

  // Three vectors: the biases, and each of the two words of the PackedRatios.
  template <class ChannelOf>
  void put_helium_constants(const ChannelOf& channel_of) {
    constexpr std::int32_t kLanes = kVectorBytes / kWordBytes;
    for (std::int32_t lane = 0; lane < kLanes; ++lane) put_bias(channel_of(lane));
    for (const std::int32_t word : {0, 1}) {
      for (std::int32_t lane = 0; lane < kLanes; ++lane) {
        const PackedRatio ratio = helium_ratio(weights_.multiplier(channel_of(lane)));
        put(load<std::int32_t>(reinterpret_cast<const std::byte*>(&ratio), word));
      }
    }
  }

  [[nodiscard]] const std::byte* end() const { return at_; }

 private:
  const ConvProblem& problem_;
  const ConvWeights& weights_;
  Rescaling rescaling_;
  std::byte* at_;
  bool is_half_full_ = false;  // The byte there.
};

std::int64_t image_pixels(const ConvProblem& p) { return std::int64_t{p.y.output} * p.x.output; }

// The output channel in a lane of a depthwise block. Idle lanes repeat the last.
std::int32_t lane_channel(const ConvProblem& p, std::int32_t block, std::int32_t lanes,
                          std::int32_t lane) {
  return std::min(block_channel(block, lanes, p.output_channels()) + lane, p.output_channels() - 1);
}

// How many outputs a segment has, given the bytes of a staged column. A row of one phase is cut
// into the fewest equal parts that fit in the budget.
std::int32_t segment_pixels(const ConvProblem& p, std::int32_t column_bytes) {
  const Phases phases = Phases::of(p.x);
  const std::int32_t row = divide_up(p.x.output, phases.count);
  const std::int32_t spare_columns = kStagingBudget / column_bytes - p.x.filter;
  const std::int32_t max_pixels = std::max<std::int32_t>(spare_columns, 0) / phases.stride + 1;
  return divide_up(row, divide_up(row, max_pixels));
}

std::int32_t segment_columns(const ConvProblem& p, std::int32_t pixels) {
  return (pixels - 1) * Phases::of(p.x).stride + p.x.filter;
}

std::int32_t int4_block_bytes(const ConvProblem& p, BlockParts parts) {
  return p.has_int4_filter ? parts.head_bytes + parts.weights / 2 + parts.tail_bytes : 0;
}

}  // namespace

Rescaling choose_rescaling(const ConvProblem& p, const ConvWeights& weights) {
  constexpr IntegerRange kInt8 = range_of(DType::int8);
  if (p.stored_bounds.min != kInt8.min || p.stored_bounds.max != kInt8.max)
    return Rescaling::general;
  for (std::int32_t channel = 0; channel < p.output_channels(); ++channel) {
    if (!has_short_formula(weights.multiplier(channel))) return Rescaling::general;
  }
  return p.output_zero_point == kInt8.min ? Rescaling::rectified : Rescaling::two_sided;
}

bool accepts_conv(const ConvProblem& p) {
  return p.type == DType::int8 && p.layout == Layout::nhwc && p.filter_zero_points.min == 0 &&
         p.filter_zero_points.max == 0 && p.terms() <= kMaxTerms;
}

// A layer with one input channel is left to the regular kernel, as all its outputs share a patch.
bool accepts_depthwise(const ConvProblem& p) {
  return accepts_conv(p) && p.group_inputs == 1 && p.groups > 1;
}

bool accepts_lone_depthwise(const ConvProblem& p) {
  return accepts_depthwise(p) && !dsp_gathers_lanes(p) && !p.has_int4_filter && p.x.output == 1 &&
         p.x.filter == 1 && !p.x.padded();
}

std::int32_t staging_budget(const ConvProblem& p) {
  return p.prefers_memory ? kStagingBudget : kSpeedBudgetFactor * kStagingBudget;
}

struct DspConv {
  // A pass of four pixels is quickest. A single pixel is not widened, and needs no room for that.
  static std::int32_t pixels(const ConvProblem& p, std::int32_t widened_bytes) {
    for (const std::int32_t count : {4, 2}) {
      if (count <= image_pixels(p) && count * widened_bytes <= staging_budget(p)) return count;
    }
    return 1;
  }

  // The spare area holds one patch before it is widened.
  static Sizes sizes(const ConvProblem& p) {
    const std::int32_t terms = round_up(p.terms(), kWordBytes);
    const std::int32_t count = pixels(p, 2 * terms);
    return {.blocks = p.output_channels(),
            .block_bytes = kWordBytes + terms + kRatioBytes,
            .pixels = count,
            .table_bytes = p.y.filter * kWordBytes,
            .staged_bytes = count > 1 ? count * 2 * terms : 0,
            .spare_bytes = dsp_reads_in_place(p) ? 0 : terms};
  }

  static void pack(const ConvProblem& p, std::int32_t channel, BlockWriter& writer) {
    writer.put_bias(channel);
    writer.put_weights(channel, 0, round_up(p.terms(), kWordBytes));
    writer.put_dsp_ratio(channel);
  }
};

struct HeliumConv {
  static Sizes sizes(const ConvProblem& p) {
    const std::int32_t terms = round_up(p.terms(), kVectorBytes);
    const auto pixels = static_cast<std::int32_t>(
        std::clamp<std::int64_t>(kStagingBudget / terms, 1, image_pixels(p)));
    return {.blocks = p.groups * divide_up(p.group_outputs, kHeliumConvLanes),
            .block_bytes = 3 * kVectorBytes + kHeliumConvLanes * terms,
            .pixels = pixels,
            .table_bytes = p.y.filter * kWordBytes,
            .staged_bytes = is_pointwise(p) ? 0 : pixels * terms};
  }

  static void pack(const ConvProblem& p, std::int32_t block, BlockWriter& writer) {
    const std::int32_t per_group = divide_up(p.group_outputs, kHeliumConvLanes);
    const auto channel_of = [&](std::int32_t lane) {
      return block / per_group * p.group_outputs +
             std::min(block % per_group * kHeliumConvLanes + lane, p.group_outputs - 1);
    };
    writer.put_helium_constants(channel_of);
    for (std::int32_t term = 0; term < p.terms(); term += kVectorBytes) {
      for (std::int32_t lane = 0; lane < kHeliumConvLanes; ++lane) {
        writer.put_weights(channel_of(lane), term, kVectorBytes);
      }
    }
  }
};

struct DspDepthwise {
  static constexpr std::int32_t kLanes = kDspDepthwiseLanes;

  // The spare area holds an aligned or expanded copy of a block. After that come the inputs whose
  // lanes are gathered, and later the outputs of a layer with fewer channels than lanes.
  static Sizes sizes(const ConvProblem& p) {
    const std::int32_t triples = divide_up(p.y.filter, TapTriple::kRows);
    const std::int32_t column_bytes = triples * std::int32_t{sizeof(TapTriple)};
    const std::int32_t gathered_bytes = dsp_gathers_lanes(p) ? TapTriple::kRows * kWordBytes : 0;
    const std::int32_t pixels = segment_pixels(p, column_bytes + gathered_bytes);
    const std::int32_t columns = segment_columns(p, pixels);
    const std::int32_t block_bytes =
        kLanes * (kWordBytes + kRatioBytes) + p.x.filter * column_bytes;
    return {.blocks = divide_up(p.output_channels(), kLanes),
            .block_bytes = block_bytes,
            .pixels = pixels,
            .table_bytes = triples * kRowTripleBytes,
            .staged_bytes = columns * column_bytes,
            .spare_bytes = block_bytes + columns * gathered_bytes,
            .int4_block_bytes = int4_block_bytes(p, dsp_depthwise_parts(p))};
  }

  static void pack(const ConvProblem& p, std::int32_t block, BlockWriter& writer) {
    const auto channel_of = [&](std::int32_t lane) { return lane_channel(p, block, kLanes, lane); };
    for (std::int32_t lane = 0; lane < kLanes; ++lane) writer.put_bias(channel_of(lane));
    for (std::int32_t column = 0; column < p.x.filter; ++column) {
      for (std::int32_t top = 0; top < p.y.filter; top += TapTriple::kRows) {
        // These make one TapTriple.
        const auto put = [&](std::int32_t lane, std::int32_t row) {
          writer.put_tap<std::int16_t>(channel_of(lane), (top + row) * p.x.filter + column);
        };
        for (std::int32_t i = 0; i < 2 * kLanes; ++i) put(i / 2, i % 2);
        for (const std::int32_t lane : {0, 2, 1, 3}) put(lane, 2);
      }
    }
    for (std::int32_t lane = 0; lane < kLanes; ++lane) writer.put_dsp_ratio(channel_of(lane));
  }
};

struct DspLoneDepthwise {
  static constexpr std::int32_t kLanes = kDspDepthwiseLanes;

  static Sizes sizes(const ConvProblem& p) {
    const std::int32_t taps = round_up(p.y.filter, 2);
    return {.blocks = divide_up(p.groups, kLanes),
            .block_bytes = kLanes * (kWordBytes + taps + kRatioBytes),
            .pixels = 1,
            .table_bytes = taps * kWordBytes,
            .staged_bytes = p.y.padded() ? p.groups : 0};
  }

  static void pack(const ConvProblem& p, std::int32_t block, BlockWriter& writer) {
    const std::int32_t first = block_channel(block, kLanes, p.groups);
    for (std::int32_t lane = 0; lane < kLanes; ++lane) writer.put_bias(first + lane);
    for (std::int32_t tap = 0; tap < p.y.filter; tap += 2) {
      for (std::int32_t byte = 0; byte < 2 * kLanes; ++byte) {
        writer.put(writer.weight(first + byte / 4 * 2 + byte % 2, tap + byte / 2 % 2));
      }
    }
    for (std::int32_t lane = 0; lane < kLanes; ++lane) writer.put_dsp_ratio(first + lane);
  }
};

struct HeliumDepthwise {
  // The spare area holds an expanded copy of a block.
  static Sizes sizes(const ConvProblem& p) {
    const std::int32_t lanes = helium_depthwise_lanes(p);
    const std::int32_t column_bytes = p.y.filter * kVectorBytes;
    const std::int32_t pixels = segment_pixels(p, column_bytes);
    const std::int32_t block_bytes = lanes * (1 + p.taps() + kWordBytes + kRatioBytes);
    return {.blocks = divide_up(p.output_channels(), lanes),
            .block_bytes = block_bytes,
            .pixels = pixels,
            .table_bytes = p.y.filter * kWordBytes,
            .staged_bytes = segment_columns(p, pixels) * column_bytes,
            .spare_bytes = p.has_int4_filter ? block_bytes : 0,
            .int4_block_bytes = int4_block_bytes(p, helium_depthwise_parts(p))};
  }

  static void pack(const ConvProblem& p, std::int32_t block, BlockWriter& writer) {
    const std::int32_t lanes = helium_depthwise_lanes(p);
    const auto channel_of = [&](std::int32_t lane) { return lane_channel(p, block, lanes, lane); };
    for (std::int32_t lane = 0; lane < lanes; ++lane) {
      writer.put(static_cast<std::uint8_t>(channel_of(lane) / p.group_outputs -
                                           channel_of(0) / p.group_outputs));
    }
    for (std::int32_t column = 0; column < p.x.filter; ++column) {
      for (std::int32_t row = 0; row < p.y.filter; ++row) {
        for (std::int32_t lane = 0; lane < lanes; ++lane) {
          writer.put_tap<std::int8_t>(channel_of(lane), row * p.x.filter + column);
        }
      }
    }
    // The loop widens twice, which deals the channels out to its vectors of sums: first into even
    // and odd bytes, and then into the bottom and top halves of each 32 bits.
    const std::int32_t parities = lanes / (kVectorBytes / 2);
    for (std::int32_t parity = 0; parity < parities; ++parity) {
      for (const std::int32_t half : {0, 1}) {
        writer.put_helium_constants(
            [&](std::int32_t lane) { return channel_of((2 * lane + half) * parities + parity); });
      }
    }
  }
};

template <class Method>
KernelNeeds ConvPacker<Method>::needs(const ConvProblem& p) {
  const Sizes sizes = Method::sizes(p);
  const std::int32_t block_bytes =
      sizes.int4_block_bytes != 0 ? sizes.int4_block_bytes : sizes.block_bytes;
  constexpr std::int32_t kAlignment = kWordBytes - 1;
  return {
      .params_bytes = sizeof(MemoryLayout),
      .weight_bytes = std::int64_t{sizeof(Rescaling)} + capped_product(sizes.blocks, block_bytes),
      .scratch_bytes = kAlignment + sizes.table_bytes + sizes.staged_bytes + sizes.spare_bytes,
      .domain =
          split_domain({p.images, p.y.output, p.x.output}, Domain::Axis::rows, kColumnMultiple)};
}

template <class Method>
void ConvPacker<Method>::pack(const ConvProblem& p, const ConvWeights& weights, std::byte* packed) {
  const Rescaling rescaling = choose_rescaling(p, weights);
  BlockWriter writer(p, weights, rescaling, packed);
  writer.put(rescaling);
  const std::int32_t blocks = Method::sizes(p).blocks;
  for (std::int32_t block = 0; block < blocks; ++block) Method::pack(p, block, writer);
  PLUMB_DCHECK(writer.end() == packed + needs(p).weight_bytes);
}

template <class Method>
void ConvPacker<Method>::write_params(const ConvProblem& p, std::byte* params) {
  const Sizes sizes = Method::sizes(p);
  store(params, 0,
        MemoryLayout{sizes.block_bytes, sizes.pixels, sizes.table_bytes,
                     sizes.table_bytes + sizes.staged_bytes, sizes.int4_block_bytes});
}

template struct ConvPacker<DspConv>;
template struct ConvPacker<DspDepthwise>;
template struct ConvPacker<DspLoneDepthwise>;
template struct ConvPacker<HeliumConv>;
template struct ConvPacker<HeliumDepthwise>;

void pack_dsp_conv(const KernelCall& call) { pack_deferred(call, ConvPacker<DspConv>::pack); }

void pack_dsp_depthwise(const KernelCall& call) {
  pack_deferred(call, ConvPacker<DspDepthwise>::pack);
}

void pack_dsp_lone_depthwise(const KernelCall& call) {
  pack_deferred(call, ConvPacker<DspLoneDepthwise>::pack);
}

void pack_helium_conv(const KernelCall& call) { pack_deferred(call, ConvPacker<HeliumConv>::pack); }

void pack_helium_depthwise(const KernelCall& call) {
  pack_deferred(call, ConvPacker<HeliumDepthwise>::pack);
}

}  // namespace plumb::cortex_m
