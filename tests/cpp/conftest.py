"""Runs C++ kernels through the program, each test in a folder of its own."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from shell import PTOSIM, unless_asan_is_in_the_way

COMPILERS = [name for name in ("g++", "clang++") if shutil.which(name)]

# Plain views and whole-tile moves, with barriers that leave no race.
PRELUDE = """#include <pto/pto-inst.hpp>
using namespace pto;
template <class T, int R, int C>
using Matrix = GlobalTensor<T, Shape<1, 1, 1, R, C>, Stride<R * C, R * C, R * C, C, 1>>;
template <class T, int R, int C, int VR = R, int VC = C>
using Vec = Tile<TileType::Vec, T, R, C, BLayout::RowMajor, VR, VC>;
template <class AnyTile, class T> AICORE void load(AnyTile& tile, int address, __gm__ T* from) {
  Matrix<T, AnyTile::ValidRow, AnyTile::ValidCol> view(from);
  TASSIGN(tile, address); TLOAD(tile, view); pipe_barrier(PIPE_ALL);
}
template <class AnyTile, class T> AICORE void store(__gm__ T* to, AnyTile& tile) {
  Matrix<T, AnyTile::ValidRow, AnyTile::ValidCol> view(to);
  pipe_barrier(PIPE_ALL); TSTORE(view, tile); pipe_barrier(PIPE_ALL);
}
#line 1
"""


@dataclass
class Result:
    status: int
    report: dict
    folder: Path
    arrays: dict

    @property
    def findings(self):
        """Each as its kind and its lines."""
        return [(each["kind"], [at["line"] for at in each["locations"]]) for each in self.report["findings"]]

    @property
    def message(self):
        return self.report["findings"][0]["message"]

    def __getitem__(self, name):
        """A buffer that the kernel wrote, in the type and shape that it was given."""
        assert self.status == 0, self.report["findings"]
        like = self.arrays[name]
        return np.fromfile(self.folder / f"out/v{list(self.arrays).index(name) + 1}.bin", like.dtype).reshape(
            like.shape
        )


class Shell:
    def __init__(self, folder):
        self.folder = folder
        self.env = {**os.environ, "PTOSIM_CACHE": str(folder / "cache")}

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def start(self, *command, **env):
        options = {"cwd": self.folder, "env": {**self.env, **env}, "timeout": 280}
        return unless_asan_is_in_the_way(subprocess.run(command, capture_output=True, text=True, **options))

    def ptosim(self, *arguments, **env):
        return self.start(PTOSIM, *arguments, **env)

    def run(self, source, *options, prelude=PRELUDE, command="run", **arrays):
        """Runs k.cpp, whose lines count from the first of `source`. The arrays are its first parameters, in order."""
        self.write("k.cpp", prelude + source)
        for i, array in enumerate(arrays.values(), 1):
            np.ascontiguousarray(array).tofile(self.folder / f"v{i}.bin")
            options += ("--arg", f"v{i}=@v{i}.bin")
        done = self.ptosim(command, "k.cpp", "--json", *(("--out", "out") if command == "run" else ()), *options)
        assert done.stdout, done.stderr
        return Result(done.returncode, json.loads(done.stdout)["kernels"][0], self.folder, arrays)


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.fixture(params=COMPILERS)
def each_compiler(request, shell):
    shell.env["PTOSIM_CXX"] = request.param
    return shell
