"""QUANTIZE, DEQUANTIZE and CAST."""

import itertools
from collections.abc import Iterator

import numpy as np

from goldens import arithmetic
from goldens.arithmetic import apply, random_quant, sweep
from goldens.case import ALL_TYPES, QUANTIZED, Case, Quant

REQUANTIZED = (
    *itertools.product(("int8", "uint8"), repeat=2),
    *itertools.product(("int16", "int32"), ("int8", "int16")),
    ("int16", "int32"),
)
CAST_TYPES = (*ALL_TYPES, "float16", "bool")


def quantize(dtype: str, number: int) -> Case:
    """Of values on and next to those halfway between two steps."""
    case = Case(f"QUANTIZE_{dtype}_{number}")
    quant = random_quant(case, dtype) if number else Quant(0.25)
    assert quant is not None
    reach = 1.2 * np.iinfo(dtype).max
    steps = np.concatenate([[-1, 0], np.round(case.rng.uniform(-reach, reach, 30))])
    ties = ((steps + 0.5) * np.asarray(quant.scale, np.float32)).astype(np.float32)
    value = np.stack([ties, np.nextafter(ties, np.float32(0)), np.nextafter(ties, 2 * ties)])
    return apply(case, "QUANTIZE", value, (None, quant), output_type=dtype)


def dequantize(dtype: str) -> Case:
    case = Case(f"DEQUANTIZE_{dtype}")
    quants = (random_quant(case, dtype), None)
    return apply(case, "DEQUANTIZE", sweep(case, dtype), quants, output_type="float32")


def requantize(source: str, target: str, number: int) -> Case:
    case = Case(f"QUANTIZE_{source}_{target}_{number}")
    quants = [random_quant(case, dtype) or Quant(1e-8) for dtype in (source, target)]
    return apply(case, "QUANTIZE", sweep(case, source), quants, output_type=target)


def from_wide_softmax(target: str) -> Case:
    """An int8 SOFTMAX gives an int16 that has a zero point."""
    case = Case(f"QUANTIZE_int16_with_zero_point_{target}")
    quants = [Quant(2**-16, -32768), Quant(1 / 300, -100) if target == "int8" else Quant(1e-6)]
    return apply(case, "QUANTIZE", sweep(case, "int16"), quants, output_type=target)


def per_channel(dtype: str, axis: int) -> Iterator[Case]:
    shape = [2, 3, 2, 4]
    zero_points = np.arange(shape[axis]) * (0 if dtype == "int16" else 11)
    quant = Quant(np.linspace(0.02, 0.1, shape[axis]), zero_points, axis)
    case = Case(f"QUANTIZE_{dtype}_axis_{axis}")
    data = case.random_input(shape, "float32")
    case.operator("QUANTIZE", [data], [case.output(dtype, quant, shape)])
    yield case
    if dtype != "int16":
        case = Case(f"DEQUANTIZE_{dtype}_axis_{axis}")
        value = case.random(shape, dtype)
        yield apply(case, "DEQUANTIZE", value, (quant, None), output_type="float32")


def cast(source: str, target: str) -> Case:
    value = np.array([0, 0.5, 1, 2.9, 100.5, 127, -1, -2.9, -128])
    if source[0] in "iu":
        value = np.append(value, [200, 300, -300, 2049, 40000]).astype(np.int64)
    return apply(Case(f"CAST_{source}_{target}"), "CAST", value.astype(source), output_type=target)


def special_cases() -> Iterator[Case]:
    halves = np.array([0, 1, 0x3FF, 0x400, 0x3555, 0x7BFF, 0x7C00, 0x7E00], np.uint16)
    value = np.concatenate([halves, halves | 0x8000, halves[:3]]).view(np.float16)
    yield apply(Case("DEQUANTIZE_float16"), "DEQUANTIZE", value, output_type="float32")
    case = Case("QUANTIZE_only_changes_sign")
    quants = (Quant(0.1, 131), Quant(0.1, 3))
    yield apply(case, "QUANTIZE", sweep(case, "uint8"), quants, output_type="int8")

    huge = np.array([-np.inf, -3e9, 3e9, np.inf], np.float32)
    for dtype in ("uint8", "int16", "int32"):
        yield apply(Case(f"CAST_saturates_{dtype}"), "CAST", huge, output_type=dtype)
    # TFLite's conversion is undefined for these.
    case = Case("QUANTIZE_saturates")
    case.expected = [np.array([-128, -128, 127, 127, -128], np.int8)]
    value = np.append(huge, np.float32(np.nan))
    yield apply(case, "QUANTIZE", value, (None, Quant(1, -5)), output_type="int8")

    case = Case("QUANTIZE_to_float", refusal="does not convert float32 to float32")
    yield apply(case, "QUANTIZE", huge)
    case = Case("DEQUANTIZE_without_a_scale", refusal="has no scale")
    yield apply(case, "DEQUANTIZE", np.ones(2, np.int8), output_type="float32")


def cases() -> Iterator[Case]:
    yield from map(from_wide_softmax, ("int8", "int32"))
    for number in arithmetic.ROUNDS:
        yield from (quantize(dtype, number) for dtype in QUANTIZED)
        yield from (requantize(source, target, number) for source, target in REQUANTIZED)
    for dtype, axis in zip(QUANTIZED, (3, 0, 1), strict=True):
        yield dequantize(dtype)
        yield from per_channel(dtype, axis)
    for source, target in itertools.product(CAST_TYPES, repeat=2):
        # A negative half does not fit, and there C++ defines nothing for TFLite.
        if (source, target) != ("float16", "uint8"):
            yield cast(source, target)
    yield from special_cases()
