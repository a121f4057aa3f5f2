"""Compares VMI's loads, stores, broadcasts and rearrangements with numpy."""

import numpy as np

from support.logical_vectors import Raw, bytes_of, mask_type, size, vector_type
from support.op_table import covers_together, on
from support.registers import mask_bits

LANES = 288
DTYPES = ["ui8", "f16", "si32"]
ELEMENTS = 1500


def covers(*names):
    return covers_together(*(f"vmi.{name}" for name in names))


def rows(groups, stride):
    """Returns the element of each lane, when each group is a row."""
    return (np.arange(groups)[:, None] * stride + np.arange(LANES // groups)).ravel()


def blocks(dtype, stride, first=0):
    """Returns the element of each lane, when its blocks have a stride."""
    block, lane = np.divmod(np.arange(LANES), 32 // size(dtype))
    return (first + block * stride) * (32 // size(dtype)) + lane


@covers(*"vload load deinterleave_load group_load group_slot_load group_broadcast_load".split())
def test_loads(v):
    for dtype in DTYPES:
        data, to = v.draw(ELEMENTS, dtype), vector_type(LANES, dtype)
        at, after = (v.memory(data, dtype), v.scalar(32)), data[32:]
        for name in ("vload", "load"):
            v.expect_lanes(v.vmi(name, *at, to=to), after[:LANES], dtype)
        for name, mode in (("vload", "dintlv"), ("deinterleave_load", None)):
            for i, half in enumerate(v.vmi(name, *at, to=[to, to], dist_mode=mode)):
                v.expect_lanes(half, after[i : 2 * LANES : 2], dtype)
        for stride in (96, 160, 0):
            by_row, by_slot = after[rows(3, stride)], after[np.arange(6) * stride]
            for name, mode, lanes, groups, want in (
                ("group_load", None, LANES, 3, by_row),
                ("group_slot_load", None, 6, 6, by_slot),
                ("group_broadcast_load", "brc", LANES, 6, by_slot.repeat(LANES // 6)),
            ):
                operands, result = (*at, v.scalar(stride)), vector_type(lanes, dtype)
                v.expect_lanes(v.vmi(name, *operands, to=result, num_groups=groups), want, dtype)
                v.expect_lanes(v.vmi("vload", *operands, to=result, group=groups, dist_mode=mode), want, dtype)
        v.expect_lanes(v.vmi("vload", at[0], v.scalar(3), to=to, dist_mode="brc"), [data[3]] * LANES, dtype)
        v.expect_lanes(v.vmi("vload", at[0], v.scalar(3), to=vector_type(1, dtype)), data[3:4], dtype)
    for narrow, wide in (("si8", "ui16"), ("si8", "ui32"), ("si16", "ui32")):
        data = v.draw(LANES, narrow)
        result = v.vmi("vload", v.memory(data, narrow), v.scalar(0), to=vector_type(LANES, wide), dist_mode="unpack")
        v.expect_lanes(result, data % 256 ** size(narrow), wide)
    v.check()


@covers(*"masked_load expand_load stride_load gather vgather vgatherb".split())
def test_masked_loads(v):
    for dtype in ("ui8", "ui16", "f32"):
        data, others, active = v.draw(ELEMENTS, dtype), v.draw(LANES, dtype), v.active(LANES)
        active[32:64] = False
        source, mask, passthru = v.memory(data, dtype), v.load_mask(active), v.load(others, dtype)
        at, after, to = (source, v.scalar(32)), data[32:], passthru.type
        for name, want in (("masked_load", after[:LANES]), ("expand_load", after[active.cumsum() - 1])):
            v.expect_lanes(v.vmi(name, *at, mask, passthru, to=to), np.where(active, want, others), dtype)
        strides, in_block = (v.scalar(3, "i16"), v.scalar(2, "i16")), 32 // size(dtype)
        strided, has_lane = after[blocks(dtype, 3, 2)], active.reshape(-1, in_block).any(1).repeat(in_block)
        v.expect_lanes(v.vmi("vload", *at, *strides, to=to), strided, dtype)
        v.expect_lanes(v.vmi("stride_load", *at, *strides, mask, to=to), np.where(has_lane, strided, 0), dtype)
        # The index of an inactive lane may lie anywhere.
        kind = "ui16" if dtype == "ui16" else "i32"
        indices = v.draw(LANES, kind, 0, ELEMENTS - 1)
        offsets = v.load(np.where(active, indices, -1), kind)
        v.expect_lanes(v.vmi("vgather", source, offsets, mask, to=to), np.where(active, data[indices], 0), dtype)
        gathered = v.vmi("gather", source, offsets, mask, passthru, to=to)
        v.expect_lanes(gathered, np.where(active, data[indices], others), dtype)
        picked = v.draw(LANES // in_block, kind, 0, 40)
        want = data[(picked[:, None] * in_block + np.arange(in_block)).ravel()]
        gathered = v.vmi("vgatherb", source, v.load(32 * picked, kind), mask, to=to)
        v.expect_lanes(gathered, np.where(active, want, 0), dtype)
    v.check()


STORES = "vstore store masked_store compress_store interleave_store group_store stride_store vsstb scatter vscatter"


@covers(*STORES.split())
def test_stores(v):
    for dtype in DTYPES:
        data, second, active = v.draw(LANES, dtype), v.draw(LANES, dtype), v.active(LANES)
        x, y, mask, lane = v.load(data, dtype), v.load(second, dtype), v.load_mask(active), np.arange(LANES)
        pairs, strides = np.stack([data, second], 1).ravel(), (v.scalar(3, "i16"), v.scalar(2, "i16"))

        def stores(name, before, after, places, values, offset=32, **attributes):
            destination = v.target(ELEMENTS, dtype, places + offset, values)
            v.vmi(name, *before, destination, v.scalar(offset), *after, **attributes)

        for name in ("store", "vstore"):
            stores(name, [x], [], lane, data)
        for name in ("masked_store", "vstore"):
            stores(name, [x], [mask], lane[active], data[active])
        stores("compress_store", [x], [mask], lane[: active.sum()], data[active], offset=3)
        stores("interleave_store", [x, y], [], np.arange(2 * LANES), pairs)
        both = active.repeat(2)
        stores("vstore", [x, y], [mask], np.flatnonzero(both), pairs[both], dist_mode="dintlv")
        stores("group_store", [x], [v.scalar(160)], rows(3, 160), data, num_groups=3)
        stores("vstore", [x], [v.scalar(160)], rows(3, 160), data, group=3)
        slots = v.load(data[:8], dtype)
        stores("vstore", [slots], [v.scalar(5)], lane[:8] * 5, data[:8], offset=3, group=8)
        stores("vstore", [slots], [], lane[:8], data[:8], offset=4)
        stores("vstore", [x], strides, blocks(dtype, 3, 2), data)
        for name in ("stride_store", "vstore"):
            stores(name, [x], [*strides, mask], blocks(dtype, 3, 2)[active], data[active])
        stores("vsstb", [x], [strides[0], mask], blocks(dtype, 3)[active], data[active])
        places = v.random.permutation(ELEMENTS)[:LANES]
        offsets = v.load(places, "i32" if size(dtype) == 4 else "ui16")
        for name in ("scatter", "vscatter"):
            v.vmi(name, x, v.target(ELEMENTS, dtype, places[active], data[active]), offsets, mask)
    for stride in (1, 3):
        low_bytes = v.target(64, "ui8", np.arange(8) * stride, data[:8])
        v.vmi("vstore", slots, low_bytes, v.scalar(0), v.scalar(stride), group=8)
    v.check()


@covers(*"vbrc broadcast group_broadcast vci iota group_iota constant".split())
def test_filling_vectors(v):
    for dtype in DTYPES:
        data, to, lane = v.draw(LANES, dtype), vector_type(LANES, dtype), np.arange(LANES)
        for name in ("vbrc", "broadcast"):
            for source in (v.number(data[0], dtype), v.load(data[:1], dtype)):
                v.expect_lanes(v.vmi(name, source, to=to), [data[0]] * LANES, dtype)
        slots, base = v.load(data[:6], dtype), v.number(9, dtype)
        v.expect_lanes(v.vmi("vbrc", slots, to=to, group=6), data[:6].repeat(48), dtype)
        v.expect_lanes(v.vmi("group_broadcast", slots, to=to, num_groups=6), data[:6].repeat(48), dtype)
        for order, step in ((None, 1), ("DESC", -1)):
            for name, groups in (("vci", None), ("iota", None), ("vci", 9), ("group_iota", 18)):
                ramp = v.vmi(name, base, to=to, order=order, group=groups)
                v.expect_lanes(ramp, 9 + step * (lane % (LANES // (groups or 1))), dtype)
        in_hex = f'"0x{bytes_of(data, dtype).tobytes().hex()}"'
        for text, want in ((data.tolist(), data), (in_hex, data), (data[0], [data[0]] * LANES)):
            constant = v.vmi("constant", to=to, value=Raw(f"dense<{text}> : tensor<{LANES}x{dtype}>"))
            v.expect_lanes(constant, want, dtype)
    v.check()


REARRANGEMENTS = "vintlv vdintlv vselr shuffle channel_split channel_merge compress active_prefix_index"


@covers(*REARRANGEMENTS.split(), "vinterpret_cast", "bitcast")
def test_rearrangements(v):
    for dtype in DTYPES:
        a, b, active = v.draw(LANES, dtype), v.draw(LANES, dtype), v.active(LANES)
        x, y, mask, signless = v.load(a, dtype), v.load(b, dtype), v.load_mask(active), f"i{8 * size(dtype)}"
        in_turn, in_a_row = np.stack([a, b], 1).reshape(2, -1), np.append(a, b).reshape(-1, 2).T
        for name, halves in (("vintlv", in_turn), ("vdintlv", in_a_row)):
            for result, want in zip(v.vmi(name, x, y, mask, to=[x.type] * 2), halves):
                v.expect_lanes(result, want, dtype)
        indices, short = v.draw(70, signless, 0, 255), vector_type(70, dtype)
        v.expect_lanes(v.vmi("vselr", x, v.load(indices, signless), to=short), a[indices], dtype)
        v.expect_lanes(v.vmi("shuffle", x, to=short, indices=indices.tolist()), a[indices], dtype)
        for count in (2, 3, 4):
            channels = v.vmi("channel_split", x, to=[vector_type(LANES // count, dtype)] * count)
            for i, channel in enumerate(channels):
                v.expect_lanes(channel, a[i::count], dtype)
            merged = v.vmi("channel_merge", *channels[::-1], to=x.type)
            v.expect_lanes(merged, a.reshape(-1, count)[:, ::-1].ravel(), dtype)
        v.expect_lanes(v.vmi("compress", x, mask, to=x.type), np.append(a[active], [0] * (~active).sum()), dtype)
        earlier = v.vmi("active_prefix_index", mask, to=vector_type(LANES, signless))
        v.expect_lanes(earlier, active.cumsum() - active, signless)
        for name in ("vinterpret_cast", "bitcast"):
            v.expect_lanes(v.vmi(name, x, to=vector_type(LANES * size(dtype) // 2, "bf16")), a, dtype)
    v.check()


def parts_in(layout):
    """Returns the logical lane in each lane of each register, for 256 lanes of 16 bits. An empty lane has -1."""
    lane = np.arange(256)
    spread = np.stack([lane, np.full(256, -1)], 1)
    slots = np.pad(lane.reshape(-1, 32), ((0, 0), (0, 96)), constant_values=-1)
    return {
        "contiguous": lane,
        "contiguous, lane_stride = 2": spread,
        "deinterleaved = 2": lane.reshape(-1, 2).T,
        "deinterleaved = 4": np.pad(lane.reshape(-1, 4).T, ((0, 0), (0, 64)), constant_values=-1),
        "block_deinterleaved = 2": lane.reshape(-1, 2, 16).transpose(1, 0, 2),
        "num_groups = 256, slots = 32": slots,
    }[layout].reshape(-1, 128)


LAYOUTS = ["contiguous", "deinterleaved = 2", "deinterleaved = 4", "block_deinterleaved = 2"]


@covers("pack", "unpack", "ensure_layout")
def test_the_registers_of_a_vector_follow_its_layout(v):
    data = v.draw(256, "ui16")
    for layout in (*LAYOUTS, "contiguous, lane_stride = 2", "num_groups = 256, slots = 32"):
        parts, to = parts_in(layout), vector_type(256, "ui16", layout)
        registers = [v.vector(data[part], "u16") for part in parts]
        v.expect_lanes(v.vmi("pack", *registers, to=to), data, "ui16")
        moved = v.vmi("ensure_layout", v.load(data, "ui16", "contiguous"), to=to)
        for register, part in zip(v.vmi("unpack", moved, to=[registers[0].type] * len(parts)), parts):
            without_padding = v.op("vand", register, register, v.mask(part >= 0), to=register.type)
            v.expect(without_padding, data[part], "u16", part >= 0)
    v.check()


@covers("ensure_mask_layout", "ensure_mask_granularity")
def test_the_registers_of_a_mask_follow_its_layout(v):
    active = v.active(256)
    for_words = v.load_mask(active, "b32", "contiguous")
    mask = v.vmi("ensure_mask_granularity", for_words, to=mask_type(256, "b16", "contiguous"))
    for layout in LAYOUTS:
        parts, to = parts_in(layout), mask_type(256, "b16", layout)
        v.expect_active(v.vmi("pack", *(v.mask(active[part]) for part in parts), to=to), active)
        moved = v.vmi("ensure_mask_layout", mask, to=to)
        for register, part in zip(v.vmi("unpack", moved, to=["!pto.mask<b16>"] * len(parts)), parts):
            v.expect_mask(register, mask_bits(active[part] & (part >= 0)))
    v.check()


@on("a5")
def test_a_view_of_a_memref_starts_at_its_offsets(v):
    data, space = v.draw(512, "f32"), "#pto.address_space<vec>"
    whole, cast = f"memref<512xf32, {space}>", f"memref<8x32xf32, strided<[32, 1], offset: 64>, {space}>"
    row = f"memref<1x24xf32, strided<[32, 1], offset: ?>, {space}>"
    source = v.memory(data, "f32")
    view = v.emit(f"builtin.unrealized_conversion_cast {source.name} : {source.type} to {whole}", whole)
    sizes = "offset: [64], sizes: [8, 32], strides: [32, 1]"
    view = v.emit(f"memref.reinterpret_cast {view.name} to {sizes} : {whole} to {cast}", cast)
    view = v.emit(f"memref.subview {view.name}[{v.scalar(3).name}, 8] [1, 24] [1, 1] : {cast} to {row}", row)
    start = v.emit(f"pto.tile_buf_addr {view.name} : {row} -> {source.type}", source.type)
    v.expect_lanes(v.vmi("vload", start, v.scalar(0), to=vector_type(24, "f32")), data[168:192], "f32")
    v.check()
