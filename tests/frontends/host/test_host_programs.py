"""These tests build and run host programs with `ptosim c++`, the ACL stand-in and the installed CMake package."""

import json
from pathlib import Path

import pytest

from support.cpp import PRELUDE
from support.shell import IS_SANITIZED, PTOSIM

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library")

KERNELS = (
    PRELUDE
    + """struct Tiling { float addend; int blocks; };
namespace { template <class T, int N> __global__ AICORE void add(__gm__ T* out, __gm__ T* in, Tiling tiling, int) {
  Vec<T, 1, N> tile;
  load(tile, 0, in + N * block_idx);
  TADDS(tile, tile, tiling.addend);
  store(out + N * (block_idx % tiling.blocks), tile);
} }
#define LAUNCH(kernel, ...) kernel<<<4, nullptr, stream>>>(__VA_ARGS__)
void launch_add(float* out, float* in, int blocks, void* stream) {
  LAUNCH((add<float, 16>), out, in, Tiling{0.5f, blocks}, 0);
}
extern "C" __global__ AICORE void twice(__gm__ float* data) { data[0] *= 2; }
"""
)

ON_DEVICE = """#include <cstdio>
#include <cstdlib>
#include "acl/acl.h"
using half = uint16_t;
void launch_add(float* out, float* in, int blocks, void* stream);
void launch_twice(float* data, void* stream);
struct Run {
  float values[64];
  int status;
  explicit Run(int blocks) {
    aclInit(nullptr); aclrtSetDevice(0);
    aclrtStream stream; aclrtCreateStream(&stream);
    float *in, *out;
    aclrtMalloc((void**)&in, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&out, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    for (int i = 0; i < 64; ++i) values[i] = i;
    aclrtMemcpy(in, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
    launch_add(out, in, blocks, stream);
    launch_twice(out + 63, stream);
    status = aclrtSynchronizeStream(stream);
    aclrtMemcpy(values, sizeof values, out, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(in); aclrtFree(out); aclrtDestroyStream(stream); aclFinalize();
  }
};
"""
MAIN = 'int main(int, char** a) { Run r(atoi(a[1])); printf("%g %g %d", r.values[17], r.values[63], r.status); }'
LAUNCH = """extern "C" __global__ AICORE void twice(__gm__ float* data);
void launch_twice(float* data, void* stream) { twice<<<1, nullptr, stream>>>((__gm__ float*)data); }
"""


def write_sources(shell):
    return [shell.save("kernel.cpp", KERNELS), shell.save("launch.cpp", "#include <pto/pto-inst.hpp>\n" + LAUNCH)]


def with_options(shell, *command, options):
    """Runs a host program, which takes ptosim's options from its environment."""
    return shell.start(*command, env={"PTOSIM_OPTIONS": options})


def build(shell, *arguments):
    done = shell.run("c++", *arguments)
    assert done.returncode == 0, done.stderr


def test_a_board_test_builds_as_it_stands(each_compiler):
    shell = each_compiler
    build(shell, shell.save("main.cpp", ON_DEVICE + MAIN), *write_sources(shell), "-O2", "-s", "-o", "test")
    good = shell.start("./test", "4")
    assert (good.returncode, good.stdout, good.stderr) == (0, "17.5 127 0", "")

    racing = shell.start("./test", "2")
    assert racing.returncode == 1 and racing.stdout.endswith(" 507015")
    assert "write/write race on GM bytes [0x0000, 0x0040) of out" in racing.stderr
    # The racing blocks leave half of the output unwritten, and the second launch reads there.
    assert "called from line 6" in racing.stderr and "2 of 2 launches" in racing.stderr

    traced = with_options(shell, "./test", "4", options="--verbose --trace-dir traces")
    assert "cycles" in traced.stderr
    assert json.loads((shell / "traces/1-add.json").read_text())["traceEvents"]
    assert " on 910B4 at 1500 MHz" in with_options(shell, "./test", "4", options="--verbose --chip 910B4").stderr
    # Only the first of the two launches loads a tile.
    assert traced.stderr.count("HBM 0.0 of") == 1
    assert with_options(shell, "./test", "4", options="--verbose --l2 warm").stderr.count("HBM 0.0 of") == 2
    assert "the chip 950PR_9589 is a5" in with_options(shell, "./test", "4", options="--chip 950").stderr
    for options in ("--nonsense", "--chip nothing"):
        assert with_options(shell, "./test", "4", options=options).returncode == 2


def test_a_launch_takes_comments_and_the_limit_on_blocks(shell):
    source = """#include "acl/acl.h"
    __global__ AICORE void k() {
      set_flag(PIPE_V, PIPE_MTE2, 0);  // ptosim-ignore flag-leak: for the next kernel
    }
    int main() { k<<<2, nullptr, nullptr>>>(); }"""
    build(shell, shell.save("k.cpp", source))
    assert shell.start("./a.out").returncode == 0
    done = with_options(shell, "./a.out", options="--max-blocks 1")
    assert done.returncode == 1 and "--max-blocks raises" in done.stderr


def test_a_launch_is_checked_past_an_accepted_deadlock(shell):
    source = """#include "acl/acl.h"
    __global__ AICORE void k() {
      wait_flag(PIPE_V, PIPE_S, 1);  // ptosim-ignore deadlock: set by the last kernel
      set_flag(PIPE_V, PIPE_MTE2, 0);
    }
    int main() { k<<<1, nullptr, nullptr>>>(); }"""
    build(shell, shell.save("k.cpp", source))
    done = shell.start("./a.out")
    assert done.returncode == 1 and "k.cpp:4:" in done.stderr and "[flag-leak]" in done.stderr


def test_objects_link_later_and_take_the_vendors_target(shell):
    source = """#include <cstdio>
    #include "acl/acl.h"
    __global__ AICORE void k() {
      cce::printf("%d:%d ", __NPU_ARCH__, (int)get_subblockdim()); pipe_barrier(PIPE_ALL);
    }
    int main() {
      aclrtEvent start, end; float ms = 0;
      aclrtCreateEvent(&start); aclrtCreateEvent(&end);
      aclrtRecordEvent(start, nullptr); k<<<1, nullptr, nullptr>>>(); aclrtRecordEvent(end, nullptr);
      return aclrtEventElapsedTime(&ms, start, end) != 0 || !(ms > 0);
    }"""
    build(shell, "-c", "--cce-aicore-arch=dav-c310", shell.save("one.cpp", source))
    build(shell, "one.o")
    done = shell.start("./a.out")
    assert (done.returncode, done.stdout) == (0, "3510:1 3510:2 3510:2 ")


@pytest.mark.parametrize(
    "misuse, status, words",
    [
        ("k<<<1, nullptr, nullptr>>>(host);", 1, "the argument data is host memory"),
        ("k<<<1, nullptr, nullptr>>>(device + 4);", 1, "leave the buffer data"),
        ("aclrtFree(device); k<<<1, nullptr, nullptr>>>(device);", 1, "device memory that has been freed"),
        ("k<<<0, nullptr, nullptr>>>(device);", 1, "0 blocks"),
        ("k(device);", 2, "as a plain function"),
        ("aclrtMemcpy(device, 32, host, 32, ACL_MEMCPY_HOST_TO_DEVICE);", 1, "dst leaves its allocation"),
        ("aclrtMemcpyAsync(device, 16, host, 16, ACL_MEMCPY_DEVICE_TO_HOST, nullptr);", 1, "kind of copy"),
        ("aclrtMemcpy2d(device, 12, host, 8, 8, 2, ACL_MEMCPY_HOST_TO_DEVICE);", 1, "dst leaves its allocation"),
        ("aclrtMemcpy2d(device, 4, host, 8, 8, 2, ACL_MEMCPY_HOST_TO_DEVICE);", 1, "larger than a pitch"),
        ("int64_t n; aclrtGetDeviceInfo(0, ACL_DEV_ATTR_AICPU_CORE_NUM, &n);", 1, "lacks this attribute"),
    ],
)
def test_misuse_fails_the_program(shell, misuse, status, words):
    source = f"""#include "acl/acl.h"
    __global__ AICORE void k(__gm__ int* data) {{ *data = 1; }}
    int main() {{
      int host[8] = {{}}, *device;
      aclrtMalloc((void**)&device, 16, ACL_MEM_MALLOC_HUGE_FIRST);
      {misuse}
    }}"""
    build(shell, shell.save("one.cpp", source))
    done = shell.start("./a.out")
    assert done.returncode == status and words in done.stderr


def test_the_runtime_describes_the_chip_and_copies_rows(shell):
    source = """#include <cstdio>
    #include "acl/acl.h"
    #include "runtime/rt.h"
    int main() {
      rtStream_t stream;
      int status = rtSetDevice(0) | rtStreamCreate(&stream, 0);
      int64_t cubes, vectors, l2;
      status |= aclrtGetDeviceInfo(0, ACL_DEV_ATTR_AICORE_CORE_NUM, &cubes);
      status |= aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &vectors);
      status |= aclrtGetDeviceInfo(0, ACL_DEV_ATTR_L2_CACHE_SIZE, &l2);
      printf("%s %ld %ld %ld\\n", aclrtGetSocName(), cubes, vectors, l2 >> 20);

      size_t before, after, total;
      void* device;
      status |= aclrtGetMemInfo(ACL_HBM_MEM, &before, &total);
      status |= aclrtMalloc(&device, 6, ACL_MEM_MALLOC_HUGE_FIRST);
      status |= aclrtGetMemInfo(ACL_HBM_MEM, &after, &total);
      char rows[] = "..........";
      status |= aclrtMemcpy2d(device, 2, "ab-cd-ef", 3, 2, 3, ACL_MEMCPY_HOST_TO_DEVICE);
      status |= aclrtMemcpy2dAsync(rows, 4, device, 2, 2, 3, ACL_MEMCPY_DEVICE_TO_HOST, stream);
      printf("%zu %s\\n", before - after, rows);

      aclrtEvent event;
      aclrtEventRecordedStatus fresh, recorded, reset;
      status |= aclrtCreateEvent(&event);
      status |= aclrtQueryEventStatus(event, &fresh);
      status |= aclrtRecordEvent(event, stream);
      status |= aclrtQueryEventStatus(event, &recorded);
      status |= aclrtResetEvent(event, stream);
      status |= aclrtQueryEventStatus(event, &reset);
      printf("%d%d%d", fresh, recorded, reset);
      status |= rtStreamSynchronize(stream);
      return status | rtStreamDestroy(stream);
    }"""
    build(shell, shell.save("main.cpp", source))
    done = with_options(shell, "./a.out", options="--chip 910B4")
    assert (done.returncode, done.stdout) == (0, "Ascend910B4 20 40 96\n6 ab..cd..ef\n010")


def test_a_build_says_each_kind_that_it_guesses_and_keeps_one_that_is_declared(each_compiler):
    shell = each_compiler
    source = """#define SAY(name) cce::printf(name "%d ", (int)get_subblockdim())
    __global__ AICORE void plain() { SAY("p"); }
    __global__ __vector__ void declared() { SAY("d"); }
    int main() { plain<<<1, nullptr, nullptr>>>(); declared<<<1, nullptr, nullptr>>>(); }"""
    done = shell.run("c++", shell.save("k.cpp", source))
    assert "plain is guessed to be a vector kernel" in done.stderr and "declared" not in done.stderr
    assert shell.start("./a.out").stdout == "p1 d1 "
    assert shell.run("c++", "k.cpp", "--kind", "mixed").stderr == ""
    assert shell.start("./a.out").stdout == "p1 p2 p2 d1 "


def test_a_failed_build_loses_no_file(shell):
    shell.save("test", "the old program")
    done = shell.run("c++", shell.save("bad.cpp", "int main() {\n  oops();\n}"), "-o", "test")
    assert done.returncode == 2 and done.stderr.startswith("bad.cpp:2:3: error:")
    assert (shell / "test").read_text() == "the old program"
    assert shell.run("c++", shell.save("good.cpp", "int main() {}"), "-o", "good.cpp").returncode == 2
    assert (shell / "good.cpp").read_text() == "int main() {}"
    assert shell.run("c++", "missing.cpp").returncode == 2


def test_a_googletest_project_uses_the_installed_package(shell):
    write_sources(shell)
    shell.save(
        "tests.cpp",
        ON_DEVICE.replace("Run", "Sums")
        + """#include <gtest/gtest.h>
        #include <ptosim/host.hpp>
        TEST(Add, Adds) { EXPECT_EQ(Sums(BLOCKS).values[17], 17.5f); }
        TEST(Add, Races) { Sums(2); }
        TEST(Add, RacesAsExpected) { Sums(2); EXPECT_EQ(ptosim::host::take_results()[0].finding_kinds[0], "race"); }""",
    )
    shell.save(
        "own.cpp",
        """#include <gtest/gtest.h>
        __global__ AICORE void empty() {}
        TEST(Own, Launches) { empty<<<BLOCKS, nullptr, nullptr>>>(); }""",
    )
    shell.save(
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.22)
        project(mine CXX)
        find_package(GTest REQUIRED)
        find_package(ptosim REQUIRED)
        add_executable(tests tests.cpp)
        target_compile_definitions(tests PRIVATE BLOCKS=4)
        target_link_libraries(tests PRIVATE GTest::gtest_main)
        ptosim_add_kernels(tests kernel.cpp launch.cpp own.cpp ARCH a3)""",
    )
    prefix = str(shell / "a prefix")
    for step in (
        ("--install", Path(PTOSIM).parents[1], "--prefix", prefix),
        ("-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}"),
        ("--build", "build"),
    ):
        done = shell.start("cmake", *step)
        assert done.returncode == 0, done.stdout + done.stderr
    statuses = {"Add.Adds": 0, "Add.Races": 1, "Add.RacesAsExpected": 0, "Own.Launches": 0}
    for name, status in statuses.items():
        done = shell.start("build/tests", f"--gtest_filter={name}")
        assert done.returncode == status and "[  PASSED  ] 1 test" in done.stdout, done.stderr
