"""What the benchmark asks of an engine."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from bench.cases import Case
from bench.layer import Array

MODULES = Path(__file__).parents[2] / "build/release/bench"


class RefusedError(Exception):
    """The engine cannot run this case."""


@dataclass
class Runner:
    """A case that is loaded and has its inputs."""

    configuration: str
    repeat: Callable[[int], object]  # Runs it so many times.
    outputs: Callable[[], Sequence[Array]]
    invoke: Callable[[], object] | None = None  # Runs it once, as a program in Python would.


class Engine(Protocol):
    """Its constructor raises ImportError or OSError if it is not installed."""

    configurations: Sequence[str]  # The benchmark tries each, and keeps the fastest.
    called_from_python: bool  # Once for each run, at a cost that must be taken off.

    @property
    def version(self) -> str: ...

    def load(self, case: Case, threads: int, configuration: str) -> Runner: ...


def repeater(call: Callable[[], object]) -> Callable[[int], None]:
    def repeat(times: int) -> None:
        for _ in range(times):
            call()

    return repeat


def native(name: str, /, **results: Any) -> ctypes.CDLL:
    """A module of bench/native/, given the result type of each function that returns no int."""
    module = ctypes.CDLL(str(MODULES / f"{name}.so"))
    for function, result in results.items():
        getattr(module, f"{name}_{function}").restype = result
    return module


def first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0]
