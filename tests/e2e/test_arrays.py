""".npy inputs as people save them."""

import numpy as np
import pytest
from support import tensor

SHAPE = (1, 3, 4, 2)
CLEAN = (np.arange(24, dtype=np.float32).reshape(SHAPE) - 11) / 4


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        np.asfortranarray(CLEAN),
        CLEAN.astype(">f4"),
        CLEAN.astype(np.float64),
        CLEAN.astype(np.float16),
        CLEAN[0],
        np.asfortranarray(CLEAN[0].astype(">f8")),
    ],
)
def test_gives_the_clean_files_result(plumb, saved):
    got = plumb.output(plumb.identity(tensor(SHAPE)), "-i", plumb.save(saved))
    assert (got.dtype, got.tolist()) == (np.float32, CLEAN.tolist())


@pytest.mark.parametrize("order", "<>")
def test_reads_and_writes_complex_numbers(plumb, order):
    values = (CLEAN + 1j / (CLEAN + 9)).astype(np.complex64)
    saved = plumb.save(values.astype(order + "c8"))
    got = plumb.output(plumb.identity(tensor(SHAPE, "complex64")), "-i", saved)
    assert (got.dtype, got.tolist()) == (np.complex64, values.tolist())


def test_reads_and_writes_an_empty_array(plumb):
    saved = plumb.save(CLEAN[:, :0])
    got = plumb.output(plumb.identity(tensor([1, 0, 4, 2])), "-i", saved)
    assert (got.dtype, got.shape) == (np.float32, (1, 0, 4, 2))


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_reads_later_versions(plumb, version):
    with (plumb.folder / "input.npy").open("wb") as file:
        np.lib.format.write_array(file, CLEAN, version)
    assert np.array_equal(plumb.output(plumb.identity(tensor(SHAPE)), "-i", "input.npy"), CLEAN)


@pytest.mark.parametrize("dtype", ["float16", "int8", "uint8", "int16", "int32", "int64", "bool"])
@pytest.mark.parametrize("shape", [(), (3,)])
def test_writes_the_models_own_type_and_shape(plumb, dtype, shape):
    array = np.ones(shape, dtype)
    got = plumb.output(plumb.identity(tensor(shape, dtype)), "-i", plumb.save(array))
    assert (got.dtype, got.shape, got.tolist()) == (array.dtype, shape, array.tolist())


def test_quantizes_floats_with_ties_away_from_zero(plumb):
    model = plumb.identity(tensor([6], "int8", scale=0.5, zero_point=3))
    arguments = [model, "-i", plumb.save([0.25, -0.25, 1.1, 0, np.inf, -1000.5])]
    assert plumb.output(*arguments).tolist() == [4, 2, 5, 3, 127, -128]
    assert "clamped" in plumb.text("run", *arguments)


def test_refuses_a_float_that_would_become_infinite(plumb):
    model = plumb.identity(tensor([2], "float16"))
    assert plumb.output(model, "-i", plumb.save([np.inf, 2])).tolist() == [np.inf, 2]
    assert "element 1, 70000, does not fit" in plumb.refusal(
        "run", model, "-i", plumb.save([0, 7e4])
    )


def test_narrows_indices_that_fit(plumb):
    model = plumb.identity(tensor([2], "int32"))
    assert plumb.output(model, "-i", plumb.save(np.array([-7, 9]))).tolist() == [-7, 9]
    assert plumb.output(model, "-i", plumb.save(np.int8([-7, 9]))).tolist() == [-7, 9]
    assert "element 1 does not fit" in plumb.refusal("run", model, "-i", plumb.save([0, 2**31]))


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (np.zeros((1, 3, 4, 3), np.int8), "shape is 1x3x4x3, but the model takes 1x3x4x2"),
        (np.zeros((1, 2, 3, 4), np.int8), "transpose it"),
        (np.zeros((2, 3, 4, 2), np.int8), "--shape 2x3x4x2"),
        (np.zeros(SHAPE, np.uint8), "type is uint8, but the model takes int8"),
        (np.zeros(SHAPE, np.int64), "type is int64, but the model takes int8"),
        (np.full(SHAPE, np.nan), "NaN"),
        (np.full(SHAPE, 100.0), "already quantized"),
        (np.linspace(0, 255, 24).reshape(SHAPE), "22 lie beyond the input's range"),
        (np.zeros(SHAPE, np.complex128), "'c16'"),
        (np.zeros(SHAPE, object), "Python objects"),
        (np.zeros(SHAPE, [("a", "i1")]), "records"),
    ],
)
def test_names_what_is_wrong(plumb, saved, cause):
    model = plumb.identity(tensor(SHAPE, "int8", scale=0.1))
    assert cause in plumb.refusal("run", model, "-i", plumb.save(saved))


def test_names_files_that_are_no_array(plumb):
    model = plumb.identity(tensor(SHAPE))
    np.savez(plumb.folder / "input.npz", CLEAN)
    whole = (plumb.folder / plumb.save(CLEAN)).read_bytes()
    for file, cause in [
        ("input.npz", ".npz"),
        (plumb.write("short.npy", whole[:-4]), "truncated"),
        (plumb.write("empty.npy", ""), "empty"),
        (plumb.write("input.csv", "1,2,3"), "neither a .npy file nor a PNG"),
        ("absent.npy", "No such file"),
    ]:
        assert cause in plumb.refusal("run", model, "-i", file)


def test_refuses_picture_options_without_a_picture(plumb):
    arguments = [plumb.identity(tensor(SHAPE)), "-i", plumb.save(CLEAN), "--mean", "3"]
    assert "apply to pictures" in plumb.refusal("run", *arguments)
