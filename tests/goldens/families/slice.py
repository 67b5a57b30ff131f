"""SLICE, STRIDED_SLICE, SPLIT, SPLIT_V and UNPACK."""

from collections.abc import Iterator
from typing import Any

from goldens.case import ALL_TYPES, Case
from goldens.moves import move


def strided(variant: str, shape: list[int], *subscripts: list[int], **fields: Any) -> Case:
    return move("STRIDED_SLICE", variant, shape, subscripts, "StridedSliceOptions", **fields)


def split(variant: str, axis: int, parts: int, dtype: str = "int8", refusal: str = "") -> Case:
    case = Case(f"SPLIT_{variant}_{dtype}", refusal=refusal)
    data = case.random_input([2, 6, 2], dtype)
    outputs = [case.output_like(data) for _ in range(parts)]
    case.operator("SPLIT", [case.integers(axis), data], outputs, "SplitOptions", numSplits=parts)
    return case


def split_v(variant: str, sizes: list[int], **fields: Any) -> Case:
    fields = {"outputs": len(sizes), "numSplits": len(sizes), **fields}
    return move("SPLIT_V", variant, [2, 7], [sizes, -1], "SplitVOptions", **fields)


def unpack(variant: str, shape: list[int], axis: int, count: int, **fields: Any) -> Case:
    fields = {"outputs": count, "num": count, "axis": axis, **fields}
    return move("UNPACK", variant, shape, [], "UnpackOptions", **fields)


def refusals() -> Iterator[Case]:
    yield move("SLICE", "past_end", [4], [[2], [3]], refusal="does not fit axis 0")
    yield move("SLICE", "negative", [4], [[-1], [1]], refusal="does not fit axis 0")
    yield move("SLICE", "short", [4, 4], [[0], [1]], refusal="must have 2 values")
    yield strided("still", [4], [0], [4], [0], refusal="stride along axis 0 is 0")
    yield strided("deep", [4], [0, 0], [1, 1], [1, 1], refusal="2 subscripts for 1 dimensions")
    yield strided("ellipses", [4], [0, 0], [1, 1], [1, 1], ellipsisMask=3, refusal="one ellipsis")
    yield strided("index", [4], [4], [5], [1], shrinkAxisMask=1, refusal="is outside")
    yield split("uneven", 1, 4, refusal="does not divide")
    yield split("axis", 3, 2, refusal="axis 3 is out of range")
    yield split_v("sum", [3, 3], refusal="do not add up to 7")
    yield split_v("two_open", [-1, -1, 9], refusal="do not add up to 7")
    yield split_v("count", [3, 4], numSplits=3, refusal="declares 3 outputs")
    yield unpack("count", [4, 2], 0, 2, refusal="does not divide")


def cases() -> Iterator[Case]:
    for dtype in ALL_TYPES:
        yield move("SLICE", "box", [2, 4, 3, 3], [[1, 1, 0, 1], [1, 2, -1, 2]], dtype=dtype)
        yield strided("steps", [3, 5, 4], [0, 4, -3], [3, 0, 9], [2, -2, 1], dtype=dtype)
        yield split("thirds", -2, 3, dtype)
        yield split_v("open", [2, -1, 1], dtype=dtype)
        if dtype != "int64":
            yield unpack("middle", [2, 3, 2], 1, 3, dtype=dtype)
    yield move("SLICE", "rank_5", [2, 2, 3, 2, 3], [[1] * 5, [-1] * 5], index_type="int64")
    yield move("SLICE", "whole", [2, 3], [[0, 0], [-1, 3]])
    yield move("SLICE", "empty", [2, 3], [[0, 3], [2, 0]])
    yield strided("masks", [3, 4, 5], [1, 1, 1], [2, 2, 2], [1, -1, -2], beginMask=3, endMask=5)
    yield strided("reversed", [40], [0], [0], [-1], beginMask=1, endMask=1)
    yield strided("clamped", [4, 4], [-9, 9], [9, -9], [3, -3])
    yield strided("huge_step", [4, 4], [1, 2], [4, 0], [2**31 - 9, 9 - 2**31], dtype="float32")
    yield strided("shrunk", [3, 4, 2], [-1, 1, 1], [0, 3, 2], [1, 1, 1], shrinkAxisMask=5)
    yield strided("scalar", [4], [2], [3], [1], shrinkAxisMask=1, dtype="int32")
    yield strided("few", [3, 4, 2], [1], [3], [1])
    yield strided("ellipsis", [2, 3, 2, 4], [1, 0, 1], [2, 0, 4], [1, 1, 2], ellipsisMask=2)
    yield strided("new_axes", [3, 4], [0, 1, 0, 1], [0, 3, 0, 3], [1] * 4, newAxisMask=5)
    yield strided("both", [2, 3, 4], [0, 0, 1], [0, 0, 3], [1] * 3, ellipsisMask=1, newAxisMask=2)
    yield strided("offset", [6, 6], [1, -4], [3, 2], [1, 1], offset=True)
    yield strided("backwards_empty", [4], [3], [1], [1])
    yield split("one", 0, 1)
    yield split("six", 1, 6)
    yield split_v("empty_part", [0, 7, 0])
    yield unpack("last", [3, 2], -1, 2)
    yield unpack("to_scalars", [3], 0, 3, dtype="float32")
    yield from refusals()
