// Which OpenCL devices there are, and what Plumb needs to know of them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plumb/result.h"

// So that those who only list devices need no OpenCL headers.
using cl_device_id = struct _cl_device_id*;

namespace plumb::opencl {

struct DeviceFacts {
  cl_device_id id = nullptr;
  std::string name = {};
  std::string platform = {};
  std::string version = {};
  std::string driver = {};
  std::string type = {};     // gpu, cpu, accelerator or custom.
  std::string problem = {};  // If not empty, why Plumb cannot use it, as in "has no compiler".
  std::int64_t compute_units = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t largest_buffer_bytes = 0;
  std::int64_t largest_work_group = 0;
  std::int32_t lanes = 4;  // Of the kernels' vectors: 4 or 8.
  bool has_long = false;
  // Where its floats follow IEEE 754.
  bool rounds_to_nearest = false;
  bool has_denormals = false;  // And infinities.
  bool divides_correctly = false;
};

// `load_api` must have passed.
DeviceFacts facts_of(cl_device_id device);

// Of all platforms. Fails if there is none.
Result<std::vector<DeviceFacts>> list_devices();

// `choice` is as ModelOptions::device.
Result<DeviceFacts> choose_device(const std::vector<DeviceFacts>& devices, std::string_view choice);
Result<DeviceFacts> find_device(std::string_view choice);

}  // namespace plumb::opencl
