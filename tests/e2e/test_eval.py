"""plumb eval, on a model whose six scores are the pixels of a 6x1 picture."""

import contextlib
import json
import os
import pty

import numpy as np
import pytest
from PIL import Image
from support import tensor

LABELS = "ant\nbee\ncat, Felis catus\ndog\nsea lion\nyak\n"


@pytest.fixture
def model(plumb):
    return plumb.identity(tensor([1, 1, 6, 1], "uint8"))


def add_picture(plumb, path, index, place=1):
    """A picture in which class `index` comes in that place."""
    scores = [200, 180, 160, 140, 120, 100]
    scores.insert(index, scores.pop(place - 1))
    file = plumb.folder / plumb.write(f"data/{path}", "")
    Image.fromarray(np.uint8([scores])).save(file)


@pytest.mark.parametrize("threads", [[], ["--threads", "1"], ["--threads", "3"]])
def test_counts_top_1_and_top_5(plumb, model, threads):
    for place in range(1, 7):
        add_picture(plumb, f"cat/{place}.png", 2, place)
    add_picture(plumb, "Sea_Lion/deeper/a.bmp", 4)
    add_picture(plumb, "Sea_Lion/b.png", 4)
    plumb.write("data/cat/.DS_Store", "")
    arguments = ["eval", model, "data", "--labels", plumb.write("labels.txt", LABELS), *threads]
    reply = plumb.json(*arguments)
    assert [reply[key] for key in ["pictures", "top1", "top5"]] == [8, 3 / 8, 7 / 8]
    by_class = [(one["class"], one["top1_correct"]) for one in reply["classes"]]
    assert by_class == [(4, 2), (2, 1)]
    assert "37.50%  3 of 8 pictures" in plumb.text(*arguments)


@pytest.mark.parametrize("names", ["012345", "abcdef"])
def test_needs_no_labels_for_numbered_or_complete_folders(plumb, model, names):
    for index, name in enumerate(names):
        add_picture(plumb, f"{name}/a.png", index)
    assert plumb.json("eval", model, "data")["top1"] == 1


def test_reports_and_counts_an_unreadable_picture(plumb, model):
    plumb.write("data/3/broken.png", b"\x89PNG\r\n")
    assert "no picture could be read" in plumb.refusal("eval", model, "data")
    add_picture(plumb, "3/good.png", 3)
    done = plumb.call("eval", model, "data", "--json")
    reply = json.loads(done.stdout)
    assert (done.returncode, reply["pictures"], reply["unreadable"], reply["top1"]) == (0, 1, 1, 1)
    assert "data/3/broken.png" in done.stderr


def test_names_a_folder_that_is_no_data_set(plumb, model):
    assert "No such file" in plumb.refusal("eval", model, "data")
    add_picture(plumb, "loose.png", 0)
    assert "no folders" in plumb.refusal("eval", model, "data")
    add_picture(plumb, "emu/a.png", 0)
    assert "give --labels" in plumb.refusal("eval", model, "data")
    labels = plumb.write("labels.txt", LABELS)
    assert "'emu' matches no label" in plumb.refusal("eval", model, "data", "--labels", labels)


def test_shows_progress_on_a_terminal(plumb, model):
    add_picture(plumb, "0/a.png", 0)
    add_picture(plumb, "0/b.png", 0)
    screen, terminal = pty.openpty()
    assert plumb.call("eval", model, "data", stderr=terminal).returncode == 0
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # How a terminal says that it has ended.
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert b"#] 2 of 2" in shown
