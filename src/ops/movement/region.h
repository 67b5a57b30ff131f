// Strided boxes within tensors, and the one copy that moves them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/framework/operator.h"

namespace plumb::ops {

// Some elements of a tensor, as a box. Distances are in elements.
struct Region {
  struct Axis {
    std::int64_t count = 1;
    std::int64_t step = 0;
    bool operator==(const Axis&) const = default;
  };

  std::int64_t offset = 0;
  std::vector<Axis> axes = {};

  // All of a tensor with these dimensions.
  static Region dense(const std::vector<std::int64_t>& dims);

  // A tensor with the dimensions `own`, repeated to fill `dims`, to which those broadcast.
  static Region broadcast(const std::vector<std::int64_t>& own,
                          const std::vector<std::int64_t>& dims);

  [[nodiscard]] std::vector<std::int64_t> dims() const;

  // The same elements in the same order, on the fewest axes.
  [[nodiscard]] Region simplified() const;

  // Whether its elements follow one another, in order.
  [[nodiscard]] bool is_dense() const;

  // Keeps `count` positions of an axis, `stride` apart.
  void narrow(int axis, std::int64_t first, std::int64_t count, std::int64_t stride = 1);

  // Axis k of the result is axis order[k] of this.
  [[nodiscard]] Region permuted(const std::vector<std::int64_t>& order) const;
};

struct PlacedRegion {
  TensorId tensor = kAbsent;
  Region region = {};
};

// Copies between regions of equal dimensions and of one type.
void emit_copy(Lowering& lowering, const PlacedRegion& source, const PlacedRegion& target);

// Repeats the one element of `value` all over a region.
void emit_fill(Lowering& lowering, TensorId value, const PlacedRegion& target);

// Makes `target` of a region of input `position`, in order: as a view if that is all of it.
void emit_selection(Lowering& lowering, std::size_t position, const Region& region,
                    TensorId target);

// An axis of an image that is cut into blocks. Element r of block q lies at origin + q * size + r.
struct BlockedAxis {
  std::int64_t origin = 0;
  std::int64_t size = 1;
};

struct BlockMatch {
  Region blocks;
  Region image;
};

// `blocks` has the axes {image, row block, row, column block, column, channel}, and may overhang an
// NHWC tensor of `shape`. Returns at most nine boxes that pair the elements that the two share.
std::vector<BlockMatch> match_blocks(const Region& blocks, const Shape& shape, BlockedAxis y,
                                     BlockedAxis x);

}  // namespace plumb::ops
