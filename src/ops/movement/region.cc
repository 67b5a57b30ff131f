#include "ops/movement/region.h"

#include <algorithm>
#include <utility>

#include "ops/movement/movement.h"

namespace plumb::ops {
namespace {

struct CopyLayout {
  StridedCopyParams params;
  std::vector<CopyAxis> axes;
};

// The fewest axes, in the order in which the target is written, around the longest run.
CopyLayout lay_out_copy(const Region& source, const Region& target, std::int32_t element) {
  const auto in_bytes = [&](std::int64_t elements) {
    return static_cast<std::int32_t>(elements * element);
  };
  std::vector<CopyAxis> given;
  for (std::size_t k = 0; k < source.axes.size(); ++k) {
    if (source.axes[k].count == 1) continue;
    given.push_back({static_cast<std::int32_t>(source.axes[k].count), in_bytes(source.axes[k].step),
                     in_bytes(target.axes[k].step)});
  }
  std::ranges::sort(given, {}, &CopyAxis::target_step);

  std::vector<CopyAxis> axes = {{element, 1, 1}};  // Innermost first, from the run.
  for (const CopyAxis& axis : given) {
    CopyAxis& inner = axes.back();
    if (axis.source_step == std::int64_t{inner.count} * inner.source_step &&
        axis.target_step == std::int64_t{inner.count} * inner.target_step) {
      inner.count *= axis.count;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.size() == 1) axes.emplace_back();
  return {{in_bytes(source.offset), in_bytes(target.offset), axes[0].count,
           static_cast<std::int32_t>(axes.size() - 1)},
          {axes.rbegin(), axes.rend() - 1}};
}

// Moves the axis along which the source is dense next to the target's, if both fill half a tile.
bool arrange_as_transposition(CopyLayout& layout) {
  const std::int32_t bytes = layout.params.run_bytes;
  const auto is_long = [&](const CopyAxis& axis) { return axis.count >= (bytes == 1 ? 8 : 4); };
  std::vector<CopyAxis>& axes = layout.axes;
  const auto last = axes.end() - 1;
  const auto dense = std::ranges::find(axes.begin(), last, bytes, &CopyAxis::source_step);
  if (dense == last || last->target_step != bytes || !is_long(*dense) || !is_long(*last)) {
    return false;
  }
  std::rotate(dense, dense + 1, last);
  return true;
}

// May reorder the axes to suit the kernel.
BoundKernel bind_copy(CopyLayout& layout, Target target) {
  if (table::transposing_copy.choose(layout.params, features_of(target)) != nullptr &&
      arrange_as_transposition(layout)) {
    return bind_kernel(table::transposing_copy, target, layout.params, layout.axes);
  }
  // The innermost axis costs a call, which a few runs would not repay.
  constexpr std::int32_t kFewRuns = 8;
  std::vector<CopyAxis>& axes = layout.axes;
  if (allows_shortcuts(target) && axes.size() > 1 &&
      axes.back().count < std::min(kFewRuns, axes.end()[-2].count)) {
    std::swap(axes.back(), axes.end()[-2]);
  }
  return bind_kernel(table::strided_copy, target, layout.params, axes);
}

// Blocks [first_block, first_block + blocks), and of each the elements [first, first + count).
struct BlockPiece {
  std::int64_t first_block = 0;
  std::int64_t blocks = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

// What lies within [0, length) of `blocks` blocks that hold `held` elements each: only the first
// and the last such block can be partial.
std::vector<BlockPiece> pieces_within(BlockedAxis axis, std::int64_t blocks, std::int64_t held,
                                      std::int64_t length) {
  const std::int64_t begin = std::max<std::int64_t>(-axis.origin, 0) / axis.size;
  const std::int64_t end =
      std::min(blocks, divide_up(std::max<std::int64_t>(length - axis.origin, 0), axis.size));
  std::vector<BlockPiece> pieces;
  for (std::int64_t block = begin; block < end;) {
    const std::int64_t alike = block == begin || block == end - 1 ? 1 : end - 1 - block;
    const std::int64_t start = axis.origin + block * axis.size;
    const std::int64_t first = std::max<std::int64_t>(-start, 0);
    const std::int64_t count = std::min(held, length - start) - first;
    if (!pieces.empty() && pieces.back().first == first && pieces.back().count == count) {
      pieces.back().blocks += alike;
    } else if (count > 0) {
      pieces.push_back({block, alike, first, count});
    }
    block += alike;
  }
  return pieces;
}

// Narrows axes `outer` and `outer` + 1 of both regions to a piece.
void narrow_to_piece(BlockMatch& match, int outer, const BlockPiece& piece) {
  for (Region* region : {&match.blocks, &match.image}) {
    region->narrow(outer, piece.first_block, piece.blocks);
    region->narrow(outer + 1, piece.first, piece.count);
  }
}

}  // namespace

Region Region::dense(const std::vector<std::int64_t>& dims) {
  Region region = {0, std::vector<Axis>(dims.size())};
  std::int64_t step = 1;
  for (std::size_t k = dims.size(); k-- > 0;) {
    region.axes[k] = {dims[k], step};
    step = capped_product(step, dims[k]);
  }
  return region;
}

Region Region::broadcast(const std::vector<std::int64_t>& own,
                         const std::vector<std::int64_t>& dims) {
  Region region = dense(own);
  region.axes.insert(region.axes.begin(), dims.size() - own.size(), Axis());
  for (std::size_t k = 0; k < dims.size(); ++k) {
    if (region.axes[k].count == 1) region.axes[k] = {dims[k], 0};
  }
  return region;
}

Region Region::simplified() const {
  Region result = {offset};
  for (const Axis& axis : axes) {
    if (axis.count == 1) continue;
    if (result.axes.empty() || result.axes.back().step != axis.count * axis.step) {
      result.axes.push_back(axis);
    } else {
      result.axes.back() = {result.axes.back().count * axis.count, axis.step};
    }
  }
  return result;
}

std::vector<std::int64_t> Region::dims() const {
  std::vector<std::int64_t> counts(axes.size());
  std::ranges::transform(axes, counts.begin(), &Axis::count);
  return counts;
}

bool Region::is_dense() const {
  std::int64_t step = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); step *= (axis++)->count) {
    if (axis->count != 1 && axis->step != step) return false;
  }
  return true;
}

void Region::narrow(int axis, std::int64_t first, std::int64_t count, std::int64_t stride) {
  offset += first * axes[axis].step;
  axes[axis] = {count, axes[axis].step * stride};
}

Region Region::permuted(const std::vector<std::int64_t>& order) const {
  Region result = {offset};
  for (const std::int64_t axis : order) result.axes.push_back(axes[axis]);
  return result;
}

void emit_copy(Lowering& lowering, const PlacedRegion& source, const PlacedRegion& target) {
  if (std::ranges::count(source.region.axes, 0, &Region::Axis::count) > 0) return;
  CopyLayout layout =
      lay_out_copy(source.region, target.region, element_bytes(lowering.tensor(target.tensor)));
  Task& task =
      lowering.emit(bind_copy(layout, lowering.target()), {source.tensor}, {target.tensor});
  // Two threads should not write to one cache line all along.
  const std::int32_t step = std::max(layout.axes[0].target_step, 1);
  task.domain = {.rows = layout.axes[0].count, .granule = divide_up(4 * kCacheLine, step)};
  if (layout.axes[0].count == 1) {
    const StridedCopyParams& run = layout.params;
    task.range_copies = {{run.source_offset, run.target_offset, run.run_bytes}};
  }
}

void emit_fill(Lowering& lowering, TensorId value, const PlacedRegion& target) {
  Region repeated;
  for (const std::int64_t count : target.region.dims()) repeated.axes.push_back({count, 0});
  emit_copy(lowering, {value, repeated}, target);
}

void emit_selection(Lowering& lowering, std::size_t position, const Region& region,
                    TensorId target) {
  const PlacedRegion source = {lowering.node().inputs[position], region};
  const std::vector<std::int64_t> dims = region.dims();
  if (std::ranges::count(dims, 0) > 0) return;
  const Region all = Region::dense(dims);
  const CopyLayout layout = lay_out_copy(region, all, element_bytes(lowering.output()));
  const bool is_whole = std::cmp_equal(layout.params.run_bytes, lowering.input(position).bytes());
  if (is_whole && layout.axes[0].count == 1) return lowering.alias(target, source.tensor);
  emit_copy(lowering, source, {target, all});
}

std::vector<BlockMatch> match_blocks(const Region& blocks, const Shape& shape, BlockedAxis y,
                                     BlockedAxis x) {
  const std::vector<Region::Axis> nhwc = Region::dense(dims_of(shape)).axes;
  const Region image = {
      y.origin * nhwc[1].step + x.origin * nhwc[2].step,
      {nhwc[0], {0, y.size * nhwc[1].step}, nhwc[1], {0, x.size * nhwc[2].step}, nhwc[2], nhwc[3]}};
  const std::vector<std::int64_t> dims = blocks.dims();
  std::vector<BlockMatch> matches;
  for (const BlockPiece& rows : pieces_within(y, dims[1], dims[2], shape[1])) {
    for (const BlockPiece& columns : pieces_within(x, dims[3], dims[4], shape[2])) {
      matches.push_back({blocks, image});
      narrow_to_piece(matches.back(), 1, rows);
      narrow_to_piece(matches.back(), 3, columns);
    }
  }
  return matches;
}

}  // namespace plumb::ops
