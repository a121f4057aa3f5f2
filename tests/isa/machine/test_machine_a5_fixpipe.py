"""These tests compare A5's fixpipe, which moves an accumulator to GM, to L1 or to UB, with numpy."""

from itertools import product

import numpy as np

from support import formats
from support.machine import grid, per_block
from support.machine_cube import strip_offsets
from support.machine_rows import typed
from support.machine_trials import trials

A5 = ["a5"]
NAMES = {"GM": "copy_matrix_cc_to_gm", "L1": "copy_matrix_cc_to_cbuf", "UB": "copy_matrix_cc_to_ub"}
CASTS = {("f32", "f32"): "NoQuant", ("i32", "i32"): "NoQuant", ("f16", "f32"): "F322F16", ("bf16", "f32"): "F322BF16"}
# The name of a mode with a scale for each column starts with a V.
SCALINGS = {
    ("f32", "f32"): "QF322F32_PRE",
    ("f16", "f32"): "QF322F16_PRE",
    ("bf16", "f32"): "QF322BF16_PRE",
    ("i8", "f32"): "QF322B8_PRE",
    ("u8", "f32"): "QF322B8_PRE",
    ("hif8", "f32"): "QF322HIF8_PRE",
    ("f8E4M3FN", "f32"): "QF322FP8_PRE",
    ("f16", "i32"): "DEQF16",
    ("bf16", "i32"): "QS322BF16_PRE",
    ("i8", "i32"): "REQ8",
    ("u8", "i32"): "REQ8",
}
ROWS, COLUMNS, SRC_STRIDE = 10, 64, 23
OFFSET_BIT, SIGNED_BIT, OVERFLOW_BIT = 37, 46, 48
SLOPE_SEGMENT = 0x10000


def word_of(scale):
    return np.asarray(scale, "f4").view("u4").astype("i8")


def accumulator(t, dtype, count):
    return t.holding("L0C", dtype, t.random.integers(-999, 999, count) / (1 if dtype == "i32" else 8))


def places(t, layout, target, rows, columns):
    """Sets the registers of a layout. Returns the offsets that are written and read, and the stride of dst."""
    of = strip_offsets(ROWS * 2, COLUMNS, 16 * SRC_STRIDE)[:: 2 if layout == "DN" else 1][:ROWS]
    if layout in ("NZ", "split"):
        width = 8 if layout == "split" else max(16, per_block(target))
        return strip_offsets(rows, columns, 13 * 32, width), of, 13 * 32
    issue = t.run if target == "i32" else t.prepare
    issue("set_loop3_para", 2 | 101 << 16 | 2112 << 32)
    if layout == "DN":
        issue("set_channel_para", 2 << 48)
    to = grid((2, 2112), (rows, 96), (columns, 1)) if layout == "ND" else grid((2, 2112), (rows, 1), (columns, 24))
    return to, np.stack([of, of + 101 * 16]), 96 if layout == "ND" else 24


def issue_store(t, space, dst, src, stride, layout, mode, is_packed=False, relu=0, clips=False, dual=0):
    name, core = NAMES[space[:2]], space == "UB1"
    splits, is_nd, is_dn = (layout == each for each in ("split", "ND", "DN"))
    if is_packed:
        flags = SRC_STRIDE | dual << 16 | core << 18 | clips << 30 | relu << 39 | splits << 42 | is_nd << 43
        xt = f"{flags | is_dn << 62} | ((uint64_t){mode} & 31) << 34 | {mode} >> 5 << 29"
        t.run(name, dst, src, COLUMNS << 4 | ROWS << 16 | stride << 32, xt)
    else:
        own = (dual, core) if space[:2] == "UB" else (0,)
        modes = clips, 0, mode, relu, splits, is_nd, *[0] * 10, is_dn
        t.run(name, dst, src, 0, COLUMNS, ROWS, stride, SRC_STRIDE, *own, *modes)


def store(t, space, target, source, layout, mode, **options):
    """Issues the store, and returns the destination, the offsets that it writes and the values that it reads."""
    to, of, stride = places(t, layout, target, ROWS, COLUMNS)
    dst, src = t.blank(space, target, to.max() + 1), accumulator(t, source, of.max() + 1)
    issue_store(t, space, dst, src, stride, layout, mode, **options)
    return dst, to, src[of]


def set_table(t, dtype, values, address):
    """Puts a value for each column into FB, in two bursts with gaps in L1."""
    units, width = COLUMNS * formats.size(dtype) // 128, per_block(dtype)
    src = t.holding("L1", dtype, np.pad(np.reshape(values, (2, -1)), [(0, 0), (0, 3 * width)]))
    t.prepare("copy_cbuf_to_fbuf", f"(__fbuf__ uint8_t*){address}", src, 2, units, 3, 0)


def set_scales(t, target, is_vector, issue):
    """Returns the scales and the offsets that it has set."""
    count = COLUMNS if is_vector else 1
    scales = t.random.choice([0.5, 0.375, 1.25], count)
    offsets = t.random.integers(-40, 40, count) * (not formats.is_float(target))
    words = word_of(scales) | (offsets & 511) << OFFSET_BIT | (target == "i8") << SIGNED_BIT
    if is_vector:
        set_table(t, "u64", words, 384)
        issue("set_fpc", 3 << 8)
    else:
        issue("set_quant_pre", words[0])
    return scales, offsets


def narrowed(x, target, offsets=0):
    if formats.is_float(target):
        return formats.rounded(x, target, "ROUND" if target == "hif8" else "RINT")
    return np.clip(np.clip(np.rint(x), -256, 255) + offsets, *formats.limits(target))


def ways():
    """Returns each memory with each pair of types and each form. The layouts and the kinds of scale take turns."""
    cases = product(NAMES, [case[1:] for case in typed(NAMES["GM"], arch="a5")], [False, True])
    return [(space, *types, is_packed, ["NZ", "ND", "DN"][i % 3]) for i, (space, types, is_packed) in enumerate(cases)]


@trials(ways(), archs=A5)
def test_an_accumulator_is_scaled_or_copied(t, space, target, source, is_packed, layout):
    if (target, source) not in SCALINGS:
        dst, to, x = store(t, space, target, source, layout, "NoQuant", is_packed=is_packed)
        dst[to] = x
        return
    is_vector = is_packed == (space == "L1")
    scales, offsets = set_scales(t, target, is_vector, t.run if (space, target) == ("GM", "i8") else t.prepare)
    mode = "V" * is_vector + SCALINGS[target, source]
    dst, to, x = store(t, space, target, source, layout, mode, is_packed=is_packed, relu=int(space == "UB"))
    dst[to] = narrowed((np.maximum(x, 0) if space == "UB" else x) * scales, target, offsets)
    dst.allow(to)


@trials([(*types, layout) for types in CASTS for layout in ("NZ", "ND", "DN")] + [("f32", "f32", "split")], archs=A5)
def test_an_accumulator_is_narrowed_in_each_layout(t, target, source, layout):
    dst, to, x = store(t, "GM", target, source, layout, CASTS[target, source], relu=1)
    dst[to] = np.maximum(x, 0)


@trials(product([2, 3], [False, True], ["f16", "i8"]), archs=A5)
def test_a_slope_replaces_the_scale_of_negative_sums_and_a_clip_bounds_the_result(t, relu, is_packed, target):
    slopes = t.random.choice([0.125, 0.25, 0.75], COLUMNS if relu == 3 else 1)
    scales, offsets = set_scales(t, target, False, t.prepare)
    if relu == 3:
        set_table(t, "f32", slopes, SLOPE_SEGMENT + 5 * 64)
        t.prepare("set_fpc", 5)
    else:
        t.run("set_relu_alpha", word_of(slopes)[0])
    t.run("set_fix_clip_relu", int(formats.encode(21, "f16" if target == "f16" else "i16")))
    mode = SCALINGS[target, "f32"]
    dst, to, x = store(t, "L1", target, "f32", "ND", mode, is_packed=is_packed, relu=relu, clips=True)
    dst[to] = np.minimum(narrowed(x * np.where(x < 0, slopes, scales), target, offsets), 21)


@trials(archs=A5)
def test_hybrid_rounding_compares_the_bits_that_are_cut_off_with_the_lowest_ones(t):
    """The lowest 14 bits of these sums are zero, so those from 16 on round away from zero."""
    t.prepare("set_quant_pre", word_of(1))
    dst, to, x = store(t, "GM", "hif8", "f32", "ND", "QF322HIF8_PRE_HYBRID")
    away = np.sign(x) * formats.rounded(abs(x), "hif8", "CEIL")
    dst[to] = np.where(abs(x) >= 16, away, narrowed(x, "hif8"))


@trials(product(["f16", "f8E4M3FN"], [False, True]), archs=A5)
def test_ctrl_decides_whether_a_result_overflows_or_saturates(t, target, saturates):
    t.prepare("set_quant_pre", word_of(1024 if target == "f16" else 8))
    if saturates:
        t.run("set_ctrl", f"sbitset0(get_ctrl(), {OVERFLOW_BIT})")
    dst, to, x = store(t, "GM", target, "f32", "ND", SCALINGS[target, "f32"])
    dst[to] = formats.rounded(x * (1024 if target == "f16" else 8), target, saturate=saturates)


@trials(product([0, 1, 2], ["NZ", "ND"], [False, True]), archs=A5)
def test_the_second_vector_core_gets_all_or_half_of_the_rows_or_of_the_columns(t, dual, layout, is_packed):
    to, of, stride = places(t, layout, "f32", ROWS // (1 + (dual == 1)), COLUMNS // (1 + (dual == 2)))
    first, second = (t.blank(space, "f32", to.max() + 1) for space in ("UB", "UB1"))
    src = accumulator(t, "f32", of.max() + 1)
    issue_store(t, "UB" if dual else "UB1", second, src, stride, layout, "NoQuant", is_packed, dual=dual)
    first[to], second[to] = np.split(src[of], 2, dual - 3) if dual else (first[to], src[of])


@trials(archs=A5)
def test_bursts_of_scales_are_copied_to_fb(t):
    """A burst and a gap in FB count 64 bytes, and a gap in L1 counts 32."""
    scales, others = t.random.choice([0.5, 0.375, 1.25], COLUMNS), t.random.choice([2, 3, 5], 64)
    set_table(t, "u64", word_of(scales), 0)
    t.run("copy_cbuf_to_fbuf", t.blank("FB", "u64", 64).at(8), t.holding("L1", "u64", word_of(others)), 2, 2, 5, 3)
    scales[8 + grid((2, 16 + 3 * 8), (16, 1))] = others[grid((2, 16 + 5 * 4), (16, 1))]
    t.prepare("set_fpc", 0)
    dst, to, x = store(t, "GM", "f32", "f32", "NZ", "VQF322F32_PRE")
    dst[to] = x * scales
