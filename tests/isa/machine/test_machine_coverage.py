"""These tests fail if a machine row of `ptosim ops --json` has no trial, or if a trial could claim one falsely."""

import runpy
from pathlib import Path

import pytest

from support.machine import Trial
from support.machine_kernel import Kernel
from support.machine_rows import CALLED, COUNTER, GAPS, STRIDES, needs_met_by, needs_of, rows
from support.machine_trials import check


def test_every_machine_row_has_a_trial_with_each_of_its_types():
    met = set()
    for path in Path(__file__).parent.glob("test_*.py"):
        tests = [test for name, test in runpy.run_path(path).items() if name.startswith("test_")]
        # A mark other than the list of cases could skip a test, or let it fail.
        for test in [test for test in tests if hasattr(test, "cases") and len(test.pytestmark) == 1]:
            met.update(*(needs_met_by(case.trial) for case in test.cases))
    unmet = sorted(str(need) for row in rows() for need in needs_of(row) - met)
    assert not unmet, "\n".join(unmet)


def negation(issue="run", mask=0xFF, fields=(1, 1, 1, 8, 8)):
    """Returns a trial of vnot, whose reference is right for the default arguments."""
    t = Trial("negation", "a3")
    dst, src = t.blank("UB", "u16", 128), t.noise("UB", "u16", 128)
    t.prepare("set_vector_mask", 0, mask)
    getattr(t, issue)("vnot", dst, src, *fields)
    dst.codes[:8] = ~src.codes[:8]
    return t


@pytest.mark.parametrize(
    "arguments, conditions",
    [
        ({"issue": "prepare"}, set()),
        ({}, {CALLED}),
        ({"mask": 0b101, "fields": (1, 3, 3, 23, 23)}, {CALLED}),
        ({"mask": 0b101, "fields": (2, 3, 1, 23, 23)}, {CALLED, GAPS}),
        ({"fields": (2, 3, 3, 23, 23)}, {CALLED, STRIDES}),
    ],
)
def test_a_call_meets_only_the_conditions_that_its_arguments_show(arguments, conditions):
    met = needs_met_by(negation(**arguments))
    assert {need.condition for need in met} == conditions
    assert {need.types for need in met} <= {None, ("u16", "u16")}


def test_a_masked_row_needs_gaps_a_count_and_strides():
    [row] = [row for row in rows() if row["name"] == "vnot"]
    assert {need.condition for need in needs_of(row)} == {CALLED, GAPS, COUNTER, STRIDES}


def test_a_trial_fails_for_a_stray_write_or_for_a_claim_without_effect(shell):
    right, stray, idle = negation(), negation(mask=0x1FF), negation()
    idle.run("set_deqscale", "(half)2")
    kernel = Kernel(shell, [right, stray, idle])
    check(right, kernel)
    with pytest.raises(AssertionError, match=r"1 u16 elements differ .* \[8\] hold"):
        check(stray, kernel)
    with pytest.raises(AssertionError, match="also passes without set_deqscale"):
        check(idle, kernel)
