"""SCATTER_ND, SPARSE_TO_DENSE, the reductions of segments, and WHERE."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from goldens.case import Case
from goldens.oracle import expect_default_kernel

BAD_INDEX = "index out of range"
NOT_FIXED = "the shape of its result depends on the data"


def scatter(
    name: str, indices: ArrayLike, updates: list[int], shape: list[int], refusal: str = ""
) -> Case:
    case = Case(f"SCATTER_ND_{name}", refusal=refusal)
    inputs = [case.input(np.array(indices, "int32")), case.random_input(updates, "float32")]
    case.operator("SCATTER_ND", [*inputs, case.integers(shape)], [case.output("float32")])
    return case


def sparse_to_dense(
    name: str, indices: ArrayLike, values: list[int], shape: list[int], refusal: str = ""
) -> Case:
    case = Case(f"SPARSE_TO_DENSE_{name}", refusal=refusal)
    inputs = [
        case.input(np.array(indices, "int64")),
        case.integers(shape, "int64"),
        case.random_input(values, "int32"),
        case.random_input([], "int32"),
    ]
    case.operator("SPARSE_TO_DENSE", inputs, [case.output("int32")], "SparseToDenseOptions")
    return case


def segment_sum(ids: list[int], fed: bool = False, refusal: str = "") -> Case:
    case = Case(f"SEGMENT_SUM_{ids}", refusal=refusal)
    data = case.random_input([len(ids), 2, 3], "float32")
    given = (case.input if fed else case.constant)(np.array(ids, "int32"))
    case.operator("SEGMENT_SUM", [data, given], [case.output("float32")])
    return expect_default_kernel(case)


def unsorted(
    kind: str, name: str, ids: ArrayLike, shape: list[int], dtype: str, refusal: str = ""
) -> Case:
    """Has four segments."""
    case = Case(f"UNSORTED_SEGMENT_{kind}_{name}_{dtype}", refusal=refusal)
    data = case.input(case.random(shape, "float32").astype(dtype))
    inputs = [data, case.input(np.array(ids, "int32")), case.integers([4])]
    case.operator(f"UNSORTED_SEGMENT_{kind}", inputs, [case.output(dtype)])
    return case


def where(name: str, condition: ArrayLike, dtype: str, fed: bool = False) -> Case:
    case = Case(f"WHERE_{name}", refusal=NOT_FIXED if fed else "")
    given = (case.input if fed else case.constant)(np.array(condition, dtype))
    case.operator("WHERE", [given], [case.output("int64")])
    return case


def cases() -> Iterator[Case]:
    yield scatter("elements", [[4], [1], [4], [0]], [4], [6])
    yield scatter("slices", [[[1, 0], [0, 2]], [[1, 0], [1, 1]]], [2, 2, 5], [2, 3, 5])
    yield scatter("outside", [[0, 3]], [1], [2, 3], BAD_INDEX)
    yield scatter("negative", [[-1]], [1], [2], BAD_INDEX)
    yield scatter("mismatch", [[1]], [1, 2], [2, 3], "do not fit its indices")
    yield sparse_to_dense("vector", [4, 1], [2], [5])
    yield sparse_to_dense("one_value", [3], [], [5])
    yield sparse_to_dense("matrix", [[0, 1], [2, 0], [0, 1]], [3], [3, 2])
    yield sparse_to_dense("outside", [5], [1], [5], BAD_INDEX)
    yield sparse_to_dense("mismatch", [[0, 1]], [1], [5], "do not fit an output of rank 1")
    yield segment_sum([0, 0, 1, 2, 2, 2])
    yield segment_sum([0, 1], fed=True, refusal=NOT_FIXED)
    yield segment_sum([1, 0], refusal="out of order")
    for kind in ("MAX", "MIN", "PROD", "SUM"):
        yield unsorted(kind, "rows", [2, -1, 0, 2, 2], [5, 3], "float32")
        yield unsorted(kind, "elements", [[3, 0], [0, 3]], [2, 2], "int32")
    yield unsorted("SUM", "outside", [4], [1], "float32", BAD_INDEX)
    yield unsorted("SUM", "mismatch", [0, 1], [3], "float32", "do not fit its data")
    yield where("mask", [[[1, 0], [0, 1]], [[0, 0], [1, 1]]], "bool")
    yield where("floats", [0.0, -0.0, np.nan, 2], "float32")
    yield where("nothing", [0, 0], "bool")
    yield where("fed", [1, 0], "bool", fed=True)
