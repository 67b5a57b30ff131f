// Pads rows, columns and channels. The second input is the constant. A work-item writes one chunk
// of a pixel.

#include "work_item.cl"

// The input that a position repeats, or -1 for the constant.
int padded_source(struct PaddedAxis axis, int position, int mirrors, int repeats_edge) {
  const int inside = position - axis.before;
  if (within(inside, axis.input)) return inside;
  if (!mirrors) return -1;
  return inside < 0 ? -inside - repeats_edge
                    : axis.input - (inside - axis.input) - 2 + repeats_edge;
}

kernel void pad(OPERANDS, const struct PadArguments p) {
  BEGIN_ITEM(item);
  const int size = p.element_bytes;
  const int pixel_bytes = p.channels.output * size;
  const int first = take(&item, blocks_in(pixel_bytes, kChunkBytes)) * kChunkBytes;
  const int bytes = min(pixel_bytes - first, (int)kChunkBytes);
  global uchar* output = OUTPUT(uchar) + item * pixel_bytes + first;
  const int column = padded_source(p.x, take(&item, p.x.output), p.mirrors, p.repeats_edge);
  const int row = padded_source(p.y, take(&item, p.y.output), p.mirrors, p.repeats_edge);

  const bool has_pixel = row >= 0 && column >= 0;
  const int input_bytes = p.channels.input * size;
  const int pixel = has_pixel ? ((item * p.y.input + row) * p.x.input + column) * input_bytes : 0;
  const int inside = first - p.channels.before * size;
  if (has_pixel && inside >= 0 && inside <= input_bytes - bytes) {
    copy_chunk(output, INPUT(uchar) + pixel + inside, bytes);
    return;
  }
  for (int at = 0, channel = first / size; at < bytes; at += size, ++channel) {
    const int source = padded_source(p.channels, channel, p.mirrors, p.repeats_edge);
    global const uchar* element =
        has_pixel && source >= 0 ? INPUT(uchar) + pixel + source * size : SECOND(uchar);
    for (int i = 0; i < size; ++i) output[at + i] = element[i];
  }
}
