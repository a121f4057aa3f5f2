"""This test compares the verdict of one run with that of trying every schedule, on small random protocols."""

import random
from collections import namedtuple

import blocks

# An op is (name, barrier, parity or cell). Each of the three threads is the first of a warp.
MBARRIERS = ("%bar", "%bar2")
WARPS_AT = {2: 2, 3: 3}  # The other two barriers are the block's.
CELLS = ("%data", "%data2")
BYTES = 16
OWED = {"arrive.expect_tx": BYTES, "expect_tx": BYTES, "complete_tx": -BYTES, "copy": -BYTES}
Barrier = namedtuple("Barrier", "expected pending phase owed seen", defaults=(0, 0, True))


class Fault(Exception):
    pass


def apply(name, barrier):
    """By the PTX manual. `seen` says whether a wait has seen the last phase complete."""
    expected, pending, phase, owed, seen = barrier
    if name in ("wait", "spin", "barrier.wait"):
        return barrier._replace(seen=True)
    owed += OWED.get(name, 0)
    if name.startswith(("arrive", "barrier")):
        expected -= name == "arrive_drop"
        if pending == 0 or expected == 0 or (name.startswith("arrive") and not seen):
            raise Fault
        pending -= 1
    if pending == 0 and owed == 0:
        if name == "arrive.nocomplete":
            raise Fault
        return Barrier(expected, expected, phase + 1, 0, False)
    return Barrier(expected, pending, phase, owed, seen)


def refuse_races(ops):
    """Of ops that could all run now, with the copies that are under way."""
    for cell in range(len(CELLS)):
        accesses = [op[0] for op in ops if op[0] in ("load", "store", "copy") and op[2] == cell]
        if len(accesses) > 1 and set(accesses) != {"load"}:
            raise Fault


def agrees(report, threads, sound):
    """A complete_tx is relaxed: it orders threads and not their accesses, which no schedule shows."""
    kinds = {finding["kind"] for finding in report["findings"]}
    if sound and any(op[0] == "complete_tx" for ops in threads for op in ops):
        return kinds <= {"race"}
    return report["status"] == ("ok" if sound else "findings")


def is_sound(counts, threads):
    """No schedule hangs, overflows, races or leaves bytes over, and each op meets the same phase in all."""
    threads = [[part for op in ops for part in ([op, ("barrier.wait", *op[1:])] if op[0] == "barrier" else [op])]
               for ops in threads]
    start = ((0,) * len(threads), tuple(Barrier(count, count) for count in [*counts, *WARPS_AT.values()]), frozenset())
    visited, stack, phases = {start}, [start], {}

    def run(t, i, barriers):
        name, index, _ = threads[t][i]
        phase = barriers[index].phase
        if name != "barrier.wait" and phases.setdefault((t, i), phase) != phase:
            raise Fault
        if name in ("barrier", "barrier.arrive") and phases.setdefault((t, index, phase), i) != i:
            raise Fault
        return barriers[:index] + (apply(name, barriers[index]),) + barriers[index + 1:]

    def can_run(t, i, barriers):
        name, index, parity = threads[t][i]
        if name == "barrier.wait":
            return barriers[index].phase > phases[t, i - 1]
        return name not in ("wait", "spin") or barriers[index].phase % 2 != parity

    try:
        while stack:
            positions, barriers, copies = stack.pop()
            heads = [(t, i) for t, i in enumerate(positions) if i < len(threads[t])]
            refuse_races([threads[t][i] for t, i in [*heads, *copies]])
            following = [(positions, run(*place, barriers), copies - {place}) for place in copies]
            for t, i in heads:
                name = threads[t][i][0]
                moved = positions[:t] + (i + 1,) + positions[t + 1:]
                if name in ("load", "store", "copy"):
                    following.append((moved, barriers, copies | {(t, i)} if name == "copy" else copies))
                elif can_run(t, i, barriers):
                    following.append((moved, run(t, i, barriers), copies))
            if not following and (heads or any(barrier.owed for barrier in barriers)):
                raise Fault
            stack += [state for state in following if state not in visited]
            visited.update(following)
    except Fault:
        return False
    return True


def random_op(rng):
    name = rng.choice(["arrive", "arrive_drop", "arrive.nocomplete", "wait", "spin", *OWED, "load", "store", "barrier",
                       "barrier.arrive"])
    return name, rng.choice(list(WARPS_AT) if name.startswith("barrier") else [0, 1]), rng.randrange(2)


def pipeline(rng):
    """A sound one: barrier 0 says that the buffer is full, and barrier 1 that it is empty."""
    fills = [[("store", 0, 0), ("arrive", 0, 0)], [("arrive.expect_tx", 0, 0), ("copy", 0, 0)],
             [("copy", 0, 0), ("arrive.expect_tx", 0, 0)], [("expect_tx", 0, 0), ("copy", 0, 0), ("arrive", 0, 0)],
             [("store", 0, 0), ("arrive.expect_tx", 0, 0), ("complete_tx", 0, 0)]]
    rounds, consumers = rng.randint(1, 3), rng.randint(1, 2)
    threads = [[op for i in range(rounds) for op in [("wait", 1, 1 - i % 2), *rng.choice(fills)]]]
    threads += [[op for i in range(rounds) for op in [(waits, 0, i % 2), ("load", 0, 0), ("arrive", 1, 0)]]
                for waits in rng.choices(["wait", "spin"], k=consumers)]
    rng.shuffle(threads)
    return [1, consumers], threads


def rounds_between_barriers(rng):
    """In each round one thread writes, and then some read."""
    threads = [[], [], []]
    for _ in range(rng.randint(1, 2)):
        index = rng.choice(list(WARPS_AT))
        writer, *readers = rng.sample(threads, WARPS_AT[index])
        writer += [("store", 0, 0), (rng.choice(["barrier", "barrier.arrive"]), index, 0), ("load", 0, 1)]
        for reader in readers:
            reader += [("barrier", index, 0), ("load", 0, 0)]
        for ops in threads:
            ops += [("barrier", 3, 0)]
    return [1, 1], threads


def protocol(rng):
    if rng.random() < 0.3:
        return ([rng.randint(1, 2) for _ in MBARRIERS],
                [[random_op(rng) for _ in range(rng.randint(1, 3))] for _ in range(rng.randint(1, 3))])
    counts, threads = rng.choice([pipeline, pipeline, rounds_between_barriers])(rng)
    for _ in range(rng.randint(0, 2)):
        ops = rng.choice([ops for ops in threads if ops])
        change = rng.randrange(3)
        op = ops.pop(rng.randrange(len(ops))) if change < 2 else random_op(rng)
        if change > 0:
            ops = rng.choice([ops, *threads])
            ops.insert(rng.randint(0, len(ops)), op)
    return counts, threads


def text_of(warp, op):
    name, index, value = op
    if name.startswith("barrier"):
        return blocks.from_(32 * warp, blocks.below(32 * warp + 32, blocks.named(index, 32 * WARPS_AT[index], name)))
    if name in ("load", "store"):
        text = getattr(blocks, name)(CELLS[value])
    elif name in ("wait", "spin"):
        text = getattr(blocks, name)(value, MBARRIERS[index])
    elif name == "copy":
        text = blocks.copy(BYTES, CELLS[value], MBARRIERS[index])
    else:
        text = blocks.counted(name, abs(OWED.get(name, 1)), MBARRIERS[index])
    return blocks.thread(32 * warp, text)


def kernel_of(counts, threads):
    return blocks.kernel(blocks.setup(*counts), *(text_of(t, op) for t, ops in enumerate(threads) for op in ops))


def test_one_run_finds_what_any_schedule_would(shell, seed=1, count=2000):
    rng = random.Random(seed)
    protocols = [protocol(rng) for _ in range(count)]
    (shell / "random").mkdir()
    for number, each in enumerate(protocols):
        (shell / f"random/{number:06}.mlir").write_text(kernel_of(*each))
    reports = shell.kernels("check random --threads 96 --strict", status=None)
    verdicts = [is_sound(*each) for each in protocols]
    assert [(each, sound) for each, sound, report in zip(protocols, verdicts, reports, strict=True)
            if not agrees(report, each[1], sound)] == []
    assert count / 5 < sum(verdicts) < count * 3 / 4
