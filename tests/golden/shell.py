"""Runs the program in a folder, and reads what it leaves there."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

import formats

PTOSIM = os.environ["PTOSIM"]
IS_SANITIZED = os.environ.get("PTOSIM_SANITIZE") == "ON"
ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "docs/examples"


def unless_asan_is_in_the_way(done):
    """A C++ kernel's raw pointers need addresses at which AddressSanitizer keeps its shadow."""
    if IS_SANITIZED and "cannot give the kernel the address" in done.stdout + done.stderr:
        pytest.skip("raw pointers do not work under AddressSanitizer")
    return done


class Shell:
    def __init__(self, folder, timeout=280):
        self.folder = folder
        self.timeout = timeout
        self.env = {**os.environ, "PTOSIM_CACHE": str(folder / ".cache")}

    def __truediv__(self, name):
        return self.folder / name

    def start(self, *command, env=None):
        options = {"cwd": self.folder, "env": env or self.env, "timeout": self.timeout}
        return unless_asan_is_in_the_way(subprocess.run(command, capture_output=True, text=True, **options))

    def commit(self, folder):
        """Makes a git repository of it."""
        author = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false"
        for step in ("init -b main", "add .", f"{author} commit -m test"):
            assert self.start("git", "-C", folder, *step.split()).returncode == 0

    def ptosim(self, line, status=0):
        """The JSON result of the first kernel."""
        done = self.start(PTOSIM, *shlex.split(line), "--json")
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)["kernels"][0]

    def text(self, line, status=0):
        done = self.start(PTOSIM, *shlex.split(line))
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def golden(self, kernel, options="", status=0):
        """Saves the text as k.pto, and its goldens in g."""
        (self / "k.pto").write_text(kernel)
        return self.ptosim(f"golden k.pto --out g {options}", status)

    def read(self, name, dtype="f32"):
        return formats.decode(np.fromfile(self / name, formats.storage(dtype)), dtype)

    def write(self, name, values, dtype="f32"):
        (self / name).parent.mkdir(exist_ok=True)
        formats.encode(np.asarray(values), dtype).tofile(self / name)

    def case(self, folder="g"):
        return json.loads((self / folder / "case.json").read_text())

    def files(self, folder="g"):
        paths = filter(Path.is_file, (self / folder).rglob("*.*"))
        return {str(path.relative_to(self / folder)): path.read_bytes() for path in paths}


def messages(report, kind=None):
    return [finding["message"] for finding in report["findings"] if kind in (None, finding["kind"])]
