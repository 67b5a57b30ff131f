"""What a figure was measured on: the CPU, the compiler and Plumb's commit."""

import os
import platform
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def cpu() -> str:
    """With the family and model, since a virtual machine may give many CPUs one name."""
    listing = subprocess.check_output(["lscpu"], text=True, env=os.environ | {"LC_ALL": "C"})
    names = re.findall(r"^\s*Model name:\s*(.*)", listing, re.M)
    name = " and ".join(names) or platform.machine()
    if numbers := re.search(r"CPU family:\s*(\d+)\s+Model:\s*(\d+)", listing):
        return f"{name} (family {numbers[1]}, model {numbers[2]})"
    return name


def compiler(build: Path) -> str:
    """The one that CMake found for a build folder."""
    record = max(build.glob("CMakeFiles/*/CMakeCXXCompiler.cmake"), key=os.path.getmtime)
    found = dict(re.findall(r'CMAKE_CXX_COMPILER_(ID|VERSION) "(.*)"', record.read_text()))
    return f"{found['ID'].replace('GNU', 'GCC')} {found['VERSION']}"


def commit() -> str:
    """The last that changed the library, so that writing a page does not change the answer."""

    def git(*arguments: str) -> str:
        command = ["git", *arguments, "--", "src", "include", "cmake"]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        return done.stdout.strip()

    last = git("log", "-1", "--format=commit %h") or "not from a Git checkout"
    return f"{last}, with changes" if git("status", "--porcelain") else last
