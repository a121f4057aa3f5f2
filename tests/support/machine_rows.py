"""This module says what each machine row of `ptosim ops --json` needs from the tests, and what a trial gives it."""

import re
from collections import namedtuple
from functools import cache

from support.machine import Pointer
from support.shell import ROOT, Shell

# `form` is the number of parameters. `types` is the destination's and the source's, or None if any will do.
Need = namedtuple("Need", "name form arch types condition")
CALLED, GAPS, COUNTER, STRIDES = "a call", "a mask with gaps", "counter mode", "odd strides"

# These use the vector pipe, but have no lanes.
MASKLESS = r"copy_.*|[gs]et_.*"
# These work on whole repeats, and the vendor gives a count of elements no meaning for them.
WITHOUT_COUNTER = r"vcmp.*|scatter_vnchwconv_.*|vtranspose|vbitsort|vmrgsort4|vbrcb|vgatherb"
# A comparison packs its bits, and one into CMPMASK makes a single repeat.
UNUSED_PARAMETERS = r"vcmpvs?_..\.dst.*|vcmp_..\.(dst.*|.*[rR]epeat.*)"
# On A3, ptosim refuses more than one burst of these.
SINGLE_BURST = ("copy_cbuf_to_bt", "copy_cbuf_to_fbuf")


@cache
def rows():
    return Shell(ROOT).json("ops")["machine_instructions"]


def names_like(pattern):
    return sorted({row["name"] for row in rows() if re.fullmatch(pattern, row["name"])})


def pairs_of(row):
    return [(pair["dst"], pair["src"]) for pair in row["types"]]


def typed(*names, arch="a3"):
    """Returns each of the names with each of its pairs of types, the destination's first."""
    own = [row for name in names for row in rows() if row["name"] == name and arch in row["archs"]]
    found = [(row["name"], *pair) for row in own for pair in pairs_of(row)]
    assert {case[0] for case in found} == set(names)
    return list(dict.fromkeys(found))


def parameters_like(row, pattern):
    """Returns the positions of the matching parameters that have an effect."""
    return [
        i
        for i, each in enumerate(row["parameters"])
        if re.search(pattern, each["name"]) and not re.fullmatch(UNUSED_PARAMETERS, f"{row['name']}.{each['name']}")
    ]


def strides_of(row):
    return parameters_like(row, r"Stride|Gap|^stride|^dilation|srcDValue")


def conditions_of(row):
    is_masked = row["pipe"] == "V" and not re.fullmatch(MASKLESS, row["name"])
    wanted = {
        CALLED: True,
        STRIDES: strides_of(row) and not (row["name"] in SINGLE_BURST and "a3" in row["archs"]),
        GAPS: is_masked,
        COUNTER: is_masked and not re.fullmatch(WITHOUT_COUNTER, row["name"]),
    }
    return [condition for condition, applies in wanted.items() if applies]


def needs_of(row):
    """A row needs each of its pairs of types on its first architecture, and any one pair on the other."""
    first, *others = row["archs"]
    cases = [(first, pair) for pair in pairs_of(row) or [None]] + [(arch, None) for arch in others]
    return {
        Need(row["name"], len(row["parameters"]), arch, types, condition)
        for arch, types in cases
        for condition in conditions_of(row)
    }


def row_of(call):
    [row] = [
        row
        for row in rows()
        if row["name"] == call.name
        and call.arch in row["archs"]
        and sum(not each["optional"] for each in row["parameters"]) <= len(call.arguments) <= len(row["parameters"])
    ]
    return row


def pointers_of(call):
    """Returns the call's destination and its first source. It may lack either."""
    named = zip((each["name"] for each in row_of(call)["parameters"]), call.arguments)
    pointers = {name: argument for name, argument in named if isinstance(argument, Pointer)}
    return pointers.pop("dst", None), next(iter(pointers.values()), None)


def types_of(call):
    dst, src = pointers_of(call)
    pairs = [pair for pair in pairs_of(row_of(call)) if dst is None or pair[0] == dst.dtype]
    if len(pairs) > 1:
        pairs = [pair for pair in pairs if pair[1] == src.dtype]
    return pairs[0] if pairs else None


def conditions_met_by(call):
    row = row_of(call)
    repeats = all(call.arguments[i] > 1 for i in parameters_like(row, r"^(repeat|nBurst|ndNum|kStep|xStep)$"))
    # Dense operands have strides of 0, 1 or a power of two.
    is_odd = all(call.arguments[i] & (call.arguments[i] - 1) for i in strides_of(row))
    met = {
        CALLED: True,
        STRIDES: is_odd and repeats,
        GAPS: not call.is_counting and repeats and bool(re.search("10+1", f"{call.mask & 0xFFFFFFFF:b}")),
        COUNTER: call.is_counting and call.mask % 8 != 0,
    }
    return [condition for condition, holds in met.items() if holds]


def needs_met_by(trial):
    return {
        Need(call.name, len(row_of(call)["parameters"]), trial.arch, types, condition)
        for call in trial.calls
        if call.is_claimed
        for types in (None, types_of(call))
        for condition in conditions_met_by(call)
    }


def indirect_claims(trial):
    """Returns the claimed builtins whose effect the comparison does not prove, such as those that set a register.

    The comparison proves the effect of a call that alone writes an area which is read back and is expected to change.
    """
    written = [call.result or getattr(pointers_of(call)[0], "area", None) for call in trial.calls]
    return sorted(
        {
            call.name
            for call, area in zip(trial.calls, written)
            if call.is_claimed
            and not (area and area.changes and area.space not in ("BT", "FB") and written.count(area) == 1)
        }
    )
