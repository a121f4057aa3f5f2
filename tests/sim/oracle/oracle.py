"""The Oracle judges a program by brute force, and shares no code with the checker.

docs/synchronization.md has the rules.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations
from typing import NamedTuple

from graph import Graph, Step
from program import ELEMENT_BYTES, PEER, PIPES, Op, Window, unroll

MOST_CREDITS = 15
LOCAL_RING = "local ring"  # No tile of the generator overlaps it, so its address does not matter.
SYNCALL_KINDS = {"aiv_only": ["vector"], "aic_only": ["cube"], "mix": ["vector", "cube"]}
PUSH_PIPE = {"cube": "FIX", "vector": "MTE3"}
A5_POP_PIPE = {"cube": "MTE1", "vector": "V"}
ELEMENTWISE = ("tadd", "tabs", "taxpy", "tmuls")
# The checker counts repeats by the library's instructions, which the oracle does not know. It may report such a pair.
MAY_BE_DISTANT = "distant vector ops"
WARNINGS = ("small matmuls", "moves on MTE1")


class Bytes(NamedTuple):
    """Bit n of the mask says whether byte first + n belongs to the set."""

    memory: tuple
    first: int
    mask: int
    shape: tuple = ()

    def meets(self, other):
        low, high = (self, other) if self.first <= other.first else (other, self)
        return self.memory == other.memory and low.mask >> (high.first - low.first) & high.mask

    def is_contiguous(self):
        return self.mask.bit_count() == self.mask.bit_length()

    def is_long(self):
        return self.is_contiguous() and -(-self.mask.bit_count() // 256) >= 16

    def same_as(self, other):
        return self[:3] == other[:3]


@cache
def rectangle(rows, columns, width):
    return sum(((1 << columns * ELEMENT_BYTES) - 1) << row * width * ELEMENT_BYTES for row in range(rows))


class Access(NamedTuple):
    step: Step
    op: Op
    role: str  # read, write, atomic or scratch
    bytes: Bytes

    def conflicts(self, other):
        return not self.role == other.role == "read" and self.bytes.meets(other.bytes)


@dataclass
class Flag:
    """Credit n exists once every sender has fired its n-th set, and the n-th wait takes it."""

    sets: dict = field(default_factory=dict)
    waits: list = field(default_factory=list)

    def credits(self):
        return list(zip(*self.sets.values()))


def pipe_of(op):
    if op.name in ("load_scalar", "store_scalar", "tgetval", "tsetval"):
        return "S"
    if op.name == "tload":
        return "MTE2"
    if op.name == "tstore":
        return "FIX" if op.ins[0].space == "acc" else "MTE3"
    return {"tmatmul": "M", "tmatmul.acc": "M", "tmov": "MTE1"}.get(op.name, "V")


class Oracle:
    """`kinds` holds the kinds of error, `races` the racing pairs of accesses with their severity, and `used` what the
    program exercises."""

    def __init__(self, program):
        self.program, self.a3, self.cores = program, program.arch == "a3", program.cores()
        self.graph, self.flags, self.accesses = Graph(), defaultdict(Flag), defaultdict(list)
        self.kinds, self.races, self.used = set(), [], set()
        self.follows = defaultdict(set)  # For each vector step, those that it follows element by element.
        self.sources, self.spans, self.open_pairs = defaultdict(set), {}, []
        for self.core in self.cores:
            self.releases, self.transfers, self.popped = defaultdict(list), Counter(), {}
            self.holders, self.scalar_reads, self.vector_writes = {}, [], []
            self.repeats = 0
            for op, self.i in unroll(program.functions[self.core.kind], self.core):
                self.execute(op)
            self.collect_free_signals()
            if self.holders:
                self.kinds.add("flag-leak")
        if self.pair_waits() and self.graph.close():
            self.check_flags()
            self.find_races()
        else:
            self.kinds = {"deadlock"}

    # ---- Steps

    def step(self, pipe, **effects):
        return self.graph.add(self.core, pipe, **effects)

    def post(self, pipe, name, senders, receivers):
        step = self.step(pipe, drains=[pipe])
        for receiver in receivers:
            flag = self.flags[receiver, name]
            flag.sets = flag.sets or {sender: [] for sender in senders}
            flag.sets[self.core].append(step)

    def wait(self, pipe, name):
        self.flags[self.core, name].waits.append(self.step(pipe, holds=True, stops_issuer=pipe == "S"))

    def barrier(self, pipe):
        if pipe == "ALL":
            self.step("S", drains=PIPES[self.core.kind], stops_issuer=True)
        else:
            self.step(pipe, drains=[pipe], holds=True)

    def in_block(self, kind):
        return [core for core in self.cores if core.block == self.core.block and core.kind == kind]

    def execute(self, op):
        self.used |= {op.name, f"{self.program.arch} {op.name}", f"{op.name} {op.mode}"}
        if {op.pipe, op.target} - {"", "ALL", *PIPES[self.core.kind]}:
            self.kinds.add("wrong-core")
            return
        number = op.id.at(self.core, self.i)
        match op.name:
            case "set_flag" | "set_flag_dyn" | "record_event":
                name = (op.pipe, op.target, number)
                self.post(op.pipe, name, [self.core], [self.core])
                flag = self.flags[self.core, name]
                if len(flag.credits()) - len(flag.waits) >= 2:  # 4.4
                    self.kinds.add("flag-overflow")
            case "wait_flag" | "wait_flag_dyn" | "wait_event":
                self.wait(op.target, (op.pipe, op.target, number))
            case "barrier" | "barrier_sync":
                self.barrier(op.pipe)
            case "get_buf":
                if number in self.holders:
                    self.kinds.add("flag-overflow")
                self.holders.setdefault(number, op.pipe)
                step = self.step(op.pipe, holds=True)
                for release in self.releases[number]:
                    if release.pipe != op.pipe:
                        self.graph.edge(release.end, step.end)
            case "rls_buf":
                if self.holders.pop(number, None) != op.pipe:
                    self.kinds.add("flag-overflow")
                self.releases[number].append(self.step(op.pipe, drains=[op.pipe]))
            case "set_intra_block" if not self.a3:  # 5.5
                peers = self.in_block(PEER[self.core.kind])
                receiver = peers[number // 16] if self.core.kind == "cube" else peers[0]
                self.post(op.pipe, number % 16 + 16 * self.core.subblock, [self.core], [receiver])
            case "wait_intra_block" if not self.a3:
                self.wait(op.pipe, number if self.core.kind == "cube" else number % 16)
            case "sync.set" | "set_cross_block" | "set_intra_block":  # 5.2
                mode = {"set_cross_block": 0, "set_intra_block": 2}.get(op.name, op.mode)
                senders = [
                    c for c in self.cores if c.kind == self.core.kind and (mode == 0 or c.block == self.core.block)
                ]
                self.post(op.pipe, number, senders, self.in_block(PEER[self.core.kind]) if mode == 2 else senders)
            case "sync.wait" | "wait_cross_block" | "wait_intra_block":  # 5.3
                self.wait("S", number)
            case "syncall":  # 5.6
                self.barrier("ALL")
                members = [core for core in self.cores if core.kind in SYNCALL_KINDS[op.mode]]
                if self.core in members:
                    self.post("S", op.mode, members, members)
                    self.wait("S", op.mode)
            case "tpush" | "tpop" | "tfree":
                getattr(self, op.name)(op)
                self.transfers[op.name] += 1
            case _:
                self.compute(op)

    # ---- Bytes

    def bytes_of(self, operand, op):
        if isinstance(operand, Window):
            first = operand.row.at(self.core, self.i) * operand.width + operand.column
            return Bytes(("gm", operand.buffer), first * ELEMENT_BYTES, rectangle(*operand.valid, operand.width))
        if operand.address is None:
            memory, first = (self.core, LOCAL_RING), self.popped[operand]
        else:
            memory, first = (self.core, operand.space), operand.address.at(self.core, self.i)
        if op.name in ("tgetval", "tsetval"):
            return Bytes(memory, first + op.element * ELEMENT_BYTES, rectangle(1, 1, 1))
        # Fractal tiles are always wholly valid, so their layout changes no byte.
        return Bytes(memory, first, rectangle(*operand.valid, operand.shape[1]), operand.shape)

    def touch(self, step, op, role, touched):
        self.accesses[step].append(Access(step, op, role, touched))

    def take_value(self, read):
        """Nothing more is issued until that read is over, and the scalar unit's reads end in their order."""
        self.used.add("a used value")
        stop = self.step("S", stops_issuer=True)
        latest = max(n for n, (op, _) in enumerate(self.scalar_reads) if op is read)
        for _, step in self.scalar_reads[: latest + 1]:
            self.graph.edge(step.end, stop.end)

    def link(self, step, op):
        """An element-wise op follows the latest writer of each long tile that it reads, and all that one follows."""
        for read in self.accesses[step] if op.name in ELEMENTWISE else ():
            writes = [write for write in self.vector_writes if write.bytes.meets(read.bytes)]
            if read.role != "read" or not read.bytes.is_long() or not writes:
                continue
            for write in writes:
                if write.step is writes[-1].step and write.role == "write" and write.bytes.same_as(read.bytes):
                    self.follows[step] |= {write.step} | self.follows[write.step]
        self.count_repeats(step, op)
        self.vector_writes += [access for access in self.accesses[step] if access.role != "read"]

    def count_repeats(self, step, op):
        """Notes the ops that this one takes values from, and the repeats of 64 elements up to its end."""
        for read in self.accesses[step]:
            for write in self.vector_writes if read.role == "read" else ():
                if write.role == "write" and write.bytes.meets(read.bytes):
                    self.sources[step] |= {write.step} | self.sources[write.step]
        rows, columns = op.out.valid
        tiles = [*op.ins, op.out, *[op.tmp] * bool(op.tmp)]
        is_long = any(tile.shape[0] * tile.shape[1] > 15 * 64 for tile in tiles)
        self.spans[step] = (self.repeats, self.repeats + is_long * rows * -(-columns // 64))
        self.repeats = self.spans[step][1]

    def compute(self, op):
        if op.takes:
            self.take_value(op.takes)
        if op.tmp and self.a3:
            return self.inverse_root(op)
        step = self.step(pipe_of(op))
        for operand in op.ins + (op.out,) * (op.name == "taxpy"):
            self.touch(step, op, "read", self.bytes_of(operand, op))
        if op.out:
            self.touch(step, op, "atomic" if op.atomic else "write", self.bytes_of(op.out, op))
        if op.name in ("tgetval", "load_scalar"):
            self.scalar_reads.append((op, step))
        if step.pipe == "V":
            self.link(step, op)

    def inverse_root(self, op):
        """With a tmp, A3 puts ones into its first block and the roots into dst, and divides after a barrier."""
        ones, out = self.bytes_of(op.tmp, op)._replace(mask=rectangle(1, 8, 8)), self.bytes_of(op.out, op)
        roots = [("scratch", ones), ("read", self.bytes_of(op.ins[0], op)), ("write", out)]
        for touches in (roots, [("read", ones), ("read", out), ("write", out)]):
            step = self.step("V")
            for role, touched in touches:
                self.touch(step, op, role, touched)
            self.link(step, op)
            if touches is roots:
                self.barrier("V")

    # ---- FIFOs

    def period(self):
        slots = self.program.fifo.slots
        return slots if slots <= 2 else slots // 2

    def fifo_cores(self, kind):
        return self.in_block(kind)[: 1 if not self.a3 and self.program.fifo.split == 0 else 2]

    def signal(self, pipe, name):
        self.post(pipe, name, self.fifo_cores(self.core.kind), self.fifo_cores(PEER[self.core.kind]))

    def share_of_slot(self, memory, slot, tile):
        """The cube core has the whole entry, and a vector core its half."""
        fifo, (rows, columns) = self.program.fifo, tile.shape
        split = fifo.split if self.core.kind == "vector" else 0
        corner = self.core.subblock * (0, rows * columns, columns)[split]
        mask = rectangle(rows, columns, 2 * columns if split == 2 else columns)
        return Bytes(memory, slot * fifo.slot_bytes + corner * ELEMENT_BYTES, mask)

    def ring_in_gm(self, producer):
        return "ring", producer, 0 if self.program.fifo.shared_ring else self.core.block

    def tpush(self, op):
        fifo, n, pipe, (tile,) = self.program.fifo, self.transfers["tpush"], PUSH_PIPE[self.core.kind], op.ins
        if n >= fifo.slots and n % self.period() == 0:
            self.used.add(f"{self.program.arch} ring wraps")
            self.wait("S" if self.a3 else pipe, "free")
        step = self.step(pipe)
        self.touch(step, op, "read", self.bytes_of(tile, op))
        consumers = self.fifo_cores(PEER[self.core.kind])
        for memory in [self.ring_in_gm(self.core.kind)] if self.a3 else [(core, LOCAL_RING) for core in consumers]:
            self.touch(step, op, "write", self.share_of_slot(memory, n % fifo.slots, tile))
        self.signal(pipe, "ready")

    def tpop(self, op):
        fifo, n = self.program.fifo, self.transfers["tpop"]
        self.popped[op.out] = n % (fifo.local_slots if self.a3 else fifo.slots) * fifo.slot_bytes
        self.wait("S" if self.a3 else A5_POP_PIPE[self.core.kind], "ready")
        if self.a3:
            step, ring = self.step("MTE2"), self.ring_in_gm(PEER[self.core.kind])
            self.touch(step, op, "read", self.share_of_slot(ring, n % fifo.slots, op.out))
            self.touch(step, op, "write", self.bytes_of(op.out, op))
            if (n + 1) % self.period() == 0:
                self.signal("MTE2", "free")

    def tfree(self, op):
        # It answers the latest pop, however many are outstanding: the library keeps no count of frees.
        pops = self.transfers["tpop"]
        if not self.a3 and pops and pops % self.period() == 0:
            self.signal(A5_POP_PIPE[self.core.kind], "free")

    def collect_free_signals(self):
        due = self.transfers["tpush"] // self.period() if self.program.fifo else 0
        for _ in range(due - len(self.flags[self.core, "free"].waits)):
            self.wait("S", "free")

    # ---- Verdicts

    def pair_waits(self):
        for flag in self.flags.values():
            for sets, wait in zip(flag.credits(), flag.waits):
                for step in sets:
                    self.graph.edge(step.end, wait.end)
        return all(len(flag.waits) <= len(flag.credits()) for flag in self.flags.values())

    def check_flags(self):
        for (_, name), flag in self.flags.items():
            if any(len(sets) > len(flag.waits) for sets in flag.sets.values()):
                self.kinds.add("flag-leak")
            if isinstance(name, int):  # 5.4
                for k, sets in enumerate(flag.credits()[MOST_CREDITS:]):
                    self.used.add("more than 15 credits")
                    if k >= len(flag.waits) or not any(self.graph.reaches(flag.waits[k].end, s.end) for s in sets):
                        self.kinds.add("flag-overflow")

    def find_races(self):
        by_memory = defaultdict(list)
        for accesses in self.accesses.values():
            for access in accesses:
                by_memory[access.bytes.memory].append(access)
        reaches = self.graph.reaches
        for accesses in by_memory.values():
            for a, b in combinations(accesses, 2):
                if a.step is b.step or reaches(a.step.end, b.step.start) or reaches(b.step.end, a.step.start):
                    continue
                if not a.conflicts(b):
                    continue
                rule = self.rule_for(a, b)
                self.used.add(rule)
                if rule in WARNINGS:
                    self.races.append((a, b, "warning"))
                elif rule == MAY_BE_DISTANT:
                    self.open_pairs.append((a, b))
                elif not rule:
                    self.kinds.add("race")
                    self.races.append((a, b, "error"))

    def rule_for(self, first, second):
        """The rule, if any, that lets two conflicting accesses go unordered, or makes that only a warning."""
        if first.role == second.role == "atomic":
            return "two atomics"
        pipe = first.step.pipe
        if (first.step.core, pipe) != (second.step.core, second.step.pipe):
            return None
        if pipe == "S" or pipe == "V" and not self.a3:
            return "a pipe in order"
        if pipe == "V" and "scratch" not in (first.role, second.role):
            if self.is_link(first, second):
                return "a long vector chain"
            if self.stays_behind(first, second):
                return "a composed chain"
        if pipe == "V" and self.may_be_distant(first, second):
            return MAY_BE_DISTANT
        if pipe == "MTE1":
            return "moves on MTE1"
        if pipe == "M" and first.bytes == second.bytes:
            rows, columns = first.bytes.shape
            return "small matmuls" if (rows // 16) * (columns // 16) < 10 else "chained matmuls"
        return None

    def is_link(self, first, second):
        tile = first.bytes
        return (
            tile.is_long()
            and tile.same_as(second.bytes)
            and any(a.role == "write" and a.bytes.same_as(tile) for a in self.accesses[first.step])
            and any(b.role == "read" and b.bytes.same_as(tile) for b in self.accesses[second.step])
        )

    def may_be_distant(self, first, second):
        """Whether the second op needs the first, and 16 repeats may lie between their touches of a common byte."""
        if first.step not in self.sources[second.step]:
            return False
        (first_start, first_end), (second_start, second_end) = self.spans[first.step], self.spans[second.step]
        if all(access.bytes.is_long() for access in (first, second)) and first.bytes.mask == second.bytes.mask:
            return second_start - first_start + (first.bytes.first - second.bytes.first) / 256 > 15
        return second_end - first_start >= 16 and (first_end > first_start or second_start - first_start >= 16)

    def stays_behind(self, first, second):
        """Whether the second op overwrites each common byte only once the first has passed it."""
        if first.step not in self.follows[second.step] or second.role != "write":
            return False
        if first.bytes.same_as(second.bytes):
            return first.op.name in ELEMENTWISE or first.role == "write"
        if first.op.name not in ELEMENTWISE:
            return False
        if not all(access.bytes.is_contiguous() for access in [*self.accesses[first.step], second]):
            return False
        # Both tiles have as many elements, so the second is behind in every byte if it starts no higher.
        return second.bytes.first <= first.bytes.first
