#include "kernels/reference/copy.h"

#include <cstring>

#include "core/bytes.h"

namespace plumb::reference {

void copy(const KernelCall& call) {
  std::memmove(call.outputs[0].data, call.inputs[0].data, load<CopyParams>(call.params).bytes);
}

}  // namespace plumb::reference
