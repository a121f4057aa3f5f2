"""The register ops that work lane by lane, against numpy, under masks with gaps."""

import numpy as np
import pytest

from support import formats
from support.op_table import covers_together, on
from support.registers import bytes_of, lanes, mask_bits, mask_type, vreg

SMALL = ["i8", "u8", "i16", "u16", "i32", "u32"]
FLOATS = ["f16", "bf16", "f32"]
NUMBERS = [*SMALL, "i64", *FLOATS]
HALF_AND_SINGLE = ["f16", "f32"]


def each(names):
    """Runs a test once for each of the ops, which it gets as `op`."""
    claims = [claim for name in names for claim in covers_together(name).args[1]]
    return pytest.mark.parametrize("claim", [pytest.param(*claim.values, id=claim.values[0][0].op) for claim in claims])


def specials(values, dtype, first):
    """Puts the values that arithmetic treats apart into the first lanes of a float vector."""
    if formats.is_float(dtype):
        pairs = [(0.0, -0.0), (-0.0, 0.0), (np.inf, np.inf), (np.nan, 1), (1, np.nan), (-np.inf, 3), (0, 0), (2, 0)]
        values[:8] = [pair[0 if first else 1] for pair in pairs]
    return values


def extreme(pick, zero_sign):
    def apply(a, b):
        result = pick(a, b)
        if a.dtype.kind != "f":
            return result
        return np.where((a == 0) & (b == 0), np.where(zero_sign(np.signbit(a), np.signbit(b)), -0.0, 0.0), result)

    return apply


def quotient(a, b):
    return a / b if a.dtype.kind == "f" else np.where(b == 0, -1, np.trunc(a / np.where(b == 0, 1, b))).astype("i8")


BINARY = {
    "vadd": (np.add, NUMBERS),
    "vsub": (np.subtract, NUMBERS),
    "vmul": (np.multiply, NUMBERS),
    "vdiv": (quotient, ["i16", "i32", *HALF_AND_SINGLE]),
    "vmax": (extreme(np.maximum, np.logical_and), NUMBERS),
    "vmin": (extreme(np.minimum, np.logical_or), NUMBERS),
    "vand": (np.bitwise_and, SMALL),
    "vor": (np.bitwise_or, SMALL),
    "vxor": (np.bitwise_xor, SMALL),
    "vprelu": (lambda a, b: np.where(a > 0, a, a * b), HALF_AND_SINGLE),
}
WITH_SCALAR = {"vadds": "vadd", "vmuls": "vmul", "vmaxs": "vmax", "vmins": "vmin", "vlrelu": "vprelu"}
UNARY = {
    "vabs": (np.abs, ["i8", "i16", "i32", *FLOATS]),
    "vneg": (np.negative, ["i8", "i16", "i32", *HALF_AND_SINGLE]),
    "vrelu": (lambda a: np.where(a <= 0, 0, a), ["i32", *HALF_AND_SINGLE]),
    "vnot": (np.invert, SMALL),
    "vexp": (np.exp, HALF_AND_SINGLE),
    "vln": (np.log, HALF_AND_SINGLE),
    "vsqrt": (np.sqrt, HALF_AND_SINGLE),
}


@each(BINARY)
def test_two_vectors(s, op):
    function, dtypes = BINARY[op]
    for dtype in dtypes:
        a, b = specials(s.values(dtype), dtype, True), specials(s.values(dtype), dtype, False)
        active = s.active(lanes(dtype)) | (np.arange(lanes(dtype)) < 8)
        result = s.op(op, s.vector(a, dtype), s.vector(b, dtype), s.mask(active), to=vreg(dtype))
        s.expect(result, function(a, b), dtype, active)
    s.check()


@each(WITH_SCALAR)
def test_a_vector_and_a_scalar(s, op):
    function, dtypes = BINARY[WITH_SCALAR[op]]
    for dtype in dtypes:
        a, b, active = specials(s.values(dtype), dtype, True), s.values(dtype)[0], s.active(lanes(dtype))
        result = s.op(op, s.vector(a, dtype), s.scalar(b, dtype), s.mask(active), to=vreg(dtype))
        s.expect(result, function(a, np.full_like(a, b)), dtype, active)
    s.check()


@each(UNARY)
def test_one_vector(s, op):
    function, dtypes = UNARY[op]
    for dtype in dtypes:
        a, active = specials(s.values(dtype), dtype, True), s.active(lanes(dtype))
        s.expect(s.op(op, s.vector(a, dtype), s.mask(active), to=vreg(dtype)), function(a), dtype, active)
    s.check()


@covers_together("vshl", "vshr", "vshls", "vshrs")
def test_shifts_take_counts_up_to_and_past_the_width(s):
    for dtype in SMALL:
        width, signed = 8 * formats.size(dtype), f"i{dtype[1:]}"
        a, counts, active = s.values(dtype), s.values(signed, 0, width + 2), s.active(lanes(dtype))
        for op, shift in (("vshl", np.left_shift), ("vshr", np.right_shift)):
            result = s.op(op, s.vector(a, dtype), s.vector(counts, signed), s.mask(active), to=vreg(dtype))
            s.expect(result, shift(a, counts), dtype, active)
            for count, effect in ((3, 3), (width, width), (256, width)):
                result = s.op(op + "s", s.vector(a, dtype), s.scalar(count, "i16"), s.mask(active), to=vreg(dtype))
                s.expect(result, shift(a, effect), dtype, active)
    s.check()


@covers_together("vmula", "vmadd", "vaxpy")
def test_multiply_adds_round_once(s):
    for dtype in [*FLOATS, "i32"]:
        a, b, c = (s.values(dtype) for _ in range(3))
        active = s.active(lanes(dtype))
        x, y, z, mask = s.vector(a, dtype), s.vector(b, dtype), s.vector(c, dtype), s.mask(active)
        s.expect(s.op("vmula", x, y, z, mask, to=vreg(dtype)), a + b * c, dtype, active)
        if dtype in FLOATS:
            s.expect(s.op("vmadd", x, y, z, mask, to=vreg(dtype)), a * b + c, dtype, active)
        if dtype in HALF_AND_SINGLE:
            s.expect(s.op("vaxpy", x, y, s.scalar(c[0], dtype), mask, to=vreg(dtype)), c[0] * a + b, dtype, active)
    s.check()


@covers_together("vmull", "vaddc", "vaddcs", "vsubc", "vsubcs")
def test_wide_products_and_carries(s):
    active, carry = s.active(64), s.active(64)
    for dtype in ("i32", "u32"):
        a, b = s.values(dtype), s.values(dtype)
        b[:4] = a[:4]
        x, y, mask = s.vector(a, dtype), s.vector(b, dtype), s.mask(active)
        low, high = s.op("vmull", x, y, mask, to=[vreg(dtype)] * 2)
        s.expect(low, a * b, dtype, active)
        s.expect(high, a * b >> 32, dtype, active)
        a, b = a & 0xFFFFFFFF, b & 0xFFFFFFFF
        for op, exact in (("vaddc", a + b), ("vaddcs", a + b + carry), ("vsubc", a - b), ("vsubcs", a - b - ~carry)):
            carry_in = [s.mask(carry)] if op.endswith("s") else []
            result, carry_out = s.op(op, x, y, *carry_in, mask, to=[vreg(dtype), mask_type(4)])
            s.expect(result, exact, dtype, active)
            s.expect_mask(carry_out, mask_bits(active & (exact >= 2**32 if "add" in op else exact >= 0)))
    s.check()


@covers_together("vcmp", "vcmps", "vsel")
def test_comparisons_and_selection(s):
    modes = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal}
    modes |= {"gt": np.greater, "ge": np.greater_equal}
    for dtype in [*SMALL, *FLOATS]:
        a, b = specials(s.values(dtype), dtype, True), specials(s.values(dtype), dtype, False)
        b[10:20] = a[10:20]
        active, result = s.active(lanes(dtype)), mask_type(formats.size(dtype))
        x, y, mask = s.vector(a, dtype), s.vector(b, dtype), s.mask(active)
        for mode, compare in modes.items():
            s.expect_mask(s.op("vcmp", x, y, mask, to=result, cmp_mode=mode), mask_bits(active & compare(a, b)))
            against_one = s.op("vcmps", x, s.scalar(a[12], dtype), mask, to=result, cmp_mode=mode)
            s.expect_mask(against_one, mask_bits(active & compare(a, a[12])))
        s.expect(s.op("vsel", x, y, mask, to=vreg(dtype)), np.where(active, a, b), dtype)
    s.check()


@covers_together("vbr", "vdup", "vci", "vbitcast")
def test_broadcasts_and_counting(s):
    for dtype in ["i8", "i16", "i32", *HALF_AND_SINGLE]:
        a, active, count = s.values(dtype), s.active(lanes(dtype)), np.arange(lanes(dtype))
        first, mask = s.scalar(a[0], dtype), s.mask(active)
        s.expect(s.op("vbr", first, to=vreg(dtype)), a[0] + 0 * count, dtype)
        s.expect(s.op("vdup", first, mask, to=vreg(dtype)), a[0], dtype, active)
        for position, lane in ((None, 0), ("LOWEST", 0), ("HIGHEST", -1)):
            s.expect(s.op("vdup", s.vector(a, dtype), mask, to=vreg(dtype), position=position), a[lane], dtype, active)
        s.expect(s.op("vci", first, to=vreg(dtype)), a[0] + count, dtype)
        s.expect(s.op("vci", first, to=vreg(dtype), order="DESC"), a[0] + count[::-1], dtype)
    s.check()


# ---- Conversions

ROUNDINGS = {"R": "RINT", "A": "ROUND", "F": "FLOOR", "C": "CEIL", "Z": "TRUNC", "O": "ODD"}
# The source, the results, the roundings, and whether it has a saturation mode.
PAIRS = [
    ("f32", ["f16"], "RAFCZO", True),
    ("f32", ["bf16", "i16", "i32", "i64"], "RAFCZ", True),
    ("f32", ["f8E4M3FN", "f8E5M2"], "RAZ", True),
    ("f32", ["hif8"], "A", True),
    ("f16", ["i8", "u8", "i16", "f8E4M3FN"], "RAFCZ", True),
    ("f16", ["i32"], "RAFCZ", False),
    ("bf16", ["f16", "i32"], "RZ", True),
    ("bf16", ["f4E2M1x2", "f4E1M2x2"], "RAFCZ", False),
    ("i16", ["f16"], "RAFCZ", False),
    ("i32", ["f32"], "RAFCZ", False),
    ("i64", ["f32"], "RZ", False),
    ("i64", ["i32"], "", True),
    ("i32", ["u8", "u16", "i16"], "", True),
    ("u32", ["u8", "u16", "i16"], "", True),
    ("i16", ["u8"], "", True),
    ("u16", ["u8"], "", True),
    *[(dtype, ["f32"], "", False) for dtype in ("f16", "bf16", "i16", "f8E4M3FN", "f8E5M2", "hif8")],
    *[(dtype, ["bf16"], "", False) for dtype in ("f4E2M1x2", "f4E1M2x2")],
    ("u8", ["f16", "u16", "u32"], "", False),
    ("i8", ["f16", "i16", "i32"], "", False),
    ("i16", ["i32", "u32"], "", False),
    ("u16", ["u32"], "", False),
    ("i32", ["i64"], "", False),
]


def converted(values, source, target, rounding, saturates):
    """Follows the vendor's table of the saturating and the plain mode."""
    if formats.is_float(target):
        return formats.rounded(np.nan_to_num(values, nan=0) if saturates else values, target, rounding, saturates)
    least, most = formats.limits(target)
    if not formats.is_float(source):
        return np.clip(values, least, most) if saturates or formats.size(target) > formats.size(source) else values
    whole = formats.TO_WHOLE[rounding](np.nan_to_num(values, nan=0, posinf=0, neginf=0)).astype("i8")
    whole = np.clip(whole, least, most) if saturates else whole
    return np.where(values == np.inf, most, np.where(values == -np.inf, least, whole))


def source_bytes(s, source, target, is_modest):
    if formats.size(source) == 1 or not formats.is_float(source):
        return s.random.integers(0, 256, 256, "u1")
    values = s.values(source) * (1 if is_modest else 16.0 ** s.random.integers(0, 5, lanes(source)))
    values[8:16] = [0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 0.25, 255.5]
    if not is_modest and not formats.is_packed(target):
        values[:3] = [np.inf, -np.inf, np.nan]
    return bytes_of(values, source)


def expected_conversion(data, source, target, part, active, rounding, saturates):
    """Returns the bytes of the result. A step is one element, or two if either type packs them."""
    step = formats.size(source) * (2 if formats.is_packed(target) else 1)
    result_step = formats.size(target) * (2 if formats.is_packed(source) else 1)
    steps = 256 // max(step, result_step)
    source_part, result_part = (part if size < 256 // steps else 0 for size in (step, result_step))
    picked = data.reshape(steps, -1, step)[:, source_part].copy()
    values = formats.decode(picked.reshape(-1).view(formats.storage(source)), source)
    results = bytes_of(converted(values, source, target, rounding, saturates), target).reshape(steps, -1)
    result = np.zeros((steps, 256 // steps // result_step, result_step), "u1")
    result[:, result_part] = results * active.reshape(steps, -1)[:, [source_part * step // formats.size(source)]]
    return result.reshape(-1)


@covers_together("vcvt")
@pytest.mark.parametrize("source", sorted({pair[0] for pair in PAIRS}))
def test_conversions_round_saturate_and_place_their_part(s, source):
    cases = [(target, letter, sat) for first, targets, letters, has_sat in PAIRS if first == source
             for target in targets for letter in letters or [None] for sat in (["SAT", "NOSAT"] if has_sat else [None])]
    for number, (target, letter, sat) in enumerate(cases):
        sizes = sorted(formats.size(dtype) for dtype in (source, target))
        ratio = sizes[1] // sizes[0] * (2 if formats.is_packed(source) or formats.is_packed(target) else 1)
        for is_modest in (True, False):
            part = (number + is_modest) % ratio
            data = source_bytes(s, source, target, is_modest)
            active = s.active(lanes(source)) | is_modest
            name = {1: None, 2: ["EVEN", "ODD"][part % 2], 4: f"P{part}"}[ratio]
            result = s.op("vcvt", s.raw(data, source), s.mask(active), to=vreg(target), rnd=letter, sat=sat, part=name)
            rounding = ROUNDINGS[letter or "R"]
            s.expect_raw(result, expected_conversion(data, source, target, part, active, rounding, sat == "SAT"))
    s.check()


@on("a5")
def test_hybrid_rounding_compares_the_bits_that_are_cut_off_with_the_lowest_ones(s):
    # Between 16 and 32 the step of hif8 is 4. The 14 bits that follow the two of its mantissa are 0x1000 for 17.
    bits = np.float32(17).view("u4") + np.array([0, 0x7F, 0x3F80] + [0] * 61, "u4")
    bits[3] = np.float32(1.07).view("u4")
    mask = s.mask(np.arange(64) < 4)
    result = s.op("vcvt", s.raw(bits.view("u1"), "f32"), mask, to=vreg("hif8"), rnd="H", sat="SAT", part="P0")
    s.expect(result, np.kron([20, 20, 16, 1.125] + [0] * 60, [1, 0, 0, 0]), "hif8")
    s.check()


@covers_together("vtrc")
def test_rounding_to_whole_numbers(s):
    for dtype in FLOATS:
        a, active = specials(s.values(dtype), dtype, True), s.active(lanes(dtype))
        a[8:12] = [0.5, 1.5, -2.5, -0.25]
        for letter in "RAFCZ":
            result = s.op("vtrc", s.vector(a, dtype), s.mask(active), to=vreg(dtype), round_mode=letter)
            s.expect(result, formats.TO_WHOLE[ROUNDINGS[letter]](a), dtype, active)
    s.check()


@covers_together("vmulscvt", "vexpdif", "vaddreluconv", "vmulconv")
def test_arithmetic_that_converts(s):
    a, b, active = s.values("f32"), s.values("f32"), s.active(64)
    x, y, mask = s.vector(a, "f32"), s.vector(b, "f32"), s.mask(active)
    halves = s.values("f16"), s.values("f16")
    for part, place in (("EVEN", [1, 0]), ("ODD", [0, 1])):
        product = formats.rounded(formats.rounded(a * b[0], "f32"), "f16", "ROUND")
        result = s.op("vmulscvt", x, s.scalar(b[0], "f32"), mask, to=vreg("f16"), rnd="A", part=part)
        s.expect(result, np.repeat(product, 2), "f16", np.kron(active, place) == 1)
        result = s.op("vexpdif", x, y, mask, to=vreg("f32"), part=part)
        s.expect(result, np.exp(formats.rounded(a - b, "f32")), "f32", active)
        operands = [*(s.vector(half, "f16") for half in halves), s.mask(np.repeat(active, 2))]
        difference = formats.rounded(halves[0] - halves[1], "f32")[place[1] :: 2]
        s.expect(s.op("vexpdif", *operands, to=vreg("f32"), part=part), np.exp(difference), "f32", active)
    even = np.arange(128) % 2 == 0
    for op, exact in (("vaddreluconv", np.maximum(a + b, 0)), ("vmulconv", a * b)):
        s.expect(s.op(op, x, y, to=vreg("f16")), np.repeat(formats.rounded(exact, "f32"), 2), "f16", even)
    s.check()


# ---- Reductions


def tree_sum(groups, dtype):
    """Adds neighbours until each row has one value, as the vendor's manual describes."""
    while groups.shape[1] > 1:
        groups = groups[:, 0::2] + groups[:, 1::2]
        groups = formats.rounded(groups, dtype) if formats.is_float(dtype) else groups
    return groups[:, 0]


def padded(values, dtype):
    return np.pad(values, (0, lanes(dtype) - len(values)))


@covers_together("vcadd", "vcgadd", "vcpadd")
def test_sums(s):
    for dtype in [*SMALL, *HALF_AND_SINGLE]:
        a, active = s.values(dtype), s.active(lanes(dtype))
        x, mask, kept = s.vector(a, dtype), s.mask(active), np.where(active, a, 0)
        wide = f"{dtype[0]}{2 * int(dtype[1:])}" if dtype in SMALL[:4] else dtype
        s.expect(s.op("vcadd", x, mask, to=vreg(wide)), padded(tree_sum(kept.reshape(1, -1), dtype), wide), wide)
        s.expect(s.op("vcgadd", x, mask, to=vreg(dtype)), padded(tree_sum(kept.reshape(8, -1), dtype), dtype), dtype)
        if dtype in HALF_AND_SINGLE:
            s.expect(s.op("vcpadd", x, mask, to=vreg(dtype)), padded(kept[0::2] + kept[1::2], dtype), dtype)
    s.check()


@covers_together("vcmax", "vcmin", "vcgmax", "vcgmin", "vcbmax", "vcbmin")
def test_extremes_name_their_first_lane_and_pass_a_nan_on(s):
    for dtype in [*SMALL, *HALF_AND_SINGLE]:
        for name, pick, side in (("max", np.argmax, 0), ("min", np.argmin, 1)):
            a, active = s.values(dtype, 1, 20), s.active(lanes(dtype))
            active[: lanes(dtype) // 8] = False
            if dtype == "f16":
                a[[40, 50]], active[[40, 50]] = np.nan, True
            neutral = (-np.inf, np.inf)[side] if formats.is_float(dtype) else formats.limits(dtype)[side]
            kept = np.where(active, a, neutral)
            x, mask, lane, bits = s.vector(a, dtype), s.mask(active), pick(kept), f"u{dtype[1:]}"
            pair = [formats.encode(kept[lane : lane + 1], dtype)[0], lane]
            s.expect(s.op(f"vc{name}", x, mask, to=vreg(dtype)), padded(pair, bits), bits)
            groups = kept.reshape(8, -1)
            best = groups[range(8), pick(groups, 1)]
            s.expect(s.op(f"vcg{name}", x, mask, to=vreg(dtype)), padded(best, dtype), dtype)
            value, where = s.op(f"vcb{name}", x, mask, to=[vreg(dtype), mask.type])
            s.expect(value, padded([kept[lane]], dtype), dtype)
            s.expect_mask(where, mask_bits(active & np.isclose(a, kept[lane], 0, 0, equal_nan=True)))
    s.check()


@covers_together("dhistv2", "chistv2")
def test_histograms(s):
    bins, samples, active = s.values("u16"), s.values("u8"), s.active(256)
    counts = np.bincount(samples[active], minlength=256)
    for op, totals in (("dhistv2", counts), ("chistv2", np.cumsum(counts))):
        for half in (0, 1):
            operands = s.vector(bins, "u16"), s.vector(samples, "u8"), s.mask(active), s.scalar(half, "i32")
            s.expect(s.op(op, *operands, to=vreg("u16")), bins + totals.reshape(2, -1)[half], "u16")
    s.check()
