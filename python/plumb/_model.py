"""plumb.Model."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from plumb import _native
from plumb._arguments import Array, Shape, choice, contiguous, integer, integers, text
from plumb._descriptions import Layer, Profile, Tensor
from plumb._errors import Error, InvalidError

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview
Shapes: TypeAlias = Sequence[int] | Mapping[str, Sequence[int]] | Mapping[int, Sequence[int]]


@dataclass(frozen=True)
class Options:
    """C++'s ModelOptions. _native.Program reads these fields by name."""

    threads: int
    target: str
    prefer: str
    arena_limit: int
    plan: str
    shapes: tuple[tuple[str, Shape], ...]
    device: str
    tune: bool


class Model:
    """A compiled .tflite or .circle model. It is immutable, safe from any thread, and pickles.

    Args:
        source: The file's path, or its bytes.
        threads: How many threads share each run.
        target: The instruction set or device, as the command line spells it.
        prefer: What to plan for.
        arena_limit: Take the fastest plan within this many bytes, whatever `prefer` says.
        plan: "file" follows the memory plan that the file carries.
        shapes: Another shape for the sole input, or shapes by name or position.
        device: For the target "opencl": its number, or a part of its name.
        tune: For the target "opencl": time its work-group sizes, unless the cache has them.
    """

    def __init__(
        self,
        source: Source | _native.File,
        *,
        threads: int = 1,
        target: str = "host",
        prefer: Literal["speed", "memory"] = "speed",
        arena_limit: int | None = None,
        plan: Literal["fresh", "file"] = "fresh",
        shapes: Shapes | None = None,
        device: str | int | None = None,
        tune: bool = False,
    ) -> None:
        if arena_limit is not None and integer("arena_limit", arena_limit, bits=64) < 1:
            raise InvalidError(f"arena_limit is {arena_limit}, but must be at least 1")
        self._options = Options(
            integer("threads", threads),
            text("target", target),
            choice("prefer", prefer, ("speed", "memory")),
            int(arena_limit or 0),
            choice("plan", plan, ("fresh", "file")),
            _named_shapes(shapes),
            "" if device is None else text("device", str(device)),
            bool(tune),
        )
        self._file = source if isinstance(source, _native.File) else read_file(source)
        self._program = _native.Program(self._file, self._options, False)

    def run(self, *inputs: ArrayLike) -> list[Array]:
        """New arrays of the outputs. Inputs are in the model's order, types and shapes."""
        outputs = self._program.run(inputs)
        return self._run_conformed(self._program, inputs) if outputs is None else outputs

    def intermediates(self, *inputs: ArrayLike) -> dict[int, Array]:
        """Every operator's result, by its index in the file, from a run without fusion."""
        results = self._run_conformed(self._unfused, inputs)
        return dict(zip(self._file.results(), results, strict=True))

    def profile(self, *inputs: ArrayLike, seconds: float = 1.0) -> Profile:
        """Times the model and its layers for about that long; without inputs, on random ones."""
        if not 0 <= seconds < math.inf:
            raise InvalidError(f"seconds is {seconds}, but must be finite and at least 0")
        return Profile(*self._program.profile(self._conform(inputs) if inputs else (), seconds))

    @cached_property
    def inputs(self) -> tuple[Tensor, ...]:
        return _describe(self._file.inputs(), self._program.inputs())

    @cached_property
    def outputs(self) -> tuple[Tensor, ...]:
        return _describe(self._file.outputs(), self._program.outputs())

    @cached_property
    def tensors(self) -> Mapping[int, Tensor]:
        """The inputs and the intermediates, by their indices in the file."""
        results = _describe(self._file.results(), self._unfused.outputs())
        return {tensor.index: tensor for tensor in self.inputs + results}

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        return tuple(Layer(*fields) for fields in self._program.layers())

    @property
    def arena_bytes(self) -> int:
        """Inputs, outputs, activations and scratch: all the RAM of a run, but for the stack."""
        return self._program.arena_bytes()

    @property
    def constant_bytes(self) -> int:
        return self._program.constant_bytes()

    @property
    def target(self) -> str:
        """Never "host": that is resolved when loading."""
        return self._program.target()

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{tensor.dtype}{list(tensor.shape)}" for tensor in ends)
            for ends in (self.inputs, self.outputs)
        )
        return f"<plumb.Model {inputs} -> {outputs} on {self.target}>"

    def __getstate__(self) -> dict[str, Any]:
        """The constructor's arguments, so that each machine compiles for its own CPU."""
        return {
            **vars(self._options),
            "source": self._file.content(),
            "arena_limit": self._options.arena_limit or None,
            "shapes": dict(self._options.shapes),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, **state)

    @cached_property
    def _unfused(self) -> _native.Program:
        return _native.Program(
            self._file, replace(self._options, arena_limit=0, plan="fresh"), True
        )

    def _conform(self, inputs: Sequence[ArrayLike]) -> tuple[Array, ...]:
        if len(inputs) != len(self.inputs):
            raise InvalidError(
                f"the model takes {len(self.inputs)} input(s), an argument each, "
                f"but {len(inputs)} were given"
            )
        return tuple(map(conform, self.inputs, inputs))

    def _run_conformed(self, program: _native.Program, inputs: Sequence[ArrayLike]) -> list[Array]:
        outputs = program.run(self._conform(inputs))
        if outputs is None:
            raise InvalidError("an input changed its type or shape during the call")
        return outputs


def read_file(source: Source, subgraph: int = 0) -> _native.File:
    if isinstance(source, bytes | bytearray | memoryview):
        return _native.File(bytes(source), subgraph)
    try:
        # Python opens it, for its own errors. Plumb reads it, to notice a copy over it meanwhile.
        with Path(source).open("rb") as file:
            return _native.File(_native.read_open_file(file.fileno()), subgraph)
    except Error as error:
        raise type(error)(f"cannot load {os.fspath(source)}: {error}") from None


def conform(tensor: Tensor, value: ArrayLike) -> Array:
    """The value as a contiguous array, if it has the input's type and shape."""
    array = contiguous(value)
    if array.dtype != tensor.dtype:
        advice = "; quantize real values first" if tensor.scale and array.dtype.kind == "f" else ""
        raise InvalidError(
            f"input {tensor.name!r} is {tensor.dtype}, but the array is {array.dtype}{advice}"
        )
    if array.shape != tensor.shape:
        raise InvalidError(
            f"input {tensor.name!r} has shape {tensor.shape}, but the array has {array.shape}"
        )
    return array


def _named_shapes(shapes: Shapes | None) -> tuple[tuple[str, Shape], ...]:
    if shapes is None:
        return ()
    named = shapes.items() if isinstance(shapes, Mapping) else [("", shapes)]
    return tuple(
        (text("a name in shapes", str(name)), integers("a dimension in shapes", shape))
        for name, shape in named
    )


def _describe(
    indices: Iterable[int], ends: Iterable[tuple[str, str, Shape, float, int]]
) -> tuple[Tensor, ...]:
    return tuple(
        Tensor(index, name, np.dtype(dtype), shape, scale, zero_point)
        for index, (name, dtype, shape, scale, zero_point) in zip(indices, ends, strict=True)
    )
