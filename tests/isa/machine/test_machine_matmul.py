"""These tests compare mad, and the bias that it can start from, with numpy."""

import numpy as np

from support import formats
from support.machine import grid, per_block, round_up
from support.machine_cube import left_fractals, right_fractals, strip_offsets
from support.machine_rows import typed
from support.machine_trials import trials

SHAPES = {"whole": (32, 64, 48), "ragged": (21, 37, 35), "vector": (1, 75, 35)}
# The type of a bias in its table, and in L1.
BIASES = [("f32", "f32"), ("i32", "i32"), ("f32", "f16")]
# These are bits of CTRL.
HF32_BIT, TIES_AWAY_BIT = 46, 47


def exact(t, dtype, shape):
    """Returns values whose sums are the same in any order."""
    if formats.is_float(dtype):
        return t.quarters(shape)
    return t.numbers(dtype, shape) if dtype == "i8" else t.random.integers(-9999, 9999, shape)


def multiply(t, sums, factors, shape, start="zero", bias=None, bias_address=0, aligns_k=False):
    """Issues a mad. The parts of the factors' fractals outside the shape hold values too, which must not count."""
    m, k, n = shape
    width = per_block(factors)
    rows, columns = round_up(m, 16), round_up(n, 16)
    left = exact(t, factors, (rows, round_up(k, 16 if aligns_k else width)))
    right = exact(t, factors, (left.shape[1], columns))
    # A single row is a plain vector.
    a = t.holding("L0A", factors, left[0] if m == 1 else left_fractals(left, width))
    b = t.holding("L0B", factors, right_fractals(right, width))
    t.blank("L0C", sums, 256)
    c = t.holding("L0C", sums, exact(t, sums, rows * columns))
    whole = strip_offsets(rows, columns, 16 * rows)
    to = whole[:m, :n]
    dst = c.cast(sums, offset=bias_address << 32)
    t.run("mad", dst, a, b, m, k, n, 0, aligns_k, start == "bias", start == "zero")
    c[to] = left[:m, :k] @ right[:k, :n] + {"zero": 0, "old": c[to], "bias": bias}[start]
    c.allow(to)
    c.ignore(np.setdiff1d(whole, to))


@trials([(*case[1:], shape, start) for case in typed("mad") for shape in SHAPES for start in ("zero", "old", "bias")])
def test_a_product_is_added_to_zero_to_the_destination_or_to_a_bias(t, sums, factors, shape, start):
    bias = exact(t, sums, 48)
    if start == "bias":
        t.prepare("copy_cbuf_to_bt", t.blank("BT", sums, 64).at(32), t.holding("L1", sums, bias), False, 1, 3, 0, 0)
    multiply(t, sums, factors, SHAPES[shape], start, bias[: SHAPES[shape][2]], 128 * (start == "bias"))


@trials([36, 44])
def test_the_rows_of_an_f32_factor_can_be_aligned_to_16(t, k):
    multiply(t, "f32", "f32", (32, k, 32), aligns_k=True)


@trials(["RINT", "ROUND"])
def test_ctrl_rounds_f32_factors_to_11_bits_of_mantissa(t, rounding):
    """The second mode takes ties away from zero, as in pto-isa's board tests."""
    x = t.random.choice([-1, 1], (16, 16)) * (1 + t.random.integers(0, 1 << 13, (16, 16)) / 2**13)
    a, b = t.holding("L0A", "f32", left_fractals(x, 8)), t.holding("L0B", "f32", right_fractals(np.eye(16), 8))
    c = t.blank("L0C", "f32", 256)
    t.run("set_ctrl", f"get_ctrl() | {1 << HF32_BIT | (rounding == 'ROUND') << TIES_AWAY_BIT}")
    t.run("mad", c, a, b, 16, 16, 16, 0, False, False, True)
    c[:256] = formats.TO_WHOLE[rounding](x.ravel() * 2**11) / 2**11


def copy_bias(t, sums, dtype, bursts, units):
    """A burst and a gap in the table count 64 bytes, and a gap in L1 counts 32. A mad then reads the whole table."""
    length, table = units * 64 // formats.size(dtype), t.blank("BT", sums, 200)
    bias = exact(t, sums, 256)
    t.prepare("copy_cbuf_to_bt", table, t.holding("L1", sums, bias), False, 1, 16, 0, 0)
    to = 32 + grid((bursts, length + 3 * 16), (length, 1))
    of = grid((bursts, length + 5 * per_block(dtype)), (length, 1))
    src = t.holding("L1", dtype, exact(t, dtype, of.max() + 1))
    t.run("copy_cbuf_to_bt", table.at(32), src, dtype != sums, bursts, units, 5, 3)
    bias[to] = src[of]
    multiply(t, sums, "i8" if sums == "i32" else "f16", (16, 32, 256), "bias", bias)


@trials(BIASES)
def test_a_bias_is_copied_or_widened(t, sums, dtype):
    copy_bias(t, sums, dtype, bursts=1, units=3)
