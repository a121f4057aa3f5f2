"""These tests compare the vector instructions that gather, pack, broadcast or transpose elements with numpy."""

from itertools import product

import numpy as np

from support import formats
from support.machine import BLOCK, grid, per_block
from support.machine_rows import typed
from support.machine_trials import trials
from support.machine_vector import Sweep, set_ignored_mask, sweeps

# The period of each built-in pattern of vreducev2, and the lane that it keeps.
PATTERNS = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3), 7: (1, 0)}


@trials(typed("vgather"))
def test_elements_are_gathered_by_byte_offset(t, name, dtype, _):
    for sweep in sweeps(t, dtype):
        stride = 8 if sweep.style == "dense" else 11
        to = grid((len(sweep.active), stride * per_block(dtype)), (sweep.lanes, 1))
        picks = t.random.integers(0, 500, to.shape)
        dst, table = t.blank("UB", dtype, to.max() + 1), t.noise("UB", dtype, 500)
        t.run(name, dst, t.holding("UB", "u32", picks * formats.size(dtype)), table.address, stride, sweep.repeat)
        dst[to[sweep.active]] = table[picks[sweep.active]]


@trials([(*case, *strides) for case in typed("vgatherb") for strides in [(1, 8), (3, 23), (0, 9)]])
def test_blocks_are_gathered_by_byte_offset(t, name, dtype, _, block, repeat):
    """A block stride of 0 counts as 1."""
    width = per_block(dtype)
    to = grid((3, repeat * width), (8, max(block, 1) * width), (width, 1))
    picks = t.random.integers(0, 40, (3, 8))
    dst, table = t.blank("UB", dtype, to.max() + 1), t.noise("UB", dtype, 40 * width)
    set_ignored_mask(t)
    t.run(name, dst, t.holding("UB", "u32", picks * BLOCK), table.address, repeat, block, 3)
    dst[to] = table[picks[..., None] * width + np.arange(width)]


@trials([(*case, *strides) for case in typed("vbrcb") for strides in [(1, 8), (3, 23)]])
def test_each_element_fills_a_block(t, name, dtype, _, block, repeat):
    width = per_block(dtype)
    to = grid((3, repeat * width), (8, block * width), (width, 1))
    dst, src = t.blank("UB", dtype, to.max() + 1), t.noise("UB", dtype, 24)
    set_ignored_mask(t)
    t.run(name, dst, src, block, repeat, 3)
    dst[to] = src[:24].reshape(3, 8, 1)


@trials([(*case, pattern) for case in typed("vreducev2") for pattern in range(8)])
def test_the_elements_that_a_pattern_keeps_are_packed_and_counted(t, name, dtype, _, pattern):
    """The mask's bits have no effect, and a count applies to each repeat."""
    width = per_block(dtype)
    for count in (None, 3 * width + 5, 9 * width + 6):
        if count:
            t.prepare("set_mask_count")
            t.prepare("set_vector_mask", 0, count)
        else:
            Sweep(t, "gaps", dtype)
        of = grid((3, 5 * width), (10, 3 * width), (width, 1)).reshape(3, -1)[:, : count or 8 * width]
        dst, src, bits = t.blank("UB", dtype, of.size), t.noise("UB", dtype, of.max() + 1), t.noise("UB", dtype, 256)
        t.run(name, dst, src, bits, 3, 3, pattern, 5, 3)
        lanes = grid((3, 3 * BLOCK * 8 if pattern == 0 else 0), (of.shape[1], 1))
        if pattern == 0:
            is_kept = np.unpackbits(bits.initial_bytes(), bitorder="little")[lanes] == 1
        else:
            is_kept = lanes % PATTERNS[pattern][0] == PATTERNS[pattern][1]
        dst[: is_kept.sum()] = src[of[is_kept]]
        t.read("get_rsvd_cnt", is_kept.sum())


@trials(typed("vtranspose"))
def test_a_square_is_transposed(t, name, dtype, _):
    dst, src = t.blank("UB", dtype, 256), t.noise("UB", dtype, 256)
    set_ignored_mask(t)
    t.run(name, dst, src)
    dst[:256] = src[:256].reshape(16, 16).T.ravel()


@trials([*product((16, 32), (1, 3)), *product([8], (1, 3), (0, 1), (0, 1))])
def test_sixteen_listed_blocks_are_transposed(t, bits, repeat, *halves):
    """A single repeat adds the strides before it starts."""
    dtype = f"u{bits}"
    width = per_block(dtype)
    dst, src = t.blank("UB", dtype, 72 * width), t.noise("UB", dtype, 72 * width)
    to, of = 4 * t.random.permutation(16), t.random.permutation(48)[:16]
    first = 0 if repeat == 1 else 4
    for register, (area, blocks) in enumerate([(dst, to[:8]), (dst, to[8:]), (src, of[:8]), (src, of[8:])], first):
        issue = t.run if bits == 16 else t.prepare
        issue("set_va_reg_sb", f"VA{register}", list(area.address + BLOCK * blocks))
    set_ignored_mask(t)
    t.run(f"scatter_vnchwconv_b{bits}", f"VA{first}", f"VA{first + 2}", repeat, 3, 5, *halves)
    written, read = (16 * half + np.arange(16) for half in halves) if halves else [np.arange(width)] * 2
    for step in [1] if repeat == 1 else range(repeat):
        matrix = src[(of[:, None] + 5 * step) * width + read]
        dst[(to[:, None] + 3 * step) * width + written] = matrix.T.reshape(16, -1)
