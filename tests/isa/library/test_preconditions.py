"""Each precondition of the op manual has a kernel that just breaks it, and a twin that just meets it."""

import numpy as np
import pytest

from support.cpp import run_cpp
from support.op_table import on, on_both, ops
from support.twins import PRELUDE, Twins, check_twins

BROKEN, OVERFLOW, MISALIGNED = "error precondition", "error field-overflow", "error misaligned"
MERGE = "MrgSortExecutedNumList counts; TMRGSORT<decltype(d), decltype(t), decltype(a), decltype(b), true>"

# fmt: off
ELEMENTWISE = {
    "repeats_of_a_row": Twins(
        "AnyRows(a, f32, 2, 16448, 2, [[16384|16320]], 0); TABS(a, a)", OVERFLOW, "256 repeats in 8 bits"),
    "wide_rows": Twins(
        "AnyRows(d, f32, 4, 128, 4, [[128|64]], 0); AnyRows(a, f32, 4, 2048, 4, [[128|64]], 8); TMULS(d, a, 2.f)",
        BROKEN, "at most one repeat of each row"),
    "valid_shapes": Twins(
        "AnyRows(d, f32, 4, 64, 3, 64, 0); AnyRows(a, f32, 4, 64, [[4|3]], 64, 8); TADDS(d, a, 2.f)",
        BROKEN, "does nothing at all"),
    "columns_with_gaps": Twins(
        "Tile<TileType::Vec, f32, 8, 1, BY_COLS, 8, [[-1|1]]> a[[(1)|]]; AT(a, 0); TMULS(a, a, 2.f)",
        BROKEN, "one element from row"),
    "fill_across_gaps": Twins("[[Rows|AnyRows]](a, f32, 8, 64, 5, 41, 0); TEXPANDS(a, 1.f)", BROKEN, "205 elements"),
    "negative_bytes": Twins("Nz(a, Mat, i8, 16, 32, 16, 32, 0); TEXPANDS(a, (i8)[[-2|2]])", BROKEN, "the sign"),
    "large_scalar": Twins("Full(a, i32, 1, 8, 0); TSUBS(a, a, [[16777217|16777216]])", BROKEN, "subtracts 16777216"),
    "division_in_place": Twins(
        "AnyRows(d, f32, 2, [[16|8]], 2, 8, 0); AnyRows(a, f32, 2, 8, 2, 8, 0); TDIVS(d, a, 2.f)",
        "error operand-overlap", "reads dst in place of src"),
    "xor_tmp": Twins(
        "Full(d, i16, 2, 16, 0); Full(a, i16, 2, 16, 1); AnyRows(t, i16, 2, 16, [[1|2]], 16, 2); TXOR(d, a, a, t)",
        BROKEN, "tmp's valid shape of 1x16"),
    "power_tmp": Twins(
        "Full(d, f32, 2, 16, 0); Full(a, f32, 2, 16, 1); Full(t, f32, 4, [[8|16]], 2); TPOW(d, a, a, t)",
        BROKEN, "keeps 64 bytes of each row in tmp, but steps 32"),
    "prelu_tmp": Twins(
        "Full(d, f16, 2, 512, 0); Full(a, f16, 2, 512, 2); Full(t, u8, 8, [[32|64]], 4); TPRELU(d, a, a, t)",
        BROKEN, "keeps 64 bytes"),
    "compared_columns": Twins(
        "Rows(d, u8, 8, 32, 8, 1, 0); Full(a, f32, 8, 8, 1); [[Cols|Rows]](b, f32, 8, 8, 8, 8, 2); "
        "TCMP(d, a, b, CmpMode::EQ)", BROKEN, "src1 for a row-major tile"),
    "compared_with_a_tile": Twins(
        "Rows(d, u8, 1, 32, 1, 8, 0); Full(a, f32, 1, 64, 1); TCMPS(d, a, [[a|1.f]], CmpMode::LT)",
        "warning precondition", "a flag from MTE1"),
    "mask_by_columns": Twins(
        "Full(d, f32, 32, 8, 0); [[Cols|Rows]](m, u8, 32, 32, 32, 1, 1); Full(t, u32, 1, 8, 2); TSEL(d, m, d, d, t)",
        BROKEN, "rows of the mask"),
    "comparisons_by_columns": Twins(
        "[[Cols|Rows]](m, u8, 32, 32, 9, 1, 0); Rows(a, f32, 16, 8, 9, 8, 1); TCMP(m, a, a, CmpMode::LT)",
        BROKEN, "rows of the mask"),
    "row_of_a_mask_by_columns": Twins(
        "Cols(m, u8, 32, 4, 1, [[2|1]], 0); Full(a, f32, 1, [[16|8]], 1); TCMP(m, a, a, CmpMode::LT)",
        BROKEN, "bytes of each to adjoin"),
    "descent": Twins(
        "Full(d, i32, 1, 64, 0); Full(t, f32, 1, 640, 1); TCI<decltype(d), decltype(t), i32, 1>(d, [[5|0]], t); "
        "set_mask_norm(); set_vector_mask(-1, -1)", BROKEN, "starts at -5"),
    "ragged_descent": Twins(
        "Rows(d, i16, 1, 256, 1, [[200|256]], 0); Full(t, f32, 1, 640, 1); "
        "TCI<decltype(d), decltype(t), i16, 1>(d, 0, t)", BROKEN, "leaves the others positive"),
}
ROWS_AND_COLUMNS = {
    "rows_as_repeats": Twins(
        "Full(a, f32, [[256|255]], 8, 0); Full(b, f32, 1, 8, 16); TCOLEXPANDADD(a, a, b)", OVERFLOW, "only 0 of them"),
    "no_row_to_repeat": Twins(
        "Full(d, f32, 2, 8, 0); AnyRows(a, f32, 1, 8, [[0|1]], 8, 1); TCOLEXPAND(d, a)", BROKEN, "src is empty"),
    "row_of_values": Twins(
        "[[AnyRows|Rows]](d, f32, 8, 8, 8, 8, 0); Full(a, f32, 1, 8, 1); TROWEXPAND(d, a)", BROKEN, "which has 1"),
    "blocks_of_values": Twins(
        "Full(a, f32, 2, 64, 0); Rows(b, f32, 2, [[16|8]], 2, 8, 1); TROWEXPANDMUL(a, a, b)", BROKEN, "lie 64 apart"),
    "blocks_with_tmp": Twins(
        "Full(a, f32, 2, 64, 0); Full(b, f32, 2, 8, 1); Full(t, f32, 8, 8, 2); TROWEXPANDMUL(a, a, b[[, t|]])",
        BROKEN, "takes src1 for a column"),
    "sum_tmp": Twins(
        "Cols(d, f32, 8, 1, 2, 1, 0); Full(a, f32, 2, 256, 1); Full(t, f32, 4, [[64|128]], 4); TROWSUM(d, a, t)",
        BROKEN, "keeps 512 bytes"),
    "many_halves": Twins(
        "Full(d, i32, 1, 16, 0); Full(t, f16, 1, 64, 1); Full(a, f16, [[2050|2049]], 16, 2); TCOLARGMAX(d, a, t)",
        BROKEN, "rounds those above 2,048"),
    "pairs_of_rows": Twins(
        "[[Rows|AnyRows]](d, f32, 2, 64, 2, 64, 0); Full(a, f32, 2, 64, 8); TPAIRREDUCESUM(d, a)",
        BROKEN, "four times as far apart"),
    "no_full_source": Twins(
        "Full(d, f32, 4, 8, 0); Rows(a, f32, 4, 8, [[3|4]], 8, 1); Rows(b, f32, 4, 8, 2, 8, 2); TPARTADD(d, a, b)",
        BROKEN, "neither source"),
    "wide_indices": Twins(
        "using H = Tile<TileType::Vec, f16, 1, [[128|64]]>; using I = Tile<TileType::Vec, i32, 1, [[128|64]]>; "
        "H d, a, b; I i, j, k; AT(d, 0); AT(a, 1); AT(b, 2); AT(i, 3); AT(j, 4); AT(k, 5); "
        "TPARTARGMAX(d, a, b, i, j, k)", BROKEN, "only 64 indices"),
    "quantised_shapes": Twins(
        "Rows(d, i8, 8, 32, [[4|8]], 32, 0); Full(a, f32, 8, 32, 1); Cols(s, f32, 8, 1, 8, 1, 2); "
        "Full(t, f32, 8, 32, 3); TQUANT<QuantType::INT8_SYM>(d, a, s, t)", BROKEN, "narrows dst's 4x32"),
}
REARRANGEMENTS = {
    "part_inside_a_block": Twins(
        "Full(d, f32, 2, 8, 0); Full(a, f32, 2, 32, 1); TEXTRACT(d, a, 0, [[4|8]])", MISALIGNED, "16 bytes into"),
    "part_of_columns": Twins(
        "[[Cols|Rows]](d, f32, 8, 8, 8, 8, 0); [[Cols|Rows]](a, f32, 16, 16, 16, 16, 1); TEXTRACT(d, a, 0, 0)",
        BROKEN, "no code for this layout"),
    "part_of_no_rows": Twins(
        "AnyRows(d, f32, 2, 8, [[0|2]], 8, 0); Full(a, f32, 2, 32, 1); TEXTRACT(d, a, 0, 0)",
        "warning precondition", "a copy of no bursts"),
    "moved_columns": Twins(
        "Cols(d, f32, 8, 4, [[5|8]], 4, 0); Cols(a, f32, 8, 4, [[5|8]], 4, 1); TMOV(d, a)", BROKEN, "other bytes"),
    "fractals_moved_onto_themselves": Twins(
        "Nz(a, Vec, f16, 16, 32, 5, [[20|32]], 0); TMOV(a, a)", BROKEN, "other bytes"),
    "one_column_of_fractals": Twins(
        "Nz(d, Vec, f16, 16, [[32|16]], 8, [[32|16]], 0); Nz(a, Vec, f16, 16, [[32|16]], 8, [[32|16]], 1); TMOV(d, a)",
        BROKEN, "other bytes"),
    "empty_transpose": Twins(
        "Full(d, f32, 16, 16, 0); AnyRows(a, f32, 16, 16, 16, [[0|16]], 1); Full(t, f32, 16, 16, 2); TTRANS(d, a, t)",
        "warning precondition", "a copy of no bursts"),
    "wide_transpose": Twins(
        "Rows(d, f16, 4096, 16, [[4096|16]], 1, 0); Rows(a, f16, 1, 4096, 1, [[4096|16]], 128); "
        "Full(t, f16, 16, 16, 136); TTRANS(d, a, t)", OVERFLOW, "4096 columns"),
    "joined_columns": Twins(
        "Full(d, f32, 8, 16, 0); Full(a, f32, 8, 8, 1); [[Cols|Rows]](b, f32, 8, 8, 8, 8, 2); TCONCAT(d, a, b)",
        BROKEN, "takes src1 for a row-major tile"),
    "many_padded_rows": Twins(
        "Rows(a, f32, 512, 8, [[511|510]], 5, 0); Padded(d, f32, 512, 8, 512, 8, 16); TFILLPAD(d, a)",
        OVERFLOW, "pads the last block of only"),
    "gathered_columns": Twins(
        "[[Cols|Rows]](d, f32, 8, 8, 1, 8, 0); Full(a, f32, 1, 8, 1); Full(i, i32, 1, 8, 2); Full(t, i32, 1, 8, 3); "
        "TEXPANDS(i, 0); ALL; TGATHER(d, a, i, t)", BROKEN, "gathers into other places"),
    "far_rows": Twins(
        "Rows(d, f16, 34, 16, 17, 16, 0); Rows(a, f16, 34, [[2048|1024]], 34, 16, 8); "
        "TGATHER<decltype(d), decltype(a), MaskPattern::P0101, GatherAxis::GATHER_COL>(d, a)", OVERFLOW, "row 32"),
    "rows_past_the_end_of_ub": Twins(
        "Rows(d, f32, 8, 64, 4, 64, 0); Full(a, f32, 8, 64, [[188.5|188]]); "
        "TGATHER<decltype(d), decltype(a), MaskPattern::P1010, GatherAxis::GATHER_COL>(d, a)", BROKEN, "row 15 of src"),
    "ragged_blocks": Twins(
        "Rows(d, f32, 2, 128, 2, [[72|128]], 0); Full(a, f32, 1, 8, 1); Full(i, u32, 2, 16, 2); TEXPANDS(i, 0U); ALL; "
        "TGATHERB(d, a, i)", BROKEN, "a whole repeat"),
    "scatter_of_more_rows": Twins(
        "Rows(d, f32, 4, 8, [[2|4]], 8, 0); Full(a, f32, 4, 8, 1); TSCATTER<MaskPattern::P1111>(d, a)",
        BROKEN, "valid in both"),
    "scattered_rows_of_bytes": Twins(
        "Full(d, [[i8|i16]], 4, 32, 0); Full(a, [[i8|i16]], 2, 32, 1); "
        "TSCATTER<MaskPattern::P0101, ScatterAxis::SCATTER_COL>(d, a)", BROKEN, "writes 64 of each row"),
    "short_run": Twins(
        "Full(d, f32, 1, 128, 0); Rows(a, f32, 1, 64, 1, [[40|64]], 1); Full(i, u32, 1, 64, 2); TSORT32(d, a, i)",
        BROKEN, "last 8 values"),
    "no_room_for_parts": Twins(
        "AnyRows(d, f32, 1, 16, 1, [[0|16]], 0); Full(a, f32, 1, 16, 1); Full(n, i32, 1, 8, 2); TEXPANDS(n, 32); ALL; "
        "TCONCAT(d, a, a, n, n)", BROKEN, "255 repeats for each row"),
    "lengths_in_a_column": Twins(
        "Full(d, f32, 8, 16, 0); [[Cols|Rows]](a, f32, 8, 16, 8, 16, 1); Cols(n, i32, 8, 1, 8, 1, 2); "
        "TEXPANDS(n, 32); ALL; TCONCAT(d, a, a, n, n)", BROKEN, "takes src0 for a row-major tile"),
    "lengths_under_dst": Twins(
        "Full(d, f32, 2, 16, 0); Full(a, f32, 2, 16, 1); Full(n, i32, 2, 8, [[0|2]]); TEXPANDS(n, 32); ALL; "
        "TCONCAT(d, a, a, n, n)", "error operand-overlap", "dst overlaps src0_idx"),
}
TRANSFERS = {
    "many_bursts": Twins(
        "Full(a, f32, [[4096|4095]], 8, 0); View(g, f32, [[4096|4095]], 8, 8); TSTORE(g, a)", OVERFLOW, "in 12 bits"),
    "far_stride": Twins(
        "Nz(a, Mat, f16, 16, 16, 2, 16, 0); View(g, f16, 2, 16, [[65536|65535]]); TLOAD(a, g)", OVERFLOW, "steps 0"),
    "ragged_rows_in_l1": Twins(
        "Tile<TileType::Mat, f16, 2, 32, BY_ROWS, 2, [[20|32]]> a; AT(a, 0); View(g, f16, 2, [[20|32]], 64); "
        "TLOAD(a, g)", MISALIGNED, "the last 8 bytes"),
    "skewed_columns": Twins(
        "Cols(a, f32, 16, 4, [[8|16]], 4, 0); "
        "GlobalTensor<f32, Shape<1, 1, 1, 16, 4>, Stride<1, 1, 1, 1, 16>, Layout::DN> g((__gm__ f32*)gm); TLOAD(a, g)",
        BROKEN, "skews them"),
    "skewed_fractals": Twins(
        "Nz(a, Vec, f16, 16, 32, [[2|16]], 32, 0); Fractals(g, f16, 2, 1, 16, 256); TSTORE(g, a)",
        BROKEN, "skews them"),
    "stored_fractals_of_a_short_view": Twins(
        "Nz(a, Vec, f16, 32, 16, 32, 16, 0); Fractals(g, f16, 1, [[1|2]], 16, 512); TSTORE(g, a)", BROKEN, "16 rows"),
    "loaded_fractals_of_a_short_view": Twins(
        "Nz(a, Vec, f16, 32, 16, 32, 16, 0); Fractals(g, f16, 1, [[1|2]], 16, 512); TLOAD(a, g)",
        BROKEN, "all 32 valid rows from a view of 16"),
    "pad_of_a_longer_column": Twins(
        "Tile<TileType::Vec, f32, 16, 1, BY_COLS, 5, 1, SLayout::NoneBox, 512, PadValue::Max> a; AT(a, 0); "
        "GlobalTensor<f32, Shape<1, 1, 1, [[8|5]], 1>, Stride<1, 1, 1, 1, 16>, Layout::DN> g((__gm__ f32*)gm); "
        "TLOAD(a, g)", BROKEN, "pads for the view's 8 elements"),
    "rows_of_the_view": Twins(
        "Rows(a, f32, 4, 8, 2, 8, 0); View(g, f32, [[4|2]], 8, 8); TSTORE(g, a)", "warning precondition", "all 4 rows"),
    "prefetch_of_one_row_again": Twins(
        "Full(a, f32, 2, 8, 0); View(g, f32, 2, 8, [[0|8]]); TPREFETCH(a, g)", OVERFLOW, "gap of -8 elements"),
    "indices_under_dst": Twins(
        "Full(d, f32, 8, 8, 0); Full(i, i32, 1, 8, [[0|1]]); TEXPANDS(i, 0); ALL; View(g, f32, 1, 8, 8); "
        "MGATHER(d, g, i)", "error operand-overlap", "overwrite indices"),
    "pad_of_wide_elements": Twins(
        "Padded(a, int64_t, 1, 8, 1, [[3|4]], 0); View(g, int64_t, 1, [[3|4]], 8); TLOAD(a, g)", BROKEN, "32 bits"),
}
CUBE = {
    "part_inside_a_fractal": Twins(
        "Nz(a, Mat, f16, 32, 32, 32, 32, 0); L0(l, TileLeft, f16, 16, 16, 16, 16); TEXTRACT(l, a, [[8|16]], 0)",
        MISALIGNED, "(8, 0) is no multiple"),
    "sums_inside_a_fractal": Twins(
        "L0(c, TileAcc, f32, 16, 32, 16, 32); Nz(d, Mat, f16, 16, 16, 16, 16, 0); TEXTRACT(d, c, 0, [[8|16]])",
        BROKEN, "column 8"),
    "no_rows_of_sums": Twins(
        "L0(c, TileAcc, f32, 16, 16, [[0|16]], 16); Nz(d, Mat, f16, 16, 16, 16, 16, 0); TMOV(d, c)",
        BROKEN, "moves all of its rows"),
    "fractals_of_integers": Twins(
        "L0(c, TileAcc, i32, 16, 16, 16, 16); GlobalTensor<i32, Shape<1, [[2|1]], 1, 16, [[8|16]]>, "
        "Stride<256, [[128|256]], [[128|256]], [[8|16]], 1>, Layout::NZ> g((__gm__ i32*)gm); TSTORE(g, c)",
        BROKEN, "fractals of 16 columns"),
    "sums_of_more_rows": Twins(
        "L0(c, TileAcc, f32, 16, 16, [[16|5]], 16); View(g, f32, 5, 16, 16); TSTORE(g, c)", BROKEN, "a view of 5x16"),
    "sums_of_fewer_columns": Twins(
        "L0(c, TileAcc, f32, 16, 16, 16, [[5|16]]); View(g, f32, 16, 16, 16); TSTORE(g, c)", BROKEN, "0 matrices"),
    "sums_in_two_matrices": Twins(
        "L0(c, TileAcc, f32, 16, 16, 16, 16); "
        "GlobalTensor<f32, Shape<1, 1, 2, 8, 16>, Stride<1, 1, [[256|128]], 16, 1>> g((__gm__ f32*)gm); TSTORE(g, c)",
        BROKEN, "one stride for all rows"),
    "sums_in_fractals_with_gaps": Twins(
        "L0(c, TileAcc, f32, 16, 32, 16, 32); Fractals(g, f16, 2, 1, 16, [[512|256]]); TSTORE(g, c)",
        BROKEN, "with no gaps"),
    "half_a_fractal_of_bytes": Twins(
        "L0(c, TileAcc, i32, 16, 32, 16, [[16|32]]); Fractals(g, i8, 1, 1, 32, 512); TSTORE(g, c, uint64_t{0})",
        BROKEN, "rows of 16 bytes"),
    "inserted_bytes": Twins(
        "L0(c, TileAcc, i32, 16, [[16|32]], 16, [[16|32]]); Nz(d, Mat, i8, 16, 64, 16, 64, 0); "
        "TINSERT(d, c, uint64_t{0}, uint16_t{0}, uint16_t{0})", BROKEN, "from column 16 on"),
    "vector_in_fractals": Twins(
        "L0(l, TileLeft, f16, 16, 32, 1, 32); L0(r, TileRight, f16, 32, 16, 32, 16); "
        "L0(c, TileAcc, f32, 16, 16, 1, 16); [[TGEMV|TMATMUL]](c, l, r)", BROKEN, "one run of elements"),
}
ON_A5 = {
    "moved_column": Twins(
        "Cols(d, f32, 8, 1, [[8|1]], 1, 0); Cols(a, f32, 8, 1, [[8|1]], 1, 1); TMOV(d, a)", MISALIGNED, "not aligned"),
    "long_row_of_pairs": Twins(
        "Rows(a, int64_t, 1, 128, 1, [[70|64]], 0); TADDS(a, a, 2)", BROKEN, "leaves the last 6 out"),
    "remainders_of_short_rows": Twins(
        "Rows(d, uint64_t, 2, [[16|64]], 2, 16, 0); Full(a, uint64_t, 2, 16, 2); Full(t, uint64_t, 1, 16, 4); "
        "TREMS(d, a, 3, t)", BROKEN, "over quotients"),
    "negative_bytes": ELEMENTWISE["negative_bytes"],
    "scales_of_a_longer_k": Twins(
        "L0(l, TileLeft, float8_e4m3_t, 32, 64, 32, 64); L0(r, TileRight, float8_e4m3_t, 64, 32, 64, 32); "
        "L0(u, TileLeftScale, float8_e8m0_t, 32, [[4|2]], 32, 2); L0(v, TileRightScale, float8_e8m0_t, 2, 32, 2, 32); "
        "L0(c, TileAcc, f32, 32, 32, 32, 32); TMATMUL_MX(c, l, u, r, v)", BROKEN, "laid out for 4 groups"),
    "accumulation_in_one_run": Twins(
        "[[Rows|AnyRows]](d, f32, 2, 64, 2, 64, 0); Full(a, f32, 2, 64, 4); TMULADDDST(d, a, a)",
        BROKEN, "256 bytes too far"),
    "columns_with_gaps": Twins(
        "Tile<TileType::Vec, f32, 8, 1, BY_COLS, 8, [[-1|1]]> d[[(1)|]]; AT(d, 0); Cols(a, f32, 8, 1, 8, 1, 1); "
        "TMULS(d, a, 2.f)", BROKEN, "inside a block"),
    "compared_pitches": Twins(
        "Rows(m, u8, 2, 32, 2, 8, 0); Full(a, f32, 2, 64, 1); Rows(b, f32, 2, [[128|64]], 2, 64, 2); "
        "TCMP(m, a, b, CmpMode::LT)", BROKEN, "pitches of 256 and 512"),
    "mask_of_words": Twins(
        "Full(d, f32, 2, 64, 0); Full(m, [[u32|u8]], 2, 32, 1); Full(t, u32, 1, 8, 2); TSEL(d, m, d, d, t)",
        BROKEN, "columns for bytes"),
    "long_row_of_selected_bytes": Twins(
        "Full(d, i8, 1, [[512|256]], 0); Full(m, u8, 1, 64, 1); Full(t, u32, 1, 8, 2); TSEL(d, m, d, d, t)",
        BROKEN, "16 bytes in the mask"),
    "crossed_sources": Twins(
        "Full(d, f32, 4, 16, 0); Rows(a, f32, 4, 16, 4, [[8|16]], 1); Rows(b, f32, 4, 16, 2, 16, 2); TPARTADD(d, a, b)",
        BROKEN, "what one source lacks"),
    "blocks_of_values": Twins(
        "Full(a, f32, 2, 64, 0); Rows(b, f32, 2, [[16|8]], 2, 8, 1); TROWEXPANDMUL(a, a, b)", BROKEN, "16 columns"),
    "short_rows_of_a_wider_source": Twins(
        "[[Rows|AnyRows]](d, f32, 8, 16, 8, 16, 0); Rows(a, f32, 8, 32, 8, 16, 1); Cols(b, f32, 8, 1, 8, 1, 4); "
        "TROWEXPANDADD(d, a, b)", BROKEN, "64 bytes apart like dst's"),
    "column_as_the_full_source": Twins(
        "Rows(d, f32, 8, 16, 8, 1, 0); Rows(a, f32, 8, 16, 8, 1, 1); Cols(b, f32, 8, 1, 8, 1, 2); "
        "TROWEXPANDADD(d, [[b, a|a, b]])", BROKEN, "takes src0 for the full source"),
    "column_of_wide_sums": Twins(
        "[[Cols(d, int64_t, 4, 1, 2, 1, 0)|Rows(d, int64_t, 2, 64, 2, 1, 0)]]; Full(a, int64_t, 2, 8, 1); "
        "Full(t, int64_t, 2, 8, 2); TROWSUM(d, a, t)", BROKEN, "the second result"),
    "narrow_tmp_of_sums": Twins(
        "Full(d, f32, 1, 128, 0); Full(a, f32, 4, 128, 1); Full(t, f32, 4, [[32|64]], 4); TCOLSUM(d, a, t, true)",
        BROKEN, "keeps 256 bytes"),
    "far_rows": REARRANGEMENTS["far_rows"],
    "ragged_comparison": Twins(
        "Full(d, u32, 1, 128, 0); Rows(a, f16, 1, 128, 1, [[100|128]], 1); Full(k, u16, 1, 16, 2); "
        "Full(n, u32, 1, 8, 3); Full(t, u8, 1, 256, 4); "
        "TGATHER<decltype(d), decltype(a), decltype(k), decltype(n), decltype(t), CmpMode::GT>(d, a, k, n, t, 0)",
        BROKEN, "28 elements past"),
    "ragged_pattern_of_pairs": Twins(
        "Rows(d, int64_t, 1, 64, 1, 4, 0); Rows(a, int64_t, 1, 8, 1, [[7|8]], 1); "
        "TGATHER<decltype(d), decltype(a), MaskPattern::P0101>(d, a)", BROKEN, "leaves the last out"),
    "scatter_of_more_rows": REARRANGEMENTS["scatter_of_more_rows"],
    "short_run": REARRANGEMENTS["short_run"],
    "ragged_last_runs": Twins(
        "Full(d, f32, 1, 16320, 0); Rows(a, f32, 1, 8160, 1, [[8150|8160]], 64); Full(i, u32, 1, 8160, 96); "
        "Full(t, f32, 1, 32, 128); TSORT32(d, a, i, t)", BROKEN, "the last 255"),
    "joined_bytes": Twins(
        "Full(d, [[i8|i16]], 4, 64, 0); Full(a, [[i8|i16]], 4, 32, 1); TCONCAT(d, a, a)", OVERFLOW, "of 8 bits"),
    "long_row_of_exponents": Twins(
        "Full(a, u8, 16, [[288|256]], 0); Full(t, u8, 1, 512, 8); "
        "Tile<TileType::Vec, u8, 16, [[288|256]], BY_ROWS, 16, [[288|256]], SLayout::RowMajor, 32> d; AT(d, 9); "
        "TMOV(d, a, t)", BROKEN, "for the last 32"),
    "nv_scales_of_a_short_run": Twins(
        "Full(d, float8_e4m3_t, [[8|16]], 256, 0); Full(a, f16, [[8|16]], 256, 4); Full(e, u8, 1, 128, 12); "
        "Full(m, f16, 1, 128, 13); Full(z, f16, 1, 128, 14); TQUANT<1, MxQuantAlg::NvMxFp8E4M3>(d, a, &e, &m, &z)",
        BROKEN, "as bf16"),
    "odd_interleave": Twins(
        "using T = Tile<TileType::Vec, f32, 1, 256, BY_ROWS, 1, [[129|128]]>; T d, e, a; AT(d, 0); AT(e, 2); AT(a, 4); "
        "TINTERLEAVE(d, e, a, a)", BROKEN, "the last column out"),
    "pad_of_fewer_rows": Twins(
        "Rows(a, f32, 4, 8, 3, 5, 0); Padded(d, f32, 4, 8, [[2|3]], 8, 1); TFILLPAD(d, a)", BROKEN, "far past"),
    "empty_transpose": Twins(
        "Full(d, f32, 16, 16, 0); AnyRows(a, f32, 16, 16, [[0|16]], 16, 1); Full(t, f32, 16, 16, 2); TTRANS(d, a, t)",
        BROKEN, "65,536 of them"),
    "gathered_columns": REARRANGEMENTS["gathered_columns"]._replace(words="for a row-major tile"),
    "fractals_of_more_rows": Twins(
        "Nz(d, Vec, f16, 32, 16, [[16|32]], 16, 0); Full(a, f16, 32, 16, 2); TMOV(d, a)", BROKEN, "32 valid rows"),
    "fractals_from_inside_a_block": Twins(
        "Nz(d, Vec, f16, 16, 16, 16, 16, 0); Nz(a, Vec, f16, 16, 32, 16, 32, 1); TEXTRACT(d, a, 0, [[8|16]])",
        MISALIGNED, "column 8"),
    "part_inside_a_fractal": CUBE["part_inside_a_fractal"],
    "sums_in_narrow_fractals": Twins(
        "L0(c, TileAcc, f32, 16, 32, 16, 32); Nz(d, Mat, [[f32|f16]], 16, 16, 16, 16, 0); TEXTRACT(d, c, 0, 0)",
        BROKEN, "does not split"),
    "vector_in_fractals": Twins(
        "L0(l, TileLeft, f16, 16, 32, 1, 32); L0(r, TileRight, f16, 32, 16, 32, 16); "
        "L0(c, TileAcc, f32, 16, 16, 1, 16); [[TGEMV|TMATMUL]](c, l, r)", BROKEN, "one run of elements"),
    "fractals_of_a_short_view": TRANSFERS["stored_fractals_of_a_short_view"]._replace(words="the view has 16"),
    "rows_of_the_view": TRANSFERS["rows_of_the_view"],
    "sums_of_more_rows": CUBE["sums_of_more_rows"],
    "sums_in_two_matrices": CUBE["sums_in_two_matrices"],
    "fractals_of_integers": CUBE["fractals_of_integers"],
}
FROM_UB_TO_L1 = {
    "fractals_sent_into_more_rows": Twins(
        "Nz(d, Mat, f16, [[32|16]], 32, 16, 32, 0); Nz(a, Vec, f16, 16, 32, 16, 32, 0); "
        "if (get_subblockdim() == 2 && get_subblockid() == 0) TMOV(d, a)", BROKEN, "for 16 rows"),
}
# fmt: on
# Only IR can break these two, as the C++ does not compile or has no such form.
INDEX_PER_ROW = "Without coalesce, idx has one index for each row, not for each element."
ODD_BYTES = "Inside UB, a part of 8-bit elements has an even number of valid columns."


def preconditions_of(findings):
    notes = (note["message"] for finding in findings for note in finding["notes"])
    return {note.removeprefix("the precondition: ") for note in notes if note.startswith("the precondition: ")}


def listed_for(arch):
    return {text for op in ops().values() for form in op["forms"] for text in form["preconditions"].get(arch, [])}


def test_every_precondition_of_a3(shell):
    findings = check_twins(shell, ELEMENTWISE | ROWS_AND_COLUMNS | REARRANGEMENTS | TRANSFERS | CUBE)
    assert listed_for("a3") - preconditions_of(findings) == {ODD_BYTES, INDEX_PER_ROW}


def test_every_precondition_of_a5(shell):
    findings = check_twins(shell, ON_A5, "--arch", "a5") + check_twins(shell, FROM_UB_TO_L1, "--arch", "a5")
    assert listed_for("a5") - preconditions_of(findings) == {INDEX_PER_ROW}


@on("a3")
def test_an_odd_number_of_bytes_cannot_be_extracted(k):
    k.op("textract", [k.tile("i8", (2, 64)), k.constant(0), k.constant(0)], [k.tile("i8", (2, 32), (2, 21))])
    k.check_finding("precondition", "leaves the last column out")
    assert preconditions_of(k.reports[0]["findings"]) == {ODD_BYTES}


@on_both
def test_a_scatter_of_elements_must_say_so(k):
    k.op("mscatter", [k.tile("f32", (2, 8)), k.tile("i32", (2, 8), values=0)], [k.tensor("f32", (4, 8)).window()])
    k.check_finding("precondition", "scatters whole rows")
    assert preconditions_of(k.reports[0]["findings"]) == {INDEX_PER_ROW}


@pytest.mark.parametrize("first, is_faulty", [(-1, False), (4.5, True)])
def test_only_the_values_show_that_a_merge_outgrows_its_tmp(shell, first, is_faulty):
    """The merge stops after four records if the second list is all lower, and takes more if the two alternate."""
    values = np.float32([[4, 3, 2, 1], first - np.arange(4)])
    source = f"""__global__ AICORE void k(__gm__ f32* gm) {{
      Full(both, f32, 2, 8, 0); View(g, f32, 2, 8, 8); TLOAD(both, g); ALL;
      Full(a, f32, 1, 8, 0); Full(b, f32, 1, 8, 1. / 32); Full(t, f32, 1, 8, 1); Full(d, f32, 1, 8, 2);
      {MERGE}(d, counts, t, a, b);
    }}"""
    result = run_cpp(shell, source, prelude=PRELUDE, gm=np.stack([values, np.zeros_like(values)], -1))
    assert result.findings == [("precondition", [4])] * is_faulty


@pytest.mark.parametrize("rows, status", [(4, 1), (2, 0)])
def test_golden_refuses_even_a_broken_precondition_that_is_only_a_warning(shell, rows, status):
    source = f"""__global__ AICORE void k(__gm__ f32* gm) {{
      Full(all, f32, 4, 8, 0); View(in, f32, 4, 8, 8); TLOAD(all, in); ALL; TEXP(all, all); ALL;
      Rows(a, f32, 4, 8, 2, 8, 0); View(out, f32, {rows}, 8, 8); TSTORE(out, a);
    }}"""
    shell.save("k.cpp", PRELUDE + source)
    shell.run("check k.cpp", status=0)
    shell.run("golden k.cpp --out golden", status=status)
    assert (shell / "golden").exists() == (status == 0)


@pytest.mark.parametrize("stride, options, status", [("pitch", "", 0), ("pitch", "--arg pitch=1", 1), ("1", "", 1)])
def test_an_assumed_stride_that_does_not_fit_is_not_the_fault_of_the_kernel(shell, stride, options, status):
    source = f"""__global__ AICORE void k(__gm__ f32* gm, __gm__ f32* out, int pitch) {{
      using Strides = Stride<1, 1, 1, -1, 1>;
      GlobalTensor<f32, Shape<1, 1, 1, 4, 8>, Strides> in(gm, {{}}, Strides({stride}));
      Full(a, f32, 4, 8, 0); TLOAD(a, in); ALL; gm = out + pitch; View(g, f32, 4, 8, 8); TSTORE(g, a);
    }}"""
    shell.save("k.cpp", PRELUDE + source)
    (kernel,) = shell.json(f"check k.cpp {options}", status=status)["kernels"]
    assert [finding["kind"] for finding in kernel["findings"]] == ["field-overflow"] * status
