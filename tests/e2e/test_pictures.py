"""Pictures as people save them. Pillow is the reference."""

import json

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import tensor

RGB = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
PICTURE = Image.fromarray(RGB)
GREY = PICTURE.convert("L")


def saved(plumb, picture=PICTURE, name="picture.png", **options):
    picture.save(plumb.folder / name, **options)
    return name


def seen(plumb, file, shape=(1, 20, 30, 3), dtype="uint8", flags=(), **quantization):
    return plumb.output(plumb.identity(tensor(shape, dtype, **quantization)), "-i", file, *flags)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [(mode, "png") for mode in ["RGB", "RGBA", "L", "LA", "P", "1"]]
    + [(mode, "bmp") for mode in ["RGB", "RGBA", "L", "P", "1"]],
)
def test_converts_every_mode(plumb, mode, suffix):
    picture = PICTURE.convert(mode)
    file = saved(plumb, picture, f"picture.{suffix}")
    assert np.array_equal(seen(plumb, file)[0], picture.convert("RGB"))
    assert np.array_equal(seen(plumb, file, (1, 20, 30, 1))[0, ..., 0], picture.convert("L"))


def test_keeps_alpha_only_for_four_channels(plumb):
    rgba = np.dstack([RGB, RGB[..., 0] // 2])
    file = saved(plumb, Image.fromarray(rgba))
    assert np.array_equal(seen(plumb, file)[0], RGB)
    assert np.array_equal(seen(plumb, file, (1, 20, 30, 4))[0], rgba)


def test_reads_16_bits(plumb):
    deep = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)
    assert np.array_equal(seen(plumb, saved(plumb, deep), (1, 20, 30))[0], GREY)


@pytest.mark.parametrize("size", [(7, 5), (30, 9), (11, 20), (64, 47), (1, 1)])
def test_resizes_as_pillow_does(plumb, size):
    got = seen(plumb, saved(plumb), (1, size[1], size[0], 3))
    assert np.array_equal(got[0], PICTURE.resize(size, Image.Resampling.BILINEAR))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_turns_a_photograph_upright(plumb, orientation, suffix):
    stored = seen(plumb, saved(plumb, name="plain" + suffix))[0]
    exif = Image.Exif()
    exif[0x112] = orientation
    expected = Image.fromarray(stored)
    expected.info["exif"] = exif.tobytes()
    expected = np.asarray(ImageOps.exif_transpose(expected))
    file = saved(plumb, name="turned" + suffix, exif=exif)
    assert np.array_equal(seen(plumb, file, expected.shape), expected)


@pytest.mark.parametrize(
    ("mode", "progressive"), [("RGB", False), ("RGB", True), ("L", False), ("CMYK", False)]
)
def test_decodes_jpeg_as_pillow_does(plumb, mode, progressive):
    options = {"progressive": progressive, "subsampling": 0}
    file = saved(plumb, PICTURE.convert(mode), "picture.jpg", **options)
    expected = np.asarray(Image.open(plumb.folder / file).convert("RGB"), int)
    assert np.abs(seen(plumb, file)[0] - expected).max() <= 3  # Decoders may round differently.


def test_follows_the_inputs_layout(plumb):
    file = saved(plumb)
    assert np.array_equal(seen(plumb, file, (1, 3, 20, 30))[0], RGB.transpose(2, 0, 1))
    assert np.array_equal(seen(plumb, file, (2, 20, 30, 3)), [RGB, RGB])
    assert np.array_equal(seen(plumb, file, (20, 30)), GREY)


def test_defaults_follow_the_type(plumb):
    file = saved(plumb)
    assert np.array_equal(seen(plumb, file, dtype="int8", scale=0.3)[0], RGB.astype(int) - 128)
    assert np.array_equal(
        seen(plumb, file, dtype="int8", flags=["--raw-pixels"])[0], RGB.view("i1")
    )
    assert np.allclose(seen(plumb, file, dtype="float32")[0], RGB / 127.5 - 1, atol=1e-6)
    got = seen(plumb, file, dtype="int16", scale=2**-14)[0]
    assert np.array_equal(got, np.round((RGB / 127.5 - 1) * 2**14))


def test_applies_mean_and_std(plumb):
    file = saved(plumb)
    got = seen(plumb, file, dtype="float32", flags=["--mean", "10,20,30", "--std", "4"])
    assert np.array_equal(got[0], (RGB - [10, 20, 30]) / 4)
    got = seen(plumb, file, dtype="int8", flags=["--std", "2"], scale=0.5, zero_point=-100)
    assert np.array_equal(got[0], np.minimum(RGB.astype(int) - 100, 127))


def test_says_what_it_applied(plumb):
    model = plumb.identity(tensor((1, 3, 8, 6)))
    text = plumb.text("run", model, "-i", saved(plumb, GREY))
    for step in ["grey to RGB", "from 30x20 to 6x8", "(pixel - 127.5) / 127.5", "channels first"]:
        assert step in text


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp"])
def test_refuses_a_truncated_picture(plumb, suffix):
    whole = (plumb.folder / saved(plumb, name=f"whole.{suffix}")).read_bytes()
    model = plumb.identity(tensor((1, 20, 30, 3)))
    for size in [4, 30, len(whole) * 3 // 4]:
        assert "the picture" in plumb.refusal("run", model, "-i", plumb.write("cut", whole[:size]))


def test_refuses_a_picture_that_claims_to_be_huge(plumb):
    file = bytearray((plumb.folder / saved(plumb, name="small.bmp")).read_bytes())
    file[18:26] = np.int32([20_000, -20_000]).tobytes()
    model = plumb.identity(tensor((1, 20, 30, 3)))
    assert "more than" in plumb.refusal("run", model, "-i", plumb.write("huge.bmp", file))


@pytest.mark.parametrize(
    ("wanted", "flags", "cause"),
    [
        (tensor((1, 640)), [], "not a picture"),
        (tensor((1, 8, 8, 3)), ["--mean", "1,2"], "2 values, but the input has 3 channels"),
        (tensor((1, 8, 8, 3)), ["--raw-pixels"], "8-bit"),
        (tensor((1, 8, 8, 3), "uint8"), ["--std", "2"], "without a scale"),
    ],
)
def test_names_what_does_not_fit(plumb, wanted, flags, cause):
    assert cause in plumb.refusal("run", plumb.identity(wanted), "-i", saved(plumb), *flags)


def test_public_samples_get_their_known_answers(plumb, corpus):
    samples = corpus / "samples"
    known = [one for one in json.loads((samples / "samples.json").read_text()) if "model" in one]
    assert known
    for sample in known:
        model = corpus / "models" / sample["model"] / "model.tflite"
        arguments, expected = [model, "-i", samples / sample["file"]], sample["reference"]
        if isinstance(expected, list):
            assert plumb.output(*arguments).ravel().tolist() == expected
        elif "top1" in expected:
            reply = plumb.json("run", *arguments, "--labels", samples / "imagenet_labels.txt")
            best = reply["outputs"][0]["top"][0][0]
            assert [best["class"], best["label"], best["stored"]] == list(expected.values())
        else:
            got = [plumb.output(*arguments, *flags)[0].tolist() for flags in [["--raw-pixels"], []]]
            assert got == list(expected.values())
