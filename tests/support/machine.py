"""A Trial is a few machine instructions, the memory that they start from, and what numpy says that they leave there."""

import zlib
from dataclasses import dataclass

import numpy as np

from support import formats

BLOCK = 32
FRACTAL = 512
SENTINEL = 0x5A
ALL_LANES = (1 << 128) - 1
C_TYPES = {
    "f16": "half",
    "bf16": "bfloat16_t",
    "f32": "float",
    "i4x2": "void",
    "f8E4M3FN": "float8_e4m3_t",
    "f8E5M2": "float8_e5m2_t",
    "hif8": "hifloat8_t",
    "f4E2M1x2": "float4_e2m1x2_t",
    "f4E1M2x2": "float4_e1m2x2_t",
    **{name: f"{dtype.name}_t" for name, dtype in formats.INTEGERS.items()},
}
# UB1 is the UB of a mixed block's second vector core.
QUALIFIERS = {
    "GM": "__gm__",
    "UB": "__ubuf__",
    "UB1": "__ubuf__",
    "L1": "__cbuf__",
    "L0A": "__ca__",
    "L0B": "__cb__",
    "L0C": "__cc__",
    "BT": "__biasbuf__",
    "FB": "__fbuf__",
}
# Every area starts at a multiple of this, and the sentinel fills the space up to the next one.
ALIGNMENT = 1024


def bits_of(dtype):
    return 4 if formats.is_packed(dtype) else 8 * formats.size(dtype)


def per_block(dtype):
    """Returns the number of elements in 32 bytes."""
    return 8 * BLOCK // bits_of(dtype)


def round_up(number, step):
    return -(-number // step) * step


def grid(*axes):
    """Returns the offsets of a strided array, of which each axis is a count and a stride."""
    return sum(np.ix_(*(np.arange(count) * stride for count, stride in axes)))


def literal(value, dtype):
    return f"({C_TYPES[dtype]}){float(value).hex() if formats.is_float(dtype) else int(value)}"


class Area:
    """A piece of one memory. `codes` holds the bits of each element as the reference expects them."""

    def __init__(self, space, address, dtype, count):
        self.space, self.address, self.dtype = space, address, dtype
        self.size = round_up(count * bits_of(dtype) // 8 + BLOCK, ALIGNMENT)
        self.codes = self.codes_of(np.full(self.size, SENTINEL, "u1"))
        self.is_defined = np.ones(len(self.codes), bool)
        self.tolerance = np.full(len(self.codes), np.nan)
        self.initial = None

    def codes_of(self, raw):
        if formats.is_packed(self.dtype):
            return np.stack([raw & 15, raw >> 4], -1).ravel()
        return raw.view(formats.storage(self.dtype))

    def values_of(self, codes):
        return formats.TABLES[self.dtype][codes] if formats.is_packed(self.dtype) else formats.decode(codes, self.dtype)

    def initial_bytes(self):
        return self.initial[::2] | self.initial[1::2] << 4 if formats.is_packed(self.dtype) else self.initial.view("u1")

    def __getitem__(self, index):
        return self.values_of(self.codes[index])

    def __setitem__(self, index, values):
        """Expects the values, rounded to the nearest or wrapped around."""
        if self.dtype == "i4x2":
            self.codes[index] = np.asarray(values).astype("i8") & 15
        else:
            codes = formats.encode(values, self.dtype)
            self.codes[index] = self.codes_of(codes) if formats.is_packed(self.dtype) else codes

    def allow(self, index, tolerance=0):
        """Compares these elements by value, within a relative tolerance. Zeros of either sign are then equal."""
        self.tolerance[index] = tolerance

    def ignore(self, index):
        """Leaves out elements whose contents the vendor does not define."""
        self.is_defined[index] = False

    def at(self, element):
        return Pointer(self, element * bits_of(self.dtype) // 8, self.dtype)

    def cast(self, dtype, offset=0):
        """Returns a pointer of another type. The offset counts bytes."""
        return Pointer(self, offset, dtype)

    @property
    def changes(self):
        return bool(np.any((self.codes != self.initial) & self.is_defined))

    def difference(self, raw):
        """Describes how the bytes differ from the reference, or returns None."""
        got = self.codes_of(raw)
        found, wanted = self.values_of(got), self.values_of(self.codes)
        is_close = np.abs(found - wanted) <= self.tolerance * np.abs(wanted)
        wrong = np.flatnonzero((got != self.codes) & ~is_close & self.is_defined)
        if not wrong.size:
            return None
        first = wrong[:8]
        return (
            f"{wrong.size} {self.dtype} elements differ in the area at {self.address:#x} of {self.space}: "
            f"{first.tolist()} hold {found[first].tolist()}, not {wanted[first].tolist()}"
        )


@dataclass
class Pointer:
    area: Area
    offset: int
    dtype: str

    def __str__(self):
        address = self.area.address + self.offset
        place = f"(gm + {address})" if self.area.space == "GM" else hex(address)
        return f"({QUALIFIERS[self.area.space]} {C_TYPES[self.dtype]}*){place}"


@dataclass
class Call:
    name: str
    arch: str
    arguments: list
    is_claimed: bool
    mask: int
    is_counting: bool
    result: Area = None
    result_bits: int = 0


class Trial:
    """Each test has a trial of its own. All of its areas are compared whole, the sources too."""

    def __init__(self, name, arch):
        self.name, self.arch = name, arch
        self.random = np.random.default_rng(zlib.crc32(name.encode()))
        self.areas = []
        self.calls = []
        self.mask = ALL_LANES
        self.is_counting = False

    # ---- Memory

    def areas_in(self, space):
        return [area for area in self.areas if area.space == space]

    def size_of(self, space):
        return sum(area.size for area in self.areas_in(space))

    def blank(self, space, dtype, count):
        """Returns an area that holds the sentinel."""
        area = Area(space, self.size_of(space), dtype, int(count))
        if space == "L0C":
            # Only mad writes L0C, and it makes only small integers.
            area[:] = SENTINEL
        area.initial = area.codes.copy()
        self.areas.append(area)
        return area

    def holding(self, space, dtype, values):
        """Returns an area that starts with the values."""
        area = self.blank(space, dtype, np.size(values))
        area[: np.size(values)] = np.ravel(values)
        area.initial = area.codes.copy()
        return area

    def noise(self, space, dtype, count):
        """Returns an area of random bits, for an instruction that only moves them."""
        area = self.blank(space, dtype, count)
        area.codes[:] = area.codes_of(self.random.integers(0, 256, area.size, "u1"))
        area.initial = area.codes.copy()
        return area

    def numbers(self, dtype, shape):
        """Returns integers from the type's whole range, or floats that use all of their digits."""
        if formats.is_float(dtype):
            return formats.rounded(self.random.normal(0, 8, shape), dtype)
        return self.random.integers(*formats.limits(dtype), shape, endpoint=True)

    def quarters(self, shape, limit=8):
        """Returns floats so short that their sums and products are exact."""
        return self.random.integers(-4 * limit, 4 * limit, shape, endpoint=True) / 4

    # ---- Instructions

    def prepare(self, name, *arguments):
        """Issues an instruction that the test only needs, and does not claim to cover."""
        return self.issue(name, arguments, False)

    def run(self, name, *arguments):
        """Issues an instruction that the test covers."""
        return self.issue(name, arguments, True)

    def read(self, name, expected, bits=(1 << 63) - 1):
        """Calls a builtin that returns a register, and expects a value in some of its bits."""
        call = self.run(name)
        call.result, call.result_bits = self.blank("GM", "i64", 1), bits
        call.result[:1] = expected

    def issue(self, name, arguments, is_claimed):
        if name == "set_vector_mask":
            self.mask = arguments[0] << 64 | arguments[1]
        elif name in ("set_mask_count", "set_mask_norm"):
            self.is_counting = name == "set_mask_count"
        arguments = [each.at(0) if isinstance(each, Area) else each for each in arguments]
        self.calls.append(Call(name, self.arch, arguments, is_claimed, self.mask, self.is_counting))
        return self.calls[-1]
