"""The npu device in CPU PyTorch. These tests need PTOSIM_TORCH_PYTHON to name a Python that has PyTorch."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from support.manual import blocks
from support.shell import EXAMPLES, IS_SANITIZED, PTOSIM, ROOT, TORCH_PYTHON

pytestmark = [
    pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library"),
    pytest.mark.skipif(not TORCH_PYTHON, reason="PTOSIM_TORCH_PYTHON is not set"),
]


@pytest.fixture
def project(shell):
    shell.copy(EXAMPLES / "pytorch")
    shell.copy(Path(__file__).with_name("project"))
    shell.env["PATH"] = os.pathsep.join([*map(os.path.dirname, (TORCH_PYTHON, PTOSIM)), shell.env["PATH"]])
    del shell.env["PYTHONPATH"]
    return shell


def python(shell, code, status=0):
    return shell.run("exec python -c", code, status=status)


def build_flags(shell):
    code = "import json, torch_npu; print(json.dumps([torch_npu.__path__[0], *torch_npu._backend.compiler_flags()]))"
    folder, *flags = json.loads(python(shell, code).stdout)
    return Path(folder), flags


def test_a_users_tests_of_the_device_pass(project):
    done = project.run("exec --chip 910B4 pytest npu_cases.py -q", status=0)
    assert re.search(r"^\d\d passed", done.stdout, re.MULTILINE)


@pytest.mark.parametrize("imports", ["import torch", "import torch_npu, torch", "import torch, torch_npu"])
def test_the_device_is_there_after_either_import(project, imports):
    assert python(project, f"{imports}; print(torch.ones(3).npu().sum().item())").stdout == "3.0\n"


def test_the_example_passes_and_its_broken_twin_fails_where_a_core_has_two_rows(project):
    assert "3 passed" in project.run("exec pytest test_scale.py -n 2", status=0).stdout
    done = project.run("exec -DBROKEN pytest test_scale.py", status=1)
    assert "1 failed, 2 passed" in done.stdout and "FAILED test_scale.py::test_scale[1000]" in done.stdout


@pytest.mark.parametrize("page", [ROOT / "README.md", "pytorch.md"], ids=["README", "manual"])
def test_the_manual_shows_what_the_example_prints(project, page):
    block = next(each for each in blocks(page, "text") if each.startswith("$ ptosim exec"))
    command, *shown = block.splitlines()
    printed = project.start("bash", "-c", command.removeprefix("$ ")).stdout.replace(f"{project.folder}/", "")
    assert [line for line in shown if line.partition("...")[0] not in printed] == []


def test_a_vendor_op_that_is_lacking_skips_its_test_by_name(project):
    project.save("test_vendor.py", """import torch, torch_npu
from torch_npu import npu_quantize
def test_imported(): npu_quantize(1)
def test_as_an_op(): torch.ops.npu.npu_dynamic_quant(1)
def test_other(): pass""")  # fmt: skip
    output = project.run("exec pytest test_vendor.py -rs", status=0).stdout
    assert "1 passed, 2 skipped" in output and "torch_npu.npu_quantize" in output and "npu_dynamic_quant" in output


def test_an_extension_registers_its_op_for_the_device(project):
    package, flags = build_flags(project)
    torch = python(project, "import torch; print(torch.__path__[0])").stdout.strip()
    project.run("exec bisheng -xcce -fPIC --npu-arch=dav-2201 -c scale.cpp", status=0)
    libraries = [f"-L{torch}/lib", f"-L{package}/lib", "-lc10", "-ltorch_cpu", "-ltorch_npu"]
    project.run("exec c++ -shared extension.cpp scale.o -o extension.so", *flags, "-O0", *libraries, status=0)
    code = """import torch
torch.ops.load_library("./extension.so")
with torch.npu.stream(torch.npu.Stream()):
    print(torch.ops.npu.my_scale(torch.ones(100, 256, device="npu:1"), 3).sum().item())"""
    done = python(project, code)
    assert done.stdout == "76800.0\n" and "1 launch of 1 kernel, of which 0 failed" in done.stderr


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
def test_the_manuals_session_in_gdb_prints_a_tile(project):
    lines = next(each for each in blocks("pytorch.md", "text") if "(gdb)" in each).splitlines()
    steps = [word for line in lines if line.startswith("(gdb) ") for word in ("-ex", line.removeprefix("(gdb) "))]
    start, _, program = lines[0].removeprefix("$ ptosim ").partition(" --args ")
    done = project.run(start, "-nx", "-batch", *steps, "--args", *shlex.split(program), status=0, input="")
    assert "$1 = 2\n" in done.stdout and "1 passed" in done.stdout
    before, after = ([float(word) for word in row.split()] for row in re.findall("1x256 f32 in vec\n(.*)", done.stdout))
    assert len(before) == 256 and after == pytest.approx([2.5 * value for value in before], abs=1e-3)


@pytest.mark.skipif(not shutil.which("clang-tidy-19"), reason="clang-tidy-19 is not installed")
def test_the_code_that_is_built_against_pytorch_has_no_warnings(project):
    _, flags = build_flags(project)
    sources = sorted((ROOT / "frontends/toolkit/python/torch_npu/csrc").glob("*.cpp"))
    project.save("all.cpp", "".join(f'#include "{source}"\n' for source in [*sources, project / "extension.cpp"]))
    settings = ROOT / "frontends/toolkit/python/.clang-tidy"
    for command in (
        ["c++", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "all.cpp", *flags],
        ["clang-tidy-19", "--quiet", f"--config-file={settings}", "all.cpp", "--", *flags],
    ):
        done = project.start(*command)
        assert done.returncode == 0, done.stdout + done.stderr
