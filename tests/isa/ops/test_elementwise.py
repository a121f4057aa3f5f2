"""These tests compare the element-wise arithmetic, logic, comparison and selection ops with numpy."""

import numpy as np
import pytest

from support.formats import is_float, limits, rounded, size
from support.kernel_builder import enum
from support.op_table import covers, on, on_both
from support.vector import BINARY, COMPARISONS, SHAPE, VALID, expect_odd_byte, quotient, scratch, tile

UNARY = {
    "tneg": np.negative,
    "tabs": np.abs,
    "trelu": lambda x: np.where(x > 0, x, 0),
    "tnot": np.invert,
    "texp": np.exp,
    "tlog": np.log,
    "tsqrt": np.sqrt,
    "trecip": np.reciprocal,
    "trsqrt": lambda x: 1 / np.sqrt(x),
}


def second_source(k, dtype, is_scalar, values):
    if is_scalar:
        return k.constant(values[0, 0], dtype), rounded(values[0, 0], dtype)
    source = tile(k, dtype, values)
    return source, source.valid.values


@covers(*BINARY, *(name + "s" for name in BINARY if name != "tdiv"))
def test_binary(k, op, dtype):
    a, dst = tile(k, dtype), k.dynamic_tile(dtype, SHAPE, VALID)
    values = k.numbers(dtype, SHAPE)
    if op == "tsubs" and dtype in ("i32", "u32"):
        values //= 256  # A3 passes this scalar through an f32.
    b, second = second_source(k, dtype, op not in BINARY, values)
    tmp = k.dynamic_tile(dtype, SHAPE, VALID) if op.startswith("txor") else None
    k.op(op, [a, b, tmp], [dst])
    dst.valid.expect(BINARY.get(op, BINARY.get(op[:-1]))(a.valid.values, second))
    expect_odd_byte(k, dst)
    if tmp and k.arch == "a3":
        tmp.valid.expect_garbage()
        expect_odd_byte(k, tmp)
    k.check()


@on_both
@pytest.mark.parametrize("name", ["tadds", "tsubs", "tmuls", "tdivs", "tmaxs", "tmins"])
@pytest.mark.parametrize(
    "shape, valid, layout", [((16, 1), (13, 1), "dn"), ((8, 3), None, "dn"), ((32, 16), None, "nz")]
)
def test_columns_without_gaps_take_a_scalar(k, name, shape, valid, layout):
    src, dst = (k.source("f32", shape, valid, layout) for _ in range(2))
    k.op(name, [src, k.constant(0.75, "f32")], [dst])
    dst.valid.expect(BINARY[name[:-1]](src.valid.values, 0.75))
    k.check()


@on_both
def test_whole_tiles_of_fractals_add(k):
    a, b, dst = (k.source("f16", (32, 32), None, "zz") for _ in range(3))
    k.op("tadd", [a, b], [dst])
    dst.expect(a.values + b.values)
    k.check()


def unary(k, name, dtype, values):
    if name == "trsqrt" and k.arch == "a5":
        return 1 / rounded(np.sqrt(values), dtype)
    return UNARY[name](values)


@covers(*UNARY)
def test_unary(k, op, dtype):
    src, dst = tile(k, dtype), tile(k, dtype)
    k.op(op, [src], [dst])
    dst.valid.expect(unary(k, op, dtype, src.valid.values))
    k.check()


@on_both
@pytest.mark.parametrize("name", ["texp", "tlog", "tsqrt", "trecip", "trsqrt"])
@pytest.mark.parametrize("kind, shape", [("f16", (128, 256)), ("f32", (64, 256))])
@pytest.mark.parametrize("sign", [0, 1])
def test_functions_are_correctly_rounded_over_the_whole_range(k, name, kind, shape, sign):
    src, dst = k.tile(kind, shape), k.tile(kind, shape)
    steps = np.arange(np.prod(shape)).reshape(shape)
    src.set_bits((steps if kind == "f16" else steps * 0x20001 & 0x7FFFFFFF) | sign << 8 * size(kind) - 1)
    k.op(name, [src], [dst])
    dst.expect(unary(k, name, kind, src.values))
    k.check()


@covers("trsqrt")
def test_rsqrt_with_tmp(k, op, dtype):
    src, dst = tile(k, dtype, abs(k.numbers(dtype, SHAPE))), tile(k, dtype)
    k.op(op, [src, scratch(k, dtype, (1, 16), used=32)], [dst], precisionType=enum("rsqrt_precision", "high_precision"))
    dst.valid.expect(1 / rounded(np.sqrt(src.valid.values), dtype))
    k.check()


@covers("taddc", "tsubc", "taddsc", "tsubsc")
def test_three_sources(k, op, dtype):
    a, c, dst = tile(k, dtype), tile(k, dtype), tile(k, dtype)
    b, second = second_source(k, dtype, op.endswith("sc"), k.numbers(dtype, SHAPE))
    k.op(op, [a, b, c], [dst])
    dst.valid.expect(rounded(BINARY[op[:4]](a.valid.values, second), dtype) + c.valid.values)
    k.check()


@covers("taddrelu")
def test_add_then_relu(k, op, dtype):
    a, b, dst = (tile(k, dtype) for _ in range(3))
    k.op(op, [a, b], [dst])
    dst.valid.expect(np.maximum(rounded(a.valid.values + b.valid.values, dtype), 0))
    k.check()


@covers("tprelu", "tlrelu")
def test_leaky_relu(k, op, dtype):
    src, dst = tile(k, dtype), tile(k, dtype)
    slope, slopes = second_source(k, dtype, op == "tlrelu", k.numbers(dtype, SHAPE))
    tmp = scratch(k, "u8", (8, 32), used=np.s_[:5, : 32 // size(dtype)]) if op == "tprelu" else None
    k.op(op, [src, slope, tmp], [dst])
    if tmp and k.arch == "a3":
        tmp[5, : 32 // size(dtype)].expect_garbage()
    dst.valid.expect(np.where(src.valid.values > 0, src.valid.values, src.valid.values * slopes))
    k.check()


@covers("taxpy")
def test_axpy_reads_its_destination(k, op, dtype):
    for target in [dtype] + ["f32"] * (dtype == "f16"):
        src, dst = tile(k, dtype), tile(k, target)
        k.op(op, [src, k.constant(-0.25, dtype)], [dst])
        dst.valid.expect(dst.valid.values - src.valid.values / 4)
    k.check()


def check_scalar_division(k, dtype, scalar_first):
    src, dst, scalar = tile(k, dtype), tile(k, dtype), k.constant(7, dtype)
    k.op("tdivs", [scalar, src] if scalar_first else [src, scalar], [dst])
    seven = np.full_like(src.valid.values, 7)
    dst.valid.expect(quotient(seven, src.valid.values) if scalar_first else quotient(src.valid.values, seven))
    k.check()


@covers("tdivs")
def test_tile_over_scalar(k, dtype):
    check_scalar_division(k, dtype, False)


@covers("tdivs", form=1)
def test_scalar_over_tile(k, dtype):
    check_scalar_division(k, dtype, True)


@covers("trem", "trems", "tfmod", "tfmods")
def test_remainders_take_the_sign_of_the_divisor_or_of_the_dividend(k, op, dtype):
    signs = k.random.choice([1] if dtype[0] == "u" else [-1, 1], (2, *SHAPE))
    unit = 0.25 if is_float(dtype) else 1
    for flip in [1] if dtype[0] == "u" else [1, -1]:
        divisors = k.random.integers(2, 30, SHAPE) * signs[1] * flip * unit
        # A multiple of the divisor is left out, as only the sign of its zero would differ.
        dividends = (
            k.random.integers(0, 20, SHAPE) * abs(divisors[0, 0] if op[-1] == "s" else divisors) + unit
        ) * signs[0]
        a, dst = tile(k, dtype, dividends), tile(k, dtype)
        b, second = second_source(k, dtype, op[-1] == "s", divisors)
        tmp = scratch(k, dtype, (2, 64), used=np.s_[0, :41]) if "rem" in op else None
        k.op(op, [a, b, tmp], [dst])
        dst.valid.expect((np.mod if "rem" in op else np.fmod)(a.valid.values, second))
        if op == "trem" and k.arch == "a3":
            tmp[1, : 64 if is_float(dtype) else 41].expect_garbage()
            if not is_float(dtype):
                b.valid.expect_garbage()
    k.check()


@on("a3")
@pytest.mark.parametrize("dtype", ["i32", "f32"])
def test_the_first_repeat_decides_which_signs_trems_mends(k, dtype):
    # Either value rounds to a quotient that is one too high, and so leaves a negative rest.
    hard, divisor = (1 << 26, 3) if dtype == "i32" else (np.float32(0.9), np.float32(0.1))
    values = np.zeros((1, 128), "i8" if dtype == "i32" else "f4")
    values[0, [1, 66]] = hard
    rest = hard - np.floor(np.float32(hard) / np.float32(divisor)).astype(values.dtype) * divisor
    assert rest < 0
    dst, tmp = k.tile(dtype, (1, 128)), scratch(k, dtype, (1, 128), used=np.s_[:])
    k.op("trems", [k.tile(dtype, (1, 128), values=values), k.constant(divisor, dtype), tmp], [dst])
    expected = np.zeros_like(values)
    expected[0, [1, 65, 66]] = rest + divisor, divisor, rest
    dst.expect(expected)
    k.check()


@on_both
@pytest.mark.parametrize("scale, is_mended", [(1, True), (2.0**-80, False)])
def test_a_remainder_keeps_a_wrong_sign_if_its_product_with_the_divisor_underflows(k, scale, is_mended):
    a, b = np.float32(0.9) * np.float32(scale), np.float32(0.1) * np.float32(scale)
    rest = a - np.floor(a / b) * b
    assert rest < 0 and (rest * b < 0) == is_mended
    dst, tmp = k.tile("f32", (1, 64)), scratch(k, "f32", (2, 64), used=np.s_[:])
    k.op("trem", [k.tile("f32", (1, 64), values=a), k.tile("f32", (1, 64), values=b), tmp], [dst])
    dst.expect(np.full((1, 64), rest + b if is_mended else rest))
    k.check()


@on("a5")
def test_the_worst_integer_cases_are_defined(k):
    least, most = limits("i32")
    a = k.tile("i32", (1, 8), values=[least, least, most, 5, -5, 0, least, most])
    b = k.tile("i32", (1, 8), values=[-1, 0, 0, 0, 0, 0, least, most])
    for name, expected in [
        ("tdiv", [least, -1, -1, -1, -1, -1, 1, 1]),
        ("trem", [0, least, most, 5, -5, 0, 0, 0]),
        ("tfmod", [0, least, most, 5, -5, 0, 0, 0]),
        ("tmul", [least, 0, 0, 0, 0, 0, 0, 1]),
        ("tshl", [0, least, most, 5, -5, 0, 0, 0]),
        ("tshr", [-1, least, most, 5, -5, 0, -1, 0]),
    ]:
        dst = k.tile("i32", (1, 8))
        k.op(name, [a, b], [dst])
        dst.expect(expected)
    k.check()


@covers("tpow", "tpows")
def test_power(k, op, dtype):
    floats = is_float(dtype)
    exponents = k.numbers(dtype, SHAPE) if floats else k.random.integers(0, 40, SHAPE)
    src, dst = tile(k, dtype), tile(k, dtype)
    exponent, powers = second_source(k, dtype, op == "tpows", exponents)
    precision = enum("pow_precision", "high_precision" if dtype == "bf16" else None)
    tmp = scratch(k, dtype, SHAPE, VALID, used=np.s_[:5, :41]) if floats else None
    k.op(op, [src, exponent, tmp], [dst], precisionType=precision)
    dst.valid.expect(np.power(src.valid.values, powers))
    k.check()


@covers("tshl", "tshr", "tshls", "tshrs")
def test_shift(k, op, dtype):
    src, dst = tile(k, dtype), tile(k, dtype)
    count, counts = second_source(k, dtype, op[-1] == "s", k.random.integers(1, 8 * size(dtype), SHAPE))
    k.op(op, [src, count], [dst])
    dst.valid.expect(src.valid.values << counts if op[3] == "l" else src.valid.values >> counts)
    k.check()


@covers("tcmp", "tcmps")
def test_comparison_packs_a_mask(k, op, dtype):
    for mode, compare in COMPARISONS.items():
        a, mask = tile(k, dtype, k.random.integers(-2, 3, SHAPE)), k.tile("u8", (8, 32), (5, 6))
        b, second = second_source(k, dtype, op == "tcmps", k.random.integers(-2, 3, SHAPE))
        k.op(op, [a, b], [mask], cmpMode=enum("cmp", mode))
        if k.arch == "a3" and dtype == "i32" and mode != "ne":
            compare = np.equal
        sides = [a.valid.values, second]
        if k.arch == "a3" and dtype in ("i16", "u16"):
            sides = [np.asarray(side).astype(np.int64).astype(np.uint16).view(np.float16) for side in sides]
        width = max(32 // size(dtype), 16 if k.arch == "a5" else 32 if mode == "ne" else 0)
        bits = np.full((5, 8 * width), k.arch == "a3")
        bits[:, :41] = compare(*sides)
        mask[:5, :width].expect(np.packbits(bits, 1, "little"))
    k.check()


@covers("tsel", "tsels")
def test_selection_follows_a_mask(k, op, dtype):
    mask, a, dst = k.tile("u8", (8, 32), (5, 6)), tile(k, dtype), tile(k, dtype)
    b, second = second_source(k, dtype, op == "tsels", k.numbers(dtype, SHAPE))
    kind, used = ("u32", 32 // size(dtype)) if op == "tsel" else (dtype, size(dtype))
    tmp = scratch(k, kind, (1, 64), used=used)
    k.op(op, [mask, a, b, tmp] if op == "tsel" else [mask, a, tmp, b], [dst])
    dst.valid.expect(np.where(np.unpackbits(mask.valid.bits, 1, 41, "little"), a.valid.values, second))
    k.check()


PARTIAL_SHAPES = [((5, 41), (3, 41)), ((5, 20), (5, 41))]


def expect_copied_gaps(k, shapes, dst, a, b):
    """Where only one source is valid, A3 copies its rows from end to end."""
    if k.arch == "a3":
        rows, full = (np.s_[3:5], a) if shapes[0] == VALID else (np.s_[:5], b)
        dst[rows, 41:].expect_bits(full[rows, 41:].bits)


@covers("tpartadd", "tpartmul", "tpartmax", "tpartmin")
def test_partial(k, op, dtype):
    for shapes in PARTIAL_SHAPES:
        a, b = (k.source(dtype, SHAPE, valid) for valid in shapes)
        dst, common = tile(k, dtype), np.s_[: min(shapes[0][0], shapes[1][0]), : min(shapes[0][1], shapes[1][1])]
        k.op(op, [a, b], [dst])
        dst.valid.expect((a if shapes[0] == VALID else b).valid.values)
        dst[common].expect(BINARY["t" + op[5:]](a[common].values, b[common].values))
        expect_copied_gaps(k, shapes, dst, a, b)
    k.check()


@covers("tpartargmax", "tpartargmin")
def test_partial_with_indices(k, op, dtype):
    for shapes in PARTIAL_SHAPES:
        choices = [0, 1, 2, 3] + [np.nan] * is_float(dtype)
        a, b = (k.tile(dtype, SHAPE, valid, values=k.random.choice(choices, SHAPE)) for valid in shapes)
        ia, ib = (k.tile("u32", SHAPE, valid) for valid in shapes)
        dst, indices = tile(k, dtype), tile(k, "u32")
        k.op(op, [a, b, ia, ib], [dst, indices])
        rows, cols = np.indices(VALID)
        has_a, has_b = ((rows < valid[0]) & (cols < valid[1]) for valid in shapes)
        x, y = a[:5, :41].values, b[:5, :41].values
        low, high = (x, y) if op.endswith("max") else (y, x)
        takes_b = has_b & (~has_a | (~(low >= high) if k.arch == "a3" else high > low))
        dst.valid.expect(np.where(takes_b, y, x))
        indices.valid.expect(np.where(takes_b, ib[:5, :41].values, ia[:5, :41].values))
        expect_copied_gaps(k, shapes, dst, a, b)
        expect_copied_gaps(k, shapes, indices, ia, ib)
    k.check()
