"""These tests run batches of kernels on worker processes."""

import json
import os
import signal

import pytest

from support.processes import ENDLESS, children_of, started, wait_for

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels", "own_tmp", "cold_cache")

KERNELS = ["matmul.pto", "double_buffer.cpp", "missing.pto", "double_buffer_broken.pto", "findings/deadlock.pto"]


def test_a_batch_gives_the_results_of_its_kernels_in_order_for_any_jobs(shell):
    alone = [shell.ptosim(f"run {kernel}", status=None) for kernel in KERNELS]
    assert [result["status"] for result in alone] == ["ok", "ok", "error", "findings", "findings"]
    texts = set()
    for jobs in ("", "-j 1", "-j2", "--jobs 9"):
        assert shell.kernels(f"run {' '.join(KERNELS)} {jobs}", 2) == alone
        texts.add(shell.text(f"run {' '.join(KERNELS)} {jobs}", 2))
    assert len(texts) == 1


@pytest.mark.parametrize("jobs", ["0", "-1", "many", "100000"])
def test_a_bad_number_of_jobs_is_refused(shell, jobs):
    assert "--jobs" in shell.text(f"check matmul.pto --jobs={jobs}", 2)


@pytest.mark.parametrize("option, workers", [("-j 3", 3), ("", min(len(os.sched_getaffinity(0)), 4))])
def test_there_is_a_worker_for_each_job(shell, option, workers):
    with started(shell, f"check {'tiny.pto ' * 4} {ENDLESS} {option}") as process:
        wait_for(lambda: len(children_of(process)) >= workers)
        assert len(children_of(process)) == workers


def test_a_worker_that_dies_costs_only_its_kernel(shell):
    (shell / "short.pto").write_text((shell / "tiny.pto").read_text().replace("to %size", "to %c1"))
    with started(shell, f"check tiny.pto short.pto {ENDLESS} -j 1 --json") as process:
        os.kill(wait_for(lambda: children_of(process))[0], signal.SIGKILL)
        killed, after = json.loads(process.communicate()[0])["kernels"]
    assert (process.returncode, killed["status"], after["status"]) == (2, "error", "ok")
    assert killed["findings"][0]["message"] == "the process that ran the kernel ended: Killed"
