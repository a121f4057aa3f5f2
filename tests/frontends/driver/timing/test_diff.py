"""These tests check `ptosim diff`, and the options that fail a kernel for being too slow."""

import json

import pytest

from support.edits import edited, line_of, serialised
from support.reports import messages

pytestmark = pytest.mark.usefixtures("examples", "round_chip")

# On the round chip, an exponential in place of the sum has one more cycle for each repeat and 20 more to start.
SLOWER = ("pto.tadds ins(%out, %one : !tile, f32)", "pto.texp ins(%out : !tile)")
GROWTH = 16 * (128 + 20)
ROUND = "--chip round.json"


def save(shell, line, name):
    (shell / name).write_text(shell.text(f"{line} --json"))
    return json.loads((shell / name).read_text())["kernels"][0]


def diff(shell, line):
    return shell.json(f"diff {line}")


def growths(changes):
    return {change["name"]: change["after"] - change["before"] for change in changes}


def test_a_diff_names_the_line_that_changed(shell):
    source = edited(shell, "slower.pto", SLOWER, ("!tile =", "\n\n!tile ="))
    (change,) = diff(shell, f"double_buffer.pto slower.pto {ROUND}")["diffs"]
    assert change["after"]["cycles"] - change["before"]["cycles"] == GROWTH
    assert sum(growths(change["parts"]).values()) == GROWTH
    assert growths(change["lines"]) == {"texp on V": 16 * (256 + 40), "tadds on V": -16 * (128 + 20)}
    assert change["lines"][0]["location_after"]["line"] == line_of(source, "pto.texp") + 2
    assert growths(change["busy"]) == {"V of aiv": GROWTH}


def test_a_kernel_does_not_differ_from_itself(shell):
    assert shell.text("diff matmul.pto matmul.pto").strip().endswith("cycles (no change)")


def test_a_saved_result_serves_as_its_kernel(shell):
    serialised(shell)
    save(shell, "run serial.pto", "a.json")
    save(shell, "run double_buffer.pto", "b.json")
    text = shell.text("diff serial.pto double_buffer.pto")
    assert "before: bound by sync" in text and "after:  bound by the V pipe" in text
    assert shell.text("diff a.json b.json") == shell.text("diff a.json double_buffer.pto") == text


def test_results_of_two_chips_are_compared_in_time(shell):
    save(shell, "run matmul.pto --chip 910B4", "a.json")
    assert "us on 910B4 -> " in shell.text("diff a.json matmul.pto --chip 910B1")


@pytest.mark.parametrize("option", ["--chip 950", "--block-dim 8", "--l2 warm", "-D N=1", "--strict"])
def test_saved_results_take_no_options_of_a_kernel(shell, option):
    save(shell, "run matmul.pto", "a.json")
    assert f"{option.split()[0]} says how to run a kernel" in shell.text(f"diff a.json a.json {option}", status=2)


@pytest.mark.parametrize("option", ["--werror", "--schedule=lazy"])
def test_options_that_cannot_change_a_diff_are_refused(shell, option):
    assert option in shell.text(f"diff matmul.pto matmul.pto {option}", status=2)


def test_batches_pair_up_by_file(shell):
    save(shell, "run matmul.pto double_buffer.pto", "a.json")
    serialised(shell)
    save(shell, "run serial.pto matmul.pto", "b.json")
    result = diff(shell, "a.json b.json")
    assert [each["after"]["file"] for each in result["diffs"]] == ["matmul.pto"]
    assert result["unmatched"] == ["serial.pto", "double_buffer.pto"]


def test_a_kernel_in_cpp_can_be_a_side(shell):
    (change,) = diff(shell, "double_buffer.pto double_buffer.cpp")["diffs"]
    assert change["after"]["cycles"] == shell.ptosim("run double_buffer.cpp")["cycles"]
    # One reads 512x256 floats, and the other 8 tiles of 16x256.
    assert (512 * 256 * 4, 8 * 16 * 256 * 4) in [(each["before"], each["after"]) for each in change["work"]]


@pytest.mark.parametrize("side", ["findings/deadlock.pto", "missing.pto", "round.json"])
def test_a_side_without_cycles_is_bad_input(shell, side):
    assert side in shell.text(f"diff matmul.pto {side}", status=2)


def test_max_cycles_is_the_most_that_passes(shell):
    cycles = shell.ptosim("run matmul.pto")["cycles"]
    assert shell.ptosim(f"run matmul.pto --max-cycles {cycles}")["status"] == "ok"
    report = shell.ptosim(f"run matmul.pto --max-cycles {cycles - 1}", status=1)
    assert messages(report, "too-slow") == [f"it takes {cycles} cycles, more than the {cycles - 1} of --max-cycles"]


def test_a_baseline_fails_a_slower_kernel_and_blames_the_line(shell):
    before = save(shell, f"run double_buffer.pto {ROUND}", "base.json")["cycles"]
    gate = f"run double_buffer.pto {ROUND} --baseline base.json"
    assert shell.ptosim(gate)["findings"] == []
    source = edited(shell, "double_buffer.pto", SLOWER)
    (finding,) = shell.ptosim(gate, status=1)["findings"]
    assert finding["kind"] == "too-slow" and f"it takes {before + GROWTH} cycles" in finding["message"]
    assert finding["notes"][0]["location"]["line"] == line_of(source, "pto.texp") + 2
    percent = 100 * GROWTH / before
    shell.ptosim(f"{gate} --max-slowdown {percent + 0.1}")
    shell.ptosim(f"{gate} --max-slowdown {percent - 0.1}", status=1)


def test_a_baseline_passes_a_faster_kernel(shell):
    (shell / "old").mkdir()
    serialised(shell, "old/double_buffer.pto")
    save(shell, "run old/double_buffer.pto", "base.json")
    assert shell.ptosim("run double_buffer.pto --baseline base.json")["findings"] == []


def test_a_kernel_that_the_baseline_lacks_is_a_warning(shell):
    save(shell, "run matmul.pto", "base.json")
    assert "has no cycles for this kernel" in shell.text("run double_buffer.pto --baseline base.json")
    shell.text("run double_buffer.pto --baseline base.json --werror", status=1)


def test_a_baseline_of_another_chip_is_refused(shell):
    save(shell, "run matmul.pto --chip 910B4", "base.json")
    assert "the baseline is for the chip 910B4" in shell.text("run matmul.pto --baseline base.json", status=2)


@pytest.mark.parametrize(
    "text", ["", "{}", '{"schema": 2, "kernels": []}', '{"schema": 1, "kernels": [{"file": 3}]}', '{"kernels": [']
)
def test_a_bad_baseline_is_bad_input(shell, text):
    (shell / "base.json").write_text(text)
    assert "base.json:1:" in shell.text("run matmul.pto --baseline base.json", status=2)


def test_a_result_of_an_earlier_timing_model_opens_and_fails_no_kernel(shell):
    # Such a result has no timing_model, no bound, no critical path and no stalls.
    kernel = {"file": "double_buffer.pto", "entry": ["silu"], "arch": "a3", "status": "ok", "block_dim": 1}
    kernel |= {"chip": "910_9382", "cycles": 19119, "time_us": 10.62, "instructions": 264, "findings": []}
    kernel["pipes"] = [{"core": "aiv0", "pipe": "V", "busy": 18000}]
    (shell / "old.json").write_text(json.dumps({"schema": 1, "kernels": [kernel]}))
    assert "19119 -> " in shell.text("diff old.json double_buffer.pto")
    assert "different timing models" in shell.text("diff old.json double_buffer.pto")
    serialised(shell, "double_buffer.pto")
    (finding,) = shell.ptosim("run double_buffer.pto --baseline old.json")["findings"]
    assert finding["severity"] == "warning" and "another timing model" in finding["message"]
