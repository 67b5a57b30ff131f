"""`plumb compare`."""

import json

import numpy as np
import pytest
from metadata_support import add_metadata, fixed_outputs, labelled
from PIL import Image
from support import DIGIT, DIGITS, PARTS, PARTS_PICTURE, tensor

QUICKLY = ["--seconds", "0.01"]


def renamed(plumb, name):
    (plumb.folder / "model.tflite").rename(plumb.folder / name)
    return name


def save_all(plumb, arrays):
    (plumb.folder / "in").mkdir()
    for index, array in enumerate(arrays):
        plumb.save(np.float32(array), f"in/{index}.npy")
    return "in"


def test_agreement_and_noise_of_known_answers(plumb):
    tensors = [tensor([1, 3]), tensor([1, 3], "int8", scale=1), tensor([1, 3])]
    plumb.model(tensors, [0], [2], [("QUANTIZE", [0], [1]), ("DEQUANTIZE", [1], [2])])
    rounding = renamed(plumb, "rounding.tflite")
    exact = plumb.identity(tensor([1, 3]))
    add_metadata(plumb, outputs=[labelled()])
    scores = np.array([[1, 5, 2], [3.1, 3.4, 0], [0, 0.25, 7], [9, 0, 0]])
    reply = plumb.json("compare", exact, rounding, save_all(plumb, scores), *QUICKLY)
    assert (reply["files"], reply["agreement"], reply["unit"]) == (4, 0.75, "answer")
    assert reply["disagreements"] == [{"file": "in/1.npy", "agreed": 0, "compared": 1}]
    snr = 10 * np.log10((scores**2).sum() / ((scores - scores.round()) ** 2).sum())
    assert reply["outputs"][0]["snr_db"] == pytest.approx(snr, abs=1e-3)
    for described, name in zip(reply["models"], (exact, rounding), strict=True):
        assert described["file_bytes"] == (plumb.folder / name).stat().st_size
        assert described["arena_bytes"] == plumb.json("inspect", name)["arena_bytes"]
        assert described["median_us"] > 0


@pytest.mark.parametrize("faulty", [1, 2])
def test_the_layer_at_fault_comes_first_and_not_those_after_it(plumb, faulty):
    """Each layer doubles its input. One has a scale that is far too coarse."""

    def chain(tensors):
        plumb.model(tensors, [0], [4], [("ADD", [k, k], [k + 1]) for k in range(4)])

    chain([tensor([1, 64], name=f"f{k}") for k in range(5)])
    fine = renamed(plumb, "fine.tflite")
    scales = [2**k / (4 if k == faulty + 1 else 127 - 9 * k) for k in range(5)]
    chain([tensor([1, 64], "int8", f"q{k}", scale) for k, scale in enumerate(scales)])
    folder = save_all(plumb, np.random.default_rng(0).uniform(-1, 1, (3, 64)))
    for side, models in [("B", (fine, "model.tflite")), ("A", ("model.tflite", fine))]:
        reply = plumb.json("compare", *models, folder, *QUICKLY)
        assert (reply["agreement"], reply["layers_of"], reply["matched_layers"]) == (None, side, 4)
        worst, *others = reply["layers"]
        assert (worst["op_index"], worst["op"], worst["name"]) == (faulty, "ADD", f"q{faulty + 1}")
        assert all(layer["snr_db"] > worst["snr_db"] + 15 for layer in others)
        last = next(layer for layer in others if layer["op_index"] == 3)
        assert last["accumulated_snr_db"] < worst["snr_db"] + 1


def test_masks_agree_by_pixel(plumb):
    image = {"content": {"properties_type": "image", "properties": {}}}
    fixed_outputs(plumb, [np.eye(2)[[[0, 0], [1, 1]]]])
    add_metadata(plumb, outputs=[image | labelled()])
    described = renamed(plumb, "described.tflite")
    bare = fixed_outputs(plumb, [np.eye(2)[[[0, 1], [1, 1]]]])
    plumb.write("in/a.png", DIGIT.read_bytes())
    reply = plumb.json("compare", bare, described, "in", *QUICKLY)
    assert (reply["agreed"], reply["compared"], reply["unit"]) == (3, 4, "pixel")


def test_a_float_model_takes_the_normalization_of_its_quantized_version(plumb):
    plumb.identity(tensor([1, 2, 2, 3], "int8", scale=1 / 255, zero_point=-128))
    quantized = renamed(plumb, "quantized.tflite")
    plumb.write("in/a.png", DIGIT.read_bytes())
    reply = plumb.json("compare", plumb.identity(tensor([1, 2, 2, 3])), quantized, "in", *QUICKLY)
    assert "(pixel - 0) / 255" in reply["notes"][0]
    assert reply["outputs"][0]["max_difference"] < 1e-6


def test_detectors_agree_by_object(plumb):
    plumb.write("in/a.jpg", PARTS_PICTURE.read_bytes())
    models = [PARTS.with_name("float.tflite"), PARTS]
    reply = plumb.json("compare", *models, "in", *QUICKLY)
    assert (reply["agreed"], reply["compared"], reply["unit"]) == (6, 6, "object")
    assert {layer["op"] for layer in reply["layers"]} == {"CONV_2D"}
    assert "They agree on 6 of 6 objects" in plumb.text("compare", *models, "in", *QUICKLY)


def test_a_bad_file_is_reported_beside_the_result(plumb):
    plumb.write("in/a.png", DIGIT.read_bytes())
    plumb.write("in/b.png", "text")
    done = plumb.call("compare", DIGITS, DIGITS, "in", "--json", *QUICKLY)
    reply = json.loads(done.stdout)
    assert (done.returncode, reply["files"], reply["agreement"], reply["layers"]) == (1, 1, 1, [])
    assert "in/b.png" in reply["problems"][0]
    assert "not two versions" in plumb.refusal("compare", DIGITS, PARTS, "in")
    assert "cannot list" in plumb.refusal("compare", DIGITS, DIGITS, "absent")


def test_public_versions_match_layer_for_layer(plumb, corpus):
    (plumb.folder / "in").mkdir()
    for name in ("chelsea.png", "coffee.png"):
        Image.open(corpus / "samples" / name).save(plumb.folder / "in" / name, compress_level=1)
    models = [corpus / f"models/mlperf_resnet8_{kind}/model.tflite" for kind in ("f32", "int8")]
    reply = plumb.json("compare", *models, "in", *QUICKLY)
    assert reply["matched_layers"] == 16
    assert all(layer["snr_db"] > 15 for layer in reply["layers"])
