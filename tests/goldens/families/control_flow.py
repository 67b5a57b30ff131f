"""IF, WHILE and variables within one run. goldens/stateful.py has the cases of several runs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from goldens.case import Array, Case, Quant, Tensor
from goldens.subgraphs import Subgraph

FLOAT_TOLERANCE = 1e-4


class Converted(Case):
    """A function as TensorFlow's converter writes it."""

    def __init__(self, name: str, function: Callable[[Any], Any], value: Array) -> None:
        super().__init__(name, FLOAT_TOLERANCE)
        self.input_values = [value]
        traced = tf.function(function).get_concrete_function(
            tf.TensorSpec(value.shape, value.dtype)
        )
        self._model: bytes = tf.lite.TFLiteConverter.from_concrete_functions([traced]).convert()

    def model(self) -> bytes:
        return self._model


def twice(body: Subgraph, x: Tensor, *_: Tensor) -> list[Tensor]:
    return [body.apply("ADD", x, x)]


def negated(body: Subgraph, x: Tensor, *_: Tensor) -> list[Tensor]:
    return [body.apply("NEG", x)]


def unchanged(_: Subgraph, *values: Tensor) -> Sequence[Tensor]:
    return values


def is_odd(body: Subgraph, i: Tensor) -> Tensor:
    remainder = body.apply("FLOOR_MOD", i, body.integers(2))
    return body.apply("EQUAL", remainder, body.integers(1), dtype="bool")


def branches() -> Iterator[Case]:
    for taken in (True, False):
        for kind in ("input", "constant"):
            case = Subgraph(f"IF on the {kind} {taken}")
            x = case.random_input((2, 3), "float32")
            condition = getattr(case, kind)(np.array([taken]))
            (y,) = case.branch(condition, [x], twice, negated)
            yield case.give(y, case.apply("SUB", y, x))

        case = Subgraph(f"IF {taken} gives an argument and a constant")
        x, y = case.random_input((4,), "float32"), case.random_input((4,), "float32")
        yield case.give(
            *case.branch(
                case.input(np.array(taken)),
                [x, y],
                lambda body, a, b: [a, b, body.constant(np.ones(4, np.float32))],
                lambda _, a, b: [a, a, b],
            )
        )

    # TFLite hands bytes to a body, whatever scale that states for them.
    for kind in ("input", "constant"):
        case = Subgraph(f"IF on an {kind} does not requantize")
        x = case.random_input((8,), "int8", Quant(0.05, 3))
        (y,) = case.branch(getattr(case, kind)(np.array(True)), [x], twice, twice)
        for graph in case._subgraphs[1:]:
            graph.tensors[0].quantization.scale = np.float32([0.02])
        yield case.give(y)


def loops() -> Iterator[Case]:
    for count in (0, 1, 5):
        case = Subgraph(f"WHILE swaps its values {count} times")
        a, b = case.random_input((3,), "float32"), case.random_input((3,), "float32")
        results = case.repeat(
            case.input(np.array(count, np.int32)),
            [a, b],
            lambda body, _, x, y: [body.apply("ADD", y, body.real(1)), body.apply("NEG", x)],
        )
        yield case.give(*results, case.apply("NEG", a))

    def inner(body: Subgraph, j: Tensor, x: Tensor) -> list[Tensor]:
        return body.branch(is_odd(body, j), [x], twice, negated)

    case = Subgraph("IF in a WHILE whose count follows another")
    x = case.random_input((2, 2), "float32")
    yield case.give(*case.repeat(case.integers(5), [x], lambda b, i, v: b.repeat(i, [v], inner)))

    def dense(body: Subgraph, _: Tensor, x: Tensor, w: Tensor, bias: Tensor) -> list[Tensor]:
        return [body.apply("FULLY_CONNECTED", x, w, bias, options="FullyConnectedOptions"), w, bias]

    case = Subgraph("WHILE takes int8 weights as invariants")
    x = case.random_input((2, 8), "int8", Quant(0.05, 3))
    weights = case.constant(case.random((8, 8), "int8").clip(-127), Quant(0.004))
    bias = case.constant(np.arange(8, dtype=np.int32) * 300, Quant(np.float32(0.05) * 0.004))
    yield case.give(case.repeat(case.integers(3), [x, weights, bias], dense)[0])

    def grow(body: Subgraph, _: Tensor, x: Tensor) -> list[Tensor]:
        return [body.apply("CONCATENATION", x, *negated(body, x), options="ConcatenationOptions")]

    case = Subgraph("WHILE grows a value a constant number of times")
    yield case.give(*case.repeat(case.integers(3), [case.random_input((1, 2), "float32")], grow))

    case = Subgraph("WHILE grows a value as the data says", refusal="changes the shape")
    x = case.random_input((1, 2), "float32")
    yield case.give(*case.repeat(case.input(np.array(2, np.int32)), [x], grow))

    case = Subgraph("IF with two shapes", refusal="depending on the data")
    x = case.random_input((1, 2), "float32")
    yield case.give(
        *case.branch(case.input(np.array(True)), [x], unchanged, lambda b, v: grow(b, v, v))
    )


def row_updates() -> Iterator[Case]:
    def store(body: Subgraph, i: Tensor, array: Tensor, row: Tensor) -> list[Tensor]:
        def vector(first: Tensor, rest: int) -> Tensor:
            head = body.apply("RESHAPE", first, body.integers([1]))
            parts = (head, body.integers([rest]))
            return body.apply("CONCATENATION", *parts, options="ConcatenationOptions")

        after = body.apply("ADD", i, body.integers(1))
        # TFLite believes any shape that a SLICE declares, so these declare none.
        head = body.apply("SLICE", array, body.integers([0, 0]), vector(i, -1), dtype="float32")
        tail = body.apply(
            "SLICE", array, vector(after, 0), body.integers([-1] * 2), dtype="float32"
        )
        joined = body.apply("CONCATENATION", head, row, tail, options="ConcatenationOptions")
        return [joined, body.apply("ADD", row, row)]

    for count, refusal in ((2, ""), (4, ""), (5, "out of range")):
        case = Subgraph(f"WHILE stores {count} of 4 rows", refusal=refusal)
        array, row = case.random_input((4, 3), "float32"), case.random_input((1, 3), "float32")
        yield case.give(case.repeat(case.input(np.array(count, np.int32)), [array, row], store)[0])


def variables() -> Iterator[Case]:
    case = Subgraph("a variable is read before and after it is assigned")
    case.call_once(case.initializer(v=case.random((3,), "float32")))
    x, v = case.random_input((3,), "float32"), case.handle("v")
    old = case.read(v, x)
    case.assign(v, case.apply("ADD", old, x))
    new = case.read(v, x)
    case.assign(v, case.constant(np.ones(3, np.float32)))
    yield case.give(old, new, case.apply("SUB", case.read(v, x), old))

    case = Subgraph("containers keep namesakes apart")
    x = case.random_input((3,), "float32")
    case.assign(case.handle("v", "a"), x)
    case.assign(case.handle("v", "b"), case.apply("NEG", x))
    yield case.give(case.read(case.handle("v", "a"), x), case.read(case.handle("v", "b"), x))

    case = Subgraph("an initializer with a loop")
    start = case.sibling()
    first = start.apply("FILL", start.integers([5000]), start.real(0.5), dtype="float32")
    start.assign(
        start.handle("v"), *start.repeat(start.integers(3), [first], lambda b, _, v: twice(b, v))
    )
    case.call_once(start.index)
    x = case.random_input((1,), "float32")
    value = case.tensor("float32", shape=(5000,))
    case.operator("READ_VARIABLE", [case.handle("v")], [value])
    largest = case.apply("REDUCE_MAX", value, case.integers([0]), options="ReducerOptions")
    yield case.give(case.apply("ADD", x, largest))

    case = Subgraph("a variable that nothing assigns", refusal="nothing in the model gives")
    x = case.random_input((3,), "float32")
    yield case.give(case.apply("ADD", x, case.read(case.handle("weights"), x)))

    case = Subgraph("a variable that changes its shape", refusal="changes the shape")
    case.call_once(case.initializer(v=np.zeros(2, np.float32)))
    x, v = case.random_input((3,), "float32"), case.handle("v")
    case.assign(v, x)
    yield case.give(case.read(v, x))

    case = Subgraph("a handle that the data chooses", refusal="not known when loading")
    x, u, v = case.random_input((3,), "float32"), case.handle("u"), case.handle("v")
    (chosen,) = case.branch(
        case.input(np.array(True)), [u, v], lambda _, a, b: [a], lambda _, a, b: [b]
    )
    case.assign(chosen, x)
    yield case.give(case.apply("NEG", x))


def converted() -> Iterator[Case]:
    keras.utils.set_random_seed(1)
    frames = np.random.default_rng(1).uniform(-1, 1, (2, 4, 3)).astype(np.float32)

    def network(name: str, value: Array, *stack: Any) -> Case:
        model = keras.Sequential([keras.Input(batch_shape=value.shape, dtype=value.dtype.name)])
        for layer in stack:
            model.add(layer)
        return Converted(name, lambda x: model(x), value)

    yield network("Keras GRU", frames, layers.GRU(4, return_sequences=True))
    backwards = layers.SimpleRNN(4, return_sequences=True, go_backwards=True)
    yield network("Keras SimpleRNN backwards", frames, backwards)
    yield network(
        "Keras LSTM under a mask",
        np.array([[1, 2, 0, 0], [3, 0, 1, 2]], np.int32),
        layers.Embedding(4, 3, mask_zero=True),
        layers.LSTM(4, return_sequences=True),
    )
    yield Converted("map_fn", lambda x: tf.map_fn(tf.reduce_max, x), frames)
    yield Converted("scan", lambda x: tf.scan(lambda total, row: total * 0.5 + row, x), frames[0])


def cases() -> Iterator[Case]:
    for group in (branches, loops, row_updates, variables, converted):
        yield from group()
