// NHWC depthwise 3x3. A work-item loads each input of its tile once, for LANES channels.
//
//   ROWS, COLUMNS          The outputs of a tile.
//   STRIDE_Y, STRIDE_X     How many taps apart their windows lie.

#include "conv_channels.cl"

kernel void depthwise_3x3(OPERANDS, const struct ConvArguments p) {
  BEGIN_ITEM(item);
  const int first_channel = take_lanes(&item, p.blocks);
  const int x = take_tile(&item, p.x, COLUMNS);
  const int y = take_tile(&item, p.y, ROWS);
  const int count = p.groups * p.group_outputs;
  if (first_channel >= count || x >= p.x.output || y >= p.y.output) return;
  const Channels channels = channels_from(first_channel, count, p.group_outputs);

  Floats weights[9];
  UNROLLED_FOR (int tap = 0; tap < 9; ++tap) {
    weights[tap] = load_weights(WEIGHTS(p) + tap * p.slots + channels.first);
  }
  Sum sums[ROWS * COLUMNS];
  UNROLLED_FOR (int s = 0; s < ROWS * COLUMNS; ++s) sums[s] = empty_sum();

  global const Element* image = INPUT(Element) + item * p.input_image;
  UNROLLED_FOR (int i = 0; i < (ROWS - 1) * STRIDE_Y + 3; ++i) {
    const int row = first_source(p.y, y) + i * p.y.dilation;
    if (!within(row, p.y.input)) continue;
    UNROLLED_FOR (int j = 0; j < (COLUMNS - 1) * STRIDE_X + 3; ++j) {
      const int column = first_source(p.x, x) + j * p.x.dilation;
      if (is_skipped(p.x, column)) continue;
      const Floats value =
          load_channels(image + row * p.y.input_step, p.x, column, channels, p.coding);
      UNROLLED_FOR (int s = 0; s < ROWS * COLUMNS; ++s) {
        const int ky = i - s / COLUMNS * STRIDE_Y;
        const int kx = j - s % COLUMNS * STRIDE_X;
        if (within(ky, 3) && within(kx, 3)) sums[s].recent += value * weights[ky * 3 + kx];
      }
    }
  }

  const Scaling scaling = scaling_of_channels(CONSTANTS(int), p.slots, channels.first);
  global Element* output = OUTPUT(Element) + item * p.output_image + channels.first;
  UNROLLED_FOR (int s = 0; s < ROWS * COLUMNS; ++s) {
    const int row = y + s / COLUMNS * p.y.spacing;
    const int column = x + s % COLUMNS * p.x.spacing;
    if (row >= p.y.output || column >= p.x.output) continue;
    write_lanes(output + row * p.y.output_step + column * p.x.output_step,
                finish(sums[s], scaling, p.bounds), channels.begin, channels.end);
  }
}
