"""These tests run whole kernels on each of the host's vector paths. The C++ tests here take the loops one by one."""

import os
import platform
from pathlib import Path

import numpy as np
import pytest

from support.kernels import vector_kernel

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels")

FLAGS = set(Path("/proc/cpuinfo").read_text().split()) if platform.machine() == "x86_64" else set()
NEEDS = {"baseline": set(), "avx2": {"avx2", "fma"}, "avx512": {"avx512f", "avx512vl", "avx512dq", "avx512bw"}}
PATHS = [path for path, flags in NEEDS.items() if flags <= FLAGS]
CHAIN = vector_kernel(
    "e:f16 = texp x", "f:f32 = tcvt e", "g:f32 = tlog f", "h:f32 = trsqrt f", "i:f32 = tdiv g h", "y = tcvt i",
    x="f16", y="bf16",
)
LAUNCHES = ["chain.pto", "softmax.pto --arg size=64", "gemm.pto --arg size=128", "add.pto --arg size=3"]


@pytest.mark.parametrize("launch", LAUNCHES)
def test_every_path_writes_the_same_goldens(shell, launch):
    (shell / "chain.pto").write_text(CHAIN)
    folders = []
    for path in PATHS:
        shell.env["PTOSIM_SIMD"] = path
        shell.ptosim(f"golden {launch} --out {path}")
        folders.append(shell.files(path))
    assert any(name.startswith("golden_") for name in folders[0])
    assert all(folder == folders[0] for folder in folders)


@pytest.mark.parametrize("path", PATHS)
def test_the_workloads_compute_what_they_say(shell, path):
    shell.env["PTOSIM_SIMD"] = path
    a, b = np.random.default_rng(1).normal(size=(2, 256, 256)).astype("f2")
    for name, values, dtype in (("a", a, "f16"), ("b", b, "f16"), ("x", a, "f32"), ("y", b, "f32")):
        shell.write(f"{name}.bin", values, dtype)
    a, b = a.astype("f4"), b.astype("f4")

    shell.ptosim("run gemm.pto --arg size=256 --arg a=@a.bin --arg b=@b.bin --out gemm")
    sums = np.zeros((256, 256), "f4")
    for k in range(256):
        sums += np.outer(a[:, k], b[k])
    assert np.array_equal(shell.read("gemm/v3.bin"), sums.ravel())

    shell.ptosim("run add.pto --arg size=4 --block-dim 2 --arg x=@x.bin --arg y=@y.bin --out add")
    assert np.array_equal(shell.read("add/v3.bin"), (a + b).ravel())

    shell.ptosim("run softmax.pto --arg size=64 --arg x=@x.bin --out softmax")
    powers = np.exp(a.reshape(64, 1024).astype("f8"))
    assert np.allclose(shell.read("softmax/v2.bin"), (powers / powers.sum(1, keepdims=True)).ravel(), 2e-6, 0)


def test_a_path_that_the_processor_lacks_is_refused(shell):
    shell.env["PTOSIM_SIMD"] = "sve"
    assert f"PTOSIM_SIMD is sve, but this processor runs only {', '.join(PATHS)}\n" in shell.text("run matmul.pto", 2)


def test_the_paths_share_no_code(shell):
    """Of a function that two define, the linker would keep one, and the tests above would compare it with itself."""
    objects = os.environ["PTOSIM_LOOP_OBJECTS"].split(":")
    tables = [shell.start("nm", "--extern-only", "--defined-only", "-C", path).stdout.splitlines() for path in objects]
    tables = [[line.split()[-1] for line in lines if "DW.ref" not in line and "asan" not in line] for lines in tables]
    names = ["Baseline", "Avx2", "Avx512"] if platform.machine() == "x86_64" else ["Baseline"]
    assert tables == [[f"ptosim::isa::simd::k{name}Loops"] for name in names]
