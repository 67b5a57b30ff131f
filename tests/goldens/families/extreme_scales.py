"""Scales of zero, and ratios of scales so large that every value but zero saturates.

TFLite runs the latter with shifts that overflow, so their expected values come from real numbers.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from goldens.case import Array, Case, Quant, usual_quant

Function = Callable[..., Array]
FUNCTIONS: dict[str, tuple[Function, str | None, dict[str, Any]]] = {
    "ABS": (np.abs, None, {}),
    "LEAKY_RELU": (lambda x: x, "LeakyReluOptions", {"alpha": 0.5}),
    "QUANTIZE": (lambda x: x, None, {}),
    "RELU": (lambda x: np.maximum(x, 0), None, {}),
    "RSQRT": (np.ones_like, None, {}),
    "SQUEEZE": (lambda x: x, "SqueezeOptions", {}),
    "ADD": (np.add, "AddOptions", {"potScaleInt16": False}),
    "SUB": (np.subtract, "SubOptions", {"potScaleInt16": False}),
    "MUL": (np.multiply, "MulOptions", {}),
    "PRELU": (lambda x, slope: np.where(x < 0, x * slope, x), None, {}),
    "MEAN": (lambda x: x.sum(1), "ReducerOptions", {}),
    "SUM": (lambda x: x.sum(1), "ReducerOptions", {}),
}


def saturating(name: str, dtype: str, output_scale: float) -> Case:
    """Only the sign of each result matters."""
    case = Case(f"{name}_{dtype}_to_{output_scale:g}")
    function, options, fields = FUNCTIONS[name]
    zero_point = 0 if dtype == "int16" else -7
    limits = np.iinfo(dtype)
    steps = np.array([0, 1, -1, 2, limits.min - zero_point, limits.max - zero_point])
    grid = np.meshgrid(steps, steps)
    operands = (
        grid if name in ("ADD", "SUB", "MUL", "PRELU") else [np.stack(grid, -1).reshape(-1, 2)]
    )
    inputs = [case.input((x + zero_point).astype(dtype), Quant(0.5, zero_point)) for x in operands]
    if options == "ReducerOptions":
        inputs.append(case.integers([1]))
    case.operator(
        name, inputs, [case.output(dtype, Quant(output_scale, zero_point))], options, **fields
    )
    signs = np.sign(function(*operands))
    case.expected = [
        np.select([signs < 0, signs > 0], [limits.min, limits.max], zero_point).astype(dtype)
    ]
    return case


def equal_operands(dtype: str) -> Case:
    """Calibration saw only zeros, as in 1 - mask, and gave the output its smallest scale."""
    case = Case(f"SUB_of_equal_{dtype}")
    x = case.random_input([20], dtype)
    output = case.output(dtype, usual_quant(dtype, 7.8e-9))
    case.operator("SUB", [x, x], [output], "SubOptions", potScaleInt16=False)
    case.expected = [np.full(20, 0 if dtype == "int16" else -7, dtype)]
    return case


def huge_hard_swish() -> Case:
    case = Case("HARD_SWISH_huge")
    x = case.input(np.arange(-128, 128).astype("int8"), Quant(1e10, 3))
    case.operator("HARD_SWISH", [x], [case.output_like(x)])
    case.expected = [np.maximum(case.input_values[0], 3)]
    return case


def infinite_view() -> Case:
    case = Case("SQUEEZE_infinite")
    x = case.random_input([1, 5], "int8", Quant(np.inf))
    case.operator("SQUEEZE", [x], [case.output_like(x)], "SqueezeOptions")
    return case


def zero_operand(name: str, dtype: str, fed: bool = False) -> Case:
    case = Case(f"{name}_zero_scale_{dtype}_{fed}", refusal="not a finite number above zero" * fed)
    x = case.random_input([2, 9], dtype)
    zeros = (case.input if fed else case.constant)(np.zeros(9, dtype), Quant(0))
    _, options, fields = FUNCTIONS[name]
    case.operator(name, [x, zeros], [case.output_like(x)], options, **fields)
    return case


def pruned_channels(name: str, dtype: str) -> Case:
    """Every other output channel has weights of zero, and a scale of zero."""
    case = Case(f"{name}_zero_scales_{dtype}")
    x = case.random_input([1, 3, 3, 4], dtype)
    shape, axis, options = {
        "CONV_2D": ([4, 2, 2, 4], 0, "Conv2DOptions"),
        "DEPTHWISE_CONV_2D": ([1, 2, 2, 4], 3, "DepthwiseConv2DOptions"),
        "FULLY_CONNECTED": ([4, 12], 0, "FullyConnectedOptions"),
    }[name]
    weights = case.random(shape, "int8") // 2
    np.moveaxis(weights, axis, 0)[::2] = 0
    scales = np.array([0, 0.004, 0, 0.002])
    bias = np.array([0, 300, 0, -300], "int32" if dtype == "int8" else "int64")
    assert x.quant
    inputs = [
        x,
        case.constant(weights, Quant(scales, 0, axis)),
        case.constant(bias, Quant(scales * x.quant.scale)),
    ]
    fields = {} if name == "FULLY_CONNECTED" else {"strideH": 1, "strideW": 1}
    if name == "DEPTHWISE_CONV_2D":
        fields["depthMultiplier"] = 1
    case.operator(name, inputs, [case.output_like(x)], options, **fields)
    return case


def cases() -> Iterator[Case]:
    for dtype in ("int8", "int16"):
        names = [name for name in FUNCTIONS if dtype == "int8" or name not in ("PRELU", "RSQRT")]
        yield from (saturating(name, dtype, scale) for name in names for scale in (1e-11, 1e-40))
        yield from (saturating(name, dtype, 1e-7) for name in ("ADD", "SUB"))
        yield equal_operands(dtype)
        yield zero_operand("MUL", dtype)
        for name in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
            yield pruned_channels(name, dtype)
    yield zero_operand("PRELU", "uint8")
    yield zero_operand("MUL", "int8", fed=True)
    yield huge_hard_swish()
    yield infinite_view()
