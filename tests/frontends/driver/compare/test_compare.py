"""These tests run `ptosim compare` on two files, and with a case that lets it name the store at fault."""

import numpy as np
import pytest

from support import formats
from support.edits import line_of_op
from support.kernels import PAGED_COPY
from support.reports import messages

FLOATS = ["f16", "bf16", "f32", "f64", "f8E4M3FN", "f8E5M2", "hif8"]


def compare(shell, golden, actual, dtype, options="", status=1):
    shell.write("golden.bin", golden, dtype)
    shell.write("actual.bin", actual, dtype)
    return shell.ptosim(f"compare golden.bin actual.bin --dtype {dtype} {options}", status)["comparisons"][0]


@pytest.mark.parametrize("dtype", [*FLOATS, *formats.INTEGERS])
def test_the_count_and_the_worst(shell, dtype):
    golden, actual = np.array([1, 2, 3, 4, 5, 6]), np.array([1, 3, 3, 4, 12, 6])
    if dtype in FLOATS:
        golden, actual = golden.astype(float), actual.astype(float)
    result = compare(shell, golden, actual, dtype, "--shape 2x3")
    assert (result["count"], result["mismatches"]) == (6, 2)
    if dtype in formats.TABLES:
        steps = np.count_nonzero((formats.TABLES[dtype] > 5) & (formats.TABLES[dtype] <= 12))
    else:
        steps = int(np.diff(formats.encode(np.array([golden[4], actual[4]]), dtype))[0])
    assert result["worst"] == {"index": 4, "coordinates": [1, 1], "actual": "12", "expected": "5", "ulp": steps}


@pytest.mark.parametrize(
    "dtype, golden, actual, values",
    [
        ("i4x2", 0x21, 0xF1, ("2", "-1", 3)),
        ("f4E2M1x2", 0x21, 0x27, ("0.5", "6", 6)),
        ("f8E8M0", 127, 130, ("1", "8", 3)),
    ],
)
def test_the_narrowest_types(shell, dtype, golden, actual, values):
    (shell / "a").write_bytes(bytes([golden]))
    (shell / "b").write_bytes(bytes([actual]))
    worst = shell.ptosim(f"compare a b --dtype {dtype}", 1)["comparisons"][0]["worst"]
    assert (worst["expected"], worst["actual"], worst["ulp"]) == values


@pytest.mark.parametrize(
    "golden, actual, passes",
    [
        (np.nan, -np.nan, True),
        (np.inf, np.inf, True),
        (0.0, -0.0, True),
        (np.nan, 1.0, False),
        (1.0, np.nan, False),
        (np.inf, -np.inf, False),
        (np.inf, float(np.finfo("f4").max), False),
        (float(np.finfo("f4").max), np.inf, False),
    ],
)
def test_no_tolerance_changes_the_rules_for_nan_and_infinity(shell, golden, actual, passes):
    for options in ("", "--rtol 1 --atol 1e30 --ulp 1000"):
        assert compare(shell, [golden], [actual], "f32", options, 0 if passes else 1)["mismatches"] == (not passes)


@pytest.mark.parametrize(
    "options, mismatches",
    [("", 3), ("--atol 0.25", 1), ("--rtol 0.03125", 2), ("--rtol 0.03125 --atol 0.125", 1), ("--ulp 4", 2)],
)
def test_each_bound(shell, options, mismatches):
    assert compare(shell, [0.0, 4.0, 64.0], [0.25, 4.25, 66.0], "bf16", options)["mismatches"] == mismatches


def test_steps_are_counted_through_zero(shell):
    assert compare(shell, [2.0**-24], [-(2.0**-23)], "f16")["worst"]["ulp"] == 3


def test_large_integers_are_exact(shell):
    result = compare(shell, [2**62, -(2**63)], [2**62 + 1, 2**63 - 1], "i64", "--rtol 0.5")
    assert (result["mismatches"], result["worst"]["ulp"]) == (2, 2**64 - 1)


@pytest.mark.parametrize("size", [0, 13, 20])
def test_a_size_mismatch_is_named(shell, size):
    (shell / "a").write_bytes(bytes(16))
    (shell / "b").write_bytes(bytes(size))
    result = shell.ptosim("compare a b --dtype f32", 1)["comparisons"][0]
    assert result["size_mismatch"] == {"actual_bytes": size, "expected_bytes": 16}
    assert "size mismatch" in shell.text("compare a b --dtype f32", 1)


def test_npy_files_give_the_type_and_the_shape(shell):
    values = np.zeros((2, 3, 4), "f2")
    np.save(shell / "a.npy", values)
    values[1, 0, 2] = 1
    np.save(shell / "b.npy", values)
    assert shell.ptosim("compare a.npy b.npy", 1)["comparisons"][0]["worst"]["coordinates"] == [1, 0, 2]


@pytest.mark.parametrize("golden, actual", [("golden_v2", "v2"), ("golden", "output"), ("x", "x")])
def test_two_directories_without_a_case(shell, golden, actual):
    shell.write(f"a/{golden}.bin", [1.0])
    shell.write(f"b/{actual}.bin", [2.0])
    assert shell.ptosim("compare a b --dtype f32", 1)["comparisons"][0]["mismatches"] == 1


@pytest.mark.parametrize(
    "line, words",
    [
        ("a.bin a.bin", "give --dtype"),
        ("a.bin none.bin --dtype f32", "no such file"),
        ("a.bin empty --dtype f32", "must be a file"),
        ("empty empty --dtype f32", "no golden"),
        ("a.bin a.bin --dtype f64", "12 bytes"),
        ("a.bin a.bin --dtype f32 --shape 1x2", "--shape"),
    ],
)
def test_bad_input(shell, line, words):
    shell.write("a.bin", [1.0, 2.0, 3.0])
    (shell / "empty").mkdir()
    assert words in messages(shell.ptosim(f"compare {line}", 2))[0]


@pytest.fixture
def right(shell):
    """The result of three blocks, by block, tile, row and column."""
    shell.golden(PAGED_COPY, "--block-dim 3 --arg tiles=6")
    return shell.read("g/v1.bin").reshape(-1, 8, 32)[shell.read("g/v2.bin", "i32")].reshape(3, 6, 8, 32)


def blame(shell, values):
    shell.write("board/v3.bin", values.ravel())
    return shell.ptosim("compare g board", 1)["comparisons"][0]


@pytest.mark.parametrize(
    "place, pattern",
    [
        (np.s_[:, :, :, -1], "all 18 tiles; the last column of 32"),
        (np.s_[:, :, 5:], "all 18 tiles; the last 3 rows of 8"),
        (np.s_[1], "only block 1 of 3; all 6 tiles; every element"),
        (np.s_[:, 1::2], "every second tile of 6, from tile 1; every element"),
        (np.s_[:, :, :, ::4], "all 18 tiles; one column in every 4 of 32, from column 0"),
        (np.s_[2, 3, 4, 5], "only block 2 of 3; tile 3 of 6, in iteration %i = 3; column 5 of 32, in row 4 of 8"),
    ],
)
def test_the_store_and_the_pattern(shell, right, place, pattern):
    right[place] += 4
    (store,) = blame(shell, right)["stores"]
    assert (store["op"], store["location"]["line"]) == ("tstore", line_of_op(PAGED_COPY, "tstore"))
    assert (store["elements"], store["pattern"]) == (right[place].size, pattern)


def test_what_the_wrong_values_have_in_common(shell, right):
    before = shell.read("g/v3.bin").reshape(right.shape)
    for values, words in [(0, "each is zero"), (np.nan, "each is NaN"), (before[0, 5], "as if the store had not run")]:
        right[0, 5] = values
        assert blame(shell, right)["stores"][0]["pattern"].endswith(words)


def test_the_case_gives_coordinates_and_run_names_the_store_too(shell, right):
    right[1, 2, 3, 4] = 9
    assert blame(shell, right)["worst"]["coordinates"] == [(6 + 2) * 8 + 3, 4]
    (shell / "board/v3.bin").replace(shell / "g/golden_v3.bin")
    assert f"k.pto:{line_of_op(PAGED_COPY, 'tstore')}:5: tstore writes 1 of them" in shell.text("run g/case.json", 1)


def test_a_stray_write_is_no_stores(shell):
    shell.golden(PAGED_COPY, "--arg tiles=1 --count y=300")
    values = shell.read("g/golden_v3.bin")
    values[256:260] = 7
    assert blame(shell, values)["stores"][0]["pattern"] == "from index 256 to 259, outside every store"


def test_a_missing_result_is_an_error(shell, right):
    (shell / "board").mkdir()
    assert "board/v3.bin" in shell.text("compare g board", 2)
