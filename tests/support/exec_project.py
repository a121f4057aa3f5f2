"""A small kernel project for `ptosim exec`. It loads its kernels with ctypes, and needs no PyTorch."""

from support.cpp import PRELUDE

KERNELS = (
    PRELUDE
    + """using Row = Vec<float, 1, 64>;
__global__ __vector__ void good(__gm__ float* x, int trips) {
  Row t;
  load(t, 0, x);
  for (int i = 0; i < trips; ++i) { TADDS(t, t, 1.f); pipe_barrier(PIPE_V); }
  store(x, t);
}
__global__ __vector__ void racy(__gm__ float* x, int) {
  Row t; load(t, 0, x); Matrix<float, 1, 64> view(x);
  TADDS(t, t, 1.f);
  TSTORE(view, t);
}
__global__ __vector__ void doubtful(__gm__ float* x, int) {
  Vec<float, 1, 32> half; load(half, 0, x); Row t; TASSIGN(t, 0); store(x, t);
}
__global__ __vector__ void makes_nan(__gm__ float* x, int) { Row t; load(t, 0, x); TDIV(t, t, t); store(x, t); }
__global__ __vector__ void hangs(__gm__ float*, int) { wait_flag(PIPE_V, PIPE_S, EVENT_ID0); }
__global__ __vector__ void spins(__gm__ float*, int) { for (;;) pipe_barrier(PIPE_ALL); }
__global__ __vector__ void idles(__gm__ float*, int) { for (;;) {} }
__global__ __vector__ void divides(__gm__ float* x, int zero) { x[0] = 7 / (zero - 1); }
AICORE int deep(int n) { return deep(n + 1) + 1; }
__global__ __vector__ void recurses(__gm__ float* x, int) { x[0] = deep(0); }
#define EXPORT(k) extern "C" void call_##k(float* x, int n) { k<<<1, nullptr, nullptr>>>(x, n); }
EXPORT(good) EXPORT(racy) EXPORT(doubtful) EXPORT(makes_nan) EXPORT(hangs) EXPORT(spins) EXPORT(idles) EXPORT(divides)
EXPORT(recurses)
"""
)

LAUNCH = '''import ctypes, os
kernels = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "kernels.so"))

def launch(name, n=1):
    """Runs a kernel on 64 zeros, and returns the first result."""
    x, values = ctypes.c_void_p(), (ctypes.c_float * 64)()
    size = ctypes.c_size_t(256)
    kernels.aclrtMalloc(ctypes.byref(x), size, 0)
    kernels.aclrtMemcpy(x, size, values, size, 1)
    getattr(kernels, "call_" + name)(x, n)
    launch.status = kernels.aclrtSynchronizeDevice()
    kernels.aclrtMemcpy(values, size, x, size, 2)
    kernels.aclrtFree(x)
    return values[0]
'''


def line_of(words):
    """Returns the line of the kernels that has these words."""
    lines = KERNELS[len(PRELUDE) :].splitlines()
    return next(number for number, line in enumerate(lines, 1) if words in line)


def write_project(shell):
    shell.save("launching.py", LAUNCH)
    shell.save("pytest.ini", "[pytest]\n")
    shell.run("exec bisheng -xcce -shared -fPIC -o kernels.so", shell.save("kernels.cpp", KERNELS), status=0)
