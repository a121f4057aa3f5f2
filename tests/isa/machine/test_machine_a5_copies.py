"""These tests compare A5's copies from and to GM, with their loops and their padding, with numpy."""

from itertools import product

import numpy as np

from support import formats
from support.machine import BLOCK, Trial, grid, per_block, round_up
from support.machine_kernel import Kernel
from support.machine_trials import check, trials

A5 = ["a5"]
# For each on-chip memory: the copy into it, the suffix of its loop registers, and the setter of its padding.
LOADS = {
    "UB": ("copy_gm_to_ubuf_align_v2", "outtoub", "set_mov_pad_val"),
    "L1": ("copy_gm_to_cbuf_align_v2", "outtol1", "set_pad_val_outtol1"),
}
ONE_TRIP = 1 << 21 | 1


@trials([(101, 96), (45, 45)], archs=A5)
def test_bytes_leave_ub_from_whole_blocks_or_back_to_back(t, dst_stride, src_stride):
    to, of = grid((3, dst_stride), (45, 1)), grid((3, src_stride), (45, 1))
    dst, src = t.blank("GM", "u8", to.max() + 1), t.noise("UB", "u8", of.max() + 1)
    t.run("copy_ubuf_to_gm_align_v2", dst, src, 0, 3, 45, 0, dst_stride, src_stride)
    dst[to] = src[of]


@trials(archs=A5)
def test_a_copy_inside_ub_needs_no_sid(t):
    to, of = grid((4, 10 * BLOCK), (3 * BLOCK, 1)), grid((4, 8 * BLOCK), (3 * BLOCK, 1))
    dst, src = t.blank("UB", "u8", to.max() + 1), t.noise("UB", "u8", of.max() + 1)
    t.run("copy_ubuf_to_ubuf", dst, src, 4, 3, 5, 7)
    dst[to] = src[of]


@trials(product(LOADS, ["u8", "u16", "u32"], [(0, 0), (5, 7)], [False, True]), archs=A5)
def test_each_burst_is_padded_to_whole_blocks(t, space, dtype, padding, selects):
    """The padding is the register's value with dataSelect, and else the burst's first element."""
    (name, _, setter), (left, right) = LOADS[space], padding
    size, width = formats.size(dtype), per_block(dtype)
    padded = round_up(left + 37 + right, width)
    to, of = grid((3, 11 * width), (padded, 1)), 1 + grid((3, 37 + 6), (37, 1))
    dst, src, [value] = t.blank(space, dtype, to.max() + 1), t.noise("GM", dtype, of.max() + 1), t.numbers(dtype, 1)
    (t.run if selects and left and size == 2 else t.prepare)(setter, value)
    t.run(name, dst, src.at(1), 0, 3, 37 * size, left, right, selects, 0, 43 * size, 11 * BLOCK)
    dst[to] = value if selects else src[of[:, :1]]
    dst[to[:, left : left + 37]] = src[of]


@trials(LOADS, archs=A5)
def test_compact_bursts_are_padded_only_after_the_last(t, space):
    name, _, setter = LOADS[space]
    of = grid((5, 23), (11, 1))
    dst, src = t.blank(space, "u16", 64), t.noise("GM", "u16", of.max() + 1)
    t.prepare(setter, 0x1234)
    t.run(name, dst, src, 0, 5, 22, 0, 0, True, 0, 46, 22)
    dst[:64] = np.append(src[of], [0x1234] * 9)


@trials([("UB", True), ("L1", True), ("UB", False)], archs=A5)
def test_two_loops_repeat_a_copy(t, space, loads):
    name, suffix, _ = LOADS[space] if loads else ("copy_ubuf_to_gm_align_v2", "ubtoout", None)
    in_gm, on_chip = grid((2, 1201), (3, 307), (4, 71), (64, 1)), grid((2, 1504), (3, 416), (4, 96), (64, 1))
    to, of = (on_chip, in_gm) if loads else (in_gm, on_chip)
    dst = t.blank(space if loads else "GM", "u8", to.max() + 1)
    src = t.noise("GM" if loads else space, "u8", of.max() + 1)
    t.run(f"set_loop1_stride_{suffix}", 416 << 40 | 307)
    t.run(f"set_loop2_stride_{suffix}", 1504 << 40 | 1201)
    t.run(f"set_loop_size_{suffix}", 2 << 21 | 3)
    t.run(name, dst, src, 0, 4, 64, *[0, 0, False] * loads, 0, 71, 96)
    t.prepare(f"set_loop_size_{suffix}", ONE_TRIP)
    dst[to] = src[of]


def matrices_in_gm(t, order, dtype, columns):
    """Returns two matrices of seven rows, and the arguments that describe them."""
    size, pitch = formats.size(dtype), (columns if order == "nd" else 7) + 4
    of = 1 + grid((2, 901), (7, pitch if order == "nd" else 1), (columns, 1 if order == "nd" else pitch))
    src = t.noise("GM", dtype, of.max() + 1)
    return src[of], (src.at(1), 0, pitch * size, 0, 7, columns, 901 * size)


@trials(product(["nd", "dn"], ["u8", "u16", "u32"], [1, 3]), archs=A5)
def test_matrices_become_strips_whose_rows_end_with_zeros(t, order, dtype, row_stride):
    width = per_block(dtype)
    values, arguments = matrices_in_gm(t, order, dtype, 2 * width + 3)
    to = grid((2, 71 * width), (7, row_stride * width), (3, 23 * width), (width, 1)).reshape(2, 7, -1)
    dst = t.blank("L1", dtype, to.max() + 1)
    (t.run if dtype == "u8" else t.prepare)("set_mte2_nz_para", 2 | row_stride << 16 | 23 << 32 | 71 << 48)
    t.run(f"copy_gm_to_cbuf_multi_{order}2nz", dst, *arguments, False)
    dst[to] = np.pad(values, [(0, 0), (0, 0), (0, width - 3)])


@trials(product(["nd", "dn"], ["u8", "u16"]), archs=A5)
def test_small_rows_take_four_elements_and_each_matrix_ends_with_its_block(t, order, dtype):
    values, arguments = matrices_in_gm(t, order, dtype, 3)
    to = grid((2, 5 * per_block(dtype)), (32, 1))
    dst = t.blank("L1", dtype, to.max() + 1)
    t.prepare("set_mte2_nz_para", 2 | 5 << 48)
    t.run(f"copy_gm_to_cbuf_multi_{order}2nz", dst, *arguments, True)
    dst[to] = np.pad(values, [(0, 0), (0, 1), (0, 1)]).reshape(2, 32)


def test_l1_is_padded_with_zeros_until_the_register_is_set(shell):
    t = Trial("unset padding", "a5")
    dst, src = t.blank("L1", "u16", 16), t.noise("GM", "u16", 16)
    t.run(LOADS["L1"][0], dst, src, 0, 1, 10, 0, 11, True, 0, 0, 0)
    dst[:16] = np.pad(src[:5], (0, 11))
    check(t, Kernel(shell, [t]))
