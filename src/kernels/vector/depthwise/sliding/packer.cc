#include "kernels/vector/depthwise/sliding/packer.h"

#include <algorithm>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"

namespace plumb {

void place_columns(ColumnScheme scheme, BlockWriter& writer, std::int32_t weight_offset) {
  for (std::int32_t phase = 0; phase < scheme.phases(); ++phase) {
    for (std::int32_t ky = 0; ky < scheme.filter; ++ky) {
      const std::int32_t row = phase * scheme.stride + ky;
      for (std::int32_t kx = 0; kx < scheme.filter; ++kx) {
        writer.place_tap(scheme.step(phase, kx, row / scheme.group), row % scheme.group, ky, kx,
                         phase > 0, weight_offset);
      }
    }
  }
}

std::int64_t strip_scratch_bytes(const ConvParams& p) {
  const std::int64_t reach =
      (std::int64_t{kSlidingStripColumns} * p.x.stride + p.x.filter) * p.x.dilation;
  return std::min<std::int64_t>(reach, p.x.input) * p.input.column + 2 * std::int64_t{kCacheLine};
}

bool slides(VectorFormat format, const ConvProblem& problem) {
  const WindowAxis& y = problem.y;
  const WindowAxis& x = problem.x;
  const bool dilated = y.dilation > 1 || x.dilation > 1;
  // x86 has indirect_plan.h for a dilation that leaves nothing to slide along.
  if (dilated && x.output / x.dilation < 3 && !format.is_neon()) return false;
  const bool common_window = (y.filter == 3 || y.filter == 5) && x.filter == y.filter &&
                             x.stride == y.stride && y.stride <= (dilated ? 1 : 2);
  return common_window && problem.group_inputs == 1 && problem.group_outputs == 1 &&
         problem.layout == Layout::nhwc;
}

bool sliding_accepts(VectorFormat format, const ConvProblem& problem) {
  if (problem.y.filter == 3 && !slides_3x3(format)) return false;
  return slides(format, problem) && problem.groups >= format.lanes() &&
         problem.type != DType::float16 && suits(format, problem);
}

KernelNeeds sliding_needs(VectorFormat format, const ConvProblem& problem) {
  const Domain domain = {problem.images, problem.y.output, problem.x.output,
                         divide_up(problem.groups / format.lanes(), kSlidingBlockVectors)};
  return {capped_product(divide_up(problem.groups, format.lanes()),
                         format.block_bytes(1, column_scheme(format, problem).steps())),
          strip_scratch_bytes(problem), split_domain(domain, Domain::Axis::rows, 8)};
}

void pack_sliding(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
                  std::byte* data) {
  const ColumnScheme scheme = column_scheme(format, problem);
  for (std::int32_t next = 0; next < problem.groups; next += format.lanes()) {
    BlockWriter writer(format, 1, problem, weights, data);
    const std::int32_t first = std::min(next, problem.groups - format.lanes());
    for (std::int32_t lane = 0; lane < format.lanes(); ++lane) writer.add_lane(first + lane);
    place_columns(scheme, writer);
    writer.finish();
    data += format.block_bytes(1, scheme.steps());
  }
}

}  // namespace plumb
