"""RESHAPE, SQUEEZE, EXPAND_DIMS and SHAPE."""

from collections.abc import Iterator

from goldens.case import ALL_TYPES, Case
from goldens.moves import move

INT32, INT64 = 2, 4  # The schema's numbers.


def shape(dtype: str, result: str) -> Case:
    case = Case(f"SHAPE_to_{result}_{dtype}")
    inputs = [case.random_input([2, 1, 3], dtype)]
    code = INT32 if result == "int32" else INT64
    case.operator("SHAPE", inputs, [case.output(result)], "ShapeOptions", outType=code)
    return case


def computed_shape(name: str, refusal: str = "") -> Case:
    """The new shape is another input's shape, which is known, or its value, which is not."""
    case = Case(f"RESHAPE_{name}", refusal=refusal)
    data = case.random_input([6], "int8")
    other = case.random_input([2] if refusal else [2, 3], "int32")
    dims = other
    if not refusal:
        dims = case.tensor("int32", shape=[2])
        case.operator("SHAPE", [other], [dims], "ShapeOptions", outType=INT32)
    case.operator("RESHAPE", [data, dims], [case.output_like(data)])
    return case


def changed_type() -> Case:
    case = Case("RESHAPE_changed_type", refusal="is int8, but its output is float32")
    inputs = [case.random_input([4], "int8"), case.integers([4])]
    case.operator("RESHAPE", inputs, [case.output("float32")])
    return case


def cases() -> Iterator[Case]:
    for dtype in ALL_TYPES:
        yield move("RESHAPE", "stretched", [2, 3, 2], [[3, -1]], dtype=dtype)
        yield move("SQUEEZE", "all", [1, 3, 1, 2], [], "SqueezeOptions", dtype=dtype)
        yield move("EXPAND_DIMS", "last", [2, 3], [-1], dtype=dtype)
        yield shape(dtype, "int32")
    yield shape("int8", "int64")
    yield move("RESHAPE", "option", [2, 6], [], "ReshapeOptions", newShape=[4, 1, 3])
    yield move("RESHAPE", "old_scalar", [1, 1], [], "ReshapeOptions", newShape=[0])
    yield move("RESHAPE", "input_first", [2, 6], [[12]], "ReshapeOptions", newShape=[4, 3])
    yield move("RESHAPE", "matrix_ignored", [2, 6], [[[12]]], "ReshapeOptions", newShape=[4, 3])
    yield computed_shape("from_shape")
    yield move("SQUEEZE", "named", [1, 3, 1, 1], [], "SqueezeOptions", squeezeDims=[-1, 0, 0])
    yield move("SQUEEZE", "to_scalar", [1, 1], [], "SqueezeOptions")
    yield move("EXPAND_DIMS", "middle", [2, 3], [[1]])

    yield changed_type()
    yield computed_shape("from_data", "must be constant")
    yield move("RESHAPE", "misfit", [2, 3], [[4, -1]], refusal="do not fit the new shape")
    yield move("RESHAPE", "zero", [2, 3], [[0, -1]], refusal="do not fit the new shape")
    yield move("RESHAPE", "overflow", [2], [[1 << 30] * 4], refusal="do not fit the new shape")
    yield move("RESHAPE", "two_stretched", [2, 3], [[-1, -1]], refusal="more than one -1")
    yield move("RESHAPE", "negative", [2, 3], [[-2, -3]], refusal="a dimension of -2")
    yield move("RESHAPE", "rank_9", [1], [[1] * 9], refusal="9 dimensions")
    yield move("SQUEEZE", "wide", [2], [], "SqueezeOptions", squeezeDims=[0], refusal="is not 1")
    yield move("EXPAND_DIMS", "far", [2, 3], [3], refusal="axis 3 is out of range")
