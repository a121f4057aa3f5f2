"""What pto-isa does not compile is refused at the user's line, and what it compiles is taken."""

import numpy as np
import pytest

from support.cpp import run_cpp
from support.twins import PRELUDE, twin

# fmt: off
CALLS = {
    "type": ("Full(a, [[u32|i32]], 1, 8, 0); TADD(a, a, a)", "TADD: src0 has the element type u32"),
    "two_types": ("Full(d, i32, 1, 8, 0); Full(a, [[f32|i32]], 1, 8, 1); TMULS(d, a, 2)", "TMULS: src is f32"),
    "layout": ("[[Cols|Rows]](a, f32, 8, 8, 8, 8, 0); TEXP(a, a)", "must have BLayout::RowMajor"),
    "no_tmp": ("Full(a, f32, 8, 8, 0); Cols(d, f32, 8, 1, 8, 1, 1); TROWSUM(d, a[[|, a]])", "without a tmp"),
    "type_of_tmp": (
        "Full(a, f16, 8, 16, 0); Cols(d, i32, 8, 1, 8, 1, 1); Full(t, [[u8|f16]], 8, 32, 2); TROWARGMAX(d, a, t)",
        "tmp is u8"),
    "unsigned_count": (
        "Full(d, [[u16|i16]], 1, 128, 0); Full(t, f32, 1, 640, 1); "
        "TCI<decltype(d), decltype(t), [[u16|i16]], 0>(d, 0, t)", "TCI: dst is u16"),
    "no_mode": ("Full(a, f32, 1, 16, 0); Full(d, f16, 1, 16, 1); TCVT(d, a[[|, RoundMode::CAST_RINT]])", "RoundMode"),
    "shapes": ("Full(a, f32, 2, 8, 0); Full(d, f32, [[4|2]], 8, 1); TMOV(d, a)", "TMOV: "),
    "only_on_hosts": ("Full(a, f32, 1, 8, 0); [[TADDC(a, a, a, a)|TADD(a, a, a)]]", "TADDC: "),
    "format": ("[[Cols|Rows]](a, f32, 8, 8, 8, 8, 0); View(g, f32, 8, 8, 8); TLOAD(a, g)", "TLOAD: dst must have"),
    "indices_in_a_column": (
        "Full(d, f32, 8, 8, 0); [[Cols(i, i32, 8, 1, 8, 1, 1)|Full(i, i32, 1, 8, 1)]]; View(g, f32, 8, 8, 8); "
        "MGATHER(d, g, i)", "MGATHER: idx must have"),
    "index_for_each_element": (
        "Full(a, f32, 2, 8, 0); Rows(i, i32, 2, 8, [[2, 8|1, 2]], 1); View(g, f32, 8, 8, 8); MSCATTER(g, a, i)",
        "valid shape 1x2"),
    "ordered_integers": (
        "Full(d, u32, 1, 8, 0); Full(a, i32, 1, 8, 1); Full(k, u32, 1, 8, 2); Cols(n, u32, 8, 1, 1, 1, 3); "
        "Full(t, u8, 1, 32, 4); TGATHER<decltype(d), decltype(a), decltype(k), decltype(n), decltype(t), "
        "CmpMode::[[GT|EQ]]>(d, a, k, n, t, 0)", "TGATHER: src is i32"),
    "floats": ("Full(a, f16, 1, 16, 0); [[TORS|TANDS]](a, a, (f16)1)", "TORS: src has the element type f16"),
    "inverted_floats": ("Full(a, [[f32|i32]], 1, 8, 0); TNOT(a, a)", "TNOT: src has the element type f32"),
    "no_rows_by_type": ("[[Rows|AnyRows]](a, f32, 1, 8, 0, 8, 0); TABS(a, a)", "states 0 valid rows"),
    "scatter_into_another_type": (
        "Full(a, [[u32|i32]], 1, 8, 0); Full(d, i32, 1, 16, 1); TSCATTER<MaskPattern::P0101>(d, a)", "src is u32"),
    "unsigned_sums": (
        "Full(a, [[u16|i16]], 8, 16, 0); Full(i, i32, 1, 8, 1); View(g, [[u16|i16]], 8, 16, 16); "
        "MSCATTER<Coalesce::Row, ScatterAtomicOp::Add>(g, a, i)", "MSCATTER: mem is u16"),
    "fractals_from_rows": (
        "[[Nz(d, Vec,|Rows(d,]] f32, 16, 8, 16, 8, 0); Full(i, i32, 1, 16, 1); View(g, f32, 8, 8, 8); MGATHER(d, g, i)",
        "MGATHER: dst must have"),
    "integer_sums_in_l1": (
        "L0(c, TileAcc, [[i32|f32]], 16, 16, 16, 16); Nz(d, Mat, [[i32|f16]], 16, 16, 16, 16, 0); TMOV(d, c)",
        "cannot become i32"),
    "dynamic_fractals": (
        "Nz(a, Vec, f16, 16, 16, 16, 16, 0); "
        "GlobalTensor<f16, Shape<1, 1, 1, [[-1|16]], 16>, Stride<256, 256, 256, 16, 1>, Layout::NZ> g(nullptr); "
        "TLOAD(a, g)", "static sizes 16 and 16"),
    "narrow_fractals": (
        "Nz(a, Mat, f16, 16, 16, 16, 16, 0); Fractals(g, f16, 1, 1, [[8|16]], 256); TSTORE(g, a)", "sizes 16 and 16"),
    "narrow_fractals_of_sums": (
        "L0(c, TileAcc, f32, 16, 16, 16, 16); Fractals(g, [[f16|f32]], 2, 1, 8, 128); TSTORE(g, c)", "sizes 16 and 16"),
    "fractals_of_a_batch": (
        "Nz(a, Mat, f16, 16, 16, 16, 16, 0); "
        "GlobalTensor<f16, Shape<1, 1, [[-1|1]], 16, 16>, Stride<256, 256, 256, 16, 1>> g(nullptr); TLOAD(a, g)",
        "static sizes 1, 1, 1"),
    "stored_words": (
        "L0(c, TileAcc, i32, 16, 16, 16, 16); View(g, [[i16|f16]], 16, 16, 16); TSTORE(g, c, uint64_t{0})",
        "cannot become i16"),
    "stored_sums": (
        "L0(c, TileAcc, i32, 16, 16, 16, 16); View(g, [[f32|f16]], 16, 16, 16); TSTORE(g, c)", "cannot become f32"),
    "unsigned_bytes_in_l1": (
        "L0(c, TileAcc, f32, 16, 32, 16, 32); Nz(d, Mat, [[u8|i8]], 16, 32, 16, 32, 0); TMOV(d, c, uint64_t{0})",
        "TMOV: dst is u8"),
    "unsigned_words_in_l1": (
        "L0(c, TileAcc, i32, 16, 16, 16, 16); Nz(d, Mat, [[u16|i16]], 16, 16, 16, 16, 0); TMOV(d, c, uint64_t{0})",
        "TMOV: dst is u16"),
    "two_parts_of_columns": (
        "Nz(d, Vec, f16, 16, 16, 16, 16, 0); Nz(e, Vec, f16, 16, 16, 16, 16, 1); "
        "[[Cols|Rows]](a, f16, 16, 32, 16, 32, 2); TEXTRACT(d, e, a, 0, 0, 0, 16)", "TEXTRACT: src must have"),
    "short_rows": ("Full(a, f32, 2, [[4|8]], 0); TABS(a, a)", "a multiple of 32 bytes"),
}
# fmt: on


def source_of(codes):
    """The calls stand in a branch that never runs."""
    branches = "".join(f"\n  if (never == 12345) {{ {code}; }}" for code in codes)
    return f"{PRELUDE}__global__ AICORE void k(__gm__ u8* gm, int never) {{{branches}\n}}\n"


@pytest.mark.parametrize("name", CALLS)
def test_a_call_that_the_library_refuses(shell, name):
    code, words = CALLS[name]
    shell.save("k.cpp", source_of([twin(code, True)]))
    (finding,) = shell.json("verify k.cpp", status=2)["kernels"][0]["findings"]
    assert words in finding["message"] and finding["locations"][0]["line"] == 2


def test_the_calls_that_it_takes(shell):
    shell.save("k.cpp", source_of(twin(code, False) for code, _ in CALLS.values()))
    shell.run("verify k.cpp", status=0)


def test_a_template_is_judged_only_where_it_is_instantiated(shell):
    source = """template <class T> AICORE void add() { Full(a, T, 1, 8, 0); if constexpr (T(-1) < 0) TADD(a, a, a); }
    __global__ AICORE void k() { add<u32>(); add<i32>(); }"""
    shell.save("k.cpp", PRELUDE + source)
    shell.run("verify k.cpp", status=0)


@pytest.mark.parametrize("kind, findings", [("f32", []), ("f16", [("invalid-ir", [4])])])
def test_a_tmp_needs_an_address_only_if_the_library_uses_it(shell, kind, findings):
    source = f"""__global__ AICORE void k(__gm__ {kind}* gm) {{
      Full(a, {kind}, 1, 16, 0); Full(d, {kind}, 1, 16, 1); Full(i, i32, 1, 16, 2); Tile<TileType::Vec, i32, 1, 16> tmp;
      View(g, {kind}, 1, 16, 16); TLOAD(a, g); TEXPANDS(i, 3); ALL;
      TGATHER(d, a, i, tmp); ALL; TSTORE(g, d);
    }}"""
    assert run_cpp(shell, source, prelude=PRELUDE, gm=np.zeros(16, np.float32)).findings == findings
