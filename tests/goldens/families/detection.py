"""TFLite_Detection_PostProcess."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from flatbuffers import flexbuffers

from goldens.case import Array, Case, Quant, Tensor

NAME = "TFLite_Detection_PostProcess"
ANCHORS = 30
OPTIONS = {
    "max_detections": 12,
    "max_classes_per_detection": 1,
    "num_classes": 3,
    "nms_score_threshold": 0.3,
    "nms_iou_threshold": 0.3,
    "y_scale": 10.0,
    "x_scale": 8.0,
    "h_scale": 5.0,
    "w_scale": 4.0,
}


def stored(values: Array, dtype: str, scale: float, zero_point: int) -> tuple[Array, Quant | None]:
    if dtype == "float32":
        return values.astype(dtype), None
    return (np.rint(values / scale) + zero_point).astype(dtype), Quant(scale, zero_point)


def operands(case: Case, dtype: str, encoded: int, scored: int) -> list[Tensor]:
    """Scores come in sixteen steps, so that many are equal."""
    encodings = case.rng.uniform(-2, 2, [1, ANCHORS, encoded])
    scores = case.rng.integers(0, 16, [1, ANCHORS, scored]) / 16
    anchors = case.rng.uniform([0, 0, 0.15, 0.15], [1, 1, 0.4, 0.4], [ANCHORS, 4])
    return [
        case.input(*stored(encodings, dtype, 0.02, 120)),
        case.input(*stored(scores, dtype, 1 / 256, 0)),
        case.constant(*stored(anchors, dtype, 0.005, 3)),
    ]


def detect(
    variant: str,
    dtype: str = "float32",
    encoded: int = 4,
    scored: int = 4,
    declared: str = "float32",
    refusal: str = "",
    **options: Any,
) -> Case:
    case = Case(f"{NAME}_{variant}_{dtype}", 1e-6, refusal)
    inputs = operands(case, dtype, encoded, scored)
    outputs = [case.output(declared) for _ in range(4)]
    case.custom_operator(NAME, inputs, outputs, bytes(flexbuffers.Dumps(OPTIONS | options)))
    return case


def cases() -> Iterator[Case]:
    # TFLite leaves a fast suppression's unused slots unwritten, so these fill them all.
    for dtype in ("float32", "uint8"):
        yield detect("fast", dtype)
        yield detect("two_classes", dtype, max_classes_per_detection=2)
        yield detect("regular", dtype, use_regular_nms=True, detections_per_class=5)
        yield detect("regular_few", dtype, use_regular_nms=True, nms_score_threshold=0.9)
    yield detect("keypoints_no_background", encoded=6, scored=3)
    yield detect("declared_uint8", "uint8", declared="uint8")

    yield detect("classes", num_classes=5, refusal="do not fit each other and 5 classes")
    yield detect("short_boxes", encoded=3, refusal="do not fit")
    yield detect("overlap", nms_iou_threshold=0.0, refusal="nms_iou_threshold")
    yield detect("negative", max_detections=-1, refusal="too small")
    yield detect("many", max_detections=2**30, refusal="bytes of scratch")
    yield detect("type", "int32", refusal="must be float32 or uint8")
