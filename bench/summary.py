"""Geometric means of Plumb's speed over its peers'."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import geometric_mean

from bench.cases import TYPES
from bench.results import LAYER_GROUPS, LITERT, PLUMB, Row

SMALL_MODEL = 1_000_000  # Multiply-adds. The time of a smaller model is mostly that of the call.
# LiteRT has left its fast path on a model that takes it so many times the compute limit.
OUTLIER_SLOWDOWN = 12


@dataclass(frozen=True)
class Speedups:
    values: list[float]

    @staticmethod
    def of(values: Iterable[float | None]) -> "Speedups":
        return Speedups([value for value in values if value])

    @property
    def mean(self) -> float | None:
        return geometric_mean(self.values) if self.values else None

    @property
    def min(self) -> float | None:
        return min(self.values, default=None)


@dataclass(frozen=True)
class Work:
    """A set of rows that is summed up in one line."""

    title: str
    rows: list[Row]

    def against(self, peer: str) -> Speedups:
        return Speedups.of(row.speedup(peer) for row in self.rows)

    def against_fastest(self) -> Speedups:
        return Speedups.of(row.speedup_over_fastest() for row in self.rows)


def is_outlier(row: Row) -> bool:
    return 0 < OUTLIER_SLOWDOWN * row.compute_limit_us < row.entries[LITERT].us


def works(rows: list[Row]) -> list[Work]:
    """Those that have rows."""

    def select(group: str, type_: str) -> list[Row]:
        return [r for r in rows if (r.group, r.type) == (group, type_) and PLUMB in r.entries]

    found = [Work(f"{t} {group} layers", select(group, t)) for t in TYPES for group in LAYER_GROUPS]
    for type_, title in zip(TYPES, ("Quantized models", "Float models"), strict=True):
        models = [
            r
            for r in select("models", type_)
            if r.multiply_adds > SMALL_MODEL and r.speedup(LITERT)
        ]
        found.append(Work(title, models))
        if any(map(is_outlier, models)):
            found.append(Work(f"{title}, no outliers", [r for r in models if not is_outlier(r)]))
    return [work for work in found if work.rows]
