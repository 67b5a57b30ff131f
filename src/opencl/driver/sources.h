// The text of the kernels, which the build embeds.
#pragma once

#include <string>
#include <string_view>

namespace plumb::opencl {

// A file of opencl/cl, by its path within src/, with those that it includes put in their places.
std::string source_of(std::string_view file);

}  // namespace plumb::opencl
