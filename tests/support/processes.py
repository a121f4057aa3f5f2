"""These functions start ptosim without waiting for it, and watch its processes and its memory."""

import contextlib
import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.shell import IS_SANITIZED, PTOSIM

# It would run for many minutes.
ENDLESS = "--arg size=2000000000 --max-instructions 4100000000"


@contextlib.contextmanager
def started(shell, line, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    with subprocess.Popen([PTOSIM, *shlex.split(line)], cwd=shell.folder, env=shell.env, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def peak_bytes(shell, line):
    """The instructions of a run, and its most memory. A child of this process would start at this one's peak."""
    if IS_SANITIZED:
        pytest.skip("the sanitizers take memory of their own")
    meter = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
    done = shell.start(sys.executable, "-S", "-c", meter, PTOSIM, *shlex.split(line), "--json")
    text, kib = done.stdout.rsplit(maxsplit=1)
    [result] = json.loads(text)["kernels"]
    assert result["status"] == "ok"
    return result["instructions"], int(kib) * 1024


def wait_for(condition):
    for _ in range(12000):
        if result := condition():
            return result
        time.sleep(0.005)
    raise AssertionError("it never happened")


def children_of(process):
    stats = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            stats.append((int(path.parent.name), int(path.read_text().rpartition(")")[2].split()[1])))
    return [pid for pid, parent in stats if parent == process.pid]
