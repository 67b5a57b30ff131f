"""The formulas that passes fuse, as converters write them, on ordinary and on awkward data."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from goldens.case import Array, Case, Tensor

TOLERANCE = 2e-5  # A fifth of what the manual promises.


class Formula(Case):
    """A case whose operators all give float32, and take numbers and arrays as constants."""

    def __init__(self, name: str) -> None:
        super().__init__(name, TOLERANCE)

    def op(self, name: str, *inputs: Any, options: str | None = None, **fields: Any) -> Tensor:
        operands = [
            x if isinstance(x, Tensor) else self.constant(np.asarray(x, np.float32)) for x in inputs
        ]
        result = self.tensor("float32")
        self.operator(name, operands, [result], options, **fields)
        return result

    def mean(self, x: Tensor, axes: Sequence[int], keep: bool = True) -> Tensor:
        return self.op("MEAN", x, self.integers(axes), options="ReducerOptions", keepDims=keep)

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return self.op("RESHAPE", x, self.integers(shape))

    def transpose(self, x: Tensor, order: Sequence[int]) -> Tensor:
        return self.op("TRANSPOSE", x, self.integers(order))

    def product(self, a: Tensor, b: Tensor) -> Tensor:
        return self.op("BATCH_MATMUL", a, b, options="BatchMatMulOptions")

    def finish(self, result: Tensor) -> Case:
        self._graph.outputs.append(result.index)
        return self


def awkward_rows(case: Case, depth: int) -> Array:
    """Means of up to 10,000 deviations, a constant row, and rows that are not finite."""
    rows = case.random([1, 9, depth], "float32")
    rows[0, :5] += np.array([0, 30, -1000, 2e4, 1e6], np.float32)[:, None]
    rows[0, 5] = 10.1
    rows[0, 6, 3], rows[0, 7, 0] = np.inf, np.nan
    return rows


def norm(form: str, depth: int) -> Case:
    case = Formula(f"{form}_norm_{depth}")
    x = case.input(awkward_rows(case, depth))
    gamma, beta = case.random([2, depth], "float32")
    if form == "rms":
        r = case.op("RSQRT", case.op("ADD", case.mean(case.op("SQUARE", x), [-1]), 1e-6))
        return case.finish(case.op("MUL", gamma, case.op("MUL", x, r)))
    if form == "torch":
        mean = case.mean(x, [0, 2], keep=False)
        squares = case.op("SQUARED_DIFFERENCE", x, case.reshape(mean, [1, -1, 1]))
        r = case.op("RSQRT", case.op("ADD", case.mean(squares, [0, 2], keep=False), 1e-12))
        offset = case.reshape(case.op("SUB", 0, case.op("MUL", r, mean)), [1, -1, 1])
        normal = case.op("ADD", case.op("MUL", x, case.reshape(r, [1, -1, 1])), offset)
        return case.finish(case.op("ADD", case.op("MUL", normal, gamma), beta))
    mean = case.mean(x, [2])
    variance = case.mean(case.op("SQUARED_DIFFERENCE", x, mean), [2])
    gain = case.op("MUL", case.op("RSQRT", case.op("ADD", variance, 1e-3)), gamma)
    if form == "keras3":
        return case.finish(case.op("ADD", case.op("MUL", case.op("SUB", x, mean), gain), beta))
    offset = case.op("SUB", beta, case.op("MUL", mean, gain))
    return case.finish(case.op("ADD", case.op("MUL", x, gain), offset))


def attention(masking: str, hidden: float = 0) -> Case:
    """The first query sees no key, and the second only the last, which is in a later block."""
    case = Formula(f"attention_{masking}_{hidden:g}")
    queries, keys, heads, depth = 9, 70, 2, 3
    q, k, v = (
        case.transpose(case.random_input([1, tokens, heads, depth], "float32"), order)
        for tokens, order in ((queries, [0, 2, 1, 3]), (keys, [0, 2, 3, 1]), (keys, [0, 2, 1, 3]))
    )
    scores = case.op("MUL", case.product(q, k), 0.5)
    is_seen = case.random([queries, keys], "bool")
    is_seen[:2], is_seen[1, -1] = False, True
    if masking == "added":
        mask = np.where(is_seen, 0, hidden).astype(np.float32)
        mask[2, 5] = np.inf
        scores = case.op("ADD", case.input(mask), scores)
    elif masking == "selected":
        scores = case.op("SELECT_V2", case.input(is_seen), scores, hidden)
    weights = case.op("SOFTMAX", scores, options="SoftmaxOptions", beta=1)
    return case.finish(case.transpose(case.product(weights, v), [0, 2, 1, 3]))


def swish() -> Case:
    case = Formula("swish")
    x = case.input(np.array([-np.inf, -200, -20, -1, 0, 0.5, 3, 20, np.inf, np.nan], np.float32))
    return case.finish(case.op("MUL", case.op("LOGISTIC", x), x))


def cases() -> Iterator[Case]:
    yield from (norm(form, n) for form in ("keras2", "keras3", "torch", "rms") for n in (5, 50))
    yield attention("unmasked")
    for hidden in (-1e9, float(np.finfo(np.float32).min), -np.inf):
        yield from (attention(masking, hidden) for masking in ("added", "selected"))
    yield swish()
