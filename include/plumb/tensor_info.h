// What the engine tells its callers about a tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "plumb/types.h"

namespace plumb {

struct TensorInfo {
  std::string name = {};
  DType type = DType::float32;
  Shape shape = {};
  std::size_t bytes = 0;
  float scale = 0;  // 0 if the tensor is not quantized.
  std::int32_t zero_point = 0;
  std::string signature_name = {};  // What its signature calls an input or an output, if anything.
};

}  // namespace plumb
