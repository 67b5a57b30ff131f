// Any function of one byte: the constants are its 256 results. A work-item does a chunk.

#include "work_item.cl"

kernel void lookup(OPERANDS, const struct UnaryArguments p) {
  BEGIN_ITEM(item);
  const int first = item * kChunkBytes;
  global const uchar* input = INPUT(uchar) + first;
  global uchar* output = OUTPUT(uchar) + first;
  global const uchar* table = CONSTANTS(uchar);
  if (p.elements - first < kChunkBytes) {
    for (int i = 0; i < p.elements - first; ++i) output[i] = table[input[i]];
    return;
  }
  const uchar16 x = LOAD(uchar, 16, input);
#define FOUR_RESULTS(v) table[v.s0], table[v.s1], table[v.s2], table[v.s3]
  const uchar16 results = (uchar16)(FOUR_RESULTS(x.lo.lo), FOUR_RESULTS(x.lo.hi),
                                    FOUR_RESULTS(x.hi.lo), FOUR_RESULTS(x.hi.hi));
  STORE(uchar, 16, output, results);
}
