"""What `inspect` shows of a model's metadata."""

import zipfile

from metadata_support import add_metadata, add_metadata_bytes, labelled, normalized, pack, step
from support import DIGITS, tensor


def test_all_that_the_metadata_says_is_shown_as_text(plumb):
    model = plumb.identity(tensor([1, 2]))
    output = {"name": "kinds", **labelled(), **step("threshold", min_score=0.25)}
    about = {"name": "Ünï\n\x1b[2Jcode", "licence": "MIT", "version": "v2"}
    add_metadata(plumb, inputs=[normalized([1, 2], [4])], outputs=[output], about=about)
    pack(plumb, {"labels.txt": "cat\ndog\n"})
    metadata = plumb.json("inspect", model)["metadata"]
    assert metadata.items() >= {**about, "author": None}.items()
    assert metadata["inputs"][0]["normalization"] == {"mean": [1, 2], "std": [4]}
    assert metadata["outputs"] == [
        {
            "name": "kinds",
            "meaning": "a score for each of 2 classes",
            "description": None,
            "labels": ["cat", "dog"],
            "labels_error": None,
            "threshold": 0.25,
        }
    ]
    text = plumb.text("inspect", model)
    for shown in ("Ünï \\x1b[2Jcode", "MIT", "(value - [1, 2]) / 4", "2: cat; dog"):
        assert shown in text


def test_a_model_without_metadata_has_none_to_show(plumb):
    assert plumb.json("inspect", DIGITS)["metadata"] is None
    assert "Metadata" not in plumb.text("inspect", DIGITS)


def test_damage_is_named_beside_the_rest_of_the_report(plumb):
    model = plumb.identity(tensor([1, 2]))
    add_metadata_bytes(plumb, b"rubbish, and more of it")
    reply = plumb.json("inspect", model)
    assert "damaged" in reply["metadata"]["error"]
    assert reply["arena_bytes"] > 0

    model = plumb.identity(tensor([1, 2]))
    add_metadata(plumb, outputs=[labelled()])
    pack(plumb, {"labels.txt": b"a" * (9 << 20)}, zipfile.ZIP_DEFLATED)
    assert "the limit is" in plumb.json("inspect", model)["metadata"]["outputs"][0]["labels_error"]


def test_the_public_detector(plumb, corpus):
    metadata = plumb.json("inspect", corpus / "tasks/coco_ssd_detector.tflite")["metadata"]
    assert metadata["licence"].startswith("Apache")
    boxes, classes, scores, count = metadata["outputs"]
    assert boxes["meaning"].startswith("boxes as top, left, bottom, right")
    assert (len(classes["labels"]), classes["labels"][16]) == (90, "cat")
    assert (scores["meaning"], count["meaning"]) == (
        "the score of each box",
        "how many objects were found",
    )
