"""The state of one subgraph in an Interpreter: its shapes and its tensors' values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plumb import _native
from plumb._arguments import Array, Shape, integer, integers
from plumb._errors import InvalidError, UnsupportedError
from plumb._model import Model, conform


class Subgraph:
    """Tensors go by their indices in the file."""

    def __init__(self, file: _native.File, threads: int, keep_results: bool) -> None:
        self._file, self._threads, self._keep_results = file, threads, keep_results
        self.inputs, self.outputs = file.inputs(), file.outputs()
        self._stored = file.tensors()
        self._resized: dict[int, Shape] = {}
        self._output_shapes: dict[int, Shape] = {}
        self._model: Model | None = None
        self._values: dict[int, Array] = {}

    def allocate(self) -> None:
        """Compiles the model, unless that is done for these shapes."""
        if self._model is not None:
            return
        shapes = {self.inputs.index(index): shape for index, shape in self._resized.items()}
        model = Model(self._file, threads=self._threads, shapes=shapes)
        held = [
            *model.inputs,
            *model.outputs,
            *(model.tensors.values() if self._keep_results else ()),
        ]
        self._values = {tensor.index: np.zeros(tensor.shape, tensor.dtype) for tensor in held}
        self._output_shapes = {tensor.index: tensor.shape for tensor in model.outputs}
        self._model = model

    def resize(self, index: int, size: ArrayLike, strict: bool) -> None:
        self._position_of_input(index)
        shape = integers("a dimension", size)
        details = self.details(index)
        allowed = tuple(details["shape_signature"].tolist())
        fits = len(shape) == len(allowed) and all(
            limit in (-1, dim) for limit, dim in zip(allowed, shape, strict=True)
        )
        if strict and not fits:
            raise UnsupportedError(f"with strict=True, {shape} must fit the signature {allowed}")
        if shape != tuple(details["shape"]):
            self._resized[index] = shape
            self._model, self._values = None, {}

    def set(self, index: int, value: ArrayLike) -> None:
        position = self._position_of_input(index)
        if self._model is None:
            raise InvalidError("call allocate_tensors() before set_tensor()")
        self._values[index][...] = conform(self._model.inputs[position], value)

    def invoke(self) -> None:
        if self._model is None:
            raise UnsupportedError("call allocate_tensors() before invoke()")
        inputs = [self._values[index] for index in self.inputs]
        results = list(zip(self.outputs, self._model.run(*inputs), strict=True))
        if self._keep_results:
            results += self._model.intermediates(*inputs).items()
        for index, value in results:
            self._values[index][...] = value

    def value(self, index: int) -> Array:
        """The tensor itself, not a copy. A constant is read-only."""
        if index in self._values:
            return self._values[index]
        details = self.details(index)
        if (constant := self._file.constant(index)) is not None:
            return np.frombuffer(constant, details["dtype"]).reshape(details["shape"])
        if self._model is None:
            raise InvalidError(f"call allocate_tensors() before reading tensor {index}")
        raise InvalidError(
            f"tensor {index} is not kept; pass experimental_preserve_all_tensors=True to keep it"
        )

    def all_details(self) -> list[dict[str, Any]]:
        described = {index: self.details(index) for index in self._stored}
        if self._resized and self._model is not None:
            for index, tensor in self._model.tensors.items():
                described[index]["shape"] = np.array(tensor.shape, np.int32)
        return list(described.values())

    def details(self, index: int) -> dict[str, Any]:
        if integer("a tensor's index", index) not in self._stored:
            raise InvalidError(f"the model has no tensor {index} of a kind that Plumb can use")
        name, dtype, shape, open_shape, scales, zero_points, axis = self._stored[index]
        shape = self._resized.get(index, self._output_shapes.get(index, shape))
        return {
            "name": name,
            "index": index,
            "shape": np.array(shape, np.int32),
            "shape_signature": np.array(open_shape or shape, np.int32),
            "dtype": np.dtype(dtype).type,
            "quantization": (scales[0], zero_points[0]) if len(scales) == 1 else (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(scales, np.float32),
                "zero_points": np.array(zero_points, np.int32),
                "quantized_dimension": axis,
                "block_size": 0,
            },
            "sparsity_parameters": {},
        }

    def _position_of_input(self, index: int) -> int:
        if index not in self.inputs:
            raise InvalidError(f"tensor {index} is not an input; the inputs are {self.inputs}")
        return self.inputs.index(index)
