"""These tests compare the vector unit's comparisons and selections with numpy."""

from functools import partial

import numpy as np

from support import formats
from support.machine import literal
from support.machine_rows import names_like, typed
from support.machine_trials import trials
from support.machine_vector import Sweep, sweeps
from support.vector import COMPARISONS


def few_values(t, dtype):
    """Returns a function that draws values which are often equal."""
    floats = [-np.inf, -2.5, -0.0, 0.0, 3, 3, 3.25, np.inf, np.nan]
    return partial(t.random.choice, floats if formats.is_float(dtype) else [-3, 0, 3, 3 + (1 << 16), 3 - (1 << 31)])


def packed(bits):
    return np.packbits(bits.ravel(), bitorder="little")


def unpacked(area, count):
    return np.unpackbits(area.codes, bitorder="little")[:count].astype(bool)


@trials(typed(*names_like("vcmpv_..")))
def test_two_vectors_are_compared_whatever_the_mask(t, name, _, dtype):
    for sweep in sweeps(t, dtype, styles=("dense", "gaps")):
        dst = t.blank("UB", "u8", sweep.active.size // 8)
        (src0, x), (src1, y) = (sweep.source(i, dtype, few_values(t, dtype)) for i in (1, 2))
        blocks, repeats = zip((1, 8), sweep.strides(1, dtype), sweep.strides(2, dtype))
        t.run(name, dst, src0, src1, sweep.repeat, *blocks, *repeats)
        dst[: x.size // 8] = packed(COMPARISONS[name[-2:]](x, y))


@trials(typed(*names_like("vcmpvs_..")))
def test_a_vector_is_compared_with_a_scalar_whatever_the_mask(t, name, _, dtype):
    for sweep in sweeps(t, dtype, styles=("dense", "gaps")):
        dst = t.blank("UB", "u8", sweep.active.size // 8)
        src, x = sweep.source(1, dtype, few_values(t, dtype))
        blocks, repeats = zip((1, 8), sweep.strides(1, dtype))
        t.run(name, dst, src, literal(3, dtype), sweep.repeat, *blocks, *repeats)
        dst[: x.size // 8] = packed(COMPARISONS[name[-2:]](x, 3))


@trials(typed(*names_like("vcmp_..")))
def test_a_comparison_into_cmpmask_keeps_the_bits_of_lanes_that_are_off(t, name, _, dtype):
    for sweep in sweeps(t, dtype, styles=("dense", "gaps")):
        before, after = t.noise("UB", "u8", 16), t.blank("UB", "u8", 16)
        (src0, x), (src1, y) = (sweep.source(i, dtype, few_values(t, dtype)) for i in (1, 2))
        blocks, repeats = zip((1, 8), sweep.strides(1, dtype), sweep.strides(2, dtype))
        t.prepare("set_cmpmask", before)
        t.run(name, src0, src1, 1, *blocks, *repeats)
        t.run("get_cmpmask", after)
        bits = np.where(sweep.active[0], COMPARISONS[name[-2:]](x[0], y[0]), unpacked(before, sweep.lanes))
        after[: sweep.lanes // 8] = packed(bits)
        after.ignore(slice(sweep.lanes // 8, 16))


@trials([(*case, has_mode) for case in typed("vsel") for has_mode in (False, True)])
def test_each_repeat_selects_by_the_bits_of_cmpmask(t, name, dtype, _, has_mode):
    bits = t.noise("UB", "u8", 16)
    t.run("set_cmpmask", bits)
    for sweep in sweeps(t, dtype):
        dst = sweep.destination(dtype)
        (src0, x), (src1, y) = (sweep.source(i, dtype, partial(t.numbers, dtype)) for i in (1, 2))
        t.run(name, dst, src0, src1, *sweep.fields(dtype, dtype, dtype), *[0] * has_mode)
        sweep.expect(dst, np.where(unpacked(bits, sweep.lanes), x, y))


@trials(typed("vsel"))
def test_a_stream_of_bits_selects_between_a_vector_and_a_scalar(t, name, dtype, _):
    t.prepare("set_cmpmask", t.holding("UB", dtype, [-7.5]))
    for sweep in sweeps(t, dtype):
        dst, bits = sweep.destination(dtype), t.noise("UB", "u8", sweep.active.size // 8)
        src, x = sweep.source(1, dtype, partial(t.numbers, dtype))
        blocks, repeats = zip(sweep.strides(0, dtype), sweep.strides(1, dtype), (1, 8))
        t.run(name, dst, src, bits, sweep.repeat, *blocks, *repeats, 1)
        sweep.expect(dst, np.where(unpacked(bits, x.size).reshape(x.shape), x, -7.5))


@trials(typed("vsel"))
def test_a_stream_of_bits_selects_between_two_vectors(t, name, dtype, _):
    for sweep in sweeps(t, dtype):
        dst, bits = sweep.destination(dtype), t.noise("UB", "u8", sweep.active.size // 8)
        (src0, x), (src1, y) = (sweep.source(i, dtype, partial(t.numbers, dtype)) for i in (1, 2))
        t.prepare("set_cmpmask", t.holding("UB", "u32", [bits.address] * 4))
        t.run(name, dst, src0, src1, *sweep.fields(dtype, dtype, dtype), 2)
        sweep.expect(dst, np.where(unpacked(bits, x.size).reshape(x.shape), x, y))


@trials()
def test_a_selection_takes_the_bits_of_a_comparison(t):
    sweep = Sweep(t, "dense", "f32")
    dst = sweep.destination("f32")
    (src0, x), (src1, y) = (sweep.source(i, "f32", partial(t.numbers, "f32")) for i in (1, 2))
    t.run("vcmp_lt", src0, src1, 1, 1, 1, 1, 8, 8, 8)
    t.run("vsel", dst, src0, src1, *sweep.fields("f32", "f32", "f32"))
    sweep.expect(dst, np.where(x[0] < y[0], x, y))
