"""BATCH_MATMUL, and weights of 4 bits or in blocks."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from goldens.case import Array, Case, Quant, Tensor, usual_quant

FLOAT_TOLERANCE = 1e-5
DYNAMIC_TOLERANCE = 2e-2  # Where the oracle does not quantize the input, and Plumb does.
# The batches of the left and of the right operand.
BATCHES = (((), ()), ((2,), (2,)), ((2, 3), ()), ((), (3,)), ((2, 1, 2), (3, 1)))


def matrices(batch: Sequence[int], rows: int, columns: int, swapped: bool) -> list[int]:
    return [*batch, columns, rows] if swapped else [*batch, rows, columns]


def result(case: Case, dtype: str) -> Tensor:
    """Its scale leaves most sums within the range."""
    return case.output(dtype, usual_quant(dtype, 1.1, 9))


def operand(
    case: Case, shape: Sequence[int], dtype: str, quant: Quant | None, constant: bool
) -> Tensor:
    value = case.random(shape, dtype)
    return case.constant(value, quant) if constant else case.input(value, quant)


def batch_products() -> Iterator[Case]:
    flags = list(itertools.product((False, True), repeat=2))
    for dtype in ("float32", "int8", "int16"):
        for number, (left, right) in enumerate(BATCHES * 2):
            adj_x, adj_y = flags[number % 4]
            rows, depth, columns = ((5, 7, 9), (1, 12, 17), (7, 5, 1))[number % 3]
            case = Case(f"BATCH_MATMUL {dtype} {number}", FLOAT_TOLERANCE)
            shapes = matrices(left, rows, depth, adj_x), matrices(right, depth, columns, adj_y)
            inputs = [
                operand(case, shapes[0], dtype, usual_quant(dtype), number in (5, 6)),
                operand(case, shapes[1], dtype, usual_quant(dtype, 0.03, 11), number in (0, 2, 7)),
            ]
            options = {"adjX": adj_x, "adjY": adj_y}
            case.operator(
                "BATCH_MATMUL", inputs, [result(case, dtype)], "BatchMatMulOptions", **options
            )
            yield case


def other_products() -> Iterator[Case]:
    case = Case("BATCH_MATMUL int8 to int32")
    inputs = [case.input(case.random(shape, "int8"), Quant(1)) for shape in ([2, 3, 5], [2, 5, 4])]
    case.operator("BATCH_MATMUL", inputs, [case.output("int32", Quant(1))], "BatchMatMulOptions")
    yield case

    for asymmetric, adj_y in itertools.product((False, True), repeat=2):
        case = Case(f"BATCH_MATMUL dynamic {asymmetric} {adj_y}", FLOAT_TOLERANCE)
        weights = np.maximum(case.random(matrices((), 20, 9, adj_y), "int8"), -127)
        inputs = [case.random_input([2, 3, 20], "float32"), case.constant(weights, Quant(0.01))]
        options = {"adjY": adj_y, "asymmetricQuantizeInputs": asymmetric}
        case.operator(
            "BATCH_MATMUL", inputs, [case.output("float32")], "BatchMatMulOptions", **options
        )
        yield case

    case = Case("BATCH_MATMUL without depth")
    inputs = [case.random_input(shape, "float32") for shape in ([2, 3, 0], [2, 0, 4])]
    case.operator("BATCH_MATMUL", inputs, [case.output("float32")], "BatchMatMulOptions")
    case.expected = [np.zeros((2, 3, 4), "float32")]
    yield case

    for name, shapes, refusal in (
        ("depths", ([3, 4], [5, 2]), "depths of 4 and 5"),
        ("batches", ([2, 3, 4], [3, 4, 2]), "cannot be broadcast"),
        ("rank", ([4], [4, 2]), "2 to 5 dimensions"),
    ):
        case = Case(f"BATCH_MATMUL with wrong {name}", refusal=refusal)
        inputs = [case.random_input(shape, "float32") for shape in shapes]
        case.operator("BATCH_MATMUL", inputs, [case.output("float32")], "BatchMatMulOptions")
        yield case


def transposed_products() -> Iterator[Case]:
    """Each operand and the result pass through a TRANSPOSE, as the heads of attention do."""
    orders = ([0, 2, 1, 3], [0, 2, 3, 1], [3, 1, 0, 2])
    for dtype, (number, order) in itertools.product(("float32", "int8"), enumerate(orders)):
        case = Case(f"BATCH_MATMUL transposed {dtype} {number}", FLOAT_TOLERANCE)
        inputs = []
        for shape, own in (([2, 3, 5, 6], orders[number - 1]), ([2, 3, 6, 4], order)):
            given = case.random_input([shape[axis] for axis in np.argsort(own)], dtype)
            inputs.append(case.tensor(dtype, given.quant))
            case.operator("TRANSPOSE", [given, case.integers(own)], inputs[-1:])
        output = result(case, dtype)
        product = case.tensor(dtype, output.quant)
        case.operator("BATCH_MATMUL", inputs, [product], "BatchMatMulOptions")
        case.operator("TRANSPOSE", [product, case.integers(order)], [output])
        yield case


def int4_values(case: Case, shape: Sequence[int]) -> Array:
    return case.rng.integers(-8, 7, shape, endpoint=True).astype("int8")


def scales_of(case: Case, shape: Sequence[int]) -> Array:
    """Each is exact in float16."""
    return case.rng.uniform(0.02, 0.1, shape).astype("float16").astype("float32")


def dense(case: Case, data: Array, weights: Tensor) -> None:
    dtype = data.dtype.name
    inputs = [case.input(data, usual_quant(dtype)), weights, None]
    output = case.output(dtype, usual_quant(dtype, 0.1, 9))
    case.operator("FULLY_CONNECTED", inputs, [output], "FullyConnectedOptions")


def int4_layers() -> Iterator[Case]:
    for dtype, rows, scales in itertools.product(("float32", "int8", "int16"), (1, 7), (1, 11)):
        case = Case(f"FULLY_CONNECTED int4 {dtype} {rows} {scales}", FLOAT_TOLERANCE)
        values, quant = int4_values(case, [11, 37]), Quant(scales_of(case, [scales]))
        data = case.random([rows, 37], dtype)
        dense(case, data, case.nibbles(values, quant))
        if dtype == "int16":  # TFLite takes no int4 there.
            case.oracle = Case(case.name)
            dense(case.oracle, data, case.oracle.constant(values, quant))
        yield case


def dequantized(case: Case, source: Tensor) -> Tensor:
    real = case.tensor("float32")
    case.operator("DEQUANTIZE", [source], [real])
    return real


def encoded_table(case: Case, encoding: str, shape: Sequence[int]) -> tuple[Tensor, Array]:
    """A constant, and the real numbers that it stands for."""
    values = (
        case.random(shape, "int8") if encoding in ("int8", "q8_0") else int4_values(case, shape)
    )
    if encoding in ("blocks", "q4_0", "q8_0"):
        scales = scales_of(case, [shape[0], shape[1] // 32])
        real = values * np.repeat(scales, 32, axis=1)
        if encoding == "blocks":
            return case.in_blocks(case.nibbles(values), scales), real
        return case.ggml(values, scales, 4 if encoding == "q4_0" else 8), real
    scales, zero_points = scales_of(case, [shape[0], 1]), int4_values(case, [shape[0], 1])
    quant = Quant(scales.ravel(), zero_points.ravel())
    real = scales * (values.astype("float32") - zero_points)
    if encoding == "uint4":
        return case.nibbles(
            (values + 8).astype("uint8"), Quant(quant.scale, zero_points.ravel() + 8)
        ), real
    return (case.constant if encoding == "int8" else case.nibbles)(values, quant), real


def real_weights() -> Iterator[Case]:
    """TFLite lacks most of these, so the outputs follow from the weights' real values."""
    for encoding in ("int8", "int4", "uint4", "blocks", "q4_0", "q8_0"):
        has_blocks = encoding in ("blocks", "q4_0", "q8_0")
        shape = [10, 64 if has_blocks else 21]
        for rows, is_dynamic in ((1, False), (3, False), (9, False), (1, True), (7, True)):
            if is_dynamic and not has_blocks:
                continue
            kind, tolerance = (
                ("dynamic", DYNAMIC_TOLERANCE) if is_dynamic else ("only", FLOAT_TOLERANCE)
            )
            case = Case(f"FULLY_CONNECTED {encoding} {kind} {rows}", tolerance)
            table, real = encoded_table(case, encoding, shape)
            weights = table if is_dynamic else dequantized(case, table)
            dense(case, case.random([rows, shape[1]], "float32"), weights)
            case.expected = [(case.input_values[0].astype("float64") @ real.T).astype("float32")]
            yield case

        case = Case(f"lookups {encoding}")
        table, real = encoded_table(case, encoding, shape)
        indices = case.input(np.array([9, 0, 3], "int32"))
        case.operator("DEQUANTIZE", [table], [case.output("float32")])
        source = table if has_blocks else dequantized(case, table)
        case.operator("EMBEDDING_LOOKUP", [indices, source], [case.output("float32")])
        case.operator("GATHER", [source, indices], [case.output("float32")], "GatherOptions")
        case.expected = [real, real[[9, 0, 3]], real[[9, 0, 3]]]
        yield case


def int4_lookups() -> Iterator[Case]:
    for scales in (1, 6):
        case = Case(f"EMBEDDING_LOOKUP int4 {scales}")
        table = case.nibbles(int4_values(case, [6, 10]), Quant(scales_of(case, [scales])))
        indices = case.input(np.array([5, 0, 2], "int32"))
        case.operator("EMBEDDING_LOOKUP", [indices, table], [case.output("float32")])
        yield case

    case = Case("GATHER int4")
    table = case.nibbles(int4_values(case, [6, 10]), Quant(0.25))
    rows = case.tensor("int4", table.quant)
    case.operator(
        "GATHER", [table, case.input(np.array([5, 0, 2], "int32"))], [rows], "GatherOptions"
    )
    case.operator("DEQUANTIZE", [rows], [case.output("float32")])
    yield case


def refused_encodings() -> Iterator[Case]:
    case = Case("QUANTIZE to int4", refusal="result of 4 bits")
    narrow = case.tensor("int4", Quant(0.5))
    case.operator("QUANTIZE", [case.random_input([4], "float32")], [narrow])
    case.operator("DEQUANTIZE", [narrow], [case.output("float32")])
    yield case

    case = Case("ADD of blocks", refusal="quantized in blocks")
    table, _ = encoded_table(case, "blocks", [2, 32])
    case.operator("ADD", [case.random_input([2, 32], "int8"), table], [result(case, "int8")])
    yield case

    case = Case("too few scales for the blocks", refusal="need as many constant scales")
    table = case.in_blocks(case.nibbles(int4_values(case, [2, 64])), scales_of(case, [1, 2]))
    case.operator("DEQUANTIZE", [table], [case.output("float32")])
    yield case


def cases() -> Iterator[Case]:
    yield from batch_products()
    yield from other_products()
    yield from transposed_products()
    yield from int4_layers()
    yield from real_weights()
    yield from int4_lookups()
    yield from refused_encodings()
