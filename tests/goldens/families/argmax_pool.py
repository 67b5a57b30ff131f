"""MediaPipe's MaxPoolingWithArgmax2D and MaxUnpooling2D.

TFLite has neither, so the expected values come from their definitions, which are written out here.
"""

import struct
from collections.abc import Iterator

import numpy as np

from goldens.arithmetic import RELU
from goldens.case import Array, Case

SAME, VALID = 1, 2  # As these operators number them.
Pair = tuple[int, int]


def record(size: Pair, stride: Pair, padding: int = SAME, activation: int = 0) -> bytes:
    return struct.pack("<6i16x", padding, *stride[::-1], *size[::-1], activation)


def leading_pads(full: Array, pooled: Array, size: Pair, stride: Pair) -> Array:
    return np.maximum((pooled - 1) * stride + size - full, 0) // 2  # type: ignore[no-any-return]


def pooled_with_positions(x: Array, size: Pair, stride: Pair, padding: int) -> list[Array]:
    full = np.array(x.shape[1:3])
    pooled = (full + stride - (size if padding == VALID else 1)) // stride
    top, left = leading_pads(full, pooled, size, stride)
    padded = np.pad(x, [(0, 0), (top, size[0]), (left, size[1]), (0, 0)], constant_values=-np.inf)
    taps = np.stack(
        [
            padded[:, y :: stride[0], z :: stride[1]][:, : pooled[0], : pooled[1]]
            for y, z in np.ndindex(size)
        ]
    )
    return [taps.max(0), taps.argmax(0).astype(np.float32) + np.float32(0.1)]


def unpooled(values: Array, positions: Array, size: Pair, stride: Pair) -> Array:
    pooled = np.array(values.shape[1:3])
    full = pooled * size
    pads = leading_pads(full, pooled, size, stride)
    result = np.zeros([len(values), *full, values.shape[3]], np.float32)
    for image, y, x, channel in np.ndindex(values.shape):
        tap = int(positions[image, y, x, channel])
        place = np.multiply((y, x), stride) - pads + divmod(tap, size[1])
        if 0 <= tap < size[0] * size[1] and np.all((place >= 0) & (place < full)):
            result[image, place[0], place[1], channel] = values[image, y, x, channel]
    return result


def pool(shape: list[int], size: Pair, stride: Pair, padding: int, activation: int = 0) -> Case:
    case = Case(f"MaxPoolingWithArgmax2D_{shape}_{size}_{stride}_{padding}")
    x = np.rint(case.random(shape, "float32"))  # So that windows have ties.
    outputs = [case.output("float32"), case.output("float32")]
    options = record(size, stride, padding, activation)
    case.custom_operator("MaxPoolingWithArgmax2D", [case.input(x)], outputs, options)
    values, positions = pooled_with_positions(x, size, stride, padding)
    case.expected = [np.maximum(values, 0) if activation else values, positions]
    return case


def unpool(
    shape: list[int], size: Pair, stride: Pair, options: bytes = b"", refusal: str = ""
) -> Case:
    """Some of the positions lie outside the window."""
    case = Case(f"MaxUnpooling2D_{shape}_{size}_{stride}_{refusal}", refusal=refusal)
    values = case.random(shape, "float32")
    positions = (case.rng.integers(-2, size[0] * size[1] + 1, shape) + 0.1).astype(np.float32)
    positions[positions < 0] = -2
    inputs = [case.input(values), case.input(positions)]
    case.custom_operator(
        "MaxUnpooling2D", inputs, [case.output("float32")], options or record(size, stride)
    )
    if not refusal:
        case.expected = [unpooled(values, positions, size, stride)]
    return case


def cases() -> Iterator[Case]:
    yield pool([2, 6, 4, 19], (2, 2), (2, 2), SAME)
    yield pool([1, 5, 7, 3], (3, 2), (2, 3), SAME, RELU)
    yield pool([1, 7, 6, 8], (3, 4), (1, 1), SAME)
    yield pool([1, 7, 5, 2], (2, 3), (3, 1), VALID)
    yield unpool([2, 3, 2, 19], (2, 2), (2, 2))
    yield unpool([1, 4, 3, 3], (3, 2), (3, 2))
    yield unpool([1, 4, 3, 9], (3, 3), (2, 1))
    yield unpool([1, 4, 5, 2], (2, 2), (3, 4))
    square = (2, 2)
    yield unpool([1, 1, 1, 1], square, (0, 2), refusal="stride is 0")
    yield unpool([1, 1, 1, 1], square, square, b"\1\0\0\0", "only 4 bytes")
    yield unpool([1, 1, 1, 1], square, square, record(square, square, 0), "unknown padding 0")
    yield unpool(
        [1, 1, 1, 1], square, square, record(square, square, SAME, RELU), "fused activation"
    )
