"""These tests check the reports in SARIF, JUnit and JSON, and the use of colour."""

import contextlib
import json
import os
import pty
import re

import numpy as np
import pytest

from support.reports import junit_suite, needs_schema, place, sarif_run

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels", "own_tmp")

BATCH = "double_buffer.pto double_buffer_broken.pto missing.pto findings/stale_cache.pto"
FILES = "--sarif r.sarif --junit r.xml --json-file r.json"


def test_a_race_has_both_sides_as_related_locations(shell):
    shell.text("check double_buffer_broken.pto --sarif r.sarif", 1)
    run = sarif_run(shell / "r.sarif")
    (race,) = run["results"]
    assert (race["ruleId"], race["level"]) == ("race", "error")
    lines = (shell / "double_buffer_broken.pto").read_text().splitlines()
    sides = [(lines[place(side)[1] - 1].split()[0], side["message"]["text"]) for side in race["relatedLocations"]]
    assert [(op, text.split()[0]) for op, text in sides] == [("pto.tload", "tload"), ("pto.tdiv", "tdiv")]
    assert place(race["locations"][0]) == place(race["relatedLocations"][0]) == ("double_buffer_broken.pto", 39)
    assert "fix: after this tdiv" in race["message"]["text"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["race"]
    assert shell.text("--version") == f"ptosim {run['tool']['driver']['version']}\n"


def test_sarif_holds_every_finding_of_the_json(shell):
    shell.text(f"run findings missing.pto --strict --redundant --max-cycles 9 {FILES}", 2)
    kernels = json.loads((shell / "r.json").read_text())["kernels"]
    findings = [finding for kernel in kernels for finding in kernel["findings"]]
    assert len({finding["kind"] for finding in findings}) >= 13
    run = sarif_run(shell / "r.sarif")
    assert [(result["ruleId"], result["level"], place(result["locations"][0])) for result in run["results"]] == [
        (each["kind"], each["severity"], (each["locations"][0]["file"], each["locations"][0]["line"] or None))
        for each in findings
    ]
    assert run["invocations"] == [{"executionSuccessful": False}]


@needs_schema
def test_the_schema_refuses_a_wrong_log(shell):
    shell.text("check double_buffer_broken.pto --sarif r.sarif", 1)
    (shell / "r.sarif").write_text((shell / "r.sarif").read_text().replace('"startLine": 39', '"startLine": 0'))
    with pytest.raises(Exception, match="less than the minimum"):
        sarif_run(shell / "r.sarif")


def test_a_clean_run_has_no_result(shell):
    shell.text("verify matmul.pto --sarif r.sarif")
    run = sarif_run(shell / "r.sarif")
    assert (run["results"], run["invocations"]) == ([], [{"executionSuccessful": True}])


def test_an_absolute_path_inside_the_working_directory_becomes_relative(shell):
    leak = shell / "findings/flag_leak.pto"
    for folder, uri in ((shell.folder, "findings/flag_leak.pto"), (shell / "tmp", leak.as_uri())):
        shell.run("check", leak, "--sarif", shell / "r.sarif", cwd=folder)
        assert place(sarif_run(shell / "r.sarif")["results"][0]["locations"][0]) == (uri, 3)


def columns_in(result):
    places = [*result["locations"], *result.get("relatedLocations", [])]
    return [place["physicalLocation"]["region"]["startColumn"] for place in places]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_columns_count_code_points_also_in_a_merge_without_the_sources(shell, encoding):
    line = " ".join(each.split("//")[0] for each in (shell / "double_buffer_broken.pto").read_text().splitlines())
    line = line.replace("module attributes {", 'module attributes {note = "é向量😀", ')
    (shell / "k.pto").write_text(line, encoding)
    shell.text("check k.pto --sarif r.sarif --json-file r.json", 1)
    load, divide = line.index("pto.tload") + 1, line.index("pto.tdiv") + 1
    assert columns_in(sarif_run(shell / "r.sarif")["results"][0]) == [load, load, divide]
    (shell / "k.pto").unlink()
    shell.text("merge r.json --sarif merged.sarif", 1)
    assert (shell / "merged.sarif").read_text() == (shell / "r.sarif").read_text()


@pytest.mark.parametrize(
    "name, text, word",
    [
        ("case.json", '{"schema": 1, "note": "向量", "kernel": "gone.pto"}', '"kernel"'),
        ("k.cpp", "#include <pto/pto-inst.hpp>\nAICORE void k() { /* 向量 */ wait_flag(PIPE_V, PIPE_S, EVENT_ID0); }",
         "wait_flag"),
    ],
)
def test_columns_count_code_points_in_cases_and_cpp(shell, name, text, word):
    (shell / name).write_text(text, "utf-8-sig")
    shell.run("check", name, "--sarif", "r.sarif")
    assert columns_in(sarif_run(shell / "r.sarif")["results"][0]) == [text.splitlines()[-1].index(word) + 1]


def test_junit_has_a_case_for_each_kernel(shell):
    shell.text(f"run {BATCH} --junit r.xml", 2)
    cases = list(junit_suite(shell / "r.xml"))
    assert [case.get("name") for case in cases] == BATCH.split()
    assert [[part.tag for part in case if part.tag != "properties"] for case in cases] == [
        [],
        ["failure"],
        ["error"],
        ["system-out"],
    ]
    failure = cases[1].find("failure")
    assert failure.get("type") == "race" and "pto.set_flag[<PIPE_V>, <PIPE_MTE2>" in failure.text
    assert int(cases[0].find("*/property").get("value")) == shell.ptosim("run double_buffer.pto")["cycles"]


def test_a_warning_fails_its_case_under_werror(shell):
    shell.text("check findings/stale_cache.pto --werror --junit r.xml", 1)
    assert junit_suite(shell / "r.xml").find("*/failure").get("type") == "stale-cache"


@pytest.mark.parametrize("command", ["run g", "compare g g"])
def test_a_mismatch_stands_at_its_store(shell, command):
    shell.text("golden double_buffer.pto --out g")
    golden = shell.read("g/golden_v2.bin")
    if command.startswith("compare"):
        shell.write("g/v2.bin", golden)
    shell.write("g/golden_v2.bin", golden + (np.arange(golden.size) == 7))
    shell.text(f"{command} {FILES}", 1)
    (result,) = sarif_run(shell / "r.sarif")["results"]
    assert (result["ruleId"], place(result["locations"][0])) == ("mismatch", ("double_buffer.pto", 56))
    assert "in 1 of 131072 elements; the worst, at index 7" in junit_suite(shell / "r.xml").find("*/failure").text


def test_reports_are_the_same_for_any_jobs_and_each_time(shell):
    (shell / "bad.cpp").write_text("__global__ AICORE void k() { missing(); }")
    (shell / "unlinked.cpp").write_text("void missing();\n__global__ AICORE void k() { missing(); }")
    seen = set()
    for jobs in (1, 2, 7):
        text = shell.text(f"run {BATCH} findings bad.cpp unlinked.cpp -j {jobs} {FILES}", 2)
        seen.add((text, *((shell / name).read_bytes() for name in ("r.sarif", "r.xml", "r.json"))))
    assert len(seen) == 1


def test_the_json_file_is_what_json_prints(shell):
    assert shell.text(f"check {BATCH} --json --json-file r.json", 2) == (shell / "r.json").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "check --sarif matmul.pto double_buffer.pto",
        "check --junit double_buffer.cpp matmul.pto",
        "check matmul.pto --json-file g/case.json",
        "check matmul.pto --baseline old.json --json-file old.json",
        "merge old.json --sarif old.json",
        "merge g/.. --json-file all.json",
        "check matmul.pto --chip old.json --junit old.json",
        "run matmul.pto --trace t.json --json-file t.json",
        "check matmul.pto --sarif r --junit ./r",
    ],
)
def test_a_report_never_replaces_an_input(shell, line):
    shell.text("golden tiny.pto --out g --json-file old.json")
    before = shell.files(".")
    assert "choose another place" in shell.text(line, 2)
    assert shell.files(".") == before


def on_terminal(shell, *arguments, **environment):
    screen, device = pty.openpty()
    shell.env.pop("NO_COLOR", None)
    shell.run("check findings/flag_leak.pto", *arguments, env={"TERM": "xterm", **environment}, stdout=device)
    os.close(device)
    shown = b""
    # Its end is an error.
    with contextlib.suppress(OSError):
        while part := os.read(screen, 1 << 16):
            shown += part
    os.close(screen)
    return shown.decode().replace("\r\n", "\n")


def test_colour_is_only_for_a_terminal(shell):
    plain = shell.text("check findings/flag_leak.pto", 1)
    coloured = on_terminal(shell)
    assert "\x1b" not in plain and "\x1b[31merror\x1b[0m" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == plain
    assert on_terminal(shell, NO_COLOR="1") == on_terminal(shell, TERM="dumb") == plain
    assert on_terminal(shell, "--color", "never") == plain
    assert shell.text("check findings/flag_leak.pto --color always", 1) == coloured
    assert "\x1b" not in on_terminal(shell, "--json", "--color", "always")
