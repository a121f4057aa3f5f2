"""These tests check that ptosim reads arrays as NumPy saves them, wherever it reads data."""

import gzip
import pickle

import numpy as np
import pytest

from support.edits import write_case
from support.kernels import COLS, ROWS, vector_kernel
from support.reports import messages

VALUES = np.arange(ROWS * COLS).reshape(4, 1, 8, -1) - 500
FORMS = [np.asfortranarray, lambda array: array.astype(array.dtype.newbyteorder(">"))]
FORMS += [lambda array: FORMS[0](FORMS[1](array)), np.ascontiguousarray]


def save(shell, name, array):
    with open(shell / name, "wb") as file:
        np.save(file, array)


def write_doubling(shell, dtype, given, expected):
    (shell / "k.pto").write_text(vector_kernel("y = tadd x x", x=dtype, y=dtype))
    write_case(shell, "case.json", "k.pto", args=[{"file": given}], expect=[{"name": "v2", "file": expected}])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype, numpy_type", [("i16", "i2"), ("f32", "f4")])
def test_any_order_of_elements_and_bytes_is_read_under_any_name(shell, form, dtype, numpy_type):
    values = VALUES.astype(numpy_type)
    save(shell, "x.dat", form(values))
    save(shell, "golden.bin", form(2 * values))
    write_doubling(shell, dtype, "x.dat", "golden.bin")
    shell.ptosim("run case.json --out out")
    np.testing.assert_array_equal(np.fromfile(shell / "out/v2.bin", numpy_type), 2 * values.ravel())
    shell.ptosim("compare out/v2.bin golden.bin")


def test_a_large_array_in_fortran_order_is_read_page_by_page(shell):
    values = np.random.default_rng(1).normal(size=(1024, 256)).astype("f4")
    save(shell, "x.npy", np.asfortranarray(values))
    shell.golden(vector_kernel("y = tneg x", x="f32", y="f32"), "--arg x=@x.npy")
    assert shell.files()["v1.bin"] == values.tobytes()


ARCHIVES = {
    "x.npz": lambda file, array: np.savez_compressed(file, array),
    "x.bin": lambda file, array: np.savez(file, x=array, y=array),
    "x.npy": lambda file, array: np.savez(file, array),
    "x.pkl": lambda file, array: pickle.dump(array, file),
    "x.bin.gz": lambda file, array: file.write(gzip.compress(array.tobytes())),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_is_named_and_never_read_as_raw(shell, name):
    with open(shell / name, "wb") as file:
        ARCHIVES[name](file, VALUES.astype("f4"))
    shell.write("raw", VALUES.astype(float).ravel())
    for given, expected in [(name, "raw"), ("raw", name)]:
        write_doubling(shell, "f32", given, expected)
        for line in ("run case.json", f"compare {given} {expected} --dtype u8", f"compare {given} {expected}"):
            (message,) = messages(shell.ptosim(line, 2))
            assert message.startswith(f"{name} is ") and "np.save" in message


def test_raw_data_may_start_like_a_zip_archive(shell):
    (shell / "a.bin").write_bytes(b"PK\3\4" + bytes(60))
    assert shell.ptosim("compare a.bin a.bin --dtype i32")["comparisons"][0]["count"] == 16


def test_a_folder_of_goldens_does_not_skip_an_archive(shell):
    shell.write("a/x.bin", [1.0])
    np.savez(shell / "a/y.npz", VALUES)
    assert ".npz" in messages(shell.ptosim("compare a a --dtype f32", 2))[0]


@pytest.mark.parametrize("golden, actual", [((4, 6), (6, 4)), ((24,), (4, 6)), ((1, 24), (24, 1)), ((1,), ())])
def test_compare_tells_shapes_apart(shell, golden, actual):
    (shell / "a").mkdir()
    (shell / "b").mkdir()
    save(shell, "a/x.npy", np.ones(golden, "f2"))
    save(shell, "b/x.npy", np.ones(actual, "f2"))
    report = shell.ptosim("compare a b --junit r.xml", 1)
    assert report["comparisons"][0]["shape_mismatch"] == {"actual": list(actual), "expected": list(golden)}
    assert "in shape" in (shell / "r.xml").read_text() and "shape mismatch" in shell.text("compare a b", 1)


def test_a_flat_array_takes_the_shape_of_the_option(shell):
    for name, shape in [("flat", 24), ("wide", (4, 6)), ("tall", (6, 4))]:
        save(shell, name, np.ones(shape, "i1"))
    shell.ptosim("compare wide flat --shape 4x6")
    shell.ptosim("compare wide tall --shape 4x6", 1)


@pytest.mark.parametrize(
    "line", ["i2.npy u2.npy", "u2.npy i2.npy", "i2.npy f2.npy", "i2.npy u2.npy --dtype i16", "raw u2.npy --dtype i16"]
)
def test_compare_tells_types_apart(shell, line):
    for numpy_type in ("i2", "u2", "f2"):
        save(shell, f"{numpy_type}.npy", np.zeros(4, numpy_type))
    (shell / "raw").write_bytes(bytes(8))
    assert "the types differ" in messages(shell.ptosim(f"compare {line}", 2))[0]


def test_a_type_that_numpy_lacks_may_come_as_bits_or_as_bytes(shell):
    save(shell, "a.npy", np.arange(4, dtype="u2"))
    save(shell, "b.npy", np.arange(4, dtype="u2").view("V2"))
    shell.ptosim("compare a.npy b.npy --dtype bf16")
