"""These tests compare the built-in chips with the published measurements, where the kernels are the project's own."""

import json

import pytest

from folders import CORPUS
from support.shell import ROOT

TIMING = CORPUS / "timing"


def calibrate(shell, *options):
    return shell.json("calibrate", TIMING, *options)


def test_each_set_of_op_rows_is_within_five_percent(shell):
    sets = calibrate(shell, "--no-fit")["op_sets"]
    assert len(sets) == 10
    assert [each for each in sets if each["errors"]["mean_percent"] > 5] == []


def test_the_built_in_numbers_are_those_that_the_op_rows_give(shell):
    assert calibrate(shell)["changes"] == []


@pytest.mark.parametrize("family", ["ascendc_add", "ascendc_copy"])
@pytest.mark.parametrize("arch", ["a2a3", "a5"])
def test_the_vendors_samples_are_within_ten_percent(shell, family, arch):
    folder = ROOT / "models/calibration"
    launches = json.loads((folder / "launches.json").read_text())
    launches["launches"] = [
        {**each, "run": [str(folder / each["run"][0]), *each["run"][1:]]}
        for each in launches["launches"]
        if (each["rows"]["set"], each["rows"]["arch"]) == (family, arch)
    ]
    (shell / "launches.json").write_text(json.dumps(launches))
    (result,) = calibrate(shell, "--no-fit", "--launches", "launches.json")["families"]
    assert result["errors"]["mean_percent"] <= 10 and result["errors"]["worst_percent"] <= 25
