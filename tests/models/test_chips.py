"""These tests check the built-in chips, and the descriptions of chips that users write."""

import json

import pytest

from support.edits import chip, edited
from support.reports import messages

pytestmark = pytest.mark.usefixtures("examples", "round_chip")

# From the vendor's platform configurations: the architecture, cube cores and MHz.
PARTS = {
    "910B1": ("a3", 24, 1850),
    "910B2": ("a3", 24, 1800),
    "910B3": ("a3", 20, 1800),
    "910B4": ("a3", 20, 1500),
    "910_9381": ("a3", 24, 1800),
    "910_9382": ("a3", 24, 1800),
    "910_9391": ("a3", 24, 1850),
    "910_9392": ("a3", 24, 1850),
    "950PR_9579": ("a5", 28, 1650),
    "950PR_9589": ("a5", 32, 1650),
    "950PR_9599": ("a5", 36, 1800),
    "950DT_9582": ("a5", 32, 1650),
}


def numbers_in(section):
    for value in section.values():
        if isinstance(value, dict):
            yield from numbers_in(value)
        elif not isinstance(value, str):
            yield value


def test_the_built_in_chips_are_the_documented_parts(shell):
    listed = json.loads(shell.text("chips --json"))["chips"]
    assert {each["name"]: (each["arch"], each["cube_cores"], each["clock_mhz"]) for each in listed} == PARTS


@pytest.mark.parametrize("name", PARTS)
def test_a_printed_description_gives_each_basis_and_times_as_the_chip_does(shell, name):
    (shell / "copy.json").write_text(shell.text(f"chips {name}"))
    description = json.loads((shell / "copy.json").read_text())
    del description["schema"]
    assert {entry[1] for entry in numbers_in(description)} <= {"measured", "documented", "vendor-model", "assumed"}
    edited(shell, "k.pto", (' attributes {pto.target_arch = "a3"}', ""))
    report = shell.ptosim(f"run k.pto --chip {name}")
    assert (report["chip"], report["arch"]) == (name, PARTS[name][0])
    assert report["time_us"] == pytest.approx(report["cycles"] / PARTS[name][2])
    assert shell.ptosim("run k.pto --chip copy.json") == report


@pytest.mark.parametrize(
    "name, part", [("910B", "910B2"), ("910c", "910_9382"), ("950", "950PR_9589"), ("Ascend910B3", "910B3")]
)
def test_a_family_stands_for_one_part(shell, name, part):
    assert json.loads(shell.text(f"chips {name}"))["name"] == part


def test_a_kernel_for_another_architecture_needs_the_option(shell):
    assert "give --arch a5" in shell.text("run double_buffer.pto --chip 950", status=2)
    assert shell.ptosim("run double_buffer.pto --chip 950 --arch a5")["chip"] == "950PR_9589"


@pytest.mark.parametrize("key", ["miss_bytes_per_cycle", "collision_bytes"])
def test_only_a_path_from_gm_takes_the_numbers_of_a_miss(shell, key):
    chip(shell, paths={"mat_to_left": {key: 64}})
    assert f'"{key}" is unknown' in shell.text("chips mine.json", status=2)


@pytest.mark.parametrize(
    "own, other, key",
    [
        ("910B", "950", "mask_cycles"),
        ("910B", "950", "binary.per_staggered_repeat"),
        ("950", "910B", "row_cycles"),
        ("950", "910B", "chain_cycles"),
        ("950", "910B", "binary.per_repeat_in_rows"),
        ("950", "910B", "binary.per_repeat_in_rows_16bit"),
    ],
)
def test_a_number_of_another_architecture_is_refused(shell, own, other, key):
    cost, _, last = key.rpartition(".")
    vector = {cost: {last: 3}} if cost else {last: 3}
    chip(shell, base=own, vector=vector)
    shell.text("chips mine.json")
    chip(shell, base=other, vector=vector)
    assert f'"{last}" is unknown' in shell.text("chips mine.json", status=2)


def test_a_what_if_changes_what_it_should(shell):
    def busy(report):
        return {pipe["pipe"]: pipe["busy"] for pipe in report["pipes"]}

    description = json.loads((shell / "round.json").read_text())
    description["vector"]["exp"]["per_repeat"] += 3
    (shell / "slow.json").write_text(json.dumps(description))
    before, after = (busy(shell.ptosim(f"run double_buffer.pto --chip {name}.json")) for name in ("round", "slow"))
    repeats = 512 * 256 * 4 // 256
    assert after["V"] - before["V"] == 3 * repeats
    assert after["MTE3"] == before["MTE3"]


def test_findings_follow_the_sizes_of_the_chip(shell):
    chip(shell, capacity_kib={"vec": 96})
    assert "out-of-bounds" in shell.text("check double_buffer.pto --chip mine.json", status=1)


def test_blocks_run_in_waves_over_the_cores_of_the_chip(shell):
    edited(shell, "k.pto", ("      pto.tstore", "//"))
    chip(shell, cube_cores=1, paths={"gm_to_vec": {"miss_bytes_per_cycle": 1000}})
    reports = [shell.ptosim(f"run k.pto --chip mine.json --block-dim {blocks}") for blocks in (1, 2, 3, 6)]
    assert [round(report["cycles"] / reports[0]["cycles"]) for report in reports] == [1, 1, 2, 3]
    assert {pipe["core"] for pipe in reports[-1]["pipes"]} == {"aiv0", "aiv1"}


def test_a_case_names_its_chip_and_the_option_overrides_it(shell):
    (shell / "sub").mkdir()
    chip(shell, "sub/mine.json")
    (shell / "sub/case.json").write_text('{"schema": 1, "kernel": "../matmul.pto", "chip": "mine.json"}')
    assert shell.ptosim("run sub/case.json")["chip"] == "mine"
    assert shell.ptosim("run sub/case.json --chip 910B4")["chip"] == "910B4"


def test_a_chip_of_another_architecture_than_the_option_is_refused(shell):
    assert "950PR_9589" in shell.text("run double_buffer.pto --chip 950 --arch a3", status=2)


def test_an_unknown_chip_lists_the_known(shell):
    assert "910B1, 910B2" in shell.text("run double_buffer.pto --chip 910Z", status=2)


@pytest.mark.parametrize(
    "members, line, cause",
    [
        ({"clock_mhz": 0}, 5, "a number from 1"),
        ({"clock_mhz": "fast"}, 5, '"clock_mhz" is "fast"'),
        ({"clock_mhz": [1800, "guessed"]}, 5, "a basis among"),
        ({"cube_cores": 2.5}, 5, "a whole number"),
        ({"cube_cores": 1e9}, 5, "from 1 to 256"),
        ({"memory": {"l2_mb": 1}}, 6, '"l2_mb" is unknown; expected one of l2_mib'),
        ({"memory": {"line_bytes": 100}}, 6, "a power of two"),
        ({"memory": 3}, 5, "a JSON object"),
        ({"paths": {"gm_to_vec": {"bytes_per_cycle": -1}}}, 7, "paths.gm_to_vec.bytes_per_cycle"),
        ({"base": "911"}, 4, "one of 910B1"),
        ({"arch": "a5"}, 5, "as its base is"),
        ({"schema": 2}, 2, "the only one that this release reads"),
    ],
)
def test_a_bad_description_gets_its_place_and_cause(shell, members, line, cause):
    chip(shell, **members)
    (finding,) = shell.ptosim("run double_buffer.pto --chip mine.json", status=2)["findings"]
    assert cause in finding["message"]
    assert (finding["locations"][0]["file"], finding["locations"][0]["line"]) == ("mine.json", line)
    assert f"mine.json:{line}:" in shell.text("chips mine.json", status=2)


@pytest.mark.parametrize("text", ["", "[]", '{"schema": 1, "name": "x", ', '{"schema": 1, "schema": 1}', "\0"])
def test_a_file_that_is_no_description_is_refused(shell, text):
    (shell / "mine.json").write_text(text)
    assert "mine.json:1:" in shell.text("run double_buffer.pto --chip mine.json", status=2)


def test_a_description_without_a_base_must_be_whole(shell):
    description = json.loads(shell.text("chips 950"))
    del description["paths"]["acc_to_vec"]
    (shell / "mine.json").write_text(json.dumps(description))
    (message,) = messages(shell.ptosim("run double_buffer.pto --chip mine.json", status=2))
    assert '"paths.acc_to_vec.bytes_per_cycle" is missing' in message


def test_a_description_may_be_saved_in_any_usual_way(shell):
    text = (shell / "round.json").read_text().replace('"clock_mhz"', '// 主频\n"clock_mhz"').replace("\n", "\r\n")
    (shell / "芯片.json").write_bytes(text.encode("utf-8-sig"))
    assert shell.ptosim("run matmul.pto --chip 芯片.json") == shell.ptosim("run matmul.pto --chip round.json")


def test_an_output_never_replaces_the_description(shell):
    before = (shell / "round.json").read_text()
    shell.text("run matmul.pto --chip round.json --trace round.json", status=2)
    assert (shell / "round.json").read_text() == before
