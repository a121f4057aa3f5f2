"""Compares VMI's arithmetic, masks, conversions and reductions with numpy."""

import operator

import numpy as np

from support import formats
from support.logical_vectors import Raw, mask_type, numeric, size, vector_type
from support.op_table import covers_together, on

# More than one register of any type, and no multiple of one.
LANES = 300
INTEGERS = ["si8", "ui16", "i32", "si32"]
FLOATS = ["f16", "bf16", "f32"]
HALF_AND_SINGLE = ["f16", "f32"]


def covers(*names):
    return covers_together(*(f"vmi.{name}" for name in names))


def rounded(values, dtype):
    return formats.rounded(values, numeric(dtype))


# Each public op, with its function, the range of its last operand, and the types of the legacy ops that match it.
BINARY = {
    "vadd": (operator.add, (), {"addi": INTEGERS, "addf": FLOATS}),
    "vsub": (operator.sub, (), {"subi": INTEGERS, "subf": FLOATS}),
    "vmul": (operator.mul, (), {"muli": INTEGERS[1:], "mulf": FLOATS}),
    "vdiv": (operator.truediv, (1, 9), {"divf": HALF_AND_SINGLE}),
    "vmax": (np.maximum, (), {"maxi": INTEGERS, "maxf": FLOATS}),
    "vmin": (np.minimum, (), {"mini": INTEGERS, "minf": FLOATS}),
    "vand": (operator.and_, (), {"andi": INTEGERS}),
    "vor": (operator.or_, (), {"ori": INTEGERS}),
    "vxor": (operator.xor, (), {"xori": INTEGERS}),
    "vshl": (operator.lshift, (0, 7), {"shli": INTEGERS}),
    "vshr": (operator.rshift, (0, 7), {"shrsi": ["si8", "si32"], "shrui": ["ui16", "i32"]}),
}
UNARY = {
    "vabs": (np.abs, (), {"absi": ["si8", "si32"], "absf": HALF_AND_SINGLE}),
    "vneg": (operator.neg, (), {"negi": INTEGERS, "negf": HALF_AND_SINGLE}),
    "vnot": (operator.invert, (), {"not": INTEGERS}),
    "vrelu": (lambda x: np.where(x > 0, x, 0), (), {"relu": ["si32", "f16", "f32"]}),
    "vexp": (np.exp, (-6, 6), {"exp": HALF_AND_SINGLE}),
    "vln": (np.log, (0.1, 90), {"ln": HALF_AND_SINGLE}),
    "vsqrt": (np.sqrt, (0, 90), {"sqrt": HALF_AND_SINGLE}),
}


def names_in(table):
    return [name for public, (_, _, legacy) in table.items() for name in (public, *legacy)]


def expect_both_pmodes(v, name, operands, want, kept, dtype):
    active = v.active(len(want))
    mask = v.load_mask(active)
    for pmode, inactive in ((None, 0), ("merge", kept)):
        result = v.vmi(name, *operands, mask, to=vector_type(len(want), dtype), pmode=pmode)
        v.expect_lanes(result, np.where(active, want, inactive), dtype)


def check_table(v, table, arity):
    for public, (function, bounds, legacy) in table.items():
        for name, dtypes in legacy.items():
            for dtype in dtypes:
                data = [v.draw(LANES, dtype), v.draw(LANES, dtype, *bounds)][-arity:]
                operands, want = [v.load(each, dtype) for each in data], function(*data)
                for unmasked in (name, public)[: 2 if dtype == dtypes[0] else 1]:
                    v.expect_lanes(v.vmi(unmasked, *operands, to=operands[0].type), want, dtype)
            expect_both_pmodes(v, public, operands, want, data[0], dtype)
    v.check()


@covers(*names_in(dict(list(BINARY.items())[:4])))
def test_sums_and_products(v):
    check_table(v, dict(list(BINARY.items())[:4]), 2)


@covers(*names_in(dict(list(BINARY.items())[4:])))
def test_extremes_and_bits(v):
    check_table(v, dict(list(BINARY.items())[4:]), 2)


@covers(*names_in(UNARY))
def test_functions_of_one_vector(v):
    data = v.draw(LANES, "bf16")
    v.expect_lanes(v.vmi("vabs", v.load(data, "bf16"), to=vector_type(LANES, "bf16")), np.abs(data), "bf16")
    check_table(v, UNARY, 1)


@covers("vadds", "vmuls", "vmaxs", "vmins", "vshls", "vshrs")
def test_a_vector_with_a_scalar(v):
    for name in ("vadd", "vmul", "vmax", "vmin", "vshl", "vshr"):
        is_shift = name.startswith("vsh")
        for dtype in ("si16", "i32", "ui8" if is_shift else "f16"):
            data, scalar = v.draw(LANES, dtype), 5 if is_shift else v.draw(1, dtype)[0]
            operands = [v.load(data, dtype), v.number(scalar, "i16" if is_shift else dtype)]
            expect_both_pmodes(v, name + "s", operands, BINARY[name][0](data, scalar), data, dtype)
    v.check()


@covers("vlrelu", "vprelu", "vaxpy", "vmula", "fma", "vexpdif")
def test_fused_ops(v):
    for dtype in FLOATS:
        a, b, c = data = [v.draw(LANES, dtype, -3, 3) for _ in range(3)]
        x, y, z = (v.load(each, dtype) for each in data)
        alpha = v.number(0.375, dtype)
        expect_both_pmodes(v, "vlrelu", [x, alpha], np.where(a > 0, a, a * 0.375), a, dtype)
        expect_both_pmodes(v, "vprelu", [x, y], np.where(a > 0, a, a * b), a, dtype)
        expect_both_pmodes(v, "vaxpy", [x, y, alpha], 0.375 * a + b, b, dtype)
        expect_both_pmodes(v, "vmula", [x, y, z], a + b * c, a, dtype)
        v.expect_lanes(v.vmi("fma", x, y, z, to=x.type), a * b + c, dtype)
        power = np.exp(rounded(a - b, "f32"))
        if dtype == "f32":
            expect_both_pmodes(v, "vexpdif", [x, y], power, a, dtype)
        if dtype == "f16":
            result = v.vmi("vexpdif", x, y, v.load_mask(c > 0), to=vector_type(LANES, "f32"))
            v.expect_lanes(result, np.where(c > 0, power, 0), "f32")
    a, b, c = data = [v.draw(LANES, "si16") for _ in range(3)]
    operands = [v.load(each, "si16") for each in data]
    v.expect_lanes(v.vmi("vmula", *operands, to=operands[0].type), a + b * c, "si16")
    v.check()


@covers("vmull", "vaddc", "vaddcs")
def test_long_products_and_carries(v):
    for dtype, read_as in (("i32", "si32"), ("ui32", "ui32")):
        a, b, active, carried = v.draw(128, read_as), v.draw(128, read_as), v.active(128), v.active(128)
        x, y, mask = v.load(a, dtype), v.load(b, dtype), v.load_mask(active)
        low, high = v.vmi("vmull", x, y, mask, to=[x.type] * 2)
        v.expect_lanes(low, a * b * active, dtype)
        v.expect_lanes(high, (a * b >> 32) * active, dtype)
        for name, carries, added in (("vaddc", [], 0), ("vaddcs", [v.load_mask(carried)], carried)):
            total = a % 2**32 + b % 2**32 + added
            result, carry = v.vmi(name, x, y, *carries, mask, to=[x.type, mask.type])
            v.expect_lanes(result, total * active, dtype)
            v.expect_active(carry, (total >= 2**32) & active)
    v.check()


@covers("vcmp", "vcmps", "cmpf", "cmpi", "vsel", "select")
def test_comparisons_and_selections(v):
    for dtype in ("si8", "i16", "bf16", "f32"):
        a, active, is_float = v.draw(LANES, dtype), v.active(LANES), dtype in FLOATS
        b = np.where(v.active(LANES), v.draw(LANES, dtype), a)
        if is_float:
            a[::7] = np.nan
        x, y, mask, scalar = v.load(a, dtype), v.load(b, dtype), v.load_mask(active), v.number(a[1], dtype)
        for name in ("eq", "ne", "lt", "le", "gt", "ge"):
            compare = getattr(operator, name)
            v.expect_active(v.vmi("vcmp", x, y, mask, to=mask.type, cmp=name), compare(a, b) & active)
            ordered = "o" + name if is_float else name
            v.expect_active(v.vmi("vcmps", x, scalar, mask, to=mask.type, cmp=ordered), compare(a, a[1]) & active)
            if is_float:
                v.expect_active(v.vmi("cmpf", x, y, to=mask.type, predicate=ordered), compare(a, b))
            for sign in "" if is_float else "su":
                left, right = (rounded(each, f"{sign}i{8 * size(dtype)}") for each in (a, b))
                predicate = name if name in ("eq", "ne") else sign + name
                v.expect_active(v.vmi("cmpi", x, y, to=mask.type, predicate=predicate), compare(left, right))
        for name, pmode in (("vsel", "zero"), ("vsel", "merge"), ("select", None)):
            v.expect_lanes(v.vmi(name, mask, x, y, to=x.type, pmode=pmode), np.where(active, a, b), dtype)
    v.check()


@covers("create_mask", "create_group_mask", "pset", "pge", "plt", "constant_mask")
def test_making_masks(v):
    lane, to = np.arange(LANES), mask_type(LANES)
    for count in (-3, 0, 7, 64, 299, 2**40):
        v.expect_active(v.vmi("create_mask", v.scalar(count), to=to), lane < count)
        grouped = v.vmi("create_group_mask", v.scalar(count), to=to, num_groups=3, group_size=100)
        v.expect_active(grouped, lane % 100 < count)
    v.expect_active(v.vmi("pset", to=to, pattern="PAT_ALL", group=4), lane >= 0)
    v.expect_active(v.vmi("pge", to=to, pattern="PAT_VL70"), lane < 70)
    v.expect_active(v.vmi("pge", to=to, pattern="PAT_VL25", group=6), lane % 50 < 25)
    remaining = v.scalar(410, "i32")
    for count in (300, 110, 0):
        mask, remaining = v.vmi("plt", remaining, to=[to, "i32"])
        v.expect_active(mask, lane < count)
    active = v.active(LANES)
    in_hex = f'"0x{np.packbits(active, bitorder="little").tobytes().hex()}"'
    for text, want in (("true", lane >= 0), ("false", lane < 0), (in_hex, active)):
        v.expect_active(v.vmi("constant_mask", to=to, value=Raw(f"dense<{text}> : tensor<{LANES}xi1>")), want)
    v.check()


@covers("mask_and", "mask_or", "mask_xor", "mask_not")
def test_logic_on_masks(v):
    a, b = v.active(2100), v.active(2100)
    x, y = v.load_mask(a), v.load_mask(b)
    for name, want in (("and", a & b), ("or", a | b), ("xor", a ^ b), ("not", ~a)):
        for prefix in ("v", "mask_"):
            v.expect_active(v.vmi(prefix + name, *([x] if name == "not" else [x, y]), to=x.type), want)
    v.check()


MODES = {None: "RINT", "R": "RINT", "A": "ROUND", "F": "FLOOR", "C": "CEIL", "Z": "TRUNC", "H": "TRUNC"}
# The legacy op, the types, the roundings to try, and the saturations.
CONVERSIONS = [
    ("extf", "f16", "f32", "", [None]),
    ("extf", "bf16", "f32", "", [None]),
    ("extf", "f8E4M3FN", "f16", "", [None]),
    ("extf", "hif8", "f32", "", [None]),
    ("truncf", "f32", "f16", "RAZ", ["SAT", "NOSAT"]),
    ("truncf", "f32", "bf16", "Z", ["SAT"]),
    ("truncf", "bf16", "f16", "A", ["SAT", "NOSAT"]),
    ("truncf", "f32", "f8E4M3FN", "ZH", ["SAT"]),
    ("truncf", "f16", "f8E5M2", "A", ["SAT"]),
    ("truncf", "f16", "hif8", "", ["SAT"]),
    ("fptosi", "f32", "si32", "RAFCZ", ["SAT"]),
    ("fptosi", "f32", "si16", "F", ["SAT", "NOSAT"]),
    ("fptosi", "f16", "si8", "C", ["SAT", "NOSAT"]),
    ("fptosi", "f16", "si16", "", ["SAT"]),
    ("fptosi", "f16", "si32", "Z", [None]),
    ("fptosi", "bf16", "si32", "A", ["SAT"]),
    ("fptoui", "f16", "ui8", "F", ["SAT"]),
    ("sitofp", "si32", "f32", "", [None]),
    (None, "si8", "f16", "", [None]),
    ("extsi", "si8", "si32", "", [None]),
    ("extui", "i8", "ui16", "", [None]),
    ("extui", "ui16", "i32", "", [None]),
    ("trunci", "si32", "si16", "", ["SAT", "NOSAT"]),
    ("trunci", "si32", "ui8", "", ["SAT", "NOSAT"]),
    ("trunci", "ui16", "ui8", "", ["SAT", "NOSAT"]),
]


def converted(data, dtype, rounding, saturate):
    mode = "ROUND" if dtype == "hif8" else MODES[rounding]
    if not formats.is_float(numeric(dtype)):
        data = formats.TO_WHOLE[mode](data).astype("i8")
    return formats.rounded(data, numeric(dtype), mode, saturate == "SAT")


@covers("vcvt", "extf", "truncf", "fptosi", "fptoui", "sitofp", "extsi", "extui", "trunci")
def test_conversions(v):
    for legacy, source, target, roundings, saturations in CONVERSIONS:
        data = v.draw(LANES, source)
        if formats.is_float(numeric(source)):
            data = formats.rounded(data * 10.0 ** v.random.integers(0, 6, LANES), source, saturate=True) + 0.0
        vector = v.load(data, source)
        for rounding in (None, *roundings):
            for saturate in saturations:
                for name in filter(None, (legacy, "vcvt")):
                    result = v.vmi(name, vector, to=vector_type(LANES, target), rounding=rounding, saturate=saturate)
                    v.expect_lanes(result, converted(data, target, rounding, saturate), target)
    data = v.draw(LANES, "si32", -300, 300)
    for name, read_as in (("vcvt", data % 2**32), ("trunci", data)):
        result = v.vmi(name, v.load(data, "i32"), to=vector_type(LANES, "ui8"), saturate="SAT")
        v.expect_lanes(result, np.clip(read_as, 0, 255), "ui8")
    v.check()


@on("a5")
def test_pairs_of_bf16_convert_to_pairs_of_four_bits_and_back(v):
    data = v.draw(2 * LANES, "bf16", 0, 7)
    pairs = v.vmi("vinterpret_cast", v.load(data, "bf16"), to=vector_type(LANES, "!pto.bf16x2"))
    for dtype in ("f4E2M1x2", "f4E1M2x2"):
        for rounding in "RAFCZ":
            want = formats.rounded(data, dtype, MODES[rounding])
            narrow = v.vmi("vcvt", pairs, to=vector_type(LANES, dtype), rounding=rounding)
            v.expect_lanes(narrow, want, dtype)
            v.expect_lanes(v.vmi("vcvt", narrow, to=pairs.type), want, "bf16")
    v.check()


def sum_in_pairs(values, dtype):
    """Adds the lanes of each register as a tree, and then the registers in order."""
    total = None
    for part in np.split(values, range(256 // size(dtype), len(values), 256 // size(dtype))):
        while len(part) > 1:
            part = rounded(np.append(part, [0] * (len(part) % 2)).reshape(-1, 2).sum(1), dtype)
        total = part[0] if total is None else rounded(total + part[0], dtype)
    return total


FOLDS = ("add", "max", "min")


@covers(*(f"vc{fold}" for fold in FOLDS), *(f"{g}reduce_{f}{t}" for g in ("", "group_") for f in FOLDS for t in "fi"))
def test_reductions(v):
    for dtype in ("f16", "f32", "si32", "i32", "si8"):
        data, active, is_float = v.draw(384, dtype), v.active(384), dtype in FLOATS
        active[48:96] = False
        operands = v.load(data, dtype), v.load_mask(active)
        least, most = (-np.inf, np.inf) if is_float else formats.limits(numeric(dtype))
        for fold, neutral in zip(FOLDS, (0, least, most)):
            legacy = f"reduce_{fold}{'f' if is_float else 'i'}"
            for groups in (None, 2, 8):
                rows = np.where(active, data, neutral).reshape(groups or 1, -1)
                want = [sum_in_pairs(row, dtype) if fold == "add" else getattr(row, fold)() for row in rows]
                given = {"to": vector_type(len(want), dtype), "reassoc": (fold == "add" and is_float) or None}
                v.expect_lanes(v.vmi(f"vc{fold}", *operands, group=groups, **given), want, dtype)
                if groups or (fold, dtype) != ("add", "si8"):
                    name = f"group_{legacy}" if groups else legacy
                    v.expect_lanes(v.vmi(name, *operands, num_groups=groups, **given), want, dtype)
    v.check()


@covers("vdhist", "vchist")
def test_histograms(v):
    for bins in (128, 256):
        before, data, active = v.draw(bins, "ui16"), v.draw(700, "ui8"), v.active(700)
        counts = np.bincount(data[active], minlength=256)[:bins]
        operands = v.load(before, "ui16"), v.load(data, "i8"), v.load_mask(active)
        for name, added in (("vdhist", counts), ("vchist", counts.cumsum())):
            v.expect_lanes(v.vmi(name, *operands, to=operands[0].type), before + added, "ui16")
    v.check()
