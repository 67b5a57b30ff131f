"""In firmware, quantized weights stay about as small as in the file."""

import pytest
from support import CASES

SPARE_BYTES = 4096
MAX_GROWTH = 1.25


def oversized(plumb, folder):
    """The constants and the file's size of each quantized model whose constants are too large."""
    marks = ("int4", "int8", "int16", "dynrange", "i8_", "u8_")
    models = [
        model
        for model in sorted(folder.glob("*/model.*"))
        if any(mark in model.parent.name for mark in marks)
    ]
    assert models
    sizes = {
        model.parent.name: (
            plumb.json("inspect", model, "--target", "cortex-m4")["constant_bytes"],
            model.stat().st_size,
        )
        for model in models
    }
    return {
        name: (constants, file)
        for name, (constants, file) in sizes.items()
        if constants > MAX_GROWTH * file + SPARE_BYTES
    }


def test_cases(plumb):
    assert oversized(plumb, CASES) == {}


@pytest.mark.parametrize("folder", ["models", "zoo", "converted"])
def test_public_models(corpus, plumb, folder):
    assert oversized(plumb, corpus / folder) == {}
