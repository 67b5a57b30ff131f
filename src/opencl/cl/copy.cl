// Copies a box of runs. A work-item moves one chunk of a run.

#include "work_item.cl"

kernel void copy(OPERANDS, const struct CopyArguments p) {
  BEGIN_ITEM(item);
  const int byte = take(&item, blocks_in(p.run_bytes, kChunkBytes)) * kChunkBytes;
  int source = p.source + byte;
  int target = p.target + byte;
  UNROLLED_FOR (int axis = 0; axis < 8; ++axis) {
    if (axis >= p.rank) continue;
    const int position = take(&item, p.counts[axis]);
    source += position * p.source_steps[axis];
    target += position * p.target_steps[axis];
  }
  copy_chunk(OUTPUT(uchar) + target, INPUT(uchar) + source, p.run_bytes - byte);
}
