"""ONE_HOT, CUMSUM, EMBEDDING_LOOKUP, DYNAMIC_UPDATE_SLICE and TOPK_V2."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from goldens.arithmetic import LOOSE
from goldens.case import Array, Case, Quant
from goldens.moves import move
from goldens.oracle import expect_default_kernel


def one_hot(axis: int, index_type: str, refusal: str = "") -> Case:
    """An index outside the depth turns nothing on."""
    case = Case(f"ONE_HOT_axis_{axis % 3}_{index_type}", refusal=refusal)
    indices = case.input(np.array([[0, 3, -1], [4, 1, 1]], index_type))
    on, off = (case.random_input([], "float32") for _ in range(2))
    inputs = [indices, case.integers(-4 if refusal else 4), on, off]
    case.operator("ONE_HOT", inputs, [case.output_like(on)], "OneHotOptions", axis=axis)
    return case


def running_sums() -> Iterator[Case]:
    for axis, exclusive, reverse in itertools.product((0, 1, -1), (False, True), (False, True)):
        variant = f"axis_{axis % 3}_{exclusive}_{reverse}"
        yield move(
            "CUMSUM",
            variant,
            [3, 4, 2],
            [axis],
            "CumsumOptions",
            dtype="float32",
            tolerance=LOOSE,
            exclusive=exclusive,
            reverse=reverse,
        )


def embedding(
    variant: str, indices: Sequence[int], dtype: str, quant: Quant | None, refusal: str = ""
) -> Case:
    case = Case(f"EMBEDDING_LOOKUP_{variant}_{dtype}", refusal=refusal)
    table = case.constant(case.random([4, 2, 3], dtype), quant)
    inputs = [case.input(np.array(indices, np.int32)), table]
    case.operator("EMBEDDING_LOOKUP", inputs, [case.output("float32")])
    return case


def embeddings() -> Iterator[Case]:
    rows = [3, 0, 0, 2, 1, 3, 2]
    yield embedding("one_scale", rows, "int8", Quant(0.03))
    yield embedding("one_scale", rows, "uint8", Quant(0.03))
    yield embedding("row_scales", rows, "int8", Quant([0.1, 0.2, 0.3, 0.7]))
    yield embedding("column_scales", rows, "int8", Quant([0.1, 0.2], axis=1), "for each row")
    yield embedding("zero_point", rows, "int8", Quant(0.1, 3), "has a zero point")
    for dtype, quant in (("float32", None), ("int8", Quant(0.1))):
        yield embedding("negative", [0, -1], dtype, quant, "index out of range")
        yield embedding("too_large", [4], dtype, quant, "index out of range")


def update(variant: str, box: Sequence[int], start: Sequence[int], refusal: str = "") -> Case:
    case = Case(f"DYNAMIC_UPDATE_SLICE_{variant}", refusal=refusal)
    inputs = [case.random_input(shape, "float32") for shape in ([3, 4, 5], box)]
    inputs.append(case.input(np.array(start, np.int32)))
    case.operator("DYNAMIC_UPDATE_SLICE", inputs, [case.output("float32")])
    return expect_default_kernel(case)


def top(case: Case, values: Array, count: int, index_type: str = "int32") -> Case:
    inputs = [case.input(values), case.integers(count, index_type)]
    case.operator("TOPK_V2", inputs, [case.output(values.dtype.name), case.output(index_type)])
    return case


def tops() -> Iterator[Case]:
    for count, index_type in ((1, "int32"), (5, "int16"), (20, "int32")):
        case = Case(f"TOPK_V2_{count}_with_ties")
        yield top(case, np.round(case.random([2, 3, 20], "float32")), count, index_type)
    case = Case("TOPK_V2_of_none")  # TFLite crashes on this.
    case.expected = [np.zeros([2, 0], np.float32), np.zeros([2, 0], np.int32)]
    yield top(case, np.ones([2, 3], np.float32), 0)
    case = Case("TOPK_V2_with_NaN")
    case.expected = [np.array([1, -np.inf, np.nan], np.float32), np.array([3, 1, 0], np.int32)]
    yield top(case, np.array([np.nan, -np.inf, np.nan, 1], np.float32), 3)
    yield top(Case("TOPK_V2_too_many", refusal="its k is 3"), np.ones(2, np.float32), 3)
    case = Case("TOPK_V2_from_data", refusal="must be constant")
    inputs = [case.random_input([4], "float32"), case.input(np.array(2, np.int32))]
    case.operator("TOPK_V2", inputs, [case.output("float32"), case.output("int32")])
    yield case


def cases() -> Iterator[Case]:
    yield from (one_hot(0, "int32"), one_hot(1, "int64"), one_hot(-1, "int32"))
    yield one_hot(1, "int32", refusal="dimension of -4")
    yield from map(expect_default_kernel, running_sums())
    yield from embeddings()
    yield update("inside", [2, 2, 3], [1, 1, 1])
    yield update("moved_to_fit", [2, 2, 3], [-5, 3, 2**31 - 1])
    yield update("whole", [3, 4, 5], [1, 1, 1])
    yield update("empty", [2, 0, 3], [0, 0, 0])
    yield update("too_large", [2, 5, 3], [0, 0, 0], refusal="does not fit")
    yield update("short_start", [2, 2, 3], [0, 0], refusal="vector of 3")
    yield from tops()
