#!/usr/bin/env python3
"""Runs `plumb run` on folders of models and compares the results with the stored ones.

    check_models.py FOLDER... [--plumb COMMAND] [--only GLOB] [--layers] [-- PLUMB_FLAGS]

Each subfolder holds model.tflite or model.circle, input_<k>.npy and output_<k>.npy.
The words of its flags.txt, if it has one, are added to the command.
Integer outputs must be equal. Float outputs may differ by 1e-4 of the largest expected
magnitude (at least 1), by 2e-2 where the name says "dynrange", or by the share in its
tolerance.txt. With --layers, every integer tensor listed in tensors.json must also have
its recorded hash.
"""

import argparse
import fnmatch
import hashlib
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np


def find_cases(folders: Sequence[Path], only: str = "*") -> list[Path]:
    models = [model for folder in folders for model in sorted(folder.glob("*/model.*"))]
    return [model.parent for model in models if fnmatch.fnmatch(model.parent.name, only)]


def flags_of(case: Path) -> list[str]:
    file = case / "flags.txt"
    return shlex.split(file.read_text()) if file.exists() else []


def tolerance_of(case: Path) -> float:
    file = case / "tolerance.txt"
    if file.exists():
        return float(file.read_text())
    return 2e-2 if "dynrange" in case.name else 1e-4


def difference(case: Path, got: np.ndarray, expected: np.ndarray) -> str | None:
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"{got.dtype}{got.shape}, expected {expected.dtype}{expected.shape}"
    if expected.dtype.kind != "f":
        wrong = np.count_nonzero(got != expected)
        return f"{wrong} of {expected.size} values differ" if wrong else None
    finite = np.isfinite(expected)
    if not np.array_equal(got[~finite], expected[~finite], equal_nan=True):
        return "an infinity or a NaN differs"
    error = float(np.abs(got[finite] - expected[finite]).max(initial=0))
    limit = tolerance_of(case) * float(np.abs(expected[finite]).max(initial=1))
    return None if error <= limit else f"error {error:.3g} exceeds {limit:.3g}"


def first_wrong_tensor(case: Path, dump: Path) -> str | None:
    for index, digest in json.loads((case / "tensors.json").read_text()).items():
        file = dump / f"tensor_{index}.npy"
        if not file.exists():
            return f"tensor {index} was not dumped"
        if hashlib.sha256(np.load(file).tobytes()).hexdigest() != digest:
            return f"tensor {index} differs"
    return None


def check(
    case: Path,
    plumb: Sequence[str],
    flags: Sequence[str] = (),
    layers: bool = False,
    model: Path | None = None,
) -> str | None:
    """Returns what is wrong with one case, or None. `model` replaces the case's own file."""
    layers = layers and (case / "tensors.json").exists()
    with tempfile.TemporaryDirectory() as scratch:
        out, dump = Path(scratch, "out"), Path(scratch, "dump")
        command = [*plumb, "run", str(model or next(case.glob("model.*"))), "-o", str(out), *flags]
        command += flags_of(case)
        for k in range(len(list(case.glob("input_*.npy")))):
            command += ["-i", str(case / f"input_{k}.npy")]
        if layers:
            command += ["--dump", str(dump)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            return f"exit {done.returncode}: {done.stderr.strip()[-200:]}"
        if layers and (wrong := first_wrong_tensor(case, dump)):
            return wrong
        for expected in sorted(case.glob("output_*.npy")):
            if not (out / expected.name).exists():
                return f"{expected.name} was not written"
            if wrong := difference(case, np.load(out / expected.name), np.load(expected)):
                return f"{expected.name}: {wrong}"
    return None


def report(faults: Mapping[str, str | None]) -> int:
    """Prints what is wrong with each thing checked, if anything, and returns the exit status."""
    lines = [f"{name}: {fault}" for name, fault in faults.items() if fault]
    print(*lines, f"{len(faults) - len(lines)} passed, {len(lines)} failed", sep="\n")
    return 1 if lines or not faults else 0


def main() -> int:
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--plumb", default="build/release/bin/plumb")
    parser.add_argument("--only", default="*")
    parser.add_argument("--layers", action="store_true")
    args = parser.parse_args(words[:cut])

    how = shlex.split(args.plumb), words[cut + 1 :], args.layers
    return report({str(case): check(case, *how) for case in find_cases(args.folders, args.only)})


if __name__ == "__main__":
    sys.exit(main())
