"""What the verifier, the checkers and the probes make of VMI's ops."""

import re

import numpy as np
import pytest

from support.edits import line_of
from support.logical_vectors import Raw, custom_syntax, generic_form
from support.registers import Value, kernel_around


def spelt_out(short):
    """Expands `64xf32`, `64xpred`, `*f32` and `64xb32@contiguous` to their types."""
    short, _, layout = short.partition("@")
    if short.startswith("*"):
        return f"!pto.ptr<{short[1:]}, ub>"
    if not short[0].isdigit():
        return short
    kind = "mask" if re.search(r"x(pred|b\d+)$", short) else "vreg"
    return f"!pto.vmi.{kind}<{short}{layout and f', #pto.vmi.layout<{layout}>'}>"


V, M, P = "64xf32", "64xpred", "*f32 index"
SLOTS, SPLIT = "8xf32@num_groups=8", "128xf32@deinterleaved=2"
# Each op with the types of its operands and results, its attributes, and a part of the error.
REFUSED = [
    ("vadd", f"{V} 32xf32", V, {}, "rhs is vmi.vreg<32xf32>; expected 64 lanes"),
    ("vadd", "64xi32 64xsi32", "64xi32", {}, "expected the elements of lhs, which are i32"),
    ("vadd", f"{V} {V} 64xb16", V, {}, "expected the granularity b32"),
    ("vadd", f"{V}@contiguous {V}", V, {}, "expected the layout of lhs"),
    ("vadd", f"{V} {V} {M}", V, {"pmode": "keep"}, "pmode = keep is not supported"),
    ("vadd", "64x!pto.bf16x2 64x!pto.bf16x2", "64x!pto.bf16x2", {}, "no form for bf16x2"),
    ("addf", f"{V} {M}", V, {}, "rhs is vmi.mask<64xpred>; expected a VMI vector"),
    ("vabs", "64xi32", "64xi32", {}, "a signless integer counts as unsigned"),
    ("vadds", f"64xsi32 i32 {M}", "64xsi32", {}, "scalar is i32; expected the elements of src"),
    ("vshls", f"64xi16 si16 {M}", "64xi16", {}, "scalar is si16; expected i16"),
    ("vand", f"{M} {M} {M}", M, {}, "logic on masks takes no mask"),
    ("vand", f"{M} 64xi32", M, {}, "expected a mask, like result"),
    ("mask_or", f"{M} 64xb8", M, {}, "expected the granularity of lhs"),
    ("vcmp", f"64xi32 64xi32 {M}", M, {"cmp": "olt"}, "only for floats"),
    ("vmull", "8xi32 8xi32 8xpred", "8xi32 8xi32", {}, "64, 128 or 256 lanes"),
    ("vexpdif", f"{V} {V} {M}", "64xf16", {}, "expected f32 lanes"),
    ("pge", "", M, {"pattern": "PAT_VL65"}, "expected PAT_VL1 to PAT_VL64"),
    ("pset", "", "64xb32", {"pattern": "PAT_ALL"}, "expected pred, or else a layout"),
    ("create_group_mask", "index", M, {"num_groups": 4, "group_size": 8}, "expected 32 lanes"),
    ("vcadd", f"{V} {M}", "1xf32", {}, "needs the attribute reassoc"),
    ("vcmax", f"{V} {M}", "5xf32", {"group": 5}, "divide into 5 groups"),
    ("vcmax", f"{V} {M}", "1xf32", {"group": 0}, "group = 0 is not supported"),
    ("vcmax", f"{V}@contiguous 64xb32@contiguous", "8xf32@contiguous", {"group": 8}, "a layout with num_groups"),
    ("vdhist", "64xui16 64xui8 64xpred", "64xui16", {}, "128 or 256 lanes"),
    ("vcvt", V, "64xf16", {}, 'needs saturate = "SAT" or "NOSAT"'),
    ("vcvt", V, "64xi32", {"saturate": "SAT"}, "does not convert f32 to i32"),
    ("vcvt", V, "64xf16", {"saturate": "SAT", "rounding": "F"}, "one of the letters RAHZ"),
    ("vcvt", "64xf16", V, {"rounding": "R"}, "takes no rounding"),
    ("vcvt", "64xsi32", "64xsi8", {"saturate": "SAT"}, "cannot saturate si32 to si8"),
    ("vcvt", "64x!pto.f4E2M1x2", "64xbf16", {}, "does not convert"),
    ("extf", V, "64xf16", {}, "does not convert f32 to f16"),
    ("extsi", "64xsi8", "64xui16", {}, "the sign of source"),
    ("vinterpret_cast", V, "64xf16", {}, "expected 256 bytes"),
    ("vbrc", "2xf32", V, {}, "expected 1 lane"),
    ("vbrc", "f32", V, {"group": 2}, "a lane for each group"),
    ("vbrc", SLOTS, SLOTS, {"group": 8}, "a layout without num_groups"),
    ("vci", "i32", "96xi32", {"group": 2}, "groups that divide a register"),
    ("vselr", f"{V} 64xi16", V, {}, "integers of the size of the lanes"),
    ("shuffle", "2xf32", "2xf32", {"indices": [0, 2]}, "the index 2 is outside"),
    ("channel_split", V, "16xf32 16xf32", {}, "expected 32 lanes"),
    ("unpack", SPLIT, "!pto.vreg<64xf32>", {}, "has 2 parts, and 1 are given"),
    ("pack", "!pto.mask<b8>", "64xb32@contiguous", {}, "expected mask<b32>"),
    ("ensure_layout", V, V, {}, "expected a layout"),
    ("constant", "", "2xf32", {"value": Raw("dense<1.0> : tensor<2xf16>")}, "value must be dense"),
    ("constant", "", "2xi8", {"value": Raw("dense<[1, 2, 3]> : tensor<2xi8>")}, "has 3 elements"),
    ("constant", "", "2xi8", {"value": Raw("dense<300> : tensor<2xi8>")}, "300 is not a value of type i8"),
    ("vload", "*f16 index", V, {}, "source is ptr<f16, ub>"),
    ("vload", "!pto.ptr<f32> index", V, {}, "reaches only UB"),
    ("vload", P, V, {"group": 2}, "group and a stride of type index need each other"),
    ("vload", P, V, {"dist_mode": "dintlv"}, "two vectors"),
    ("vload", f"{P} i16 i16", V, {"dist_mode": "brc"}, "cannot go with a block stride"),
    ("vload", P, V, {"dist_mode": "unpack"}, "wider elements"),
    ("vstore", f"{V} {P} index {M}", "", {"group": 2}, "group cannot go with a mask"),
    ("vstore", f"{V} {P} {M}", "", {"pmode": "merge"}, "pmode = merge is not supported"),
    ("deinterleave_load", P, f"{SPLIT} {SPLIT}", {}, "a contiguous layout"),
    ("vgather", f"*f32 64xsi32 {M}", V, {}, "signless or unsigned integers"),
    ("vgather", f"*f16 64xui16 {M}", "64xf16", {}, "expected ui16 lanes"),
    ("vgatherb", f"*f32 4xi32 {M}", V, {}, "a lane for each 32 bytes"),
    ("vnot", "4xi64", "4xi64", {}, "8, 16 or 32 bits"),
    ("vnot", "4xpred@contiguous", "4xpred", {}, "and not pred"),
    ("vnot", "4xi8@num_groups=2", "4xi8", {}, "one lane for each group"),
    ("vnot", "4xi8@deinterleaved=3", "4xi8", {}, "a factor of 2 or 4"),
    ("vnot", "4xi8@contiguous,slots=1", "4xi8", {}, "has no field 'slots'"),
    ("vnot", "4xi8@sparse", "4xi8", {}, "'sparse' is not a layout"),
]


def test_a_wrong_type_mask_or_mode_is_a_located_error(shell):
    names = []
    for i, (name, operands, results, attributes, _) in enumerate(REFUSED):
        values = [Value(f"%a{k}", spelt_out(short)) for k, short in enumerate(operands.split())]
        types = [spelt_out(short) for short in results.split()]
        defined = f"%r:{len(types)} = " if types else ""
        parameters = ", ".join(f"{value.name}: {value.type}" for value in values)
        for form in (custom_syntax, generic_form):
            text = f"\nfunc.func @f({parameters}) {{ {defined}{form(name, values, types, attributes)}\nreturn }}"
            names.append(shell.save(f"{i}_{form.__name__}.pto", text))
    for i, report in enumerate(shell.kernels(f"verify {' '.join(names)} --arch a5", 2)):
        (finding,) = report["findings"]
        assert REFUSED[i // 2][-1] in finding["message"] and finding["locations"][0]["line"] == 2, REFUSED[i // 2]


PROLOGUE = "\n".join(
    [
        *(f"%c{i} = arith.constant {i} : index" for i in (0, 1, 3, 8, 64, 100, 256)),
        f"%p = pto.castptr %zero : i64 -> {spelt_out('*f32')}",
        "%far = arith.constant 0x7fffffffffffffff : index",
        "%f = arith.constant -2.0 : f32",
    ]
)


def op(results, name, operands, types="", **attributes):
    """Returns an op whose operands are given as `name:type`. One without a type is an index."""
    pairs = [(f"{operand}:index").split(":")[:2] for operand in operands.split()]
    values = [Value(f"%{label}", spelt_out(short)) for label, short in pairs]
    return (results and f"%{results} = ") + custom_syntax(name, values, list(map(spelt_out, types.split())), attributes)


def kernel(*lines, **options):
    return kernel_around("\n".join([PROLOGUE, *lines]), 2048, **options)


def kinds_in(shell, kernels):
    names = [shell.save(f"k{i}.pto", text) for i, text in enumerate(kernels)]
    reports = shell.kernels(f"check {' '.join(names)}", None)
    return [[finding["kind"] for finding in report["findings"]] for report in reports]


def splat(to):
    return op("x", "vbrc", "f:f32", to)


def first_lanes(count, to):
    return op("m", "create_mask", f"c{count}", to)


def test_an_access_is_misaligned_only_where_ptoas_needs_the_alignment(shell):
    slots = op("x", "vload", "p:*f32 c3", "8xf32")
    needs_block = [
        [op("x", "vload", "p:*f32 c3", V)],
        [slots],
        [op("x", "load", "p:*f32 c3", "1xf32")],
        [op("x", "vload", "p:*f32 c0 c100", "128xf32", group=2)],
        [op("x", "vload", "p:*f32 c3 c1", V, group=8, dist_mode="brc")],
        [splat(V), op("", "vstore", f"x:{V} p:*f32 c3")],
        [splat("8xf32"), first_lanes(3, "8xpred"), op("", "vstore", "x:8xf32 p:*f32 c3 m:8xpred")],
    ]
    needs_element = [
        [op("x", "vload", "p:*f32 c3", "1xf32")],
        [op("x", "vload", "p:*f32 c3", V, dist_mode="brc")],
        [op("x", "vload", "p:*f32 c3 c1", "128xf32", group=2, dist_mode="brc")],
        [slots, op("y", "vbrc", "x:8xf32", "512xf32", group=8)],
        [splat("8xf32"), op("", "vstore", "x:8xf32 p:*f32 c3")],
        [splat("8xf32"), op("", "vstore", "x:8xf32 p:*f32 c3 c3", group=8)],
        [splat(V), first_lanes(3, M), op("", "compress_store", f"x:{V} p:*f32 c3 m:{M}")],
    ]
    found = kinds_in(shell, [kernel(*lines) for lines in needs_block + needs_element])
    assert found == [["misaligned"]] * len(needs_block) + [[]] * len(needs_element)


def test_only_the_lanes_that_reach_a_store_race_or_are_read_unwritten(shell):
    def reload(count, *between):
        return [
            splat(V),
            op("", "vstore", f"x:{V} p:*f32 c64"),
            *between,
            op("y", "vload", "p:*f32 c0", "128xf32"),
            op("z", "vneg", "y:128xf32", "128xf32"),
            first_lanes(count, "128xpred"),
            op("", "vstore", "z:128xf32 p:*f32 c256 m:128xpred"),
        ]

    def negate_in_place(count):
        lines = [op("y", "vload", "p:*f32 c0", "128xf32"), op("z", "vneg", "y:128xf32", "128xf32")]
        lines += [first_lanes(count, "128xpred"), op("", "vstore", "z:128xf32 p:*f32 c0 m:128xpred")]
        return kernel_around("\n".join([PROLOGUE, *lines]), size=4 * count, loaded=256)

    kernels = [kernel(*reload(64)), kernel(*reload(100)), kernel(*reload(100, 'pto.mem_bar "VST_VLD"'))]
    kernels += [negate_in_place(64), negate_in_place(100)]
    assert kinds_in(shell, kernels) == [[], ["race"], [], [], ["uninitialized-read"]]


def test_an_access_that_leaves_ub_is_a_finding(shell):
    kernels = [
        kernel(op("x", "vload", "p:*f32 c0 far", "8xf32", group=8, dist_mode="brc")),
        kernel("%minus = arith.constant -64 : index", splat(V), op("", "vstore", f"x:{V} p:*f32 minus")),
    ]
    assert all("out-of-bounds" in kinds for kinds in kinds_in(shell, kernels))


@pytest.mark.parametrize("count, fails", [(64, False), (8, True)])
def test_merging_needs_an_operand_only_if_some_lanes_are_inactive(shell, count, fails):
    maxima = op("y", "vcmax", f"x:{V} m:{M}", "2xf32", group=2, pmode="merge")
    text = shell.text(f"check {shell.save('k.pto', kernel(splat(V), first_lanes(count, M), maxima))}", None)
    assert ("no operand holds one" in text) == fails


def test_a_call_that_passes_vectors_joins_the_inferred_scope(shell):
    wide = spelt_out("128xf32")
    callee = f"func.func private @negate(%x: {wide}) -> {wide} {{\n{op('y', 'vneg', 'x:128xf32', '128xf32')}\n"
    call = f"%y = call @negate(%x) : ({wide}) -> {wide}"
    text = kernel(splat("128xf32"), call, op("", "vstore", "y:128xf32 p:*f32 c0"), scope="")
    text = text.replace("func.func @kernel", f"{callee}return %y : {wide}\n}}\nfunc.func @kernel")
    shell.run(f"run {shell.save('k.pto', text)} --out out", status=0)
    assert shell.read("out/v2.bin")[:128].tolist() == [2] * 128


def test_a_vector_can_be_dumped_and_its_nans_trapped(shell):
    text = kernel(splat("100xf32"), op("y", "vsqrt", "x:100xf32", "100xf32"))
    line = line_of(text, "vbrc")
    shell.run(f"run {shell.save('k.pto', text)} --dump {line} --out out", status=0)
    np.testing.assert_array_equal(np.load(shell / f"out/line{line}_0.npy"), [[-2] * 100])
    (finding,) = shell.ptosim("run k.pto --trap-nan", 1)["findings"]
    assert finding["locations"][0]["line"] == line + 1 and "vmi.vsqrt" in finding["message"]
