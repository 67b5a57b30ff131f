"""What pixels become: by the flags, the metadata or the quantization, and never by a guess."""

import re

import numpy as np
import pytest
from metadata_support import add_metadata, add_metadata_bytes, normalized
from PIL import Image
from support import tensor

SHAPE = (1, 16, 16, 3)
# Every channel has every value.
PIXELS = np.dstack([np.roll(np.arange(256), 85 * k).reshape(16, 16) for k in range(3)])
IMAGENET = (PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
STORED_MIN = {"uint8": 0, "int8": -128}


@pytest.fixture(autouse=True)
def picture(plumb):
    Image.fromarray(np.uint8(PIXELS)).save(plumb.folder / "picture.png")


def seen(plumb, *flags, model="model.tflite"):
    return plumb.output(model, "-i", "picture.png", *flags)[0]


def refusal(plumb, *flags):
    return plumb.refusal("run", "model.tflite", "-i", "picture.png", *flags)


def calibrated(dtype, low, high):
    """An input as TFLite's converter quantizes one that it saw go from `low` to `high`."""
    if dtype == "int16":
        return tensor(SHAPE, dtype, scale=max(-low, high) / 32767)
    scale = (high - low) / 255
    return tensor(SHAPE, dtype, scale=scale, zero_point=STORED_MIN[dtype] - round(low / scale))


def assert_quantizes(stored, reals, described):
    quantization = described["quantization"]
    levels = reals / quantization["scales"][0] + quantization["zero_points"][0]
    limits = np.iinfo(stored.dtype)
    assert np.abs(stored - levels.clip(limits.min, limits.max)).max() < 0.51


def quantizing_model(plumb, quantized):
    """Its first output is its float input."""
    return plumb.model([tensor(SHAPE), quantized], [0], [0, 1], [("QUANTIZE", [0], [1])])


@pytest.mark.parametrize("dtype", STORED_MIN)
@pytest.mark.parametrize("ends", [(0, 1), (0, 255), (-1, 1), (-1, 127 / 128), (-128, 127), None])
def test_an_8_bit_input_with_a_round_range_takes_the_pixels(plumb, dtype, ends):
    plumb.identity(calibrated(dtype, *ends) if ends else tensor(SHAPE, dtype))
    assert np.array_equal(seen(plumb), PIXELS + STORED_MIN[dtype])


@pytest.mark.parametrize(
    ("dtype", "reals", "ends"),
    [
        ("int8", IMAGENET, None),
        ("uint8", IMAGENET, None),
        ("int16", IMAGENET, None),
        ("int16", PIXELS, None),
        ("int8", PIXELS / 255, (0, 0.97)),  # The samples had no pure white.
    ],
)
def test_the_quantization_tells_the_convention(plumb, dtype, reals, ends):
    described = calibrated(dtype, *map(float, ends or (reals.min(), reals.max())))
    plumb.identity(described)
    assert_quantizes(seen(plumb), reals, described)


@pytest.mark.parametrize("reals", [PIXELS / 255, PIXELS / 127.5 - 1, PIXELS, IMAGENET])
def test_a_float_input_follows_the_quantize_that_reads_it(plumb, reals):
    quantizing_model(plumb, calibrated("int8", float(reals.min()), float(reals.max())))
    assert np.allclose(seen(plumb), reals, atol=1e-5)


@pytest.mark.parametrize(
    "described",
    [
        tensor(SHAPE),
        calibrated("int16", -1, 1),  # 0 to 1 has the same scale.
        calibrated("int8", -2.43, 2.75),  # Another data set's statistics.
        calibrated("int8", -123.68, 151.06),  # Caffe's, which may or may not be BGR.
        calibrated("uint8", -1.65, 1.56),
    ],
)
def test_refuses_to_guess(plumb, described):
    plumb.identity(described)
    message = refusal(plumb)
    assert "does not say how its pixels are normalized" in message
    for choice in ["0 to 1 +--std 255", "-1 to 1 +--mean 127.5 --std 127.5", "0 to 255 +--std 1"]:
        assert re.search(choice + "\n", message)


def test_the_refusal_offers_flags_that_fill_the_range(plumb):
    plumb.identity(calibrated("uint8", -1.65, 1.56))
    assert np.array_equal(seen(plumb, *refusal(plumb).split()[-4:]), PIXELS)


def test_flags_come_before_metadata_and_metadata_before_quantization(plumb):
    quantizing_model(plumb, calibrated("int8", -1, 1))
    add_metadata(plumb, [normalized([10, 20, 30], [256])])
    assert np.array_equal(seen(plumb), (PIXELS - [10, 20, 30]) / 256)
    assert np.array_equal(seen(plumb, "--std", "4"), PIXELS / 4)
    assert "by the model's metadata" in plumb.text("run", "model.tflite", "-i", "picture.png")


def test_metadata_is_quantized_unless_that_cancels_out(plumb):
    described = calibrated("uint8", -1.65, 1.56)
    plumb.identity(described)
    add_metadata(plumb, [normalized([127], [128])])
    assert_quantizes(seen(plumb), (PIXELS - 127) / 128, described)
    plumb.identity(tensor(SHAPE, "uint8", scale=1 / 128, zero_point=128))
    add_metadata(plumb, [normalized([127.5], [127.5])])
    assert np.array_equal(seen(plumb), PIXELS)


def test_statistics_for_pixels_of_0_to_1_are_refused_with_the_right_ones(plumb):
    quantizing_model(plumb, calibrated("int8", 0, 1))
    flags = ["--mean", "0.485,0.456,0.406", "--std", "0.229,0.224,0.225"]
    refusal = plumb.refusal("run", "model.tflite", "-i", "picture.png", *flags)
    assert "--mean 123.675,116.28,103.53 --std 58.395,57.12,57.375" in refusal


@pytest.mark.parametrize("suffix", ["tflite", "circle"])
def test_optimize_keeps_the_normalization(plumb, suffix):
    quantizing_model(plumb, calibrated("int8", 0, 1))
    plumb.text("optimize", "model.tflite", "-o", f"a.{suffix}")
    assert np.allclose(seen(plumb, model=f"a.{suffix}"), PIXELS / 255)
    add_metadata(plumb, [normalized([3], [512])])
    plumb.text("optimize", "model.tflite", "-o", f"b.{suffix}")
    assert np.array_equal(seen(plumb, model=f"b.{suffix}"), (PIXELS - 3) / 512)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        (None, "metadata is damaged"),
        ([normalized([0], [0])], "deviation other than 0"),
        ([normalized([], [1])], "lacks a finite mean"),
        ([normalized([1, 2], [1])], "has 2 values, but the input has 3 channels"),
        ([{"description": "x" * 20_000}] * 900, "larger than the limit"),
        ([{}, {}], "describes 2 inputs, but the model has 1"),
        ([normalized([0], [1])], "leaves only 2 of the 256"),
    ],
)
def test_unusable_metadata_is_refused_unless_flags_replace_it(plumb, inputs, cause):
    plumb.identity(calibrated("uint8", 0, 1))
    if inputs:
        add_metadata(plumb, inputs)
    else:
        add_metadata_bytes(plumb, b"\xff\xff\0\0M001" * 4)
    assert cause in refusal(plumb)
    assert np.array_equal(seen(plumb, "--std", "255"), PIXELS)


def test_applies_the_flags(plumb):
    plumb.identity(tensor(SHAPE))
    reals = (PIXELS - [10, 20, 30]) / 4
    assert np.array_equal(seen(plumb, "--mean", "10,20,30", "--std", "4"), reals)
    assert np.array_equal(
        seen(plumb, "--mean", "10,20,30", "--std", "4", "--bgr"), reals[..., ::-1]
    )
    plumb.identity(tensor(SHAPE, "int8", scale=0.5, zero_point=-100))
    assert np.array_equal(seen(plumb, "--std", "2"), np.minimum(PIXELS - 100, 127))
    assert np.array_equal(seen(plumb, "--raw-pixels"), np.uint8(PIXELS).view("i1"))


@pytest.mark.parametrize(
    ("model", "step"),
    [
        ("models/mcunet_vww_int8/model", "(pixel - 127.5) / 127.5"),
        ("models/mobilenet_v3_small_int8/model", "(pixel - 0) / 255"),
        ("models/mlperf_resnet8_int8/model", "stored pixel - 128"),
        (
            "tasks/mobilenet_classifier",
            "bytes as they are (they stand for -1 to 1, by the model's m",
        ),
    ],
)
def test_public_models_state_their_normalization(plumb, corpus, model, step):
    assert step in plumb.text("run", corpus / f"{model}.tflite", "-i", "picture.png")


def test_a_public_float_model_sees_a_cat_once_it_is_told(plumb, corpus):
    model = corpus / "models/mlperf_resnet8_f32/model.tflite"
    arguments = ["run", model, "-i", corpus / "samples/chelsea.png"]
    assert "--std 1\n" in plumb.refusal(*arguments)
    assert plumb.json(*arguments, "--std", "1")["outputs"][0]["top"][0][0]["class"] == 3
