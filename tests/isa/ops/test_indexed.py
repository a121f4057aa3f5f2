"""These tests compare the gathers, the scatters, the sorts and the histogram with numpy."""

import numpy as np
import pytest

from support import formats
from support.formats import size
from support.kernel_builder import enum
from support.op_table import covers, on_both
from support.vector import SHAPE, VALID, copied, descending, records, whole_blocks

PATTERNS = {
    "P0101": (0, 2),
    "P1010": (1, 2),
    "P0001": (0, 4),
    "P0010": (1, 4),
    "P0100": (2, 4),
    "P1000": (3, 4),
    "P1111": (0, 1),
}


@covers("tgather")
def test_gather_by_index(k, op, dtype):
    for kind in ["i32"] * (size(dtype) > 1) + ["u16"] * (k.arch == "a5" and size(dtype) < 4):
        src, dst = k.tile(dtype, (4, 96)), k.tile(dtype, SHAPE, VALID)
        indices, tmp = (
            k.tile(kind, SHAPE, VALID, values=k.random.integers(0, 4 * 96, SHAPE)),
            k.tile(kind, SHAPE, VALID),
        )
        k.op(op, [src, indices, tmp], [dst])
        dst.valid.expect_bits(src.bits.ravel()[indices.valid.values])
        if k.arch == "a3" and size(dtype) == 2:
            tmp.valid.expect_garbage()
    k.check()


def by_pattern(k, op, dtype):
    """Yields the dense elements, the sparse tile, and the places of the first in the second."""
    for pattern, (first, step) in PATTERNS.items():
        for axis, valid in [("row", (3, 13 * step)), ("col", (3 * step, 13))]:
            dense, sparse = k.dynamic_tile(dtype, (12, 32), (3, 13)), k.tile(dtype, (12, 64), valid)
            src, dst = (sparse, dense) if op == "tgather" else (dense, sparse)
            k.op(op, [src], [dst], f'{src.name}, {{maskPattern = #pto.mask_pattern<{pattern}>}} : {src.type}, "{axis}"')
            packs = op == "tgather" and axis == "row"
            elements = dense.as_type(dtype)[np.arange(3 * 13).reshape(3, 13)] if packs else dense.valid
            if op == "tgather" and axis == "col" and step > 1:
                dense[3 : 3 * step, :13].expect_garbage()
            if op == "tscatter" and step == 1:
                sparse[:3, : copied(k, 13, dtype)].expect_bits(dense[:3, : copied(k, 13, dtype)].bits)
            yield elements, sparse, sparse.valid[:, first::step] if axis == "row" else sparse.valid[first::step]


@covers("tgather", form=1)
def test_gather_by_pattern(k, op, dtype):
    for dense, _, places in by_pattern(k, op, dtype):
        dense.expect_bits(places.bits)
    k.check()


@covers("tscatter", form=1)
def test_scatter_by_pattern(k, op, dtype):
    for dense, sparse, places in by_pattern(k, op, dtype):
        if sparse.valid.bits.shape != dense.bits.shape:
            sparse.expect_bits(0)
        places.expect_bits(dense.bits)
    k.check(errors=["precondition"] * (k.arch == "a3" and dtype in ("i8", "u8")))


@covers("tgather", form=2)
def test_gather_positions(k, op, dtype):
    for mode, test in [("eq", np.equal)] + [("gt", np.greater)] * (k.arch == "a5" or formats.is_float(dtype)):
        # A5 compares whole registers of narrow elements.
        cols = 128 if k.arch == "a5" and size(dtype) < 4 else 100
        src = k.tile(dtype, (8, 128), (5, cols), values=k.random.integers(0, 4, (8, 128)))
        dst, counts = k.tile("u32", (8, 128)), k.tile("u32", (1, 8), (1, 5))
        # Behind the bits in tmp, A3 keeps the position of each element, and one repeat of thresholds.
        tmp, behind = k.tile("u8", (8, 128)), k.tile("u8", (1, 8 * 128 * 4 + 1024))
        k.op(op, [src, k.constant(2, dtype), tmp], [dst, counts], cmpMode=enum("cmp", mode), offset="1000 : i32")
        if k.arch == "a3":
            tmp[:5, :16].expect_garbage()
            behind[0, : 8 * 128 * 4 + (256 if formats.is_float(dtype) else 8 * size(dtype))].expect_garbage()
        for row, values in enumerate(src.valid.values):
            found = np.flatnonzero(test(values, 2))
            dst[row, : len(found)].expect(1000 + 128 * row + found)
            counts[:, row].expect(len(found) * (4 if k.arch == "a5" else 1))
    k.check(errors=["tile-overrun"] * (k.arch == "a3"))


@covers("tgatherb")
def test_gather_blocks(k, op, dtype):
    block = 32 // size(dtype)
    cols = 8 * block if k.arch == "a3" else 41  # A3 gathers whole repeats.
    src, dst = k.tile(dtype, SHAPE), k.tile(dtype, (8, 256), (5, cols))
    offsets = k.tile("u32", (8, 8), (5, -(-cols // block)), values=32 * k.random.integers(0, 512 // block, (8, 8)))
    k.op(op, [src, offsets], [dst])
    dst.valid.expect_bits(src.bits.reshape(-1, block)[offsets.valid.values // 32].reshape(5, -1)[:, :cols])
    k.check()


@covers("tscatter")
def test_scatter_by_index(k, op, dtype):
    src, dst = k.tile(dtype, SHAPE, VALID), k.tile(dtype, (4, 96))
    indices = k.tile("i32" if size(dtype) == 4 else "i16", SHAPE, VALID, values=k.random.integers(0, 4 * 96, SHAPE))
    k.op(op, [src, indices], [dst])
    dst.expect_bits(0)
    for index, bits in zip(indices.valid.values.ravel(), src.valid.bits.ravel()):
        dst[index // 96, index % 96, None].expect_bits(bits)
    k.check()


@on_both
@pytest.mark.parametrize("name", ["tgather", "tscatter", "mgather", "mscatter"])
def test_an_index_that_leaves_its_table_is_out_of_bounds(k, name):
    data, indices = k.tile("f32", (1, 8)), k.tile("i32", (1, 8), values=[0, 1, 2, 3, 64, 5, 6, 7])
    table = k.tile("f32", (8, 8)) if name[0] == "t" else k.tensor("f32", (8, 8)).window()
    src, dst = (table, data) if "gather" in name else (data, table)
    k.op(
        name,
        [src, indices, k.tile("i32", (1, 8)) if name == "tgather" else None],
        [dst],
        coalesce=enum("coalesce", "elem" if name[0] == "m" else None),
    )
    k.check_finding("out-of-bounds", "is 64")


def table_indices(k, coalesce, outside):
    """Returns a tile of indices into a table of 12x41, and for each what it reaches, or -1."""
    count = 12 if coalesce == "row" else 12 * 41
    shape, valid = ((1, 8), (1, 5)) if coalesce == "row" else (SHAPE, VALID)
    indices = k.tile("i32", shape, valid, values=k.random.integers(0, count * (2 if outside else 1), shape))
    given = indices.valid.values[0] if coalesce == "row" else indices.valid.values
    reached = {"clamp": np.minimum(given, count - 1), "wrap": given % count}
    return indices, reached.get(outside, np.where(given < count, given, -1))


@covers("mgather")
def test_gather_from_gm(k, op, dtype):
    table = k.tensor(dtype, (12, 41))
    for coalesce in ("row", "elem"):
        for outside in (None, "clamp", "wrap", "zero"):
            (indices, reached), dst = table_indices(k, coalesce, outside), k.tile(dtype, SHAPE, VALID)
            k.op(
                op,
                [table.window(), indices],
                [dst],
                coalesce=enum("coalesce", coalesce),
                gatherOob=enum("gather_oob", outside),
            )
            with_zeros = np.pad(table.bits, ((0, 1), (0, 0)))
            dst.valid.expect_bits((with_zeros if coalesce == "row" else with_zeros.ravel())[reached])
            # A3 loads whole blocks of a row, and fills the last with the row's first element.
            if k.arch == "a3" and coalesce == "row":
                rest = dst[:5, 41 : copied(k, 41, dtype)]
                rest.expect_garbage() if outside == "zero" else rest.expect_bits(with_zeros[reached, :1])
    k.check()


@on_both
def test_gather_from_gm_into_l1(k):
    table = k.tensor("f16", (40, 32))
    for coalesce, shape in [("row", (1, 16)), ("elem", (16, 32))]:
        indices = k.tensor("i32", shape, k.random.integers(0, 40 if coalesce == "row" else 1280, shape))
        dst, staging = k.tile("f16", (16, 32), None, "nz", "mat"), k.tensor("f16", (16, 32))
        k.op(
            "mgather",
            [table.window(), indices.window(), staging.window() if coalesce == "elem" else None],
            [dst],
            coalesce=enum("coalesce", coalesce),
        )
        dst.expect_bits(table.bits[indices.values[0]] if coalesce == "row" else table.bits.ravel()[indices.values])
    staging.expect_garbage()
    k.check()


@covers("mscatter")
def test_scatter_to_gm(k, op, dtype):
    atomics = {"add": np.add} if dtype in ("f16", "f32", "i32", "u32") else {}
    atomics |= {"max": np.maximum, "min": np.minimum} if size(dtype) == 4 else {}
    for coalesce in ("row", "elem"):
        for outside, atomic in [
            (None, None),
            ("clamp", None),
            ("wrap", None),
            ("skip", None),
            *(("skip", a) for a in atomics),
        ]:
            table, src = k.tensor(dtype, (12, 41), k.numbers(dtype, (12, 41))), k.source(dtype, SHAPE, VALID)
            indices, reached = table_indices(k, coalesce, outside)
            k.op(
                op,
                [src, indices],
                [table.window()],
                coalesce=enum("coalesce", coalesce),
                scatterOob=enum("scatter_oob", outside),
                scatterAtomicOp=enum("scatter_atomic_op", atomic),
            )
            expected = table.values.reshape((12, -1) if coalesce == "row" else (-1, 1))
            for index, values in zip(reached.ravel(), src.valid.values.reshape(reached.size, -1)):
                if index >= 0:
                    expected[index] = (
                        formats.rounded(atomics[atomic](expected[index], values), dtype) if atomic else values
                    )
            table.expect(expected.reshape(12, 41))
    k.check()


@covers("tsort32")
def test_sort_runs_of_32(k, op, dtype):
    width = 8 // size(dtype)
    for cols, index_rows in [(64, 3), (64, 1), (41, 3)]:
        src = k.tile(dtype, (4, 96), (3, cols), values=k.random.integers(-9, 9, (4, 96)))
        indices, dst = k.tile("u32", (4, 96), (index_rows, cols)), k.tile(dtype, (4, 96 * width), (3, cols * width))
        tmp = k.tile(dtype, (4, 96)) if cols % 32 else None
        k.op(op, [src, indices, tmp], [dst])
        for row, values in enumerate(src.valid.values):
            order = np.concatenate([first + descending(values[first : first + 32]) for first in (0, 32)])
            dst[row, : 64 * width].expect_garbage()
            dst.valid[row].expect_bits(records(values[order], indices.bits[row % index_rows, order], dtype))
    tmp[0, :64].expect_garbage()
    k.check()


def sorted_lists(k, lengths):
    values = [np.sort(k.random.integers(-20, 20, length))[::-1].astype(float) for length in lengths]
    return values, np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])


@covers("tmrgsort")
def test_merge_blocks(k, op, dtype):
    src, dst = (k.tile(dtype, (1, 576), (1, 512)) for _ in range(2))
    values, indices = (np.concatenate(part) for part in sorted_lists(k, [8 * size(dtype)] * 8))
    src.valid.set_bits(records(values, indices, dtype))
    k.op(op, [src, k.constant(64, "i32")], [dst])
    order = np.concatenate([half[descending(values[half])] for half in np.split(indices, 2)])
    dst.valid.expect_bits(records(values[order], order, dtype))
    k.check()


@covers("tmrgsort", form=1)
def test_merge_lists(k, op, dtype):
    width = 8 // size(dtype)
    executed = k.define("arith.constant dense<0> : vector<4xi16>", "vector<4xi16>")
    for lengths in ([9, 14], [5, 16, 11], [16, 3, 8, 12]):
        for exhausted in (False, True):
            lists, indices = sorted_lists(k, lengths)
            sources = [k.tile(dtype, (1, 64), (1, length * width)) for length in lengths]
            for source, values, own in zip(sources, lists, indices):
                source.valid.set_bits(records(values, own, dtype))
            dst, tmp = k.tile(dtype, (1, 256), (1, sum(lengths) * width)), k.tile(dtype, (1, 256))
            k.op(op, [*sources, tmp], [dst, executed], exhausted=exhausted)
            order = descending(np.concatenate(lists))
            if exhausted:
                order = order[: 1 + min(list(order).index(own[-1]) for own in indices)]
            tmp[0, : sum(lengths) * width].expect_garbage()
            dst[0, : whole_blocks(sum(lengths) * width, dtype)].expect_garbage()
            dst[0, : len(order) * width].expect_bits(records(np.concatenate(lists)[order], order, dtype))
    k.check()


@covers("thistogram")
def test_histogram_starts_from_zero_and_accumulates_along_the_bins(k, op, dtype):
    count = size(dtype)
    for byte in range(count):
        digits = k.random.integers(0, 256, (4, 128, count), "u1")
        digits[..., byte + 1 :] = k.random.choice([7, 200], digits[..., byte + 1 :].shape, p=[0.8, 0.2])
        src = k.tile(dtype, (4, 128), (3, 100)).set_bits(digits.view(formats.storage(dtype))[..., 0])
        filters = (
            k.tile("u8", (32, 1), (3, 1), "dn", values=7)
            if count == 2
            else k.tile("u8", (max(3 - byte, 1), 128), values=7)
        )
        dst = k.tile("u32", (4, 256), (3, 256))
        k.op(op, [src, filters], [dst], byte=f"{byte} : i32")
        for row, elements in enumerate(digits[:3, :100]):
            counted = elements[(elements[:, byte + 1 :] == 7).all(1), byte]
            dst[row].expect(np.bincount(counted, minlength=256).cumsum())
    k.check()
