// Copies and fills many short runs of bytes, without a library call for each.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/api/movement.h"

namespace plumb::portable {

// Copies axis.count runs of `bytes` each.
void copy_runs(std::byte* target, const std::byte* source, CopyAxis axis, std::int32_t bytes);

// One element, repeated.
class FillPattern {
 public:
  FillPattern(const std::byte* element, std::int32_t element_bytes);

  // Fills `count` runs that start `step` apart. `bytes` is a whole number of elements.
  void fill(std::byte* target, std::int32_t bytes, std::int32_t count = 1,
            std::int32_t step = 0) const;

 private:
  std::byte bytes_[32];
};

}  // namespace plumb::portable
