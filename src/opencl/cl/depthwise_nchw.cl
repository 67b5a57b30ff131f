// NCHW depthwise with any window. A work-item computes LANES columns of ROWS rows of one plane.

#include "conv_columns.cl"

kernel void depthwise_nchw(OPERANDS, const struct ConvArguments p) {
  BEGIN_ITEM(item);
  const int x = take_lanes(&item, p.x.tiles);
  const int y = take(&item, p.y.tiles) * ROWS;
  const int channel = take(&item, p.blocks);
  if (x >= p.x.output) return;
  const int plane = item * p.input_image + channel / p.group_outputs * p.input_channel;
  global const Weight* filter = WEIGHTS(p) + channel * p.y.filter * p.x.filter;

  Sum sums[ROWS];
  int starts[ROWS];
  UNROLLED_FOR (int s = 0; s < ROWS; ++s) {
    sums[s] = empty_sum();
    starts[s] = first_source(p.y, min(y + s, p.y.output - 1));
  }

  int unsettled = 0;
  for (int kx = 0; kx < p.x.filter; ++kx) {
    const Columns columns = columns_at(p.x, x, kx);
    for (int ky = 0; ky < p.y.filter; ++ky) {
      MAKE_ROOM(sums, ROWS, unsettled, 1);
      const float weight = filter[ky * p.x.filter + kx];
      UNROLLED_FOR (int s = 0; s < ROWS; ++s) {
        const int row = starts[s] + ky * p.y.dilation;
        if (!within(row, p.y.input)) continue;
        sums[s].recent += weight * load_columns(INPUT(Element), p.input_span,
                                                plane + row * p.y.input_step, columns, p.coding);
      }
    }
  }

  const Scaling scaling = scaling_of_plane(CONSTANTS(int), p.slots, channel);
  global Element* output = OUTPUT(Element) + item * p.output_image + channel * p.output_channel + x;
  UNROLLED_FOR (int s = 0; s < ROWS; ++s) {
    if (y + s >= p.y.output) continue;
    write_lanes(output + (y + s) * p.y.output_step, finish(sums[s], scaling, p.bounds), 0,
                p.x.output - x);
  }
}
