"""plumb.compare."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from plumb import _native
from plumb._errors import InvalidError
from plumb._model import Model, Source
from plumb._settings import Keywords, PathLike, file_name, naming_keywords, settings_for


@dataclass(frozen=True)
class Cost:
    """What one version of a model takes."""

    file_bytes: int
    arena_bytes: int
    median_us: float


@dataclass(frozen=True)
class LayerLoss:
    """What a layer loses, as ratios of signal to noise. Each 6 dB less doubles the error."""

    op_index: int
    op: str
    name: str  # Of its result.
    snr_db: float  # With the same inputs in both versions.
    accumulated_snr_db: float  # With what earlier layers lost.


@dataclass(frozen=True)
class Comparison:
    """How two versions of a model differ."""

    files: int  # That both ran on.
    # The share of the units on which they agree. Both are None if the outputs are plain tensors.
    agreement: float | None
    unit: str | None  # "answer", "object", "pixel" or "window".
    disagreements: tuple[Path, ...]  # From the file that agrees least.
    costs: tuple[Cost, Cost]
    outputs_snr_db: tuple[float, ...]  # There are none for a detector.
    layers: tuple[LayerLoss, ...]  # Worst first.
    layers_of: int  # 0 or 1: the version with the narrower types.
    notes: tuple[str, ...]  # What was assumed.
    problems: tuple[str, ...]  # Why each file that was left out could not be used.


def compare(
    a: Model | Source,
    b: Model | Source,
    folder: PathLike,
    *,
    seconds: float = 1.0,
    **keywords: Unpack[Keywords],
) -> Comparison:
    """Runs two versions of a model on a folder's pictures, recordings or .npy files.

    Each is timed for about `seconds`. The other keywords are those of Predictor.
    """
    if not 0 <= seconds < math.inf:
        raise InvalidError(f"seconds is {seconds}, but must be finite and at least 0")
    first, second = (each if isinstance(each, Model) else Model(each) for each in (a, b))
    if any(each.target not in [*_native.targets(), "opencl"] for each in (first, second)):
        raise InvalidError("both models must be compiled for targets that can run here")
    settings = settings_for(first.outputs, keywords)
    with naming_keywords():
        fields = _native.compare(
            first._described, second._described, file_name(folder), settings, seconds
        )
    fields["disagreements"] = tuple(Path(os.fsdecode(each)) for each in fields["disagreements"])
    fields["costs"] = tuple(Cost(*each) for each in fields["costs"])
    fields["layers"] = tuple(LayerLoss(*each) for each in fields["layers"])
    return Comparison(**fields)
