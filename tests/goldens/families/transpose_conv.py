"""TRANSPOSE_CONV and Convolution2DTransposeBias."""

import dataclasses
import struct
from collections.abc import Iterator

import numpy as np

from goldens.case import ACTIVATION_TYPES, Case, Quant, Tensor, usual_quant

SAME, VALID = 0, 1
RELU6 = 3
INT32 = 2
BIAS_TYPES = {"float32": "float32", "int8": "int32", "uint8": "int32", "int16": "int64"}


@dataclasses.dataclass(frozen=True)
class Layer:
    """Pairs are height and width."""

    size: tuple[int, int]
    stride: tuple[int, int]
    padding: int
    output: tuple[int, int]
    channels: int = 5
    images: int = 1
    activation: int = 0
    int8_zero_point: int = 0
    symmetric: bool = False  # Store the weights with that zero point already subtracted.


LAYERS = {
    "odd_filter": Layer((3, 3), (2, 2), SAME, (6, 4), images=2),
    "merged_phases": Layer((3, 5), (2, 3), SAME, (5, 6), channels=2),
    "cropped": Layer((4, 4), (2, 2), SAME, (6, 4), channels=3, activation=RELU6),
    "valid": Layer((5, 2), (3, 2), VALID, (11, 4), channels=3),
    "output_padding": Layer((3, 3), (2, 2), VALID, (8, 6)),
    "gaps": Layer((1, 2), (2, 3), SAME, (6, 6), channels=3),
    "stride_1": Layer((3, 2), (1, 1), SAME, (3, 2)),
    "long_filter": Layer((7, 1), (2, 1), SAME, (5, 2), channels=9),
    "other_size": Layer((3, 3), (2, 2), SAME, (3, 9)),
}


def operands(case: Case, layer: Layer, dtype: str, weights: str, bias: str) -> list[Tensor]:
    """The input, the filter, and the bias if it has a type."""
    data = case.random_input([layer.images, 3, 2, 3], dtype)
    scales = case.rng.uniform(0.002, 0.004, layer.channels)
    quant = {"int8": Quant(scales, layer.int8_zero_point), "uint8": Quant(scales[0], 120)}.get(
        weights
    )
    values = case.random([layer.channels, *layer.size, 3], weights)
    if layer.int8_zero_point:
        values = np.maximum(values, layer.int8_zero_point - 127)
    if layer.symmetric:
        values, quant = values - layer.int8_zero_point, Quant(scales)
    tensors = [data, case.constant(values, quant)]
    if bias == "float32":
        tensors.append(case.constant(case.random([layer.channels], bias)))
    elif bias and quant and data.quant:
        offsets = case.rng.integers(-9000, 9000, layer.channels).astype(bias)
        tensors.append(case.constant(offsets, Quant(np.multiply(quant.scale, data.quant.scale))))
    return tensors


def transposed(
    variant: str,
    layer: Layer,
    dtype: str,
    weights: str = "",
    bias: str | None = None,
    refusal: str = "",
    name: str = "TRANSPOSE_CONV",
) -> Case:
    weights = weights or ("int8" if dtype == "int16" else dtype)
    case = Case(f"{name}_{variant}_{dtype}", 1e-5, refusal)
    bias = BIAS_TYPES[dtype] if bias is None else bias
    data, *constants = operands(case, layer, dtype, weights, bias)
    shape = case.integers([layer.images, *layer.output, layer.channels])
    case.operator(
        "TRANSPOSE_CONV",
        [shape, constants[0], data, *constants[1:]],
        [case.output(dtype, usual_quant(dtype, 0.06, 9))],
        "TransposeConvOptions",
        padding=layer.padding,
        strideH=layer.stride[0],
        strideW=layer.stride[1],
        fusedActivationFunction=layer.activation,
        quantizedBiasType=INT32 if (dtype, bias) == ("int16", "int32") else 0,
    )
    return case


def with_bias(variant: str, layer: Layer, declared: bool = False) -> Case:
    """MediaPipe's operator, checked against the TRANSPOSE_CONV that the same name seeds."""
    name = "Convolution2DTransposeBias"
    oracle = transposed(variant, layer, "float32", name=name)
    case = Case(oracle.name, oracle.tolerance)
    inputs = operands(case, layer, "float32", "float32", "float32")
    options = struct.pack("<3i", layer.padding + 1, layer.stride[1], layer.stride[0])
    shape = [layer.images, *layer.output, layer.channels] if declared else []
    case.custom_operator(name, inputs, [case.output("float32", shape=shape)], options)
    case.oracle = oracle
    return case


def cases() -> Iterator[Case]:
    for variant, layer in LAYERS.items():
        for dtype in ACTIVATION_TYPES:
            yield transposed(variant, layer, dtype)
    usual = LAYERS["odd_filter"]
    for dtype in ACTIVATION_TYPES:
        yield transposed("no_bias", usual, dtype, bias="")
    yield transposed("int32_bias", usual, "int16", bias="int32")
    skewed = dataclasses.replace(LAYERS["merged_phases"], int8_zero_point=9)
    for dtype in ("int8", "int16"):
        # TFLite ignores them, so its weights have them subtracted.
        case = transposed("filter_zero_points", skewed, dtype)
        symmetric = dataclasses.replace(skewed, symmetric=True)
        case.oracle = transposed("filter_zero_points", symmetric, dtype)
        yield case
    yield transposed("dynamic_range", usual, "float32", "int8")
    yield transposed("dynamic_range_merged", LAYERS["merged_phases"], "float32", "int8")
    yield with_bias("same", Layer((2, 2), (2, 2), SAME, (5, 4), channels=1))
    yield with_bias("declared", usual, declared=True)
    yield with_bias("valid", LAYERS["valid"])

    still = dataclasses.replace(usual, stride=(0, 1))
    yield transposed("still", still, "int8", refusal="its stride is 0x1")
    negative = dataclasses.replace(usual, output=(-1, 4))
    yield transposed("negative", negative, "int8", refusal="a dimension of -1")
    yield transposed("mixed", usual, "int8", "float32", refusal="there is no convolution")
