"""`ptosim exec` runs a command, gives its options to every launch, and reports on all of them together."""

import json
import shlex
import signal
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from support.exec_project import line_of, write_project
from support.shell import IS_SANITIZED, PTOSIM

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library")


@pytest.fixture
def project(shell):
    write_project(shell)
    return shell


def script(shell, options, code, status, **more):
    """Runs Python code that can call launch(), in another folder than the one that the options were given in."""
    (shell / "elsewhere").mkdir(exist_ok=True)
    code = f"from launching import launch\nimport os\nos.chdir('elsewhere')\n{code}"
    return shell.run(f"exec {options}", sys.executable, "-c", code, status=status, **more)


def kernels_in(path):
    return {kernel["entry"][0]: kernel for kernel in json.loads(path.read_text())["kernels"]}


@pytest.mark.parametrize("start", ["exec", "exec --", "exec --strict", "exec --chip 910B4 --", "exec --dump 3"])
def test_the_command_gets_its_words_as_they_are_and_gives_its_status(shell, start):
    words = ["--strict", "--help", "run", "--", "a b", "", "$HOME", "-x", "ä"]
    done = shell.run(start, "sh", "-c", 'printf "<%s>" "$@"; exit 7', "sh", *words, status=7)
    assert done.stdout == "".join(f"<{word}>" for word in words)


def test_a_command_may_have_the_name_of_one_of_ptosims(shell):
    assert "Copyright" in shell.run("exec c++ --version", status=0).stdout


@pytest.mark.parametrize("line, words", [
    ("exec", "COMMAND is required"),
    ("exec --nonsense touch ran", "--nonsense"),
    ("exec no-such-program", "cannot run no-such-program"),
    ("exec --chip nothing touch ran", "the chip nothing is neither"),
    ("exec --baseline missing.json touch ran", "missing.json"),
    ("exec --pto-isa missing touch ran", "there is no folder"),
    ("exec --fill 256 touch ran", "from 0 to 255"),
    ("exec --max-slowdown 5 touch ran", "needs --baseline"),
    ("exec --json-file kernel.cpp touch ran", "kernel.cpp"),
])  # fmt: skip
def test_a_bad_option_is_refused_before_the_command_runs(shell, line, words):
    shell.save("kernel.cpp", "// mine")
    assert words in shell.run(line, status=2).stderr
    assert not (shell / "ran").exists() and (shell / "kernel.cpp").read_text() == "// mine"


def test_it_leaves_nothing_behind_but_its_cache(project, own_tmp):
    project.env["PYTHONDONTWRITEBYTECODE"] = "1"
    script(project, "", "launch('good')", 0)
    assert sorted(path.name for path in project.folder.rglob("*")) == [
        "elsewhere", "kernels.cpp", "kernels.so", "launching.py", "pytest.ini", "tmp"]  # fmt: skip


def test_a_signal_reaches_the_command_and_the_reports_are_still_written(project):
    code = "from launching import launch; import time; launch('racy'); print(flush=True); time.sleep(100)"
    command = [PTOSIM, "exec", "--json-file", "all.json", sys.executable, "-c", code]
    with subprocess.Popen(command, cwd=project.folder, env=project.env, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
    assert kernels_in(project / "all.json")["racy"]["status"] == "findings"


def test_a_script_shows_each_finding_once_and_fails(project):
    done = script(project, "", "for _ in range(3): launch('racy')\nprint(launch('good', 5))", 1)
    report, summary = done.stderr.split("ptosim: 4 launches of 2 kernels, of which 3 failed\n")
    assert done.stdout == "5.0\n" and report.count("[race]") == summary.count("[race]") == 1
    assert "note: launched from" in report and "found 3 times" in summary and "bound by" in summary


def test_the_reports_join_the_launches_of_all_processes(project):
    python = f"{shlex.quote(sys.executable)} -c 'from launching import launch; launch(\"good\", %d); launch(\"racy\")'"
    line = f"{python % 3} & {python % 200} & {python % 5}; wait"
    project.run("exec --json-file all.json --sarif all.sarif --junit all.xml sh -c", line, status=0)
    good, racy = kernels_in(project / "all.json").values()
    assert (good["launches"], good["status"], racy["launches"], racy["status"]) == (3, "ok", 3, "findings")
    assert good["cycles"] == project.ptosim("run kernels.cpp --entry good --arg trips=200")["cycles"]
    assert [(each["kind"], each["launches"], each["count"]) for each in racy["findings"]] == [("race", 3, 3)]
    (result,) = json.loads((project / "all.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == line_of("TSTORE(view, t)")
    assert len(list(ElementTree.parse(project / "all.xml").iter("failure"))) == 1


def test_json_has_standard_output_to_itself(project):
    done = script(project, "--json", "print(launch('good'))", 0)
    assert json.loads(done.stdout)["kernels"][0]["launches"] == 1 and "1.0" in done.stderr


def test_a_baseline_accepts_its_findings_and_no_others(project):
    script(project, "--json-file known.json", "launch('racy'); launch('good', 10)", 1)
    done = script(project, "--baseline known.json", "launch('racy'); assert launch.status == 0; launch('good', 99)", 0)
    assert "1 finding accepted" in done.stderr and "[race]" not in done.stderr
    assert "[deadlock]" in script(project, "--baseline known.json", "launch('racy'); launch('hangs')", 1).stderr
    script(project, "--baseline known.json --max-slowdown 5", "launch('good', 2); launch('good', 10)", 0)
    assert "[too-slow]" in script(project, "--baseline known.json --max-slowdown 5", "launch('good', 99)", 1).stderr


@pytest.mark.parametrize("options, kernel, words", [
    ("--werror", "doubtful", "[uninitialized-read]"),
    ("--trap-nan", "makes_nan", "TDIV makes a NaN"),
    ("--max-cycles 10", "good", "[too-slow]"),
    ("--max-instructions 3", "good", "--max-instructions"),
    ("--chip 950", "good", "the chip 950PR_9589 is a5"),
])  # fmt: skip
@pytest.mark.parametrize("by_variable", [False, True])
def test_an_option_fails_a_launch_that_passes_without_it(project, options, kernel, words, by_variable):
    script(project, "", f"launch('{kernel}')", 0)
    variables = {"PTOSIM_OPTIONS": options} if by_variable else {}
    assert words in script(project, "" if by_variable else options, f"launch('{kernel}')", 1, env=variables).stderr


def test_an_option_of_exec_overrides_the_variable(project):
    done = script(project, "--chip 910B4", "launch('good')", 0, env={"PTOSIM_OPTIONS": "--chip 910B1 --verbose"})
    assert " on 910B4 at " in done.stderr


def test_each_launch_gets_its_own_files_where_the_options_say(project):
    options = f"--trace-dir 'the traces' --report-dir pages --dump kernels.cpp:{line_of('trips; ++i')}:1 --out dumps"
    code = "launch('good', 3); launch('racy'); launch('good', 2)"
    script(project, options, code, 1)
    assert sorted(project.files("the traces")) == ["1-good.json", "2-racy.json", "3-good.json"]
    assert b"read-after-write race" in project.files("pages")["2-racy.html"]
    assert sorted(path.partition("/")[0] for path in project.files("dumps")) == ["1-good", "3-good"]
    assert np.load(next((project / "dumps/3-good").iterdir())).tolist() == [[2.0] * 64]
    assert "--overwrite" in script(project, options, "launch('good', 3)", 1).stderr
    script(project, options + " --overwrite", "launch('good', 3)", 0)
    assert "--dump gave nothing" in script(project, "--dump 9999", "launch('good')", 0).stderr


def test_a_launch_that_is_stopped_leaves_the_device_usable(project):
    done = script(project, "--timeout 0.2 --max-instructions 4000000000", "launch('spins'); print(launch('good'))", 1)
    assert "the launch of spins was stopped after 0.2 s" in done.stderr and done.stdout == "1.0\n"
