// A function of two broadcast operands. A work-item computes LANES channels.

#include "vectors.cl"

#pragma OPENCL FP_CONTRACT OFF

#if defined(BYTES)

// (a * weights[0] + b * weights[1] + rounding) >> shift, which has 40 bits, in halves.
Ints linear_sum(Ints a, Ints b, int weight_a, int weight_b, struct Ratio rounding) {
  const Ints low = a * (weight_a & 0x7fff) + b * (weight_b & 0x7fff) + rounding.mantissa;
  const Ints high = a * (weight_a >> 15) + b * (weight_b >> 15);
  return (high + (low >> 15)) >> (rounding.shift - 15);
}

Ints combine(Ints a, Ints b, const struct BinaryArguments p) {
  switch (p.function) {
    case kLinearSum:
      return linear_sum(a, b, p.a.ratio.mantissa, p.b.ratio.mantissa, p.ratio);
    case kMaximum:
      return max(a, b);
    case kMinimum:
      return min(a, b);
    case kMultiply:
      return rescale(a * b, p.ratio);
    case kPrelu:
      return a >= 0 ? rescale(a, p.a.ratio) : rescale(a * b, p.ratio);
  }
  const int up = 1 << p.left_shift;
  const Ints sum = rescale(a * up, p.a.ratio) + rescale(b * up, p.b.ratio) * p.second_sign;
  return rescale(p.function == kSquaredDifference ? sum * sum : sum, p.ratio);
}

#else

Floats combine(Floats a, Floats b, const struct BinaryArguments p) {
  switch (p.function) {
    case kAdd:
      return a + b;
    case kDivide:
      return a / b;
    case kMaximum:
      return a > b ? a : b;
    case kMinimum:
      return a < b ? a : b;
    case kMultiply:
      return a * b;
    case kPrelu:
      return a >= 0.0f ? a : a * b;
    case kSquaredDifference:
      return (a - b) * (a - b);
  }
  return a - b;
}

#endif

// `at` is image, row, column and channel. Up to `count` channels follow.
Numbers load_operand(global const Element* data, struct BinaryInput input, int4 at, int count) {
  const struct Steps steps = input.steps;
  data += at.s0 * steps.image + at.s1 * steps.row + at.s2 * steps.column + at.s3 * steps.channel;
  return decode(steps.channel == 0 ? (Raw)(read_one(data)) : read_some(data, count), input.coding);
}

kernel void binary(OPERANDS, const struct BinaryArguments p) {
  BEGIN_ITEM(item);
  const int channel = take_lanes(&item, blocks_in(p.channels, kBlockLanes));
  const int count = p.channels - channel;
  if (count <= 0) return;
  global Element* output = OUTPUT(Element) + item * p.channels + channel;
  const int column = take(&item, p.columns);
  const int row = take(&item, p.rows);
  const int4 at = (int4)((int)item, row, column, channel);
  const Numbers a = load_operand(INPUT(Element), p.a, at, count);
  const Numbers b = load_operand(SECOND(Element), p.b, at, count);
  write_lanes(output, encode(combine(a, b, p), p.bounds), 0, count);
}
