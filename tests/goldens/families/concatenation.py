"""CONCATENATION and PACK."""

from collections.abc import Iterator, Sequence

import numpy as np

from goldens.case import ALL_TYPES, Case, Quant


def concatenate(
    variant: str, shapes: Sequence[list[int]], axis: int, dtype: str = "int8", refusal: str = ""
) -> Case:
    case = Case(f"CONCATENATION_{variant}_{dtype}", refusal=refusal)
    inputs = [case.random_input(shape, dtype) for shape in shapes]
    output = case.output_like(inputs[0])
    case.operator("CONCATENATION", inputs, [output], "ConcatenationOptions", axis=axis)
    return case


def rescaled(dtype: str) -> Case:
    """Every byte, through a ratio with ties, an awkward one, and none."""
    case = Case(f"CONCATENATION_rescaled_{dtype}")
    values = np.arange(256).astype(dtype).reshape(1, 4, 4, 16)
    quants = [Quant(0.25, 101), Quant(0.77, 3), Quant(0.5, 90)]
    inputs = [case.input(values, quant) for quant in quants]
    output = case.output(dtype, quants[-1])
    case.operator("CONCATENATION", inputs, [output], "ConcatenationOptions", axis=3)
    return case


def pack(
    variant: str, shapes: Sequence[list[int]], axis: int, dtype: str = "int8", refusal: str = ""
) -> Case:
    case = Case(f"PACK_{variant}_{dtype}", refusal=refusal)
    inputs = [case.random_input(shape, dtype) for shape in shapes]
    output = case.output_like(inputs[0])
    case.operator("PACK", inputs, [output], "PackOptions", axis=axis, valuesCount=len(inputs))
    return case


def scalars() -> Case:
    """This version of TFLite keeps only the first."""
    case = concatenate("scalars", [[]] * 3, 0, "float32")
    case.expected = [np.stack(case.input_values)]
    return case


def mixed_types() -> Case:
    case = Case("CONCATENATION_mixed_types", refusal="input 1 is int32, but its output is float32")
    inputs = [case.random_input([2], "float32"), case.random_input([2], "int32")]
    case.operator("CONCATENATION", inputs, [case.output("float32")], "ConcatenationOptions")
    return case


def cases() -> Iterator[Case]:
    for dtype in ALL_TYPES:
        yield concatenate("channels", [[2, 2, 2, 3], [2, 2, 2, 1]], -1, dtype)
        yield pack("middle", [[2, 3]] * 3, 1, dtype)
    for axis in range(3):
        shapes = [[size if k == axis else 2 for k in range(4)] for size in (1, 3, 2)]
        yield concatenate(f"axis_{axis}", shapes, axis)
    yield concatenate("many", [[1, 2, 2, size] for size in (1, 2, 5, 17, 33, 3)], 3)
    yield concatenate("one", [[2, 3]], 1)
    yield concatenate("empty_part", [[2, 0], [2, 3], [2, 1]], 1, "float32")
    yield scalars()
    yield rescaled("uint8")
    yield pack("scalars", [[]] * 4, 0, "int32")
    yield pack("last", [[1, 2, 3]] * 2, -1)

    yield mixed_types()
    yield concatenate("misfit", [[2, 3], [3, 3]], 1, refusal="does not join")
    yield concatenate("ranks", [[2, 3], [2]], 1, refusal="does not join")
    yield concatenate("axis", [[2], [2]], 1, refusal="axis 1 is out of range")
    yield pack("misfit", [[2], [3]], 0, refusal="does not join")
