"""How much longer Model.run takes than the same run in C++. Needs the Python package.

Short rounds of each alternate, so that a noisy machine treats them alike. Both read the clock
around every run, and a round's time is its median run.
"""

import argparse
import statistics
import time

import numpy as np

import plumb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--rounds", type=int, default=500)
    options = parser.parse_args()
    model = plumb.Model(options.model)
    random = np.random.default_rng(0)
    inputs = [tensor.quantize(random.uniform(-1, 1, tensor.shape)) for tensor in model.inputs]

    native, added = [], []
    for _ in range(options.rounds):
        profile = model.profile(*inputs, seconds=0.01)
        times = []
        for _ in range(profile.runs):
            start = time.perf_counter_ns()
            model.run(*inputs)
            times.append(time.perf_counter_ns() - start)
        native.append(profile.median_us)
        added.append(statistics.median(times) / 1000 - profile.median_us)
    print("| Target | C++, µs | Added by Python, µs |\n|---|--:|--:|")
    print(
        f"| `{model.target}` | {statistics.median(native):.1f} | {statistics.median(added):.2f} |"
    )


if __name__ == "__main__":
    main()
