"""TRANSPOSE, TILE, and the operators that trade space for depth or for batch."""

from collections.abc import Iterator
from typing import Any

from goldens.case import ALL_TYPES, Case
from goldens.moves import move


def to_space(variant: str, shape: list[int], block: int, **fields: Any) -> Case:
    fields["blockSize"] = block
    return move("DEPTH_TO_SPACE", variant, shape, [], "DepthToSpaceOptions", **fields)


def to_depth(variant: str, shape: list[int], block: int, **fields: Any) -> Case:
    fields["blockSize"] = block
    return move("SPACE_TO_DEPTH", variant, shape, [], "SpaceToDepthOptions", **fields)


def refusals() -> Iterator[Case]:
    yield move("TRANSPOSE", "repeat", [2, 2], [[1, -1]], refusal="repeats axis 1")
    yield move("TRANSPOSE", "range", [2, 2], [[0, 2]], refusal="axis 2 is out of range")
    yield move("TILE", "negative", [2], [[-1]], refusal="multiple of axis 0 is -1")
    yield move("TILE", "huge", [2, 2], [[2**29, 2**29]], refusal="is larger than")
    yield to_space("uneven", [1, 1, 1, 6], 2, refusal="does not divide")
    yield to_space("rank", [1, 4], 2, refusal="must have 4 dimensions")
    yield to_depth("zero", [1, 2, 2, 1], 0, refusal="block size of 0")
    for name in ("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"):
        yield move(name, "uneven", [3, 3, 1], [[2], [[0, 0]]], refusal="does not divide 3")
        yield move(name, "zero", [2, 2, 1], [[0], [[0, 0]]], refusal="a size below 1")
        yield move(name, "negative", [2, 2, 1], [[2], [[-2, 0]]], refusal="negative pad or crop")
    yield move("BATCH_TO_SPACE_ND", "crop", [2, 2, 1], [[2], [[3, 3]]], refusal="dimension of -2")


def cases() -> Iterator[Case]:
    for dtype in ALL_TYPES:
        yield move("TRANSPOSE", "to_nchw", [1, 4, 5, 3], [[0, 3, 1, 2]], dtype=dtype)
        margins = [[1, 2], [2, 0]]
        yield move("SPACE_TO_BATCH_ND", "padded", [2, 3, 4, 1], [[2, 3], margins], dtype=dtype)
        yield move("BATCH_TO_SPACE_ND", "cropped", [12, 3, 2, 1], [[2, 3], margins], dtype=dtype)
        if dtype != "int16":
            yield move("TILE", "every_axis", [2, 1, 3], [[2, 3, 2]], dtype=dtype)
            yield to_space("by_2", [2, 2, 3, 8], 2, dtype=dtype)
            yield to_depth("by_2", [2, 4, 2, 3], 2, dtype=dtype)
    yield move("TRANSPOSE", "to_nhwc", [1, 3, 6, 7], [[0, 2, 3, 1]])
    yield move("TRANSPOSE", "matrix", [19, 21], [[-1, -2]])
    yield move("TRANSPOSE", "rank_6", [2, 3, 1, 2, 3, 2], [[4, 2, 0, 5, 1, 3]])
    yield move("TRANSPOSE", "only_ones", [1, 5, 1, 2], [[2, 1, 0, 3]])
    yield move("TILE", "rank_6", [2] * 6, [[2, 1, 1, 2, 1, 2]], index_type="int64")
    yield move("TILE", "none", [2, 2], [[0, 2]])
    yield to_space("by_3", [1, 2, 2, 9], 3)
    yield to_space("one_channel", [1, 2, 19, 4], 2, dtype="float32")
    yield to_depth("by_3", [1, 3, 6, 1], 3)
    yield move("SPACE_TO_BATCH_ND", "exact", [1, 4, 4, 2], [[2, 2], [[0, 0], [0, 0]]])
    yield move("SPACE_TO_BATCH_ND", "rank_3", [2, 5, 2], [[4], [[6, 1]]])
    yield move("BATCH_TO_SPACE_ND", "rank_3", [8, 3, 2], [[4], [[6, 1]]])
    yield move("BATCH_TO_SPACE_ND", "within_block", [4, 1, 2], [[4], [[1, 1]]])
    yield from refusals()
