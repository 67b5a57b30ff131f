// Copies, padding and resizing.
#include <cstddef>

#include "opencl/engine/translations.h"

namespace plumb::opencl {
namespace {

// The device reads the CPU's taps.
static_assert(sizeof(Tap) == sizeof(ResizeTap) && ResizeTap::kWeightBits == 10 &&
              offsetof(Tap, high) == offsetof(ResizeTap, high) &&
              offsetof(Tap, weight) == offsetof(ResizeTap, weight) &&
              offsetof(Tap, fraction) == offsetof(ResizeTap, fraction));

// For a kernel that writes each of the output's pixels in chunks.
std::int64_t pixel_chunks(const Layer& layer, std::int32_t pixel_bytes) {
  return layer.output_contents[0].bytes / pixel_bytes * divide_up(pixel_bytes, int{kChunkBytes});
}

Launch copy_launch(const Kernel& kernel, const CopyArguments& arguments) {
  std::int64_t items = divide_up(arguments.run_bytes, int{kChunkBytes});
  for (int axis = 0; axis < arguments.rank; ++axis) items *= arguments.counts[axis];
  return make_launch(kernel, items, arguments);
}

LayerLaunches whole_copy(const Call<CopyParams>& call) {
  const std::int32_t bytes = call.params.bytes;
  if (bytes == 0) return {};
  return {{copy_launch(call.kernel, {.run_bytes = bytes})}};
}

LayerLaunches box_copy(const Call<StridedCopyParams>& call) {
  const StridedCopyParams& p = call.params;
  CopyArguments arguments = {p.source_offset, p.target_offset, p.run_bytes, p.rank};
  if (p.rank > std::ssize(arguments.counts)) return {};
  for (int k = 0; k < p.rank; ++k) {
    const auto axis = load<CopyAxis>(call.tail, p.rank - 1 - k);
    arguments.counts[k] = axis.count;
    arguments.source_steps[k] = axis.source_step;
    arguments.target_steps[k] = axis.target_step;
  }
  return {{copy_launch(call.kernel, arguments)}};
}

LayerLaunches joining_copies(const Call<JoinParams>& call) {
  const JoinParams& p = call.params;
  const std::int32_t pixels = call.layer.output_contents[0].bytes / p.joined_bytes;
  LayerLaunches joined;
  for (std::int32_t k = 0, target = 0; k < p.inputs; target += p.pixel_bytes[k++]) {
    joined.launches.push_back(copy_launch(
        call.kernel,
        {0, target, p.pixel_bytes[k], 1, {pixels}, {p.pixel_bytes[k]}, {p.joined_bytes}}));
    joined.launches.back().first_input = k;
  }
  return joined;
}

LayerLaunches image_pad(const Call<PadParams>& call) {
  const PadParams& p = call.params;
  if (call.layer.output_contents[0].bytes == 0) return {};
  const auto axis = [](const PadAxis& a) { return PaddedAxis{a.before, a.input, a.output()}; };
  const PadArguments arguments = {axis(p.y),
                                  axis(p.x),
                                  axis(p.channels),
                                  p.element_bytes,
                                  p.mode != PadMode::constant,
                                  p.mode == PadMode::symmetric};
  return {{make_launch(call.kernel, pixel_chunks(call.layer, p.output().column), arguments)}};
}

LayerLaunches nearest_resize(const Call<ResizeParams>& call) {
  const ResizeParams& p = call.params;
  const ResizeArguments arguments = {
      p.rows, p.columns, p.output.column, {p.input.image, p.input.row, p.input.column}};
  Launch launch = make_launch(call.kernel, pixel_chunks(call.layer, p.output.column), arguments);
  launch.constants_offset = sizeof p;
  return {{launch}};
}

LayerLaunches bilinear_resize(const Call<ResizeParams>& call) {
  const ResizeParams& p = call.params;
  if (p.type == DType::int16) return {};
  const std::int32_t size = p.input.channel;
  const ResizeArguments arguments = {
      p.rows,
      p.columns,
      p.channels,
      {p.input.image / size, p.input.row / size, p.input.column / size},
      coding_of(call.layer.output_type)};
  Launch launch = make_vector_launch(call.kernel, call.layer, p.channels, arguments);
  launch.constants_offset = sizeof p;
  // uint8 is blended in floats, too far from zero for denormals to matter.
  return {{launch},
          call.layer.output_type == DType::int8    ? FloatUse::none
          : call.layer.output_type == DType::uint8 ? FloatUse::nearest
                                                   : FloatUse::rounding};
}

}  // namespace

std::span<const Translation> moving_translations() {
  static constexpr Translation kTranslations[] = {
      PLUMB_TRANSLATION(copy, copy, whole_copy),
      PLUMB_TRANSLATION(join, copy, joining_copies),
      PLUMB_TRANSLATION(pad, pad, image_pad),
      PLUMB_TRANSLATION(resize_bilinear, resize_bilinear, bilinear_resize),
      PLUMB_TRANSLATION(resize_nearest, resize_nearest, nearest_resize),
      PLUMB_TRANSLATION(strided_copy, copy, box_copy),
  };
  return kTranslations;
}

}  // namespace plumb::opencl
