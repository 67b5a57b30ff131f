#include "kernels/vector/depthwise/zipped/packer.h"

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"

namespace plumb {
namespace {

std::int64_t zipped_block_bytes(VectorFormat format, const ConvParams& p) {
  return format.block_bytes(kZippedVectors, column_scheme(format, p).steps());
}

}  // namespace

bool zipped_accepts(VectorFormat format, const ConvProblem& problem) {
  const bool whole_pixels = format.vector_bytes == 64 &&
                            (problem.groups == 4 || problem.groups == 8) && problem.x.stride == 1 &&
                            problem.x.dilation == 1 && problem.input.column == problem.groups &&
                            problem.output.column == problem.groups;
  return slides(format, problem) && problem.y.filter == 3 &&
         (problem.groups >= kLeastSegmentBytes || whole_pixels) && is_8bit(problem.type) &&
         problem.filter_zero_points.min == problem.filter_zero_points.max &&
         range_of(DType::int8).contains(-weight_offset(format, problem));
}

KernelNeeds zipped_needs(VectorFormat format, const ConvProblem& problem) {
  const std::int32_t blocks = ZippedBlocks(format.vector_bytes, problem.groups).count();
  // A last block that repeats channels must be in one tile with the block before it.
  const Domain domain = {problem.images, problem.y.output, problem.x.output,
                         std::max<std::int32_t>(problem.groups / format.vector_bytes, 1)};
  return {capped_product(blocks, zipped_block_bytes(format, problem)), strip_scratch_bytes(problem),
          split_domain(domain, Domain::Axis::rows, 8)};
}

void pack_zipped(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                 std::byte* data) {
  const ZippedBlocks blocks(format.vector_bytes, problem.groups);
  for (std::int32_t index = 0; index < blocks.count(); ++index) {
    const Range channels = blocks[index];
    BlockWriter writer(format, kZippedVectors, problem, weights, data);
    // As zip_quads leaves them.
    for (std::int32_t vector = 0; vector < kZippedVectors; ++vector) {
      for (std::int32_t lane = 0; lane < format.lanes(); ++lane) {
        writer.add_lane(channels.begin + (lane / 4 * 16 + vector * 4 + lane % 4) % channels.size());
      }
    }
    place_columns(column_scheme(format, problem), writer, weight_offset(format, problem));
    writer.finish();
    store(data + kZippedCorrectionOffset, 0, (-weight_offset(format, problem) & 0xffU) * 0x010101);
    data += zipped_block_bytes(format, problem);
  }
}

}  // namespace plumb
