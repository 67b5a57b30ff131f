"""Detectors: which output holds what, where the boxes are, and how they are drawn."""

import numpy as np
import pytest
from metadata_support import (
    CALIBRATION,
    VALUE_LABELS,
    add_metadata,
    extension,
    fixed_outputs,
    labelled,
    pack,
    step,
)
from PIL import Image
from support import DIGIT, DIGITS, PARTS, PARTS_PICTURE

EDGES, CORNER_AND_SIZE, CENTRE_AND_SIZE = 1, 2, 3
GREY = (90, 90, 90)


def boxes(form=EDGES, **properties):
    return {"content": {"properties_type": "boxes", "properties": {"form": form, **properties}}}


def detector(plumb, values, classes=(1,), scores=(0.75,), count=None, layout=None, score=None):
    """It finds these objects in any picture."""
    count = len(classes) if count is None else count
    model = fixed_outputs(plumb, [values], [classes], [scores], [count])
    described = [layout or boxes(), labelled(role=VALUE_LABELS), score or {}, {}]
    add_metadata(plumb, outputs=described)
    return model


def run(plumb, model, size=(400, 200)):
    Image.new("RGB", size, GREY).save(plumb.folder / "picture.png")
    return ["run", model, "-i", "picture.png"]


def found(plumb, *arguments):
    objects = plumb.json(*arguments)["detections"]
    return [(each["class"], each["label"], round(each["score"], 3)) for each in objects]


def overlap(a, b):
    both = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return both / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - both)


@pytest.mark.parametrize(
    ("values", "layout"),
    [
        ([0.125, 0.25, 0.5, 1], boxes()),
        ([0.25, 0.5, 1, 0.125], boxes(order=[3, 0, 1, 2])),
        ([0.125, 0.25, 0.375, 0.75], boxes(CORNER_AND_SIZE)),
        ([0.3125, 0.625, 0.375, 0.75], boxes(CENTRE_AND_SIZE)),
        ([1, 1, 4, 4], boxes(coordinates=1)),
        ([0.125, 0.25, 0.5, 1.5], boxes()),
    ],
)
def test_every_layout_gives_the_pictures_own_pixels(plumb, values, layout):
    model = detector(plumb, [values], layout=layout)
    pack(plumb, {"labels.txt": "cat\ndog\n"})
    reply = plumb.json(*run(plumb, model))
    assert reply["detections"] == [
        {"label": "dog", "class": 1, "score": 0.75, "box": [50, 50, 200, 200]}
    ]
    assert (reply["width"], reply["height"], len(reply["outputs"])) == (400, 200, 4)


def test_outputs_are_found_by_their_names(plumb):
    model = fixed_outputs(plumb, [[0.75]], [[[0, 0, 1, 1]]], [1], [[3]])
    names = [{"name": "score"}, boxes(), {"name": "number of detections"}, {"name": "category"}]
    add_metadata(plumb, outputs=names)
    assert found(plumb, *run(plumb, model)) == [(3, None, 0.75)]


def test_unused_and_senseless_candidates_are_left_out(plumb):
    whole = [0, 0, 1, 1]
    values = [whole, whole, whole, [1, 1, 0, 0], [np.nan, 0, 1, 1], [2, 2, 3, 3], whole, whole]
    classes, scores = [0, -1, 2, 3, 4, 5, 6, 7], [0.6, 0.9, np.nan, 0.9, 0.9, 0.9, 0.7, 0.9]
    model = detector(plumb, values, classes, scores, count=7)
    assert found(plumb, *run(plumb, model)) == [(6, None, 0.7), (0, None, 0.6)]


def test_the_threshold_is_the_users_or_the_metadatas_or_a_half(plumb):
    candidates = [[0, 0, 1, 1]] * 4, [0, 1, 2, 3], [0.9, 0.5, 0.3, 0.1]
    assert len(found(plumb, *run(plumb, detector(plumb, *candidates)))) == 2
    model = detector(plumb, *candidates, score=step("threshold", min_score=0.3))
    assert len(found(plumb, *run(plumb, model))) == 3
    assert len(found(plumb, *run(plumb, model), "--threshold", "0")) == 4
    assert "left out: class 0 0.900" in plumb.text(*run(plumb, model), "--threshold", "0.95")
    assert "0 objects" in plumb.text(*run(plumb, model), "--threshold", "1")
    assert "from 0 to 1" in plumb.refusal(*run(plumb, model), "--threshold", "50", code=2)


def test_scores_are_calibrated_before_the_threshold(plumb):
    score = {**step("calibration", default_score=0.25), **labelled("curves.csv", CALIBRATION)}
    model = detector(plumb, [[0, 0, 1, 1]] * 2, [0, 1], [0.9, 0.25], score=score)
    assert "no such file" in plumb.refusal(*run(plumb, model))
    pack(plumb, {"curves.csv": "\n1,4,0"})
    assert found(plumb, *run(plumb, model)) == [(1, None, 0.731)]


def test_anchors_are_decoded_and_overlaps_dropped(plumb):
    offsets = [[1, 2, np.log(2), 0], [0, 0, 0, 0], [0, 0, 0, 0]]
    model = fixed_outputs(plumb, [offsets], [[[9, -9, 2], [9, 1, -9], [9, 0.5, -9]]])
    anchors = [{"x": x, "y": 0.5, "width": 0.25, "height": 0.125} for x in (0.25, 0.75, 0.76)]
    decoding = {"x_scale": 4, "y_scale": 2, "width_scale": 1, "height_scale": 1}
    decoding |= {"sizes_are_logarithms": True, "scores_are_logits": True}

    def describe(listed):
        fields = {"anchors": {"listed": {"anchors": listed}}, "decoding": decoding}
        extensions = [extension(plumb, "DETECTOR_METADATA", "Detector", fields)]
        add_metadata(plumb, outputs=[boxes(), labelled()], extensions=extensions)
        pack(plumb, {"labels.txt": "background\ncat\ndog\n"})

    describe(anchors)
    assert found(plumb, *run(plumb, model)) == [(2, "dog", 0.881), (1, "cat", 0.731)]
    box = plumb.json(*run(plumb, model))["detections"][0]["box"]
    assert box == pytest.approx([100, 87.5, 200, 137.5])
    describe(anchors[:2])
    assert "for 2 anchors, but the outputs have the shapes" in plumb.refusal(*run(plumb, model))


def test_nothing_is_guessed(plumb):
    model = fixed_outputs(plumb, [[[0, 0, 1, 1]]], [[1]], [[0.9]], [1])
    assert "detections" not in plumb.json(*run(plumb, model))
    assert "does not say" in plumb.refusal(*run(plumb, model), "--draw", "a.png")
    assert "does not say" in plumb.refusal(*run(plumb, model), "--threshold", "0.5")
    model = detector(plumb, [[0, 0, 1, 1]], layout=boxes(form=0))
    assert "detections" not in plumb.json(*run(plumb, model))
    assert "does not say" in plumb.refusal("run", DIGITS, "-i", DIGIT, "--draw", "a.png")


def test_damage_is_named_and_does_not_stop_arrays(plumb):
    model = detector(plumb, [[0, 0, 1, 1]], layout=boxes(order=[0, 1, 2, 9]))
    assert "damaged: the order of a box" in plumb.text(*run(plumb, model))
    assert "damaged" in plumb.refusal(*run(plumb, model), "--draw", "a.png")
    model = detector(plumb, [[0, 0, 1, 1]])
    pack(plumb, {"labels.txt": b"\xff\xfe"})
    assert "labels packed in the model" in plumb.refusal(*run(plumb, model))
    assert found(plumb, *run(plumb, model), "--no-labels") == [(1, None, 0.75)]
    array = plumb.save(np.zeros((4, 8, 3), np.uint8))
    assert "labels packed in the model" in plumb.text("run", model, "-i", array)


def test_a_drawing_outlines_the_box_and_changes_little_else(plumb):
    model = detector(plumb, [[0.25, 0.5, 0.75, 0.9]])
    assert plumb.json(*run(plumb, model), "--draw", "new/a.png")["drawing"] == "new/a.png"
    changed = (np.asarray(Image.open(plumb.folder / "new/a.png")) != GREY).any(axis=2)
    assert changed.shape == (200, 400)
    assert changed[100:180, [100, 299]].all()
    assert changed[[100, 179], 100:300].all()
    assert not changed[105:175, 105:295].any()
    assert not changed[:70].any()


@pytest.mark.parametrize("size", [(1, 1), (24, 16), (3000, 2), (2, 3000), (2000, 1500)])
def test_any_label_is_drawn_in_any_picture(plumb, size):
    model = detector(plumb, [[0, 0, 1, 1], [0.99, 0.99, 1, 1]], [0, 1], [0.9, 0.8])
    pack(plumb, {"labels.txt": "\x1b[2J%s<b>кошка 猫 חתול 🐈\n" + "W" * 1000})
    assert "\x1b" not in plumb.text(*run(plumb, model, size), "--draw", "a.png")
    drawn = Image.open(plumb.folder / "a.png")
    assert max(drawn.size) >= 200
    assert drawn.size[0] * size[1] == drawn.size[1] * size[0]


def test_labels_in_other_alphabets_are_drawn_as_letters(plumb):
    model = detector(plumb, [[0.25, 0.5, 0.75, 0.9]], [0])
    drawings = set()
    for label in ["кот", "ток", "γάτ"]:
        plumb.text(*run(plumb, model), "--labels", plumb.write("l", label), "--draw", "a.png")
        drawings.add((plumb.folder / "a.png").read_bytes())
    assert len(drawings) == 3


def test_a_drawing_never_replaces_the_picture(plumb):
    command = run(plumb, detector(plumb, [[0, 0, 1, 1]]))
    before = (plumb.folder / "picture.png").read_bytes()
    assert "it is the input" in plumb.refusal(*command, "--draw", "./picture.png")
    assert "must end in .png" in plumb.refusal(*command, "--draw", "a.jpg")
    assert (plumb.folder / "picture.png").read_bytes() == before
    array = plumb.save(np.zeros((4, 8, 3), np.uint8))
    assert "no picture" in plumb.refusal("run", "model.tflite", "-i", array, "--draw", "a.png")


def test_the_demo_finds_its_parts_also_once_optimized(plumb):
    plumb.text("optimize", PARTS, "-o", "small.tflite")
    for model in (PARTS, "small.tflite"):
        labels = sorted(label for _, label, _ in found(plumb, "run", model, "-i", PARTS_PICTURE))
        assert labels == ["nut"] * 3 + ["screw"] * 2 + ["washer"]


def test_the_public_detector_finds_cats_and_a_dog_however_the_phone_was_held(plumb, corpus):
    model, picture = corpus / "tasks/coco_ssd_detector.tflite", corpus / "tasks/cats_and_dogs.jpg"
    upright = plumb.json("run", model, "-i", picture)["detections"]
    assert {each["label"] for each in upright} == {"cat", "dog"}
    exif = Image.Exif()
    exif[0x112] = 6
    turned = Image.open(picture).transpose(Image.Transpose.ROTATE_90)
    turned.save(plumb.folder / "phone.png", exif=exif, compress_level=1)
    assert plumb.json("run", model, "-i", "phone.png", "--draw", "a.png")["detections"] == upright
    assert Image.open(plumb.folder / "a.png").size == (1200, 600)
    # The leftmost cat.
    assert max(overlap(each["box"], [54, 396, 447, 595]) for each in upright) > 0.8

    # Without metadata, its last operator tells the same.
    plumb.write("bare.tflite", model.read_bytes().replace(b"TFLITE_METADATA", b"NOT_ANY_METADAT"))
    bare = plumb.json("run", "bare.tflite", "-i", picture)["detections"]
    assert bare == [{**each, "label": None} for each in upright]
