"""This module ties tests to the rows of `ptosim ops --json`, so that each new op, form, arch or type needs a test."""

import re
from collections import namedtuple
from functools import cache

import pytest

from support.kernel_builder import Tile
from support.shell import ROOT, Shell

# An op without forms has no element type, and counts as one form.
Row = namedtuple("Row", "op form arch dtype")
COVERED = set()


@cache
def ops():
    """Returns the entry of each op, by its name."""
    return {op["name"]: op for op in Shell(ROOT).json("ops")["ops"]}


def rows_of(name):
    op = ops()[name]
    if not op["forms"]:
        return [Row(name, 0, arch, None) for arch in op["archs"]]
    return [
        Row(name, index, arch, dtype)
        for index, form in enumerate(op["forms"])
        for arch, dtypes in form["types"].items()
        for dtype in dtypes
    ]


def covers(*names, form=0):
    """Runs the test once for each of the instructions, on each architecture, with each of its types."""
    rows = [row for name in names for row in rows_of(name) if row.form == form]
    COVERED.update(rows)
    return pytest.mark.parametrize(
        "claim", [pytest.param([row], id=f"{row.op}-{row.arch}-{row.dtype}") for row in rows]
    )


def covers_together(*names, archs=("a3", "a5")):
    """Runs the test, which uses all of these ops, once on each architecture that has them."""
    claims = [
        [Row(name, 0, arch, None) for name in names]
        for arch in archs
        if all(arch in ops()[name]["archs"] for name in names)
    ]
    COVERED.update(row for claim in claims for row in claim)
    return pytest.mark.parametrize("claim", [pytest.param(claim, id=claim[0].arch) for claim in claims])


def on(*archs):
    """For a further test of ops whose rows other tests cover."""
    return pytest.mark.parametrize("claim", [pytest.param([Row(None, 0, arch, None)], id=arch) for arch in archs])


on_both = on("a3", "a5")


def require_claim(kernel, claim):
    """Fails unless the kernel has run, was checked, and uses each op and type of the claim."""
    assert kernel.reports, "the kernel never ran"
    assert kernel.has_expectations or kernel.reports[-1]["findings"] or kernel.reports[-1].get("printed"), "no check"
    for row in claim:
        if row.op is not None:
            assert re.search(rf"pto\.{re.escape(row.op)}(?![\w.])", kernel.text), f"{row.op} is not in the kernel"
        if row.dtype is not None:
            require_partial_use(kernel, row)


def require_partial_use(kernel, row):
    most_operands = len(ops()[row.op]["forms"][row.form]["operands"])
    for issued in kernel.issued:
        tiles = [operand for operand in issued.operands if isinstance(operand, Tile)]
        if (
            issued.op == row.op
            and len(issued.operands) <= most_operands
            and any(getattr(operand, "dtype", None) == row.dtype for operand in issued.operands)
            and (not tiles or any(tile.is_partial for tile in tiles))
        ):
            return
    pytest.fail(f"no {row.op} on {row.dtype} has a partial valid shape")
