#!/usr/bin/python3
"""Writes a target's first inputs into a folder: seeds.py TARGET FOLDER"""

import io
import json
import re
import struct
import subprocess
import sys
import tempfile
import wave
import zipfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

DATA = Path(__file__).resolve().parents[1]
MOST_BYTES = 16384


def stored_models() -> Iterator[bytes]:
    for path in sorted(DATA.rglob("*")):
        if path.suffix in (".tflite", ".circle"):
            yield path.read_bytes()
        elif path.suffix == ".cases":
            # Each model in it follows its own size.
            data = path.read_bytes()
            for found in re.finditer(b"(....)....(TFL3|CIR0)", data, re.DOTALL):
                yield data[found.end(1) : found.end(1) + int.from_bytes(found[1], "little")]


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def npy(descr: str, fortran: bool) -> bytes:
    header = repr({"descr": descr, "fortran_order": fortran, "shape": (2, 3)}).encode() + b"\n"
    values = bytes(range(6 * int(descr[-1])))
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + values


def pictures() -> Iterator[bytes]:
    picture = Image.linear_gradient("L").resize((9, 5))
    exif = Image.Exif()
    exif[0x112] = 6
    for kind in ("PNG", "JPEG", "WEBP", "GIF", "BMP", "PPM"):
        for mode in ("L", "RGB"):
            file = io.BytesIO()
            picture.convert(mode).save(file, kind, exif=exif)
            yield file.getvalue()
    runs = words(0, 0, 58, 40, 4, 2, 8 << 16 | 1, 1, 0, 0, 0, 0, 0, 0) + bytes([4, 0, 0, 0, 0, 1])
    yield from (b"BM" + runs, b"P2 2 1 15 3 4", b'<a tiff:Orientation="3"/>', exif.tobytes())


def recordings() -> Iterator[bytes]:
    for channels, width, rate in [(1, 2, 16000), (2, 3, 44100), (1, 1, 8000)]:
        file = io.BytesIO()
        with wave.open(file, "wb") as recording:
            recording.setparams((channels, width, rate, 0, "NONE", ""))
            recording.writeframes(bytes(range(240)))
        yield file.getvalue()


def flatbuffer(table: str, fields: dict) -> bytes:
    schema = DATA.parent / "src/formats/tflite/metadata.fbs"
    root = ["--root-type", f"plumb.metadata_schema.{table}"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "entry.json").write_text(json.dumps(fields))
        subprocess.run(["flatc", "--binary", *root, schema, "entry.json"], cwd=folder, check=True)
        return Path(folder, "entry.bin").read_bytes()


def metadata_entries() -> Iterator[bytes]:
    """Of a detector, of one with anchors, and of a segmenter."""
    layout = {"order": [1, 0, 3, 2], "form": 1}
    boxes = {"name": "location", "content": {"properties_type": "boxes", "properties": layout}}
    labelled = {"files": [{"name": "labels.txt", "role": 2}]}
    picture = {
        "content": {"properties_type": "image", "properties": {}},
        "steps": [{"options_type": "normalization", "options": {"mean": [1], "deviation": [2]}}],
    }
    scores = {
        "name": "score",
        "steps": [{"options_type": kind, "options": {}} for kind in ("threshold", "calibration")],
    }
    detector = {
        "anchors": {"listed": {"anchors": [{"x": 0.5, "y": 0.5, "width": 1, "height": 1}] * 2}},
        "decoding": {f"{name}_scale": 1 for name in ("x", "y", "width", "height")},
    }
    anchors = {"name": "DETECTOR_METADATA", "data": list(flatbuffer("Detector", detector))}
    sigmoid = {
        "name": "SEGMENTER_METADATA",
        "data": list(flatbuffer("Segmenter", {"activation": 1})),
    }
    for outputs, extensions in [
        ([boxes, {"name": "category"}, scores, {}], []),
        ([boxes, scores | labelled], [anchors]),
        ([picture | labelled], [sigmoid]),
    ]:
        subgraph = {"inputs": [picture], "outputs": outputs, "extensions": extensions}
        yield flatbuffer("Model", {"name": "seed", "subgraphs": [subgraph]})


def archive(compression: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as packed:
        packed.writestr("labels.txt", "cat\ndog\n")
    return b"model" + file.getvalue()


def seeds(target: str) -> list[bytes]:
    if target == "model":
        return [model for model in stored_models() if len(model) <= MOST_BYTES]
    one_plan = [8] + [word for key in range(8) for word in (key, 3, key, 32 * key, 512)]
    archives = [archive(zipfile.ZIP_STORED), archive(zipfile.ZIP_DEFLATED)]
    return {
        "plan_table": [words(*one_plan), words(0, 1, 5, 0, 32, 64, 0, -1)],
        "attachments": archives,
        "options": [b"256KiB", b"0.5", b"124,116,104", b"image=1x96x96x3", b"[1, 2]"],
        "npy": [
            npy(d, f) for d in ("<f4", ">f8", "<f2", "|u1", ">i8", "|b1") for f in (False, True)
        ],
        "labels": [
            b"cat\ndog\n",
            b"{1: 'dog',\n0: 'cat'}",
            b"\xef\xbb\xbfbackground\r\ncat\r\ndog\r\n",
        ],
        "metadata": [*metadata_entries(), *archives, b"0.9,2,-1\n\n1,1,0,0.25\n"],
        "reading": [entry + archives[0] for entry in metadata_entries()],
        "sound": list(recordings()),
        "picture": list(pictures()),
    }[target]


if __name__ == "__main__":
    for index, seed in enumerate(seeds(sys.argv[1])):
        Path(sys.argv[2], f"seed_{index}").write_bytes(seed)
