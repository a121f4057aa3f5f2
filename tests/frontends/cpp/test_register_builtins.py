"""Each register builtin of C++ gives what numpy gives. The tests in tests/isa/scope cover the rows behind them.

A case is the body of one vector scope, and the bytes that it leaves at `out`. All cases are in one kernel.
"""

import re

import numpy as np
import pytest

from support.cpp import COMPILERS, run_cpp

RANDOM = np.random.default_rng(5)
# Products and sums of these are exact, even in f16.
A, B, C = (RANDOM.integers(1, 32, (3, 64)) * RANDOM.choice([-0.25, 0.25], (3, 64))).astype("f4")
S, T = RANDOM.integers(-(2**31), 2**31, (2, 64)).astype("i4")
U, W = S.view("u4"), T.view("u4")
H = RANDOM.integers(-8, 8, 128).astype("f2")
K = RANDOM.permutation(64).astype("u4")
M, N = RANDOM.random((2, 64)) < 0.6
ROOM = 768  # The bytes that each case may write.


def bits(lanes):
    """Returns the image in UB of a mask with these lanes."""
    wide = np.zeros(256, bool)
    wide[:: 256 // len(lanes)] = lanes
    return np.packbits(wide, bitorder="little")


def first(count, lanes=64):
    return bits(np.arange(lanes) < count)


def woven(even, odd):
    return np.stack([even, odd], 1).ravel()


def padded(values, lanes=64):
    return np.pad(np.atleast_1d(values), (0, lanes - np.size(values)))


def on(values):
    return np.where(M, values, np.zeros_like(values))


IMAGE = np.concatenate([each.view("u1") for each in (A, B, C, S, T, H, K, bits(M), bits(N))])
X = IMAGE[:1024].view("f4")
WIDE = U.astype("u8")

HELPERS = """
using Bytes = __ubuf__ uint8_t*;
template <class Register> __simd_callee__ void put(Bytes& out, Register& value) {
  vsts((vector_u8&)value, out, 256, NORM_B8, pset_b8(PAT_ALL), POST_UPDATE);
}
__simd_callee__ void put(Bytes& out, MaskReg value) { psts(value, (__ubuf__ uint32_t*&)out, 32, NORM, POST_UPDATE); }
template <class... Values> __simd_callee__ void give(Bytes out, Values... values) { (put(out, values), ...); }
struct Inputs {
  __simd_callee__ Inputs() {
    vlds(a, x, 0, NORM); vlds(b, x, 64, NORM); vlds(c, x, 128, NORM);
    vlds(s, (__ubuf__ int32_t*)x, 192, NORM); vlds(t, (__ubuf__ int32_t*)x, 256, NORM);
    vlds(h, (__ubuf__ half*)x, 640, NORM); vlds(k, words, 384, NORM);
    plds(m, words, 1792, NORM); plds(n, words, 1824, NORM);
    u = (vector_u32)s; w = (vector_u32&)t;
  }
  __ubuf__ float* x = (__ubuf__ float*)0;
  __ubuf__ uint32_t* words = (__ubuf__ uint32_t*)0;
  RegTensor<float> a, b, c, r, q;
  vector_s32 s, t, i; vector_u32 u, w, k, v, z; vector_f16 h, g; vector_u16 e; vector_s4x2 nibbles;
  MaskReg m, n, p, o, all = pset_b8(PAT_ALL);
  UnalignReg state;
};
"""

CASES = [
    *(
        (f"{name}(r, a, b, m, MODE_ZEROING); give(out, r);", on(function(A, B)))
        for name, function in dict(
            vadd=np.add, vsub=np.subtract, vmul=np.multiply, vdiv=np.divide, vmax=np.maximum, vmin=np.minimum
        ).items()
    ),
    *(
        (f"{name}(r, a, 2, m); give(out, r);", on(function(A, np.float32(2))))
        for name, function in dict(vadds=np.add, vmuls=np.multiply, vmaxs=np.maximum, vmins=np.minimum).items()
    ),
    *(
        (
            f"vcmp_{name}(p, a, b, m); vcmps_{name}(o, a, a0, m); give(out, p, o);",
            bits(M & f(A, B)), bits(M & f(A, A[0])),
        )
        for name, f in dict(
            eq=np.equal, ne=np.not_equal, lt=np.less, le=np.less_equal, gt=np.greater, ge=np.greater_equal
        ).items()
    ),
    ("vadd(c, a, b, m, MODE_MERGING); give(out, c);", np.where(M, A + B, C)),
    ("vand(v, u, w, m); vor(z, u, w, m); vxor(u, u, w, m); give(out, v, z, u);", on(U & W), on(U | W), on(U ^ W)),
    ("vabs(r, a, m); vneg(q, a, m); vrelu(a, a, m); give(out, r, q, a);", on(abs(A)), on(-A), on(np.maximum(A, 0))),
    ("vnot(v, u, m); vmov(r, a); vmov(c, a, m, MODE_MERGING); give(out, v, r, c);", on(~U), A, np.where(M, A, C)),
    ("vmul(a, a, a, all); vsqrt(r, a, m); give(out, r);", on(abs(A))),
    ("vbr(a, 0); vexp(r, a, m); vln(q, r, m); give(out, r, q);", M.astype("f4"), np.zeros(64, "f4")),
    ("vexpdif(r, a, a, m, PART_EVEN); vabsdif(q, a, b, m); give(out, r, q);", M.astype("f4"), on(abs(A - B))),
    ("vprelu(r, a, b, m); vlrelu(q, a, 0.5f, m); give(out, r, q);", *(on(np.where(A > 0, A, A * f)) for f in (B, 0.5))),
    ("r = c; vmula(r, a, b, m); q = c; vmadd(q, a, b, m); give(out, r, q);", on(C + A * B), on(C * A + B)),
    ("vaxpy(c, a, 0.5, m); vadds(g, h, 3, all); give(out, c, g);", on(C + A / 2), H + np.float16(3)),
    ("vshls(v, u, 3, m); vshrs(i, s, (int16_t)3, m); give(out, v, i);", on(U << 3), on(S >> 3)),
    ("vbr(i, 5); vshl(v, u, i, m); vshr(z, u, i, m); give(out, v, z);", on(U << 5), on(U >> 5)),
    ("vshrs(t, t, 20, all); vmod(i, s, t, m); vmod(v, u, w, m); give(out, i, v);", on(S % (T >> 20)), on(U % W)),
    ("vmull(v, z, u, w, all); give(out, v, z);", U * W, (WIDE * W >> np.uint64(32)).astype("u4")),
    ("vaddc(p, v, u, w, m); give(out, v, p);", on(U + W), bits(M & (WIDE + W >= 2**32))),
    ("vsubc(p, v, u, w, m); give(out, v, p);", on(U - W), bits(M & (U >= W))),
    ("vaddcs(p, v, u, w, n, m); vsubcs(p, z, u, w, n, m); give(out, v, z);", on(U + W + N), on(U - W - ~N)),
    ("vsel(r, a, b, m); vselr(q, a, k); vselrv2(c, a, k); give(out, r, q, c);", np.where(M, A, B), A[K], A[K]),
    (
        "vdup(r, 1.5, m, MODE_ZEROING); vdup(c, -2, m, MODE_MERGING); give(out, r, c);",
        on(A * 0 + 1.5), np.where(M, -2, C),
    ),
    (
        "vdup(r, a, all, POS_LOWEST, MODE_ZEROING); vdup(q, a, all, POS_HIGHEST); give(out, r, q);",
        A[[0] * 64], A[[63] * 64],
    ),
    ("vci(i, 3); vci(s, 3, DEC_ORDER); give(out, i, s);", np.arange(3, 67, dtype="i4"), np.arange(66, 2, -1, "i4")),
    # Reductions
    ("vcadd(r, a, m); vcpadd(q, a, all); give(out, r, q);", padded(on(A).sum()), padded(A[::2] + A[1::2])),
    (
        "vcmax(v, u, all); vcmin(z, u, all); give(out, v, z);",
        *(padded(np.uint32([U[at], at])) for at in (U.argmax(), U.argmin())),
    ),
    ("vcbmax(v, p, u, all); vcbmin(z, o, u, all); give(out, p, o);", bits(U == U.max()), bits(U == U.min())),
    (
        "vcgadd(r, a, all); vcgmax(q, a, all); vcgmin(c, a, all); give(out, r, q, c);",
        *(padded(fold(A.reshape(8, 8), 1)) for fold in (np.sum, np.max, np.min)),
    ),
    (
        "vbr(e, 0); dhistv2(e, (vector_u8&)u, all, Bin_N1); give(out, e);",
        np.bincount(U.view("u1"), None, 256)[128:].astype("u2"),
    ),
    (
        "vbr(e, 0); chistv2(e, (vector_u8&)u, all, Bin_N0); give(out, e);",
        np.bincount(U.view("u1")).cumsum()[:128].astype("u2"),
    ),
    # Conversions
    *(
        (
            f"vcvt(i, a, all, ROUND_{mode}, RS_ENABLE); vtrc(r, a, ROUND_{mode}, all); give(out, i, r);",
            f(A).astype("i4"), f(A),
        )
        for mode, f in dict(
            R=np.rint, F=np.floor, C=np.ceil, Z=np.trunc, A=lambda x: np.trunc(x + np.copysign(0.5, x))
        ).items()
    ),
    (
        "vcvt(r, h, all, PART_EVEN); vcvt(q, h, all, PART_ODD); give(out, r, q);",
        H[::2].astype("f4"), H[1::2].astype("f4"),
    ),
    (
        "vcvt(g, a, all, ROUND_O, RS_DISABLE, PART_EVEN); vcvt(g, b, all, RS_DISABLE, ROUND_R, PART_ODD, MODE_MERGING);"
        "give(out, g);",
        woven(A, B).astype("f2"),
    ),
    ("vcvt(v, (vector_u8&)u, all, PART_P2); give(out, v);", U >> 16 & 255),
    ("vmulscvt(g, a, 2, all, PART_ODD); give(out, g);", woven(np.zeros(64), 2 * A).astype("f2")),
    (
        "vaddreluconv(i, a, b); vmulconv(s, a, b); give(out, i, s);",
        *(np.rint(x).astype("i4") for x in (np.maximum(A + B, 0), A * B)),
    ),
    (
        "vcvt_f162s4(nibbles, h, all, ROUND_R, RS_ENABLE, PART_P1); vcvt_s42f16(g, nibbles, all, PART_P1);"
        "vcvt_s42bf16((vector_bf16&)e, nibbles, all, PART_P1); give(out, g, e);",
        H,
        (H.astype("f4").view("u4") >> 16).astype("u2"),
    ),
    (
        "vector_s16 y; vcvt(y, h, all, ROUND_R, RS_ENABLE); vcvt_s162s4(nibbles, y, all, RS_ENABLE, PART_P3);"
        "vcvt_s42s16(y, nibbles, all, PART_P3); give(out, y);",
        H.astype("i2"),
    ),
    # Rearrangements
    ("vintlv(r, q, a, b); vintlvv2(c, a, b, HIGHER); give(out, r, q, c);", woven(A, B), woven(A, B)[64:]),
    ("vdintlv(r, q, a, b); vdintlvv2(c, a, b, LOWER); give(out, r, q, c);", X[:128:2], X[1:128:2], X[:128:2]),
    ("vsqz(r, a, m, MODE_NO_STORED); vusqz(i, m); give(out, r, i);", padded(A[M]), (M.cumsum() - M).astype("i4")),
    ("vpack(e, u, HIGHER, MODE_UNKNOWN); give(out, e);", np.zeros(64, "u2"), U.astype("u2")),
    (
        "vunpack(i, (vector_s16&)s, HIGHER); vunpack(v, (vector_u16&)s, LOWER); give(out, i, v);",
        S.view("i2")[64:].astype("i4"),
        S.view("u2")[:64].astype("u4"),
    ),
    # Masks
    *(
        case
        for size, lanes in ((8, 256), (16, 128), (32, 64))
        for case in (
            (f"give(out, pset_b{size}(PAT_VL3), pge_b{size}(PAT_H));", first(3, lanes), first(lanes // 2, lanes)),
            (
                f"uint32_t rest = {lanes + 5}; p = plt_b{size}(rest, POST_UPDATE); o = plt_b{size}(rest, POST_UPDATE);"
                f"give(out, p, o, pltm_b{size}(1, {lanes + 7}));",
                *(first(count, lanes) for count in (lanes, 5, 7)),
            ),
            (
                f"pintlv_b{size}(p, o, pset_b{size}(PAT_VL2), pset_b8(PAT_ALLF)); pdintlv_b{size}(m, n, p, o);"
                f"give(out, p, m);",
                bits(padded([1, 0, 1], lanes)),
                first(2, lanes),
            ),
        )
    ),
    (
        "give(out, pset_b32(PAT_M3), pset_b32(PAT_Q), pset_b8(PAT_VL128));",
        bits(np.arange(64) % 3 == 0), first(16), first(128, 256),
    ),
    (
        "pand(p, m, n, all); por(o, m, n, all); pxor(m, m, n, all); give(out, p, o, m);",
        bits(M & N), bits(M | N), bits(M ^ N),
    ),
    ("pnot(p, m, n); psel(o, n, m, pset_b32(PAT_H)); give(out, p, o);", bits(~M & N), bits(np.r_[N[:32], M[32:]])),
    ("pmov(p, m); pmov(o, m, n); give(out, p, o);", bits(M), bits(M & N)),
    ("ppack(p, m, LOWER); punpack(o, p, LOWER); give(out, p, o);", bits(padded(M, 128)), bits(M)),
    (
        "movvp(p, u, 3); give(out, p);",
        np.packbits(np.unpackbits(U.view("u1")[24:32]).reshape(8, 8)[:, ::-1].repeat(4), bitorder="little"),
    ),
    (
        "give(out, movp_b16(), movp_b32());",
        padded(np.uint8([0x33]), 16), padded(np.uint8([3]), 16), padded(np.uint8([15, 15]), 32),
    ),
    # Loads
    (
        "vlds(r, x, 3, BRC_B32); vlds(q, x, 8, BLK); vlds(c, x, 8, E2B_B32); give(out, r, q, c);",
        A[[3] * 64], np.tile(A[8:16], 8), A[8:16].repeat(8),
    ),
    *(
        (
            f"auto from = (__ubuf__ uint{size}_t*)x; RegTensor<uint{size}_t> y[3]; vlds(y[0], from, 0, US_B{size});"
            f"vlds(y[1], from, 0, DS_B{size}); vlds(y[2], from, 1, BRC_B{size}); give(out, y[0], y[1], y[2]);",
            IMAGE[:128].view(kind).repeat(2),
            IMAGE[:512].view(kind)[::2],
            IMAGE.view(kind)[[1] * (2048 // size)],
        )
        for size, kind in ((8, "u1"), (16, "u2"))
    ),
    (
        "vlds(e, (__ubuf__ uint16_t*)x, 0, UNPK_B8); vlds(v, words, 0, UNPK_B16); give(out, e, v);",
        IMAGE[:128].astype("u2"), IMAGE[:128].view("u2").astype("u4"),
    ),
    (
        "vlds(v, words, 0, UNPK4_B8); vlds(z, words, 0, UNPK_B32); give(out, v, z);",
        IMAGE[:64].astype("u4"), A[:32].view("u4").astype("u8"),
    ),
    ("vlds(r, x, 8, NORM, POST_UPDATE); vlds(q, x, 0, NORM); give(out, r, q);", A, X[8:72]),
    (
        "vlds(r, q, x, 8, DINTLV_B32, POST_UPDATE); vlds(c, q, x, 0, DINTLV_B32); give(out, r, c, q);",
        X[:128:2], X[8:136:2], X[9:136:2],
    ),
    (
        "vsldb(r, x, 2 << 16 | 1, all, POST_UPDATE); vsldb(q, x, 2 << 16, all); give(out, r, q);",
        *(X.reshape(-1, 8)[start : start + 16 : 2] for start in (0, 1)),
    ),
    (
        "words += 448; pldi(p, words, 1, NORM); plds(o, words, 32, NORM, POST_UPDATE); plds(n, words, 0, NORM);"
        "give(out, p, o, n);",
        bits(N), bits(M), bits(N),
    ),
    ("x += 3; vldas(state, x); vldus(r, state, x, 64, POST_UPDATE); vldus(q, state, x); give(out, r, q);", X[3:131]),
    ("vgather2(r, x, k, m); vgather2_bc(q, x, k, m); give(out, r, q);", on(A[K]), on(A[K])),
    (
        "vci(i, -56, DEC_ORDER); vshls(v, (vector_u32&)i, 5, all); vgatherb(r, x, v);"
        "vgatherb(q, x, v, pset_b32(PAT_VL8)); give(out, r, q);",
        *[A.reshape(8, 8)[::-1]] * 2,
    ),
    # Stores
    ("vsts(a, to, 0, NORM_B32, m); vsts(a, to, 65, ONEPT_B32, all);", on(A), np.float32([0, A[0]])),
    (
        "vsts(u, (__ubuf__ uint32_t*)out, 0, PK_B32, all); vsts(u, (__ubuf__ uint32_t*)out, 32, PK4_B32, all);",
        U.astype("u2"), U.astype("u1"),
    ),
    ("vsts(u, out, 0, PK_B16, all); vsts(u, out, 128, PK_B64, all);", U.view("u1")[::2], U[::2]),
    ("vsts(a, b, to, 0, INTLV_B32, all);", woven(A, B)),
    (
        "vsstb(a, to, 2 << 16 | 1, all, POST_UPDATE); vsstb(b, to, 2 << 16, all);",
        woven(A.reshape(8, 8), B.reshape(8, 8)),
    ),
    ("vscatter(a, to, k, all);", A[K.argsort()]),
    (
        "psti(m, (__ubuf__ uint32_t*)out, 1, NORM); psts(n, (__ubuf__ uint32_t*)out, 0, PK);",
        bits(padded(N, 128)), bits(M),
    ),
    (
        "for (auto* start : {to + 1, to + 20}) { vstus(state, 9, a, start, POST_UPDATE); vstus(state, 2, b, start);"
        "vstas(state, start, 2); }",
        padded(np.r_[np.float32(0), A[:9], B[:2]], 19),
        np.r_[np.float32(0), A[:9], B[:2]],
    ),
    (
        "sprclr(SPR_AR); vsqz(r, a, m, MODE_STORED); vstur(state, r, to, POST_UPDATE); vstar(state, to);"
        "sprsts(SPR_AR, (__ubuf__ uint32_t*)out, 256); sprsti(SPR_AR, (__ubuf__ uint32_t*)out, 65);",
        padded(A[M]),
        np.uint32([4 * M.sum()] * 2),
    ),
    (
        "auto at = (__ubuf__ uint32_t*)out; pstu(state, m, at); vstas(state, at, 0, POST_UPDATE);",
        np.packbits(M, bitorder="little"),
    ),
    # Address registers
    (
        "for (uint16_t row = 0; row < 3; ++row) for (uint16_t col = 0; col < 2; ++col) {"
        "  vld(r, x, vag_b32(8, 64), NORM); vst(r, to, vag_b8(64, 32), NORM_B32, pset_b32(PAT_VL8)); }",
        woven(A.reshape(8, 8)[:3], B.reshape(8, 8)[:3]),
    ),
    (
        "for (int j = 0; j < 2; ++j) { pld(p, words + 448, vag_b16(16), NORM);"
        "pst(p, (__ubuf__ uint32_t*)out, vag_b32(8), NORM); }",
        bits(M), bits(N),
    ),
    (
        "for (int j = 0; j < 2; ++j) { AddrReg at = vag_b32(9); vlda(state, x, at); vldus(r, state, x + 9 * j);"
        "  UnalignReg tail; vstus(tail, 3, r, to + 9 * j); vsta(tail, to + 3, at); }",
        padded(A[:3], 9),
        A[9:12],
    ),
    # Scalar code
    ("vsts(a, to, 0, NORM_B32, all); mem_bar(VST_LD); vadds(r, a, to[5], all); give(out + 256, r);", A, A + A[5]),
    ("to[0] = 7; mem_bar(ST_VLD); vlds(r, to, 0, BRC_B32); give(out + 256, r);", padded(np.float32(7)), A * 0 + 7),
]


def source_of(cases):
    size = len(IMAGE) + ROOM * len(cases)
    lines = [HELPERS, "#include <initializer_list>", f"constexpr float a0 = {A[0]};"]
    for number, (body, *_) in enumerate(cases):
        lines.append(
            f"struct Case{number} : Inputs {{ __simd_callee__ void run(Bytes out) {{ "
            f"auto to = (__ubuf__ float*)out; {body} }} }};"
        )
    lines.append("template <class Case> __simd_vf__ void run(Bytes out) { Case().run(out); }")
    lines.append("__global__ AICORE void kernel(__gm__ uint8_t* ub) {")
    lines.append(f"Vec<uint8_t, 1, {size}> tile; load(tile, 0, ub); set_vector_mask(1, 5);")
    lines += [f"asc_vf_call<run<Case{i}>>(tile.data() + {len(IMAGE) + ROOM * i});" for i in range(len(cases))]
    return "\n".join([*lines, "set_vector_mask(-1, -1); store(ub, tile); }"])


@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_builtin_matches_numpy(shell, monkeypatch, compiler):
    monkeypatch.setenv("PTOSIM_CXX", compiler)
    before = np.pad(IMAGE, (0, ROOM * len(CASES)))
    result = run_cpp(shell, source_of(CASES), "--arch", "a5", "--strict", ub=before)
    assert result.findings == [], result.message
    np.testing.assert_array_equal(result["ub"][: len(IMAGE)], IMAGE)
    wrong = []
    for (body, *parts), got in zip(CASES, result["ub"][len(IMAGE) :].reshape(-1, ROOM)):
        expected = np.concatenate([np.ascontiguousarray(part).ravel().view("u1") for part in parts])
        if not np.array_equal(got, padded(expected, ROOM)):
            wrong.append(body)
    assert wrong == []


def test_each_builtin_has_a_case(shell):
    spelled = " ".join(re.findall(r"In C\+\+: (.*)", shell.run("ops --markdown").stdout))
    names = set(re.findall(r"(\w+)\(", spelled))
    assert len(names) > 100
    assert names - set(re.findall(r"(\w+)\(", source_of(CASES))) == set()
