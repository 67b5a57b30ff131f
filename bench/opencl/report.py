"""Checks Plumb's convolutions on an OpenCL device, then times them by the device's events.

Beside each time stand its share of the device's copy bandwidth, a kernel with one work-item
per output, and PyTorch, if that is installed and runs on the same kind of device.
"""

import argparse
import csv
import importlib
import importlib.util
import itertools
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import provenance
from bench.markdown import as_text, table
from bench.page import PageError, Region

BUILD = provenance.ROOT / "build/release"
SIZES = ["in_h", "in_w", "in_c", "out_c", "k_h", "k_w", "stride", "dilation"]


@dataclass(frozen=True)
class Layer:
    row: dict[str, str]
    type: str
    layout: str
    batch: int

    def name(self) -> str:
        name = "{in_h}x{in_w}x{in_c}>{out_c} {k_h}x{k_w}/{stride}".format(**self.row)
        return name + ("" if self.row["dilation"] == "1" else f" d{self.row['dilation']}")

    def line(self) -> str:
        sizes = " ".join(self.row[size] for size in SIZES)
        start = f"{self.row['op']} {self.type} {self.layout} {self.batch}"
        return f"{start} {sizes} {self.row['activation']}\n"


class Torch:
    """Its convolution with a bias and even pads, but without the activation."""

    def __init__(self, device_name: str, device_type: str) -> None:
        self.torch: Any = None
        self.device = ""
        self.title = "not installed"
        if not importlib.util.find_spec("torch"):
            return
        self.torch = importlib.import_module("torch")
        self.torch.backends.cudnn.benchmark = True
        self.torch.backends.cudnn.allow_tf32 = False
        cuda = self.torch.cuda
        names = [cuda.get_device_name(k) for k in range(cuda.device_count())]
        if device_type == "cpu":
            self.device = "cpu"
        elif names:
            self.device = f"cuda:{names.index(device_name) if device_name in names else 0}"
            cuda.set_device(self.device)
        where = {
            "": "which has no GPU here",
            "cpu": f"on {self.torch.get_num_threads()} CPU thread(s)",
        }
        self.title = f"{self.torch.__version__}, " + (
            where.get(self.device) or f"on {cuda.get_device_name()}"
        )

    def nanoseconds(self, layer: Layer, seconds: float) -> float | None:
        if layer.type not in {"": [], "cpu": ["float32"]}.get(self.device, ["float32", "float16"]):
            return None
        torch = self.torch
        height, width, inputs, outputs, rows, columns, stride, dilation = (
            int(layer.row[size]) for size in SIZES
        )
        conv = torch.nn.Conv2d(
            inputs,
            outputs,
            (rows, columns),
            stride,
            ((rows - 1) * dilation // 2, (columns - 1) * dilation // 2),
            dilation,
            groups=1 if layer.row["op"] == "CONV_2D" else inputs,
        )
        order = torch.channels_last if layer.layout == "nhwc" else torch.contiguous_format
        place = {"device": self.device, "dtype": getattr(torch, layer.type), "memory_format": order}
        conv = conv.to(**place)
        image = torch.randn(layer.batch, inputs, height, width).to(**place)
        times: list[float] = []
        with torch.inference_mode():
            self.time_once(conv, image)
            end = time.monotonic() + seconds
            while len(times) < 3 or time.monotonic() < end:
                times.append(self.time_once(conv, image))
        return min(times)

    def time_once(self, conv: Any, image: Any) -> float:
        if self.device == "cpu":
            start = time.perf_counter_ns()
            conv(image)
            return time.perf_counter_ns() - start
        # Several calls between two events, so that Python's own time overlaps the device's.
        calls = 10
        before, after = (self.torch.cuda.Event(enable_timing=True) for _ in range(2))
        before.record()
        for _ in range(calls):
            conv(image)
        after.record()
        after.synchronize()
        return float(before.elapsed_time(after)) * 1e6 / calls


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/opencl/run", description=__doc__)
    add = parser.add_argument
    add("--device", default="", help="a number or a part of a name in `plumb devices`")
    add("--tune", action="store_true", help="tune the work-group sizes first")
    add("--group", default="depthwise", choices=["depthwise", "unusual", "conv", "all"])
    add("--name", default="", help="only the layers whose names hold this, as 56x56")
    add("--type", nargs="+", default=["int8", "float32"], choices=["int8", "float32", "float16"])
    add("--layout", nargs="+", default=["nhwc", "nchw"], choices=["nhwc", "nchw"])
    add("--batch", type=int, default=1, help="a large GPU needs 32 or more to be busy")
    add("--seconds", type=float, default=0.2, help="for each layer")
    add(
        "--page",
        type=Path,
        metavar="FILE",
        help="replace this GPU's figures in a page of docs/performance",
    )
    return parser.parse_args()


def chosen_layers(options: argparse.Namespace) -> list[Layer]:
    with (provenance.ROOT / "bench/layers.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if options.group in ("all", row["group"])]
    layers = (
        Layer(row, type_, layout, options.batch)
        for layout, type_, row in itertools.product(options.layout, options.type, rows)
    )
    return [layer for layer in layers if options.name in layer.name()]


def main() -> int:
    options = parse_options()
    region = Region(options.page, "devices") if options.page else None
    layers = chosen_layers(options)
    if not layers:
        sys.exit(f"bench: no layer's name holds '{options.name}'")
    program = BUILD / "bin/plumb_opencl_bench"
    native = subprocess.run(
        [program, options.device, str(int(options.tune)), str(options.seconds)],
        input="".join(layer.line() for layer in layers),
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if native.returncode:
        return 1
    device, device_type, copy, *lines = native.stdout.splitlines()
    torch = Torch(device, device_type)
    print(f"{device}, batch {options.batch}. Every output is right.")
    print(f"Copy bandwidth: {float(copy):.1f} GB/s, read and written. PyTorch: {torch.title}.")

    columns = "{:26} {:27} {:>10} {:>8} {:>12} {:>11}"
    page_lines = []
    results = zip(layers, map(str.split, lines), strict=True)
    for title, group in itertools.groupby(results, lambda r: f"{r[0].layout} {r[0].type}"):
        print("\n" + columns.format(title, "kernel", "µs", "of copy", "vs baseline", "vs PyTorch"))
        speedups = []
        for layer, (kernel, *figures) in group:
            moved, ours, baseline = map(float, figures)
            theirs = torch.nanoseconds(layer, options.seconds)
            speedups.append(baseline / ours)
            cells = [f"{ours / 1000:.1f}", f"{moved / ours / float(copy):.0%}"]
            cells += [f"{speedups[-1]:.2f}×", f"{theirs / ours:.2f}×" if theirs else ""]
            print(columns.format(layer.name(), kernel, *cells).rstrip(), flush=True)
            headings = ["µs", "Of copy", "vs baseline", "vs PyTorch"]
            page_lines.append(
                {"Layer": f"{title} {layer.name().replace('>', ' to ')}"}
                | dict(zip(headings, cells, strict=True))
            )
        mean = statistics.geometric_mean(speedups)
        print(f"Against the baseline: geometric mean {mean:.2f}×, min {min(speedups):.2f}×")
    if region and device_type == "cpu":
        sys.exit(f"bench: {region.page} is unchanged, since a CPU's times say nothing about a GPU")
    if region:
        setup = {
            "Copy bandwidth": f"{float(copy):.1f} GB/s",
            "Batch": str(options.batch),
            "Work-groups": "tuned" if options.tune else "as cached, or else the default",
            "PyTorch": torch.title,
            "Plumb": provenance.commit(),
        }
        region.write(as_text(device), setup, table(page_lines))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (PageError, OSError) as error:
        sys.exit(str(error))
