// NHWC depthwise with any window. A work-item computes LANES channels of COLUMNS outputs in a row.

#include "conv_channels.cl"

kernel void depthwise(OPERANDS, const struct ConvArguments p) {
  BEGIN_ITEM(item);
  const int first_channel = take_lanes(&item, p.blocks);
  const int x = take(&item, p.x.tiles) * COLUMNS;
  const int y = take(&item, p.y.tiles);
  const int count = p.groups * p.group_outputs;
  if (first_channel >= count) return;
  const Channels channels = channels_from(first_channel, count, p.group_outputs);

  Sum sums[COLUMNS];
  int starts[COLUMNS];
  UNROLLED_FOR (int s = 0; s < COLUMNS; ++s) {
    sums[s] = empty_sum();
    starts[s] = first_source(p.x, min(x + s, p.x.output - 1));
  }

  int unsettled = 0;
  for (int ky = 0; ky < p.y.filter; ++ky) {
    const int row = first_source(p.y, y) + ky * p.y.dilation;
    if (!within(row, p.y.input)) continue;
    global const Element* line = INPUT(Element) + item * p.input_image + row * p.y.input_step;
    for (int kx = 0; kx < p.x.filter; ++kx) {
      MAKE_ROOM(sums, COLUMNS, unsettled, 1);
      const Floats weight =
          load_weights(WEIGHTS(p) + (ky * p.x.filter + kx) * p.slots + channels.first);
      UNROLLED_FOR (int s = 0; s < COLUMNS; ++s) {
        const int column = starts[s] + kx * p.x.dilation;
        if (is_skipped(p.x, column)) continue;
        sums[s].recent += load_channels(line, p.x, column, channels, p.coding) * weight;
      }
    }
  }

  const Scaling scaling = scaling_of_channels(CONSTANTS(int), p.slots, channels.first);
  global Element* output =
      OUTPUT(Element) + item * p.output_image + y * p.y.output_step + channels.first;
  UNROLLED_FOR (int s = 0; s < COLUMNS; ++s) {
    if (x + s >= p.x.output) continue;
    write_lanes(output + (x + s) * p.x.output_step, finish(sums[s], scaling, p.bounds),
                channels.begin, channels.end);
  }
}
