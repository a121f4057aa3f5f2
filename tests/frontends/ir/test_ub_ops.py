"""These tests compare the IR's ub ops with numpy, under a mask with gaps and with odd strides."""

import numpy as np
import pytest

from support import formats
from support.kernel_builder import typed
from support.op_table import COVERED, Row, covers_together

BINARY = {
    "vadd": ("i32", np.add),
    "vsub": ("f32", np.subtract),
    "vmul": ("f16", np.multiply),
    "vdiv": ("f32", np.divide),
    "vmax": ("f16", np.maximum),
    "vmin": ("i16", np.minimum),
    "vand": ("i16", np.bitwise_and),
    "vor": ("i16", np.bitwise_or),
    "vaddrelu": ("f32", lambda a, b: np.maximum(a + b, 0)),
}
UNARY = {
    "vnot": ("i16", np.invert),
    "vabs": ("f16", np.abs),
    "vrelu": ("f32", lambda a: np.maximum(a, 0)),
    "vexp": ("f16", np.exp),
    "vln": ("f16", np.log),
    "vsqrt": ("f32", np.sqrt),
    "vrsqrt": ("f16", lambda a: 1 / np.sqrt(a)),
}
# The scalar is given as the bits of an element. ptoas shifts a signed type as an unsigned one.
WITH_SCALAR = {
    "vmuls": ("f32", 0x40200000, lambda a: a * 2.5),
    "vadds": ("f16", 0xBE00, lambda a: a - 1.5),
    "vmaxs": ("i32", -3, lambda a: np.maximum(a, -3)),
    "vmins": ("i16", 7, lambda a: np.minimum(a, 7)),
    "vshl": ("i16", 3, lambda a: a << 3),
    "vshr": ("i16", 3, lambda a: (a & 0xFFFF) >> 3),
}
REPEATS, LOW, HIGH = 3, 0x0F0F00FF0000F035, 0x3001


def each_of(table):
    claims = {name: [Row(f"ub.{name}", 0, "a3", None)] for name in table}
    COVERED.update(claim[0] for claim in claims.values())
    return pytest.mark.parametrize("claim, name", [pytest.param(claims[name], name, id=name) for name in table])


def issue(k, name, *arguments):
    values = [k.constant(each, "i64") if isinstance(each, int) else each for each in arguments]
    k.emit(f"pto.ub.{name} {typed(*values) if values else ''}")


class Operand:
    """A tile of one row, with the elements that the lanes of the mask reach in it."""

    def __init__(self, k, dtype, block_stride, repeat_stride, is_positive=False):
        values = k.numbers(dtype, (1, 1024))
        self.tile = k.tile(dtype, (1, 1024), values=abs(values) + 1 if is_positive else values)
        kind = f"!pto.ptr<{dtype}, ub>"
        self.pointer = k.define(f"pto.tile_buf_addr {self.tile.name} : {self.tile.type} -> {kind}", kind)
        per_block = 32 // formats.size(dtype)
        lanes = np.array([lane for lane in range(8 * per_block) if (HIGH << 64 | LOW) >> lane & 1])
        blocks = np.arange(REPEATS)[:, None] * repeat_stride + lanes // per_block * block_stride
        self.active = self.tile[0, (blocks * per_block + lanes % per_block).ravel()]


def run_masked(k, name, *arguments):
    issue(k, "set_mask", LOW, HIGH)
    issue(k, name, *arguments)
    issue(k, "set_mask", -1, -1)
    k.check()


@each_of(BINARY)
def test_two_sources(k, name):
    dtype, function = BINARY[name]
    dst, a, b = Operand(k, dtype, 3, 1), Operand(k, dtype, 1, 11), Operand(k, dtype, 5, 3)
    dst.active.expect(function(a.active.values, b.active.values))
    run_masked(k, name, dst.pointer, a.pointer, b.pointer, REPEATS, 3, 1, 5, 1, 11, 3)


@each_of(UNARY)
def test_one_source(k, name):
    dtype, function = UNARY[name]
    dst, src = Operand(k, dtype, 3, 1), Operand(k, dtype, 5, 7, is_positive=name in ("vln", "vsqrt", "vrsqrt"))
    dst.active.expect(function(src.active.values))
    run_masked(k, name, dst.pointer, src.pointer, REPEATS, 3, 5, 1, 7)


@each_of(WITH_SCALAR)
def test_a_source_and_a_scalar(k, name):
    dtype, bits, function = WITH_SCALAR[name]
    dst, src = Operand(k, dtype, 3, 1), Operand(k, dtype, 5, 7)
    dst.active.expect(function(src.active.values))
    run_masked(k, name, dst.pointer, src.pointer, bits, REPEATS, 3, 5, 1, 7)


@covers_together("tile_buf_addr")
def test_a_pointer_to_a_tile_reaches_its_elements(k):
    tile, kind = k.source("i32", (1, 8)), "!pto.ptr<i32, ub>"
    pointer = k.define(f"pto.tile_buf_addr {tile.name} : {tile.type} -> {kind}", kind)
    element = k.define(f"pto.load_scalar {pointer.name}[{k.indices([5])}] : {kind} -> i32", "i32")
    k.expect_scalar(element, tile.values[0, 5])
    k.check()


@covers_together("ub.vdup", "ub.set_mask", "ub.set_mask_count", "ub.set_mask_norm")
def test_a_count_of_elements_replaces_the_repeats_until_the_mode_is_normal_again(k):
    counted, masked = Operand(k, "f32", 1, 8), Operand(k, "f32", 3, 1)
    issue(k, "set_mask_count")
    issue(k, "set_mask", 131, 0)
    issue(k, "vdup", counted.pointer, 0x3F800000, 0, 1, 1, 8, 0)
    issue(k, "set_mask_norm")
    counted.tile[0, :131].expect(np.ones(131))
    masked.active.expect(np.full(masked.active.values.shape, 2.0))
    run_masked(k, "vdup", masked.pointer, 0x40000000, REPEATS, 3, 1, 1, 0)


@pytest.mark.parametrize(
    "line, cause",
    [
        ("pto.ub.vabs %gm, %gm, %c, %c, %c, %c, %c : !gm, !gm, i64, i64, i64, i64, i64", "must be a pointer into UB"),
        ("pto.ub.vabs %ub, %ub, %c : !ub, !ub, i64", "it takes 7 operands, and has 3"),
        ("pto.ub.vnot %ub, %ub, %c, %c, %c, %c, %c : !ub, !ub, i64, i64, i64, i64, i64", "no form for f32"),
        ("pto.ub.set_mask %c, %ub : i64, !ub", "must be i64"),
    ],
)
def test_a_wrong_operand_is_refused_at_its_line(shell, line, cause):
    head = "!gm = !pto.ptr<f32>\n!ub = !pto.ptr<f32, ub>\nfunc.func @k(%gm: !gm, %c: i64) {\n"
    shell.save("k.pto", f"{head}%ub = pto.castptr %c : i64 -> !ub\n{line}\nreturn\n}}\n")
    [finding] = shell.ptosim("verify k.pto", status=2)["findings"]
    assert finding["locations"][0]["line"] == 5 and cause in finding["message"]
