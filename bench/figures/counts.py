"""The figures that are bytes or emulated instructions, and so are the same on a busy machine."""

import subprocess
import tempfile
from pathlib import Path

from bench import provenance
from bench.figures.workspace import Workspace, install, printed_table, run
from bench.markdown import Columns, table

# The public models that fit a microcontroller.
TINY_MODELS = (
    "mlperf_ad_int8",
    "mlperf_kws_int8",
    "mlperf_resnet8_int8",
    "mlperf_vww_int8",
    "person_detect_int8",
    "micro_speech_int8",
    "mcunet_vww_int8",
)
# Each Arm target, and a core that QEMU emulates with its features and no later ones.
ARM_CORES = {"neon": "cortex-a72", "neon-dot": "cortex-a76", "neon-i8mm": "max"}
# Each Cortex-M core, the Clang that compiles for it if GCC does not, and the build of CMSIS-NN that
# bench/cortex_m/cmsis_nn_instructions.csv counts.
CMSIS_NN_BUILDS = {
    "cortex-m4": ("", "GCC 12 at -O2, with its inline-assembly requantization"),
    "cortex-m55": ("clang++-19", "Clang 19 at -Ofast"),
}
CMSIS_NN_VERSION = "v7.0.0-43-g99f736a6"


def version_line(program: str) -> str:
    return subprocess.check_output([program, "--version"], text=True).partition("\n")[0]


def arenas(space: Workspace) -> None:
    """the arenas of the public int8 models"""
    region = space.region("memory.md", "arenas")

    def line(name: str) -> Columns:
        model = space.model(name)
        with tempfile.TemporaryDirectory() as scratch:
            optimized = space.plumb("optimize", model, "-o", Path(scratch, model.name))
        sizes = {"Whole tensors": optimized["plan_arena_bytes"]}
        for target in ("portable", "avx2"):
            for prefer in ("speed", "memory"):
                plan = space.plumb("inspect", model, "--target", target, "--prefer", prefer)
                sizes[f"{target}, {prefer}"] = plan["arena_bytes"]
        return {"Model": name} | {heading: f"{size:,}" for heading, size in sizes.items()}

    lines = [line(name) for name in space.model_names("*_int8")]
    region.write("Bytes of arena", {"Plumb": provenance.commit()}, table(lines))


def firmware(space: Workspace) -> None:
    """instructions, RAM and flash of whole models on emulated Cortex-M cores"""
    region = space.region("cortex-m.md", "firmware")
    install("cortex-m")
    for core in ("cortex-m4", "cortex-m55"):
        lines = []
        for name in TINY_MODELS:
            speed, memory = (
                space.plumb("bench", space.model(name), "--target", core, "--prefer", prefer)
                for prefer in ("speed", "memory")
            )
            counts = {
                "Instructions, speed": speed["instructions"],
                "Arena, speed": speed["arena_bytes"],
                "Instructions": memory["instructions"],
                "Arena": memory["arena_bytes"],
                "Code": memory["code_bytes"],
                "Constants": memory["constant_bytes"],
                "Flash": memory["flash_bytes"],
                "Stack": memory["stack_bytes"],
            }
            lines.append({"Model": name} | {heading: f"{n:,}" for heading, n in counts.items()})
        setup = {
            "Emulator": version_line("qemu-system-arm"),
            "Compiler": memory["compiler"],
            "Plumb": provenance.commit(),
        }
        region.write(f"Models on an emulated `{core}`", setup, table(lines))


def cmsis_nn(space: Workspace) -> None:
    """instructions against CMSIS-NN, from two cross builds"""
    region = space.region("cortex-m.md", "cmsis-nn")
    install("cortex-m")
    for core, (clang, peer_build) in CMSIS_NN_BUILDS.items():
        build = provenance.ROOT / "build" / core
        toolchain = provenance.ROOT / f"cmake/toolchains/{core}.cmake"
        settings = [
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_CXX_FLAGS_RELEASE=-O2",
            f"-DPLUMB_CLANG={clang}",
        ]
        run(
            "cmake",
            "-Stests/emulator/board",
            "-B",
            build,
            "-GNinja",
            "--toolchain",
            toolchain,
            *settings,
        )
        run("cmake", "--build", build, "--target", "against_cmsis_nn")
        figures = printed_table("ctest", "--test-dir", build, "-R", "against_cmsis_nn", "-V")
        setup = {
            "Emulator": version_line("qemu-system-arm"),
            "Compiler": f"{provenance.compiler(build)} at -O2",
            "Plumb": provenance.commit(),
            "CMSIS-NN": f"{CMSIS_NN_VERSION}, built by {peer_build}",
        }
        region.write(f"Layers on an emulated `{core}`", setup, figures)


def xnnpack(space: Workspace) -> None:
    """instructions against XNNPACK on emulated 64-bit Arm cores, from a cross build"""
    region = space.region("arm.md", "xnnpack")
    install("aarch64")
    run("scripts/install_arm64_libraries.sh")
    run("cmake", "--preset=aarch64", "--log-level=WARNING")
    build = provenance.ROOT / "build/aarch64"
    for target, core in ARM_CORES.items():
        figures = printed_table("bench/arm/count", build, core)
        setup = {
            "Emulator": f"{version_line('qemu-aarch64')}, with -cpu {core}",
            "Compiler": provenance.compiler(build),
            "Plumb": provenance.commit(),
            "XNNPACK": "Debian 12's, of February 2022",
        }
        region.write(f"Target `{target}`", setup, figures)
