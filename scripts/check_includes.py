#!/usr/bin/env python3
"""Checks that each folder includes only those below it, and that freestanding code stays so."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# From the bottom up.
LAYERS = [
    "include/plumb",
    "src/core",
    "src/kernels",
    "src/conv",
    "src/text",
    "src/platform",
    "src/ir",
    "src/formats",
    "src/program",
    "src/ops",
    "src/passes",
    "src/plan",
    "src/opencl",
    "src/runtime",
    "src/c_api",
    "src/firmware",
    "src/emulator",
    "src/analysis",
    "src/tasks",
    "cli",
    "python",
]
# Layers that may use less than all that lies below them.
NARROWER = {"src/formats": {"include/plumb", "src/core", "src/ir", "src/formats"}}
# Libraries that one layer keeps to itself.
OWNERS = {
    "flatbuffers/": "src/formats",
    "formats/tflite/schema_generated.h": "src/formats",
    "formats/tflite/metadata_generated.h": "src/formats",
}

# These, and all that they include, use no heap, exceptions, RTTI or streams.
FREESTANDING = (
    "src/core/",
    "src/kernels/",
    "src/conv/",
    "src/c_api/boundary",
    "src/c_api/conv.cc",
    "src/program/chain.h",
    "src/firmware/runtime/steps.h",
)
FREESTANDING_HEADERS = set(
    """
    algorithm array bit cassert cfloat charconv climits cmath concepts cstdarg cstddef cstdint
    cstdlib cstring initializer_list iterator limits numbers numeric optional span string_view
    tuple type_traits utility variant
    arm_acle.h arm_mve.h arm_neon.h asm/hwcap.h cpuid.h immintrin.h sys/auxv.h
    new stddef.h stdint.h
    """.split()  # noqa: SIM905
)


def includes_of(path: str) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', (ROOT / path).read_text(), re.M)


def locate(name: str, includer: str) -> str | None:
    """The project's file of that name, if it has one."""
    candidates = (ROOT / folder / name for folder in (Path(includer).parent, "include", "src", ""))
    return next((str(p.resolve().relative_to(ROOT)) for p in candidates if p.is_file()), None)


def layer_of(path: str) -> str | None:
    return next((layer for layer in LAYERS if path.startswith(f"{layer}/")), None)


def layering_faults(path: str) -> Iterator[str]:
    layer = layer_of(path)
    if not layer:
        yield f"{path} is in no layer"
        return
    allowed = NARROWER.get(layer, set(LAYERS[: LAYERS.index(layer) + 1]))
    for name in includes_of(path):
        included = locate(name, path)
        if included and layer_of(included) not in allowed:
            yield f"{path} includes {included}, which {layer} may not use"
        for prefix, owner in OWNERS.items():
            if name.startswith(prefix) and layer != owner:
                yield f"{path} includes {name}, which only {owner} may use"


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
        for folder in {layer.partition("/")[0] for layer in LAYERS}
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".cc", ".c")
    )
    faults = [fault for path in sources for fault in layering_faults(path)]
    faults += freestanding_faults(sources)
    print(*faults, f"{len(sources)} files, {len(faults)} faults", sep="\n")
    return 1 if faults or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
