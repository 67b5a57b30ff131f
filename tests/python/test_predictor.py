"""plumb.Predictor, plumb.compare and Model.metadata. The command's tests cover the rules."""

import gc
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from models import DIGITS

import plumb

PARTS = DIGITS.parent / "parts"
PICTURE = PARTS / "parts.jpg"


def test_objects_and_their_drawing_are_the_commands(tmp_path):
    command = [Path(sys.executable).with_name("plumb"), "run", PARTS / "int8.tflite", "-i", PICTURE]
    printed = subprocess.check_output([*command, "--json", "--draw", tmp_path / "command.png"])
    found = plumb.Predictor(PARTS / "int8.tflite").predict(PICTURE)
    gc.collect()
    assert [
        {"label": each.label, "class": each.index, "score": each.score, "box": list(each.box)}
        for each in found.detections
    ] == json.loads(printed)["detections"]
    assert (found.top, found.segments, found.mask, found.windows) == (None,) * 4
    found.draw(tmp_path / "python.png")
    assert (tmp_path / "python.png").read_bytes() == (tmp_path / "command.png").read_bytes()


def test_a_classifier_takes_files_bytes_and_pixels_from_any_thread(digits):
    predictor = plumb.Predictor(digits, labels=list("0123456789"), top=2)
    path = DIGITS.with_name("digit.png")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(predictor.predict, [path, str(path), path.read_bytes()] * 4))
    assert {(each.top[0].label, len(each.top)) for each in found} == {("3", 2)}
    pixels = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)
    expected = digits.run((pixels ^ 128).view(np.int8).reshape(1, 32, 32, 1))
    for picture in (pixels, np.stack([pixels] * 3, axis=-1)):
        assert np.array_equal(predictor.predict_picture(picture).outputs[0], expected[0])


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"threshold": 50}, "from 0 to 1"),
        ({"labels": ["a"]}, "10 classes"),
        ({"top": 0}, "top is 0"),
        ({"std": 0}, "std must not be 0"),
        ({"select": "absent"}, "no output 'absent'"),
        ({"sample_rate": 44.1}, "must be an integer"),
    ],
)
def test_wrong_keywords_are_named(digits, keywords, reason):
    with pytest.raises(plumb.InvalidError, match=reason):
        plumb.Predictor(digits, **keywords)


def test_wrong_inputs_are_named(digits, tmp_path):
    with pytest.raises(TypeError, match="treshold"):
        plumb.Predictor(digits, treshold=0.5)
    predictor = plumb.Predictor(digits)
    with pytest.raises(FileNotFoundError):
        predictor.predict(tmp_path / "absent.png")
    with pytest.raises(plumb.InvalidError, match="must be uint8"):
        predictor.predict_picture(np.zeros((8, 8)))
    with pytest.raises(plumb.InvalidError, match="not a waveform"):
        predictor.predict_sound(np.zeros(8), 16000)
    with pytest.raises(plumb.InvalidError, match="nothing to draw"):
        predictor.predict(PICTURE).draw(tmp_path / "a.png")


def test_metadata(digits):
    assert digits.metadata is None
    metadata = plumb.Model(PARTS / "int8.tflite").metadata
    assert (metadata.licence, metadata.inputs[0].normalization) == ("Apache-2.0", ((0,), (255,)))
    assert ("nut", "washer", "screw") in [output.labels for output in metadata.outputs]


def test_compare(tmp_path):
    shutil.copy(PICTURE, tmp_path)
    (tmp_path / "broken.png").write_text("text")
    found = plumb.compare(PARTS / "float.tflite", PARTS / "int8.tflite", tmp_path, seconds=0)
    assert (found.files, found.agreement, found.unit, found.layers_of) == (1, 1, "object", 1)
    assert found.costs[1].file_bytes == (PARTS / "int8.tflite").stat().st_size
    assert found.layers[0].snr_db < found.layers[-1].snr_db
    assert "broken.png" in found.problems[0]


def test_public_mask_and_speech(corpus):
    tasks = corpus.parent / "tasks"
    found = plumb.Predictor(tasks / "deeplab_segmenter.tflite").predict(tasks / "person.jpg")
    person = next(each for each in found.segments if each.label == "person")
    assert (found.mask == person.index).mean() == pytest.approx(person.share)

    predictor = plumb.Predictor(corpus.parent / "zoo/yamnet_waveform/model.tflite")
    windows = predictor.predict(tasks / "speech.wav").windows
    assert windows[0].top[0].label == "Speech"
    samples = np.frombuffer((tasks / "speech.wav").read_bytes()[44:], np.int16)
    assert predictor.predict_sound(np.stack([samples] * 2, axis=1), 16000).windows == windows

    with pytest.raises(plumb.InvalidError, match="give sample_rate"):
        plumb.Predictor(corpus.parent / "zoo/lyra_encoder_f32/model.tflite").predict_sound(
            samples, 8000
        )
