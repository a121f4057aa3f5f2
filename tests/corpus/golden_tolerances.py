"""This survey tries the tolerances that `ptosim golden` picks, on each case's own goldens and on planted faults."""

import json
import re
import sys
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from folders import numbers, outputs_of, ptosim, survey

TILE = 16


@dataclass
class Result:
    counts: Counter = field(default_factory=Counter)
    remarks: list = field(default_factory=list)

    def add(self, trial, passed, detail=""):
        self.counts[trial, passed] += 1
        self.remarks += [f"FAILED: {trial} {detail}"] * (not passed)


def judge(shell, output, bits):
    """The comparison of some bits with our golden, at our tolerance."""
    bits.tofile(shell / "actual")
    return ptosim(shell, "compare", output.expected["file"], "actual")["comparisons"][0]


def wrong_tiles(output, right):
    """A 16x16 tile in the middle of what was stored holds another tile's values, or was never stored."""
    stored = np.flatnonzero(output.changed())
    if stored.size == 0:
        return
    pitch = output.expected.get("shape", [right.size])[-1]
    tiles = stored // pitch // TILE * pitch + stored % pitch // TILE
    place = stored[tiles == tiles[tiles.size // 2]]
    other = np.roll(right[stored], stored.size // 3 + 1)[: place.size]
    for trial, values in [
        ("misplaced tile", other),
        ("lost tile", 0 if output.before is None else output.before[place]),
    ]:
        wrong = right.copy()
        wrong[place] = values
        if not np.array_equal(*(numbers(bits, output.dtype) for bits in (wrong, right)), equal_nan=True):
            yield trial, wrong


def without_last_k_step(text):
    """The last tmatmul.acc is skipped once: in the last trip of every loop around it."""
    lines = text.splitlines()
    steps = [i for i, line in enumerate(lines) if "pto.tmatmul.acc " in line]
    if not steps:
        return None
    depth = len(lines[steps[-1]])
    guard = ["%runs0 = arith.constant false"]
    count = 0
    for line in reversed(lines[: steps[-1] + 1]):
        indent = len(line) - len(line.lstrip())
        if indent < depth and (loop := re.search(r"scf\.for (\S+) = \S+ to (\S+) step (\S+)", line)):
            count += 1
            guard += [
                f"%next{count} = arith.addi {loop[1]}, {loop[3]} : index",
                f"%more{count} = arith.cmpi slt, %next{count}, {loop[2]} : index",
                f"%runs{count} = arith.ori %runs{count - 1}, %more{count} : i1",
            ]
        depth = min(depth, indent)
    lines[steps[-1]] = "\n".join([*guard, f"scf.if %runs{count} {{", lines[steps[-1]], "}"])
    return "\n".join(lines)


def examine(shell, case_file):
    ours = shell.folder
    result = Result()
    report = ptosim(shell, "golden", case_file, "--out", ours, "--force")
    result.remarks += [each["message"] for each in report["findings"] if each["severity"] == "error"]
    outputs = {output.name: output for output in outputs_of(ours)}
    for theirs in outputs_of(case_file.parent):
        output = outputs[theirs.name]
        comparison = judge(shell, output, theirs.bits)
        result.add("accepts upstream's golden", comparison["mismatches"] == 0, comparison)
        for trial, wrong in wrong_tiles(output, output.bits):
            result.add(f"rejects a {trial}", judge(shell, output, wrong)["mismatches"] > 0, output.expected)
    case = json.loads((ours / "case.json").read_text())
    if mutant := without_last_k_step((ours / case["kernel"]).read_text()):
        (ours / "mutant.pto").write_text(mutant)
        (ours / "mutant.json").write_text(json.dumps({**case, "kernel": "mutant.pto"}))
        status = ptosim(shell, "run", ours / "mutant.json")["status"]
        result.add("rejects a dropped K step", status == "mismatch", status)
    return result


def main():
    results = survey(__doc__, "case.json", examine)
    counts = sum((result.counts for result in results), Counter())
    print(f"{len(results)} cases")
    for trial in sorted({trial for trial, _ in counts}):
        print(f"{trial}: {counts[trial, True]} of {counts[trial, True] + counts[trial, False]}")
    return 0 if all(passed for _, passed in counts) else 1


if __name__ == "__main__":
    sys.exit(main())
