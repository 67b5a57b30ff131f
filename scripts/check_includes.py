#!/usr/bin/env python3
"""Checks the tree's rules: which folder may include which, and each folder's namespace."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# From the bottom up: a folder may include only those before it. Every folder is listed, unless a
# name that ends in /* stands for it. Beside each is the namespace that its files open.
FOLDERS = {
    "include/plumb": None,
    "src/core": "plumb",
    "src/kernels/api": "plumb::inline kernels",
    "src/kernels/reference": "plumb::reference",
    "src/kernels/portable": "plumb::portable",
    "src/kernels/cortex_m": "plumb::cortex_m",
    "src/kernels/opencl": "plumb::opencl",
    # Vector code is compiled once for each instruction set, in the namespace of that set.
    "src/kernels/vector/isa/*": None,
    "src/kernels/vector/common": None,
    "src/kernels/vector/arithmetic": None,
    "src/kernels/vector/direct": None,
    "src/kernels/vector/gemm": None,
    "src/kernels/vector/winograd": None,
    "src/kernels/vector/planar": None,
    "src/kernels/vector/lone": None,
    "src/kernels/vector/matmul": None,
    "src/kernels/vector/depthwise/adapters": None,
    "src/kernels/vector/depthwise/flat": None,
    "src/kernels/vector/depthwise/indirect": None,
    "src/kernels/vector/depthwise/sliding": None,
    "src/kernels/vector/depthwise/piecewise": None,
    "src/kernels/vector/depthwise/listed": None,
    "src/kernels/vector/depthwise/zipped": None,
    "src/kernels/table": "plumb::table",
    "src/conv": "plumb::conv",
    "src/text": "plumb::inline text",
    "src/platform": "plumb::platform",
    "src/platform/posix": "plumb::platform",
    "src/platform/linux": "plumb::platform",
    "src/platform/macos": "plumb::platform",
    "src/platform/windows": "plumb::platform",
    "src/ir": "plumb::inline ir",
    "src/formats/plans": "plumb::formats",
    "src/formats/tflite": "plumb::formats",
    "src/program": "plumb::inline program",
    "src/ops/framework": "plumb::ops",
    "src/ops/custom": "plumb::ops",
    "src/ops/control": "plumb::ops",
    "src/ops/elementwise": "plumb::ops",
    "src/ops/movement": "plumb::ops",
    "src/ops/nn": "plumb::ops",
    "src/ops/reduce": "plumb::ops",
    "src/ops/sequence": "plumb::ops",
    "src/ops/signal": "plumb::ops",
    "src/passes": "plumb::passes",
    "src/plan/workload": "plumb::plan",
    "src/plan/arena": "plumb::plan",
    "src/plan/schedule": "plumb::plan",
    "src/plan/foreign": "plumb::plan",
    "src/plan": "plumb::plan",
    "src/opencl/cl": None,
    "src/opencl/driver": "plumb::opencl",
    "src/opencl/conv": "plumb::opencl",
    "src/opencl/engine": "plumb::opencl",
    "src/runtime": "plumb::runtime",
    "src/c_api": None,
    "src/c_api/tflite": None,
    "src/firmware": "plumb::firmware",
    "src/firmware/runtime": "plumb::firmware",
    "src/firmware/templates": None,
    "src/firmware/codegen": "plumb::firmware",
    "src/firmware/export": "plumb::firmware",
    "src/emulator": "plumb::emulator",
    "src/emulator/boards": None,
    "src/emulator/plugin": "plumb::emulator",
    "src/analysis": "plumb::analysis",
    "src/tasks/model": "plumb::tasks",
    "src/tasks/pictures": "plumb::tasks",
    "src/tasks/sounds": "plumb::tasks",
    "src/tasks/inputs": "plumb::tasks",
    "src/tasks/classes": "plumb::tasks",
    "src/tasks/objects": "plumb::tasks",
    "src/tasks/masks": "plumb::tasks",
    "src/tasks/drawing": "plumb::tasks",
    "src/tasks/no_media": "plumb::tasks",
    "src/tasks/predictions": "plumb::tasks",
    "src/tasks/comparison": "plumb::tasks",
    "cli/*": "plumb::cli",
    "python/native": "plumb::python",
}
# These define classes of the public API, which are in the namespace plumb.
PUBLIC_DEFINITIONS = {"src/conv/conv.cc", "src/runtime/model.cc"}

# Folders that may use less than all that lies before them. Each may also use its own subfolders.
BASE = ("include/", "src/core/")
NARROWER = {
    "src/kernels/portable/": (*BASE, "src/kernels/api/"),
    "src/kernels/cortex_m/": (*BASE, "src/kernels/api/", "src/kernels/portable/"),
    "src/kernels/opencl/": (*BASE, "src/kernels/api/"),
    "src/kernels/vector/": (*BASE, "src/kernels/api/", "src/kernels/reference/"),
    "src/platform/": (*BASE, "src/text/"),
    "src/ir/": BASE,
    "src/formats/": (*BASE, "src/ir/"),
}
# Headers that only certain code may use.
OWNERS = {
    r"flatbuffers/.*|formats/.*_generated\.h": ("src/formats/",),
    r"CL/.*": ("src/opencl/", "include/plumb/opencl.h"),
    # The convolution library lies below platform, and must detect the CPU by itself.
    r"asm/hwcap\.h|cpuid\.h|sys/auxv\.h": ("src/core/cpu.cc",),
    r"sys/sysctl\.h": ("src/core/cpu.cc", "src/platform/macos/"),
    r"windows\.h|platform/windows/.*": ("src/platform/windows/",),
    r"platform/(linux|macos|posix)/.*": tuple(
        f"src/platform/{x}/" for x in ("linux", "macos", "posix")
    ),
    r"sys/(?!auxv|sysctl).*|(dirent|dlfcn|fcntl|poll|pthread|sched|signal|spawn|unistd)\.h"
    r"|csignal|fstream|future|thread": ("src/platform/",),
    # The rest knows kernels by their rows in the table.
    r"kernels/(cortex_m|portable|vector)/.*": ("src/kernels/",),
    r"opencl/.*": ("src/opencl/", "src/runtime/backends.cc", "cli/commands/devices.cc"),
}

# These, and all that they include, use no heap, exceptions, RTTI or streams.
FREESTANDING = (
    "src/core/",
    "src/kernels/",
    "src/conv/",
    "src/c_api/boundary",
    "src/c_api/conv.cc",
    "src/program/chain.h",
    "src/firmware/runtime/",
    "src/program/jump.h",
    "src/program/state_ring.h",
)
FREESTANDING_HEADERS = set(
    """
    algorithm array bit cassert cfloat charconv climits cmath concepts cstdarg cstddef cstdint
    cstdlib cstring initializer_list iterator limits numbers numeric optional span string_view
    tuple type_traits utility variant
    arm_acle.h arm_mve.h arm_neon.h asm/hwcap.h cpuid.h immintrin.h smmintrin.h
    sys/auxv.h xmmintrin.h
    sys/sysctl.h new esp_cpu.h assert.h float.h math.h stddef.h stdint.h string.h
    """.split()  # noqa: SIM905
)


def includes_of(path: str) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', (ROOT / path).read_text(), re.M)


def locate(name: str, includer: str) -> str | None:
    """The project's file of that name, if it has one."""
    candidates = (ROOT / folder / name for folder in (Path(includer).parent, "include", "src", ""))
    return next((str(p.resolve().relative_to(ROOT)) for p in candidates if p.is_file()), None)


def folder_of(path: str) -> str | None:
    """The entry of FOLDERS that holds a file."""
    parent = str(Path(path).parent)
    trees = (name for name in FOLDERS if name.endswith("/*") and path.startswith(name[:-1]))
    return parent if parent in FOLDERS else next(trees, None)


def may_include(path: str, included: str) -> bool:
    for folder, allowed in NARROWER.items():
        if path.startswith(folder) and not included.startswith((folder, *allowed)):
            return False
    order: list[str | None] = [*FOLDERS, None]
    return order.index(folder_of(included)) <= order.index(folder_of(path))


def layering_faults(path: str) -> Iterator[str]:
    folder = folder_of(path)
    if not folder:
        yield f"{path} is in a folder that {Path(__file__).name} does not list"
        return
    for name in includes_of(path):
        included = locate(name, path)
        if included and not may_include(path, included):
            yield f"{path} includes {included}, which {folder} may not use"
        for pattern, owners in OWNERS.items():
            if re.fullmatch(pattern, name) and not path.startswith(owners):
                yield f"{path} includes {name}, which only {' or '.join(owners)} may use"

    expected = "plumb" if path in PUBLIC_DEFINITIONS else FOLDERS[folder]
    # Exported code is C++14, which opens one namespace at a time.
    nested = r"^namespace plumb \{\n(inline )?namespace (\w+) \{$"
    text = re.sub(nested, r"namespace plumb::\1\2 {", (ROOT / path).read_text(), flags=re.M)
    for opened in re.findall(r"^namespace (plumb.*) \{$", text, re.M):
        if expected and opened != expected:
            yield f"{path} opens the namespace {opened}, but {folder} has {expected}"


def freestanding_faults(sources: list[str]) -> Iterator[str]:
    reached = [path for path in sources if path.startswith(FREESTANDING)]
    for path in reached:  # It grows as includes are followed.
        for name in includes_of(path):
            included = locate(name, path)
            if included and included not in reached:
                reached.append(included)
            elif not included and name not in FREESTANDING_HEADERS:
                yield f"{path} is freestanding or included by such code, but includes <{name}>"


def main() -> int:
    sources = sorted(
        str(path.relative_to(ROOT))
        for folder in {name.partition("/")[0] for name in FOLDERS}
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".cc", ".c")
    )
    faults = [fault for path in sources for fault in layering_faults(path)]
    faults += freestanding_faults(sources)
    print(*faults, f"{len(sources)} files, {len(faults)} faults", sep="\n")
    return 1 if faults or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
