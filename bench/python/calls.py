"""The time of each call of Interpreter, beside LiteRT's. Needs both Python packages.

Short rounds of each alternate, so that a noisy machine treats them alike, and the quickest counts.
"""

import argparse
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter as LiteRt

import plumb


def calls_of(interpreter_class: Any, model: str) -> dict[str, Callable[[], object]]:
    interpreter = interpreter_class(model, num_threads=1)
    interpreter.allocate_tensors()
    details = interpreter.get_input_details()
    inputs = {each["index"]: np.zeros(each["shape"], each["dtype"]) for each in details}
    outputs = [each["index"] for each in interpreter.get_output_details()]

    def set_tensors() -> None:
        for index, value in inputs.items():
            interpreter.set_tensor(index, value)

    set_tensors()
    calls: dict[str, Callable[[], object]] = {
        "`set_tensor`": set_tensors,
        "`invoke`": interpreter.invoke,
        "`get_tensor`": lambda: [interpreter.get_tensor(index) for index in outputs],
    }
    if keys := list(interpreter.get_signature_list()):
        # LiteRT refuses other calls on an interpreter while one of its runners lives.
        runner = interpreter_class(model, num_threads=1).get_signature_runner(keys[0])
        named = {
            name: np.zeros(each["shape"], each["dtype"])
            for name, each in runner.get_input_details().items()
        }
        calls["a signature runner"] = lambda: runner(**named)
    return calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--calls", type=int, default=100, help="in each round")
    options = parser.parse_args()
    engines = [calls_of(each, options.model) for each in (plumb.Interpreter, LiteRt)]
    print("| Call | Plumb, µs | LiteRT, µs | Ratio |\n|---|--:|--:|--:|")
    for name in engines[0]:
        rounds = [
            [timeit.timeit(calls[name], number=options.calls) for calls in engines]
            for _ in range(options.rounds)
        ]
        ours, theirs = np.min(rounds, axis=0) * 1e6 / options.calls
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}× |")


if __name__ == "__main__":
    main()
