"""What tflite-micro has and TFLite lacks, with tflite-micro's outputs."""

from collections.abc import Iterator

import numpy as np
from flatbuffers import flexbuffers

from goldens.case import Case, Quant
from goldens.oracle import micro_runs

RUNS = 7


def expect_micro(case: Case, runs: int = 1) -> Case:
    later = [[case.random(x.shape, x.dtype) for x in case.input_values] for _ in range(runs - 1)]
    case.expected, *results = micro_runs(case.model(), [case.input_values, *later])
    case.later_runs = list(zip(later, results, strict=True))
    return case


def circular_buffer(rows: int, period: int, says_ready: bool = False, refusal: str = "") -> Case:
    """A second buffer, of two rows, reads the same input. Runs that are not ready give fives."""
    case = Case(f"CIRCULAR_BUFFER_{rows}_{period}_{says_ready}", refusal=refusal)
    x = case.random_input([1, 1, 2, 3], "int8")
    buffers = [case.variable([1, count, 2, 3], "int8", x.quant) for count in (rows, 2)]
    ready = [case.tensor("bool", shape=[1])] if says_ready else []
    for outputs, cycles in (([buffers[0], *ready], period), (buffers[1:], 1)):
        options = bytes(flexbuffers.Dumps({"cycles_max": cycles})) if cycles else b""
        case.custom_operator("CIRCULAR_BUFFER", [x], outputs, options)
    shape = [1, rows + 2, 2, 3]
    joined = (case.tensor if ready else case.output)("int8", x.quant, shape)
    case.operator("CONCATENATION", buffers, [joined], "ConcatenationOptions", axis=1)
    if ready:
        fives = case.constant(np.full(shape, 5, "int8"), x.quant)
        case.operator("SELECT_V2", [*ready, joined, fives], [case.output("int8", x.quant, shape)])
    return case if refusal else expect_micro(case, RUNS)


def squared_difference(scales: list[float]) -> Case:
    case = Case(f"SQUARED_DIFFERENCE_int16_{scales}")
    first, second, result = map(Quant, scales)
    inputs = [case.random_input([5, 20], "int16", first), case.random_input([20], "int16", second)]
    case.operator("SQUARED_DIFFERENCE", inputs, [case.output("int16", result, [5, 20])])
    return expect_micro(case)


def zeros_like() -> Case:
    """tflite-micro stores zeros, and not the zero point."""
    case = Case("ZEROS_LIKE_int8")
    x = case.random_input([2, 3], "int8", Quant(0.1, -5))
    case.operator("ZEROS_LIKE", [x], [case.output_like(x)])
    case.expected = [np.full([2, 3], -5, "int8")]
    return case


def cases() -> Iterator[Case]:
    yield from (circular_buffer(rows, 1) for rows in (1, 4))
    yield circular_buffer(4, 3, says_ready=True)
    yield circular_buffer(4, 2, refusal="would cut runs short")
    yield circular_buffer(4, 0, refusal="do not give cycles_max")
    yield circular_buffer(0, 1, refusal="is not one row of its output")
    yield squared_difference([1e-4, 3e-4, 4e-3])
    yield squared_difference([2e-4, 2e-4, 1e-3])
    yield zeros_like()
