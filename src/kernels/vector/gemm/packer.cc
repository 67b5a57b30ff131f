#include "kernels/vector/gemm/packer.h"

#include <algorithm>
#include <cstring>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"

namespace plumb {
namespace {

// A band's input and output share the first-level cache. Weights that are larger than that are read
// once per band, so their bands grow to suit the second level.
constexpr std::int64_t kLeastBandBytes = 16 << 10;
constexpr std::int64_t kMostBandBytes = 192 << 10;
constexpr std::int64_t kLeastBandPixels = 48;
constexpr std::int32_t kListEntryBytes = 8;

// Past this, widening weights on each load costs more than their smaller size saves.
constexpr std::int64_t kMostPixelsForBytePairs = 64;

// With fewer, sdot executes fewer instructions than smmla.
constexpr std::int32_t kLeastMatrixTerms = 24;

// A wide stride or dilation skips so many inputs that copying each tap is less work.
// Starting a copy costs as much as `start_cost` positions.
StagedAxis choose_staging(const WindowAxis& axis, std::int32_t typical_outputs,
                          std::int32_t start_cost = 0) {
  const std::int32_t outputs = std::min(axis.output, typical_outputs);
  const StagedAxis dense = {axis.stride, axis.dilation, 0, 1};
  const StagedAxis per_tap = {axis.filter, 1, 1, 1};
  return per_tap.positions(outputs, axis.filter) * (1 + start_cost) <
                 dense.positions(outputs, axis.filter)
             ? per_tap
             : dense;
}

// The largest count up to `most` for which `fits`, or 1.
template <class Fits>
std::int32_t largest_fitting(std::int32_t most, const Fits& fits) {
  std::int32_t least = 1;
  while (least < most) {
    const std::int32_t middle = most - (most - least) / 2;
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

struct GemmLayout {
  ConvProblem merged;
  GemmPlan plan;
  std::int64_t data_bytes;
  std::int64_t scratch_bytes;
};

// A last block of one vector loads more than it multiplies, so it is avoided where that is free.
std::int32_t choose_block_vectors(VectorFormat format, std::int32_t vectors) {
  const std::int32_t usual = format.registers / 8;
  const bool three_is_better =
      gemm_most_vectors(format) >= 3 && vectors % usual == 1 && vectors % 3 != 1;
  return three_is_better ? 3 : usual;
}

// Returns the bytes of packed data.
std::int64_t plan_weights(VectorFormat format, const ConvProblem& p, GemmPlan& plan) {
  const bool adjacent_taps = plan.x.tap_step == 1;
  plan.run_values = p.group_inputs * (adjacent_taps ? p.x.filter : 1);
  plan.run_steps = format.steps_for(plan.run_values);
  plan.steps = p.terms() / plan.run_values * plan.run_steps;
  plan.weight_offset = weight_offset(format, p);

  const std::int32_t vectors = divide_up(p.group_outputs, format.lanes());
  const std::int32_t full = choose_block_vectors(format, vectors);
  plan.block_channels = full * format.lanes();
  plan.group_blocks = divide_up(vectors, full);
  const std::int64_t block_bytes = format.block_bytes(full, plan.steps);
  const std::int64_t group_bytes =
      capped_product(plan.group_blocks - 1, block_bytes) +
      format.block_bytes(vectors - (plan.group_blocks - 1) * full, plan.steps);
  const std::int64_t blocks_offset =
      round_up(std::int64_t{sizeof plan} + std::int64_t{plan.steps} * 4, kCacheLine);
  plan.block_bytes = static_cast<std::int32_t>(block_bytes);
  plan.group_bytes = static_cast<std::int32_t>(group_bytes);
  plan.blocks_offset = static_cast<std::int32_t>(blocks_offset);
  return blocks_offset + capped_product(p.groups, group_bytes);
}

// Returns the bytes of scratch.
std::int64_t plan_bands(VectorFormat format, const ConvProblem& p, std::int64_t weight_bytes,
                        GemmPlan& plan) {
  const auto row_bytes = [&](std::int32_t columns) {
    return capped_product(plan.x.positions(columns, p.x.filter), p.group_inputs,
                          format.operand_bytes());
  };
  const auto staged_bytes = [&](std::int32_t rows, std::int32_t columns) {
    return capped_product(plan.y.positions(rows, p.y.filter), row_bytes(columns));
  };
  const std::int64_t result_bytes =
      std::min(p.group_outputs, plan.block_channels) * p.element_bytes();
  const std::int64_t budget = p.prefers_memory
                                  ? kLeastBandBytes
                                  : std::clamp(weight_bytes, kLeastBandBytes, kMostBandBytes);
  const auto fits = [&](std::int32_t rows, std::int32_t columns) {
    const std::int64_t pixels = std::int64_t{rows} * columns;
    const std::int64_t bytes =
        staged_bytes(rows, columns) + pixels * (result_bytes + 2 * std::int64_t{kListEntryBytes});
    return bytes <= budget || (pixels <= kLeastBandPixels && bytes <= 2 * budget);
  };
  const std::int32_t width = p.x.output * (plan.joins_rows != 0 ? p.y.output : 1);
  plan.x.band = largest_fitting(width, [&](std::int32_t columns) { return fits(1, columns); });
  if (plan.x.band < width && plan.x.band > GemmPlan::kColumnGranule) {
    plan.x.band -= plan.x.band % GemmPlan::kColumnGranule;
  }
  plan.y.band = largest_fitting(plan.joins_rows != 0 ? 1 : p.y.output,
                                [&](std::int32_t rows) { return fits(rows, plan.x.band); });

  const std::int32_t entries = round_up(plan.y.band * plan.x.band + GemmPlan::kListSlack, 8);
  plan.list_bytes = entries * kListEntryBytes;
  if (p.layout == Layout::nchw) {
    plan.results_bytes = static_cast<std::int32_t>(round_up(entries * result_bytes, kCacheLine));
  }
  plan.staged_row_bytes = static_cast<std::int32_t>(row_bytes(plan.x.band));
  // Room to align, and for staging to write whole vectors.
  return 3 * std::int64_t{plan.list_bytes} + plan.results_bytes + 3 * std::int64_t{kCacheLine} +
         (plan.staged != 0 ? staged_bytes(plan.y.band, plan.x.band) : 0);
}

// Whether a pixel's stored inputs are whole steps of operands.
bool multiplies_as_stored(VectorFormat format, const ConvProblem& p) {
  if (format.scheme != Scheme::quads) return p.type == DType::float32;
  return quad_input_offset(format, p) == 0 &&
         format.steps_for(p.group_inputs) * format.group() == p.group_inputs &&
         weight_offset(format, p) == 0;
}

// Floats are not merged, as a zero weight would still spread an infinity.
std::int32_t choose_merged_pixels(VectorFormat format, const ConvProblem& p) {
  if (is_float(p.type) || p.groups > 1 || p.layout != Layout::nhwc || p.x.extent() > p.x.filter ||
      p.x.stride > 4 * p.x.filter || p.output.column != p.group_outputs * p.element_bytes()) {
    return 1;
  }
  // In half cycles: a pixel's lists, and each vector's products and requantization.
  const auto cost = [&](std::int32_t count) {
    const std::int64_t values =
        ((count - 1) * std::int64_t{p.x.stride} + p.x.filter) * p.group_inputs;
    const std::int64_t steps = p.y.filter * divide_up(values, format.group());
    return 4 + divide_up(count * p.group_outputs, format.lanes()) * (2 * steps + 9);
  };
  std::int32_t best = 1;
  for (std::int32_t count = 2; count <= 3 * format.lanes() / p.group_outputs; ++count) {
    if (p.x.output % count == 0 && cost(count) * best * 9 < cost(best) * count * 8) best = count;
  }
  return best;
}

GemmLayout lay_out_gemm(VectorFormat format, ConvProblem p) {
  const std::int32_t merged_pixels = choose_merged_pixels(format, p);
  merge_pixels(p, merged_pixels);
  GemmLayout layout = {
      p,
      {choose_staging(p.y, 4),
       choose_staging(p.x, 64, 8 * format.vector_bytes / format.operand_bytes() / p.group_inputs),
       merged_pixels},
      0,
      0};
  const bool in_place = multiplies_as_stored(format, p) && p.layout == Layout::nhwc &&
                        p.taps() == 1 && !p.y.padded() && !p.x.padded();
  layout.plan.staged = in_place ? 0 : 1;
  const auto is_identity = [](const WindowAxis& axis) {
    return axis.filter == 1 && axis.stride == 1 && !axis.padded();
  };
  const bool dense_rows =
      p.input.row == p.x.input * p.input.column && p.output.row == p.x.output * p.output.column;
  layout.plan.joins_rows = is_identity(p.y) && is_identity(p.x) && dense_rows ? 1 : 0;
  layout.data_bytes = plan_weights(format, p, layout.plan);
  layout.scratch_bytes = plan_bands(format, p, layout.data_bytes / p.groups, layout.plan);
  return layout;
}

// smmla multiplies two pixels, and its sums must be reordered before and after.
bool suits_matrices(const ConvParams& p) {
  const std::int32_t run = p.group_inputs * (p.x.dilation == 1 ? p.x.filter : 1);
  return p.y.output * p.x.output > 1 && run > 4 && p.terms() >= kLeastMatrixTerms;
}

// Calls visit(first step, filter row, filter columns) for each run of a window.
template <class Visit>
void for_each_run(const ConvParams& p, const GemmPlan& plan, const Visit& visit) {
  const std::int32_t run_taps = plan.run_values / p.group_inputs;
  std::int32_t step = 0;
  for (std::int32_t ky = 0; ky < p.y.filter; ++ky) {
    for (std::int32_t kx = 0; kx < p.x.filter; kx += run_taps, step += plan.run_steps) {
      visit(step, ky, Range{kx, kx + run_taps});
    }
  }
}

// Rewrites a finished block, if folding it saves more products than it adds work.
void fold_block(VectorFormat format, const ConvParams& p, const GemmPlan& plan,
                std::int32_t channels, std::byte* block) {
  const std::int32_t vectors = divide_up(channels, format.lanes());
  const std::int32_t lanes = (2 * vectors - 1) * format.lanes();
  if (!may_fold(format, vectors) || 2 * channels > lanes || plan.run_steps % 2 != 0 ||
      plan.steps < 10 * vectors || capped_product(p.y.output, p.x.output) < 32 ||
      load<Rescaling>(block) == Rescaling::general) {
    return;
  }
  store(block + GemmPlan::kFoldedOffset, 0, true);
  std::byte* const weights = block + format.weights_offset(vectors);
  const std::ptrdiff_t step_words = vectors * format.lanes();
  for (std::ptrdiff_t pair = 0; pair < plan.steps / 2; ++pair) {
    std::uint32_t words[BlockWriter::kMaxLanes];
    std::memcpy(words, weights + pair * 2 * step_words * 4, 2 * step_words * 4);
    for (std::int32_t lane = 0; lane < lanes; ++lane) {
      store(weights, pair * lanes + lane, words[lane % 2 * step_words + lane / 2]);
    }
  }
}

}  // namespace

bool gemm_accepts(VectorFormat format, const ConvProblem& problem) {
  if (format.target == Target::neon_i8mm && !suits_matrices(problem)) return false;
  if (format.scheme == Scheme::quads) {
    // The kernel takes back one offset for all channels.
    return is_8bit(problem.type) &&
           problem.filter_zero_points.min == problem.filter_zero_points.max;
  }
  if (format.scheme == Scheme::byte_pairs &&
      capped_product(problem.images, problem.y.output, problem.x.output) >
          kMostPixelsForBytePairs) {
    return false;
  }
  return suits(format, problem);
}

KernelNeeds gemm_needs(VectorFormat format, const ConvProblem& problem) {
  const GemmLayout layout = lay_out_gemm(format, problem);
  const Domain domain = {problem.images, problem.y.output, layout.merged.x.output,
                         problem.groups * layout.plan.group_blocks};
  // Threads that split the rows each read all the weights; those that split the blocks, all the
  // input.
  const bool mostly_weights =
      problem.group_outputs > capped_product(4, domain.rows, domain.columns);
  return {layout.data_bytes, layout.scratch_bytes,
          split_domain(domain, mostly_weights ? Domain::Axis::blocks : Domain::Axis::rows, 24)};
}

void pack_gemm(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
               std::byte* data) {
  const GemmLayout layout = lay_out_gemm(format, problem);
  const GemmPlan& plan = layout.plan;
  const ConvParams& merged = layout.merged;
  store(data, 0, plan);
  for_each_run(merged, plan, [&](std::int32_t step, std::int32_t ky, Range columns) {
    const std::int32_t start =
        ky * plan.y.tap_step * plan.staged_row_bytes +
        columns.begin * plan.x.tap_step * problem.group_inputs * format.operand_bytes();
    for (std::int32_t i = 0; i < plan.run_steps; ++i) {
      store<std::int32_t>(data + sizeof plan, step + i, start + i * format.lane_bytes());
    }
  });

  const std::int32_t block_channels = plan.block_channels;
  for (std::int32_t group = 0; group < problem.groups; ++group) {
    for (std::int32_t block = 0; block < plan.group_blocks; ++block) {
      const std::int32_t first = block * block_channels;
      const std::int32_t channels = std::min(block_channels, merged.group_outputs - first);
      std::byte* const bytes =
          data + plan.blocks_offset + group * plan.group_bytes + block * plan.block_bytes;
      BlockWriter writer(format, divide_up(channels, format.lanes()), problem, weights, bytes);
      for (std::int32_t i = first; i < first + channels; ++i) {
        const std::int32_t pixel = plan.merged_pixels == 1 ? 0 : i / problem.group_outputs;
        writer.add_lane((group - pixel) * problem.group_outputs + i, pixel * problem.x.stride);
      }
      for_each_run(merged, plan, [&](std::int32_t step, std::int32_t ky, Range columns) {
        writer.place_run(step, ky, columns, plan.weight_offset);
      });
      writer.finish();
      fold_block(format, merged, plan, channels, bytes);
    }
  }
}

}  // namespace plumb
