"""These tests check the progress bar, and what Ctrl-C leaves behind."""

import contextlib
import os
import pty
import re
import signal
import termios
from pathlib import Path

import pytest

from support.processes import ENDLESS, children_of, started, wait_for
from support.shell import IS_SANITIZED

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels", "own_tmp", "cold_cache")

ERASE = b"\r\x1b[K"


@contextlib.contextmanager
def new_terminal():
    """Gives the device of a terminal, and a function that returns all that it has shown so far."""
    screen, device = pty.openpty()
    os.set_blocking(screen, False)
    shown = bytearray()

    def read():
        try:
            shown.extend(os.read(screen, 1 << 16))
        except BlockingIOError:
            pass
        return bytes(shown)

    yield device, read
    os.close(screen)
    os.close(device)


@pytest.fixture
def terminal(shell):
    shell.env["TERM"] = "xterm"
    with new_terminal() as terminal:
        yield terminal


def wait_for_an_advancing_bar(shell, terminal):
    device, read = terminal
    with started(shell, f"check tiny.pto {ENDLESS}", stderr=device):
        wait_for(lambda: len(set(re.findall(rb"\[[# ]{24}\] +\d+%  running, (\d+) instructions", read()))) >= 2)


def test_a_long_kernel_shows_a_bar_that_advances(shell, terminal):
    wait_for_an_advancing_bar(shell, terminal)


def test_a_batch_counts_its_kernels_and_erases_the_bar(shell, terminal):
    device, read = terminal
    termios.tcsetwinsize(device, (24, 47))
    with started(shell, f"check missing.pto tiny.pto {ENDLESS} -j 1 --json", stderr=device) as process:
        wait_for(lambda: b"[############            ]  50%  1 of 2 kernel" + ERASE in read())
        os.kill(children_of(process)[0], signal.SIGKILL)
        assert ERASE not in process.communicate()[0]
    wait_for(lambda: read().endswith(ERASE))


@pytest.mark.parametrize("is_dumb", [False, True])
def test_there_is_no_bar_in_a_log_or_on_a_dumb_terminal(shell, terminal, is_dumb):
    device, read = terminal
    shell.env["TERM"] = "dumb" if is_dumb else "xterm"
    with started(shell, f"check tiny.pto {ENDLESS}", **{"stderr" if is_dumb else "stdout": device}) as process:
        wait_for(lambda: children_of(process))
        # Once a later run on a real terminal has drawn its bar twice, this one has had the time to draw one.
        shell.env["TERM"] = "xterm"
        with new_terminal() as other:
            wait_for_an_advancing_bar(shell, other)
        assert process.poll() is None
        process.kill()
        assert not any(process.communicate()) and not read()


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_no_draft_and_the_earlier_file_whole(shell, interrupt):
    (shell / "out").mkdir()
    (shell / "out/trace.json").write_text("earlier")
    # Writing the trace must take long enough to be interrupted, and the sanitizers make it much slower.
    size = 200_000 if IS_SANITIZED else 1_000_000
    with started(shell, f"run tiny.pto --arg size={size} --trace out/trace.json") as process:
        wait_for(lambda: len(os.listdir(shell / "out")) > 1)
        process.send_signal(interrupt)
        assert process.wait(60) == -interrupt
    assert {path.name: path.read_text() for path in (shell / "out").iterdir()} == {"trace.json": "earlier"}


def test_an_interrupt_stops_the_workers(shell):
    with started(shell, f"check tiny.pto tiny.pto tiny.pto {ENDLESS} -j 2") as process:
        wait_for(lambda: len(children_of(process)) == 2)
        workers = children_of(process)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)


@pytest.mark.parametrize("kernels", ["double_buffer.cpp", "double_buffer.cpp double_buffer.cpp"])
def test_an_interrupt_removes_the_folder_of_a_build(shell, kernels):
    stall = 'case "$*" in *double_buffer*) touch began; exec sleep 600;; esac'
    shell.env["PTOSIM_CXX"] = shell.save_script("slow-c++", f'#!/bin/sh\n{stall}\nexec c++ "$@"\n')
    with started(shell, f"run {kernels}") as process:
        wait_for((shell / "began").exists)
        assert os.listdir(shell / "tmp")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert not os.listdir(shell / "tmp")
