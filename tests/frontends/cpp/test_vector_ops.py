"""These tests check the vector ops, forms and element types that only C++ has."""

import numpy as np
import pytest

from support.cpp import BOTH, parameters_for, run_cpp


def run(shell, arch, body, **arrays):
    """Runs `body` as a kernel whose parameters are the arrays."""
    source = f"__global__ AICORE void k({parameters_for(arrays)}) {{\n{body}\n}}"
    return run_cpp(shell, source, "--arch", arch, **arrays)


def uniform(dtype, *shape, most=100):
    return np.random.default_rng(shape).uniform(-most, most, shape).astype(dtype)


def assert_each_equal(found, wanted):
    np.testing.assert_array_equal(found, np.array(wanted, found.dtype))


@BOTH
def test_fused_arithmetic_rounds_its_product_only_on_a3(shell, arch):
    x = uniform(np.float16, 3, 4, 16, most=10)
    # A5's library is right only if the rows of dst have gaps.
    body = """
      Vec<half, 4, 16> a, b; Vec<half, 4, 32, 4, 16> d; load(a, 0, x); load(b, 256, x + 64);
      load(d, 512, x + 128); TFUSEDMULADD(d, a, b); store(out, d);
      load(d, 512, x + 128); TFUSEDMULADDRELU(d, a, b); store(out + 64, d);
      load(d, 512, x + 128); TMULADDDST(d, a, b); store(out + 128, d);
      load(d, 512, x + 128); TAXPY(d, a, (half)3.0f); store(out + 192, d);
      TSUBRELU(d, a, b); store(out + 256, d);"""
    result = run(shell, arch, body, x=x, out=np.zeros((5, 4, 16), np.float16))
    a, b, d = x if arch == "a3" else x.astype(np.float64)
    wanted = [a * d + b, np.maximum(a * d + b, 0), a * b + d, a * 3 + d, np.maximum(a - b, 0)]
    assert_each_equal(result["out"], wanted)


@BOTH
def test_rectified_sums_in_a_narrower_type(shell, arch):
    f, i, w = uniform(np.float32, 2, 2, 32), uniform(np.int16, 2, 2, 32, most=200), uniform(np.int32, 2, 2, 32)
    body = """
      Vec<float, 2, 32> f0, f1; Vec<int16_t, 2, 32> i0, i1; Vec<int32_t, 2, 32> w0, w1, tmp;
      Vec<half, 2, 32> h; Vec<int8_t, 2, 32> b; TASSIGN(h, 4096); TASSIGN(b, 5120); TASSIGN(tmp, 6144);
      load(f0, 0, f); load(f1, 256, f + 64); TADDRELUCONV(h, f0, f1); store(halves, h);
      load(i0, 0, i); load(i1, 256, i + 64); TSUBRELUCONV(b, i0, i1); store(bytes, b);
      load(w0, 0, w); load(w1, 256, w + 64); TADDDEQRELU(h, w0, w1, 0.25f, tmp); store(halves + 64, h);"""
    outs = {"halves": np.zeros((2, 2, 32), np.float16), "bytes": np.zeros((2, 32), np.int8)}
    result = run(shell, arch, body, f=f, i=i, w=w, **outs)
    assert_each_equal(result["halves"], np.maximum([f[0] + f[1], (w[0] + w[1]) / 4], 0))
    assert_each_equal(result["bytes"], np.clip(i[0] - i[1], 0, 127))


@BOTH
def test_pair_sums_and_extremes_with_their_positions(shell, arch):
    x = uniform(np.float32, 8, 16)
    body = """
      Vec<float, 8, 16> a, d, tmp; load(a, 0, x); load(d, 1024, x); TASSIGN(tmp, 2048);
      TPAIRREDUCESUM(d, a); store(sums, d);
      Vec<float, 8, 8, 8, 1> row_value; Vec<int32_t, 8, 8, 8, 1> row_at;
      TASSIGN(row_value, 3072); TASSIGN(row_at, 4096);
      TROWARGMAX(row_value, row_at, a, tmp); store(values, row_value); store(at, row_at);
      Vec<float, 1, 16> value; Vec<int32_t, 1, 16> col_at; TASSIGN(value, 3072); TASSIGN(col_at, 4096);
      TCOLARGMIN(value, col_at, a, tmp); store(values + 8, value); store(at + 8, col_at);"""
    result = run(shell, arch, body, x=x, sums=x * 0, values=np.zeros(24, np.float32), at=np.zeros(24, np.int32))
    sums, pairs = x.copy(), x[:, ::2] + x[:, 1::2]
    if arch == "a3":
        sums[:, :8] = pairs
    else:
        sums.flat[:64] = pairs
    assert_each_equal(result["sums"], sums)
    assert_each_equal(result["values"], [*x.max(1), *x.min(0)])
    assert_each_equal(result["at"], [*x.argmax(1), *x.argmin(0)])


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_64_bit_integers(shell, dtype):
    limits = np.iinfo(dtype)
    x = np.random.default_rng(1).integers(limits.min, limits.max, (2, 2, 8), dtype)
    x[1] >>= dtype(20)
    x[0, 0, :2], x[1, 0, :2] = limits.min, [0, np.int64(-1).astype(dtype)]
    body = f"""
      using T = {np.dtype(dtype).name}_t;
      Vec<T, 2, 8> a, b, d, tmp; load(a, 0, x); load(b, 256, x + 16); TASSIGN(d, 512); TASSIGN(tmp, 768);
      TADD(d, a, b); store(out, d); TMUL(d, a, b); store(out + 16, d); TMAX(d, a, b); store(out + 32, d);
      TDIV(d, a, b); store(out + 48, d); TREM(d, a, b, tmp); store(out + 64, d); TSHR(d, a, b); store(out + 80, d);
      TSUBS(d, a, (T)0x7000000000000001); store(out + 96, d);
      Vec<T, 1, 8> least; TASSIGN(least, 512); TCOLMIN(least, a); store(row, least);
      Vec<uint8_t, 2, 32> m; TASSIGN(m, 1024); TCMP(m, a, b, CmpMode::LT); store(mask, m);"""
    outs = {"out": np.zeros((7, 2, 8), dtype), "row": np.zeros(8, dtype), "mask": np.ones((2, 32), np.uint8)}
    result = run(shell, "a5", body, x=x, **outs)
    a, b = x.astype(object)
    divide = np.frompyfunc(lambda p, q: q and abs(p) // abs(q) * (-1 if p * q < 0 else 1), 2, 1)
    rest = np.where(b == 0, 0, a - divide(a, b) * b)
    wanted = np.array([a + b, a * b, np.maximum(a, b), divide(a, b), rest, a >> (b & 63), a - 0x7000000000000001])
    assert_each_equal(result["out"].view(np.uint64), wanted % 2**64)
    assert_each_equal(result["row"], x[0].min(0))
    assert_each_equal(result["mask"], np.pad(np.packbits(x[0] < x[1], 1, "little"), ((0, 0), (0, 31))))


def test_a3_takes_more_types_than_ptoas_lets_through(shell):
    w, h = uniform(np.int32, 2, 16, most=2**30), uniform(np.float16, 2, 2, 16)
    body = """
      Vec<int32_t, 2, 16> a, d, tmp; load(a, 0, w); TASSIGN(d, 256); TASSIGN(tmp, 512);
      TXORS(d, a, 0x12345678, tmp); store(out, d); TNOT(d, a); store(out + 32, d);
      TPOWS(d, a, 2, tmp); store(out + 64, d); TDIVS(d, a, 7); store(out + 96, d); store(out + 128, a);
      Vec<half, 2, 16> p, q, r; load(p, 0, h); load(q, 256, h + 32); TASSIGN(r, 512);
      TAND(r, p, q); store(halves, r);
      Vec<uint8_t, 2, 32, 2, 2> m; Vec<uint8_t, 1, 32> bytes; TASSIGN(m, 1024); TASSIGN(bytes, 2048);
      TCMPS(m, p, q, CmpMode::GT); pipe_barrier(PIPE_V); TSEL(r, m, p, q, bytes); store(halves + 32, r);"""
    result = run(shell, "a3", body, w=w, h=h, out=np.zeros((5, 2, 16), np.int32), halves=h * 0)
    assert_each_equal(result["out"], [w ^ 0x12345678, ~w, w * w, np.trunc(w / 7), w])
    bits = h.view(np.uint16)
    chosen = np.where(h[0] > h[1, 0, 0], bits[0], bits[1])
    assert_each_equal(result["halves"].view(np.uint16), [bits[0] & bits[1], chosen])


def test_a5_options_and_orders(shell):
    x, h = uniform(np.float32, 2, 8, most=1e9), uniform(np.float16, 6, 16)
    body = """
      Vec<float, 2, 8> a, d, tmp; load(a, 0, x); TASSIGN(d, 256); TASSIGN(tmp, 512);
      TFMODS<FmodSAlgorithm::HIGH_PRECISION>(d, a, 7.0f); store(out, d);
      TREMS<RemSAlgorithm::HIGH_PRECISION>(d, a, 7.0f, tmp); store(out + 16, d);
      Vec<half, 6, 16> rows; Vec<half, 1, 16> sum; load(rows, 0, h); TASSIGN(sum, 512);
      TCOLSUM(sum, rows); store(sums, sum);
      Vec<int16_t, 6, 16> cut; TASSIGN(cut, 1024); TCVT(cut, rows, RoundMode::CAST_NONE); store(whole, cut);"""
    outs = {"out": np.zeros((2, 2, 8), np.float32), "sums": h[0] * 0, "whole": np.zeros((6, 16), np.int16)}
    result = run(shell, "a5", body, x=x, h=h, **outs)
    assert_each_equal(result["out"], [np.fmod(x, 7), x % 7])
    assert_each_equal(result["sums"], h[0] + (h[1] + h[2]) + (h[3] + h[4]) + h[5])
    assert_each_equal(result["whole"], np.trunc(h))


def test_a3_columns_and_loose_scratch(shell):
    x = uniform(np.float32, 8, 8)
    body = """
      Vec<float, 8, 8> a, d; Vec<float, 1, 8> row; load(a, 0, x); load(row, 256, x); TASSIGN(d, 512);
      TROWEXPAND(d, row); store(out, d);
      Tile<TileType::Vec, float, 8, 1, BLayout::ColMajor> column; TASSIGN(column, 256);
      Tile<TileType::Vec, float, 8, 1, BLayout::ColMajor, -1, -1> tmp(8, 8); TASSIGN(tmp, 1024);
      TMULS(column, column, 2.0f); pipe_barrier(PIPE_V); TROWEXPANDADD(d, a, column, tmp); store(out + 64, d);
      TEXPANDS(column, 3.0f); pipe_barrier(PIPE_V); TROWEXPANDMUL(d, a, column); store(out + 128, d);"""
    result = run(shell, "a3", body, x=x, out=np.zeros((3, 8, 8), np.float32))
    assert_each_equal(result["out"], [np.tile(x[:1].T, 8), x + 2 * x[:1].T, x * 3])


def test_a_column_major_tile_with_gaps_is_refused(shell):
    body = """
      Tile<TileType::Vec, float, 8, 2, BLayout::ColMajor, -1, -1> t(4, 2); TASSIGN(t, 0);
      TMULS(t, t, 2.0f);"""
    assert "blayout=row_major" in run(shell, "a3", body).message


def test_a3_rows_of_int4_keep_a_byte_for_each_element(shell):
    x = np.round(uniform(np.float16, 2, 64, most=7))
    body = """
      Vec<half, 2, 64> a; Vec<int4b_t, 2, 64> d; Vec<uint8_t, 2, 64, 2, 32> bytes;
      load(a, 0, x); TASSIGN(d, 512); TASSIGN(bytes, 512); TCVT(d, a, RoundMode::CAST_RINT); store(out, bytes);"""
    codes = x.astype(int) & 15
    result = run(shell, "a3", body, x=x, out=np.zeros((2, 32), np.uint8))
    assert_each_equal(result["out"], codes[:, ::2] | codes[:, 1::2] << 4)


def test_a5_clears_the_rest_of_a_row_of_fp4(shell):
    body = """
      Vec<bfloat16_t, 1, 64, 1, 5> a; Vec<float4_e2m1x2_t, 1, 64, 1, 5> d; Vec<uint8_t, 1, 32> bytes;
      TASSIGN(a, 0); TASSIGN(d, 512); TASSIGN(bytes, 512); TEXPANDS(a, (bfloat16_t)1.0f);
      TCVT(d, a, RoundMode::CAST_RINT); store(out, bytes);"""
    assert_each_equal(run(shell, "a5", body, out=np.ones(32, np.uint8))["out"], [0x22] * 2 + [0] * 30)


def test_a3_counts_on_the_scalar_unit_without_tmp(shell):
    body = """
      Vec<int32_t, 1, 8> d; TASSIGN(d, 0); TCI<decltype(d), int32_t, 0>(d, 5);
      set_flag(PIPE_S, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_S, PIPE_MTE3, EVENT_ID0);
      Matrix<int32_t, 1, 8> view(out); TSTORE(view, d);"""
    assert_each_equal(run(shell, "a3", body, out=np.zeros(8, np.int32))["out"], np.arange(5, 13))


@pytest.mark.parametrize("name, dtype", [("float", np.float32), ("half", np.float16)])
def test_a3_counts_in_floats_without_tmp(shell, name, dtype):
    body = f"""
      Vec<{name}, 1, 16> d; TASSIGN(d, 0); TCI<decltype(d), {name}, 1>(d, ({name})2.5f);
      set_flag(PIPE_S, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_S, PIPE_MTE3, EVENT_ID0);
      Matrix<{name}, 1, 16> view(out); TSTORE(view, d);"""
    assert_each_equal(run(shell, "a3", body, out=np.zeros(16, dtype))["out"], 2.5 - np.arange(16))


def test_a_tile_keeps_its_address_when_a_new_one_is_assigned_to_it(shell):
    x = uniform(np.float32, 4, 8)
    body = """
  using Rows = Vec<float, 4, 8, DYNAMIC, 8>;
  Vec<float, 4, 8> whole; load(whole, 256, x);
  Rows part(4); TASSIGN(part, 256);
  part = Rows(2);
  TNEG(part, part); store(out, whole);"""
    assert_each_equal(run(shell, "a3", body, out=x * 0, x=x)["out"], x * [[-1], [-1], [1], [1]])


@pytest.mark.parametrize("op", ["TROWSUM", "TROWMAX", "TROWMIN"])
def test_a3_ends_a_row_reduction_in_a_barrier_but_starts_it_with_none(shell, op):
    body = f"""
  Vec<float, 8, 8> rows, tmp; Vec<float, 8, 8, 8, 1> column; load(rows, 0, x); TASSIGN(tmp, 256); TASSIGN(column, 512);
  TNEG(rows, rows);
  {op}(column, rows, tmp);
  TNEG(column, column);"""
    assert run(shell, "a3", body, x=uniform(np.float32, 8, 8)).findings == [("race", [5, 4])]


@pytest.mark.parametrize("arch, step", [("a3", 24), ("a5", 32)])
def test_a3_takes_the_gap_between_rows_from_the_tensors_shape(shell, arch, step):
    x = uniform(np.float32, 64)
    body = """
  GlobalTensor<float, Shape<1, 1, 1, 2, DYNAMIC>, Stride<64, 64, 64, 32, 1>> view(x, {16});
  Vec<float, 2, 8> tile; TASSIGN(tile, 0); TLOAD(tile, view); store(out, tile);"""
    assert_each_equal(run(shell, arch, body, out=x[:16] * 0, x=x)["out"], [*x[:8], *x[step:][:8]])


def test_a3_needs_no_gap_after_a_single_burst(shell):
    x = uniform(np.float32, 8)
    body = """
  GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<1, 1, 1, 1, 1>> view(x);
  Vec<float, 1, 8, 1, 3> tile; TASSIGN(tile, 0); TLOAD(tile, view); store(out, tile);"""
    assert_each_equal(run(shell, "a3", body, out=x[:3] * 0, x=x)["out"], x[:3])
