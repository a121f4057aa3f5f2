"""This test runs the corpus's files after truncating them or editing their bytes. PTOSIM_DAMAGE_SEED picks others."""

import json
import os
import random
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from folders import CORPUS
from support.shell import PTOSIM, Shell

SEED = int(os.environ.get("PTOSIM_DAMAGE_SEED", 0))
COUNTS = {"ir": 1600, "case": 340, "cpp": 60}
# A worker's end is reported like any error, but here it must not happen at all.
CONTAINED = ("the process that ran", "a fault in ptosim itself")


def damaged(data, rng):
    data = bytearray(data)
    if rng.random() < 0.25:
        return data[: rng.randrange(len(data))]
    # Most edits of other bytes stop at the parser, and one of a number often reaches the executor.
    number = re.compile(rng.choice([rb"constant \d", rb"constant \d", rb"[ x=<]\d"]))
    digits = [match.end() - 1 for match in number.finditer(data)]
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        if digits and rng.random() < 0.6:
            at = rng.choice(digits)
            data[at : at + rng.randrange(2)] = bytes(rng.choices(b"0123456789-", k=rng.choice([1, 1, 2])))
        else:
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(2)] = rng.randbytes(rng.randrange(2))
    return data


def outcome_of(kind, source, folder, rng):
    folder.mkdir()
    data = source.read_bytes()
    if kind == "case":
        data = json.dumps(json.loads(data), indent=1).encode()
        for key in (b'"kernel": "', b'"file": "'):
            data = data.replace(key, key + b"from/")
        (folder / "from").symlink_to(source.parent)
    (folder / source.name).write_bytes(damaged(data, rng))
    command = rng.choice(["run", "check"])
    line = ["bash", "-c", 'ulimit -v 2097152; exec "$@"', "-", PTOSIM, command, source.name, "--json"]
    done = Shell(folder, timeout=120).start(*line, encoding=None)
    assert done.returncode in (0, 1, 2), folder
    findings = [each for kernel in json.loads(done.stdout)["kernels"] for each in kernel["findings"]]
    assert not [each for each in findings if each["message"].startswith(CONTAINED)], folder
    assert done.returncode != 2 or findings, folder
    shutil.rmtree(folder)
    return done.returncode


def test_damage_gives_no_signal_no_hang_and_no_other_status(tmp_path):
    sources = {
        "ir": sorted(CORPUS.rglob("*.pto")),
        "case": sorted((CORPUS / "cases").rglob("*.json")),
        "cpp": sorted((CORPUS / "corpus/emitted").rglob("*.cpp")),
    }

    def attempt(kind, number):
        rng = random.Random(f"{SEED} {kind} {number}")
        return outcome_of(kind, rng.choice(sources[kind]), tmp_path / f"{kind}{number}", rng)

    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(attempt, kind, number) for kind, count in COUNTS.items() for number in range(count)]
        statuses = Counter(job.result() for job in jobs)
    print(statuses)
    assert min(statuses[status] for status in (0, 1, 2)) >= 20
