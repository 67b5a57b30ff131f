// Reads, writes and visits the elements of a tensor whose type is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/bytes.h"
#include "core/half.h"
#include "kernels/api/conv.h"

namespace plumb::conv_test {

// For the types of activations.
inline double read_element(DType type, const std::byte* at) {
  if (type == DType::float32) return load<float>(at);
  if (type == DType::float16) return static_cast<float>(load<Half>(at));
  if (type == DType::int16) return load<std::int16_t>(at);
  return type == DType::int8 ? int{load<std::int8_t>(at)} : int{load<std::uint8_t>(at)};
}

inline void write_float(DType type, std::byte* at, float value) {
  type == DType::float32 ? store(at, 0, value) : store(at, 0, Half(value));
}

// Keeps the low bytes, which come first on every CPU that Plumb supports.
inline void write_integer(DType type, std::byte* at, std::int64_t value) {
  std::memcpy(at, &value, size_of(type));
}

struct Position {
  std::int32_t image = 0;
  std::int32_t y = 0;
  std::int32_t x = 0;
  std::int32_t channel = 0;
};

// Calls visit(position, byte offset) for each position below `end`.
template <class Visit>
void for_each_element(Position end, const ByteStrides& strides, const Visit& visit) {
  for (Position at; at.image < end.image; ++at.image) {
    for (at.y = 0; at.y < end.y; ++at.y) {
      for (at.x = 0; at.x < end.x; ++at.x) {
        for (at.channel = 0; at.channel < end.channel; ++at.channel) {
          visit(at, at.image * strides.image + at.y * strides.row + at.x * strides.column +
                        at.channel * strides.channel);
        }
      }
    }
  }
}

template <class Visit>
void for_each_input(const ConvParams& p, const Visit& visit) {
  for_each_element({p.images, p.y.input, p.x.input, p.input_channels()}, p.input, visit);
}

template <class Visit>
void for_each_output(const ConvParams& p, const Visit& visit) {
  for_each_element({p.images, p.y.output, p.x.output, p.output_channels()}, p.output, visit);
}

}  // namespace plumb::conv_test
