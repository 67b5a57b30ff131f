"""LiteRT, the successor of TensorFlow Lite."""

from collections.abc import Sequence
from importlib import metadata

from bench.cases import Case
from bench.engines.engine import RefusedError, Runner, first_line, repeater


class LiteRT:
    configurations: Sequence[str] = ("XNNPACK", "XNNPACK, latest features", "built-in kernels")
    called_from_python = True

    def __init__(self) -> None:
        from ai_edge_litert import interpreter

        self._api = interpreter
        self.version = metadata.version("ai-edge-litert")

    def load(self, case: Case, threads: int, configuration: str) -> Runner:
        resolvers = self._api.OpResolverType
        delegates = configuration.startswith("XNNPACK")
        try:
            model = self._api.Interpreter(
                str(case.path),
                num_threads=threads,
                experimental_op_resolver_type=(
                    resolvers.AUTO if delegates else resolvers.BUILTIN_WITHOUT_DEFAULT_DELEGATES
                ),
                experimental_default_delegate_latest_features="latest" in configuration,
            )
            model.allocate_tensors()
            for tensor, data in zip(case.file.inputs, case.inputs, strict=True):
                model.set_tensor(tensor.index, data)
        except (ValueError, RuntimeError) as error:
            raise RefusedError(first_line(error)) from error

        def repeat(times: int) -> None:
            # Without the checks that `invoke` makes in Python. One of those fails while anything
            # else refers to the binding, so this holds it no longer than it must.
            repeater(model._interpreter.Invoke)(times)

        return Runner(
            configuration,
            repeat,
            lambda: [model.get_tensor(tensor.index) for tensor in case.file.outputs],
            model.invoke,
        )
