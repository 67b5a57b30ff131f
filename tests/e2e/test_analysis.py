"""plumb inspect, bench and verify."""

import json
import re

import pytest
from check_models import flags_of
from support import CASES, DIGIT, DIGITS, case_arguments, tensor

CONVOLUTION = case_arguments("i8_conv_batch3")[0]


def test_inspect_lists_layers_and_memory(plumb):
    reply = plumb.json("inspect", CONVOLUTION, "--target", "reference")
    (layer,) = reply["layers"]
    assert (layer["op"], layer["device"], layer["output_shape"]) == ("CONV_2D", "cpu", [3, 5, 5, 4])
    assert layer["kernel"].startswith("reference::")
    assert layer["multiply_adds"] == reply["multiply_adds"] == 3 * 5 * 5 * 4 * 27
    assert reply["arena_bytes"] >= reply["peak_bytes"] >= 3 * 5 * 5 * (3 + 4)
    assert reply["constant_bytes"] >= 4 * 27
    assert "8,100" in plumb.text("inspect", CONVOLUTION)


def test_inspect_needs_no_toolchain_for_a_microcontroller(plumb):
    done = plumb.call("inspect", DIGITS, "--target", "cortex-m55", "--json", env={"PATH": ""})
    assert json.loads(done.stdout)["target"] == "cortex-m55"


def test_inspect_gives_every_reason_at_once(plumb):
    operators = [("LSTM", [0], [1]), ("NEG", [1], [2]), ("MyOwnOp", [2], [3])]
    model = plumb.model([tensor([1, 4])] * 4, [0], [3], operators)
    done = plumb.call("inspect", model, "--json")
    reply = json.loads(done.stdout)
    assert done.returncode == 1
    assert reply["inputs"][0]["shape"] == [1, 4]
    assert [one["op"] for one in reply["operators"]] == ["LSTM", "NEG", "custom MyOwnOp"]
    for text in [done.stderr, " ".join(reply["reasons"]), plumb.refusal("run", model)]:
        assert "LSTM" in text
        assert "MyOwnOp" in text


def test_the_planning_flags_reach_the_planner(plumb):
    def arena(*flags):
        return plumb.json("inspect", DIGITS, "--target", "portable", *flags)["arena_bytes"]

    least = arena("--prefer", "memory")
    assert least < arena() < arena("--shape", "1x64x64x1")
    assert arena("--arena-limit", least) <= least < arena("--prefer", "memory", "--keep-inputs")
    assert "100" in plumb.refusal("inspect", DIGITS, "--arena-limit", "100")
    assert "plan" in plumb.refusal("inspect", DIGITS, "--plan", "file")
    assert plumb.json("inspect", DIGITS, "--threads", "2")["threads"] == 2


def test_the_report_is_self_contained_and_marks_the_peak(plumb):
    reply = plumb.json("inspect", DIGITS, "--report", "page.html")
    page = (plumb.folder / "page.html").read_text()
    assert f"Peak: {reply['peak_bytes']:,} bytes" in page
    assert all(layer["kernel"] in page for layer in reply["layers"])
    assert not re.search(r"src=|href=|url\(|@import|<script", page)
    assert "cannot write" in plumb.refusal("inspect", DIGITS, "--report", "absent/page.html")


@pytest.mark.parametrize("prefer", ["speed", "memory"])
def test_bench_times_every_layer(plumb, prefer):
    reply = plumb.json("bench", DIGITS, "--seconds", "0.05", "--prefer", prefer)
    inspected = plumb.json("inspect", DIGITS, "--prefer", prefer)["layers"]
    layers = reply["layers"]
    assert 0 < reply["min_us"] <= reply["median_us"]
    assert [layer["kernel"] for layer in layers] == [layer["kernel"] for layer in inspected]
    assert sum(layer["share"] for layer in layers) == pytest.approx(1)
    for layer in layers:
        assert layer["fused"] == []
        rate = layer["multiply_adds"] / layer["median_us"] / 1000
        assert layer["gmac_per_s"] == pytest.approx(rate)


@pytest.mark.parametrize("inputs", [[], ["-i", DIGIT]])
def test_verify_compares_every_result(plumb, inputs):
    reply = plumb.json("verify", DIGITS, *inputs)
    assert reply["agrees"]
    assert (reply["layer_by_layer"]["identical"], reply["fused"]["identical"]) == (12, 1)
    assert reply["after_passes"]["identical"] > 1
    assert reply["drift"] == 0


@pytest.mark.parametrize("case", ["f32_fixed_reshape_new_batch", "i8_keras_dense_over_open_length"])
def test_verify_takes_another_shape(plumb, case):
    reply = plumb.json("verify", *case_arguments(case), *flags_of(CASES / case))
    assert reply["agrees"]
    assert 0 <= reply["drift"] < 1e-4


@pytest.mark.parametrize(
    ("model", "most_bytes"),
    [
        ("mobilenet_v2_100_224_int8", 206_336),
        ("mlperf_vww_int8", 30_080),
        ("person_detect_int8", 16_640),
    ],
)
def test_streaming_fits_public_models_in_little_memory(corpus, plumb, model, most_bytes):
    path = corpus / "models" / model / "model.tflite"
    reply = plumb.json("inspect", path, "--target", "portable", "--prefer", "memory")
    assert reply["arena_bytes"] <= most_bytes
