"""These tests compare times on the round chip with those worked out by hand from the rules of docs/timing.md."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("examples", "round_chip")


def tile(shape, valid=""):
    layout = ", blayout=col_major" if "x1x" in shape else ""
    return f"!pto.tile_buf<vec, {shape}{valid and ', valid=' + valid}{layout}>"


def run(shell, lines, parameters="", options="", status=0):
    (shell / "k.pto").write_text("\n".join([f"func.func @k({parameters}) {{", *lines, "return", "}"]))
    shell.text(f"run k.pto --no-data --chip round.json --trace t.json {options}", status)
    events = json.loads((shell / "t.json").read_text())["traceEvents"]
    return [event["args"] for event in events if event.get("cat") == "op"][-1]


def duration(args):
    return args["end_cycle"] - args["start_cycle"]


def alone(shell, lines):
    """Nothing writes the op's sources, which is a finding, and costs no time."""
    return duration(run(shell, lines, status=1))


def vector_op(shell, op, *types, gap=0x8000):
    """The last type is the result's."""
    lines = []
    for i, kind in enumerate(types):
        lines += [f"%at{i} = arith.constant {i * gap} : i64", f"%t{i} = pto.alloc_tile addr = %at{i} : {kind}"]
    *sources, result = (f"%t{i}" for i in range(len(types)))
    lines.append(f"pto.{op} ins({', '.join(sources)} : {', '.join(types[:-1])}) outs({result} : {types[-1]})")
    return alone(shell, lines)


@pytest.mark.parametrize(
    "op, operands, kind, cycles",
    [
        ("tabs", 2, tile("16x256xf32"), 20 + 64),
        ("tabs", 2, tile("16x256xf16"), 20 + 32),
        ("tabs", 2, tile("1x64xf32"), 20 + 3),  # The least that an instruction takes.
        ("tabs", 2, tile("1x8xf32"), 20 + 3),  # A mask slows only an op of two sources.
        ("texp", 2, tile("16x256xf32"), 40 + 2 * 64),
        ("texp", 2, tile("16x256xf16"), 40 + 4 * 32),
        ("tadd", 3, tile("16x256xf32"), 30 + 2 * 64),
        ("tadd", 3, tile("16x256xf32", "8x256"), 30 + 2 * 32),
        ("tadd", 3, tile("16x256xf32", "16x128"), 30 + 2 * 32),
        ("tadd", 3, tile("16x256xf32", "16x72"), 30 + 2 * 32 + 16),  # The second repeat of each row is masked.
        ("tadd", 3, tile("64x8xf32"), 30 + 2 * 64 + 16),  # Each narrow row takes a repeat.
    ],
)
def test_a_vector_op_costs_its_repeats(shell, op, operands, kind, cycles):
    assert vector_op(shell, op, *[kind] * operands) == cycles


def test_two_sources_in_other_groups_of_banks_are_read_at_once(shell):
    assert vector_op(shell, "tadd", *[tile("16x256xf32")] * 3, gap=0x8100) == 30 + 64


def test_a_row_broadcast_spreads_the_column_and_then_runs_at_full_speed(shell):
    wide = tile("32x128xf32")
    assert vector_op(shell, "trowexpandsub", wide, tile("32x1xf32"), wide) == (4 + 20) + (64 + 30)


def test_a_row_reduction_is_a_chain_of_instructions(shell):
    # The second repeat of each row is folded into the first, and then each row is reduced.
    wide = tile("16x128xf32")
    assert vector_op(shell, "trowmax", wide, wide, tile("16x1xf32")) == (2 * 16 + 30) + (7 * 16 + 50)


def load(shell, rows, cols, pitch, kind, options="--l2 warm", first=0):
    part = f"!pto.partition_tensor_view<{rows}x{cols}xf16>"
    numbers = dict(zero=0, one=1, rows=rows, cols=cols, pitch=pitch, first=first)
    lines = [
        *(f"%{name} = arith.constant {value} : index" for name, value in numbers.items()),
        "%v = pto.make_tensor_view %x, shape = [%rows, %pitch], strides = [%pitch, %one] : !pto.tensor_view<?x?xf16>",
        "%p = pto.partition_view %v, offsets = [%zero, %first], sizes = [%rows, %cols] : "
        f"!pto.tensor_view<?x?xf16> -> {part}",
        f"%t = pto.alloc_tile : {kind}",
        f"pto.tload ins(%p : {part}) outs(%t : {kind})",
    ]
    return run(shell, lines, "%x: !pto.ptr<f16>", options)


def test_a_load_costs_its_bytes_or_its_bursts(shell):
    dense = load(shell, 256, 16, 16, tile("256x16xf16"))
    assert (dense["bytes"], dense["bursts"], duration(dense)) == (8192, 1, 200 + 8192 // 128)
    strided = load(shell, 256, 16, 256, tile("256x16xf16"))
    assert (strided["bytes"], strided["bursts"], duration(strided)) == (8192, 256, 200 + 256 * 2)


def test_rows_that_straddle_a_line_cost_one_more(shell):
    assert duration(load(shell, 16, 256, 512, tile("16x256xf16"))) == 200 + 16 * 512 // 128
    assert duration(load(shell, 16, 256, 512, tile("16x256xf16"), first=16)) == 200 + 16 * 1024 // 128


def test_a_load_into_fractals_runs_at_the_converting_rate(shell):
    fractals = "!pto.tile_buf<mat, 64x256xf16, blayout=col_major, slayout=row_major>"
    assert duration(load(shell, 64, 256, 256, fractals)) == 200 + 32768 // 128
    assert duration(load(shell, 64, 256, 256, "!pto.tile_buf<mat, 64x256xf16>")) == 200 + 32768 // 256


@pytest.mark.parametrize("options", ["", "--l2 cold", "--l2 warm --l2-bypass x"])
def test_a_load_from_hbm_is_slower_and_later(shell, options):
    missed = load(shell, 64, 256, 256, tile("64x256xf16"), options)
    assert (missed["hbm_bytes"], duration(missed)) == (32768, 200 + 100 + 32768 // 64)


def test_only_a_buffer_can_bypass_l2(shell):
    assert "nothing" in shell.text("run double_buffer.pto --l2-bypass nothing", status=2)


@pytest.mark.parametrize(
    "m, k, n, dtype, sums, cycles",
    [
        (128, 64, 128, "f16", "f32", 8 * 4 * 8),  # A fractal of 16x16x16 in each cycle.
        (128, 64, 128, "i8", "i32", 8 * 2 * 8),
        (128, 64, 128, "f32", "f32", 4 * 8 * 4 * 8),
        (17, 64, 128, "f16", "f32", 2 * 4 * 8),
    ],
)
def test_a_product_costs_its_whole_fractals(shell, m, k, n, dtype, sums, cycles):
    left = f"!pto.tile_buf<left, 128x{k}x{dtype}, valid={m}x{k}, slayout=row_major>"
    right = f"!pto.tile_buf<right, {k}x{n}x{dtype}, slayout=col_major>"
    acc = f"!pto.tile_buf<acc, 128x{n}x{sums}, valid={m}x{n}, blayout=col_major, slayout=row_major, fractal=1024>"
    lines = [f"%{name} = pto.alloc_tile : {kind}" for name, kind in zip("abc", (left, right, acc))]
    assert alone(shell, [*lines, f"pto.tmatmul ins(%a, %b : {left}, {right}) outs(%c : {acc})"]) == cycles + 22
