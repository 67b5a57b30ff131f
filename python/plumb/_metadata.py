"""What a model's file says about its inputs and outputs."""

from dataclasses import dataclass

from plumb import _native


@dataclass(frozen=True)
class TensorMetadata:
    """Text that the model does not give is empty."""

    name: str
    meaning: str  # For people, as in "a score for each of 10 classes".
    description: str
    normalization: tuple[tuple[float, ...], tuple[float, ...]] | None  # Means and deviations.
    sample_rate: int | None
    labels: tuple[str, ...]
    labels_error: str  # Why the labels that the metadata names cannot be read.
    threshold: float | None


@dataclass(frozen=True)
class Metadata:
    """The model's TFLITE_METADATA. Text that it does not give is empty."""

    name: str
    version: str
    author: str
    licence: str
    description: str
    inputs: tuple[TensorMetadata, ...]
    outputs: tuple[TensorMetadata, ...]


def metadata_of(model: _native.Described) -> Metadata | None:
    fields = model.metadata()
    if fields is None:
        return None
    inputs, outputs = (tuple(TensorMetadata(*each) for each in ends) for ends in fields[5:])
    return Metadata(*fields[:5], inputs, outputs)
