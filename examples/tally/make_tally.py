"""Writes tally.tflite, which has state, a loop and several signatures. It needs TensorFlow."""

# mypy: allow-subclassing-any, allow-untyped-decorators
import tempfile
from pathlib import Path

import tensorflow as tf

Named = dict[str, tf.Tensor]
PAIR = tf.TensorSpec([2], tf.float32)
NUMBER = tf.TensorSpec([], tf.int32)


class Tally(tf.Module):
    def __init__(self) -> None:
        self.total = tf.Variable([10.0, 20.0])

    @tf.function(input_signature=[PAIR])
    def add(self, amount: tf.Tensor) -> Named:
        total = self.total + amount
        self.total.assign(total)
        return {"total": total}

    @tf.function(input_signature=[tf.TensorSpec([None, 2], tf.float32)])
    def scale(self, factors: tf.Tensor) -> Named:
        return {"scaled": factors * self.total}

    @tf.function(input_signature=[NUMBER, NUMBER])
    def divide(self, dividend: tf.Tensor, divisor: tf.Tensor) -> Named:
        """By subtracting, so it never ends for a divisor of 0."""
        quotient, remainder = tf.while_loop(
            lambda _, rest: rest >= divisor,
            lambda count, rest: (count + 1, rest - divisor),
            (tf.constant(0), dividend),
        )
        return {"quotient": quotient, "remainder": remainder}

    @tf.function(input_signature=[PAIR])
    def erf(self, x: tf.Tensor) -> Named:
        """It becomes the custom operator Erf."""
        return {"y": tf.math.erf(x)}


tally = Tally()
with tempfile.TemporaryDirectory() as folder:
    keys = ["add", "scale", "divide", "erf"]
    tf.saved_model.save(tally, folder, {key: getattr(tally, key) for key in keys})
    converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=keys)
    converter.allow_custom_ops = True
    Path(__file__).with_name("tally.tflite").write_bytes(converter.convert())
