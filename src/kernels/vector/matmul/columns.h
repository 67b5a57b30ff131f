// Loads and stores the 32-bit values that belong to the columns of one strip.
#pragma once

#include "kernels/vector/isa/vector.h"
#include "kernels/vector/matmul/matmul.h"

namespace plumb::PLUMB_ISA::matmul {

// Where a strip's columns lie in an array with a word for each column. The last strip of a matrix
// may have fewer than a vector.
struct StripColumns {
  PLUMB_INLINE StripColumns(const PackedMatrix& matrix, std::int32_t strip)
      : offset(std::ptrdiff_t{strip} * kVectorBytes),
        bytes(min(matrix.columns - strip * kLanes, kLanes) * kWordBytes) {}

  // Those of a whole strip.
  PLUMB_INLINE explicit StripColumns(std::ptrdiff_t at) : offset(at), bytes(kVectorBytes) {}

  // Zeros, if there is no array.
  template <class V>
  [[nodiscard]] PLUMB_INLINE V read(const std::byte* array) const {
    if (array == nullptr) return V{};
    return PLUMB_LIKELY(bytes == kVectorBytes) ? load_vector<V>(array + offset)
                                               : load_first<V>(array + offset, bytes);
  }

  template <class V>
  PLUMB_INLINE void write(std::byte* array, V values) const {
    PLUMB_LIKELY(bytes == kVectorBytes) ? store_vector(array + offset, values)
                                        : store_first(array + offset, values, bytes);
  }

  std::ptrdiff_t offset;
  std::ptrdiff_t bytes;
};

PLUMB_INLINE F32 clamp_output(F32 sums, const MatmulParams& p) {
  return clamp_sum(sums, splat<F32>(p.bounds.min), splat<F32>(p.bounds.max));
}

}  // namespace plumb::PLUMB_ISA::matmul
