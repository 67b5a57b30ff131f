// The OpenCL functions, found at run time, so that Plumb starts without them.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "core/error.h"

#define PLUMB_OPENCL_FUNCTIONS(X) \
  X(clBuildProgram)               \
  X(clCreateBuffer)               \
  X(clCreateCommandQueue)         \
  X(clCreateContext)              \
  X(clCreateKernel)               \
  X(clCreateProgramWithBinary)    \
  X(clCreateProgramWithSource)    \
  X(clCreateSubBuffer)            \
  X(clEnqueueCopyBuffer)          \
  X(clEnqueueFillBuffer)          \
  X(clEnqueueMarkerWithWaitList)  \
  X(clEnqueueNDRangeKernel)       \
  X(clEnqueueReadBuffer)          \
  X(clEnqueueWriteBuffer)         \
  X(clFinish)                     \
  X(clGetContextInfo)             \
  X(clGetDeviceIDs)               \
  X(clGetDeviceInfo)              \
  X(clGetEventProfilingInfo)      \
  X(clGetKernelWorkGroupInfo)     \
  X(clGetMemObjectInfo)           \
  X(clGetPlatformIDs)             \
  X(clGetPlatformInfo)            \
  X(clGetProgramBuildInfo)        \
  X(clGetProgramInfo)             \
  X(clReleaseCommandQueue)        \
  X(clReleaseContext)             \
  X(clReleaseEvent)               \
  X(clReleaseKernel)              \
  X(clReleaseMemObject)           \
  X(clReleaseProgram)             \
  X(clRetainContext)              \
  X(clSetKernelArg)               \
  X(clWaitForEvents)

namespace plumb::opencl {

struct Api {
#define PLUMB_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT
  PLUMB_OPENCL_FUNCTIONS(PLUMB_DECLARE)
#undef PLUMB_DECLARE
};

// Takes the OpenCL that the process already has, or else loads the system's.
Status load_api();

// Filled once `load_api` has passed.
Api& api();

// `doing` completes "while...".
Status check(cl_int code, std::string_view doing);

struct Release {
  void operator()(cl_command_queue queue) const { api().clReleaseCommandQueue(queue); }
  void operator()(cl_context context) const { api().clReleaseContext(context); }
  void operator()(cl_event event) const { api().clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { api().clReleaseKernel(kernel); }
  void operator()(cl_mem memory) const { api().clReleaseMemObject(memory); }
  void operator()(cl_program program) const { api().clReleaseProgram(program); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Calls one of the functions that return a new object, and report through their last parameter.
template <class Create, class... Arguments>
auto create(std::string_view doing, Create* function, Arguments... arguments)
    -> Result<Owned<decltype(function(arguments..., nullptr))>> {
  cl_int code = CL_SUCCESS;
  Owned<decltype(function(arguments..., nullptr))> object(function(arguments..., &code));
  PLUMB_TRY(check(code, doing));
  return object;
}

// Calls one of the clGet...Info functions. A failed query gives zero.
template <class Value, class Query, class... Arguments>
Value query(Query* function, Arguments... arguments) {
  Value value = {};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  function(arguments..., sizeof(Value), &value, nullptr);
  return value;
}

// Likewise, for a std::vector or std::string. A failed query gives an empty one.
template <class Items, class Query, class... Arguments>
Items query_all(Query* function, Arguments... arguments) {
  std::size_t bytes = 0;
  if (function(arguments..., 0, nullptr, &bytes) != CL_SUCCESS) return {};
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  Items items(bytes / sizeof(typename Items::value_type), {});
  if (function(arguments..., bytes, items.data(), nullptr) != CL_SUCCESS) return {};
  return items;
}

// Waits for a command of a profiling queue, and returns how many nanoseconds it ran.
Result<cl_ulong> duration_of(cl_event event);

}  // namespace plumb::opencl
