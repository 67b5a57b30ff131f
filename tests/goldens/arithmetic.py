"""Scales, values and one-input models that the arithmetic operators' cases share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from goldens.case import Array, Case, Quant
from goldens.oracle import reference_outputs

ROUNDS = range(3)  # Each draws other scales and zero points.
SWEEP = 256  # Values in a sweep of a type wider than 8 bits.
RELU, RELU_N1_TO_1, RELU6 = 1, 2, 3  # Fused activations.
LOOSE = 1e-6  # The tolerance for a float sum or transcendental function.


def random_quant(case: Case, dtype: str, least: float = 1, most: float = 30) -> Quant | None:
    """The type spans between `least` and `most` real units. Zero may be at either end."""
    if dtype not in ("int8", "uint8", "int16"):
        return None
    span = float(np.exp(case.rng.uniform(np.log(least), np.log(most))))
    if dtype == "int16":
        return Quant(span / 65535)
    zero_point = int(np.clip(case.rng.integers(-20, 276), 0, 255))
    return Quant(span / 255, zero_point + np.iinfo(dtype).min)


def sweep(case: Case, dtype: str) -> Array:
    """All values of an 8-bit type; of another, its ends, those near zero and some between."""
    if dtype in ("int8", "uint8"):
        return np.arange(256).astype(dtype)
    if dtype == "float32":
        edges = [0, 1e-5, 1e-2, 1, 3, 6, 9.5, 17, 30]
        spread = case.rng.normal(0, 3, SWEEP // 4)
        return np.concatenate([edges, np.negative(edges), spread]).astype(dtype)
    limits = np.iinfo(dtype)
    ends = np.array([limits.min + 1, limits.max, -2, -1, 0, 1, 2], dtype)
    magnitudes = case.rng.integers(0, limits.bits // 2, SWEEP).astype(dtype)
    return np.concatenate([ends, case.random([SWEEP], dtype) >> magnitudes])


def expect_as_uint8(case: Case, shifted: Case) -> None:
    """For int8, where TFLite's reference is missing or wrong. `shifted` has all values 128 up."""
    results = reference_outputs(shifted.model(), shifted.input_values)
    case.expected = [(result ^ 0x80).view(np.int8) for result in results]


def apply(
    case: Case,
    name: str,
    value: Array,
    quants: Sequence[Quant | None] = (None, None),
    options: str | None = None,
    output_type: str = "",
    **fields: Any,
) -> Case:
    """Makes `case` one operator, of one input, whose input and output have `quants`."""
    data = case.input(value, quants[0])
    output = case.output(output_type or data.dtype, quants[1])
    case.operator(name, [data], [output], options, **fields)
    return case
