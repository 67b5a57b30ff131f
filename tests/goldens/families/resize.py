"""RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from goldens.case import ACTIVATION_TYPES, Case, Quant
from goldens.moves import move

KINDS = {"RESIZE_BILINEAR": "ResizeBilinear", "RESIZE_NEAREST_NEIGHBOR": "ResizeNearestNeighbor"}
MODES = {"plain": (False, False), "corners": (True, False), "centres": (False, True)}
# Weights of a few bits with and without aligned corners, and weights that round.
GEOMETRIES = {
    "doubled": ([1, 2, 3, 3], [4, 6]),
    "odd": ([1, 2, 2, 2], [5, 9]),
    "up_and_down": ([2, 3, 7, 2], [7, 3]),
}


def resize(name: str, variant: str, shape: list[int], size: list[int], **fields: Any) -> Case:
    return move(name, variant, shape, [size], f"{KINDS[name]}Options", tolerance=1e-6, **fields)


def stretched() -> Case:
    """TFLite's rounded step carries its last column past the edge, and into the next row."""
    case = Case("RESIZE_BILINEAR_stays_within_a_row")
    rows = np.array([60, -100], np.int8).reshape(1, 2, 1, 1)
    data = case.input(rows.repeat(7, axis=2), Quant(1))
    inputs = [data, case.integers([2, 300])]
    case.operator("RESIZE_BILINEAR", inputs, [case.output_like(data)], "ResizeBilinearOptions")
    case.expected = [rows.repeat(300, axis=2)]
    return case


def cases() -> Iterator[Case]:
    yield stretched()
    for name, mode, geometry in itertools.product(KINDS, MODES, GEOMETRIES):
        corners, centres = MODES[mode]
        for dtype in ACTIVATION_TYPES:
            if name == "RESIZE_BILINEAR" or dtype == "int8" or geometry == "up_and_down":
                shape, size = GEOMETRIES[geometry]
                options = {"dtype": dtype, "alignCorners": corners, "halfPixelCenters": centres}
                yield resize(name, f"{geometry}_{mode}", shape, size, **options)
    for name in KINDS:
        yield resize(name, "from_one", [1, 1, 1, 5], [3, 2], alignCorners=True)
        yield resize(name, "to_one", [1, 3, 4, 2], [1, 1], alignCorners=True)
        yield resize(name, "to_nothing", [1, 2, 2, 1], [0, 2], refusal="cannot resize")
        yield resize(name, "rank", [2, 2, 1], [2, 2], refusal="must have 4 dimensions")
        yield resize(name, "huge", [1, 1, 1, 1], [1, 2**30], refusal="a side longer than")
    both = {"alignCorners": True, "halfPixelCenters": True}
    yield resize("RESIZE_NEAREST_NEIGHBOR", "both", [1, 3, 4, 1], [7, 6], **both)
    yield resize("RESIZE_BILINEAR", "both", [1, 2, 2, 1], [3, 3], refusal="cannot both", **both)
