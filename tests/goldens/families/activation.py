"""Activations, and the other functions of one element."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from goldens import arithmetic
from goldens.arithmetic import LOOSE, apply, random_quant, sweep
from goldens.case import ACTIVATION_TYPES, Case, Quant
from goldens.oracle import DEFAULT, reference_outputs

BYTES = ("int8", "uint8")
TYPES = {
    "ABS": ("float32", "int8", "int16", "int32"),
    "EXP": ("float32", "int8", "int16"),
    "GELU": ("float32", *BYTES),
    "HARD_SWISH": ("float32", *BYTES),
    "LEAKY_RELU": ACTIVATION_TYPES,
    "LOG": ("float32", "int8", "int16"),
    "LOGISTIC": ACTIVATION_TYPES,
    "NEG": ("float32", "int32", "int64"),
    "RELU": ACTIVATION_TYPES,
    "RELU6": ACTIVATION_TYPES,
    "RELU_0_TO_1": ("float32", *BYTES),
    "RELU_N1_TO_1": ("float32", *BYTES),
    "RSQRT": ("float32", "int8", "int16"),
    "SQRT": ("float32",),
    "SQUARE": ("float32",),
    "TANH": ACTIVATION_TYPES,
}
TRANSCENDENTAL = ("EXP", "GELU", "LOG", "LOGISTIC", "TANH")
SIGMOID_OUTPUTS = {
    ("LOGISTIC", "int8"): Quant(1 / 256, -128),
    ("LOGISTIC", "uint8"): Quant(1 / 256),
    ("LOGISTIC", "int16"): Quant(1 / 32768),
    ("TANH", "int8"): Quant(1 / 128),
    ("TANH", "uint8"): Quant(1 / 128, 128),
    ("TANH", "int16"): Quant(1 / 32768),
}


def options_of(name: str, number: int) -> dict[str, Any]:
    if name == "LEAKY_RELU":
        return {"options": "LeakyReluOptions", "alpha": (0.1, -0.5, 1.7)[number % 3]}
    if name == "GELU":
        return {"options": "GeluOptions", "approximate": number % 2 == 1}
    return {}


def function(name: str, dtype: str, number: int, given: Quant | None = None) -> Case:
    case = Case(f"{name}_{dtype}_{number}", LOOSE if name in TRANSCENDENTAL else 0)
    value = sweep(case, dtype)
    quant = given or random_quant(case, dtype)
    output = SIGMOID_OUTPUTS.get((name, dtype)) or random_quant(case, dtype, 1, 12)
    if name in ("RSQRT", "SQRT"):
        # TFLite refuses a negative input.
        value = value[value >= (quant.zero_point if quant else 0)]
    if name == "EXP" and dtype == "float32":
        value = value[value < 4]
    return apply(case, name, value, (quant, output), **options_of(name, number))


def elu(dtype: str, number: int) -> Case:
    """TFLite has one ELU kernel, and leaves it out of its list of reference kernels."""
    case = Case(f"ELU_{dtype}_{number}", LOOSE)
    quants = (random_quant(case, dtype), random_quant(case, dtype, 1, 12))
    apply(case, "ELU", sweep(case, dtype), quants)
    case.expected = reference_outputs(case.model(), case.input_values, DEFAULT)
    return case


def overflows() -> Iterator[Case]:
    """TFLite's arithmetic overflows on these, so the expected values are the functions' own."""
    case = Case("EXP_int16_saturates")
    value = np.arange(10_000, 32_768, 61).astype(np.int16)
    case.expected = [np.full_like(value, 32767)]
    yield apply(case, "EXP", value, [Quant(100 / 32768), Quant(0.01)])
    case = Case("ABS_int16_saturates")
    case.expected = [np.array([32767, 32767, 0, 32767], np.int16)]
    yield apply(
        case, "ABS", np.array([-32768, -1, 0, 32767], np.int16), [Quant(1), Quant(2**-15.6)]
    )
    case = Case("HARD_SWISH_below_half_a_step")
    case.expected = [np.zeros(256, np.int8)]
    yield apply(case, "HARD_SWISH", sweep(case, "int8"), [Quant(0.01), Quant(6)])


def special_cases() -> Iterator[Case]:
    for name in ("LOGISTIC", "TANH"):
        for exponent in (10, 11, 12, 13):
            yield function(name, "int16", 100 + exponent, Quant(2.0**-exponent))
    for name in ("RELU", "RELU6", "ABS"):
        case = Case(f"{name}_keeps_its_scale")
        yield apply(case, name, sweep(case, "int8"), [Quant(0.07, -9)] * 2)
    for scale in (0.0005, 0.9):
        case = Case(f"HARD_SWISH_scale_{scale}")
        yield apply(case, "HARD_SWISH", sweep(case, "int8"), [Quant(scale, 3), Quant(scale, -90)])
    case = Case("ABS_int16_without_a_scale")
    yield apply(case, "ABS", sweep(case, "int16"))
    extremes = np.array([-np.inf, -200, -88, 88, 200, np.inf, np.nan], np.float32)
    for name in ("EXP", "LOGISTIC", "TANH", "HARD_SWISH"):
        yield apply(Case(f"{name}_extremes", LOOSE), name, extremes)
    yield apply(Case("LOG_extremes", LOOSE), "LOG", np.append(extremes, np.float32([0, -0.0])))
    yield apply(
        Case("LOG_of_every_exponent", LOOSE), "LOG", np.geomspace(1e-45, 3e38, 300, dtype="f4")
    )
    yield apply(Case("LOG_near_one", LOOSE), "LOG", np.linspace(0.5, 2, 100, dtype="f4"))
    yield apply(Case("RELU_scalar"), "RELU", np.array(-2, np.float32))


def refusals() -> Iterator[Case]:
    usual = Quant(0.1)
    for name, dtype, quants, refusal in (
        ("SQRT", "int8", (usual, usual), "does not take int8"),
        ("RELU", "int8", (None, usual), "int8 input has no scale"),
        ("RELU", "int8", (usual, Quant(0)), "scale of its output is not"),
        ("RELU", "int8", (Quant(np.nan), usual), "scale of its input is not"),
        ("RELU", "uint8", (Quant(0.1, 256), usual), "256, is outside uint8"),
        ("RELU", "int16", (Quant(0.1, 3), usual), "int16 is symmetric"),
        ("RELU", "int8", (Quant([0.1, 0.2]), usual), "quantized per channel"),
        ("HARD_SWISH", "int8", (Quant(1), Quant(1e-3)), "needs a shift"),
        ("TANH", "int16", (usual, usual), "must be 1/32768"),
    ):
        yield apply(Case(f"{name}_{refusal}", refusal=refusal), name, np.ones(2, dtype), quants)
    case = Case("RELU_changes_type", refusal="its output is int8")
    yield apply(case, "RELU", np.ones(2, np.float32), output_type="int8")


def cases() -> Iterator[Case]:
    for number in arithmetic.ROUNDS:
        for name, types in TYPES.items():
            for dtype in types:
                if number == 0 or dtype in (*BYTES, "int16") or options_of(name, number):
                    yield function(name, dtype, number)
        yield elu("int8", number)
    yield elu("float32", 0)
    yield from special_cases()
    yield from overflows()
    yield from refusals()
