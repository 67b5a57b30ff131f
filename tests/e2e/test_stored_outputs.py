"""Every CPU target gives the outputs that TensorFlow Lite's reference kernels gave."""

import pytest
from check_models import check, find_cases
from support import CASES, case_arguments

TARGETS = ["reference", "portable", "avx2", "avxvnni", "avx512", "avx512vnni"]
TARGETS += ["neon", "neon-dot", "neon-i8mm"]
VARIANTS = {
    **{f"{target}-outputs": (target, [], False) for target in ["host", *TARGETS]},
    **{f"{target}-layers": (target, [], True) for target in TARGETS},
    "memory": ("host", ["--prefer", "memory"], False),
    "threads": ("host", ["--threads", "3"], False),
}


@pytest.fixture(params=VARIANTS.values(), ids=list(VARIANTS))
def faults_in(request, plumb):
    """A function that gives what is wrong with each model of a folder."""
    target, flags, layers = request.param
    probe = plumb.call("run", *case_arguments("i8_conv_batch3"), "--target", target)
    if "cannot run the target" in probe.stderr:
        pytest.skip(probe.stderr)

    def faults(folder):
        cases = find_cases([folder])
        assert cases
        options = ([plumb.program], ["--target", target, *flags], layers)
        return {case.name: fault for case in cases if (fault := check(case, *options))}

    return faults


def test_case(faults_in):
    assert faults_in(CASES) == {}


def test_public_model(corpus, faults_in):
    assert faults_in(corpus / "models") == {}
