"""plumb optimize."""

import check_optimize
import numpy as np
import pytest
from check_models import find_cases
from support import CASES, DIGIT, DIGITS, case_arguments, tensor


def faults_in(folder, plumb, suffix):
    cases = find_cases([folder])
    assert cases
    optimized = plumb.folder / f"once{suffix}"
    faults = {
        case.name: check_optimize.check_format(case, optimized, plumb.program) for case in cases
    }
    return {name: fault for name, fault in faults.items() if fault}


@pytest.mark.parametrize("suffix", [".tflite", ".circle"])
def test_cases_keep_their_outputs_and_are_final(plumb, suffix):
    assert faults_in(CASES, plumb, suffix) == {}


@pytest.mark.parametrize("suffix", [".tflite", ".circle"])
def test_public_models(corpus, plumb, suffix):
    assert faults_in(corpus / "models", plumb, suffix) == {}


def test_it_prints_before_and_after_and_inspect_finds_the_plan(plumb):
    model = case_arguments("i8_dilation_as_space_to_batch")[0]
    reply = plumb.json("optimize", model, "-o", "small.tflite")
    assert reply["before"]["operators"] > reply["after"]["operators"] == 1
    assert reply["after"]["file_bytes"] == (plumb.folder / "small.tflite").stat().st_size
    assert plumb.json("inspect", "small.tflite")["file_arena_bytes"] == reply["plan_arena_bytes"]
    assert "OfflineMemoryAllocation" in plumb.text("optimize", model, "-o", "small.tflite")


def test_it_can_replace_its_source(plumb):
    model = plumb.write("digits.tflite", DIGITS.read_bytes())
    plumb.text("optimize", model, "-o", model)
    after = plumb.output(model, "-i", DIGIT, "--plan", "file")
    assert np.array_equal(after, plumb.output(DIGITS, "-i", DIGIT))


def test_it_warns_of_what_tflite_cannot_run(plumb):
    model = next((CASES / "u8_conv_per_channel_zero_points").glob("model.*"))
    done = plumb.call("optimize", model, "-o", "out.tflite")
    assert done.returncode == 0
    assert "warning" in done.stderr
    plumb.text("optimize", model, "-o", "out.circle")


def test_a_refusal_leaves_the_old_file_and_no_other(plumb):
    unsupported = plumb.model([tensor([1, 4])] * 2, [0], [1], [("LSTM", [0], [1])])
    plumb.write("out.tflite", "old")
    files = sorted(plumb.folder.iterdir())
    assert "LSTM" in plumb.refusal("optimize", unsupported, "-o", "out.tflite")
    assert "limit" in plumb.refusal("optimize", DIGITS, "-o", "out.tflite", "--arena-limit", "16")
    assert "cannot write" in plumb.refusal("optimize", DIGITS, "-o", "absent/out.tflite")
    assert ".circle" in plumb.refusal("optimize", DIGITS, "-o", "out.onnx", code=2)
    assert sorted(plumb.folder.iterdir()) == files
    assert (plumb.folder / "out.tflite").read_text() == "old"
