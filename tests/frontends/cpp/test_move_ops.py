"""These tests check the loads, stores, moves and products whose forms only C++ has, or has in its own way."""

import numpy as np
import pytest

from support.cpp import run_cpp

RANDOM = np.random.default_rng(1)
FP4 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0, -0.5, -1, -1.5, -2, -3, -4, -6])

HELPERS = """
#define STEP(...) __VA_ARGS__; pipe_barrier(PIPE_ALL)
template <TileType Where, class T, int R, int C, int VR = R, int VC = C>
using Nz = Tile<Where, T, R, C, BLayout::ColMajor, VR, VC, SLayout::RowMajor>;
template <class T, int R, int C, int VR = R, int VC = C> using L1 = Nz<TileType::Mat, T, R, C, VR, VC>;
template <class Factor, class T> AICORE void into_l0(Factor& factor, __gm__ T* from) {
  L1<T, Factor::Rows, Factor::Cols> staged;
  load(staged, 0, from); TASSIGN(factor, 0); STEP(TMOV(factor, staged));
}
template <class Acc, class T> AICORE void product(Acc& acc, __gm__ T* a, __gm__ T* b) {
  TileLeft<T, 32, 32> left; TileRight<T, 32, 32> right;
  into_l0(left, a); into_l0(right, b); TASSIGN(acc, 0); STEP(TMATMUL(acc, left, right));
}
template <int Bytes> AICORE void dump(__gm__ uint8_t* to, int address) {
  Vec<uint8_t, 1, Bytes> bytes; TASSIGN(bytes, address); store(to, bytes);
}
"""


def run(shell, arch, parameters, body, **arrays):
    source = f'{HELPERS}extern "C" __global__ AICORE void k({parameters}) {{\n{body}\n}}\n'
    return run_cpp(shell, source, "--arch", arch, **arrays)


def mixed(cube, vector):
    """The first vector core runs its part once the cube core has run the other."""
    return f"""
#ifdef __DAV_CUBE__
      {cube}
      pipe_barrier(PIPE_ALL); set_intra_block(PIPE_FIX, 0);
#endif
#ifdef __DAV_VEC__
      if (get_subblockid() != 0) return;
      STEP(wait_intra_block(PIPE_MTE3, 0));
      {vector}
#endif
"""


def whole(shape, dtype, least=-4, most=4):
    return RANDOM.integers(least, most + 1, shape).astype(dtype)


def fractals(matrix, width):
    return matrix.reshape(len(matrix), -1, width).transpose(1, 0, 2)


def packed(codes):
    return (codes[:, ::2] | codes[:, 1::2] << 4).astype("u1")


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_one_extraction_fills_two_tiles_with_fractals(shell, arch):
    src = whole((32, 64), "f2", most=900)
    body = """
      Vec<half, 32, 64> rows; load(rows, 0, src);
      Nz<TileType::Vec, half, 16, 32> first, second; TASSIGN(first, 4096); TASSIGN(second, 5120);
      STEP(TEXTRACT(first, second, rows, 1, 16, 9, 5)); dump<2048>(out, 4096);"""
    out = np.zeros((2, 2, 16, 16), "f2")
    result = run(shell, arch, "__gm__ uint8_t* out, __gm__ half* src", body, out=out, src=src)
    np.testing.assert_array_equal(result["out"], [fractals(src[1:17, 16:48], 16), fractals(src[9:25, 5:37], 16)])


def test_a5_extracts_from_fractals_and_counts_rows_of_fp4_in_bytes(shell):
    src = whole((32, 64), "u1", 0, 200)
    body = """
      Vec<uint8_t, 32, 64> bytes; load(bytes, 0, src);
      Nz<TileType::Vec, int8_t, 32, 64> all; Nz<TileType::Vec, int8_t, 16, 32, 16, 5> part;
      TASSIGN(all, 0); TASSIGN(part, 4096); STEP(TEXTRACT(part, all, 16, 32));
      Vec<float4_e2m1x2_t, 32, 64> rows; Vec<float4_e2m1x2_t, 16, 32> corner;
      TASSIGN(rows, 0); TASSIGN(corner, 4608); STEP(TEXTRACT(corner, rows, 3, 32));
      dump<1024>(out, 4096);"""
    out = np.zeros((2, 16, 32), "u1")
    result = run(shell, "a5", "__gm__ uint8_t* out, __gm__ uint8_t* src", body, out=out, src=src)
    np.testing.assert_array_equal(result["out"], [src.reshape(2, 32, 32)[1, 16:], src[3:19, 32:]])


def test_a_load_into_l1_takes_every_row_of_the_window_and_ends_blocks_with_zeros(shell):
    src = whole((16, 20), "f2", 1, 900)
    body = """
      L1<half, 16, 32, 3, 20> tile; Matrix<half, 16, 20> view(src); TASSIGN(tile, 0); STEP(TLOAD(tile, view));
      copy_cbuf_to_gm((__gm__ void*)out, (__cbuf__ void*)tile.data(), 0, 1, 32, 0, 0);"""
    result = run(shell, "a3", "__gm__ half* out, __gm__ half* src", body, out=np.ones((2, 16, 16), "f2"), src=src)
    np.testing.assert_array_equal(result["out"], fractals(np.pad(src, ((0, 0), (0, 12))), 16))


def test_raw_copies_go_round_through_every_memory_of_a3(shell):
    src = whole((4, 64), "u1", 0, 200)
    body = """
#ifdef __DAV_VEC__
      if (get_subblockid() != 0) return;
      Vec<uint8_t, 1, 256> a, b; TASSIGN(a, 0); TASSIGN(b, 256);
      STEP(copy_gm_to_ubuf(a.data(), src, 0, 4, 1, 1, 0));
      set_vector_mask(0, 0xFFFF); STEP(vector_dup((__ubuf__ uint16_t*)b.data(), 0x0707, 8, 1, 1, 1, 0));
      STEP(copy_ubuf_to_ubuf(b.data(), a.data(), 0, 4, 1, 0, 1));
      STEP(copy_ubuf_to_gm(out, b.data(), 0, 1, 8, 0, 0));
#endif
#ifdef __DAV_CUBE__
      L1<uint8_t, 16, 32> l1; TASSIGN(l1, 0);
      STEP(create_cbuf_matrix((__cbuf__ uint16_t*)l1.data(), 8 << 16 | 1, 0x0909));
      STEP(copy_gm_to_cbuf(l1.data(), src + 32, 0, 4, 1, 1, 1));
      copy_cbuf_to_gm(out + 256, l1.data(), 0, 1, 8, 0, 0);
#endif"""
    result = run(shell, "a3", "__gm__ uint8_t* out, __gm__ uint8_t* src", body, out=np.zeros((2, 4, 64), "u1"), src=src)
    halves = [np.pad(part, ((0, 0), (0, 32)), constant_values=n) for part, n in [(src[:, :32], 7), (src[:, 32:], 9)]]
    np.testing.assert_array_equal(result["out"], halves)


def test_a5_copies_bytes_and_inserts_rows_into_l1_as_they_are(shell):
    src = whole((4, 64), "u1", 0, 200)
    body = """
      Tile<TileType::Mat, int8_t, 4, 64> l1; TASSIGN(l1, 0);
      Vec<uint8_t, 1, 256> back; TASSIGN(back, 0);
#ifdef __DAV_VEC__
      if (get_subblockid() != 0) return;
      Vec<int8_t, 1, 32> part; load(part, 1024, (__gm__ int8_t*)src);
      TINSERT(l1, part, 2, 32);
      copy_ubuf_to_cbuf((__cbuf__ void*)(l1.data() + 64), (__ubuf__ void*)part.data(), 0, 1, 1, 0, 0);
      set_intra_block(PIPE_MTE3, 1);
#endif"""
    cube = """
      STEP(copy_gm_to_cbuf_align_v2(l1.data(), src, 0, 2, 64, 0, 0, 0, 0, 128, 96));
      wait_intra_block(PIPE_MTE1, 1);
      copy_cbuf_to_ubuf((__ubuf__ void*)back.data(), (__cbuf__ void*)l1.data(), 0, 1, 8, 0, 0);"""
    body += mixed(cube, "copy_ubuf_to_gm_align_v2(out, back.data(), 0, 2, 96, 0, 96, 96);")
    result = run(shell, "a5", "__gm__ uint8_t* out, __gm__ uint8_t* src", body, out=np.zeros((6, 32), "u1"), src=src)
    np.testing.assert_array_equal(result["out"], src.reshape(8, 32)[[0, 1, 0, 4, 5, 0]])


def test_the_vector_cores_of_a5_pass_over_a_load_into_l1(shell):
    src = whole((16, 16), "f2")
    body = "L1<half, 16, 16> tile; load(tile, 0, src); Vec<half, 16, 16> back; TASSIGN(back, 0);"
    body += mixed("copy_cbuf_to_ubuf(back.data(), tile.data(), 0, 1, 16, 0, 0);", "store(out, back);")
    result = run(shell, "a5", "__gm__ half* out, __gm__ half* src", body, out=np.zeros_like(src), src=src)
    np.testing.assert_array_equal(result["out"], src)


@pytest.mark.parametrize("arch, bits", [("a3", 11), ("a5", 10)])
def test_the_tf32_mode_rounds_factors(shell, arch, bits):
    steps = whole((32, 32), "f4", 0, 63) / 4
    body = """
      TileAcc<float, 32, 32> acc; TileLeft<float, 32, 32> left;
      left.SetMadTF32Mode(RoundMode::CAST_RINT); product(acc, a, b); store(out, acc);
      left.SetMadTF32Mode(RoundMode::CAST_ROUND); product(acc, a, b); store(out + 1024, acc);
      left.ResetMadMode(); product(acc, a, b); store(out + 2048, acc);"""
    arrays = {"out": np.zeros((3, 32, 32), "f4"), "a": 1 + steps / np.float32(2**bits), "b": np.eye(32, dtype="f4")}
    result = run(shell, arch, "__gm__ float* out, __gm__ float* a, __gm__ float* b", body, **arrays)
    expected = 1 + np.array([np.rint(steps), np.floor(steps + 0.5), steps]) / 2**bits
    np.testing.assert_array_equal(result["out"], expected)


@pytest.mark.parametrize("order", ["ND", "DN"])
def test_a_product_of_fp4_counts_elements_and_takes_scales_in_pairs(shell, order):
    a, b = whole((16, 128), int, 0, 15), whole((128, 64), int, 0, 15)
    sa, sb = whole((16, 4), "u1", 126, 128), whole((4, 64), "u1", 126, 128)
    body = f"""
      using F = float4_e2m1x2_t; using S = float8_e8m0_t;
      constexpr Layout A = Layout::MX_A_{order}, B = Layout::MX_B_{order};
      L1<F, 16, 128> la; L1<F, 128, 64> lb; load(la, 0, (__gm__ F*)a); load(lb, 4096, (__gm__ F*)b);
      GlobalTensor<S, TileShape2D<S, 16, 4, A>, BaseShape2D<S, 16, 4, A>, A> ga((__gm__ S*)sa);
      GlobalTensor<S, TileShape2D<S, 4, 64, B>, BaseShape2D<S, 4, 64, B>, B> gb((__gm__ S*)sb);
      Tile<TileType::Mat, S, 16, 4, BLayout::RowMajor, 16, 4, SLayout::RowMajor, 32> ma; TASSIGN(ma, 16384);
      Tile<TileType::Mat, S, 4, 64, BLayout::ColMajor, 4, 64, SLayout::ColMajor, 32> mb; TASSIGN(mb, 20480);
      STEP(TLOAD(ma, ga); TLOAD(mb, gb));
      TileLeft<F, 16, 64> left; TileRight<F, 64, 64> right; TileAcc<float, 16, 64> acc;
      TileLeftScale<S, 16, 2> ls; TileRightScale<S, 2, 64> rs;
      TASSIGN(left, 0); TASSIGN(right, 0); TASSIGN(acc, 0); TASSIGN(ls, 0); TASSIGN(rs, 0);
      STEP(TEXTRACT(left, la, 0, 64); TEXTRACT(right, lb, 64, 0); TEXTRACT(ls, ma, 0, 2); TEXTRACT(rs, mb, 2, 0));
      TMATMUL_MX(acc, left, ls, right, rs); store(out, acc);"""
    scales = (sa, fractals(sb.T, 2)) if order == "ND" else (fractals(sa, 2), sb.T)
    parameters = "__gm__ float* out, " + ", ".join(f"__gm__ uint8_t* {name}" for name in ("a", "b", "sa", "sb"))
    arrays = {"out": np.zeros((16, 64), "f4"), "a": packed(a), "b": packed(b), "sa": scales[0], "sb": scales[1]}
    left, right = FP4[a] * np.repeat(2.0 ** (sa - 127.0), 32, 1), FP4[b] * np.repeat(2.0 ** (sb - 127.0), 32, 0)
    np.testing.assert_array_equal(run(shell, "a5", parameters, body, **arrays)["out"], left[:, 64:] @ right[64:])


@pytest.mark.parametrize(
    "arch, width, views",
    [
        ("a3", 8, ["1, 4, 4, 8, 8>, Stride<1024, 256, 64, 8, 1>, Layout::NC1HWC0",
                   "1, 2, 2, 4, 8>, Stride<1024, 512, 256, 64, 8>, Layout::NDC1HWC0"]),
        ("a5", 1, ["1, 1, 32, 4, 8>, Stride<1024, 1024, 32, 8, 1>, Layout::NCHW",
                   "1, 32, 1, 4, 8>, Stride<1024, 32, 32, 8, 1>, Layout::NCDHW"]),
    ],
)  # fmt: skip
def test_an_accumulator_is_stored_as_an_image(shell, arch, width, views):
    a, b = whole((2, 32, 32), "f2")
    body = "TileAcc<float, 32, 32> acc; product(acc, a, b);" + "".join(
        f"GlobalTensor<float, Shape<{view}> v{i}(out + {1024 * i}); TSTORE(v{i}, acc);" for i, view in enumerate(views)
    )
    out = np.zeros((2, 32 // width, 32, width), "f4")
    result = run(shell, arch, "__gm__ float* out, __gm__ half* a, __gm__ half* b", body, out=out, a=a, b=b)
    np.testing.assert_array_equal(result["out"], [fractals(a @ b, width)] * 2)


def test_an_extraction_takes_the_scales_of_its_columns_and_waits_for_them(shell):
    a, b = whole((2, 32, 32), "i1", -2, 2)
    scales = whole(32, "f4", 1, 4)
    body = """
      TileAcc<int32_t, 32, 32> acc; product(acc, a, b);
      Tile<TileType::Mat, uint64_t, 1, 32> staged; load(staged, 4096, words);
      Tile<TileType::Scaling, uint64_t, 1, 32> fp; TASSIGN(fp, 0); Vec<half, 32, 16> dst; TASSIGN(dst, 0);
      TMOV(fp, staged); TEXTRACT_FP(dst, acc, fp, 0, 16);"""
    body = mixed(body, "Vec<half, 32, 16> dst; TASSIGN(dst, 0); store(out, dst);")
    parameters = "__gm__ half* out, __gm__ int8_t* a, __gm__ int8_t* b, __gm__ uint64_t* words"
    arrays = {"out": np.zeros((32, 16), "f2"), "a": a, "b": b, "words": scales.view("u4").astype("u8")}
    result = run(shell, "a5", parameters, body, **arrays)
    np.testing.assert_array_equal(result["out"], (a.astype(int) @ b * scales)[:, 16:])


def test_compact_tiles_need_only_their_valid_fractals_and_a_phase_orders_the_move_out(shell):
    a, b = whole((2, 32, 32), "f2")
    body = """
      L1<half, 32, 32> la, lb; load(la, 0, a); load(lb, 4096, b);
      TileLeftCompact<half, 256, 256, 32, 32> left; TileRightCompact<half, 256, 256, 32, 32> right;
      TileAcc<float, 32, 32> acc; Vec<float, 32, 32> dst;
      TASSIGN(left, 0); TASSIGN(right, 0); TASSIGN(acc, 0); TASSIGN(dst, 0);
      STEP(TEXTRACT(left, la); TEXTRACT(right, lb));
      TMATMUL<AccPhase::Final>(acc, left, right); TMOV<STPhase::Final>(dst, acc);"""
    body = mixed(body, "dump<4096>((__gm__ uint8_t*)out, 0);")
    parameters = "__gm__ float* out, __gm__ half* a, __gm__ half* b"
    result = run(shell, "a5", parameters, body, out=np.zeros((32, 32), "f4"), a=a, b=b)
    np.testing.assert_array_equal(result["out"], a @ b)
