"""These tests run the GitHub Action's own steps, and the pre-commit hook."""

import json
import re
import shutil

import pytest

from support.github_runner import run_action
from support.reports import junit_suite, sarif_run
from support.shell import ROOT

pytestmark = pytest.mark.usefixtures("examples", "ptosim_on_path")


def test_the_action_fails_a_race_and_writes_its_reports(shell):
    done = run_action(shell, ROOT, paths="matmul.pto\ndouble_buffer_broken.pto\n", install="false")
    assert done.returncode == 1
    assert [result["ruleId"] for result in sarif_run(shell / "ptosim.sarif")["results"]] == ["race"]
    assert junit_suite(shell / "ptosim.xml").get("tests") == "2"
    matcher = json.loads(open(re.search("::add-matcher::(.*)", done.stdout)[1]).read())
    (pattern,) = matcher["problemMatcher"][0]["pattern"]
    (match,) = re.finditer(pattern["regexp"], done.stdout, re.MULTILINE)
    fields = [match[pattern[name]] for name in ("file", "line", "severity", "code")]
    assert fields == ["double_buffer_broken.pto", "39", "error", "race"]
    shutil.move(shell / "ptosim.json", shell / "known.json")
    again = run_action(shell, ROOT, paths="double_buffer_broken.pto", baseline="known.json", install="false")
    assert again.returncode == 0


def test_the_action_runs_and_merges_a_matrix(shell):
    for index in (1, 2):
        run_action(shell, ROOT, paths="findings", shard=f"{index}/2", json=f"parts/{index}.json", install="false")
    assert run_action(shell, ROOT, command="merge", paths="parts", install="false").returncode == 1
    assert (shell / "ptosim.json").read_text() == shell.text("check findings --json", 1)


def test_the_actions_inputs_stay_text(shell):
    name = "-a b $(touch owned) 'c'.pto"
    shutil.copy(shell / "matmul.pto", shell / name)
    options = "--out 'x $(touch owned) y' -D`touch` --arch=a3"
    done = run_action(shell, ROOT, command="run", paths=name, options=options, sarif="", install="false")
    assert done.returncode == 0, done.stdout
    assert (shell / "x $(touch owned) y/v3.bin").exists()
    assert not (shell / "owned").exists() and not (shell / "ptosim.sarif").exists()


@pytest.mark.skipif(not shutil.which("pre-commit"), reason="pre-commit is not installed")
def test_the_hook_checks_the_kernels_that_changed(shell):
    shell.env["PRE_COMMIT_HOME"] = str(shell / "hooks-cache")
    (shell / "origin").mkdir()
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", shell / "origin")
    shell.commit("origin")
    shell.start("git", "init")
    for files, status, words in ((["matmul.pto", "double_buffer.cpp"], 0, "Passed"), (["findings"], 1, "[deadlock]")):
        shell.start("git", "add", *files)
        done = shell.start("pre-commit", "try-repo", "origin", "ptosim")
        assert done.returncode == status and words in done.stdout, done.stdout + done.stderr
