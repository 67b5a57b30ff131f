"""Finds stored models, and makes small ones."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests/models/cases"
TALLY = ROOT / "examples/tally/tally.tflite"
DIGITS = ROOT / "demo/digits.tflite"


def stored(folder, role):
    """A stored case's inputs or outputs."""
    count = len(list(folder.glob(f"{role}_*.npy")))
    return [np.load(folder / f"{role}_{k}.npy") for k in range(count)]


def tensor(name, shape, dtype="float32", **fields):
    return {"name": name, "shape": shape, "type": dtype.replace("bool", "boolean"), **fields}


def graph(tensors, inputs, outputs, *operators):
    """Each operator is its index among the model's codes, its inputs and its outputs."""
    nodes = [
        {"code_index": k, "inputs": reads, "outputs": writes} for k, reads, writes in operators
    ]
    return {"tensors": tensors, "inputs": inputs, "outputs": outputs, "operators": nodes}


def signature(key, subgraph, inputs, outputs):
    def ends(indices):
        return [{"name": name, "tensor": index} for name, index in indices.items()]

    return {"key": key, "subgraph": subgraph, "inputs": ends(inputs), "outputs": ends(outputs)}


def build(*subgraphs, codes=(), signatures=()):
    """The bytes of a .tflite file. A code in lower case is a custom operator."""
    model = {
        "version": 3,
        "operator_codes": [
            {"code": name} if name.isupper() else {"code": "CUSTOM", "custom_name": name}
            for name in codes
        ],
        "subgraphs": subgraphs,
        "buffers": [{}],
        "signatures": signatures,
    }
    schema = (ROOT / "src/formats/tflite/schema.fbs").read_text() + 'file_identifier "TFL3";'
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "schema.fbs").write_text(schema)
        Path(folder, "model.json").write_text(json.dumps(model))
        subprocess.run(["flatc", "--binary", "schema.fbs", "model.json"], cwd=folder, check=True)
        return Path(folder, "model.bin").read_bytes()


def identity(*tensors):
    positions = list(range(len(tensors)))
    return build(graph(tensors, positions, positions))
