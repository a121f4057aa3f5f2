"""These tests check how baselines and comments in the source accept known findings."""

import json
import re
import uuid
from pathlib import Path

import pytest

from support.edits import edited
from support.reports import junit_suite, kinds, messages, sarif_run

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels", "own_tmp")

LOAD = "pto.tload ins(%src : !part) outs(%in : !tile)"
DIVIDE = "pto.tdiv ins(%in, %out : !tile, !tile) outs(%out : !tile)"
LAST_WAIT = "pto.wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID1>]"


@pytest.fixture
def save(shell):
    """Saves the broken twin as k.pto, with some of its text replaced."""

    def save_with(*changes, source="double_buffer_broken.pto"):
        edited(shell, "k.pto", *changes, source=source)

    save_with()
    shell.text("run k.pto --json-file base.json", 1)
    return save_with


def leaks(*events, gap=0):
    """Flags that nothing waits for. Their lines differ only in the number of a value."""
    constants = "".join(f"%{event} = arith.constant {event} : index\n" for event in range(4))
    sets = "".join(f"pto.set_flag_dyn[<PIPE_V>, <PIPE_MTE2>, %{event}]\n" for event in events)
    return "\n" * gap + f"func.func @k() {{\n{constants}{sets}return\n}}"


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(
    "change",
    [
        ("module", "module"),
        ("module", "// Three\n// more\n// lines.\nmodule"),
        (DIVIDE, "\n\n" + DIVIDE),
        (LOAD, "\t" + LOAD.replace(" : ", ":") + ' loc("k.py":3:1)  // moved'),
        ("\n", "\r\n"),
    ],
)
def test_a_baseline_accepts_its_finding_wherever_it_moves(shell, save, command, change):
    save(change)
    report = shell.ptosim(f"{command} k.pto --baseline base.json")
    assert (report["status"], kinds(report), kinds(report, "accepted")) == ("ok", [], ["race"])
    assert report["accepted"][0]["by"] == "baseline"


def test_a_new_finding_fails_beside_a_known_one(shell, save):
    save((LAST_WAIT, ""))
    report = shell.ptosim("check k.pto --baseline base.json", 1)
    assert (kinds(report), kinds(report, "accepted")) == (["flag-leak"], ["race"])


def test_another_race_at_the_same_lines_is_new(shell, save):
    save(("pto.tdiv", "pto.tmul"))
    report = shell.ptosim("check k.pto --baseline base.json", 1)
    assert kinds(report) == ["race"] and "lacks 1 finding of the baseline" in report["notes"][0]


def test_another_kernel_gains_nothing_from_the_baseline(shell, save):
    assert kinds(shell.ptosim("check double_buffer_broken.pto --baseline base.json", 1)) == ["race"]


def test_a_kernel_may_move_but_its_copy_is_new(shell, save):
    (shell / "tmp/k.pto").write_text((shell / "k.pto").read_text())
    assert kinds(shell.ptosim("check tmp/k.pto --baseline base.json", 1)) == ["race"]
    (shell / "k.pto").unlink()
    assert kinds(shell.ptosim("check tmp/k.pto --baseline base.json"), "accepted") == ["race"]


def test_a_baseline_may_hold_a_kernel_for_each_architecture(shell):
    for arch in ("a3", "a5"):
        shell.text(f"run exp.pto --arch {arch} --json-file parts/{arch}.json")
    shell.text("merge parts --json-file base.json")
    for arch in ("a3", "a5"):
        report = shell.ptosim(f"run exp.pto --arch {arch} --baseline base.json")
        assert report["notes"] == [f"it takes {report['cycles']} cycles, and {report['cycles']} in the baseline"]


def test_an_accepted_op_that_was_left_out_gives_no_golden(shell, save):
    save(("<- out-of-bounds", "ptosim-ignore out-of-bounds: known"), source="findings/out_of_bounds.pto")
    assert "may have been left out" in shell.text("check k.pto")
    assert kinds(shell.ptosim("golden k.pto --out g", 1)) == ["out-of-bounds"] and not (shell / "g").exists()


def test_one_baseline_gates_findings_and_cycles(shell, save):
    save((DIVIDE, f"{DIVIDE}\npto.barrier <PIPE_V>\npto.texp ins(%out : !tile) outs(%out : !tile)"))
    report = shell.ptosim("run k.pto --baseline base.json", 1)
    assert (kinds(report), kinds(report, "accepted")) == (["too-slow"], ["race"])
    shell.text("run k.pto --baseline base.json --json-file slow.json", 1)
    assert kinds(shell.ptosim("run k.pto --baseline slow.json --max-cycles 1", 1)) == ["too-slow"]


def test_a_result_under_a_baseline_is_a_baseline(shell, save):
    shell.text("check k.pto --baseline base.json --json-file next.json")
    assert kinds(shell.ptosim("check k.pto --baseline next.json"), "accepted") == ["race"]


def test_findings_with_the_same_code_are_counted(shell):
    (shell / "k.pto").write_text(leaks(0, 1))
    shell.text("check k.pto --json-file base.json", 1)
    (shell / "k.pto").write_text(leaks(3, 2, gap=9))
    assert kinds(shell.ptosim("check k.pto --baseline base.json"), "accepted") == ["flag-leak"] * 2
    (shell / "k.pto").write_text(leaks(0, 1, 2))
    assert len(shell.ptosim("check k.pto --baseline base.json", 1)["findings"]) == 1
    (shell / "k.pto").write_text(leaks(0, 1, 2, gap=9))
    assert shell.text("check k.pto --baseline base.json", 1).count("cannot tell which are new") == 3


def test_a_fingerprint_never_changes(shell):
    code = "pto.set_flag_dyn[<PIPE_V>,<PIPE_MTE2>,%]"
    (shell / "k.pto").write_text(leaks(2))
    (leak,) = shell.ptosim("check k.pto", 1)["findings"]
    assert leak["fingerprint"] == str(uuid.uuid5(uuid.UUID(int=0), f"flag-leak\nerror\n{code}"))


def test_a_finding_without_a_fingerprint_accepts_nothing(shell, save):
    (shell / "old.json").write_text(re.sub(r',\s*"fingerprint": ".*"', "", (shell / "base.json").read_text()))
    assert kinds(shell.ptosim("run k.pto --baseline old.json", 1)) == ["race"]


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "kernel, kind", [("large_type", "out-of-bounds"), ("shared_line", "stale-cache"), ("small_matmuls", "race")]
)
def test_a_baseline_of_the_first_release_accepts_findings_whose_severity_has_changed(shell, kernel, kind, gap):
    """That release wrote released/baseline.json, with `check *.pto --block-dim 2 --strict`."""
    released = Path(__file__).parent / "released"
    (shell / f"{kernel}.pto").write_text(gap + (released / f"{kernel}.pto").read_text())
    report = shell.ptosim(f"check {kernel}.pto --block-dim 2 --strict --werror --baseline '{released}/baseline.json'")
    assert (kinds(report), set(kinds(report, "accepted"))) == ([], {kind})


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "kernel, then, is_older, is_accepted",
    [
        ("flag_leak", "warning", True, True),
        ("flag_leak", "warning", False, False),
        ("unwritten_padding", "error", True, True),
        ("unwritten_padding", "error", False, True),
    ],
)
def test_a_saved_warning_accepts_an_error_only_if_the_rules_are_newer(shell, kernel, then, is_older, is_accepted, gap):
    path = shell / f"findings/{kernel}.pto"
    saved = json.loads(shell.text(f"check {path} --werror --json", 1))
    (finding,) = saved["kernels"][0]["findings"]
    assert finding["severity"] != then
    code = path.read_text().splitlines()[finding["locations"][0]["line"] - 1].split("//")[0].replace(" ", "")
    finding.update(severity=then, fingerprint=str(uuid.uuid5(uuid.UUID(int=0), f"{finding['kind']}\n{then}\n{code}")))
    if is_older:
        del saved["kernels"][0]["severity_rules"]
    (shell / "base.json").write_text(json.dumps(saved))
    path.write_text(gap + path.read_text())
    shell.text(f"check {path} --werror --baseline base.json", 0 if is_accepted else 1)


def test_a_kernel_that_cannot_run_is_never_accepted(shell):
    shell.text("check tiny.pto --arg size=99 --max-instructions 9 --json-file base.json", 2)
    shell.text("check tiny.pto --arg size=99 --max-instructions 9 --baseline base.json", 2)


def test_only_a_kernel_that_cannot_go_on_says_that_the_rest_is_unchecked(shell):
    (shell / "crash.cpp").write_text("__global__ AICORE void k() { __builtin_trap(); }")
    shell.text("check findings/deadlock.pto crash.cpp --json-file base.json", 1)
    assert "did not reach its end" not in shell.text("check findings/deadlock.pto --baseline base.json")
    assert "did not reach its end" in shell.text("check crash.cpp --baseline base.json")


@pytest.mark.parametrize(
    "change",
    [
        (LOAD, f"{LOAD}  // ptosim-ignore race: 数据 is the same"),
        (DIVIDE, f"{DIVIDE} //ptosim-ignore  race :数据 is the same \r"),
        (LOAD, f"// ptosim-ignore race: 数据 is the same\n\n// More about it.\n{LOAD}"),
    ],
)
def test_a_comment_accepts_a_race_from_either_side(shell, save, change):
    save(change)
    report = shell.ptosim("check k.pto --sarif r.sarif --junit r.xml")
    (accepted,) = report["accepted"]
    assert (accepted["by"], accepted["reason"], report["findings"]) == ("comment", "数据 is the same", [])
    run = sarif_run(shell / "r.sarif")
    assert (run["results"], run["properties"]["accepted"]) == ([], 1)
    assert junit_suite(shell / "r.xml").get("failures") == "0"
    assert "accepted the race at k.pto:" in shell.text("run k.pto")


@pytest.mark.parametrize(
    "change",
    [
        (LOAD, f"{LOAD}  // ptosim-ignore deadlock: another kind"),
        (LOAD, f"{LOAD}\n// ptosim-ignore race: the next line"),
        ("module", "// ptosim-ignore race: far away\nmodule"),
    ],
)
def test_a_comment_that_accepts_nothing_is_named(shell, save, change):
    save(change)
    report = shell.ptosim("check k.pto", 1)
    assert kinds(report) == ["race"] and re.search(r"at k.pto:\d+:\d+ accepts nothing", report["notes"][0])


@pytest.mark.parametrize("command", ["check", "verify"])
@pytest.mark.parametrize(
    "comment, cause",
    [("race", "a reason"), ("race:  ", "a reason"), ("", "KIND"), ("raec: typo", "KIND"), ("invalid-ir: no", "KIND")],
)
def test_a_comment_needs_a_kind_and_a_reason(shell, save, command, comment, cause):
    save((LOAD, f"{LOAD} // ptosim-ignore {comment}"))
    assert re.match(rf"k.pto:39:56: error: .*{cause}", shell.text(f"{command} k.pto", 2))


def test_a_comment_accepts_only_one_finding(shell, save):
    fill = "pto.texpands ins(%one : f32) outs(%b : !tile)  // <- race"
    store = "pto.tstore ins(%top : !low) outs(%part : !half)"
    more = f"""{fill}
        %top = pto.alloc_tile addr = %at0 : !low
        %c4 = arith.constant 4 : index
        %part = pto.partition_view %view, offsets = [%c8, %c0], sizes = [%c4, %c64] : !view -> !half
        {store}"""
    types = "!low = !pto.tile_buf<vec, 4x64xf32>\n!half = !pto.partition_tensor_view<4x64xf32>\nfunc.func"
    both = [(fill, more), ("func.func", types), ("  pto.tload", "// ptosim-ignore race: one\npto.tload")]
    save(*both, source="findings/race_by_address.pto")
    report = shell.ptosim("check k.pto", 1)
    assert (kinds(report), kinds(report, "accepted")) == (["race"], ["race"])
    for other_side in ("pto.texpands", "pto.tstore"):
        save(*both, (other_side, f"// ptosim-ignore race: two\n{other_side}"), source="findings/race_by_address.pto")
        assert kinds(shell.ptosim("check k.pto"), "accepted") == ["race", "race"]


def test_taking_a_comment_away_brings_its_finding_back(shell, save):
    save((LOAD, f"{LOAD}  // ptosim-ignore race: for now"))
    shell.text("check k.pto --json-file commented.json")
    save()
    assert kinds(shell.ptosim("check k.pto --baseline commented.json", 1)) == ["race"]


def test_golden_honours_a_comment_but_never_for_a_hang(shell, save):
    save((LOAD, f"{LOAD}  // ptosim-ignore race: known"))
    assert kinds(shell.ptosim("golden k.pto --out g"), "accepted") == ["race"]
    assert json.loads((shell / "g/case.json").read_text())["expect"]
    save(("<- deadlock", "ptosim-ignore deadlock: known"), source="findings/deadlock.pto")
    shell.text("check k.pto")
    assert messages(shell.ptosim("golden k.pto --out h", 1), "deadlock") and not (shell / "h").exists()


def test_cpp_takes_baselines_and_comments(shell):
    source = (shell / "double_buffer.cpp").read_text()
    count = len(shell.ptosim("check double_buffer.cpp -DBROKEN --json-file base.json", 1)["findings"])
    (shell / "double_buffer.cpp").write_text("// One more line.\n" + source)
    assert len(shell.ptosim("check double_buffer.cpp -DBROKEN --baseline base.json")["accepted"]) == count
    quoted = r'''(void)'"', (void)"a \" // ptosim-ignore nothing";'''
    comment = "/* ptosim-ignore race: why\nand more */"
    (shell / "k.cpp").write_text(source.replace("    TEXP(", f"{quoted}\n{comment}\nTEXP("))
    report = shell.ptosim("check k.cpp -DBROKEN", 1)
    assert (report["accepted"][0]["reason"], len(report["findings"])) == ("why", count - 1)
