// Copies pixels and other small pieces of memory. These touch no byte beyond the piece, and are
// quicker than a call of memcpy with a size that is known only at run time.
#pragma once

#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA {

// Calls use(copy), where copy(to, from) moves `bytes` in the way that suits that size.
template <class Use>
PLUMB_INLINE void with_copier(std::ptrdiff_t bytes, const Use& use) {
  // Two moves that overlap cover every size between two powers of two.
  const auto use_moves = [&]<int kMove>(std::integral_constant<int, kMove>) {
    if (bytes == kMove) {
      use([](std::byte* to, const std::byte* from) { std::memcpy(to, from, kMove); });
    } else {
      use([last = bytes - kMove](std::byte* to, const std::byte* from) {
        std::memcpy(to, from, kMove);
        std::memcpy(to + last, from + last, kMove);
      });
    }
  };
  if (bytes >= kVectorBytes) {
    use([last = bytes - kVectorBytes](std::byte* to, const std::byte* from) {
      for (std::ptrdiff_t i = 0; i < last; i += kVectorBytes) {
        store_vector(to + i, load_vector<U8>(from + i));
      }
      store_vector(to + last, load_vector<U8>(from + last));
    });
    return;
  }
  unrolled<__builtin_ctz(kVectorBytes)>([&](auto power) {
    if (bytes >> power == 1) use_moves(std::integral_constant<int, 1 << power>());
  });
}

// One axis of a copy: how many elements it has, and their strides on either side.
struct GridAxis {
  std::ptrdiff_t count;
  std::ptrdiff_t to_stride;
  std::ptrdiff_t from_stride;
};

template <class Copy>
PLUMB_INLINE void copy_along(std::byte* to, const std::byte* from, GridAxis axis,
                             const Copy& copy) {
  std::ptrdiff_t left = axis.count;
  for (; left >= 4; left -= 4, to += 4 * axis.to_stride, from += 4 * axis.from_stride) {
    PLUMB_UNROLL (i, 4) copy(to + i * axis.to_stride, from + i * axis.from_stride);
  }
  for (; left > 0; --left, to += axis.to_stride, from += axis.from_stride) copy(to, from);
}

// Copies a grid of elements of 1, 2 or 4 bytes, one at a time and with any strides.
PLUMB_NOINLINE inline void copy_grid(std::byte* to, const std::byte* from, GridAxis outer,
                                     GridAxis inner, std::ptrdiff_t element_bytes) {
  const auto copy_as = [&]<class Element>(Element) {
    for (std::ptrdiff_t i = 0; i < outer.count; ++i) {
      copy_along(to + i * outer.to_stride, from + i * outer.from_stride, inner,
                 [](std::byte* a, const std::byte* b) { std::memcpy(a, b, sizeof(Element)); });
    }
  };
  element_bytes == 1   ? copy_as(std::uint8_t{})
  : element_bytes == 2 ? copy_as(std::uint16_t{})
                       : copy_as(std::uint32_t{});
}

}  // namespace plumb::PLUMB_ISA
