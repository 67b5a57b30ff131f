#include "kernels/vector/lone/packer.h"

#include <algorithm>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"

namespace plumb::lone {
namespace {

// The last block of a regular layer is filled up with idle lanes, which may add this share of work.
constexpr std::int32_t kMaxIdleShare = 4;

bool has_lone_pixel(VectorFormat format, const ConvProblem& p) {
  return p.y.output == 1 && p.x.output == 1 && !p.y.padded() && !p.x.padded() &&
         p.layout == Layout::nhwc && p.type != DType::float16 && is_exact(format, p);
}

std::int32_t regular_block_channels(VectorFormat format) {
  return regular_block_vectors(format) * format.lanes();
}

std::int32_t run_steps(VectorFormat format, const ConvParams& p) {
  return format.steps_for(p.x.filter * p.group_inputs);
}

std::int64_t regular_block_bytes(VectorFormat format, const ConvParams& p) {
  return format.block_bytes(regular_block_vectors(format),
                            capped_product(p.y.filter, run_steps(format, p)));
}

std::int64_t depthwise_block_bytes(VectorFormat format, const ConvParams& p) {
  return format.block_bytes(kDepthwiseBlockVectors, format.steps_for(p.taps()));
}

}  // namespace

// The inputs under a filter row must be adjacent, and fill at least one vector of operands.
bool accepts_regular(VectorFormat format, const ConvProblem& p) {
  const bool is_adjacent =
      p.x.filter == 1 || (p.x.dilation == 1 && p.input.column == p.group_inputs);
  const std::int32_t idle = -p.group_outputs & (regular_block_channels(format) - 1);
  return has_lone_pixel(format, p) && p.groups == 1 && is_adjacent &&
         p.x.filter * p.group_inputs >= format.vector_bytes / format.operand_bytes() &&
         idle <= p.group_outputs / kMaxIdleShare;
}

KernelNeeds regular_needs(VectorFormat format, const ConvProblem& p) {
  const std::int32_t blocks = divide_up(p.group_outputs, regular_block_channels(format));
  return {.weight_bytes = capped_product(blocks, regular_block_bytes(format, p)),
          .scratch_bytes =
              kCacheLine + capped_product(p.y.filter, run_steps(format, p), format.lane_bytes()),
          .domain = {.images = p.images, .blocks = blocks, .split = Domain::Axis::blocks}};
}

void pack_regular(VectorFormat format, const ConvProblem& p, const ConvWeights& weights,
                  std::byte* packed) {
  const std::int32_t width = regular_block_channels(format);
  for (std::int32_t first = 0; first < p.group_outputs; first += width) {
    BlockWriter writer(format, regular_block_vectors(format), p, weights, packed);
    for (std::int32_t channel = first; channel < std::min(first + width, p.group_outputs);
         ++channel) {
      writer.add_lane(channel);
    }
    for (std::int32_t row = 0; row < p.y.filter; ++row) {
      writer.place_run(row * run_steps(format, p), row, {0, p.x.filter}, 0);
    }
    writer.finish();
    packed += regular_block_bytes(format, p);
  }
}

bool accepts_depthwise(VectorFormat format, const ConvProblem& p) {
  return has_lone_pixel(format, p) && p.group_inputs == 1 && p.group_outputs == 1 &&
         p.groups >= kDepthwiseBlockVectors * format.lanes();
}

// The list has one more entry, for a last step that takes two taps and has only one.
KernelNeeds depthwise_needs(VectorFormat format, const ConvProblem& p) {
  const ChannelBlocks blocks = depthwise_blocks(format.lanes(), p);
  return {.weight_bytes = capped_product(blocks.count(), depthwise_block_bytes(format, p)),
          .scratch_bytes = (std::int64_t{p.taps()} + 1) * kAddressBytes,
          .domain = {.images = p.images, .blocks = blocks.units(), .split = Domain::Axis::blocks}};
}

void pack_depthwise(VectorFormat format, const ConvProblem& p, const ConvWeights& weights,
                    std::byte* packed) {
  const ChannelBlocks blocks = depthwise_blocks(format.lanes(), p);
  const std::int32_t products = format.products_per_lane();
  for (std::int32_t next = 0; next < blocks.channels; next += blocks.width) {
    BlockWriter writer(format, kDepthwiseBlockVectors, p, weights, packed);
    for (std::int32_t lane = 0; lane < blocks.width; ++lane)
      writer.add_lane(blocks.start(next) + lane);
    for (std::int32_t tap = 0; tap < p.taps(); ++tap) {
      writer.place_tap(tap / products, tap % products, tap / p.x.filter, tap % p.x.filter);
    }
    writer.finish();
    packed += depthwise_block_bytes(format, p);
  }
}

}  // namespace plumb::lone
