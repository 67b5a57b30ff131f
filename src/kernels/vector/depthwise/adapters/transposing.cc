#include "kernels/vector/depthwise/adapters/transposing.h"

#include <algorithm>

#include "core/bytes.h"

namespace plumb {
namespace {

// A slab has whole cache lines of each pixel, and enough of them to repay a call.
constexpr std::int32_t kLeastSlabLines = 128;

class Slabs {
 public:
  explicit Slabs(const ConvProblem& problem)
      : problem_(problem),
        channels_(kCacheLine / problem.element_bytes() *
                  std::max(kLeastSlabLines / (problem.y.output * problem.x.output), 1)) {}

  [[nodiscard]] std::int32_t channels() const { return channels_; }
  [[nodiscard]] std::int32_t count() const { return std::max(problem_.groups / channels_, 1); }
  [[nodiscard]] ConvProblem first() const { return count() > 1 ? of(channels_) : last(); }
  [[nodiscard]] ConvProblem last() const { return of(problem_.groups - (count() - 1) * channels_); }

 private:
  [[nodiscard]] ConvProblem of(std::int32_t channels) const {
    ConvProblem p = problem_;
    p.images = 1;
    p.groups = channels;
    p.layout = Layout::nhwc;
    p.input = ByteStrides::nhwc(p.y.input, p.x.input, channels, p.element_bytes());
    p.output = ByteStrides::nhwc(p.y.output, p.x.output, p.output_channels(), p.element_bytes());
    return p;
  }

  const ConvProblem& problem_;
  std::int32_t channels_;
};

struct TransposeLayout {
  TransposePlan plan;
  KernelNeeds needs;
};

TransposeLayout lay_out_slabs(const VectorNest& nest, VectorFormat format,
                              const ConvProblem& problem) {
  const Slabs slabs(problem);
  const ConvProblem widest = slabs.last();
  const KernelNeeds first = nest.needs(format, slabs.first());
  const KernelNeeds last = nest.needs(format, widest);
  const auto packed = [](const KernelNeeds& needs) {
    return round_up(std::int64_t{sizeof(ConvParams)} + needs.data_bytes, kCacheLine);
  };
  const std::int64_t inputs = round_up(widest.input.image, kCacheLine);
  const std::int64_t results = round_up(widest.output.image, kCacheLine);
  return {{slabs.count(),
           slabs.channels(),
           static_cast<std::int32_t>(packed(first)),
           static_cast<std::int32_t>(inputs),
           static_cast<std::int32_t>(results),
           {last.domain.whole(0), first.domain.whole(0)}},
          {kTransposedSlabsOffset + capped_product(slabs.count() - 1, packed(first)) + packed(last),
           kCacheLine + inputs + results + std::max(first.scratch_bytes, last.scratch_bytes),
           {problem.images, 1, 1, slabs.count(), Domain::Axis::blocks}}};
}

}  // namespace

bool accepts_transposing(const VectorNest& nest, VectorFormat format, const ConvProblem& problem) {
  if (!is_transposed(problem)) return nest.accepts(format, problem);
  const Slabs slabs(problem);
  return problem.group_inputs == 1 && nest.accepts(format, slabs.first()) &&
         nest.accepts(format, slabs.last());
}

KernelNeeds needs_transposing(const VectorNest& nest, VectorFormat format,
                              const ConvProblem& problem) {
  return is_transposed(problem) ? lay_out_slabs(nest, format, problem).needs
                                : nest.needs(format, problem);
}

void pack_transposing(const VectorNest& nest, VectorFormat format, const ConvProblem& problem,
                      const ConvWeights& weights, std::byte* data) {
  if (!is_transposed(problem)) return nest.pack(format, problem, weights, data);
  const TransposePlan plan = lay_out_slabs(nest, format, problem).plan;
  store(data, 0, plan);
  const Slabs slabs(problem);
  data += kTransposedSlabsOffset;
  for (std::int32_t slab = 0; slab < plan.slabs; ++slab, data += plan.slab_bytes) {
    const ConvProblem inner = slab + 1 < plan.slabs ? slabs.first() : slabs.last();
    store<ConvParams>(data, 0, inner);
    nest.pack(format, inner, weights.from(slab * plan.slab_channels * problem.group_outputs),
              data + sizeof(ConvParams));
  }
}

}  // namespace plumb
