"""These tests run tcvt between every pair of types, on each 8- or 16-bit value and on the edges of wider types."""

import numpy as np
import pytest

from support import formats
from support.formats import TABLES, TO_WHOLE, is_float, is_packed, limits, rounded, size
from support.kernel_builder import enum
from support.launcher import not_batched
from support.op_table import covers, on

FP8, FP4 = "f8E4M3FN f8E4M3 f8E5M2", "f4E2M1x2 f4E1M2x2"
# From the overloads of TCvt.hpp in pto-isa's a2a3 and a5 folders.
TARGETS = {
    "a3": {
        "f32": "f32 f16 bf16 i16 i32 i64",
        "f16": "f32 i32 i16 i8 u8 i4x2",
        "bf16": "f32 i32",
        "i64": "f32 i32",
        "i32": "f32 f16 i16 i64",
        "i16": "f16 f32",
        "i8": "f16",
        "u8": "f16",
        "i4x2": "f16",
    },
    "a5": {
        "f32": f"f32 f16 bf16 i16 i32 i64 hif8 {FP8}",
        "f16": "f32 i32 i16 i8 u8 hif8",
        "bf16": f"f32 i32 f16 {FP4}",
        "i64": "f32 i32",
        "i32": "f32 i16 u16 i64 u8",
        "u32": "u8 u16 i16",
        "i16": "u8 f16 f32 u32 i32",
        "i8": "f16 i16 i32",
        "u8": "f16 u16",
        "hif8": "f32",
        **{name: "f32" for name in FP8.split()},
        **{name: "bf16" for name in FP4.split()},
    },
}
WRAPS_ON_A3 = {("f32", "i16"), ("f16", "i16"), ("f16", "i8"), ("f16", "u8"), ("i32", "i16"), ("i64", "i32")}
SHAPE, VALID = (64, 160), (63, 130)


def source_bits(k, dtype, target):
    if size(dtype) <= 2:
        return np.arange(1 << 8 * size(dtype))
    noise = k.random.integers(0, 1 << 63, 2000) >> k.random.integers(0, 63, 2000)
    if not is_float(dtype):
        # Around the powers of two, and around the ties of f16 and f32 above them.
        powers = 1 << np.arange(8 * size(dtype) - 1)
        edges = np.concatenate([powers + (powers >> bits) * n for bits in (11, 24) for n in (0, 1, 3)])
        near = np.concatenate([edges - 1, edges, edges + 1, noise, [limits("i64")[1]]])
        return formats.encode(np.concatenate([near, -near, -near - 1]), dtype)
    # Each value of the target, or a sample of them, each tie between two, and the floats on both sides of those.
    ladder = np.unique(abs(TABLES[target][np.isfinite(TABLES[target])])) if target in TABLES else np.arange(99.0)
    ladder = np.append(ladder, 2 * ladder[-1] - ladder[-2])
    steps = np.unique(np.r_[0:60, -60:-1, k.random.integers(0, len(ladder) - 1, 300)] % (len(ladder) - 1))
    steps = np.arange(len(ladder) - 1) if len(ladder) < 256 else steps
    edges = (
        np.concatenate(
            [
                ladder[steps],
                (ladder[steps] + ladder[steps + 1]) / 2,
                2.0 ** np.arange(66),
                2.0 ** np.arange(24) - 0.5,
                [np.inf, np.nan],
            ]
        )
        .astype("f4")
        .view("u4")
        .astype("i8")
    )
    near = np.concatenate([edges - 1, edges, edges + 1, k.random.integers(0, 1 << 31, 2000)])
    return np.concatenate([near, near ^ 1 << 31]).astype("u4")


def converted(values, arch, source, target, mode, saturate):
    if target == "hif8":
        mode = "ROUND"
    elif target in FP8.split() or (source, target) == ("i32", "f16"):
        mode = "RINT"
    elif mode == "ODD" and (source, target) != ("f32", "f16"):
        mode = "RINT" if is_float(target) or is_packed(target) else "TRUNC"
    if source == target:
        return TO_WHOLE[mode](values)
    if is_float(target):
        saturate = saturate and (source, target) == ("bf16", "f16")
        return rounded(np.where(np.isnan(values), 0, values) if saturate else values, target, mode, saturate)
    if is_float(source):
        whole, is_finite = np.nan_to_num(TO_WHOLE[mode](values.astype(np.longdouble))), np.isfinite(values)
        values = np.clip(whole, *map(np.longdouble, limits("i64" if target == "i64" else "i32"))).astype("i8")
        if arch == "a5" and not saturate:
            low_bits = np.fmod(abs(whole), np.longdouble(2) ** 64).astype("u8")
            values = np.where(is_finite, np.where(whole < 0, -low_bits, low_bits).view("i8"), values)
    return rounded(values, target, saturate=saturate or (arch == "a3" and (source, target) not in WRAPS_ON_A3))


@not_batched
@covers("tcvt")
def test_every_target_rounding_and_saturation(k, op, dtype):
    """The values go through the same two tiles a piece at a time."""

    def pieces_of(kind):
        halve = 2 if is_packed(kind) else 1
        return (SHAPE[0], SHAPE[1] // halve), (VALID[0], VALID[1] // halve)

    with k.unchecked_tiles():
        for target in TARGETS[k.arch][dtype].split():
            bits, (shape, valid), (wide, wide_valid) = (
                source_bits(k, dtype, target),
                pieces_of(dtype),
                pieces_of(target),
            )
            count = -(-len(bits) // np.prod(valid))
            source = k.tensor(dtype, (count * valid[0], valid[1]))
            source.set_bits(np.resize(bits, source.positions.shape))
            src, dst = k.tile(dtype, shape, valid, address=0), k.tile(target, wide, wide_valid, address=96 * 1024)
            for mode in TO_WHOLE:
                for saturate in (False, True):
                    result = k.tensor(target, (count * valid[0], wide_valid[1]))
                    for row in range(0, count * valid[0], valid[0]):
                        k.op("tload", [source.window(valid, (row, 0))], [src])
                        k.op(
                            op,
                            [src],
                            [dst],
                            rmode=enum("round_mode", mode),
                            satmode=enum("saturation_mode", "ON" if saturate else "OFF"),
                        )
                        k.op("tstore", [dst], [result.window(wide_valid, (row, 0))])
                    result.expect(converted(source.values, k.arch, dtype, target, mode, saturate))
    k.check()


@on("a5")
@pytest.mark.parametrize(
    "target, codes",
    [
        ("f8E4M3FN", {1: 0x38, 448: 0x7E, 464: 0x7E, 465: 0x7F, 2**-9: 0x01, 2**-10: 0x00, -0.0: 0x80}),
        ("f8E5M2", {1: 0x3C, 57344: 0x7B, 61440: 0x7C, 2**-16: 0x01, -2: 0xC0}),
        ("hif8", {1: 0x08, 2: 0x10, 0.5: 0x18, 1.0625: 0x09, 2**15: 0x6E, 2**-22: 0x01, np.inf: 0x6F, -0.0: 0}),
    ],
)
def test_published_codes(k, target, codes):
    src, dst = k.tile("f32", (1, 32), (1, len(codes))), k.tile(target, (1, 32), (1, len(codes)))
    src.valid.set(list(codes))
    k.op("tcvt", [src], [dst])
    dst.valid.expect_bits(list(codes.values()))
    k.check()
