"""On thousands of seeded random programs, `ptosim check` agrees with the brute-force oracle.

PTOSIM_ORACLE_SEED chooses other programs. Those on which the two disagree stay in pytest's temporary directory.
"""

import os
from collections import Counter
from functools import cache
from random import Random

import pytest

from generator import Generator
from mutation import mutate
from oracle import Oracle
from printer import to_ir

SEED = os.environ.get("PTOSIM_ORACLE_SEED", "0")
# The number of programs for each number of blocks, without --strict and with it.
BATCHES = {(1, False): 1500, (2, False): 800, (3, False): 500, (1, True): 900, (2, True): 300, (3, True): 200}
# These are about values, and the oracle judges only order.
IGNORED_KINDS = {"uninitialized-read", "stale-cache", "operand-overlap", "layout-mismatch", "misaligned"}
LEAST_OF_VERDICT = {
    "clean": 1500,
    "race": 800,
    "deadlock": 250,
    "flag-leak": 150,
    "flag-overflow": 150,
    "wrong-core": 100,
}
LEAST_OF_MECHANISM = 10
MECHANISMS = [
    *"tload tstore tadd taxpy tgetval tsetval load_scalar store_scalar tmov tmatmul tmatmul.acc".split(),
    *"set_flag set_flag_dyn record_event barrier barrier_sync get_buf set_cross_block".split(),
    *(f"sync.set {mode}" for mode in (0, 1, 2)),
    *(f"syncall {kinds}" for kinds in ("aiv_only", "aic_only", "mix")),
    *(f"{arch} {what}" for arch in ("a3", "a5") for what in ("trsqrt", "set_intra_block", "tpush", "ring wraps")),
    *("two atomics", "a pipe in order", "a long vector chain", "a composed chain", "chained matmuls"),
    *("small matmuls", "moves on MTE1", "a used value"),
    "more than 15 credits",
]


class Case:
    """A program, and what the oracle says of it."""

    def __init__(self, blocks, strict, number):
        random = Random(f"{SEED} {blocks} {strict} {number}")
        program = Generator(random, blocks).program()
        if random.random() < 0.55:
            mutate(random, program)
        self.text = to_ir(program)
        oracle = Oracle(program)
        self.kinds, self.used = oracle.kinds, oracle.used
        self.races = severest((frozenset((a.op.line, b.op.line)), severity) for a, b, severity in oracle.races)
        self.open = {(frozenset((a.op.line, b.op.line)), "error") for a, b in oracle.open_pairs}

    def disagreement(self, result):
        errors = [f for f in result["findings"] if f["severity"] == "error" and f["kind"] not in IGNORED_KINDS]
        kinds = {finding["kind"] for finding in errors}
        if result["status"] == "error":
            return f"ptosim refuses it: {errors}"
        if "deadlock" in kinds & self.kinds:  # What else is found depends on how far each pipe gets.
            return None
        if kinds - {"race"} != self.kinds - {"race"}:
            return f"ptosim finds {sorted(kinds)}, the oracle {sorted(self.kinds)}"
        races = [finding for finding in result["findings"] if finding["kind"] == "race"]
        reported = severest((frozenset(place["line"] for place in f["locations"]), f["severity"]) for f in races)
        if invented := sorted((sorted(lines), severity) for lines, severity in reported - self.races - self.open):
            return f"only ptosim finds races between lines {invented}"
        if missed := sorted((sorted(lines), severity) for lines, severity in self.races - reported):
            return f"only the oracle finds races between lines {missed}"
        return None


def severest(races):
    races = set(races)
    return {(lines, severity) for lines, severity in races if severity == "error" or (lines, "error") not in races}


@cache
def batch(blocks, strict):
    return [Case(blocks, strict, number) for number in range(BATCHES[blocks, strict])]


def all_cases():
    return [case for key in BATCHES for case in batch(*key)]


@pytest.mark.parametrize("blocks, strict", BATCHES)
def test_the_checker_agrees_with_the_oracle(shell, blocks, strict):
    cases = {shell / f"{number}.pto": case for number, case in enumerate(batch(blocks, strict))}
    for path, case in cases.items():
        path.write_text(case.text)
    options = ["--block-dim", str(blocks)] + ["--strict"] * strict
    results = {each["file"]: each for each in shell.json("check", shell.folder, *options, status=None)["kernels"]}
    disagreements = []
    for path, case in sorted(cases.items(), key=lambda item: len(item[1].text)):
        if why := case.disagreement(results[str(path)]):
            disagreements.append(f"{path}: {why}")
        else:
            path.unlink()
    if disagreements:
        summary = f"{len(disagreements)} disagreements with {' '.join(options)}, the shortest first:"
        pytest.fail("\n".join([summary, *disagreements[:10]]), pytrace=False)


def test_every_verdict_is_common():
    counts = Counter(kind for case in all_cases() for kind in case.kinds or ["clean"])
    assert {kind: counts[kind] for kind, least in LEAST_OF_VERDICT.items() if counts[kind] < least} == {}


@pytest.mark.parametrize("clean", [True, False], ids=["clean", "faulty"])
def test_every_mechanism_is_common(clean):
    counts = Counter(name for case in all_cases() if clean != bool(case.kinds) for name in case.used)
    assert {name: counts[name] for name in MECHANISMS if counts[name] < LEAST_OF_MECHANISM} == {}
