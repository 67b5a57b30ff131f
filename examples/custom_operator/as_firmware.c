/* Runs the exported model, which calls gate_custom_Erf of erf.c. */
#include <stdio.h>
#include <string.h>

#include "gate.h"

static _Alignas(GATE_ARENA_ALIGNMENT) uint8_t arena[GATE_ARENA_BYTES];

int main(void) {
  const float x[4] = {-1, 0, 1, 2};
  memcpy(gate_input_0(arena), x, sizeof x);
  if (gate_run(arena) != 0) return 1;
  const float* y = gate_output_0(arena);
  printf("%.3f %.3f %.3f %.3f\n", y[0], y[1], y[2], y[3]);
  return 0;
}
