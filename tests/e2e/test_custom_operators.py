"""--custom, in the commands that need no function."""

import pytest
from support import ROOT, tensor

GATE = ROOT / "examples/custom_operator/gate.tflite"

# Output k is input k + 1. The run fails if the last input is negative.
FIRMWARE = r"""
#include <stdio.h>
#include "net.h"

int net_custom_my_shift(plumb_custom_call* call) {
  if (call->scratch_bytes != 24 || call->inputs[0].data != NULL || call->input_count != 7) return 1;
  int32_t* values = call->scratch;
  for (size_t k = 0; k < 6; ++k) values[k] = *(const int32_t*)call->inputs[k + 1].data;
  for (size_t k = 0; k < call->output_count; ++k) *(int32_t*)call->outputs[k].data = values[k + 1];
  return values[5] < 0;
}

int main(void) {
  static _Alignas(NET_ARENA_ALIGNMENT) char arena[NET_ARENA_BYTES];
  *net_input_1(arena) = 11;
  *net_input_5(arena) = 55;
  const int result = net_run(arena);
  printf("%d %d %d ", result, *net_output_0(arena), *net_output_4(arena));
  *net_input_5(arena) = -1;
  printf("%d", net_run(arena));
}
"""


@pytest.mark.parametrize("command", [["inspect"], ["optimize", "-o", "out.tflite"], ["bench"]])
def test_an_unknown_operator_is_refused_with_advice(plumb, command):
    assert "--custom NAME" in plumb.refusal(*command, GATE)


def test_inspect_counts_the_scratch(plumb):
    plain, roomy = (plumb.json("inspect", GATE, "--custom", word) for word in ("Erf", "Erf:4KiB"))
    assert [layer["kernel"] for layer in plain["layers"]][1] == "custom::Erf"
    assert roomy["arena_bytes"] == plain["arena_bytes"] + 4096


def test_the_files_shapes_do_not_hold_for_other_inputs(plumb):
    assert "shapes are unknown" in plumb.refusal("inspect", GATE, "--custom=Erf", "--shape=2x4")


def test_optimize_keeps_the_operator(plumb):
    assert plumb.call("optimize", GATE, "--custom", "Erf", "-o", "out.tflite").returncode == 0
    before, after = (plumb.json("inspect", each, "--custom=Erf") for each in (GATE, "out.tflite"))
    assert after["layers"] == before["layers"]


def test_firmware_calls_a_function_with_many_operands(plumb):
    inputs, outputs = list(range(6)), list(range(6, 11))
    shift = ("my*/shift", [-1, *inputs], outputs)
    model = plumb.model([tensor([1], "int32")] * 11, inputs, outputs, [shift])
    flags = ["--custom", "my*/shift:24", "--target", "portable", "--name", "net", "-o", "net"]
    assert plumb.json("export", model, *flags)["custom_functions"] == [
        {"operator": "my*/shift", "function": "net_custom_my_shift"}
    ]
    assert plumb.run_export("net", plumb.write("main.c", FIRMWARE)) == "0 11 55 1"
