"""RFFT2D, and what else is done with complex numbers."""

from collections.abc import Iterator

import numpy as np

from goldens.case import Case
from goldens.oracle import expect_default_kernel


def transform(shape: list[int], lengths: list[int], refusal: str = "") -> Case:
    """Both sides round a result in double, so they differ by a last bit at most."""
    case = Case(f"RFFT2D_{shape}_{lengths}", 2e-7, refusal)
    inputs = [case.random_input(shape, "float32"), case.integers(lengths)]
    case.operator("RFFT2D", inputs, [case.output("complex64")])
    return expect_default_kernel(case)


def spectrogram() -> Case:
    """As converters write tf.abs(tf.signal.stft(x))."""
    case = Case("spectrogram", 2e-7)
    spectrum, frames = case.tensor("complex64"), case.tensor("complex64")
    inputs = [case.random_input([5, 1, 50], "float32"), case.integers([1, 64])]
    case.operator("RFFT2D", inputs, [spectrum])
    case.operator("RESHAPE", [spectrum, case.integers([5, 33])], [frames])
    for name in ("COMPLEX_ABS", "REAL", "IMAG"):
        case.operator(name, [frames], [case.output("float32")])
    return expect_default_kernel(case)


def extreme_magnitudes() -> Case:
    case = Case("COMPLEX_ABS_extremes")
    parts = [[3e30, 4e30], [3e-30, -4e-30], [np.inf, np.nan], [np.nan, -np.inf], [0, np.nan]]
    values = np.array(parts, "float32").view("complex64")
    case.operator("COMPLEX_ABS", [case.input(values)], [case.output("float32")])
    return case


def cast_to_complex(dtype: str) -> Case:
    case = Case(f"CAST_{dtype}_to_complex64")
    case.operator("CAST", [case.input(case.random([7], dtype))], [case.output("complex64")])
    return case


def cases() -> Iterator[Case]:
    yield from (transform([3, 1, width], [1, width]) for width in (2, 4, 8, 512))
    yield transform([4, 8], [4, 8])
    yield transform([2, 16, 4], [16, 4])
    yield transform([2, 2, 3, 5], [4, 8])
    yield transform([5, 11], [2, 8])
    yield transform([4, 6], [4, 6], refusal="its length 6 is not a power of two")
    yield transform([4, 6], [0, 4], refusal="its length 0 is not a power of two")
    yield transform([4, 6], [4, 1], refusal="its last length is 1")
    yield transform([4], [1, 4], refusal="fewer than 2 dimensions")
    yield transform([1, 1], [2**20, 2**20], refusal="bytes of scratch")
    yield spectrogram()
    yield extreme_magnitudes()
    yield from (cast_to_complex(dtype) for dtype in ("float32", "int32", "complex64"))
