"""These tests run the ops that describe memory or hold scalars, whose effect shows in what other ops read and write."""

import numpy as np
import pytest

from support.kernel_builder import Value, tile_type, typed
from support.op_table import covers_together, on_both

DYNAMIC = tile_type("f32", (8, 64), ("?", "?"))


def fill(k, tile, value):
    k.op("texpands", [k.constant(value, "f32")], [tile])


@covers_together("alloc_tile", "make_tensor_view", "partition_view", "addptr")
def test_a_window_of_a_view_from_a_moved_pointer(k):
    tensor, dst = k.tensor("f32", (20, 50)), k.tile("f32", (8, 64), (5, 40))
    moved = k.define(f"pto.addptr {tensor.name}, {k.indices([53])} : {tensor.type} -> {tensor.type}", tensor.type)
    kind, shape, strides = "!pto.tensor_view<?x?xf32>", k.indices([9, 45]), k.indices([100, 1])
    view = k.define(
        f"pto.make_tensor_view {moved.name}, shape = [{shape}], strides = [{strides}] : {kind}",
        kind,
    )
    k.op("tload", [k.partition(view, "f32", (5, 40), (2, 4))], [dst])
    dst.valid.expect_bits(tensor.bits[5:15:2, 7:47])
    k.check()


@on_both
def test_tiles_without_addresses_never_alias(k):
    """Together they are larger than UB, as they may be before ptoas has planned their lives."""
    kind = tile_type("f32", (64, 128))
    tiles = [k.define(f"pto.alloc_tile : {kind}", kind) for _ in range(12)]
    result, placed = k.tensor("f32", (12 * 64, 128)), k.tile("f32", (64, 128))
    for number, tile in enumerate(tiles):
        fill(k, tile, number)
    for number, tile in enumerate(tiles):
        window = result.window((64, 128), (64 * number, 0))
        k.op("tstore", [tile], [window])
        window.expect(number)
    placed.expect_unchanged()
    k.check()


@covers_together("get_tensor_view_dim", "get_tensor_view_stride")
def test_the_numbers_of_a_view(k):
    view = k.tensor("f32", (3, 5, 7)).view()
    for name, numbers in [("dim", (3, 5, 7)), ("stride", (35, 7, 1))]:
        for dim, number in enumerate(numbers):
            k.expect_scalar(
                k.define(f"pto.get_tensor_view_{name} {view.name}, {k.indices([dim])} : {view.type} -> index", "index"),
                number,
            )
    k.check()


@covers_together("ptrtoint", "inttoptr", "castptr")
def test_pointers_as_integers(k):
    k.tensor("i32", (8,))
    tensor, tile = k.tensor("i32", (8,)), k.tile("i32", (1, 8))
    address = k.define(f"pto.ptrtoint {tensor.name} : {tensor.type} -> i64", "i64")
    moved = k.define(f"arith.addi {address.name}, {k.constant(12, 'i64').name} : i64", "i64")
    words = k.define(f"pto.inttoptr {moved.name} : i64 -> {tensor.type}", tensor.type)
    halves = k.define(f"pto.castptr {words.name} : {words.type} -> !pto.ptr<i16>", "!pto.ptr<i16>")
    in_ub = k.define(f"pto.castptr {k.constant(8, 'i64').name} : i64 -> !pto.ptr<i32, ub>", "!pto.ptr<i32, ub>")
    for pointer, kind, expected in [
        (words, "i32", tensor.values[4]),
        (halves, "i16", tensor.as_type("i16").values[7]),
        (in_ub, "i32", tile.values[0, 3]),
    ]:
        k.expect_scalar(
            k.define(f"pto.load_scalar {pointer.name}[{k.indices([1])}] : {pointer.type} -> {kind}", kind), expected
        )
    k.check()


@covers_together("declare_tile", "tassign")
def test_a_declared_tile_follows_its_address(k):
    targets = [k.tile("f32", (8, 64), (5, 64)) for _ in range(2)]
    declared = k.define(f"pto.declare_tile -> {targets[0].type}", targets[0].type)
    for number, target in enumerate(targets):
        address = k.constant(target.address, "i64")
        k.define(f"pto.tassign {declared.name}, {address.name} : {declared.type} -> {declared.type}", declared.type)
        fill(k, declared, number)
        target.valid.expect(number)
    k.check()


@covers_together("alloc_multi_tile", "multi_tile_get")
def test_the_buffers_of_a_multi_tile_follow_each_other(k):
    targets = [k.tile("f32", (8, 64), (5, 64)) for _ in range(3)]
    kind = f"!pto.multi_tile_buf<{targets[0].type}, count = 3>"
    multi = k.define(f"pto.alloc_multi_tile addr = {k.constant(0, 'i64').name} : {kind}", kind)
    for slot in (2, 0):
        fill(
            k,
            k.define(
                f"pto.multi_tile_get {multi.name}[{k.indices([slot])}] : {kind} -> {targets[0].type}", targets[0].type
            ),
            slot,
        )
        targets[slot].valid.expect(slot)
    k.check()


@covers_together("treshape", "bitcast")
def test_the_same_bytes_in_another_shape_or_type(k):
    src = k.tile("f32", (8, 64))
    for name, dst in [("treshape", k.tile("i16", (32, 32), (21, 16))), ("bitcast", k.tile("i32", (8, 64)))]:
        k.op("tmov", [k.define(f"pto.{name} {src.name} : {src.type} -> {dst.type}", dst.type)], [dst])
        rows, cols = dst.valid.bits.shape
        dst.valid.expect_bits(src.as_type(dst.dtype).bits.reshape(dst.bits.shape)[:rows, :cols])
    k.check()


@covers_together("subview")
def test_a_subview_keeps_the_strides_of_its_tile(k):
    def subview(source, offsets, sizes, valid, layout="nd"):
        kind = tile_type("f32", sizes, valid, layout)
        return k.define(
            f"pto.subview {source.name}[{k.indices(offsets)}] sizes {list(sizes)} valid [{k.indices(valid)}] "
            f": {source.type} -> {kind}",
            kind,
        )

    src, dst, columns = k.source("f32", (16, 64)), k.tile("f32", (8, 128)), k.tile("f32", (32, 8), None, "dn")
    inner = subview(subview(src, (2, 8), (12, 48), (12, 48)), (1, 16), (4, 32), (3, 19))
    k.op("tneg", [inner], [subview(dst, (4, 64), (4, 32), (3, 19))])
    dst[4:7, 64:83].expect(-src.values[3:6, 24:43])
    window = k.tensor("f32", (5, 3), order="F").window()
    k.op("tstore", [subview(columns, (8, 2), (8, 4), (5, 3), "dn")], [window])
    window.expect_bits(columns.bits[8:13, 2:5])
    k.check()


@covers_together("set_validshape", "get_validshape", "tile_valid_rows", "tile_valid_cols")
def test_a_valid_shape_changes(k):
    target = k.tile("f32", (8, 64))
    tile = k.define(
        f"pto.alloc_tile addr = {k.constant(0, 'i64').name} valid_row = {k.indices([2])} "
        f"valid_col = {k.indices([50])} : {DYNAMIC}",
        DYNAMIC,
    )
    fill(k, tile, 1)
    k.emit(f"%rows, %cols = pto.get_validshape {typed(tile)}")
    k.emit(f"pto.set_validshape {tile.name}, {k.indices([5, 41])} : {DYNAMIC}")
    fill(k, tile, 2)
    target[:2, :50].expect(1)
    target[:5, :41].expect(2)
    for name, before, after in [("rows", 2, 5), ("cols", 50, 41)]:
        k.expect_scalar(Value(f"%{name}", "index"), before)
        k.expect_scalar(k.define(f"pto.tile_valid_{name} {typed(tile)} -> index", "index"), after)
    k.check()


@covers_together("declare_local_array", "local_array_get", "local_array_set")
def test_local_arrays(k):
    for dtype in ("i8", "i32", "i64", "f16", "f32"):
        kind, values = f"!pto.local_array<2x3x{dtype}>", k.random.integers(-99, 99, (2, 3))
        array = k.define(f"pto.declare_local_array -> {kind}", kind)
        for place, value in np.ndenumerate(values):
            element = k.constant(value, dtype)
            k.emit(f"pto.local_array_set {array.name}[{k.indices(place)}], {element.name} : {kind}, {dtype}")
        for place in [(0, 2), (1, 0)]:
            k.expect_scalar(
                k.define(f"pto.local_array_get {array.name}[{k.indices(place)}] : {kind} -> {dtype}", dtype),
                values[place],
            )
    k.check()


@on_both
@pytest.mark.parametrize("place", [(0, 3), (2, 0), (-1, 0)])
def test_an_index_that_leaves_a_local_array(k, place):
    kind = "!pto.local_array<2x3xi32>"
    array = k.define(f"pto.declare_local_array -> {kind}", kind)
    k.define(f"pto.local_array_get {array.name}[{k.indices(place)}] : {kind} -> i32", "i32")
    k.check_finding("out-of-bounds", "leaves dimension")


@covers_together("declare_struct", "struct_get", "struct_set")
def test_nested_structs(k):
    kind = "!pto.struct<f16, !pto.struct<i8, f32>, i64>"
    record = k.define(f"pto.declare_struct -> {kind}", kind)
    fields = [([0], "f16", 1.5), ([1, 0], "i8", -3), ([1, 1], "f32", 0.25), ([2], "i64", 1 << 40)]
    for path, dtype, value in fields:
        k.emit(f"pto.struct_set {record.name}{path}, {k.constant(value, dtype).name} : {kind}, {dtype}")
    for path, dtype, value in fields:
        k.expect_scalar(k.define(f"pto.struct_get {record.name}{path} : {kind} -> {dtype}", dtype), value)
    k.check()


@covers_together("fusion_region", "yield")
def test_a_fusion_region_yields_its_tile(k):
    src, dst = k.source("f32", (8, 64), (5, 41)), k.tile("f32", (8, 64), (5, 41))
    k.emit("%fused = pto.fusion_region {")
    inner = k.define(f"pto.alloc_tile : {dst.type}", dst.type)
    k.op("tabs", [src], [inner])
    k.emit(f"pto.yield({inner.name}) : ({inner.type}) -> ()\n}} : {inner.type}")
    k.op("tneg", [Value("%fused", inner.type)], [dst])
    dst.valid.expect(-abs(src.valid.values))
    k.check()


@covers_together("section.simt")
def test_a_simt_section_runs_once_a_thread(k):
    counter, first = k.tensor("i32", (1,), 0), k.indices([0])
    with k.region("pto.section.simt<<<2, 3, 1>>>"):
        count = k.define(f"pto.load_scalar {counter.name}[{first}] : {counter.type} -> i32", "i32")
        more = k.define(f"arith.addi {count.name}, {k.constant(1, 'i32').name} : i32", "i32")
        k.emit(f"pto.store_scalar {more.name}, {counter.name}[{first}] : {counter.type}, i32")
    counter.expect(6)
    k.check(errors=["race"])


@covers_together(
    "section.cube", "section.vector", "get_block_idx", "get_block_num", "get_subblock_idx", "get_subblock_num"
)
def test_each_core_runs_its_section_and_knows_its_place(k):
    results = {"cube": k.tensor("i64", (3, 2, 16)), "vector": k.tensor("i64", (3, 2, 16))}
    for core, result in results.items():
        with k.region(f"pto.section.{core}"):
            own = k.define(
                f"arith.addi {k.ask('get_block_idx', 32).name}, {k.ask('get_subblock_idx', 16).name} : index", "index"
            )
            row = k.define(f"pto.addptr {result.name}, {own.name} : {result.type} -> {result.type}", result.type)
            for i, name in enumerate(["block_idx", "block_num", "subblock_idx", "subblock_num"]):
                answer = k.define(f"pto.get_{name}", "i64")
                k.emit(f"pto.store_scalar {answer.name}, {row.name}[{k.indices([i])}] : {row.type}, i64")
        cores = 1 if core == "cube" else 2
        result[:, :cores, :4].expect([[[block, 3, sub, cores] for sub in range(cores)] for block in range(3)])
    k.check("--block-dim", 3)


@covers_together("print")
def test_print_a_scalar(k):
    for text, value, dtype in [("%+06d|", -42, "i32"), ("%x|", 255, "i64"), ("%.2f%%", 2.5, "f32")]:
        k.emit(f'pto.print ins("{text}", {typed(k.constant(value, dtype))})')
    assert k.check()["printed"] == "-00042|ff|2.50%"


@covers_together("trap")
def test_a_trap_stops_the_launch_only_if_it_is_reached(k):
    for taken in ("false", "true"):
        with k.region(f"scf.if {k.define(f'arith.constant {taken}', 'i1').name}"):
            k.emit("pto.trap")
    k.check_finding("trap", "stops")
    assert k.findings_without("(?<=arith.constant )true", "false") == set()
