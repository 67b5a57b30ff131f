#!/usr/bin/env python3
"""Trains the demo's detector on drawn scenes, and writes int8.tflite and float.tflite.

It needs tensorflow-cpu 2.19.1, Pillow and flatc, and takes about two minutes on one core.

The network has an anchor for each cell of a grid. For each, it gives a score for every class, and a
box as offsets from the anchor. Its metadata says so in the way that MediaPipe's tools do.
"""

import json
import random
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image
from scenes import NAMES, Part, scene
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.tools import flatbuffer_utils

HERE = Path(__file__).resolve().parent
WIDTH, HEIGHT = 128, 96
STRIDE = 8
CONVOLUTIONS = [(12, 2), (24, 2), (32, 2), (32, 1), (32, 1), (32, 1)]  # Channels and stride.
ANCHOR_SIZE = 0.2
SCENES = 1600
EPOCHS = 14
BATCH = 16
SEED = 0

Floats = NDArray[np.float32]

# The centres of the anchors, as x and y, row by row.
CENTRES = np.array(
    [
        ((x + STRIDE / 2) / WIDTH, (y + STRIDE / 2) / HEIGHT)
        for y in range(0, HEIGHT, STRIDE)
        for x in range(0, WIDTH, STRIDE)
    ]
)


def targets(parts: list[Part]) -> Floats:
    """For each anchor, four offsets and then the classes. Those near a part's centre find it."""
    wanted = np.zeros((len(CENTRES), 4 + len(NAMES)), np.float32)
    for part in parts:
        low, high = np.reshape(part.box, (2, 2))
        offsets = (low + high) / 2 - CENTRES
        near = np.hypot(*(offsets * (WIDTH, HEIGHT)).T) < STRIDE
        wanted[near, :2] = offsets[near, ::-1] / ANCHOR_SIZE
        wanted[near, 2:4] = np.log((high - low)[::-1] / ANCHOR_SIZE)
        wanted[near, 4 + part.kind] = 1
    return wanted


def examples() -> tuple[Floats, Floats]:
    """Resizes as `plumb run` does, and normalizes to 0 to 1."""
    chance = random.Random(SEED)
    scenes = [scene(2 * WIDTH, chance) for _ in range(SCENES)]
    pixels = [picture.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR) for picture, _ in scenes]
    return np.stack(pixels) / np.float32(255), np.stack([targets(parts) for _, parts in scenes])


def network() -> keras.Model:
    features = picture = keras.Input((HEIGHT, WIDTH, 3), name="picture")
    for channels, stride in CONVOLUTIONS:
        features = keras.layers.Conv2D(channels, 3, stride, "same", use_bias=False)(features)
        features = keras.layers.ReLU(6)(keras.layers.BatchNormalization(momentum=0.9)(features))
    heads = [
        keras.layers.Reshape((len(CENTRES), values))(keras.layers.Conv2D(values, 1)(features))
        for values in (4, len(NAMES))
    ]
    return keras.Model(picture, heads)


def loss(wanted: tf.Tensor, got: tf.Tensor) -> tf.Tensor:
    finds_part = tf.reduce_max(wanted[..., 4:], -1, keepdims=True)
    box = finds_part * tf.abs(wanted[..., :4] - got[..., :4])
    classes = tf.nn.sigmoid_cross_entropy_with_logits(wanted[..., 4:], got[..., 4:])
    return 2 * tf.reduce_sum(box, -1) + tf.reduce_sum(classes, -1)


def train(model: keras.Model, inputs: Floats, wanted: Floats) -> None:
    joined = keras.Model(model.input, keras.layers.Concatenate()(model.outputs))
    rate = keras.optimizers.schedules.CosineDecay(0.02, EPOCHS * SCENES // BATCH)
    joined.compile(keras.optimizers.Adam(rate), loss)
    joined.fit(inputs, wanted, batch_size=BATCH, epochs=EPOCHS, verbose=2)


def calibration_samples(inputs: Floats) -> Floats:
    """No scene has pure white, so one pixel is given it, and the input can hold any picture."""
    samples = inputs[:100].copy()
    samples[0, 0, 0] = 1
    return samples


def converted(model: keras.Model, samples: Floats | None) -> bytes:
    """Quantized to int8 if there are samples to calibrate on."""
    picture = keras.Input((HEIGHT, WIDTH, 3), batch_size=1, name="picture")
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(picture, model(picture)))
    if samples is not None:

        def calibration() -> Iterator[list[Floats]]:
            return ([one[np.newaxis]] for one in samples)

        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = calibration
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def flatbuffer(table: str, fields: dict[str, Any]) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "entry.json").write_text(json.dumps(fields))
        metadata = HERE.parents[1] / "src/formats/tflite/metadata.fbs"
        root = f"plumb.metadata_schema.{table}"
        command = ["flatc", "--binary", "--root-type", root, str(metadata), "entry.json"]
        subprocess.run(command, cwd=folder, check=True)
        return list(Path(folder, "entry.bin").read_bytes())


def metadata_entry(output_widths: list[int]) -> list[int]:
    anchors = [{"x": x, "y": y, "width": ANCHOR_SIZE, "height": ANCHOR_SIZE} for x, y in CENTRES]
    scales = {f"{name}_scale": 1 for name in ("x", "y", "width", "height")}
    decoding = {**scales, "sizes_are_logarithms": True, "scores_are_logits": True}
    detector = {"anchors": {"listed": {"anchors": anchors}}, "decoding": decoding}
    picture = {
        "name": "image",
        "content": {"properties_type": "image", "properties": {}},
        "steps": [{"options_type": "normalization", "options": {"mean": [0], "deviation": [255]}}],
    }
    boxes = {"name": "location", "content": {"properties_type": "boxes", "properties": {}}}
    scores = {"name": "score", "files": [{"name": "labels.txt", "role": 2}]}
    subgraph = {
        "inputs": [picture],
        "outputs": [boxes if width == 4 else scores for width in output_widths],
        "extensions": [{"name": "DETECTOR_METADATA", "data": flatbuffer("Detector", detector)}],
    }
    about = {
        "name": "Parts detector",
        "description": "Finds nuts, washers and screws in drawn pictures.",
        "author": "The Plumb project",
        "licence": "Apache-2.0",
    }
    return flatbuffer("Model", {**about, "subgraphs": [subgraph]})


def write_with_metadata(content: bytes, path: Path) -> None:
    model = flatbuffer_utils.convert_bytearray_to_object(content)
    graph = model.subgraphs[0]
    entry, buffer = schema.MetadataT(), schema.BufferT()
    entry.name, entry.buffer = "TFLITE_METADATA", len(model.buffers)
    buffer.data = metadata_entry([graph.tensors[k].shape[-1] for k in graph.outputs])
    model.metadata.append(entry)
    model.buffers.append(buffer)
    path.write_bytes(flatbuffer_utils.convert_object_to_bytearray(model))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(zipfile.ZipInfo("labels.txt"), "".join(f"{name}\n" for name in NAMES))


def main() -> None:
    keras.utils.set_random_seed(SEED)
    inputs, wanted = examples()
    model = network()
    train(model, inputs, wanted)
    write_with_metadata(converted(model, None), HERE / "float.tflite")
    write_with_metadata(converted(model, calibration_samples(inputs)), HERE / "int8.tflite")


if __name__ == "__main__":
    main()
