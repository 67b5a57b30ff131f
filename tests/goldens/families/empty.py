"""Every operator on data that has no elements, wherever TFLite gives a result for that."""

from collections.abc import Iterator, Sequence

from goldens.case import Case, Tensor
from goldens.families import every_type
from goldens.oracle import DEFAULT, REFERENCE, first_outputs

# Each is an operator and an axis for which TFLite crashes.
UNDEFINED = {
    ("MIRROR_PAD", 1),
    ("RESIZE_BILINEAR", 1),
    ("RESIZE_NEAREST_NEIGHBOR", 1),
    ("SPARSE_TO_DENSE", 0),
}
REFUSALS = {
    ("ARG_MAX", 1): "is empty",
    ("ARG_MIN", 1): "is empty",
    ("EMBEDDING_LOOKUP", 0): "index out of range",
    ("TRANSPOSE_CONV", 1): "has no pixels",
}


class Emptied(every_type.Sample):
    """One axis of each tensor of data has the size 0."""

    def __init__(self, op: str, dtype: str, axis: int) -> None:
        super().__init__(op, dtype)
        self.name = f"{op}_{dtype}_without_axis_{axis}"
        self.axis = axis
        self.refusal = REFUSALS.get((op, axis), "")

    def data(
        self, shape: Sequence[int] = every_type.IMAGE, scale: float = 0.05, signed: bool = True
    ) -> Tensor:
        emptied = [0 if axis == self.axis else size for axis, size in enumerate(shape)]
        return super().data(emptied, scale, signed)


def cases() -> Iterator[Case]:
    for op, build in every_type.BUILDERS.items():
        for axis in (0, 1):
            for dtype in ("float32", "int8", "bool", "complex64"):
                case = Emptied(op, dtype, axis)
                build(case)
                if (op, axis) in UNDEFINED or all(value.size for value in case.input_values):
                    break
                case.expected = first_outputs(case.model(), case.input_values, [REFERENCE, DEFAULT])
                if case.expected:
                    yield case
                    break
