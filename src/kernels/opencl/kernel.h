// How an OpenCL kernel is described.
#pragma once

#include "kernels/api/descriptor.h"

// The `__kernel` of this name, in the file of this name. It has no entry point on the CPU.
#define PLUMB_OPENCL_KERNEL(function)                                        \
  ::plumb::Kernel {                                                          \
    "opencl::" #function, "opencl", #function, "opencl/cl/" #function ".cl", \
        ::plumb::features::opencl, ::plumb::Cost::device                     \
  }
