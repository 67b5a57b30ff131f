"""What Model and Session have in common: running a signature on the caller's arrays."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from numpy.typing import ArrayLike

from plumb._arguments import Array, contiguous
from plumb._descriptions import Signature, Tensor
from plumb._errors import InvalidError, UnsupportedError

# Takes a signature's position and its inputs. It gives None unless it can use those as they are.
NativeRun: TypeAlias = Callable[[int, tuple[object, ...]], list[Array] | None]


class Runnable:
    def __init__(self, signatures: Sequence[Signature], run: NativeRun) -> None:
        self._signatures, self._run = signatures, run

    def run(self, *inputs: ArrayLike, signature: str | None = None) -> list[Array]:
        """New arrays of the outputs. Inputs are in the signature's order, types and shapes."""
        position = self._position_of(signature) if signature else 0
        outputs = self._run(position, inputs)
        if outputs is None:
            outputs = self._run(position, conform_all(self._signatures[position].inputs, inputs))
        if outputs is None:
            raise InvalidError("an input changed its type or shape during the call")
        return outputs

    def run_named(
        self, inputs: Mapping[str, ArrayLike], signature: str | None = None
    ) -> dict[str, Array]:
        """Likewise, by the signature's names. A tensor that it does not name goes by its own."""
        chosen = self._signatures[self._position_of(signature) if signature else 0]
        names, output_names = _names_of(chosen.inputs), _names_of(chosen.outputs)
        if sorted(inputs) != sorted(names):
            raise InvalidError(f"the signature takes {names}, but was given {list(inputs)}")
        outputs = self.run(*(inputs[name] for name in names), signature=signature)
        return dict(zip(output_names, outputs, strict=True))

    def _position_of(self, key: str) -> int:
        for position, signature in enumerate(self._signatures):
            if signature.key != key:
                continue
            if signature.refusal is not None:
                raise UnsupportedError(f"the signature {key!r} cannot run:\n{signature.refusal}")
            return position
        keys = [signature.key for signature in self._signatures if signature.key]
        raise InvalidError(f"there is no signature {key!r}; the model has {keys}")


def _names_of(tensors: Sequence[Tensor]) -> list[str]:
    names = [tensor.signature_name or tensor.name for tensor in tensors]
    if len(set(names)) != len(names):
        raise InvalidError(f"the names {names} do not tell the tensors apart; use run instead")
    return names


def conform(tensor: Tensor, value: ArrayLike) -> Array:
    """The value as a contiguous array, if it has the input's type and shape."""
    array = contiguous(value)
    if array.dtype != tensor.dtype:
        advice = "; quantize real values first" if tensor.scale and array.dtype.kind == "f" else ""
        raise InvalidError(
            f"input {tensor.name!r} is {tensor.dtype}, but the array is {array.dtype}{advice}"
        )
    if array.shape != tensor.shape:
        raise InvalidError(
            f"input {tensor.name!r} has shape {tensor.shape}, but the array has {array.shape}"
        )
    return array


def conform_all(tensors: Sequence[Tensor], values: Sequence[ArrayLike]) -> tuple[Array, ...]:
    if len(values) != len(tensors):
        raise InvalidError(
            f"the model takes {len(tensors)} input(s), an argument each, "
            f"but {len(values)} were given"
        )
    return tuple(map(conform, tensors, values))
