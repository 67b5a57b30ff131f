"""Adds TFLITE_METADATA and packed files to a model, as TFLite's metadata tools do."""

import json
import subprocess
import zipfile

from support import ROOT

AXIS_LABELS, VALUE_LABELS = 2, 3


def normalized(mean, deviation):
    options = {"mean": mean, "deviation": deviation}
    return {"steps": [{"options_type": "normalization", "options": options}]}


def labelled(name="labels.txt", role=AXIS_LABELS):
    return {"files": [{"name": name, "role": role}]}


def add_metadata_bytes(plumb, entry):
    """Changes the model that `plumb.model` made last."""
    model = json.loads((plumb.folder / "model.json").read_text())
    model["metadata"] = [{"name": "TFLITE_METADATA", "buffer": len(model["buffers"])}]
    model["buffers"].append({"data": list(entry)})
    plumb.write("model.json", json.dumps(model))
    command = [plumb.flatc, "--binary", "schema.fbs", "model.json"]
    subprocess.run(command, cwd=plumb.folder, check=True)


def add_metadata(plumb, inputs=(), outputs=()):
    described = {"subgraphs": [{"inputs": list(inputs), "outputs": list(outputs)}]}
    plumb.write("entry.json", json.dumps(described))
    schema = (ROOT / "src/formats/tflite/metadata.fbs").read_text()
    # Equal descriptions are stored once, so that a small entry can stand for a large one.
    plumb.write(
        "entry.fbs", schema.replace("description: string;", "description: string (shared);")
    )
    command = [plumb.flatc, "--binary", "entry.fbs", "entry.json"]
    subprocess.run(command, cwd=plumb.folder, check=True)
    add_metadata_bytes(plumb, (plumb.folder / "entry.bin").read_bytes())


def pack(plumb, files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(plumb.folder / "model.tflite", "a", compression) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
