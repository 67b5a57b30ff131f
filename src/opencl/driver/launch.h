// One call of a kernel, as plain data that suits every device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/dtype.h"
#include "core/error.h"
#include "kernels/api/descriptor.h"
#include "kernels/api/number.h"
#include "opencl/cl/arguments.h"

namespace plumb::opencl {

struct Launch {
  // What computes one item.
  enum class Unit : std::uint8_t {
    work_item,
    lanes,  // As many work-items as have kBlockLanes between them.
    teams,  // As many work-groups.
  };

  Kernel kernel = {};
  std::int64_t items = 0;
  Unit unit = Unit::work_item;
  std::string arguments = {};         // The bytes of its struct.
  std::string defines = {};           // Each distinct set costs a build, so sizes are not here.
  std::int32_t constants_offset = 0;  // Within the layer's parameters.
  std::int32_t first_input = 0;       // Among the layer's.

  template <class Arguments>
  void set_arguments(const Arguments& values) {
    arguments.assign(reinterpret_cast<const char*>(&values), sizeof values);
  }

  void define(const std::string& name, int value = 1) {
    defines += " -D" + name + "=" + std::to_string(value);
  }

  void define_type(DType type) {
    define(type == DType::float32 ? "FLOAT32" : type == DType::float16 ? "FLOAT16" : "BYTES");
  }
};

// Work-items are numbered in 32 bits, and there may be two for an item.
inline Status check_item_count(const Launch& launch) {
  constexpr std::int64_t kMaxItems = std::int64_t{1} << 30;
  if (launch.items <= kMaxItems) return {};
  return unsupported(launch.kernel.name, " would have ", launch.items,
                     " work items, but the limit is ", kMaxItems);
}

inline Coding coding_of(DType type, std::int32_t zero_point = 0) {
  return {sign_flip(type), zero_point + sign_flip(type)};
}

inline Bounds bounds_of(IntegerRange stored, std::int32_t zero_point = 0, RealRange real = {}) {
  return {zero_point, stored.min - zero_point, stored.max - zero_point, real.min, real.max};
}

}  // namespace plumb::opencl
