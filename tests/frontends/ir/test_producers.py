"""These tests run IR as other tools write it: all kinds of control flow, the math dialect and MLIR's generic form."""

import math
from pathlib import Path

import numpy as np
import pytest

from support.kernel_builder import dictionary, enum
from support.op_table import on, on_both
from support.vector import SHAPE, VALID, descending, records, scratch, tile


def collatz(n):
    return [n] + ([] if n == 1 else collatz(3 * n + 1 if n % 2 else n // 2))


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "programs").glob("collatz*.pto")), ids=lambda path: path.stem
)
def test_control_flow_in_each_form(shell, path):
    report = shell.json("run --arg v1=0.5 --arg v2=0 --out .", path)
    assert report["kernels"][0]["status"] == "ok", report
    paths = [collatz(row) for row in range(1, 30)]
    sums = np.cumsum([math.isqrt([len(p) - 1, bin(max(p)).count("1"), max(p)][p[0] % 3]) for p in paths])
    result = np.fromfile(shell / "v2.bin", "f4").reshape(30, 41)
    assert result[0, 0] == sums[-1]
    assert (result[1:] == sums[:, None] + 0.5).all()


REAL_FUNCTIONS = {
    **{
        name: getattr(np, name)
        for name in "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan tanh floor ceil trunc".split()
    },
    "absf": abs,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "atan": np.arctan,
    "erf": math.erf,
    "roundeven": np.rint,
    "round": lambda x: math.copysign(math.floor(abs(x) + 0.5), x),
}


@on("a3")
def test_math(k):
    def call(name, dtype, *arguments):
        return k.define(f"math.{name} {', '.join(k.constant(x, dtype).name for x in arguments)} : {dtype}", dtype)

    for dtype in ("f16", "f32"):
        for x in (2.5, -0.75):
            for name, function in REAL_FUNCTIONS.items():
                k.expect_scalar(call(name, dtype, x), function(x))
            for name, function in [("powf", np.power), ("atan2", np.arctan2), ("copysign", np.copysign)]:
                k.expect_scalar(call(name, dtype, 1.5, x), function(1.5, x))
            k.expect_scalar(call("fma", dtype, x, 3, 0.125), 3 * x + 0.125)
    for name, expected in [("absi", [40, 0, 40]), ("ctlz", [10, 16, 0]), ("cttz", [3, 16, 3]), ("ctpop", [2, 0, 12])]:
        for x, result in zip([40, 0, -40], expected):
            k.expect_scalar(call(name, "i16", x), result)
    k.check()


def generic(k, name, *segments, **attributes):
    """The operands are in the order of PTOOps.td. With lists for segments, their sizes are given."""
    if isinstance(segments[0], list):
        attributes["operandSegmentSizes"] = f"array<i32: {', '.join(str(len(segment)) for segment in segments)}>"
        segments = sum(segments, [])
    properties = f"<{dictionary(attributes)}>" if attributes else ""
    k.emit(
        f'"pto.{name}"({", ".join(value.name for value in segments)}) {properties} : '
        f"({', '.join(value.type for value in segments)}) -> ()"
    )


@on_both
def test_generic_operands_whose_order_differs_from_the_custom_form(k):
    src, other = (tile(k, "f32", k.random.integers(1, 9, SHAPE)) for _ in range(2))
    a, b = src.valid.values, other.valid.values
    results = iter([tile(k, "f32") for _ in range(7)])

    generic(k, "trsqrt", src, dst := next(results), scratch(k, "f32", used=32))
    dst.valid.expect(1 / np.sqrt(a.astype(np.float32)))
    generic(k, "tpow", src, other, dst := next(results), scratch(k, "f32", SHAPE, VALID, used=np.s_[:5, :41]))
    dst.valid.expect(a**b)
    generic(k, "tdivs", k.constant(1, "f32"), src, dst := next(results))
    dst.valid.expect(1 / a)
    generic(k, "tsetval", dst := next(results), k.constant(65), k.constant(3, "f32"))
    dst[1, 1:2].expect(3)
    generic(
        k,
        "textract",
        [k.tile("f32", (16, 64), values=np.arange(16)[:, None])],
        [k.constant(8)],
        [k.constant(0)],
        [dst := next(results)],
        [],
        [],
    )
    dst.valid.expect(np.arange(8, 13)[:, None])

    indices = tile(k, "i32", k.random.integers(0, 512, SHAPE))
    generic(k, "tgather", [src], [dst := next(results)], [], [indices], [tile(k, "i32")], [])
    dst.valid.expect(src.values.ravel()[indices.valid.values])
    table = k.tensor("f32", (8, 64))
    generic(k, "mgather", table.window(), indices, dst := next(results), coalesce=enum("coalesce", "elem"))
    dst.valid.expect_bits(table.bits.ravel()[indices.valid.values])

    values, positions, first, second = tile(k, "f32"), tile(k, "i32"), tile(k, "i32", 1), tile(k, "i32", 2)
    generic(k, "tpartargmax", src, other, first, second, values, positions)
    values.valid.expect(np.maximum(a, b))
    positions.valid.expect(1 + (b > a))
    k.check()


@on("a5")
def test_generic_segments(k):
    src, dst = tile(k, "f32", k.random.integers(-9, 9, SHAPE)), tile(k, "i8")
    generic(
        k,
        "tquant",
        [src],
        [k.tile("f32", (8, 1), (5, 1), "dn", values=3)],
        [],
        [tile(k, "f32")],
        [dst],
        quant_type=enum("quant_type", "INT8_SYM"),
    )
    dst.valid.expect(3 * src.valid.values)

    keys = np.array([9.0, 7, 4, 1, 8, 6, 5, 2])
    lists = [k.tile("f32", (1, 8)).set_bits(records(keys[part], part, "f32")) for part in np.split(np.arange(8), 2)]
    merged, tmp = k.tile("f32", (1, 16)), k.tile("f32", (1, 16))
    executed = k.define("arith.constant dense<0> : vector<4xi16>", "vector<4xi16>")
    generic(k, "tmrgsort", lists, [], [merged], [tmp], [executed], exhausted=False)
    merged.expect_bits(records(keys[descending(keys)], descending(keys), "f32"))
    tmp.expect_garbage()
    k.check()
