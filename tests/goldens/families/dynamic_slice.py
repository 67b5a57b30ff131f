"""Slices that start where an input says, and REVERSE_SEQUENCE."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from goldens.case import Case, Tensor

BAD_INDEX = "index out of range"
NOT_FIXED = "the shape of its result depends on the data"
Bound = int | tuple[int, int]  # A constant, or the factor and the offset of factor * i + offset.


class Indexed(Case):
    """Has an input to slice, and a scalar input i."""

    def __init__(self, name: str, shape: list[int], i: int, dtype: str, refusal: str) -> None:
        super().__init__(f"{name}_at_{i}_{dtype}".replace("-", "minus_"), refusal=refusal)
        self.data = self.random_input(shape, dtype)
        self.i = self.input(np.array(i, "int32"))

    def computed(self, name: str, inputs: Sequence[Tensor], options: str, **fields: Any) -> Tensor:
        result = self.tensor("int32")
        self.operator(name, inputs, [result], options, **fields)
        return result

    def scalar(self, bound: Bound) -> Tensor:
        if isinstance(bound, int):
            return self.integers(bound)
        product = self.computed("MUL", [self.integers(bound[0]), self.i], "MulOptions")
        return self.computed("ADD", [product, self.integers(bound[1])], "AddOptions")

    def vector(self, bounds: Sequence[Bound]) -> Tensor:
        scalars = [self.scalar(bound) for bound in bounds]
        return self.computed("PACK", scalars, "PackOptions", valuesCount=len(scalars))


def window(
    name: str,
    begins: Sequence[Bound],
    sizes: Sequence[Bound],
    i: int,
    dtype: str = "int8",
    refusal: str = "",
) -> Case:
    case = Indexed(f"SLICE_{name}", [4, 6, 3], i, dtype, refusal)
    inputs = [case.data, case.vector(begins), case.vector(sizes)]
    case.operator("SLICE", inputs, [case.output_like(case.data)])
    return case


def between_bounds() -> Case:
    """The sizes are ends less begins, and all of them int64."""
    case = Indexed("SLICE_difference", [7, 2], 3, "float32", "")
    begins, ends = case.vector([(1, 0), 0]), case.vector([(1, 3), 2])
    wide = [case.tensor("int64"), case.tensor("int64")]
    case.operator("CAST", [begins], wide[:1])
    case.operator("CAST", [case.computed("SUB", [ends, begins], "SubOptions")], wide[1:])
    case.operator("SLICE", [case.data, *wide], [case.output("float32")])
    return case


def strided(
    name: str,
    subscripts: Sequence[tuple[Bound, Bound, int]],
    i: int,
    dtype: str = "int8",
    refusal: str = "",
    **masks: Any,
) -> Case:
    case = Indexed(f"STRIDED_SLICE_{name}", [5, 8, 3], i, dtype, refusal)
    begins, ends, strides = zip(*subscripts, strict=True)
    inputs = [case.data, case.vector(begins), case.vector(ends), case.integers(strides)]
    outputs = [case.output_like(case.data)]
    case.operator("STRIDED_SLICE", inputs, outputs, "StridedSliceOptions", **masks)
    return case


def slices() -> Iterator[Case]:
    at = (1, 0)
    for i, refusal in ((0, ""), (2, ""), (3, BAD_INDEX), (-1, BAD_INDEX)):
        yield window("rows", [at, 0, 0], [2, -1, -1], i, "float32", refusal)
    yield window("middle", [1, (2, 1), 0], [-1, 3, 3], 1)
    yield window("every_axis", [at, at, at], [2, 3, 1], 2, "int64")
    yield between_bounds()
    yield window("to_end", [at, 0, 0], [-1, 1, 1], 1, refusal=NOT_FIXED)
    yield window("growing", [0, 0, 0], [at, 1, 1], 1, refusal=NOT_FIXED)
    yield window("too_long", [at, 0, 0], [5, 1, 1], 0, refusal="does not fit axis 0")

    for i, refusal in ((3, ""), (-1, ""), (5, BAD_INDEX)):
        yield strided("row", [(at, (1, 1), 1)], i, "float32", refusal, shrinkAxisMask=1)
    for i, refusal in ((0, ""), (5, ""), (-5, ""), (6, BAD_INDEX), (-3, BAD_INDEX)):
        yield strided("frames", [(1, -1, 1), (at, (1, 3), 1)], i, "int8", refusal)
    yield strided("chunk", [(0, 0, 1), ((4, 0), (4, 4), 1)], 1, beginMask=1, endMask=1)
    yield strided("steps", [(4, 0, -2), (at, (1, 5), 2)], 2, "int16")
    yield strided("backwards", [(at, (1, -3), -1)], 4)
    case = strided("offset", [(at, 2, 1), (-3, 2, 1)], 2, offset=True)
    case.expected = [case.input_values[0][2:4, -3:-1]]  # TFLite crashes on it.
    yield case
    last = [(0, 0, 1), (0, 0, 1), (at, (1, 1), 1)]
    yield strided("last", last, 2, "float32", newAxisMask=1, ellipsisMask=2, shrinkAxisMask=4)
    yield strided("prefix", [(0, at, 1)], 2, refusal=NOT_FIXED)
    yield strided("suffix", [(at, 0, 1)], 2, refusal=NOT_FIXED, endMask=1)
    yield strided("doubled", [(at, (2, 0), 1)], 2, refusal=NOT_FIXED)


def reverse(
    shape: list[int],
    sequence: int,
    batch: int,
    lengths: list[int],
    index_type: str = "int32",
    refusal: str = "",
) -> Case:
    case = Case(f"REVERSE_SEQUENCE_{shape}_{sequence}_{batch}_{lengths}", refusal=refusal)
    inputs = [case.random_input(shape, "int16"), case.input(np.array(lengths, index_type))]
    outputs = [case.output_like(inputs[0])]
    options = {"seqDim": sequence, "batchDim": batch}
    case.operator("REVERSE_SEQUENCE", inputs, outputs, "ReverseSequenceOptions", **options)
    return case


def cases() -> Iterator[Case]:
    yield from slices()
    yield reverse([3, 5, 4], 1, 0, [5, 0, 2])
    yield reverse([2, 4, 3, 2, 2], 1, 3, [3, 4], "int64")
    yield reverse([2, 3, 5], 2, 0, [4, 1])
    yield reverse([2, 3], 1, 0, [1, 4], refusal=BAD_INDEX)
    yield reverse([2, 3], 1, 1, [1, 1, 1], refusal="are not two of those")
    yield reverse([2, 3], 1, 0, [1], refusal="do not fit a batch of 2")
