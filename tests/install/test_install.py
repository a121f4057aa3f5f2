"""Each way of installing, from a git repository of the sources into a clean prefix, with the checkout then removed."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from support.github_runner import run_action
from support.manual import blocks
from support.shell import EXAMPLES, ROOT, Shell

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

PIP_PYTHON = os.environ.get("PTOSIM_PIP_PYTHON")
# The compiler and flags of the build under test, and the same place for the build, let ccache serve all of it.
WERROR = os.environ["PTOSIM_WERROR"]
JOBS = str(len(os.sched_getaffinity(0)))


@pytest.fixture
def shell(tmp_path):
    """With the repository in origin, and the examples in kernels."""
    shutil.copytree(ROOT, tmp_path / "origin", ignore=left_out)
    shutil.copytree(EXAMPLES, tmp_path / "kernels")
    shell = Shell(tmp_path, timeout=3000)
    shell.env = {name: value for name, value in shell.env.items() if name not in ("PTOSIM", "PYTHONPATH")}
    shell.env.update(CMAKE_BUILD_PARALLEL_LEVEL=JOBS, CMAKE_GENERATOR="Unix Makefiles")
    shell.commit("origin")
    return shell


def left_out(folder, names):
    if not os.path.samefile(folder, ROOT):
        return []
    return [name for name in names if name == ".git" or (ROOT / name / "CMakeCache.txt").exists()]


def succeed(shell, *command):
    done = shell.start(*map(str, command))
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def assert_runs_both_kinds_of_kernel(shell, program):
    shutil.rmtree(shell / "origin", ignore_errors=True)
    succeed(shell, program, "run", "kernels/double_buffer.pto", "--arg", "x=1", "--out", "ir")
    np.testing.assert_allclose(shell.read("ir/v2.bin"), np.full(512 * 256, 1 / (1 + np.exp(-1))), rtol=1e-6)
    succeed(shell, program, "run", "kernels/double_buffer.cpp", "--arg", "in=1", "--out", "cpp")
    np.testing.assert_allclose(shell.read("cpp/v1.bin"), np.full(8 * 16 * 256, np.e), rtol=1e-6)
    assert shell.start(str(program), "check", "kernels/double_buffer.cpp", "-DBROKEN").returncode == 1
    files = "lib64/libascendcl.so lib64/cmake/ASC/ASCConfig.cmake python/*/entry_points.txt python/*/csrc/ops.cpp"
    script = f'bisheng -c kernels/double_buffer.cpp -o kernel.o && cd "$ASCEND_HOME_PATH" && ls -L {files}'
    succeed(shell, program, "exec", "sh", "-c", script)


def build_project(shell, way_in, *options):
    """It has a host program, and tests of kernels."""
    (shell / "main.cpp").write_text(
        """#include "acl/acl.h"
        __global__ AICORE void seven(__gm__ int* data) { *data = 7; }
        int main() {
          int value = 0, *device;
          aclrtMalloc((void**)&device, 4, ACL_MEM_MALLOC_HUGE_FIRST);
          seven<<<1, nullptr, nullptr>>>(device);
          aclrtSynchronizeDevice();
          aclrtMemcpy(&value, 4, device, 4, ACL_MEMCPY_DEVICE_TO_HOST);
          return value;
        }"""
    )
    (shell / "good").mkdir()
    for name in ("double_buffer.pto", "double_buffer.cpp"):
        shutil.copy(EXAMPLES / name, shell / "good")
    (shell / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(mine CXX)
        {way_in}
        add_executable(host)
        ptosim_add_kernels(host main.cpp)
        install(TARGETS host)
        enable_testing()
        ptosim_add_tests(good COMMAND run OPTIONS --max-cycles 99999 LABELS quick)
        ptosim_add_tests(kernels/matmul_broken.pto PREFIX "check ")
        ptosim_add_tests(missing PREFIX lost.)"""
    )
    succeed(shell, "cmake", "-B", "build", *options)
    succeed(shell, "cmake", "--build", "build")


def assert_the_project_works(shell):
    assert shell.start("build/host").returncode == 7
    odd = "good/a $(b);[c \"d\" ${e}.pto"
    shutil.copy(EXAMPLES / "matmul.pto", shell / odd)
    text = shell.start("ctest", "--test-dir", "build").stdout
    assert dict(re.findall(r"Test +#\d+: (.*?) \.*(?: +|\*\*\*)(Passed|Failed) ", text)) == {
        f"ptosim.{odd}": "Passed",
        "ptosim.good/double_buffer.cpp": "Passed",
        "ptosim.good/double_buffer.pto": "Passed",
        "check kernels/matmul_broken.pto": "Failed",
        "lost.NOT_FOUND": "Failed",
    }
    assert "out of 3" in succeed(shell, "ctest", "--test-dir", "build", "-L", "quick")


def build_origin(shell):
    options = ["-DPTOSIM_BUILD_TESTS=OFF", "-DPTOSIM_BUILD_PYTHON=OFF", f"-DPTOSIM_WERROR={WERROR}"]
    succeed(shell, "cmake", "-S", "origin", "-B", "origin/build", *options)
    succeed(shell, "cmake", "--build", "origin/build")


def test_cmake_install_and_find_package(shell):
    build_origin(shell)
    succeed(shell, "cmake", "--install", "origin/build", "--prefix", shell / "first place")
    prefix = (shell / "first place").rename(shell / "a prefix")
    assert_runs_both_kinds_of_kernel(shell, prefix / "bin/ptosim")
    build_project(shell, "find_package(ptosim 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_the_project_works(shell)
    assert (prefix / "share/doc/ptosim/docs/examples/matmul.pto").exists()


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")
def test_the_debian_package(shell):
    build_origin(shell)
    succeed(shell, "cpack", "--config", "origin/build/CPackConfig.cmake")
    (package,) = (shell / "origin/build").glob("ptosim_*.deb")
    depends = succeed(shell, "dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libsystemc", "libboost-context", "libfmt", "libdw", "g++"))
    succeed(shell, "dpkg-checkbuilddeps", "-I", "-d", depends.strip(), "/dev/null")
    succeed(shell, "dpkg-deb", "--extract", package, "root")
    assert_runs_both_kinds_of_kernel(shell, shell / "root/usr/bin/ptosim")
    build_project(shell, "find_package(ptosim REQUIRED)", f"-DCMAKE_PREFIX_PATH={shell / 'root/usr'}")
    assert_the_project_works(shell)


def test_fetch_content(shell):
    (shown,) = [block for block in blocks("install.md", "cmake") if "FetchContent" in block]
    places = f"{(shell / 'origin').as_uri()} SOURCE_DIR {shell / 'fetched'} BINARY_DIR {shell / 'fetched/build'}"
    # The clone empties the folder of the sources.
    places += " PATCH_COMMAND mkdir -p build"
    build_project(shell, re.sub(r"https://\S+", places, shown), f"-DPTOSIM_WERROR={WERROR}")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (shell / "build/CMakeCache.txt").read_text()
    succeed(shell, "cmake", "--install", "build", "--prefix", "mine")
    assert [path.name for path in (shell / "mine").rglob("*") if path.is_file()] == ["host"]
    for path in (shell / "fetched").iterdir():
        if path.name != "build":
            subprocess.run(["rm", "-r", path], check=True)
    assert_runs_both_kinds_of_kernel(shell, shell / "fetched/build/bin/ptosim")
    assert_the_project_works(shell)


@pytest.mark.skipif(not PIP_PYTHON, reason="PTOSIM_PIP_PYTHON names no Python with scikit-build-core and pybind11")
def test_pip_from_a_git_url(shell):
    succeed(shell, PIP_PYTHON, "-m", "venv", "--system-site-packages", "env")
    options = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--config-settings=build-dir=build"]
    options.append(f"--config-settings=cmake.define.PTOSIM_WERROR={WERROR}")
    succeed(shell, "env/bin/pip", "install", *options, f"git+{(shell / 'origin').as_uri()}")
    assert_runs_both_kinds_of_kernel(shell, shell / "env/bin/ptosim")
    for kernel, args, output in (("double_buffer.pto", "[0]", "y"), ("double_buffer.cpp", "[7, 0]", "out")):
        code = f"import ptosim; print(ptosim.run('kernels/{kernel}', {args}).outputs['{output}'].max())"
        assert float(succeed(shell, "env/bin/python", "-c", code)) == {"y": 0, "out": 1}[output]


def test_the_action_builds_and_runs_its_own_revision(shell):
    done = run_action(shell, shell / "origin", paths="kernels/matmul.pto")
    assert done.returncode == 0 and "kernels/matmul.pto: ok" in done.stdout, done.stdout + done.stderr
    assert re.fullmatch("key=ptosim-[0-9a-f]{32}\n", (shell / "runner/output").read_text())
    assert_runs_both_kinds_of_kernel(shell, shell / "runner/ptosim/bin/ptosim")
