"""GATHER, GATHER_ND, ARG_MAX and ARG_MIN: the operators that take or give indices."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goldens.case import ALL_TYPES, Array, Case, usual_quant

TYPE_CODES = {"int32": 2, "int64": 4}
BAD_INDEX = "index out of range"


def gather(
    variant: str,
    shape: list[int],
    indices: ArrayLike,
    dtype: str = "int8",
    index_type: str = "int32",
    refusal: str = "",
    **options: Any,
) -> Case:
    """GATHER if there are options, else GATHER_ND. The indices are an input."""
    name = "GATHER" if options else "GATHER_ND"
    case = Case(f"{name}_{variant}_{dtype}", refusal=refusal)
    inputs = [case.random_input(shape, dtype), case.input(np.asarray(indices, index_type))]
    table = "GatherOptions" if options else None
    case.operator(name, inputs, [case.output_like(inputs[0])], table, **options)
    return case


def arg(
    which: str, variant: str, values: Array, axis: int, result: str = "int32", refusal: str = ""
) -> Case:
    case = Case(f"ARG_{which.upper()}_{variant}_{values.dtype}", refusal=refusal)
    inputs = [case.input(values, usual_quant(values.dtype.name)), case.integers(axis)]
    case.operator(
        f"ARG_{which.upper()}",
        inputs,
        [case.output(result)],
        f"Arg{which}Options",
        outputType=TYPE_CODES[result],
    )
    return case


def arg_cases(which: str) -> Iterator[Case]:
    rng = np.random.default_rng(1)

    def tied(shape: list[int], dtype: str) -> Array:
        return (rng.integers(-4, 4, shape) * 32).astype(dtype)

    for dtype in ("float32", "int8", "uint8", "int32"):
        yield arg(which, "channels", tied([1, 2, 11, 9], dtype), 3, "int64")
        yield arg(which, "middle", tied([2, 5, 17], dtype), -2)
    yield arg(which, "to_scalar", tied([300], "int8"), 0)
    odd = [[np.nan, 1, -1], [0, np.nan, 1], [-np.inf] * 3, [np.inf] * 3, [-0.0, 0, -0.0]]
    yield arg(which, "not_finite", np.array(odd, np.float32), 1)
    yield arg(which, "axis", tied([2], "int8"), 1, refusal="axis 1 is out of range")
    yield arg(which, "empty", tied([2, 0], "int8"), 1, refusal="is empty")


def cases() -> Iterator[Case]:
    for dtype in ALL_TYPES:
        yield gather("matrix", [2, 4, 3], [[3, 0], [1, 1]], dtype, axis=1)
        yield gather("pairs", [3, 4, 2], [[[2, 3], [0, 1]], [[1, 0], [2, 3]]], dtype)
    yield gather("scalar", [3, 4], 2, index_type="int64", axis=-1)
    yield gather("narrow", [5], [4, 0], index_type="int16", axis=0)
    yield gather("batched", [2, 3, 4, 2], [[3, 0, 1], [1, 2, 2]], axis=2, batchDims=1)
    yield gather("batched_from_end", [2, 4], [[3], [1]], axis=1, batchDims=-1)
    yield gather("elements", [2, 3], [[1, 2], [0, 0]], index_type="int64")
    yield gather("rows", [3, 2], [[2], [0]], index_type="int16")

    yield gather("past_end", [3, 2], [0, 3], refusal=BAD_INDEX, axis=0)
    yield gather("negative", [3, 2], [-1], refusal=BAD_INDEX, axis=0)
    yield gather("wraps", [3], [2**32], index_type="int64", refusal=BAD_INDEX, axis=0)
    yield gather("from_nothing", [0, 2], [0], refusal=BAD_INDEX, axis=0)
    yield gather("inner_past_end", [3, 2], [[0, 2]], refusal=BAD_INDEX)
    yield gather("deep", [3], [[0, 0]], refusal="do not fit")
    yield gather("floats", [3], [0], index_type="float32", refusal="indices must be", axis=0)
    yield gather("batches", [2, 3], [[0]] * 3, refusal="do not share", axis=1, batchDims=1)
    yield from arg_cases("Max")
    yield from arg_cases("Min")
