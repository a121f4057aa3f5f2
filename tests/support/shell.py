"""A Shell runs ptosim and other programs in a folder, and writes and reads the files there."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import formats

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs/examples"
BENCH_KERNELS = ROOT / "tests/bench/kernels"
PTOSIM = os.path.abspath(os.environ.get("PTOSIM", ROOT / "build/bin/ptosim"))
IS_SANITIZED = os.environ.get("PTOSIM_SANITIZE") == "ON"
TORCH_PYTHON = os.environ.get("PTOSIM_TORCH_PYTHON", "")  # A Python with PyTorch, pytest and pytest-xdist.
STATUSES = (0, 1, 2)


class Shell:
    def __init__(self, folder, timeout=280, cache=None):
        self.folder = folder
        self.timeout = timeout
        self.env = {**os.environ, "PTOSIM": PTOSIM, "PTOSIM_CACHE": str(cache or folder / ".cache")}

    def __truediv__(self, name):
        return self.folder / name

    # ---- Programs

    def start(self, *command, env=None, **options):
        """Runs any program to its end. `env` adds to the environment, and the options are those of subprocess.run."""
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        options = {"cwd": self.folder, "timeout": self.timeout, **streams, **options}
        done = subprocess.run(command, env={**self.env, **(env or {})}, **options)
        # A C++ kernel's raw pointers need addresses at which AddressSanitizer keeps its shadow.
        if IS_SANITIZED and "cannot give the kernel the address" in f"{done.stdout}{done.stderr}":
            pytest.skip("raw pointers do not work under AddressSanitizer")
        return done

    def run(self, line, *words, status=None, **options):
        """Runs ptosim with the line, split as a shell would split it, and then each of the words as one argument.

        It must exit with the given status, or without one with any status that the manual documents.
        """
        done = self.start(PTOSIM, *shlex.split(line), *map(str, words), **options)
        assert done.returncode in (STATUSES if status is None else [status]), (
            f"ptosim {line} {words or ''} exits with {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def text(self, line, status=0, **options):
        """Returns all that ptosim prints."""
        done = self.run(line, status=status, **options)
        return done.stdout + done.stderr

    def json(self, line, *words, status=0):
        """Returns what ptosim prints with --json."""
        done = self.run(line, *words, "--json", status=status)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def kernels(self, line, status=0):
        """Returns the JSON result of each kernel."""
        return self.json(line, status=status)["kernels"]

    def ptosim(self, line, status=0):
        """Returns the JSON result of the first kernel."""
        return self.kernels(line, status)[0]

    def golden(self, kernel, options="", status=0):
        """Saves the text as k.pto, and its goldens in g."""
        return self.ptosim(f"golden {self.save('k.pto', kernel)} --out g {options}", status)

    def commit(self, folder):
        """Makes a git repository of the folder."""
        author = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false"
        for step in ("init -b main", "add .", f"{author} commit -m test"):
            assert self.start("git", "-C", folder, *step.split()).returncode == 0

    # ---- Files

    def copy(self, source, to="."):
        """Copies the contents of a folder."""
        shutil.copytree(source, self / to, dirs_exist_ok=True)

    def save(self, name, text):
        """Writes text or bytes, and returns the name."""
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    def save_script(self, name, text):
        """Writes an executable file, and returns its full path."""
        (self / self.save(name, text)).chmod(0o755)
        return str(self / name)

    def write(self, name, values, dtype="f32"):
        """Writes numbers as a raw buffer."""
        self.save(name, formats.encode(np.asarray(values), dtype).tobytes())

    def read(self, name, dtype="f32"):
        """Returns the numbers of a raw buffer."""
        return formats.decode(np.fromfile(self / name, formats.storage(dtype)), dtype)

    def case(self, folder="g"):
        return json.loads((self / folder / "case.json").read_text())

    def files(self, folder="g"):
        paths = filter(Path.is_file, (self / folder).rglob("*.*"))
        return {str(path.relative_to(self / folder)): path.read_bytes() for path in paths}
