"""A LogicalScope writes a kernel of VMI ops, and checks it twice: in their custom syntax, and in MLIR's generic form.

Element types are spelt as VMI spells them, so i32 is signless, and counts as unsigned.
"""

import re

import numpy as np

from support import formats
from support.registers import Scope, spelt

# ptoas gives these ops no custom syntax.
GENERIC_ONLY = {"constant", "constant_mask", "channel_split", "channel_merge", "pack", "unpack", "vaxpy", "vlrelu"}
LEADING_WORDS = ("pattern", "predicate")


def numeric(dtype):
    """Returns the name that support.formats has for an element type."""
    integer = re.fullmatch(r"(s?)u?i(\d+)", dtype)
    return ("i" if integer[1] else "u") + integer[2] if integer else dtype


def size(dtype):
    return 4 if dtype == "!pto.bf16x2" else formats.size(numeric(dtype))


def in_layout(layout):
    return f", #pto.vmi.layout<{layout}>" if layout else ""


def vector_type(lanes, dtype, layout=None):
    return f"!pto.vmi.vreg<{lanes}x{spelt(dtype)}{in_layout(layout)}>"


def mask_type(lanes, granularity="pred", layout=None):
    return f"!pto.vmi.mask<{lanes}x{granularity}{in_layout(layout)}>"


def bytes_of(values, dtype):
    return formats.encode(np.asarray(values), numeric(dtype)).view("u1")


class Raw(str):
    """The value of an attribute that goes without quotes."""


def dictionary(attributes):
    def entry(key, value):
        return key if value is True else f'{key} = "{value}"' if type(value) is str else f"{key} = {value}"

    return "{" + ", ".join(entry(key, value) for key, value in attributes.items() if value is not None) + "}"


def generic_form(name, operands, types, attributes):
    kinds = [operand.type for operand in operands]
    if name in ("vload", "vstore"):
        first = next(i for i, kind in enumerate(kinds) if kind.startswith(("!pto.ptr", "memref")))
        rest = kinds[first + 2 :]
        sizes = [1, 1, rest.count("index"), *[rest.count("i16") // 2] * 2]
        sizes = sizes if name == "vload" else [first, *sizes, len(rest) - sum(sizes[2:])]
        attributes = {**attributes, "operandSegmentSizes": Raw(f"array<i32: {', '.join(map(str, sizes))}>")}
    if "indices" in attributes:
        attributes = {"indices": Raw(f"array<i64: {', '.join(map(str, attributes['indices']))}>")}
    names = ", ".join(operand.name for operand in operands)
    return f'"pto.vmi.{name}"({names}) {dictionary(attributes)} : ({", ".join(kinds)}) -> ({", ".join(types)})'


def custom_syntax(name, operands, types, attributes):
    attributes = dict(attributes)
    items = [f'"{attributes.pop(key)}"' for key in LEADING_WORDS if key in attributes]
    kinds, pointer_at = [], None
    for i, operand in enumerate(operands):
        if pointer_at == i - 1 and name not in ("vgather", "vgatherb", "vscatter"):
            items[-1] += f"[{operand.name}]"
        else:
            items.append(operand.name)
        is_bare = operand.type == "index" or (operand.type == "i16" and name.startswith("v"))
        kinds += [] if pointer_at is not None and is_bare else [operand.type]
        pointer_at = i if operand.type.startswith(("!pto.ptr", "memref")) else pointer_at
    if "indices" in attributes:
        items[-1] += f"[{attributes.pop('indices')}]"
    signature = " -> ".join(", ".join(each) for each in (kinds, types) if each)
    return f"pto.vmi.{name} {', '.join(items)} {dictionary(attributes)} : {signature}"


class LogicalScope(Scope):
    def __init__(self, shell, seed):
        super().__init__(shell, seed)
        self.generic_lines = {}

    def vmi(self, name, *operands, to=(), **attributes):
        """Adds a VMI op. An attribute that is None is left out, and one that is True is a flag."""
        types = [to] if isinstance(to, str) else list(to)
        generic = generic_form(name, operands, types, attributes)
        text = generic if name in GENERIC_ONLY else custom_syntax(name, operands, types, attributes)
        results = self.emit(text, *types)
        self.generic_lines[len(self.lines) - 1] = self.lines[-1].replace(text, generic)
        return results

    def number(self, value, dtype):
        """Returns a scalar of an element type."""
        signless = self.scalar(value, numeric(dtype))
        if signless.type == dtype:
            return signless
        return self.emit(f"builtin.unrealized_conversion_cast {signless.name} : {signless.type} to {dtype}", dtype)

    def draw(self, count, dtype, least=None, most=None):
        """Returns this many random values."""
        registers = range(count * size(dtype) // 256 + 1)
        return np.concatenate([self.values(numeric(dtype), least, most) for _ in registers])[:count]

    def memory(self, values, dtype):
        """Returns a pointer to these values."""
        return self.pointer(self.place(bytes_of(values, dtype)), dtype)

    def load(self, values, dtype, layout=None):
        source = self.memory(values, dtype)
        return self.vmi("load", source, self.scalar(0), to=vector_type(len(values), dtype, layout))

    def load_mask(self, active, granularity="pred", layout=None):
        listed = ", ".join("true" if lane else "false" for lane in active)
        value = Raw(f"dense<[{listed}]> : tensor<{len(active)}xi1>")
        return self.vmi("constant_mask", to=mask_type(len(active), granularity, layout), value=value)

    def target(self, count, dtype, places, values):
        """Returns a pointer to `count` elements, of which the next op must set those at `places` and no others."""
        address, data = self.noise(count * size(dtype))
        data.reshape(count, -1)[places] = bytes_of(values, dtype).reshape(-1, size(dtype))
        self.expect_bytes(address, data)
        return self.pointer(address, dtype)

    def expect_lanes(self, vector, values, dtype):
        """`dtype` is that of the values, which may differ from the vector's."""
        data = bytes_of(values, dtype)
        address = self.take(len(data))
        self.expect_bytes(address, data)
        element = re.match(r"!pto.vmi.vreg<\d+x([^,>]+)", vector.type)[1]
        self.vmi("store", vector, self.pointer(address, element), self.scalar(0))

    def expect_active(self, mask, active):
        lanes, granularity, layout = re.match(r"!pto.vmi.mask<(\d+)x(\w+)(?:.*layout<(.*?)>)?", mask.type).groups()
        dtype = {"b16": "ui16", "b32": "ui32"}.get(granularity, "ui8")
        ones = self.load(np.ones(int(lanes)), dtype, layout)
        places = np.flatnonzero(active)
        destination = self.target(int(lanes), dtype, places, np.ones(len(places)))
        self.vmi("masked_store", ones, destination, self.scalar(0), mask)

    def check(self):
        super().check()
        self.lines = [self.generic_lines.get(i, line) for i, line in enumerate(self.lines)]
        super().check()
