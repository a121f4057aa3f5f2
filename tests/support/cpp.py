"""This module runs a C++ kernel through ptosim with numpy arrays as its arguments, and reads its results."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

COMPILERS = [name for name in ("g++", "clang++") if shutil.which(name)]
BOTH = pytest.mark.parametrize("arch", ["a3", "a5"])
RAMP = np.arange(64, dtype=np.float32).reshape(8, 8)
WORDS = np.zeros(64, np.int32)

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


def run_cpp(shell, source, *options, prelude=PRELUDE, command="run", **arrays):
    """Runs k.cpp, whose lines count from the first of `source`. The arrays are its first parameters, in order."""
    shell.save("k.cpp", prelude + source)
    for i, array in enumerate(arrays.values(), 1):
        np.ascontiguousarray(array).tofile(shell / f"v{i}.bin")
        options += ("--arg", f"v{i}=@v{i}.bin")
    done = shell.run(f"{command} k.cpp --json {'--out out' if command == 'run' else ''}", *options)
    assert done.stdout, done.stderr
    return Result(done.returncode, json.loads(done.stdout)["kernels"][0], shell.folder, arrays)


def parameters_for(arrays):
    """Returns the C++ parameter list of a kernel that takes the arrays under their names."""
    floats = {"float16": "half", "float32": "float"}
    types = {name: floats.get(array.dtype.name, f"{array.dtype.name}_t") for name, array in arrays.items()}
    return ", ".join(f"__gm__ {kind}* {name}" for name, kind in types.items())
