"""The LSTMs, the RNNs, GRU and SVDF, each over several runs that share their state."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import flatbuffers
import numpy as np

from goldens import arithmetic
from goldens.case import QUANTIZED, Array, Case, Quant, Tensor
from goldens.oracle import micro_runs, reference_runs

NONE, RELU, RELU_N1_TO_1, RELU6, TANH, SIGN_BIT = range(6)  # The schema's numbers.
LOOSE = 1e-5
# A last bit may move a value to the next of a dynamic-range layer's 255 steps.
DYNAMIC_RANGE = 2e-2
SUM_TYPES = {"int8": "int32", "uint8": "int32", "int16": "int64"}
Operands = list[Tensor | None]


@dataclasses.dataclass(frozen=True)
class Layer:
    """Describes a layer of any kind. `options` are fields of its options table."""

    op: str
    dtype: str = "float32"
    dynamic_range: bool = False
    images: int = 2
    steps: int = 3
    depth: int = 5
    units: int = 9
    activation: int = TANH
    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    # An LSTM's.
    cifg: bool = False
    peepholes: bool = False
    layer_norm: bool = False
    projection: int = 0  # Its number of outputs.
    diagonal: bool = False
    cell_exponent: int = -11
    intermediates: bool = True  # tflite-micro does without them.
    # A bidirectional layer's: "", "linked" with weights of its own, or "backward" without.
    auxiliary: str = ""
    # SVDF's.
    rank: int = 1
    memory: int = 8
    narrow_state: bool = False
    bias: bool = True

    def name(self) -> str:
        usual = Layer(self.op)
        unusual = {key: each for key, each in vars(self).items() if each != getattr(usual, key)}
        settings = {**unusual.pop("options", {}), **unusual}
        return "_".join([self.op, *(f"{key}={value}" for key, value in settings.items())])

    def shape(self, values: int) -> list[int]:
        if "SEQUENCE" not in self.op:
            return [self.images, values]
        outer = [self.images, self.steps]
        return [*(outer[::-1] if self.options.get("timeMajor") else outer), values]

    def is_standard_integer_lstm(self) -> bool:
        has_variant = self.cifg or self.peepholes or self.layer_norm or self.projection
        is_sequence = self.op == "UNIDIRECTIONAL_SEQUENCE_LSTM"
        return is_sequence and self.dtype in ("int8", "int16") and not has_variant


def scale_of(tensor: Tensor | None) -> float:
    return float(np.float32(np.asarray(tensor.quant.scale))) if tensor and tensor.quant else 1


class Builder:
    """Adds a layer to a case, with scales at which few of its values saturate."""

    def __init__(self, case: Case, layer: Layer) -> None:
        self.case, self.layer = case, layer
        self.table: Any = None
        self.is_quantized = layer.dtype in QUANTIZED
        self.input = self.sequence(layer.depth)

    def build(self) -> Any:
        """Returns the operator's table."""
        op = self.layer.op
        (self.lstm if "LSTM" in op else self.rnn if "RNN" in op else self.svdf)()
        return self.table

    def quant(self, reach: float, dtype: str = "") -> Quant | None:
        """For values of about `reach` in magnitude."""
        dtype = dtype or self.layer.dtype
        scale = reach * self.case.rng.uniform(0.8, 1.2) / (32768 if dtype == "int16" else 128)
        offset = int(self.case.rng.integers(-20, 20))
        zero_point = {"int8": offset, "uint8": 128 + offset, "int16": 0}.get(dtype)
        return None if zero_point is None else Quant(scale, zero_point)

    def sequence(self, depth: int) -> Tensor:
        values = self.case.random(self.layer.shape(depth), self.layer.dtype)
        return self.case.input(values, self.quant(4))

    def constant(self, shape: Sequence[int], reach: float, dtype: str, scale: float = 0) -> Tensor:
        """An integer one fills its type, unless it is given a scale."""
        real = self.case.rng.uniform(-reach, reach, shape)
        if dtype not in ("int8", "int16") and not scale:
            return self.case.constant(real.astype(dtype))
        scale = scale or reach * self.case.rng.uniform(1, 1.5) / np.iinfo(dtype).max
        return self.case.constant(np.rint(real / scale).astype(dtype), Quant(scale))

    def weights(self, *shape: int) -> Tensor:
        is_8bit = self.is_quantized or self.layer.dynamic_range
        return self.constant(shape, shape[-1] ** -0.5, "int8" if is_8bit else self.layer.dtype)

    def bias(self, size: int, scale: float) -> Tensor:
        if not self.is_quantized:
            return self.constant([size], 1, self.layer.dtype)
        return self.constant([size], 1, SUM_TYPES[self.layer.dtype], scale)

    def add(self, inputs: Operands, outputs: Sequence[Tensor], table: str, **more: Any) -> None:
        layer = self.layer
        fields = {"fusedActivationFunction": layer.activation, **layer.options, **more}
        if "BIDIRECTIONAL" in layer.op:
            fields.setdefault("timeMajor", False)
        self.table = self.case.operator(layer.op, inputs, outputs, f"{table}Options", **fields)

    def auxiliary(self) -> Tensor | None:
        return self.sequence(self.layer.depth) if self.layer.auxiliary else None

    def bidirectional_outputs(self) -> list[Tensor]:
        count = 1 if self.layer.options.get("mergeOutputs") else 2
        return [self.case.output(self.layer.dtype, self.quant(1)) for _ in range(count)]

    def rnn_direction(self, units: int) -> Operands:
        layer = self.layer
        weights = [self.weights(units, layer.depth), self.weights(units, units)]
        state = self.case.variable([layer.images, units], layer.dtype, self.quant(1))
        return [*weights, self.bias(units, 1e-3), state]

    def rnn(self) -> None:
        layer = self.layer
        inputs = [self.input, *self.rnn_direction(layer.units)]
        if layer.op != "BIDIRECTIONAL_SEQUENCE_RNN":
            output = self.case.output(layer.dtype, self.quant(1))
            self.add(inputs, [output], "RNN" if layer.op == "RNN" else "SequenceRNN")
            return
        inputs += [*self.rnn_direction(layer.units + 1), self.auxiliary()]
        for units in (layer.units, layer.units + 1):
            inputs.append(self.weights(units, layer.depth) if layer.auxiliary == "linked" else None)
        self.add(inputs, self.bidirectional_outputs(), "BidirectionalSequenceRNN")

    def by_gate(self, make: Callable[[int], Tensor], present: bool = True) -> Operands:
        """For the input, forget, candidate and output gates."""
        return [make(k) if present and not (k == 0 and self.layer.cifg) else None for k in range(4)]

    def lstm_weights(self, result: Quant | None) -> tuple[Operands, Operands]:
        """Inputs 1 to 17, and the layer norm's weights. `result` is the cell's result's."""
        layer, units = self.layer, self.layer.units
        outputs = layer.projection or units
        vector_type = "int16" if self.is_quantized else layer.dtype
        matrices = self.by_gate(lambda _: self.weights(units, layer.depth))
        if layer.diagonal:
            recurrent = self.by_gate(lambda _: self.constant([units], 1, "float32"))
        else:
            recurrent = self.by_gate(lambda _: self.weights(units, outputs))
        peephole_type = "int8" if layer.dynamic_range else vector_type
        peepholes = self.by_gate(
            lambda _: self.constant([units], 1, peephole_type), layer.peepholes
        )
        gains = self.by_gate(lambda _: self.constant([units], 1, vector_type), layer.layer_norm)

        def bias(k: int) -> Tensor:
            if layer.layer_norm:
                return self.bias(units, scale_of(gains[k]) / 1024)
            return self.bias(units, scale_of(self.input) * scale_of(matrices[k]))

        projection: Operands = [None, None]
        if layer.projection:
            projection[0] = self.weights(outputs, units)
            sum_scale = scale_of(projection[0]) * float(np.asarray(result.scale if result else 1))
            projection[1] = self.bias(outputs, sum_scale) if layer.bias else None
        del peepholes[2]
        return [*matrices, *recurrent, *peepholes, *self.by_gate(bias), *projection], gains

    def lstm_states(self, hidden: Quant | None) -> Operands:
        layer = self.layer
        cell = ("int16", Quant(2.0**layer.cell_exponent)) if hidden else (layer.dtype, None)
        return [
            self.case.variable(
                [layer.images, layer.projection or layer.units], layer.dtype, hidden
            ),
            self.case.variable([layer.images, layer.units], *cell),
        ]

    def lstm(self) -> None:
        layer = self.layer
        hidden = self.quant(1)
        if layer.op == "BIDIRECTIONAL_SEQUENCE_LSTM":
            inputs = [self.input, *self.lstm_weights(hidden)[0], *self.lstm_weights(hidden)[0]]
            inputs += [*self.lstm_states(hidden), *self.lstm_states(hidden), self.auxiliary()]
            for _ in range(2):
                inputs += self.by_gate(
                    lambda _: self.weights(layer.units, layer.depth), layer.auxiliary == "linked"
                )
            self.add(inputs, self.bidirectional_outputs(), "BidirectionalSequenceLSTM")
            return
        result = self.quant(1) if layer.projection else hidden
        weights, gains = self.lstm_weights(result)
        inputs = [self.input, *weights, *self.lstm_states(hidden), *gains]
        output = self.case.output(layer.dtype, hidden, layer.shape(layer.projection or layer.units))
        self.add(inputs, [output], "LSTM" if layer.op == "LSTM" else "UnidirectionalSequenceLSTM")
        if self.is_quantized and layer.intermediates:
            # Without layer norm, converters give the gates' sums no scale.
            sums = [self.quant(8, "int16") if layer.layer_norm else None for _ in range(4)]
            tensors = [self.case.tensor("int16", each, [0]) for each in sums]
            tensors.append(self.case.tensor(layer.dtype, result, [0]))
            self.table.intermediates = [each.index for each in tensors]

    def svdf(self) -> None:
        layer = self.layer
        features = layer.units * layer.rank
        state_type = "int16" if self.is_quantized and not layer.narrow_state else layer.dtype
        time_type = "int8" if layer.dynamic_range else state_type
        # The products of two whole int16s would overflow.
        time_scale = 1e-3 if time_type == "int16" else 0
        time = self.constant([features, layer.memory], 0.5, time_type, time_scale)
        state_shape = [layer.images, features * layer.memory]
        # tflite-micro wraps an int8 state that saturates, so that one has room to spare.
        reach = 8 if layer.narrow_state else 3
        state = self.case.variable(state_shape, state_type, self.quant(reach, state_type))
        bias = self.bias(layer.units, scale_of(state) * scale_of(time)) if layer.bias else None
        inputs = [self.input, self.weights(features, layer.depth), time, bias, state]
        output = self.case.output(layer.dtype, self.quant(4), layer.shape(layer.units))
        self.add(inputs, [output], "SVDF", rank=layer.rank)


def expect_runs(case: Case, layer: Layer, count: int) -> Case:
    later = [[case.random(x.shape, x.dtype) for x in case.input_values] for _ in range(count - 1)]
    # TFLite lacks SVDF with an int8 state.
    engine = (
        micro_runs if layer.is_standard_integer_lstm() or layer.narrow_state else reference_runs
    )
    case.expected, *outputs = engine(case.model(), [case.input_values, *later])
    case.later_runs = list(zip(later, outputs, strict=True))
    return case


def layer_case(layer: Layer, number: int = 0) -> Case:
    case = Case(f"{layer.name()}_{number}", DYNAMIC_RANGE if layer.dynamic_range else LOOSE)
    Builder(case, layer).build()
    # SVDF must run until its first values have left the state.
    return expect_runs(case, layer, layer.memory + 2 if layer.op == "SVDF" else 3)


def refused(
    layer: Layer, refusal: str, *, at: int = 0, remove: bool = False, **fields: Any
) -> Case:
    """Removes the input at `at`, or sets fields of its tensor or of its quantization."""
    case = Case(f"{layer.op}_refused: {refusal}", refusal=refusal)
    table = Builder(case, layer).build()
    tensor = case.stored_tensor(table.inputs[at])
    for name, value in fields.items():
        setattr(tensor if hasattr(tensor, name) else tensor.quantization, name, value)
    if remove:
        table.inputs[at] = -1
    return case


class GruOptions:
    """Circle's table, in the form of the generated schema's classes."""

    TAG, OPERATOR = 251, -5

    def __init__(self, return_sequences: bool, time_major: bool) -> None:
        self.return_sequences, self.time_major = return_sequences, time_major

    def Pack(self, builder: flatbuffers.Builder) -> int:
        builder.StartObject(3)
        builder.PrependBoolSlot(1, self.return_sequences, False)
        builder.PrependBoolSlot(2, self.time_major, False)
        return int(builder.EndObject())


def gru_states(steps: Array, weights: Sequence[Array], state: Array) -> Array:
    """The formula of ONE's interpreter in float64, for a time-major sequence."""
    matrix, bias, recurrent_matrix, recurrent_bias = (each.astype(np.float64) for each in weights)
    states = [state]
    for step in steps:
        x = np.split(step @ matrix.T + bias, 3, axis=1)
        r = np.split(states[-1] @ recurrent_matrix.T + recurrent_bias, 3, axis=1)
        update, reset = (1 / (1 + np.exp(-x[k] - r[k])) for k in range(2))
        states.append(update * states[-1] + (1 - update) * np.tanh(x[2] + reset * r[2]))
    return np.array(states[1:], np.float32)


def add_gru(
    case: Case, layer: Layer, keeps_steps: bool = False, stated: Sequence[int] = ()
) -> None:
    """A batch of one lies as in ONE's files, which is time-major whatever the options say."""
    case.identifier = b"CIR0"
    says_time_major = bool(layer.options.get("timeMajor"))
    order = (0, 1, 2) if says_time_major or layer.images == 1 else (1, 0, 2)
    steps = case.random([layer.steps, layer.images, layer.depth], layer.dtype)
    terms = 3 * layer.units
    shapes = [[terms, layer.depth], [terms], [terms, layer.units], [terms]]
    weights = [
        case.random(shape, "float32") / 8 * (layer.bias or len(shape) == 2) for shape in shapes
    ]
    state = case.random([layer.images, layer.units], "float32") / 4
    constants = [case.constant(each) if each.any() else None for each in weights]
    inputs = [case.input(steps.transpose(order).copy()), *constants, case.constant(state)]
    table = case.raw_operator(GruOptions.OPERATOR, inputs, [case.output(layer.dtype, None, stated)])
    table.builtinOptionsType = GruOptions.TAG
    table.builtinOptions = GruOptions(keeps_steps, says_time_major)
    if layer.dtype == "float32":
        states = gru_states(steps, weights, state)
        last = states[-1].reshape(stated or state.shape)
        case.expected = [states.transpose(order).copy() if keeps_steps else last]


def gru(layer: Layer, keeps_steps: bool = False, stated: Sequence[int] = ()) -> Case:
    case = Case(f"{layer.name()}_{keeps_steps}_{stated}", LOOSE)
    add_gru(case, layer, keeps_steps, stated)
    return case


SEQUENCE_LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
TIME_MAJOR = {"timeMajor": True}
ASYMMETRIC = {"asymmetricQuantizeInputs": True}
CLIPS = {"cellClip": 0.6, "projClip": 0.3}
VARIANTS: list[dict[str, Any]] = [
    {"cifg": True},
    {"peepholes": True, "options": TIME_MAJOR},
    {"layer_norm": True, "units": 17},
    {"projection": 4, "bias": False},
    {"cifg": True, "peepholes": True, "layer_norm": True, "projection": 9, "options": CLIPS},
]


def float_layers(dynamic_range: bool) -> Iterator[Layer]:
    def layer(op: str, **settings: Any) -> Layer:
        return Layer(op, dynamic_range=dynamic_range, **settings)

    for settings in [{}, {"steps": 1, "options": ASYMMETRIC}, {"diagonal": True}, *VARIANTS]:
        yield layer(SEQUENCE_LSTM, **settings)
    yield layer("LSTM", peepholes=True, projection=4, options=CLIPS | ASYMMETRIC)
    # TFLite's bidirectional layers are wrong in some other combinations, which the manual lists.
    one_step = {"units": 3, "steps": 1}
    for op in ("BIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_RNN"):
        images = 1 if "LSTM" in op else 2
        yield layer(op, images=images, units=4, options={"mergeOutputs": True})
        yield layer(op, **one_step, options={"mergeOutputs": True} | TIME_MAJOR | ASYMMETRIC)
        yield layer(op, images=images, units=3, auxiliary="linked", options=ASYMMETRIC)
        size = one_step if dynamic_range and "RNN" in op else {"units": 3}
        yield layer(op, **size, auxiliary="backward", options=TIME_MAJOR | ASYMMETRIC)
    yield layer(
        "BIDIRECTIONAL_SEQUENCE_LSTM", cifg=True, peepholes=True, projection=4, options=TIME_MAJOR
    )
    yield layer("RNN", activation=RELU, options=ASYMMETRIC)
    yield layer("UNIDIRECTIONAL_SEQUENCE_RNN", options=TIME_MAJOR)
    yield layer("SVDF", activation=RELU, options=ASYMMETRIC)
    yield layer("SVDF", activation=NONE, rank=3, memory=3, bias=False)


def integer_layers() -> Iterator[Layer]:
    for dtype in ("int8", "int16"):
        yield Layer(SEQUENCE_LSTM, dtype, units=19, steps=6, cell_exponent=-12)
        yield Layer(SEQUENCE_LSTM, dtype, cell_exponent=-15, options=TIME_MAJOR)
        yield Layer(SEQUENCE_LSTM, dtype, steps=1, cell_exponent=-9, options={"cellClip": 0.6})
    for exponent, settings in zip((-9, -11, -12, -15, -13), VARIANTS, strict=True):
        yield Layer(SEQUENCE_LSTM, "int8", cell_exponent=exponent, **settings)
    yield Layer("LSTM", "int8", cell_exponent=-10)
    for narrow_state in (False, True):
        yield Layer("SVDF", "int8", activation=RELU, narrow_state=narrow_state)
        yield Layer("SVDF", "int8", activation=RELU, narrow_state=narrow_state, rank=2, memory=1)
    yield Layer("SVDF", "int8", activation=RELU, memory=5, bias=False)


def refusals() -> Iterator[Case]:
    lstm, int8_lstm = Layer(SEQUENCE_LSTM, units=2), Layer(SEQUENCE_LSTM, "int8", units=2)
    yield refused(lstm, "has the shape 5x2, not 2x5", at=3, shape=[5, 2])
    yield refused(lstm, "a batch of 2 needs 2x2", at=19, shape=[1, 2])
    yield refused(lstm, "input 14 (bias) is missing", at=14, remove=True)
    yield refused(lstm, "not the others that belong with it", at=1, remove=True)
    yield refused(dataclasses.replace(lstm, projection=3), "but no projection", at=16, remove=True)
    yield refused(dataclasses.replace(lstm, options={"cellClip": -1}), "clips is negative")
    yield refused(Layer("LSTM", units=2, options={"kernelType": 1}), "basic kind")
    yield refused(int8_lstm, "not a power of two", at=19, scale=[0.001])
    yield refused(int8_lstm, "has a zero point", at=2, zeroPoint=[3])
    yield refused(int8_lstm, "the scale of its sums", at=13, scale=[0.5])
    yield refused(int8_lstm, "differ in scale or zero point", at=18, scale=[0.5])
    yield refused(dataclasses.replace(int8_lstm, activation=RELU), "must be TANH")
    yield refused(Layer(SEQUENCE_LSTM, "int16", units=2, cifg=True), "takes no coupled gates")
    linked = Layer("BIDIRECTIONAL_SEQUENCE_RNN", units=2, auxiliary="linked")
    yield refused(linked, "only one of its directions", at=11, remove=True)
    yield refused(linked, "(auxiliary input) is missing", at=9, remove=True)
    yield refused(Layer("SVDF", units=1, rank=2), "does not divide", at=2, shape=[1, 16])


OPERATORS = (
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    "BIDIRECTIONAL_SEQUENCE_RNN",
    "GRU",
    "LSTM",
    "RNN",
    "SVDF",
    SEQUENCE_LSTM,
    "UNIDIRECTIONAL_SEQUENCE_RNN",
)


def add_sample(case: Case, op: str, dtype: str) -> None:
    """For the table of types. TFLite aborts on some that it lacks, so it is given only its own."""
    activation = RELU if op == "SVDF" else TANH
    layer = Layer(
        op,
        dtype,
        depth=3,
        units=4,
        activation=activation,
        bias=op != "SVDF",
        intermediates=op == "LSTM",
    )
    if op == "GRU":
        add_gru(case, layer)
    else:
        Builder(case, layer).build()
    has_int8 = op in ("LSTM", "SVDF", SEQUENCE_LSTM)
    is_in_tflite = op != "GRU" and (dtype == "float32" or (dtype == "int8" and has_int8))
    case.expected = expect_runs(case, layer, 1).expected if is_in_tflite else []


def cases() -> Iterator[Case]:
    for dynamic_range in (False, True):
        yield from map(layer_case, float_layers(dynamic_range))
    for activation in (RELU, RELU_N1_TO_1, RELU6):
        yield layer_case(Layer(SEQUENCE_LSTM, activation=activation, depth=2, steps=2))
    for activation in (NONE, SIGN_BIT):
        yield layer_case(Layer("UNIDIRECTIONAL_SEQUENCE_RNN", activation=activation))
    for number in arithmetic.ROUNDS[2:]:
        yield from (layer_case(layer, number) for layer in integer_layers())
    yield gru(Layer("GRU", images=1, bias=False))
    yield gru(Layer("GRU", images=1, steps=1), stated=[1, 1, 9])
    yield gru(Layer("GRU", images=3), keeps_steps=True)
    yield gru(Layer("GRU", units=3, options=TIME_MAJOR), keeps_steps=True)
    yield from refusals()
