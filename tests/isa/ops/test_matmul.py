"""These tests check matrix products, and what the fixpipe does to an accumulator on its way out."""

from itertools import cycle

import numpy as np
import pytest

from support import formats
from support.cube import accumulator, factor_values, filled_accumulator, into_l0
from support.formats import is_float, is_packed, rounded
from support.kernel_builder import enum, typed
from support.op_table import covers, covers_together, on, on_both

SIGNED_RESULT = 1 << 46
each_quantiser = pytest.mark.parametrize("how", [None, "scalar", "vector"])


def scales_into_l0(k, side, factor, exponents):
    """`exponents` has a row for each row of a left factor, or for each column of a right one."""
    lines, groups = exponents.shape
    flip = 1 if side == "left" else -1
    padded = np.pad(exponents, ((0, 32 - lines), (0, 0)))
    tensor = k.tensor("f8E8M0", (32, groups)[::flip])
    tensor.as_type("u8").set_bits(padded.reshape(2, 16, groups // 2, 2).transpose(0, 2, 1, 3).ravel())
    layout = "zz" if side == "left" else "nn"
    with k.unchecked_tiles():
        staged = k.tile("f8E8M0", (32, groups)[::flip], None, layout, "mat", fractal=32)
    k.op("tload", [tensor.window(layout=f"#pto.layout<{'mx_a_zz' if side == 'left' else 'mx_b_nn'}>")], [staged])
    scales = k.tile(
        "f8E8M0", (32, groups)[::flip], (lines, groups)[::flip], layout, "scaling", address=2048, fractal=32
    )
    k.op("tget_scale_addr", [factor], [scales])
    k.op("tmov", [staged], [scales])
    return scales


@covers(*(name + mx + start for name in ("tmatmul", "tgemv") for mx in ("", ".mx") for start in ("", ".acc", ".bias")))
def test_product(k, op, dtype):
    mx, gemv = ".mx" in op, op.startswith("tgemv")
    m, depth, n = 1 if gemv else 21, 128 if mx else 45, 19
    sums = "f32" if is_float(dtype) else "i32"
    a, b = factor_values(k, dtype, (m, depth)), factor_values(k, dtype, (n, depth))
    factors = []
    for side, values, flip in [("left", a, 1), ("right", b, -1)]:
        bits = formats.encode(values, dtype)
        # A tile of 4-bit factors counts K in elements, and uses half of its bytes.
        bits = np.pad(bits, ((0, 0), (0, depth // 2))) if is_packed(dtype) else bits
        # The cube unit takes the fractals of the valid region to adjoin, and a vector to be one run.
        shape = (1, 512) if gemv and side == "left" else (32, 128)[::flip]
        compact = {"compact": 1} if k.arch == "a3" and shape[0] > 1 else {}
        factors.append(into_l0(k, dtype, side, shape, bits.shape[::flip], bits if flip == 1 else bits.T, **compact))
        if mx:
            exponents = k.random.integers(125, 130, (len(values), depth // 32))
            factors.append(scales_into_l0(k, side, factors[-1], exponents))
            values *= np.repeat(2.0 ** (exponents - 127), 32, 1)
    acc, expected = accumulator(k, sums, (16 if gemv else 32, 32), (m, n)), a @ b.T
    if op.endswith(".acc"):
        k.op(op.removesuffix(".acc"), factors, [acc])
        factors, expected = [acc, *factors], 2 * expected
    if op.endswith(".bias"):
        bias = k.random.integers(-99, 99, (1, n))
        factors.append(into_l0(k, sums, "bias", (1, 32), (1, n), formats.encode(bias, sums)))
        expected = expected + bias
    k.op(op, factors, [acc])
    result = k.tensor(sums, (32, 32)).window((m, n), (2, 3))
    k.op("tstore", [acc], [result])
    result.expect(expected + 0)
    k.check()


@covers_together("tget_scale_addr")
def test_scales_follow_the_address_of_their_factor(k):
    """Both tiles of left scales start at one address."""
    ones = formats.encode(np.ones((32, 64)), "f8E5M2")
    lefts = [into_l0(k, "f8E5M2", "left", (32, 64), (32, 64), ones) for _ in range(2)]
    right = into_l0(k, "f8E5M2", "right", (64, 32), (64, 32), ones.T)
    left_scales = [scales_into_l0(k, "left", left, np.full((32, 2), 127 + i)) for i, left in enumerate(lefts)]
    right_scales = scales_into_l0(k, "right", right, np.full((32, 2), 127))
    for i, left in enumerate(lefts):
        acc, result = accumulator(k, "f32", valid=None), k.tensor("f32", (32, 32))
        k.op("tmatmul.mx", [left, left_scales[i], right, right_scales], [acc])
        k.op("tstore", [acc], [result.window()])
        result.expect(64 << i)
    k.check()


@on_both
def test_a_half_bias_widens(k):
    a, b, bias = (factor_values(k, "f16", shape) for shape in [(32, 32), (32, 32), (1, 32)])
    operands = [
        into_l0(k, "f16", space, values.shape, values.shape, formats.encode(values, "f16"), **fields)
        for space, values, fields in [("left", a, {}), ("right", b, {}), ("bias", bias, {"widened": "f32"})]
    ]
    acc, result = accumulator(k, "f32", valid=None), k.tensor("f32", (32, 32))
    k.op("tmatmul.bias", operands, [acc])
    k.op("tstore", [acc], [result.window()])
    result.expect(a @ b + bias + 0)
    k.check()


def quantised(values, dtype, scale, offset):
    scaled = rounded(rounded(values, "f32") * scale, "f32")
    if is_float(dtype):
        return rounded(scaled, dtype, "ROUND" if dtype == "hif8" else "RINT", saturate=True)
    return np.clip(np.clip(np.rint(scaled), -256, 255) + offset, *formats.limits(dtype))


def quantiser(k, sums, dtype, how):
    """Returns the operand, and the function that it stands for."""
    if how is None:
        return None, lambda values: values
    count = 32 if how == "vector" else 1
    scale = k.random.integers(512, 1024, count) / (512 if sums == "f32" else 1 << 17)
    offset = k.random.integers(-20, 20, count) * (not is_float(dtype))
    shift = k.random.integers(1, 5, count) * (dtype == "i16")
    words = scale.astype("f4").view("u4") | np.maximum(shift - 1, 0) << 32 | (offset & 511) << 37
    words |= SIGNED_RESULT * (dtype == "i8")
    operand = (
        into_l0(k, "u64", "scaling", (1, 32), (1, 32), words, address=0) if count > 1 else k.constant(words[0], "i64")
    )

    def apply(values):
        cols = values.shape[1]
        if dtype == "i16":
            return rounded(values >> shift[:cols], dtype, saturate=True)
        return quantised(values, dtype, scale[:cols], offset[:cols])

    return operand, apply


def fixpipe_pairs(arch, target, how):
    plain = [("f32", "f16"), ("f32", "bf16")] + [("f32", "f32"), ("i32", "i32")] * (arch == "a5" or target == "gm")
    scaled = [(sums, dtype) for sums in ("f32", "i32") for dtype in ("i8", "u8")] + [("i32", "f16")]
    scaled += (
        [("i32", "i16")] * (target != "gm")
        if arch == "a3"
        else [("i32", "bf16"), *(("f32", dtype) for dtype in ("f16", "bf16", "f32", "hif8", "f8E4M3FN"))]
    )
    return scaled if how else plain


def relu_attribute(relu):
    return enum("relu_pre_mode", "normal_relu" if relu else None)


@on_both
@pytest.mark.parametrize("relu", [False, True])
@each_quantiser
def test_a_store_converts_quantises_and_adds(k, relu, how):
    accumulators = {sums: filled_accumulator(k, sums) for sums in ("f32", "i32")}
    for sums, dtype in fixpipe_pairs(k.arch, "gm", how):
        (acc, values), (operand, apply) = accumulators[sums], quantiser(k, sums, dtype, how)
        expected = rounded(apply(np.maximum(values, 0) if relu else values), dtype)
        for adds in [False] + [True] * (dtype in ("i8", "i16", "i32", "f16", "bf16", "f32")):
            result = k.tensor(dtype, (32, 32), k.numbers(dtype, (32, 32))).window((21, 19), (1, 2))
            text = typed(acc) + ("" if how is None else f"{' fp' if how == 'vector' else ','} {typed(operand)}")
            k.op(
                "tstore",
                [acc],
                [result],
                text,
                reluPreMode=relu_attribute(relu),
                atomicType=enum("atomic_type", "atomic_add" if adds else None),
            )
            result.expect(expected + result.values if adds else expected)
    k.check()


def check_move_out(k, name, space, layout, how):
    accumulators = {sums: filled_accumulator(k, sums, filled=(32, 32)) for sums in ("f32", "i32")}
    for relu, (sums, dtype) in zip(cycle([True, False, False]), fixpipe_pairs(k.arch, space, how)):
        if name == "textract" and k.arch == "a5":
            # A5's extraction does not split fractals of 32 bits for L1, and drops a ReLU alone for UB.
            if space == "mat" and formats.size(dtype) == 4:
                continue
            relu = relu and (space == "mat" or how is not None)
        (acc, values), (operand, apply) = accumulators[sums], quantiser(k, sums, dtype, how)
        values = np.maximum(values, 0) if relu else values
        # Fractals take whole blocks of every row, and an extraction takes whole blocks too.
        height = 32 if layout == "nz" else 21
        width = 19 + -19 % (32 // formats.size(dtype)) if layout == "nz" or name == "textract" else 19
        if name == "tmov":
            dst = k.tile(dtype, (32, 32), (21, 19), layout, space)
            part, values = dst[:height, :width], values[:height]
            text = ", ".join(typed(value) for value in (acc, operand) if value)
        else:
            inserts = name == "tinsert"
            # A column of 8-bit elements has 32 rows at least, so it can only take the whole accumulator.
            rows, row = (64, 32 if layout == "dn" else 16) if inserts else (32, 0) if layout == "dn" else (16, 16)
            dst = k.tile(dtype, (rows, 32), (5, 19), layout, space)
            part = dst[row : row + height, :width] if inserts else dst[:5, :width]
            values = values[:height] if inserts else values[row : row + 5]
            ins = [acc, k.constant(row), k.constant(0)] + [operand] * (how == "scalar" and not inserts)
            text = typed(*ins) + (f" fp {typed(operand)}" if how == "vector" else "")
            text += f" pre_quant {typed(operand)}" if how == "scalar" and inserts else ""
        k.op(name, [acc], [dst], text, reluPreMode=relu_attribute(relu))
        part.expect(apply(values[:, :width]))
    k.check()


@on_both
@pytest.mark.parametrize("name", ["tmov", "textract", "tinsert"])
@each_quantiser
def test_moves_from_the_accumulator_to_l1(k, name, how):
    check_move_out(k, name, "mat", "nz", how)


@on("a5")
@pytest.mark.parametrize("name", ["tmov", "textract", "tinsert"])
@pytest.mark.parametrize("layout", ["nd", "dn", "nz"])
@each_quantiser
def test_moves_from_the_accumulator_to_ub(k, name, layout, how):
    check_move_out(k, name, "vec", layout, how)


@on("a5")
@pytest.mark.parametrize(
    "mode, halves",
    [
        ("dual_mode_split_m", [np.s_[:10], np.s_[10:]]),
        ("dual_mode_split_n", [np.s_[:, :16], np.s_[:, 16:]]),
        ("single_mode_vec0", [np.s_[:], None]),
        ("single_mode_vec1", [None, np.s_[:]]),
    ],
)
def test_an_accumulator_goes_to_the_vector_cores_that_the_mode_names(k, mode, halves):
    k.on("cube")
    acc, values = filled_accumulator(k, "f32", (20, 32))
    shape = values[halves[0] or halves[1]].shape
    k.op("tmov", [acc], [k.tile("f32", (32, 32), shape)], accToVecMode=f"#pto.acc_to_vec_mode<{mode}>")
    k.emit("pto.set_intra_block <PIPE_FIX>, 0\npto.set_intra_block <PIPE_FIX>, 16")
    k.on("vector")
    k.emit("pto.wait_intra_block <PIPE_MTE3>, 0")
    result = k.tensor("f32", (2 * shape[0], shape[1]))
    k.op("tstore", [k.tile("f32", (32, 32), shape)], [result.window(shape, (k.ask("get_subblock_idx", shape[0]), 0))])
    for part, half in zip([result[: shape[0]], result[shape[0] :]], halves):
        part.expect_garbage() if half is None else part.expect(values[half])
    k.check(errors=["uninitialized-read"] * (None in halves))


@on("a5")
def test_one_imaginary_core_cannot_take_both_halves(k):
    acc, _ = filled_accumulator(k, "f32", (32, 32))
    k.op("tmov", [acc], [k.tile("f32", (16, 32))], accToVecMode="#pto.acc_to_vec_mode<dual_mode_split_m>")
    k.check_finding("invalid-ir", "two vector cores")


@on_both
def test_unit_flags_order_a_store_after_its_product(k):
    ones = formats.encode(np.ones((32, 32)), "f16")
    factors = [into_l0(k, "f16", space, (32, 32), (32, 32), ones) for space in ("left", "right")]
    k.fence_each_op()
    acc, result = accumulator(k, "f32", valid=None), k.tensor("f32", (32, 32))
    k.op("tmatmul", factors, [acc], accPhase=enum("acc_phase", "final"))
    k.op("tstore", [acc], [result.window()], stPhase=enum("st_phase", "final"))
    result.expect(32)
    k.check(as_written=True)
    assert k.findings_without(r"\{\w+Phase[^}]*\}") == {"race"}
