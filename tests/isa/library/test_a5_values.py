"""Where the order of A5's register ops decides a value, the tile op gives that value."""

import numpy as np
import pytest

from support.cpp import run_cpp
from support.twins import PRELUDE


def run(shell, kind, body, values):
    """Loads the values into the tile `a`, which a view `g` covers, and returns what the body leaves in GM."""
    rows, cols = values.shape
    source = f"""__global__ AICORE void k(__gm__ {kind}* gm) {{
      Full(a, {kind}, {rows}, {cols}, 0); View(g, {kind}, {rows}, {cols}, {cols}); TLOAD(a, g); ALL; {body};
    }}"""
    return run_cpp(shell, source, "--arch", "a5", prelude=PRELUDE, gm=values)["gm"]


def test_the_greater_zero_is_the_positive_one(shell):
    zeros = np.float32([[0.0, -0.0] * 4, [-0.0, 0.0] * 4, [0] * 8, [0] * 8])
    body = """Full(x, f32, 1, 8, 0); Full(y, f32, 1, 8, 1. / 32); Full(most, f32, 1, 8, 2. / 32);
      Full(least, f32, 1, 8, 3. / 32); TMAX(most, x, y); TMIN(least, x, y); ALL; TSTORE(g, a)"""
    np.testing.assert_array_equal(np.signbit(run(shell, "f32", body, zeros)[2:]), [[False] * 8, [True] * 8])


@pytest.mark.parametrize("kind, dtype", [("f32", np.float32), ("f16", np.float16)])
def test_a_row_sum_adds_neighbours_and_then_registers(shell, kind, dtype):
    values = np.random.default_rng(1).normal(size=(16, 384)).astype(dtype)
    sums = values.reshape(16, -1, 256 // values.itemsize)
    while sums.shape[-1] > 1:
        sums = sums[..., ::2] + sums[..., 1::2]
    expected = np.zeros(16, dtype)
    for register in sums[..., 0].T:
        expected += register
    body = f"""Cols(d, {kind}, 16, 1, 16, 1, 32); TROWSUM(d, a, a); ALL;
      Full(row, {kind}, 1, 16, 32); View(out, {kind}, 1, 16, 16); TSTORE(out, row)"""
    np.testing.assert_array_equal(run(shell, kind, body, values)[0, :16], expected)


def test_a_row_product_multiplies_registers_and_then_halves(shell):
    values = np.random.default_rng(2).uniform(0.8, 1.25, (16, 256)).astype(np.float16)
    products = values[:, :128] * values[:, 128:]
    while products.shape[1] > 1:
        products = np.multiply(*np.hsplit(products, 2))
    body = """Cols(d, f16, 16, 1, 16, 1, 32); TROWPROD(d, a, a); ALL;
      Full(row, f16, 1, 16, 32); View(out, f16, 1, 16, 16); TSTORE(out, row)"""
    np.testing.assert_array_equal(run(shell, "f16", body, values)[0, :16], products[:, 0])


def test_an_argmax_passes_over_a_register_with_a_nan(shell):
    values = np.zeros((8, 128), np.float32)
    values[:, 5], values[:, 70], values[1::2, 9] = 3, 2, np.nan
    body = """Cols(d, u32, 8, 1, 8, 1, 32); TROWARGMAX(d, a, a); ALL;
      Full(row, f32, 1, 8, 32); View(out, f32, 1, 8, 8); TSTORE(out, row)"""
    np.testing.assert_array_equal(run(shell, "f32", body, values)[0, :8].view(np.uint32), [5, 70] * 4)


def test_a_left_shift_of_64_bits_extends_the_sign_of_the_low_word(shell):
    values = np.int64([[0x7FFFFFFF, 0x80000000, 0x180000001, -1] * 16])
    expected = (values << 4) | (values.astype(np.int32).astype(np.int64) << 4)
    np.testing.assert_array_equal(run(shell, "int64_t", "TSHLS(a, a, 4); ALL; TSTORE(g, a)", values), expected)


def test_only_bf16_saturates_on_its_way_to_f16(shell):
    values = np.float32([[2.0**20, -(2.0**20), np.nan, 1] * 4, [0] * 16])
    body = """Full(x, f32, 1, 16, 0); Full(b, bfloat16_t, 1, 16, 1); Full(direct, f16, 1, 16, 2. / 32);
      Full(twice, f16, 1, 16, 3. / 32); constexpr RoundMode mode = RoundMode::CAST_RINT;
      TCVT(direct, x, mode); TCVT(b, x, mode); TCVT(twice, b, mode); ALL; TSTORE(g, a)"""
    direct, twice = run(shell, "f32", body, values)[1].view(np.float16).reshape(2, 16)[:, :4]
    np.testing.assert_array_equal(direct, [np.inf, -np.inf, np.nan, 1])
    np.testing.assert_array_equal(twice, [65504, -65504, 0, 1])


def test_a_float_beyond_i32_keeps_its_low_bits(shell):
    values = np.float32([[3e9, -3e9, 2.0**32 + 512, 7] * 2])
    body = "Full(d, i32, 1, 8, 0); TCVT(d, a, RoundMode::CAST_RINT, SaturationMode::OFF); ALL; TSTORE(g, a)"
    expected = values.astype(np.int64).astype(np.int32)
    np.testing.assert_array_equal(run(shell, "f32", body, values).view(np.int32), expected)


def test_a_short_group_of_f32_is_scaled_by_its_valid_elements(shell):
    values = np.full((2, 64), 1024, np.float32)
    values[:, :5] = [[256], [512]]
    body = """Rows(x, f32, 2, 64, 2, 5, 0); Rows(d, float8_e4m3_t, 2, 64, 2, 5, 1); Rows(e, u8, 2, 32, 2, 1, 2);
      Rows(m, f32, 2, 32, 2, 1, 3); Rows(z, f32, 2, 32, 2, 1, 4);
      TQUANT<1, MxQuantAlg::OcpMxFp8E4M3>(d, x, &e, &m, &z); ALL; View(out, u8, 2, 1, 1); TSTORE(out, e)"""
    # The greatest power of two in E4M3 is 256, and the exponent 127 is a scale of 1.
    np.testing.assert_array_equal(run(shell, "f32", body, values).view(np.uint8)[0, :2], [127, 128])
