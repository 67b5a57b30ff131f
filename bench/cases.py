"""The things to time: layers of the suite, and the models in a folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bench.kinds import has_state
from bench.layer import Array, Geometry, Layer, make_layer
from bench.layer_file import serialize
from bench.model_file import ModelFile, Tensor

TYPES = ("int8", "float32")  # Every quantized model counts as int8.


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    path: Path
    layer: Layer | None = None

    @cached_property
    def file(self) -> ModelFile:
        return ModelFile(self.path)

    @property
    def type(self) -> str:
        return "int8" if self.file.quantized else "float32"

    @cached_property
    def inputs(self) -> list[Array]:
        if self.layer:
            return [self.layer.input]
        return self.stored("input") or [noise(tensor) for tensor in self.file.inputs]

    def stored(self, role: str) -> list[Array]:
        """The input_<k>.npy or output_<k>.npy beside a model that has a folder of its own.

        For a model with state they have an axis of steps, of which this takes the first.
        """
        count = (
            len(list(self.path.parent.glob(f"{role}_*.npy"))) if self.path.stem == "model" else 0
        )
        arrays = [np.load(self.path.with_name(f"{role}_{k}.npy")) for k in range(count)]
        return [array[0] for array in arrays] if has_state(self.file) else arrays


def noise(tensor: Tensor) -> Array:
    random = np.random.default_rng(tensor.index)
    if tensor.dtype.kind == "f":
        return random.uniform(-1, 1, tensor.shape).astype(tensor.dtype)
    # An integer that is not quantized may be an index.
    highest = 1 if tensor.scale is None else 256
    return random.integers(0, highest, tensor.shape).astype(tensor.dtype)


def layer_case(group: str, geometry: Geometry, type_: str, scratch: Path) -> Case:
    layer = make_layer(geometry, quantized=type_ == "int8")
    path = scratch / f"{group}_{geometry.name}_{type_}.tflite"
    path.write_bytes(serialize(layer))
    return Case(group, geometry.name, path, layer)


def model_cases(folder: Path, group: str = "models") -> Iterator[Case]:
    """Models lie directly in the folder, or as NAME/model.tflite with inputs and outputs beside."""
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".tflite", ".circle"):
            yield Case(group, path.parent.name if path.stem == "model" else path.stem, path)
