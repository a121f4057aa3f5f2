"""These tests compare the copies between GM, UB and L1 with numpy."""

from itertools import product

import numpy as np

from support import formats
from support.machine import BLOCK, grid, literal, per_block, round_up
from support.machine_trials import trials

BOTH = ("a3", "a5")
WIDTHS = {"b8": "u8", "b16": "u16", "b32": "u32"}


def bursts(t, to, of, count, length, dst_stride, src_stride):
    """Returns a destination that expects the bursts of a random source, and that source. All sizes count bytes."""
    written, read = grid((count, dst_stride), (length, 1)), grid((count, src_stride), (length, 1))
    dst, src = t.blank(to, "u8", written.max() + 1), t.noise(of, "u8", read.max() + 1)
    dst[written] = src[read]
    return dst, src


def copy_blocks(t, name, to, of, first=0, *more):
    for count, length, src_gap, dst_gap in [(4, 3, 5, 7), (3, 2, 0, 0)]:
        dst, src = bursts(t, to, of, count, length * BLOCK, (length + dst_gap) * BLOCK, (length + src_gap) * BLOCK)
        t.run(name, dst, src, first, count, length, src_gap, dst_gap, *more)


@trials(
    [
        ("copy_gm_to_ubuf", "UB", "GM"),
        ("copy_ubuf_to_gm", "GM", "UB"),
        ("copy_ubuf_to_gm", "GM", "UB", 0, "BM_DISABLE"),
        ("copy_ubuf_to_ubuf", "UB", "UB"),
        ("copy_gm_to_cbuf", "L1", "GM"),
        ("copy_gm_to_cbuf", "L1", "GM", 0, "PAD_NONE"),
        ("copy_cbuf_to_gm", "GM", "L1"),
    ],
    archs=BOTH,
)
def test_bursts_of_blocks(t, *arguments):
    copy_blocks(t, *arguments)


@trials([0, 1], archs=["a5"])
def test_l1_is_copied_to_the_ub_of_one_vector_core(t, core):
    own, other = ("UB1", "UB") if core else ("UB", "UB1")
    copy_blocks(t, "copy_cbuf_to_ubuf", own, "L1", core)
    t.blank(other, "u8", t.size_of(own))


@trials(archs=["a5"])
def test_ub_is_copied_to_l1(t):
    copy_blocks(t, "copy_ubuf_to_cbuf", "L1", "UB")


@trials(product(WIDTHS, [0, 5], [0, 7]))
def test_bursts_into_ub_are_padded_to_whole_blocks(t, suffix, left, right):
    """Without padding, the rest of the last block gets the burst's first element."""
    dtype = WIDTHS[suffix]
    size, width = formats.size(dtype), per_block(dtype)
    padded = round_up(left + 37 + right, width)
    to, of = grid((3, padded + 3 * width), (padded, 1)), 1 + grid((3, 37 + 7), (37, 1))
    dst, src, [value] = t.blank("UB", dtype, to.max() + 1), t.noise("GM", dtype, of.max() + 1), t.numbers(dtype, 1)
    (t.run if left and right else t.prepare)("set_mov_pad_val", value)
    t.run(f"copy_gm_to_ubuf_align_{suffix}", dst, src.at(1), 0, 3, 37 * size, left, right, 7 * size, 3)
    dst[to] = value if left or right else src[of[:, :1]]
    dst[to[:, left : left + 37]] = src[of]


@trials(WIDTHS)
def test_bursts_of_any_length_leave_ub_from_the_start_of_a_block(t, suffix):
    dtype = WIDTHS[suffix]
    size, width = formats.size(dtype), per_block(dtype)
    to, of = 1 + grid((3, 37 + 7), (37, 1)), grid((3, round_up(37, width) + 3 * width), (37, 1))
    dst, src = t.blank("GM", dtype, to.max() + 1), t.noise("UB", dtype, of.max() + 1)
    t.run(f"copy_ubuf_to_gm_align_{suffix}", dst.at(1), src, 0, 3, 37 * size, 0, 0, 3, 7 * size)
    dst[to] = src[of]


@trials(product(["b8", "b16", "b32s"], [1, 3]))
def test_matrices_become_strips_whose_rows_end_with_zeros(t, suffix, row_stride):
    dtype = WIDTHS[suffix.rstrip("s")]
    width = per_block(dtype)
    columns = 2 * width + 3
    to = grid((2, 71 * width), (7, row_stride * width), (3, 23 * width), (width, 1)).reshape(2, 7, -1)
    of = 1 + grid((2, 601), (7, columns + 4), (columns, 1))
    dst, src = t.blank("L1", dtype, to.max() + 1), t.noise("GM", dtype, of.max() + 1)
    fields = 2, 7, columns, 601, columns + 4, 23, row_stride, 71 * width
    t.run(f"copy_gm_to_cbuf_multi_nd2nz_{suffix}", dst, src.at(1), 0, *fields)
    dst[to] = np.pad(src[of], [(0, 0), (0, 0), (0, width - 3)])


@trials(["f16", "u32", "bf16"], archs=BOTH)
def test_bursts_of_l1_are_filled(t, dtype):
    width = per_block(dtype)
    to = grid((4, (3 + 5) * width), (3 * width, 1))
    dst, [value] = t.blank("L1", dtype, to.max() + 1), t.numbers(dtype, 1)
    name = "create_cbuf_matrix_bf16" if dtype == "bf16" else "create_cbuf_matrix"
    t.run(name, dst, 4 | 3 << 16 | 5 << 32, literal(value, dtype))
    dst[to] = value


@trials([("f32", "u32"), ("u32", "f16"), ("i16", "f16")])
def test_a_fill_repeats_the_bits_of_a_value_of_another_type(t, pointee, dtype):
    dst, [value] = t.blank("L1", dtype, 2 * per_block(dtype)), t.numbers(dtype, 1)
    t.run("create_cbuf_matrix", dst.cast(pointee), 1 | 2 << 16, literal(value, dtype))
    dst[: 2 * per_block(dtype)] = value


@trials()
def test_a_fill_of_16_bit_elements_takes_the_low_half_of_a_word(t):
    dst = t.blank("L1", "u16", 32)
    t.run("create_cbuf_matrix", dst, 1 | 2 << 16, literal(0xABCD, "u32"))
    dst[:32] = 0xABCD
