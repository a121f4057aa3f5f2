"""One run's verdict against that of trying every schedule, on small random protocols."""

import json
import random

import blocks
from shell import PTOSIM

BARRIERS = ("%bar", "%bar2")
CELLS = ("%data", "%data2")
BYTES = 16


class Fault(Exception):
    pass


def apply(op, barriers, counts):
    """The barriers after an op, by the PTX manual. Each is (phase, pending, bytes, whether a wait saw the last)."""
    name, index = op[:2]
    phase, pending, owed, seen = barriers[index]
    if name == "wait":
        seen = True
    else:
        owed += {"arrive": 0, "arrive.expect_tx": BYTES, "expect_tx": BYTES, "complete_tx": -BYTES, "copy": -BYTES}[name]
        if name.startswith("arrive"):
            if pending == 0 or not seen:
                raise Fault
            pending -= 1
        if pending == 0 and owed == 0:
            phase, pending, seen = phase + 1, counts[index], False
    return barriers[:index] + ((phase, pending, owed, seen),) + barriers[index + 1:]


def refuse_races(ops):
    """Of ops that could all run now, with the copies that are under way."""
    for cell in range(len(CELLS)):
        accesses = [op[0] for op in ops if op[0] in ("load", "store", "copy") and op[2] == cell]
        if len(accesses) > 1 and set(accesses) != {"load"}:
            raise Fault


def is_sound(counts, threads):
    """No schedule hangs, overflows or races, and each op meets the same phase in all."""
    start = ((0,) * len(threads), tuple((0, count, 0, True) for count in counts), frozenset())
    visited, stack, phases = {start}, [start], {}

    def run(place, barriers):
        op = threads[place[0]][place[1]]
        if phases.setdefault(place, barriers[op[1]][0]) != barriers[op[1]][0]:
            raise Fault
        return apply(op, barriers, counts)

    try:
        while stack:
            positions, barriers, copies = stack.pop()
            heads = [(t, i) for t, i in enumerate(positions) if i < len(threads[t])]
            refuse_races([threads[t][i] for t, i in [*heads, *copies]])
            following = [(positions, run(place, barriers), copies - {place}) for place in copies]
            for t, i in heads:
                name, index, value = threads[t][i]
                moved = positions[:t] + (i + 1,) + positions[t + 1:]
                if name in ("load", "store", "copy"):
                    following.append((moved, barriers, copies | {(t, i)} if name == "copy" else copies))
                elif name != "wait" or barriers[index][0] % 2 != value:
                    following.append((moved, run((t, i), barriers), copies))
            if heads and not following:
                raise Fault
            stack += [state for state in following if state not in visited]
            visited.update(following)
    except Fault:
        return False
    return True


def random_op(rng):
    names = ["arrive", "wait", "wait", "arrive.expect_tx", "expect_tx", "complete_tx", "copy", "load", "store"]
    return rng.choice(names), rng.randrange(2), rng.randrange(2)


def pipeline(rng):
    """A sound one: barrier 0 says that the buffer is full, and barrier 1 that it is empty."""
    fills = [[("store", 0, 0), ("arrive", 0, 0)], [("arrive.expect_tx", 0, 0), ("copy", 0, 0)],
             [("copy", 0, 0), ("arrive.expect_tx", 0, 0)], [("expect_tx", 0, 0), ("copy", 0, 0), ("arrive", 0, 0)],
             [("store", 0, 0), ("arrive.expect_tx", 0, 0), ("complete_tx", 0, 0)]]
    rounds, consumers = rng.randint(1, 3), rng.randint(1, 2)
    threads = [[op for i in range(rounds) for op in [("wait", 1, 1 - i % 2), *rng.choice(fills)]]]
    threads += [[op for i in range(rounds) for op in [("wait", 0, i % 2), ("load", 0, 0), ("arrive", 1, 0)]]
                for _ in range(consumers)]
    rng.shuffle(threads)
    return [1, consumers], threads


def protocol(rng):
    if rng.random() < 0.4:
        return ([rng.randint(1, 2) for _ in BARRIERS],
                [[random_op(rng) for _ in range(rng.randint(1, 3))] for _ in range(rng.randint(1, 3))])
    counts, threads = pipeline(rng)
    for _ in range(rng.randint(0, 2)):
        ops = rng.choice(threads)
        change = rng.randrange(3)
        op = ops.pop(rng.randrange(len(ops))) if change < 2 else random_op(rng)
        if change > 0:
            ops = rng.choice([ops, *threads])
            ops.insert(rng.randint(0, len(ops)), op)
    return counts, threads


def text_of(op):
    name, index, value = op
    if name in ("load", "store"):
        return getattr(blocks, name)(CELLS[value])
    if name == "wait":
        return blocks.wait(value, BARRIERS[index])
    if name == "copy":
        return blocks.copy(BYTES, CELLS[value], BARRIERS[index])
    return blocks.counted(name, 1 if name == "arrive" else BYTES, BARRIERS[index])


def test_one_run_finds_what_any_schedule_would(shell, seed=1, count=2000):
    rng = random.Random(seed)
    protocols = [protocol(rng) for _ in range(count)]
    (shell / "random").mkdir()
    for number, (counts, threads) in enumerate(protocols):
        parts = [blocks.thread(t, *map(text_of, ops)) for t, ops in enumerate(threads)]
        (shell / f"random/{number:06}.mlir").write_text(blocks.kernel(blocks.setup(*counts), *parts))
    reports = json.loads(shell.start(PTOSIM, *"check random --threads 3 --strict --json".split()).stdout)["kernels"]
    verdicts = ["ok" if is_sound(*each) else "findings" for each in protocols]
    assert [(each, verdict) for each, verdict, report in zip(protocols, verdicts, reports, strict=True)
            if report["status"] != verdict] == []
    assert count / 4 < verdicts.count("ok") < count * 3 / 4
