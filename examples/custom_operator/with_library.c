/* with_library gate.tflite: registers Erf through the C API. */
#include <plumb/plumb.h>
#include <stdio.h>

#include "erf.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const plumb_custom_operator erf = {.name = "Erf", .run = gate_custom_Erf, .prepare = prepare_erf};
  const plumb_model_options options = {
      .size = sizeof options, .custom_operators = &erf, .custom_operator_count = 1};
  const float x[4] = {-1, 0, 1, 2};
  float y[4];
  const plumb_const_buffer input = {x, sizeof x};
  const plumb_buffer output = {y, sizeof y};
  plumb_model* model = NULL;
  plumb_session* session = NULL;
  plumb_error error;

  plumb_status status = plumb_model_load(argv[1], &options, &model, &error);
  if (status == PLUMB_OK) status = plumb_session_create(model, &session, &error);
  if (status == PLUMB_OK)
    status = plumb_session_run_buffers(session, &input, 1, &output, 1, &error);
  if (status == PLUMB_OK) {
    printf("%.3f %.3f %.3f %.3f\n", y[0], y[1], y[2], y[3]);
  } else {
    fprintf(stderr, "%s\n", error.message);
  }
  plumb_session_free(session);
  plumb_model_free(model);
  return status;
}
