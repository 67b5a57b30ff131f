#include "program/run_kernel.h"

#include <vector>

#include "program/chain.h"

namespace plumb::inline program {

bool run_kernel(const Kernel& kernel, const Domain& domain, const KernelBuffers& buffers) {
  BasicLayer<std::vector<Operand>> layer = {.run = kernel.run};
  layer.domain = domain;
  layer.params.base = Operand::Base::constants;
  layer.scratch.base = Operand::Base::arena;
  for (std::int32_t k = 0; k < std::ssize(buffers.inputs); ++k) {
    layer.inputs.push_back({Operand::Base::input, k});
  }
  for (std::int32_t k = 0; k < std::ssize(buffers.outputs); ++k) {
    layer.outputs.push_back({Operand::Base::output, k});
  }
  return run_whole(layer, {.arena = buffers.scratch,
                           .constants = buffers.params,
                           .inputs = buffers.inputs.data(),
                           .outputs = buffers.outputs.data()});
}

}  // namespace plumb::inline program
