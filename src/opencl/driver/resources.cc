#include "opencl/driver/resources.h"

#include <algorithm>
#include <string>
#include <utility>

namespace plumb::opencl {
namespace {

std::string allocating(std::size_t bytes, std::string_view name) {
  return "allocating " + std::to_string(bytes) + " bytes for " + std::string(name);
}

Result<Owned<cl_mem>> make_buffer(const Compiler& compiler, cl_mem_flags flags, const void* data,
                                  std::size_t bytes, std::string_view name) {
  const DeviceFacts& device = compiler.device();
  if (std::cmp_greater(bytes, device.largest_buffer_bytes)) {
    return make_error(ErrorCode::system, "the OpenCL device ", device.name,
                      " has too little memory: its largest buffer has ",
                      device.largest_buffer_bytes, " bytes, but ", bytes, " are needed for ", name);
  }
  // OpenCL has no empty buffers.
  return create(allocating(bytes, name), api().clCreateBuffer, compiler.context(), flags,
                std::max<std::size_t>(bytes, 1), const_cast<void*>(data));
}

}  // namespace

Result<Owned<cl_command_queue>> make_queue(const Compiler& compiler, bool profiles) {
  return create("creating a queue", api().clCreateCommandQueue, compiler.context(),
                compiler.device().id, profiles ? CL_QUEUE_PROFILING_ENABLE : 0);
}

Result<Owned<cl_mem>> make_constants(const Compiler& compiler, ConstBuffer bytes,
                                     std::string_view name) {
  if (bytes.empty()) return make_buffer(compiler, CL_MEM_READ_ONLY, nullptr, 0, name);
  return make_buffer(compiler, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.data(), bytes.size(),
                     name);
}

Result<Owned<cl_mem>> make_zeros(const Compiler& compiler, cl_command_queue queue,
                                 std::size_t bytes, std::string_view name) {
  PLUMB_TRY_VALUE(buffer, make_buffer(compiler, CL_MEM_READ_WRITE, nullptr, bytes, name));
  if (bytes == 0) return std::move(buffer);
  const cl_uchar zero = 0;
  const std::string doing = allocating(bytes, name);
  PLUMB_TRY(
      check(api().clEnqueueFillBuffer(queue, buffer.get(), &zero, 1, 0, bytes, 0, nullptr, nullptr),
            doing));
  PLUMB_TRY(check(api().clFinish(queue), doing));
  return std::move(buffer);
}

}  // namespace plumb::opencl
