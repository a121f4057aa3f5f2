"""These tests check that ptosim refuses the forms that ptoas's verifier refuses, or that the library cannot run.

Each form differs from a valid one in one way.
"""

import pytest

from support.kernel_builder import enum, typed
from support.op_table import on, on_both


def t(dtype="f32", shape=(8, 64), valid=None, layout="nd", space="vec", **fields):
    return lambda k: k.tile(dtype, shape, valid, layout, space, **fields)


def number(value, dtype="index"):
    return lambda k: k.constant(value, dtype)


def view(dtype, shape):
    return lambda k: k.tensor(dtype, shape).window()


def acc(shape=(32, 32), valid=None, layout="nz"):
    return t("f32", shape, valid, layout, "acc", fractal=1024)


def cube(space, layout, shape=(32, 32), dtype="f16", valid=None, **fields):
    return t(dtype, shape, valid, layout, space, **fields)


def mx(left_scale):
    left, right = cube("left", "nz", (32, 64), "f8E5M2"), cube("right", "zn", (64, 32), "f8E5M2")
    return [left, left_scale, right, cube("scaling", "nn", (2, 32), "f8E8M0", fractal=32)]


ZERO, ONE, COLUMN, MASK = number(0), number(1, "f32"), t(shape=(8, 1), layout="dn"), t("u8", (8, 32))
# The op, its ins, its outs, and a part of the message.
ON_BOTH = [
    ("tadd", [t(), t(space="mat")], [t()], "src1 must be in vec"),
    ("tadd", [t(), t("f16")], [t()], "src1 is f16"),
    ("tadd", [COLUMN, COLUMN], [COLUMN], "blayout=row_major"),
    ("tadd", [t(shape=(16, 16)), t(shape=(16, 16), layout="zz")], [t(shape=(16, 16))], "src1 must have"),
    ("tmul", [t("i8"), t("i8")], [t("i8")], "element type i8"),
    ("tmuls", [t(valid=(5, 64), layout="dn"), ONE], [t(valid=(5, 64), layout="dn")], "blayout=row_major"),
    ("tmuls", [COLUMN, ONE], [t(valid=(8, 1))], "blayout=row_major"),
    ("taxpy", [t(), ONE], [t("f16")], "src is f32"),
    ("tsort32", [t(), t("u32", layout="dn")], [t(shape=(8, 128))], "idx must have"),
    ("tscatter", [t(), t("i32", layout="dn")], [t()], "indices must have"),
    ("tgather", [t(), t("i16"), t("i16")], [t()], "indices is i16"),
    ("tprint", [t(space="mat")], [], "needs a tmp"),
    ("tinsert", [t(valid=(5, 41)), number(4), ZERO], [t()], "row is 4"),
    ("textract", [cube("mat", "nz"), ZERO, ZERO], [cube("right", "nz")], "dst must have"),
    ("textract", [cube("mat", "dn"), ZERO, ZERO], [cube("right", "zn")], "src must have"),
    ("textract", [acc(layout="zz"), ZERO, ZERO], [cube("mat", "nz")], "src must have"),
    ("tgemv", [cube("left", "nz", valid=(1, 32)), cube("right", "zn")], [acc(valid=(1, 16))], "32 valid columns"),
]
ON_A3 = [
    ("tadd", [t("bf16"), t("bf16")], [t("bf16")], "element type bf16"),
    ("texpands", [ONE], [COLUMN], "blayout=row_major"),
    ("tpow", [t(valid=(2, 64)), t(valid=(2, 64)), t(shape=(2, 64))], [t(valid=(2, 64))], "tmp has 512 bytes"),
    ("tsels", [MASK, t(), t(shape=(1, 32)), ONE], [t()], "at least 256"),
    ("tsort32", [t(), t("u32"), t(shape=(1, 64))], [t(shape=(8, 128))], "tmp has 256 bytes"),
    ("ttrans", [t(shape=(16, 64)), t(shape=(1, 64))], [t(shape=(64, 16))], "tmp has 256 bytes"),
    ("tcvt", [t(valid=(8, 41)), t(shape=(7, 64))], [t("i16", valid=(8, 41))], "at least 1984"),
    ("tcvt", [t("f16"), t(shape=(1, 32))], [t("i8")], "at least 256"),
    ("trowargmax", [t(), t(shape=(4, 64))], [t("u32", (8, 1), layout="dn")], "tmp has 4 valid rows"),
    ("trowexpandmul", [t(), COLUMN, t(shape=(1, 32))], [t()], "at least 256"),
    ("tinsert", [acc(), ZERO, ZERO], [cube("mat", "nz", fractal=1024)], "fractal=512"),
]
ON_A5 = [
    ("tpow", [t("bf16"), t("bf16")], [t("bf16")], "high_precision"),
    ("tconcat", [COLUMN, COLUMN], [t()], "blayout=row_major"),
    ("tstore", [t(shape=(16, 16), layout="zn")], [view("f32", (16, 16))], "src must have"),
    ("thistogram", [t("u16"), t("u8", (32, 1), (8, 1), "dn")], [t("u32", (8, 256), (8, 100))], "at least 256"),
    ("tmatmul", [cube("left", "nz"), cube("right", "nz")], [acc()], "rhs must have"),
    ("tmatmul", [cube("left", "nz"), cube("right", "zn")], [acc(layout="zz")], "dst must have"),
    ("tmatmul.mx", mx(cube("scaling", "zz", (32, 4), "f8E8M0", (32, 2), fractal=32)), [acc()], "has 4 columns"),
    ("tmatmul.mx", mx(cube("scaling", "nn", (32, 2), "f8E8M0", fractal=32)), [acc()], "lhs_scale must have"),
]


def refusal_test(archs, rows):
    @archs
    @pytest.mark.parametrize("name, ins, outs, message", rows, ids=[f"{row[0]}{i}" for i, row in enumerate(rows)])
    def test(k, name, ins, outs, message):
        with k.unchecked_tiles():
            k.op(name, [make(k) for make in ins], [make(k) for make in outs])
        k.check_finding("invalid-ir", message)

    return test


test_refused_on_both = refusal_test(on_both, ON_BOTH)
test_refused_on_a3 = refusal_test(on("a3"), ON_A3)
test_refused_on_a5 = refusal_test(on("a5"), ON_A5)


@on("a3")
def test_a_tmp_that_only_the_run_shows_to_be_too_small(k):
    full, column = (
        k.dynamic_tile("f32", shape, valid, layout)
        for shape, valid, layout in [((16, 64), (9, 64), "nd"), ((16, 1), (9, 1), "dn")]
    )
    k.op("trowexpandadd", [full, column, k.tile("f32", (1, 64))], [full])
    k.check_finding("invalid-ir", "at least 512")


@on_both
def test_an_attribute_of_another_form(k):
    k.op(
        "tgather",
        [k.tile("f32", (8, 64)), k.tile("i32", (8, 64)), k.tile("i32", (8, 64))],
        [k.tile("f32", (8, 64))],
        cmpMode=enum("cmp", "gt"),
    )
    k.check_finding("invalid-ir", "cmpMode belongs to a form with other operands")


@on_both
def test_a_window_that_leaves_a_static_view(k):
    k.tensor("f32", (8, 64)).window((8, 32), (0, 33))
    k.check_finding("invalid-ir", "32 elements from index 33 leave dimension 1")


@on_both
def test_the_scalar_pipe_sets_no_named_flag_of_another_core(k):
    k.emit("pto.set_intra_block <PIPE_S>, 0")
    k.check_finding("invalid-ir", "PIPE_S cannot signal")


@on_both
@pytest.mark.parametrize(
    "split, valid, message", [(1, (21, 32), "even number of valid rows"), (4, (21, 32), "odd number of valid columns")]
)
def test_a_split_that_would_lose_a_row_or_a_column(k, split, valid, message):
    k.on("cube")
    places = f"{typed(k.tensor('f32', (8192,)))}, {typed(k.constant(0, 'i32'))}"
    fifo = k.define(
        f"pto.initialize_l2g2l_pipe {{dir_mask = 1, slot_size = 4096, slot_num = 8}} ({places}) -> !pto.pipe",
        "!pto.pipe",
    )
    k.emit(f"pto.tpush({typed(acc(valid=valid)(k), fifo)}) {{split = {split}}}")
    k.check_finding("invalid-ir", message)


@on_both
def test_a_view_that_is_larger_than_its_slot(k):
    k.on("cube")
    entry = k.tensor("f32", (32, 32)).view()
    k.emit(f"pto.aic_initialize_pipe {{dir_mask = 1, slot_size = 2048}} (gm_slot_tensor = {typed(entry)})")
    k.check_finding("invalid-ir", "its view has 4096 bytes")
