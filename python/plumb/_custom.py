"""Custom operators that are written in Python."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plumb._arguments import Array, Shape, contiguous, integer, integers, text
from plumb._descriptions import Tensor, TensorFields, tensors_from
from plumb._errors import InvalidError

# A node as C++ describes it: its options, inputs, outputs and scratch.
NodeFields: TypeAlias = tuple[bytes, list[TensorFields], list[TensorFields], int]


@dataclass(slots=True)
class CustomNode:
    """One use of a custom operator. The index of each tensor is its position in the node."""

    options: bytes  # As in the file, which usually holds a FlexBuffers map.
    inputs: tuple[Tensor, ...]  # One that the file leaves out has the shape (0,).
    outputs: tuple[Tensor, ...]
    # A `prepare` function may change these two.
    output_shapes: list[Sequence[int]]
    scratch_bytes: int


@dataclass(frozen=True)
class CustomCall:
    """What a custom operator's function gets. The arrays are its own."""

    node: CustomNode
    inputs: list[Array]
    scratch: NDArray[np.uint8]


Run: TypeAlias = Callable[[CustomCall], ArrayLike | Sequence[ArrayLike]]


@dataclass(frozen=True)
class CustomOperator:
    """Functions of your own, for an operator that a file names and Plumb lacks.

    Attributes:
        run: Returns the output, or a list of the outputs, in the node's types and shapes.
        prepare: Checks a node while the model loads, and sets its `output_shapes` and
            `scratch_bytes`. Without it, the node's inputs and outputs have the file's shapes.
        scratch_bytes: The size of the call's `scratch`, unless `prepare` sets another.
    """

    run: Run
    prepare: Callable[[CustomNode], None] | None = None
    scratch_bytes: int = 0


class Adapter:
    """Stands between C++ and a CustomOperator, and checks what its functions give."""

    def __init__(self, name: str, given: CustomOperator | Run) -> None:
        self.name = text("a custom operator's name", name)
        self.operator = given if isinstance(given, CustomOperator) else CustomOperator(given)
        self.prepares = self.operator.prepare is not None
        if not callable(self.operator.run):
            raise InvalidError(f"the custom operator {name} is {given!r}, not a function")
        self.scratch_bytes = _checked_scratch(self.operator.scratch_bytes)

    def prepare(self, fields: NodeFields) -> tuple[list[Shape], int]:
        node = _node_from(fields)
        if self.operator.prepare is not None and self.operator.prepare(node) is not None:
            raise InvalidError(
                f"the prepare function of {self.name} must set node.output_shapes, not return them"
            )
        self._check_count("shape(s)", len(node.output_shapes), len(fields[2]))
        shapes = [integers("a dimension in output_shapes", shape) for shape in node.output_shapes]
        return shapes, _checked_scratch(node.scratch_bytes)

    def run(self, fields: NodeFields, contents: list[bytearray]) -> list[Array]:
        node = _node_from(fields)
        outputs = node.outputs
        inputs = [
            np.frombuffer(content, tensor.dtype).reshape(tensor.shape)
            for content, tensor in zip(contents, node.inputs, strict=True)
        ]
        given = self.operator.run(CustomCall(node, inputs, np.zeros(node.scratch_bytes, np.uint8)))
        results: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
        if given is None:
            raise InvalidError(f"the custom operator {self.name} must return its outputs")
        self._check_count("array(s)", len(results), len(outputs))
        arrays = [contiguous(result) for result in results]
        for array, tensor in zip(arrays, outputs, strict=True):
            if (array.dtype, array.shape) != (tensor.dtype, tensor.shape):
                raise InvalidError(
                    f"the custom operator {self.name} gave {array.dtype}{list(array.shape)} as "
                    f"output {tensor.index}, which is {tensor.dtype}{list(tensor.shape)}"
                )
        return arrays

    def _check_count(self, noun: str, given: int, outputs: int) -> None:
        if given != outputs:
            raise InvalidError(
                f"the custom operator {self.name} gave {given} {noun} for {outputs} output(s)"
            )


def _node_from(fields: NodeFields) -> CustomNode:
    options, input_fields, output_fields, scratch_bytes = fields
    inputs, outputs = tensors_from(input_fields), tensors_from(output_fields)
    return CustomNode(options, inputs, outputs, [each.shape for each in outputs], scratch_bytes)


def _checked_scratch(value: int) -> int:
    if integer("scratch_bytes", value) < 0:
        raise InvalidError(f"scratch_bytes is {value}, but must be at least 0")
    return int(value)
