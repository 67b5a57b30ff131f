#include "kernels/vector/direct/packer.h"

#include <algorithm>
#include <span>

#include "core/bytes.h"

namespace plumb::direct {
namespace {

constexpr std::int32_t kFloatBytes = sizeof(float);

// With more weights than this, the gemm method's larger microtiles and its prefetching win.
constexpr std::int64_t kMaxWeights = 10 << 10;
constexpr std::int32_t kMaxRunValues = 512;
constexpr std::int32_t kMaxShortTerms = 32;  // See kMaxShortSums.
// A window over more channels than this has a long sum, which suits the other methods.
constexpr std::int32_t kMaxWindowChannels = 7;
// A row needs so many pixels to repay setting out on it, and half as many more for each staged end.
constexpr std::int64_t kMinRowPixels = 24;
constexpr std::int64_t kMaxStagedBytes = 12 << 10;

// Every block reads the inputs of a cache tile, which should stay in the first-level cache. A row
// is cut at multiples of a number of pixels that microtiles of every size divide.
constexpr std::int64_t kTileInputBytes = 8 << 10;
constexpr std::int32_t kColumnMultiple = 24;

// Adding a paired block's partial sums costs about as much as this many of the steps that it saves.
constexpr std::int32_t kPairingSteps = 4;

std::int32_t run_values(const ConvParams& p) { return p.x.filter * p.group_inputs; }

// Adding up the lanes of a dotted block takes as long as about this many steps.
constexpr std::int32_t kDottingSteps = 6;

bool is_dotted(VectorFormat format, const ConvParams& p) {
  const auto steps = [&](std::int32_t inputs) {
    return p.y.filter * divide_up(run_values(p), inputs);
  };
  return p.group_outputs <= kMaxDottedChannels && run_values(p) >= format.lanes() &&
         p.group_outputs * (steps(format.lanes()) + kDottingSteps) < steps(2);
}

// The channels that go to a paired block, which is the last.
std::int32_t paired_channels(VectorFormat format, const ConvParams& p) {
  if (p.y.filter * (run_values(p) / 2) <= kPairingSteps) return 0;
  const std::int32_t whole = p.group_outputs / format.lanes();
  const std::int32_t rest = p.group_outputs % format.lanes();
  // A block of one vector loads as often as it multiplies, so it is avoided where possible.
  if (rest != 0 && 2 * rest <= format.lanes()) {
    return whole == 0 || whole == 2 ? rest : format.lanes() + rest;
  }
  const bool is_short_of_loads = format.registers < 32 && p.group_outputs <= format.lanes();
  return is_short_of_loads ? p.group_outputs : 0;
}

// Calls visit(block) for each, and returns the size of the packed weights.
template <class Visit>
std::int32_t for_each_block(VectorFormat format, const ConvParams& p, const Visit& visit) {
  const std::int32_t plain_end = p.group_outputs - paired_channels(format, p);
  Block block = {};
  while (block.channels.end < p.group_outputs) {
    const std::int32_t first = block.channels.end;
    if (is_dotted(format, p)) {
      block = {
          .channels = {0, p.group_outputs}, .sums = p.group_outputs, .step_inputs = format.lanes()};
    } else if (first < plain_end) {
      block.step_inputs = 1;
      const std::int32_t left = divide_up(plain_end - first, format.lanes());
      const bool takes_two = left == 2 || left == 4;
      block.sums = takes_two ? 2 : std::min(left, kMaxBlockSums);
      block.channels = {first, std::min(first + block.sums * format.lanes(), plain_end)};
    } else {
      block.sums = divide_up(2 * (p.group_outputs - first), format.lanes());
      block.channels = {first, p.group_outputs};
      block.step_inputs = 2;
    }
    block.run_steps = divide_up(run_values(p), block.step_inputs);
    visit(block);
    block.offset += (1 + p.y.filter * block.run_steps) * block.sums * format.vector_bytes;
  }
  return block.offset;
}

std::int64_t staged_row_bytes(const ConvParams& p, std::int32_t columns) {
  if (!p.x.padded()) return 0;
  return capped_product(std::int64_t{columns - 1} * p.x.stride + p.x.filter, p.input.column);
}

MemoryLayout choose_layout(VectorFormat format, const ConvParams& p) {
  MemoryLayout layout = {.joins_rows = can_join_rows(p) ? 1 : 0,
                         .has_short_sums = p.terms() <= kMaxShortTerms ? 1 : 0};
  for_each_block(format, p, [&](const Block& block) {
    if (layout.blocks++ == 0)
      layout.staged_columns = microtile_pixels(format.registers, block.sums);
  });
  const std::int64_t pixel_bytes = capped_product(p.y.filter, p.x.stride, p.input.column);
  const std::int64_t multiples = kTileInputBytes / pixel_bytes / kColumnMultiple;
  layout.tile_columns = static_cast<std::int32_t>(
      layout.blocks == 1 ? kMaxBytes / 2 : std::max<std::int64_t>(multiples, 1) * kColumnMultiple);
  layout.staged_row_bytes = static_cast<std::int32_t>(
      std::min(staged_row_bytes(p, layout.staged_columns), kMaxStagedBytes + 1));
  return layout;
}

// The lane, counted across a block's vectors, that multiplies a channel by the value of a run at
// `position`. packer.h draws those of a paired block.
std::int32_t lane_of(VectorFormat format, const Block& block, std::int32_t channel,
                     std::int32_t position) {
  const std::int32_t index = channel - block.channels.begin;
  if (block.step_inputs == 1) return index;
  if (block.step_inputs > 2) return index * format.lanes() + position % format.lanes();
  const std::int32_t parity = position % 2;
  if (block.sums == 1 || index >= format.lanes()) return 2 * index + parity;
  return index % 2 == parity ? index : format.lanes() + (index ^ 1);
}

void pack_block(VectorFormat format, const ConvParams& p, const ConvWeights& weights,
                const Block block, std::byte* data) {
  const std::int32_t values = run_values(p);
  const std::int32_t step_lanes = block.sums * format.lanes();
  for (std::int32_t channel = block.channels.begin; channel < block.channels.end; ++channel) {
    store(data, lane_of(format, block, channel, 0), weights.float_bias(channel));
    for (std::int32_t ky = 0; ky < p.y.filter; ++ky) {
      float run[kMaxRunValues];
      for (std::int32_t kx = 0; kx < p.x.filter; ++kx) {
        weights.read(channel, ky, kx, 0, std::span(run + kx * p.group_inputs, p.group_inputs));
      }
      for (std::int32_t first = 0; first < block.step_inputs; ++first) {
        std::int32_t lane =
            (1 + ky * block.run_steps) * step_lanes + lane_of(format, block, channel, first);
        for (std::int32_t i = first; i < values; i += block.step_inputs, lane += step_lanes) {
          store(data, lane, run[i]);
        }
      }
    }
  }
}

}  // namespace

bool accepts(VectorFormat format, const ConvProblem& p) {
  if (p.type != DType::float32 || p.layout != Layout::nhwc || p.groups != 1 ||
      p.x.extent() != p.x.filter || p.input.column != p.group_inputs * kFloatBytes ||
      capped_product(p.taps(), p.group_inputs, p.group_outputs) > kMaxWeights ||
      run_values(p) > kMaxRunValues) {
    return false;
  }
  if (p.taps() > 1 && p.group_inputs > kMaxWindowChannels && !is_dotted(format, p)) return false;
  // So few outputs are left to narrower vectors, or with one input channel to the flat method.
  const bool is_widest = format.lanes() > kNarrowLanes;
  if (is_widest ? p.group_outputs <= kNarrowLanes
                : p.group_inputs == 1 && p.group_outputs < kNarrowLanes)
    return false;
  const MemoryLayout layout = choose_layout(format, p);
  const bool pads_after = p.x.source(p.x.output - 1) + p.x.filter > p.x.input;
  const std::int32_t staged_ends = (p.x.pad_before > 0 ? 1 : 0) + (pads_after ? 1 : 0);
  // A dotted block gains so much that any whole microtile repays it.
  const std::int64_t min_pixels = is_dotted(format, p)
                                      ? layout.staged_columns
                                      : kMinRowPixels + staged_ends * kMinRowPixels / 2;
  return capped_product(p.x.output, layout.joins_rows != 0 ? p.y.output : 1) >= min_pixels &&
         capped_product(p.y.filter, layout.staged_row_bytes) <= kMaxStagedBytes;
}

KernelNeeds needs(VectorFormat format, const ConvProblem& p) {
  const MemoryLayout layout = choose_layout(format, p);
  // The staged inputs are stored in whole vectors.
  const std::int64_t spare_bytes = layout.staged_row_bytes == 0 ? 0 : format.vector_bytes;
  return {.params_bytes = static_cast<std::int64_t>(sizeof layout + layout.blocks * sizeof(Block)),
          .weight_bytes = for_each_block(format, p, [](const Block&) {}),
          .scratch_bytes =
              std::int64_t{p.y.filter} * (kAddressBytes + layout.staged_row_bytes) + spare_bytes,
          .domain = split_domain({p.images, p.y.output, p.x.output, 1}, Domain::Axis::rows,
                                 kColumnMultiple)};
}

void write_params(VectorFormat format, const ConvProblem& p, std::byte* params) {
  store(params, 0, choose_layout(format, p));
  std::int32_t index = 0;
  for_each_block(format, p,
                 [&](const Block& block) { store(params + sizeof(MemoryLayout), index++, block); });
}

void pack(VectorFormat format, const ConvProblem& p, const ConvWeights& weights, std::byte* data) {
  for_each_block(format, p, [&](const Block& block) {
    pack_block(format, p, weights, block, data + block.offset);
  });
}

}  // namespace plumb::direct
