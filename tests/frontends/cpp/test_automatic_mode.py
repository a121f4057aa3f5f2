"""In pto-isa's automatic mode, the compiler places the tiles and inserts the flags. ptosim stands in for it."""

import numpy as np
import pytest

from support.cpp import PRELUDE, RAMP, run_cpp
from support.shell import IS_SANITIZED

KERNEL = """__global__ AICORE void k(__gm__ float* out, __gm__ float* in) {
  Vec<float, 2, 8> rows, squares, sums;
  TEXPANDS(sums, 0.f); ASSIGN;
  for (int i = 0; i < 4; ++i) {
    Matrix<float, 2, 8> from(in + 16 * i);
    TLOAD(rows, from); TMUL(squares, rows, rows); TADD(sums, sums, squares);
  }
  Matrix<float, 2, 8> to(out); TSTORE(to, sums);
}
"""
SUMS = (RAMP**2).reshape(4, 16).sum(0)
HOST = """#include <acl/acl.h>
#include <cstdio>
int main() {
  float values[64], *in, *out;
  for (int i = 0; i < 64; ++i) values[i] = i;
  aclInit(nullptr); aclrtSetDevice(0);
  aclrtMalloc((void**)&in, 256, ACL_MEM_MALLOC_HUGE_FIRST); aclrtMalloc((void**)&out, 64, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(in, 256, values, 256, ACL_MEMCPY_HOST_TO_DEVICE);
  k<<<1, nullptr, nullptr>>>(out, in);
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(values, 64, out, 64, ACL_MEMCPY_DEVICE_TO_HOST);
  for (int i = 0; i < 16; ++i) std::printf("%g ", values[i]);
}
"""


def run(shell, *options, assign="", command="run"):
    source = KERNEL.replace("ASSIGN", assign)
    return run_cpp(shell, source, *options, command=command, out=np.zeros(16, np.float32), values=RAMP)


@pytest.mark.parametrize("option", ["--sync=auto", "-D__PTO_AUTO__"])
def test_tiles_get_addresses_and_pipes_an_order(shell, option):
    np.testing.assert_array_equal(run(shell, option, "--schedule=lazy")["out"], SUMS)
    assert run(shell, option, command="check").findings == []


def test_addresses_in_the_source_are_ignored(shell):
    result = run(shell, "-D__PTO_AUTO__", assign="TASSIGN(rows, 0); TASSIGN(sums, 0)")
    np.testing.assert_array_equal(result["out"], SUMS)


def test_otherwise_the_message_names_the_option(shell):
    result = run(shell)
    assert result.status == 2 and result.findings == [("invalid-ir", [3])] and "--sync auto" in result.message


@pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library")
@pytest.mark.parametrize("flags, options", [("--cce-pto-enable --cce-pto-auto-enable", ""), ("", "--sync auto")])
def test_a_host_program(shell, flags, options):
    shell.save("k.cpp", PRELUDE + KERNEL.replace("ASSIGN", "") + HOST)
    shell.run(f"c++ k.cpp -o program {flags}", status=0)
    done = shell.start("./program", env={"PTOSIM_OPTIONS": options})
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.float32(done.stdout.split()), SUMS)
