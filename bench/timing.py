"""Times rivals in turn, in short rounds, so that a noisy machine treats them alike."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

Key = TypeVar("Key")
Repeat = Callable[[int], object]

SAMPLE_SECONDS = (
    300e-6  # Long against the clock and a call into a module; short against a time slice.
)
SAMPLES_PER_TURN = 7
TURN_SECONDS = 0.01  # A turn takes fewer samples of something slow.
SLOW_SECONDS = 0.1  # A run that takes this long warms itself up.
RACE_SECONDS = 4  # A race of slow runs has fewer rounds, so as to take about this long.
MIN_ROUNDS = 3


@dataclass(frozen=True)
class Timing:
    us: float  # The median round.
    spread: float  # The rounds' interquartile range, as a share of the median.

    @staticmethod
    def of(rounds: list[float]) -> "Timing":
        lower, median, upper = statistics.quantiles(rounds, n=4, method="inclusive")
        return Timing(median * 1e6, (upper - lower) / median)


@dataclass(frozen=True)
class Timer:
    rounds: int
    clock: Callable[[], float]
    threaded: bool = False

    def race(self, rivals: Mapping[Key, Repeat], rounds: int | None = None) -> dict[Key, Timing]:
        """The time of one run of each. Every round starts with another rival."""
        first = {key: self._warm_up(repeat) for key, repeat in rivals.items()}
        seconds: dict[Key, list[float]] = {key: [] for key in rivals}
        order = list(rivals)
        affordable = max(MIN_ROUNDS, int(RACE_SECONDS / (sum(first.values()) or 1)))
        for _ in range(min(rounds or self.rounds, affordable)):
            for key in order:
                seconds[key].append(self._turn(rivals[key], first[key]))
            order = order[1:] + order[:1]
        return {key: Timing.of(values) for key, values in seconds.items()}

    def best(self, repeat: Repeat, samples: int = 50) -> float:
        """The least seconds that one run takes."""
        runs = math.ceil(SAMPLE_SECONDS / self._warm_up(repeat))
        return min(self._sample(repeat, runs) for _ in range(samples))

    def _sample(self, repeat: Repeat, runs: int) -> float:
        start = self.clock()
        repeat(runs)
        return max(self.clock() - start, 1e-9) / runs

    def _warm_up(self, repeat: Repeat) -> float:
        """Returns a rough time for one run."""
        if (seconds := self._sample(repeat, 1)) > SLOW_SECONDS:
            return seconds
        runs = 1
        while (seconds := self._sample(repeat, runs)) * runs < SAMPLE_SECONDS:
            runs *= 4
        return seconds

    def _turn(self, repeat: Repeat, rough_seconds: float) -> float:
        if self.threaded:
            wait_for_idle_threads()
        runs = math.ceil(SAMPLE_SECONDS / rough_seconds)
        samples = min(SAMPLES_PER_TURN, math.ceil(TURN_SECONDS / rough_seconds))
        # Refills the caches, and gives the CPU time to change its frequency for wide vectors.
        if rough_seconds < SLOW_SECONDS:
            repeat(math.ceil(3 * SAMPLE_SECONDS / rough_seconds))
        return statistics.median(self._sample(repeat, runs) for _ in range(samples))


def wait_for_idle_threads() -> None:
    """One engine's spinning workers would take cores from the next."""
    pause = 0.005
    for _ in range(100):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 10:
            return
