// Runs a function of two broadcast inputs on whole vectors, however few their channels.
//
// A kernel supplies only a loop over two dense arrays. An input that broadcasting repeats, such as
// a scalar or a factor for each channel, is first written out many times into a buffer on the
// stack, so that it is a dense array too.
#pragma once

#include "kernels/api/binary.h"
#include "kernels/vector/isa/vector.h"

namespace plumb::PLUMB_ISA {

// Combines whole vectors of two inputs that have no gaps.
struct PairLoop {
  const void* context;
  void (*run)(const void* context, const std::byte* a, const std::byte* b, std::byte* output,
              std::ptrdiff_t bytes);
};

// Covers the tile with `loop`, which sees only whole vectors, and may see an element twice.
void walk_pairs(const KernelCall& call, PairLoop loop);

// Covers the tile with calls of `body(a, b, output)`, each for one vector.
template <class Body>
PLUMB_INLINE void for_each_vector_pair(const KernelCall& call, const Body& body) {
  const auto run = [](const void* context, const std::byte* a, const std::byte* b,
                      std::byte* output, std::ptrdiff_t bytes) __attribute__((flatten)) {
    // No store can alias a copy, so what it holds by value stays in registers.
    const Body own = *static_cast<const Body*>(context);
    for (std::ptrdiff_t i = 0; i < bytes; i += kVectorBytes) own(a + i, b + i, output + i);
  };
  walk_pairs(call, {&body, run});
}

}  // namespace plumb::PLUMB_ISA
