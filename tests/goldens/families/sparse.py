"""Sparse constants, with DENSIFY and without."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

from goldens.arithmetic import LOOSE
from goldens.case import Array, Case, Quant, Tensor


@dataclasses.dataclass(frozen=True)
class Format:
    """`levels` has a letter for each level in order: d for dense, and c for compressed."""

    levels: str
    order: Sequence[int] = ()
    blocks: tuple[tuple[int, int], ...] = ()  # An axis, and the size of its blocks.
    index_type: str = "Int32"

    def level_axes(self) -> list[int]:
        return list(self.order or range(len(self.levels)))

    def arrange(self, value: Array) -> Array:
        """Gives the array an axis for each level."""
        for axis, size in self.blocks:
            cut = value.reshape(*value.shape[:axis], -1, size, *value.shape[axis + 1 :])
            value = np.moveaxis(cut, axis + 1, -1)
        return value.transpose(self.level_axes())

    def index_list(self, values: Sequence[int]) -> tuple[int, Any]:
        table = getattr(schema, f"{self.index_type}VectorT")()
        table.values = list(values)
        return getattr(schema.SparseIndexVector, f"{self.index_type}Vector"), table


def sparse_constant(case: Case, value: Array, form: Format, quant: Quant | None = None) -> Tensor:
    sparsity = schema.SparsityParametersT()
    sparsity.traversalOrder = form.level_axes()
    sparsity.blockMap = [axis for axis, _ in form.blocks]
    sparsity.dimMetadata = []
    nodes = form.arrange(value)[np.newaxis]
    for letter in form.levels:
        level = schema.DimensionMetadataT()
        kept = np.ones(nodes.shape[:2], bool)
        if letter == "d":
            level.denseSize = nodes.shape[1]
        else:
            kept = nodes.any(axis=tuple(range(2, nodes.ndim)))
            level.format = schema.DimensionType.SPARSE_CSR
            level.arraySegmentsType, level.arraySegments = form.index_list(
                [0, *np.cumsum(kept.sum(1))]
            )
            level.arrayIndicesType, level.arrayIndices = form.index_list(list(np.nonzero(kept)[1]))
        sparsity.dimMetadata.append(level)
        nodes = nodes[kept]
    tensor = case.constant(nodes, quant)
    case.stored_tensor(tensor.index).shape = list(value.shape)
    case.stored_tensor(tensor.index).sparsity = sparsity
    return tensor


def pruned(case: Case, shape: Sequence[int], dtype: str, run: int = 1) -> Array:
    """Most runs of so many elements are zero."""
    kept = np.repeat(case.rng.random([*shape[:-1], shape[-1] // run]) < 0.3, run, -1)
    return np.where(kept, case.random(shape, dtype), 0).astype(dtype)


def densify(name: str, shape: list[int], form: Format, dtype: str = "float32") -> Case:
    case = Case(f"DENSIFY_{name}_{dtype}")
    tensor = sparse_constant(case, pruned(case, shape, dtype), form)
    case.operator("DENSIFY", [tensor], [case.output(dtype)])
    return case


def dense_layer(name: str, form: Format, dtype: str, run: int) -> Case:
    """Reads its weights without DENSIFY."""
    case = Case(f"FULLY_CONNECTED_{name}_{dtype}", LOOSE)
    is_float = dtype == "float32"
    data = case.random_input([2, 64], dtype)
    weights = pruned(case, [8, 64], dtype, run)
    inputs = [
        data,
        sparse_constant(
            case, weights if is_float else weights // 2, form, None if is_float else Quant(0.004)
        ),
        case.constant(case.random([8], dtype))
        if is_float
        else case.constant(np.arange(8, dtype="int32"), Quant(0.0002)),
    ]
    case.operator("FULLY_CONNECTED", inputs, [case.output_like(data)], "FullyConnectedOptions")
    return case


def damaged(refusal: str, damage: Callable[[Any], None]) -> Case:
    """A 2x4 matrix in blocks of 1x2, whose rows have the blocks [1] and [0, 1]."""
    case = Case(f"DENSIFY_damaged_{refusal}", refusal=refusal)
    value = np.array([[0, 0, 1, 2], [3, 4, 5, 6]], "float32")
    tensor = sparse_constant(case, value, Format("dcd", blocks=((1, 2),)))
    damage(case.stored_tensor(tensor.index))
    case.operator("DENSIFY", [tensor], [case.output("float32")])
    return case


def setting(path: Callable[[Any], Any], field: str, value: Any) -> Callable[[Any], None]:
    return lambda table: setattr(path(table), field, value)


def refusals() -> Iterator[Case]:
    def whole(table: Any) -> Any:
        return table.sparsity

    def level(number: int, part: str = "") -> Callable[[Any], Any]:
        return lambda table: getattr(each := table.sparsity.dimMetadata[number], part, each)

    yield damaged("one level for each axis", setting(whole, "blockMap", []))
    yield damaged("no level for axis 2", setting(whole, "traversalOrder", [0, 1, 1]))
    yield damaged("do not divide axis 2", setting(whole, "blockMap", [2]))
    yield damaged("blocks of 3 do not divide", setting(level(2), "denseSize", 3))
    yield damaged("3 positions for an axis of 2", setting(level(0), "denseSize", 3))
    yield damaged("does not know", setting(level(1), "format", 2))
    for number, segments in enumerate(([0, 3], [1, 1, 3], [0, 4, 3], [0, 1, 2])):
        case = damaged("the segments of", setting(level(1, "arraySegments"), "values", segments))
        case.name += f"_{number}"
        yield case
    yield damaged(
        "compressed level has 3 positions", setting(level(1, "arraySegments"), "values", [0, 0, 3])
    )
    yield damaged("the position 2", setting(level(1, "arrayIndices"), "values", [1, 0, 2]))
    yield damaged("the position -1", setting(level(1, "arrayIndices"), "values", [-1, 0, 1]))
    yield damaged("6 sparse values need 12", setting(lambda table: table, "type", 1))
    yield damaged("expand to more than", setting(lambda table: table, "shape", [2, 2**27]))


def cases() -> Iterator[Case]:
    for dtype, index_type in (("float32", "Int32"), ("float16", "Uint8"), ("int8", "Uint16")):
        yield densify("rows", [6, 1, 1, 9], Format("dddc", index_type=index_type), dtype)
    yield densify("dense", [3, 4], Format("dd"))
    yield densify("columns", [5, 7], Format("dc", [1, 0]))
    yield densify("every_level", [4, 3, 2], Format("ccc"))
    yield densify("outer_level", [9, 2], Format("cd"))
    yield densify("permuted", [3, 4, 5], Format("dcc", [2, 0, 1]))
    yield densify("row_blocks", [4, 12], Format("dcd", blocks=((1, 2),)))
    yield densify("blocks", [6, 8], Format("dcdd", blocks=((0, 3), (1, 2))))
    yield densify("transposed_blocks", [6, 8], Format("dcdd", [1, 0, 3, 2], ((0, 3), (1, 2))))
    yield dense_layer("rows", Format("dc"), "float32", 1)
    yield dense_layer("blocks", Format("dcd", blocks=((1, 4),)), "float32", 4)
    yield dense_layer("blocks", Format("dcd", blocks=((1, 16),)), "int8", 16)
    yield from refusals()
