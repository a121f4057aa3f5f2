"""These tests run SIMT functions that are written in C++."""

import numpy as np
import pytest

from support.cpp import parameters_for, run_cpp
from support.twins import twin

PRELUDE = '#include <pto/pto-inst.hpp>\n#include "simt_api/asc_simt.h"\n#line 1\n'
THREADS = np.arange(96)
LANES = THREADS % 32
WARPS = THREADS - LANES
RANDOM = np.random.default_rng(0)
X = RANDOM.integers(-1000, 1000, 96).astype("i4")
F = (RANDOM.normal(0, 30, 96) * 2).round().astype("f4") / 2
H = F.astype("f2")


def of_warp(function, values):
    return np.repeat(function(values.reshape(3, 32), axis=1), 32)


def ballot(holds):
    return of_warp(np.sum, holds.astype("i8") << LANES)


def within(width, source):
    return X[WARPS + np.where((source >= 0) & (source // width == LANES // width), source, LANES)]


def bits(values):
    return values.view(f"u{values.itemsize}")


# Each thread has t, its number, and its elements x, f and h. Each entry gives what r must be after the code.
RESULTS = {
    "r = threadIdx.x + 100 * threadIdx.y + 3200 * threadIdx.z": THREADS % 8 + LANES // 8 * 100 + WARPS * 100,
    "r = blockDim.x * blockDim.y * blockDim.z + gridDim.x + blockIdx.x + warpSize": 129,
    "r = __cce_simt_get_TID_X() + laneid() + lanemask_lt()": THREADS % 8 + LANES + (1 << LANES) - 1,
    "r = asc_shfl(x, 37, 8)": X[THREADS // 8 * 8 + 5],
    "r = asc_shfl_up(x, 3, 16)": within(16, LANES - 3),
    "r = asc_shfl_down(int64_t{x}, 2, 4) + __shfl_down(x, 32)": within(4, LANES + 2) + X,
    "r = asc_shfl_xor(make_half2(h, 0), 9).x.bits": bits(H)[THREADS ^ 9],
    "r = asc_all(x > -990) + 2 * asc_any(x > 990)": of_warp(np.all, X > -990) + 2 * of_warp(np.any, X > 990),
    "r = asc_reduce_add(x) + asc_reduce_min(x)": of_warp(np.sum, X) + of_warp(np.min, X),
    "r = asc_reduce_max(uint32_t(x))": of_warp(np.max, bits(X)),
    "r = 2 * __builtin_cce_redux_add_f32(f)": 2 * of_warp(np.sum, F),
    "if (x > 0) r = asc_activemask(); else r = asc_ballot(1); r ^= asc_ballot(1)": np.where(
        X > 0, ballot(X <= 0), ballot(X > 0)
    ),
    "for (int i = 0; i < 3; ++i) if (t % 3 == i) r = active_lanes()": np.choose(
        THREADS % 3, [ballot(THREADS % 3 == i) for i in range(3)]
    ),
    "int n = t % 4; while (asc_any(n > 0)) { if (n-- <= 0) continue; r += __popc(asc_ballot(1)); }": np.choose(
        THREADS % 4, [0, 24, 40, 48]
    ),
    "int n = 0; do r += __popc(active_lanes()); while (++n < t % 2 + 1)": 32 + THREADS % 2 * 16,
    "shared[t] = x; asc_syncthreads(); r = shared[95 - t]; __sync_workitems()": X[::-1],
    "__ubuf__ int own[3][32]; own[t / 32][t % 32] = x; asc_threadfence_block(); r = own[t / 32][0]": X[WARPS],
    "volatile __ubuf__ int* v = shared; v[t] = x; for (int d = 16; d > 0; d /= 2) if (t % 32 < d) v[t] += v[t + d];"
    "r = v[t / 32 * 32]": of_warp(np.sum, X),
    "r = __mulhi(x, 1 << 30) + __mul_i32toi64(x, 1 << 30)": (X >> 2) + (X.astype("i8") << 30),
    "r = __byte_perm(0x03020100, 0x07060504, 0x1357)": 0x01030507,
    "r = __float2int_rn(f) + 1000 * __float2int_rd(f)": np.rint(F) + 1000 * np.floor(F),
    "r = __hfma(h, h, __habs(h)).bits": bits((F.astype(float) ** 2 + abs(F)).astype("f2")),
    "r = __float_as_uint(__builtin_cce_expf(f / 4))": bits(np.exp(F.astype(float) / 4).astype("f4")),
    "r = asc_ldcg(xs + t) + reinterpret_cast<__gm__ int4*>(xs)[t / 4].w": X + X[THREADS | 3],
}

VALUES = """
__simt_callee__ inline uint32_t active_lanes() { return asc_ballot(1); }
__simt_vf__ LAUNCH_BOUND(96) inline void body(
    __gm__ int64_t* out, __gm__ int* xs, __gm__ float* fs, __ubuf__ int* shared) {
  const int t = threadIdx.x + 8 * threadIdx.y + 32 * threadIdx.z, x = xs[t];
  const float f = fs[t];
  const half h = f;
  CASES
#pragma unroll
  for (int i = 0; i < 2; ++i) asc_syncthreads();
}
__global__ __vector__ void kernel(__gm__ int64_t* out, __gm__ int* xs, __gm__ float* fs) {
  __ubuf__ int shared[96];
  asc_vf_call<body>(dim3(8, 4, 3), out, xs, fs, shared);
}
"""


def test_each_builtin_gives_what_numpy_does(each_compiler):
    cases = "\n".join(f"{{ int64_t r = 0; {code}; out[{96 * i} + t] = r; }}" for i, code in enumerate(RESULTS))
    out = np.zeros((len(RESULTS), 96), "i8")
    result = run_cpp(each_compiler, VALUES.replace("CASES", cases), "--arch=a5", prelude=PRELUDE, out=out, x=X, f=F)
    assert result.findings == []
    for row, (code, expected) in zip(result["out"], RESULTS.items()):
        assert row.tolist() == np.broadcast_to(expected, 96).tolist(), code


def test_atomics_of_threads_and_of_the_scalar_unit(shell):
    arrays = {"words": np.array([0, 0, 9999, -9999, -1, 0, 0, 0, 0, 0, 0], "i4"), "total": np.zeros(1, "f4"), "x": X}
    source = f"""
    __simt_vf__ void body(__gm__ int* words, __gm__ float* total, __gm__ int* xs) {{
      const int x = xs[threadIdx.x + blockIdx.x * blockDim.x];
      atomicAdd(words, x); asc_atomic_sub(words + 1, x); atomicMin(words + 2, x); asc_atomic_max(words + 3, x);
      asc_atomic_and(words + 4, x | 5); asc_atomic_or(words + 5, x & 0xF0); asc_atomic_xor(words + 6, x);
      asc_atomic_inc((__gm__ uint32_t*)words + 7, 9); asc_atomic_dec((__gm__ uint32_t*)words + 8, 9);
      if (asc_atomic_cas(words + 9, 0, 7) == 0) asc_atomic_exch(words + 10, 8);
      asc_atomic_add(total, x);
    }}
    __global__ AICORE void kernel({parameters_for(arrays)}) {{
      atomicAdd(words, 5000);
      cce::async_invoke<body>(cce::dim3{{48}}, words, total, x);
    }}"""
    result = run_cpp(shell, source, "--arch=a5", "--block-dim=2", "--sync=as-written", prelude=PRELUDE, **arrays)
    bitwise = [np.bitwise_and.reduce(X | 5), np.bitwise_or.reduce(X & 0xF0), np.bitwise_xor.reduce(X)]
    assert result["words"].tolist() == [X.sum() + 10000, -X.sum(), X.min(), X.max(), *bitwise, 6, 4, 7, 8]
    assert result["total"] == X.sum()


def test_a_launch_runs_when_its_pipe_reaches_it(shell):
    source = """
    __simt_vf__ void body(__gm__ int* out, int number) {
      extern __ubuf__ int dynamic[];
      out[threadIdx.x] = dynamic[0] + number;
    }
    __global__ AICORE void kernel(__gm__ int* out) {
      wait_flag(PIPE_S, PIPE_V, EVENT_ID0);
      for (int i = 0; i < 3; ++i) asc_vf_call<body>(2, out + 2 * i, i);
      *(__ubuf__ int*)0 = 10;
      set_flag(PIPE_S, PIPE_V, EVENT_ID0);
    }"""
    for schedule in ("eager", "lazy"):
        result = run_cpp(shell, source, "--arch=a5", f"--schedule={schedule}", prelude=PRELUDE, out=np.zeros(6, "i4"))
        assert result["out"].tolist() == [10, 10, 11, 11, 12, 12]


# Each is the body of a function of 64 threads, as [[faulty|correct]], with its finding and words of that.
TWINS = {
    "race": ("ub[t] = t; [[|asc_syncthreads();]] gm[t] = ub[63 - t]", "race", "add asc_syncthreads() between them"),
    "in_a_warp": ("gm[t] = t; [[|asc_threadfence_block();]] gm[t + 64] = gm[t ^ 1]", "race", "within one warp"),
    "flag": (
        "volatile __ubuf__ int* flag = ub; if (t == 0) *flag = 0; asc_syncthreads();"
        "if (t == 32) { ub[1] = 5; [[|asc_threadfence();]] *flag = 1; }"
        "if (t == 0) { while (*flag == 0) {} gm[0] = ub[1]; }",
        "race",
        "add asc_threadfence() before the store",
    ),
    "spin": (
        "if (t == 0) ub[0] = [[0|1]]; asc_syncthreads(); while (atomicOr(ub, 0) == 0);",
        "deadlock",
        "atomicOr of threads 0-63 waits",
    ),
    "barrier": ("if (t >= [[40|64]]) return; asc_syncthreads()", "barrier-misuse", "returned in threads 40-63"),
    "bounds": ("ub[t [[- 1|]] ] = t", "out-of-bounds", "bytes [-4, 0) leave UB"),
    "variable": ("__ubuf__ int own[ [[32|64]] ]; *(own + t) = t", "out-of-bounds", "declared there, in thread 32"),
    "alignment": ("((__ubuf__ int64_t*)(ub + [[1|2]]))[t] = t", "misaligned", "a multiple of 8 bytes"),
    "unwritten": ("[[|ub[t] = t;]] gm[t] = ub[t]", "uninitialized-read", "which nothing has written"),
    "crash": ("gm[t] = 5 / (t + [[-9|1]])", "invalid-input", "division by zero"),
    "core_only": ("[[pipe_barrier(PIPE_V)|]]", "invalid-ir", "a SIMT thread cannot run this"),
    "width": ("asc_shfl(t, 0, [[3|4]])", "invalid-ir", "expected a power of two"),
}


def test_a_fault_is_found_and_its_fix_is_clean(shell):
    source = PRELUDE
    for name, (code, _, _) in {**TWINS, "bound": ("", "", "")}.items():
        for is_faulty in (0, 1):
            code_of_twin = twin(code, is_faulty)
            bound = 32 if name == "bound" and is_faulty else 64
            source += (
                f"__simt_vf__ __launch_bounds__({bound}) void f_{name}_{is_faulty}(__gm__ int* gm, __ubuf__ int* ub) "
                f"{{ const int t = threadIdx.x; {code_of_twin}; }}\n__global__ AICORE void {name}_{is_faulty}"
                f"(__gm__ int* gm) {{ asc_vf_call<f_{name}_{is_faulty}>(64, gm, (__ubuf__ int*)0); }}\n"
            )
    results = shell.kernels(f"check {shell.save('k.cpp', source)} --arch a5", None)
    found = {result["entry"][0]: result for result in results}
    for name, (_, kind, words) in {**TWINS, "bound": ("", "precondition", "raise its launch bound")}.items():
        findings = found[f"{name}_1"]["findings"]
        assert {each["kind"] for each in findings} == {kind} and words in str(findings), (name, findings)
        assert found[f"{name}_0"]["findings"] == [], name


@pytest.mark.parametrize(
    "code, words", [("body();", "runs only through async_invoke"), ("asc_syncthreads();", "only a SIMT thread")]
)
def test_the_scalar_unit_is_no_thread(shell, code, words):
    source = f"__simt_vf__ void body() {{}}\n__global__ AICORE void kernel() {{ {code} }}"
    result = run_cpp(shell, source, "--arch=a5", prelude=PRELUDE)
    assert result.status == 2 and words in result.message
