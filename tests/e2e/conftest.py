import os
from pathlib import Path

import pytest
from support import ROOT, Plumb


def pytest_addoption(parser):
    parser.addoption("--plumb", default=str(ROOT / "build/release/bin/plumb"))
    parser.addoption("--flatc", default="flatc")


@pytest.fixture
def plumb(request, tmp_path):
    return Plumb(request.config.getoption("plumb"), request.config.getoption("flatc"), tmp_path)


@pytest.fixture
def corpus():
    """The folder of public models and samples."""
    if not os.environ.get("PLUMB_CORPUS"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PLUMB_CORPUS is not set")
    return Path(os.environ["PLUMB_CORPUS"]).resolve()
