#include "kernels/vector/planar/packer.h"

#include <algorithm>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"
#include "kernels/vector/gemm/layout.h"

namespace plumb::planar {
namespace {

// A cache tile's planes and results should stay in the first-level cache.
constexpr std::int64_t kMaxScratchBytes = 30 << 10;

// A layer with a longer window or stride than this is the gemm method's, whatever else its shape
// is.
constexpr std::int32_t kMaxTerms = 512;

std::int32_t run_bytes(const ConvParams& p) { return p.x.filter * p.group_inputs; }

Gather choose_gather(VectorFormat format, const ConvParams& p) {
  const std::int32_t reach =
      (format.lanes() - 1) * run_pitch(p) + round_up(run_bytes(p), kQuadBytes);
  if (reach <= (run_pitch(p) % 2 == 0 ? 2 : 1) * format.vector_bytes) return Gather::compact;
  const bool are_adjacent = run_pitch(p) == kPieceBytes && run_bytes(p) % kPieceBytes == 0;
  return are_adjacent ? Gather::adjacent : Gather::pieces;
}

std::int32_t halo_rows(const ConvParams& p) { return (p.y.filter - 1) / p.y.stride; }

// What the gemm method would take, and what the model has to spare. A plan for memory has none, and
// leaves room for the rounding of the planes instead.
std::int32_t scratch_budget(VectorFormat format, const ConvProblem& p) {
  const std::int64_t usual = gemm::choose_layout(format, p).scratch_bytes;
  const std::int64_t budget = p.prefers_memory ? usual - usual / 16 : usual + p.spare_scratch_bytes;
  return static_cast<std::int32_t>(std::min(budget, kMaxScratchBytes));
}

struct SizedLayout {
  MemoryLayout layout;
  std::int64_t scratch_bytes;
};

// The tile_size is not positive if no cache tile fits.
SizedLayout choose_layout(VectorFormat format, const ConvProblem& p) {
  const std::int32_t quads = divide_up(run_bytes(p), kQuadBytes);
  MemoryLayout layout = {.joins_rows = can_join_rows(p) ? 1 : 0,
                         .phases = std::min(p.y.stride, p.y.filter),
                         .run_quads = quads,
                         .gather = choose_gather(format, p),
                         .last_quad_ones = 0x01010101U >> 8 * (quads * kQuadBytes - run_bytes(p)),
                         .weight_offset = weight_offset(format, p),
                         .block_bytes = static_cast<std::int32_t>(
                             packed_format(format).block_bytes(1, p.y.filter * quads))};

  if (layout.gather == Gather::pieces) {
    layout.edge_bytes = round_up(reach_of_pieces(format.lanes(), p, layout), kCacheLine);
  }

  // The corrections and the results are like some more planes, which have no halo.
  const std::int32_t planes = layout.phases * quads;
  const std::int32_t later_planes = (layout.weight_offset != 0 ? 1 : 0) + kPieceBlocks;
  const std::int32_t room = scratch_budget(format, p) - layout.edge_bytes - planes * kCacheLine;
  const std::int32_t microtile = kMicrotileGroups * format.lanes();
  std::int32_t pixels = 0;
  std::int32_t staged = 0;
  if (layout.joins_rows != 0) {
    const std::int32_t fitting = room / kQuadBytes / (planes + later_planes) / microtile;
    layout.tile_size = std::min(fitting, divide_up(p.y.output * p.x.output, microtile)) * microtile;
    pixels = staged = layout.tile_size;
  } else {
    const std::int32_t fitting = room / kQuadBytes / p.x.output - planes * halo_rows(p);
    layout.tile_size = std::clamp(fitting / (planes + later_planes), 0, p.y.output);
    if (layout.tile_size == 0) return {layout, 0};
    pixels = round_up(layout.tile_size * p.x.output, microtile / 2);
    // A row's last group is stored whole. A last microtile may load from the next plane, or from
    // what follows them, for lanes that it does not store.
    staged =
        (layout.tile_size + halo_rows(p) - 1) * p.x.output + round_up(p.x.output, format.lanes());
  }
  // An odd number of lines spreads the planes over the sets of the cache.
  layout.plane_bytes = (divide_up(staged * kQuadBytes, kCacheLine) | 1) * kCacheLine;
  layout.corrections_bytes = layout.weight_offset != 0 ? pixels * kQuadBytes : 0;
  return {layout, kCacheLine + layout.edge_bytes + planes * layout.plane_bytes +
                      later_planes * pixels * kQuadBytes};
}

// Both estimates are for one output pixel, in multiplications of vectors.
double cost_of_gemm(VectorFormat format, const ConvProblem& p) {
  constexpr double kLoneVectorStepCost = 1.35;  // Such a block waits for its loads.
  constexpr double kSplitStepCost = 1.15;
  constexpr double kRequantizingCost = 2.6;  // For each vector.
  constexpr double kListingCost = 2.5;
  constexpr double kStagedVectorCost = 5;
  constexpr double kStagedRowCost = 90;
  constexpr double kSkippingCost = 4;  // Where the stride is wider than the filter.
  constexpr std::int32_t kMinSplitSteps = 20;

  const std::int32_t steps = p.y.filter * format.steps_for(run_bytes(p));
  const std::int32_t vectors = divide_up(p.group_outputs, format.lanes());
  const bool is_split = gemm::may_split(format, vectors) && steps >= kMinSplitSteps;
  const double filled = is_split ? divide_up(2 * p.group_outputs, format.lanes()) / 2.0 : vectors;
  const double step_cost = is_split ? kSplitStepCost : vectors == 1 ? kLoneVectorStepCost : 1;
  const double staged_rows = std::min(p.y.stride, p.y.filter);
  return filled * steps * step_cost + vectors * kRequantizingCost + kListingCost +
         kStagedVectorCost * staged_rows * run_pitch(p) / format.vector_bytes +
         (can_join_rows(p) ? 0 : kStagedRowCost * staged_rows / p.x.output) +
         (p.x.stride > p.x.filter ? kSkippingCost : 0);
}

double cost_of_planar(VectorFormat format, const ConvProblem& p, const MemoryLayout& layout) {
  // These are for a whole group.
  constexpr double kRequantizingCost = 3;  // For each channel.
  constexpr double kQuadCost = 4.5;
  const double pieces_quad_cost = p.x.padded() ? 14 : 9.5;  // Padding is copied first.
  constexpr double kDensePieceCost = 8;
  constexpr double kPieceCost = 22;
  constexpr double kCallCost = 60;

  const double products = round_up(p.group_outputs, kBlockChannels) *
                          (p.y.filter * layout.run_quads + kRequantizingCost);
  const double stores = p.output.column <= kPieceBytes && kPieceBytes % p.output.column == 0
                            ? kDensePieceCost
                            : kPieceCost * divide_up(p.group_outputs, kPieceBytes);
  double gathers = layout.phases * (layout.gather == Gather::pieces
                                        ? pieces_quad_cost * round_up(layout.run_quads, kPieceQuads)
                                        : kQuadCost * layout.run_quads);
  std::int32_t pixels = std::min(layout.tile_size, p.y.output * p.x.output);
  std::int32_t calls = 2 + divide_up(p.group_outputs, kBlockChannels);
  if (layout.joins_rows == 0) {
    const std::int32_t groups = divide_up(p.x.output, format.lanes());
    gathers *= (1 + static_cast<double>(halo_rows(p)) / layout.tile_size) * groups *
               format.lanes() / p.x.output;
    pixels = layout.tile_size * p.x.output;
    calls += layout.phases * std::min(groups, layout.tile_size + 2);
  }
  // Each cache tile also makes some calls, and its last microtile computes half a group too many.
  return (products + stores + gathers) / format.lanes() +
         (kCallCost * calls + products / 2) / pixels;
}

}  // namespace

bool accepts(VectorFormat format, const ConvProblem& p) {
  if (!is_8bit(p.type) || p.output_kind != ConvOutput::activations || p.groups != 1 ||
      p.layout != Layout::nhwc || p.filter_zero_points.min != p.filter_zero_points.max) {
    return false;
  }
  // Runs must be adjacent bytes, and the output pixels of a cache tile evenly spaced.
  if (p.x.extent() != p.x.filter || p.y.extent() != p.y.filter ||
      p.input.column != p.group_inputs || p.output.row != p.x.output * p.output.column ||
      p.terms() > kMaxTerms || p.y.stride > kMaxTerms ||
      capped_product(p.x.stride, p.input.column) > kMaxTerms) {
    return false;
  }
  const auto [layout, scratch_bytes] = choose_layout(format, p);
  if (p.prefers_memory && scratch_bytes > gemm::choose_layout(format, p).scratch_bytes)
    return false;
  return layout.tile_size > 0 && cost_of_planar(format, p, layout) < cost_of_gemm(format, p);
}

KernelNeeds needs(VectorFormat format, const ConvProblem& p) {
  const auto [layout, scratch_bytes] = choose_layout(format, p);
  return {
      .params_bytes = static_cast<std::int64_t>(sizeof layout + p.y.filter * sizeof(std::int32_t)),
      .weight_bytes =
          capped_product(divide_up(p.group_outputs, kBlockChannels), layout.block_bytes),
      .scratch_bytes = scratch_bytes,
      .domain = {.images = p.images, .rows = p.y.output}};
}

void write_params(VectorFormat format, const ConvProblem& p, std::byte* params) {
  const MemoryLayout layout = choose_layout(format, p).layout;
  store(params, 0, layout);
  for (std::int32_t ky = 0; ky < p.y.filter; ++ky) {
    const std::int32_t plane = ky % p.y.stride * layout.run_quads;
    store<std::int32_t>(params + sizeof layout, ky,
                        plane * layout.plane_bytes + ky / p.y.stride * p.x.output * kQuadBytes);
  }
}

void pack(VectorFormat format, const ConvProblem& p, const ConvWeights& weights, std::byte* data) {
  const MemoryLayout layout = choose_layout(format, p).layout;
  for (std::int32_t first = 0; first < p.group_outputs; first += kBlockChannels) {
    BlockWriter writer(packed_format(format), 1, p, weights, data);
    writer.allow_chained_formula();
    const std::int32_t end = std::min(first + kBlockChannels, p.group_outputs);
    for (std::int32_t channel = first; channel < end; ++channel) writer.add_lane(channel);
    for (std::int32_t ky = 0; ky < p.y.filter; ++ky) {
      writer.place_run(ky * layout.run_quads, ky, {0, p.x.filter}, layout.weight_offset);
    }
    writer.finish();
    data += layout.block_bytes;
  }
}

}  // namespace plumb::planar
