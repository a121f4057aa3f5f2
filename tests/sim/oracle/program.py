"""These classes describe the programs that the generator makes and the oracle judges. Every element is an f32."""

from dataclasses import dataclass, field
from typing import NamedTuple

ELEMENT_BYTES = 4
PIPES = {"vector": ("S", "V", "MTE2", "MTE3"), "cube": ("S", "MTE2", "MTE1", "M", "FIX", "MTE3")}
PEER = {"vector": "cube", "cube": "vector"}


class Core(NamedTuple):
    kind: str
    block: int
    subblock: int


class Index(NamedTuple):
    """base + iteration * (i mod period) + block * b + subblock * s, where i counts the innermost loop."""

    base: int = 0
    iteration: int = 0
    block: int = 0
    subblock: int = 0
    period: int = 64

    def at(self, core, i):
        return self.base + self.iteration * (i % self.period) + self.block * core.block + self.subblock * core.subblock


class Tile(NamedTuple):
    space: str
    address: Index | None  # None for a tile that a tpop gives.
    shape: tuple
    valid: tuple
    serial: int = 0  # Tells apart popped tiles that are held at once.


class Window(NamedTuple):
    """Part of a GM buffer that is viewed as rows of `width` elements."""

    buffer: int
    width: int
    row: Index
    column: int
    valid: tuple


@dataclass(eq=False)
class Op:
    name: str
    ins: tuple = ()
    out: Tile | Window | None = None
    tmp: Tile | None = None
    atomic: bool = False
    takes: "Op | None" = None  # The scalar read whose value is the factor of a tmuls.
    element: int = 0  # Of a tgetval or a tsetval.
    pipe: str = ""  # The pipe that a synchronising op names; a flag's source.
    target: str = ""
    id: Index = Index()
    mode: int | str | None = None  # Of a sync.set; the kinds of core that a syncall names.
    group: int = 0  # Ops that only work together share a group.
    line: int = 0  # The printer fills it in, and names an op's result after it.


@dataclass
class Loop:
    count: int
    body: list


@dataclass
class Branch:
    """Runs `body` where the index is zero, and `otherwise` elsewhere."""

    index: Index
    body: list
    otherwise: list = field(default_factory=list)


@dataclass
class Fifo:
    producers: tuple  # The kinds of core that push.
    split: int
    slots: int
    local_slots: int
    slot_bytes: int
    shared_ring: bool  # All blocks use one ring in GM, which is a fault.


@dataclass
class Program:
    arch: str
    blocks: int
    functions: dict  # The statements of each kind of core.
    fifo: Fifo | None = None

    def cores(self):
        vectors = 2 if len(self.functions) == 2 else 1
        return [
            Core(kind, block, subblock)
            for block in range(self.blocks)
            for kind in self.functions
            for subblock in range(vectors if kind == "vector" else 1)
        ]


def unroll(statements, core, i=0):
    """Yields each op that the core executes, with its iteration."""
    for statement in statements:
        if isinstance(statement, Op):
            yield statement, i
        elif isinstance(statement, Loop):
            for iteration in range(statement.count):
                yield from unroll(statement.body, core, iteration)
        else:
            yield from unroll(statement.otherwise if statement.index.at(core, i) else statement.body, core, i)
