"""Custom operators that are written in Python."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from models import ROOT, TALLY, build, graph, tensor

import plumb

# It computes x * Erf(x + 0.5).
GATE = ROOT / "examples/custom_operator/gate.tflite"
X = np.float32([[1, 2, 3, 4]])


def negate(call):
    return -call.inputs[0]


def same_shape(node):
    node.output_shapes[0] = node.inputs[0].shape


def gate(custom, **options):
    return plumb.Model(GATE, custom_operators={"Erf": custom}, **options)


def test_a_function_serves_many_threads_pickles_and_the_interpreter():
    model = pickle.loads(pickle.dumps(gate(negate)))
    with ThreadPoolExecutor(4) as pool:
        for x, [y] in zip(range(50), pool.map(model.run, [X * n for n in range(50)]), strict=True):
            np.testing.assert_array_equal(y, -X * x * (X * x + 0.5))
    interpreter = plumb.Interpreter(TALLY, custom_operators={"Erf": negate})
    assert interpreter.get_signature_runner("erf")(x=X[0, :2])["y"].tolist() == [-1, -2]


def test_it_gets_its_options_its_scratch_and_all_operands():
    stored = graph([tensor("x", [1], "int32")] * 7, list(range(5)), [5, 6])
    stored["operators"] = [{"inputs": [*range(5), -1], "outputs": [5, 6], "custom_options": [3, 4]}]

    def run(call):
        assert (call.node.options, call.scratch.size, call.inputs[5].size) == (b"\3\4", 20, 0)
        return [sum(call.inputs[:5]), np.concatenate(call.inputs[:5])]

    def prepare(node):
        node.output_shapes[1], node.scratch_bytes = (5,), 20

    custom = {"mine": plumb.CustomOperator(run, prepare)}
    model = plumb.Model(build(stored, codes=["mine"]), custom_operators=custom)
    total, joined = model.run(*np.int32([[1], [2], [3], [4], [5]]))
    assert (total.tolist(), joined.tolist()) == ([15], [1, 2, 3, 4, 5])


def test_only_a_prepare_function_allows_other_shapes():
    assert gate(plumb.CustomOperator(negate, same_shape), shapes=(3, 4)).outputs[0].shape == (3, 4)
    with pytest.raises(plumb.UnsupportedError, match="prepare function"):
        gate(negate, shapes=(3, 4))


def test_its_exception_comes_through():
    def fragile(call):
        return call.inputs[0] / (1 / int(call.inputs[0].min()))

    model = gate(fragile)
    with pytest.raises(ZeroDivisionError):
        model.run(X * 0)
    assert model.run(X)[0][0, 0] == 1.5
    with pytest.raises(IndexError):
        gate(plumb.CustomOperator(negate, lambda node: node.inputs[1]))


@pytest.mark.parametrize(
    ("custom", "cause"),
    [
        (lambda call: None, "must return"),
        (lambda call: [], "0 array"),
        (lambda call: np.zeros((1, 4)), r"float64\[1, 4\] as output 0"),
        (lambda call: call.inputs[0][0], r"float32\[4\] as output 0"),
        (plumb.CustomOperator(negate, lambda node: [(1, 4)]), "must set node.output_shapes"),
        (plumb.CustomOperator(negate, scratch_bytes=-1), "at least 0"),
        ("negate", "not a function"),
    ],
)
def test_a_mistake_is_named(custom, cause):
    with pytest.raises(plumb.InvalidError, match=cause):
        gate(custom).run(X)


def test_it_lives_as_long_as_a_session_and_no_longer():
    class Owner:
        def __init__(self):
            self.session = gate(self.negate).session()

        def negate(self, call):
            self.kept = call.inputs[0]
            return -self.kept

    session = Owner().session
    gc.collect()
    assert session.run(X)[0][0, 0] == -1.5
    watched = weakref.ref(session)
    del session
    gc.collect()
    assert watched() is None
