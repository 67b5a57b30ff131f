"""Exact, fast convolutions and inference for edge models."""

from plumb import _native
from plumb._conv import conv2d, depthwise_conv2d
from plumb._custom import CustomCall, CustomNode, CustomOperator
from plumb._descriptions import Layer, Profile, Signature, Tensor
from plumb._errors import Error, InvalidError, ResourceError, UnsupportedError
from plumb._interpreter import Interpreter, OpResolverType, SignatureRunner
from plumb._model import Model
from plumb._session import Session

__all__ = [
    "CustomCall",
    "CustomNode",
    "CustomOperator",
    "Error",
    "Interpreter",
    "InvalidError",
    "Layer",
    "Model",
    "OpResolverType",
    "Profile",
    "ResourceError",
    "Session",
    "Signature",
    "SignatureRunner",
    "Tensor",
    "UnsupportedError",
    "conv2d",
    "cpu_targets",
    "depthwise_conv2d",
]
__version__: str = _native.version


def cpu_targets() -> list[str]:
    """The targets that this CPU can execute."""
    return _native.targets()


# Tracebacks and pickles then hold only public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
