"""AVERAGE_POOL_2D and MAX_POOL_2D."""

from collections.abc import Iterator

from goldens.arithmetic import LOOSE, RELU6, RELU_N1_TO_1, apply, random_quant
from goldens.case import ACTIVATION_TYPES, Case

SAME, VALID = 0, 1
# The input's shape, the filter, the stride, the padding and the fused activation.
Geometry = tuple[list[int], tuple[int, int], tuple[int, int], int, int]
GEOMETRIES: tuple[Geometry, ...] = (
    ([1, 4, 4, 9], (2, 2), (2, 2), VALID, 0),
    ([2, 5, 4, 3], (3, 3), (1, 1), SAME, RELU6),
    ([1, 7, 6, 2], (3, 2), (2, 3), SAME, RELU_N1_TO_1),
    ([1, 3, 3, 18], (3, 3), (3, 3), VALID, 0),
    ([1, 3, 5, 1], (9, 4), (1, 2), SAME, 0),
)


def pool(name: str, dtype: str, geometry: Geometry, refusal: str = "") -> Case:
    shape, window, stride, padding, activation = geometry
    case = Case(f"{name}_{dtype}_{geometry}", 0 if "MAX" in name else LOOSE, refusal)
    return apply(
        case,
        name,
        case.random(shape, dtype),
        [random_quant(case, dtype, 10, 20)] * 2,
        "Pool2DOptions",
        filterHeight=window[0],
        filterWidth=window[1],
        strideH=stride[0],
        strideW=stride[1],
        padding=padding,
        fusedActivationFunction=activation,
    )


def cases() -> Iterator[Case]:
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        for dtype in ACTIVATION_TYPES:
            yield from (pool(name, dtype, geometry) for geometry in GEOMETRIES)
        yield pool(name, "int32", GEOMETRIES[0], "does not take int32")
        yield pool(name, "int8", ([2, 2, 2], (1, 1), (1, 1), SAME, 0), "rank 3, not 4")
        yield pool(name, "int8", ([1, 2, 2, 1], (1, 1), (0, 1), SAME, 0), "stride is 0")
        yield pool(name, "int8", ([1, 2, 2, 1], (3, 1), (1, 1), VALID, 0), "output is empty")
