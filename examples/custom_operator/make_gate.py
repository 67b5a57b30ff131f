"""Writes gate.tflite, whose Erf is a custom operator. It needs TensorFlow."""

# mypy: allow-untyped-decorators
from pathlib import Path

import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([1, 4], tf.float32, "x")])
def gate(x: tf.Tensor) -> dict[str, tf.Tensor]:
    return {"y": x * tf.math.erf(x + 0.5)}


converter = tf.lite.TFLiteConverter.from_concrete_functions([gate.get_concrete_function()], gate)
converter.allow_custom_ops = True  # TensorFlow Lite has no Erf of its own.
Path(__file__).with_name("gate.tflite").write_bytes(converter.convert())
