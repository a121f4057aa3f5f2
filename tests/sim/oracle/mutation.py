"""This module turns a program into a near miss, by one change to its synchronisation."""

from dataclasses import replace

from program import PEER, PIPES, Branch, Index, Op

FLAG_OPS = ("set_flag", "wait_flag", "set_flag_dyn", "wait_flag_dyn")
CROSS_CORE_OPS = ("sync.set", "sync.wait", "set_intra_block", "wait_intra_block")


def regions(statements):
    yield statements
    for statement in statements:
        if not isinstance(statement, Op):
            yield from regions(statement.body)
        if isinstance(statement, Branch):
            yield from regions(statement.otherwise)


def mutate(random, program):
    everywhere = [(kind, region) for kind, body in program.functions.items() for region in regions(body)]
    places = [(kind, region, op) for kind, region in everywhere for op in region if isinstance(op, Op) and op.group]
    if not places:
        return
    # Choosing the name first keeps the many flags from crowding out the rarer ops.
    name = random.choice(sorted({op.name for _, _, op in places}))
    kind, region, op = random.choice([place for place in places if place[2].name == name])
    at = region.index(op)
    changes = ["drop group"] * 4 + ["add foreign", "drop", "repeat", "guard", "move", "move", "move"]
    changes += ["id", "pipe"] * (name in FLAG_OPS) + ["pipe"] * 3 * (name in CROSS_CORE_OPS)
    match random.choice(changes):
        case "drop group":
            for _, holder, other in places:
                if other.group == op.group:
                    holder.remove(other)
        case "drop":
            del region[at]
        case "repeat":
            region.insert(at, replace(op))
        case "guard":
            conditions = [Index(iteration=1), Index(block=1)] + [Index(subblock=1)] * (kind == "vector")
            region[at] = Branch(random.choice(conditions), [op])
        case "move":
            region.insert(max(0, at + random.choice([-4, -3, -2, -1, 1, 2, 3, 4])), region.pop(at))
        case "id":
            op.id = op.id._replace(base=op.id.base ^ 1 if not op.id.iteration else 0)
        case "pipe":
            invalid = () if name in FLAG_OPS else ("S", "M")  # They cannot signal another core.
            pipe = random.choice([pipe for pipe in PIPES[kind] if pipe not in (op.pipe, op.target, *invalid)])
            for _, _, other in places:
                if other.group == op.group and (other.name == name or name in FLAG_OPS and other.name in FLAG_OPS):
                    other.pipe = pipe
        case "add foreign":
            foreign = random.choice([pipe for pipe in PIPES[PEER[kind]] if pipe not in PIPES[kind]])
            pair = [Op(verb, pipe="MTE2", target=foreign) for verb in FLAG_OPS[:2]]
            region[at:at] = random.choice([pair, [Op("barrier", pipe=foreign)]])
