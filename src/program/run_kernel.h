// Runs one kernel outside any Program, as constant folding and the making of tables do.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/api/descriptor.h"
#include "kernels/api/domain.h"

namespace plumb::inline program {

// The operands of a kernel, each a whole tensor at an address of its own.
struct KernelBuffers {
  const std::byte* params = nullptr;
  std::span<const std::byte* const> inputs = {};
  std::span<std::byte* const> outputs = {};
  std::byte* scratch = nullptr;
};

// Computes all of `domain`, through the loop that runs a Program's layers. Returns false if the
// kernel met an unusable index or divisor in its data.
[[nodiscard]] bool run_kernel(const Kernel& kernel, const Domain& domain,
                              const KernelBuffers& buffers);

}  // namespace plumb::inline program
