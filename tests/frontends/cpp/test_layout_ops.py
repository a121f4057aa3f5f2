"""These tests check convolution tiles, transposes, gathers, sorts and quantisation in the forms that only C++ has."""

import numpy as np
import pytest

from support.cpp import BOTH, parameters_for, run_cpp

# A view of five dimensions without gaps, and a product with the identity that brings a left operand back to GM.
HELPERS = """
template <class T, Layout L, int A, int B, int C, int D, int E>
using Dense = GlobalTensor<T, Shape<A, B, C, D, E>, Stride<B * C * D * E, C * D * E, D * E, E, 1>, L>;
template <int M, int N, class Left, class Right> AICORE void multiply(__gm__ float* to, Left& left, Right& right) {
  TileAcc<float, M, N> sum; TASSIGN(sum, 0);
  pipe_barrier(PIPE_ALL); TMATMUL(sum, left, right); store(to, sum);
}
"""


def run(shell, arch, body, kind="vector", **arrays):
    source = f'{HELPERS}extern "C" __global__ AICORE void k({parameters_for(arrays)}) {{\n{body}\n}}\n'
    return run_cpp(shell, source, "--arch", arch, "--kind", kind, **arrays)


def numbers(dtype, *shape, low=-4, high=5):
    return np.random.default_rng(sum(shape)).integers(low, high, shape).astype(dtype)


def blocked(nchw, c0):
    n, c, h, w = nchw.shape
    padded = np.pad(nchw, [(0, 0), (0, -c % c0), (0, 0), (0, 0)])
    return padded.reshape(n, -1, c0, h, w).transpose(0, 1, 3, 4, 2)


def fractal_z(nchw, c0):
    return blocked(nchw, c0).transpose(1, 2, 3, 0, 4)


def convolved(image, filters, padding):
    """With the strides 2 and 1, the dilations 1 and 2, and a margin to the left, to the right and above."""
    padded = np.pad(image[0].astype(np.float32), [(0, 0), (1, 0), (1, 1)], constant_values=padding)
    places = [padded[:, y : y + 2, x : x + 3 : 2].ravel() for y in range(0, 8, 2) for x in range(4)]
    return np.stack(places) @ filters.reshape(16, -1).T


def convolution(source, filters, setup, mode="FMATRIX_A_MANUAL", take="TMOV(right, weights)", shape="2, 2, 2, 16, 16"):
    return f"""
  ConvTile<TileType::Mat, half, 896, Layout::NC1HWC0, ConvTileShape<1, 2, 7, 4, 16>> map; TASSIGN(map, 0);
  ConvTile<TileType::Mat, half, 2048, Layout::FRACTAL_Z, ConvTileShape<{shape}>> weights; TASSIGN(weights, 4096);
  {source} from(x); {filters} stored(w);
  TLOAD(map, from); TLOAD(weights, stored); pipe_barrier(PIPE_ALL);
  const uint8_t pads[] = {{1, 1, 1, 0}};
  map.SetFmapH(7); map.SetFmapW(4); map.SetPadListArray(pads); map.SetChannelSize(32); map.SetPadValue(half(2.0f));
  map.SetFilterH(2); map.SetFilterW(2); map.SetStrideH(2); map.SetDilationW(2); map.SetDstStride(1);
  TileLeft<half, 16, 128> left; TileRight<half, 128, 16> right; TASSIGN(left, 0); TASSIGN(right, 0);
  {setup}
  TIMG2COL<decltype(left), decltype(map), SetFmatrixMode::{mode}>(left, map, 0, 0); {take};
  multiply<16, 16>(out, left, right);"""


MAP = "Dense<half, Layout::NC1HWC0, 1, 2, 7, 4, 16>"
FILTERS = "Dense<half, Layout::FRACTAL_Z, 2, 2, 2, 16, 16>"
IMAGE = numbers(np.float16, 1, 32, 7, 4)
WEIGHTS = numbers(np.float16, 16, 32, 2, 2)


def convolve(shell, arch, body, x=blocked(IMAGE, 16), w=fractal_z(WEIGHTS, 16)):
    return run(shell, arch, body, "cube", out=np.zeros((16, 16), np.float32), x=x, w=w)


@BOTH
def test_img2col_takes_the_map_from_the_registers_of_its_mode(shell, arch):
    setup = """SETFMATRIX(map); SET_IMG2COL_PADDING(map); SET_IMG2COL_RPT(map);
  map.SetFmapH(3); SETFMATRIX<decltype(map), SetFmatrixMode::FMATRIX_B_MANUAL>(map);"""
    result = convolve(shell, arch, convolution(MAP, FILTERS, setup))
    np.testing.assert_array_equal(result["out"], convolved(IMAGE, WEIGHTS, 2))


@BOTH
def test_a_factor_larger_than_l0_needs_only_its_valid_fractals(shell, arch):
    body = convolution(MAP, FILTERS, "", mode="FMATRIX_A_AUTO").replace("<half, 16, 128>", "<half, 256, 256, 16, 128>")
    np.testing.assert_array_equal(convolve(shell, arch, body)["out"], convolved(IMAGE, WEIGHTS, 2))


def test_img2col_needs_its_registers_set(shell):
    assert "SETFMATRIX" in convolve(shell, "a3", convolution(MAP, FILTERS, "")).message


@pytest.mark.parametrize("layout, order", [("NCHW", (0, 1, 2, 3)), ("NHWC", (0, 2, 3, 1))])
def test_a5_splits_and_pads_channels_as_it_loads(shell, layout, order):
    image, weights = IMAGE[:, :20], WEIGHTS[:, :20]
    stored = image.transpose(order)
    source = f"Dense<half, Layout::{layout}, 1, {', '.join(map(str, stored.shape))}>"
    filters = "Dense<half, Layout::NCHW, 1, 16, 20, 2, 2>"
    body = convolution(source, filters, "", "FMATRIX_B_AUTO", "TEXTRACT(right, weights, 0, 0)", "8, 1, 16, 16")
    np.testing.assert_array_equal(convolve(shell, "a5", body, stored, weights)["out"], convolved(image, weights, 2))


def test_a_conv_tile_is_filled(shell):
    setup = "TEXPANDS(weights, half(3.0f)); pipe_barrier(PIPE_ALL);"
    result = convolve(shell, "a3", convolution(MAP, FILTERS, setup, "FMATRIX_A_AUTO"))
    np.testing.assert_array_equal(result["out"], convolved(IMAGE, np.full_like(WEIGHTS, 3), 2))


MAPS = np.arange(3 * 16 * 2 * 4, dtype=np.float32).reshape(3, 16, 2, 4)
VOLUMES = np.arange(4 * 5 * 2 * 2 * 2, dtype=np.float32).reshape(4, 5, 2, 2, 2)
GROUPS = np.arange(2 * 4 * 2 * 8, dtype=np.float32).reshape(2, 4, 1, 1, 2, 8)
SPARE = np.array([1, 1, 1, 0]).reshape(4, 1, 1, 1, 1)
CHANGES = {
    "planes": ("a5", "NCHW", MAPS, MAPS.shape, "NC1HWC0", blocked(MAPS, 8)),
    "back": ("a3", "NC1HWC0", blocked(MAPS, 4), (3, 4, 2, 4, 4), "NCHW", MAPS),
    "filters": ("a5", "NC1HWC0", blocked(MAPS, 8), (3, 2, 2, 4, 8), "FRACTAL_Z",
                fractal_z(MAPS, 8).reshape(16, 1, 3, 8)),
    "groups": ("a3", "GNC1HWC0", GROUPS, (2, 3, 1, 1, 2, 8), "FRACTAL_Z",
               (GROUPS * SPARE).transpose(0, 2, 3, 4, 1, 5).reshape(4, 1, 4, 8)),
    "volumes": ("a3", "NCDHW", VOLUMES, VOLUMES.shape, "FRACTAL_Z_3D",
                np.pad(VOLUMES, [(0, 12), (0, 3)] + [(0, 0)] * 3).transpose(2, 3, 4, 0, 1).reshape(8, 1, 16, 8)),
}  # fmt: skip


@pytest.mark.parametrize("change", CHANGES)
def test_conv_tiles_change_their_layout(shell, change):
    arch, source, x, shape, target, expected = CHANGES[change]
    body = f"""
  Vec<float, 1, {x.size}> given; Vec<float, 1, {expected.size}> result; Vec<float, 1, 1024> tmp;
  ConvTile<TileType::Vec, float, 1024, Layout::{source}, ConvTileShape<{str(shape)[1:-1]}>> src;
  ConvTile<TileType::Vec, float, 1024, Layout::{target}, ConvTileShape<{str(expected.shape)[1:-1]}>> dst;
  load(given, 0, x); TASSIGN(src, 0); TASSIGN(dst, 4096); TASSIGN(result, 4096); TASSIGN(tmp, 8192);
  TTRANS(dst, src, tmp); store(out, result);"""
    result = run(shell, arch, body, out=np.zeros(expected.shape, np.float32), x=x)
    np.testing.assert_array_equal(result["out"], expected)


def test_interleaving_and_its_inverse(shell):
    x = numbers(np.int32, 2, 2, 8, high=99)
    body = """
  Vec<int32_t, 2, 8> a, b, c, d; Vec<int32_t, 2, 8, 2, 7> e, f; Vec<int32_t, 2, 8, 2, 4> g, h;
  load(a, 0, x); load(b, 64, x + 16); TASSIGN(c, 128); TASSIGN(d, 192);
  TASSIGN(e, 256); TASSIGN(f, 320); TASSIGN(g, 384); TASSIGN(h, 448);
  TINTERLEAVE(f, e, b, a); store(odd, f);
  TDEINTERLEAVE(h, g, a); store(halves, g); store(halves + 8, h);
  TINTERLEAVE(d, c, b, a); store(out, c); store(out + 16, d);
  TASSIGN(a, 512); TASSIGN(b, 576); TDEINTERLEAVE(b, a, d, c); store(back, a); store(back + 16, b);"""
    odd, halves = np.zeros((2, 7), np.int32), np.zeros((2, 2, 4), np.int32)
    result = run(shell, "a5", body, out=x * 0, back=x * 0, odd=odd, halves=halves, x=x)
    mixed = x.transpose(1, 2, 0).reshape(2, 16)
    np.testing.assert_array_equal(result["out"], [mixed[:, :8], mixed[:, 8:]])
    np.testing.assert_array_equal(result["odd"], mixed[:, 6:13])
    np.testing.assert_array_equal(result["halves"], [x[0, :, ::2], x[0, :, 1::2]])
    np.testing.assert_array_equal(result["back"], x)


@BOTH
def test_concatenation_gives_its_lengths(shell, arch):
    x, lengths = numbers(np.int32, 2, 8, high=99), np.int32([[12], [20]])
    body = """
  Vec<int32_t, 2, 8> a, dst; Vec<int32_t, 2, 8, 2, 1> counts, totals;
  load(a, 0, x); load(counts, 64, lengths); load(dst, 128, out); TASSIGN(totals, 192);
  TCONCAT(dst, a, a, totals, counts, counts); store(out, dst); store(lengths, totals);"""
    result = run(shell, arch, body, out=x * 0, lengths=lengths, x=x)
    np.testing.assert_array_equal(result["out"], [[*x[0, :3], *x[0, :3], 0, 0], [*x[1, :5], *x[1, :3]]])
    np.testing.assert_array_equal(result["lengths"], [[24], [32]])


def test_padding_in_l1_needs_no_pad_value(shell):
    x = numbers(np.float16, 16, 16)
    body = """
  using Part = Tile<TileType::Mat, half, 16, 16, BLayout::ColMajor, 5, 16, SLayout::RowMajor>;
  Part part; load(part, 0, x); TFILLPAD(part, part); pipe_barrier(PIPE_ALL);
  Tile<TileType::Mat, half, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor> whole; TASSIGN(whole, 0);
  TileLeft<half, 16, 16> left; TileRight<half, 16, 16> right; TASSIGN(left, 0); TASSIGN(right, 0);
  TMOV(left, whole); TMOV(right, whole); multiply<16, 16>(out, left, right);"""
    padded = np.pad(x[:5], [(0, 11), (0, 0)])
    result = run(shell, "a3", body, "cube", out=np.zeros((16, 16), np.float32), x=x)
    np.testing.assert_array_equal(result["out"], padded @ padded)


def test_a3_gathers_from_and_adds_to_a_table_of_fractals(shell):
    table = numbers(np.int16, 32, 32, high=99)
    rows, elements = np.arange(16, dtype=np.int32) * 7 % 32, numbers(np.int32, 16, 32, low=0, high=1024)
    body = """
  Dense<int16_t, Layout::NZ, 1, 2, 2, 16, 16> from(table), to(sums);
  Tile<TileType::Vec, int16_t, 16, 32, BLayout::ColMajor, 16, 32, SLayout::RowMajor> data; TASSIGN(data, 0);
  Vec<int32_t, 1, 16> by_row; Vec<int32_t, 16, 32> by_element;
  load(by_row, 1024, rows); load(by_element, 2048, elements);
  MGATHER<Coalesce::Elem>(data, from, by_element); pipe_barrier(PIPE_ALL);
  MSCATTER<Coalesce::Row, ScatterAtomicOp::Add>(to, data, by_row); pipe_barrier(PIPE_ALL);"""
    expected = table.copy()
    expected[rows] += table.ravel()[elements]
    stored = table.reshape(32, 2, 16).transpose(1, 0, 2)
    result = run(shell, "a3", body, sums=stored, table=stored, rows=rows, elements=elements)
    np.testing.assert_array_equal(result["sums"].transpose(1, 0, 2).reshape(32, 32), expected)


def test_a_vector_core_skips_the_loads_into_l1(shell):
    body = """
  Dense<half, Layout::NC1HWC0, 1, 1, 4, 4, 16> image(x); Matrix<half, 16, 16> table(x); Matrix<int32_t, 1, 16> at(rows);
  ConvTile<TileType::Mat, half, 256, Layout::NC1HWC0, ConvTileShape<1, 1, 4, 4, 16>> map; TASSIGN(map, 0);
  Tile<TileType::Mat, half, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor> data; TASSIGN(data, 512);
  Tile<TileType::Mat, half, 16, 16, BLayout::ColMajor, 5, 16, SLayout::RowMajor> part; TASSIGN(part, 1024);
  TLOAD(map, image); MGATHER<Coalesce::Row>(data, table, at);
  pipe_barrier(PIPE_ALL); TFILLPAD(part, part);"""
    assert run(shell, "a5", body, "mixed", x=numbers(np.float16, 256), rows=np.zeros(16, np.int32)).findings == []


def test_a5_gathers_and_scatters_64_bit_elements(shell):
    x, order = numbers(np.int64, 1, 8, high=2**60), np.int32([[3, 1, 7, 0, 2, 6, 5, 4]])
    body = """
  Vec<int64_t, 1, 8> a, b; Vec<int32_t, 1, 8> at, unused; Vec<int64_t, 1, 16> wide;
  load(a, 0, x); load(at, 64, order); TASSIGN(b, 128); TASSIGN(wide, 256);
  TGATHER(b, a, at, unused); store(out, b); TSCATTER(b, a, at); store(out + 8, b);
  TSCATTER<MaskPattern::P1010>(wide, a); TGATHER<decltype(b), decltype(wide), MaskPattern::P1010>(b, wide);
  store(out + 16, b);"""
    result = run(shell, "a5", body, out=np.zeros((3, 8), np.int64), x=x, order=order)
    np.testing.assert_array_equal(result["out"], [x[0, order[0]], x[0, np.argsort(order[0])], x[0]])


@pytest.mark.parametrize("arch, unit", [("a3", 1), ("a5", 4)])
def test_each_row_has_its_own_threshold(shell, arch, unit):
    x, k = numbers(np.float32, 2, 64, low=0, high=50), np.uint32([40, 45, 0, 0, 0, 0, 0, 0])
    body = """
  Vec<float, 2, 64> src; Vec<uint32_t, 1, 8> limits, found; Vec<uint32_t, 2, 64> dst; Vec<uint8_t, 2, 32> tmp;
  load(src, 0, x); load(limits, 512, k); load(found, 544, counts); load(dst, 1024, out); TASSIGN(tmp, 2048);
  Tile<TileType::Vec, uint32_t, 8, 1, BLayout::ColMajor> column; TASSIGN(column, 544);
  TGATHER<decltype(dst), decltype(src), decltype(limits), decltype(column), decltype(tmp), CmpMode::GT>(
      dst, src, limits, column, tmp, 5);
  store(out, dst); store(counts, found);"""
    result = run(shell, arch, body, out=np.zeros((2, 64), np.uint32), counts=k * 0, x=x, k=k)
    for row in range(2):
        places = np.flatnonzero(x[row] > k[row]) + 64 * row + 5
        assert result["counts"][row] == len(places) * unit
        np.testing.assert_array_equal(result["out"][row, : len(places)], places)


def test_a3_spreads_a_pattern_on_the_scalar_unit(shell):
    body = """
  Vec<float, 1, 8> src; Vec<float, 1, 16> dst; load(src, 0, x); TASSIGN(dst, 64); Matrix<float, 1, 16> to(out);
  TSCATTER<MaskPattern::P0101>(dst, src);
  set_flag(PIPE_S, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_S, PIPE_MTE3, EVENT_ID0); TSTORE(to, dst);"""
    x = numbers(np.float32, 8)
    result = run(shell, "a3", body, out=np.ones((8, 2), np.float32), x=x)
    np.testing.assert_array_equal(result["out"], np.stack([x, x * 0], 1))


def test_a_sort_needs_tmp_for_one_row_only(shell):
    x = np.random.default_rng(0).permutation(48).astype(np.float32).reshape(2, 24)
    order = np.arange(24, dtype=np.uint32)
    body = """
  Vec<float, 2, 32, 2, 24> src; Vec<uint32_t, 1, 32, 1, 24> idx; Vec<float, 2, 64, 2, 48> dst; Vec<float, 1, 32> tmp;
  load(src, 0, x); load(idx, 256, order); TASSIGN(dst, 512); TASSIGN(tmp, 1024);
  TSORT32(dst, src, idx, tmp); store(out, dst);"""
    result = run(shell, "a3", body, out=np.zeros((2, 24, 2), np.float32), x=x, order=order)
    np.testing.assert_array_equal(result["out"][..., 1].view(np.uint32), np.argsort(-x))


@BOTH
def test_a_merge_reports_what_it_took(shell, arch):
    x = np.float32([[9, 0, 7, 0, 2, 0, 1, 0], [8, 0, 6, 0, 5, 0, 4, 0]])
    body = """
  using List = Vec<float, 1, 64, 1, 8>;
  List a, b, dst; Vec<float, 1, 16> tmp; load(a, 0, x); load(b, 256, x + 8); TASSIGN(dst, 512); TASSIGN(tmp, 768);
  MrgSortExecutedNumList taken;
  TMRGSORT<List, decltype(tmp), List, List, true>(dst, taken, tmp, a, b); store(out, dst);
  counts[0] = taken.mrgSortList0; counts[1] = taken.mrgSortList1; counts[2] = taken.mrgSortList2;"""
    result = run(shell, arch, body, out=x[0] * 0, counts=np.ones(3, np.int32), x=x)
    np.testing.assert_array_equal(result["counts"], [2, 4, 0])
    np.testing.assert_array_equal(result["out"][::2], [9, 8, 7, 6])


def test_mx_groups_down_the_columns_leave_their_maxima(shell):
    x = numbers(np.float32, 32, 32, low=-99, high=99)
    body = """
  Vec<float, 32, 32> src; Vec<int8_t, 32, 32> dst; Vec<uint8_t, 1, 32> shared; Vec<float, 1, 32> greatest, scaling;
  load(src, 0, x); TASSIGN(dst, 4096); TASSIGN(shared, 5120); TASSIGN(greatest, 6144); TASSIGN(scaling, 7168);
  TQUANT<0, MxQuantAlg::OcpMxFp8E4M3>(dst, src, &shared, &greatest, &scaling);
  store(out, greatest); store(exponents, shared);"""
    result = run(shell, "a5", body, out=x[0] * 0, exponents=np.zeros(32, np.uint8), x=x)
    np.testing.assert_array_equal(result["out"], abs(x).max(0))
    np.testing.assert_array_equal(result["exponents"], (abs(x).max(0).view(np.uint32) >> 23) - 8)


def test_mxfp4_pads_short_groups_and_a_register_copies_the_codes(shell):
    magnitudes = np.float16([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    codes = numbers(np.uint8, 2, 16, low=0, high=8)
    codes[:, 0] = 7
    body = """
  Vec<half, 2, 32, 2, 16> src; Vec<float4_e2m1x2_t, 1, 32> dst; Vec<uint8_t, 1, 32> shared; Vec<half, 1, 16> a, b;
  Vec<uint8_t, 1, 32, 1, 16> row;
  load(src, 0, x); TASSIGN(dst, 128); TASSIGN(shared, 160); TASSIGN(a, 192); TASSIGN(b, 224); TASSIGN(row, 256);
  TQUANT<QuantType::MXFP4_E2M1>(dst, src, &shared, &a, &b);
  RegTensor<uint8_t> lanes; UnalignReg state; uint32_t count = 16;
  __ubuf__ uint8_t* second = (__ubuf__ uint8_t*)dst.data() + 16;
  __VEC_SCOPE__ {
    vldas(state, second); vldus(lanes, state, second);
    vsts(lanes, row.data(), 0, NORM_B8, CreatePredicate<uint8_t>(count));
  }
  store(out, row);"""
    result = run(shell, "a5", body, out=np.ones(16, np.uint8), x=magnitudes[codes])
    np.testing.assert_array_equal(result["out"], [*(codes[1, ::2] | codes[1, 1::2] << 4), *[0] * 8])


def test_a_gather_takes_the_time_of_its_result_whatever_the_size_of_its_source(shell):
    def cycles(rows):
        body = f"""
  Vec<float, 1, 64> first, dst; Vec<int32_t, 1, 64> indices, tmp; load(first, 1024, x); load(indices, 256, at);
  Vec<float, {rows}, 64> table; TASSIGN(table, 1024); TASSIGN(dst, 0);
  TGATHER(dst, table, indices, tmp); store(x, dst);"""
        return run(shell, "a5", body, x=numbers(np.float32, 64), at=np.arange(64, dtype=np.int32)).report["cycles"]

    assert cycles(128) == cycles(1)
