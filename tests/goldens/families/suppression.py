"""NON_MAX_SUPPRESSION_V4 and V5."""

from collections.abc import Iterator, Sequence

import numpy as np

from goldens.case import Array, Case


def random_boxes(case: Case, count: int) -> Array:
    """Many of them overlap, and their corners come in either order."""
    corners = case.rng.uniform(0, 4, [count, 2])
    return np.hstack([corners, corners + case.rng.uniform(-1, 4, [count, 2])]).astype(np.float32)


def add_suppression(
    case: Case, boxes: Array, scores: Array, slots: int, thresholds: Sequence[float], fed: bool
) -> None:
    """V5 if there is a third threshold. They are inputs of the model if `fed`."""
    scalars = [(case.input if fed else case.constant)(np.array(x, "float32")) for x in thresholds]
    inputs = [case.input(boxes), case.input(scores), case.integers(slots), *scalars]
    is_soft = len(thresholds) == 3
    types = ["int32", scores.dtype.name, "int32"] if is_soft else ["int32", "int32"]
    name = f"NON_MAX_SUPPRESSION_V{5 if is_soft else 4}"
    case.operator(name, inputs, [case.output(dtype) for dtype in types])


def suppress(
    variant: str,
    count: int,
    slots: int,
    thresholds: Sequence[float],
    levels: int = 1000,
    fed: bool = False,
    refusal: str = "",
) -> Case:
    """The scores take `levels` different values."""
    case = Case(f"NMS_{variant}_{list(thresholds)}", 1e-6, refusal)
    scores = (case.rng.integers(0, levels, count) / levels).astype(np.float32)
    boxes = random_boxes(case, count)
    if variant == "flat":
        boxes[::3, 2] = boxes[::3, 0]
    add_suppression(case, boxes, scores, slots, thresholds, fed)
    return case


def cases() -> Iterator[Case]:
    for sigma in ([], [0], [0.4]):
        yield suppress("full", 60, 8, [0.4, 0.1, *sigma])
        yield suppress("padded", 30, 30, [0.2, 0.5, *sigma])
        yield suppress("fed", 20, 9, [0.3, 0.2, *sigma], fed=True)
        yield suppress("flat", 12, 9, [0.3, 0.2, *sigma])
        yield from (suppress(f"ties_{n}", n, 40, [0.5, -1, *sigma], levels=3) for n in (2, 7, 64))
        yield suppress("no_boxes", 0, 3, [0.5, 0, *sigma])
        yield suppress("no_slots", 5, 0, [0.5, 0, *sigma])
    yield from (suppress("limit", 20, 20, [overlap, 0]) for overlap in (0, 1))
    yield suppress("constant", 4, 2, [1.5, 0], refusal="outside 0 to 1")
    yield suppress("constant", 4, 2, [0.5, 0, -1], refusal="sigma is negative")
    yield suppress("fed", 4, 2, [-0.5, 0], fed=True, refusal="out of range")
    case = Case("NMS_mismatch", refusal="do not fit each other")
    add_suppression(case, random_boxes(case, 3), np.ones(4, "float32"), 2, [0.5, 0], fed=False)
    yield case
