"""CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from goldens.case import ACTIVATION_TYPES, Array, Case, Quant, Tensor, usual_quant

CONV, DEPTHWISE, DENSE = "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"
OPTIONS = {
    CONV: "Conv2DOptions",
    DEPTHWISE: "DepthwiseConv2DOptions",
    DENSE: "FullyConnectedOptions",
}
SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6 = 1, 2, 3
INT32, INT64 = 2, 4
BIAS_TYPES = {"float32": "float32", "int8": "int32", "uint8": "int32", "int16": "int64"}


@dataclasses.dataclass(frozen=True)
class Layer:
    """A case in brief. Types that are left empty are the usual ones for `dtype`."""

    op: str
    input: tuple[int, ...]
    filter: tuple[int, ...]
    dtype: str = "int8"
    filter_type: str = ""
    filter_zero_point: int = 0  # For int8.
    symmetric: bool = False  # Store the weights with that zero point already subtracted.
    bias_type: str = ""
    has_bias: bool = True
    per_channel: bool = True  # Where TFLite allows it.
    stride: tuple[int, int] = (1, 1)
    dilation: tuple[int, int] = (1, 1)
    padding: int = SAME
    activation: int = 0
    keep_dims: bool = False
    asymmetric: bool = False  # How a dynamic-range dense layer quantizes its input.
    run_time: tuple[str, ...] = ()  # Of "filter" and "bias", those that are the model's inputs.

    @property
    def axis(self) -> int:
        return 3 if self.op == DEPTHWISE else 0

    @property
    def channels(self) -> int:
        return self.filter[self.axis]

    def options(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"fusedActivationFunction": self.activation}
        if self.dtype == "int16" and self.op != DEPTHWISE and (self.has_bias or self.bias_type):
            fields["quantizedBiasType"] = INT32 if self.bias_type == "int32" else INT64
        if self.op == DENSE:
            fields["asymmetricQuantizeInputs"] = self.asymmetric
            return {**fields, "keepNumDims": self.keep_dims}
        if self.op == DEPTHWISE:
            fields["depthMultiplier"] = self.channels // self.input[3]
        fields["strideH"], fields["strideW"] = self.stride
        fields["dilationHFactor"], fields["dilationWFactor"] = self.dilation
        return {**fields, "padding": self.padding}


USUAL = {
    CONV: Layer(CONV, (1, 4, 5, 3), (9, 3, 3, 3)),
    DEPTHWISE: Layer(DEPTHWISE, (1, 3, 4, 17), (1, 3, 3, 17)),
    DENSE: Layer(DENSE, (5, 13), (18, 13)),
}


def random_filter(case: Case, layer: Layer) -> tuple[Array, Quant | None]:
    """Weights whose sums are about as large as the inputs."""
    dtype = layer.filter_type or ("int8" if layer.dtype == "int16" else layer.dtype)
    gain = math.sqrt(layer.channels / math.prod(layer.filter))
    values = case.random(layer.filter, dtype)
    if values.dtype.kind == "f":
        return (values * gain / 4).astype(dtype), None
    count = layer.channels if layer.per_channel and dtype == "int8" else 1
    scales = case.rng.uniform(0.5, 1, count) * gain / 128
    if dtype == "uint8":
        return values, Quant(scales, 139)
    values = np.maximum(values, layer.filter_zero_point - 127)
    if layer.symmetric:
        return values - layer.filter_zero_point, Quant(scales, 0, layer.axis)
    return values, Quant(scales, layer.filter_zero_point, layer.axis)


def add_operand(case: Case, run_time: bool, values: Array, quant: Quant | None) -> Tensor:
    tensor = (case.input if run_time else case.constant)(values, quant)
    if values.dtype != np.float16:
        return tensor
    widened = case.tensor("float32", shape=values.shape)
    case.operator("DEQUANTIZE", [tensor], [widened])
    return widened


def add_bias(case: Case, layer: Layer, data: Tensor, weights: Tensor) -> Tensor:
    dtype = layer.bias_type or BIAS_TYPES[layer.dtype]
    values, quant = case.rng.uniform(-1, 1, layer.channels), None
    if data.quant and weights.quant:
        scales = np.multiply(data.quant.scale, weights.quant.scale)
        values, quant = values / scales, Quant(scales)
    return add_operand(case, "bias" in layer.run_time, values.astype(dtype), quant)


def build(variant: str, op: str, refusal: str = "", **changes: Any) -> Case:
    layer = dataclasses.replace(USUAL[op], **changes)
    dynamic_range = layer.dtype == "float32" and layer.filter_type == "int8"
    case = Case(f"{op}_{variant}_{layer.dtype}", 0 if dynamic_range else 1e-4, refusal)
    data = case.random_input(layer.input, layer.dtype)
    weights = add_operand(case, "filter" in layer.run_time, *random_filter(case, layer))
    inputs = [data, weights]
    if layer.has_bias:
        inputs.append(add_bias(case, layer, data, weights))
    output = case.output(layer.dtype, usual_quant(layer.dtype, 0.07, -20))
    case.operator(op, inputs, [output], OPTIONS[op], **layer.options())
    return case


def skewed(variant: str, op: str, **changes: Any) -> Case:
    """An int8 filter with a zero point, which most of TFLite's kernels ignore and Plumb applies."""
    case = build(variant, op, filter_zero_point=9, **changes)
    case.oracle = build(variant, op, filter_zero_point=9, symmetric=True, **changes)
    return case


def step(op: str, dtype: str, channels: int) -> Case:
    """Sums near 2^30 that cross one step of the output.

    Where the step falls shows the multiplier's last bits, and so whether the product of the scales
    was rounded to float32.
    """
    case = Case(f"{op}_step_with_{channels}_scales_{dtype}")
    scale, filter_scale, output_scale = np.array([0.00123, 0.00077, 9.1], np.float32)
    ratio = float(scale) * float(filter_scale) / float(output_scale)
    shape = (1, 256, 1, 1) if op != DENSE else (256, 1)
    filters = {CONV: (channels, 1, 1, 1), DEPTHWISE: (1, 1, 1, channels), DENSE: (channels, 1)}
    layer = Layer(op, shape, filters[op], dtype)
    scales = np.full(channels, filter_scale)
    middle = 128 if dtype == "uint8" else 0
    inputs = [
        case.input(np.arange(256).astype(dtype).reshape(shape), Quant(scale, middle)),
        case.constant(np.ones(layer.filter, dtype), Quant(scales, 0, layer.axis)),
        case.constant(np.full(channels, 100.5 / ratio, "int32"), Quant(scale * scales)),
    ]
    output = case.output(dtype, Quant(output_scale))
    case.operator(op, inputs, [output], OPTIONS[op], **layer.options())
    return case


def dilated_by_batch() -> Case:
    """Each image of the batch has its own range, so this is not one dilated layer."""
    layer = Layer(CONV, (4, 3, 3, 2), (3, 2, 2, 2), "float32", "int8", padding=VALID)
    case = Case("CONV_2D_dynamic_range_in_a_batch")
    block, margins = case.integers([2, 2]), case.integers([[0, 0], [0, 0]])
    batch, result = case.tensor("float32"), case.tensor("float32")
    data = case.random_input([1, 6, 6, 2], "float32")
    weights = case.constant(*random_filter(case, layer))
    case.operator("SPACE_TO_BATCH_ND", [data, block, margins], [batch])
    inputs = [batch, weights, add_bias(case, layer, batch, weights)]
    case.operator(CONV, inputs, [result], OPTIONS[CONV], **layer.options())
    case.operator("BATCH_TO_SPACE_ND", [result, block, margins], [case.output("float32")])
    return case


def in_every_type(op: str) -> Iterator[Case]:
    for dtype in ACTIVATION_TYPES:
        yield build("usual", op, dtype=dtype)
        yield build("run_time_weights", op, dtype=dtype, run_time=("filter", "bias"))
        if op != CONV:
            yield build("no_bias", op, dtype=dtype, has_bias=False)
    for activation in (RELU, RELU_N1_TO_1, RELU6):
        dtype = ACTIVATION_TYPES[activation - 1]
        yield build(f"activation_{activation}", op, dtype=dtype, activation=activation)
    for dtype in ("int8", "int16"):
        yield build("one_scale", op, dtype=dtype, per_channel=False, activation=RELU6)
    yield build("run_time_filter", op, run_time=("filter",))
    yield build("run_time_bias", op, run_time=("bias",))
    yield build("float16_weights", op, dtype="float32", filter_type="float16", bias_type="float16")
    yield build("dynamic_range", op, dtype="float32", filter_type="int8")
    yield from (step(op, "int8", 1), step(op, "int8", 2), step(op, "uint8", 1))


def windows(op: str, dtype: str) -> Iterator[Case]:
    def window(variant: str, height: int, width: int, **changes: Any) -> Case:
        shape = (3, height, width, 2) if op == CONV else (1, height, width, 6)
        return build(variant, op, dtype=dtype, filter=shape, **{"input": (1, 6, 7, 2), **changes})

    yield window("even_strided", 2, 4, stride=(2, 3), input=(2, 6, 7, 2))
    yield window("dilated_valid", 3, 2, dilation=(2, 3), padding=VALID)
    yield window("dilated_strided", 3, 3, dilation=(3, 2), stride=(2, 2))
    yield window("wider_than_input", 1, 9, stride=(4, 1))


def special_cases() -> Iterator[Case]:
    yield build("flattened", DENSE, input=(2, 13, 3))
    yield build("kept_dims", DENSE, input=(2, 3, 13), keep_dims=True)
    yield build("vector", DENSE, dtype="float32", input=(13,))
    unbiased: dict[str, Any] = {"dtype": "int16", "has_bias": False}
    yield build("no_bias_one_scale", DENSE, per_channel=False, **unbiased)
    yield build("no_bias_but_declared_int32", DENSE, bias_type="int32", **unbiased)
    yield build("no_bias_run_time_filter", DENSE, run_time=("filter",), **unbiased)
    for op in (DEPTHWISE, DENSE):
        for dtype in ("int8", "int16"):
            yield skewed("filter_zero_points", op, dtype=dtype)
            yield skewed("one_filter_zero_point", op, dtype=dtype, per_channel=False)
    for op in (CONV, DENSE):
        yield build("int32_bias", op, dtype="int16", bias_type="int32")
        yield build("int32_bias_one_scale", op, dtype="int16", bias_type="int32", per_channel=False)
    hybrid: dict[str, Any] = {"dtype": "float32", "filter_type": "int8"}
    yield build("dynamic_range_one_scale", DENSE, per_channel=False, **hybrid)
    yield build("dynamic_range_one_scale", CONV, per_channel=False, **hybrid)
    for per_channel in (False, True):
        variant = f"dynamic_range_asymmetric_{per_channel}"
        yield build(variant, DENSE, asymmetric=True, per_channel=per_channel, **hybrid)
    for op in (CONV, DEPTHWISE):
        batch = (3, *USUAL[op].input[1:])
        yield build("dynamic_range_batch", op, input=batch, activation=RELU6, **hybrid)
    yield build("dynamic_range_grouped", CONV, input=(2, 3, 4, 6), filter=(9, 2, 2, 2), **hybrid)
    yield dilated_by_batch()
    yield build("dynamic_range_no_bias", DENSE, has_bias=False, **hybrid)
    yield build("dynamic_range_run_time_bias", DENSE, run_time=("bias",), **hybrid)
    yield build("dynamic_range_run_time", DENSE, run_time=("filter",), **hybrid)
    yield build("dynamic_range_run_time", CONV, "is not constant", run_time=("filter",), **hybrid)


def cases() -> Iterator[Case]:
    for op in USUAL:
        yield from in_every_type(op)
    for dtype in ACTIVATION_TYPES:
        yield from windows(CONV, dtype)
        yield from windows(DEPTHWISE, dtype)
        yield build("grouped", CONV, dtype=dtype, input=(1, 3, 4, 6), filter=(9, 2, 2, 2))
    yield from special_cases()

    yield build("zero_stride", CONV, "the height stride is 0", stride=(0, 1))
    yield build("wrong_depth", CONV, "but the filter reads 2", filter=(2, 1, 1, 2))
    yield build("empty", DEPTHWISE, "the output is empty", dilation=(2, 1), padding=VALID)
    yield build("ragged", DENSE, "does not fit weights", input=(2, 7))
    yield build("cannot_keep_dims", DENSE, "must end in 13", input=(13, 2), keep_dims=True)
