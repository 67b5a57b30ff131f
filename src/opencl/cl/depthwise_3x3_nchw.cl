// NCHW depthwise 3x3. A work-item computes LANES columns of one plane, and loads each row once.
//
//   ROWS         The output rows of a tile.
//   STRIDE_Y     How many taps apart their windows lie.

#include "conv_columns.cl"

kernel void depthwise_3x3_nchw(OPERANDS, const struct ConvArguments p) {
  BEGIN_ITEM(item);
  const int x = take_lanes(&item, p.x.tiles);
  const int y = take_tile(&item, p.y, ROWS);
  const int channel = take(&item, p.blocks);
  if (x >= p.x.output || y >= p.y.output) return;
  const int source = p.group_outputs == 1 ? channel : channel / p.group_outputs;
  const int plane = item * p.input_image + source * p.input_channel;

  Sum sums[ROWS];
  UNROLLED_FOR (int s = 0; s < ROWS; ++s) sums[s] = empty_sum();

  for (int kx = 0; kx < 3; ++kx) {
    const Columns columns = columns_at(p.x, x, kx);
    Floats weights[3];
    UNROLLED_FOR (int ky = 0; ky < 3; ++ky) {
      weights[ky] = (Floats)((float)WEIGHTS(p)[channel * 9 + ky * 3 + kx]);
    }
    UNROLLED_FOR (int i = 0; i < (ROWS - 1) * STRIDE_Y + 3; ++i) {
      const int row = first_source(p.y, y) + i * p.y.dilation;
      if (!within(row, p.y.input)) continue;
      const Floats value = load_columns(INPUT(Element), p.input_span, plane + row * p.y.input_step,
                                        columns, p.coding);
      UNROLLED_FOR (int s = 0; s < ROWS; ++s) {
        const int ky = i - s * STRIDE_Y;
        if (within(ky, 3)) sums[s].recent += value * weights[ky];
      }
    }
  }

  const Scaling scaling = scaling_of_plane(CONSTANTS(int), p.slots, channel);
  global Element* output = OUTPUT(Element) + item * p.output_image + channel * p.output_channel + x;
  UNROLLED_FOR (int s = 0; s < ROWS; ++s) {
    const int row = y + s * p.y.spacing;
    if (row >= p.y.output) continue;
    write_lanes(output + row * p.y.output_step, finish(sums[s], scaling, p.bounds), 0,
                p.x.output - x);
  }
}
