"""Under `ptosim exec pytest`, a finding fails the test that made the launch, and no other."""

import sys
from xml.etree import ElementTree

import pytest

from support.exec_project import write_project
from support.shell import IS_SANITIZED, TORCH_PYTHON

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library")

# The Python that has PyTorch has pytest-xdist too.
RUNNERS = [
    pytest.param([sys.executable, "-m", "pytest"], id="alone"),
    pytest.param([TORCH_PYTHON, "-m", "pytest", "-n", "2"], id="xdist",
                 marks=pytest.mark.skipif(not TORCH_PYTHON, reason="PTOSIM_TORCH_PYTHON is not set")),
]  # fmt: skip

TESTS = """import pytest, unittest
from launching import launch

@pytest.fixture
def racy_before(): launch("racy")

@pytest.fixture
def racy_after():
    yield
    launch("racy")

def test_racy(): assert launch("racy") == 1
def test_racy_again(): launch("racy"); launch("racy")
def test_after_a_race(): assert launch("good") == 1 and launch.status == 0
def test_racy_and_wrong(): assert launch("racy") == 2, "my own words"
def test_racy_and_skipped(): launch("racy"); pytest.skip("never mind")
def test_in_setup(racy_before): pass
def test_in_teardown(racy_after): pass
def test_warning(): launch("doubtful")

@pytest.mark.parametrize("kernel", ["hangs", "spins", "idles", "divides", "recurses"])
def test_stops(kernel): launch(kernel)

@pytest.mark.xfail(strict=True)
def test_known(): launch("racy")

def test_expected(ptosim_findings):
    launch("racy")
    assert [each["kind"] for each in ptosim_findings()] == ["race"]

class TestOldStyle(unittest.TestCase):
    def test_unittest(self): launch("racy")

def test_slow(): assert launch("good", 500) == 500
"""


def outcomes_in(path):
    """Returns the outcome and the message of each test."""
    cases = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): (case[0].tag, case[0].text) if len(case) else ("passed", "") for case in cases}


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_test_has_its_own_findings(shell, runner):
    write_project(shell)
    shell.save("test_kernels.py", TESTS)
    options = "exec --max-instructions 100000 --json-file all.json"
    done = shell.run(options, *runner, "--junitxml", "tests.xml", "-r", "N", status=1)
    outcomes = outcomes_in(shell / "tests.xml")
    expected = {
        "test_racy": ("failure", "Apart from that, the test's call raised nothing"),
        "test_racy_again": ("failure", "[race]"),
        "test_after_a_race": ("passed", ""),
        "test_racy_and_wrong": ("failure", "my own words"),
        "test_racy_and_skipped": ("failure", "[race]"),
        "test_in_setup": ("error", "[race]"),
        "test_in_teardown": ("error", "[race]"),
        "test_warning": ("passed", ""),
        "test_stops[hangs]": ("failure", "[deadlock]"),
        "test_stops[spins]": ("failure", "--max-instructions"),
        "test_stops[idles]": ("failure", "loop"),
        "test_stops[divides]": ("failure", "division by zero"),
        "test_stops[recurses]": ("failure", "ran out of stack"),
        "test_known": ("skipped", ""),
        "test_expected": ("passed", ""),
        "test_unittest": ("failure", "[race]"),
        "test_slow": ("passed", ""),
    }
    assert {name: each[0] for name, each in outcomes.items()} == {name: each[0] for name, each in expected.items()}
    assert [name for name, (_, words) in expected.items() if words not in (outcomes[name][1] or "")] == []
    assert outcomes["test_racy_again"][1].count("[race]") == outcomes["test_racy_and_wrong"][1].count("[race]") == 1

    summary = done.stdout.partition("= ptosim =")[2]
    assert "18 launches of 8 kernels, of which 15 failed" in summary and "ptosim:" not in done.stderr
    assert summary.count("[race]") == summary.count("[uninitialized-read]") == 1 and "found 10 times" in summary
    assert "good on 910_9382 in test_kernels.py::test_slow" in summary.partition("slowest kernels")[2].splitlines()[1]
    assert '"launches": 10' in (shell / "all.json").read_text()


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_finding_outside_any_test_fails_the_session_and_no_test(shell, runner):
    write_project(shell)
    shell.save("test_one.py", "from launching import launch\nlaunch('racy')\ndef test_good(): launch('good')\n")
    done = shell.run("exec", *runner, status=1)
    assert "1 passed" in done.stdout and "[race]" in done.stdout.partition("findings outside any test")[2]


def test_a_session_without_launches_is_left_as_it_is(shell):
    shell.save("test_one.py", "def test_one(): pass\n")
    done = shell.run("exec", sys.executable, "-m", "pytest", "-q", status=0)
    assert "ptosim" not in done.stdout + done.stderr
