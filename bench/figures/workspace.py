"""What every generator needs: programs to run, the public models, and the pages to write."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bench.page import Region
from bench.provenance import ROOT


def run(*command: str | Path) -> None:
    subprocess.run(command, cwd=ROOT, check=True)


def printed_table(*command: str | Path, check: bool = True) -> str:
    """Runs a benchmark, shows its output, and returns the Markdown table in it."""
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    sys.stdout.write(done.stdout)
    # CTest puts the test's number before each line.
    table = "\n".join(re.findall(r"^(?:\d+: )?(\|.*\|)$", done.stdout, re.M))
    if not table or (check and done.returncode):
        raise subprocess.CalledProcessError(done.returncode, command)
    return re.sub(r"(?<=\| )\d+(?= \|)", lambda count: f"{int(count[0]):,}", table)


def install(*groups: str) -> None:
    """The groups are those of scripts/packages.txt."""
    run("scripts/install_packages.sh", *groups)


@dataclass
class Workspace:
    pages: Path
    models: Path
    own_build: Path | None  # A configured build folder to use in place of the release preset's.

    def region(self, page: str, name: str) -> Region:
        return Region(self.pages / page, name)

    def model(self, name: str) -> Path:
        return self.models / name / "model.tflite"

    def model_names(self, pattern: str = "*") -> list[str]:
        names = sorted(path.parent.name for path in self.models.glob(f"{pattern}/model.tflite"))
        if not names:
            raise FileNotFoundError(f"{self.models} has no {pattern}/model.tflite")
        return names

    @cached_property
    def build(self) -> Path:
        if not self.own_build:
            run("cmake", "--preset=release", "-DPLUMB_BUILD_BENCHMARKS=ON", "--log-level=WARNING")
        return self.own_build or ROOT / "build/release"

    def program(self, target: str) -> Path:
        run("cmake", "--build", self.build, "--target", target)
        return self.build / "bin" / target

    @cached_property
    def _command(self) -> Path:
        return self.program("plumb_command").with_name("plumb")

    def plumb(self, *arguments: str | Path) -> Any:
        """What the command prints as JSON."""
        return json.loads(subprocess.check_output([self._command, *arguments, "--json"]))

    @cached_property
    def host_target(self) -> str:
        return str(self.plumb("devices")["cpu"]["host"])
