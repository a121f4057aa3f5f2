"""These tests check the timelines that --trace writes for Perfetto and as VCD."""

import collections
import json

import pytest

from support.edits import lengthened, line_of
from support.processes import peak_bytes

pytestmark = pytest.mark.usefixtures("examples", "round_chip")


def events_of(shell, line, status=0):
    report = shell.ptosim(f"run {line} --chip round.json --trace t.json", status)
    return report, json.loads((shell / "t.json").read_text())["traceEvents"]


def read_vcd(path):
    """For each signal by its dotted name, its changes as (picoseconds, value); and the last time."""
    header, body = path.read_text().split("$enddefinitions $end\n")
    assert "$timescale 1 ps $end" in header
    scope, names = [], {}
    for words in map(str.split, header.splitlines()):
        if words[0] == "$scope":
            scope.append(words[2])
        elif words[0] == "$upscope":
            scope.pop()
        elif words[0] == "$var":
            assert words[3] not in names
            names[words[3]] = ".".join([*scope, words[4]])
    assert scope == []
    changes, time = collections.defaultdict(list), -1
    for line in body.splitlines():
        if line.startswith("#"):
            assert int(line[1:]) > time
            time = int(line[1:])
        elif not line.startswith("$"):
            value, code = line[1:].split() if line.startswith("b") else (line[0], line[1:])
            changes[names[code]].append((time, int(value, 2)))
    return changes, time


def time_at(changes, wanted, end):
    ends = [time for time, _ in changes[1:]] + [end]
    return sum(until - time for (time, value), until in zip(changes, ends) if value == wanted)


def test_a_slice_has_its_line_shapes_and_bytes(shell):
    _, events = events_of(shell, "double_buffer.pto")
    loads = [event["args"] for event in events if event["name"] == "tload"]
    line = line_of((shell / "double_buffer.pto").read_text(), "pto.tload")
    assert len(loads) == 16
    assert {(load["source"], load["bytes"]) for load in loads} == {(f"double_buffer.pto:{line}:7", 32 * 256 * 4)}
    assert "32x256 f32 in UB" in loads[0]["shapes"]


def test_a_stall_names_its_wait_and_the_op_that_it_waits_for(shell):
    _, events = events_of(shell, "double_buffer.pto")
    source = (shell / "double_buffer.pto").read_text()
    wait = line_of(source, "pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>")
    stalls = [event["args"] for event in events if event["name"] == "stall"]
    first = next(stall for stall in stalls if stall["source"] == f"double_buffer.pto:{wait}:7")
    assert first["waited_for"] == f"tload at double_buffer.pto:{line_of(source, 'pto.tload')}:7"


@pytest.mark.parametrize("memory, buffers", [("HBM", 1), ("L2", 2)])
def test_a_bandwidth_counter_sums_to_the_bytes(shell, memory, buffers):
    _, events = events_of(shell, "double_buffer.pto")
    steps = [(event["ts"], event["args"]["GB/s"]) for event in events if (event["ph"], event["name"]) == ("C", memory)]
    moved = sum(rate * 1e3 * (until - time) for (time, rate), (until, _) in zip(steps, steps[1:]))
    assert moved == pytest.approx(buffers * 512 * 256 * 4, rel=0.001)


def test_a_bandwidth_counter_shows_one_core_at_its_own_rate(shell):
    _, events = events_of(shell, "double_buffer.pto")
    assert max(event["args"]["GB/s"] for event in events if (event["ph"], event["name"]) == ("C", "HBM")) == 64


def test_the_signals_of_a_vcd_are_busy_as_long_as_the_pipes(shell):
    report = shell.ptosim("run matmul.pto --chip round.json --trace t.vcd")
    changes, end = read_vcd(shell / "t.vcd")
    assert end == 1000 * report["cycles"]
    for pipe in report["pipes"]:
        if pipe["pipe"] != "S":
            assert time_at(changes[f"{pipe['core']}.{pipe['pipe']}.busy"], 1, end) == 1000 * pipe["busy"], pipe
    source = (shell / "matmul.pto").read_text()
    assert {value for _, value in changes["aic0.FIX.line"]} == {0, line_of(source, "pto.tstore")}
    assert max(value for _, value in changes["aic0.MTE1.queued"]) == 32
    assert time_at(changes["memory0.hbm_busy"], 1, end) > 0


def test_a_vcd_tells_many_signals_apart(shell):
    shell.text("run double_buffer.pto --block-dim 48 --no-data --trace t.vcd", status=1)
    changes, _ = read_vcd(shell / "t.vcd")
    assert sum(name.endswith(".V.busy") and len(each) > 2 for name, each in changes.items()) == 48


def test_a_deadlock_has_both_traces_up_to_the_hang(shell):
    report, events = events_of(shell, "findings/deadlock.pto --trace t.vcd", status=1)
    line = report["findings"][0]["locations"][0]["line"]
    assert f":{line}:" in next(event["args"]["source"] for event in events if event["name"] == "waits for ever")
    changes, _ = read_vcd(shell / "t.vcd")
    assert line in [each[-1][1] for name, each in changes.items() if name.endswith("waits_at_line")]


def test_a_trace_of_another_format_is_refused(shell):
    assert ".vcd" in shell.text("run matmul.pto --trace t.txt", status=2)


def test_names_stay_text(shell):
    name = 'a "b"\\ <é>.pto'
    (shell / name).write_text((shell / "matmul.pto").read_text())
    _, events = events_of(shell, f"'{name}'")
    assert next(event for event in events if event["name"] == "tload")["args"]["source"].startswith(name)


def test_a_million_instructions_need_little_memory(shell):
    def peak_mib(parts):
        lengthened(shell, "long.pto", parts)
        return peak_bytes(shell, "run long.pto --no-data --trace t.json --trace t.vcd")[1] / 2**20

    short, long = peak_mib(16), peak_mib(1_000_000 // 18 + 1)
    written_mib = (shell / "t.json").stat().st_size / 2**20
    (shell / "t.json").unlink()
    assert written_mib > 150
    assert long - short < 32
