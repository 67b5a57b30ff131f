#include "kernels/vector/depthwise/adapters/transposing.h"

#include <algorithm>

#include "core/bytes.h"

namespace plumb::transposing {
namespace {

// A block has whole cache lines of each pixel, and about this many in all, or one for each pixel.
// A smaller one would not repay the calls that it takes.
constexpr std::int32_t kBlockCacheLines = 128;

// The inner layers.
class Blocks {
 public:
  explicit Blocks(const ConvProblem& problem)
      : problem_(problem),
        channels_(kCacheLine / problem.element_bytes() *
                  std::max(kBlockCacheLines / (problem.y.output * problem.x.output), 1)) {}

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

struct SizedLayout {
  MemoryLayout layout;
  KernelNeeds needs;
};

SizedLayout choose_layout(const AdaptedMethod& inner, const ConvProblem& problem) {
  const Blocks blocks(problem);
  const ConvProblem widest = blocks.last();
  const KernelNeeds first = inner.needs(blocks.first());
  const KernelNeeds last = inner.needs(widest);
  const std::int64_t block_bytes = round_up(first.weight_bytes, kCacheLine);
  constexpr std::int64_t kInnerParamsBytes = sizeof(ConvParams);
  const std::int64_t last_params_offset =
      std::int64_t{sizeof(MemoryLayout)} + kInnerParamsBytes + first.params_bytes;
  const std::int64_t inputs = round_up(widest.input.image, kCacheLine);
  const std::int64_t results = round_up(widest.output.image, kCacheLine);
  return {{.blocks = blocks.count(),
           .block_channels = blocks.channels(),
           .block_bytes = static_cast<std::int32_t>(block_bytes),
           .last_params_offset = static_cast<std::int32_t>(last_params_offset),
           .inputs_bytes = static_cast<std::int32_t>(inputs),
           .results_bytes = static_cast<std::int32_t>(results),
           .last_tile = last.domain.whole(0),
           .tile = first.domain.whole(0)},
          {.params_bytes = last_params_offset + kInnerParamsBytes + last.params_bytes,
           .weight_bytes = capped_product(blocks.count() - 1, block_bytes) + last.weight_bytes,
           .scratch_bytes =
               kCacheLine + inputs + results + std::max(first.scratch_bytes, last.scratch_bytes),
           .domain = {
               .images = problem.images, .blocks = blocks.count(), .split = Domain::Axis::blocks}}};
}

}  // namespace

bool accepts(const AdaptedMethod& inner, const ConvProblem& problem) {
  const Blocks blocks(problem);
  return problem.group_inputs == 1 && inner.accepts(blocks.first()) && inner.accepts(blocks.last());
}

KernelNeeds needs(const AdaptedMethod& inner, const ConvProblem& problem) {
  return choose_layout(inner, problem).needs;
}

void pack(const AdaptedMethod& inner, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data) {
  const MemoryLayout layout = choose_layout(inner, problem).layout;
  const Blocks blocks(problem);
  for (std::int32_t index = 0; index < layout.blocks; ++index, data += layout.block_bytes) {
    const ConvProblem block = index + 1 < layout.blocks ? blocks.first() : blocks.last();
    inner.pack(block, weights.from(index * layout.block_channels * problem.group_outputs), data);
  }
}

void write_params(const AdaptedMethod& inner, const ConvProblem& problem, std::byte* params) {
  const MemoryLayout layout = choose_layout(inner, problem).layout;
  store(params, 0, layout);
  const auto write_block = [&](const ConvProblem& block, std::byte* to) {
    store<ConvParams>(to, 0, block);
    inner.write_params(block, to + sizeof(ConvParams));
  };
  const Blocks blocks(problem);
  write_block(blocks.first(), params + sizeof layout);
  write_block(blocks.last(), params + layout.last_params_offset);
}

}  // namespace plumb::transposing
