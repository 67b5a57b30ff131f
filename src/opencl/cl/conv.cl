// NHWC convolution. A work-item computes 2 * LANES channels of COLUMNS outputs in a row.
//
//   POINTWISE     The filter is 1x1, and never over the padding.

#include "conv_sums.cl"

#if defined(POINTWISE)
#define TAPS(axis) 1
#define IS_INSIDE(index, axis) true
#else
#define TAPS(axis) axis.filter
#define IS_INSIDE(index, axis) within(index, axis.input)
#endif

// One input channel of each column, times its weights.
void add_products(Sum* sums, const Floats* values, global const Weight* weights) {
  const Floats low = load_weights(weights);
  const Floats high = load_weights(weights + LANES);
  UNROLLED_FOR (int s = 0; s < COLUMNS; ++s) {
    sums[2 * s].recent += values[s].s0 * low;
    sums[2 * s + 1].recent += values[s].s0 * high;
  }
}

kernel void conv(OPERANDS, const struct ConvArguments p) {
  BEGIN_ITEM(item);
  const int channel = 2 * take_lanes(&item, p.blocks);
  const int group = take(&item, p.groups);
  const int x = take(&item, p.x.tiles) * COLUMNS;
  const int y = take(&item, p.y.tiles);
  if (channel >= p.group_outputs) return;
  const int slot = group * p.blocks * PACKED_BLOCK + channel;
  const int terms = TAPS(p.y) * TAPS(p.x) * p.group_inputs;
  global const Weight* filter =
      WEIGHTS(p) + slot / PACKED_BLOCK * terms * PACKED_BLOCK + slot % PACKED_BLOCK;
  global const Element* image = INPUT(Element) + item * p.input_image + group * p.group_inputs;

  Sum sums[2 * COLUMNS];
  UNROLLED_FOR (int s = 0; s < 2 * COLUMNS; ++s) sums[s] = empty_sum();

  int unsettled = 0;
  for (int ky = 0; ky < TAPS(p.y); ++ky) {
    const int row = first_source(p.y, y) + ky * p.y.dilation;
    if (!IS_INSIDE(row, p.y)) continue;
    for (int kx = 0; kx < TAPS(p.x); ++kx) {
      // A pixel in the padding is read from the row's start, and then dropped.
      bool inside[COLUMNS];
      int pixels[COLUMNS];
      UNROLLED_FOR (int s = 0; s < COLUMNS; ++s) {
        const int column = first_source(p.x, min(x + s, p.x.output - 1)) + kx * p.x.dilation;
        inside[s] = IS_INSIDE(column, p.x);
        pixels[s] = row * p.y.input_step + (inside[s] ? column : 0) * p.x.input_step;
      }
      global const Weight* tap = filter + (ky * TAPS(p.x) + kx) * p.group_inputs * PACKED_BLOCK;

      for (int i = 0; i < p.group_inputs;) {
        const int end = i + min(p.group_inputs - i, EXACT_TERMS);
        MAKE_ROOM(sums, 2 * COLUMNS, unsettled, end - i);
        Floats values[COLUMNS];
        for (; i + LANES <= end; i += LANES) {
          UNROLLED_FOR (int s = 0; s < COLUMNS; ++s) {
            const Floats value = real_values(read_all(image + pixels[s] + i), p.coding);
            values[s] = inside[s] ? value : (Floats)(0);
          }
          UNROLLED_FOR (int lane = 0; lane < LANES; ++lane) {
            add_products(sums, values, tap + (i + lane) * PACKED_BLOCK);
            UNROLLED_FOR (int s = 0; s < COLUMNS; ++s) values[s] = ROTATED(values[s]);
          }
        }
        for (; i < end; ++i) {
          UNROLLED_FOR (int s = 0; s < COLUMNS; ++s) {
            const float value = decode_one(image + pixels[s] + i, p.coding);
            values[s] = (Floats)(inside[s] ? value : 0.0f);
          }
          add_products(sums, values, tap + i * PACKED_BLOCK);
        }
      }
    }
  }

  global Element* output = OUTPUT(Element) + item * p.output_image + y * p.y.output_step +
                           group * p.group_outputs + channel;
  UNROLLED_FOR (int part = 0; part < 2; ++part) {
    const Scaling scaling = scaling_of_channels(CONSTANTS(int), p.slots, slot + part * LANES);
    UNROLLED_FOR (int s = 0; s < COLUMNS; ++s) {
      if (x + s >= p.x.output) continue;
      write_lanes(output + (x + s) * p.x.output_step + part * LANES,
                  finish(sums[2 * s + part], scaling, p.bounds), 0,
                  p.group_outputs - channel - part * LANES);
    }
  }
}
