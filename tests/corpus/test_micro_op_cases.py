"""These tests run upstream's launches of A5's micro-ops, and compare the op listing with upstream's."""

import csv
from collections import Counter
from pathlib import Path

import pytest

from folders import CORPUS
from support.op_table import ops

MICRO = CORPUS / "micro"


def table(path, columns=None):
    with open(path) as file:
        return list(csv.DictReader((line for line in file if not line.startswith("#")), columns, delimiter="\t"))


@pytest.fixture(scope="module")
def results(module_shell):
    kernels = module_shell.kernels(f"run {MICRO / 'cases'} -j 2", status=None)
    return {"/".join(Path(kernel["file"]).parts[-3:-1]): kernel for kernel in kernels}


def test_every_op_is_listed_and_marked_if_no_case_runs_it():
    upstream = table(MICRO / "OPS_MICRO.txt", ["op", "family", "live", "old"])
    assert len(upstream) == 454
    marked = {row["op"]: ops()[row["op"].removeprefix("pto.")]["from_definition_only"] for row in upstream}
    assert marked == {row["op"]: row["live"] == row["old"] == "0" for row in upstream}


def test_each_miss_and_each_finding_has_a_known_cause(results):
    assert len(results) == 440
    known = Counter((row["case"], row["result"]) for row in table(Path(__file__).with_name("micro_findings.tsv")))
    found = Counter()
    for case, result in results.items():
        assert result["comparisons"], (case, result["findings"])
        found.update((case, kind) for kind in {finding["kind"] for finding in result["findings"]})
        if any(comparison["mismatches"] for comparison in result["comparisons"]):
            found[case, "mismatch"] += 1
    assert found == known
