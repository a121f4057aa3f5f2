"""These fixtures give each test a folder in which to run ptosim, and put into it the files that the test asks for."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

from support.cpp import COMPILERS
from support.launcher import Launcher, kernel_for
from support.op_table import require_claim
from support.shell import BENCH_KERNELS, EXAMPLES, PTOSIM, ROOT, Shell


@pytest.fixture
def shell(tmp_path, tmp_path_factory):
    """Runs commands in an empty folder. The tests of a session share one cache of compiled C++ kernels."""
    return Shell(tmp_path, cache=tmp_path_factory.getbasetemp() / "cache")


@pytest.fixture(scope="module")
def module_shell(tmp_path_factory):
    """Runs the commands whose results several tests of a file share."""
    return Shell(tmp_path_factory.mktemp("module"))


# ---- What the folder holds


@pytest.fixture
def examples(shell):
    shell.copy(EXAMPLES)


@pytest.fixture
def nvvm_examples(shell):
    shell.copy(EXAMPLES / "nvvm")


@pytest.fixture
def bench_kernels(shell):
    shell.copy(BENCH_KERNELS)


@pytest.fixture
def round_chip(shell):
    """Adds round.json, a chip of round numbers, on which times can be worked out by hand."""
    shell.save("round.json", (ROOT / "tests/models/round_chip.json").read_text())


# ---- The environment of the commands


@pytest.fixture
def cold_cache(shell):
    """Makes ptosim compile a C++ kernel even if an earlier test has compiled it."""
    shell.env["PTOSIM_CACHE"] = str(shell / ".cache")


@pytest.fixture
def own_tmp(shell):
    """Makes ptosim keep its temporary files in tmp, where the test can see them."""
    (shell / "tmp").mkdir()
    shell.env["TMPDIR"] = str(shell / "tmp")


@pytest.fixture
def ptosim_on_path(shell):
    """Lets a command name `ptosim` and `python3` as a user would."""
    folders = [Path(PTOSIM).parent, Path(sys.executable).parent, shell.env["PATH"]]
    shell.env["PATH"] = os.pathsep.join(map(str, folders))


@pytest.fixture(params=COMPILERS)
def each_compiler(request, shell):
    """Runs the test once with each C++ compiler that is installed, and gives it the shell."""
    shell.env["PTOSIM_CXX"] = request.param
    return shell


# ---- Tests of ops, whose `claim` comes from a decorator of support.op_table


@pytest.fixture
def op(claim):
    return claim[0].op


@pytest.fixture
def dtype(claim):
    return claim[0].dtype


@pytest.fixture(scope="module")
def launcher(module_shell, request):
    tests = [test for test in request.session.items if test.module is request.module and "k" in test.fixturenames]
    return Launcher(module_shell, tests)


@pytest.fixture
def k(claim, launcher, request):
    """Gives the test a kernel to write. Afterwards the test must have done what it claims to cover."""
    kernel = kernel_for(request.node, launcher.result_of)
    failures = request.session.testsfailed
    # Expected values overflow and divide by zero on purpose.
    with np.errstate(all="ignore"):
        yield kernel
    if request.session.testsfailed == failures:
        require_claim(kernel, claim)
