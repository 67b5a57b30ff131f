"""Scales and zero points that a file states, and that TFLite's reference would ignore.

Each case is checked against an oracle that says the same with operators of its own, which TFLite
does heed: a QUANTIZE beside the operator, or a bias at the scale of the sums. The poolings' cases
are in pool.py.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from goldens.case import Case, Quant, Tensor, usual_quant

INT64 = 4
IMAGE = [1, 4, 4, 4]
# The operator, its integer constants, its table of options and their values.
Move = tuple[str, Sequence[Any], str | None, dict[str, Any]]
MOVES: Sequence[Move] = (
    ("GATHER", [[3, 0]], "GatherOptions", {"axis": 1}),
    ("PAD", [[[0, 0], [1, 2], [1, 0], [0, 0]]], None, {}),
    ("REDUCE_MAX", [[1]], "ReducerOptions", {}),
    ("RESHAPE", [[8, 8]], None, {}),
    ("RESIZE_BILINEAR", [[7, 5]], "ResizeBilinearOptions", {}),
    ("SPACE_TO_BATCH_ND", [[2, 2], [[1, 1], [0, 0]]], None, {}),
    ("TRANSPOSE", [[0, 3, 1, 2]], None, {}),
)


def checked_by_oracle(name: str, build: Callable[[Case, bool], None]) -> Case:
    """`build` is told whether it makes the oracle. Both draw the same random values."""
    case, oracle = Case(name), Case(name)
    build(case, False)
    build(oracle, True)
    case.oracle = oracle
    return case


def other_quant(dtype: str) -> Quant | None:
    return usual_quant(dtype, 0.031, 20)


def requantized_output(case: Case, is_oracle: bool, data: Tensor) -> tuple[Tensor, Tensor]:
    """What the operator writes, and the model's output. The oracle has a tensor between them."""
    output = case.output(data.dtype, other_quant(data.dtype))
    return case.tensor(data.dtype, data.quant) if is_oracle else output, output


def quantize(case: Case, source: Tensor, target: Tensor) -> Tensor:
    if source != target:
        case.operator("QUANTIZE", [source], [target])
    return target


def moved(move: Move, dtype: str) -> Case:
    name, constants, options, fields = move

    def build(case: Case, is_oracle: bool) -> None:
        data = case.random_input(IMAGE, dtype)
        result, output = requantized_output(case, is_oracle, data)
        case.operator(name, [data, *map(case.integers, constants)], [result], options, **fields)
        quantize(case, result, output)

    return checked_by_oracle(f"{name}_{dtype}", build)


def split(case: Case, is_oracle: bool) -> None:
    data = case.random_input(IMAGE, "int8")
    kept = case.output_like(data)
    result, output = requantized_output(case, is_oracle, data)
    case.operator("SPLIT", [case.integers(3), data], [kept, result], "SplitOptions", numSplits=2)
    quantize(case, result, output)


def merged(name: str, dtype: str, options: str | None = None, **fields: Any) -> Case:
    """The second input has another quantization than the first input and the output."""

    def build(case: Case, is_oracle: bool) -> None:
        first = case.random_input([3, 20], dtype)
        second = case.random_input([] if name == "PADV2" else [3, 20], dtype, other_quant(dtype))
        if is_oracle:
            second = quantize(case, second, case.tensor(dtype, first.quant))
        margins = [case.integers([[1, 0], [1, 2]])] if name == "PADV2" else []
        case.operator(name, [first, *margins, second], [case.output_like(first)], options, **fields)

    return checked_by_oracle(f"{name}_{dtype}", build)


def softmax(case: Case, is_oracle: bool) -> None:
    """With the scale that ONE's quantizer gives the output."""
    data = case.random_input([30, 2], "uint8")
    output = case.output("uint8", Quant(1 / 255))
    result = case.tensor("uint8", Quant(1 / 256)) if is_oracle else output
    case.operator("SOFTMAX", [data], [result], "SoftmaxOptions", beta=1)
    quantize(case, result, output)


def layer(case: Case, name: str, bias: Callable[[], Tensor], dtype: str = "int8") -> Case:
    """Its sums have a scale of 2^-14."""
    data = case.random_input([1, 2, 2, 3], dtype, Quant(2**-4))
    shape = [4, 3] if name == "FULLY_CONNECTED" else [4, 1, 1, 3]
    inputs = [data, case.constant(case.random(shape, "int8") | 1, Quant(2**-10)), bias()]
    outputs = [case.output(dtype, Quant(0.03 if dtype == "int8" else 1))]
    if name == "FULLY_CONNECTED":
        case.operator(name, inputs, outputs, "FullyConnectedOptions")
    elif name == "CONV_2D":
        case.operator(name, inputs, outputs, "Conv2DOptions", strideH=1, strideW=1)
    else:
        inputs = [case.integers([1, 4, 4, 4]), inputs[1], data, inputs[2]]
        case.operator(name, inputs, outputs, "TransposeConvOptions", strideH=2, strideW=2)
    return case


def biased(name: str, dtype: str, factor: int, zero_point: int) -> Case:
    """The bias has `factor` times the scale of the sums."""
    steps = np.array([3000, -7000, 12, 0], "int32" if dtype == "int8" else "int64")

    def build(case: Case, is_oracle: bool) -> None:
        values = steps * factor if is_oracle else steps + zero_point
        quant = Quant(2**-14) if is_oracle else Quant(factor * 2**-14, zero_point)
        layer(case, name, lambda: case.constant(values, quant), dtype)

    return checked_by_oracle(f"{name}_bias_{factor}_{zero_point}_{dtype}", build)


def biases() -> Iterator[Case]:
    for name in ("CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"):
        yield biased(name, "int8", 3, 0)
    yield biased("CONV_2D", "int8", 1, 5000)
    yield biased("CONV_2D", "int16", 8, 0)

    def convolution(variant: str, value: int, scale: float, refusal: str = "") -> Case:
        case = Case(f"CONV_2D_bias_{variant}", refusal=refusal)
        add = case.input if variant == "run_time" else case.constant
        return layer(case, "CONV_2D", lambda: add(np.full(4, value, "int32"), Quant(scale)))

    # These two keep TFLite's own bytes.
    yield convolution("of_shared_zeros", 0, 0.7)
    yield convolution("with_a_rounded_scale", 9000, 1.002 * 2**-14)
    yield convolution("too_large", 2**30, 1, "does not fit int32")
    yield convolution("run_time", 100, 1, "its bias is not constant")


def plain(name: str, dtype: str, quants: Sequence[Quant | None], refusal: str = "") -> Case:
    case = Case(f"{name}_{dtype}_{refusal or 'with_one_scale'}", refusal=refusal)
    inputs = [case.input(np.array([5, 9], dtype), quant) for quant in quants[:2]]
    case.operator(name, inputs, [case.output(dtype, quants[2])])
    return case


def others() -> Iterator[Case]:
    half, quarter = Quant(0.5), Quant(0.25)
    yield plain("ADD", "int32", [half] * 3)
    yield plain("ADD", "int32", [half, quarter, half], "for plain integers")
    yield plain("MUL", "int16", [half, half, None], "for plain integers")
    yield plain("FLOOR_DIV", "int8", [half] * 3, "for plain integers")
    yield plain("MAXIMUM", "int32", [half, quarter, half], "differ in scale")
    yield plain("MINIMUM", "int8", [Quant([0.5, 0.25]), half, half], "per channel")

    case = Case("ARG_MAX_per_channel", refusal="per channel")
    inputs = [case.random_input([2], "int8", Quant([0.5, 0.25])), case.integers(0)]
    case.operator("ARG_MAX", inputs, [case.output("int32")])
    yield case
    case = Case("ARG_MAX_options_overrule_the_type")
    inputs = [case.random_input([3, 5], "float32"), case.integers(1)]
    case.operator("ARG_MAX", inputs, [case.output("int32")], "ArgMaxOptions", outputType=INT64)
    yield case
    case = Case("SOFTMAX_widened_to_another_scale", refusal="a scale of 1/65536")
    output = case.output("int16", Quant(1 / 32768))
    case.operator("SOFTMAX", [case.random_input([3], "int8")], [output], "SoftmaxOptions", beta=1)
    yield case
    case = Case("FULLY_CONNECTED_dynamic_range_zero_point", refusal="filter has a zero point")
    weights = case.constant(case.random([2, 3], "int8"), Quant(0.1, 9))
    inputs = [case.random_input([1, 3], "float32"), weights]
    case.operator("FULLY_CONNECTED", inputs, [case.output("float32")], "FullyConnectedOptions")
    yield case


def cases() -> Iterator[Case]:
    for move in MOVES:
        yield moved(move, "int8")
    for dtype in ("uint8", "int16"):
        yield moved(MOVES[1], dtype)
    yield checked_by_oracle("SPLIT_int8", split)
    yield checked_by_oracle("SOFTMAX_uint8", softmax)
    for dtype in ("int8", "int16"):
        yield merged("CONCATENATION", dtype, "ConcatenationOptions", axis=1)
        yield merged("MAXIMUM", dtype)
    yield merged("PACK", "uint8", "PackOptions", valuesCount=2)
    yield merged("PADV2", "int8")
    yield from biases()
    yield from others()
