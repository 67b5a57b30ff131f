"""Converts further architectures, and stores TensorFlow Lite's results.

Run it as `PYTHONPATH=tests python -m goldens.zoo FOLDER`. Each model gets a subfolder laid out
like those of the public models. One that exists already is kept.
"""

import argparse
import hashlib
import json
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from goldens.case import Array
from goldens.networks import NETWORKS, calibrate
from goldens.oracle import outputs_of, run_reference

SAMPLES = 8
VERSION_SLOT = 8  # In the vtable of an OperatorCode.
KINDS = ("f32", "int8", "int16", "dynrange", "f16w")


def convert(function: Any, kind: str, samples: Array) -> bytes:
    """Inputs and outputs stay float32, as they do by default."""
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
    if kind != "f32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if kind in ("int8", "int16"):
        converter.representative_dataset = lambda: ([sample[None]] for sample in samples)
    if kind == "int16":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
            tf.lite.OpsSet.TFLITE_BUILTINS,
        ]
    if kind == "f16w":
        converter.target_spec.supported_types = [tf.float16]
    return bytes(converter.convert())


def without_versions(model: bytes) -> bytes:
    """The list of reference kernels refuses some operator versions that its kernels can run."""
    edited = bytearray(model)
    root = schema.Model.GetRootAs(model)
    for position in range(root.OperatorCodesLength()):
        table = root.OperatorCodes(position)._tab
        if offset := table.Offset(VERSION_SLOT):
            struct.pack_into("<i", edited, table.Pos + offset, 1)
    return bytes(edited)


def integer_hashes(model: bytes, interpreter: Any) -> dict[str, str]:
    """Of the integer results that come before any float result but the model's own outputs."""
    graph = schema.Model.GetRootAs(model).Subgraphs(0)
    hashes: dict[str, str] = {}
    for position in range(graph.OperatorsLength()):
        for index in graph.Operators(position).OutputsAsNumpy():
            value = interpreter.get_tensor(int(index))
            if value.dtype.kind == "f":
                return hashes
            hashes[str(index)] = hashlib.sha256(value.tobytes()).hexdigest()
    return hashes


def store(folder: Path, model: bytes, sample: Array) -> None:
    partial = folder.with_name(f".{folder.name}")
    interpreter = run_reference(without_versions(model), [sample])
    partial.mkdir(parents=True, exist_ok=True)
    np.save(partial / "input_0.npy", sample)
    for position, value in enumerate(outputs_of(interpreter)):
        np.save(partial / f"output_{position}.npy", value)
    (partial / "tensors.json").write_text(json.dumps(integer_hashes(model, interpreter), indent=1))
    (partial / "model.tflite").write_bytes(model)
    partial.rename(folder)


def build(name: str, kinds: Sequence[str], root: Path) -> None:
    missing = [kind for kind in kinds if not (root / f"{name}_{kind}").exists()]
    if not missing:
        return
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    network = NETWORKS[name]()
    shape = network.input_shape[1:]
    # A network that rescales its input expects pixels.
    takes_pixels = any(re.search("rescaling|prestem", layer.name) for layer in network.layers)
    low, high = (0, 255) if takes_pixels else (-1, 1)
    samples = rng.uniform(low, high, (SAMPLES, *shape)).astype(np.float32)
    calibrate(network, samples, rng)
    # An open batch, which is Keras's default, leaves arithmetic on shapes in the file.
    signature = tf.TensorSpec([None, *shape])
    traced = tf.function(network, autograph=False).get_concrete_function(signature)
    frozen = convert_variables_to_constants_v2(traced)
    for kind in missing:
        model = convert(frozen, kind, samples)
        try:
            store(root / f"{name}_{kind}", model, samples[:1])
            print(f"{name}_{kind}: {len(model)} bytes", flush=True)
        except RuntimeError as error:
            print(f"{name}_{kind}: left out, as TFLite cannot run it: {error}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="goldens.zoo", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(NETWORKS), default=list(NETWORKS))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS[:2])
    args = parser.parse_args()
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    for name in args.only:
        build(name, args.kinds, args.folder)
        keras.backend.clear_session()


if __name__ == "__main__":
    main()
