"""Architectures beyond the public models, with random weights that keep activations alive."""

import functools
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from goldens.case import Array


def normalized(x: Any, layer: Any, activation: Any = "relu") -> Any:
    return layers.Activation(activation)(layers.BatchNormalization()(layer(x)))


def unet() -> Any:
    x = picture = keras.Input((48, 40, 3))
    skips = []
    for width in (8, 16, 24):
        skips.append(normalized(x, layers.Conv2D(width, 3, padding="same"), "leaky_relu"))
        x = layers.MaxPooling2D()(skips[-1])
    x = normalized(x, layers.Conv2D(32, 3, padding="same", dilation_rate=2))
    for width, size in ((24, 2), (16, 3), (8, 4)):
        x = normalized(x, layers.Conv2DTranspose(width, size, strides=2, padding="same"))
        x = layers.Concatenate()([x, skips.pop()])
        x = normalized(x, layers.SeparableConv2D(width, 3, padding="same"))
    return keras.Model(picture, layers.Conv2D(3, 1, activation="sigmoid")(x))


def ssd() -> Any:
    """A feature pyramid with heads for boxes and scores."""
    picture = keras.Input((64, 64, 3))
    x = normalized(picture, layers.Conv2D(8, 3, strides=2, padding="same"), "relu6")
    levels = []
    for width in (16, 32, 48):
        x = normalized(layers.ZeroPadding2D(1)(x), layers.SeparableConv2D(width, 3, 2), "relu6")
        levels.append(layers.Conv2D(24, 1)(x))
    levels[1] += layers.UpSampling2D(interpolation="nearest")(levels[2])
    levels[0] += layers.UpSampling2D(interpolation="bilinear")(levels[1])

    def head(values: int) -> Any:
        maps = [layers.Conv2D(3 * values, 3, padding="same")(level) for level in levels]
        return layers.Concatenate(axis=1)([layers.Reshape((-1, values))(m) for m in maps])

    return keras.Model(picture, [head(4), layers.Softmax()(head(5))])


def audio() -> Any:
    """Gated, causal, dilated convolutions over a waveform."""
    samples = keras.Input((512, 1))
    x = layers.MaxPooling1D()(normalized(samples, layers.Conv1D(16, 9, strides=4, padding="same")))
    for rate in (1, 2, 4):
        both = layers.BatchNormalization()(
            layers.Conv1D(32, 3, padding="causal", dilation_rate=rate)(x)
        )
        value, gate = keras.ops.split(both, 2, axis=-1)
        x += layers.Conv1D(16, 1)(keras.ops.tanh(value) * keras.ops.sigmoid(gate))
    x = normalized(layers.Cropping1D(3)(x), layers.Conv1DTranspose(8, 4, strides=2))
    x = layers.AveragePooling1D(3)(normalized(x, layers.SeparableConv1D(24, 5), "gelu"))
    x = layers.Concatenate()([layers.GlobalAveragePooling1D()(x), layers.GlobalMaxPooling1D()(x)])
    return keras.Model(samples, layers.UnitNormalization()(layers.Dense(12)(x)))


def super_resolution() -> Any:
    """Mirrored edges, channel shuffles, normalization by instance, and a pixel shuffle."""
    picture = keras.Input((20, 24, 3))
    x = keras.ops.pad(picture, [[0, 0], [2, 2], [2, 2], [0, 0]], mode="reflect")
    x = layers.PReLU("random_normal", shared_axes=[1, 2])(layers.Conv2D(16, 5)(x))
    for _ in range(2):
        y = layers.GroupNormalization(-1)(layers.Conv2D(8, 3, padding="same")(x[..., 8:]))
        x = layers.Reshape((20, 24, 2, 8))(layers.Concatenate()([x[..., :8], keras.ops.silu(y)]))
        x = layers.Reshape((20, 24, 16))(layers.Permute((1, 2, 4, 3))(x))
    x = layers.Conv2D(27, 3, padding="same")(layers.LayerNormalization()(x))
    return keras.Model(picture, layers.Lambda(lambda t: tf.nn.depth_to_space(t, 3))(x))


def application(name: str, size: int) -> Any:
    picture = keras.Input((size, size, 3))
    make = getattr(keras.applications, name)
    body = make(include_top=False, weights=None, input_tensor=picture, pooling="avg")
    return keras.Model(picture, layers.Dense(10)(body.output))


APPLICATIONS = {
    "MobileNetV3Large": 64,
    "EfficientNetB0": 64,
    "VGG16": 32,
    "ResNet50V2": 48,
    "Xception": 71,
    "DenseNet121": 48,
    "InceptionV3": 107,
    "EfficientNetV2B0": 48,
    "NASNetMobile": 48,
    "ConvNeXtTiny": 32,
}

NETWORKS: dict[str, Callable[[], Any]] = {
    **{build.__name__: build for build in (unet, ssd, audio, super_resolution)},
    **{
        name.lower(): functools.partial(application, name, size)
        for name, size in APPLICATIONS.items()
    },
}


def calibrate(network: Any, samples: Array, rng: np.random.Generator) -> None:
    """Gives biases values and each batch normalization the statistics that it really sees."""
    normalizations = [
        each for each in network.layers if isinstance(each, layers.BatchNormalization)
    ]
    for weight in network.weights:
        if weight.name in ("bias", "beta"):
            weight.assign(rng.normal(0.1, 0.1, weight.shape))
        elif weight.name == "kernel" and not normalizations:
            weight.assign(rng.normal(0, np.sqrt(2 / np.prod(weight.shape[:-1])), weight.shape))
        elif "layer_scale" in weight.path:
            weight.assign(rng.uniform(0.1, 0.3, weight.shape))  # It starts at 1e-6.
    for normalization in normalizations:
        normalization.momentum = 0.0
    network(samples, training=True)
