#!/usr/bin/env python3
"""Checks `plumb optimize` on folders of models, laid out as for check_models.py.

Each model is written in both formats. The result must give the stored outputs, also under its own
memory plan, and optimizing it again must change nothing. A .tflite that drew no warning must also
give them in the peers that are asked for.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from check_models import check, difference, find_cases, flags_of, report

Arrays = list[np.ndarray]
Peer = Callable[[Path, Path], str | None]

# In these cases TensorFlow 2.19.1 wraps a sum, or drops something that the file says.
DEVIATIONS = {
    "i16_sum_saturates",
    "i8_depthwise_filter_zero_point",
    "u8_average_pool_other_output_scale",
}


def run_tflite(model: Path, inputs: Arrays) -> Arrays:
    import tensorflow as tf

    interpreter = tf.lite.Interpreter(
        str(model), experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def run_micro(model: Path, inputs: Arrays, output_count: int) -> Arrays:
    from tflite_micro import runtime

    interpreter = runtime.Interpreter.from_file(str(model), arena_size=64 << 20)
    for position, value in enumerate(inputs):
        interpreter.set_input(value, position)
    interpreter.invoke()
    return [interpreter.get_output(position).copy() for position in range(output_count)]


def load_arrays(case: Path, role: str) -> Arrays:
    count = len(list(case.glob(f"{role}_*.npy")))
    return [np.load(case / f"{role}_{k}.npy") for k in range(count)]


def compare(case: Path, got: Arrays, expected: Arrays) -> str | None:
    pairs = zip(got, expected, strict=True)
    return next(filter(None, (difference(case, ours, stored) for ours, stored in pairs)), None)


def check_in_tflite(case: Path, model: Path) -> str | None:
    """Where the stored outputs are known to deviate from its own, it is compared with itself."""
    inputs, expected = load_arrays(case, "input"), load_arrays(case, "output")
    if case.name in DEVIATIONS:
        expected = run_tflite(case / "model.tflite", inputs)
    return compare(case, run_tflite(model, inputs), expected)


def check_in_micro(case: Path, model: Path) -> str | None:
    """Its kernels do not all round as TFLite's do, so it is compared with itself."""
    inputs, count = load_arrays(case, "input"), len(load_arrays(case, "output"))
    before = run_micro(case / "model.tflite", inputs, count)
    return compare(case, run_micro(model, inputs, count), before)


def check_peers(case: Path, model: Path, peers: Sequence[Peer]) -> str | None:
    for peer in peers:
        try:
            if wrong := peer(case, model):
                return f"{peer.__name__}: {wrong}"
        except (RuntimeError, ValueError) as error:
            return f"{peer.__name__}: refused: {error}"
    return None


def check_format(case: Path, once: Path, plumb: str, peers: Sequence[Peer] = ()) -> str | None:
    """Returns what is wrong with the case once it is optimized into the file `once`, or None."""
    twice = once.with_stem("twice")
    # Each of a case's flags has one value. The others say how to run it, as --steps does.
    flags = flags_of(case)
    pairs = zip(flags[::2], flags[1::2], strict=True)
    shapes = [f"--shape={value}" for flag, value in pairs if flag == "--shape"]
    is_one_plain_run = 2 * len(shapes) == len(flags)
    for source, result in ((next(case.glob("model.*")), once), (once, twice)):
        command = [plumb, "optimize", str(source), "-o", str(result), "--json", *shapes]
        reply = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        if "error" in reply:
            return str(reply["error"])
    if once.read_bytes() != twice.read_bytes():
        return "optimizing again changed it"
    plans = ["--prefer=speed", "--prefer=memory"] + ["--plan=file"] * bool(reply["plan_table"])
    for plan in plans:
        if wrong := check(case, [plumb], [plan], model=once):
            return f"with {plan}: {wrong}"
    for warning in reply["warnings"]:
        print(f"{case.name}{once.suffix}: warning: {warning}")
    if once.suffix == ".tflite" and not reply["warnings"] and is_one_plain_run:
        return check_peers(case, once, peers)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--plumb", default="build/release/bin/plumb")
    parser.add_argument("--only", default="*", metavar="GLOB")
    parser.add_argument("--tflite", action="store_true", help="needs tensorflow-cpu==2.19.1")
    parser.add_argument("--micro", action="store_true", help="needs tflite-micro")
    options = parser.parse_args()

    peers = [check_in_tflite] * options.tflite + [check_in_micro] * options.micro
    faults = {}
    with tempfile.TemporaryDirectory() as scratch:
        for case in find_cases(options.folders, options.only):
            for suffix in (".tflite", ".circle"):
                once = Path(scratch, "once" + suffix)
                faults[f"{case}{suffix}"] = check_format(case, once, options.plumb, peers)
    return report(faults)


if __name__ == "__main__":
    sys.exit(main())
