"""SIN, COS, the roundings, SIGN, POW, FLOOR_MOD, ADD_N and LOG_SOFTMAX."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from goldens import arithmetic
from goldens.arithmetic import LOOSE, apply, random_quant, sweep
from goldens.case import Case, Quant
from goldens.oracle import expect_default_kernel

LOG_SOFTMAX_OUTPUTS = {"int8": Quant(1 / 16, 127), "uint8": Quant(1 / 16, 255)}


def combine(case: Case, name: str, dtype: str, *values: ArrayLike) -> Case:
    inputs = [case.input(np.asarray(value, dtype)) for value in values]
    case.operator(name, inputs, [case.output(dtype)])
    return case


def functions() -> Iterator[Case]:
    for name in ("SIN", "COS"):
        case = Case(name, LOOSE)
        yield apply(case, name, np.append(sweep(case, "float32"), np.float32(1e6)))
    edges = [0, 0.3, 0.49999997, 0.5, 1, 1.5, 2.5, 2.7, 8388607.5, 8388609, 1e9, np.inf]
    for name in ("CEIL", "FLOOR", "ROUND", "SIGN"):
        case = combine(Case(name), name, "float32", [*edges, *np.negative(edges), np.nan])
        yield expect_default_kernel(case) if name in ("CEIL", "ROUND") else case
    yield combine(Case("SIGN_of_integers"), "SIGN", "int32", [-(2**31), -1, 0, 7])


def powers_and_remainders() -> Iterator[Case]:
    bases = [[-2], [-1], [0], [1], [3]]
    yield combine(Case("POW_of_floats", LOOSE), "POW", "float32", bases, [-1, 0, 0.5, 2, 3])
    yield combine(Case("POW_of_integers"), "POW", "int32", bases, [0, 1, 2, 7, 19])
    yield combine(Case("POW_negative", refusal="negative exponent"), "POW", "int32", [2], [-1])
    case = Case("POW_wraps")
    case.expected = [np.array([3**40 % 2**32], np.uint32).view(np.int32)]
    yield combine(case, "POW", "int32", [3], [40])

    dividends = [[-7], [-6], [0], [6], [7.5]]
    for dtype in ("float32", "int8", "int64"):
        yield combine(Case(f"FLOOR_MOD_{dtype}"), "FLOOR_MOD", dtype, dividends, [-3, -1, 2, 9])
    yield combine(Case("FLOOR_MOD_float_by_zero"), "FLOOR_MOD", "float32", [1], [0])
    case = Case("FLOOR_MOD_by_zero", refusal="divisor of zero")
    yield combine(case, "FLOOR_MOD", "int32", [1], [0])
    case = Case("FLOOR_MOD_of_the_lowest")
    case.expected = [np.zeros(1, np.int64)]
    yield combine(case, "FLOOR_MOD", "int64", [-(2**63)], [-1])


def sums() -> Iterator[Case]:
    for count in (2, 6):
        case = Case(f"ADD_N_of_{count}")
        yield combine(case, "ADD_N", "float32", *case.random([count, 1, 4, 3, 2], "float32"))
    yield combine(Case("ADD_N_overflows"), "ADD_N", "float32", [3e38, -np.inf], [3e38, 1], [1, 1])
    yield combine(Case("ADD_N_unlike", refusal="but the first is"), "ADD_N", "int32", [1, 2], [1])


def log_softmax(dtype: str, span: float, number: int) -> Case:
    """`span` is about the range of the input, in real units."""
    case = Case(f"LOG_SOFTMAX_{dtype}_{span}_{number}")
    quants = (random_quant(case, dtype, span / 2, span * 2), LOG_SOFTMAX_OUTPUTS[dtype])
    return apply(case, "LOG_SOFTMAX", case.random([12, 3 + 7 * number], dtype), quants)


def log_softmaxes() -> Iterator[Case]:
    spans = (1, 10, 100, 5000)
    for dtype, span, number in itertools.product(LOG_SOFTMAX_OUTPUTS, spans, arithmetic.ROUNDS):
        yield log_softmax(dtype, span, number)
    case = Case("LOG_SOFTMAX_of_large_floats", LOOSE)
    yield apply(case, "LOG_SOFTMAX", 100 * case.random([1, 7, 2, 5], "float32"))
    # TFLite's sum of exponentials overflows here.
    case = Case("LOG_SOFTMAX_of_a_long_row")
    case.expected = [np.full(4200, 127 - round(16 * np.log(4200)), np.int8)]
    quants = (Quant(0.1), LOG_SOFTMAX_OUTPUTS["int8"])
    yield apply(case, "LOG_SOFTMAX", np.zeros(4200, np.int8), quants)
    case = Case("LOG_SOFTMAX_at_another_scale", refusal="scale of 1/16")
    yield apply(case, "LOG_SOFTMAX", np.zeros(2, np.int8), (Quant(0.1), Quant(0.1, 127)))


def cases() -> Iterator[Case]:
    yield from functions()
    yield from powers_and_remainders()
    yield from sums()
    yield from log_softmaxes()
