"""Sorts models by the kind of work that their operators do."""

from collections.abc import Callable

from bench.model_file import ModelFile, Operator

OTHER = "other"
CONVOLUTIONS = ("CONV_2D", "CONV_3D", "DEPTHWISE_CONV_2D")
RECURRENT = ("LSTM", "RNN", "GRU", "SVDF", "WHILE")  # The ends of operators' names.


def has(file: ModelFile, *names: str) -> bool:
    return any(operator.name.endswith(names) for operator in file.operators)


def has_attention(file: ModelFile) -> bool:
    return has(file, "BATCH_MATMUL") and has(file, "SOFTMAX")


def is_dense_or_recurrent(file: ModelFile) -> bool:
    def has_window(operator: Operator) -> bool:
        return operator.name in CONVOLUTIONS and max(operator.inputs[1].shape[1:-1]) > 1

    is_dense = has(file, "FULLY_CONNECTED") and not any(map(has_window, file.operators))
    return (is_dense or has(file, *RECURRENT)) and not has_attention(file)


def is_dynamic_range(file: ModelFile) -> bool:
    return any(
        operator.inputs[0].dtype.kind == "f" and operator.inputs[1].dtype.kind in "iu"
        for operator in file.operators
        if operator.name in (*CONVOLUTIONS, "FULLY_CONNECTED")
    )


def has_state(file: ModelFile) -> bool:
    return has(file, "VAR_HANDLE") or any(tensor.is_variable for tensor in file.tensors)


# By the name that selects it: each kind's title, and what tells it.
KINDS: dict[str, tuple[str, Callable[[ModelFile], bool]]] = {
    "dense": ("Dense and recurrent", is_dense_or_recurrent),
    "dynamic-range": ("Dynamic-range", is_dynamic_range),
    "attention": ("With attention", has_attention),
    "state": ("Streaming with state", has_state),
}


def kinds_of(file: ModelFile) -> list[str]:
    return [kind for kind, (_, fits) in KINDS.items() if fits(file)] or [OTHER]
