// Kernel calls with all their operands in place, so that running one costs only the kernel's time.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "conv/support/conv_case.h"
#include "kernels/one_node.h"
#include "platform/aligned_bytes.h"

namespace plumb::bench {

// One kernel over its whole domain. It owns its operands, which start on a cache line as they do in
// an arena.
class ReadyCall {
 public:
  // A task of `graph`, on the graph's constants and otherwise on seeded values.
  ReadyCall(const Graph& graph, const ops::Task& task);

  // `row` must accept the convolution.
  ReadyCall(const conv_test::ConvCase& conv, const ConvKernel& row);

  void run() const;

 private:
  std::byte* keep(std::span<const std::byte> bytes);
  std::byte* zeros(std::size_t size);

  std::vector<platform::AlignedBytes> buffers_;
  KernelFunction* function_;
  Domain domain_;
  std::byte* params_;
  std::byte* scratch_;
  std::vector<InputRows> inputs_;
  std::vector<OutputRows> outputs_;
};

}  // namespace plumb::bench
