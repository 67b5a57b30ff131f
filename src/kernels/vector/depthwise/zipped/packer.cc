#include "kernels/vector/depthwise/zipped/packer.h"

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"
#include "kernels/vector/depthwise/sliding/packer.h"

namespace plumb::zipped {
namespace {

std::int64_t block_bytes(VectorFormat format, const ConvParams& p) {
  return format.block_bytes(kBlockVectors, sliding::column_layout(format, p).steps());
}

// Whether a vector can hold several whole pixels, which must be adjacent on both sides.
bool takes_whole_pixels(VectorFormat format, const ConvParams& p) {
  return format.masks_bytes && (p.groups == 4 || p.groups == 8) && p.x.stride == 1 &&
         p.x.dilation == 1 && p.input.column == p.groups && p.output.column == p.groups;
}

}  // namespace

bool accepts(VectorFormat format, const ConvProblem& problem) {
  // All channels share one correction, whose weights must be int8 too.
  const bool can_correct = problem.filter_zero_points.min == problem.filter_zero_points.max &&
                           range_of(DType::int8).contains(-weight_offset(format, problem));
  return sliding::has_usual_geometry(format, problem) && problem.y.filter == kFilter &&
         (problem.groups >= kMinSegmentBytes || takes_whole_pixels(format, problem)) &&
         is_8bit(problem.type) && can_correct;
}

KernelNeeds needs(VectorFormat format, const ConvProblem& problem) {
  const std::int32_t blocks = Blocks(format.vector_bytes, problem.groups).count();
  // A Tile counts only the blocks of a whole vector. The last of those also takes any narrower
  // ones, which may overlap it, and which no other thread may therefore write.
  const Domain domain = {problem.images, problem.y.output, problem.x.output,
                         std::max<std::int32_t>(problem.groups / format.vector_bytes, 1)};
  return {.weight_bytes = capped_product(blocks, block_bytes(format, problem)),
          .scratch_bytes = sliding::padding_row_bytes(problem),
          .domain = split_domain(domain, Domain::Axis::rows, sliding::kColumnMultiple),
          .arrangement = {problem.y.stride}};
}

void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data) {
  const Blocks blocks(format.vector_bytes, problem.groups);
  const std::int32_t offset = weight_offset(format, problem);
  const std::uint32_t correction = (-offset & 0xffU) * 0x010101;
  for (std::int32_t index = 0; index < blocks.count(); ++index) {
    const Range channels = blocks[index];
    BlockWriter writer(format, kBlockVectors, problem, weights, data);
    // Of each 16 bytes, zip_quads puts four in each vector. Every segment has the same channels.
    for (std::int32_t vector = 0; vector < kBlockVectors; ++vector) {
      for (std::int32_t lane = 0; lane < format.lanes(); ++lane) {
        const std::int32_t byte = lane / 4 * 16 + vector * 4 + lane % 4;
        writer.add_lane(channels.begin + byte % channels.size());
      }
    }
    sliding::place_columns(sliding::column_layout(format, problem), writer, offset);
    writer.finish();
    store(data + kMethodWordOffset, 0, correction);
    data += block_bytes(format, problem);
  }
}

}  // namespace plumb::zipped
