#include "kernels/api/binary.h"

namespace plumb::inline kernels {
namespace {

std::int32_t input_image(const Broadcast& broadcast, int input, std::int32_t output_image) {
  std::int32_t image = 0;
  for (const Broadcast::ImageAxis* axis = broadcast.image_axes; output_image != 0; ++axis) {
    image += output_image % axis->size * axis->steps[input];
    output_image /= axis->size;
  }
  return image;
}

}  // namespace

Plane next_plane(const KernelCall& call, std::int32_t& y) {
  const auto broadcast = load<Broadcast>(call.params);
  const Tile& tile = call.tile;
  const auto corner = [&]<class Byte>(const BasicRows<Byte>& rows, std::int32_t image,
                                      const ByteStrides& strides) {
    return Plane::Operand<Byte>{rows.row(image, y, strides) + tile.columns.begin * strides.column +
                                    tile.blocks.begin * strides.channel,
                                strides.column, strides.channel};
  };
  Plane plane = {.output = corner(call.outputs[0], tile.image, broadcast.output),
                 .columns = tile.columns.size(),
                 .channels = tile.blocks.size()};
  bool rows_join = plane.columns == broadcast.columns;
  bool columns_join = plane.channels == broadcast.channels;
  for (int input = 0; input < 2; ++input) {
    const ByteStrides& strides = broadcast.inputs[input];
    plane.inputs[input] =
        corner(call.inputs[input], input_image(broadcast, input, tile.image), strides);
    rows_join &= strides.row == broadcast.columns * strides.column;
    columns_join &= strides.column == broadcast.channels * strides.channel;
  }

  const std::int32_t rows = rows_join ? tile.rows.end - y : 1;
  y += rows;
  plane.columns *= rows;
  if (columns_join) {
    plane.channels *= plane.columns;
    plane.columns = 1;
  }
  return plane;
}

}  // namespace plumb::inline kernels
