"""These tests check what follows from A5's library: overlaps, footprints, inner order and forms."""

import pytest

from support.twins import PRELUDE, Twins, check_twins, twin

OVERLAP, RACE, PITCH = "error operand-overlap", "error race", "error layout-mismatch"

# fmt: off
STEPS = {
    "shifted_up": Twins(
        "Full(a, f32, 8, 64, 1); Full(d, f32, 8, 64, [[1.25|1]]); TABS(d, a)", OVERLAP, "before it has read them"),
    "widening_in_place": Twins(
        "Full(a, [[f16|i32]], 8, 128, 0); Full(d, f32, 8, 128, 0); TCVT(d, a, RoundMode::CAST_RINT)",
        OVERLAP, "overwrites bytes of src"),
    "transpose_in_place": Twins(
        "Full(a, f32, 16, 16, 0); Full(d, f32, 16, 16, [[0|1]]); TTRANS(d, a, a)", OVERLAP, "bytes of src"),
    "scatter_clears_first": Twins(
        "Full(d, f32, 2, 8, 0); Full(a, f32, 1, 8, [[0.03125|1]]); Full(i, i32, 1, 8, 2); TEXPANDS(i, 0); ALL; "
        "TSCATTER(d, a, i)", OVERLAP, "bytes of src"),
    "part_of_tmp": Twins(
        "Full(a, f32, 4, 64, 0); Full(t, f32, 4, 64, 1); Full(d, f32, 1, 64, 2); Full(b, f32, 1, 8, [[1.25|1.5]]); "
        "View(g, f32, 1, 8, 8); TLOAD(b, g); TCOLSUM(d, a, t, true)", RACE, "write-after-write"),
    "lanes_behind_a_short_row": Twins(
        "Full(a, f32, 1, 8, 0); Full(d, f32, 1, 8, 1); Full(b, f32, 1, 8, [[0|0.03125]]); View(g, f32, 1, 8, 8); "
        "TLOAD(b, g); TABS(d, a)", RACE, "read-after-write"),
    "triangle_past_its_columns": Twins(
        "Full(d, f32, 1, 8, 0); TTRI<decltype(d), 0>(d, [[15|7]])", "warning tile-overrun", "32 bytes past"),
    "whole_stores_of_pairs": Twins(
        "Rows(d, int64_t, 1, [[16|64]], 1, 16, 0); Full(a, int64_t, 1, 16, 1); TADDS(d, a, 1)",
        "warning tile-overrun", "384 bytes past"),
    "short_rows_of_pairs_in_place": Twins(
        "Rows(a, int64_t, 8, [[16|64]], 2, 16, 0); TADD(a, a, a)", OVERLAP, "before it has read them"),
    "cleared_rows_of_exponents": Twins(
        "Full(b, u8, 1, 32, [[0.25|0.5]]); View(g, u8, 1, 32, 32); TSTORE(g, b); Full(a, u8, 2, 32, 0); "
        "Full(t, u8, 1, 128, 2); "
        "Tile<TileType::Vec, u8, 16, 32, BY_ROWS, 2, 32, SLayout::RowMajor, 32> d; AT(d, 1); TMOV(d, a, t)",
        RACE, "write-after-read"),
    "scales_under_the_results": Twins(
        "Full(d, float8_e4m3_t, 4, 256, 0); Full(a, f32, 4, 256, 4); Full(e, u8, 1, 32, 12); Full(m, f32, 1, 64, 13); "
        "Full(z, f32, 1, 64, [[0|14]]); TQUANT<1, MxQuantAlg::OcpMxFp8E4M3>(d, a, &e, &m, &z)",
        OVERLAP, "bytes of scaling"),
    "load_of_more_rows": Twins(
        "AnyRows(a, f32, 2, 8, 2, 8, 0); View(g, f32, [[4|2]], 8, 8); TLOAD(a, g)",
        "warning tile-overrun", "64 bytes past"),
    "division_on_the_scalar_unit": Twins(
        "Full(a, [[i32|f32]], 1, 8, 0); View(g, [[i32|f32]], 1, 8, 8); TDIVS(a, a, 2); "
        "set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); TSTORE(g, a)",
        RACE, "TDIVS on PIPE_S"),
    "short_m": Twins(
        "L0(l, TileLeft, f16, 16, 16, 16, 16); L0(r, TileRight, f16, 16, 32, 16, 32); "
        "L0(c, [[TileAcc|TileAccCompact]], f32, 32, 32, 16, 32); TMATMUL(c, l, r); ALL; View(g, f32, 16, 32, 32); "
        "TSTORE(g, c)", PITCH, "2048 bytes apart in L0C, but they lie 1024"),
}
CALLS = {
    "type": ("Full(a, [[i8|i16]], 1, 32, 0); TMUL(a, a, a)", "TMUL: src0 has the element type i8"),
    "rows_of_a_count": ("Full(d, i32, [[2|1]], 8, 0); TCI<decltype(d), i32, 0>(d, 0)", "TCI: "),
    "dynamic_indices": (
        "Full(d, f32, 8, 8, 0); [[AnyRows|Rows]](i, i32, 1, 8, 1, 8, 1); View(g, f32, 8, 8, 8); MGATHER(d, g, i)",
        "MGATHER: the type of idx"),
    "view_of_other_rows": ("Full(a, f32, 2, 8, 0); View(g, f32, [[4|2]], 8, 8); TLOAD(a, g)", "TLOAD: "),
}
# fmt: on


def test_only_the_faulty_twin_has_a_finding(shell):
    check_twins(shell, STEPS, "--arch", "a5")


@pytest.mark.parametrize("name", CALLS)
def test_a_call_that_the_library_refuses(shell, name):
    code, words = CALLS[name]
    shell.save("k.cpp", f"{PRELUDE}__global__ AICORE void k(__gm__ u8* gm) {{ {twin(code, True)}; }}")
    (finding,) = shell.json("verify k.cpp --arch a5", status=2)["kernels"][0]["findings"]
    assert words in finding["message"]


def test_the_calls_that_it_takes(shell):
    blocks = "".join(f"{{ {twin(code, False)}; }}" for code, _ in CALLS.values())
    shell.save("k.cpp", f"{PRELUDE}__global__ AICORE void k(__gm__ u8* gm) {{ {blocks} }}")
    shell.run("verify k.cpp --arch a5", status=0)
