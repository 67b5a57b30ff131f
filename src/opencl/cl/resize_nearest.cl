// A work-item moves one chunk of a pixel.

#include "work_item.cl"

kernel void resize_nearest(OPERANDS, const struct ResizeArguments p) {
  BEGIN_ITEM(item);
  const int byte = take(&item, blocks_in(p.channels, kChunkBytes)) * kChunkBytes;
  global uchar* output = OUTPUT(uchar) + item * p.channels + byte;
  const int column = CONSTANTS(struct Tap)[p.rows + take(&item, p.columns)].low;
  const int row = CONSTANTS(struct Tap)[take(&item, p.rows)].low;
  const int pixel = item * p.input.image + row * p.input.row + column * p.input.column;
  copy_chunk(output, INPUT(uchar) + pixel + byte, p.channels - byte);
}
