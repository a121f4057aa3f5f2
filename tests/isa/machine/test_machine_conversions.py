"""These tests compare the vector unit's conversions with numpy. A builtin's name gives its types and its rounding."""

import re
from functools import partial

import numpy as np

from support import formats
from support.machine import literal
from support.machine_rows import names_like, typed
from support.machine_trials import trials
from support.machine_vector import Sweep, sweeps

TYPE = "bf16|f16|f32|s4|s8|u8|s16|s32|s64"
PLAIN = rf"vconv_({TYPE})2({TYPE})([rafczo]?)"
ROUNDINGS = {"": "RINT", "r": "RINT", "a": "ROUND", "f": "FLOOR", "c": "CEIL", "z": "TRUNC", "o": "ODD"}
# With this bit of CTRL set, a conversion to an integer keeps the low bits.
WRAPPING_BIT = 59


def dtype_of(word):
    return "i4x2" if word == "s4" else word.replace("s", "i")


def converted(x, source, target, rounding):
    if source == target:
        return formats.TO_WHOLE[rounding](x)
    if formats.is_float(target):
        return formats.rounded(x, target, rounding)
    # A long double holds every 64-bit integer.
    return np.clip(formats.TO_WHOLE[rounding](x.astype(np.longdouble)), *formats.limits(target)).astype("i8")


def hard_values(source, target):
    """Returns ties, their neighbours, and values around the limits of an integer target."""
    if formats.is_float(target) and source != target:
        digits, least = formats.PRECISIONS[target]
        steps = np.array([0.5, 1, 1.5, 2, 2.5, 3, 3.5])
        values = [*(2.0 ** (digits + 1) + steps) * 2, *(2.0 ** (digits + 1) + steps) * 8, 0]
        if target == "f16" and source == "f32":
            values += [*steps * 2.0 ** (least - digits), 2.0**-30, 65504]
    else:
        most = 2.0**23 if source == target else float(formats.limits(target)[1])
        values = [0, 0.25, 0.5, 0.75, 1.5, 2.5, 3.5, 6.5, *most + np.array([-1.5, -0.5, 0, 0.5, 1, 1.5, 2]), 3 * most]
    values = np.clip(np.concatenate([values, np.negative(values)]), *formats.limits(source))
    return values if formats.is_float(source) else np.trunc(values).astype("i8")


def drawn(t, source, target, count):
    """Returns the hard values, and then a mixture of them and of random values of many magnitudes."""
    if formats.is_float(source):
        values = t.random.uniform(-1, 1, count) * 2.0 ** t.random.integers(0, 16, count)
    else:
        values = t.numbers(source, count) >> t.random.integers(0, 8 * formats.size(source) - 6, count)
    hard = hard_values(source, target)
    values = np.where(t.random.random(count) < 0.3, t.random.choice(hard, count), values)
    values[: len(hard)] = hard
    return values


@trials(names_like(PLAIN))
def test_conversion(t, name):
    """Integers saturate."""
    source, target, letter = re.fullmatch(PLAIN, name).groups()
    source, target = dtype_of(source), dtype_of(target)
    for sweep in sweeps(t, source, target):
        dst = sweep.destination(target)
        src, x = sweep.source(1, source, partial(drawn, t, source, target))
        t.run(name, dst, src, *sweep.fields(target, source))
        sweep.expect(dst, converted(x, source, target, ROUNDINGS[letter]))


@trials(typed("vconv_f322s32r", "vconv_f322s16z", "vconv_f162s8", "vconv_f162u8a", "vconv_bf162s32f"))
def test_an_infinity_saturates_and_nan_becomes_zero(t, name, target, source):
    sweep = Sweep(t, "dense", source, target)
    dst = sweep.destination(target)
    src, x = sweep.source(1, source, partial(t.random.choice, [np.inf, -np.inf, np.nan, 3]))
    t.run(name, dst, src, *sweep.fields(target, source))
    sweep.expect(dst, np.clip(np.where(np.isnan(x), 0, x), *formats.limits(target)))


@trials(names_like("vconv_f322b?f16.?"))
def test_a_float_overflows_as_in_ieee_754(t, name):
    _, target, letter = re.fullmatch(PLAIN, name).groups()
    sweep, most = Sweep(t, "dense", "f32"), formats.limits(target)[1]
    beyond = most * (1 + 2.0 ** -np.array([8.5, 10, 11.5, 13]))
    dst = sweep.destination(target)
    src, x = sweep.source(1, "f32", partial(t.random.choice, [*beyond, *-beyond, np.inf, -np.inf]))
    t.run(name, dst, src, *sweep.fields(target, "f32"))
    sweep.expect(dst, converted(x, "f32", target, ROUNDINGS[letter]))


@trials(typed("vconv_s322s16", "vconv_s642s32"))
def test_ctrl_turns_saturation_off(t, name, target, source):
    t.run("set_ctrl", f"sbitset1(get_ctrl(), {WRAPPING_BIT})")
    sweep = Sweep(t, "gaps", source, target)
    dst = sweep.destination(target)
    src, x = sweep.source(1, source, partial(drawn, t, source, target))
    t.run(name, dst, src, *sweep.fields(target, source))
    sweep.expect(dst, x)


@trials()
def test_dequantisation(t):
    t.run("set_deqscale", literal(-0.375, "f16"))
    for sweep in sweeps(t, "i32"):
        dst = sweep.destination("f16")
        src, x = sweep.source(1, "i32", partial(t.random.integers, -100000, 100000))
        t.run("vconv_deq", dst, src, *sweep.fields("f16", "i32"))
        sweep.expect(dst, x * -0.375)


@trials([0.375, -0.375])
def test_sum_with_dequantisation_and_relu(t, scale):
    t.prepare("set_deqscale", literal(scale, "f16"))
    for sweep in sweeps(t, "i32"):
        dst = sweep.destination("f16")
        (src0, x), (src1, y) = (sweep.source(i, "i32", partial(t.random.integers, -80000, 80000)) for i in (1, 2))
        t.run("vadddeqrelu", dst, src0, src1, *sweep.fields("f16", "i32", "i32"))
        sweep.expect(dst, np.maximum((x + y) * scale, 0), tolerance=0)


@trials(typed(*names_like(r"v(add|sub)reluconv_.*")))
def test_sum_or_difference_with_relu_and_conversion(t, name, target, source):
    draw = {
        "f32": partial(t.numbers, "f32"),
        "f16": partial(t.quarters, limit=120),
        "i16": partial(t.random.integers, -150, 150),
    }[source]
    for sweep in sweeps(t, source):
        dst = sweep.destination(target)
        (src0, x), (src1, y) = (sweep.source(i, source, draw) for i in (1, 2))
        t.run(name, dst, src0, src1, *sweep.fields(target, source, source), False)
        result = formats.rounded(x + y if name.startswith("vadd") else x - y, source)
        sweep.expect(dst, converted(np.maximum(result, 0), source, target, "RINT"), tolerance=0)
