"""Makes goldens for each kernel with no argument given, replays them, and counts those that are of use."""

import sys
from dataclasses import dataclass, field

import numpy as np

from folders import numbers, outputs_of, ptosim, survey

LEAST_USEFUL_SHARE = 0.95


@dataclass
class Result:
    is_useful: bool = False
    is_explained: bool = True
    replays: bool = True
    has_dont_cares: bool = False
    is_unstable: bool = False
    remarks: list = field(default_factory=list)


def is_useful(output):
    values = numbers(output.bits[output.changed()], output.dtype)
    is_only_element = values.size == output.bits.size == 1
    return bool(np.isfinite(values).all() and (np.unique(values).size > 1 or is_only_element))


def examine(kernel, folder):
    report = ptosim("golden", kernel, "--sync", "auto", "--out", folder)
    reasons = [each for each in report["findings"] if each["severity"] == "error" or each["kind"] == "weak-golden"]
    result = Result(remarks=[each["message"] for each in reasons])
    result.is_unstable = any("may differ" in remark for remark in result.remarks)
    is_warned = any("may differ" not in remark for remark in result.remarks)
    if report["status"] == "ok":
        outputs = outputs_of(folder)
        result.is_useful = not is_warned and bool(outputs) and all(map(is_useful, outputs))
        result.has_dont_cares = any(not output.cares.all() for output in outputs)
        result.replays = ptosim("run", folder / "case.json")["status"] == "ok"
    result.is_explained = result.is_useful or is_warned
    result.remarks += ["FAILED: weak, with no reason given"] * (not result.is_explained)
    result.remarks += ["FAILED: its case does not replay"] * (not result.replays)
    return result


def main():
    results = survey(__doc__, "*.pto", examine)
    counts = {name: sum(getattr(each, name) for each in results) for name in vars(Result()) if name != "remarks"}
    print(f"of {len(results)} kernels: {counts}")
    is_sound = counts["is_explained"] == counts["replays"] == len(results)
    return 0 if is_sound and counts["is_useful"] >= LEAST_USEFUL_SHARE * len(results) else 1


if __name__ == "__main__":
    sys.exit(main())
