"""These tests look at the values inside a run with --dump and --trap-nan."""

import numpy as np
import pytest

from support import formats
from support.edits import line_of_op
from support.kernels import COLS, PAGED_COPY, ROWS, vector_kernel
from support.reports import messages
from support.shell import EXAMPLES

X = np.arange(ROWS * COLS, dtype="f4").reshape(ROWS, COLS) / 64 - 2


def run(shell, kernel, options, status=0, x=X):
    (shell / "k.pto").write_text(kernel)
    np.save(shell / "x.npy", x)
    return shell.ptosim(f"run k.pto --arg v1=@x.npy {options}", status)


def test_a_dump_holds_the_tile_after_its_op(shell):
    kernel = vector_kernel("y = tadds x 1", "y = tmul y y", x="f32", y="f32")
    first, second, store = (line_of_op(kernel, op) for op in ("tadds", "tmul", "tstore"))
    report = run(shell, kernel, f"--dump {first} --dump {second} --dump {store}")
    assert [dump["file"] for dump in report["dumps"]] == [f"line{line}_0.npy" for line in (first, second, store)]
    for line, values in [(first, X + 1), (second, (X + 1) ** 2), (store, (X + 1) ** 2)]:
        np.testing.assert_array_equal(np.load(shell / f"line{line}_0.npy"), values, strict=True)


def test_a_type_that_numpy_lacks_is_widened(shell):
    kernel = vector_kernel("y = tcvt x", x="f32", y="bf16")
    run(shell, kernel, f"--dump {line_of_op(kernel, 'tcvt')} --out o")
    dump = np.load(shell / f"o/line{line_of_op(kernel, 'tcvt')}_0.npy")
    np.testing.assert_array_equal(dump, formats.rounded(X.astype(float), "bf16").astype("f4"), strict=True)


def test_a_fractal_tile_comes_in_rows_and_columns(shell):
    line = line_of_op((EXAMPLES / "matmul.pto").read_text(), "tload")
    a = np.random.default_rng(1).normal(size=(128, 512)).astype("f2")
    np.save(shell / "a.npy", a)
    shell.ptosim(f"run {EXAMPLES}/matmul.pto --arg a=@a.npy --dump {line}:3")
    assert [path.name for path in shell.folder.glob("line*")] == [f"line{line}_3.npy"]
    np.testing.assert_array_equal(np.load(shell / f"line{line}_3.npy"), a[:, 192:256], strict=True)


def test_a_line_of_cpp(shell):
    source = (EXAMPLES / "double_buffer.cpp").read_text().splitlines()
    line = 1 + next(i for i, text in enumerate(source) if "TEXP" in text)
    assert len(shell.ptosim(f"run {EXAMPLES}/double_buffer.cpp --arg v2=1 --dump {line}")["dumps"]) == 8
    np.testing.assert_array_equal(np.load(shell / f"line{line}_7.npy"), np.full((16, 256), np.e, "f4"))


def test_a_dump_replaces_no_file_unless_forced(shell):
    line = line_of_op(PAGED_COPY, "tload")
    (shell / f"line{line}_1.npy").write_text("mine")
    assert "--force" in messages(run(shell, PAGED_COPY, f"--dump {line}", 2))[0]
    assert [path.read_text() for path in shell.folder.glob("line*")] == ["mine"]
    run(shell, PAGED_COPY, f"--dump {line} --force")
    assert np.load(shell / f"line{line}_1.npy").shape == (8, 32)


@pytest.mark.parametrize(
    "point, words",
    [("2", "no op on a tile ran"), (f"{line_of_op(PAGED_COPY, 'tload')}:2", "the last visit of that line is 1")],
)
def test_a_dump_of_nothing_is_an_error(shell, point, words):
    assert words in messages(run(shell, PAGED_COPY, f"--arg tiles=2 --dump {point}", 2))[0]


def test_the_trap_stops_at_the_op_that_makes_the_nan(shell):
    kernel = vector_kernel("t:f32 = tadds x 1", "t = tsqrt t", "y = tmul t t", x="f32", y="f32")
    x = np.ones_like(X)
    run(shell, kernel, "--trap-nan", x=x)
    x[3, 5] = -4
    run(shell, kernel, "", x=x)
    (finding,) = run(shell, kernel, "--trap-nan", 1, x)["findings"]
    assert (finding["kind"], finding["locations"][0]["line"]) == ("trap", line_of_op(kernel, "tsqrt"))
    assert "%t_tile = -3, at [3, 5]" in finding["message"]


def test_a_nan_that_is_only_passed_on_does_not_hide_a_new_one(shell):
    kernel = vector_kernel("y = tsub x x", x="f32", y="f32")
    x = X.copy()
    x[0, 0] = np.nan
    assert any("no op made a NaN" in note for note in run(shell, kernel, "--trap-nan", x=x)["notes"])
    x[9, 9] = np.inf
    assert "at [9, 9]" in messages(run(shell, kernel, "--trap-nan", 1, x))[0]
