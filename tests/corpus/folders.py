"""This module finds the corpus, and has what the two surveys of golden data share.

They read a case's files with numpy, and not with ptosim.
"""

import argparse
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from support.shell import ROOT, Shell

CORPUS = Path(os.environ.get("PTOSIM_CORPUS_DIR", ROOT.parent / "shared")).absolute()


def ptosim(shell, *arguments):
    return shell.json(*arguments, status=None)["kernels"][0]


def numbers(bits, dtype):
    if dtype == "bf16":
        return (bits.astype("u4") << 16).view("f4")
    if dtype in ("f16", "f32", "f64") or dtype[0] == "i" and dtype[1:].isdigit():
        return bits.view(f"{dtype[0]}{bits.itemsize}")
    return bits


class Output:
    """One entry of a case's `expect`."""

    def __init__(self, folder, case, expected):
        self.name, self.expected = expected["name"], expected
        argument = next(each for each in case["args"] if each["name"] == self.name)
        self.dtype = argument["dtype"]
        data = np.fromfile(folder / expected["file"], "u1")
        self.bits = data.view(f"u{data.size // argument['count']}")
        self.before = np.fromfile(folder / argument["file"], self.bits.dtype) if "file" in argument else None
        self.cares = np.ones(self.bits.size, bool)
        if "dont_care" in expected:
            self.cares = np.fromfile(folder / expected["dont_care"], "u1") == 0

    def changed(self):
        """The elements that count, and that the kernel did not leave as they were."""
        return self.cares & (self.bits != (0 if self.before is None else self.before))


def outputs_of(folder):
    case = json.loads((folder / "case.json").read_text())
    return [Output(folder, case, expected) for expected in case.get("expect", [])]


def survey(description, pattern, examine):
    """Calls examine(shell, path) for the files that the command line picks, and prints the remarks of each.

    Each call has an empty folder for its shell.
    """
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("root", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one file in N")
    parser.add_argument("--only", default="", metavar="TEXT", help="take the paths that hold this")
    options = parser.parse_args()
    paths = [path for path in sorted(options.root.rglob(pattern)) if options.only in str(path)][:: options.every]
    assert paths, "there is nothing to examine"

    def work(path):
        with tempfile.TemporaryDirectory() as folder:
            result = examine(Shell(Path(folder), timeout=1200), path.resolve())
        for remark in result.remarks:
            print(f"{path.relative_to(options.root)}: {remark}", flush=True)
        return result

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, paths))
