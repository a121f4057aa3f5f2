"""These tests run golden.py in a folder of the shape that PTOAS's generator writes."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from support.reports import messages
from support.shell import PTOSIM, ROOT

KERNEL = """#include <pto/pto-inst.hpp>
using namespace pto;
extern "C" __global__ AICORE void scale(__gm__ float* v1, float v2, __gm__ float* v3, int64_t v4) {
  using Row = GlobalTensor<float, Shape<1, 1, 1, 1, 64>, Stride<64, 64, 64, 64, 1>>;
  Tile<TileType::Vec, float, 1, 64> tile;
  TASSIGN(tile, 0);
  Row from(v1 + (v4 + get_block_idx()) * 64), to(v3 + get_block_idx() * 64);
  TLOAD(tile, from);
  pipe_barrier(PIPE_ALL);
  TMULS(tile, tile, v2);
  pipe_barrier(PIPE_ALL);
  TSTORE(to, tile);
}
"""
MAIN = """void LaunchScale(float *v1, float v2, float *v3, int64_t v4, void *stream);
int main() {
  // size_t elemCount_v1 = 1;
  size_t elemCount_v1 = 512;
  size_t elemCount_v3 = 200; /* LaunchOther(v9, stream); */
  float v2 = -2.5f;
  int64_t v4 = 3;
  LaunchScale(v1Device, v2, v3Device, v4, stream);
}
"""
FILES = {
    "scale_kernel.cpp": KERNEL,
    "main.cpp": MAIN,
    "launch.cpp": "void LaunchScale() { scale<<<2, nullptr, stream>>>(v1, v2, v3, v4); }\n",
    "CMakeLists.txt": "target_compile_options(scale_kernel PRIVATE --cce-aicore-arch=dav-c310 -DREGISTER_BASE)\n",
    "outputs.txt": "v3\n",
}
SAVES = [
    str.encode,
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode(),
]


def golden_py(shell, status=0, save=str.encode, **changes):
    (shell / "a test").mkdir(exist_ok=True)
    for name, text in FILES.items():
        (shell / "a test" / name).write_bytes(save(changes.get(name.split(".")[0], text)))
    shutil.copy(ROOT / "frontends/harness/golden.py", shell / "a test")
    done = shell.start(sys.executable, "a test/golden.py", "--json")
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)["kernels"][0]


@pytest.mark.parametrize("save", SAVES)
def test_sizes_scalars_blocks_and_architecture_come_from_the_harness(shell, save):
    assert golden_py(shell, save=save)["arch"] == "a5"
    x, before, golden = (shell.read(f"a test/{name}.bin") for name in ("v1", "v3", "golden_v3"))
    assert (x.size, before.size) == (512, 200)
    np.testing.assert_array_equal(golden, np.concatenate([(x[192:320] * -2.5).astype("f4"), before[128:]]))


def test_an_a3_harness_may_declare_the_types_that_its_compiler_lacks(shell):
    names = ["hifloat8_t", "float8_e4m3_t", "float8_e5m2_t", "float8_e8m0_t", "float4_e1m2x2_t", "float4_e2m1x2_t"]
    kernel = "".join(f"struct {name} {{ char byte; }};\n" for name in names) + KERNEL
    flags = FILES["CMakeLists.txt"].replace("REGISTER", "MEMORY")
    assert golden_py(shell, scale_kernel=kernel, CMakeLists=flags)["arch"] == "a3"


def test_a_second_call_restores_what_the_board_overwrote(shell):
    golden_py(shell)
    first = shell.files("a test")
    shell.ptosim("run 'a test/case.json' --out board")
    (shell / "board/v3.bin").replace(shell / "a test/v3.bin")
    shell.ptosim("compare 'a test' 'a test'")
    (shell / "a test/golden_v3.bin").unlink()
    golden_py(shell)
    assert shell.files("a test") == first


@pytest.mark.parametrize("save", SAVES)
def test_a_count_that_is_too_small_is_named_at_its_line(shell, save):
    report = golden_py(shell, 1, save, main=MAIN.replace("= 512", "= 300"))
    assert "the harness gives v1 300 elements, and the kernel needs 320" in messages(report)[-1]
    assert report["findings"][-1]["locations"][0]["line"] == 4
    assert not list((shell / "a test").glob("*.bin"))


def test_a_short_count_is_named_even_if_a_zero_divisor_comes_first(shell):
    kernel = """__global__ AICORE void scale(__gm__ int* v1, float v2, __gm__ int* v3, int64_t v4) {
  for (int i = 0; i < 400; ++i) {
    int quotient = 100 / v1[i];
    v3[i] = quotient;
    v3[i] += quotient;
  }
}"""
    report = golden_py(shell, 2, scale_kernel=kernel, launch="scale<<<1, nullptr, stream>>>();")
    assert "the harness gives v3 200 elements, and the kernel needs 400" in messages(report)[-1]


def test_a_wrong_guess_of_the_outputs_is_reported(shell):
    report = golden_py(shell, outputs="v1\n")
    assert messages(report) == ["v1 is never written with these arguments"]
    assert any("writes v3, which the harness does not list" in note for note in report["notes"])
    assert (shell / "a test/golden_v1.bin").read_bytes() == (shell / "a test/v1.bin").read_bytes()


@pytest.mark.parametrize(
    "changes, words",
    [
        ({"main": "int main() {}"}, "found no call of a Launch function"),
        ({"main": MAIN.replace("= 512", "= rows * 64")}, "expected a whole number"),
        ({"main": MAIN.replace("int64_t v4 = 3;", "")}, "found no line that gives v4"),
        ({"main": MAIN[: MAIN.index("v4, stream")]}, "no closing bracket"),
        ({"launch": ""}, "found no launch"),
        ({"outputs": "v2"}, "not one of the buffers"),
    ],
)
def test_a_harness_of_another_shape_is_refused(shell, changes, words):
    assert words in messages(golden_py(shell, 2, **changes), "invalid-input")[0]


def test_the_script_is_installed_beside_the_program():
    assert Path(PTOSIM).parents[1].joinpath("share/ptosim/golden.py").read_bytes() == (
        ROOT / "frontends/harness/golden.py"
    ).read_bytes()
