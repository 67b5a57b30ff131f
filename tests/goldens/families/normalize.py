"""SOFTMAX, the normalizations, and Circle's INSTANCE_NORM and RMS_NORM."""

from collections.abc import Iterator

import flatbuffers
import numpy as np

from goldens import arithmetic
from goldens.arithmetic import LOOSE, RELU, apply, random_quant
from goldens.case import ACTIVATION_TYPES, Case, Quant
from goldens.oracle import expect_default_kernel

SOFTMAX_OUTPUTS = {"int8": Quant(1 / 256, -128), "uint8": Quant(1 / 256), "int16": Quant(1 / 32768)}
L2_OUTPUTS = {"float32": None, "int8": Quant(1 / 128), "uint8": Quant(1 / 128, 128)}


def softmax(dtype: str, shape: list[int], number: int, widen: bool = False) -> Case:
    case = Case(f"SOFTMAX_{dtype}_{shape}_{number}_{widen}", LOOSE)
    output = Quant(1 / 65536, -32768) if widen else SOFTMAX_OUTPUTS.get(dtype)
    quants = (random_quant(case, dtype, 2, 100), output)
    value, beta = case.random(shape, dtype), (1, 0.3, 2.5)[number % 3]
    return apply(case, "SOFTMAX", value, quants, "SoftmaxOptions", "int16" * widen, beta=beta)


def flat_softmax(depth: int) -> Case:
    """TFLite aborts once the exponentials add up to 512. Each share is then below half a step."""
    case = Case(f"SOFTMAX_flat_{depth}")
    value = np.zeros([1, depth], np.int8)
    if depth >= 512:
        case.expected = [np.full_like(value, -128)]
    quants = (Quant(0.1), SOFTMAX_OUTPUTS["int8"])
    return apply(case, "SOFTMAX", value, quants, "SoftmaxOptions", beta=1)


def l2_normalization(dtype: str, shape: list[int], number: int) -> Case:
    """The first row is all zero, and the second holds a single step."""
    case = Case(f"L2_NORMALIZATION_{dtype}_{shape}_{number}", LOOSE)
    quant = random_quant(case, dtype)
    value = case.random(shape, dtype)
    rows = value.reshape(-1, shape[-1])
    rows[:2] = quant.zero_point if quant else 0
    rows[1, 0] = int(rows[1, 0]) ^ 1
    return apply(case, "L2_NORMALIZATION", value, (quant, L2_OUTPUTS[dtype]), "L2NormOptions")


class InstanceNormOptions:
    """Circle's table, in the form of the generated schema's classes."""

    TAG, OPERATOR, EPSILON = 254, -2, 1e-3

    def __init__(self, activation: int) -> None:
        self.activation = activation

    def Pack(self, builder: flatbuffers.Builder) -> int:
        builder.StartObject(2)
        builder.PrependFloat32Slot(0, self.EPSILON, 0)
        builder.PrependInt8Slot(1, self.activation, 0)
        return int(builder.EndObject())


def instance_norm(shape: list[int], factors: int, activation: int = 0, refusal: str = "") -> Case:
    """TFLite lacks the operator, so the expected values are its formula in float64."""
    case = Case(f"INSTANCE_NORM_{shape}_{factors}_{activation}", LOOSE, refusal)
    case.identifier = b"CIR0"
    x, gamma, beta = (case.random(each, "float32") for each in (shape, [factors], [factors]))
    inputs = [case.input(x), case.constant(gamma), case.constant(beta)]
    table = case.raw_operator(InstanceNormOptions.OPERATOR, inputs, [case.output("float32")])
    table.builtinOptionsType = InstanceNormOptions.TAG
    table.builtinOptions = InstanceNormOptions(activation)
    if refusal:
        return case
    axes, factor_shape = ((1, 2), [-1]) if len(shape) == 4 else ((2,), [-1, 1])
    centred = x - x.mean(axes, np.float64, keepdims=True)
    normal = centred / np.sqrt(
        np.mean(centred**2, axes, keepdims=True) + InstanceNormOptions.EPSILON
    )
    y = normal * gamma.reshape(factor_shape) + beta.reshape(factor_shape)
    case.expected = [(np.maximum(y, 0) if activation else y).astype(np.float32)]
    return case


class RmsNormOptions:
    """Circle's table, likewise."""

    TAG, OPERATOR, EPSILON = 250, -6, 0.25

    def Pack(self, builder: flatbuffers.Builder) -> int:
        builder.StartObject(1)
        builder.PrependFloat32Slot(0, self.EPSILON, 0)
        return int(builder.EndObject())


def add_rms_norm(case: Case, shape: list[int], factors: int, dtype: str = "float32") -> None:
    case.identifier = b"CIR0"
    inputs = [case.random_input(each, dtype) for each in (shape, [factors])]
    table = case.raw_operator(RmsNormOptions.OPERATOR, inputs, [case.output_like(inputs[0])])
    table.builtinOptionsType = RmsNormOptions.TAG
    table.builtinOptions = RmsNormOptions()


def rms_norm(shape: list[int], factors: int, refusal: str = "") -> Case:
    """TFLite lacks this one too."""
    case = Case(f"RMS_NORM_{shape}_{factors}", LOOSE, refusal)
    add_rms_norm(case, shape, factors)
    if not refusal:
        x, gamma = case.input_values
        mean_square = np.mean(x.astype(np.float64) ** 2, -1, keepdims=True)
        case.expected = [
            (gamma * x / np.sqrt(mean_square + RmsNormOptions.EPSILON)).astype("float32")
        ]
    return case


def response_norm(depth: int, radius: int, beta: float, refusal: str = "") -> Case:
    """TFLite's reference kernel leaves out the last channel of each window."""
    case = Case(f"LOCAL_RESPONSE_NORMALIZATION_{depth}_{radius}", LOOSE, refusal)
    fields = {"radius": radius, "bias": 2, "alpha": 0.3, "beta": beta}
    inputs, outputs = [case.random_input([2, 2, 3, depth], "float32")], [case.output("float32")]
    options = "LocalResponseNormalizationOptions"
    case.operator("LOCAL_RESPONSE_NORMALIZATION", inputs, outputs, options, **fields)
    return expect_default_kernel(case)


def cases() -> Iterator[Case]:
    for number in arithmetic.ROUNDS:
        for dtype in ACTIVATION_TYPES:
            yield softmax(dtype, [1, 2, 6, 3], number)
            yield softmax(dtype, [3, 37], number)
        for dtype in L2_OUTPUTS:
            yield l2_normalization(dtype, [2, 5, (2, 7, 33)[number % 3]], number)
    yield from (softmax(dtype, [4, 20], 0, widen=True) for dtype in ("int8", "uint8"))
    yield from (softmax(dtype, [1], 0) for dtype in ACTIVATION_TYPES)
    yield from (flat_softmax(depth) for depth in (500, 600, 9000))
    case = Case("SOFTMAX_wrong_output", refusal="a scale of 1/256 and a zero point of -128")
    yield apply(case, "SOFTMAX", np.ones(3, np.int8), [Quant(0.1)] * 2, "SoftmaxOptions", beta=1)
    case = Case("SOFTMAX_scalar", refusal="its input is a scalar")
    yield apply(case, "SOFTMAX", np.array(1, np.float32), options="SoftmaxOptions", beta=1)

    yield from (response_norm(*each) for each in ((11, 2, 0.75), (3, 5, 0.5), (4, 0, 1)))
    yield response_norm(2, -1, 1, "its radius is -1")

    yield instance_norm([2, 3, 2, 19], 19)
    yield instance_norm([1, 4, 3, 2], 1, RELU)
    yield instance_norm([2, 3, 7], 3)
    yield instance_norm([1, 2, 2, 3], 2, refusal="2 values for 3 channels")
    yield rms_norm([2, 3, 2, 19], 19)
    yield rms_norm([2, 3, 7], 1)
    yield rms_norm([1, 2, 3], 2, refusal="2 values for a last axis of 3")
