"""What a Model says about itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plumb import _native
from plumb._arguments import Array, Shape
from plumb._errors import InvalidError

# A Tensor as C++ describes it, with the name of its type.
TensorFields: TypeAlias = tuple[int, str, str, Shape, float, int, str]


@dataclass(frozen=True)
class Tensor:
    """An input or a result. If quantized, real = scale * (stored - zero_point); else scale is 0."""

    index: int  # In the model's file.
    name: str
    dtype: np.dtype[Any]
    shape: Shape
    scale: float
    zero_point: int
    # What its signature calls an input or an output, if anything.
    signature_name: str = field(default="", compare=False)

    def quantize(self, real: ArrayLike) -> Array:
        """Real values in this tensor's type, rounded and clamped as by the QUANTIZE operator."""
        if not self.scale:
            return np.asarray(real, self.dtype)
        with np.errstate(over="ignore"):
            steps = np.asarray(real, np.float32) / np.float32(self.scale)
        if np.isnan(steps).any():
            raise InvalidError("NaN cannot be quantized")
        # In float64, adding a half to a float32 cannot round up to the next integer.
        rounded = np.trunc(steps.astype(np.float64) + np.copysign(0.5, steps))
        limits = np.iinfo(self.dtype)
        return np.asarray(np.clip(rounded + self.zero_point, limits.min, limits.max), self.dtype)

    def dequantize(self, stored: ArrayLike) -> NDArray[np.float32]:
        """The real values that stored ones stand for."""
        if not self.scale:
            return np.asarray(stored, np.float32)
        return np.asarray(
            (np.asarray(stored, np.float64) - self.zero_point) * self.scale, np.float32
        )


@dataclass(frozen=True)
class Signature:
    """A way into a model. A file may have several, which share their weights and their state."""

    key: str  # Empty for a first subgraph that no signature of the file names.
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    refusal: str | None  # Why it cannot run, if it cannot.


@dataclass(frozen=True)
class Layer:
    """One kernel of a compiled model."""

    op: str  # Its main operator, by TensorFlow Lite's name.
    fused: tuple[str, ...]  # The operators that it absorbed.
    kernel: str
    device: str
    input_shape: Shape
    output_shape: Shape
    multiply_adds: int


@dataclass(frozen=True)
class Profile:
    """The time of a run, measured in C++."""

    median_us: float
    min_us: float
    runs: int
    layers_us: tuple[float, ...]  # The median of each of Model.layers, from further runs.


def tensors_from(described: Iterable[TensorFields]) -> tuple[Tensor, ...]:
    return tuple(
        Tensor(index, name, np.dtype(dtype), shape, scale, zero_point, signature_name)
        for index, name, dtype, shape, scale, zero_point, signature_name in described
    )


def signatures_of(program: _native.Program) -> tuple[Signature, ...]:
    return tuple(
        Signature(key, tensors_from(inputs), tensors_from(outputs), refusal)
        for key, inputs, outputs, refusal in program.signatures()
    )
