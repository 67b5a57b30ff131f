#include "runtime/backends.h"

#include "core/error.h"

#if PLUMB_OPENCL
#include "opencl/engine/executor.h"
#include "opencl/engine/placement.h"
#endif

namespace plumb::runtime {

Result<const Backend*> find_backend(Target target) {
  if (target != Target::opencl) return nullptr;
#if PLUMB_OPENCL
  static constexpr Backend kOpenCl = {opencl::place_layers, opencl::make_executor};
  return &kOpenCl;
#else
  return unsupported("this build of Plumb has no OpenCL; build it with -DPLUMB_OPENCL=ON");
#endif
}

}  // namespace plumb::runtime
