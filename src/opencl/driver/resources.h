// Queues and buffers of Plumb's own.
#pragma once

#include <cstddef>
#include <string_view>

#include "opencl/driver/compiler.h"

namespace plumb::opencl {

// In order.
Result<Owned<cl_command_queue>> make_queue(const Compiler& compiler, bool profiles);

// `name` completes "allocating...". Both commit their memory, so that a full device shows here.
Result<Owned<cl_mem>> make_constants(const Compiler& compiler, ConstBuffer bytes,
                                     std::string_view name);
Result<Owned<cl_mem>> make_zeros(const Compiler& compiler, cl_command_queue queue,
                                 std::size_t bytes, std::string_view name);

}  // namespace plumb::opencl
