"""These tests check the ops that move or make bits without arithmetic."""

import numpy as np
import pytest

from support import formats
from support.formats import is_float, is_packed, limits, size
from support.kernel_builder import enum
from support.op_table import covers, covers_together, on, on_both
from support.vector import SHAPE, VALID, copied, expect_odd_byte, scratch, whole_blocks


def tile(k, dtype, valid=VALID, **fields):
    return k.tile(dtype, SHAPE, valid, **fields)


def moved_cols(k, layout, space):
    """A3 moves only whole blocks of a row-major tile in L1."""
    return 32 if (k.arch, layout, space) == ("a3", "nd", "mat") else 41


def expect_first_elements(k, dst, rows, cols):
    """Without a pad, a load fills the last block of each row with that row's first element, or with its first half."""
    if not is_packed(dst.dtype):
        words = "u32" if size(dst.dtype) == 8 else dst.dtype
        per_element = size(dst.dtype) // size(words)
        for row in range(rows):
            line = dst[row].as_type(words)
            first = dst.memory.after.view(formats.storage(words))[line.positions[0]]
            line[cols * per_element : whole_blocks(cols, dst.dtype) * per_element].expect_bits(first)


@covers("tload")
def test_load(k, op, dtype):
    layouts = [("nd", "vec", "C"), ("dn", "vec", "F"), ("nd", "mat", "C")]
    if dtype != "f8E8M0" and size(dtype) < 8:
        layouts += [("nz", "mat", "C"), ("zn", "mat", "F")]
    for layout, space, order in layouts:
        valid = (21, moved_cols(k, layout, space))
        window = k.tensor(dtype, (40, 96), order=order).window(valid, (2, 3))
        dst = k.tile(dtype, (32, 64), valid, layout, space)
        k.op(op, [window], [dst])
        if space == "mat" and (layout != "nd" or k.arch == "a5"):
            rows, cols = (whole_blocks(21, dtype), 41) if order == "F" else (21, whole_blocks(41, dtype))
            dst[:rows, :cols].expect_bits(0)
        dst.valid.expect_bits(window.bits)
        if space == "vec":
            expect_first_elements(k, *((dst, 21, 41) if order == "C" else (dst.transposed(), 41, 21)))
    k.check()


@covers("tstore")
def test_store(k, op, dtype):
    for layout, space, order in [("nd", "vec", "C"), ("dn", "vec", "F")] + [("nd", "mat", "C")] * (k.arch == "a3"):
        valid = (21, moved_cols(k, layout, space))
        src = k.tile(dtype, (32, 64), valid, layout, space)
        window = k.tensor(dtype, (40, 96), order=order).window(valid, (2, 3))
        k.op(op, [src], [window])
        window.expect_bits(src.valid.bits)
    if dtype in ("i8", "i16", "i32", "f16", "bf16", "f32"):
        src, window = k.source(dtype, SHAPE, VALID), k.tensor(dtype, SHAPE, k.numbers(dtype, SHAPE)).window(VALID)
        k.op(op, [src], [window], atomicType=enum("atomic_type", "atomic_add"))
        window.expect(window.values + src.valid.values)
    k.check()


@on_both
def test_outer_dimensions_fold_into_rows(k):
    window, dst = (
        k.tensor("f16", (2, 3, 2, 4, 50)).window((1, 2, 2, 3, 41), (1, 1, 0, 1, 5)),
        k.tile("f16", (16, 64), (12, 41)),
    )
    k.op("tload", [window], [dst])
    dst.valid.expect_bits(window.bits.reshape(12, 41))
    expect_first_elements(k, dst, 12, 41)
    k.check()


@on_both
def test_an_nz_tensor_moves_as_fractals(k):
    source, target = (
        k.tensor("f16", (1, 4, 3, 16, 16)).window((1, 2, 2, 16, 16), (0, 1, 1, 0, 0), layout="#pto.layout<nz>")
        for _ in range(2)
    )
    staged = k.tile("f16", (32, 32), None, "nz")
    k.op("tload", [source], [staged])
    k.op("tstore", [staged], [target])
    staged.expect_bits(source.bits[0].transpose(1, 2, 0, 3).reshape(32, 32))
    target.expect_bits(source.bits)
    k.check()


@on_both
def test_a_window_may_state_the_layout_of_its_view(k):
    tensor, staged = k.tensor("f16", (1, 2, 2, 16, 16)), k.tile("f16", (32, 32), None, "nz", "mat")
    window = k.partition(tensor.view(), "f16", (1, 2, 2, 16, 16), [0] * 5, layout="#pto.layout<nz>")
    k.op("tload", [window], [staged])
    staged.expect_bits(tensor.bits[0].transpose(1, 2, 0, 3).reshape(32, 32))
    k.check()


@covers("tprefetch")
def test_prefetch_spoils_its_tile(k, op, dtype):
    dst = tile(k, dtype)
    k.op(op, [k.tensor(dtype, VALID).window()], [dst])
    # A3 packs the rows, each in whole blocks, and A5 packs them without gaps.
    used = 5 * whole_blocks(41, dtype) if k.arch == "a3" else whole_blocks(5 * 41, dtype)
    dst.as_type(dtype)[:used].expect_garbage()
    k.tile(dtype, (1, 32))  # Keeps what is read back from being garbage in full.
    report = k.check()
    assert [finding["kind"] for finding in report["findings"]] == ["uninitialized-read"]


@covers("tmov")
def test_move(k, op, dtype):
    src, dst = tile(k, dtype), tile(k, dtype)
    k.op(op, [src], [dst])
    dst[:5, : copied(k, 41, dtype)].expect_bits(src[:5, : copied(k, 41, dtype)].bits)
    if k.arch == "a5" and size(dtype) < 8:
        fractals, in_l1 = (k.tile(dtype, (16, 64), VALID, "nz", space) for space in ("vec", "mat"))
        k.op(op, [k.tile(dtype, (16, 64), VALID).set_bits(np.resize(src.bits, (16, 64)))], [fractals])
        k.op(op, [fractals], [in_l1])
        in_l1[:, : whole_blocks(41, dtype)].expect_bits(fractals[:, : whole_blocks(41, dtype)].bits)
        for target in (fractals, in_l1):
            target.valid.expect_bits(src.valid.bits)
    k.check()


@covers("tmov", form=1)
def test_exponents_become_fractals(k, op, dtype):
    for axis, shape, valid in [("axis1", (1, 160), (1, 128)), ("axis0", (8, 32), (4, 32))]:
        src, tmp = k.tile(dtype, shape, valid), k.tile(dtype, (1, 256))
        dst = k.tile(dtype, (32, 4), None, "zz", fractal=32)
        k.op(
            op,
            [src, tmp],
            [dst],
            f"{src.name} : {src.type}, {tmp.name} : {tmp.type}",
            grpAxis=enum("mx_group_axis", axis),
            reluPreMode=enum("relu_pre_mode", "no_relu"),
        )
        dst.expect_bits(src.valid.bits.reshape(32, 4) if axis == "axis1" else src.valid.bits.T)
        if axis == "axis1":
            tmp[0, : 64 + 2 * 4].expect_garbage()
    k.check()


@covers("textract")
def test_extract(k, op, dtype):
    src, dst = k.tile(dtype, (16, 128)), tile(k, dtype, (5, 42))
    k.op(op, [src, k.constant(3), k.constant(32)], [dst])
    dst.valid.expect_bits(src[3:8, 32:74].bits)
    k.check()


@covers("tinsert")
def test_insert(k, op, dtype):
    targets = [k.tile(dtype, (8, 96))]
    if k.arch == "a5" and size(dtype) < 8:
        targets.append(k.tile(dtype, (16, 128), None, "nz", "mat"))
    for dst in targets:
        # Only whole blocks move to L1.
        cols = 42 if dst is targets[0] else 32
        src = tile(k, dtype, (5, cols))
        k.op(op, [src, k.constant(3), k.constant(32)], [dst])
        dst[3:8, 32 : 32 + cols].expect_bits(src.valid.bits)
    k.check()


@covers("ttrans")
def test_transpose(k, op, dtype):
    src, dst = tile(k, dtype), k.tile(dtype, (64, 32), (41, 5))
    # A3 turns whole blocks of 16 rows, or of 32 for bytes, in tmp, and copies whole blocks from there.
    used = whole_blocks(41, dtype) * max(16 * size(dtype), 32)
    k.op(op, [src, scratch(k, dtype, (32, 64), used=used)], [dst])
    dst[:41, : copied(k, 5, dtype)].expect_garbage()
    dst.valid.expect_bits(src.valid.bits.T)
    k.check()


def errors_of_joining(k, dtype):
    """A5's library cannot scatter bytes, and the run goes on with the defined result."""
    return ["field-overflow"] * (k.arch == "a5" and size(dtype) == 1)


@covers("tconcat")
def test_concatenate(k, op, dtype):
    a, b, dst = tile(k, dtype, (5, 30)), tile(k, dtype, (5, 11)), tile(k, dtype)
    k.op(op, [a, b], [dst])
    dst.valid.expect_bits(np.hstack([a.valid.bits, b.valid.bits]))
    k.check(errors=errors_of_joining(k, dtype))


@covers("tconcatidx")
def test_concatenate_by_lengths(k, op, dtype):
    a, b, dst = (tile(k, dtype) for _ in range(3))
    lengths = np.array([[0, 3, 30, 41, 7], [5, 0, 30, 1, 9]])
    if k.arch == "a3":  # It cannot copy an empty part, and copies bytes in pairs.
        lengths = np.array([[2, 3, 30, 38, 7], [5, 1, 30, 1, 9]])
    counts = [k.tile("i32", (8, 8), (5, 1)) for _ in lengths]
    for count, column in zip(counts, lengths):
        count.valid.set(4 * column[:, None])
    k.op(op, [a, b, *counts], [dst])
    for row, (first, second) in enumerate(lengths.T):
        joined = np.concatenate([a.bits[row, :first], b.bits[row, :second]])[:41]
        dst[row, : len(joined)].expect_bits(joined)
    k.check(errors=errors_of_joining(k, dtype))


def padding(dtype, pad):
    """The code of zero, of the greatest value or of the least."""
    if pad == 1:
        return 0
    has_infinity = dtype in ("f16", "bf16", "f32", "f8E5M2", "hif8")
    value = ([-np.inf, np.inf] if has_infinity else limits(dtype))[pad == 2]
    return formats.encode([value] * (2 if is_packed(dtype) else 1), dtype)[0]


@covers("tfillpad")
def test_fill_pad(k, op, dtype):
    for pad in (1, 2, 3):
        src, dst = tile(k, dtype), k.tile(dtype, (16, 96), (11, 70), pad=pad)
        k.op(op, [src], [dst])
        dst[:11].expect_bits(padding(dtype, pad))
        dst[:5, :41].expect_bits(src.valid.bits)
    k.check()


@on_both
def test_fill_pad_clears_l1_by_blocks(k):
    matrix = k.tile("f16", (32, 64), (21, 19), "nz", "mat", pad=1)
    k.op("tfillpad", [matrix], [matrix])
    matrix[21:].expect(0)
    matrix[:, 32:].expect(0)
    k.check()


@covers("texpands")
def test_fill(k, op, dtype):
    value = k.numbers(dtype, 1)[0]
    value = abs(value) // 2 if dtype == "i8" else value  # A3 cannot fill L1 with a negative byte.
    in_ub, in_l1 = k.dynamic_tile(dtype, SHAPE, VALID), k.tile(dtype, (16, 64), VALID, "nz", "mat")
    for dst in (in_ub, in_l1):
        k.op(op, [k.constant(value, dtype)], [dst])
    in_ub.valid.expect(value)
    expect_odd_byte(k, in_ub)
    in_l1.expect(value)
    k.check()


@covers("tci")
def test_count(k, op, dtype):
    # The start and the end of each part of tmp that A3 uses.
    parts = [(0, 256), (512, 512 + 4 * 41)] if size(dtype) == 4 else [(0, 576), (1024, 1152), (1536, 1792)]
    for descending in (False, True):
        for has_tmp in (False, True):
            dst, tmp = k.tile(dtype, (1, 64), (1, 41)), k.tile("f32", SHAPE)
            start = 0 if descending and k.arch == "a3" else 20
            k.op(op, [k.constant(start, dtype), tmp if has_tmp else None], [dst], descending=descending)
            dst.valid.expect(start + np.arange(41) * (-1 if descending else 1))
            for first, end in parts * (has_tmp and k.arch == "a3"):
                tmp.as_type("u8")[first:end].expect_garbage()
    k.check()


@covers("ttri")
def test_triangle(k, op, dtype):
    for upper, triangle in enumerate([np.tril, np.triu]):
        # A5 writes as far as the diagonal, even past the valid columns.
        for diagonal in (-2, 0, 3, 99 if k.arch == "a3" else 36):
            dst = tile(k, dtype)
            k.op(op, [k.constant(diagonal, "i32")], [dst], upperOrLower=f"{upper} : i32")
            dst.valid.expect(triangle(np.ones(VALID), diagonal))
    k.check()


ALL_ONES = [0xFFFFFFFF] * 6
PI = [0xA4093822, 0x299F31D0, 0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344]
# Known answers from the Random123 library of D. E. Shaw Research: the key and the counter, the rounds, and the block.
PHILOX = [
    ([0] * 6, 10, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    (ALL_ONES, 10, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (PI, 10, [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]),
    ([0] * 6, 7, [0x5F6FB709, 0x0D893F64, 0x4F121F81, 0x4F730A48]),
    (PI, 7, [0x4DFCCABA, 0x190A87F0, 0xC47362BA, 0xB6B5242A]),
]


@covers("trandom")
def test_random_words(k, op, dtype):
    """The counter starts early, so that the known block falls in the second row, after a carry."""
    with k.unchecked_tiles():
        dst = k.tile(dtype, (4, 320), (2, 256))
    for words, rounds, block in PHILOX:
        counter = (sum(word << 32 * i for i, word in enumerate(words[2:])) - 64 - 3) % (1 << 128)
        given = words[:2] + [counter >> 32 * i & 0xFFFFFFFF for i in range(4)]
        k.op(op, [k.constant(word, "i32") for word in given], [dst], rounds=f"{rounds} : i32")
        for i, word in enumerate(block):
            element = k.define(
                f"pto.tgetval ins({dst.name}, {k.indices([320 + 12 + i])} : {dst.type}, index) "
                f"outs : {formats.IN_IR.get(dtype, dtype)}",
                formats.IN_IR.get(dtype, dtype),
            )
            k.expect_scalar(element, word)
    k.check()


@covers("tgetval", "tsetval")
def test_one_element_of_a_tile(k, op, dtype):
    src, dst, kind = k.source(dtype, SHAPE, VALID), tile(k, dtype), formats.IN_IR.get(dtype, dtype)
    element = k.define(f"pto.tgetval ins({src.name}, {k.indices([70])} : {src.type}, index) outs : {kind}", kind)
    k.note_use("tgetval", [src])
    k.op("tsetval", [k.constant(131), element], [dst])
    dst[2, 3:4].expect_bits(src.bits[1, 6])
    k.check()


@on_both
def test_an_element_is_converted_to_the_type_of_its_tile(k):
    dst = k.tile("f16", SHAPE)
    k.op("tsetval", [k.constant(2), k.constant(-7, "i32")], [dst])
    dst[0, 2:3].expect(-7)
    k.check()


@covers("load_scalar", "store_scalar")
def test_one_element_of_gm(k, op, dtype):
    src, dst, kind = k.tensor(dtype, (9,), k.numbers(dtype, 9)), k.tensor(dtype, (9,)), formats.IN_IR.get(dtype, dtype)
    element = k.define(f"pto.load_scalar {src.name}[{k.indices([7])}] : {src.type} -> {kind}", kind)
    k.emit(f"pto.store_scalar {element.name}, {dst.name}[{k.indices([2])}] : {dst.type}, {kind}")
    k.note_use(op, [src])
    dst[2:3].expect_bits(src.bits[7])
    k.check()


@covers_together("load", "store")
def test_the_scalar_unit_runs_a_load_and_a_store_outside_threads(k):
    src, dst = k.tensor("f32", (9,), k.numbers("f32", 9)), k.tensor("f32", (9,))
    element = k.define(f"pto.load {src.name}[{k.indices([7])}] : {src.type} -> f32", "f32")
    k.emit(f"pto.store {element.name}, {dst.name}[{k.indices([2])}] : {dst.type}, f32")
    dst[2:3].expect_bits(src.bits[7])
    k.check()


@covers("tprint")
def test_print_a_tile(k, op, dtype):
    src, window = k.source(dtype, SHAPE, (2, 3)), k.tensor(dtype, (2, 2), [[1, 2], [3, 4]]).window((1, 2), (1, 0))
    k.op(op, [src], [])
    k.op(op, [window], [], printFormat=enum("print_format", "width10_precision6"))
    narrow, wide = ("%8.4f", "%10.6f") if is_float(dtype) else ("%8d", "%10d")
    rows = [" ".join(narrow % value for value in row) for row in src.valid.values]
    printed = [line.rpartition(": ")[2] for line in k.check()["printed"].splitlines()]
    assert printed == [f"2x3 {dtype} in vec", *rows, f"1x2 {dtype} in gm", f"{wide % 3} {wide % 4}"]


@on("a5")
@pytest.mark.parametrize("mode", ["split2", "split4"])
def test_fractals_with_a_spare_row_go_into_l1(k, mode):
    rows = k.tile("f16", (16, 64))
    with k.unchecked_tiles():
        padded = k.tile("f16", (17, 64), (16, 64), "nz", compact=2)
    dst = k.tile("f16", (32, 64), None, "nz", "mat")
    k.op("tmov", [rows], [padded])
    k.op("tinsert", [padded, k.constant(0), k.constant(0)], [dst], tinsertMode=f"#pto.tinsert_mode<{mode}>")
    dst[:16].expect_bits(rows.bits)
    k.check()
