"""A Scope writes an A5 kernel with one vector scope, runs it, and compares all of its UB with what a test expects.

The kernel copies an image of UB in, runs the scope, and copies UB out again, so a stray write fails a test too.
"""

import re
import zlib
from collections import namedtuple

import numpy as np

from support import formats
from support.edits import write_case

REGISTER = 256
UB_BYTES = 192 << 10
Value = namedtuple("Value", "name type")
ALIGN = "!pto.align"


def spelt(dtype):
    return formats.IN_IR.get(dtype, dtype)


def lanes(dtype):
    return REGISTER // formats.size(dtype)


def vreg(dtype):
    return f"!pto.vreg<{lanes(dtype)}x{spelt(dtype)}>"


def mask_type(size):
    return f"!pto.mask<b{8 * min(size, 4)}>"


def mask_bits(active):
    """Returns the 256 bits of a mask with these lanes."""
    bits = np.zeros(REGISTER, bool)
    bits[:: REGISTER // len(active)] = active
    return bits


def packed(bits):
    return np.packbits(bits, bitorder="little")


def bytes_of(values, dtype):
    return formats.encode(np.asarray(values), dtype).view("u1")


class Scope:
    def __init__(self, shell, seed):
        self.shell = shell
        self.random = np.random.default_rng(zlib.crc32(seed.encode()))
        self.before = self.random.integers(0, 256, UB_BYTES, "u1")
        self.changes = []
        self.lines = []
        self.used = 0

    # ---- Memory and scalars

    def take(self, size):
        """Returns the address of some more of UB."""
        address, self.used = self.used, self.used + -(-size // 32) * 32
        assert self.used <= UB_BYTES
        return address

    def place(self, data):
        address = self.take(len(data))
        self.before[address : address + len(data)] = data
        return address

    def noise(self, size):
        """Returns the address of some random bytes, and those bytes."""
        address = self.take(size)
        return address, self.before[address : address + size].copy()

    def expect_bytes(self, address, data):
        self.changes.append((address, np.asarray(data, "u1"), len(self.lines) - 1))

    def emit(self, text, *types):
        """Adds an op with results of these types, and returns them."""
        values = [Value(f"%v{len(self.lines)}_{i}", type_) for i, type_ in enumerate(types)]
        self.lines.append(f"{', '.join(value.name for value in values)} = {text}" if values else text)
        return values[0] if len(values) == 1 else values

    def scalar(self, number, dtype="index"):
        if dtype != "index" and formats.is_float(dtype):
            return self.emit(f"arith.constant {int(formats.encode(number, dtype)):#x} : {dtype}", dtype)
        signless = "i" + dtype[1:] if dtype[0] == "u" else dtype
        return self.emit(f"arith.constant {int(number)} : {signless}", signless)

    def pointer(self, address, dtype):
        type_ = f"!pto.ptr<{spelt(dtype)}, ub>"
        return self.emit(f"pto.castptr {self.scalar(address, 'i64').name} : i64 -> {type_}", type_)

    # ---- Registers

    def op(self, name, *operands, to=(), modes=(), **attributes):
        """Adds an op in MLIR's generic form. `modes` are further attributes, whose names Python cannot spell."""
        types = [to] if isinstance(to, str) else list(to)
        words = ", ".join(f'{key} = "{word}"' for key, word in {**dict(modes), **attributes}.items() if word)
        signature = f"({', '.join(value.type for value in operands)}) -> ({', '.join(types)})"
        names = ", ".join(value.name for value in operands)
        return self.emit(f'"pto.{name}"({names}) {{{words}}} : {signature}', *types)

    def values(self, dtype, least=None, most=None):
        """Returns random values for a register. Integers cover their range, and floats many sizes."""
        count = lanes(dtype)
        if not formats.is_float(dtype):
            low, high = formats.limits(dtype)
            bounds = (low if least is None else least, min(high, 2**63 - 1) if most is None else most)
            return self.random.integers(*bounds, count, "i8", endpoint=True)
        if least is not None:
            return formats.rounded(self.random.uniform(least, most, count), dtype)
        return formats.rounded(self.random.normal(size=count) * 4.0 ** self.random.integers(-2, 3, count), dtype)

    def active(self, count):
        return self.random.random(count) < 0.7

    def raw(self, data, dtype):
        return self.op("vlds", self.pointer(self.place(data), dtype), self.scalar(0), to=vreg(dtype))

    def vector(self, values, dtype):
        return self.raw(bytes_of(values, dtype), dtype)

    def raw_mask(self, bits, size):
        source = self.pointer(self.place(packed(bits)), "u8")
        return self.op("plds", source, self.scalar(0), to=mask_type(size), dist="NORM")

    def mask(self, active):
        """Returns a mask with these lanes. Its other bits are random, as no op on such lanes may heed them."""
        size = REGISTER // len(active)
        bits = self.random.random(REGISTER) < 0.5
        bits[::size] = active
        return self.raw_mask(bits, size)

    def expect_raw(self, value, data):
        address = self.take(REGISTER)
        self.expect_bytes(address, data)
        as_bytes = self.op("vbitcast", value, to=vreg("u8"))
        everything = self.op("pset_b8", to=mask_type(1), pattern="PAT_ALL")
        self.op("vsts", as_bytes, self.pointer(address, "u8"), self.scalar(0), everything)

    def expect(self, value, values, dtype, active=True):
        self.expect_raw(value, bytes_of(np.where(active, values, 0), dtype))

    def expect_mask(self, value, bits):
        address = self.take(32)
        self.expect_bytes(address, packed(bits))
        self.op("psts", value, self.pointer(address, "u8"), self.scalar(0), dist="NORM")

    # ---- Running

    @property
    def text(self):
        return kernel_around("\n".join(self.lines), self.used)

    def check(self):
        self.shell.save("in.bin", self.before[: self.used].tobytes())
        write_case(self.shell, "k.json", self.shell.save("k.pto", self.text), args=[{"file": "in.bin"}])
        report = self.shell.ptosim("run k.json --out out", None)
        assert not report["findings"], report["findings"][0]["message"]
        got, want = np.fromfile(self.shell / report["written"][0], "u1"), self.before[: self.used].copy()
        for address, data, _ in self.changes:
            want[address : address + len(data)] = data
        for address, data, line in self.changes:
            part = slice(address, address + len(data))
            np.testing.assert_array_equal(got[part], want[part], self.lines[line])
        np.testing.assert_array_equal(got, want, "bytes that no op should have written")

    def require_claim(self, claim):
        assert self.changes, "no check"
        for row in claim:
            assert row.op is None or re.search(rf'pto\.{row.op}[" ]', self.text), f"{row.op} is not in the kernel"


def kernel_around(body, size, loaded=None, scope="pto.vecscope"):
    """Returns a kernel that loads `loaded` bytes of UB, runs the body in a scope, and stores `size` bytes of UB."""
    return f"""module attributes {{pto.target_arch = "a5"}} {{
func.func @kernel(%in: !pto.ptr<ui8>, %out: !pto.ptr<ui8>) {{
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %loaded = arith.constant {size if loaded is None else loaded} : i64
  %stored = arith.constant {size} : i64
  %ub = pto.castptr %zero : i64 -> !pto.ptr<ui8, ub>
  pto.mte_gm_ub %in, %ub, %zero, %loaded nburst(%one, %loaded, %loaded)
    : !pto.ptr<ui8>, !pto.ptr<ui8, ub>, i64, i64, i64, i64, i64
  pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  {scope + " {" if scope else ""}
{body}
  {"}" if scope else ""}
  pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  pto.mte_ub_gm %ub, %out, %stored nburst(%one, %stored, %stored)
    : !pto.ptr<ui8, ub>, !pto.ptr<ui8>, i64, i64, i64, i64
  return
}}
}}
"""
