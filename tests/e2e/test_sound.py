"""Recordings: their formats, rates and channels, and the windows that a model hears."""

import struct

import numpy as np
import pytest
from metadata_support import add_metadata, labelled, pack
from support import DIGITS, tensor

PCM, FLOAT = 1, 3


def wav(samples, rate, bits=16, kind=PCM):
    """`samples` are from -1 to 1, with any channels last."""
    samples = np.asarray(samples, np.float64)
    channels = samples.shape[1] if samples.ndim == 2 else 1
    if kind == FLOAT:
        data = samples.astype(f"<f{bits // 8}").tobytes()
    else:
        levels = np.round(samples.ravel() * 2 ** (bits - 1)) + (128 if bits == 8 else 0)
        data = levels.astype("<i8").view(np.uint8).reshape(-1, 8)[:, : bits // 8].tobytes()
    frame = channels * bits // 8
    form = struct.pack("<HHIIHH", kind, channels, rate, rate * frame, frame, bits)
    chunks = b"WAVEfmt " + struct.pack("<I", 16) + form + b"data" + struct.pack("<I", len(data))
    return b"RIFF" + struct.pack("<I", len(chunks) + len(data)) + chunks + data


def tone(rate, seconds=1.0, hertz=440):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


def audio(rate, channels=1):
    properties = {"sample_rate": rate, "channels": channels}
    return {"content": {"properties_type": "audio", "properties": properties}}


def heard(plumb, model, content, rate=8000):
    return plumb.output(model, "-i", plumb.write("a.wav", content), "--sample-rate", rate)


@pytest.mark.parametrize(
    ("bits", "kind"), [(8, PCM), (16, PCM), (24, PCM), (32, PCM), (32, FLOAT), (64, FLOAT)]
)
def test_every_sample_format_is_cut_into_windows(plumb, bits, kind):
    samples = np.arange(-5, 5) / 8
    windows = heard(plumb, plumb.identity(tensor([1, 4])), wav(samples, 8000, bits, kind))
    assert windows.shape == (3, 1, 4)
    assert windows.ravel().tolist() == [*samples, 0, 0]


@pytest.mark.parametrize("rate", [4000, 11025, 44100, 96000])
def test_another_rate_gives_the_same_tone_for_as_long(plumb, rate):
    stereo = np.stack([tone(rate) * 1.5, tone(rate) * 0.5], axis=1)
    got = heard(plumb, plumb.identity(tensor([3000])), wav(stereo, rate)).ravel()
    assert len(got) == 9000
    assert np.abs(got[:8000] - tone(8000))[100:-100].max() < 1e-3
    assert np.abs(got[7980:8000]).max() > 0.4
    assert not got[8001:].any()


def test_a_tone_that_the_model_cannot_hold_is_filtered_out(plumb):
    got = heard(plumb, plumb.identity(tensor([8000])), wav(tone(44100, hertz=6000), 44100))
    assert np.abs(got[0, 100:-100]).max() < 1e-3


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        (tensor([2], "int16"), [16384, -32768]),
        (tensor([2], "int16", scale=2**-15), [16384, -32768]),
        (tensor([2], "uint8", scale=2**-7, zero_point=128), [192, 0]),
    ],
)
def test_integer_inputs(plumb, described, expected):
    assert heard(plumb, plumb.identity(described), wav([0.5, -1], 8000)).tolist() == [expected]


def test_the_metadata_gives_rate_channels_and_labels(plumb):
    model = plumb.identity(tensor([1, 4]))
    add_metadata(plumb, inputs=[audio(200, 2)], outputs=[labelled()])
    pack(plumb, {"labels.txt": "a\nb\nc\nd\n"})
    frames = [[0, 0.5], [0.25, 0], [0, 0.75], [0, 0], [0.25, 0]]
    run = ["run", model, "-i", plumb.write("a.wav", wav(frames, 200))]
    windows = plumb.json(*run, "--top", "2")["windows"]
    times = [(each["start_s"], each["end_s"]) for each in windows]
    assert times == [(0, 0.01), (0.01, 0.02), (0.02, 0.025)]
    assert windows[0]["top"] == [
        {"label": "b", "class": 1, "score": 0.5},
        {"label": "c", "class": 2, "score": 0.25},
    ]
    assert [len(each["top"]) for each in plumb.json(*run, "--threshold", "0.5")["windows"]] == [
        1,
        1,
        0,
    ]
    rows = [line.split()[:4] for line in plumb.text(*run).splitlines()[-2:]]
    assert rows == [["0:00.00", "0:00.02", "b", "75.0%"], ["0:00.02", "0:00.03", "a", "25.0%"]]


@pytest.mark.parametrize(
    ("described", "content", "reason"),
    [
        (tensor([4]), wav([], 8000), "the recording is empty"),
        (tensor([4]), wav([0], 8000)[:30], "the recording is damaged"),
        (tensor([4]), wav([0] * 9000 + [np.nan], 8000, 32, FLOAT), "not numbers"),
        (tensor([4]), wav([0], 10), "too far from the model's"),
        (tensor([4]), b"\0\0\0 ftypM4A ", "does not read M4A"),
        (tensor([1]), wav([0], 8000), "--shape"),
        (tensor([1, 49, 10, 1]), wav([0], 8000), "not a waveform"),
        (tensor([1960], "int8", scale=0.1, zero_point=-128), wav([0], 8000), "cannot hold samples"),
    ],
    ids=range(8),
)
def test_refusals(plumb, described, content, reason):
    run = ["run", plumb.identity(described), "-i", plumb.write("a.wav", content)]
    assert reason in plumb.refusal(*run, "--sample-rate", "8000")


def test_the_rate_is_never_guessed(plumb):
    run = ["run", plumb.identity(tensor([4])), "-i", plumb.write("a.wav", wav([0], 8000))]
    assert "give --sample-rate" in plumb.refusal(*run)
    assert "such as 16000" in plumb.refusal(*run, "--sample-rate", "44.1", code=2)
    assert "not a waveform" in plumb.refusal("run", DIGITS, "-i", "a.wav")
    array = plumb.save(np.zeros(4))
    assert "no input is one" in plumb.refusal(*run[:3], array, "--sample-rate", "8000")


def test_windows_share_the_state(plumb, corpus):
    model = corpus / "zoo/lyra_encoder_f32/model.tflite"
    samples = np.float32(tone(16000, 0.06))
    windows = heard(plumb, model, wav(samples, 16000, 32, FLOAT), 16000)
    steps = [model, "-i", plumb.save(samples.reshape(3, 1, 320)), "--steps", "3"]
    assert np.array_equal(windows, plumb.output(*steps))
    assert not np.array_equal(windows, plumb.output(*steps, "--reset-before", "2"))


def test_yamnet_hears_speech_also_at_44100_hz_in_stereo(plumb, corpus):
    speech = corpus / "tasks/speech.wav"
    samples = np.frombuffer(speech.read_bytes()[44:], "<i2") / 32768
    frames = round(len(samples) * 44100 / 16000)
    louder = np.fft.irfft(np.fft.rfft(samples), frames) * frames / len(samples)
    stereo = plumb.write("a.wav", wav(np.stack([louder, louder], axis=1) * 0.9, 44100, 24))
    for file in (speech, stereo):
        reply = plumb.json("run", corpus / "zoo/yamnet_waveform/model.tflite", "-i", file)
        starts = [window["start_s"] for window in reply["windows"]]
        assert starts == pytest.approx(np.arange(5) * 0.975)
        assert [window["top"][0]["label"] for window in reply["windows"][:4]] == ["Speech"] * 4
