// What pooling and reductions share.

#include "vectors.cl"

#if defined(BYTES)

Ints neutral(int function) { return (Ints)(function == kPoolMaximum ? INT_MIN : 0); }

Ints combined(int function, Ints a, Ints b) {
  return function == kPoolMaximum ? max(a, b) : wrapping_add(a, b);
}

Raw conclude(Ints total, int count, struct Combination c) {
  if (c.function == kAverage) total = (total > 0 ? total + count / 2 : total - count / 2) / count;
  if (c.function == kTotal) total = rescale(wrapping_add(total, (Ints)(c.bias)), c.ratio);
  return encode(total, c.bounds);
}

#else

Floats neutral(int function) { return (Floats)(function == kPoolMaximum ? -FLT_MAX : 0.0f); }

Floats combined(int function, Floats a, Floats b) {
  if (function == kPoolMaximum) return a < b ? b : a;
  return a + b;
}

Raw conclude(Floats total, int count, struct Combination c) {
  return encode(c.function == kAverage ? total / (float)count : total, c.bounds);
}

#endif
