"""Pictures as people save them. Pillow is the reference."""

import json
import os
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin
from support import tensor

RGB = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
PICTURE = Image.fromarray(RGB)
GREY = PICTURE.convert("L")


def saved(plumb, picture=PICTURE, name="picture.png", **options):
    picture.save(plumb.folder / name, **options)
    return name


def seen(plumb, file, shape=(1, 20, 30, 3)):
    return plumb.output(plumb.identity(tensor(shape, "uint8")), "-i", file)


def refusal(plumb, contents):
    model = plumb.identity(tensor((1, 20, 30, 3), "uint8"))
    return plumb.refusal("run", model, "-i", plumb.write("refused", contents))


def encoded(plumb, suffix, picture=PICTURE, **options):
    return (plumb.folder / saved(plumb, picture, f"encoded.{suffix}", **options)).read_bytes()


def by_pillow(plumb, file, mode="RGB"):
    return np.asarray(Image.open(plumb.folder / file).convert(mode))


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [(mode, "png") for mode in ["RGB", "RGBA", "L", "LA", "P", "1"]]
    + [(mode, "bmp") for mode in ["RGB", "RGBA", "L", "P", "1"]]
    + [(mode, "ppm") for mode in ["RGB", "L", "1"]]
    + [(mode, "gif") for mode in ["L", "P"]],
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


def test_refuses_to_drop_alpha_that_is_the_whole_picture(plumb):
    drawing = Image.fromarray(np.dstack([RGB * 0, RGB[..., 0]]))
    assert "transparent background" in refusal(plumb, encoded(plumb, "png", drawing))


def test_reads_an_interlaced_png(plumb):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    # Each of the seven passes has a first row and column, and a step for each.
    passes = [
        (0, 0, 8, 8),
        (0, 4, 8, 8),
        (4, 0, 8, 4),
        (0, 2, 4, 4),
        (2, 0, 4, 2),
        (0, 1, 2, 2),
        (1, 0, 2, 1),
    ]
    rows = [
        b"\0" + row.tobytes() for y, x, down, across in passes for row in RGB[y::down, x::across]
    ]
    header = chunk(b"IHDR", struct.pack(">2I5B", 30, 20, 8, 2, 0, 0, 1))
    file = (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(b"".join(rows)))
        + chunk(b"IEND", b"")
    )
    assert np.array_equal(seen(plumb, plumb.write("interlaced.png", file))[0], RGB)


def test_reads_16_bits(plumb):
    deep = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)
    assert np.array_equal(seen(plumb, saved(plumb, deep), (1, 20, 30))[0], GREY)


@pytest.mark.parametrize("size", [(7, 5), (30, 9), (11, 20), (64, 47), (1, 1)])
def test_resizes_as_pillow_does(plumb, size):
    got = seen(plumb, saved(plumb), (1, size[1], size[0], 3))
    assert np.array_equal(got[0], PICTURE.resize(size, Image.Resampling.BILINEAR))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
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
    "xmp", ['<r tiff:Orientation="3"/>', "<tiff:Orientation> 3</tiff:Orientation>"]
)
def test_reads_the_orientation_in_xmp(plumb, xmp):
    def with_xmp(jpeg):
        segment = b"http://ns.adobe.com/xap/1.0/\0" + xmp.encode()
        marked = jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(segment) + 2) + segment + jpeg[2:]
        return plumb.write("marked.jpg", marked)

    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp)
    png, webp = saved(plumb, pnginfo=text), saved(plumb, name="a.webp", xmp=xmp.encode())
    for file in [png, webp, with_xmp(encoded(plumb, "jpg"))]:
        assert np.array_equal(seen(plumb, file)[0], by_pillow(plumb, file)[::-1, ::-1])
    exif = Image.Exif()
    exif[0x112] = 1  # Exif comes first.
    file = with_xmp(encoded(plumb, "jpg", exif=exif))
    assert np.array_equal(seen(plumb, file)[0], by_pillow(plumb, file))


@pytest.mark.parametrize(
    ("mode", "suffix", "options"),
    [
        ("RGB", "jpg", {}),
        ("RGB", "jpg", {"subsampling": 0}),
        ("RGB", "jpg", {"subsampling": 1, "progressive": True}),
        ("L", "jpg", {}),
        ("CMYK", "jpg", {}),
        ("RGB", "webp", {}),
        ("RGB", "webp", {"lossless": True}),
        ("RGB", "webp", {"save_all": True, "append_images": [GREY]}),
        ("P", "gif", {"interlace": False}),
        ("P", "gif", {"save_all": True, "append_images": [GREY]}),
        ("P", "gif", {"transparency": 94}),
        ("P", "png", {"transparency": 94}),
    ],
)
def test_decodes_as_pillow_does(plumb, mode, suffix, options):
    file = saved(plumb, PICTURE.convert(mode), f"picture.{suffix}", **options)
    assert np.array_equal(seen(plumb, file, (20, 30, 4)), by_pillow(plumb, file, "RGBA"))


def test_reads_a_webcam_frame_without_huffman_tables(plumb):
    frame = encoded(plumb, "jpg")
    frame = frame[: frame.index(b"\xff\xc4")] + frame[frame.index(b"\xff\xda") :]
    got = seen(plumb, plumb.write("frame.jpg", frame + bytes(50)))
    assert np.array_equal(got[0], by_pillow(plumb, "encoded.jpg"))


def test_a_picture_and_a_model_may_come_from_pipes(plumb):
    pair = plumb.identity(*[tensor((20, 30, 3), "uint8")] * 2)
    os.mkfifo(plumb.folder / "fifo")
    script = (
        f'cat {pair} > fifo & cat {saved(plumb)} | "$0" run fifo -i /dev/stdin -i /dev/stdin -o out'
    )
    subprocess.run(["sh", "-c", script, plumb.program], cwd=plumb.folder, check=True, timeout=60)
    assert np.array_equal(np.load(plumb.folder / "out/output_1.npy"), RGB)


def test_follows_the_inputs_layout(plumb):
    file = saved(plumb)
    assert np.array_equal(seen(plumb, file, (1, 3, 20, 30))[0], RGB.transpose(2, 0, 1))
    assert np.array_equal(seen(plumb, file, (2, 20, 30, 3)), [RGB, RGB])
    assert np.array_equal(seen(plumb, file, (20, 30)), GREY)


def test_says_what_it_applied(plumb):
    model = plumb.identity(tensor((1, 3, 8, 6)))
    text = plumb.text("run", model, "-i", saved(plumb, GREY), "--std", "255")
    for step in ["grey to RGB", "from 30x20 to 6x8", "(pixel - 0) / 255", "channels first"]:
        assert step in text


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "webp", "gif", "ppm"])
def test_refuses_a_truncated_picture(plumb, suffix):
    whole = encoded(plumb, suffix)
    for size in [12, 30, len(whole) * 3 // 4]:
        assert "the picture is truncated" in refusal(plumb, whole[:size])


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_refuses_a_picture_with_a_piece_missing(plumb, suffix):
    whole = encoded(plumb, suffix)
    assert "the picture is damaged" in refusal(plumb, whole[:-200] + whole[-20:] + bytes(200))


@pytest.mark.parametrize(
    ("suffix", "marker", "skip", "size"),
    [
        ("bmp", b"BM", 18, struct.pack("<2i", 20_000, -20_000)),
        ("gif", b"GIF", 6, struct.pack("<2H", 20_000, 20_000)),
        ("jpg", b"\xff\xc0", 5, struct.pack(">2H", 20_000, 20_000)),
        ("ppm", b"P6", 3, b"20000 20000 255 "),
    ],
)
def test_refuses_a_picture_that_claims_to_be_huge(plumb, suffix, marker, skip, size):
    file = encoded(plumb, suffix)
    at = file.index(marker) + skip
    assert "more than 268,435,456" in refusal(plumb, file[:at] + size + file[at + len(size) :])


def test_names_a_format_that_it_does_not_read(plumb):
    assert "does not read TIFF" in refusal(plumb, encoded(plumb, "tiff"))


@pytest.mark.parametrize(
    ("wanted", "flags", "cause"),
    [
        (tensor((1, 640)), [], "not a picture"),
        (tensor((1, 8, 8, 3)), ["--mean", "1,2"], "2 values, but the input has 3 channels"),
        (tensor((1, 8, 8, 3)), ["--raw-pixels"], "8-bit"),
        (tensor((1, 8, 8, 1), "uint8"), ["--bgr"], "the input is grey"),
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
