#include "kernels/vector/arithmetic/dynamic_range.h"

#include "kernels/vector/arithmetic/float_ranges.h"
#include "kernels/vector/common/tiling.h"

namespace plumb::PLUMB_ISA {
namespace {

// A vector's worth of an array of floats, or what is left at its end.
struct FloatPiece {
  std::ptrdiff_t at;
  std::ptrdiff_t bytes;

  [[nodiscard]] PLUMB_INLINE F32 read(const std::byte* array) const {
    return bytes == kVectorBytes ? load_vector<F32>(array + at)
                                 : load_first<F32>(array + at, bytes);
  }

  PLUMB_INLINE void write(std::byte* array, F32 values) const {
    bytes == kVectorBytes ? store_vector(array + at, values)
                          : store_first(array + at, values, bytes);
  }
};

template <class Visit>
PLUMB_INLINE void for_each_float_piece(std::ptrdiff_t bytes, const Visit& visit) {
  std::ptrdiff_t at = 0;
  for (; at + kVectorBytes <= bytes; at += kVectorBytes) visit(FloatPiece{at, kVectorBytes});
  if (at < bytes) visit(FloatPiece{at, bytes - at});
}

}  // namespace

PLUMB_FLATTEN void measure_range(const KernelCall& call) {
  const auto p = load<DynamicRangeParams>(call.params);
  const std::byte* image = call.inputs[0].data + p.offset(call.tile.image, 0);
  store(call.outputs[0].data, call.tile.image,
        measure_floats(image, p.pixels * p.channels, p.symmetric));
}

PLUMB_FLATTEN void quantize_to_range(const KernelCall& call) {
  const auto p = load<DynamicRangeParams>(call.params);
  const auto range = load<DynamicRange>(call.inputs[1].data, call.tile.image);
  const std::ptrdiff_t first = p.offset(call.tile.image, call.tile.rows.begin);
  const std::byte* input = call.inputs[0].data + first;
  std::byte* output = call.outputs[0].data + first;
  for_each_float_piece(p.offset(0, call.tile.rows.size()), [&](FloatPiece piece) {
    piece.write(output, convert<F32>(quantize_lanes(piece.read(input), range)) - range.zero_point);
  });
}

PLUMB_FLATTEN void quantize_to_bytes(const KernelCall& call) {
  const auto p = load<DynamicRangeParams>(call.params);
  const auto range = load<DynamicRange>(call.inputs[1].data, call.tile.image);
  const std::ptrdiff_t first = p.offset(call.tile.image, call.tile.rows.begin);
  const std::byte* input = call.inputs[0].data + first;
  std::byte* output = call.outputs[0].data + first / 4;
  const StoredValues<std::uint8_t> stored(kDynamicByteOffset, {0, 255});
  std::ptrdiff_t left = p.offset(0, call.tile.rows.size()) / 4;
  for (; left >= kVectorBytes;
       left -= kVectorBytes, input += 4 * kVectorBytes, output += kVectorBytes) {
    store_vector(output, quantize_floats(input, range));
  }
  for_each_float_piece(left * 4, [&](FloatPiece piece) {
    stored.store_part(output + piece.at / 4, quantize_lanes(piece.read(input), range),
                      piece.bytes / 4);
  });
}

PLUMB_FLATTEN void scale_from_range(const KernelCall& call) {
  const auto p = load<DynamicRangeParams>(call.params);
  const float scale = load<DynamicRange>(call.inputs[1].data, call.tile.image).scale;
  const float inner = p.filter_scale_first ? 1 : scale;
  const float outer = p.filter_scale_first ? scale : 1;
  const std::byte* filter_scales = call.params + sizeof p;
  const std::byte* bias = call.inputs[2].data;
  const F32 lower = splat<F32>(p.bounds.min);
  const F32 upper = splat<F32>(p.bounds.max);
  const std::ptrdiff_t pixel_bytes = p.offset(0, 1);
  // A few pixels share each vector of constants.
  constexpr std::int32_t kPixelsAtOnce = 16;
  for_each_part(call.tile.rows, kPixelsAtOnce, [&](Range pixels) {
    const std::byte* const sums = call.inputs[0].data + p.offset(call.tile.image, pixels.begin);
    std::byte* const output = call.outputs[0].data + p.offset(call.tile.image, pixels.begin);
    for_each_float_piece(pixel_bytes, [&](FloatPiece piece) {
      const F32 scales = piece.read(filter_scales) * inner;
      const F32 biases = piece.read(bias);
      for (std::ptrdiff_t at = 0; at < pixels.size() * pixel_bytes; at += pixel_bytes) {
        piece.write(output + at,
                    clamp(piece.read(sums + at) * scales * outer + biases, lower, upper));
      }
    });
  });
}

}  // namespace plumb::PLUMB_ISA
