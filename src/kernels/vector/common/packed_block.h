// Reads one packed block of a vector convolution. format.h draws its layout.
#pragma once

#include "kernels/vector/common/format.h"
#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA {

constexpr VectorFormat format_of(Multiplication multiplication) {
  return {kTraits, multiplication};
}

// A block for kVectors vectors of sums. With kOneChannel, all their lanes compute the same
// channel, and the block stores its constants for one vector, or less.
template <Multiplication kMultiplication, int kVectors, bool kOneChannel = false>
struct PackedBlock {
  static constexpr VectorFormat kFormat =
      kOneChannel ? format_of(kMultiplication).for_one_channel() : format_of(kMultiplication);
  static constexpr int kStoredVectors = kOneChannel ? 1 : kVectors;
  static constexpr std::ptrdiff_t kStepBytes = kStoredVectors * kFormat.weight_bytes();

  const std::byte* bytes;

  [[nodiscard]] PLUMB_INLINE const std::byte* field_bytes(int vector, int index) const {
    const int position = 1 + index * kStoredVectors + vector % kStoredVectors;
    return bytes + position * kFormat.vector_bytes;
  }

  template <class V>
  [[nodiscard]] PLUMB_INLINE V field(int vector, int index) const {
    return expand<V>(field_bytes(vector, index));
  }

  [[nodiscard]] PLUMB_INLINE const std::byte* first_step() const {
    return bytes + kFormat.weights_offset(kStoredVectors);
  }

  // The weights of one vector at a step, as they are stored.
  template <class V>
  PLUMB_INLINE static V weights(const std::byte* step, int vector) {
    return expand<V>(step + vector % kStoredVectors * kFormat.weight_bytes());
  }

 private:
  // Loads a vector of constants, or broadcasts them if fewer are stored.
  template <class V>
  PLUMB_INLINE static V expand(const std::byte* stored) {
    if constexpr (kFormat.vector_bytes == kVectorBytes) {
      return load_vector<V>(stored);
    } else if constexpr (sizeof(V) == kVectorBytes) {
      return as<V>(splat<I64>(load<std::int64_t>(stored)));
    } else {
      return as<V>(splat<Vector<std::int32_t, sizeof(V)>>(load<std::int32_t>(stored)));
    }
  }
};

}  // namespace plumb::PLUMB_ISA
