"""These tests compare the broadcasts and the reductions along rows and columns with numpy."""

from functools import reduce

import numpy as np
import pytest

from support.formats import is_float, rounded, size
from support.op_table import covers, on, on_both
from support.vector import BINARY, SHAPE, VALID, copied, expect_odd_byte, scratch, tile, whole_blocks

EXPANDS = ["add", "sub", "mul", "div", "max", "min", "expdif"]
FOLDS = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}


def combine(op, dtype, a, b):
    name = op[len("trowexpand") :]
    return np.exp(rounded(a - b, dtype)) if name == "expdif" else BINARY["t" + name](a, b)


@covers("trowexpand", "tcolexpand")
def test_expand(k, op, dtype):
    sources = (
        [k.tile(dtype, SHAPE, (1, 41))]
        if op == "tcolexpand"
        else [k.tile(dtype, SHAPE, (5, 1)), k.tile(dtype, (32, 1), (5, 1), "dn")]
    )
    for src in sources:
        dst = tile(k, dtype)
        k.op(op, [src], [dst])
        if op == "tcolexpand":
            dst[:5, : copied(k, 41, dtype)].expect_bits(src[:1, : copied(k, 41, dtype)].bits)
        else:
            dst.valid.expect_bits(src.valid.bits)
            expect_odd_byte(k, dst)
    k.check()


@covers(*("trowexpand" + name for name in EXPANDS))
def test_one_value_for_each_row_on_either_side(k, op, dtype):
    full, block = tile(k, dtype), 32 // size(dtype)
    column, blocks = k.source(dtype, (32, 1), (5, 1), "dn"), k.source(dtype, (8, block), (5, block))
    for values, has_tmp in [(column, False), (column, True), (blocks, False)]:
        spread = np.tile(values.valid.values, 41)[:, :41]
        for order in (1, -1):
            dst = tile(k, dtype)
            k.op(op, [full, values][::order] + [scratch(k, dtype, used=8 * 32) if has_tmp else None], [dst])
            dst.valid.expect(combine(op, dtype, *[full.valid.values, spread][::order]))
    k.check()


@covers(*("tcolexpand" + name for name in EXPANDS))
def test_one_value_for_each_column_on_either_side(k, op, dtype):
    sources = [tile(k, dtype), k.source(dtype, (1, 64), (1, 41))]
    for order in (1, -1):
        dst = tile(k, dtype)
        k.op(op, sources[::order], [dst])
        dst.valid.expect(combine(op, dtype, *(source.valid.values for source in sources[::order])))
    k.check()


@on_both
@pytest.mark.parametrize("name", ["add", "max", "min", "expdif"])
@pytest.mark.parametrize(
    "axis, shape, valid, layout",
    [
        ("row", (8, 64), (5, 1), "nd"),
        ("row", (8, 1), (4, 1), "dn"),
        ("row", (8, 64), (5, 41), "nd"),
        ("row", (1, 64), (1, 5), "nd"),
        ("col", (1, 64), (1, 40), "nd"),
        ("col", (8, 1), (5, 1), "dn"),
    ],
)
def test_a_source_of_the_wrong_shape_is_refused(k, name, axis, shape, valid, layout):
    k.op(f"t{axis}expand{name}", [tile(k, "f32"), k.tile("f32", shape, valid, layout)], [tile(k, "f32")])
    k.check_finding("invalid-ir", f"t{axis}expand{name}: ")


@covers(*("trow" + name for name in FOLDS))
def test_row_reduction(k, op, dtype):
    # Small powers of two give the same result in any order. Odd integers keep a product from wrapping to zero.
    values = k.random.choice([-2, -1, -0.5, 0.5, 1, 2], SHAPE) if is_float(dtype) else k.numbers(dtype, SHAPE) | 1
    src = tile(k, dtype, None if op[4:] in ("max", "min") else values)
    for dst in [k.tile(dtype, (32, 1), (5, 1), "dn"), k.tile(dtype, SHAPE, (5, 1))]:
        # A row of floats that fits one repeat needs no tmp, except for a product.
        k.op(op, [src, scratch(k, dtype, used=0 if is_float(dtype) and op != "trowprod" else 32)], [dst])
        dst.valid.expect(FOLDS[op[4:]].reduce(src.valid.values, 1, keepdims=True))
    k.check()


@covers(*("tcol" + name for name in FOLDS))
def test_column_reduction_rounds_each_step(k, op, dtype):
    src, dst = tile(k, dtype), k.tile(dtype, SHAPE, (1, 41))
    k.op(op, [src], [dst])

    def fold(a, b):
        return rounded(FOLDS[op[4:]](a, b), dtype)

    a, b, c, d, e = src.valid.values
    dst[0, : copied(k, 41, dtype)].expect_bits(src[0, : copied(k, 41, dtype)].bits)
    dst.valid.expect(reduce(fold, [a, b, c, d, e] if k.arch == "a3" else [a, fold(b, c), fold(d, e)]))
    k.check()


@covers("tcolsum")
def test_column_sum_by_pairs(k, op, dtype):
    src, tmp, dst = tile(k, dtype), k.tile(dtype, SHAPE), k.tile(dtype, SHAPE, (1, 41))
    k.op(op, [src, tmp], [dst], isBinary=True)

    def add(a, b):
        return rounded(a + b, dtype)

    a, b, c, d, e = src.valid.values
    dst[0, : copied(k, 41, dtype)].expect_garbage()
    dst.valid.expect(add(add(add(a, b), e), add(c, d)) if k.arch == "a3" else add(add(a, b), add(add(c, d), e)))
    tmp[:2, :41].expect_garbage()
    k.check()


@covers("trowargmax", "trowargmin", "tcolargmax", "tcolargmin")
def test_the_first_of_equal_extremes_wins(k, op, dtype):
    by_rows = op.startswith("trow")
    values = k.numbers(dtype, 9 if by_rows else 3)
    # A3 compares these as floats, whose order is the same while their upper two bits are clear.
    src = tile(k, dtype, k.random.choice(values // 4 if dtype in ("u16", "u32") else values, SHAPE))
    dst = k.tile("u32", (8, 1), (5, 1), "dn") if by_rows else k.tile("u32", (1, 64), (1, 41))
    # A row that fits one repeat leaves tmp alone. For columns, it holds two or three rows in whole blocks.
    parts = np.arange(3 if size(dtype) == 2 else 2)[:, None] * whole_blocks(41, dtype) + np.arange(41)
    tmp = k.tile(dtype, SHAPE, VALID)
    k.op(op, [src, tmp], [dst])
    if k.arch == "a3" and not by_rows:
        tmp.as_type(dtype)[parts].expect_garbage()
    dst.valid.expect(getattr(np, op[4:])(src.valid.values, int(by_rows), keepdims=True))
    k.check()


@on("a5")
def test_a_nan_is_the_extreme_but_has_no_position(k):
    src = k.tile("f32", (1, 8), values=[1, 9, np.nan, -9, np.nan, 0, 0, 0])
    for name, kind, expected in [("trowargmax", "i32", 0), ("trowargmin", "i32", 0), ("trowmax", "f32", np.nan)]:
        dst = k.tile(kind, (1, 8), (1, 1))
        k.op(name, [src], [dst])
        dst.valid.expect(expected)
    k.check()
