"""AVERAGE_POOL_2D, L2_POOL_2D and MAX_POOL_2D."""

from collections.abc import Iterator
from typing import Any

from goldens.arithmetic import LOOSE, RELU6, RELU_N1_TO_1, apply, random_quant
from goldens.case import ACTIVATION_TYPES, QUANTIZED, Case, Quant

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


def fields_of(geometry: Geometry) -> dict[str, Any]:
    _, window, stride, padding, activation = geometry
    return {
        "filterHeight": window[0],
        "filterWidth": window[1],
        "strideH": stride[0],
        "strideW": stride[1],
        "padding": padding,
        "fusedActivationFunction": activation,
    }


def pool(name: str, dtype: str, geometry: Geometry, refusal: str = "") -> Case:
    case = Case(f"{name}_{dtype}_{geometry}", 0 if "MAX" in name else LOOSE, refusal)
    value = case.random(geometry[0], dtype)
    quants = [random_quant(case, dtype, 10, 20)] * 2
    return apply(case, name, value, quants, "Pool2DOptions", **fields_of(geometry))


def rescaling_pool(name: str, dtype: str, geometry: Geometry) -> Case:
    """The output has a scale and zero point of its own, as ONE's quantizer writes it.

    TFLite ignores them, so it is given the pooling, a QUANTIZE, and a 1x1 pooling that activates.
    """
    shape, window, stride, padding, activation = geometry
    case = Case(f"{name}_rescaling_{dtype}_{geometry}")
    value = case.random(shape, dtype)
    quants = [random_quant(case, dtype, 10, 20), random_quant(case, dtype, 4, 9)]
    apply(case, name, value, quants, "Pool2DOptions", **fields_of(geometry))

    oracle = case.oracle = Case("")
    pooled, rescaled = oracle.tensor(dtype, quants[0]), oracle.tensor(dtype, quants[1])
    plain = fields_of((shape, window, stride, padding, 0))
    oracle.operator(name, [oracle.input(value, quants[0])], [pooled], "Pool2DOptions", **plain)
    oracle.operator("QUANTIZE", [pooled], [rescaled])
    clamp = fields_of((shape, (1, 1), (1, 1), VALID, activation))
    oracle.operator(name, [rescaled], [oracle.output(dtype, quants[1])], "Pool2DOptions", **clamp)
    return case


def nearly_equal_scales(name: str) -> Case:
    """Within 1e-6, which TFLite takes for equal. Requantizing would move an int16 by many steps."""
    case = Case(f"{name}_nearly_equal_scales")
    value = case.random(GEOMETRIES[0][0], "int16")
    quants = [Quant(0.001), Quant(0.0010009)]
    return apply(case, name, value, quants, "Pool2DOptions", **fields_of(GEOMETRIES[0]))


def cases() -> Iterator[Case]:
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        for dtype in ACTIVATION_TYPES:
            yield from (pool(name, dtype, geometry) for geometry in GEOMETRIES)
        for dtype in QUANTIZED:
            yield from (rescaling_pool(name, dtype, geometry) for geometry in GEOMETRIES[:3])
        yield nearly_equal_scales(name)
        yield pool(name, "int32", GEOMETRIES[0], "does not take int32")
        yield pool(name, "int8", ([2, 2, 2], (1, 1), (1, 1), SAME, 0), "rank 3, not 4")
        yield pool(name, "int8", ([1, 2, 2, 1], (1, 1), (0, 1), SAME, 0), "stride is 0")
        yield pool(name, "int8", ([1, 2, 2, 1], (3, 1), (1, 1), VALID, 0), "output is empty")
    yield from (pool("L2_POOL_2D", "float32", geometry) for geometry in GEOMETRIES)
