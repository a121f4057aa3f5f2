"""These tests send tiles through FIFOs between the cube core and the vector cores.

The round trips send more entries than the ring has slots.
"""

import numpy as np
import pytest

from support import formats
from support.cube import accumulator, factor_values, filled_accumulator, into_l0
from support.kernel_builder import tile_type, typed
from support.op_table import covers_together, on, on_both

ENTRIES = 5
RING = "slot_size = 4096, slot_num = 2"
SLOTS_AT = 65536
CORES = {"cube": "aic", "vector": "aiv"}


def ring_in_gm(k):
    """What the ring holds at the end is no part of a test."""
    ring = k.tensor("f32", (4096,))
    k.ignored.append(ring)
    return ring


def open_end(k, core, ring, attributes, ub=None, l1=None):
    k.on(core)
    places = [f"gm_slot_buffer = {typed(ring)}"] * (k.arch == "a3")
    places += [f"{name}_consumer_buf = {typed(address())}" for name, address in [("c2v", ub), ("v2c", l1)] if address]
    k.emit(f"pto.{CORES[core]}_initialize_pipe {{{RING}, {attributes}}} ({', '.join(places)})")


def half_window(k, tensor, entry, split):
    """The half of a 32x32 entry that this vector core has."""
    shift = k.ask("get_subblock_idx", 16)
    if split == 2:
        return tensor.window((32, 16), (32 * entry, shift))
    return tensor.window(
        (16, 32), (k.define(f"arith.addi {shift.name}, {k.indices([32 * entry])} : index", "index"), 0)
    )


def round_trip(k, split, open_fifo, push, pop, free, through_gm=False):
    """The vector cores send matrices, and get them back multiplied by a constant one."""
    x, y = (
        k.tensor("f32", (32 * ENTRIES, 32), factor_values(k, "f32", (32 * ENTRIES, 32))),
        k.tensor("f32", (32 * ENTRIES, 32)),
    )
    w, half = factor_values(k, "f32", (32, 32)), (16, 32) if split == 1 else (32, 16)
    open_fifo("cube")
    right = into_l0(k, "f32", "right", (32, 32), (32, 32), formats.encode(w, "f32"))
    left, acc = k.tile("f32", (32, 32), None, "nz", "left"), accumulator(k, "f32", valid=None)
    for _ in range(ENTRIES):
        k.op("tmov", [pop(tile_type("f32", (32, 32), None, "nz", "mat"))], [left])
        free()
        k.op("tmatmul", [left, right], [acc])
        push(acc)
    open_fifo("vector")
    own, fractals = k.tile("f32", half), k.tile("f32", half, None, "nz")
    for entry in range(ENTRIES):
        k.op("tload", [half_window(k, x, entry, split)], [own])
        # Where no ring in GM lies between, A5 puts a tile into L1 as it is.
        is_direct = k.arch == "a5" and not through_gm
        if is_direct:
            k.op("tmov", [own], [fractals])
        push(fractals if is_direct else own)
        k.op("tstore", [pop(own.type)], [half_window(k, y, entry, split)])
        free()
    y.expect(x.values @ w + 0)
    k.check()
    assert k.findings_without(r"pto\.tpush.*") == {"deadlock"}


def peer(k):
    return "aiv" if k.core == "cube" else "aic"


@covers_together(
    "aic_initialize_pipe",
    "aiv_initialize_pipe",
    "reserve_buffer",
    "import_reserved_buffer",
    "tpush_to_aiv",
    "tpush_to_aic",
    "tpop_from_aic",
    "tpop_from_aiv",
    "tfree_from_aic",
    "tfree_from_aiv",
)
@pytest.mark.parametrize("split", [1, 2])
@pytest.mark.parametrize("base", ["auto = true", f"auto = false, base = {SLOTS_AT}"])
def test_tiles_by_id(k, split, base):
    ring = ring_in_gm(k)

    def slots(memory, owner):
        reserve = f'reserve_buffer {{name = "{memory}", size = 8192, location = #pto.address_space<{memory}>, {base}}}'
        borrow = f'import_reserved_buffer {{name = "{memory}", peer_func = @{owner}}}'
        return lambda: k.define(f"pto.{reserve if k.core == owner else borrow} -> i32", "i32")

    round_trip(
        k,
        split,
        lambda core: open_end(k, core, ring, "dir_mask = 3", slots("vec", "vector"), slots("mat", "cube")),
        lambda tile: k.emit(f"pto.tpush_to_{peer(k)}({typed(tile)}) {{split = {split}}}"),
        lambda kind: k.define(f"pto.tpop_from_{peer(k)} {{split = {split}}} -> {kind}", kind),
        lambda: k.emit(f"pto.tfree_from_{peer(k)} {{split = {split}}}"),
    )


def round_trip_by_value(k, name, ring):
    fifo = {}

    def open_fifo(core):
        k.on(core)
        places = ", ".join(typed(place) for place in [*ring, k.constant(SLOTS_AT, "i32"), k.constant(SLOTS_AT, "i32")])
        fifo[core] = k.define(f"pto.{name} {{dir_mask = 3, {RING}}} ({places}) -> !pto.pipe", "!pto.pipe")

    def pop(kind):
        tile = k.define(f"pto.declare_tile -> {kind}", kind)
        k.emit(f"pto.tpop({typed(tile, fifo[k.core])}) {{split = 1}}")
        return tile

    round_trip(
        k,
        1,
        open_fifo,
        lambda tile: k.emit(f"pto.tpush({typed(tile, fifo[k.core])}) {{split = 1}}"),
        pop,
        lambda: k.emit(f"pto.tfree({typed(fifo[k.core])}) {{split = 1}}"),
        through_gm=bool(ring),
    )


@covers_together("initialize_l2g2l_pipe", "tpush", "tpop", "tfree")
def test_tiles_through_gm(k):
    round_trip_by_value(k, "initialize_l2g2l_pipe", [ring_in_gm(k)])


@covers_together("initialize_l2l_pipe")
def test_tiles_on_chip(k):
    round_trip_by_value(k, "initialize_l2l_pipe", [])


def slot_view(k, ring):
    shape = (32 if k.core == "cube" else 16, 32)
    kind = f"!pto.tensor_view<{shape[0]}x32xf32>"
    return k.define(
        f"pto.make_tensor_view {ring.name}, shape = [{k.indices(shape)}], strides = [{k.indices([32, 1])}] : {kind}",
        kind,
    )


def round_trip_of_views(k, open_fifo, allocate, push, pop, free):
    def whole(entry):
        return k.partition(entry, "f32", (32 if k.core == "cube" else 16, 32), (0, 0))

    def push_tile(tile):
        entry = allocate()
        k.op("tstore", [tile], [whole(entry)])
        push(entry)

    held = []

    def pop_tile(kind):
        held.append(pop())
        tile = k.define(f"pto.alloc_tile addr = {k.constant(SLOTS_AT, 'i64').name} : {kind}", kind)
        k.op("tload", [whole(held[-1])], [tile])
        return tile

    round_trip(k, 1, open_fifo, push_tile, pop_tile, lambda: free(held[-1]), through_gm=True)


@covers_together("talloc_to_aiv", "talloc_to_aic")
def test_views_by_id(k):
    ring, like = ring_in_gm(k), {}

    def open_fifo(core):
        k.on(core)
        like[core] = slot_view(k, ring)
        k.emit(f"pto.{CORES[core]}_initialize_pipe {{dir_mask = 3, {RING}}} (gm_slot_tensor = {typed(like[core])})")

    def take(verb):
        return lambda: k.define(f"pto.{verb}_{peer(k)} {{split = 1}} -> {like[k.core].type}", like[k.core].type)

    def give(verb):
        return lambda entry: k.emit(f"pto.{verb}_{peer(k)}({typed(entry)}) {{split = 1}}")

    round_trip_of_views(k, open_fifo, take("talloc_to"), give("tpush_to"), take("tpop_from"), give("tfree_from"))


@covers_together("talloc", "declare_global")
def test_views_by_value(k):
    ring, like, fifo = ring_in_gm(k), {}, {}

    def open_fifo(core):
        k.on(core)
        like[core] = slot_view(k, ring)
        fifo[core] = k.define(
            f"pto.initialize_l2g2l_pipe {{dir_mask = 3, {RING}}} ({typed(like[core])}) -> !pto.pipe", "!pto.pipe"
        )

    def apply(verb, entry=None):
        entry = entry or k.define(f"pto.declare_global -> {like[k.core].type}", like[k.core].type)
        k.emit(f"pto.{verb}({typed(entry, fifo[k.core])}) {{split = 1}}")
        return entry

    round_trip_of_views(
        k,
        open_fifo,
        lambda: apply("talloc"),
        lambda entry: apply("tpush", entry),
        lambda: apply("tpop"),
        lambda entry: apply("tfree", entry),
    )


def send_one(k, sums, dtype, layout, quant, relu, set_scale):
    """Returns the accumulator's values, and the tensor that gets what the first vector core pops."""
    ring, result = ring_in_gm(k), k.tensor(dtype, (32, 32), order="F" if layout == "dn" else "C")
    attributes = (
        f"dir_mask = 1, nosplit = true, acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2{layout}, "
        f"quant = {quant}, relu = {'normal_relu' if relu else 'no_relu'}>"
    )
    open_end(k, "cube", ring, attributes, lambda: k.constant(SLOTS_AT, "i32"))
    acc, values = filled_accumulator(k, sums, (32, 32))
    set_scale()
    k.emit(f"pto.tpush_to_aiv({typed(acc)}) {{split = 0}}")
    open_end(k, "vector", ring, attributes, lambda: k.constant(SLOTS_AT, "i32"))
    is_first = k.define(f"arith.cmpi eq, {k.ask('get_subblock_idx').name}, {k.indices([0])} : index", "i1")
    takes_part = is_first if k.arch == "a5" else k.define("arith.constant true", "i1")
    with k.region(f"scf.if {takes_part.name}"):
        kind = tile_type(dtype, (32, 32), None, layout)
        popped = k.define(f"pto.tpop_from_aic {{split = 0}} -> {kind}", kind)
        with k.region(f"scf.if {is_first.name}"):
            k.op("tstore", [popped], [result.window()])
        k.emit("pto.tfree_from_aic {split = 0}")
    return np.maximum(values, 0) if relu else values, result


@covers_together("set_quant_scalar")
@pytest.mark.parametrize(
    "sums, kind, quant",
    [("i32", "f16", "deqf16_scalar"), ("f32", "i8", "qf322b8_pre_scalar"), ("f32", "u8", "qf322b8_pre_scalar")],
)
def test_a_push_scales_by_a_scalar(k, sums, kind, quant):
    values, result = send_one(
        k,
        sums,
        kind,
        "nd",
        quant,
        kind == "f16",
        lambda: k.emit(f"pto.set_quant_scalar({typed(k.constant(0.375, 'f32'))}) {{id = 0}}"),
    )
    result.expect(formats.rounded(0.375 * values if kind == "f16" else np.rint(0.375 * values), kind, saturate=True))
    k.check()


@covers_together("set_quant_vector")
def test_a_push_scales_each_column(k):
    scales = k.random.integers(1, 64, 32) / 1024

    def set_scale():
        words = scales.astype("f4").view("u4").astype("u8")[None]
        # ptoas wants a tile of floats on A5, but the fixpipe reads 64-bit words from it all the same.
        kind, bits = ("u64", words) if k.arch == "a3" else ("f32", words.view("u4"))
        k.emit(f"pto.set_quant_vector({typed(into_l0(k, kind, 'scaling', bits.shape, bits.shape, bits))}) {{id = 0}}")

    values, result = send_one(k, "i32", "f16", "nd", "deqf16_vec", False, set_scale)
    result.expect(values * scales)
    k.check()


@on("a5")
def test_a_push_transposes(k):
    values, result = send_one(k, "f32", "bf16", "dn", "f32_bf16", False, lambda: None)
    result.expect(values)
    k.check()


@on_both
@pytest.mark.parametrize("split", [3, 4])
def test_of_an_odd_side_the_first_vector_core_gets_more(k, split):
    ring, result = ring_in_gm(k), k.tensor("f32", (21, 19))

    def open_fifo(core):
        k.on(core)
        places = f"{typed(ring)}, {typed(k.constant(SLOTS_AT, 'i32'))}"
        return k.define(f"pto.initialize_l2g2l_pipe {{dir_mask = 1, {RING}}} ({places}) -> !pto.pipe", "!pto.pipe")

    fifo = open_fifo("cube")
    acc, values = filled_accumulator(k, "f32")
    k.emit(f"pto.tpush({typed(acc, fifo)}) {{split = {split}}}")
    fifo = open_fifo("vector")
    parts = [((11, 19), (0, 0)), ((10, 19), (11, 0))] if split == 3 else [((21, 10), (0, 0)), ((21, 9), (0, 10))]
    for core, (valid, corner) in enumerate(parts):
        is_own = k.define(f"arith.cmpi eq, {k.ask('get_subblock_idx').name}, {k.indices([core])} : index", "i1")
        with k.region(f"scf.if {is_own.name}"):
            kind = tile_type("f32", (32, 32), valid)
            tile = k.define(f"pto.declare_tile -> {kind}", kind)
            k.emit(f"pto.tpop({typed(tile, fifo)}) {{split = {split}}}")
            k.op("tstore", [tile], [result.window(valid, corner)])
    result.expect(values)
    k.check()
