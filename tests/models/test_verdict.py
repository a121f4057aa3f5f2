"""These tests check ptosim's verdict on what bounds a kernel's time."""

import pytest

from support.edits import chip, edited, line_of, serialised

pytestmark = pytest.mark.usefixtures("examples", "round_chip")


def test_the_verdict_of_a_kernel_that_computes(shell):
    source = (shell / "double_buffer.pto").read_text()
    report = shell.ptosim("run double_buffer.pto --chip round.json")
    assert (report["bound"]["kind"], report["bound"]["busiest"]) == ("pipe", "V")
    path = report["critical_path"]
    assert sum(part["cycles"] for part in path["parts"]) == report["cycles"]
    assert sum(line["cycles"] for line in path["lines"]) == report["cycles"]
    assert path["lines"][0]["location"]["line"] == line_of(source, "pto.tdiv")
    assert path["lines"][0]["text"].strip().startswith("pto.tdiv")

    elements = 512 * 256
    rates = {rate["name"]: rate for rate in report["rates"]}
    assert {name: rate["amount"] for name, rate in rates.items()} == {
        "vector": 4 * elements,
        "L2": 2 * 4 * elements,
        "HBM": 4 * elements,
    }
    assert [rate["peak_per_second"] for rate in rates.values()] == pytest.approx([64e9, 4e12, 1e12])
    assert rates["HBM"]["per_second"] == pytest.approx(4 * elements / report["time_us"] * 1e6)
    assert shell.text("run double_buffer.pto").splitlines()[-1].strip().startswith("bound by the V pipe")


def test_a_product_is_measured_against_the_cube(shell):
    cube = shell.ptosim("run matmul.pto --chip round.json")["rates"][0]
    assert (cube["name"], cube["amount"]) == ("cube", 2 * 128 * 256 * 512)
    assert cube["peak_per_second"] == pytest.approx(2 * 4096e9)


def test_pipes_that_take_turns_are_bound_by_sync(shell):
    serialised(shell)
    report = shell.ptosim("run serial.pto --chip round.json")
    assert report["bound"]["kind"] == "sync"
    stall = next(stall for stall in report["stalls"] if stall["pipe"] == "V")
    assert (stall["wait"]["op"], stall["waited_for"]["op"]) == ("barrier", "tload")
    assert "barrier waits for tload on MTE2 at line" in shell.text("run serial.pto --chip round.json")


def test_many_blocks_are_bound_by_the_memory_that_they_share(shell):
    edited(shell, "k.pto", ("      pto.tstore", "//"))
    one, many = (shell.ptosim(f"run k.pto --chip round.json --l2-bypass x --block-dim {n}") for n in (1, 48))
    assert (one["bound"]["kind"], many["bound"]["kind"], many["bound"]["busiest"]) == ("pipe", "memory", "HBM")
    assert many["cycles"] >= 48 * 512 * 256 * 4 / 1000


def test_the_timing_does_not_depend_on_the_data(shell):
    chip(shell)
    with_data, without = (shell.ptosim(f"run matmul.pto --chip mine.json {flag}") for flag in ("", "--no-data"))
    assert with_data["critical_path"] == without["critical_path"]
