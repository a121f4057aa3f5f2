"""These tests check that no output takes the place of an input, a kernel, a stored case's file or another output."""

import json
import os
import shutil
import signal
import stat

import pytest

from support.edits import write_case
from support.processes import ENDLESS, children_of, started, wait_for
from support.reports import junit_suite, sarif_run
from support.shell import IS_SANITIZED

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels", "own_tmp", "cold_cache")

CHIP = '{"schema": 1, "name": "mine", "base": "910B2"}'
# Neither the name nor the text of table.txt tells that it is a header.
TABLE_KERNEL = """const int kTable[] = {
#include "table.txt"
};
__global__ AICORE void k(__gm__ int* out) { out[0] = kTable[1]; }
"""
REPORTS = "--report r.html --json-file r.json --sarif r.sarif --junit r.xml"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")


def tree(shell):
    paths = (path for path in shell.folder.rglob("*") if path.is_file() and ".cache" not in path.parts)
    return {path: path.read_bytes() for path in paths}


def refused(shell, line, words):
    before = tree(shell)
    assert words in shell.text(line, 2)
    assert tree(shell) == before


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("name", ["chip.json", "./tmp/../chip.json", "missing/../soft.json", "soft.json", "hard.json"])
@pytest.mark.parametrize("line", ["run cases/a.json --trace", "verify exp.pto cases/a.json --junit"])
def test_a_file_that_only_a_case_names_stays_under_any_name(shell, line, name):
    (shell / "chip.json").write_text(CHIP)
    (shell / "soft.json").symlink_to("chip.json")
    os.link(shell / "chip.json", shell / "hard.json")
    write_case(shell, "cases/a.json", "../exp.pto", chip="../chip.json")
    refused(shell, f"{line} {name}", "an input of the run")


def test_a_case_with_a_typing_error_still_keeps_its_files(shell):
    (shell / "chip.json").write_text(CHIP)
    (shell / "tmp/a.json").write_text('{"schema": 1, "chip": "../chip.json" "kernel": "../exp.pto"}')
    refused(shell, "check tmp/a.json --sarif chip.json", "an input of the run")


def test_a_case_on_standard_input_keeps_its_files(shell):
    (shell / "chip.json").write_text(CHIP)
    text = json.dumps({"schema": 1, "kernel": "exp.pto", "chip": "chip.json"})
    done = shell.run("check - --junit chip.json", input=text)
    assert done.returncode == 2 and (shell / "chip.json").read_text() == CHIP


@pytest.mark.parametrize("options", ["-j 1", "-j 2", "--shard 1/2"])
def test_one_kernel_of_a_batch_spares_the_input_of_another(shell, options):
    shell.text("run tiny.pto exp.pto --out out")
    write_case(shell, "tmp/next.json", "../tiny.pto", args=[{"file": "../out/tiny/v1.bin"}])
    before = (shell / "out/tiny/v1.bin").read_bytes()
    assert "an input of the run" in shell.text(f"run tiny.pto tmp/next.json --out out --seed 3 {options}", 2)
    assert (shell / "out/tiny/v1.bin").read_bytes() == before


@pytest.mark.parametrize(
    "line",
    [
        "verify exp.pto k.cpp --junit table.txt",
        "check k.cpp --json-file table.txt -Dint=(",
        "c++ -c k.cpp -o table.txt",
        "c++ -c k.cpp -MD -MF table.txt",
        "c++ -c k.cpp -Wp,-MMD,table.txt",
    ],
)
def test_an_included_file_stays(shell, line):
    (shell / "k.cpp").write_text(TABLE_KERNEL)
    (shell / "table.txt").write_text("1, 2, 3")
    refused(shell, line, "an input of the run")


def test_an_included_file_stays_if_the_preprocessor_fails(shell):
    (shell / "k.cpp").write_text('#include "missing.h"\n' + TABLE_KERNEL)
    (shell / "table.txt").write_text("1, 2, 3")
    refused(shell, "verify k.cpp --sarif table.txt", "or may do so")


def test_a_build_spares_its_libraries_and_writes_its_dependencies(shell):
    (shell / "main.cpp").write_text('#include "table.txt"\nint main() {}')
    (shell / "table.txt").write_text("int table;")
    (shell / "libmine.a").write_text("!<arch>\n")
    refused(shell, "c++ main.cpp -L . -lmine -o libmine.a", "an input of the run")
    (shell / "main").touch(0o640)
    shell.text("c++ main.cpp -o main -MMD -MF main.d -MT main")
    assert "table.txt" in (shell / "main.d").read_text()
    assert mode_of(shell / "main") == 0o750 and shell.start("./main").returncode == 0


@pytest.mark.parametrize(
    "line",
    [
        "verify exp.pto --junit ring.pto",
        "verify exp.pto --sarif kernel.txt",
        "verify exp.pto --json-file unread.hpp",
        "run exp.pto --report link.html",
        "c++ -c double_buffer.cpp -o matmul.pto",
    ],
)
def test_a_kernel_that_the_command_does_not_read_stays(shell, line):
    shutil.copy(shell / "ring.pto", shell / "kernel.txt")
    (shell / "unread.hpp").write_text("constexpr int kRows = 8;")
    (shell / "link.html").symlink_to("ring.pto")
    refused(shell, line, "a kernel or its source")


def test_a_report_spares_chips_and_data_that_the_command_does_not_read(shell):
    (shell / "chip.json").write_text(CHIP)
    (shell / "x.npz").write_text("arrays")
    refused(shell, "run exp.pto --trace chip.json", "the description of a chip")
    refused(shell, "verify exp.pto --junit x.npz", "a file of data")


def test_fix_replaces_only_an_earlier_repair_unless_told_to(shell):
    line = "check findings/race_by_address.pto --fix"
    shell.text(f"{line} fixed.pto")
    repair = (shell / "fixed.pto").read_text()
    (shell / "fixed.pto").write_text("// An earlier one.\n" + repair)
    shell.text(f"{line} fixed.pto")
    assert (shell / "fixed.pto").read_text() == repair
    (shell / "both.pto").write_text(repair + (shell / "findings/flag_leak.pto").read_text())
    (shell / "notes.txt").write_text("mine")
    for name in ("matmul.pto", "both.pto", "notes.txt", "double_buffer.cpp"):
        refused(shell, f"{line} {name}", "give --overwrite")
    shell.text(f"{line} matmul.pto --overwrite")
    assert (shell / "matmul.pto").read_text() == repair
    refused(shell, f"{line} ./findings/race_by_address.pto --overwrite", "an input of the run")


@pytest.mark.parametrize(
    "line",
    [
        "run ring.pto --ranks 2 --out g",
        "run ring.pto --ranks 2 --out link",
        "run ring.pto --out g/rank1",
        "check exp.pto --junit g/outputs.txt",
        "run exp.pto --trace g/case.json",
        "c++ -c double_buffer.cpp -o g/rank0/v1.bin",
        "golden ring.pto --out g/rank1 --force",
    ],
)
def test_the_files_of_a_stored_case_stay(shell, line):
    shell.text("golden ring.pto --ranks 2 --out g")
    (shell / "link").symlink_to("g")
    refused(shell, line, "stored case")


def test_a_case_of_any_name_keeps_its_files(shell):
    shell.text("run tiny.pto --out data")
    write_case(shell, "mine.json", "tiny.pto", expect=[{"name": "v1", "file": "data/v1.bin"}])
    refused(shell, "run tiny.pto --out data --seed 1", "mine.json")


def test_a_command_may_replace_what_it_wrote_before(shell):
    for seed in (1, 2):
        shell.text(f"golden tiny.pto exp.pto --out g --overwrite --seed {seed}")
        shell.text("run g --out results")
        shell.text(f"run g/tiny/case.json --trace g/tiny/t.json --trace t.vcd {REPORTS}")
        shell.text("compare g/tiny results/tiny --json-file r.json")


@pytest.mark.parametrize(
    "line, words",
    [
        ("run exp.pto --trace t.json --trace tmp/../t.json", "two files"),
        ("run exp.pto --report r.html --junit dangling", "two files"),
        ("check double_buffer_broken.pto --fix f.pto --sarif ./f.pto", "two files"),
        ("c++ -c double_buffer.cpp tmp/double_buffer.cpp", "two files"),
        ("c++ -c double_buffer.cpp -o k.o -MD -MF k.o", "two files"),
        ("run exp.pto tiny.pto --out linked", "both to go to this folder"),
    ],
)
def test_two_outputs_never_share_a_file(shell, line, words):
    (shell / "dangling").symlink_to("r.html")
    shutil.copy(shell / "double_buffer.cpp", shell / "tmp")
    (shell / "linked/exp").mkdir(parents=True)
    (shell / "linked/tiny").symlink_to("exp")
    refused(shell, line, words)


def test_a_log_that_the_command_appends_to_stays(shell):
    (shell / "log").write_text("earlier\n")
    assert shell.start("bash", "-c", "$PTOSIM verify exp.pto --junit /dev/stdout >> log").returncode == 2
    assert (shell / "log").read_text() == "earlier\n"


def test_a_report_and_a_buffer_never_share_a_file(shell):
    assert "two files" in shell.text("golden tiny.pto --out g --json-file g/case.json", 2)
    assert not (shell / "g/v1.bin").exists()


def test_the_ranks_of_one_kernel_stay_out_of_the_folder_of_another(shell):
    write_case(shell, "batch/a.json", "../ring.pto", ranks=2)
    write_case(shell, "batch/a/rank0.json", "../../ring.pto")
    assert "both to go to this folder" in shell.text("run batch --out out", 2)


def test_calibrate_spares_its_inputs(shell):
    (shell / "op_cycles.csv").write_text("set,arch,chip,op,dtype,params,cycles,use\n")
    (shell / "910B2.json").write_text('{"schema": 1, "launches": []}')
    refused(shell, "calibrate . --launches 910B2.json --out .", "an input of the run")


@pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library")
def test_a_host_program_spares_its_chip(shell):
    (shell / "main.cpp").write_text("__global__ AICORE void k() {}\nint main() { k<<<1, nullptr, nullptr>>>(); }")
    shell.text("c++ main.cpp -o main")
    (shell / "1-k.json").write_text(CHIP)
    done = shell.start("./main", env={"PTOSIM_OPTIONS": "--chip 1-k.json --trace-dir ."})
    assert done.returncode != 0 and "an input of the run" in done.stderr
    assert (shell / "1-k.json").read_text() == CHIP


@pytest.mark.parametrize(
    "command, option",
    [
        ("run", "--out exp.pto/out"),
        ("run", "--out taken"),
        ("run", "--trace exp.pto/t.json"),
        ("run", "--report /proc/r.html"),
        ("check", "--fix findings"),
        ("check", "--sarif findings"),
        ("check", "--junit new/"),
        ("check", f"--json-file {'x' * 300}"),
        ("golden", "--out exp.pto"),
    ],
)
def test_an_unwritable_target_is_refused_before_the_work(shell, command, option):
    (shell / "taken/v1.bin").mkdir(parents=True)
    refused(shell, f"{command} tiny.pto {ENDLESS} --timeout 20 {option}", "cannot write")


def test_a_replaced_file_keeps_its_mode_and_a_new_one_follows_the_umask(shell):
    line = f"umask 027; $PTOSIM run tiny.pto --out out {REPORTS}"
    assert shell.start("bash", "-c", line).returncode == 0
    modes = {"out/v1.bin": 0o600, "r.html": 0o664, "r.json": 0o604, "r.xml": 0o755}
    for name, mode in modes.items():
        assert mode_of(shell / name) == 0o640
        (shell / name).chmod(mode)
    assert shell.start("bash", "-c", line).returncode == 0
    assert {name: mode_of(shell / name) for name in modes} == modes


def temporary_files(folder):
    return sorted(folder.glob(".ptosim-*"))


def test_the_drafts_of_a_killed_run_are_cleared_and_those_of_a_live_one_are_not(shell):
    out = shell / "out"
    out.mkdir()
    with started(shell, "run tiny.pto --arg size=1000000 --trace out/long.json") as process:
        wait_for(lambda: list(out.glob(".ptosim-*.tmp")))
        (worker,) = children_of(process)
        os.kill(worker, signal.SIGSTOP)
        drafts = temporary_files(out)
        shell.text("verify exp.pto --junit out/first.xml")
        assert temporary_files(out) == drafts
        os.kill(worker, signal.SIGKILL)
        process.wait()
    assert temporary_files(out) == drafts
    (out / ".ptosim-mine.tmp").touch()
    shell.text("verify exp.pto --junit out/second.xml")
    assert sorted(os.listdir(out)) == [".ptosim-mine.tmp", "first.xml", "second.xml"]


def test_the_folder_of_a_killed_build_is_cleared(shell):
    shell.save_script("killer", "#!/bin/sh\nkill -KILL $PPID\n")
    (shell / "k.cpp").write_text("__global__ AICORE void k() {}")
    (shell / "tmp/ptosim-master").mkdir()
    shell.run("verify k.cpp", status=2, env={"PTOSIM_CXX": "./killer"})
    assert any(path.is_dir() for path in temporary_files(shell / "tmp"))
    shell.text("verify k.cpp")
    assert os.listdir(shell / "tmp") == ["ptosim-master"]


def verdicts(shell):
    """Whether each of the page, the SARIF log, the JUnit file and the JSON result says that all is well."""
    return [
        '"status":"ok"' in (shell / "r.html").read_text(),
        sarif_run(shell / "r.sarif")["invocations"][0]["executionSuccessful"],
        junit_suite(shell / "r.xml").get("errors") == "0",
        json.loads((shell / "r.json").read_text())["kernels"][0]["status"] == "ok",
    ]


@pytest.mark.parametrize("failure", ["--arg missing=1", f"{ENDLESS} --timeout 0.3", "--baseline missing.json"])
def test_no_report_still_says_ok_after_a_failure(shell, failure):
    shell.text(f"run tiny.pto {REPORTS}")
    assert verdicts(shell) == [True] * 4
    shell.text(f"run tiny.pto {REPORTS} {failure}", 2)
    assert verdicts(shell) == [False] * 4


@pytest.mark.parametrize("shard, keeps_result", [("", True), ("--shard 1/1", False)])
def test_a_killed_command_leaves_only_a_result_that_may_be_a_baseline(shell, shard, keeps_result):
    shell.text(f"run tiny.pto {REPORTS} {shard}")
    with started(shell, f"run tiny.pto {ENDLESS} {REPORTS} {shard}") as process:
        wait_for(lambda: children_of(process))
    assert verdicts(shell) == [False, False, False, keeps_result]


def test_a_merge_that_lacks_a_shard_withdraws_its_reports(shell):
    for index in (1, 2):
        shell.text(f"run tiny.pto exp.pto --shard {index}/2 --json-file parts/{index}.json")
    shell.text("run tiny.pto --report r.html")
    line = "merge parts --json-file r.json --sarif r.sarif --junit r.xml"
    shell.text(line)
    (shell / "parts/2.json").unlink()
    shell.text(line, 2)
    assert verdicts(shell) == [True, False, False, False]


@pytest.fixture
def builds(shell):
    """Checks a kernel, and counts how often it has been compiled so far."""
    shell.save_script("cxx", '#!/bin/sh\necho "$@" >> calls\nexec c++ "$@"\n')
    (shell / "k.cpp").write_text("AICORE void k(__gm__ int* out) { *out = 1; }")
    del shell.env["PTOSIM_CACHE"]
    shell.env.update(PTOSIM_CXX="./cxx", XDG_CACHE_HOME=str(shell / "home"))

    def count():
        assert shell.start("bash", "-c", "umask 0; $PTOSIM check k.cpp --kind vector").returncode == 0
        return (shell / "calls").read_text().count("-shared")

    return count


def test_the_cache_is_private(shell, builds):
    assert [builds(), builds()] == [1, 1]
    (entry,) = (shell / "home/ptosim").iterdir()
    assert (mode_of(entry.parent), mode_of(entry)) == (0o700, 0o600)
    entry.chmod(0o620)
    entry.parent.chmod(0o777)
    assert builds() == 2
    assert (mode_of(entry.parent), mode_of(entry)) == (0o700, 0o600)


@needs_root
def test_the_code_of_another_user_is_not_loaded(shell, builds):
    builds()
    (entry,) = (shell / "home/ptosim").iterdir()
    os.chown(entry, 12345, 12345)
    assert builds() == 2
