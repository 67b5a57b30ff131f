"""Writes the cases of tests/models/cases whose state lasts over several runs.

Run it as `PYTHONPATH=tests python -m goldens.stateful`.
"""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from goldens.case import Quant, Tensor
from goldens.oracle import reference_interpreter
from goldens.subgraphs import Subgraph

FOLDER = Path(__file__).resolve().parents[1] / "models/cases"
STEPS = 6


@dataclasses.dataclass
class Stateful:
    model: Subgraph
    signature: Subgraph  # The one to run. Its key is "run".
    oracle: Subgraph | None = None  # An equivalent model, where TFLite cannot run this one.


def nested_bodies() -> Stateful:
    """Handles pass through a WHILE into an IF. One branch takes its own handle instead."""
    main = Subgraph("f32_variables_in_nested_bodies")
    main.call_once(main.initializer(level=np.float32([1, 2, 3]), misses=np.array(0, np.int32)))
    x = main.random_input((3,), "float32")

    def blend(body: Subgraph, value: Tensor, level: Tensor) -> list[Tensor]:
        half = body.apply("MUL", body.read(level, value), body.real(0.5))
        body.assign(level, body.apply("ADD", half, value))
        return [half]

    def count(body: Subgraph, value: Tensor, _: Tensor) -> list[Tensor]:
        misses, one = body.handle("misses"), body.integers(1)
        body.assign(misses, body.apply("ADD", body.read(misses, one), one))
        return [body.apply("NEG", value)]

    def step(body: Subgraph, i: Tensor, value: Tensor, level: Tensor) -> list[Tensor]:
        element = body.apply("GATHER", value, i, dtype="float32", options="GatherOptions")
        is_positive = body.apply("GREATER", element, body.real(0), dtype="bool")
        return [*body.branch(is_positive, [value, level], blend, count), level]

    y, level = main.repeat(main.integers(3), [x, main.handle("level")], step)
    main.give(y, main.read(level, x), main.read(main.handle("misses"), main.integers(0)))
    return Stateful(main, main)


def zero_point_start() -> Stateful:
    """TFLite will not read a variable that has no value, so its model has an initializer."""

    def build(has_initializer: bool) -> Subgraph:
        main = Subgraph("i8_variable_starts_at_zero_point")
        if has_initializer:
            main.call_once(main.initializer(total=np.full((2, 4), -37, np.int8)))
        x, total = main.random_input((2, 4), "int8", Quant(0.05, -37)), main.handle("total")

        def add(body: Subgraph, _: Tensor, value: Tensor, handle: Tensor) -> list[Tensor]:
            old = body.read(handle, value)
            body.assign(handle, body.apply("SUB", value, old))
            return [old, handle]

        return main.give(main.repeat(main.integers(2), [x, total], add)[0])

    model = build(False)
    return Stateful(model, model, build(True))


def second_signature() -> Stateful:
    """Both signatures call one initializer. Nothing assigns the gain, which is thus a constant."""
    first = Subgraph("f32_second_signature_keeps_state")
    start = first.initializer(total=np.float32([1, -1]), gain=np.float32([0.5, 2]))
    first.call_once(start)
    x = first.random_input((2,), "float32")
    first.give(first.apply("SUB", first.read(first.handle("total"), x), x)).sign("peek")

    second = first.sibling()
    second.call_once(start)
    x, total = second.random_input((2,), "float32"), second.handle("total")
    scaled = second.apply("MUL", x, second.read(second.handle("gain"), x))
    second.assign(total, second.apply("ADD", second.read(total, x), scaled))
    second.give(second.read(total, x))
    return Stateful(first, second)


def cases() -> Iterator[Stateful]:
    yield from (nested_bodies(), zero_point_start(), second_signature())


def write(case: Stateful) -> None:
    case.signature.sign("run")
    if case.oracle:
        case.oracle.sign("run")
    interpreter = reference_interpreter((case.oracle or case.model).model())
    runner = interpreter.get_signature_runner("run")
    (example,) = case.signature.input_values
    inputs = case.signature.random((STEPS, *example.shape), example.dtype)
    results = [runner(x0=value) for value in inputs]

    folder = FOLDER / case.model.name
    folder.mkdir(exist_ok=True)
    (folder / "model.tflite").write_bytes(case.model.model())
    choice = "" if case.signature is case.model else " --signature run"
    (folder / "flags.txt").write_text(f"--steps {STEPS}{choice}\n")
    np.save(folder / "input_0.npy", inputs)
    for k in range(len(results[0])):
        np.save(folder / f"output_{k}.npy", np.stack([result[f"y{k}"] for result in results]))
    print(folder)


if __name__ == "__main__":
    for each in cases():
        write(each)
