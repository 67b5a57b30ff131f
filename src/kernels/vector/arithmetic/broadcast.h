// Walks two broadcast inputs a whole vector at a time, however few their channels.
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

// Covers the tile with `loop`. It spells out an input that repeats, and pads a last partial vector.
void walk_pairs(const KernelCall& call, PairLoop loop);

// Covers the tile with calls of `block(a, b, output)`, each for one vector.
template <class Block>
PLUMB_INLINE void for_each_vector_pair(const KernelCall& call, const Block& block) {
  const auto run = [](const void* context, const std::byte* a, const std::byte* b,
                      std::byte* output, std::ptrdiff_t bytes) __attribute__((flatten)) {
    // No store can alias a copy, so what it holds by value stays in registers.
    const Block own = *static_cast<const Block*>(context);
    for (std::ptrdiff_t i = 0; i < bytes; i += kVectorBytes) own(a + i, b + i, output + i);
  };
  walk_pairs(call, {&block, run});
}

}  // namespace plumb::PLUMB_ISA
