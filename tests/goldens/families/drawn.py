"""Shapes, options and scales drawn at random, so that each meets every type."""

import itertools
from collections.abc import Iterator

import numpy as np

from goldens import arithmetic
from goldens.case import ACTIVATION_TYPES, Case
from goldens.families import binary, convolution, pad, pool, reduce, resize, transpose_conv
from goldens.families.slice import strided
from goldens.moves import move


class Draw:
    def __init__(self, dtype: str, number: int) -> None:
        self.dtype, self.number, self.variant = dtype, number, f"drawn_{number}"
        self.rng = Case(f"{dtype}_{number}").rng

    def one(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most, endpoint=True))

    def two(self, least: int, most: int) -> tuple[int, int]:
        return self.one(least, most), self.one(least, most)

    def many(self, count: int, least: int, most: int) -> list[int]:
        return [self.one(least, most) for _ in range(count)]

    def image(self) -> list[int]:
        return [self.one(1, 2), *self.two(3, 5), self.one(1, 4)]


def pairs(draw: Draw) -> Iterator[Case]:
    for name, types in binary.TYPES.items():
        if draw.dtype not in types or name in ("PRELU", "FLOOR_DIV"):
            continue
        whole = draw.many(draw.one(1, 4), 2, 3)
        shapes = [[size if draw.one(0, 2) else 1 for size in whole] for _ in range(2)]
        shapes[1] = shapes[1][draw.one(0, len(whole)) :]
        case = Case(f"{name}_{draw.variant}_{draw.dtype}")
        values = [case.random(shape, draw.dtype) for shape in shapes]
        fields = {"fusedActivationFunction": draw.one(0, 3)} if name in binary.FUSING else {}
        quants = binary.quants_for(case, name, draw.dtype)
        yield binary.pair(case, name, values, quants, None, **fields)


def reductions(draw: Draw) -> Iterator[Case]:
    for name in ("MEAN", "SUM", "REDUCE_MAX"):
        geometry = (draw.image(), draw.many(draw.one(1, 3), -4, 3), bool(draw.one(0, 1)))
        rescales = name == "MEAN" or (name == "SUM" and draw.dtype != "int16")
        yield reduce.reduce(name, draw.dtype, geometry, draw.one(0, 2) * rescales)


def windows(draw: Draw) -> Iterator[Case]:
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        geometry = (draw.image(), draw.two(1, 3), draw.two(1, 3), draw.one(0, 1), draw.one(0, 3))
        yield pool.pool(name, draw.dtype, geometry)
    for op in (convolution.CONV, convolution.DEPTHWISE):
        image, size = draw.image(), draw.two(1, 2)
        multiplied = (1, *size, image[3] * draw.one(1, 3))
        yield convolution.build(
            draw.variant,
            op,
            dtype=draw.dtype,
            input=tuple(image),
            filter=(draw.one(1, 5), *size, image[3]) if op == convolution.CONV else multiplied,
            stride=draw.two(1, 3),
            dilation=draw.two(1, 2),
            padding=draw.one(0, 1),
            activation=draw.one(0, 3),
            per_channel=bool(draw.one(0, 1)),
        )
    size, stride, padding = draw.two(1, 4), draw.two(1, 3), draw.one(0, 1)
    height, width = (
        length * step + max(taps - step, 0) * padding
        for length, step, taps in zip((3, 2), stride, size, strict=True)
    )
    layer = transpose_conv.Layer(
        size, stride, padding, (height, width), draw.one(1, 6), activation=draw.one(0, 3)
    )
    yield transpose_conv.transposed(draw.variant, layer, draw.dtype)


def moves(draw: Draw) -> Iterator[Case]:
    dtype, variant = draw.dtype, draw.variant
    for name in resize.KINDS:
        corners, centres = list(resize.MODES.values())[draw.one(0, 2)]
        options = {"dtype": dtype, "alignCorners": corners, "halfPixelCenters": centres}
        yield resize.resize(name, variant, draw.image(), draw.many(2, 1, 9), **options)
    margins = [[0, 0], draw.many(2, 0, 2), draw.many(2, 0, 2), [0, 0]]
    yield pad.mirror(variant, draw.image(), margins, draw.one(0, 1), dtype)
    yield move("TRANSPOSE", variant, draw.image(), [draw.rng.permutation(4)], dtype=dtype)
    steps = np.multiply(draw.many(3, 1, 2), draw.rng.choice([-1, 1], 3)).tolist()
    ends = (draw.many(3, -6, 6), draw.many(3, -6, 6))
    masks = {"beginMask": draw.one(0, 7), "endMask": draw.one(0, 7)}
    yield strided(variant, draw.image(), *ends, steps, dtype=dtype, **masks)


def cases() -> Iterator[Case]:
    for number, dtype in itertools.product(arithmetic.ROUNDS, ACTIVATION_TYPES):
        for family in (pairs, reductions, windows, moves):
            yield from family(Draw(dtype, number))
