"""PAD, PADV2 and MIRROR_PAD."""

from collections.abc import Iterator

from goldens.case import ALL_TYPES, Case
from goldens.moves import move

IMAGE = [[0, 0], [1, 2], [2, 1], [0, 0]]
EVERY_AXIS = [[1, 0], [0, 2], [1, 1], [2, 1]]
REFLECT, SYMMETRIC = 0, 1


def padv2(variant: str, dtype: str, refusal: str = "") -> Case:
    case = Case(f"PADV2_{variant}_{dtype}", refusal=refusal)
    data = case.random_input([1, 2, 2, 3], dtype)
    make = case.input if variant == "run_time_value" else case.constant
    value = make(case.random([2] if variant == "two_values" else [], dtype), data.quant)
    case.operator("PADV2", [data, case.integers(EVERY_AXIS), value], [case.output_like(data)])
    return case


def mirror(
    variant: str, shape: list[int], pads: list[list[int]], mode: int, dtype: str, refusal: str = ""
) -> Case:
    return move(
        "MIRROR_PAD",
        f"{variant}_{mode}",
        shape,
        [pads],
        "MirrorPadOptions",
        dtype=dtype,
        refusal=refusal,
        mode=mode,
    )


def cases() -> Iterator[Case]:
    for dtype in ALL_TYPES:
        yield move("PAD", "image", [2, 3, 2, 3], [IMAGE], dtype=dtype)
        yield padv2("every_axis", dtype)
        yield mirror("image", [1, 3, 3, 2], IMAGE, REFLECT, dtype)
    yield move("PAD", "channels", [1, 2, 3, 9], [[[0, 0]] * 3 + [[0, 10]]], dtype="float32")
    yield move("PAD", "rank_1", [5], [[[3, 1]]], index_type="int64")
    yield move("PAD", "rank_5", [2, 1, 2, 2, 3], [[[1, 1], *EVERY_AXIS]])
    yield move("PAD", "batch_only", [2, 2, 2, 2], [[[1, 2]] + [[0, 0]] * 3])
    yield move("PAD", "nothing", [2, 3], [[[0, 0], [0, 0]]])
    yield padv2("run_time_value", "float32")
    for mode in (REFLECT, SYMMETRIC):
        yield mirror("every_axis", [2, 3, 2, 3], EVERY_AXIS, mode, "int16")
        yield mirror("widest", [3, 4], [[2 + mode] * 2, [3 + mode] * 2], mode, "uint8")
        yield mirror("too_wide", [3], [[3 + mode, 0]], mode, "int8", "cannot mirror")

    yield move("PAD", "negative", [5], [[[-1, 1]]], refusal="padding of axis 0 is -1")
    yield move("PAD", "too_few", [2, 2], [[[1, 1]]], refusal="must have 4 values")
    yield move("PAD", "overflow", [5], [[[2**31 - 1] * 2]], refusal="a dimension of")
    yield move("PAD", "wide", [5], [[[2**40, 0]]], index_type="int64", refusal="more than 32 bits")
    yield padv2("two_values", "int8", refusal="must be one value")
