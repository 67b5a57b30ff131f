// NCHW convolution. A work-item computes LANES columns of one row in PLANES output planes.

#include "conv_columns.cl"

#define PLANES (PACKED_BLOCK / 2)

kernel void conv_nchw(OPERANDS, const struct ConvArguments p) {
  BEGIN_ITEM(item);
  const int x = take_lanes(&item, p.x.tiles);
  const int y = take(&item, p.y.tiles);
  const int channel = take(&item, 2 * p.blocks) * PLANES;
  const int group = take(&item, p.groups);
  if (x >= p.x.output || channel >= p.group_outputs) return;
  const int slot = group * p.blocks * PACKED_BLOCK + channel;
  const int terms = p.y.filter * p.x.filter * p.group_inputs;
  global const Weight* filter =
      WEIGHTS(p) + slot / PACKED_BLOCK * terms * PACKED_BLOCK + slot % PACKED_BLOCK;
  const int planes = item * p.input_image + group * p.group_inputs * p.input_channel;

  Sum sums[PLANES];
  UNROLLED_FOR (int s = 0; s < PLANES; ++s) sums[s] = empty_sum();

  int unsettled = 0;
  for (int kx = 0; kx < p.x.filter; ++kx) {
    const Columns columns = columns_at(p.x, x, kx);
    for (int ky = 0; ky < p.y.filter; ++ky) {
      const int row = first_source(p.y, y) + ky * p.y.dilation;
      if (!within(row, p.y.input)) continue;
      global const Weight* tap = filter + (ky * p.x.filter + kx) * p.group_inputs * PACKED_BLOCK;
      for (int i = 0; i < p.group_inputs; ++i) {
        MAKE_ROOM(sums, PLANES, unsettled, 1);
        const int line = planes + i * p.input_channel + row * p.y.input_step;
        const Floats value = load_columns(INPUT(Element), p.input_span, line, columns, p.coding);
        float8 weights = convert_float8(vload8(0, tap + i * PACKED_BLOCK));
        UNROLLED_FOR (int s = 0; s < PLANES; ++s) {
          sums[s].recent += value * weights.s0;
          weights = weights.s12345670;
        }
      }
    }
  }

  global Element* output = OUTPUT(Element) + item * p.output_image + y * p.y.output_step + x;
  UNROLLED_FOR (int s = 0; s < PLANES; ++s) {
    if (channel + s >= p.group_outputs) continue;
    const Scaling scaling = scaling_of_plane(CONSTANTS(int), p.slots, slot + s);
    write_lanes(output + (group * p.group_outputs + channel + s) * p.output_channel,
                finish(sums[s], scaling, p.bounds), 0, p.x.output - x);
  }
}
