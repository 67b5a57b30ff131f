"""Adds TFLITE_METADATA and packed files to a model, as TFLite's metadata tools do."""

import json
import subprocess
import zipfile

import numpy as np
from support import ROOT, tensor

AXIS_LABELS, VALUE_LABELS, CALIBRATION = 2, 3, 4


def step(kind, **options):
    return {"steps": [{"options_type": kind, "options": options}]}


def normalized(mean, deviation):
    return step("normalization", mean=mean, deviation=deviation)


def labelled(name="labels.txt", role=AXIS_LABELS):
    return {"files": [{"name": name, "role": role}]}


def edit_model(plumb, change):
    """Changes the model that `plumb.model` made last."""
    model = json.loads((plumb.folder / "model.json").read_text())
    change(model)
    plumb.write("model.json", json.dumps(model))
    command = [plumb.flatc, "--binary", "schema.fbs", "model.json"]
    subprocess.run(command, cwd=plumb.folder, check=True)


def fixed_outputs(plumb, *outputs):
    """A model that takes a picture of 8x4 pixels, and always gives these values."""
    arrays = [np.float32(values) for values in outputs]
    tensors = [{**tensor(array.shape), "buffer": k + 1} for k, array in enumerate(arrays)]
    name = plumb.model([tensor([1, 4, 8, 3], "uint8"), *tensors], [0], [*range(1, len(arrays) + 1)])
    buffers = [{"data": list(array.tobytes())} for array in arrays]
    edit_model(plumb, lambda model: model["buffers"].extend(buffers))
    return name


def add_metadata_bytes(plumb, entry):
    def add(model):
        model["metadata"] = [{"name": "TFLITE_METADATA", "buffer": len(model["buffers"])}]
        model["buffers"].append({"data": list(entry)})

    edit_model(plumb, add)


def flatbuffer(plumb, table, fields):
    plumb.write("entry.json", json.dumps(fields))
    schema = (ROOT / "src/formats/tflite/metadata.fbs").read_text()
    # Equal descriptions are stored once, so that a small entry can stand for a large one.
    schema = schema.replace("description: string;", "description: string (shared);")
    plumb.write("entry.fbs", schema.replace("root_type Model", f"root_type {table}"))
    command = [plumb.flatc, "--binary", "entry.fbs", "entry.json"]
    subprocess.run(command, cwd=plumb.folder, check=True)
    return (plumb.folder / "entry.bin").read_bytes()


def extension(plumb, name, table, fields):
    return {"name": name, "data": list(flatbuffer(plumb, table, fields))}


def add_metadata(plumb, inputs=(), outputs=(), extensions=(), about=None):
    subgraph = {"inputs": list(inputs), "outputs": list(outputs), "extensions": list(extensions)}
    described = {**(about or {}), "subgraphs": [subgraph]}
    add_metadata_bytes(plumb, flatbuffer(plumb, "Model", described))


def pack(plumb, files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(plumb.folder / "model.tflite", "a", compression) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
