"""Every operator in every type, named "OPERATOR type". TFLite decides which of them it has.

A case that it cannot run is stored without outputs. The manual's table is checked against these.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from flatbuffers import flexbuffers

from goldens.case import ALL_TYPES, Array, Case, Quant, Tensor, usual_quant
from goldens.families import (
    activation,
    argmax_pool,
    conv_3d,
    detection,
    logic,
    math_functions,
    normalize,
    recurrent,
    rope,
    sparse,
    suppression,
)
from goldens.families.reduce import saturated_sum
from goldens.oracle import DEFAULT, REFERENCE, first_outputs

TYPES = (*ALL_TYPES, "float16", "bool", "complex64")
IMAGE = (2, 4, 2, 4)
SAME, RELU6, INT32, INT64 = 0, 3, 2, 4  # The schema's numbers.
BIAS_TYPES = {"int8": "int32", "uint8": "int32", "int16": "int64"}
FIXED_OUTPUTS: dict[tuple[str, str], Quant | None] = {
    **activation.SIGMOID_OUTPUTS,
    **{("SOFTMAX", dtype): quant for dtype, quant in normalize.SOFTMAX_OUTPUTS.items()},
    **{("LOG_SOFTMAX", dtype): each for dtype, each in math_functions.LOG_SOFTMAX_OUTPUTS.items()},
    **{("L2_NORMALIZATION", dtype): quant for dtype, quant in normalize.L2_OUTPUTS.items()},
}


class Sample(Case):
    def __init__(self, op: str, dtype: str) -> None:
        super().__init__(f"{op} {dtype}", tolerance=1e-5)
        self.op, self.dtype = op, dtype

    def values(self, shape: Sequence[int], quant: Quant | None, signed: bool = True) -> Array:
        """Real magnitudes from 1 to 4, so that no divisor is zero and no integer overflows."""
        real = self.rng.uniform(1, 4, shape) * self.rng.choice([-1 if signed else 1, 1], shape)
        if quant:
            real = np.add(np.rint(np.divide(real, quant.scale)), quant.zero_point)
        if self.dtype == "complex64":
            real = real * np.exp(1j * self.rng.uniform(0, 6, shape))
        return np.asarray(real > 0 if self.dtype == "bool" else real).astype(self.dtype)

    def data(
        self, shape: Sequence[int] = IMAGE, scale: float = 0.05, signed: bool = True
    ) -> Tensor:
        quant = usual_quant(self.dtype, scale)
        return self.input(self.values(shape, quant, signed), quant)

    def result(self, rescales: bool = False) -> Tensor:
        usual = usual_quant(self.dtype, 0.13, 9) if rescales else usual_quant(self.dtype)
        return self.output(self.dtype, FIXED_OUTPUTS.get((self.op, self.dtype), usual))

    def apply(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], options: str = "", **fields: Any
    ) -> None:
        self.operator(self.op, inputs, outputs, f"{options}Options" if options else None, **fields)


def function(case: Sample, options: str = "", signed: bool = True, **fields: Any) -> None:
    case.apply([case.data(signed=signed)], [case.result(rescales=True)], options, **fields)


def pair(case: Sample, options: str = "", rescales: bool = True, **fields: Any) -> None:
    """Each input is broadcast along an axis."""
    inputs = [case.data([2, 1, 3, 5]), case.data([2, 1, 5], 0.04 if rescales else 0.05)]
    case.apply(inputs, [case.result(rescales)], options, **fields)


def mul(case: Sample) -> None:
    pair(case, "Mul", fusedActivationFunction=0 if case.dtype == "complex64" else RELU6)


def plain_pair(case: Sample, signed: bool = True, second: Sequence[int] = (2, 1, 5)) -> None:
    """Its integers have no scale."""
    inputs = [case.input(case.values(shape, None, signed)) for shape in ([2, 1, 3, 5], second)]
    case.apply(inputs, [case.output(case.dtype)])


def comparison(case: Sample) -> None:
    """The second input repeats a row of the first, so that some pairs are equal."""
    first = case.data([3, 5])
    case.apply([first, case.input(case.input_values[0][1:2], first.quant)], [case.output("bool")])


def select(case: Sample) -> None:
    inputs = [case.random_input([3, 5], "bool"), case.data([3, 5]), case.data([3, 5])]
    case.apply(inputs, [case.result()])


def fill(case: Sample) -> None:
    case.apply([case.integers([2, 3]), case.data([])], [case.result()])


def of_constants(case: Sample, *values: Any) -> None:
    inputs = [case.constant(np.asarray(value, case.dtype)) for value in values]
    case.apply(inputs, [case.output(case.dtype)])


def one_hot(case: Sample) -> None:
    inputs = [case.integers([2, 0]), case.integers(3), case.data([]), case.data([])]
    case.apply(inputs, [case.result()], "OneHot", axis=-1)


def embedding(case: Sample) -> None:
    case.apply([case.integers([2, 0]), case.data([3, 4])], [case.result()])


def update_slice(case: Sample) -> None:
    case.apply([case.data([3, 4]), case.data([2, 2]), case.integers([1, 1])], [case.result()])


def top_k(case: Sample) -> None:
    case.apply([case.data([3, 5]), case.integers(2)], [case.result(), case.output("int32")])


def rank_of(case: Sample) -> None:
    case.apply([case.data([2, 3])], [case.output("int32")])


def prelu(case: Sample) -> None:
    case.apply([case.data(), case.data([2, 1], 0.04)], [case.result(rescales=True)])


def moved(case: Sample, *constants: Any, options: str = "", count: int = 1, **fields: Any) -> None:
    inputs = [case.data(), *map(case.integers, constants)]
    case.apply(inputs, [case.result() for _ in range(count)], options, **fields)


def joined(case: Sample, options: str, **fields: Any) -> None:
    case.apply([case.data([2, 3]), case.data([2, 3])], [case.result()], options, axis=1, **fields)


def reduction(case: Sample, rescales: bool = False) -> None:
    # The reference's int8 SUM takes its bytes for uint8, so it is right only from 0 to 127.
    inputs = [case.data(signed=case.name != "SUM int8"), case.integers([2])]
    case.apply(inputs, [case.result(rescales)], "Reducer", keepDims=True)


def arg(case: Sample, options: str) -> None:
    inputs = [case.data(), case.integers(1)]
    case.apply(inputs, [case.output("int32")], options, outputType=INT32)


def layer_operands(case: Sample, shape: Sequence[int], channels: int) -> list[Tensor]:
    """The input, the filter and the bias."""
    data = case.data()
    if not data.quant:
        return [data, *(case.constant(case.values(each, None)) for each in (shape, [channels]))]
    quant = Quant(0.002, 120 if case.dtype == "uint8" else 0)
    weights = np.maximum(case.random(shape, case.dtype.replace("16", "8")), -127, dtype="int16")
    bias = case.rng.integers(-999, 999, channels).astype(BIAS_TYPES[case.dtype])
    return [
        data,
        case.constant(weights.astype(case.dtype.replace("16", "8")), quant),
        case.constant(bias, Quant(np.multiply(quant.scale, data.quant.scale))),
    ]


def layer(case: Sample, options: str, shape: Sequence[int], **fields: Any) -> None:
    case.apply(layer_operands(case, shape, 4), [case.result(rescales=True)], options, **fields)


def batch_matmul(case: Sample) -> None:
    inputs = [case.data([2, 3, 2]), case.data([2, 4], 0.04)]
    case.apply(inputs, [case.result(rescales=True)], "BatchMatMul")


def transpose_conv(case: Sample) -> None:
    data, weights, bias = layer_operands(case, [2, 2, 2, 4], 2)
    inputs = [case.integers([2, 8, 4, 2]), weights, data, bias]
    fields = {"padding": SAME, "strideH": 2, "strideW": 2}
    case.operator("TRANSPOSE_CONV", inputs, [case.result(True)], "TransposeConvOptions", **fields)


def transpose_bias(case: Sample) -> None:
    inputs = layer_operands(case, [2, 2, 2, 4], 2)
    output = case.result(rescales=True)
    case.custom_operator(case.op, inputs, [output], struct.pack("<3i", SAME + 1, 2, 2))


def instance_norm(case: Sample) -> None:
    case.identifier = b"CIR0"
    inputs = [case.data(), case.data([4]), case.data([4])]
    case.raw_operator(normalize.InstanceNormOptions.OPERATOR, inputs, [case.result()])


def detect(case: Sample) -> None:
    inputs = detection.operands(case, case.dtype, 4, 4)
    outputs = [case.output("float32") for _ in range(4)]
    case.custom_operator(case.op, inputs, outputs, bytes(flexbuffers.Dumps(detection.OPTIONS)))


def padv2(case: Sample) -> None:
    data = case.data([2, 3])
    value = case.constant(case.values([], data.quant), data.quant)
    case.apply([data, case.integers([[1, 0], [1, 2]]), value], [case.result()])


def split(case: Sample) -> None:
    case.apply(
        [case.integers(1), case.data()], [case.result(), case.result()], "Split", numSplits=2
    )


def to_float(case: Sample) -> None:
    case.apply([case.data()], [case.output("float32")])


def quantize(case: Sample) -> None:
    case.apply([case.random_input(IMAGE, "float32")], [case.result()])


def shape_of(case: Sample) -> None:
    case.apply([case.data()], [case.output("int64")], "Shape", outType=INT64)


def to_complex(case: Sample) -> None:
    case.apply([case.data([2, 4]), case.integers([2, 4])], [case.output("complex64")])


def same_shapes(case: Sample) -> None:
    case.apply([case.data([3, 5]), case.data([3, 5])], [case.result()])


def densify(case: Sample) -> None:
    value = sparse.pruned(case, [3, 5], case.dtype)
    quant = usual_quant(case.dtype)
    case.apply([sparse.sparse_constant(case, value, sparse.Format("dc"), quant)], [case.result()])


def suppress(case: Sample, *thresholds: float) -> None:
    boxes = suppression.random_boxes(case, 6).astype(case.dtype)
    suppression.add_suppression(case, boxes, case.values([6], None), 4, thresholds, fed=False)


def mediapipe_pool(case: Sample, inputs: int, outputs: int) -> None:
    operands = [case.data() for _ in range(inputs)], [case.result() for _ in range(outputs)]
    case.custom_operator(case.op, *operands, argmax_pool.record((2, 2), (2, 2)))


def scatter(case: Sample) -> None:
    updates = case.input(case.values([3, 2], None))
    inputs = [case.integers([[2], [0], [2]]), updates, case.integers([4, 2])]
    case.apply(inputs, [case.output(case.dtype)])


def sparse_to_dense(case: Sample) -> None:
    inputs = [case.integers([0, 2]), case.integers([4]), case.data([2]), case.data([])]
    case.apply(inputs, [case.result()], "SparseToDense")


def given(build: Callable[..., None], *arguments: Any, **fields: Any) -> Callable[[Sample], None]:
    return lambda case: build(case, *arguments, **fields)


WINDOW = {"padding": SAME, "strideH": 2, "strideW": 1}
POOL = {"options": "Pool2D", "filterHeight": 3, "filterWidth": 2, **WINDOW}
MARGINS = [[0, 0], [1, 2], [1, 0], [0, 0]]
BUILDERS: dict[str, Callable[[Sample], object]] = {
    "ABS": function,
    "ADD": given(pair, "Add", fusedActivationFunction=RELU6, potScaleInt16=False),
    "ADD_N": given(plain_pair, second=[2, 1, 3, 5]),
    "ARG_MAX": given(arg, "ArgMax"),
    "ARG_MIN": given(arg, "ArgMin"),
    "ATAN2": same_shapes,
    "AVERAGE_POOL_2D": given(moved, **POOL),
    "BATCH_MATMUL": batch_matmul,
    "BATCH_TO_SPACE_ND": given(moved, [2, 1], [[1, 0], [0, 0]]),
    "BROADCAST_ARGS": given(of_constants, [2, 1], [3]),
    "BROADCAST_TO": given(moved, [1, *IMAGE]),
    "CAST": to_float,
    "CEIL": function,
    "COMPLEX_ABS": to_float,
    "CONCATENATION": given(joined, "Concatenation"),
    "CONV_2D": given(layer, "Conv2D", [4, 2, 2, 4], **WINDOW),
    "CONV_3D": lambda case: conv_3d.add_forward(case, conv_3d.LAYERS["only_depth"], case.dtype),
    "CONV_3D_TRANSPOSE": lambda case: conv_3d.add_transposed(
        case, conv_3d.LAYERS["only_depth"], case.dtype
    ),
    "Convolution2DTransposeBias": transpose_bias,
    "COS": function,
    "CUMSUM": given(moved, 1, options="Cumsum"),
    "DENSIFY": densify,
    "DEPTH_TO_SPACE": given(moved, options="DepthToSpace", blockSize=2),
    "DEPTHWISE_CONV_2D": given(layer, "DepthwiseConv2D", [1, 3, 2, 4], depthMultiplier=1, **WINDOW),
    "DEQUANTIZE": to_float,
    "DIV": given(pair, "Div", fusedActivationFunction=RELU6),
    "DYNAMIC_UPDATE_SLICE": update_slice,
    "ELU": function,
    "EMBEDDING_LOOKUP": embedding,
    "EXP": function,
    "EXPAND_DIMS": given(moved, 1),
    "FILL": fill,
    "FLOOR": function,
    "FLOOR_DIV": plain_pair,
    "FLOOR_MOD": plain_pair,
    "FULLY_CONNECTED": given(layer, "FullyConnected", [4, 8]),
    "GATHER": given(moved, [3, 0], options="Gather", axis=1),
    "GATHER_ND": given(moved, [[1, 3], [0, 2]]),
    "GELU": given(function, "Gelu"),
    "HARD_SWISH": function,
    "IMAG": to_float,
    "INSTANCE_NORM": instance_norm,
    "L2_NORMALIZATION": given(function, "L2Norm"),
    "L2_POOL_2D": given(moved, fusedActivationFunction=RELU6, **POOL),
    "LEAKY_RELU": given(function, "LeakyRelu", alpha=0.2),
    "LOCAL_RESPONSE_NORMALIZATION": given(
        function, "LocalResponseNormalization", radius=4, bias=1, alpha=0.5, beta=0.75
    ),
    "LOG": given(function, signed=False),
    "LOG_SOFTMAX": function,
    "LOGICAL_AND": plain_pair,
    "LOGICAL_NOT": function,
    "LOGICAL_OR": plain_pair,
    "LOGISTIC": function,
    "MAX_POOL_2D": given(moved, **POOL),
    "MAXIMUM": given(pair, rescales=False),
    "MEAN": given(reduction, rescales=True),
    "MINIMUM": given(pair, rescales=False),
    "MIRROR_PAD": given(moved, MARGINS, options="MirrorPad"),
    "MUL": mul,
    "MaxPoolingWithArgmax2D": given(mediapipe_pool, 1, 2),
    "MaxUnpooling2D": given(mediapipe_pool, 2, 1),
    "NEG": function,
    "NON_MAX_SUPPRESSION_V4": given(suppress, 0.5, 0),
    "NON_MAX_SUPPRESSION_V5": given(suppress, 0.5, 0, 0.3),
    "ONE_HOT": one_hot,
    "PACK": given(joined, "Pack", valuesCount=2),
    "PAD": given(moved, MARGINS),
    "PADV2": padv2,
    "POW": given(plain_pair, signed=False),
    "PRELU": prelu,
    "QUANTIZE": quantize,
    "RANGE": given(of_constants, 1, 8, 2),
    "RANK": rank_of,
    "REAL": to_float,
    "REDUCE_ALL": reduction,
    "REDUCE_ANY": reduction,
    "REDUCE_MAX": reduction,
    "REDUCE_MIN": reduction,
    "REDUCE_PROD": given(reduction, rescales=True),
    "RELU": function,
    "RELU6": function,
    "RELU_0_TO_1": function,
    "RELU_N1_TO_1": function,
    "RESHAPE": given(moved, [4, -1]),
    "RESIZE_BILINEAR": given(moved, [3, 3], options="ResizeBilinear", halfPixelCenters=True),
    "RESIZE_NEAREST_NEIGHBOR": given(moved, [3, 3], options="ResizeNearestNeighbor"),
    "REVERSE_SEQUENCE": given(moved, [3, 4], options="ReverseSequence", seqDim=1),
    "REVERSE_V2": given(moved, [1]),
    "RFFT2D": to_complex,
    "RMS_NORM": lambda case: normalize.add_rms_norm(case, [2, 3, 4], 4, case.dtype),
    "ROPE": lambda case: rope.add_rope(case, [1, 2, 1, 4], [4], case.dtype),
    "ROUND": function,
    "RSQRT": given(function, signed=False),
    "SCATTER_ND": scatter,
    "SEGMENT_SUM": given(moved, [0, 0]),
    "SELECT": select,
    "SELECT_V2": select,
    "SHAPE": shape_of,
    "SIGN": function,
    "SIN": function,
    "SLICE": given(moved, [0, 1, 0, 1], [2, 2, -1, 2]),
    "SOFTMAX": given(function, "Softmax", beta=1),
    "SPACE_TO_BATCH_ND": given(moved, [2, 1], [[1, 1], [0, 0]]),
    "SPACE_TO_DEPTH": given(moved, options="SpaceToDepth", blockSize=2),
    "SPARSE_TO_DENSE": sparse_to_dense,
    "SPLIT": split,
    "SPLIT_V": given(moved, [1, -1], 3, options="SplitV", count=2, numSplits=2),
    "SQRT": given(function, signed=False),
    "SQUARE": function,
    "SQUARED_DIFFERENCE": pair,
    "SQUEEZE": given(moved, options="Squeeze"),
    "STRIDED_SLICE": given(moved, [0, 3], [2, 0], [1, -2], options="StridedSlice"),
    "SUB": given(pair, "Sub", fusedActivationFunction=RELU6, potScaleInt16=False),
    "SUM": lambda case: reduction(case, rescales=case.dtype != "int16"),
    "TANH": function,
    "TFLite_Detection_PostProcess": detect,
    "TILE": given(moved, [1, 1, 2, 1]),
    "TOPK_V2": top_k,
    "TRANSPOSE": given(moved, [0, 3, 1, 2]),
    "TRANSPOSE_CONV": transpose_conv,
    "UNPACK": given(moved, options="Unpack", count=2, num=2, axis=2),
    "UNSORTED_SEGMENT_MAX": given(moved, [1, 1], [2]),
    "UNSORTED_SEGMENT_MIN": given(moved, [1, 1], [2]),
    "UNSORTED_SEGMENT_PROD": given(moved, [1, 1], [2]),
    "UNSORTED_SEGMENT_SUM": given(moved, [1, 1], [2]),
    "WHERE": lambda case: case.apply(
        [case.constant(np.eye(2, dtype=case.dtype))], [case.output("int64")]
    ),
    "ZEROS_LIKE": moved,
    **dict.fromkeys(logic.COMPARISONS, comparison),
}


def cases() -> Iterator[Case]:
    for op in recurrent.OPERATORS:
        for dtype in TYPES:
            case = Sample(op, dtype)
            recurrent.add_sample(case, op, dtype)
            yield case
    for op, build in BUILDERS.items():
        for dtype in TYPES:
            case = Sample(op, dtype)
            build(case)
            resolvers = [REFERENCE, DEFAULT]
            if dtype == "bool" and op in ("REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "SUM"):
                resolvers = []  # No converter writes these, and Plumb refuses them.
            case.expected = first_outputs(case.model(), case.input_values, resolvers)
            if (op, dtype) == ("SUM", "int16"):
                case.expected = [saturated_sum(case.input_values[0], [2], keep=True)]
            yield case
