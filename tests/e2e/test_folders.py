"""`run` on a folder."""

import json
import os

import numpy as np
from support import CASES, DIGIT, DIGITS, PARTS, PARTS_PICTURE, tensor


def lines_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_each_file_gets_the_line_that_it_would_get_alone(plumb):
    names = ["in/a=b.PNG", "in/deeper/c.png", "in/z\n.png"]
    for name in [*names, "in/.hidden.png"]:
        plumb.write(name, DIGIT.read_bytes())
    (plumb.folder / "in/deeper/loop").symlink_to("..")
    for flags in ([], ["--json"]):
        done = plumb.call("run", DIGITS, "-i", "in", *flags)
        assert (done.returncode, done.stderr) == (0, "")
        alone = [{"file": name, **plumb.json("run", DIGITS, "-i", name)} for name in names]
        assert lines_of(done) == alone


def test_strays_are_skipped_and_failures_do_not_stop_the_rest(plumb):
    plumb.write("in/a.png", DIGIT.read_bytes()[:100])
    os.mkfifo(plumb.folder / "in/b.png")
    plumb.write("in/c.png", DIGIT.read_bytes())
    for stray in ("notes.txt", "README", "song.mp3"):
        plumb.write(f"in/{stray}", "text")
    done = plumb.call("run", DIGITS, "-i", "in")
    assert done.returncode == 1
    assert ["error" in line for line in lines_of(done)] == [True, True, False]
    assert "skipped 3 files" in done.stderr
    assert "2 of 3 files failed" in done.stderr


def test_what_holds_for_every_file_is_refused_once(plumb):
    plumb.write("in/notes.txt", "text")
    assert "has no pictures" in plumb.refusal("run", DIGITS, "-i", "in")
    plumb.write("in/a.png", DIGIT.read_bytes())
    done = plumb.call("run", plumb.identity(tensor([1, 2, 2, 3])), "-i", "in")
    assert (done.returncode, done.stdout) == (1, "")
    assert "--mean" in done.stderr
    model = plumb.identity(tensor([1]), tensor([1]))
    assert "one input" in plumb.refusal("run", model, "-i", "in", "-i", "in")


def test_results_go_to_a_place_for_each_file_and_are_never_inputs(plumb):
    for name in ("in/a.jpg", "in/sub/a.jpg"):
        plumb.write(name, PARTS_PICTURE.read_bytes())
    run = ["run", PARTS, "-i", "in"]
    for _ in range(2):
        lines = lines_of(plumb.call(*run, "--draw", "in/drawn", "-o", "in/out"))
        assert [line["drawing"] for line in lines] == [
            "in/drawn/a.jpg.png",
            "in/drawn/sub/a.jpg.png",
        ]
    assert (plumb.folder / "in/drawn/sub/a.jpg.png").exists()
    assert (plumb.folder / "in/out/sub/a.jpg/output_1.npy").exists()
    assert "would pass for inputs" in plumb.refusal(*run, "--draw", "in/")
    assert "takes a folder" in plumb.refusal(*run, "--draw", "a.png")


def test_each_file_starts_from_the_initial_state(plumb):
    model = CASES / "i8_streaming_conv_ring_buffer/model.tflite"
    shape = plumb.json("inspect", model)["inputs"][0]["shape"]
    (plumb.folder / "in").mkdir()
    for name in ("in/a.npy", "in/b.npy"):
        plumb.save(np.full(shape, 100, np.int8), name)
    first, second = lines_of(plumb.call("run", model, "-i", "in"))
    assert first["outputs"] == second["outputs"]
