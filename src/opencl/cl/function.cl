// A function of one float. A work-item does one element.

#include "work_item.cl"

#pragma OPENCL FP_CONTRACT OFF

// NaN stays NaN.
float bounded(float x, float lower, float upper) {
  return x < lower ? lower : x > upper ? upper : x;
}

float evaluate(float x, const struct UnaryArguments p) {
  switch (p.function) {
    case kAbs:
      return fabs(x);
    case kElu:
      return x < 0 ? expm1(x) : x;
    case kExp:
      return exp(x);
    case kGelu:
      return 0.5f * x * erfc(x * -M_SQRT1_2_F);
    case kGeluByTanh:
      return 0.5f * x * (1 + tanh(M_2_SQRTPI_F * M_SQRT1_2_F * (x + 0.044715f * x * x * x)));
    case kHardSwish:
      return x * bounded(x + 3, 0, 6) / 6;
    case kLeakyRelu:
      return x > 0 ? x : x * p.factor;
    case kLogistic:
      return 1 / (1 + exp(-x));
    case kNegate:
      return -x;
    case kRsqrt:
      return 1 / sqrt(x);
    case kSqrt:
      return sqrt(x);
    case kSquare:
      return x * x;
    case kTanh:
      return tanh(x);
  }
  return bounded(x, p.bounds.lower, p.bounds.upper);
}

kernel void function(OPERANDS, const struct UnaryArguments p) {
  BEGIN_ITEM(item);
  OUTPUT(float)[item] = evaluate(INPUT(float)[item], p);
}
