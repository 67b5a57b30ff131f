"""Segmenters: what counts as a mask, each class's share, and the drawing."""

import numpy as np
import pytest
from metadata_support import VALUE_LABELS, add_metadata, extension, fixed_outputs, labelled, pack
from PIL import Image

IMAGE = {"content": {"properties_type": "image", "properties": {}}}
GREY = (90, 90, 90)
# The bottom right quarter is class 2, and an eighth at the top right is class 1.
CLASSES = np.array([[0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 2, 2], [0, 0, 2, 2]])
SHARES = [(0, "background", 0.625), (2, "dog", 0.25), (1, "cat", 0.125)]
LABELS = "background\ncat\ndog\n"


def run(plumb, model):
    Image.new("RGB", (600, 400), GREY).save(plumb.folder / "picture.png")
    return ["run", model, "-i", "picture.png"]


def shares(plumb, *arguments):
    segments = plumb.json(*arguments)["segments"]
    return [(each["class"], each["label"], each["share"]) for each in segments]


@pytest.mark.parametrize(
    ("values", "labels"),
    [(np.eye(3)[CLASSES], labelled()), (CLASSES, labelled(role=VALUE_LABELS))],
    ids=["scores", "classes"],
)
def test_shares_and_drawing(plumb, values, labels):
    model = fixed_outputs(plumb, [values])
    add_metadata(plumb, outputs=[IMAGE | labels])
    pack(plumb, {"labels.txt": LABELS})
    assert shares(plumb, *run(plumb, model), "--draw", "a.png") == SHARES
    drawn = Image.open(plumb.folder / "a.png")
    assert drawn.size == (600, 400)
    background, cat, dog, legend = map(drawn.getpixel, [(150, 300), (550, 50), (500, 350), (6, 6)])
    assert background == GREY
    assert len({background, cat, dog, legend}) == 4


def test_one_score_for_each_pixel_needs_a_threshold(plumb):
    model = fixed_outputs(plumb, [CLASSES[..., None] - 0.75])
    sigmoid = extension(plumb, "SEGMENTER_METADATA", "Segmenter", {"activation": 1})
    add_metadata(plumb, outputs=[labelled()], extensions=[sigmoid])
    pack(plumb, {"labels.txt": "selfie"})
    assert shares(plumb, *run(plumb, model))[1] == (1, "selfie", 0.375)
    assert shares(plumb, *run(plumb, model), "--threshold", "0.7")[1] == (1, "selfie", 0.25)


def test_a_picture_is_no_mask_until_the_user_labels_it(plumb):
    model = fixed_outputs(plumb, [np.eye(3)[CLASSES]])
    add_metadata(plumb, outputs=[IMAGE])
    assert "segments" not in plumb.json(*run(plumb, model))
    assert "--labels" in plumb.refusal(*run(plumb, model), "--draw", "a.png")
    assert shares(plumb, *run(plumb, model), "--labels", plumb.write("l", LABELS)) == SHARES
    assert "3 classes" in plumb.refusal(*run(plumb, model), "--labels", plumb.write("l", "a\nb"))


def test_a_value_that_is_no_class_is_refused(plumb):
    model = fixed_outputs(plumb, [CLASSES - 1])
    add_metadata(plumb, outputs=[IMAGE | labelled(role=VALUE_LABELS)])
    assert "the value -1, which is not a class" in plumb.refusal(*run(plumb, model))


def test_the_public_segmenters_find_the_person(plumb, corpus):
    picture = ["-i", corpus / "tasks/person.jpg"]
    found = shares(plumb, "run", corpus / "tasks/deeplab_segmenter.tflite", *picture)
    assert {label for _, label, _ in found[:2]} == {"background", "person"}
    assert sum(share for _, _, share in found) == pytest.approx(1)

    # This one has no metadata, and ends in ARG_MAX.
    bare = ["run", corpus / "models/deeplabv3_mnv2_dm05_uint8/model.tflite", *picture]
    for (index, _, share), expected in zip(
        shares(plumb, *bare, "--draw", "a.png")[:2], found[:2], strict=True
    ):
        assert (index, share) == (expected[0], pytest.approx(expected[2], abs=0.05))
