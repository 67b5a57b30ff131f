#!/usr/bin/env python3
"""Writes a target's first inputs into a folder: seeds.py TARGET FOLDER"""

import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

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


def pictures_with_exif(mark: bytes, order: str) -> list[bytes]:
    tiff = mark + struct.pack(order + "HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, 6, 0, 0)
    return [
        b"\xff\xd8\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff,
        b"\x89PNG\r\n\x1a\n" + struct.pack(">I", len(tiff)) + b"eXIf" + tiff + bytes(4),
    ]


def seeds(target: str) -> list[bytes]:
    if target == "model":
        return [model for model in stored_models() if len(model) <= MOST_BYTES]
    one_plan = [8] + [word for key in range(8) for word in (key, 3, key, 32 * key, 512)]
    return {
        "plan_table": [words(*one_plan), words(0, 1, 5, 0, 32, 64, 0, -1)],
        "attachments": [b"model" + (DATA / "formats/labels.zip").read_bytes()],
        "options": [b"256KiB", b"0.5", b"124,116,104", b"image=1x96x96x3", b"[1, 2]"],
        "npy": [
            npy(d, f) for d in ("<f4", ">f8", "<f2", "|u1", ">i8", "|b1") for f in (False, True)
        ],
        "labels": [b"cat\ndog\n", b"\xef\xbb\xbfbackground\r\ncat\r\ndog\r\n"],
        "exif": pictures_with_exif(b"II", "<") + pictures_with_exif(b"MM", ">"),
    }[target]


if __name__ == "__main__":
    for index, seed in enumerate(seeds(sys.argv[1])):
        Path(sys.argv[2], f"seed_{index}").write_bytes(seed)
