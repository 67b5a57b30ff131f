"""CONV_3D and CONV_3D_TRANSPOSE."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from goldens.arithmetic import LOOSE, RELU
from goldens.case import Case, Tensor

SAME, VALID = 0, 1


@dataclasses.dataclass(frozen=True)
class Layer:
    """Each triple is a depth, a height and a width. `size` is that of the larger side."""

    size: tuple[int, ...]
    filter: tuple[int, ...]
    stride: tuple[int, ...] = (1, 1, 1)
    dilation: tuple[int, ...] = (1, 1, 1)
    padding: int = SAME
    activation: int = 0
    has_bias: bool = True

    def strided_size(self) -> list[int]:
        extent = (np.subtract(self.filter, 1) * self.dilation + 1) if self.padding == VALID else 1
        return list((np.add(self.size, self.stride) - extent) // self.stride)

    def add_to(self, case: Case, name: str, inputs: list[Tensor], channels: int) -> None:
        dtype = inputs[-1].dtype
        bias = [case.constant(case.random([channels], dtype))] if self.has_bias else []
        case.operator(
            name,
            inputs + bias,
            [case.output_like(inputs[-1])],
            "Conv3DOptions",
            padding=self.padding,
            fusedActivationFunction=self.activation,
            **{f"stride{axis}": n for axis, n in zip("DHW", self.stride, strict=True)},
            **{f"dilation{axis}Factor": n for axis, n in zip("DHW", self.dilation, strict=True)},
        )


def add_forward(case: Case, layer: Layer, dtype: str = "float32") -> Case:
    weights = case.constant(case.random([*layer.filter, 3, 2], dtype))
    layer.add_to(case, "CONV_3D", [case.random_input([2, *layer.size, 3], dtype), weights], 2)
    return case


def add_transposed(case: Case, layer: Layer, dtype: str = "float32", extra_depth: int = 0) -> Case:
    shape = case.integers([2, layer.size[0] + extra_depth, *layer.size[1:], 3])
    weights = case.constant(case.random([*layer.filter, 3, 2], dtype))
    data = case.random_input([2, *layer.strided_size(), 2], dtype)
    layer.add_to(case, "CONV_3D_TRANSPOSE", [shape, weights, data], 3)
    return case


LAYERS = {
    "same": Layer((4, 3, 4), (3, 3, 3)),
    "valid": Layer((5, 4, 3), (3, 2, 2), padding=VALID, has_bias=False),
    "strided": Layer((6, 5, 4), (3, 3, 2), (2, 2, 2), activation=RELU),
    "strided_valid": Layer((8, 4, 5), (4, 2, 3), (3, 1, 2), padding=VALID),
    "one_plane": Layer((3, 3, 3), (1, 2, 2)),
    "skipped_planes": Layer((7, 2, 3), (1, 1, 2), (3, 1, 1), activation=RELU),
    "only_depth": Layer((6, 2, 2), (4, 1, 1)),
    "dilated": Layer((6, 5, 4), (3, 2, 2), dilation=(2, 3, 2)),
    "dilated_strided": Layer((7, 5, 3), (2, 2, 2), (2, 2, 1), (2, 3, 1), VALID),
    "deeper_than_input": Layer((2, 2, 2), (7, 1, 1)),
}


def cases() -> Iterator[Case]:
    for name, layer in LAYERS.items():
        yield add_forward(Case(f"CONV_3D_{name}", LOOSE), layer)
        yield add_transposed(Case(f"CONV_3D_TRANSPOSE_{name}", LOOSE), layer)
    case = Case("CONV_3D_shallow", refusal="with its depth as a height, the output is empty")
    yield add_forward(case, Layer((2, 2, 2), (3, 1, 1), padding=VALID))
    case = Case("CONV_3D_TRANSPOSE_wrong_shape", refusal="do not make an output of shape")
    yield add_transposed(case, LAYERS["same"], extra_depth=1)
    case = Case("CONV_3D_TRANSPOSE_wide_dilation", refusal="by more than 8")
    yield add_transposed(case, Layer((1, 2, 2), (1, 2, 2), dilation=(1, 9, 1)))
    case = Case("CONV_3D_TRANSPOSE_long_stride", refusal="stride in depth is above 64")
    yield add_transposed(case, Layer((70, 1, 1), (1, 1, 1), (65, 1, 1)))
