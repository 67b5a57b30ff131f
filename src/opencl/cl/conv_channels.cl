// A vector of depthwise channels in NHWC.
//
//   GATHERS     Lanes do not read adjacent inputs: there is a multiplier, or too few channels.

#include "conv_sums.cl"

typedef struct {
  int first;  // The output channel in lane 0.
  int begin;  // The lanes to write.
  int end;
  Ints sources;  // The input channel of each lane.
} Channels;

// A last, partial vector moves back until it is whole, and leaves the overlap to its neighbour.
Channels channels_from(int first, int count, int multiplier) {
#if defined(GATHERS)
  return (Channels){first, 0, count - first, lanes_up_to(first, count - 1) / multiplier};
#else
  const int moved = min(first, count - LANES);
  return (Channels){moved, first - moved, LANES, moved + LANE_NUMBERS};
#endif
}

// A CPU, which has the wide vectors, gains by a branch around a column in the padding. A GPU would
// then wait for each load before it asked for the next.
bool is_skipped(struct Axis axis, int column) { return LANES == 8 && !within(column, axis.input); }

// A column in the padding is read from the row's start, and then made zero.
Floats load_channels(global const Element* line, struct Axis axis, int column, Channels channels,
                     struct Coding coding) {
  const int inside = -(int)within(column, axis.input);
  global const Element* pixel = line + (column & inside) * axis.input_step;
#if defined(GATHERS)
  const Raw raw = gather(pixel, channels.sources);
#else
  const Raw raw = read_all(pixel + channels.first);
#endif
  return WIDE(as_float)(as_ints(real_values(raw, coding)) & inside);
}
