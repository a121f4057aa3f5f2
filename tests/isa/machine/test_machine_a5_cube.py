"""These tests compare A5's loads into L0 and its products with numpy."""

from itertools import product

import numpy as np

from support import formats
from support.machine import grid, per_block, round_up
from support.machine_cube import right_fractals, scale_fractals, strip_offsets, strips_of
from support.machine_rows import typed
from support.machine_trials import trials

A5 = ["a5"]
SPACES = {"ca": "L0A", "cb": "L0B"}
SHAPES = {"ragged": (21, 70, 35), "vector": (1, 70, 35), "row": (1, 70, 35)}
# These are bits of CTRL.
HIF8_BIT, TF32_BIT, OVERFLOW_BIT = 45, 46, 48


@trials(product(SPACES, ["f4E2M1x2", "u8", "u16", "u32"], [False, True]), archs=A5)
def test_fractals_are_copied_or_transposed(t, suffix, dtype, transposes):
    width = per_block(dtype)
    src = t.noise("L1", dtype, 3 * 7 * 16 * width)
    matrix = src.codes[strip_offsets(7 * 16, 3 * width, 7 * 16 * width, width)][32:96, width:]
    matrix, stride = (matrix.T, 9) if transposes else (matrix, 5)
    to = strip_offsets(*matrix.shape, stride * 16 * width, width)
    dst = t.blank(SPACES[suffix], dtype, to.max() + 1)
    t.run(f"load_cbuf_to_{suffix}{'_s4' * formats.is_packed(dtype)}", dst, src, 2, 1, 4, 2, 7, stride, transposes)
    dst.codes[to] = matrix


def exact(t, dtype, shape):
    """Returns values whose sums are the same in any order."""
    if formats.is_float(dtype):
        return formats.rounded(t.quarters(shape, 2), dtype)
    return t.numbers(dtype, shape) if dtype == "i8" else t.random.integers(-9999, 9999, shape)


def scales_of(t, suffix, factor, count, k, is_vector=False):
    """Loads scales for `count` rows or columns, from the middle of a larger matrix. Returns each element's scale."""
    pairs = -(-k // 64)
    powers = t.random.integers(-2, 3, (16 + count, 2 * 7))
    src = t.holding("L1", "u8", 127 + (np.resize(powers[16], 64) if is_vector else scale_fractals(powers)))
    fields = (0, 0, 1, 1, 1, 1) if is_vector else (1, 2, count // 16, pairs, 7, pairs)
    t.run(f"load_cbuf_to_{suffix}_mx", f"(uint64_t){factor.at(0)} / 16", src, *fields)
    return np.repeat(2.0 ** powers[16:, 0 if is_vector else 4 :], 32, 1)[:, :k]


def multiply(t, name, sums, factors, shape, start="zero", bias=None, partner=None, is_vector=False):
    """Issues a product. The parts of the factors' fractals outside the shape hold values too, which must not count."""
    (m, k, n), width, partner = shape, per_block(factors), partner or factors
    rows, depth, columns = round_up(m, 16), round_up(k, width), round_up(n, 16)
    left, right = exact(t, factors, (rows, depth)), exact(t, partner, (depth, columns))
    t.blank("L0A", "u8", 1)
    a = t.holding("L0A", factors, left[0] if is_vector else strips_of(left, width))
    b = t.holding("L0B", partner, right_fractals(right, width))
    if name == "mad_mx":
        left = left[:, :k] * scales_of(t, "ca", a, rows, k, is_vector)
        right = right[:k] * scales_of(t, "cb", b, columns, k).T
    c = t.holding("L0C", sums, exact(t, sums, rows * columns))
    whole = strip_offsets(rows, columns, 16 * rows)
    to = whole[:m, :n]
    dst = c.cast(sums, offset=128 << 32 if start == "bias" else 0)
    t.run(name, dst, a, b, m, k, n, 0, not is_vector, start == "bias", start == "zero")
    c[to] = left[:m, :k] @ right[:k, :n] + {"zero": 0, "old": c[to], "bias": bias}[start]
    c.allow(to)
    c.ignore(np.setdiff1d(whole, to))


@trials([(*case, "ragged", "zero") for case in typed("mad", "mad_mx", arch="a5")], archs=A5)
def test_factors_of_each_type_are_multiplied(t, name, sums, factors, shape, start):
    multiply(t, name, sums, factors, SHAPES[shape], start)


@trials(product(["mad", "mad_mx"], SHAPES, ["old", "bias"]), archs=A5)
def test_a_product_of_two_kinds_of_f8_is_added_to_the_destination_or_to_a_bias(t, name, shape, start):
    bias = exact(t, "f32", 48)
    if start == "bias":
        t.prepare("copy_cbuf_to_bt", 128, t.holding("L1", "f32", bias), False, 1, 6, 0, 0)
    multiply(t, name, "f32", "f8E4M3FN", SHAPES[shape], start, bias[:35], "f8E5M2", shape == "vector")


@trials(archs=A5)
def test_scales_of_two_kinds_of_f4_lie_in_rows_of_three_fractals(t):
    multiply(t, "mad_mx", "f32", "f4E1M2x2", (32, 192, 48), partner="f4E2M1x2")


@trials([case[1:] for case in typed("copy_cbuf_to_bt", arch="a5")], archs=A5)
def test_bursts_of_a_bias_are_copied_or_widened(t, sums, dtype):
    bias, width = exact(t, sums, 160), per_block(dtype)
    t.prepare("copy_cbuf_to_bt", 128, t.holding("L1", sums, bias), False, 1, 20, 0, 0)
    to, of = 16 + grid((2, 2 * width + 6 * 8), (2 * width, 1)), grid((2, 7 * width), (2 * width, 1))
    src = t.holding("L1", dtype, exact(t, dtype, of.max() + 1))
    t.run("copy_cbuf_to_bt", t.blank("BT", sums, 200).at(48), src, dtype == "f16", 2, 2, 5, 6)
    bias[to] = src[of]
    multiply(t, "mad", sums, "i8" if sums == "i32" else "f16", (16, 32, 160), "bias", bias)


def times_identity(t, x, dtype, control, stored_as=None, scale=1):
    """Issues a product under some bits of CTRL, and returns its area."""
    width, stored_as = per_block(dtype), stored_as or dtype
    a = t.holding("L0A", dtype, strips_of(x, width))
    b = t.holding("L0B", dtype, right_fractals(scale * np.eye(x.shape[1], 16), width))
    c = t.blank("L0C", "f32", 256)
    t.run("set_ctrl", control)
    t.run("mad", c, a.cast(stored_as), b.cast(stored_as), 16, x.shape[1], 16, 0, True, False, True)
    c.allow(slice(256))
    return c


@trials(archs=A5)
def test_ctrl_rounds_f32_factors_to_10_bits_of_mantissa(t):
    x = 1 + t.random.integers(0, 1 << 13, (16, 16)) / 2**13
    times_identity(t, x, "f32", f"get_ctrl() | {1 << TF32_BIT}")[:256] = np.rint(x.ravel() * 2**10) / 2**10


@trials(archs=A5)
def test_ctrl_makes_f8_factors_hif8(t):
    x = t.numbers("hif8", (16, 32))
    times_identity(t, x, "hif8", f"get_ctrl() | {1 << HIF8_BIT}", "f8E4M3FN")[:256] = x[:, :16].ravel()


@trials(["f16", "f32"], archs=A5)
def test_saturation_makes_the_factors_and_the_result_finite(t, dtype):
    x = t.quarters((16, 16))
    x[1, 2], x[3, 4], x[5, 6] = np.inf, -np.inf, np.nan
    c = times_identity(t, x, dtype, f"sbitset0(get_ctrl(), {OVERFLOW_BIT})", scale=2)
    c[:256] = formats.rounded(2 * np.clip(np.nan_to_num(x.ravel()), *formats.limits(dtype)), "f32", saturate=True)
