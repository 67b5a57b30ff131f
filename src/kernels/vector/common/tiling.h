// Cuts one axis of a tile into smaller parts.
#pragma once

#include "core/window.h"
#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA {

// Calls visit(part) for the fewest parts of `range` that are at most `max_size` long. Their sizes
// are as equal as they can be, so that the last is not a sliver.
template <class Visit>
PLUMB_INLINE void for_each_part(Range range, std::int32_t max_size, const Visit& visit) {
  for (std::int32_t parts = range.size() <= max_size ? 1 : divide_up(range.size(), max_size);
       !range.empty(); --parts) {
    const std::int32_t size = parts == 1 ? range.size() : divide_up(range.size(), parts);
    visit(Range{range.begin, range.begin + size});
    range.begin += size;
  }
}

// Rows or columns of the output that are `spacing` apart.
struct StridedRange {
  std::int32_t first;
  std::int32_t count;
  std::int32_t spacing;

  [[nodiscard]] PLUMB_INLINE std::int32_t operator[](std::int32_t i) const {
    return first + i * spacing;
  }
};

// Splits `range` into `phases` interleaved phases (kernels/api/phases.h), and calls visit(part) for
// parts of each that have at most `max_count` outputs.
template <class Visit>
PLUMB_INLINE void for_each_strided_range(Range range, std::int32_t phases, std::int32_t max_count,
                                         const Visit& visit) {
  for (std::int32_t first = range.begin; first < range.end && first < range.begin + phases;
       ++first) {
    const std::int32_t count = phases == 1 ? range.size() : divide_up(range.end - first, phases);
    for_each_part({0, count}, max_count, [&](Range part) {
      visit(StridedRange{first + part.begin * phases, part.size(), phases});
    });
  }
}

}  // namespace plumb::PLUMB_ISA
