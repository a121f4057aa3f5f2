"""These tests compare the fixpipe, which moves an accumulator to GM or to L1, with numpy."""

from itertools import product

import numpy as np

from support import formats
from support.machine import grid, per_block
from support.machine_cube import strip_offsets
from support.machine_rows import typed
from support.machine_trials import trials

TO_GM, TO_L1 = "copy_matrix_cc_to_gm", "copy_matrix_cc_to_cbuf"
# The mode for each destination and source. The name of a mode with a scale for each column starts with a V.
CASTS = {("f32", "f32"): "NoQuant", ("i32", "i32"): "NoQuant", ("f16", "f32"): "F322F16", ("bf16", "f32"): "F322BF16"}
SCALINGS = {
    ("i8", "f32"): "QF322B8_PRE",
    ("u8", "f32"): "QF322B8_PRE",
    ("i8", "i32"): "REQ8",
    ("u8", "i32"): "REQ8",
    ("f16", "i32"): "DEQF16",
    ("i16", "i32"): "SHIFTS322S16",
}
ROWS, SRC_STRIDE = 21, 48
# These are fields of a scale's word.
SHIFT_BIT, PRESHIFT_BIT, OFFSET_BIT, SIGNED_BIT = 32, 36, 37, 46
SCALE_BITS = 0xFFFFE000
SPECIAL_SCALES = {"long": 1 / 3, "negative": -0.375, "overflowing": 24}


def accumulator(t, dtype, count):
    """Many of the values become ties, when they are narrowed or scaled."""
    if dtype == "i32":
        return t.holding("L0C", dtype, t.random.integers(-16000, 16000, count) >> t.random.integers(0, 8, count))
    short = t.random.integers(-8000, 8000, count) / 2.0 ** t.random.integers(1, 8, count)
    return t.holding("L0C", dtype, np.where(t.random.random(count) < 0.7, short, t.numbers(dtype, count)))


def word_of(scale):
    return np.asarray(scale, "f4").view("u4").astype("i8")


def scale_words(t, target, count):
    """Returns words with a scale and an offset, or with a shift."""
    if target == "i16":
        return t.random.integers(0, 6, count) << SHIFT_BIT
    words = word_of(t.random.choice([0.5, 0.375, 1.25, 0.046875], count))
    if target == "f16":
        return words
    return words | (t.random.integers(-40, 40, count) & 511) << OFFSET_BIT | (target == "i8") << SIGNED_BIT


def scaled(x, words, target, relu):
    """ReLU gives a negative value the scale 0. The hardware keeps ten bits of a scale's mantissa."""
    x = np.maximum(x, 0) if relu else x
    shift = (words >> SHIFT_BIT & 15) + 1
    if target == "i16":
        return x >> shift
    x = np.where(words >> PRESHIFT_BIT & 1, x / 2**shift, x)
    product = formats.rounded(x * formats.decode(words & SCALE_BITS, "f32"), "f32")
    if target == "f16":
        return formats.rounded(product, "f16", saturate=True)
    offset = ((words >> OFFSET_BIT & 511) ^ 256) - 256
    return np.clip(np.clip(np.rint(product), -256, 255) + offset, *formats.limits(target))


def set_scales(t, words, issue):
    """Makes one word the scale of all columns, or puts a word for each column into FB."""
    if len(words) == 1:
        issue("set_quant_pre", words[0])
        return
    table = t.blank("FB", "u64", 128).at(48)
    t.prepare("copy_cbuf_to_fbuf", table, t.holding("L1", "u64", words), 1, -(-len(words) // 16), 0, 0)
    issue("set_fpc", table.offset // 128 << 8)


def strips(dtype, columns, stride, width):
    """Returns the offsets of an NZ destination. Of 8-bit elements, 16 columns that remain keep a strip of their own."""
    offsets = strip_offsets(ROWS, columns, stride * per_block(dtype), width)
    if rest := columns % width:
        offsets[:, -rest:] = offsets[0, -rest] + grid((ROWS, rest), (rest, 1))
    return offsets


def store(t, name, target, source, layout, mode, relu=False, columns=None, is_packed=False, old=None):
    """Issues the copy, and returns the destination, the offsets that it writes and the values that it reads."""
    columns = columns or (43 if layout == "ND" else 64)
    of = strip_offsets(ROWS, columns, 16 * SRC_STRIDE)
    if layout == "ND":
        stride, fractals = columns + 6, -(-columns // 16) * 3 + 2
        matrix_stride = ROWS * stride + 5
        of, to = np.stack([of, of + 256 * fractals]), grid((2, matrix_stride), (ROWS, stride), (columns, 1))
        issue = t.run if mode == "NoQuant" and not relu else t.prepare
        issue("set_nd_para", 2 | fractals << 16 | matrix_stride << 32)
    else:
        stride = 47
        to = strips(target, columns, stride, 8 if layout == "split" else max(16, per_block(target)))
    space, src = "GM" if name == TO_GM else "L1", accumulator(t, source, of.max() + 1)
    dst = t.holding(space, target, old(to.max() + 1)) if old else t.blank(space, target, to.max() + 1)
    splits, is_nd = layout == "split", layout == "ND"
    if is_packed:
        flags = SRC_STRIDE | relu << 39 | splits << 42 | is_nd << 43
        t.run(name, dst, src, columns << 4 | ROWS << 16 | stride << 32, f"{flags} | (uint64_t){mode} << 34")
    else:
        t.run(name, dst, src, 0, columns, ROWS, stride, SRC_STRIDE, 0, mode, relu, splits, is_nd)
    return dst, to, src[of]


def forms(modes):
    """Returns each way to call the fixpipe with these types. Only a copy to GM can write rows."""
    ways = {TO_GM: product(["NZ", "ND"], ["fields", "packed"]), TO_L1: [("NZ", "fields")]}
    return [(*case, *way) for name in ways for way in ways[name] for case in typed(name) if case[1:] in modes]


@trials(forms(CASTS))
def test_an_accumulator_is_copied_or_narrowed(t, name, target, source, layout, form):
    for relu in (False, True):
        dst, to, x = store(t, name, target, source, layout, CASTS[target, source], relu, is_packed=form == "packed")
        dst[to] = np.maximum(x, 0) if relu else x


@trials([(*case, each) for case in forms(SCALINGS) for each in ("scalar", "vector")])
def test_an_accumulator_is_scaled(t, name, target, source, layout, form, scales):
    mode = ("V" if scales == "vector" else "") + SCALINGS[target, source]
    words = scale_words(t, target, 1 if scales == "scalar" else 43 if layout == "ND" else 64)
    set_scales(t, words, t.run if name == TO_L1 else t.prepare)
    for relu in (False, True):
        dst, to, x = store(t, name, target, source, layout, mode, relu, is_packed=form == "packed")
        dst[to] = scaled(x, words, target, relu)


@trials([TO_GM, TO_L1])
def test_an_odd_strip_of_8_bit_elements_stays_16_columns_wide(t, name):
    words = scale_words(t, "i8", 1)
    set_scales(t, words, t.prepare)
    dst, to, x = store(t, name, "i8", "i32", "NZ", "REQ8", columns=48)
    dst[to] = scaled(x, words, "i8", False)


@trials(["fields", "packed"])
def test_channels_are_split_into_strips_of_eight(t, form):
    dst, to, x = store(t, TO_GM, "f32", "f32", "split", "NoQuant", columns=40, is_packed=form == "packed")
    dst[to] = x


@trials(product(SPECIAL_SCALES, ["scalar", "vector"]))
def test_a_scale_may_be_long_negative_or_overflow(t, kind, scales):
    words = np.full(1 if scales == "scalar" else 64, word_of(SPECIAL_SCALES[kind]))
    set_scales(t, words, t.prepare)
    for relu in (False, True):
        dst, to, x = store(t, TO_GM, "f16", "i32", "NZ", "DEQF16" if scales == "scalar" else "VDEQF16", relu)
        dst[to] = scaled(x, words, "f16", relu)
        dst.allow(to)


@trials()
def test_a_word_can_shift_an_integer_before_it_is_scaled(t):
    """The vendor does not say how the shift rounds, so only exact results are compared."""
    words = word_of([0.5]) | 2 << SHIFT_BIT | 1 << PRESHIFT_BIT | 1 << SIGNED_BIT
    set_scales(t, words, t.prepare)
    dst, to, x = store(t, TO_GM, "i8", "i32", "NZ", "REQ8")
    dst[to] = scaled(x, words, "i8", False)
    dst.ignore(to[x % 8 != 0])


def copy_scales(t, bursts, units):
    """A burst and a gap in FB count 128 bytes, and a gap in L1 counts 32. The fixpipe then uses every word."""
    table = t.blank("FB", "u64", 160)
    words, src = scale_words(t, "i8", 160), t.holding("L1", "u64", scale_words(t, "i8", 160))
    t.prepare("copy_cbuf_to_fbuf", table, t.holding("L1", "u64", words), 1, 10, 0, 0)
    t.run("copy_cbuf_to_fbuf", table.at(16), src, bursts, units, 5, 3)
    length = 16 * units
    words[16 + grid((bursts, length + 3 * 16), (length, 1))] = src[grid((bursts, length + 5 * 4), (length, 1))]
    t.prepare("set_fpc", 0)
    dst, to, x = store(t, TO_GM, "i8", "i32", "NZ", "VREQ8", columns=160)
    dst[to] = scaled(x, words, "i8", False)


@trials()
def test_scales_are_copied_to_fb(t):
    copy_scales(t, bursts=1, units=3)


@trials([(*types, *way) for types in CASTS for way in [("NZ", "add"), ("ND", "add"), ("ND", "max"), ("NZ", "min")]])
def test_an_atomic_store_combines_the_narrowed_value_with_what_gm_holds(t, target, source, layout, operation):
    t.prepare(f"set_atomic_{operation}")
    t.prepare(f"set_atomic_{target.replace('i', 's')}")
    mode = CASTS[target, source]
    dst, to, x = store(t, TO_GM, target, source, layout, mode, True, old=lambda n: t.random.integers(-99, 99, n))
    function = {"add": np.add, "max": np.maximum, "min": np.minimum}[operation]
    dst[to] = function(dst[to], formats.rounded(np.maximum(x, 0), target))
