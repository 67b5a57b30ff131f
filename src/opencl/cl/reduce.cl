// A reduction over any axes. A work-item computes one output, in every lane.

#include "combination.cl"

kernel void reduce(OPERANDS, const struct ReduceArguments p) {
  BEGIN_ITEM(item);
  global Element* output = OUTPUT(Element) + item;
  global const Element* input = INPUT(Element);
  UNROLLED_FOR (int axis = 0; axis < 4; ++axis) {
    input += take(&item, p.kept_sizes[axis]) * p.kept_steps[axis];
  }

  Numbers total = neutral(p.combination.function);
  for (int run = 0; run < p.count / p.reduced_sizes[0]; ++run) {
    uint rest = run;
    int start = 0;
    UNROLLED_FOR (int axis = 1; axis < 4; ++axis) {
      start += take(&rest, p.reduced_sizes[axis]) * p.reduced_steps[axis];
    }
    for (int i = 0; i < p.reduced_sizes[0]; ++i) {
      const Raw raw = (Raw)(read_one(input + start + i * p.reduced_steps[0]));
      total = combined(p.combination.function, total, decode(raw, p.combination.coding));
    }
  }
  write_one(output, conclude(total, p.count, p.combination).s0);
}
