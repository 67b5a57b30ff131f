"""What all commands share: exit codes, JSON, refusals, and text that stays text."""

import json
import os
import re

import numpy as np
import pytest
from support import DIGITS, ROOT, tensor

COMMANDS = ["run", "inspect", "bench", "verify"]
HOSTILE = '\x1b[2J\x9b</title><script>alert("&")</script>\nfake line'


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "a command is needed"),
        (["walk"], "'walk' is not a command"),
        (["run"], "MODEL is required"),
        (["run", "m", "--speed"], "--speed"),
        (["run", "m", "-o", ""], "empty"),
        (["run", "m", "--target", "gpu"], "'gpu' is not one of host, "),
        (["run", "m", "--threads", "0"], "from 1 to"),
        (["run", "m", "--std", "0"], "divided by 0"),
        (["inspect", "m", "--prefer", "both"], "neither speed nor memory"),
        (["inspect", "m", "--plan", "old"], "neither fresh nor file"),
        (["inspect", "m", "--shape", "1x-3"], "not a shape"),
        (["inspect", "m", "--arena-limit", "-1"], "not a positive size"),
        (["bench", "m", "--seconds", "nan"], "number of seconds"),
        (["eval", "m"], "FOLDER is required"),
    ],
)
def test_a_wrong_call_exits_with_2(plumb, arguments, cause):
    assert cause in plumb.refusal(*arguments, code=2)


def test_prints_the_version(plumb):
    assert re.fullmatch(r"plumb \d+\.\d+\.\d+\n", plumb.text("--version"))


@pytest.mark.parametrize("command", [*COMMANDS, "eval", "compare"])
def test_the_manual_has_every_option(plumb, command):
    options = set(re.findall(r"--[a-z-]+", plumb.text(command, "--help")))
    assert "--json" in options
    assert options <= set(re.findall(r"--[a-z-]+", (ROOT / "docs/reference/cli.md").read_text()))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_bad_model_exits_with_1_and_is_named(plumb, command):
    whole = DIGITS.read_bytes()
    for file in [
        "absent.tflite",
        plumb.write("empty.tflite", ""),
        plumb.write("cut.tflite", whole[: len(whole) // 2]),
        plumb.write("foreign.tflite", "not a model, but some text of a fair length"),
    ]:
        assert file in plumb.refusal(command, file)


@pytest.mark.parametrize(("arguments", "code"), [(["run", "absent"], 1), (["run"], 2)])
def test_a_failure_is_one_json_object_too(plumb, arguments, code):
    done = plumb.call(*arguments, "--json")
    assert done.returncode == code
    assert done.stderr == f"plumb: {json.loads(done.stdout)['error']}\n"


def test_a_closed_pipe_is_an_error(plumb):
    reading, writing = os.pipe()
    os.close(reading)
    assert "standard output" in plumb.refusal("inspect", DIGITS, stdout=writing)
    os.close(writing)


def test_a_models_text_stays_text(plumb):
    model = plumb.model([tensor([1], name=HOSTILE)] * 2, [0], [1], [("NEG", [0], [1])])
    texts = [
        plumb.text("inspect", model, "--report", "page.html"),
        plumb.text("run", model, "-i", plumb.save(np.float32([1]))),
        plumb.refusal("run", model),
        (plumb.folder / "page.html").read_text(),
    ]
    for text in texts:
        assert r"\x1b[2J" in text
        assert not re.search("[\x1b\x9b]|^fake", text, re.M)
    assert "<script" not in texts[-1]
    assert plumb.json("inspect", model)["inputs"][0]["name"] == HOSTILE
    assert plumb.text("inspect", model, "--json").isascii()


def test_labels_and_paths_stay_text(plumb):
    arguments = [plumb.identity(tensor([1, 2])), "-i", plumb.save(np.float32([[1, 2]]))]
    labels = plumb.write("labels.txt", "\x1b[2J\n\x9b2J\n")
    shown = plumb.text("run", *arguments, "--labels", labels) + plumb.refusal("run", "\x1b[2J")
    assert not re.search("[\x1b\x9b]", shown)
