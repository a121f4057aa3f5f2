"""These tests check that every report lists only so many findings, and counts the others."""

import json
import re

from support.reports import junit_suite, sarif_run

FILES = "--json-file r.json --sarif r.sarif --junit r.xml"


def flood(errors, warnings=0, leak=False):
    """Warnings come first, from loads of cache lines that may be stale. Each error is a load past the buffer's end."""
    lines = [
        "!tile = !pto.tile_buf<vec, 2000x16xf32>",
        "!view = !pto.tensor_view<2000x16xf32>",
        "!part = !pto.partition_tensor_view<2000x16xf32>",
        "func.func @k(%x: !pto.ptr<f32>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {",
        *(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 16, 2000)),
        "%far = arith.constant 99999 : index",
        "%one = arith.constant 1.0 : f32",
        "%view = pto.make_tensor_view %x, shape = [%c2000, %c16], strides = [%c16, %c1] : !view",
        "%part = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c2000, %c16] : !view -> !part",
        "%tile = pto.alloc_tile : !tile",
        "pto.texpands ins(%one : f32) outs(%tile : !tile)",
        "pto.barrier <PIPE_ALL>",
        "pto.tstore ins(%tile : !tile) outs(%part : !part)",
        "pto.barrier <PIPE_ALL>",
    ]
    for i in range(warnings):
        lines += [
            f"%at{i} = arith.constant {16 * i} : index",
            f"%stale{i} = pto.load_scalar %x[%at{i}] : !pto.ptr<f32> -> f32",
        ]
    lines += [f"%value{i} = pto.load_scalar %x[%far] : !pto.ptr<f32> -> f32" for i in range(errors)]
    lines += ["pto.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]"] * leak
    return "\n".join([*lines, "return", "}", ""])


def check(shell, line, status):
    return shell.text(f"check {line} --count x=32000", status)


def saved(shell, name="r.json"):
    return json.loads((shell / name).read_text())["kernels"][0]


def omitted(kernel):
    return {(group["severity"], group.get("by")): group["count"] for group in kernel.get("omitted", [])}


def test_errors_are_listed_before_warnings_and_the_rest_is_counted(shell):
    (shell / "k.pto").write_text(flood(errors=3, warnings=1200))
    text = check(shell, f"k.pto {FILES}", 1)
    assert (text.count(": error: "), text.count(": warning: ")) == (3, 97)
    assert "k.pto: note: not listed: 1103 more findings (1103 warnings)\nk.pto: 1203 findings" in text
    kernel = saved(shell)
    assert [finding["severity"] for finding in kernel["findings"]] == ["warning"] * 997 + ["error"] * 3
    assert omitted(kernel) == {("warning", None): 203}
    run = sarif_run(shell / "r.sarif")
    assert (len(run["results"]), run["properties"]["omitted"]) == (1000, 203)
    assert "203 more findings" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    failure = junit_suite(shell / "r.xml").find("*/failure").text
    assert failure.count(": error: ") == 3 and failure.endswith("1103 more findings (1103 warnings)\n")


def test_a_flood_of_one_kind_hides_no_other(shell):
    (shell / "k.pto").write_text(flood(errors=300, leak=True))
    assert "[flag-leak]" in check(shell, "k.pto", 1)


def test_a_baseline_from_a_flood_accepts_all_of_it_and_no_more(shell):
    (shell / "k.pto").write_text(flood(errors=1500))
    check(shell, "k.pto --json-file base.json", 1)
    (shell / "k.pto").write_text("\n" + flood(errors=1500))
    assert "accepted 1400 more findings" in check(shell, "k.pto --baseline base.json --json-file next.json", 0)
    assert omitted(saved(shell, "next.json")) == {("error", "baseline"): 500}
    (shell / "k.pto").write_text("\n" + flood(errors=1501))
    assert check(shell, f"k.pto --baseline next.json {FILES}", 1).count(": error: ") == 1
    run = sarif_run(shell / "r.sarif")
    assert (len(run["results"]), run["properties"]) == (1, {"accepted": 1500, "omitted": 0})
    assert junit_suite(shell / "r.xml").find("*/failure").text.count(": error: ") == 1


def test_sarif_stays_within_the_limits_of_github(shell):
    (shell / "many").mkdir()
    for i in range(6):
        (shell / f"many/{i}.pto").write_text(flood(errors=0, warnings=900))
    (shell / "many/last.pto").write_text(flood(errors=2))
    check(shell, f"many {FILES}", 1)
    run = sarif_run(shell / "r.sarif")
    assert (len(run["results"]), run["properties"]["omitted"]) == (5000, 402)
    assert [result["level"] for result in run["results"][-3:]] == ["warning", "error", "error"]

    wordy = re.sub(r'"message": "', '"message": "' + "word " * 600, (shell / "r.json").read_text())
    (shell / "wordy.json").write_text(wordy)
    shell.text("merge wordy.json --json-file merged.json --sarif r.sarif", 1)
    run = sarif_run(shell / "r.sarif")
    assert 9_000_000 < (shell / "r.sarif").stat().st_size < 10_000_000
    assert len(run["results"]) + run["properties"]["omitted"] == 5402 and run["results"][-1]["level"] == "error"


def test_the_page_lists_the_errors_and_counts_the_rest(shell):
    (shell / "k.pto").write_text(flood(errors=2, warnings=150))
    shell.text("run k.pto --count x=32000 --report r.html", 1)
    data = json.loads(re.search(r'id="data">(.*?)</script>', (shell / "r.html").read_text())[1])
    assert [finding["severity"] for finding in data["result"]["findings"]] == ["warning"] * 98 + ["error"] * 2
    assert (len(data["marks"]), data["omissions"]) == (100, "not listed: 52 more findings (52 warnings)")
