"""These tests check that `ptosim calibrate` finds the numbers that they plant in made-up measurements."""

import json

import pytest

from support.edits import chip, edited, serialised

pytestmark = pytest.mark.usefixtures("examples")

OPS = "set,arch,chip,op,dtype,params,cycles,use\n"
KERNELS = "set,arch,config,time_us,use\n"


def calibrate(shell, options=""):
    return shell.json(f"calibrate . {options}")


def changes(result):
    return {(change["chip"], change["key"]): change["after"] for change in result["changes"]}


def write_exponentials(shell):
    rows = [f"mine,a2a3,910B1,vexp,fp32/fp32,repeat={n},{5 * n},yes\n" for n in (8, 32, 128)]
    (shell / "op_cycles.csv").write_text("".join([OPS, *rows, "mine,a2a3,910B1,vexp,fp32/fp32,repeat=8,1,no\n"]))


def test_op_rows_move_the_number_that_they_depend_on_and_no_other(shell):
    write_exponentials(shell)
    (before,) = calibrate(shell, "--no-fit")["op_sets"]
    assert (before["errors"]["points"], before["errors"]["mean_percent"]) == (3, pytest.approx(60))
    result = calibrate(shell, "--out fitted")
    assert changes(result) == {("910B2", "vector.exp.per_repeat"): pytest.approx(5, rel=0.01)}
    assert result["op_sets"][0]["errors"]["worst_percent"] < 1
    assert shell.ptosim("run double_buffer.pto --chip fitted/910B2.json")["cycles"] == pytest.approx(
        shell.ptosim("run double_buffer.pto --chip 910B2")["cycles"] + 3 * 2048, rel=0.005
    )


def test_measurements_may_be_saved_in_any_usual_way(shell):
    write_exponentials(shell)
    plain = calibrate(shell)
    text = (shell / "op_cycles.csv").read_text().replace("mine", '"mine"').replace("\n", "\r\n")
    text = text.replace(",", ", ").replace("use", "Use").replace("yes", "Yes")
    (shell / "op_cycles.csv").write_bytes(f"{text} \r\n,,\r\n".encode("utf-8-sig"))
    assert calibrate(shell) == plain


def write_kernel_times(shell, extra_us):
    """Two families of kernels, on a chip whose HBM is slow. One of them takes longer, for no reason in the model."""
    edited(shell, "overlap.pto", ("      pto.tstore", "//"))
    serialised(shell)
    edited(shell, "serial.pto", ("      pto.tstore", "//"), source="serial.pto")
    chip(shell, memory={"hbm_read_tb_per_s": 0.5})
    rows = []
    for family in ("overlap", "serial"):
        for blocks in (1, 32, 48):
            report = shell.ptosim(f"run {family}.pto --chip mine.json --l2-bypass x --block-dim {blocks}")
            time_us = report["time_us"] + report["launch_us"] + extra_us * (family == "serial")
            rows.append(f"{family},a2a3,blocks={blocks},{time_us},yes\n")
    (shell / "op_cycles.csv").write_text(OPS)
    (shell / "kernel_times.csv").write_text("".join([KERNELS, *rows, "other,a2a3,blocks=1,5,yes\n"]))
    run = ["{set}.pto", "--chip", "910C", "--l2-bypass=x", "--block-dim", "{blocks}"]
    launches = [{"rows": {"set": ["overlap", "serial"]}, "run": run}]
    (shell / "launches.json").write_text(json.dumps({"schema": 1, "launches": launches}))


def test_kernels_give_the_bandwidth_that_no_op_row_shows(shell):
    write_kernel_times(shell, extra_us=0)
    before = calibrate(shell, "--no-fit --launches launches.json")
    assert min(each["errors"]["mean_percent"] for each in before["families"]) > 15
    result = calibrate(shell, "--launches launches.json")
    assert changes(result)[("910B2", "memory.hbm_read_tb_per_s")] == pytest.approx(0.5, rel=0.05)
    assert max(each["errors"]["mean_percent"] for each in result["families"]) < 3
    assert result["not_run"] == {"other": 1}


def test_a_family_has_no_part_in_the_numbers_that_judge_it(shell):
    def predictions(extra_us):
        write_kernel_times(shell, extra_us)
        rows = [row for row in calibrate(shell, "--launches launches.json")["kernels"] if row["set"] == "serial"]
        return [row["predicted_us"] for row in rows], [row["left_out_us"] for row in rows]

    (fitted, left_out), (fitted_to_slower, left_out_of_slower) = predictions(0), predictions(10)
    assert fitted_to_slower[0] > 1.1 * fitted[0]
    assert left_out_of_slower == left_out


@pytest.mark.parametrize(
    "row, cause",
    [
        ("s,a2a3,910B1,vexp,fp32,repeat=8,fast,yes", "expected a number above zero"),
        ("s,a2a3,910B1,vnew,fp32,repeat=8,3,yes", "the instruction vnew is unknown"),
        ("s,a2a3,999,vexp,fp32,repeat=8,3,yes", "the chip 999 is not built in"),
        ("s,a2a3,910B1,vexp,fp32,,3,yes", "the row has no repeat"),
        ("s,a2a3,910B1,ub_to_l0a,any,bytes=64,3,yes", "has no cost for this"),
        ("s,a2a3,910B1,vexp,fp32,repeat=8,3,true", "expected yes or no"),
        ("s,a2a3,910B1", "the row has 3 fields"),
    ],
)
def test_a_bad_row_gets_its_place_and_cause(shell, row, cause):
    (shell / "op_cycles.csv").write_text(f"{OPS}{row}\n")
    printed = shell.text("calibrate .", status=2)
    assert "op_cycles.csv:2:1" in printed and cause in printed


def write_launch(shell, run, path="launches.json"):
    (shell / "op_cycles.csv").write_text(OPS)
    (shell / "kernel_times.csv").write_text(f"{KERNELS}mine,a2a3,n=1,5,yes\n")
    (shell / path).write_text(json.dumps({"schema": 1, "launches": [{"rows": {}, "run": run}]}))


def test_paths_are_relative_to_the_file_of_launches(shell):
    (shell / "far").mkdir()
    (shell / "double_buffer.pto").rename(shell / "far/k.pto")
    (shell / "far/x.bin").write_bytes(bytes(512 * 256 * 4))
    write_launch(shell, ["k.pto", "--arg", "x=@x.bin"], "far/launches.json")
    assert [row["set"] for row in calibrate(shell, "--no-fit --launches far/launches.json")["kernels"]] == ["mine"]


@pytest.mark.parametrize(
    "run, cause",
    [
        (["{nothing}"], "has no nothing"),
        (["matmul.pto", "--what"], "--what"),
        (["matmul.pto", "--werror"], "--werror"),
        (["matmul.pto", "--schedule=lazy"], "--schedule"),
        (["matmul.pto", "--chip", "copy.json"], "copy.json is not built in"),
        (["case.json"], "copy.json is not built in"),
        (["findings/deadlock.pto"], "its end"),
    ],
)
def test_a_bad_launch_gets_its_cause(shell, run, cause):
    # A copy keeps the name of the built-in chip, whatever its numbers are.
    (shell / "copy.json").write_text(shell.text("chips 910C"))
    (shell / "case.json").write_text(json.dumps({"schema": 1, "kernel": "matmul.pto", "chip": "copy.json"}))
    write_launch(shell, run)
    printed = shell.text("calibrate . --launches launches.json", status=2)
    assert "launches.json:1:" in printed and cause in printed
