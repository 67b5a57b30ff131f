// A work-item computes LANES channels of one pixel, with the reference's every rounding.

#include "vectors.cl"

#pragma OPENCL FP_CONTRACT OFF

// The corners are top left, bottom left, top right and bottom right.
Floats blend_in_float(const Numbers* corners, float y, float x) {
  return to_floats(corners[0]) * (1 - y) * (1 - x) + to_floats(corners[1]) * y * (1 - x) +
         to_floats(corners[2]) * (1 - y) * x + to_floats(corners[3]) * y * x;
}

#if defined(BYTES)

// As in TFLite, int8 blends in integers and uint8 in floats.
Raw blend(const Ints* corners, struct Tap y, struct Tap x, bool is_signed) {
  const int one = 1024;
  Ints result;
  if (is_signed) {
    const Ints left = corners[0] * (one - y.weight) + corners[1] * y.weight;
    const Ints right = corners[2] * (one - y.weight) + corners[3] * y.weight;
    const Ints sum = left * (one - x.weight) + right * x.weight;
    result = (sum > 0 ? sum + one * one / 2 : sum - one * one / 2) / (one * one);
  } else {
    result = to_ints(blend_in_float(corners, y.fraction, x.fraction) + 0.5f);
  }
  return WIDE(convert_uchar)(as_uints(result));
}

#else

Raw blend(const Floats* corners, struct Tap y, struct Tap x, bool is_signed) {
  return blend_in_float(corners, y.fraction, x.fraction);
}

#endif

kernel void resize_bilinear(OPERANDS, const struct ResizeArguments p) {
  BEGIN_ITEM(item);
  const int channel = take_lanes(&item, blocks_in(p.channels, kBlockLanes));
  const int count = p.channels - channel;
  if (count <= 0) return;
  global Element* output = OUTPUT(Element) + item * p.channels + channel;
  const struct Tap x = CONSTANTS(struct Tap)[p.rows + take(&item, p.columns)];
  const struct Tap y = CONSTANTS(struct Tap)[take(&item, p.rows)];

  global const Element* image = INPUT(Element) + item * p.input.image + channel;
  Numbers corners[4];
  UNROLLED_FOR (int k = 0; k < 4; ++k) {
    const int pixel =
        (k % 2 == 0 ? y.low : y.high) * p.input.row + (k < 2 ? x.low : x.high) * p.input.column;
    corners[k] = decode(read_some(image + pixel, count), p.coding);
  }
  write_lanes(output, blend(corners, y, x, p.coding.flip != 0), 0, count);
}
