"""These tests check the mask, CTRL and the atomic modes, each by an instruction whose result it changes."""

from functools import partial

import numpy as np

from support import formats
from support.machine import grid, literal, per_block
from support.machine_rows import typed
from support.machine_trials import trials
from support.machine_vector import Sweep

BOTH = ("a3", "a5")
# These are fields of CTRL.
ATOMIC_TYPE_BIT, COUNTER_BIT = 6, 56
ATOMIC_TYPES = {"f32": "f32", "f16": "f16", "bf16": "bf16", "i8": "s8", "i16": "s16", "i32": "s32"}
OPERATIONS = {"add": np.add, "max": np.maximum, "min": np.minimum}


def fill(t, sweep):
    dst = sweep.destination("i16")
    t.prepare("vector_dup", dst, literal(-3, "i16"), *sweep.fields("i16", "i16"))
    sweep.expect(dst, -3)


def addends(t, dtype):
    """Returns a function that draws values whose sums do not overflow."""
    return partial(t.numbers, dtype) if formats.is_float(dtype) else lambda shape: t.numbers(dtype, shape) >> 1


@trials(archs=BOTH)
def test_the_mask_is_a_count_or_has_a_bit_for_each_lane(t):
    for style in ("counter", "gaps"):
        fill(t, Sweep(t, style, "i16", issue=t.run))


@trials(archs=BOTH)
def test_ctrl_reports_the_mask_mode(t):
    t.prepare("set_mask_count")
    t.read("get_ctrl", 1 << COUNTER_BIT, bits=1 << COUNTER_BIT)
    t.prepare("set_mask_norm")
    t.read("get_ctrl", 0, bits=1 << COUNTER_BIT)


@trials(archs=BOTH)
def test_ctrl_sets_the_mask_mode(t):
    dst = t.blank("UB", "i16", 200)
    t.run("set_ctrl", f"sbitset1(get_ctrl(), {COUNTER_BIT})")
    t.prepare("set_vector_mask", 0, 200)
    t.prepare("vector_dup", dst, literal(-3, "i16"), 1, 1, 1, 8, 8)
    dst[:200] = -3


@trials([(dtype, operation) for dtype in ATOMIC_TYPES for operation in OPERATIONS], archs=BOTH)
def test_an_atomic_copy_combines_with_what_gm_holds(t, dtype, operation):
    width, draw = per_block(dtype), addends(t, dtype)
    to, of = grid((3, 5 * width), (2 * width, 1)), grid((3, 7 * width), (2 * width, 1))
    dst, src = t.holding("GM", dtype, draw(to.max() + 1)), t.holding("UB", dtype, draw(of.max() + 1))
    t.prepare("set_atomic_min" if operation == "add" else "set_atomic_add")
    (t.run if dtype == "f32" else t.prepare)(f"set_atomic_{operation}")
    (t.run if operation == "add" else t.prepare)(f"set_atomic_{ATOMIC_TYPES[dtype]}")
    t.run("copy_ubuf_to_gm", dst, src, 0, 3, 2, 5, 3)
    dst[to] = OPERATIONS[operation](dst[to], src[of])


@trials([("f32", "b32"), ("f16", "b16"), ("i8", "b8")])
def test_an_atomic_copy_of_any_length_touches_only_its_elements(t, dtype, suffix):
    size, draw = formats.size(dtype), addends(t, dtype)
    to, of = grid((3, 5 + 3), (5, 1)), grid((3, per_block(dtype)), (5, 1))
    dst, src = t.holding("GM", dtype, draw(to.max() + 1)), t.holding("UB", dtype, draw(of.max() + 1))
    t.prepare("set_atomic_add")
    t.prepare(f"set_atomic_{ATOMIC_TYPES[dtype]}")
    t.run(f"copy_ubuf_to_gm_align_{suffix}", dst, src, 0, 3, 5 * size, 0, 0, 0, 3 * size)
    dst[to] = dst[to] + src[of]


@trials(archs=BOTH)
def test_a_copy_is_plain_again_after_set_atomic_none(t):
    dst, src = (t.holding(space, "f32", t.numbers("f32", 8)) for space in ("GM", "UB"))
    t.prepare("set_atomic_f32")
    t.run("set_atomic_none")
    t.run("copy_ubuf_to_gm", dst, src, 0, 1, 1, 0, 0)
    dst[:8] = src[:8]


@trials()
def test_set_atomic_none_clears_the_atomic_type_in_ctrl(t):
    t.prepare("set_ctrl", f"sbitset1(get_ctrl(), {ATOMIC_TYPE_BIT})")
    t.run("set_atomic_none")
    t.read("get_ctrl", 0, bits=7 << ATOMIC_TYPE_BIT)


@trials(typed("st_atomic"), archs=BOTH)
def test_the_scalar_unit_adds_to_one_element(t, name, dtype, _):
    draw = addends(t, dtype)
    dst, [value] = t.holding("GM", dtype, draw(16)), draw(1)
    t.run("set_st_atomic_cfg", f"ATOMIC_{ATOMIC_TYPES.get(dtype, 's32').upper()}", "ATOMIC_SUM")
    t.run(name, literal(value, dtype), dst.at(3))
    dst[3:4] = dst[3:4] + value


@trials(archs=BOTH)
def test_one_word_can_choose_the_type_of_the_scalar_add(t):
    dst = t.holding("GM", "i32", np.arange(16))
    t.run("set_st_atomic_cfg", "ATOMIC_S32 | ATOMIC_SUM << 3")
    t.run("st_atomic", literal(5, "i32"), dst.at(3))
    dst[3:4] = dst[3:4] + 5
