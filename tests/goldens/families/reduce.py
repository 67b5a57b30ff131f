"""MEAN, SUM, REDUCE_MAX, REDUCE_MIN and REDUCE_PROD."""

from collections.abc import Iterator, Sequence

import numpy as np

from goldens import arithmetic
from goldens.arithmetic import LOOSE, random_quant
from goldens.case import ALL_TYPES, QUANTIZED, Array, Case, Quant

# The input's shape, the axes and whether they are kept.
Geometry = tuple[list[int], list[int], bool]
IMAGE: Geometry = ([2, 3, 5, 9], [1, 2], True)
SCATTERED: Geometry = ([3, 2, 2, 4], [-1, 0, 3], False)
OTHERS: tuple[Geometry, ...] = (
    ([1, 7, 7, 4], [2, 1], False),
    ([2, 11, 3], [1], False),
    ([5, 12], [1], True),
    ([3, 4, 5], [0, 1, 2], False),
    ([2, 2, 2, 3, 2], [1, 3], True),
    ([4, 1, 3], [1], False),
    ([4, 3], [], False),
)


def saturated_sum(value: Array, axes: Sequence[int], keep: bool) -> Array:
    """Of int16, as in LiteRT and tflite-micro. TensorFlow's reference wraps."""
    total = value.sum(tuple({axis % value.ndim for axis in axes}), np.int64, keepdims=keep)
    return np.asarray(np.clip(total, -32768, 32767), np.int16)


def over_infinities(name: str, axis: int) -> Case:
    """The reference starts from the last finite float, and so never gives that infinity."""
    case = Case(f"{name}_of_infinities_{axis}")
    value = np.full((3, 20), -np.inf if name == "REDUCE_MAX" else np.inf, np.float32)
    value[1, ::3] = [1, -2, np.inf, -np.inf, 0, 5, 6]
    inputs = [case.input(value), case.integers([axis])]
    case.operator(name, inputs, [case.output("float32")], "ReducerOptions")
    return case


def reduce(name: str, dtype: str, geometry: Geometry, number: int = 0, refusal: str = "") -> Case:
    """Round 0 keeps the input's quantization."""
    shape, axes, keep = geometry
    selects = name in ("REDUCE_MAX", "REDUCE_MIN")
    case = Case(f"{name}_{dtype}_{geometry}_{number}", 0 if selects else LOOSE, refusal)
    value = case.random(shape, dtype)
    if dtype in ("int32", "int64"):
        value = value % 7 - 3 if name == "REDUCE_PROD" else value >> 8
    quant = random_quant(case, dtype, 2, 6)
    least = 2 if name == "MEAN" else 20
    output = random_quant(case, dtype, least, 3 * least) if number else quant

    def build(each: Case, data: Array, quants: Sequence[Quant | None]) -> Case:
        inputs = [each.input(data, quants[0]), each.integers(axes)]
        result = each.output(data.dtype.name, quants[1])
        each.operator(name, inputs, [result], "ReducerOptions", keepDims=keep)
        return each

    if (name, dtype) == ("SUM", "int8"):
        # TFLite's reference reads and clamps these bytes as uint8.
        shifted = [q and Quant(q.scale, np.add(q.zero_point, 128)) for q in (quant, output)]
        arithmetic.expect_as_uint8(case, build(Case(""), value.view(np.uint8) ^ 0x80, shifted))
    if (name, dtype, number) == ("SUM", "int16", 0):
        case.expected = [saturated_sum(value, axes, keep)]
    return build(case, value, (quant, output))


def cases() -> Iterator[Case]:
    for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"):
        for dtype in ALL_TYPES:
            yield reduce(name, dtype, SCATTERED)
            if dtype not in ("int32", "int64"):
                yield reduce(name, dtype, IMAGE)
    for dtype in ("float32", "int32", "int64"):
        yield reduce("REDUCE_PROD", dtype, SCATTERED)
    for number in arithmetic.ROUNDS:
        for dtype in QUANTIZED:
            yield reduce("MEAN", dtype, IMAGE, number + 1)
            if dtype != "int16":
                yield reduce("SUM", dtype, IMAGE, number + 1)
            if dtype != "uint8":
                yield reduce("REDUCE_PROD", dtype, ([20, 3], [1], False), number + 1)
    for geometry in OTHERS:
        yield reduce("MEAN", "float32", geometry)
        yield reduce("MEAN", "int8", geometry, 1)
    for name in ("REDUCE_MAX", "REDUCE_MIN"):
        yield from (over_infinities(name, axis) for axis in (0, 1))
    yield reduce("SUM", "float32", ([2, 0, 3], [1], False))
    yield reduce("MEAN", "float32", ([2, 3], [2], False), refusal="axis 2 is outside")
