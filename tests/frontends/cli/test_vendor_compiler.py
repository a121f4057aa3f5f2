"""`bisheng` under `ptosim exec` takes the vendor's flags and CMake files, and leaves device code to the device."""

import pytest

from support.shell import EXAMPLES, IS_SANITIZED

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library")

# It prints the architecture once for each core, with the number of vector cores in a block.
WHERE = """#include "acl/acl.h"
__global__ AICORE void where() {
#ifdef __DAV_CUBE__
  cce::printf("cube%d ", __NPU_ARCH__);
#else
  cce::printf("vec%d ", __NPU_ARCH__);
#endif
}
int main() { where<<<1, nullptr, nullptr>>>(); }
"""


def build_and_run(shell, flags, source, options=""):
    shell.run(f"exec {options} bisheng {flags}", shell.save("k.cpp", source), status=0)
    return shell.start("./a.out").stdout.strip()


@pytest.mark.parametrize("flags, cores", [
    ("-xcce --cce-aicore-arch=dav-c220-vec", "vec2201"),
    ("-x cce --cce-aicore-arch=dav-c310-cube", "cube3510"),
    ("-xcce --npu-arch=dav-2201", "cube2201 vec2201 vec2201"),
    ("-xasc --npu-arch=dav-3510 --npu-soc=Ascend910B4", "cube3510 vec3510 vec3510"),
    ("--cce-soc-version=Ascend910B4 --cce-soc-core-type=CubeCore", "cube2201"),
    ("--cce-soc-version=Ascend910_9599 --cce-soc-core-type=VecCore", "vec3510"),
    ("--cce-soc-core-type=VecCore -cce-enable-mix", "cube2201 vec2201 vec2201"),
    ("--cce-aicore-arch=dav-c220-vec -mllvm -cce-aicore-stack-size=0x8000 --cce-enable-print --cce-fatobj-link"
     " -Werror=macro-redefined -Wno-ignored-attributes", "vec2201"),
])  # fmt: skip
def test_the_flags_choose_the_architecture_and_the_cores(shell, flags, cores):
    assert build_and_run(shell, flags, WHERE) == cores


def test_the_options_of_exec_override_the_kind_and_give_a_missing_architecture(shell):
    assert build_and_run(shell, "--cce-soc-core-type=CubeCore", WHERE, "--kind vector --arch a5") == "vec3510"


@pytest.mark.parametrize("flags, words", [
    ("--npu-arch=dav-2002", "the target dav-2002 is unknown"),
    ("--cce-soc-version=Ascend310P3", "the chip Ascend310P3 is unknown"),
    ("--cce-soc-core-type=Other", "the core type Other is unknown"),
    ("--cce-aicpu-L/lib", "lacks the vendor compiler's option --cce-aicpu-L/lib"),
    ("-x aicpu", "lacks the language aicpu"),
])  # fmt: skip
def test_a_flag_that_is_not_modelled_is_refused(shell, flags, words):
    assert words in shell.run(f"exec bisheng {flags}", shell.save("k.cpp", WHERE), status=2).stderr


def test_a_flag_for_one_side_reaches_only_that_side(shell):
    source = """__global__ __vector__ void k() { cce::printf("%d ", SIDE); }
    int main() { k<<<1, nullptr, nullptr>>>(); printf("%d", SIDE); }"""
    flags = "-Xhost-start -DSIDE=1 -Xhost-end -Xaicore-start -DSIDE=2 -Xaicore-end"
    assert build_and_run(shell, flags, source) == "2 1"


def test_the_host_pass_leaves_out_what_only_the_device_can_compile(each_compiler):
    source = """#ifndef PIPE_FIX
    #define PIPE_FIX static_cast<pipe_t>(10)
    #endif
    #include <pto/pto-inst.hpp>
    #ifdef __CCE_AICORE__
    constexpr int kOnDevice = 1;
    #endif
    AICORE constexpr int twice(int x) { return 2 * x; }
    AICORE constexpr int rows() { return twice(4); }
    AICORE inline constexpr int constant() { return kOnDevice; }
    __host__ __aicore__ inline int both(int x) { return x + 1; }
    [aicore] static int bracketed() { return kOnDevice; }
    template <int N> AICORE auto deduced() { return N * kOnDevice; }
    struct Base { int base; AICORE explicit Base(int x) : base{x} {} };
    struct Worker : Base {
      int own;
      AICORE Worker(int x) : Base(x), own{x} { own += kOnDevice; }
      AICORE int operator()() const { return own + kOnDevice; }
      __attribute__((noinline)) AICORE int outside() const;
    };
    AICORE int Worker::outside() const { return base * kOnDevice; }
    __global__ __vector__ void k() {
      const Worker worker(10);
      cce::printf("%d %d %d ", worker(), worker.outside(), constant() + bracketed() + deduced<3>() + both(0));
    }
    int main() { int sizes[rows()]; k<<<1, nullptr, nullptr>>>(); printf("%zu %d", sizeof sizes, both(1)); }"""
    assert build_and_run(each_compiler, "-xcce", source) == "12 10 6 32 2"


def test_a_host_that_calls_a_device_function_is_told_so(shell):
    shell.save("k.cpp", "AICORE int one() { return 1; }\nint main() { return one(); }")
    shell.run("exec bisheng k.cpp", status=0)
    done = shell.start("./a.out")
    assert done.returncode == 2 and "the host calls one, which only a launched kernel can" in done.stderr


@pytest.mark.parametrize("folder", ["-I", "-isystem"])
def test_a_library_that_the_build_also_names_is_the_one_that_runs(shell, folder):
    shell.copy(EXAMPLES / "miniature-pto-isa", "lib")
    source = (shell / "lib/small_scratch.cpp").read_text()
    shell.run(f"exec --pto-isa lib bisheng -c {folder} lib/include -MD -MF k.d", shell.save("k.cpp", source), status=0)
    assert "lib/include/pto/npu/ops.hpp" in (shell / "k.d").read_text()


def test_a_library_from_a_build_without_the_option_is_refused(shell):
    shell.run("exec bisheng", shell.save("k.cpp", WHERE), status=0)
    done = shell.run("exec --pto-isa", EXAMPLES / "miniature-pto-isa", "./a.out", status=1)
    assert "where was built without this --pto-isa" in done.stderr


def test_the_hosts_own_compiler_links_against_the_toolkit(shell):
    shell.save("main.cpp", '#include <cstdio>\n#include "acl/acl.h"\nint main() { puts(aclrtGetSocName()); }')
    line = 'c++ -std=c++17 main.cpp -I"$ASCEND_HOME_PATH/include" -L"$ASCEND_TOOLKIT_HOME/lib64" -lascendcl -lruntime'
    script = f'. "$ASCEND_HOME_PATH/bin/setenv.bash" && {line} && ./a.out'
    assert shell.run("exec --chip 910B4 bash -c", script, status=0).stdout == "Ascend910B4\n"


@pytest.mark.parametrize("kind, first_lines", [
    ("SHARED", "project(mine)"),
    ("STATIC", "set(CMAKE_C_COMPILER bisheng)\nset(CMAKE_CXX_COMPILER bisheng)\nproject(mine)"),
])  # fmt: skip
def test_a_cmake_project_builds_with_find_package_asc(shell, kind, first_lines):
    shell.save("include/factor.h", "constexpr int kFactor = 2;")
    shell.save("kernel.cpp", """#include "factor.h"
    __global__ __vector__ void k() { cce::printf("%d ", kFactor * DEFINED * SIDE); }
    void launch() { k<<<1, nullptr, nullptr>>>(); printf("%d ", SIDE); }""")  # fmt: skip
    shell.save("main.cpp", """#include "acl/acl.h"
    void launch();
    int main() { launch(); return aclrtSynchronizeDevice(); }""")  # fmt: skip
    shell.save("where.asc", WHERE)
    shell.save("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.16)
    {first_lines}
    set(CMAKE_CXX_STANDARD 17)
    set(CMAKE_ASC_ARCHITECTURES dav-2201)
    find_package(ASC REQUIRED)
    enable_language(ASC)
    ascendc_library(kernels {kind} kernel.cpp)
    ascendc_include_directories(kernels PRIVATE include)
    ascendc_compile_definitions(kernels PRIVATE -DDEFINED=3)
    ascendc_compile_options(kernels PRIVATE -DSIDE=5 -forward-options-to-host-compiler -DSIDE=7)
    add_executable(program main.cpp)
    target_link_libraries(program PRIVATE kernels)
    add_executable(where where.asc)""")  # fmt: skip
    shell.run("exec cmake -B build", status=0)
    shell.run("exec cmake --build build", status=0)
    assert shell.run("exec build/program", status=0).stdout == "30 7 "
    assert shell.run("exec build/where", status=0).stdout == "cube2201 vec2201 vec2201 "
    shell.save("include/factor.h", "constexpr int kFactor = 4;")
    shell.run("exec cmake --build build", status=0)
    assert shell.run("exec build/program", status=0).stdout == "60 7 "
