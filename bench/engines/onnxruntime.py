"""ONNX Runtime, on a model that to_onnx.py converts."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bench.cases import Case
from bench.engines.engine import RefusedError, Runner, first_line, repeater
from bench.layer import Array, flip_sign_bit
from bench.model_file import ModelFile, Tensor


def unsigned(tensor: Tensor) -> Tensor:
    """The same real values in uint8, if they are in int8."""
    if tensor.dtype != np.int8 or tensor.zero_point is None:
        return tensor
    data = None if tensor.data is None else flip_sign_bit(tensor.data)
    return replace(tensor, dtype=np.dtype(np.uint8), data=data, zero_point=tensor.zero_point + 128)


def unsigned_but_for_weights(tensor: Tensor) -> Tensor:
    symmetric = tensor.zero_point is not None and not tensor.zero_point.any()
    return tensor if tensor.data is not None and symmetric else unsigned(tensor)


# The first suits x86, the second Arm, and the third never saturates.
FORMS: dict[str, Callable[[Tensor], Tensor]] = {
    "uint8 activations": unsigned_but_for_weights,
    "the model's types": lambda tensor: tensor,
    "uint8 activations and weights": unsigned,
}


def stored_like(data: Array, tensor: Tensor) -> Array:
    return data if data.dtype == tensor.dtype else flip_sign_bit(data)


class OnnxRuntime:
    configurations: Sequence[str] = tuple(FORMS)
    called_from_python = True

    def __init__(self) -> None:
        import onnxruntime

        from bench.engines.to_onnx import convert

        self._api, self._convert = onnxruntime, convert
        onnxruntime.set_default_logger_severity(4)
        self.version = onnxruntime.__version__

    def load(self, case: Case, threads: int, configuration: str) -> Runner:
        is_float = all(tensor.scale is None for tensor in case.file.tensors)
        if is_float and configuration != self.configurations[0]:
            raise RefusedError("the forms differ only for a quantized model")
        file = ModelFile(case.path, FORMS[configuration])
        options = self._api.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.qdqisint8allowed", "1")
        try:
            session = self._api.InferenceSession(
                self._convert(file), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Its errors share no other base.
            raise RefusedError(first_line(error)) from error
        binding = session.io_binding()
        inputs = map(stored_like, case.inputs, file.inputs)
        for port, data in zip(session.get_inputs(), inputs, strict=True):
            binding.bind_cpu_input(port.name, data)
        for port in session.get_outputs():
            binding.bind_output(port.name)
        return Runner(
            configuration,
            repeater(lambda: session.run_with_iobinding(binding)),
            lambda: list(map(stored_like, binding.copy_outputs_to_cpu(), case.file.outputs)),
        )
