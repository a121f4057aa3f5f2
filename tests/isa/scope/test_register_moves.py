"""The register ops that make masks, move lanes, load and store, against numpy."""

import numpy as np

from support.op_table import covers_together
from support.registers import ALIGN, bytes_of, lanes, mask_bits, mask_type, packed, vreg

SIZES = (1, 2, 4)
BITS = {1: "u8", 2: "u16", 4: "u32", 8: "u64"}


def for_each_size(*stems):
    return covers_together(*(f"{stem}_b{8 * size}" for stem in stems for size in SIZES))


def interleaved(a, b):
    return np.stack([a, b], 1).reshape(-1, *a.shape[1:])


# ---- Masks


@for_each_size("pset", "pge")
def test_patterns(s):
    for size in SIZES:
        lane = np.arange(256 // size)
        patterns = {"ALL": lane >= 0, "ALLF": lane < 0, "H": lane < len(lane) / 2, "Q": lane < len(lane) / 4}
        patterns |= {"M3": lane % 3 == 0, "M4": lane % 4 == 0}
        patterns |= {f"VL{count}": lane < count for count in (1, 2, 3, 4, 8, 16, 32, 64, 128)}
        for stem in ("pset", "pge"):
            for name, active in patterns.items():
                s.expect_mask(s.op(f"{stem}_b{8 * size}", to=mask_type(size), pattern=f"PAT_{name}"), mask_bits(active))
    s.check()


@for_each_size("plt", "pltm")
def test_tails(s):
    for size in SIZES:
        lane = np.arange(256 // size)
        left = bound = s.scalar(len(lane) + 37, "i32")
        for trip in range(3):
            expected = mask_bits(lane + trip * len(lane) < len(lane) + 37)
            mask, left = s.op(f"plt_b{8 * size}", left, to=[mask_type(size), "i32"])
            s.expect_mask(mask, expected)
            s.expect_mask(s.op(f"pltm_b{8 * size}", s.scalar(trip, "i16"), bound, to=mask_type(size)), expected)
    s.check()


@covers_together("pand", "por", "pxor", "pnot", "psel", "ppack", "punpack", "pbitcast")
def test_logic_on_all_bits_of_a_mask(s):
    a, b, c = (s.active(256) for _ in range(3))
    x, y, z = (s.raw_mask(bits, 2) for bits in (a, b, c))
    for op, bits in (("pand", a & b & c), ("por", (a | b) & c), ("pxor", (a ^ b) & c), ("psel", np.where(c, a, b))):
        s.expect_mask(s.op(op, x, y, z, to=x.type), bits)
    s.expect_mask(s.op("pnot", x, z, to=x.type), ~a & c)
    s.expect_mask(s.op("pbitcast", x, to=mask_type(4)), a)
    for half, part in enumerate(("LOWER", "HIGHER")):
        s.expect_mask(s.op("ppack", x, to=mask_type(1), part=part), np.roll(np.pad(a[::2], (0, 128)), 128 * half))
        s.expect_mask(s.op("punpack", x, to=mask_type(4), part=part), mask_bits(a.reshape(2, -1)[half]))
    s.check()


@for_each_size("pintlv", "pdintlv")
def test_interleaving_masks(s):
    for size in SIZES:
        a, b = (s.active(256).reshape(-1, size) for _ in range(2))
        x, y, both = s.raw_mask(a.ravel(), size), s.raw_mask(b.ravel(), size), np.concatenate([a, b])
        results = {"pintlv": interleaved(a, b).reshape(2, -1), "pdintlv": (both[0::2].ravel(), both[1::2].ravel())}
        for stem, halves in results.items():
            for result, bits in zip(s.op(f"{stem}_b{8 * size}", x, y, to=[x.type] * 2), halves, strict=True):
                s.expect_mask(result, bits)
    s.check()


# ---- Lanes


@covers_together("vintlv", "vdintlv", "vintlvv2", "vdintlvv2", "vselr", "vselrv2", "vsqz", "vusqz")
def test_rearrangements(s):
    for dtype in ("i8", "i16", "i32"):
        a, b, active, type_ = s.values(dtype), s.values(dtype), s.active(lanes(dtype)), vreg(dtype)
        x, y, both = s.vector(a, dtype), s.vector(b, dtype), np.concatenate([a, b])
        for op, halves in (("vintlv", interleaved(a, b).reshape(2, -1)), ("vdintlv", (both[0::2], both[1::2]))):
            for result, part, half in zip(s.op(op, x, y, to=[type_] * 2), ("LOWER", "HIGHER"), halves, strict=True):
                s.expect(result, half, dtype)
                s.expect(s.op(f"{op}v2", x, y, to=type_, part=part), half, dtype)
        for op in ("vselr", "vselrv2"):
            s.expect(s.op(op, x, y, to=type_), a[b % len(a)], dtype)
        s.expect(s.op("vsqz", x, s.mask(active), to=type_), np.pad(a[active], (0, (~active).sum())), dtype)
        s.expect(s.op("vusqz", x, s.mask(active), to=type_), np.cumsum(active) - active, dtype)
    s.check()


@covers_together("vpack", "vsunpack", "vzunpack")
def test_packing(s):
    for narrow, wide in ((8, 16), (16, 32)):
        a, b = s.values(f"i{wide}"), s.values(f"i{narrow}")
        for half, part in enumerate(("LOWER", "HIGHER")):
            result = s.op("vpack", s.vector(a, f"i{wide}"), to=vreg(f"u{narrow}"), part=part)
            s.expect(result, np.roll(np.pad(a, (0, len(a))), half * len(a)), f"u{narrow}")
            for op, values in (("vsunpack", b), ("vzunpack", b % 2**narrow)):
                result = s.op(op, s.vector(b, f"i{narrow}"), s.scalar(half), to=vreg(f"i{wide}"))
                s.expect(result, values.reshape(2, -1)[half], f"i{wide}")
    s.check()


# ---- Aligned loads and stores


def zero_extended(elements, times):
    return np.pad(elements[: 256 // times // elements.shape[1]], ((0, 0), (0, (times - 1) * elements.shape[1])))


# What each mode makes of the elements in memory, one in each row.
LOADS = {
    ("NORM", 4): lambda x: x[:64],
    ("BRC_BLK", 4): lambda x: np.tile(x[:8], (8, 1)),
    **{(f"BRC_B{8 * size}", size): lambda x: np.repeat(x[:1], 256 // x.shape[1], 0) for size in SIZES},
    **{(f"E2B_B{8 * size}", size): lambda x: np.repeat(x[:8], 32 // x.shape[1], 0) for size in (2, 4)},
    **{(f"US_B{8 * size}", size): lambda x: np.repeat(x, 2, 0) for size in (1, 2)},
    **{(f"{stem}_B{8 * size}", size): lambda x: x[::2] for size in (1, 2) for stem in ("DS", "SPLT2CHN")},
    **{(f"UNPK_B{8 * size}", size): lambda x: zero_extended(x, 2) for size in SIZES},
    ("UNPK4", 1): lambda x: zero_extended(x, 4),
    ("SPLT4CHN", 1): lambda x: x[::4],
}


@covers_together("vlds", "vldsx2", "vecscope")
def test_every_distribution_of_a_load(s):
    address, data = s.noise(1200)
    for (dist, size), distribute in LOADS.items():
        base, offset = s.pointer(address, BITS[size]), s.scalar(64 // size)
        result = s.op("vlds", base, offset, to=vreg(BITS[size]), dist=dist)
        s.expect_raw(result, distribute(data[64:].reshape(-1, size)).ravel()[:256])
    for dist, size in (("DINTLV_B8", 1), ("DINTLV_B16", 2), ("DINTLV_B32", 4), ("BDINTLV", 32)):
        base = s.pointer(address, "u8")
        for start in (0, 96):
            low, high, base = s.op("vldsx2", base, s.scalar(96), to=[vreg("u8"), vreg("u8"), base.type], dist=dist)
            for result, half in zip((low, high), data[start:][:512].reshape(-1, 2, size).swapaxes(0, 1), strict=True):
                s.expect_raw(result, half.ravel())
    s.check()


@covers_together("vsts", "vstsx2")
def test_every_distribution_of_a_store(s):
    data = s.random.integers(0, 256, 256, "u1")
    # The bytes of a lane in the register, and in memory.
    modes = {"NORM_B8": (1, 1), "NORM_B16": (2, 2), "NORM_B32": (4, 4), "PK_B16": (2, 1), "PK_B32": (4, 2)}
    modes |= {"PK_B64": (8, 4), "PK4_B32": (4, 1), "MRG2CHN_B8": (2, 2), "MRG2CHN_B16": (4, 4), "MRG4CHN_B8": (4, 4)}
    for dist, (size, stored) in modes.items():
        (address, old), active = s.noise(320), s.active(256 // size)
        elements = data.reshape(-1, size)[:, :stored]
        if dist.startswith("MRG"):
            channels = int(dist[3])
            elements = data.reshape(8, channels, -1, size // channels).swapaxes(1, 2).reshape(-1, size)
        base = s.pointer(address, "u8")
        moved = s.op("vsts", s.raw(data, BITS[size]), base, s.scalar(32), s.mask(active), to=base.type, dist=dist)
        s.expect_bytes(address, np.where(active[:, None], elements, old[: elements.size].reshape(-1, stored)).ravel())
        s.op("vsts", s.raw(data, "u8"), moved, s.scalar(270), s.mask(np.zeros(256, bool)), dist="1PT_B8")
        s.expect_bytes(address + 302, data[:1])
    for size in SIZES:
        address, dtype, nothing = s.take(576), BITS[size], s.mask(np.zeros(256 // size, bool))
        base, low, high = s.pointer(address, dtype), s.raw(data, dtype), s.raw(data[::-1], dtype)
        s.op("vsts", low, base, s.scalar(1), nothing, dist=f"1PT_B{8 * size}")
        s.expect_bytes(address + size, data[:size])
        s.op("vstsx2", low, high, base, s.scalar(32 // size), nothing, dist=f"INTLV_B{8 * size}")
        s.expect_bytes(address + 32, interleaved(data.reshape(-1, size), data[::-1].reshape(-1, size)).ravel())
    s.check()


@covers_together("vsldb", "vsstb")
def test_a_strided_load_takes_whole_blocks_and_a_store_only_active_lanes(s):
    (source, data), (target, old) = s.noise(1024), s.noise(1024)
    active = s.active(128)
    active[16:32] = False
    strides, mask = (s.scalar(3, "i16"), s.scalar(2, "i16")), s.mask(active)
    blocks = data.reshape(-1, 32)[2::3][:8]
    loaded = s.op("vsldb", s.pointer(source, "f16"), *strides, mask, to=vreg("f16"))
    s.expect_raw(loaded, (blocks * active.reshape(8, -1).any(1, keepdims=True)).ravel())
    base, old = s.pointer(target, "f16"), old.reshape(-1, 32)
    for first in (0, 2):
        base = s.op("vsstb", loaded, base, *strides, mask, to=base.type)
        old[first::3][:8] = np.where(np.repeat(active, 2).reshape(8, -1), blocks, old[first::3][:8])
    s.expect_bytes(target, old.ravel())
    s.check()


@covers_together("plds", "pldi", "psts", "psti")
def test_loads_and_stores_of_masks(s):
    address, data = s.noise(256)
    bits = np.unpackbits(data, bitorder="little")
    samples = {"NORM": (32, lambda x: x), "US": (16, lambda x: x.repeat(2)), "DS": (32, lambda x: x[::2])}
    for dist, (unit, sample) in samples.items():
        for op, offset in (("plds", 3 * unit), ("pldi", 3)):
            mask = s.op(op, s.pointer(address, "u32"), s.scalar(offset), to=mask_type(1), dist=dist)
            s.expect_mask(mask, sample(bits[24 * unit :])[:256])
    for dist, unit in (("NORM", 32), ("PK", 16)):
        for op, offset in (("psts", unit), ("psti", 1)):
            target = s.take(64)
            s.op(op, s.raw_mask(bits[:256], 1), s.pointer(target, "u32"), s.scalar(offset), dist=dist)
            s.expect_bytes(target + unit, packed(bits[: 256 : 32 // unit]))
    s.check()


@covers_together("vgather2", "vgather2_bc", "vgatherb", "vscatter")
def test_gathers_and_scatters(s):
    for stored, dtype in (("u8", "u16"), ("u16", "u16"), ("u32", "u32")):
        size, count = int(stored[1:]) // 8, lanes(dtype)
        (source, data), (target, old) = s.noise(300 * size), s.noise(300 * size)
        offsets, active = s.random.permutation(300)[:count], s.active(count)
        # An inactive lane may point anywhere.
        operands = s.vector(np.where(active, offsets, -1), dtype), s.mask(active)
        picked = data.view(f"u{size}")[offsets]
        for op in ("vgather2", "vgather2_bc")[: 1 + (size == 4)]:
            s.expect(s.op(op, s.pointer(source, stored), *operands, to=vreg(dtype)), picked, dtype, active)
        s.op("vscatter", s.raw(bytes_of(picked, dtype), stored), s.pointer(target, stored), *operands)
        old.view(f"u{size}")[offsets[active]] = picked[active]
        s.expect_bytes(target, old)
    offsets = s.random.integers(0, 30, 64)
    result = s.op("vgatherb", s.pointer(source, "u32"), s.vector(32 * offsets, "u32"), s.mask(active), to=vreg("u32"))
    s.expect_raw(result, (data[:960].reshape(-1, 32)[offsets[:8]] * active[:8, None]).ravel())
    s.check()


# ---- Unaligned streams


@covers_together("vldas", "vldus", "uvld", "init_align", "vstus", "vstas")
def test_streams_at_any_address(s):
    (source, data), target = s.noise(1024), s.take(1024)
    base, to = s.pointer(source + 6, "u16"), s.pointer(target + 10, "u16")
    s.expect_raw(s.op("uvld", base, s.scalar(2), to=vreg("u16")), data[10:266])
    loading, storing, done = s.op("vldas", base, to=ALIGN), s.op("init_align", to=ALIGN), 0
    for count in (3, 128, 0, 7, 100):
        value, loading, base = s.op("vldus", base, loading, s.scalar(count), to=[vreg("u16"), ALIGN, base.type])
        s.expect_raw(value, data[6 + done :][:256])
        storing, to = s.op("vstus", storing, s.scalar(count, "i32"), value, to, to=[ALIGN, to.type])
        done += 2 * count
    s.op("vstas", storing, to, s.scalar(0, "i32"))
    s.expect_bytes(target + 10, data[6 : 6 + done])
    # Without the flush, the bytes of the last block stay in the register.
    unflushed = s.take(64)
    s.op("vstus", s.op("init_align", to=ALIGN), s.scalar(20, "i32"), value, s.pointer(unflushed, "u16"), to=ALIGN)
    s.expect_bytes(unflushed, data[6 + done - 200 :][:32])
    s.check()


@covers_together("vstur", "vstar", "sprclr", "sprsti", "sprsts")
def test_a_stream_of_squeezed_lanes_counts_its_bytes_in_ar(s):
    target, counts = s.take(800), s.take(32)
    base, stream, kept = s.pointer(target + 4, "i32"), s.op("init_align", to=ALIGN), []
    for _ in range(3):
        values, active = s.values("i32"), s.active(64)
        squeezed = s.op("vsqz", s.vector(values, "i32"), s.mask(active), to=vreg("i32"))
        s.op("vsqz", squeezed, s.mask(~active), to=vreg("i32"))  # No vstur takes this one, so it does not count.
        stream = s.op("vstur", stream, squeezed, base, to=ALIGN, mode="POST_UPDATE")
        kept.extend(values[active])
    s.op("vstar", stream, base)
    s.expect_bytes(target + 4, bytes_of(kept, "i32"))
    s.op("sprsti", s.pointer(counts, "u32"), s.scalar(1, "i32"), spr="AR")
    s.op("sprclr", spr="AR")
    s.op("sprsts", s.pointer(counts, "u32"), s.scalar(8, "i32"), spr="AR")
    s.expect_bytes(counts + 4, bytes_of([4 * len(kept), 0], "u32"))
    s.check()


@covers_together("pstu")
def test_a_stream_of_masks_has_a_bit_for_each_lane(s):
    for dtype in ("u16", "u32"):
        target, masks = s.take(96), [s.active(lanes(dtype)) for _ in range(5)]
        base, stream = s.pointer(target + 4, dtype), s.op("init_align", to=ALIGN)
        for active in masks:
            stream, base = s.op("pstu", stream, s.mask(active), base, to=[ALIGN, base.type])
        s.op("vstas", stream, base, s.scalar(0, "i32"))
        s.expect_bytes(target + 4, packed(np.concatenate(masks)))
    s.check()


@covers_together("mem_bar")
def test_scalar_accesses_in_a_scope_come_in_their_place(s):
    values, address = s.values("i32"), s.take(256)
    base, everything = s.pointer(address, "i32"), s.mask(np.ones(64, bool))
    s.op("vsts", s.vector(values, "i32"), base, s.scalar(0), everything)
    s.op("mem_bar", kind="VS_ALL")
    element = s.emit(f"pto.load_scalar {base.name}[{s.scalar(5).name}] : {base.type} -> i32", "i32")
    s.emit(f"pto.store_scalar {element.name}, {base.name}[{s.scalar(9).name}] : {base.type}, i32")
    s.op("mem_bar", kind="ST_VLD")
    values[9] = values[5]
    s.expect(s.op("vlds", base, s.scalar(0), to=vreg("i32")), values, "i32")
    s.expect_bytes(address, bytes_of(values, "i32"))
    s.check()
