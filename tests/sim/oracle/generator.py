"""This module makes random programs whose synchronisation is right, or nearly so."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count

from oracle import A5_POP_PIPE, PUSH_PIPE, pipe_of
from program import ELEMENT_BYTES, PIPES, Branch, Fifo, Index, Loop, Op, Program, Tile, Window

AREA = 32768  # The elements of a GM buffer that belong to one core.
FLAG_OPS = [("set_flag", "wait_flag"), ("set_flag_dyn", "wait_flag_dyn"), ("record_event", "wait_event")]
# A valid shape, and the shapes that hold it. The long ones lie on both sides of the 16 repeats of a long chain.
VECTOR_SHAPES = [
    ((4, 16), [(4, 16), (4, 32), (8, 16)]),
    ((3, 5), [(4, 8), (4, 16)]),
    ((16, 64), [(16, 64)]),
    ((16, 64), [(16, 64), (24, 64)]),
    ((16, 64), [(16, 64), (16, 72)]),
    ((15, 64), [(16, 64)]),
    ((1, 961), [(1, 1024)]),
]
# Results on both sides of the 10 fractals that chained matmuls need.
RESULT_SHAPES = [(16, 16), (32, 32), (48, 48), (32, 80)]
DEPTH = 16


def whole(space, address, shape, serial=0):
    return Tile(space, address, shape, shape, serial)


def area(kind):
    """The number of a core's own area in each GM buffer."""
    return Index(0, block=3) if kind == "cube" else Index(1, block=3, subblock=1)


class Chain:
    """Writes one function, in which each op is ordered after the one before, unless `neglect` omits the link."""

    def __init__(self, generator, kind):
        self.kind, self.random, self.groups = kind, generator.random, generator.groups
        self.a5 = generator.arch == "a5"
        self.neglect = self.random.choice([0, 0, 0, 0, 0.1, 0.3])
        self.lazy_pipes = self.random.choice([(), ("V", "M"), ("V", "M", "MTE1")])
        self.statements, self.pipe = [], "MTE2"

    def emit(self, *statements):
        self.statements += statements

    def flag(self, source, target):
        """A set and its wait, each in any spelling."""
        spellings = FLAG_OPS[: 2 if "S" in (source, target) else 3]
        fields = dict(pipe=source, target=target, id=Index(self.random.randrange(6)), group=next(self.groups))
        return [Op(self.random.choice(spellings)[side], **fields) for side in (0, 1)]

    def buffer_id(self, *pipes):
        fields = dict(id=Index(self.random.choice([0, 1, 31])), group=next(self.groups))
        return [Op(name, pipe=pipe, **fields) for pipe in pipes for name in ("get_buf", "rls_buf")]

    def third_pipe(self, source, target):
        return self.random.choice([pipe for pipe in PIPES[self.kind] if pipe not in (source, target)])

    def false_link(self, source, target):
        """Nothing, or something that only looks as if it ordered the two pipes."""
        third = self.third_pipe(source, target)
        choices = [[], self.flag(source, third), self.flag(third, target)]
        if source != "S":
            choices += [[Op("barrier", pipe=source)]] * (source != target) + [self.buffer_id(source)] * self.a5
        self.emit(*self.random.choice(choices))

    def move_to(self, target):
        source, self.pipe, roll = self.pipe, target, self.random.random()
        if source == target == "S":
            return
        if self.random.random() < self.neglect:
            self.false_link(source, target)
        elif roll < 0.05:
            self.emit(Op("barrier", pipe="ALL", group=next(self.groups)))
        elif roll < 0.2:
            third = self.third_pipe(source, target)
            self.emit(*self.flag(source, third), *self.flag(third, target))
        elif roll < 0.35 and self.a5 and source != target and "S" not in (source, target):
            self.emit(*self.buffer_id(source, target))
        elif source != target:
            self.emit(*self.flag(source, target)[:: -1 if roll > 0.9 and target != "S" else 1])
        elif source not in self.lazy_pipes:
            self.emit(Op("barrier" if roll < 0.8 else "barrier_sync", pipe=source, group=next(self.groups)))

    def add(self, op, pipe=None):
        self.move_to(pipe or pipe_of(op))
        self.emit(op)

    @contextmanager
    def inside(self, statement, body=None):
        """A region ends on the pipe where it began, so the chain holds however often it runs."""
        if body is None:
            self.emit(statement)
        outer, entry, self.statements = self.statements, self.pipe, statement.body if body is None else body
        yield
        if self.pipe != entry:
            self.move_to(entry)
        self.statements = outer


class Generator:
    def __init__(self, random, blocks):
        self.random, self.blocks, self.groups = random, blocks, count(1)
        self.arch = random.choice(["a3", "a5"])
        kinds = random.choice([["vector"], ["vector"], ["cube"], *[["cube", "vector"]] * 3])
        self.chains = {kind: Chain(self, kind) for kind in kinds}
        self.valid, shapes = random.choice(VECTOR_SHAPES)
        size = shapes[0][0] * shapes[0][1] * ELEMENT_BYTES
        addresses = [0, size, 2 * size, random.choice([64, size - 32, 3 * size])]
        self.vectors = [Tile("vec", Index(address), random.choice(shapes), self.valid) for address in addresses]
        self.result, self.fifo = random.choice(RESULT_SHAPES), None
        # Clear of the ids of FIFOs and of syncall.
        self.ids, self.buffers = iter(random.sample(range(4, 11), 7)), count(1)

    def program(self):
        parts = [self.work, self.back_to_back, self.exchange] * 2 + [self.double_buffer, self.burst]
        if "vector" in self.chains:
            parts += [self.vector_chain, self.used_value]
        if len(self.chains) == 2:
            parts += [self.stream] * 4 + [self.exchange]
        for part in self.random.choices(parts, k=self.random.randint(1, 3)):
            part()
        return Program(self.arch, self.blocks, {kind: c.statements for kind, c in self.chains.items()}, self.fifo)

    # ---- Operands and ops

    def window(self, valid, buffer, owner):
        width = self.random.choice([width for width in (64, 128, 256, 1024) if width >= valid[1]][:2])
        column = self.random.choice([c for c in (0, 0, 0, valid[1] - 1, valid[1]) if c + valid[1] <= width])
        row, rows = self.random.choice([0, 0, 0, valid[0] - 1, valid[0]]), AREA // width
        step = self.random.choice([0, 0, valid[0]])
        row = Index(owner.base * rows + row, step, owner.block * rows, owner.subblock * rows, period=2)
        return Window(buffer, width, row, column, valid)

    def cube_tile(self, space, shape=None):
        rows, columns = self.result
        shape = shape or {"left": (rows, DEPTH), "right": (DEPTH, columns), "acc": self.result}[space]
        return whole(space, Index(self.random.choice([0, 0, 0, 1024, 16384])), shape)

    def gm_op(self, kind, writes, buffer=0, owner=None):
        roll, owner = self.random.random(), owner or area(kind)
        if roll < 0.2:
            cell = self.window((1, 1), buffer, owner)
            return Op("store_scalar", out=cell) if writes else Op("load_scalar", (cell,))
        if kind == "vector":
            tile = self.random.choice(self.vectors)
        else:
            tile = self.cube_tile("acc") if writes else self.cube_tile("mat", self.cube_tile("left").shape)
        window = self.window(tile.valid, buffer, owner)
        return Op("tstore", (tile,), window, atomic=roll > 0.7) if writes else Op("tload", (window,), tile)

    def matmul(self):
        left, right, acc = map(self.cube_tile, ("left", "right", "acc"))
        return self.random.choice([Op("tmatmul", (left, right), acc), Op("tmatmul.acc", (acc, left, right), acc)])

    def cube_op(self):
        tile = self.cube_tile(self.random.choice(["left", "right"]))
        return self.random.choice([Op("tmov", (self.cube_tile("mat", tile.shape),), tile), self.matmul()])

    def vector_op(self, source=None):
        a, b, out = self.random.choices(self.vectors, k=3)
        a, element = source or a, self.random.choice([0, self.valid[1] - 1, 17])
        tmp = whole("vec", b.address, self.random.choice([(1, 8), b.shape]))
        on_v = [Op("tadd", (a, b), out), Op("tabs", (a,), out), Op("taxpy", (a,), out), Op("trsqrt", (a,), out, tmp)]
        on_s = [Op("tgetval", (a,), element=element), Op("tsetval", out=out, element=element)]
        return self.random.choice(on_v * 2 + on_s)

    def any_op(self, kind):
        if self.random.random() < 0.45:
            return self.gm_op(kind, self.random.random() < 0.5)
        return self.cube_op() if kind == "cube" else self.vector_op()

    # ---- Inside a core

    def work(self):
        for chain in self.chains.values():
            self.sequence(chain, self.random.randint(2, 8 // len(self.chains)), 0)

    def sequence(self, chain, length, depth):
        for _ in range(length):
            roll = self.random.random() + depth / 10
            if roll < 0.1:
                with chain.inside(Loop(self.random.choice([0, 1, 2, 2, 3]), [])):
                    self.sequence(chain, self.random.randint(1, 3), depth + 1)
            elif roll < 0.2:
                branch = Branch(self.condition(chain.kind), [])
                chain.emit(branch)
                for body in (branch.body, branch.otherwise):
                    with chain.inside(branch, body):
                        self.sequence(chain, self.random.randint(0, 2), depth + 1)
            elif roll < 0.3:
                self.out_of_order(chain)
            else:
                chain.add(self.any_op(chain.kind))

    def condition(self, kind):
        choices = [Index(-self.random.randrange(2), iteration=1), Index(iteration=1, period=2), Index(block=1)]
        return self.random.choice(choices + [Index(-self.random.randrange(2), subblock=1)] * (kind == "vector"))

    def out_of_order(self, chain):
        """The op that runs second is issued first, behind a wait whose set comes later."""
        first, second = self.any_op(chain.kind), self.any_op(chain.kind)
        if pipe_of(second) not in ("S", pipe_of(first)):
            chain.move_to(pipe_of(first))
            signal, wait = chain.flag(pipe_of(first), pipe_of(second))
            chain.emit(wait, second, first, signal)
            chain.pipe = pipe_of(second)

    def back_to_back(self):
        """Two related ops on one pipe with no link, which the rules allow in some cases."""
        chain = self.random.choice(list(self.chains.values()))
        if self.random.random() < 0.3:
            writes = self.random.random() < 0.5
            first, second = self.gm_op(chain.kind, writes), self.gm_op(chain.kind, writes)
        elif chain.kind == "cube":
            first, second = self.random.choice([(self.matmul(), self.matmul()), (self.cube_op(), self.cube_op())])
        else:
            first = self.vector_op()
            second = self.vector_op(first.out)
        chain.add(first)
        if pipe_of(first) == pipe_of(second):
            chain.false_link(chain.pipe, chain.pipe)
            chain.emit(second)

    def vector_chain(self):
        """Vector ops with no link, of which each reads what the one before wrote."""
        chain, op = self.chains["vector"], None
        chain.move_to("V")
        for _ in range(self.random.randint(2, 4)):
            source = op and op.out
            while pipe_of(op := self.vector_op(source)) != "V":
                pass
            chain.emit(op)

    def used_value(self):
        """No flag follows a scalar read, but the next op mostly takes its value."""
        chain = self.chains["vector"]
        read, other = (Op("tgetval", (self.random.choice(self.vectors),)) for _ in range(2))
        chain.add(read)
        if self.random.random() < 0.3:
            chain.emit(self.random.choice([other, Op("tsetval", out=other.ins[0])]))
        chain.emit(Op("tmuls", read.ins, read.ins[0], takes=read if self.random.random() < 0.85 else None))
        chain.pipe = "V"

    def double_buffer(self):
        """A load overlaps the use of the tile before. The flags back to the load are primed and drained."""
        chain = self.random.choice(list(self.chains.values()))
        address, window = Index(0, 16384, period=2), self.window(self.valid, 0, area(chain.kind))
        if chain.kind == "vector":
            tile = self.vectors[0]._replace(address=address)
            use = self.random.choice([Op("tabs", (tile,), tile), Op("tgetval", (tile,))])
        else:
            left = self.cube_tile("left")
            tile, window = whole("mat", address, left.shape), self.window(left.shape, 0, area(chain.kind))
            use = Op("tmov", (tile,), left._replace(address=address))
        period = self.random.choice([2, 2, 2, 2, 1])
        full = dict(pipe="MTE2", target=pipe_of(use), id=Index(6, 1, period=period), group=next(self.groups))
        empty = dict(full, pipe=pipe_of(use), target="MTE2", group=next(self.groups))
        body = [Op("wait_flag_dyn", **empty), Op("tload", (window,), tile), Op("set_flag_dyn", **full)]
        body += [Op("wait_flag_dyn", **full), use, Op("set_flag_dyn", **empty)]
        chain.move_to(pipe_of(use))
        chain.emit(Loop(period, [Op("set_flag_dyn", **empty)]), Loop(self.random.randint(1, 5), body))
        chain.emit(Loop(period, [Op("wait_flag_dyn", **empty)]))
        chain.pipe = "MTE2"

    # ---- Between cores

    def route(self):
        """The kinds of core that send and receive, and a way for them to meet."""
        sender, receiver = self.random.choices(list(self.chains), k=2)
        if sender != receiver:
            return sender, receiver, self.random.choice(["mode 2", "mode 2", "intra_block", "intra_block", "syncall"])
        ways = ["mode 0", "cross_block", "syncall"] + ["mode 1"] * 3 * (sender == "vector" and len(self.chains) == 2)
        return sender, receiver, self.random.choice(ways)

    def channel(self, sender, receiver, way):
        """Returns functions that write a set and a wait. An id keeps to one pipe at each end, since the rules do not
        say which of two pipes' sets a wait takes."""
        number, group = next(self.ids), next(self.groups)
        names = ("sync.set", "sync.wait") if way.startswith("mode") else (f"set_{way}", f"wait_{way}")
        one_to_one = way == "intra_block" and self.arch == "a5"

        def end(kind, name, mode, joins_chain):
            pipe = self.random.choice([PUSH_PIPE[kind], PUSH_PIPE[kind], "MTE2", A5_POP_PIPE[kind]])

            # The cube core names each vector core by an id, and a vector core's id counts modulo 16.
            offsets = [0] if not one_to_one else [0, 16] if kind == "cube" else [self.random.choice([0, 0, 16])]

            def write():
                if joins_chain and self.chains[kind].pipe != pipe:
                    self.chains[kind].move_to(pipe)
                for offset in offsets:
                    self.chains[kind].emit(Op(name, pipe=pipe, id=Index(number + offset), mode=mode, group=group))

            return write

        mode = int(way[-1]) if way.startswith("mode") else None
        return end(sender, names[0], mode, True), end(receiver, names[1], None, one_to_one)

    def meet(self, sender, receiver, way):
        if way != "syncall":
            for write in self.channel(sender, receiver, way):
                write()
            return
        modes = ["aiv_only" if sender == "vector" else "aic_only"] * (sender == receiver) + ["mix"] * (
            len(self.chains) - 1
        )
        mode, group = self.random.choice(modes), next(self.groups)
        for chain in self.chains.values():
            if mode == "mix" or chain.kind == sender or self.random.random() < 0.5:
                chain.emit(Op("syncall", mode=mode, group=group))

    def exchange(self):
        """Cores write their own areas of a buffer, meet, and read another's. In a loop they then meet again."""
        (sender, receiver, way), buffer, rounds = self.route(), next(self.buffers), self.random.choice([1, 1, 2, 3])
        anywhere = way in ("mode 0", "cross_block", "syncall") or self.random.random() < 0.1
        other = (
            Index(0) if sender == "cube" else self.random.choice([Index(1), Index(2, subblock=-1)][: len(self.chains)])
        )
        with ExitStack() as loops:
            for chain in self.chains.values():
                loops.enter_context(chain.inside(Loop(rounds, [])))
            self.chains[sender].add(self.gm_op(sender, True, buffer))
            write = self.gm_op(sender, True)
            if self.random.random() < 0.2:  # All cores add to one area, which none owns.
                write = self.gm_op(sender, True, buffer, Index(9))
                write.atomic = write.name == "tstore"
            twice = self.random.random() < 0.15  # As if a set were a barrier.
            if twice or self.random.random() < 0.4:
                self.chains[sender].add(write)
            self.meet(sender, receiver, way)
            if twice:
                self.chains[sender].emit(replace(write))
            self.chains[receiver].add(self.gm_op(receiver, False, buffer, other._replace(block=0 if anywhere else 3)))
            if rounds > 1:
                self.meet(receiver, sender, way)

    def burst(self):
        """About as many sets as a counter holds, and perhaps more once the receiver has answered."""
        sender, receiver, way = self.route()
        if way == "syncall":
            return
        post, wait = self.channel(sender, receiver, way)
        early, taken, late = self.random.choice([14, 15, 15, 16]), self.random.randint(1, 2), self.random.randint(0, 2)

        def repeat(kind, times, write):
            with self.chains[kind].inside(Loop(times, [])):
                write()

        repeat(sender, early, post)
        repeat(receiver, taken, wait)
        if self.random.random() < 0.7:
            self.meet(receiver, sender, way)
        repeat(sender, late, post)
        repeat(receiver, early + late - taken, wait)

    def stream(self):
        """Tiles pass through a FIFO, one way or both."""
        if self.fifo:
            return
        choice, (rows, columns) = self.random.choice, self.result
        producers = choice([("cube",), ("vector",), ("cube", "vector"), ("vector", "cube")])
        split, slots = choice([0, 1, 1, 2]), choice([1, 2, 2, 2, 3, 4, 4, 5, 8])
        local_slots, slot_bytes = choice([slots, min(slots, 2), 1]), rows * columns * ELEMENT_BYTES
        self.fifo = Fifo(producers, split, slots, local_slots, slot_bytes, self.random.random() < 0.05)
        held = choice([1, 1, 1, 2]) if slots > 1 else 1
        rounds = self.random.randint(1, slots + 3) // held
        # A consumer that starts late hangs only if the producer's wait for space holds back the set that it awaits.
        late = Index(next(self.ids)) if len(producers) == 1 and self.random.random() < 0.25 else None
        for kind, chain in self.chains.items():
            if late and kind in producers:
                chain.move_to(PUSH_PIPE[kind])
            elif late:
                chain.emit(Op("sync.wait", pipe="MTE2", id=late))
            with ExitStack() as regions:
                if kind == "vector" and split == 0 and self.arch == "a5":
                    regions.enter_context(chain.inside(Branch(Index(subblock=1), [])))
                regions.enter_context(chain.inside(Loop(rounds + (self.random.random() < 0.06), [])))
                for producer in producers:
                    shape = (rows, columns if producer == "cube" else DEPTH)
                    if kind == "vector":
                        shape = (shape[0] // (2 if split == 1 else 1), shape[1] // (2 if split == 2 else 1))
                    (self.produce if kind == producer else self.consume)(chain, shape, held)
            if late and kind in producers:
                chain.emit(Op("sync.set", pipe=A5_POP_PIPE[kind], id=late, mode=2))

    def produce(self, chain, shape, held):
        for _ in range(held):
            if chain.kind == "cube":
                fill = Op("tmatmul", (self.cube_tile("left"), self.cube_tile("right")), self.cube_tile("acc"))
            else:
                fill = Op("tload", (self.window(shape, 0, area("vector")),), whole("vec", Index(0), shape))
            if self.random.random() < 0.7:
                chain.add(fill)
            chain.add(Op("tpush", (fill.out,)), PUSH_PIPE[chain.kind])

    def consume(self, chain, shape, held):
        pipe = "MTE2" if self.arch == "a3" else A5_POP_PIPE[chain.kind]
        tiles = [whole("mat" if chain.kind == "cube" else "vec", None, shape, serial) for serial in range(held)]
        for tile in tiles:
            chain.add(Op("tpop", out=tile), pipe)
        for tile in tiles:
            if chain.kind == "cube":
                chain.add(Op("tmov", (tile,), self.cube_tile("left")))
            else:
                store = Op("tstore", (tile,), self.window(shape, 0, area("vector")))
                uses = [store, Op("tabs", (tile,), whole("vec", Index(0), shape)), Op("tabs", (tile,), tile)]
                chain.add(self.random.choice(uses))
            if self.arch == "a5" and chain.pipe != pipe:
                chain.move_to(pipe)
            chain.emit(Op("tfree", group=next(self.groups)))
