// All the tiles that a kernel call must cover, and how they divide into work items.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/api/kernel.h"

namespace plumb::inline kernels {

// The default is a single tile, for a kernel that always computes its whole output.
struct Domain {
  enum class Axis : std::int32_t { rows, columns, blocks };

  std::int32_t images = 1;
  std::int32_t rows = 1;
  std::int32_t columns = 1;
  std::int32_t blocks = 1;
  // A work item is `granule` steps along `split` in one image, and the whole of the other axes.
  Axis split = Axis::rows;
  std::int32_t granule = 1;

  [[nodiscard]] constexpr Tile whole(std::int32_t image) const {
    return {image, {0, rows}, {0, columns}, {0, blocks}};
  }

  [[nodiscard]] constexpr std::int32_t items_per_image() const {
    return divide_up(split == Axis::rows      ? rows
                     : split == Axis::columns ? columns
                                              : blocks,
                     granule);
  }

  [[nodiscard]] constexpr std::int64_t work_items() const {
    return std::int64_t{images} * items_per_image();
  }

  // Covers work items [first, last) with one tile per image.
  template <class Visit>
  void for_each_tile(std::int64_t first, std::int64_t last, const Visit& visit) const {
    if (first >= last) return;
    const std::int32_t per_image = items_per_image();
    auto image = static_cast<std::int32_t>(first < per_image ? 0 : first / per_image);
    for (std::int64_t origin = std::int64_t{image} * per_image; origin < last;
         origin += per_image) {
      Tile tile = whole(image++);
      Range& part = split == Axis::rows      ? tile.rows
                    : split == Axis::columns ? tile.columns
                                             : tile.blocks;
      part = {
          static_cast<std::int32_t>(std::max<std::int64_t>(first - origin, 0) * granule),
          static_cast<std::int32_t>(std::min<std::int64_t>((last - origin) * granule, part.end))};
      visit(tile);
    }
  }
};

// Splits along `preferred` if that gives a few threads enough items, else along the longest axis.
constexpr Domain split_domain(Domain domain, Domain::Axis preferred, std::int32_t column_granule) {
  constexpr std::int32_t kEnoughItems = 6;
  const auto along = [&](Domain::Axis axis) {
    Domain split = domain;
    split.split = axis;
    split.granule = axis == Domain::Axis::columns ? column_granule : 1;
    return split;
  };
  Domain best = along(preferred);
  if (best.work_items() >= kEnoughItems) return best;
  for (const auto axis : {Domain::Axis::rows, Domain::Axis::blocks, Domain::Axis::columns}) {
    if (along(axis).work_items() > best.work_items()) best = along(axis);
  }
  return best;
}

}  // namespace plumb::inline kernels
