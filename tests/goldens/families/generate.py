"""FILL, RANGE, ZEROS_LIKE, RANK, BROADCAST_TO, BROADCAST_ARGS and REVERSE_V2."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from goldens.arithmetic import apply
from goldens.case import Case
from goldens.moves import move

FROM_DATA = "must be constant"


def of_constants(case: Case, name: str, dtype: str, *values: ArrayLike) -> Case:
    inputs = [case.constant(np.asarray(value, dtype)) for value in values]
    case.operator(name, inputs, [case.output(dtype)])
    return case


def fill(variant: str, shape: Sequence[int], index_type: str = "int32") -> Case:
    case = Case(f"FILL_{variant}")
    value = case.random_input([], "float32")
    case.operator("FILL", [case.integers(shape, index_type), value], [case.output_like(value)])
    return case


def ranges() -> Iterator[Case]:
    yield of_constants(Case("RANGE_down"), "RANGE", "int32", 9, -4, -3)
    yield of_constants(Case("RANGE_wide"), "RANGE", "int64", 2**40, 2**42, 2**40)
    yield of_constants(Case("RANGE_too_long_to_fold"), "RANGE", "int64", -7, 6300, 3)
    case = Case("RANGE_empty")
    case.expected = [np.zeros(0, np.int32)]
    yield of_constants(case, "RANGE", "int32", 3, 3, 1)
    yield of_constants(Case("RANGE_gathers_rounding_errors"), "RANGE", "float32", 0.3, 9, 0.1)
    for variant, refusal, dtype, values in (
        ("still", "does not lead", "int32", (0, 5, 0)),
        ("backwards", "does not lead", "float32", (0, 5, -1)),
        ("endless", "larger than", "float32", (0, np.inf, 1)),
        ("vast", "larger than", "int64", (-(2**63), 2**63 - 1, 1)),
    ):
        yield of_constants(Case(f"RANGE_{variant}", refusal=refusal), "RANGE", dtype, *values)


def shapes_from_data() -> Iterator[Case]:
    case = Case("RANGE_from_data", refusal=FROM_DATA)
    inputs = [case.integers(0), case.input(np.array(4, np.int32)), case.integers(1)]
    case.operator("RANGE", inputs, [case.output("int32")])
    yield case
    for name, position, other in (
        ("FILL", 0, 1),
        ("BROADCAST_TO", 1, 1),
        ("BROADCAST_ARGS", 0, [1]),
    ):
        case = Case(f"{name}_from_data", refusal=FROM_DATA)
        inputs = [case.integers(other)]
        inputs.insert(position, case.input(np.array([2, 3], np.int32)))
        case.operator(name, inputs, [case.output("int32")])
        yield case


def cases() -> Iterator[Case]:
    yield fill("image", [1, 9, 4, 3], "int64")
    yield fill("scalar", [])
    yield fill("empty", [2, 0])
    yield from ranges()
    yield from shapes_from_data()
    for name in ("ZEROS_LIKE", "RANK"):
        yield apply(Case(f"{name}_of_a_scalar"), name, np.array(5, np.int32))

    yield of_constants(Case("BROADCAST_ARGS_ranks"), "BROADCAST_ARGS", "int64", [4, 1, 0], [3, 1])
    case = Case("BROADCAST_ARGS_mismatched", refusal="do not broadcast")
    yield of_constants(case, "BROADCAST_ARGS", "int32", [2], [3])
    yield move("BROADCAST_TO", "same", [2, 3], [[2, 3]])
    yield move("BROADCAST_TO", "scalar", [], [[2, 3]], index_type="int64")
    yield move("BROADCAST_TO", "rank_6", [2, 1, 3, 1], [[2, 1, 2, 2, 3, 2]], dtype="float32")
    yield move("BROADCAST_TO", "narrower", [2, 3], [[2, 1]], refusal="does not broadcast")
    yield move("BROADCAST_TO", "lower_rank", [1, 3], [[3]], refusal="does not broadcast")

    for variant, axes in (("first", [0]), ("last", [-1]), ("two", [1, 2]), ("all", [0, 1, 2])):
        yield move("REVERSE_V2", variant, [3, 4, 9], [axes])
    yield move("REVERSE_V2", "twice", [3, 4], [[1, -1]], refusal="twice")
