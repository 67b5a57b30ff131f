#include "erf.h"

#include <math.h>
#include <string.h>

int prepare_erf(plumb_custom_call* call) {
  if (call->input_count != 1 || call->output_count != 1 || call->inputs[0].type != PLUMB_FLOAT32 ||
      call->outputs[0].type != PLUMB_FLOAT32) {
    call->message = "it turns one float32 tensor into another";
    return 1;
  }
  call->outputs[0].rank = call->inputs[0].rank;
  memcpy(call->outputs[0].shape, call->inputs[0].shape, sizeof call->inputs[0].shape);
  return 0;
}

int gate_custom_Erf(plumb_custom_call* call) {
  const float* x = call->inputs[0].data;
  float* y = call->outputs[0].data;
  for (size_t i = 0; i < call->outputs[0].bytes / sizeof *y; ++i) y[i] = erff(x[i]);
  return 0;
}
