"""These tests check C++ pointers as accesses of the scalar unit, and C++ kernels on several cores and devices."""

import numpy as np
import pytest

from support.cpp import RAMP, WORDS, run_cpp


def test_pointers_move_the_right_bytes(each_compiler):
    source = """#include <cstring>
    struct Pair { int a, b, c; };
    struct Bits { unsigned low : 4, high : 28; };
    AICORE void k(__gm__ int* out, __gm__ int* in) {
      out[0] = in[1] + in[2];
      out[1] += 5;
      *(__gm__ Pair*)(out + 2) = *(__gm__ Pair*)(in + 10);
      memcpy(out + 5, in + 20, 8);
      ((__gm__ Bits*)(out + 7))->low = 3;
      __ubuf__ int* ub = reinterpret_cast<__ubuf__ int*>(0);
      ub[1] = in[7];
      Vec<int, 1, 8> tile; TASSIGN(tile, 0);
      out[8] = tile.GetValue(1) + tile.data()[1] + *(__ubuf__ int*)4;
    }"""
    values = np.arange(64, dtype=np.int32) * 3
    out = run_cpp(each_compiler, source, out=WORDS + 0x10F, values=values)["out"]
    assert list(out[:10]) == [9, 0x114, 30, 33, 36, 60, 63, 0x103, 63, 0x10F]


@pytest.mark.parametrize("access", ["float x = tile.data()[3];", "in[5] = 1;", "tile.SetValue(0, 1);"])
def test_a_pointer_races_with_a_pipe(each_compiler, access):
    source = f"""__global__ AICORE void k(__gm__ float* in) {{
      Vec<float, 8, 8> tile; TASSIGN(tile, 0); Matrix<float, 8, 8> view(in);
      TLOAD(tile, view); ORDER
      {access}
    }}"""
    assert run_cpp(each_compiler, source, "-DORDER=", command="check").findings == [("race", [4, 3])]
    ordered = run_cpp(each_compiler, source, "-DORDER=PtoSetWaitFlag<PIPE_MTE2, PIPE_S>();", command="check")
    assert ordered.findings == []


def test_each_block_has_its_own_statics(each_compiler):
    source = """static int count = 10;
    AICORE void k(__gm__ int* out) {
      count += block_idx;
      SYNCALL();
      out[16 * get_block_idx()] = ++count + 100 * block_num;
    }"""
    assert list(run_cpp(each_compiler, source, "--block-dim", "4", out=WORDS)["out"][::16]) == [411, 412, 413, 414]


@pytest.mark.parametrize("writer", [0, 1])
@pytest.mark.parametrize(
    "wait",
    [
        "do { dcci(flag, SINGLE_CACHE_LINE); } while (*flag == 0);",
        "for (int i = 0; i < 1000; ++i) { dcci(flag, SINGLE_CACHE_LINE); if (*flag) break; }",
        "while (ld_dev(flag, 0) == 0) {}",
    ],
)
def test_a_loop_that_polls_orders_two_cores(shell, writer, wait):
    source = f"""AICORE void k(__gm__ float* out, __gm__ float* shared, __gm__ int* flag) {{
      Vec<float, 8, 8> tile; TASSIGN(tile, 0);
      if (block_idx == {writer}) {{
        TEXPANDS(tile, 7); store(shared, tile);
        *flag = VALUE; dcci(flag, SINGLE_CACHE_LINE);
      }} else {{
        {wait}
        load(tile, 0, shared); store(out, tile);
      }}
    }}"""
    result = run_cpp(shell, source, "-DVALUE=1", "--block-dim", "2", out=RAMP, shared=RAMP)
    assert result.findings == [] and (result["out"] == 7).all()
    if "1000" not in wait:
        assert run_cpp(shell, source, "-DVALUE=0", "--block-dim", "2").findings[0] == ("deadlock", [7])


def test_a_counted_loop_of_loads_is_no_poll(shell):
    source = """__global__ AICORE void k(__gm__ int* out) {
      if (block_idx == 0) { out[0] = 1; dcci(out, SINGLE_CACHE_LINE); }
      else for (int i = 0; i < 100; ++i) { dcci(out, SINGLE_CACHE_LINE); out[16] += out[0]; }
    }"""
    assert [kind for kind, _ in run_cpp(shell, source, "--block-dim", "2").findings] == ["race"]


MIXED = """
using Pipe = TPipe<0, Direction::DIR_C2V, 16 * 16 * 4, 2>;
__global__ AICORE void k(__gm__ float* out, __gm__ float* a, __gm__ float* ring) {
  Pipe pipe(ring, 0, 0);
#ifdef __DAV_CUBE__
  Tile<TileType::Mat, float, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor> both;
  TileLeft<float, 16, 16> left; TileRight<float, 16, 16> right; TileAcc<float, 16, 16> sums;
  load(both, 0, a); TASSIGN(left, 0); TASSIGN(right, 0); TASSIGN(sums, 0);
  TMOV(left, both); TMOV(right, both); pipe_barrier(PIPE_ALL);
  TMATMUL(sums, left, right); pipe_barrier(PIPE_ALL);
  for (int i = 0; i < PUSHES; ++i) TPUSH<Pipe, decltype(sums), TILE_UP_DOWN>(pipe, sums);
#endif
#ifdef __DAV_VEC__
  for (int i = 0; i < 5; ++i) {
    Vec<float, 8, 16> part;
    TPOP<Pipe, decltype(part), TILE_UP_DOWN>(pipe, part);
    store(out + i * 256 + get_subblockid() * 128, part);
    TFREE<Pipe, TILE_UP_DOWN>(pipe);
  }
#endif
}"""


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_a_mixed_kernel_is_built_for_each_kind_of_core(each_compiler, arch):
    a = np.arange(256, dtype=np.float32).reshape(16, 16) % 7
    result = run_cpp(each_compiler, MIXED, "--arch", arch, "-DPUSHES=5", out=np.zeros((5, 16, 16), np.float32), a=a)
    assert (result["out"] == a @ a).all()
    assert {each["core"] for each in result.report["pipes"]} == {"aic0", "aiv0", "aiv1"}
    assert run_cpp(each_compiler, MIXED, "--arch", arch, "-DPUSHES=4").findings[0][0] == "deadlock"


def test_a_pair_of_functions_is_one_mixed_kernel(shell):
    source = """AICORE void first(__gm__ int* out) {
    #ifdef __DAV_CUBE__
      out[0] = 5; dcci(out, SINGLE_CACHE_LINE); pipe_barrier(PIPE_ALL);
      ffts_cross_core_sync(PIPE_FIX, getFFTSMsg(2, 1));
    #endif
    }
    AICORE void second(__gm__ int* out, int32_t part) {
    #ifdef __DAV_VEC__
      wait_flag_dev(1); dcci(out, SINGLE_CACHE_LINE); out[16 + 16 * part] = out[0] + part;
    #endif
    }"""
    result = run_cpp(shell, source, out=WORDS)
    assert result.report["entry"] == ["first", "second"] and list(result["out"][::16]) == [5, 5, 6, 0]
    assert "contradicts" in run_cpp(shell, source, "--entry", "first", "--kind", "vector").message


def test_ranks_reach_each_other_through_a_context(shell):
    source = """AICORE void k(__gm__ float* inbox, __gm__ float* own, __gm__ int* signal, __gm__ int64_t* context) {
      const int rank = (int)context[2];
      const int64_t distance = (context[4 + (1 - rank)] - context[4 + rank]) / 4;
      Matrix<float, 8, 8> there(inbox + distance), here(own);
      Vec<float, 8, 8> staging; TASSIGN(staging, 0);
      comm::Signal theirs(signal + distance), mine(signal);
      comm::TPUT(there, here, staging);
      pipe_barrier(PIPE_ALL); FENCE;
      comm::TNOTIFY(theirs, 1, comm::NotifyOp::AtomicAdd);
      comm::TWAIT(mine, 1, comm::WaitCmp::GE);
      load(staging, 0, inbox);
    }"""
    result = run_cpp(shell, source, "--ranks", "2", "-DFENCE=dsb(DSB_DDR)", inbox=RAMP * 0, own=RAMP)
    assert result.findings == []
    assert np.array_equal(np.fromfile(shell / "out/rank1/v1.bin", np.float32), RAMP.ravel())
    assert [kind for kind, _ in run_cpp(shell, source, "--ranks", "2", "-DFENCE=").findings] == ["race"]


def test_a_struct_in_gm_passes_to_and_from_calls(each_compiler):
    source = """struct Pair { half a, b; };
    AICORE Pair swapped(Pair p) { return {p.b, p.a}; }
    AICORE void k(__gm__ half* out, __gm__ half* in) {
      out[0] = in[1] + in[2];
      *(__gm__ Pair*)(out + 2) = swapped(*(__gm__ Pair*)(in + 4));
      Vec<half, 1, 16> tile; load(tile, 0, in);
      TMAXS(tile, tile, in[9]);
      store(out + 32, tile);
    }"""
    values = np.arange(64, dtype=np.float16)
    out = run_cpp(each_compiler, source, out=values * 0, values=values)["out"]
    assert list(out[:4]) == [3, 0, 5, 4]
    assert np.array_equal(out[32:48], np.maximum(values[:16], 9))
