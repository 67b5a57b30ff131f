#include "kernels/vector/depthwise/listed/packer.h"

#include <algorithm>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"
#include "kernels/vector/depthwise/sliding/packer.h"

namespace plumb {
namespace {

// Listing a row's segments costs as much as sliding loses on this many blocks of outputs.
constexpr std::int64_t kLeastListedRowBlocks = 32;

// With sdot, the other nests gain more from the inputs that large windows share.
bool has_better_nest(VectorFormat format, const ConvProblem& p) {
  if (format.target != Target::neon_dot) return false;
  const bool is_unstrided = p.y.stride == 1 && p.x.stride == 1;
  if (listed_taps(p) > 1 + kListedTapGroup) return is_unstrided || sliding_accepts(format, p);
  return is_unstrided && sliding_accepts(format, p) &&
         capped_product(p.x.output, p.groups / kListedChannels) < kLeastListedRowBlocks;
}

std::int64_t listed_padding_bytes(const ConvParams& p) {
  const std::int32_t pixels = std::min(p.x.output, kMostPaddedPixels);
  return capped_product(pixels - 1, p.x.stride, p.input.column) + p.groups + kListedChannels;
}

}  // namespace

bool listed_accepts(VectorFormat format, const ConvProblem& problem) {
  return problem.group_inputs == 1 && problem.group_outputs == 1 &&
         problem.groups >= kListedChannels && problem.layout == Layout::nhwc &&
         kListedTaps.contains(problem.taps()) && suits(format, problem) &&
         !has_better_nest(format, problem);
}

KernelNeeds listed_needs(VectorFormat format, const ConvProblem& problem) {
  const Domain domain = {problem.images, problem.y.output, problem.x.output,
                         divide_up(problem.groups / kListedChannels, kListedBlocksInTile)};
  return {capped_product(divide_up(problem.groups, kListedChannels),
                         format.block_bytes(kListedVectors, listed_taps(problem))),
          kCacheLine + kMostListedSegments * listed_segment_bytes(problem) +
              listed_padding_bytes(problem),
          split_domain(domain, Domain::Axis::rows, 8)};
}

void pack_listed(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                 std::byte* data) {
  for (std::int32_t next = 0; next < problem.groups; next += kListedChannels) {
    BlockWriter writer(format, kListedVectors, problem, weights, data);
    const std::int32_t first = std::min(next, problem.groups - kListedChannels);
    for (std::int32_t lane = 0; lane < kListedChannels; ++lane) writer.add_lane(first + lane);
    for (std::int32_t tap = 0; tap < problem.taps(); ++tap) {
      writer.place_tap(tap, 0, tap / problem.x.filter, tap % problem.x.filter);
    }
    writer.finish();
    data += format.block_bytes(kListedVectors, listed_taps(problem));
  }
}

}  // namespace plumb
