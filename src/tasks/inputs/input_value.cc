#include "tasks/inputs/input_value.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/bytes.h"
#include "core/dtype.h"
#include "core/half.h"

namespace plumb::tasks {

bool takes_reals(const TensorInfo& tensor) {
  return is_float(tensor.type) || (is_quantized(tensor.type) && std::isnormal(tensor.scale));
}

RealRange real_range(const TensorInfo& tensor) {
  const IntegerRange stored = range_of(tensor.type);
  return {runtime::real_value(tensor, stored.min), runtime::real_value(tensor, stored.max)};
}

std::size_t store_reals(std::span<const float> reals, const TensorInfo& tensor,
                        runtime::Bytes& bytes) {
  const std::size_t size = size_of(tensor.type);
  const IntegerRange range = range_of(tensor.type);
  bytes.resize(reals.size() * size);
  std::size_t clamped = 0;
  for (std::size_t i = 0; i < reals.size(); ++i) {
    std::byte* to = &bytes[i * size];
    if (tensor.type == DType::float32) {
      store(to, 0, reals[i]);
    } else if (tensor.type == DType::float16) {
      store(to, 0, Half(reals[i]));
    } else {
      const double level = double{std::round(reals[i] / tensor.scale)} + tensor.zero_point;
      // The top of a symmetric range is often one step too far, and that is no news.
      if (level < range.min - 1 || level > range.max + 1) ++clamped;
      const auto stored =
          static_cast<std::int32_t>(std::clamp<double>(level, range.min, range.max));
      std::memcpy(to, &stored, size);
    }
  }
  return clamped;
}

std::string describe_quantizing(const TensorInfo& tensor, bool clamped) {
  std::string text =
      concat("quantized with scale ", tensor.scale, " and zero point ", tensor.zero_point);
  if (!clamped) return text;
  const RealRange range = real_range(tensor);
  return concat(text, "; values beyond the input's range were clamped to it, ", range.min, " to ",
                range.max);
}

}  // namespace plumb::tasks
