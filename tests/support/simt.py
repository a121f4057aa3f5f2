"""Threads writes the body of a SIMT launch into a Kernel, with one element of each tensor for each thread."""

from contextlib import contextmanager

import numpy as np

from support import formats
from support.kernel_builder import ir_type, typed


def type_of(dtype, lanes=1):
    """Integers are signless, and the two elements of a 4-bit type are one value."""
    if lanes == 1 or formats.is_packed(dtype):
        return ir_type(dtype.replace("u", "i"))
    return "!pto.hif8x2" if dtype == "hif8" else f"vector<{lanes}x{ir_type(dtype)}>"


def signedness(dtype):
    return "" if formats.is_float(dtype) else "unsigned" if dtype[0] == "u" else "signed"


class Threads:
    def __init__(self, k, dims):
        self.k, self.dims, self.count = k, dims, int(np.prod(dims))
        self.ids = np.arange(self.count)
        self.lanes = self.ids % 32
        number = k.constant(0, "i32")
        for axis, size in reversed(list(zip("xyz", dims))):
            number = self.arith("addi", self.arith("muli", number, size), k.define(f"pto.get_tid_{axis} : i32", "i32"))
        self.id = number
        self.index = k.define(f"arith.index_cast {number.name} : i32 to index", "index")

    def arith(self, op, a, b):
        b = self.k.constant(b, a.type) if isinstance(b, int) else b
        return self.k.define(f"arith.{op} {a.name}, {b.name} : {a.type}", "i1" if op.startswith("cmp") else a.type)

    def op(self, name, *operands, result=None, words=""):
        names, types = typed(*operands).split(" : ")
        result = result or operands[0].type
        return self.k.define(f"pto.{name} {names} {words} : {types} -> {result}", result)

    def pointer(self, tensor, kind):
        pointer = f"!pto.ptr<{kind}, gm>"
        return self.k.define(f"pto.castptr {tensor.name} : {tensor.type} -> {pointer}", pointer)

    def tensor(self, dtype, lanes, values=None):
        return self.k.tensor(dtype, (self.count, 1 if formats.is_packed(dtype) else lanes), values)

    def take(self, dtype, values, op="load", words=""):
        """Gives each thread one number of a vector, or one row of a matrix."""
        values = np.reshape(values, (self.count, -1))
        kind = type_of(dtype, values.shape[1])
        base = self.pointer(self.tensor(dtype, values.shape[1], values), kind)
        return self.k.define(f"pto.{op} {base.name}[{self.index.name}] {words} : {base.type} -> {kind}", kind)

    def expect(self, value, dtype, expected, op="store", words="", where=slice(None)):
        """Only the threads that `where` selects must reach the store."""
        if value.type == "i1":
            value = self.k.define(f"arith.extui {value.name} : i1 to i32", "i32")
        expected = np.reshape(expected, (self.count, -1))
        target = self.tensor(dtype, expected.shape[1])
        base = self.pointer(target, value.type)
        self.k.emit(f"pto.{op} {value.name}, {base.name}[{self.index.name}] {words} : {base.type}, {value.type}")
        target[where].expect(expected[where])


@contextmanager
def threads(k, *dims):
    dims = (*dims, 1, 1)[:3]
    with k.region(f"pto.section.simt<<<{', '.join(map(str, dims))}>>>"):
        yield Threads(k, dims)
