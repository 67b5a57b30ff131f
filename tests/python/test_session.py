"""State, signatures and loops, in Model and Session."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from models import CASES, DIGITS, TALLY, build, graph, signature, stored, tensor
from test_resources import assert_interrupted_promptly

import plumb

ONES = np.ones(2, np.float32)
ENDLESS = np.int32(1), np.int32(0)


@pytest.fixture(scope="module")
def tally():
    return plumb.Model(TALLY, max_loop_iterations=1 << 62)


def test_a_model_with_state_runs_only_in_a_session(tally, digits):
    assert (tally.state_bytes > 0, digits.state_bytes) == (True, 0)
    with pytest.raises(plumb.UnsupportedError, match=r"model\.session\(\)"):
        tally.run(ONES)


def test_signatures_share_the_state_of_their_session(tally):
    session, other = tally.session(), tally.session()
    assert session.run(ONES)[0].tolist() == [11, 21]
    assert session.run_named({"factors": 2 * ONES[None]}, "scale")["scaled"].tolist() == [[22, 42]]
    assert other.run(ONES[None], signature="scale")[0].tolist() == [[10, 20]]


def test_a_stream_can_be_saved_reset_and_resumed_on_another_target():
    folder = CASES / "i8_streaming_conv_ring_buffer"
    [frames], [expected] = stored(folder, "input"), stored(folder, "output")
    session = plumb.Model(folder / "model.tflite").session()
    for frame in frames[:3]:
        session.run(frame)
    other = plumb.Model(folder / "model.tflite", target="reference").session()
    other.restore_state(session.save_state())
    with pytest.raises(plumb.InvalidError, match="the buffer has 1"):
        other.restore_state(b"x")
    np.testing.assert_array_equal(other.run(frames[3])[0], expected[3])
    session.reset()
    np.testing.assert_array_equal(session.run(frames[4])[0], expected[4])


def test_a_signature_is_refused_only_when_it_is_chosen(tally):
    assert [key for key, each in tally.signatures.items() if each.refusal] == ["erf"]
    with pytest.raises(plumb.UnsupportedError, match="custom Erf"):
        tally.session().run(ONES, signature="erf")
    with pytest.raises(plumb.UnsupportedError, match="custom Erf"):
        plumb.Model(TALLY, signature="erf")
    with pytest.raises(plumb.InvalidError, match="'divide'"):
        tally.session().run(ONES, signature="sum")
    with pytest.raises(plumb.InvalidError, match="amount"):
        tally.session().run_named({"x": ONES})


def test_an_output_that_is_listed_twice_has_two_names():
    twice = graph([tensor("x", [2])], [0], [0, 0])
    named = build(twice, signatures=[signature("key", 0, {"in": 0}, {"a": 0, "b": 0})])
    assert list(plumb.Model(named).run_named({"in": ONES})) == ["a", "b"]
    with pytest.raises(plumb.InvalidError, match="apart"):
        plumb.Model(build(twice)).run_named({"x": ONES})


def test_signatures_and_their_shapes_survive_pickling():
    shapes = {"scale": {"factors": (3, 2)}}
    model = plumb.Model(TALLY, signature=["divide", "scale"], signature_shapes=shapes)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.signatures == model.signatures
    assert [each.signature_name for each in copy.inputs] == ["dividend", "divisor"]
    assert copy.signatures["scale"].outputs[0].shape == (3, 2)


def test_a_resized_model_gives_what_a_new_one_does(digits, picture):
    batch = np.concatenate([picture, ~picture])
    expected = plumb.Model(DIGITS, shapes=batch.shape).run(batch)
    np.testing.assert_array_equal(digits.resized(batch.shape).run(batch), expected)


def test_intermediates_start_from_the_initial_state(tally):
    for _ in range(2):
        assert tally.intermediates(ONES)[3].tolist() == [11, 21]


def test_a_loop_ends_at_its_limit():
    session = plumb.Model(TALLY, signature="divide", max_loop_iterations=100).session()
    with pytest.raises(plumb.UnsupportedError, match="limit of 100"):
        session.run(*ENDLESS)


def test_ctrl_c_interrupts_a_loop(tally):
    session = tally.session()
    assert_interrupted_promptly(lambda: session.run(*ENDLESS, signature="divide"))
    assert session.run(np.int32(7), np.int32(2), signature="divide") == [3, 1]


def test_another_thread_can_interrupt_a_run_but_not_share_the_session(tally):
    session = tally.session()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(session.run, *ENDLESS, signature="divide")
        with pytest.raises(plumb.InvalidError, match="in progress"):
            while not running.done():
                time.sleep(0.001)
                session.reset()
        session.interrupt()
        assert "interrupted" in str(running.exception(60))
