#include "kernels/vector/depthwise/flat/layout.h"

#include <algorithm>
#include <span>

#include "core/bytes.h"
#include "core/check.h"
#include "kernels/api/phases.h"

namespace plumb::flat {
namespace {

// The converted planes of a cache tile should fit in the first-level cache. But a filter with more
// than kSmallFilterTaps reads each value so often that the second level is quick enough, and a
// larger tile spends less on its halo. So the size grows with the taps, up to the maximum.
constexpr std::int64_t kMinTileBytes = 18 << 10;
constexpr std::int64_t kMaxTileBytes = 256 << 10;
constexpr std::int64_t kSmallFilterTaps = 12;

// Splitting the columns into phases leaves gaps between a plane's pixels in the input, and a narrow
// block is slow to gather pixel by pixel. It is split only if its window is wider than this.
constexpr std::int32_t kMaxUnsplitExtent = 256;

// A cache tile that is too large gives up this share of its rows at a time.
constexpr std::int32_t kRowShrinkShare = 8;

// Room after a plane, and after the results, for the last chunk to run past the end.
constexpr std::int64_t kSpareChunks = 2;

PlaneAxis plane_axis(const WindowAxis& axis, bool splits_phases) {
  const Phases split = Phases::of(axis);
  const std::int32_t phases = splits_phases ? split.count : 1;
  const std::int32_t tap_shift = split.count / phases;
  return {.phases = phases,
          .input_spacing =
              static_cast<std::int32_t>(std::min(capped_product(phases, axis.stride), kMaxBytes)),
          .tap_period = split.stride,
          .tap_shift = tap_shift,
          .planes = std::min(split.stride, axis.filter),
          .halo = (axis.filter - 1) / split.stride * tap_shift,
          .tile_outputs = divide_up(axis.output, phases)};
}

// Starts from the whole image, and shrinks the cache tile until it fits.
void choose_cache_tile(VectorFormat format, const ConvProblem& p, BlockShape& shape) {
  // For memory, int16 in pairs takes no more values than it would in float64.
  const bool is_halved = p.prefers_memory && format.multiplication == Multiplication::wide_pairs;
  const std::int64_t max_values =
      std::clamp(kMinTileBytes * p.taps() / kSmallFilterTaps, kMinTileBytes, kMaxTileBytes) /
      format.lane_operands_bytes() / (is_halved ? 2 : 1);
  const bool is_wide = shape.width >= format.lanes();
  shape.x = plane_axis(p.x, is_wide || p.x.extent() > kMaxUnsplitExtent);
  shape.y = plane_axis(p.y, false);
  if (gathered_values(shape) > max_values) shape.y = plane_axis(p.y, true);

  std::int32_t& rows = shape.y.tile_outputs;
  std::int32_t& columns = shape.x.tile_outputs;
  // Rows of whole microtiles run fastest.
  const std::int32_t microtile_pixels =
      microtile_chunks(format) * (chunk_values(format) / shape.width);
  // What each row wastes: its halo, and its start, which costs about as much as half a microtile.
  const std::int64_t row_overhead = shape.x.halo + microtile_pixels / 2;
  while (gathered_values(shape) > max_values) {
    // Shrink the axis that loses the smaller share to its overhead.
    const bool has_rows_to_spare = rows * row_overhead > std::int64_t{columns} * shape.y.halo;
    if (rows > 1 && (has_rows_to_spare || columns <= microtile_pixels)) {
      rows -= divide_up(rows, kRowShrinkShare);
    } else if (columns > microtile_pixels) {
      columns = round_up(columns / 2, microtile_pixels);
    } else {
      break;
    }
  }
}

// Returns the size of the scratch.
std::int64_t lay_out_scratch(VectorFormat format, const ConvProblem& p, Size2D step_taps,
                             BlockShape& shape) {
  const std::int64_t chunk = chunk_values(format);
  const std::int64_t row =
      capped_product(std::int64_t{shape.x.tile_outputs} + shape.x.halo, shape.width);
  const std::int64_t rows = std::int64_t{shape.y.tile_outputs} + shape.y.halo;
  const std::int64_t plane = round_up(capped_product(rows, row), chunk) + kSpareChunks * chunk;
  const std::int64_t planes = capped_product(shape.y.planes, shape.x.planes, plane);
  // The last step may be filled up with taps beyond the filter, whose inputs are read all the same.
  const std::int64_t overhang = capped_product(step_taps.height - 1, shape.y.tap_shift, row) +
                                capped_product(step_taps.width - 1, shape.x.tap_shift, shape.width);
  const std::int64_t addresses =
      round_up((shape.y.planes * rows + shape.y.tile_outputs) * kAddressBytes, kCacheLine);
  const std::int64_t gathered = round_up((planes + overhang) * p.element_bytes(), kCacheLine);
  const std::int64_t converted =
      format.multiplies_stored_floats(p.type) ? 0 : planes * format.lane_operands_bytes();
  const std::int64_t results =
      (capped_product(shape.y.tile_outputs, row) + kSpareChunks * chunk) * p.element_bytes();
  shape.row_values = static_cast<std::int32_t>(row);
  shape.plane_values = static_cast<std::int32_t>(plane);
  shape.addresses_bytes = static_cast<std::int32_t>(addresses);
  shape.gathered_bytes = static_cast<std::int32_t>(gathered);
  shape.converted_bytes = static_cast<std::int32_t>(converted);
  return kCacheLine + addresses + gathered + converted + results;
}

// Shuffles are needed to repeat channels, and they are quicker than copies where one load reaches
// several small pixels of a strided row.
std::int32_t count_pieces(const ConvParams& p, const BlockShape& shape) {
  const std::int32_t bytes = shape.width * p.element_bytes();
  const std::int64_t stride = source_stride(p, shape);
  const bool repeats = p.group_outputs > 1 && shape.width > 1;
  const bool picks = stride != bytes && stride + bytes <= GatherPiece::kBytes;
  return repeats || picks ? divide_up(bytes, GatherPiece::kBytes) : 0;
}

// Places a shape's blocks after `offset` in the packed weights, and returns their end.
std::int64_t lay_out_blocks(VectorFormat format, const ConvProblem& p, std::int32_t steps,
                            std::int64_t offset, BlockShape& shape) {
  const VectorFormat stored = stored_format(format, shape);
  shape.pieces = count_pieces(p, shape);
  shape.pieces_bytes =
      round_up(shape.pieces * std::int32_t{sizeof(GatherPiece)}, stored.vector_bytes);
  const std::int64_t block_bytes =
      shape.pieces_bytes + stored.block_bytes(stored_vectors(shape), steps);
  const std::int64_t blocks_offset = round_up(offset, kCacheLine);
  shape.block_bytes = static_cast<std::int32_t>(block_bytes);
  shape.blocks_offset = static_cast<std::int32_t>(blocks_offset);
  return blocks_offset + capped_product(shape.blocks.size(), block_bytes);
}

// Cuts the output channels into blocks, the widest first. Returns how many shapes they have.
std::int32_t cut_channels(VectorFormat format, const ConvProblem& p, std::span<BlockShape> shapes) {
  std::int32_t count = 0;
  std::int32_t channel = 0;
  std::int32_t block = 0;
  for (std::int32_t width = chunk_values(format); channel < p.output_channels(); width /= 2) {
    const std::int32_t left = p.output_channels() - channel;
    if (width < format.lanes()) width = left;
    if (p.layout == Layout::nchw) width = 1;
    const std::int32_t blocks = left / width;
    if (blocks == 0) continue;
    PLUMB_DCHECK(count < std::ssize(shapes));
    shapes[count++] = {.width = width, .first_channel = channel, .blocks = {block, block + blocks}};
    block += blocks;
    channel += blocks * width;
  }
  return count;
}

}  // namespace

std::int64_t gathered_values(const BlockShape& shape) {
  return capped_product(shape.y.planes, shape.x.planes,
                        std::int64_t{shape.y.tile_outputs} + shape.y.halo,
                        std::int64_t{shape.x.tile_outputs} + shape.x.halo, shape.width);
}

SizedLayout choose_layout(VectorFormat format, const ConvProblem& p) {
  SizedLayout sized;
  MemoryLayout& layout = sized.layout;
  // A step takes its taps down a column or across a row, whichever needs fewer steps.
  const std::int32_t products = format.products_per_lane();
  const std::int32_t down = divide_up(p.y.filter, products) * p.x.filter;
  const std::int32_t across = divide_up(p.x.filter, products) * p.y.filter;
  layout.step_taps = across < down ? Size2D{1, products} : Size2D{products, 1};
  layout.steps = std::min(down, across);
  layout.shapes = cut_channels(format, p, sized.shapes);

  sized.params_bytes = sizeof layout + layout.shapes * sizeof(BlockShape);
  for (BlockShape& shape : std::span(sized.shapes, layout.shapes)) {
    choose_cache_tile(format, p, shape);
    sized.scratch_bytes =
        std::max(sized.scratch_bytes, lay_out_scratch(format, p, layout.step_taps, shape));
    shape.steps_offset = static_cast<std::int32_t>(sized.params_bytes);
    sized.params_bytes += layout.steps * std::int64_t{sizeof(std::int32_t)};
    sized.weight_bytes = lay_out_blocks(format, p, layout.steps, sized.weight_bytes, shape);
  }
  return sized;
}

}  // namespace plumb::flat
