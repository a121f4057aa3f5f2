"""These tests compare the IR's copies, fills, sorts and scalar accesses with numpy."""

from itertools import product

import numpy as np

from support.machine import grid
from support.machine_cube import strips_of
from support.micro_program import BURSTS, commas, runs

BOTH = ("a3", "a5")
LOOP, LOOP_TYPES = " loop({}, {}, {})", ", loop {}, {}, {}"
# The trips of four levels, outermost first, with their strides in GM and on the chip. A burst has 64 bytes.
LEVELS = [(2, 3001, 3072), (2, 1201, 1504), (3, 307, 416), (4, 71, 96)]


def noise(p, count):
    return p.random.integers(1, 256, count)


def scattered(size, to, values):
    result = np.zeros(size, "i8")
    result[to] = values
    return result


def offsets(levels):
    """Returns the bytes that a copy touches in GM, and on the chip."""
    return [grid(*((level[0], level[side]) for level in levels), (64, 1)) for side in (1, 2)]


@runs("mte_gm_ub", "mte_ub_gm", archs=BOTH, cases=list(product([1, 2, 3, 4], [True, False])))
def test_any_number_of_loops_repeats_a_copy_between_gm_and_ub(p, depth, loads):
    levels = LEVELS[-depth:]
    (in_gm, on_chip), data = offsets(levels), noise(p, 6144)
    numbers = [each for count, *strides in levels[::-1] for each in (count, *strides[:: 1 if loads else -1])]
    loops, types = LOOP * (depth - 1), commas(6 + loads) + LOOP_TYPES * (depth - 1)
    if loads:
        ub = p.holding("ub", "u8", np.zeros(6144))
        p.op("mte_gm_ub", p.gm("u8", data), ub, 0, 64, *numbers, form="{}, " + BURSTS + loops, types=types)
        p.expect("ub", "u8", scattered(6144, on_chip, data[in_gm]))
    else:
        gm = p.output("u8", scattered(6144, in_gm, data[on_chip]))
        p.op("mte_ub_gm", p.holding("ub", "u8", data), gm, 64, *numbers, form=BURSTS + loops, types=types)


@runs("mte_gm_l1", "mte_l1_ub", cases=[2, 4])
def test_loops_repeat_a_copy_into_l1_and_one_out_of_it(p, depth):
    levels = LEVELS[-depth:]
    (in_gm, on_chip), data = offsets(levels), noise(p, 6144)
    l1, ub = p.holding("l1", "u8", np.zeros(6144)), p.holding("ub", "u8", np.zeros(6144))
    form, types = BURSTS + LOOP * (depth - 1), commas(6) + LOOP_TYPES * (depth - 1)
    p.op("mte_gm_l1", p.gm("u8", data), l1, 64, *np.ravel(levels[::-1]), form=form, types=types)
    # Out of L1, a burst and its gaps count blocks, and the loops count bytes.
    loops = [each for count, _, stride in levels[-2::-1] for each in (count, stride, stride)]
    p.op("mte_l1_ub", l1, ub, 2, 4, 1, 1, *loops, form=form, types=types)
    p.expect("ub", "u8", scattered(6144, on_chip, data[in_gm]))


@runs(
    *(f"set_loop{each}_{to}" for each in ("_size", "1_stride", "2_stride") for to in ("outtoub", "ubtoout", "outtol1")),
    "copy_gm_to_cbuf",
    cases=["outtoub", "ubtoout", "outtol1"],
)
def test_registers_repeat_a_raw_copy(p, suffix):
    (in_gm, on_chip), data, memory = offsets(LEVELS[1:]), noise(p, 3072), "l1" if suffix == "outtol1" else "ub"
    chip = p.holding(memory, "u8", data if suffix == "ubtoout" else np.zeros(3072))

    def set_pair(name, low, high, shift=40):
        pair = (low, high) if shift == 40 else (high, low)
        p.op(f"set_{name}_{suffix}", *([high << shift | low] if memory == "l1" else pair))

    set_pair("loop1_stride", *LEVELS[2][1:])
    set_pair("loop2_stride", *LEVELS[1][1:])
    set_pair("loop_size", 3, 2, 21)
    if suffix == "ubtoout":
        p.op("copy_ubuf_to_gm", chip, p.output("u8", scattered(3072, in_gm, data[on_chip])), 0, 4, 64, 0, 71, 96)
        return
    if memory == "ub":
        p.op("copy_gm_to_ubuf", p.gm("u8", data), chip, 0, 4, 64, 0, 0, False, 0, 71, 96)
    else:
        p.op("copy_gm_to_cbuf", p.gm("u8", data), chip, 4, 64, 71, 96)
    p.expect(memory, "u8", scattered(3072, on_chip, data[in_gm]))


@runs("copy_gm_to_ubuf", "copy_ubuf_to_gm", archs=BOTH)
def test_raw_copies_move_a_burst(p):
    data, ub = noise(p, 48), p.at("ub", "i16", 64)
    p.op("copy_gm_to_ubuf", p.gm("i16", data), ub, 0, 1, 96, 0, 0, False, 0, 0, 0)
    p.op("copy_ubuf_to_gm", ub, p.output("i16", data), 0, 1, 96, 0, 0, 0)


@runs("set_mov_pad_val", cases=["custom", "generic", "raw"])
def test_a_load_pads_with_a_value(p, spelling):
    data, ub, value = noise(p, (3, 9)), p.at("ub", "f16"), p.constant(1.5, "f16")
    source = p.gm("f16", data)
    if spelling == "custom":
        form, types = "{}, " + BURSTS + " pad({}, {}, {})", commas(7) + ", pad {}, {}, {}"
        p.op("mte_gm_ub", source, ub, 0, 18, 3, 18, 64, value, 2, 7, form=form, types=types)
    elif spelling == "generic":
        p.generic("mte_gm_ub", [source, ub, 0, 18, 3, 18, 64, value, 2, 7], [], [1] * 7 + [0, 0, 0, 1, 1, 1])
    else:
        p.op("set_mov_pad_val", value)
        p.op("copy_gm_to_ubuf", source, ub, 0, 3, 18, 2, 7, True, 0, 18, 64)
    p.expect("ub", "f16", np.pad(data * 1.0, [(0, 0), (2, 21)], constant_values=1.5))


@runs("set_mov_pad_val", archs=["a3"])
def test_a_value_to_pad_with_leaves_a_plain_load_alone(p):
    data = noise(p, 16)
    p.op("set_mov_pad_val", p.constant(7, "i16"))
    p.holding("ub", "i16", data)
    p.expect("ub", "i16", data)


@runs("set_pad_val_outtol1")
def test_a_load_into_l1_pads_with_its_first_element_whatever_the_register_holds(p):
    """The IR cannot set dataSelect for a copy into L1."""
    data = noise(p, 5)
    p.op("set_pad_val_outtol1", 0)
    p.holding("l1", "i32", data)
    p.expect("l1", "i32", np.append(data, [data[0]] * 3))


def copy_blocks(p, name, source, target):
    data, to, of = noise(p, 1024), grid((3, 9 * 32), (64, 1)), grid((3, 7 * 32), (64, 1))
    pointers = p.holding(source, "u8", data), p.holding(target, "u8", np.zeros(1024), 2048)
    if name.startswith("mte"):
        p.op(name, *pointers, 2, 3, 5, 7, form=BURSTS)
    else:
        p.op(name, *pointers, 0, 3, 2, 5, 7)
    p.expect(target, "u8", scattered(1024, to, data[of]), 2048)


@runs("mte_ub_ub", "copy_ubuf_to_ubuf", archs=BOTH, cases=["mte_ub_ub", "copy_ubuf_to_ubuf"])
def test_blocks_are_copied_inside_ub(p, name):
    copy_blocks(p, name, "ub", "ub")


BETWEEN_CORES = [("mte_ub_l1", "ub", "l1"), ("copy_ubuf_to_cbuf", "ub", "l1"), ("copy_cbuf_to_ubuf", "l1", "ub")]


@runs(*(case[0] for case in BETWEEN_CORES), cases=BETWEEN_CORES)
def test_blocks_are_copied_between_ub_and_l1(p, *case):
    copy_blocks(p, *case)


@runs(
    "mte_gm_l1_frac",
    "set_mte2_nz_para",
    "copy_gm_to_cbuf_multi_nd2nz",
    "copy_gm_to_cbuf_multi_dn2nz",
    cases=list(product(["nd2nz", "dn2nz"], ["custom", "generic", "raw"])),
)
def test_matrices_become_fractals(p, mode, spelling):
    data = noise(p, (2, 5, 20))
    stored = data if mode == "nd2nz" else data.swapaxes(1, 2)
    pointers, pitch = (p.gm("i16", stored), p.at("l1", "i16")), 2 * stored.shape[2]
    if spelling == "custom":
        two, four = commas(2), commas(4)
        form = f"{two}, {mode}, shape({two}), src_layout({two}), dst_group({four}), ctrl({two})"
        types = f"{two}, {mode}, shape {two}, src_layout({two}), dst_group {four}, ctrl {two}"
        p.op("mte_gm_l1_frac", *pointers, 5, 20, pitch, 200, 2, 1, 5, 10, 0, False, form=form, types=types)
    elif spelling == "generic":
        attributes = [f"mode = #pto<cube_load_frac_mode {mode}>"]
        p.generic("mte_gm_l1_frac", [*pointers, 5, 20, pitch, 2, 1, 5, 10, 0, False, 200], attributes)
    else:
        p.op("set_mte2_nz_para", 2 | 1 << 16 | 5 << 32 | 10 << 48)
        p.op(f"copy_gm_to_cbuf_multi_{mode}", *pointers, 0, pitch, 0, 5, 20, 200, False)
    p.expect("l1", "i16", [strips_of(np.pad(each, [(0, 0), (0, 12)]), 16) for each in data])


@runs("raw_fill_l1", "create_cbuf_matrix", cases=list(product(["raw_fill_l1", "create_cbuf_matrix"], [16, 32])))
def test_bursts_of_l1_are_filled_with_a_word(p, name, bits):
    p.holding("l1", "u16", np.zeros(256))
    start = (p.at("l1", "f32"), 64) if name == "raw_fill_l1" else (p.at("l1", f"u{bits}", 64),)
    form = commas(len(start) + 4) + f" {{{{fill_word_bits = {bits} : i64}}}}"
    p.op(name, *start, p.constant(0x12345678, "i32"), 3, 2, 1, form=form)
    to = 32 + grid((3, 48), (32, 1))
    p.expect("l1", "u16", scattered(256, to, np.resize([0x5678, 0x1234][: bits // 16], to.shape)))


ATOMICS = [("f32", "add"), ("f16", "max"), ("bf16", "min"), ("s32", "max"), ("s16", "min"), ("s8", "add")]


@runs(*(f"set_atomic_{each}" for each in {"none", *np.ravel(ATOMICS)}), archs=BOTH, cases=ATOMICS)
def test_a_store_combines_with_gm_until_the_mode_is_off(p, kind, operation):
    dtype, (old, new) = kind.replace("s", "i"), p.random.integers(-60, 60, (2, 32))
    size, ub = 32 * int(kind.lstrip("bfs")) // 8, p.holding("ub", dtype, new)
    combined = {"add": np.add, "max": np.maximum, "min": np.minimum}[operation](old, new)
    p.op("set_atomic_min" if operation == "add" else "set_atomic_add")
    p.op(f"set_atomic_{operation}")
    for setter, expected in (kind, combined), ("none", new):
        p.op(f"set_atomic_{setter}")
        p.op("mte_ub_gm", ub, p.output(dtype, expected, old), size, 1, 0, 0, form=BURSTS)


def store_word(p, value, expected, dtype="i64"):
    output = p.output(dtype, [0, expected])
    p.lines.append(f"pto.st_dev {value.name}, {output.name}[{p.constant(1, 'index').name}] : {output.type}, {dtype}")


@runs("get_ctrl", "set_ctrl", "sbitset0", "sbitset1", "set_store_atomic_cfg", archs=BOTH)
def test_bits_are_set_and_cleared_and_ctrl_keeps_them(p):
    word = p.constant(1 << 46 | 1 << 47)
    for name, bit in ("sbitset1", 51), ("sbitset0", 47):
        word = p.define(f"pto.{name} {word.name}, {p.constant(bit).name} : i64, i64 -> i64", "i64")
    p.op("set_ctrl", word)
    # It configures the scalar unit's atomic add, which has a register of its own.
    p.op("set_store_atomic_cfg", 4)
    store_word(p, p.define("pto.get_ctrl : i64", "i64"), 1 << 46 | 1 << 51)


@runs("ld_dev", "st_dev", "tensor_view_addr", archs=BOTH, cases=["i8", "i16", "i32", "i64"])
def test_a_word_of_a_view_is_read_and_written_past_the_cache(p, dtype):
    data = p.random.integers(-99, 99, 16)
    source, (one, three, four, sixteen) = p.gm(dtype, data), (p.constant(n, "index").name for n in (1, 3, 4, 16))
    whole, part = f"!pto.tensor_view<16x{dtype}>", f"!pto.partition_tensor_view<4x{dtype}>"
    view = p.define(f"pto.make_tensor_view {source.name}, shape = [{sixteen}], strides = [{one}] : {whole}", whole)
    view = p.define(f"pto.partition_view {view.name}, offsets = [{three}], sizes = [{four}] : {whole} -> {part}", part)
    start = p.define(f"pto.tensor_view_addr {view.name} : {part} -> {source.type}", source.type)
    store_word(p, p.define(f"pto.ld_dev {start.name}[{one}] : {source.type} -> {dtype}", dtype), data[4], dtype)


@runs("dcci", "dsb", archs=BOTH, cases=['"SINGLE_CACHE_LINE"', '"ENTIRE_DATA_CACHE", "CACHELINE_OUT"'])
def test_a_flushed_scalar_store_reaches_a_copy(p, lines):
    gm, ub, index = p.gm("i32", np.zeros(8)), p.at("ub", "i32"), p.constant(2, "index")
    p.lines.append(f"pto.store_scalar {p.constant(7, 'i32').name}, {gm.name}[{index.name}] : {gm.type}, i32")
    p.lines += [f"pto.dcci {gm.name} {lines} : {gm.type}", 'pto.dsb "DDR"']
    p.op("mte_gm_ub", gm, ub, 0, 32, 1, 0, 0, form="{}, " + BURSTS)
    p.expect("ub", "i32", scattered(8, 2, 7))


@runs("vbitsort", "vmrgsort4", "get_vms4_sr", archs=BOTH)
def test_runs_are_sorted_and_merged_until_one_ends(p):
    scores = p.random.permutation(128).astype("f4")
    sources = p.holding("ub", "f32", scores), p.holding("ub", "i32", np.arange(128), 512)
    p.op("vbitsort", p.at("ub", "u32", 1024), *sources, p.constant(4, "index"))
    lists = [p.at("ub", "f32", 1024 + 256 * i) for i in range(4)]
    p.op("vmrgsort4", p.at("ub", "f32", 2048), *lists, 0x0020_0020_0020_0020, 1 | 15 << 8 | 1 << 12)
    order = np.argsort(-scores)[: 128 - int(scores.reshape(4, 32).min(1).max())]
    p.expect("ub", "u32", np.stack([scores[order].view("u4"), order], 1)[:96], 2048)
    p.lines.append("%a, %b, %c, %d = pto.get_vms4_sr : i16, i16, i16, i16")
    for name, count in zip("abcd", np.bincount(order // 32)):
        store_word(p, p.define(f"arith.extsi %{name} : i16 to i64", "i64"), count)
