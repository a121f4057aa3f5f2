"""Ties tests to the rows of `ptosim ops --json`, so that a new op, form, architecture or type needs a test."""

from collections import namedtuple

import pytest

from kernel import ptosim

OPS = {op["name"]: op for op in ptosim("ops")["ops"]}
# An op without forms has no element type, and counts as one form.
Row = namedtuple("Row", "op form arch dtype")
COVERED = set()


def rows_of(name):
    op = OPS[name]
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
        if all(arch in OPS[name]["archs"] for name in names)
    ]
    COVERED.update(row for claim in claims for row in claim)
    return pytest.mark.parametrize("claim", [pytest.param(claim, id=claim[0].arch) for claim in claims])


def on(*archs):
    """For a further test of ops whose rows other tests cover."""
    return pytest.mark.parametrize("claim", [pytest.param([Row(None, 0, arch, None)], id=arch) for arch in archs])


on_both = on("a3", "a5")
