"""The comparisons, the logical operators, REDUCE_ANY, REDUCE_ALL, SELECT and SELECT_V2."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from goldens import arithmetic
from goldens.arithmetic import apply, random_quant
from goldens.case import Array, Case, Quant
from goldens.moves import move

COMPARISONS: dict[str, Callable[[Array, Array], Array]] = {
    "EQUAL": np.equal,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "NOT_EQUAL": np.not_equal,
}


def predicate(
    case: Case, name: str, a: Array, b: Array, quants: Sequence[Quant | None] = (None, None)
) -> Case:
    case.operator(name, [case.input(a, quants[0]), case.input(b, quants[1])], [case.output("bool")])
    return case


def plain_comparisons(name: str) -> Iterator[Case]:
    """Of every pair among some values at the edges."""
    floats = np.array([-np.inf, -1, -0.0, 0, 1e-40, 1, np.inf, np.nan], np.float32)
    integers = np.array([-(2**63), -1, 0, 2**53, 2**53 + 1], np.int64)
    for values in (floats, integers):
        yield predicate(Case(f"{name}_edges_{values.dtype}"), name, values[:, None], values)


def rounded_comparison(name: str, dtype: str, number: int) -> Case:
    """Each value against its nearest neighbours at the other scale, where rounding decides."""
    case = Case(f"{name}_{dtype}_{number}")
    first, second = (random_quant(case, dtype, 0.3, 3) for _ in range(2))
    assert first is not None
    assert second is not None
    a = case.random([24, 1], dtype)
    real = np.multiply(np.subtract(a, first.zero_point, dtype="int32"), first.scale)
    near = np.add(np.rint(np.divide(real, second.scale)), second.zero_point) + np.arange(-1, 2)
    b = np.clip(near, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    return predicate(case, name, a, b, (first, second))


def real_comparisons(name: str) -> Iterator[Case]:
    """TFLite ignores the scales of int16, and has no arithmetic for 8-bit scales of 1 or more."""
    for dtype, scale in (("int16", 0.25), ("int8", 2.0)):
        case = Case(f"{name}_real_{dtype}")
        values = np.arange(-3, 4).astype(dtype)
        case.expected = [COMPARISONS[name](values[:, None], 1.5 * values)]
        yield predicate(case, name, values[:, None], values, (Quant(scale), Quant(1.5 * scale)))


def select(name: str, variant: str, shapes: Sequence[Sequence[int]], refusal: str = "") -> Case:
    case = Case(f"{name}_{variant}", refusal=refusal)
    inputs = list(map(case.random_input, shapes, ("bool", "float32", "float32")))
    case.operator(name, inputs, [case.output("float32")])
    return case


def select_at_two_scales() -> Case:
    case = Case("SELECT_V2_requantizes")
    condition, values = np.array([True, False, False]), np.array([10, 20, 100], np.int8)
    inputs = [case.input(condition), case.input(values, Quant(1)), case.input(values, Quant(2))]
    case.operator("SELECT_V2", inputs, [case.output("int8", Quant(1))])
    case.expected = [np.array([10, 40, 127], np.int8)]
    return case


def peaks() -> Case:
    """Keeps each local maximum of an image. To save memory, the comparison streams its rows."""
    case = Case("peaks_of_an_image")
    image = case.random_input([1, 40, 6, 2], "float32")
    pooled, is_peak = case.tensor("float32"), case.tensor("bool")
    window = {"filterHeight": 3, "filterWidth": 3, "strideH": 1, "strideW": 1}
    case.operator("MAX_POOL_2D", [image], [pooled], "Pool2DOptions", **window)
    case.operator("EQUAL", [image, pooled], [is_peak])
    zero = case.constant(np.zeros([], np.float32))
    case.operator("SELECT_V2", [is_peak, image, zero], [case.output("float32")])
    return case


def boolean_cases() -> Iterator[Case]:
    truths = np.array([False, True])
    for name in ("LOGICAL_AND", "LOGICAL_OR", "EQUAL", "NOT_EQUAL"):
        yield predicate(Case(f"{name}_truth_table"), name, truths[:, None], truths)
    yield apply(Case("LOGICAL_NOT_truth_table"), "LOGICAL_NOT", truths)
    for name in ("REDUCE_ANY", "REDUCE_ALL"):
        yield move(name, "apart", [2, 9, 2], [[0, -1]], "ReducerOptions", dtype="bool")
        yield move(name, "kept", [5, 2, 3], [[1]], "ReducerOptions", dtype="bool", keepDims=True)
        yield move(name, "of_nothing", [2, 0], [[1]], "ReducerOptions", dtype="bool")


def cases() -> Iterator[Case]:
    for name in COMPARISONS:
        yield from plain_comparisons(name)
        yield from real_comparisons(name)
        for dtype, number in itertools.product(("int8", "uint8"), arithmetic.ROUNDS):
            yield rounded_comparison(name, dtype, number)
    case = Case("LESS_of_images")
    yield predicate(case, "LESS", *(case.random(s, "float32") for s in ([2, 7, 3, 2], [7, 1, 2])))
    case = Case("LESS_of_scaled_int32", refusal="differ in scale")
    ones = np.ones(2, np.int32)
    yield predicate(case, "LESS", ones, ones, (Quant(1), Quant(2)))
    yield from boolean_cases()

    yield select("SELECT", "rows", ([3], [3, 2, 3], [3, 2, 3]))
    yield select("SELECT", "scalar", ([], [2, 3], [2, 3]))
    yield select("SELECT", "columns", ([3], [2, 3], [2, 3]), refusal="does not fit")
    yield select("SELECT_V2", "columns", ([3], [3, 3], []))
    yield select("SELECT_V2", "long", ([400], [], [400]))
    yield select("SELECT_V2", "rank_5", ([2, 1, 3, 1, 2], [4, 3, 2, 1], [2, 1, 1, 2, 2]))
    yield select("SELECT_V2", "mismatched", ([2], [3], [3]), refusal="do not broadcast")
    yield select_at_two_scales()
    yield peaks()
