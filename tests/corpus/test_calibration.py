"""The built-in chips against the published measurements, as far as the kernels are the project's own."""

import json
import os
from pathlib import Path

import pytest

from shell import PTOSIM, ROOT, Shell

TIMING = Path(os.environ["PTOSIM_CORPUS_DIR"]) / "timing"


def calibrate(folder, *options):
    done = Shell(folder).start(PTOSIM, "calibrate", TIMING, "--json", *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_each_set_of_op_rows_is_within_five_percent(tmp_path):
    sets = calibrate(tmp_path, "--no-fit")["op_sets"]
    assert len(sets) == 10
    assert [each for each in sets if each["errors"]["mean_percent"] > 5] == []


def test_the_built_in_numbers_are_those_that_the_op_rows_give(tmp_path):
    assert calibrate(tmp_path)["changes"] == []


@pytest.mark.parametrize("family", ["ascendc_add", "ascendc_copy"])
@pytest.mark.parametrize("arch", ["a2a3", "a5"])
def test_the_vendors_samples_are_within_ten_percent(tmp_path, family, arch):
    folder = ROOT / "models/calibration"
    launches = json.loads((folder / "launches.json").read_text())
    launches["launches"] = [
        {**each, "run": [str(folder / each["run"][0]), *each["run"][1:]]}
        for each in launches["launches"]
        if (each["rows"]["set"], each["rows"]["arch"]) == (family, arch)
    ]
    (tmp_path / "launches.json").write_text(json.dumps(launches))
    (result,) = calibrate(tmp_path, "--no-fit", "--launches", "launches.json")["families"]
    assert result["errors"]["mean_percent"] <= 10 and result["errors"]["worst_percent"] <= 25
