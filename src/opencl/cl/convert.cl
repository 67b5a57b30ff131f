// Between float32 and an 8-bit type. A work-item does one element.

#include "work_item.cl"

kernel void convert(OPERANDS, const struct UnaryArguments p) {
  BEGIN_ITEM(item);
  if (p.function == kDequantize) {
    OUTPUT(float)[item] = p.factor * (float)((INPUT(uchar)[item] ^ p.coding.flip) - p.coding.zero);
    return;
  }
  // NaN becomes the lowest value.
  const float steps = round(INPUT(float)[item] / p.factor);
  const float bounded =
      steps > p.bounds.min_steps ? min(steps, (float)p.bounds.max_steps) : p.bounds.min_steps;
  OUTPUT(uchar)[item] = (uint)((int)bounded + p.bounds.zero_point);
}
