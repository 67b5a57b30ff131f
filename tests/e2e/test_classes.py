"""Which outputs `run` ranks as classes, and the labels that are packed in a model."""

import zipfile

import numpy as np
import pytest
from metadata_support import VALUE_LABELS, add_metadata, add_metadata_bytes, labelled, pack
from support import tensor

NAMES = "ant\nbee\ncat\n"


@pytest.fixture
def run(plumb):
    """The arguments that run a model whose best class is 2."""
    return ["run", plumb.identity(tensor([1, 3])), "-i", plumb.save(np.float32([[1, 0, 5]]))]


def best_label(plumb, *arguments):
    return plumb.json(*arguments)["outputs"][0]["top"][0][0]["label"]


def ranked(plumb, *arguments):
    return ["top" in output for output in plumb.json(*arguments)["outputs"]]


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_uses_packed_labels_unless_told_otherwise(plumb, run, compression):
    add_metadata(plumb, outputs=[labelled("en.txt")])
    pack(plumb, {"readme.txt": "x\ny\nz", "en.txt": NAMES}, compression)
    assert best_label(plumb, *run) == "cat"
    assert plumb.json(*run)["outputs"][0]["max"] == 5
    assert best_label(plumb, *run, "--labels", plumb.write("own.txt", "a\nb\nc")) == "c"
    assert best_label(plumb, *run, "--no-labels") is None


@pytest.mark.parametrize("name", ["small.tflite", "small.circle"])
def test_optimize_keeps_packed_labels(plumb, run, name):
    add_metadata(plumb, outputs=[labelled()])
    pack(plumb, {"labels.txt": NAMES})
    plumb.text("optimize", "model.tflite", "-o", name)
    assert best_label(plumb, "run", name, *run[2:]) == "cat"


def test_says_that_the_named_labels_are_not_there(plumb, run):
    add_metadata(plumb, outputs=[labelled()])
    assert "holds no such file" in plumb.text(*run)
    pack(plumb, {"other.txt": NAMES})
    assert "holds no such file" in plumb.text(*run)
    assert best_label(plumb, *run) is None


def test_damaged_metadata_does_not_stop_an_array(plumb, run):
    add_metadata_bytes(plumb, b"junk")
    assert plumb.output(*run[1:]).tolist() == [[1, 0, 5]]


@pytest.mark.parametrize(
    ("text", "compression", "change", "cause"),
    [
        ("a" * 9_000_000, zipfile.ZIP_DEFLATED, None, "unpacks to 9000000 bytes; the limit is"),
        (NAMES, zipfile.ZIP_BZIP2, None, "compressed by method 12"),
        (NAMES, zipfile.ZIP_STORED, (b"bee", b"yak"), "it is damaged"),
        (NAMES, zipfile.ZIP_STORED, (b"PK\3\4", b"????"), "it is damaged"),
        (NAMES, zipfile.ZIP_STORED, (b"PK\1\2", b"????"), "archive is damaged"),
        (b"ant\nb\xe9e\ncat", zipfile.ZIP_STORED, None, "line 2 is not UTF-8"),
        ("ant\n", zipfile.ZIP_STORED, None, "1 label, but the model has 3 classes"),
    ],
    ids=range(7),
)
def test_names_what_is_wrong_with_packed_labels(plumb, run, text, compression, change, cause):
    add_metadata(plumb, outputs=[labelled()])
    pack(plumb, {"labels.txt": text}, compression)
    if change:
        plumb.write("model.tflite", (plumb.folder / "model.tflite").read_bytes().replace(*change))
    assert cause in plumb.refusal(*run)
    assert best_label(plumb, *run, "--no-labels") is None


def test_a_class_in_a_gap_of_the_indices_has_no_label(plumb):
    arguments = ["run", plumb.identity(tensor([1, 3])), "-i", plumb.save(np.float32([[1, 7, 5]]))]
    reply = plumb.json(*arguments, "--labels", plumb.write("labels.txt", "2 cat\n0 ant\n"))
    assert [one["label"] for one in reply["outputs"][0]["top"][0]] == [None, "cat", "ant"]


def test_ranks_scores_and_nothing_else(plumb):
    tensors = [
        tensor([1, 3]),
        tensor([1, 3]),
        tensor([1, 3]),
        tensor([1, 3]),
        tensor([1, 3], "int32"),
    ]
    operators = [
        (op, [0], [k + 1]) for k, op in enumerate(["SOFTMAX", "NEG", "L2_NORMALIZATION", "CAST"])
    ]
    run = [
        "run",
        plumb.model(tensors, [0], [1, 2, 3, 4], operators),
        "-i",
        plumb.save(np.float32([[1, 0, 5]])),
    ]
    assert ranked(plumb, *run) == [True, False, False, False]
    labels = ["--labels", plumb.write("labels.txt", NAMES)]
    assert ranked(plumb, *run, *labels, "--select", "1") == [True]
    for output in "23":
        assert "no output holds" in plumb.refusal(*run, *labels, "--select", output)


def test_metadata_marks_a_detector(plumb):
    model = plumb.identity(tensor([1, 4]), tensor([1, 4]), tensor([1, 4]))
    boxes = {"content": {"properties_type": "boxes", "properties": {}}}
    add_metadata(plumb, outputs=[boxes, labelled(role=VALUE_LABELS), {}])
    run = ["run", model, *["-i", plumb.save(np.float32([[1, 0, 5, 2]]))] * 3]
    assert "such as detections" in plumb.refusal(*run, "--labels", plumb.write("l", "a\nb\nc\nd"))


@pytest.mark.parametrize("entry", [b"TFLITE_METADATA", b"NOT_ANY_METADAT"])
def test_a_public_detector_is_not_ranked(plumb, corpus, entry):
    model = (corpus / "tasks/coco_ssd_detector.tflite").read_bytes()
    plumb.write("detector.tflite", model.replace(b"TFLITE_METADATA", entry))
    run = ["run", "detector.tflite", "-i", corpus / "tasks/cats_and_dogs.jpg"]
    assert ranked(plumb, *run, "--select", "1") == [False]


def test_public_logits_are_ranked_but_not_a_reconstruction(plumb, corpus):
    for name, expected in [("mcunet_vww_int8", True), ("mlperf_ad_int8", False)]:
        case = corpus / "models" / name
        assert ranked(plumb, "run", case / "model.tflite", "-i", case / "input_0.npy") == [expected]


def test_a_public_classifier_needs_no_flags_before_or_after_optimize(plumb, corpus):
    model = corpus / "models/mobilenet_v1_025_128_uint8/model.tflite"
    plumb.text("optimize", model, "-o", "small.tflite")
    for file in [model, "small.tflite"]:
        assert best_label(plumb, "run", file, "-i", corpus / "samples/coffee.png") == "espresso"
