"""Writes tests/goldens/cases/<family>.cases. Run it as `PYTHONPATH=tests python -m goldens`.

A file is a sequence of cases in little-endian fields. A blob is a 32-bit size and then its bytes,
and a list is a 32-bit count and then its items. A case is:

    blob name, blob refusal, float32 tolerance, blob model,
    list of inputs (blob data), list of outputs (list of int32 dimensions, blob data)

A record whose model is empty is a later run of the case before it, with the state that it left.
"""

import argparse
import importlib
import pkgutil
import re
import struct
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from goldens import arithmetic, families
from goldens.case import Array, Case
from goldens.oracle import outputs_of, run_reference

FOLDER = Path(__file__).resolve().parents[2] / "tests/goldens/cases"


def blob(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def counted(items: Sequence[bytes]) -> bytes:
    return struct.pack("<I", len(items)) + b"".join(items)


def expected_outputs(case: Case) -> list[Array]:
    if case.refusal:
        return []
    if case.expected is not None:
        return case.expected
    return outputs_of(run_reference((case.oracle or case).model(), case.input_values))


def record(case: Case, model: bytes, inputs: Sequence[Array], outputs: Sequence[Array]) -> bytes:
    shaped = [
        counted([struct.pack("<i", dim) for dim in value.shape]) + blob(value.tobytes())
        for value in outputs
    ]
    return (
        blob(case.name.encode())
        + blob(case.refusal.encode())
        + struct.pack("<f", case.tolerance)
        + blob(model)
        + counted([blob(value.tobytes()) for value in inputs])
        + counted(shaped)
    )


def encode(case: Case) -> bytes:
    first = record(case, case.model(), case.input_values, expected_outputs(case))
    return first + b"".join(record(case, b"", *run) for run in case.later_runs)


def cases_of(family: str) -> list[Case]:
    return list(importlib.import_module(f"goldens.families.{family}").cases())


def test_name(case: Case) -> str:
    """As ops_test names the case."""
    return re.sub("[^A-Za-z0-9]+", "_", case.name).rstrip("_")


def extract(family: str, name: str) -> bool:
    """Writes a case as a folder for `plumb run`, `plumb verify` or check_models.py."""
    found = [case for case in cases_of(family) if test_name(case) == name]
    for number, case in enumerate(found):
        folder = Path("build/goldens", family, f"{name}_{number}" if number else name)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.tflite").write_bytes(case.model())
        for role, values in (("input", case.input_values), ("output", expected_outputs(case))):
            for position, value in enumerate(values):
                np.save(folder / f"{role}_{position}.npy", value)
        print(folder)
    if not found:
        print(f"{family} has no case {name}", file=sys.stderr)
    return bool(found)


def write_family(family: str) -> bool:
    """Writes nothing, and names each such case, if TFLite refuses any."""
    records, complete = [], True
    for case in cases_of(family):
        try:
            records.append(encode(case))
        except (RuntimeError, ValueError) as error:
            print(f"{family}: {case.name}: {error}", file=sys.stderr)
            complete = False
    if complete:
        partial = FOLDER / f"{family}.partial"
        size = partial.write_bytes(b"".join(records))
        partial.replace(partial.with_suffix(".cases"))
        print(f"{family}: {len(records)} cases in {size} bytes")
    return complete


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(families.__path__)]
    parser = argparse.ArgumentParser(prog="goldens", description="Writes the operators' cases.")
    parser.add_argument("family", nargs="*", help=f"by default all of {', '.join(known)}")
    parser.add_argument("--rounds", type=int, default=3, help="more search further; commit only 3")
    parser.add_argument("--extract", metavar="CASE", help="write it as files under build/goldens")
    args = parser.parse_args()
    arithmetic.ROUNDS = range(args.rounds)
    chosen = args.family or known
    if unknown := set(chosen) - set(known):
        parser.error(f"there is no family {', '.join(sorted(unknown))}")
    if args.extract:
        return 0 if any(extract(family, args.extract) for family in chosen) else 1
    failed = [family for family in chosen if not write_family(family)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
