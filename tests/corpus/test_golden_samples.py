"""A sample of each survey of golden data."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("survey, root", [("golden_inputs.py", "corpus/raw"), ("golden_tolerances.py", "cases")])
def test_one_file_in_five(survey, root):
    command = [sys.executable, Path(__file__).with_name(survey), Path(os.environ["PTOSIM_CORPUS_DIR"], root)]
    done = subprocess.run([*command, "--every", "5"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
