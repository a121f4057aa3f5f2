"""These tests run each survey of golden data on a sample of the corpus."""

import sys
from pathlib import Path

import pytest

from folders import CORPUS
from support.shell import ROOT


@pytest.mark.parametrize("survey, root", [("golden_inputs.py", "corpus/raw"), ("golden_tolerances.py", "cases")])
def test_one_file_in_five(shell, survey, root):
    command = [sys.executable, Path(__file__).with_name(survey), CORPUS / root]
    done = shell.start(*command, "--every", "5", env={"PYTHONPATH": str(ROOT / "tests")}, timeout=None)
    assert done.returncode == 0, done.stdout + done.stderr
