"""These tests check what follows from the steps of A3's library: overlaps, footprints, inner order and the mask."""

import numpy as np
import pytest

from support.cpp import run_cpp
from support.twins import PRELUDE, Twins, check_twins

OVERLAP, RACE, LEAK, PITCH = "error operand-overlap", "error race", "error mode-leak", "error layout-mismatch"
RESET = "set_mask_norm(); set_vector_mask(-1, -1)"
PRODUCT = "L0(r, TileRight, {0}, {1}, 16, {2}, 16); L0(c, TileAcc, f32, 32, 16, 32, 16); ALL; TMATMUL(c, l, r)"

# fmt: off
OVERLAPS = {
    "shifted_up": Twins(
        "Full(a, f32, 8, 64, 1); Full(d, f32, 8, 64, [[2|0]]); TABS(d, a)", OVERLAP, "before it has read them"),
    "shifted_by_one_repeat": Twins(
        "Full(a, f32, 8, 64, 1); Full(d, f32, 8, 64, [[1.25|1]]); TABS(d, a)",
        "warning operand-overlap", "in the same instruction"),
    "remainder_in_place": Twins(
        "Full(a, f32, 1, 64, 0); Full(b, f32, 1, 64, 1); Full(d, f32, 1, 64, [[0|2]]); TFMOD(d, a, b)",
        OVERLAP, "overwrites bytes of src0"),
    "widening_in_place": Twins(
        "Full(a, [[f16|i32]], 8, 128, 0); Full(d, f32, 8, 128, 0); TCVT(d, a, RoundMode::CAST_RINT)",
        OVERLAP, "overwrites bytes of src"),
    "transpose_in_place": Twins(
        "Full(a, f32, [[8|16]], [[8|16]], 0); Full(t, f32, 16, 16, 1); TTRANS(a, a, t)", OVERLAP, "bytes of src"),
    "tmp_on_a_source": Twins(
        "Full(a, f32, 2, 64, 0); Full(d, f32, 2, 64, 1); Full(t, f32, 1, 8, [[0|2]]); TRSQRT(d, a, t)",
        OVERLAP, "as the library writes tmp"),
    "tmp_on_the_result": Twins(
        "Full(a, i32, 2, 64, 0); Cols(d, i32, 8, 1, 2, 1, 1); Full(t, i32, 1, 8, [[1|2]]); TROWSUM(d, a, t)",
        OVERLAP, "as the library writes"),
    "mask_on_the_next_row": Twins(
        "Full(a, f32, 4, 32, 0); Rows(d, u8, 4, 32, 4, 4, [[0.125|0]]); TCMPS(d, a, 0.f, CmpMode::LT)",
        OVERLAP, "before it has read them"),
    "table_with_a_large_type": Twins(
        "Rows(a, f32, 16, 64, [[16|1]], 64, 0); Full(d, f32, 1, 64, 1); Full(i, i32, 1, 64, 4); TEXPANDS(i, 0); ALL; "
        "TGATHER(d, a, i, i)", OVERLAP, "bytes of src"),
    "result_in_the_gaps_of_another": Twins(
        "Rows(d, f32, 2, 16, 2, 8, [[1.09375|2]]); Rows(i, i32, 2, 16, 2, 8, 1); Rows(a, f32, 2, 16, 2, 8, 3); "
        "Rows(j, i32, 2, 16, 2, 8, 4); AnyRows(b, f32, 2, 16, 2, 0, 5); AnyRows(k, i32, 2, 16, 2, 0, 6); "
        "TPARTARGMIN(d, a, b, i, j, k)", OVERLAP, "after they have got their result"),
    "tile_in_the_hidden_scratch": Twins(
        "Full(a, f32, 8, 64, [[184|176]]); Cols(b, f32, 8, 1, 8, 1, 0); TROWEXPANDMUL(a, a, b)",
        OVERLAP, "its scratch at the end of UB"),
}
FOOTPRINTS = {
    "harmless_overrun": Twins(
        "Full(d, i32, 1, 64, 0); Full(t, f32, 1, [[192|640]], 1); TCI<decltype(d), decltype(t), i32, 0>(d, 0, t)",
        "warning tile-overrun", "up to 1792 bytes past the end"),
    "overrun_into_a_tile": Twins(
        "Full(a, f32, 8, 128, 0); Cols(d, f32, 8, 1, 8, 1, 4); Full(t, f32, [[2|8]], 64, 5); "
        "Full(b, f32, 8, 8, [[5.5|7]]); TROWMAX(d, a, t); ALL; TABS(b, b)", "error tile-overrun", "past the end"),
    "part_of_tmp": Twins(
        "Full(a, f32, 2, 64, 0); Full(t, f32, 2, 64, 1); Full(b, f32, 1, 8, [[1|1.125]]); View(g, f32, 1, 8, 8); "
        "TLOAD(b, g); TRSQRT(a, a, t)", RACE, "write-after-write"),
    "pad_in_place": Twins(
        "Rows(a, f32, 4, 16, 2, 16, 0); Padded(d, f32, 4, 16, 4, 16, 0); Full(row, f32, 1, 16, [[0.125|0]]); "
        "View(g, f32, 1, 16, 16); TLOAD(row, g); TFILLPAD_INPLACE(d, a)", RACE, "TFILLPAD_INPLACE"),
    "rewritten_source": Twins(
        "Full(a, [[i32|f32]], 1, 64, 0); Full(b, [[i32|f32]], 1, 64, 1); Full(d, [[i32|f32]], 1, 64, 2); "
        "Full(t, [[i32|f32]], 2, 64, 3); View(g, [[i32|f32]], 1, 64, 64); TSTORE(g, a); TREM(d, a, b, t)",
        RACE, "write-after-read"),
    "rest_of_a_block": Twins(
        "Rows(a, f32, 1, 16, 1, [[9|8]], 0); Rows(d, f32, 1, 16, 1, [[9|8]], 1); TMOV(d, a); "
        "*(__ubuf__ f32*)(1024 + 60) = 1", RACE, "TMOV"),
    "packed_prefetch": Twins(
        "Full(a, f32, 4, 64, 0); Full(b, f32, 1, 8, [[0.03125|0.0625]]); View(g, f32, 2, 5, 64); TABS(b, b); "
        "TPREFETCH(a, g)", RACE, "TPREFETCH"),
    "fractals_of_more_columns": Twins(
        "Nz(a, Mat, f16, 16, 16, 16, 16, 0); View(g, f16, 16, [[17|16]], 32); TLOAD(a, g)",
        "warning tile-overrun", "512 bytes past"),
    "vector_of_the_view": Twins(
        "Tile<TileType::Mat, f16, 1, 64, BY_ROWS, 1, 16> a; AT(a, 0); View(g, f16, 1, [[32|16]], 64); "
        "Tile<TileType::Mat, f16, 1, 16> b; AT(b, 1. / 32); View(h, f16, 1, 16, 16); TSTORE(h, b); "
        "TASSIGN(g, (__gm__ f16*)gm + 64); TLOAD(a, g)", RACE, "on L1 bytes"),
    "load_of_more_rows": Twins(
        "Full(a, f32, 2, 8, 0); View(g, f32, [[4|2]], 8, 8); TLOAD(a, g)", "warning tile-overrun", "64 bytes past"),
}
INNER_ORDER = {
    "flag_to_the_scalar_unit": Twins(
        "Full(x, f32, 1, 8, 0); Full(a, f32, 2, 8, 1); Full(d, f32, 2, 8, 2); View(g, f32, 1, 8, 8); TABS(x, x); "
        "[[TMOV|TROWEXPAND]](d, a); TSTORE(g, x)", RACE, "TABS"),
    "barrier_inside": Twins(
        "Full(x, f32, 1, 8, 0); Full(a, f32, 2, 8, 1); Full(d, f32, 1, 8, 2); TABS(x, x); "
        "[[TCOLEXPAND(a, d)|TCOLMAX(d, a)]]; TABS(x, x)", RACE, "TABS"),
    "step_before_that_barrier": Twins(
        "Full(a, f32, 4, 8, 0); Full(row, f32, 1, 8, [[0|0.0625]]); Full(d, f32, 1, 8, 2); TABS(row, row); "
        "TCOLMAX(d, a)", RACE, "read-after-write"),
    "scatter_waits_for_its_rows": Twins(
        "Full(a, f32, 8, 8, 0); Full(i, i32, 1, 8, 1); TEXPANDS(i, 0); ALL; View(g, f32, 8, 8, 8); "
        "[[TSTORE(g, a)|MSCATTER(g, a, i)]]; a.SetValue(0, 1.f)", RACE, "write-after-read"),
    "gather_after_a_scalar_write": Twins(
        "Full(d, f32, 8, 8, 0); Full(i, i32, 1, 8, 1); TEXPANDS(i, 0); ALL; View(g, f32, 8, 8, 8); "
        "[[d.SetValue(0, 1.f)|i.SetValue(0, 1)]]; MGATHER(d, g, i)", RACE, "write-after-write"),
    "pad_of_bytes": Twins(
        "Full(x, f32, 1, 8, 2); View(g, f32, 1, 8, 8); Rows(a, [[f16|i8]], 1, 32, 1, 5, 0); "
        "Padded(d, [[f16|i8]], 1, 32, 1, 32, 0); x.SetValue(0, 1.f); TFILLPAD_INPLACE(d, a); TSTORE(g, x)",
        RACE, "read-after-write"),
    "table_of_a_long_gather": Twins(
        "Full(a, f32, 32, 64, 0); Full(d, f32, 32, 64, 8); Full(i, u32, 32, 8, 16); Full(row, f32, 1, 64, 7); "
        "TEXPANDS(i, 7168U); ALL; TEXPANDS(row, 1.f); [[|pipe_barrier(PIPE_V);]] TGATHERB(d, a, i)",
        RACE, "read-after-write"),
    "lengths_on_the_scalar_unit": Twins(
        "Full(d, f32, 1, 16, 0); Full(a, f32, 1, 16, 1); Full(n, i32, 1, 8, 2); Full(total, i32, 1, 8, 3); "
        "TEXPANDS(n, 32); ALL; TCONCAT(d, a, a, total, n, n); n.SetValue(0, [[d|total]].GetValue(0))", RACE, "TCONCAT"),
    "shift_on_the_scalar_unit": Twins(
        "Full(a, i32, 1, 8, 0); Full(d, i32, 1, 8, 1); View(g, i32, 1, 8, 8); TLOAD(a, g); "
        "[[|set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);]] TSHL(d, a, a)",
        RACE, "TSHL on PIPE_S"),
}
MASKS = {
    "left_counting": Twins(
        "Full(d, i32, 1, [[32|64]], 0); Full(t, f32, 1, 640, 1); Full(a, f32, 1, 64, 8); "
        "TCI<decltype(d), decltype(t), i32, 0>(d, 0, t); TADD(a, a, a)", LEAK, "in counter mode"),
    "left_at_the_end": Twins(
        "Full(d, i32, 1, 32, 0); Full(t, f32, 1, 640, 1); TCI<decltype(d), decltype(t), i32, 0>(d, 0, t); "
        f"[[|{RESET}]]", "warning mode-leak", "to the end of the kernel"),
    "restored_by_an_op": Twins(
        "Full(a, f32, 1, 64, 0); Full(b, f32, 1, 64, 1); set_vector_mask(0, 0xFF); [[|TEXPANDS(b, 0.f);]] "
        f"TADD(a, a, a); {RESET}", LEAK, "(0x0, 0xff)"),
    "lanes_of_an_and": Twins(
        f"Full(a, i32, 1, 128, 0); set_vector_mask(0, -1); [[TAND|TADD]](a, a, a); {RESET}", LEAK, "TAND starts"),
    "lanes_of_a_not": Twins(
        f"Full(a, i32, 16, 8, 0); set_vector_mask(0, -1); [[TNOT|TRELU]](a, a); {RESET}", LEAK, "TNOT starts"),
    "rows_that_lack_one_byte": Twins(
        f"AnyRows(a, u8, 16, 32, 16, [[31|30]], 0); set_vector_mask(0, -1); TNOT(a, a); {RESET}", LEAK, "TNOT starts"),
    "unused_lanes": Twins(
        f"Full(a, [[f16|f32]], 1, 128, 0); set_vector_mask(0, -1); TADD(a, a, a); {RESET}", LEAK, "TADD starts"),
}
PITCHES = {
    "short_k": Twins(
        "Nz(a, Mat, f16, 32, 64, 32, 64, 0); L0(l, [[TileLeft|TileLeftCompact]], f16, 32, 64, 32, 32); "
        "TEXTRACT(l, a, 0, 0); " + PRODUCT.format("f16", 32, 32), PITCH, "1024 bytes apart in L0A, but they lie 2048"),
    "k_aligned": Twins(
        "Tile<TileType::Mat, f32, 32, 16, BY_ROWS, 32, 16, SLayout::ColMajor> a; AT(a, 0); "
        "L0(l, TileLeftCompact, f32, 32, 16, 32, 8); [[|l.SetKAligned(true);]] TEXTRACT(l, a, 0, 0); "
        + PRODUCT.format("f32", 16, 8), PITCH, "512 bytes apart in L0A, but they lie 1024"),
    "short_m": Twins(
        "L0(l, TileLeft, f16, 16, 16, 16, 16); L0(r, TileRight, f16, 16, 32, 16, 32); "
        "L0(c, [[TileAcc|TileAccCompact]], f32, 32, 32, 16, 32); TMATMUL(c, l, r); ALL; View(g, f32, 16, 32, 32); "
        "TSTORE(g, c)", PITCH, "2048 bytes apart in L0C, but they lie 1024"),
    "part_of_short_sums": Twins(
        "L0(l, TileLeft, f16, 16, 16, 16, 16); L0(r, TileRight, f16, 16, 32, 16, 32); "
        "L0(c, TileAccCompact, f32, 32, 32, 16, 32); TMATMUL(c, l, r); ALL; Nz(d, Mat, f16, 16, 16, 16, 16, 0); "
        "TEXTRACT(d, c, 0, [[16|0]])", PITCH, "2048 bytes apart in L0C, but they lie 1024"),
}
# fmt: on


@pytest.mark.parametrize("table", [OVERLAPS, FOOTPRINTS, INNER_ORDER, MASKS, PITCHES], ids=lambda table: [*table][0])
def test_only_the_faulty_twin_has_a_finding(shell, table):
    check_twins(shell, table)


def run(shell, body, values):
    source = f"__global__ AICORE void k(__gm__ f32* gm) {{ {body}; }}"
    return run_cpp(shell, source, prelude=PRELUDE, gm=values)["gm"]


def test_a_result_below_its_source_is_computed_from_the_old_values(shell):
    values = np.arange(512, dtype=np.float32)
    body = """Full(d, f32, 8, 64, 0); Full(a, f32, 8, 64, 0.25); View(g, f32, 8, 64, 64);
      TLOAD(a, g); ALL; TADD(d, a, a); ALL; TSTORE(g, d)"""
    np.testing.assert_array_equal(run(shell, body, values), 2 * values)


def test_a_merge_takes_a_list_that_has_no_valid_row(shell):
    lists = np.float32([[8, 0, 6, 1, 4, 2, 2, 3], [7, 4, 5, 5, 3, 6, 1, 7]])
    body = """Full(both, f32, 2, 8, 0); View(g, f32, 2, 8, 8); TLOAD(both, g); ALL;
      Full(a, f32, 1, 8, 0); AnyRows(b, f32, 1, 8, 0, 8, 1. / 32); Full(t, f32, 1, 16, 1); Full(d, f32, 1, 16, 2);
      MrgSortExecutedNumList counts;
      TMRGSORT<decltype(d), decltype(t), decltype(a), decltype(b), false>(d, counts, t, a, b);
      ALL; View(out, f32, 1, 16, 16); TSTORE(out, d)"""
    np.testing.assert_array_equal(run(shell, body, lists).ravel(), lists.reshape(2, 4, 2).transpose(1, 0, 2).ravel())


@pytest.mark.parametrize("cols, is_spoilt", [(16, True), (32, False)])
def test_a_block_of_bytes_that_ends_behind_the_accumulator_is_garbage(shell, cols, is_spoilt):
    source = f"""__global__ AICORE void k(__gm__ i8* gm) {{
      Nz(all, Mat, i8, 32, 32, 32, 32, 0); TEXPANDS(all, (i8)0); ALL;
      L0(l, TileLeft, i8, 32, 32, 32, 32); L0(r, TileRight, i8, 32, 32, 32, 32); TMOV(l, all); TMOV(r, all); ALL;
      L0(sums, TileAcc, i32, 32, 32, 32, 32); TMATMUL(sums, l, r); ALL;
      L0(c, TileAcc, i32, 32, {cols}, 32, 16); Nz(d, Mat, i8, 32, 32, 32, 16, 0); TEXTRACT(d, c, uint64_t{{0}}, 0, 0);
      ALL; Fractals(g, i8, 1, 2, 32, 1024); TSTORE(g, all);
    }}"""
    result = run_cpp(shell, source, prelude=PRELUDE, gm=np.ones((32, 32), np.int8))
    assert [kind for kind, _ in result.findings] == ["uninitialized-read"] * is_spoilt
    assert not result["gm"][:, : 16 if is_spoilt else 32].any()


def test_a_move_into_l0_takes_a_source_that_has_no_valid_row(shell):
    values = np.arange(256, dtype=np.float32).reshape(16, 16) % 7
    body = """Nz(a, Mat, f32, 16, 16, 16, 16, 0); View(g, f32, 16, 16, 16); TLOAD(a, g); ALL;
      Tile<TileType::Mat, f32, 16, 16, BY_COLS, -1, -1, SLayout::RowMajor> none(0, 16); AT(none, 0);
      L0(l, TileLeftCompact, f32, 16, 16, 16, 16); L0(r, TileRight, f32, 16, 16, 16, 16); TMOV(l, none); TMOV(r, a);
      ALL; L0(c, TileAcc, f32, 16, 16, 16, 16); TMATMUL(c, l, r); ALL; TSTORE(g, c)"""
    np.testing.assert_array_equal(run(shell, body, values), values @ values)
