"""Circle's ROPE. TFLite lacks it, so the expected values are its formula."""

from collections.abc import Iterator

import numpy as np

from goldens.case import Case

OPERATOR = -7


def add_rope(case: Case, shape: list[int], tables: list[int], dtype: str = "float32") -> Case:
    case.identifier = b"CIR0"
    inputs = [case.random_input(each, dtype) for each in (shape, tables, tables)]
    case.raw_operator(OPERATOR, inputs, [case.output_like(inputs[0])])
    return case


def rope(shape: list[int], tables: list[int], refusal: str = "") -> Case:
    case = add_rope(Case(f"ROPE_{shape}_{tables}", refusal=refusal), shape, tables)
    if not refusal:
        x, sines, cosines = case.input_values
        first, second = np.split(x, 2, -1)
        case.expected = [x * cosines + np.concatenate([-second, first], -1) * sines]
    return case


def cases() -> Iterator[Case]:
    yield rope([1, 3, 1, 20], [1, 1, 1, 20])
    yield rope([2, 2, 3, 4], [1, 1, 3, 4])
    yield rope([1, 1, 1, 2], [2])
    yield rope([1, 1, 1, 3], [3], "do not have two halves")
    yield rope([1, 1, 1, 2], [2, 2], "larger than its input")
