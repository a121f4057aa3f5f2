"""These tests check that a kernel that hangs or crashes, or a disk that is full, harms no other kernel or file."""

import json
import os
import signal
from pathlib import Path

import pytest

from support.edits import write_case
from support.processes import ENDLESS, children_of, started, wait_for
from support.reports import messages
from support.shell import IS_SANITIZED

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels", "own_tmp", "cold_cache")

SLEEPER = "#include <unistd.h>\n#include <csignal>\n__global__ AICORE void k() { signal(SIGTERM, SIG_IGN); sleep(99); }"


def kernels_of(shell, line, status=2, limit="true"):
    done = shell.start("bash", "-c", f"{limit}; exec $PTOSIM {line} --json")
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)["kernels"]


def processes_in(folder):
    links = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            links.append(os.readlink(link))
        except OSError:
            continue
    return links.count(str(folder))


def test_a_time_out_is_that_kernels_error(shell):
    write_case(shell, "slow.json", "tiny.pto", args=[{}, {}, {"value": 2 * 10**9}])
    (shell / "sleeper.cpp").write_text(SLEEPER)
    os.mkfifo(shell / "silent.h")
    (shell / "stuck.cpp").write_text('#include "silent.h"')
    shell.text("verify sleeper.cpp")
    line = "check slow.json sleeper.cpp stuck.cpp findings/flag_leak.pto --max-instructions 4100000000 -j 3"
    *late, last = kernels_of(shell, f"{line} --timeout 4")
    assert [messages(kernel) for kernel in late] == [["it was stopped after 4 s; --timeout raises that limit"]] * 3
    assert [kernel["status"] for kernel in (*late, last)] == ["error", "error", "error", "findings"]
    wait_for(lambda: processes_in(shell.folder) == 0)
    assert not list((shell / "tmp").iterdir())


def test_a_time_out_leaves_earlier_files_whole(shell):
    (shell / "t.json").write_text("earlier")
    assert "it was stopped after" in shell.text(f"run tiny.pto {ENDLESS} --timeout 0.3 --trace t.json", 2)
    assert (shell / "t.json").read_text() == "earlier"


@pytest.mark.skipif(IS_SANITIZED, reason="AddressSanitizer reserves terabytes")
@pytest.mark.parametrize("limit, option", [("true", "--max-memory 200M"), ("ulimit -v 600000", "")])
def test_a_lack_of_memory_is_that_kernels_error(shell, limit, option):
    text = (shell / "double_buffer.pto").read_text()
    (shell / "large.pto").write_text(text.replace("constant 16 ", "constant 40000 ").replace("512 :", "1280000 :"))
    large, after = kernels_of(shell, f"run large.pto double_buffer.pto -j 1 {option}", limit=limit)
    assert (messages(large), after["status"]) == (["the run needs more memory than there is"], "ok")
    assert any("--max-memory raises" in note for note in large["notes"]) == bool(option)


@pytest.mark.parametrize("number, words", [(signal.SIGKILL, "Killed"), (signal.SIGABRT, "Aborted")])
def test_the_crash_of_a_single_kernel_still_gives_a_result(shell, number, words):
    with started(shell, f"check tiny.pto {ENDLESS} --json") as process:
        os.kill(wait_for(lambda: children_of(process))[0], number)
        (kernel,) = json.loads(process.communicate()[0])["kernels"]
    assert (process.returncode, messages(kernel)) == (2, [f"the process that ran the kernel ended: {words}"])


def test_a_native_kernel_that_is_killed_is_an_error(shell):
    (shell / "k.cpp").write_text("#include <csignal>\n__global__ AICORE void k() { raise(SIGKILL); }")
    assert [kernel["status"] for kernel in kernels_of(shell, "check k.cpp tiny.pto -j 1")] == ["error", "ok"]


WRITERS = [
    "run double_buffer.pto --out out",
    "run double_buffer.pto --trace out/t.json",
    "run double_buffer.pto --report out/r.html",
    "golden double_buffer.pto --out out --overwrite",
    "check double_buffer_broken.pto --fix out/fixed.pto --overwrite",
    "verify matmul.pto tiny.pto ring.pto findings --junit out/r.xml --sarif out/r.sarif --json-file out/r.json",
]


@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk_leaves_earlier_files_whole(shell, line):
    shell.start("bash", "-c", f"$PTOSIM {line}")
    for path in (shell / "out").iterdir():
        path.write_text("earlier")
    before = shell.files("out")
    done = shell.start("bash", "-c", f"ulimit -f 3; exec $PTOSIM {line}")
    assert done.returncode == 2 and "error: cannot write the file: File too large" in done.stderr
    assert before and shell.files("out") == before


def test_buffers_are_replaced_together_or_not_at_all(shell):
    (shell / "k.pto").write_text(
        """func.func @k(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %i: index, %v: f32) {
          pto.store_scalar %v, %x[%i] : !pto.ptr<f32>, f32
          pto.store_scalar %v, %y[%i] : !pto.ptr<f32>, f32
          return
        }"""
    )
    shell.text("run k.pto --out out --count y=9000")
    before = shell.files("out")
    done = shell.start("bash", "-c", "ulimit -f 3; $PTOSIM run k.pto --out out --count y=9000 --arg v=2")
    assert done.returncode == 2
    assert shell.files("out") == before


@pytest.mark.parametrize("line", WRITERS)
def test_a_folder_that_cannot_be_written_is_named(shell, line):
    (shell / "out").write_text("a file")
    assert any(each.startswith("out/") and "cannot write" in each for each in shell.text(line, 2).splitlines())
    assert (shell / "out").read_text() == "a file"


@pytest.mark.parametrize("limit, cause", [("ulimit -f 3", "File too large"), ("rmdir tmp", "No such file")])
def test_a_bad_temporary_folder_is_not_blamed_on_the_kernel(shell, limit, cause):
    (kernel,) = kernels_of(shell, "check double_buffer.cpp", limit=limit)
    assert f"which TMPDIR names: {cause}" in messages(kernel, "invalid-input")[0]


def test_a_full_standard_output_is_an_error(shell):
    with open("/dev/full", "w") as full:
        done = shell.run("check tiny.pto --json", stdout=full)
    assert (done.returncode, done.stderr) == (2, "ptosim: error: cannot write to standard output\n")
