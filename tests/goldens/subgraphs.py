"""Models of several subgraphs: bodies, initializers and signatures."""

from collections.abc import Callable, Sequence
from typing import Any

import flatbuffers
import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

from goldens.case import Array, Case, Quant, Tensor

# Takes a body under construction and its inputs, and returns its outputs.
Build = Callable[..., Sequence[Tensor]]


class Subgraph(Case):
    """The first one is the whole case. The others share its operator codes and buffers."""

    def __init__(self, name: str, tolerance: float = 0, refusal: str = "") -> None:
        super().__init__(name, tolerance, refusal)
        self._subgraphs = [self._graph]
        self._signatures: list[Any] = []
        self.index = 0

    def sibling(self) -> "Subgraph":
        other = Subgraph(f"{self.name} {len(self._subgraphs)}")
        other._codes, other._buffers = self._codes, self._buffers
        other._subgraphs, other._signatures = self._subgraphs, self._signatures
        other.index = len(self._subgraphs)
        self._subgraphs.append(other._graph)
        return other

    def shape_of(self, tensor: Tensor) -> list[int]:
        return list(self._graph.tensors[tensor.index].shape)

    def like(self, owner: "Subgraph", tensor: Tensor) -> Tensor:
        return self.tensor(tensor.dtype, tensor.quant, owner.shape_of(tensor))

    def apply(
        self, name: str, *inputs: Tensor, dtype: str = "", options: str | None = None, **fields: Any
    ) -> Tensor:
        """An operator whose one result is declared like its first input, or as a scalar."""
        result = self.tensor(dtype) if dtype else self.like(self, inputs[0])
        self.operator(name, inputs, [result], options, **fields)
        return result

    def real(self, value: float) -> Tensor:
        return self.constant(np.asarray(value, np.float32))

    def give(self, *outputs: Tensor) -> "Subgraph":
        self._graph.outputs = [tensor.index for tensor in outputs]
        return self

    def body(self, build: Build, arguments: Sequence[Tensor]) -> int:
        body = self.sibling()
        inputs = [body.like(self, tensor) for tensor in arguments]
        body._graph.inputs = [tensor.index for tensor in inputs]
        return body.give(*build(body, *inputs)).index

    def branch(
        self, condition: Tensor, arguments: Sequence[Tensor], then: Build, otherwise: Build
    ) -> list[Tensor]:
        """An IF whose results are declared as those of its first branch are."""
        first, second = self.body(then, arguments), self.body(otherwise, arguments)
        names = {code: name.lower() for name, code in vars(schema.TensorType).items()}
        graph = self._subgraphs[first]
        results = []
        for stored in (graph.tensors[index] for index in graph.outputs):
            given = stored.quantization
            quant = given and Quant(given.scale, given.zeroPoint)
            results.append(self.tensor(names[stored.type], quant, stored.shape))
        bodies = {"thenSubgraphIndex": first, "elseSubgraphIndex": second}
        self.operator("IF", [condition, *arguments], results, "IfOptions", **bodies)
        return results

    def loop(self, carried: Sequence[Tensor], condition: Build, step: Build) -> list[Tensor]:
        bodies = {
            "condSubgraphIndex": self.body(condition, carried),
            "bodySubgraphIndex": self.body(step, carried),
        }
        results = [self.like(self, tensor) for tensor in carried]
        self.operator("WHILE", carried, results, "WhileOptions", **bodies)
        return results

    def repeat(self, count: Tensor, carried: Sequence[Tensor], step: Build) -> list[Tensor]:
        """A WHILE with a counter, which `step` gets before the values that it carries."""

        def counted(body: Subgraph, i: Tensor, limit: Tensor, *rest: Tensor) -> list[Tensor]:
            return [body.apply("ADD", i, body.integers(1)), limit, *step(body, i, *rest)]

        def below(body: Subgraph, i: Tensor, limit: Tensor, *_: Tensor) -> list[Tensor]:
            return [body.apply("LESS", i, limit, dtype="bool")]

        return self.loop([self.integers(0), count, *carried], below, counted)[2:]

    def handle(self, name: str, container: str = "") -> Tensor:
        handle = self.tensor("resource")
        names = {"container": container, "sharedName": name}
        self.operator("VAR_HANDLE", [], [handle], "VarHandleOptions", **names)
        return handle

    def read(self, handle: Tensor, like: Tensor) -> Tensor:
        value = self.like(self, like)
        self.operator("READ_VARIABLE", [handle], [value])
        return value

    def assign(self, handle: Tensor, value: Tensor) -> None:
        self.operator("ASSIGN_VARIABLE", [handle, value], [])

    def initializer(self, **values: Array) -> int:
        body = self.sibling()
        for name, value in values.items():
            body.assign(body.handle(name), body.constant(value))
        return body.index

    def call_once(self, initializer: int) -> None:
        self.operator("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=initializer)

    def sign(self, key: str) -> None:
        """Lists this subgraph as a signature, with the names x0, x1... and y0, y1..."""

        def named(prefix: str, indices: Sequence[int]) -> list[Any]:
            ends = [schema.TensorMapT() for _ in indices]
            for position, (end, index) in enumerate(zip(ends, indices, strict=True)):
                end.name, end.tensorIndex = f"{prefix}{position}", index
            return ends

        signature = schema.SignatureDefT()
        signature.signatureKey, signature.subgraphIndex = key, self.index
        signature.inputs = named("x", self._graph.inputs)
        signature.outputs = named("y", self._graph.outputs)
        self._signatures.append(signature)

    def model(self) -> bytes:
        model = schema.ModelT()
        model.version, model.operatorCodes, model.buffers = 3, self._codes, self._buffers
        model.subgraphs, model.signatureDefs = self._subgraphs, self._signatures
        builder = flatbuffers.Builder(1024)
        builder.Finish(model.Pack(builder), file_identifier=self.identifier)
        return bytes(builder.Output())
