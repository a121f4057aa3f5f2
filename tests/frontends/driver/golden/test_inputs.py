"""These tests check that the inputs that `ptosim golden` chooses suit their ops, and that the user's replace them."""

import numpy as np
import pytest

from support.edits import line_of_op
from support.kernels import ADD, COLS, PAGED_COPY, ROWS, vector_kernel
from support.reports import messages


@pytest.mark.parametrize("dtype", ["f32", "f16"])
@pytest.mark.parametrize(
    "op, function", [("tlog", np.log), ("tsqrt", np.sqrt), ("trsqrt", lambda x: x**-0.5), ("trecip", np.reciprocal)]
)
def test_a_source_that_must_be_positive(shell, op, function, dtype):
    kernel = vector_kernel(f"y = {op} x", x=dtype, y=dtype)
    report = shell.golden(kernel)
    x = shell.read("g/v1.bin", dtype)
    assert x.min() >= 0.25 and np.unique(x).size > 100
    np.testing.assert_allclose(shell.read("g/golden_v2.bin", dtype), function(x), rtol=1e-3)
    assert f"{op} at line {line_of_op(kernel, op)}" in report["assumed"][0]["value"]
    assert messages(report) == []


def test_only_the_divisor_loses_its_sign(shell):
    shell.golden(vector_kernel("y = tdiv a b", a="f32", b="f32", y="f32"))
    assert shell.read("g/v1.bin").min() < -0.9
    assert np.abs(shell.read("g/v2.bin")).min() >= 0.25


def test_a_need_is_traced_back_through_arithmetic(shell):
    shell.golden(vector_kernel("t:f32 = tmul a b", "t = tadd t c", "y = tlog t", a="f32", b="f32", c="f32", y="f32"))
    a, b, c = (shell.read(f"g/v{n}.bin") for n in (1, 2, 3))
    assert (a * b + c).min() > 0
    np.testing.assert_allclose(shell.read("g/golden_v4.bin"), np.log(a * b + c), atol=1e-6)


def test_a_square_leaves_its_source_both_signs(shell):
    shell.golden(vector_kernel("t:f32 = tmul x x", "t = tadds t 1e-6", "y = trsqrt t", x="f32", y="f32"))
    assert shell.read("g/v1.bin").min() < -0.9


def test_an_exponent_stays_modest(shell):
    report = shell.golden(vector_kernel("t:f32 = tmuls x 5000", "y = texp t", x="f32", y="f32"))
    assert 1 < np.abs(5000 * shell.read("g/v1.bin")).max() <= 8
    assert messages(report) == []


def test_a_product_does_not_overflow_f16(shell):
    report = shell.golden(vector_kernel("t:f32 = tmuls x 1e6", "y = tcvt t", x="f32", y="f16"))
    assert np.abs(shell.read("g/golden_v2.bin", "f16")).max() < 65504
    assert messages(report) == []


def test_gather_indices_cover_the_source(shell):
    shell.golden(vector_kernel("tmp:i32 = tmov at", "y = tgather x at tmp", x="f32", at="i32", y="f32"))
    at = shell.read("g/v2.bin", "i32")
    assert at.min() >= 0 and ROWS * COLS // 2 < at.max() < ROWS * COLS
    np.testing.assert_array_equal(shell.read("g/golden_v3.bin"), shell.read("g/v1.bin")[at])


def test_scatter_indices_are_distinct(shell):
    shell.golden(vector_kernel("y = tscatter x at", x="f32", at="i32", y="f32"))
    at = shell.read("g/v2.bin", "i32")
    assert sorted(at) == list(range(ROWS * COLS)) != list(at)
    np.testing.assert_array_equal(shell.read("g/golden_v3.bin")[at], shell.read("g/v1.bin"))


def test_shift_counts_stay_below_the_width(shell):
    shell.golden(vector_kernel("y = tshl x n", x="i32", n="i32", y="i32"))
    assert set(shell.read("g/v2.bin", "i32")) == set(range(32))


def test_integers_that_are_only_data_have_both_signs(shell):
    shell.golden(vector_kernel("y = tadd a b", a="i32", b="i32", y="i32"))
    a, b = shell.read("g/v1.bin", "i32"), shell.read("g/v2.bin", "i32")
    assert a.min() < -100 < 100 < a.max()
    np.testing.assert_array_equal(shell.read("g/golden_v3.bin", "i32"), a + b)


def test_a_block_table_names_pages_that_exist_and_the_loop_runs(shell):
    shell.golden(PAGED_COPY)
    table = shell.read("g/v2.bin", "i32")
    assert table.size == shell.case()["args"][3]["value"] >= 2 and 1 < len(set(table)) and set(table) <= {0, 1, 2, 3}
    np.testing.assert_array_equal(shell.read("g/golden_v3.bin"), shell.read("g/v1.bin").reshape(-1, 256)[table].ravel())


def test_lengths_grow_together_until_an_output_varies(shell):
    kernel = """func.func @whole_pages(%a: !pto.ptr<i32>, %b: !pto.ptr<i32>, %pages: !pto.ptr<i32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      %page = arith.constant 128 : i32
      scf.for %i = %c0 to %c32 step %c1 {
        %first = pto.load_scalar %a[%i] : !pto.ptr<i32> -> i32
        %second = pto.load_scalar %b[%i] : !pto.ptr<i32> -> i32
        %length = arith.minsi %first, %second : i32
        %count = arith.divsi %length, %page : i32
        pto.store_scalar %count, %pages[%i] : !pto.ptr<i32>, i32
      }
      return
    }"""
    assert messages(shell.golden(kernel)) == []
    pages = np.minimum(shell.read("g/v1.bin", "i32"), shell.read("g/v2.bin", "i32")) // 128
    assert np.unique(pages).size > 1
    np.testing.assert_array_equal(shell.read("g/golden_v3.bin", "i32"), pages)


def test_a_table_takes_the_branch_that_has_data_though_the_other_has_more_ops(shell):
    (shell / "k.cpp").write_text(
        """__global__ AICORE void k(__gm__ int* slots, __gm__ float* cache, __gm__ float* out) {
  for (int i = 0; i < 16; ++i) {
    if (slots[i] >= 0) {
      out[i] = cache[slots[i]];
      continue;
    }
    out[i] = 2;
    out[i] = 1;
    out[i] = 0;
  }
}"""
    )
    assert messages(shell.ptosim("golden k.cpp --out g")) == []


def test_a_rounded_maximum_varies(shell):
    steps = ["t:f32 = tmov x", "top:f32:1 = trowmax x t", "t = trowexpand top", "t = tmuls t 2", "y = tcvt t"]
    assert messages(shell.golden(vector_kernel(*steps, x="f32", y="i32"))) == []
    assert np.unique(shell.read("g/golden_v2.bin", "i32")).size > 1


def test_a_float_scalar_is_no_neutral_factor(shell):
    shell.golden(vector_kernel("y = tmuls x %scale", x="f32", y="f32", scalars="%scale: f32"))
    scale = shell.case()["args"][2]["value"]
    assert scale not in (0, 1)
    np.testing.assert_array_equal(shell.read("g/golden_v2.bin"), (shell.read("g/v1.bin") * scale).astype("f4"))


def test_the_users_range_distribution_and_file(shell):
    given = np.arange(ROWS * COLS, dtype="f4")
    np.save(shell / "y.npy", given)
    shell.golden(ADD, "--arg a=3..5 --arg v2=normal:10,2 --arg y=@y.npy")
    a, b = shell.read("g/v1.bin"), shell.read("g/v2.bin")
    assert 3 <= a.min() < 3.05 and 4.95 < a.max() <= 5
    # Four standard errors of 1024 samples.
    assert abs(b.mean() - 10) < 0.25 and abs(b.std() - 2) < 0.18
    np.testing.assert_array_equal(shell.read("g/v3.bin"), given)


def test_runs_that_are_shuffled_or_descend(shell):
    shell.golden(ADD, "--arg a=permutation:64 --arg b=descending:32")
    shuffled = shell.read("g/v1.bin").reshape(-1, 64)
    assert (np.sort(shuffled) == np.arange(64)).all() and (shuffled[0] != shuffled[1]).any()
    assert (np.diff(shell.read("g/v2.bin").reshape(-1, 32)) < 0).all()


def test_what_the_user_gives_is_kept_and_its_nans_are_explained(shell):
    kernel = vector_kernel("y = tlog x", x="f32", y="f32")
    report = shell.golden(kernel, "--arg x=-1..1")
    negative = np.count_nonzero(shell.read("g/v1.bin") < 0)
    assert negative > 400
    (warning,) = messages(report, "weak-golden")
    assert f"{negative} elements that are not finite: tlog at line {line_of_op(kernel, 'tlog')}" in warning


@pytest.mark.parametrize("value", ["5..3", "normal:0,-1", "normal:1", "zipf:2", "permutation:0", "0..inf", "0..1e39"])
def test_a_bad_distribution_is_refused(shell, value):
    assert value in messages(shell.golden(ADD, f"--arg a={value}", status=2))[0]
    assert not (shell / "g").exists()


@pytest.mark.parametrize(
    "kernel, options, words",
    [
        (vector_kernel("y = tsub x x", x="f32", y="f32"), "", "v2 is all zero wherever it is written, with these"),
        (vector_kernel("y = texpands 3", y="f32"), "", "v1 is 3 wherever it is written, as no input buffer reaches"),
        (vector_kernel("y = tmov x", x="f32", y="f32").replace("view %y,", "view %x,"), "", "already holds"),
        (PAGED_COPY, "--arg tiles=0", "v3 is never written"),
        (vector_kernel(x="f32", stores=()), "", "the kernel writes no buffer"),
    ],
    ids=["zero", "constant", "unchanged", "unwritten", "no output"],
)
def test_a_weak_output_is_a_warning(shell, kernel, options, words):
    assert any(words in message for message in messages(shell.golden(kernel, options), "weak-golden"))
    shell.ptosim(f"golden k.pto --out strict --werror {options}", status=1)
    assert not (shell / "strict").exists()


def test_indices_stay_inside_a_local_array_of_cpp(shell):
    (shell / "k.cpp").write_text(
        """__global__ AICORE void histogram(__gm__ int* keys, __gm__ int* counts, __gm__ int* constant) {
  int seen[4] = {};
  for (int i = 0; i < 64; ++i) ++seen[keys[i]];
  for (int i = 0; i < 4; ++i) counts[i] = seen[i], constant[i] = seen[i] < 0;
}"""
    )
    shell.ptosim("golden k.cpp --out g")
    assert list(shell.read("g/golden_v2.bin", "i32")) == list(np.bincount(np.fromfile(shell / "g/v1.bin", "i4")))


def test_a_table_of_divisors_has_no_zero_and_still_varies(shell):
    (shell / "k.cpp").write_text(
        """__global__ AICORE void k(__gm__ int* a, __gm__ int* b, __gm__ int* out) {
  for (int i = 0; i < 4096; ++i) out[i] = 1000 / a[i] + 1000 % b[i];
}"""
    )
    shell.ptosim("golden k.cpp --out g")
    a, b = (np.fromfile(shell / f"g/{name}.bin", "i4") for name in ("v1", "v2"))
    assert min(a.min(), b.min()) > 0 and min(a.std(), b.std()) > 0
    np.testing.assert_array_equal(shell.read("g/golden_v3.bin", "i32"), 1000 // a + 1000 % b)
