"""This survey makes goldens for each kernel with no argument given, replays them, and counts those that are of use.

It fails if a case does not replay, or if an output is weak and no warning says why. The one kernel that differences.tsv
lists with a mode-leak may get no golden.
"""

import sys
from dataclasses import dataclass, field

import numpy as np

from folders import numbers, outputs_of, ptosim, survey

LEAKING_KERNEL = "DeepseekV4DecodeA3/rope_cs.pto"


@dataclass
class Result:
    is_useful: bool = False
    is_explained: bool = True
    replays: bool = False
    is_rightly_refused: bool = False
    has_dont_cares: bool = False
    is_unstable: bool = False
    remarks: list = field(default_factory=list)


def is_useful(output):
    values = numbers(output.bits[output.changed()], output.dtype)
    # A lone element, such as a count, has no other to differ from.
    varies = values[0] != 0 if values.size == 1 else np.unique(values).size > 1
    return bool(varies and np.isfinite(values).all())


def examine(shell, kernel):
    folder = shell.folder
    report = ptosim(shell, "golden", kernel, "--sync", "auto", "--out", folder)
    reasons = [each for each in report["findings"] if each["severity"] == "error" or each["kind"] == "weak-golden"]
    result = Result(remarks=[each["message"] for each in reasons])
    result.is_unstable = any("may differ" in remark for remark in result.remarks)
    is_warned = any("may differ" not in remark for remark in result.remarks)
    if report["status"] == "ok":
        outputs = outputs_of(folder)
        result.is_useful = not is_warned and bool(outputs) and all(map(is_useful, outputs))
        result.has_dont_cares = any(not output.cares.all() for output in outputs)
        result.replays = ptosim(shell, "run", folder / "case.json")["status"] == "ok"
    result.is_explained = result.is_useful or is_warned
    result.remarks += ["FAILED: weak, with no reason given"] * (not result.is_explained)
    kinds = {each["kind"] for each in reasons}
    result.is_rightly_refused = str(kernel).endswith(LEAKING_KERNEL) and kinds == {"mode-leak"}
    result.remarks += ["FAILED: its case does not replay"] * (not result.replays and not result.is_rightly_refused)
    return result


def main():
    results = survey(__doc__, "*.pto", examine)
    counts = {name: sum(getattr(each, name) for each in results) for name in vars(Result()) if name != "remarks"}
    print(f"of {len(results)} kernels: {counts}")
    return 0 if counts["is_explained"] == counts["replays"] + counts["is_rightly_refused"] == len(results) else 1


if __name__ == "__main__":
    sys.exit(main())
