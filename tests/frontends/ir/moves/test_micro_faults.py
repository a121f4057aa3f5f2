"""These tests give the micro-ops outside vector scopes wrong operands, and values that no memory has room for."""

import numpy as np
import pytest

from support.micro_program import Program

MEMORIES = ("gm", "ub", "l1", "l0a", "l0b", "l0c", "bt", "fb")
DTYPES = {"h": "f16", "f": "f32", "b": "i8", "i": "i32", "e": "f8E4M3FN", "n": "!pto.f4E2M1x2"}
SCALARS = {"half": ("1.0", "f16"), "float": ("1.0", "f32"), "word": ("1", "i32"), "false": ("false", "i1")}
STORE = "mte_l0c_l1 l0c.f l1.{} 16 16 16 16"

# Each line has an op with its operands, its clauses with a {} for each further operand, and a part of the error.
# A pointer is its memory and the letter of its type.
REFUSED = [
    ("mte_ub_gm gm.h gm.h 32", "nburst({}, {}, {}) | 1 0 0", "src must point into UB"),
    ("mte_ub_gm ub.h gm.f 32", "nburst({}, {}, {}) | 1 0 0", "elements of one size"),
    ("mte_ub_gm ub.h gm.h word", "nburst({}, {}, {}) | 1 0 0", "len_burst must be i64"),
    ("mte_ub_gm ub.h gm.h 32", "nburst({}, {}, {}) l2_cache_ctl({}) | 1 0 0 16", "expected 0 to 15"),
    ("mte_gm_ub gm.h ub.h 0 32", "nburst({}, {}, {}) pad({}) | 1 0 0 0", "a value to pad with is"),
    ("copy_gm_to_ubuf gm.h ub.h 0 1 32 0 0 0 0 0 0", "", "data_select must be i1"),
    ("set_loop_size_outtoub word 1", "", "first must be i64"),
    ("mte_l1_l0a l1.h l0b.h 16 16 0 0", "", "dst must point into L0A"),
    ("mte_l1_l0a l1.h l0a.h 16 16 0", "", "either the four operands"),
    ("mte_l1_l0a l1.h l0a.h", ", m({}), k_step({}) | 16 1", "either the four operands"),
    ("mte_l1_l0a l1.h l0a.h", ", m({}), m({}) | 16 16", "m is given twice"),
    ("mte_l1_l0b l1.h l0b.h 0 0 0 1 1 1", "", "m_step is 0; expected 1 to 255"),
    ("load_cbuf_to_ca l1.n l0a.n 0 0 1 1 1 1", "", "only the _s4 ops take 4-bit floats"),
    ("load_cbuf_to_cb_s4 l1.b l0b.b 0 0 1 1 1 1 0", "", "only the _s4 ops take 4-bit floats"),
    ("mte_l1_l0a_mx l1.e l0a.e 16 64 -1 0", "", "start_row is -1"),
    ("mte_l1_bt l1.h bt.h 1", "nburst({}, {}, {}) | 1 0 0", "a bias of f16 cannot become f16"),
    ("raw_fill_l1 l1.h 16 word 1 1 0", "{{fill_word_bits = 16}}", "expected a multiple of 32"),
    ("create_cbuf_matrix l1.h word 1 1 0", "{{fill_word_bits = 16}}", "dst must point to ui16"),
    ("mad l0a.h l0b.f l0c.f 16 16 16", "", "cannot multiply f16 by f32"),
    ("mad l0a.h l0b.h l0c.i 16 16 16", "", "no form for f16 into i32"),
    ("mad l0a.b l0b.b l0c.i 16 16 16", "sat", "need factors of floats"),
    ("mad l0a.h l0b.h l0c.f 16 16 16", "tf32_mode(round_even)", "needs factors of f32"),
    ("mad_mx l0a.h l0b.h l0c.f 16 16 64", "", "no form for f16 into f32"),
    ("mad_bias l0a.h l0b.h l0c.f bt.h 16 16 16", "", "to the elements that dst has"),
    (STORE.format("h"), ", pre_quant({}, mode = deqf16_scalar) | float", "does not make f16 of f32"),
    (STORE.format("h"), ", pre_quant({}, mode = qf322f16_pre_vec) | ub.f", "a pointer into FB"),
    (STORE.format("h"), ", pre_quant({}, mode = fast) | float", "fast is no mode"),
    (STORE.format("f"), ", pre_relu({}, mode = normal_relu) | float", "takes no operand"),
    (STORE.format("f"), ", pre_relu(mode = no_relu, clip = {}) | half", "cannot clip a dst of f32"),
    (STORE.format("f"), ", nz2dn", "nz2dn needs an operand"),
    (STORE.format("f"), ", loop3({}, {}, {}) | 1 0 0", "loop3 needs nz2nd or nz2dn"),
    (STORE.format("f"), ", atomic(type = f32, op = add)", "a dst in GM"),
    (STORE.format("f"), ", sat, nz2nd", "expected ':'"),
    ("mte_l0c_ub l0c.f ub.f 15 32 16 32", ", dst_mode(split_m)", "multiple of 2"),
    ("mte_l0c_ub l0c.f ub.f 16 32 16 32", ", dst_mode({}) | 2", "expected 0 to 1"),
    ("vmrgsort4 ub.f ub.f ub.f ub.h ub.f 0 0", "", "but dst is"),
    ("dcci l1.f", '"SINGLE_CACHE_LINE"', "must point into GM or UB"),
]

# These pass the verifier, and fail when they run.
FAULTY = [
    ("mte_gm_ub gm.b ub.b 0 64", "nburst({}, {}, {}) | 2 64 80", "misaligned", "dstStride is 80 bytes"),
    ("mte_gm_ub gm.b ub.b 0 64", "nburst({}, {}, {}) | 2 64 1048576", "out-of-bounds", "of UB"),
    ("mte_gm_ub gm.b ub.b 0 64", "nburst({}, {}, {}) | 2097151 0 0", "out-of-bounds", "more than 64 MiB"),
    ("mte_ub_gm ub.b gm.b 8192", "nburst({}, {}, {}) | 1 0 0", "out-of-bounds", "8192"),
    ("mte_l1_l0a l1.h l0a.h 16 4112 0 0", "", "field-overflow", "kStep is 257"),
    ("load_cbuf_to_ca l1.b l0a.b 0 0 1 1 1 1", "{{transpose = true}}", "invalid-ir", "a multiple of 2"),
    ("mad l0a.h l0b.h l0c.f 16 16 4112", "", "field-overflow", "k is 4112"),
    ("copy_gm_to_cbuf_multi_nd2nz gm.h l1.h 0 32 0 1 16 0 false", "", "invalid-ir", "call set_mte2_nz_para first"),
    ("copy_matrix_cc_to_gm l0c.f gm.f 65792 17592186044416", "", "invalid-ir", "bits 44 to 61"),
    (STORE.format("h"), "", "invalid-ir", "NoQuant does not make f16 of f32"),
    (STORE.format("b"), ", pre_quant({}, mode = qf162b8_pre_scalar) | float", "invalid-ir", "quantPre mode 18"),
    ("set_ctrl 2", "", "invalid-ir", "bit 1 of the control register"),
]

# Each number in these is replaced in turn by the ends of i64. A hint has a sign, which keeps it as it is.
STRESSED = [
    ("mte_gm_ub gm.h ub.h +0 34", "nburst({}, {}, {}) loop({}, {}, {}) pad({}, {}, {}) | 2 64 64 2 128 128 half 1 1"),
    ("mte_l1_l0b l1.f l0b.f 16 16 0 0", "{{transpose = true}}"),
    ("mte_l1_l0a_mx l1.e l0a.e 16 64 0 0", ""),
    ("mad l0a.h l0b.h l0c.f 16 16 16", ""),
    ("mte_l0c_gm l0c.f gm.f 16 16 16 16 +0 +0", ", nz2dn({}), loop3({}, {}, {}) | 1 2 16 256"),
]


def operand_of(p, word):
    if word in SCALARS:
        text, kind = SCALARS[word]
        return p.define(f"arith.constant {text}{f' : {kind}' * (kind != 'i1')}", kind)
    memory, _, letter = word.partition(".")
    if memory not in MEMORIES:
        return int(word)
    return p.gm(DTYPES[letter], np.zeros(1024)) if memory == "gm" else p.at(memory, DTYPES[letter])


def program_of(line, clauses):
    p, (name, *listed), (form, _, more) = Program(), line.split(), clauses.partition("|")
    operands = [operand_of(p, word) for word in listed + more.split()]
    types = ", ".join("loop {}" if "loop(" in form and i == 7 else "{}" for i in range(len(operands)))
    p.op(name, *operands, form=f"{', '.join(['{}'] * len(listed))} {form}", types=types)
    return p


@pytest.mark.parametrize("line, clauses, cause", REFUSED)
def test_the_verifier_names_the_cause_at_the_op(shell, line, clauses, cause):
    p = program_of(line, clauses)
    [finding] = shell.ptosim(f"verify {shell.save('k.pto', p.text())} --arch a5", status=2)["findings"]
    assert cause in finding["message"] and finding["locations"][0]["line"] == len(p.lines)


@pytest.mark.parametrize("line, clauses, kind, cause", FAULTY)
def test_a_run_reports_what_the_hardware_cannot_do(shell, line, clauses, kind, cause):
    findings = program_of(line, clauses).run(shell, status=2 if kind == "invalid-ir" else 1)["findings"]
    assert [each for each in findings if each["kind"] == kind and cause in each["message"]], findings


@pytest.mark.parametrize("line, clauses", STRESSED)
def test_extreme_numbers_give_findings_or_errors(shell, line, clauses):
    words, kernels = f"{line} ; {clauses}".split(" "), []
    for i in [i for i, word in enumerate(words) if word.isdigit()]:
        for extreme in -(2**63), 2**63 - 1:
            changed = " ".join([*words[:i], str(extreme), *words[i + 1 :]]).split(" ; ")
            kernels.append(shell.save(f"k{len(kernels)}.pto", program_of(*changed).text()))
    results = shell.kernels(f"check {' '.join(kernels)} --arch a5", status=None)
    kinds = [{finding["kind"] for finding in each["findings"]} for each in results]
    assert len(kinds) == len(kernels)
    assert all(each & {"field-overflow", "out-of-bounds", "invalid-ir"} for each in kinds), kinds


def test_a_store_races_with_a_load_that_no_flag_orders(shell):
    p = Program()
    p.holding("ub", "f32", np.arange(8))
    p.expect("ub", "f32", np.arange(8))
    p.lines = [line for line in p.lines if "barrier" not in line] + ["pto.barrier <PIPE_ALL>"]
    [finding] = p.run(shell, status=1)["findings"]
    assert finding["kind"] == "race" and "mte_ub_gm on PIPE_MTE3 and mte_gm_ub on PIPE_MTE2" in finding["message"]


def test_a_tile_op_reports_an_atomic_mode_that_a_micro_op_has_left(shell):
    p, tile = Program(), "!pto.tile_buf<vec, 1x8xf32>"
    gm, (zero, one, eight) = p.gm("f32", np.zeros(8)), (p.constant(n, "index").name for n in (0, 1, 8))
    whole, part = "!pto.tensor_view<1x8xf32>", "!pto.partition_tensor_view<1x8xf32>"
    p.holding("ub", "f32", np.arange(8))
    p.op("set_atomic_f32")
    p.lines += [
        f"%tile = pto.alloc_tile addr = {p.constant(0).name} : {tile}",
        f"%whole = pto.make_tensor_view {gm.name}, shape = [{one}, {eight}], strides = [{eight}, {one}] : {whole}",
        f"%part = pto.partition_view %whole, offsets = [{zero}, {zero}], sizes = [{one}, {eight}] : {whole} -> {part}",
        f"pto.tstore ins(%tile : {tile}) outs(%part : {part})",
    ]
    assert any("tstore starts with the atomic mode" in each["message"] for each in p.run(shell, status=1)["findings"])
