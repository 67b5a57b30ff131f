#!/usr/bin/env python3
"""Draws nuts, washers and screws on a cutting mat, and knows the box around each.

As a program, it writes pictures that the detector was not trained on into a folder.
"""

import argparse
import math
import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageFilter

NAMES = ["nut", "washer", "screw"]
METALS = [(205, 210, 216), (216, 182, 104), (198, 140, 104), (168, 176, 188)]
MATS = [(34, 96, 80), (38, 70, 112), (58, 62, 70), (92, 58, 52)]
# Each part's radius, in shares of the picture's width.
RADII = {"nut": (0.06, 0.095), "washer": (0.06, 0.095), "screw": (0.11, 0.15)}

Point = tuple[float, float]
Colour = tuple[int, ...]


@dataclass
class Part:
    kind: int
    box: tuple[float, ...]  # Left, top, right and bottom, in shares of the picture's size.


def polygon(corners: int, radius: float) -> list[Point]:
    angles = (2 * math.pi * k / corners for k in range(corners))
    return [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]


def faces(name: str) -> list[tuple[list[Point], float]]:
    """From the bottom up, within a radius of 1, each with its brightness. 0 is a hole."""
    if name == "nut":
        rings = [(0.84, 1.0), (0.54, 0.62), (0.44, 0.0)]
        return [(polygon(6, 1), 0.8)] + [(polygon(40, r), light) for r, light in rings]
    if name == "washer":
        rings = [(1, 0.8), (0.94, 1.0), (0.5, 0.8), (0.44, 0.0)]
        return [(polygon(40, r), light) for r, light in rings]
    shank = [(-0.8, -0.14), (0.7, -0.14), (1, 0), (0.7, 0.14), (-0.8, 0.14)]
    head = [(-0.93, -0.36), (-0.86, -0.36), (-0.66, -0.14), (-0.66, 0.14), (-0.86, 0.36)]
    starts = (-0.42 + 0.15 * k for k in range(8))
    turns = [[(x, -0.2), (x + 0.1, 0), (x + 0.09, 0.2), (x - 0.01, 0)] for x in starts]
    return [(shank, 0.75), ([*head, (-0.93, 0.36)], 1.0), *((turn, 1.0) for turn in turns)]


def shade(colour: Iterable[int], light: float) -> Colour:
    return tuple(min(round(level * light), 255) for level in colour)


def mat(size: tuple[int, int], chance: random.Random) -> Image.Image:
    colour = shade(chance.choice(MATS), chance.uniform(0.8, 1.2))
    picture = Image.new("RGB", size, colour)
    pitch = size[0] * chance.uniform(0.05, 0.1)
    pen = ImageDraw.Draw(picture)
    for k in range(int(size[0] / pitch) + 1):
        place = (k + 0.5) * pitch
        for line in [(place, 0, place, size[1]), (0, place, size[0], place)]:
            pen.line(line, shade(colour, 1.3), max(size[0] // 500, 1))
    return picture


def scene(width: int, chance: random.Random) -> tuple[Image.Image, list[Part]]:
    """A picture with the proportions 4 to 3."""
    size = (width, width * 3 // 4)
    metal = Image.new("RGBA", size)
    pen = ImageDraw.Draw(metal)
    parts: list[Part] = []
    taken: list[tuple[Point, float]] = []
    for _ in range(chance.randint(4, 24)):
        kind = chance.randrange(len(NAMES))
        radius = width * chance.uniform(*RADII[NAMES[kind]])
        x, y = (chance.uniform(radius, side - radius) for side in size)
        if any(math.dist((x, y), centre) < radius + other for centre, other in taken):
            continue
        taken.append(((x, y), radius))
        angle, colour = chance.uniform(0, 2 * math.pi), chance.choice(METALS)
        cos, sin = radius * math.cos(angle), radius * math.sin(angle)
        points: list[Point] = []
        for outline, light in faces(NAMES[kind]):
            placed = [(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in outline]
            pen.polygon(placed, (*shade(colour, light), 255 if light else 0))
            points += placed
        across, down = [u / size[0] for u, _ in points], [v / size[1] for _, v in points]
        parts.append(Part(kind, (min(across), min(down), max(across), max(down))))
    shadow = ImageChops.offset(metal.getchannel("A"), width // 200, width // 150)
    picture = mat(size, chance)
    picture.paste((10, 14, 18), mask=shadow.filter(ImageFilter.BoxBlur(width / 200)))
    picture.paste(metal, mask=metal)
    return picture, parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=50)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for seed in range(1, arguments.count + 1):  # Training has the seed 0.
        picture, _ = scene(1280, random.Random(seed))
        picture.reduce(2).save(arguments.folder / f"{seed}.jpg", quality=92)


if __name__ == "__main__":
    main()
