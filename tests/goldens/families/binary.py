"""The operators of two broadcast inputs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from goldens import arithmetic
from goldens.arithmetic import RELU, RELU6, RELU_N1_TO_1, random_quant, sweep
from goldens.case import ALL_TYPES, QUANTIZED, Array, Case, Quant

TYPES = {
    "ADD": ALL_TYPES,
    "SUB": ALL_TYPES,
    "MUL": ALL_TYPES,
    "DIV": ("float32", "int32"),
    "FLOOR_DIV": ("float32", "int8", "int16", "int32"),
    "MAXIMUM": ALL_TYPES,
    "MINIMUM": ALL_TYPES,
    "PRELU": ("float32", "int8", "uint8"),
    "SQUARED_DIFFERENCE": ("float32", "int8", "int32"),
}
FUSING = ("ADD", "SUB", "MUL", "DIV")
BROADCASTS: Sequence[tuple[list[int], list[int]]] = (
    ([2, 3, 2, 5], [5]),
    ([2, 3, 2, 5], [2, 1, 1, 5]),
    ([1, 1, 1, 7], [1, 3, 4, 7]),
    ([1, 3, 4, 1], [1, 3, 4, 3]),
    ([2, 1, 4, 1], [1, 3, 1, 2]),
    ([1, 3, 2, 2], [1, 3, 1, 1]),
    ([5, 1], [3]),
    ([], [2, 3]),
    ([2, 1, 2, 1, 2], [2, 1, 3, 1]),
)


def pair(
    case: Case,
    name: str,
    values: Sequence[Array],
    quants: Sequence[Quant | None] = (None, None, None),
    constant: int | None = None,
    **fields: Any,
) -> Case:
    """`quants` are those of both inputs and the output. Input number `constant` is stored."""
    inputs = [
        (case.constant if position == constant else case.input)(value, quants[position])
        for position, value in enumerate(values)
    ]
    options = f"{name.title()}Options" if name in FUSING else None
    case.operator(name, inputs, [case.output(inputs[0].dtype, quants[2])], options, **fields)
    return case


def quants_for(case: Case, name: str, dtype: str) -> list[Quant | None]:
    if name == "FLOOR_DIV":
        return [None] * 3
    if name in ("MAXIMUM", "MINIMUM"):
        return [random_quant(case, dtype)] * 3
    widest = 200 if name in ("MUL", "SQUARED_DIFFERENCE") else 30
    return [
        random_quant(case, dtype),
        random_quant(case, dtype),
        random_quant(case, dtype, 8, widest),
    ]


def swept(name: str, dtype: str, number: int) -> Case:
    case = Case(f"{name}_{dtype}_{number}")
    a, b = sweep(case, dtype), case.rng.permutation(sweep(case, dtype))
    if dtype in ("int32", "int64"):
        # Keeps clear of overflow, where C++ defines nothing for TFLite.
        a, b = (value[:40] >> (4 * value.itemsize + 1) for value in (a, b))
    if "DIV" in name:
        b[(b == 0) | (b == -1)] = 3
    fields = {}
    if name in FUSING:
        fields["fusedActivationFunction"] = (0, RELU, RELU6, 0, RELU_N1_TO_1)[number % 5]
    return pair(case, name, (a, b), quants_for(case, name, dtype), **fields)


def broadcast(
    name: str, dtype: str, shapes: Sequence[list[int]], constant: int | None = None
) -> Case:
    case = Case(f"{name}_{dtype}_{shapes}_{constant}")
    values = [case.random(shape, dtype) for shape in shapes]
    return pair(case, name, values, quants_for(case, name, dtype), constant)


def scaled(name: str, dtype: str, scales: Sequence[float], **fields: Any) -> Case:
    """With scales whose ratios put many results exactly between two steps."""
    case = Case(f"{name}_{dtype}_{scales}_{fields}")
    values = (sweep(case, dtype), case.rng.permutation(sweep(case, dtype)))
    return pair(case, name, values, [Quant(scale) for scale in scales], **fields)


def quantized_div(dtype: str, number: int) -> Case:
    """Quotients of half a step or more. For some below, TFLite shifts by more than 31 bits."""
    case, oracle = Case(f"DIV_{dtype}_{number}"), Case("")
    a, b = (case.rng.integers(least, 120, 256) * case.rng.choice([-1, 1], 256) for least in (8, 1))
    scales = case.rng.uniform([0.5, 0.05, 0.2], [1, 0.1, 0.6])
    for each, kind, zero in ((case, dtype, 0 if dtype == "int8" else 128), (oracle, "uint8", 128)):
        quants = [Quant(scale, zero) for scale in scales]
        pair(each, "DIV", [(value + zero).astype(kind) for value in (a, b)], quants)
    if dtype == "int8":
        # This version of TFLite has only uint8.
        arithmetic.expect_as_uint8(case, oracle)
    return case


def finely_scaled_difference() -> Case:
    """At a ratio of scales from 2^14 on, TFLite aborts, or gives only 1 and -1."""
    case = Case("SUB_int16_at_a_ratio_of_20000")
    a, b = np.array([[32767, -32768, 1, 2, 5, 9], [-32768, 32767, 0, 3, 5, 7]], np.int16)
    case.expected = [np.array([32767, -32768, 20000, -20000, 0, 32767], np.int16)]
    return pair(case, "SUB", (a, b), [Quant(625), Quant(625), Quant(1 / 32)])


def special_cases() -> Iterator[Case]:
    for name in ("ADD", "SUB"):
        yield scaled(name, "int8", (0.25, 0.25, 0.5))
        yield scaled(name, "int8", (0.5, 0.0001, 0.003))
        yield scaled(name, "int16", (2**-10, 2**-13, 2**-10), potScaleInt16=True)
        yield scaled(name, "int16", (2**-12, 2**-10, 2**-10), potScaleInt16=True)
        yield scaled(name, "int16", (2**-10, 2**-13, 2**-10), potScaleInt16=False)
    yield finely_scaled_difference()
    yield scaled("MUL", "int8", (0.125, 1 / 256, 0.125))
    yield scaled("MUL", "int8", (0.5, 0.5, 0.1))
    for name in ("ADD", "MUL"):
        small = np.array([-100, -3, 0, 7, 150], np.int16)
        yield pair(Case(f"{name}_int16_without_a_scale"), name, (small, small[::-1]))
    odd = np.array([np.inf, -np.inf, 1, -1, 3e38], np.float32)
    yield pair(Case("MUL_stays_finite"), "MUL", (odd, odd[::-1]))
    case = Case("DIV_uint8_below_half_a_step")
    case.expected = [np.array([0, 0, 5], np.uint8)]
    values = np.array([1, 3, 100], np.uint8), np.full(3, 200, np.uint8)
    yield pair(case, "DIV", values, [Quant(0.1)] * 3)


def refusals() -> Iterator[Case]:
    ones = np.ones([2, 3], np.int32)
    yield pair(Case("ADD_shapes", refusal="2x3 and 3x2 do not broadcast"), "ADD", (ones, ones.T))
    yield pair(Case("ADD_types", refusal="int32 and int64"), "ADD", (ones, ones.astype(np.int64)))
    for name in ("DIV", "FLOOR_DIV"):
        yield pair(Case(f"{name}_by_zero", refusal="divisor of zero"), name, (ones, 0 * ones))
    case = Case("DIV_uint8_by_zero", refusal="divisor of zero")
    yield pair(case, "DIV", (np.array(9, np.uint8), ones.astype(np.uint8)), [Quant(1, 1)] * 3, 0)


def cases() -> Iterator[Case]:
    for number in arithmetic.ROUNDS:
        for name, types in TYPES.items():
            rescales = name not in ("MAXIMUM", "MINIMUM", "FLOOR_DIV")
            for dtype in types:
                if number == 0 or name in FUSING or (rescales and dtype in QUANTIZED):
                    yield swept(name, dtype, number)
        yield quantized_div("uint8", number)
    yield quantized_div("int8", 0)
    for shapes in BROADCASTS:
        yield broadcast("SUB", "float32", shapes)
        yield broadcast("MUL", "int8", shapes)
    for dtype in QUANTIZED:
        yield broadcast("ADD", dtype, BROADCASTS[1])
        yield broadcast("SUB", dtype, BROADCASTS[3])
    for name in ("ADD", "SUB", "MUL", "MAXIMUM", "SQUARED_DIFFERENCE"):
        yield broadcast(name, "int8", ([1, 4, 5, 6], []), constant=1)
        yield broadcast(name, "int8", ([1], [100]), constant=0)
    for dtype in TYPES["PRELU"]:
        yield broadcast("PRELU", dtype, ([1, 3, 4, 6], [1, 1, 6]), constant=1)
    yield from special_cases()
    yield from refusals()
