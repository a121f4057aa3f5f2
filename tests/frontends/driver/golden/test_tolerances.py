"""These tests check that tolerances follow the manual, accept another correct result and reject a wrong one."""

import numpy as np
import pytest

from support import formats
from support.kernels import COLS, ROWS, vector_kernel
from support.reports import messages
from support.shell import EXAMPLES

F32_STEP = 2.0**-23


def tolerance_of(shell):
    expected = shell.case()["expect"][0]
    return expected.get("rtol", 0), expected.get("atol", 0), expected.get("ulp", 0)


def accepts(shell, name, values, dtype="f32"):
    shell.write(f"board/{name}.bin", formats.rounded(np.ravel(values).astype(float), dtype), dtype)
    status = shell.run("compare g board").returncode
    assert status in (0, 1)
    return status == 0


@pytest.mark.parametrize(
    "step, source, result",
    [
        ("y = tmov a", "f32", "f32"),
        ("y = tmax a b", "f16", "f16"),
        ("y = tabs a", "f32", "f32"),
        ("y = tcvt a", "f16", "f32"),
        ("y = tmul a b", "i32", "i32"),
        ("y = tcvt a", "f32", "i32"),
    ],
)
def test_what_nothing_rounds_is_exact(shell, step, source, result):
    shell.golden(vector_kernel(step, a=source, b=source, y=result))
    assert tolerance_of(shell) == (0, 0, 0)


def test_one_rounding_allows_one_step(shell):
    shell.golden(vector_kernel("y = tmul a b", a="f32", b="f32", y="f32"))
    assert tolerance_of(shell) == (pytest.approx(F32_STEP, rel=0.01), 0, 0)


def test_roundings_add_up_as_their_square_root(shell):
    shell.golden(vector_kernel("y = tmul a a", *["y = tmul y a"] * 3, a="f32", y="f32"))
    assert 2 * F32_STEP <= tolerance_of(shell)[0] <= 2.1 * F32_STEP
    assert shell.case()["expect"][0]["note"].startswith("4 roundings to f32")


@pytest.mark.parametrize("op, bound", [("texp", 1e-3), ("trsqrt", 3e-3)])
def test_an_approximate_op_adds_its_own(shell, op, bound):
    shell.golden(vector_kernel(f"y = {op} a", a="f32", y="f32"))
    assert bound < tolerance_of(shell)[0] <= 1.1 * bound
    assert op in shell.case()["expect"][0]["note"]


def test_each_output_has_its_own(shell):
    report = shell.golden(vector_kernel("y = texp a", "z = tmov a", a="f32", y="f32", z="f32", stores=("y", "z")))
    assert [output["tolerance"]["rtol"] > 0 for output in report["outputs"]] == [True, False]


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_a_last_rounding_allows_one_step_and_no_more(shell, dtype):
    shell.golden(vector_kernel("t:f32 = tmul a a", "y = tcvt t", a="f32", y=dtype), "--arg a=0.5..1")
    bits = np.fromfile(shell / "g/golden_v2.bin", "u2")
    assert accepts(shell, "v2", formats.decode(bits + 1, dtype), dtype)
    bits[bits.argmax()] -= 2
    assert not accepts(shell, "v2", formats.decode(bits, dtype), dtype)


def test_integers_from_approximate_floats_may_be_one_off(shell):
    shell.golden(vector_kernel("t:f32 = texp a", "t = tmuls t 40", "y = tcvt t", a="f32", y="i32"))
    assert tolerance_of(shell) == (0, 0, 1)


def test_cancellation_gets_an_atol(shell):
    shell.golden(vector_kernel("t:f32 = texp a", "y = tadds t -1", a="f32", y="f32"))
    a = shell.read("g/v1.bin")
    assert accepts(shell, "v2", np.exp(a) * (1 + 1e-3) - 1)
    assert not accepts(shell, "v2", np.exp(a) * (1 + 2e-2) - 1)


def test_an_exponent_may_be_rounded_or_not(shell):
    steps = ["t:f16 = tmov a", "top:f16:1 = trowmax a t", "y = trowexpandexpdif a top"]
    shell.golden(vector_kernel(*steps, a="f16", y="f16"), "--arg a=-6..6")
    a = shell.read("g/v1.bin", "f16").reshape(ROWS, COLS)
    exact = np.exp(a - a.max(1, keepdims=True))
    assert accepts(shell, "v2", exact, "f16")
    assert not accepts(shell, "v2", exact * 1.02, "f16")


def test_a_sum_may_take_any_order_but_not_lose_a_term(shell):
    shell.golden(vector_kernel("t:f32 = tmov a", "s:f32:1 = trowsum a t", "y = trowexpand s", a="f32", y="f32"))
    a = shell.read("g/v1.bin").astype("f4").reshape(ROWS, COLS)
    for terms in (a, a[:, ::-1]):
        assert accepts(shell, "v2", np.cumsum(terms, 1, "f4")[:, -1].repeat(COLS))
    assert not accepts(shell, "v2", a[:, 1:].sum(1).repeat(COLS))


def test_a_matmul_may_take_any_order_but_not_lose_a_step_or_a_tile(shell):
    shell.ptosim(f"golden {EXAMPLES}/matmul.pto --out g")
    a, b = shell.read("g/v1.bin", "f16").reshape(128, 512), shell.read("g/v2.bin", "f16").reshape(512, 256)
    exact = a @ b
    backwards = np.zeros((128, 256), "f4")
    for k in reversed(range(512)):
        backwards += np.outer(a[:, k], b[k]).astype("f4")
    assert accepts(shell, "v3", exact) and accepts(shell, "v3", backwards)
    for fault in (a[:16, 511:] @ b[511:, :16], exact[:16, :16] - exact[16:32, :16]):
        wrong = exact.copy()
        wrong[:16, :16] -= fault
        assert not accepts(shell, "v3", wrong)


def test_a_result_that_no_tolerance_can_hold_is_a_warning(shell):
    kernel = vector_kernel("t:f32 = texp a", "t = tmuls t 1e4", "y = tfmods t 1", a="f32", y="f32")
    assert any("may differ on a correct board" in message for message in messages(shell.golden(kernel)))
    assert tolerance_of(shell)[1] <= 1 / 16
