#include "kernels/vector/gemm/layout.h"

#include <algorithm>

#include "core/bytes.h"

namespace plumb::gemm {
namespace {

// A cache tile's inputs and outputs should share the first-level cache with a block of weights. But
// all the weights are read once for each cache tile, so where they are larger than this, the tile
// grows with them, up to a size that suits the second level.
constexpr std::int64_t kMinTileBytes = 16 << 10;
constexpr std::int64_t kMaxTileBytes = 192 << 10;

// A cache tile may take twice its bytes to reach this many pixels, so that loading a block of
// weights serves several microtiles even where pixels are large.
constexpr std::int64_t kMinTilePixels = 48;

// A plan for memory calls a kernel on so many rows, and scratch for more would lie idle.
constexpr std::int32_t kMemoryTileRows = 4;

// The way to stage is chosen before the size of a cache tile is known, for a tile of this size.
constexpr Size2D kTypicalTile = {4, 64};

// Starting the copy of a piece of a row is taken to cost as much as moving this many vectors.
constexpr std::int32_t kVectorsPerCopyStart = 8;

// The lists in scratch go on past the last pixel: by a microtile that may hang over it, and by the
// rest of the last vector of addresses that is stored.
constexpr std::int32_t kSpareListEntries = 2 * kMaxMicrotilePixels;

// One cache line lets the scratch be aligned. The others let loops store and load whole vectors at
// the end of the staged inputs.
constexpr std::int64_t kSpareScratchBytes = std::int64_t{3} * kCacheLine;

// `start_cost` is what starting a copy costs, in positions.
StagedAxis choose_staging(const WindowAxis& axis, std::int32_t typical_outputs,
                          std::int32_t start_cost = 0) {
  const std::int32_t outputs = std::min(axis.output, typical_outputs);
  const StagedAxis dense = {
      .output_spacing = axis.stride, .tap_spacing = axis.dilation, .copies_taps = 0};
  const StagedAxis per_tap = {.output_spacing = axis.filter, .tap_spacing = 1, .copies_taps = 1};
  const std::int64_t per_tap_cost = per_tap.positions(outputs, axis.filter) * (1 + start_cost);
  return per_tap_cost < dense.positions(outputs, axis.filter) ? per_tap : dense;
}

// The largest count up to `max` for which `fits`, or 1.
template <class Fits>
std::int32_t largest_fitting(std::int32_t max, const Fits& fits) {
  std::int32_t min = 1;
  while (min < max) {
    const std::int32_t middle = max - (max - min) / 2;
    if (fits(middle)) {
      min = middle;
    } else {
      max = middle - 1;
    }
  }
  return min;
}

// A block of one vector loads more than it multiplies, so blocks of three are taken where the usual
// size would end in one and they do not.
std::int32_t choose_block_vectors(VectorFormat format, std::int32_t vectors) {
  // That leaves room for the sums of six pixels, the weights and the operands.
  const std::int32_t usual = format.registers / 8;
  const bool three_is_better =
      max_block_vectors(format) >= 3 && vectors % usual == 1 && vectors % 3 != 1;
  return three_is_better ? 3 : usual;
}

// Returns the size of the packed weights.
std::int64_t lay_out_weights(VectorFormat format, const ConvProblem& p, MemoryLayout& layout) {
  const bool adjacent_taps = layout.x.tap_spacing == 1;
  layout.run_values = p.group_inputs * (adjacent_taps ? p.x.filter : 1);
  layout.run_steps = format.steps_for(layout.run_values);
  layout.steps = p.terms() / layout.run_values * layout.run_steps;
  layout.weight_offset = weight_offset(format, p);

  const std::int32_t vectors = divide_up(p.group_outputs, format.lanes());
  const std::int32_t full = choose_block_vectors(format, vectors);
  layout.block_channels = full * format.lanes();
  layout.group_blocks = divide_up(vectors, full);
  const std::int64_t block_bytes = format.block_bytes(full, layout.steps);
  const std::int64_t group_bytes =
      capped_product(layout.group_blocks - 1, block_bytes) +
      format.block_bytes(vectors - (layout.group_blocks - 1) * full, layout.steps);
  layout.block_bytes = static_cast<std::int32_t>(block_bytes);
  layout.group_bytes = static_cast<std::int32_t>(group_bytes);
  return capped_product(p.groups, group_bytes);
}

// Takes the widest cache tile that fits, and then the tallest. Returns the size of the scratch.
std::int64_t lay_out_scratch(VectorFormat format, const ConvProblem& p, std::int64_t weight_bytes,
                             MemoryLayout& layout) {
  StagedAxis& y = layout.y;
  StagedAxis& x = layout.x;
  const auto row_bytes = [&](std::int32_t columns) {
    return capped_product(x.positions(columns, p.x.filter), p.group_inputs, format.operand_bytes());
  };
  const auto staged_bytes = [&](std::int32_t rows, std::int32_t columns) {
    return capped_product(y.positions(rows, p.y.filter), row_bytes(columns));
  };
  const std::int64_t result_bytes =
      std::min(p.group_outputs, layout.block_channels) * p.element_bytes();
  const std::int64_t budget =
      p.prefers_memory ? kMinTileBytes : std::clamp(weight_bytes, kMinTileBytes, kMaxTileBytes);
  const auto fits = [&](std::int32_t rows, std::int32_t columns) {
    const std::int64_t pixels = std::int64_t{rows} * columns;
    // Where windows do not overlap, a small tile stages nothing twice.
    if (p.prefers_memory && p.taps() == 1 && pixels > kColumnMultiple) return false;
    if (p.prefers_memory && rows > kMemoryTileRows && pixels > 2 * kMinTilePixels) return false;
    const std::int64_t bytes =
        staged_bytes(rows, columns) + pixels * (result_bytes + 2 * std::int64_t{kAddressBytes});
    return bytes <= budget || (pixels <= kMinTilePixels && bytes <= 2 * budget);
  };
  const std::int32_t width = p.x.output * (layout.joins_rows != 0 ? p.y.output : 1);
  x.tile_outputs = largest_fitting(width, [&](std::int32_t columns) { return fits(1, columns); });
  if (x.tile_outputs < width && x.tile_outputs > kColumnMultiple) {
    x.tile_outputs -= x.tile_outputs % kColumnMultiple;
  }
  y.tile_outputs = largest_fitting(layout.joins_rows != 0 ? 1 : p.y.output,
                                   [&](std::int32_t rows) { return fits(rows, x.tile_outputs); });

  const std::int32_t entries =
      round_up(y.tile_outputs * x.tile_outputs + kSpareListEntries, kCacheLine / kAddressBytes);
  layout.list_bytes = entries * kAddressBytes;
  if (p.layout == Layout::nchw) {
    layout.results_bytes = static_cast<std::int32_t>(round_up(entries * result_bytes, kCacheLine));
  }
  layout.staged_row_bytes = static_cast<std::int32_t>(row_bytes(x.tile_outputs));
  return 3 * std::int64_t{layout.list_bytes} + layout.results_bytes + kSpareScratchBytes +
         (layout.is_staged != 0 ? staged_bytes(y.tile_outputs, x.tile_outputs) : 0);
}

// Whether a pixel's stored inputs are already whole steps of operands.
bool multiplies_as_stored(VectorFormat format, const ConvProblem& p) {
  if (format.multiplication == Multiplication::wide_pairs) return p.group_inputs % 2 == 0;
  if (format.multiplication != Multiplication::quads)
    return format.multiplies_stored_floats(p.type);
  return quad_input_offset(format, p) == 0 &&
         format.steps_for(p.group_inputs) * format.products_per_lane() == p.group_inputs &&
         weight_offset(format, p) == 0;
}

// An estimate of the time for one pixel that is merged from `count`, in half cycles.
std::int64_t merged_pixel_cost(VectorFormat format, const ConvProblem& p, std::int32_t count) {
  constexpr std::int64_t kListingCost = 4;       // For the pixel's two addresses.
  constexpr std::int64_t kStepCost = 2;          // For each vector.
  constexpr std::int64_t kRequantizingCost = 9;  // Likewise.
  const std::int64_t run_values =
      ((count - 1) * std::int64_t{p.x.stride} + p.x.filter) * p.group_inputs;
  const std::int64_t steps = p.y.filter * divide_up(run_values, format.products_per_lane());
  const std::int32_t vectors = divide_up(count * p.group_outputs, format.lanes());
  return kListingCost + vectors * (kStepCost * steps + kRequantizingCost);
}

std::int32_t choose_merged_pixels(VectorFormat format, const ConvProblem& p) {
  // With a stride of more filters than this, a merged filter would be nearly all zeros.
  constexpr std::int32_t kMaxStrideInFilters = 4;
  // Channels that fill more vectors than this waste little of them.
  constexpr std::int32_t kMaxMergedVectors = 3;
  // Merging enlarges the weights, so it must save more than a ninth of the time.
  constexpr std::int64_t kSavedShare = 9;

  // Floats are never merged, since a zero weight times an infinite input would give NaN.
  if (is_float(p.type) || p.groups > 1 || p.layout != Layout::nhwc || p.x.extent() > p.x.filter ||
      p.x.stride > kMaxStrideInFilters * p.x.filter ||
      p.output.column != p.group_outputs * p.element_bytes()) {
    return 1;
  }
  std::int32_t best = 1;
  for (std::int32_t count = 2; count <= kMaxMergedVectors * format.lanes() / p.group_outputs;
       ++count) {
    if (p.x.output % count != 0) continue;
    // Both are the costs of count * best pixels.
    const std::int64_t cost = merged_pixel_cost(format, p, count) * best;
    const std::int64_t best_cost = merged_pixel_cost(format, p, best) * count;
    if ((best_cost - cost) * kSavedShare > best_cost) best = count;
  }
  return best;
}

}  // namespace

SizedLayout choose_layout(VectorFormat format, ConvProblem p) {
  const std::int32_t merged_pixels = choose_merged_pixels(format, p);
  merge_pixels(p, merged_pixels);
  const std::int32_t pixels_per_copy_start =
      kVectorsPerCopyStart * format.vector_bytes / format.operand_bytes() / p.group_inputs;
  const bool reads_in_place = multiplies_as_stored(format, p) && p.layout == Layout::nhwc &&
                              p.taps() == 1 && !p.y.padded() && !p.x.padded();
  MemoryLayout layout = {.y = choose_staging(p.y, kTypicalTile.height),
                         .x = choose_staging(p.x, kTypicalTile.width, pixels_per_copy_start),
                         .merged_pixels = merged_pixels,
                         .is_staged = reads_in_place ? 0 : 1,
                         .joins_rows = can_join_rows(p) ? 1 : 0};
  const std::int64_t weight_bytes = lay_out_weights(format, p, layout);
  const std::int64_t scratch_bytes = lay_out_scratch(format, p, weight_bytes / p.groups, layout);
  return {p, layout, weight_bytes, scratch_bytes};
}

}  // namespace plumb::gemm
