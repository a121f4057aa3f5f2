"""These tests compare the IR's loads into L0, its products and its stores of an accumulator with numpy."""

from itertools import product

import numpy as np

from support import formats
from support.machine import per_block
from support.machine_cube import scale_fractals, strips_of
from support.micro_program import BURSTS, commas, runs

M, K, N = 64, 128, 192


def exact(p, dtype, shape):
    """Returns values whose sums are the same in any order."""
    return formats.rounded(p.random.integers(-4, 5, shape) / (1 if dtype[0] == "i" else 2), dtype)


def load(p, side, dtype, matrix, spelling="shape", transposes=False):
    """Loads a factor that has a row for each m or n."""
    stored, width = matrix.T if transposes else matrix, per_block(dtype)
    pointers = p.holding("l1", dtype, strips_of(stored, width)), p.at(f"l0{side}", dtype, 1024)
    fields = 0, 0, len(stored) // 16, stored.shape[1] // width, len(stored) // 16, len(matrix) // 16
    shape = *matrix.shape[:: 1 if side == "a" else -1], 0, 0
    flag = " {{transpose = true}}" * transposes
    if spelling == "raw" and formats.is_packed(dtype):
        p.op(f"load_cbuf_to_c{side}_s4", *pointers, *fields, int(transposes))
    elif spelling == "named":
        names = ["start_col", "start_row", *("km" if side == "a" else "nk")]
        form = "{}, {}" + "".join(f", {name}({{}})" for name in names) + flag
        p.op(f"mte_l1_l0{side}", *pointers, *shape[::-1], form=form)
    elif spelling == "generic":
        attributes = [f"transpose = {str(transposes).lower()}"]
        p.generic(f"mte_l1_l0{side}", [*pointers, *fields], attributes, [1, 1] + [0] * 4 + [1] * 6)
    else:
        operands = *pointers, *(shape if spelling == "shape" else fields)
        name = f"load_cbuf_to_c{side}" if spelling == "raw" else f"mte_l1_l0{side}"
        p.op(name, *operands, form=commas(len(operands)) + flag)
    return pointers[1]


def load_scales(p, side, count, spelling):
    """Loads the scales of the factor at 1024, and returns that of each element."""
    powers = p.random.integers(-2, 3, (count, K // 32))
    source, fields = p.holding("l1", "i8", scale_fractals(127 + powers)), (0, 0, count // 16, *[K // 64] * 3)
    if spelling == "raw":
        p.op(f"load_cbuf_to_c{side}_mx", source, p.at(f"l0{side}", "i8", 1024 // 16), *fields)
    else:
        shape = *((count, K) if side == "a" else (K, count)), 0, 0
        p.op(f"mte_l1_l0{side}_mx", source, p.at(f"l0{side}", "i8", 1024), *(shape if spelling == "shape" else fields))
    return np.repeat(2.0**powers, 32, 1)


def expect_sums(p, dtype, sums):
    rows, columns = sums.shape
    p.op("mte_l0c_gm", p.at("l0c", dtype), p.output(dtype, sums), rows, columns, -(-rows // 16) * 16, columns, 0, 0)


@runs(
    *"mad mte_l1_l0a mte_l1_l0b load_cbuf_to_ca load_cbuf_to_cb".split(),
    cases=[
        *product(["i8", "f16", "f32"], ["shape"], [False, True]),
        *product(["bf16"], ["named", "fields", "generic", "raw"], [True]),
        ("hif8", "raw", False),
    ],
)
def test_factors_are_loaded_in_each_spelling(p, dtype, spelling, transposes):
    left, right, sums = exact(p, dtype, (32, 64)), exact(p, dtype, (96, 64)), "i32" if dtype == "i8" else "f32"
    factors = load(p, "a", dtype, left, spelling, transposes), load(p, "b", dtype, right, spelling, transposes)
    p.op("mad", *factors, p.at("l0c", sums), 32, 96, 64)
    expect_sums(p, sums, left @ right.T)


@runs(
    *"mad_mx mte_l1_l0a_mx mte_l1_l0b_mx load_cbuf_to_ca_mx load_cbuf_to_cb_mx".split(),
    *"load_cbuf_to_ca_s4 load_cbuf_to_cb_s4".split(),
    cases=[*product(["f4E2M1x2"], ["shape", "raw"], [False, True]), ("f8E5M2", "fields", False)],
)
def test_mx_factors_and_their_scales_are_loaded_in_each_spelling(p, dtype, spelling, transposes):
    left, right = exact(p, dtype, (M, K)), exact(p, dtype, (N, K))
    factors = load(p, "a", dtype, left, spelling, transposes), load(p, "b", dtype, right, spelling, transposes)
    left, right = left * load_scales(p, "a", M, spelling), right * load_scales(p, "b", N, spelling)
    p.op("mad_mx", *factors, p.at("l0c", "f32"), M, N, K)
    expect_sums(p, "f32", left @ right.T)


PRODUCTS = [f"mad{mx}{rest}" for mx in ("", "_mx") for rest in ("_acc", "_bias", "_raw", "_bias_raw")]


@runs(*PRODUCTS, "mte_l1_bt", "copy_cbuf_to_bt", cases=PRODUCTS)
def test_a_product_is_added_to_the_destination_or_to_a_bias(p, name):
    dtype = "f8E4M3FN" if "mx" in name else "f16"
    left, right, bias = exact(p, dtype, (M, K)), exact(p, dtype, (N, K)), exact(p, "f16", N)
    operands = [load(p, "a", dtype, left), load(p, "b", dtype, right), p.at("l0c", "f32")]
    if "mx" in name:
        left, right = left * load_scales(p, "a", M, "shape"), right * load_scales(p, "b", N, "shape")
    p.op("mad_mx" if "mx" in name else "mad", *operands, M, N, K)
    if "bias" in name:
        operands.append(p.at("bt", "f32", 128))
    if name.endswith("bias"):
        p.op("mte_l1_bt", p.holding("l1", "bf16", bias), operands[-1], N // 16, 1, 0, 0, form=BURSTS)
    elif "bias" in name:
        p.op("copy_cbuf_to_bt", p.holding("l1", "f16", bias), operands[-1], True, 1, N // 16, 0, 0)
    word = M | K << 12 | N << 24 | ("bias" in name) << 62
    p.op(name, *operands, *([word] if "raw" in name else [M, N, K]))
    expect_sums(p, "f32", left @ right.T + (bias if "bias" in name else left @ right.T))


def accumulate(p, x, clauses="nosat"):
    """Returns a pointer to the f32 values in L0C. Each row is the product of its own column of the right factor."""
    factors = load(p, "a", "f32", np.eye(len(x), 16)), load(p, "b", "f32", x.T)
    p.op("mad", *factors, p.at("l0c", "f32"), *x.shape, 16, form=f"{commas(6)} {clauses}")
    return p.at("l0c", "f32")


@runs("mad", cases=["round_even", "round_away"])
def test_a_clause_rounds_the_factors_of_one_product(p, rounding):
    x = 1 + p.random.integers(0, 1 << 12, (16, 16)) / 2**12
    accumulate(p, x, f"disable_gemv sat tf32_mode({rounding}) n_dir")
    expect_sums(p, "f32", formats.TO_WHOLE["RINT" if rounding == "round_even" else "ROUND"](x * 2**10) / 2**10)
    accumulate(p, x, "")
    expect_sums(p, "f32", x)


def table(p, values, dtype, address, is_raw):
    source, pointer = p.holding("l1", dtype, values), p.at("fb", "f32", address)
    units = len(values) * formats.size(dtype) // 64
    if is_raw:
        p.op("copy_cbuf_to_fbuf", source, pointer, 1, units, 0, 0)
    else:
        p.op("mte_l1_fb", source, pointer, units, 1, 0, 0, form=BURSTS)
    return pointer


def words_of(scales):
    return np.asarray(scales, "f4").view("u4")


def destination(p, memory, dtype, expected):
    """Returns a pointer, and a function that expects the values there once they are stored."""
    if memory == "gm":
        return p.output(dtype, expected), lambda: None
    return p.at(memory, dtype, 0x8000), lambda: p.expect(memory, dtype, expected, 0x8000)


@runs("mte_l0c_gm", "mte_l0c_l1", "mte_l0c_ub", "mte_l1_fb", cases=list(product(["gm", "l1", "ub"], ["scalar", "vec"])))
def test_clauses_scale_rectify_clip_and_transpose_two_matrices(p, memory, kind):
    x = p.random.integers(-99, 99, (16, 64)) / 4
    scales, slopes = p.random.choice([0.5, 1.25, 3], (2, 32 if kind == "vec" else 1))
    sums = accumulate(p, x)
    if kind == "vec":
        payloads = table(p, words_of(scales), "u64", 256, False), table(p, slopes, "f32", 0x10040, False)
    else:
        payloads = p.constant(scales[0], "f16"), p.constant(slopes[0], "bf16")
    halves = np.stack(np.split(x, 2, 1))
    expected = np.minimum(halves * np.where(halves < 0, slopes, scales), 20).swapaxes(1, 2)
    target, expect = destination(p, memory, "f16", expected)
    own, form = {"gm": ([0, 0], "{}, {}, "), "l1": ([], ""), "ub": ([0], "dst_mode({}), ")}[memory]
    form += f"pre_quant({{}}, mode = qf322f16_pre_{kind}), "
    form += f"pre_relu({{}}, mode = {kind.replace('vec', 'vector')}_relu, clip = {{}}), nz2dn({{}}), loop3({commas(3)})"
    operands = sums, target, 16, 32, 16, 16, *own, *payloads, p.constant(20, "f16"), 1, 2, 32, 512
    p.op(f"mte_l0c_{memory}", *operands, form=f"{commas(6)}, {form}")
    expect()


@runs(
    *"copy_matrix_cc_to_gm copy_matrix_cc_to_cbuf copy_matrix_cc_to_ub copy_cbuf_to_fbuf".split(),
    *"set_loop3_para set_channel_para set_relu_alpha set_fix_clip_relu".split(),
    cases=[("gm", "gm"), ("cbuf", "l1"), ("ub", "ub")],
)
def test_registers_configure_a_raw_store(p, suffix, memory):
    x, scales = p.random.integers(-99, 99, (16, 64)) / 4, p.random.choice([0.5, 1.25, 3], 32)
    sums = accumulate(p, x)
    table(p, words_of(scales), "u64", 256, True)
    p.op("set_fpc", 2 << 8)
    p.op("set_relu_alpha", words_of(0.25))
    p.op("set_fix_clip_relu", formats.encode(20, "f16"))
    # The second operand of these two starts at bit 40.
    p.op("set_loop3_para", 2 | 32 << 16, 1)
    p.op("set_channel_para", 0, 2 << 8)
    halves = np.stack(np.split(x[::2], 2, 1))
    expected = np.minimum(halves * np.where(halves < 0, 0.25, scales), 20).swapaxes(1, 2)
    target, expect = destination(p, memory, "f16", expected)
    xt = 16 | 1 << 30 | 31 << 34 | 2 << 39 | 1 << 62
    p.op(f"copy_matrix_cc_to_{suffix}", sums, target, 32 << 4 | 8 << 16 | 8 << 32, xt)
    expect()


@runs("set_quant_pre", "set_fpc", archs=["a3", "a5"])
def test_the_registers_of_the_fixpipe_leave_a_copy_alone(p):
    """A3's IR has no op that reads them. The tests of A5's raw stores show their effect."""
    data = p.random.integers(0, 99, 16)
    p.op("set_quant_pre", words_of(2))
    p.op("set_fpc", 1 << 8)
    p.holding("ub", "i16", data)
    p.expect("ub", "i16", data)


@runs("mte_l0c_gm", cases=["sat", "sat(preserve_nan)", "nosat", "generic"])
def test_a_clause_decides_what_becomes_of_an_overflow_and_a_nan(p, clause):
    x = p.random.integers(-900, 900, (16, 32)) * 1.0
    x[:, 3] = np.nan
    expected = formats.rounded(np.nan_to_num(x) if clause == "sat" else x, "f8E4M3FN", saturate=clause != "nosat")
    operands = [accumulate(p, x), p.output("f8E4M3FN", expected), 16, 32, 16, 32]
    if clause == "generic":
        attributes = ["pre_quant_mode = #pto<quant_pre_mode qf322fp8_pre_scalar>", "mode = #pto<acc_store_mode nz2nd>"]
        attributes.append("sat_mode = #pto<acc_store_sat_mode sat_preserve_nan>")
        segments = [1] * 7 + [0, 0, 1, 1] + [0] * 5
        p.generic("mte_l0c_gm", [*operands, p.constant(1, "f32"), 0, 0], attributes, segments)
    else:
        form = f"{commas(8)}, pre_quant({{}}, mode = qf322fp8_pre_scalar), {clause}"
        p.op("mte_l0c_gm", *operands, 0, 0, p.constant(1, "f32"), form=form)


@runs("mte_l0c_gm", cases=[0, 1])
def test_an_atomic_clause_holds_for_one_store_of_fractals(p, splits):
    x, old = p.random.integers(-99, 99, (16, 32)), p.random.integers(-99, 99, 512)
    sums, width = accumulate(p, x * 1.0), 8 if splits else 16
    strips = strips_of(x, width)
    for clause, expected in (", atomic(type = f32, op = max)", np.maximum(strips, old)), ("", strips):
        operands = sums, p.output("f32", expected, old), 16, 32, 16, 16 * width, 0, 0, splits
        p.op("mte_l0c_gm", *operands, form=f"{commas(8)}, nz2nz({{}}){clause}")


@runs("mte_l0c_ub", cases=[("split_m", 0), ("split_n", 1)])
def test_each_vector_core_gets_a_half(p, mode, axis):
    x = p.random.integers(-99, 99, (16, 32)) * 1.0
    output = p.output("f32", np.split(x, 2, axis))
    p.lines.append("pto.section.cube {")
    pointers = accumulate(p, x), p.at("ub", "f32")
    p.op("mte_l0c_ub", *pointers, 16, 32, 16, 32 >> axis, form=f"{commas(6)}, dst_mode({mode})")
    p.lines += ["pto.set_intra_block <PIPE_FIX>, 0", "pto.set_intra_block <PIPE_FIX>, 16", "}"]
    p.lines += ["pto.section.vector {", "pto.wait_intra_block <PIPE_MTE3>, 0", "%core = pto.get_subblock_idx"]
    offset = p.define(f"arith.muli %core, {p.constant(256).name} : i64", "i64")
    offset = p.define(f"arith.index_cast {offset.name} : i64 to index", "index")
    half = p.define(f"pto.addptr {output.name}, {offset.name} : {output.type} -> {output.type}", output.type)
    p.op("mte_ub_gm", p.at("ub", "f32"), half, 1024, 1, 0, 0, form=BURSTS)
    p.lines.append("}")
