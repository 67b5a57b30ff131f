"""State, signatures and loops in the commands, and in exported source."""

import signal
import subprocess
import time

import numpy as np
import pytest
from support import CASES, DIGIT, DIGITS, TALLY

AMOUNTS = np.float32([[1, 2], [3, 4], [5, 6], [7, 8]])

FIRMWARE = r"""
#include <stdio.h>
#include <string.h>
#include "tally.h"

static _Alignas(TALLY_ARENA_ALIGNMENT) char arena[TALLY_ARENA_BYTES];
static _Alignas(TALLY_STATE_ALIGNMENT) char state[TALLY_STATE_BYTES];
static _Alignas(TALLY_STATE_ALIGNMENT) char copy[TALLY_STATE_BYTES];

static void show(void* some_state) {
  for (int i = 0; i < TALLY_SCALE_INPUT_0_ELEMENTS; ++i) tally_scale_input_0(arena)[i] = 2;
  tally_scale_run(arena, some_state);
  printf("%g ", tally_scale_output_0(arena)[TALLY_SCALE_OUTPUT_0_ELEMENTS - 1]);
}

static void divide(int dividend, int divisor) {
  *tally_divide_input_0(arena) = dividend;
  *tally_divide_input_1(arena) = divisor;
  const int result = tally_divide_run(arena, state);
  printf("%d ", result != 0 ? -result : *tally_divide_output_0(arena));
}

int main(void) {
  memset(state, 0x5a, sizeof state);
  tally_reset(state);
  tally_add_input_0(arena)[0] = tally_add_input_0(arena)[1] = 1;
  tally_add_run(arena, state);
  memcpy(copy, state, sizeof state);
  tally_reset(state);
  show(state);
  show(copy);
  divide(10, 2);
  divide(12, 2);
  printf("%d", TALLY_SCALE_INPUT_0_ELEMENTS);
}
"""


def division(plumb, dividend, divisor):
    files = {"divisor": divisor, "dividend": dividend}
    named = [f"{name}={plumb.save(np.int32(n), f'{name}.npy')}" for name, n in files.items()]
    return [TALLY, "--signature", "divide", "-i", named[0], "-i", named[1]]


def test_steps_share_their_state_until_a_reset(plumb):
    arguments = [TALLY, "-i", plumb.save(AMOUNTS), "--steps", 4]
    assert (plumb.output(*arguments) == AMOUNTS.cumsum(0) + np.float32([10, 20])).all()
    totals = plumb.output(*arguments, "--reset-before", 1, "--reset-before", 3, "--dump", "dump")
    assert totals.tolist() == [[11, 22], [13, 24], [18, 30], [17, 28]]
    assert (np.load(plumb.folder / "dump/tensor_3.npy") == totals).all()


def test_steps_of_a_classifier_are_ranked_one_by_one(plumb):
    pictures = np.zeros((3, 1, 32, 32, 1), np.int8)
    [output] = plumb.json("run", DIGITS, "-i", plumb.save(pictures), "--steps", 3)["outputs"]
    assert (output["shape"], len(output["top"])) == ([3, 1, 10], 3)


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (["--steps", 3], 1, "takes 3x2"),
        (["--steps", 0], 2, "whole number"),
        (["--steps", 2_000_000_000], 1, "more than"),
        (["--steps", 4, "--reset-before", 4], 2, "no step 4"),
        (["--reset-before", 0], 2, "--steps"),
        (["--signature", "sum"], 1, "'add', 'divide', 'erf', 'scale'"),
        (["--signature", "erf"], 1, "register a function"),
    ],
)
def test_a_wrong_run_says_why(plumb, flags, code, cause):
    assert cause in plumb.refusal("run", TALLY, "-i", plumb.save(AMOUNTS), *flags, code=code)


def test_a_picture_is_no_sequence(plumb):
    assert "not a picture" in plumb.refusal("run", DIGITS, "-i", DIGIT, "--steps", 1)


def test_a_signature_goes_by_its_own_names(plumb):
    [output] = plumb.json("run", *division(plumb, 17, 5), "--select", "remainder")["outputs"]
    assert (output["signature_name"], output["max"]) == ("remainder", 2)
    resized = ["--signature", "scale", "--shape", "factors=4x2"]
    assert (plumb.output(TALLY, *resized, "-i", plumb.save(AMOUNTS)) == AMOUNTS * [10, 20]).all()
    assert plumb.json("verify", TALLY, *resized)["agrees"]


def test_inspect_shows_every_signature(plumb):
    inspected = plumb.json("inspect", TALLY, "--signature", "divide", "--report", "report.html")
    signatures = {each["key"]: each for each in inspected["signatures"]}
    assert list(signatures) == ["divide", "add", "erf", "scale"]
    assert signatures["divide"]["arena_bytes"] == inspected["arena_bytes"]
    assert "custom Erf" in signatures["erf"]["reasons"][0]
    assert inspected["state_bytes"] >= 8
    assert {layer["loop_depth"] for layer in inspected["layers"]} >= {1}
    assert plumb.json("inspect", DIGITS)["state_bytes"] == 0
    refused = plumb.call("inspect", TALLY, "--signature", "erf")
    assert refused.returncode == 1
    for shown in refused.stdout, (plumb.folder / "report.html").read_text():
        assert all(name in shown for name in ("scale", "factors", "cannot run"))


def test_bench_counts_the_turns_of_a_loop(plumb):
    model = CASES / "f32_keras3_lstm_as_while/model.tflite"
    bench = plumb.json("bench", model, "--seconds", 0)
    assert {layer["executions"] for layer in bench["layers"]} == {1, 5, 6}
    assert bench["multiply_adds"] > plumb.json("inspect", model)["multiply_adds"]


def test_a_loop_ends_at_its_limit(plumb):
    arguments = ["run", *division(plumb, 17, 5), "--max-loop-iterations"]
    assert "limit of 2 loop iterations" in plumb.refusal(*arguments, 2)
    plumb.text(*arguments, 3)


def test_ctrl_c_ends_a_loop(plumb):
    arguments = ["run", *division(plumb, 1, 0), "--max-loop-iterations", str(1 << 62), "-o", "out"]
    with subprocess.Popen(
        [plumb.program, *arguments],
        cwd=plumb.folder,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        time.sleep(0.3)
        running.send_signal(signal.SIGINT)
        assert running.wait(60) == -signal.SIGINT
    assert not (plumb.folder / "out").exists()


def test_signatures_are_exported_together_with_one_state(plumb):
    chosen = [f"--signature={key}" for key in ("add", "scale", "divide")]
    flags = [*chosen, "--shape", "scale/factors=3x2", "--max-loop-iterations", 5]
    exported = plumb.json("export", TALLY, *flags, "--target", "portable", "-o", "tally")
    inspected = plumb.json("inspect", TALLY, *flags, "--target", "portable")
    assert all(exported[key] == inspected[key] for key in ("arena_bytes", "state_bytes"))
    assert plumb.run_export("tally", plumb.write("main.c", FIRMWARE)) == "40 42 5 -2 6"
