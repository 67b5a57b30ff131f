"""How files become a model's input, and how its outputs are read."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import Literal, TypeAlias, TypedDict

import numpy as np

from plumb import _native
from plumb._arguments import integer, text
from plumb._descriptions import Tensor
from plumb._errors import Error, InvalidError

PathLike: TypeAlias = str | os.PathLike[str]


class Keywords(TypedDict, total=False):
    """Predictor describes them."""

    labels: PathLike | Sequence[str] | Literal[False] | None
    threshold: float | None
    top: int
    select: str | int | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    raw_pixels: bool
    bgr: bool
    sample_rate: int | None


@dataclass(frozen=True)
class TaskSettings:
    """The keywords, checked, as C++ reads them."""

    labels_path: bytes
    labels: list[str]
    ignores_packed_labels: bool
    threshold: float | None
    top: int
    selected: list[int]
    mean: list[float]
    std: list[float]
    raw_pixels: bool
    bgr: bool
    sample_rate: int | None


def settings_for(outputs: Sequence[Tensor], keywords: Keywords) -> TaskSettings:
    for name in keywords.keys() - Keywords.__annotations__.keys():
        raise TypeError(f"there is no keyword argument {name!r}")
    labels, threshold = keywords.get("labels"), keywords.get("threshold")
    rate = keywords.get("sample_rate")
    path, names = b"", []
    if isinstance(labels, str | os.PathLike):
        path = file_name(labels)
    elif labels is not None and labels is not False:
        names = [text("a label", label) for label in labels]
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise InvalidError(f"threshold is {threshold!r}, but must be from 0 to 1")
    settings = TaskSettings(
        labels_path=path,
        labels=names,
        ignores_packed_labels=labels is False,
        threshold=None if threshold is None else float(threshold),
        top=_within("top", keywords.get("top", 5), 1, 1_000_000),
        selected=_positions(outputs, keywords.get("select")),
        mean=_numbers("mean", keywords.get("mean")),
        std=_numbers("std", keywords.get("std")),
        raw_pixels=bool(keywords.get("raw_pixels")),
        bgr=bool(keywords.get("bgr")),
        sample_rate=None if rate is None else checked_rate("sample_rate", rate),
    )
    if 0 in settings.std:
        raise InvalidError("std must not be 0")
    if settings.raw_pixels and (settings.mean or settings.std):
        raise InvalidError("raw_pixels excludes mean and std")
    return settings


def checked_rate(name: str, rate: object) -> int:
    return _within(name, rate, _native.min_sample_rate, _native.max_sample_rate)


def file_name(path: PathLike) -> bytes:
    name = os.fsencode(path)
    if not name or b"\0" in name:
        raise InvalidError(f"{os.fspath(path)!r} is not a path")
    return name


@contextmanager
def naming_keywords(prefix: str = "") -> Iterator[None]:
    """Plumb's messages name the command's options. This puts the keywords in their place."""
    try:
        yield
    except Error as error:
        message = (
            str(error).replace("--labels FILE", "labels").replace("--no-labels", "labels=False")
        )
        options = "|".join(name.replace("_", "-") for name in [*Keywords.__annotations__, "shape"])
        message = re.sub(
            rf"(?<!\S)--({options})\b",
            lambda found: found[1].replace("-", "_").replace("shape", "shapes"),
            message,
        )
        raise type(error)(prefix + message) from None


def _within(name: str, value: object, low: int, high: int) -> int:
    number = integer(name, value)
    if not low <= number <= high:
        raise InvalidError(f"{name} is {number}, but must be from {low:,} to {high:,}")
    return number


def _numbers(name: str, values: float | Sequence[float] | None) -> list[float]:
    numbers = [] if values is None else [float(each) for each in np.ravel(np.asarray(values, "f4"))]
    if not all(map(math.isfinite, numbers)):
        raise InvalidError(f"{name} is {values!r}, but must be finite")
    return numbers


def _positions(outputs: Sequence[Tensor], key: str | int | None) -> list[int]:
    if key is None:
        return []
    for position, output in enumerate(outputs):
        if key != "" and key in (position, output.name, output.signature_name):
            return [position]
    raise InvalidError(f"the model has no output {key!r}")
