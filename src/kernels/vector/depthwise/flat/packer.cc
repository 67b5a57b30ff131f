#include "kernels/vector/depthwise/flat/packer.h"

#include <algorithm>
#include <numeric>

#include "core/bytes.h"
#include "kernels/vector/common/block_writer.h"

namespace plumb {
namespace {

// A band's converted planes fit the first-level cache. A large filter reads each value so often
// that the second level serves, and a larger band gathers less halo.
constexpr std::int64_t kBandBytes = 18 << 10;
constexpr std::int64_t kTapsPerBandBytes = 12;
constexpr std::int64_t kMostFlatBandBytes = 256 << 10;

// Past this halo even a narrow slab is better off splitting its columns into phases.
constexpr std::int32_t kMostColumnHalo = 256;

// Every value of a band is addressed in 32 bits.
constexpr std::int64_t kMostScratchBytes = 64 << 20;

PlaneAxis plane_axis(const WindowAxis& axis, bool split_phases) {
  const std::int32_t common = std::gcd(axis.stride, axis.dilation);
  const std::int32_t phases = split_phases ? axis.dilation / common : 1;
  const std::int32_t period = axis.stride / common;
  const std::int32_t shift = axis.dilation / common / phases;
  return {phases,
          static_cast<std::int32_t>(std::min(capped_product(phases, axis.stride), kMaxBytes)),
          period,
          shift,
          std::min(period, axis.filter),
          (axis.filter - 1) / period * shift,
          divide_up(axis.output, phases)};
}

std::int32_t cell_values(VectorFormat format) { return kCellVectors * format.lanes(); }

std::int64_t band_values(const SlabClass& slab, std::int64_t rows, std::int64_t columns) {
  return capped_product(slab.y.planes, slab.x.planes, rows + slab.y.halo, columns + slab.x.halo,
                        slab.width);
}

// Shrinks the band from the whole image until it fits, keeping its halo a small share of it.
void choose_band(VectorFormat format, const ConvProblem& p, SlabClass& slab) {
  const std::int64_t budget =
      std::clamp(kBandBytes * p.taps() / kTapsPerBandBytes, kBandBytes, kMostFlatBandBytes) /
      format.factor_bytes();
  const bool wide = slab.width >= format.lanes();
  slab.x = plane_axis(p.x, wide || p.x.extent() > kMostColumnHalo);
  slab.y = plane_axis(p.y, false);
  if (band_values(slab, slab.y.band, slab.x.band) > budget) slab.y = plane_axis(p.y, true);

  // Rows of whole tiles run fastest.
  const std::int32_t tile_pixels = flat_tile_cells(format) * (cell_values(format) / slab.width);
  while (band_values(slab, slab.y.band, slab.x.band) > budget) {
    // Starting a row costs about as much as half a tile of halo.
    const bool rows_to_spare = std::int64_t{slab.y.band} * (slab.x.halo + tile_pixels / 2) >
                               std::int64_t{slab.x.band} * slab.y.halo;
    if (slab.y.band > 1 && (rows_to_spare || slab.x.band <= tile_pixels)) {
      slab.y.band -= divide_up(slab.y.band, 8);
    } else if (slab.x.band > tile_pixels) {
      slab.x.band = round_up(slab.x.band / 2, tile_pixels);
    } else {
      break;
    }
  }
}

// Returns the bytes of scratch.
std::int64_t plan_scratch(VectorFormat format, const ConvProblem& p, Size2D group,
                          SlabClass& slab) {
  const std::int64_t cell = cell_values(format);
  const std::int64_t row = capped_product(std::int64_t{slab.x.band} + slab.x.halo, slab.width);
  const std::int64_t rows = std::int64_t{slab.y.band} + slab.y.halo;
  const std::int64_t plane = round_up(capped_product(rows, row), cell) + 2 * cell;
  const std::int64_t planes = capped_product(slab.y.planes, slab.x.planes, plane);
  // Interleaving reads as far as the taps that pad the last group.
  const std::int64_t overhang = capped_product(group.height - 1, slab.y.shift, row) +
                                capped_product(group.width - 1, slab.x.shift, slab.width);
  const std::int64_t pointers = round_up((slab.y.planes * rows + slab.y.band) * 8, kCacheLine);
  const std::int64_t gathered = round_up((planes + overhang) * p.element_bytes(), kCacheLine);
  const std::int64_t converted = p.type == DType::float32 ? 0 : planes * format.factor_bytes();
  slab.row_size = static_cast<std::int32_t>(row);
  slab.plane_size = static_cast<std::int32_t>(plane);
  slab.pointers_bytes = static_cast<std::int32_t>(pointers);
  slab.gathered_bytes = static_cast<std::int32_t>(gathered);
  slab.converted_bytes = static_cast<std::int32_t>(converted);
  const std::int64_t results = (capped_product(slab.y.band, row) + 2 * cell) * p.element_bytes();
  return kCacheLine + pointers + gathered + converted + results;
}

VectorFormat slab_format(VectorFormat format, const SlabClass& slab) {
  return slab.width == 1 ? format.broadcast() : format;
}

std::int32_t slab_vectors(const SlabClass& slab) { return slab.width == 1 ? 1 : kCellVectors; }

std::int64_t source_step(const ConvParams& p, const SlabClass& slab) {
  return std::int64_t{slab.x.spacing} * p.input.column;
}

// A shuffle repeats channels for a multiplier, and picks several small pixels out of a strided row.
std::int32_t count_pieces(const ConvParams& p, const SlabClass& slab) {
  const std::int32_t bytes = slab.width * p.element_bytes();
  const bool repeats = p.group_outputs > 1 && slab.width > 1;
  const bool picks = source_step(p, slab) != bytes && source_step(p, slab) + bytes <= 16;
  return repeats || picks ? divide_up(bytes, 16) : 0;
}

GatherPiece make_piece(const ConvParams& p, const SlabClass& slab, std::int32_t slab_channel,
                       std::int32_t index) {
  const std::int32_t element = p.element_bytes();
  const std::int32_t first = slab_channel + index * 16 / element;
  const auto source_of = [&](std::int32_t byte) {
    return ((first + byte / element) / p.group_outputs - first / p.group_outputs) * element +
           byte % element;
  };
  GatherPiece piece = {.source = first / p.group_outputs * p.input.channel,
                       .bytes = std::min<std::int32_t>(16, slab.width * element - index * 16),
                       .pixels = 1};
  piece.source_bytes = source_of(piece.bytes - 1) + 1;
  const std::int64_t step = source_step(p, slab);
  while (slab.pieces == 1 && (piece.pixels + 1) * piece.bytes <= 16 &&
         piece.pixels * step + piece.source_bytes <= 16) {
    ++piece.pixels;
  }
  for (std::int32_t byte = 0; byte < piece.pixels * piece.bytes; ++byte) {
    piece.indices[byte] =
        static_cast<std::uint8_t>(byte / piece.bytes * step + source_of(byte % piece.bytes));
  }
  return piece;
}

struct FlatLayout {
  FlatPlan plan = {};
  SlabClass classes[FlatPlan::kMaxClasses] = {};
  std::int64_t data_bytes = 0;
  std::int64_t scratch_bytes = 0;
};

FlatLayout lay_out_flat(VectorFormat format, const ConvProblem& p) {
  FlatLayout layout;
  FlatPlan& plan = layout.plan;
  const std::int32_t down = divide_up(p.y.filter, format.group()) * p.x.filter;
  const std::int32_t across = divide_up(p.x.filter, format.group()) * p.y.filter;
  plan.group = across < down ? Size2D{1, format.group()} : Size2D{format.group(), 1};
  plan.steps = std::min(down, across);

  std::int32_t channel = 0;
  std::int32_t slabs = 0;
  for (std::int32_t width = cell_values(format); channel < p.output_channels(); width /= 2) {
    const std::int32_t left = p.output_channels() - channel;
    if (width < format.lanes()) width = left;
    if (p.layout == Layout::nchw) width = 1;
    if (left < width) continue;
    layout.classes[plan.classes++] = {width, channel, {slabs, slabs + left / width}};
    slabs += left / width;
    channel += left / width * width;
  }

  layout.data_bytes = sizeof plan + plan.classes * sizeof(SlabClass);
  for (SlabClass& slab : std::span(layout.classes, plan.classes)) {
    choose_band(format, p, slab);
    layout.scratch_bytes =
        std::max(layout.scratch_bytes, plan_scratch(format, p, plan.group, slab));
    const VectorFormat stored = slab_format(format, slab);
    slab.pieces = count_pieces(p, slab);
    slab.pieces_bytes =
        round_up(slab.pieces * std::int32_t{sizeof(GatherPiece)}, stored.vector_bytes);
    const std::int64_t bytes =
        slab.pieces_bytes + stored.block_bytes(slab_vectors(slab), plan.steps);
    slab.slab_bytes = static_cast<std::int32_t>(bytes);
    slab.taps_offset = static_cast<std::int32_t>(layout.data_bytes);
    layout.data_bytes = round_up(layout.data_bytes + std::int64_t{plan.steps} * 4, kCacheLine);
    slab.slabs_offset = static_cast<std::int32_t>(layout.data_bytes);
    layout.data_bytes += capped_product(slab.slabs.size(), bytes);
  }
  return layout;
}

std::int32_t step_of(const ConvParams& p, Size2D group, std::int32_t ky, std::int32_t kx) {
  return ky / group.height * divide_up(p.x.filter, group.width) + kx / group.width;
}

void pack_slab(VectorFormat format, const ConvProblem& p, const ConvWeights& weights, Size2D group,
               const SlabClass& slab, std::int32_t channel, std::byte* data) {
  for (std::int32_t i = 0; i < slab.pieces; ++i) store(data, i, make_piece(p, slab, channel, i));
  const VectorFormat stored = slab_format(format, slab);
  BlockWriter writer(stored, slab_vectors(slab), p, weights, data + slab.pieces_bytes);
  for (std::int32_t lane = 0; lane < slab_vectors(slab) * stored.lanes(); ++lane) {
    writer.add_lane(channel + lane % slab.width);
  }
  for (std::int32_t ky = 0; ky < p.y.filter; ++ky) {
    for (std::int32_t kx = 0; kx < p.x.filter; ++kx) {
      writer.place_tap(step_of(p, group, ky, kx), ky % group.height + kx % group.width, ky, kx);
    }
  }
  writer.finish();
}

}  // namespace

double flat_gathers_per_output(VectorFormat format, const ConvProblem& problem) {
  const SlabClass slab = lay_out_flat(format, problem).classes[0];
  return static_cast<double>(band_values(slab, slab.y.band, slab.x.band)) /
         static_cast<double>(capped_product(slab.y.band, slab.x.band, slab.width));
}

bool flat_accepts(VectorFormat format, const ConvProblem& problem) {
  // One input channel with outputs enough for half a vector is a better matrix product, if its
  // taps are adjacent or many vectors share each.
  const bool one_wide_group =
      problem.groups == 1 && problem.layout == Layout::nhwc &&
      problem.group_outputs >= std::max(format.lanes() / 2, 4) &&
      (problem.x.extent() == problem.x.filter || problem.group_outputs > format.lanes());
  return problem.group_inputs == 1 && !one_wide_group && suits(format, problem) &&
         capped_product(problem.x.dilation, problem.x.stride) <= kMaxBytes / 4 &&
         capped_product(problem.y.dilation, problem.y.stride) <= kMaxBytes / 4 &&
         lay_out_flat(format, problem).scratch_bytes <= kMostScratchBytes;
}

KernelNeeds flat_needs(VectorFormat format, const ConvProblem& problem) {
  const FlatLayout layout = lay_out_flat(format, problem);
  const Domain domain = {problem.images, problem.y.output, problem.x.output,
                         layout.classes[layout.plan.classes - 1].slabs.end};
  const auto axis = problem.layout == Layout::nchw ? Domain::Axis::blocks : Domain::Axis::rows;
  return {layout.data_bytes, layout.scratch_bytes, split_domain(domain, axis, 16)};
}

void pack_flat(VectorFormat format, const ConvProblem& problem, const ConvWeights& weights,
               std::byte* data) {
  const FlatLayout layout = lay_out_flat(format, problem);
  const Size2D group = layout.plan.group;
  store(data, 0, layout.plan);
  for (std::int32_t index = 0; index < layout.plan.classes; ++index) {
    const SlabClass& slab = layout.classes[index];
    store(data + sizeof(FlatPlan), index, slab);
    for (std::int32_t ky = 0; ky < problem.y.filter; ky += group.height) {
      for (std::int32_t kx = 0; kx < problem.x.filter; kx += group.width) {
        store<std::int32_t>(data + slab.taps_offset, step_of(problem, group, ky, kx),
                            slab.tap_offset(ky, kx) * format.factor_bytes());
      }
    }
    for (std::int32_t i = 0; i < slab.slabs.size(); ++i) {
      pack_slab(format, problem, weights, group, slab, slab.first_channel + i * slab.width,
                data + slab.slabs_offset + i * slab.slab_bytes);
    }
  }
}

}  // namespace plumb
