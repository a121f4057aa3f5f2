"""These tests call the Python package as a user's tests would call it."""

import gc
import json
import multiprocessing
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ptosim
from support import formats
from support.edits import line_of_op
from support.kernels import ADD, COLS, PAGED_COPY, ROWS, vector_kernel
from support.shell import BENCH_KERNELS, EXAMPLES, ROOT

SHAPE = (ROWS, COLS)
A, B = np.random.default_rng(6).normal(size=(2, *SHAPE)).astype("f4")
BF16_COPY = vector_kernel("t:f32 = tcvt x", "y = tcvt t", x="bf16", y="bf16")
BF16_BITS = (A.view("u4") >> 16).astype("u2")


@pytest.fixture(autouse=True)
def own_cache(shell, cold_cache, monkeypatch):
    monkeypatch.setenv("PTOSIM_CACHE", shell.env["PTOSIM_CACHE"])


def test_arrays_go_in_and_come_back_in_their_shape():
    y = np.zeros(SHAPE, "f4")
    result = ptosim.run(ADD, args=[A, B, y])
    assert result and result.findings == [] and list(result.outputs) == ["y"]
    np.testing.assert_array_equal(result.outputs["y"], A + B, strict=True)
    assert result.outputs["v3"] is result.outputs["y"] and not y.any()


def test_check_gives_the_worst_kernel_of_a_file_and_holds_them_all(tmp_path):
    file = tmp_path / "parts.pto"
    parts = [(EXAMPLES / f"double_buffer{twin}.pto").read_text() for twin in ("", "_broken")]
    file.write_text("// -----\n".join(parts))
    result = ptosim.check(file, raises=False)
    assert [kernel.ok for kernel in result.kernels] == [True, False]
    assert not result and [finding.kind for finding in result.findings] == ["race"]
    first = ptosim.check(file, part=1)
    assert first and first.kernels == [first]


def test_a_trace_or_a_page_never_replaces_an_input_or_a_kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"k.pto": ADD, "other.pto": PAGED_COPY, "chip.json": '{"schema": 1, "name": "mine", "base": "910B2"}'}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = ptosim.run("k.pto", chip="chip.json")
    monkeypatch.chdir(ROOT)
    for name, text in files.items():
        for write in (result.write_trace, result.write_report):
            with pytest.raises(OSError, match="not overwritten"):
                write(tmp_path / name)
        assert (tmp_path / name).read_text() == text


def test_a_flood_of_findings_is_counted():
    loads = "".join(f"%v{i} = pto.load_scalar %x[%far] : !pto.ptr<f32> -> f32\n" for i in range(1200))
    head = 'func.func @k(%x: !pto.ptr<f32>) attributes {note = "向量"} { %far = arith.constant 99 : index '
    result = ptosim.check(head + loads + "return\n}", counts={"x": 8}, raises=False)
    assert (len(result.findings), result.omitted) == (1000, 200)


def test_arguments_by_name_of_each_kind(tmp_path):
    np.save(tmp_path / "a.npy", A)
    np.testing.assert_array_equal(ptosim.run(ADD, {"a": tmp_path / "a.npy", "v2": 2}).outputs["y"], A.ravel() + 2)
    y = ptosim.run(ADD, {"a": "3..4", "b": np.float32(0), "y": None}, counts={"y": 2000}).outputs["y"]
    assert y.size == 2000 and 3 <= y[:1024].min() < y[:1024].max() <= 4


@pytest.mark.parametrize("stored", [np.asfortranarray(A), A.astype(">f4"), np.repeat(A, 2, 1)[:, ::2]])
def test_an_arrays_memory_order_does_not_matter(stored):
    np.testing.assert_array_equal(ptosim.run(ADD, [stored, B]).outputs["y"], (A + B).ravel())


@pytest.mark.parametrize("dtype", ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "f16", "f32"])
def test_each_type_that_numpy_has(dtype):
    name = formats.IN_IR.get(dtype, dtype)
    x = (A * 40).astype("i2").astype(f"{dtype[0]}{formats.size(dtype)}")
    kernel = vector_kernel(x=name, y=name).replace("tstore ins(%y_tile", "tstore ins(%x_tile")
    np.testing.assert_array_equal(ptosim.run(kernel, [x]).outputs["y"], x.ravel(), strict=True)


def test_bf16_as_bits_or_as_floats():
    np.testing.assert_array_equal(
        ptosim.run(BF16_COPY, [BF16_BITS, BF16_BITS * 0]).outputs["y"], BF16_BITS, strict=True
    )
    rounded = formats.rounded(A.astype(float), "bf16").astype("f4")
    np.testing.assert_array_equal(ptosim.run(BF16_COPY, [A]).outputs["y"], rounded.ravel(), strict=True)


def test_bf16_of_ml_dtypes():
    x = BF16_BITS.view(pytest.importorskip("ml_dtypes").bfloat16)
    y = ptosim.run(BF16_COPY, [x, np.zeros_like(x)]).outputs["y"]
    assert y.dtype == x.dtype and (y.view("u2") == BF16_BITS).all()


def test_blocks_and_scalars():
    table = np.array([3, 0, 2, 2, 1, 0], "i4")
    y = ptosim.run(PAGED_COPY, [A, table, None, 3], block_dim=2).outputs["y"]
    np.testing.assert_array_equal(y, A.reshape(4, -1)[table].ravel())


def test_each_rank_has_a_row():
    x = np.arange(3 * 64, dtype="f4").reshape(3, 64)
    result = ptosim.run(EXAMPLES / "ring.pto", {"x": x}, ranks=3)
    np.testing.assert_array_equal(result.outputs["sum"], x + np.roll(x, 1, 0))


def test_cpp_as_a_path_and_as_text():
    path = EXAMPLES / "double_buffer.cpp"
    x = np.tile(A.ravel(), 32)
    for kernel in (path, str(path), path.read_text()):
        np.testing.assert_allclose(ptosim.run(kernel, [None, x]).outputs["v1"], np.exp(x), rtol=1e-6)
    assert ptosim.check(path, defines=["BROKEN"], raises=False).findings[0].kind == "race"


def test_a_baseline_accepts_its_findings(shell, tmp_path):
    broken = EXAMPLES / "double_buffer_broken.pto"
    shell.run("run --json-file base.json", broken)
    for call in (ptosim.check, ptosim.run):
        result = call(broken, baseline=tmp_path / "base.json")
        assert (result.findings, [each.lines for each in result.accepted]) == ([], [[39, 51]])
    with pytest.raises(ValueError, match="missing.json"):
        ptosim.check(broken, baseline=tmp_path / "missing.json")


@pytest.mark.parametrize("limit", ["max_file_size", "max_nesting", "max_ops", "max_buffer_size", "max_blocks"])
def test_each_limit_can_be_set(limit):
    with pytest.raises(ptosim.Error, match="--" + limit.replace("_", "-")):
        ptosim.check(EXAMPLES / "exp.pto", counts={"x": 1024 * 256}, block_dim=2, **{limit: 1})


def test_the_result_is_that_of_the_command_line(shell, tmp_path):
    kernel = EXAMPLES / "matmul.pto"
    report = shell.json("run", kernel, "--trace", tmp_path / "t.json")["kernels"][0]
    result = ptosim.run(kernel)
    gc.collect()
    assert result.report == {**report, "written": []}
    assert (result.cycles, result.time_us) == (report["cycles"], report["time_us"])
    result.write_trace(tmp_path / "own.json")
    assert (
        result.trace == json.loads((tmp_path / "t.json").read_text()) == json.loads((tmp_path / "own.json").read_text())
    )


def test_the_timing_options_and_files_are_those_of_the_command_line(shell, tmp_path):
    kernel = EXAMPLES / "double_buffer.pto"
    options = "--chip 910B4 --l2 warm --l2-bypass x --max-cycles 100 --trace t.vcd --report k.html".split()
    report = shell.json("run", kernel, *options, status=None)["kernels"][0]
    result = ptosim.run(kernel, chip="910B4", l2="warm", l2_bypass=["x"], max_cycles=100)
    assert result.report == {**report, "written": []}
    assert (result.report["chip"], [finding.kind for finding in result.findings]) == ("910B4", ["too-slow"])
    result.write_trace(tmp_path / "own.vcd")
    result.write_report(tmp_path / "own.html")
    assert (tmp_path / "own.vcd").read_text() == (tmp_path / "t.vcd").read_text()
    assert (tmp_path / "own.html").read_text() == (tmp_path / "k.html").read_text()


def test_check_takes_nvvm():
    assert ptosim.check(EXAMPLES / "nvvm/pipeline.mlir", [np.ones(1024, np.float32)], threads=256)
    result = ptosim.check((EXAMPLES / "nvvm/pipeline_broken.mlir").read_text(), threads=256, raises=False)
    assert [finding.kind for finding in result.findings] == ["barrier-overflow"]


def test_run_gives_findings_and_check_raises_them():
    kernel = EXAMPLES / "double_buffer_broken.pto"
    result = ptosim.run(kernel)
    assert not result and [(finding.kind, finding.lines) for finding in result.findings] == [("race", [39, 51])]
    with pytest.raises(AssertionError, match=r"broken.pto:39:7: error: write-after-read race") as failure:
        ptosim.check(kernel)
    assert failure.value.result.findings == result.findings
    assert str(pickle.loads(pickle.dumps(failure.value))) == str(failure.value)


def test_a_deadlock_leaves_no_outputs_and_says_so():
    result = ptosim.run(EXAMPLES / "matmul_broken.pto")
    assert result.cycles is None
    with pytest.raises(KeyError, match="did not reach its end"):
        result.outputs["c"]


def test_the_trap_and_the_printed_text():
    kernel = vector_kernel("y = tlog x", "pto.tprint ins(%x_tile : !pto.tile_buf<vec, 16x64xf32>)", x="f32", y="f32")
    assert "-2.0000" in ptosim.run(kernel, [-2]).printed
    assert ptosim.run(kernel, [-2], trap_nan=True).findings[0].lines == [line_of_op(kernel, "tlog")]


def test_golden_writes_a_case_that_run_takes(tmp_path):
    (tmp_path / "k.pto").write_text(ADD)
    ptosim.golden(tmp_path / "k.pto", tmp_path / "g", [A, B])
    assert (tmp_path / "g/golden_v3.bin").read_bytes() == (A + B).tobytes()
    assert ptosim.run(tmp_path / "g/case.json").ok
    assert ptosim.run(tmp_path / "g/case.json", {"a": B}).status == "mismatch"
    with pytest.raises(ptosim.InputError, match="exists"):
        ptosim.golden(tmp_path / "k.pto", tmp_path / "g")
    with pytest.raises(ptosim.CheckFailed):
        ptosim.golden(EXAMPLES / "matmul_broken.pto", tmp_path / "none")


@pytest.mark.parametrize(
    "kernel, args, options, error, words",
    [
        (ADD.replace("tadd", "tnone"), None, {}, ptosim.KernelError, rf"<string>:{line_of_op(ADD, 'tadd')}:1: .*tnone"),
        ("#include <none.h>\n", None, {}, ptosim.KernelError, "none.h"),
        ("none.pto", None, {}, ptosim.InputError, "none.pto"),
        (ADD, [A.astype("i4")], {}, ptosim.InputError, "i32"),
        (ADD, [A, A, A, A], {}, ptosim.InputError, "v4"),
        (ADD, {"z": A}, {}, ptosim.InputError, "z"),
        (PAGED_COPY, {"tiles": A}, {}, ptosim.InputError, "tiles|v4"),
        (ADD, [A.astype(complex)], {}, TypeError, "complex"),
        (ADD, A, {}, TypeError, "expected a list"),
        (ADD, None, {"blocks": 2}, TypeError, "no option blocks"),
        (ADD, None, {"block_dim": 0}, ValueError, "block_dim"),
        (ADD, None, {"arch": "a9"}, ValueError, "a9"),
        (ADD, None, {"seed": -1}, ValueError, "seed"),
        (ADD, None, {"seed": 2**70}, ValueError, "seed"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_bad_call_raises_its_cause(kernel, args, options, error, words):
    with pytest.raises(error, match=words):
        ptosim.run(kernel, args, **options)


def test_an_array_that_is_too_short_is_a_finding():
    assert [finding.kind for finding in ptosim.run(ADD, [A[:3]]).findings][0] == "out-of-bounds"


def resident_bytes():
    with open("/proc/self/statm") as numbers:
        return int(numbers.read().split()[1]) * os.sysconf("SC_PAGESIZE")


def call_of_every_fate(i):
    assert not ptosim.run(EXAMPLES / "matmul_broken.pto", data=False)
    with pytest.raises(ptosim.KernelError):
        ptosim.run("func.func @k( {\n")
    result = ptosim.run(ADD, [A, i])
    np.testing.assert_array_equal(result.outputs["y"], A.ravel() + np.float32(i))
    return result.cycles


def test_many_calls_agree_and_keep_no_memory():
    cycles = {call_of_every_fate(i) for i in range(50)}
    before = resident_bytes()
    assert {call_of_every_fate(i) for i in range(500)} == cycles and len(cycles) == 1
    assert resident_bytes() - before < 8 << 20


def exponential(value):
    return float(ptosim.run(EXAMPLES / "double_buffer.cpp", [None, value]).outputs["v1"][0])


def test_threads_and_processes():
    values = [0, 1, 2, 3]
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(call_of_every_fate, range(60)))) == 1
        assert list(pool.map(exponential, values)) == pytest.approx(np.exp(values))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(exponential, values) == pytest.approx(np.exp(values))


@pytest.mark.parametrize(
    "crash, kind", [("*(volatile int*)8 = 1", "out-of-bounds"), ("abort()", "trap"), ("exit(3)", "trap")]
)
def test_a_cpp_kernel_that_crashes_is_a_finding_and_python_goes_on(crash, kind):
    text = f"#include <pto/pto-inst.hpp>\n#include <cstdlib>\n__global__ AICORE void k() {{ {crash}; }}\n"
    assert [(finding.kind, finding.lines) for finding in ptosim.run(text).findings] == [(kind, [3])]
    assert exponential(0) == 1


def test_the_package_carries_the_command_line(shell):
    done = shell.start(sys.executable, "-m", "ptosim", "check", EXAMPLES / "matmul_broken.pto")
    assert (done.returncode, done.stderr) == (1, "") and "[deadlock]" in done.stdout


def test_ctrl_c_stops_a_long_run(shell):
    script = f"""
import os, signal, threading, ptosim
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    ptosim.check("{BENCH_KERNELS}/tiny.pto", args={{"size": 2 * 10**9}}, max_instructions=41 * 10**8)
except KeyboardInterrupt:
    print(ptosim.check("{EXAMPLES}/matmul.pto").status)
"""
    assert shell.start(sys.executable, "-c", script, timeout=100).stdout == "ok\n"
