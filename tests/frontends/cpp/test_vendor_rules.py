"""These tests check the vendor's rules where C++ has forms of its own, or where ptosim sees less than it does of IR."""

import numpy as np
import pytest

from support.cpp import PRELUDE, run_cpp

SYNC = "#define SYNC(a, b) set_flag(PIPE_##a, PIPE_##b, EVENT_ID1), wait_flag(PIPE_##a, PIPE_##b, EVENT_ID1)\n"


def check(shell, source, *options):
    """Each finding as its severity, its kind and its lines."""
    result = run_cpp(shell, source, *options, command="check", prelude=SYNC + PRELUDE)
    severities = [each["severity"] for each in result.report["findings"]]
    return [(severity, *finding) for severity, finding in zip(severities, result.findings)]


def test_a_raw_copy_after_a_load_needs_a_barrier(shell):
    source = """__global__ AICORE void k(__gm__ float* in, int is_ordered) {
      Vec<float, 8, 8> tile; TASSIGN(tile, 0); Matrix<float, 8, 8> view(in);
      TLOAD(tile, view);
      if (is_ordered) pipe_barrier(PIPE_MTE2);
      copy_gm_to_ubuf((__ubuf__ void*)32, in, 0, 1, 1, 0, 0);
    }"""
    assert check(shell, source, "--arg=is_ordered=0") == [("error", "race", [5, 3])]
    assert check(shell, source, "--arg=is_ordered=1") == []


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_the_threshold_for_matmuls_rounds_down(shell, arch):
    source = """template <int R, int C>
    using Mat = Tile<TileType::Mat, half, R, C, BLayout::ColMajor, R, C, SLayout::RowMajor>;
    __global__ AICORE void k(int m, int n) {
      Mat<48, 16> a_in_l1; Mat<16, 160> b_in_l1; TASSIGN(a_in_l1, 0); TASSIGN(b_in_l1, 8192);
      TileLeft<half, 48, 16, DYNAMIC, 16> a(m); TileRight<half, 16, 160, 16, DYNAMIC> b(n);
      TileAcc<float, 48, 160, DYNAMIC, DYNAMIC> c(m, n); TASSIGN(a, 0); TASSIGN(b, 0); TASSIGN(c, 0);
      TEXPANDS(a_in_l1, half(1)); TEXPANDS(b_in_l1, half(1)); pipe_barrier(PIPE_ALL);
      TMOV(a, a_in_l1); TMOV(b, b_in_l1); pipe_barrier(PIPE_ALL);
      for (int i = 0; i < 2; ++i) TMATMUL(c, a, b);
    }"""
    # A3's library issues a matmul of one row as one of 16.
    for m, n, is_small in [(32, 80, False), (32, 79, True), (47, 64, True), (15, 160, True), (1, 160, arch == "a5")]:
        findings = check(shell, source, f"--arch={arch}", f"--arg=m={m}", f"--arg=n={n}")
        assert findings == [("warning", "race", [9, 9])] * is_small, (m, n)


def test_a_chain_of_long_vector_ops_may_overwrite_its_first_source(shell):
    source = """__global__ AICORE void k(__gm__ float* data, int rows) {
      Tile<TileType::Vec, float, 16, 64, BLayout::RowMajor, DYNAMIC, 64> x(rows), y(rows);
      TASSIGN(x, 0); TASSIGN(y, 4096); TEXPANDS(x, 1.f); pipe_barrier(PIPE_V);
      TEXP(y, x);
      TADD(x, y, y);
    }"""
    assert check(shell, source, "--arg=rows=16") == []
    assert check(shell, source, "--arg=rows=15") == [("error", "race", [5, 4])]


def test_a_scalar_read_is_over_at_the_next_op_but_a_write_is_not(shell):
    source = """__global__ AICORE void k(__gm__ float* data, int writes, int scope) {
      Vec<float, 8, 8> tile, other; TASSIGN(tile, 0); TASSIGN(other, 256); Matrix<float, 8, 8> view(data);
      TEXPANDS(tile, 1.f); SYNC(V, S);
      if (writes) tile.SetValue(0, 2.f);
      TEXPANDS(other, tile.data()[1]);
      if (scope >= 0) dsb((mem_dsb_t)scope);
      TLOAD(tile, view);
    }"""
    race = [("error", "race", [7, 4])]
    none, of_gm, of_ub = -1, 1, 2
    for writes, scope, findings in [(0, none, []), (1, none, race), (1, of_gm, race), (1, of_ub, [])]:
        assert check(shell, source, f"--arg=writes={writes}", f"--arg=scope={scope}") == findings


def test_the_flag_after_a_read_is_not_called_redundant(shell):
    source = """__global__ AICORE void k() {
      Vec<float, 8, 8> tile; TASSIGN(tile, 0);
      TEXPANDS(tile, 1.f); SYNC(V, S);
      const float first = tile.GetValue(0);
      SYNC(S, V);
      pipe_barrier(PIPE_V);
      TMULS(tile, tile, first);
    }"""
    assert check(shell, source, "--redundant") == [("note", "redundant-sync", [6])]


def test_a_type_may_be_larger_than_l1(shell):
    source = """__global__ AICORE void k(__gm__ half* in, int rows) {
      Tile<TileType::Mat, half, 4096, 128, BLayout::RowMajor, DYNAMIC, 128> tile(rows);
      TASSIGN(tile, 0);
      GlobalTensor<half, Shape<1, 1, 1, DYNAMIC, 128>, Stride<1, 1, 1, 128, 1>> view(in, {rows});
      TLOAD(tile, view);
    }"""
    assert check(shell, source, "--arg=rows=2048") == [("warning", "out-of-bounds", [3, 5])]
    assert check(shell, source, "--arg=rows=2049") == [("error", "out-of-bounds", [3, 5])]


def test_a_pointer_into_the_reserved_bytes_of_a5(shell):
    source = """__global__ AICORE void k(int address) {
      *(__ubuf__ int*)(uint64_t)address = 1;
    }"""
    assert check(shell, source, "--arch=a5", f"--arg=address={248 * 1024 - 4}") == []
    assert check(shell, source, "--arch=a5", f"--arg=address={248 * 1024}") == [("warning", "out-of-bounds", [2])]


def test_stores_of_two_cores_to_one_line_fail_a_run(shell):
    source = """__global__ AICORE void k(__gm__ float* out, int stride) {
      out[stride * get_block_idx()] = 1;
      dcci(out + stride * get_block_idx(), SINGLE_CACHE_LINE);
    }"""
    result = run_cpp(shell, source, "--block-dim=2", "--arg=stride=15", out=np.zeros(32, np.float32))
    assert (result.status, result.findings) == (1, [("stale-cache", [2, 2])])
    assert check(shell, source, "--block-dim=2", "--arg=stride=16") == []


ENTRY = """QUALIFIER AICORE void k(__gm__ float* data, int ending) {
  Vec<float, 8, 8> tile, other; TASSIGN(tile, 0); TASSIGN(other, 256); Matrix<float, 8, 8> view(data);
  TLOAD(tile, view); SYNC(MTE2, V);
  TABS(other, tile);
  data[64] = 1;
  data[80] = 2;
  if (ending & 1) SYNC(V, S);
  if (ending & 2) dcci(data + 64, SINGLE_CACHE_LINE);
  if (ending & 4) dcci(data, ENTIRE_DATA_CACHE);
}"""


def test_an_entry_that_a_runtime_calls_must_finish_its_work(shell):
    running = ("warning", "unfinished-work", [4])
    first, second = (("warning", "stale-cache", [line]) for line in (5, 6))
    for ending, findings in [(0, [running, first, second]), (3, [second]), (4, [running]), (5, [])]:
        assert check(shell, ENTRY, "-DQUALIFIER=", f"--arg=ending={ending}") == findings


def test_a_global_kernel_need_not(shell):
    assert check(shell, ENTRY, "-DQUALIFIER=__global__", "--arg=ending=0") == []


def test_a5_has_no_barrier_on_the_vector_pipe(shell):
    source = "__global__ AICORE void k() { Vec<float, 8, 8> tile; TASSIGN(tile, 0); pipe_barrier(PIPE_V); }"
    assert check(shell, source, "--arch=a3") == []
    assert check(shell, source, "--arch=a5") == [("error", "wrong-core", [1])]


def test_forms_of_a_cross_core_set_that_the_vendor_forbids(shell):
    source = """__global__ AICORE void k(int pipe, int mode) {
      Vec<float, 8, 8> tile; TASSIGN(tile, 0);
      ffts_cross_core_sync(pipe, getFFTSMsg(mode, 3));
      wait_flag_dev(3);
    }"""
    refused = [("error", "wrong-core", [3])]
    scalar, mte3 = 0, 5
    for pipe, mode, findings in [(mte3, 0, []), (scalar, 0, refused), (mte3, 1, refused)]:
        options = ["--kind=vector", "--block-dim=2", f"--arg=pipe={pipe}", f"--arg=mode={mode}"]
        assert check(shell, source, *options) == findings


def test_a_message_names_the_file_of_the_other_side(shell):
    shell.save("parts.hpp", """template <class AnyTile> AICORE void fill(AnyTile& tile) { TEXPANDS(tile, 1.f); }
    AICORE inline void mark(__gm__ float* at) { *at = 1; }
    AICORE inline void answer() { wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0); set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); }
    """)
    source = """#include "parts.hpp"
    __global__ AICORE void k(__gm__ float* data) {
      Vec<float, 8, 8> tile; TASSIGN(tile, 0); Matrix<float, 8, 8> view(data);
      mark(data); SYNC(S, MTE3); fill(tile);
      TSTORE(view, tile);
      wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); answer(); set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
    }"""
    findings = run_cpp(shell, source, command="check", prelude=SYNC + PRELUDE).report["findings"]
    messages = {each["kind"]: each["message"] for each in findings}
    for kind, line in [("race", 1), ("stale-cache", 2), ("deadlock", 3)]:
        assert f"parts.hpp:{line}" in messages[kind]
