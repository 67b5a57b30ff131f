"""plumb run: several tensors, classes, dumps and the files that it writes."""

import resource
import subprocess

import numpy as np
import pytest
from support import CASES, DIGIT, DIGIT_LABELS, DIGITS, ROOT, case_arguments, tensor


@pytest.fixture
def difference(plumb):
    """A model of a - b and its negation, with files that hold 5 and 2."""
    plumb.save(np.float32([5]), "five.npy")
    plumb.save(np.float32([2]), "two.npy")
    tensors = [tensor([1], name=name) for name in ["a", "b", "a-b", "b-a"]]
    return plumb.model(tensors, [0, 1], [2, 3], [("SUB", [0, 1], [2]), ("NEG", [2], [3])])


@pytest.mark.parametrize(
    "given",
    [
        ("five.npy", "two.npy"),
        ("b=two.npy", "a=five.npy"),
        ("1=two.npy", "0=five.npy"),
        ("two.npy", "a=five.npy"),
    ],
)
def test_takes_inputs_by_position_or_name(plumb, difference, given):
    assert plumb.output(difference, "-i", given[0], "-i", given[1]).tolist() == [3]


def test_a_path_may_hold_an_equals_sign(plumb, difference):
    first = plumb.save(np.float32([9]), "b=9.npy")
    assert plumb.output("-i", first, "-i", "two.npy", difference).tolist() == [7]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([], "needs 2 inputs"),
        (["-i", "two.npy"], "1 'b': float32 1"),
        (["-i", "c=two.npy", "-i", "two.npy"], "no input 'c'"),
        (["-i", "a=two.npy", "-i", "0=two.npy"], "given twice"),
        (["-i", "two.npy", "-i", "two.npy", "--select", "2"], "no output '2'"),
    ],
)
def test_names_a_wrong_choice_of_tensors(plumb, difference, given, cause):
    assert cause in plumb.refusal("run", difference, *given)


@pytest.mark.parametrize("key", ["b-a", "1"])
def test_selects_outputs_by_position_or_name(plumb, difference, key):
    plumb.text("run", difference, "-i", "five.npy", "-i", "two.npy", "--select", key, "-o", "a/b")
    assert [file.name for file in (plumb.folder / "a/b").iterdir()] == ["output_1.npy"]
    assert np.load(plumb.folder / "a/b/output_1.npy").tolist() == [-3]


def test_dumps_every_result_by_its_index(plumb, difference):
    plumb.text("run", difference, "-i", "five.npy", "-i", "two.npy", "--dump", "dump")
    dumped = {file.name: np.load(file).tolist() for file in (plumb.folder / "dump").iterdir()}
    assert dumped == {"tensor_2.npy": [3], "tensor_3.npy": [-3]}


def test_takes_another_batch(plumb):
    case = CASES / "i8_conv_batch3"
    two = plumb.save(np.load(case / "input_0.npy")[:2])
    got = plumb.output(case / "model.tflite", "-i", two, "--shape", "2x5x5x3")
    assert np.array_equal(got, np.load(case / "output_0.npy")[:2])


@pytest.mark.parametrize(
    "name",
    [
        "mlperf_resnet8_int8",
        "person_detect_int8",
        "mobilenet_v3_small_int8",
        "mediapipe_face_detection_short_f16w",
        "mediapipe_selfie_segmentation_f16w",
    ],
)
def test_a_public_model_takes_a_batch(plumb, corpus, name):
    case = corpus / "models" / name
    one, expected = np.load(case / "input_0.npy"), np.load(case / "output_0.npy")
    batch = np.concatenate([np.zeros_like(one), one])
    shape = "x".join(map(str, batch.shape))
    got = plumb.output(case / "model.tflite", "-i", plumb.save(batch), "--shape", shape)
    assert got.shape == (2, *expected.shape[1:])
    limit = 1e-4 * max(1, np.abs(expected).max()) if expected.dtype.kind == "f" else 0
    assert np.allclose(got[1:], expected, rtol=0, atol=limit)
    assert not np.array_equal(got[0], got[1])


def test_takes_another_picture_size(plumb):
    """A pointwise layer gives a part of its result for a part of its input."""
    case = CASES / "i8_pointwise_odd_channels"
    part = np.load(case / "input_0.npy")[:, 1:, :2]
    shape = "x".join(map(str, part.shape))
    got = plumb.output(case / "model.tflite", "-i", plumb.save(part), "--shape", shape)
    assert np.array_equal(got, np.load(case / "output_0.npy")[:, 1:, :2])


def test_says_when_the_new_shape_is_at_fault(plumb):
    message = plumb.refusal("run", *case_arguments("i8_conv_batch3"), "--shape", "1x5x5x4")
    assert "(CONV_2D): the input has 4 channels" in message
    assert "loads without --shape" in message


def test_ranks_the_classes_of_each_item(plumb):
    model = plumb.identity(tensor([2, 3], "int8", scale=0.5, zero_point=1))
    scores = plumb.save(np.int8([[1, 9, 9], [5, 3, 1]]))
    labels = plumb.write("labels.txt", "cat\ndog\nłoś\n")
    reply = plumb.json("run", model, "-i", scores, "--labels", labels, "--top", "2")
    ranked = [[(one["label"], one["score"]) for one in item] for item in reply["outputs"][0]["top"]]
    assert ranked == [[("dog", 4), ("łoś", 4)], [("cat", 2), ("dog", 1)]]
    assert "łoś" in plumb.text("run", model, "-i", scores, "--labels", labels)


def test_labels_need_one_output_of_classes(plumb):
    labels = ["--labels", plumb.write("labels.txt", "a\nb\n")]
    # With labels, a picture in and a picture out is a mask, so this has no picture.
    frames = ["-i", plumb.save(np.zeros([1, 3, 5], np.float32))]
    model = plumb.identity(tensor([1, 3, 5]))
    assert "no output holds" in plumb.refusal("run", model, *frames, *labels)
    assert "has 4 classes" in plumb.refusal("run", *case_arguments("i8_conv_batch3"), *labels)
    scores = ["-i", plumb.save(np.float32([[0, 1]]))] * 2
    model = plumb.identity(tensor([1, 2], name="p"), tensor([1, 2], name="q"))
    assert "--select" in plumb.refusal("run", model, *scores, *labels)
    assert "label" in plumb.text("run", model, *scores, *labels, "--select", "q")


def test_summarizes_an_output(plumb):
    arguments = ["run", plumb.identity(tensor([3])), "-i", plumb.save(np.float32([1, -2, 7]))]
    assert "[1 -2 7]\n  min -2, max 7, mean 2\n" in plumb.text(*arguments)
    plumb.save(np.float32([1, np.nan, 7]))
    output = plumb.json(*arguments)["outputs"][0]
    assert (output["min"], output["max"], output["mean"]) == (1, 7, None)


def test_a_failed_write_keeps_the_old_file(plumb):
    plumb.write("out/output_0.npy", "old")
    message = plumb.refusal(
        *["run", *case_arguments("i8_conv_batch3"), "-o", "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
    )
    assert "cannot write out/output_0.npy" in message
    assert [file.read_text() for file in (plumb.folder / "out").iterdir()] == ["old"]


def test_refuses_a_file_as_the_output_folder(plumb):
    arguments = [*case_arguments("i8_conv_batch3"), "-o", plumb.write("out", "")]
    assert "cannot create the folder out" in plumb.refusal("run", *arguments)


def test_the_demo_reads_its_digit(plumb):
    reply = plumb.json("run", DIGITS, "-i", DIGIT, "--labels", DIGIT_LABELS)
    assert reply["outputs"][0]["top"][0][0]["label"] == "three"
    shown = subprocess.check_output([ROOT / "demo/run.sh", plumb.program], text=True)
    for part in ["three", "agrees with the reference", "median", "arena"]:
        assert part in shown
