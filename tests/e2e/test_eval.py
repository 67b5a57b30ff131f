"""plumb eval, on a model whose six scores are the pixels of a 6x1 picture."""

import contextlib
import json
import os
import pty

import numpy as np
import pytest
from metadata_support import add_metadata, labelled, pack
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


def test_an_unreadable_picture_counts_as_wrong_and_fails(plumb, model):
    plumb.write("data/3/broken.png", b"\x89PNG\r\n")
    assert "no picture could be read" in plumb.refusal("eval", model, "data")
    add_picture(plumb, "3/good.png", 3)
    done = plumb.call("eval", model, "data", "--json")
    reply = json.loads(done.stdout)
    assert (done.returncode, reply["pictures"], reply["unreadable"], reply["top1"]) == (
        1,
        2,
        1,
        0.5,
    )
    assert "data/3/broken.png" in done.stderr
    (plumb.folder / "data/3/gone.png").symlink_to("nowhere")
    os.mkfifo(plumb.folder / "data/3/pipe.png")
    assert "3 of 4 pictures could not be read" in plumb.refusal("eval", model, "data")


def test_ignores_annotations_and_says_so(plumb, model):
    add_picture(plumb, "3/a.png", 3)
    plumb.write("data/3/a.xml", "<box/>")
    plumb.write("data/labels.txt", LABELS)
    assert "ignored 2 files" in plumb.text("eval", model, "data")


def test_follows_links_but_not_loops(plumb, model):
    for path, index in [("0/a.png", 0), (".store/more/b.png", 0), (".store/ones/c.png", 1)]:
        add_picture(plumb, path, index)
    links = {"0/more": "../.store/more", "0/again": "more", "1": ".store/ones"}
    loops = {"0/self": ".", "0/up": "..", "0/above": "../..", "all": "."}
    for name, target in (links | loops).items():
        (plumb.folder / "data" / name).symlink_to(target)
    counts = [
        (one["pictures"], one["top1"]) for one in plumb.json("eval", model, "data")["classes"]
    ]
    assert counts == [(2, 1), (1, 1)]
    (plumb.folder / "data/2").symlink_to("unmounted")
    assert "cannot follow the link data/2" in plumb.refusal("eval", model, "data")


def test_uses_the_labels_packed_in_the_model(plumb, model):
    add_metadata(plumb, outputs=[labelled()])
    pack(plumb, {"labels.txt": LABELS})
    add_picture(plumb, "yak/a.png", 5)
    assert plumb.json("eval", model, "data")["top1"] == 1


def test_refuses_folders_that_are_in_another_order(plumb, model):
    for index, name in enumerate(["zero", "one", "two", "three", "four", "five"]):
        add_picture(plumb, f"{name}/a.png", index)
        add_picture(plumb, f"{name}/b.png", index)
    assert "in another order on 12" in plumb.refusal("eval", model, "data")
    assert plumb.json("eval", model, "data", "--class-offset", "0")["top1"] == 1 / 6


def test_takes_folders_that_count_from_1(plumb, model):
    add_picture(plumb, "6/a.png", 5)
    assert "--class-offset -1" in plumb.refusal("eval", model, "data")
    assert plumb.json("eval", model, "data", "--class-offset", "-1")["top1"] == 1


def add_imagenet_picture(plumb, folder, index):
    """For a model of 1,001 classes, whose class 0 is the background."""
    file = plumb.folder / plumb.write(f"data/{folder}/a.png", "")
    Image.fromarray(np.uint8([np.arange(1001) == index + 1])).save(file)


@pytest.mark.parametrize("name", ["{}", "n{:08}"])
def test_allows_for_imagenets_background(plumb, name):
    model = plumb.identity(tensor([1, 1, 1001, 1], "uint8"))
    for index in range(1000):
        (plumb.folder / "data" / name.format(index)).mkdir(parents=True)
    for index in [0, 281, 999]:
        add_imagenet_picture(plumb, name.format(index), index)
    assert plumb.json("eval", model, "data")["top1"] == 1


def test_asks_for_the_offset_of_a_part_of_imagenet(plumb):
    model = plumb.identity(tensor([1, 1, 1001, 1], "uint8"))
    add_imagenet_picture(plumb, "281", 281)
    assert "Give --class-offset 1" in plumb.refusal("eval", model, "data")
    assert plumb.json("eval", model, "data", "--class-offset", "1")["top1"] == 1
    (plumb.folder / "data/281").rename(plumb.folder / "data/282")
    assert plumb.json("eval", model, "data")["top1"] == 1


def test_names_the_file_that_maps_wordnet_ids(plumb):
    model = plumb.identity(tensor([1, 1, 1001, 1], "uint8"))
    add_imagenet_picture(plumb, "n00000281", 281)
    assert "LOC_synset_mapping.txt" in plumb.refusal("eval", model, "data")
    mapping = plumb.write("mapping.txt", "".join(f"n{k:08} thing\n" for k in range(1000)))
    assert plumb.json("eval", model, "data", "--labels", mapping)["top1"] == 1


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
