#!/usr/bin/env python3
"""Runs clang-tidy on each compilation unit of a finished build, except those that have passed as they are now.

A unit is known by a digest of all that its result depends on: the linter, its settings, the compiler's command and
every file that the compiler read. The digests that have passed are kept in BUILD/tidy.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = ROOT / ".clang-tidy"


@functools.cache
def digest_of_file(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def files_read_by(unit: dict[str, str]) -> list[Path]:
    """Takes them from the dependency file that the compiler wrote beside the object."""
    folder = Path(unit["directory"])
    words = shlex.split(unit["command"])
    rule = (folder / (words[words.index("-o") + 1] + ".d")).read_text().replace("\\\n", " ")
    names = re.findall(r"(?:\\ |\S)+", rule.partition(": ")[2])
    # With ccache, the names may be relative to where the compiler ran.
    return [(folder / name.replace("\\ ", " ")).resolve() for name in names]


def digest_of_unit(unit: dict[str, str], linter: bytes) -> str:
    files = [SETTINGS, *ROOT.glob("frontends/**/.clang-tidy"), *files_read_by(unit)]
    return hashlib.sha256(b"".join([linter, unit["command"].encode(), *map(digest_of_file, files)])).hexdigest()


def main() -> int:
    build = Path(sys.argv[1])
    passed = build / "tidy"
    passed.mkdir(exist_ok=True)
    linter = subprocess.run(["clang-tidy", "--version"], check=True, capture_output=True).stdout
    # A source that is compiled several times is linted with all of its commands at once.
    units = {unit["file"]: unit for unit in json.loads((build / "compile_commands.json").read_text())}
    stamps = {file: passed / digest_of_unit(unit, linter) for file, unit in units.items()}
    due = [file for file in units if not stamps[file].exists()]
    print(f"clang-tidy: {len(due)} of {len(units)} units have changed since they passed", flush=True)

    def lint(file: str) -> bool:
        command = ["clang-tidy", "-p", str(build), "--quiet", file]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode == 0:
            stamps[file].touch()
        else:
            print(done.stdout, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lint, due))) else 1


if __name__ == "__main__":
    sys.exit(main())
