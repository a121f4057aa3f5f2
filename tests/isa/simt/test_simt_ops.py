"""These tests compare each SIMT op with numpy, in each of its types."""

from fractions import Fraction
from itertools import product

import numpy as np

from support import formats
from support.kernel_builder import typed
from support.op_table import covers_together, on
from support.simt import Threads, signedness, threads, type_of

HALF_OR_FLOAT = [("f16", 1), ("f32", 1), ("f16", 2)]
SINGLE_FLOATS = [("f16", 1), ("bf16", 1), ("f32", 1)]
FLOATS = [*SINGLE_FLOATS, ("f16", 2), ("bf16", 2)]
MATH = {
    "absf": (np.abs, [*HALF_OR_FLOAT, ("bf16", 2)]),
    "sqrt": (np.sqrt, HALF_OR_FLOAT),
    "exp": (np.exp, HALF_OR_FLOAT),
    "log": (np.log, HALF_OR_FLOAT),
    "sin": (np.sin, [("f32", 1)]),
    "cos": (np.cos, [("f32", 1)]),
    "ceil": (np.ceil, SINGLE_FLOATS),
    "floor": (np.floor, SINGLE_FLOATS),
    "rint": (np.rint, SINGLE_FLOATS),
    "round": (formats.TO_WHOLE["ROUND"], SINGLE_FLOATS),
    "pow": (np.power, HALF_OR_FLOAT),
    "fmin": (np.fmin, FLOATS),
    "fmax": (np.fmax, FLOATS),
}


@covers_together(*MATH, "load", "store")
def test_float_functions(k):
    with threads(k, 40) as t:
        for name, (function, types) in MATH.items():
            for dtype, lanes in types:
                operands = [k.numbers(dtype, (40, lanes)) for _ in range(getattr(function, "nin", 1))]
                operands[0][:8, 0] = [0.5, 1.5, 2.5, -2.5, 0, np.inf, -np.inf, np.nan]
                operands[-1][8] = np.nan
                t.expect(t.op(name, *(t.take(dtype, each) for each in operands)), dtype, function(*operands))
    k.check()


@covers_together("fma")
def test_a_multiply_add_rounds_once(k):
    with threads(k, 40) as t:
        for dtype, lanes in FLOATS:
            a, b = k.numbers(dtype, (2, 40, lanes))
            c = -formats.rounded(a * b, dtype)
            t.expect(t.op("fma", *(t.take(dtype, each) for each in (a, b, c))), dtype, a * b + c)
        # The product lies halfway between two floats, and an addend too small for a double decides.
        tie = t.take("f32", np.full(40, 1 + 2.0**-12))
        assert Fraction(1 + 2.0**-12) ** 2 == 1 + Fraction(1, 2**11) + Fraction(1, 2**24)
        result = t.op("fma", tie, tie, t.take("f32", np.full(40, 2.0**-80)))
        t.expect(result, "f32", np.full(40, 1 + 2.0**-11 + 2.0**-23))
    k.check()


def whole_numbers(k, dtype, count):
    """Returns Python's integers over the type's whole range."""
    return k.random.integers(0, 256, count * formats.size(dtype), "u1").view(formats.INTEGERS[dtype]).astype(object)


def wrapped(numbers):
    return np.array([number % 2**64 for number in numbers], "u8").view("i8")


@covers_together("mulhi", "mul_i32toi64", "prmt")
def test_integer_functions(k):
    with threads(k, 40) as t:
        for dtype in ("i32", "u32", "i64", "u64"):
            a, b = whole_numbers(k, dtype, 40), whole_numbers(k, dtype, 40)
            operands, words = [t.take(dtype, wrapped(each)) for each in (a, b)], signedness(dtype)
            t.expect(t.op("mulhi", *operands, words=words), dtype, wrapped(a * b >> 8 * formats.size(dtype)))
            if formats.size(dtype) == 4:
                t.expect(t.op("mul_i32toi64", *operands, result="i64", words=words), "i64", wrapped(a * b))
        high, low, selector = k.numbers("u32", (3, 40))
        pool = np.stack([low, high], 1).astype("u4").view("u1")
        picked = np.take_along_axis(pool, selector[:, None] >> np.arange(0, 16, 4) & 7, 1)
        t.expect(t.op("prmt", *(t.take("u32", each) for each in (high, low, selector))), "u32", picked.view("u4"))
    k.check()


MODES = {"r": "RINT", "a": "ROUND", "f": "FLOOR", "c": "CEIL", "z": "TRUNC", "o": "ODD"}
WIDE = ("f16", "bf16", "f32")
CONVERSIONS = [
    *((*pair, 1, "rafcz") for pair in product(WIDE, (*WIDE, "i32", "u32"))),
    *((*pair, 1, "rafcz") for pair in product(("i32", "u32"), WIDE)),
    *((*pair, 1, "rafcz") for pair in [("i64", "f32"), ("u64", "f32"), ("f32", "i64"), ("f32", "u64")]),
    ("f32", "f16", 1, "o"),
    ("f32", "f16", 2, "ro"),
    ("f32", "bf16", 2, "rz"),
    *((narrow, "f32", 2, "r") for narrow in ("f16", "bf16")),
    *(("f32", narrow, 2, "r") for narrow in ("f8E4M3FN", "f8E5M2")),
    *((wide, "hif8", 2, "a") for wide in ("f16", "f32")),
    *((*pair, 2, "r") for pair in product(("f8E4M3FN", "f8E5M2", "hif8"), ("f16", "f32"))),
    *(("bf16", narrow, 2, "rafcz") for narrow in ("f4E2M1x2", "f4E1M2x2")),
    *((narrow, "bf16", 2, "r") for narrow in ("f4E2M1x2", "f4E1M2x2")),
]


def converted(values, source, target, mode, saturates):
    if source == "u64":
        values = values.view("u8")
    if saturates and target != "f32":
        values = np.where(np.isnan(values), 0, values) if formats.is_float(source) else values
    if source == target or not formats.is_float(target):
        values = formats.TO_WHOLE[mode](values)
    if formats.is_float(target):
        return formats.rounded(values, target, mode, saturates and target != "f32")
    least, most = formats.limits(target)
    return wrapped([int(min(max(number, least), most)) for number in values.ravel().tolist()])


@covers_together("convert")
def test_conversions(k):
    with threads(k, 32) as t:
        for source, target, lanes, letters in CONVERSIONS:
            values = k.numbers(source, (32, lanes))
            if source in WIDE:
                values = formats.rounded(values * 10.0 ** k.random.integers(-1, 3, values.shape), source)
                special = [0.5, -1.5, 2.5, 1e5, -1e10, np.inf, 0 if formats.is_packed(target) else np.nan]
                values[:7, 0] = formats.rounded(special, source)
            value = t.take(source, values)
            for letter, saturates in product(letters, (True, False) if formats.is_float(target) else (True,)):
                words = f"round({letter}) {'sat' if saturates else 'nosat'} {signedness(source)}{signedness(target)}"
                result = t.op("convert", value, result=type_of(target, lanes), words=words)
                t.expect(result, target, converted(values, source, target, MODES[letter], saturates))
    k.check()


@on("a5")
def test_hybrid_rounding_into_hif8(k):
    # Near 1 it rounds to nearest. From 16 on it rounds up once the bits that are cut off reach the source's lowest 14.
    values = [1.0625, -1.04, 17, 17 + 2.0**-19 * 0x3FFF]
    with threads(k, 2) as t:
        result = t.op("convert", t.take("f32", values), result="!pto.hif8x2", words="round(h) nosat")
        t.expect(result, "hif8", [1.125, -1, 20, 16])
    k.check()


def expected_queries(t):
    z, y, x = np.unravel_index(t.ids, t.dims[::-1])
    bit = 1 << t.lanes
    return {
        **{"tid_x": x, "tid_y": y, "tid_z": z, "laneid": t.lanes, "veccoreid": 0},
        **{f"block_dim_{axis}": size for axis, size in zip("xyz", t.dims)},
        **{f"{name}_{axis}": 0 for name in ("grid_dim", "block_idx") for axis in "xyz"},
        **{"lanemask_eq": bit, "lanemask_lt": bit - 1, "lanemask_le": 2 * bit - 1},
        **{"lanemask_ge": -bit, "lanemask_gt": -2 * bit},
    }


@covers_together(
    *(f"get_{name}_{axis}" for name in ("tid", "block_dim", "grid_dim", "block_idx") for axis in "xyz"),
    *(f"get_lanemask_{relation}" for relation in ("eq", "lt", "le", "ge", "gt")),
    *("get_laneid", "get_veccoreid", "get_clock32", "get_clock64"),
)
def test_a_thread_knows_its_place(k):
    with threads(k, 16, 32, 4) as t:
        for name, expected in expected_queries(t).items():
            t.expect(k.define(f"pto.get_{name} : i32", "i32"), "i32", np.broadcast_to(expected, t.count))
        for bits in (32, 64):
            first, second = (k.define(f"pto.get_clock{bits} : i{bits}", f"i{bits}") for _ in range(2))
            t.expect(t.arith("cmpi slt,", first, second), "i32", np.ones(t.count))
    k.check()


@on("a5")
def test_each_block_has_its_own_number_and_core(k):
    numbers = k.tensor("i32", (3, 2))
    with threads(k, 1) as t:
        block, core = (k.define(f"pto.get_{name} : i32", "i32") for name in ("block_idx_x", "veccoreid"))
        for column, value in enumerate([block, core]):
            place = t.arith("addi", t.arith("muli", block, 2), column)
            index = k.define(f"arith.index_cast {place.name} : i32 to index", "index")
            k.emit(f"pto.store {value.name}, {numbers.name}[{index.name}] : {numbers.type}, i32")
    numbers.expect([[0, 0], [1, 1], [2, 2]])
    k.check("--block-dim", "3")


def source_lanes(name, lane, control, width):
    start = lane // width * width
    sources = {"idx": start + control % width, "up": lane - control, "down": lane + control, "bfly": lane ^ control}
    source = sources[name]
    return np.where((source < start + width) & ((source >= start) | (name == "bfly")), source, lane)


@covers_together("shuffle_idx", "shuffle_up", "shuffle_down", "shuffle_bfly")
def test_shuffles(k):
    with threads(k, 64) as t:
        types = [("i32", 1), ("i64", 1), *HALF_OR_FLOAT]
        for name, width, (dtype, lanes) in product(("idx", "up", "down", "bfly"), (16, 32), types):
            values, control = k.numbers(dtype, (64, lanes)), k.random.integers(0, 32, 64)
            operands = t.take(dtype, values), t.take("i32", control)
            result = t.op(f"shuffle_{name}", *operands, words=f"{{width = {width} : i32}}")
            t.expect(result, dtype, values[t.ids - t.lanes + source_lanes(name, t.lanes, control, width)])
    k.check()


def for_each_warp(function, values, active):
    """Gives each thread the function of the values of its warp's active lanes."""
    warps = [slice(first, first + 32) for first in range(0, len(values), 32)]
    results = [function(values[warp][active[warp]]) if active[warp].any() else 0 for warp in warps]
    return np.repeat(results, 32)[: len(values)]


def expect_collectives(k, t, active):
    holds = np.concatenate([k.random.random(32) < 0.5, [True] * 32, [False] * 32, k.random.random(9) < 0.5])
    condition = t.arith("cmpi ne,", t.take("i32", holds), 0)
    for name, function in {"all": np.all, "any": np.any, "uni": lambda x: x.all() or not x.any()}.items():
        t.expect(t.op(f"vote_{name}", condition), "i32", for_each_warp(function, holds, active), where=active)
    ballot = for_each_warp(np.sum, holds.astype(int) << t.lanes, active)
    t.expect(t.op("vote_ballot", condition, result="i32"), "i32", ballot, where=active)
    for dtype, (name, function) in product(("i32", "u32", "f16", "f32"), {"add": sum, "max": max, "min": min}.items()):
        # Small whole numbers have one sum in any order.
        values = np.rint(k.numbers(dtype, t.count)) + 0.0 if formats.is_float(dtype) else k.numbers(dtype, t.count)
        result = t.op(f"redux_{name}", t.take(dtype, values), words=signedness(dtype))
        t.expect(result, dtype, for_each_warp(function, values, active), where=active)


@covers_together("vote_all", "vote_any", "vote_uni", "vote_ballot", "redux_add", "redux_max", "redux_min")
def test_votes_and_reductions_count_only_the_active_lanes(k):
    with threads(k, 105) as t:
        chosen = k.random.random(105) < 0.6
        with k.region(f"scf.if {t.arith('cmpi ne,', t.take('i32', chosen), 0).name}"):
            expect_collectives(k, t, chosen)
        with k.region("else"):
            expect_collectives(k, t, ~chosen)
        expect_collectives(k, t, np.ones(105, bool))
    k.check()


@on("a5")
def test_lanes_meet_only_in_the_same_trip(k):
    with threads(k, 32) as t:
        zero, one, three = (k.constant(number, "i32") for number in (0, 1, 3))
        with k.region(f"scf.for %trip = {zero.name} to {three.name} step {one.name} : i32"):
            is_mine = t.arith("cmpi eq,", t.arith("remui", t.id, 3), zero._replace(name="%trip"))
            with k.region(f"scf.if {is_mine.name}"):
                ballots = [sum(1 << lane for lane in range(own % 3, 32, 3)) for own in range(32)]
                t.expect(t.op("vote_ballot", is_mine, result="i32"), "i32", ballots)
    k.check()


INTEGERS = [("i32", 1), ("u32", 1), ("i64", 1)]
ATOMICS = {
    "exch": (lambda old, value: value, INTEGERS + FLOATS),
    "cas": (None, INTEGERS + FLOATS),
    "add": (np.add, INTEGERS + FLOATS),
    "sub": (np.subtract, INTEGERS + FLOATS),
    "min": (np.minimum, INTEGERS + FLOATS),
    "max": (np.maximum, INTEGERS + FLOATS),
    "and": (np.bitwise_and, INTEGERS),
    "or": (np.bitwise_or, INTEGERS),
    "xor": (np.bitwise_xor, INTEGERS),
}


def atomic(k, name, pointer, values, dtype):
    names = ", ".join(value.name for value in (pointer, *values))
    kind, words = values[0].type, f"l2cache(wtsred) {signedness(dtype)}"
    return k.define(f"pto.atomic_{name} {names} {words} : {pointer.type}, {kind} -> {kind}", kind)


def moved(k, base, index):
    return k.define(f"pto.addptr {base.name}, {index.name} : {base.type} -> {base.type}", base.type)


@covers_together(*(f"atomic_{name}" for name in ATOMICS))
def test_atomics(k):
    with threads(k, 8) as t:
        for name, (function, types) in ATOMICS.items():
            for dtype, lanes in types:
                old, new, other = k.numbers(dtype, (3, 8, lanes))
                operands = [new] if function else [np.where(t.ids[:, None] % 2, old, other), new]
                memory = t.tensor(dtype, lanes, old)
                pointer = moved(k, t.pointer(memory, type_of(dtype, lanes)), t.index)
                result = atomic(k, name, pointer, [t.take(dtype, each) for each in operands], dtype)
                is_equal = (operands[0] == old).all(1, keepdims=True)
                memory.expect(function(old, new) if function else np.where(is_equal, new, old))
                if lanes == 1:
                    t.expect(result, dtype, old)
    k.check()


@on("a5")
def test_threads_of_all_blocks_and_their_scalar_units_add_to_one_histogram(k):
    bins, counts = k.random.integers(0, 8, 2048), k.tensor("i32", (8,), np.zeros(8))
    atomic(k, "add", counts, [k.constant(1000, "i32")], "i32")
    with threads(k, 2048) as t:
        index = k.define(f"arith.index_cast {t.take('i32', bins).name} : i32 to index", "index")
        atomic(k, "add", moved(k, counts, index), [k.constant(1, "i32")], "i32")
    counts.expect(3 * np.bincount(bins) + [3000, 0, 0, 0, 0, 0, 0, 0])
    k.check("--block-dim", "3")


@on("a5")
def test_the_scalar_unit_gets_the_old_value_of_its_atomic(k):
    word = k.tensor("f32", (1,), 1.5)
    k.expect_scalar(atomic(k, "max", word, [k.constant(4, "f32")], "f32"), 1.5)
    word.expect(4)
    k.check()


@covers_together("ldg", "stg")
def test_loads_and_stores_with_hints_keep_every_type(k):
    singles = [(dtype, 1) for dtype in ("i8", "i16", "i32", "i64", "f64", "f8E4M3FN", "hif8", *WIDE)]
    pairs = [(dtype, 2) for dtype in ("i8", "i16", "i32", "f8E5M2", "hif8", *WIDE)]
    with threads(k, 8) as t:
        for dtype, lanes in [*singles, *pairs, ("f8E4M3FN", 4), ("f8E5M2", 8)]:
            values = k.numbers(dtype, (8, lanes))
            value = t.take(dtype, values, "ldg", "l1cache(uncache) l2cache(nmpref)")
            t.expect(value, dtype, values, "stg", "l1cache(cache) l2cache(wbhred)")
    k.check()


@on("a5")
def test_short_vectors(k):
    with threads(k, 8) as t:
        a, b = k.numbers("f32", (2, 8, 4))
        total = t.arith("addf", t.take("f32", a), t.take("f32", b))
        scales = k.define("arith.constant dense<[1.0, 2.0, -4.0, 0.5]> : vector<4xf32>", total.type)
        t.expect(t.arith("mulf", total, scales), "f32", formats.rounded(a + b, "f32") * [1, 2, -4, 0.5])
        words = k.numbers("i16", (8, 2))
        pair = t.arith("subi", t.take("i16", words), k.define("arith.constant dense<3> : vector<2xi16>", ""))
        first, second = (k.constant(lane, "i32").name for lane in (0, 1))
        element = k.define(f"llvm.extractelement {pair.name}[{second} : i32] : {pair.type}", "i16")
        pair = k.define(f"llvm.insertelement {element.name}, {pair.name}[{first} : i32] : {pair.type}", pair.type)
        t.expect(k.define(f"llvm.bitcast {typed(pair)} to i32", "i32"), "i32", ((words[:, 1] - 3) & 0xFFFF) * 0x10001)
    k.check()


@covers_together("keep", "resume")
def test_a_thread_keeps_values_and_arrays_for_the_next_launch(k):
    kept = {slot: (dtype, k.numbers(dtype, 48)) for slot, dtype in {0: "i8", 1: "bf16", 2: "i64", 122: "f32"}.items()}
    array = k.define(f"llvm.alloca {k.constant(2, 'i32').name} x i32 {{pto.persistent}} : (i32) -> !llvm.ptr", "")
    second = k.define(f"llvm.getelementptr {array.name}[1] : (!llvm.ptr) -> !llvm.ptr, i32", "")
    with threads(k, 48) as t:
        k.emit(f"llvm.store {t.id.name}, {second.name} : i32, !llvm.ptr")
        for slot, value in [(slot, t.take(*each)) for slot, each in kept.items()]:
            k.emit(f"pto.keep {value.name} {{slot = {slot} : i64}} : {value.type}")
    with k.region("pto.section.simt<<<48, 1, 1>>>"):
        values = [k.define(f"pto.resume {{slot = {slot} : i64}} : {dtype}", dtype) for slot, (dtype, _) in kept.items()]
        t = Threads(k, t.dims)
        for value, each in zip(values, kept.values()):
            t.expect(value, *each)
        t.expect(k.define(f"llvm.load {second.name} : !llvm.ptr -> i32", "i32"), "i32", t.ids)
    k.check()


@covers_together("syncthreads", "threadfence", "threadfence_block")
def test_threads_exchange_values_through_ub(k):
    shared = k.define(f"pto.castptr {k.constant(0, 'i64').name} : i64 -> !pto.ptr<i32, ub>", "!pto.ptr<i32, ub>")
    with threads(k, 2048) as t:
        value, expected = t.id, t.ids
        for op, mask in [("syncthreads", 2047), ("threadfence_block", 31), ("threadfence", 5)]:
            k.emit(f"pto.store {value.name}, {shared.name}[{t.index.name}] : {shared.type}, i32\npto.{op}")
            other = k.define(f"arith.index_cast {t.arith('xori', t.id, mask).name} : i32 to index", "index")
            value = k.define(f"pto.load {shared.name}[{other.name}] : {shared.type} -> i32", "i32")
            expected = expected[t.ids ^ mask]
            k.emit(f"pto.{op}")
        t.expect(value, "i32", expected)
    k.check()
