#include "kernels/vector/winograd/packer.h"

#include <algorithm>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"
#include "kernels/vector/gemm/layout.h"

namespace plumb::winograd {
namespace {

// The output transform gives 48 times each sum, in lanes that wrap at 32 bits. Dividing by 3 is
// exact in such arithmetic, but dividing by 16 loses the top four bits. So a sum, before its bias,
// must be smaller than this. Transformed inputs and weights always fit in int16, being at most 20
// and 21 times 255.
constexpr std::int64_t kSumLimit = std::int64_t{1} << 27;

// All the weights are transformed once for each cache tile, which takes as long as multiplying them
// by this many patches.
constexpr std::int64_t kWeightTransformPatches = 2;
// So a cache tile should have at least the first number of patches, or a whole microtile, and gains
// little past the second.
constexpr std::int32_t kMinTilePatches = 8;
constexpr std::int32_t kMaxTilePatches = 48;

// Between those, the scratch may be as large as the weights. That goes up to the first size, as the
// gemm method's does, or if the model has more to spare, up to the second, which suits the second
// level of the cache.
constexpr std::int32_t kUsualBytesForWeights = 192 << 10;
constexpr std::int32_t kMaxBytesForWeights = 512 << 10;
// To that comes a share of the layer's input and output, which leaves the cache room for rings.
constexpr std::int64_t kTensorShare = 10;
constexpr std::int64_t kMaxBytesForTensors = 96 << 10;
// It may always be as large as a tensor of this many values.
constexpr std::int64_t kMinScratchValues = 12 << 10;

// The cost of transforming one vector of a patch's inputs, and of its sums, in multiplications.
constexpr double kInputTransformCost = 80;
constexpr double kOutputTransformCost = 110;
// Inputs are copied first for a patch that has padding, and for most partial vectors.
constexpr double kEdgeCopyCost = 80;
constexpr double kPartialVectorCost = 400;
// The estimate assumes that loads and stores overlap with multiplications, which in-order NEON
// cores hardly allow. This brings it into line with executed instructions, where a step is only
// one.
constexpr double kByLaneFloatCost = 1.5;
// The estimate is rough and the gemm method takes less memory, so that keeps the close cases.
constexpr double kMaxCostOverGemm = 0.8;

std::int32_t tap_steps(VectorFormat format, const ConvParams& p) {
  return round_up(format.steps_for(p.group_inputs), kStepMultiple);
}
std::int32_t input_vectors(VectorFormat format, const ConvParams& p) {
  return divide_up(tap_steps(format, p), format.lanes());
}
std::int32_t output_vectors(VectorFormat format, const ConvParams& p) {
  return divide_up(p.group_outputs, format.lanes());
}
std::int64_t patches_of(const ConvParams& p) {
  return capped_product(divide_up(p.y.output, kPatchRows), divide_up(p.x.output, kPatchColumns));
}

// Weights that fit in bytes are packed so, and widened as they are transformed.
VectorFormat packed_format(VectorFormat format, const ConvProblem& p) {
  const VectorFormat narrow = {format, Multiplication::byte_pairs};
  return format.multiplication == Multiplication::pairs && is_exact(narrow, p) ? narrow : format;
}

struct SizedLayout {
  MemoryLayout layout;
  std::int64_t weight_bytes;
  std::int64_t scratch_bytes;
};

SizedLayout choose_layout(VectorFormat format, const ConvProblem& p) {
  const VectorFormat packed = packed_format(format, p);
  const std::int32_t steps = tap_steps(format, p);
  const std::int32_t vectors = output_vectors(format, p);
  const auto block_bytes = [&](std::int32_t block_vectors) {
    return block_vectors == 0 ? 0
                              : packed.block_bytes(block_vectors, capped_product(p.taps(), steps));
  };
  const std::int64_t weight_bytes =
      capped_product(vectors / kBlockVectors, block_bytes(kBlockVectors)) +
      block_bytes(vectors % kBlockVectors);

  const std::int32_t step_bytes = std::min(vectors, kBlockVectors) * format.vector_bytes;
  const std::int32_t chunk_bytes =
      kPointColumns * std::min(steps, chunk_steps(format)) * step_bytes;
  const std::int64_t patch_bytes =
      kPoints * (step_bytes + capped_product(input_vectors(format, p), format.vector_bytes));
  const std::int64_t tensor_bytes = capped_product(
      p.y.output, p.x.output, p.group_inputs + std::int64_t{p.group_outputs}, p.element_bytes());
  const std::int64_t bytes_for_weights =
      std::clamp(p.spare_scratch_bytes, kUsualBytesForWeights, kMaxBytesForWeights);
  const std::int64_t budget =
      std::min(capped_product(kTaps, steps, vectors, format.vector_bytes), bytes_for_weights) +
      std::min(tensor_bytes / kTensorShare, kMaxBytesForTensors);
  const auto [unit, max_microtile] = microtile_sizes(format);
  const std::int64_t fitting = std::clamp<std::int64_t>(
      std::max(budget, kMinScratchValues * p.element_bytes()) / patch_bytes / unit * unit,
      std::min(kMinTilePatches, max_microtile), kMaxTilePatches);
  const std::int64_t patches = patches_of(p);
  const auto tile_patches =
      static_cast<std::int32_t>(std::min(fitting, round_up<std::int64_t>(patches, unit)));
  return {{.tap_steps = steps,
           .has_byte_weights = packed.multiplication == Multiplication::byte_pairs ? 1 : 0,
           .block_bytes = static_cast<std::int32_t>(block_bytes(kBlockVectors)),
           .tile_patches = tile_patches,
           .weights_bytes = chunk_bytes,
           .sums_bytes = tile_patches * kPoints * step_bytes},
          weight_bytes,
          kCacheLine + chunk_bytes + capped_product(tile_patches, patch_bytes)};
}

bool suits_axis(const WindowAxis& axis) {
  return axis.filter == kFilterSize && axis.stride == 1 && axis.dilation == 1;
}

// Both costs are counted in multiplications of vectors.
double cost_of_gemm(VectorFormat format, const ConvProblem& p) {
  // By splitting a block or merging pixels, it can often use the idle half of a vector.
  const bool fills_halves =
      output_vectors(format, p) <= 2 && (gemm::may_split(format, 1) || is_8bit(p.type));
  const std::int32_t lanes = round_up(p.group_outputs, format.lanes() / (fills_halves ? 2 : 1));
  // Where bytes can be multiplied as they are, it does so in three instructions for every four.
  const double step_cost =
      is_8bit(p.type) && format.byte_instruction == ByteInstruction::widening ? 0.75 : 1;
  return step_cost * lanes / format.lanes() * p.y.output * p.x.output * kTaps *
         format.steps_for(p.group_inputs);
}

double cost_of_winograd(VectorFormat format, const ConvProblem& p) {
  const MemoryLayout layout = choose_layout(format, p).layout;
  const auto patches = round_up<std::int64_t>(patches_of(p), microtile_sizes(format).unit);
  const auto tiles = divide_up<std::int64_t>(patches, layout.tile_patches);
  const double vectors = output_vectors(format, p);
  const double products = vectors * kPoints * layout.tap_steps *
                          static_cast<double>(patches + tiles * kWeightTransformPatches);
  const bool has_partial_vector =
      p.group_inputs % (format.lanes() * format.products_per_lane()) != 0;
  const double transforms = kInputTransformCost * input_vectors(format, p) +
                            kOutputTransformCost * vectors +
                            (has_partial_vector && !may_overread(p) ? kPartialVectorCost : 0);
  const std::int64_t edge_patches =
      std::min(patches, 2 * (std::int64_t{p.y.output} / kPatchRows + p.x.output / kPatchColumns));
  const double copies =
      kEdgeCopyCost * input_vectors(format, p) * static_cast<double>(edge_patches);
  const double cost = products + transforms * static_cast<double>(patches) + copies;
  return format.multiplies_by_lane && is_float(p.type) ? cost * kByLaneFloatCost : cost;
}

}  // namespace

bool accepts(VectorFormat format, const ConvProblem& problem) {
  const ConvProblem& p = problem;
  if (!suits_axis(p.y) || !suits_axis(p.x) || p.groups > 1 || p.layout != Layout::nhwc ||
      p.prefers_memory) {
    return false;
  }
  const bool is_right = format.multiplication == Multiplication::floats
                            ? p.type == DType::float32
                            : is_8bit(p.type) && sum_bound(p) < kSumLimit;
  return is_right && cost_of_winograd(format, p) < kMaxCostOverGemm * cost_of_gemm(format, p);
}

KernelNeeds needs(VectorFormat format, const ConvProblem& problem) {
  const SizedLayout sized = choose_layout(format, problem);
  Domain domain = {problem.images, problem.y.output, divide_up(problem.x.output, kPatchColumns),
                   divide_up(output_vectors(format, problem), kBlockVectors)};
  // Threads that split the rows each transform all the weights, and threads that split the blocks
  // each transform all the inputs.
  if (patches_of(problem) <= 2 * sized.layout.tile_patches && domain.blocks >= 4) {
    domain.split = Domain::Axis::blocks;
  } else {
    domain.granule = kPatchRows;
  }
  return {.params_bytes = sizeof sized.layout,
          .weight_bytes = sized.weight_bytes,
          .scratch_bytes = sized.scratch_bytes,
          .domain = domain};
}

void write_params(VectorFormat format, const ConvProblem& problem, std::byte* params) {
  store(params, 0, choose_layout(format, problem).layout);
}

void pack(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
          std::byte* data) {
  const MemoryLayout layout = choose_layout(format, problem).layout;
  const std::int32_t block_channels = kBlockVectors * format.lanes();
  for (std::int32_t first = 0; first < problem.group_outputs; first += block_channels) {
    const std::int32_t channels = std::min(block_channels, problem.group_outputs - first);
    BlockWriter writer(packed_format(format, problem), divide_up(channels, format.lanes()), problem,
                       weights, data + std::ptrdiff_t{first / block_channels} * layout.block_bytes);
    for (std::int32_t i = 0; i < channels; ++i) writer.add_lane(first + i);
    writer.place_interleaved_taps();
    writer.finish();
  }
}

}  // namespace plumb::winograd
