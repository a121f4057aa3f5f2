"""These tests split a batch with --shard and --list, and join its results with `ptosim merge`."""

import json
import shutil

import pytest

from support.reports import junit_suite

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels")

CORPUS = "findings matmul.pto missing.pto double_buffer.cpp matmul.pto"


def run_shards(shell, count, line=f"run {CORPUS}", name="s"):
    for index in range(1, count + 1):
        shell.start("bash", "-c", f"$PTOSIM {line} --shard {index}/{count} --json > {name}{index}.json")
    return [f"{name}{index}.json" for index in range(1, count + 1)]


def files_of(text):
    return [kernel["file"] for kernel in json.loads(text)["kernels"]]


@pytest.mark.parametrize("count", [1, 3, 23])
def test_merged_shards_are_the_whole_result(shell, count):
    whole = shell.text(f"run {CORPUS} --json --sarif whole.sarif --junit whole.xml", 2)
    shards = " ".join(reversed(run_shards(shell, count)))
    assert shell.text(f"merge {shards} --json --sarif merged.sarif --junit merged.xml", 2) == whole
    for extension in ("sarif", "xml"):
        assert (shell / f"merged.{extension}").read_text() == (shell / f"whole.{extension}").read_text()


def test_shards_take_the_kernels_in_turn(shell):
    everything = sorted(f"findings/{path.name}" for path in (shell / "findings").iterdir())
    assert shell.text("check findings --list").split() == everything
    assert json.loads(shell.text("check findings --list --json --shard 2/4"))["files"] == everything[1::4]
    assert files_of(shell.text("check findings --shard 1/4 --json", 1)) == everything[::4]


def test_a_shard_without_kernels_passes(shell):
    assert shell.text("check matmul_broken.pto --shard 2/2 --junit r.xml").startswith("0 kernels")
    assert junit_suite(shell / "r.xml").get("tests") == "0"


def test_outputs_go_where_they_would_without_shards(shell):
    line = "run tiny.pto double_buffer.pto tiny.pto --out"
    shell.text(f"{line} whole")
    run_shards(shell, 3, f"{line} parts")
    assert shell.files("parts") == shell.files("whole") and len(shell.files("whole")) == 3


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1/0", "1", "a/b", "1/2/3", "-1/2", "1/99999999999999999999"])
def test_a_bad_shard_is_refused(shell, shard):
    assert "--shard" in shell.text(f"check matmul.pto --shard={shard}", 2)


@pytest.mark.parametrize("between", ["", "s2.json s2.json", "other2.json", "verified2.json"])
def test_a_merge_with_a_shard_missing_is_an_error(shell, between):
    run_shards(shell, 3, "check tiny.pto matmul.pto ring.pto")
    run_shards(shell, 3, "check tiny.pto double_buffer.pto ring.pto", "other")
    run_shards(shell, 3, "verify tiny.pto matmul.pto ring.pto", "verified")
    assert "of the same kernels is missing" in shell.text(f"merge s1.json {between} s3.json --json-file all.json", 2)
    assert not (shell / "all.json").exists()


def test_shards_from_checkouts_in_other_places_merge(shell):
    for index in (1, 2):
        shutil.copytree(shell / "findings", shell / f"runner{index}")
        shell.text(f"check {shell / f'runner{index}'} --shard {index}/2 --json-file results/{index}/r.json", 1)
    count = len(list((shell / "findings").glob("*.pto")))
    assert shell.text("merge results --json-file all.json", 1).startswith(f"{count} kernels")


def test_other_results_are_joined_in_order_with_their_fields(shell):
    shards = run_shards(shell, 2, "check tiny.pto matmul.pto")
    later = {"file": "new.pto", "status": "ok", "later_field": [1.5]}
    (shell / "later.json").write_text("\ufeff" + json.dumps({"schema": 1, "kernels": [later]}))
    done = shell.start("bash", "-c", f"$PTOSIM merge {shards[1]} - {shards[0]} < later.json")
    assert (done.returncode, files_of(done.stdout)) == (0, ["tiny.pto", "matmul.pto", "new.pto"])
    assert json.loads(done.stdout)["kernels"][2] == later and done.stderr.startswith("3 kernels: 3 ok")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "bad.json:1:1: error: invalid JSON"),
        ('{"schema": 1, "kernel": "k.pto"}', 'no "kernels"'),
        ('{"schema": 2, "kernels": []}', '"schema" is 2'),
        ('{"schema": 1, "kernels": [{"file": "k", "status": "fine"}]}', 'bad.json:1:41: error: "status" is "fine"'),
        ('{"schema": 1, "shard": {"index": 1, "count": 1, "kernels": 9, "corpus": ""}, "kernels": []}', "has 9"),
    ],
)
def test_a_bad_result_is_refused(shell, text, cause):
    (shell / "bad.json").write_text(text)
    assert cause in shell.text("merge bad.json", 2)
