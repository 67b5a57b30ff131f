// NHWC convolution with a 1x1 filter that is never over the padding.

#define POINTWISE
#define conv pointwise
#include "conv.cl"
