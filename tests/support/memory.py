"""These classes hold a memory's bytes before a run and as a test expects them after it, and the arrays in them."""

import numpy as np

from support import formats

GARBAGE = 0xFF
LAYOUTS = {
    "nd": ("row_major", "none_box"),
    "dn": ("col_major", "none_box"),
    "nz": ("col_major", "row_major"),
    "zn": ("row_major", "col_major"),
    "zz": ("row_major", "row_major"),
    "nn": ("col_major", "col_major"),
}


def element_order(shape, layout, dtype, fractal=512):
    """The position of each element of a tile, counted in elements."""
    rows, cols = shape
    if layout in ("dn", "zn", "nn"):
        return element_order((cols, rows), {"dn": "nd", "zn": "nz", "nn": "zz"}[layout], dtype, fractal).T
    positions = np.arange(rows * cols)
    if layout == "nd":
        return positions.reshape(shape)
    width = {32: 2, 512: 32 // formats.size(dtype), 1024: 16}[fractal]
    if layout == "nz":
        return positions.reshape(cols // width, rows, width).transpose(1, 0, 2).reshape(shape)
    return positions.reshape(rows // 16, cols // width, 16, width).transpose(0, 2, 1, 3).reshape(shape)


class Memory:
    def __init__(self, name, contents):
        self.name = name
        self.before = contents.copy()
        self.after = contents.copy()
        self.arrays = []
        self.is_checked = False

    def require(self, actual):
        """Every byte counts, so a test also fails if an op writes where it should not."""
        wrong = np.flatnonzero(actual != self.after[: len(actual)])
        if len(wrong) == 0:
            return
        for array in self.arrays:
            places = np.argwhere(array.positions == wrong[0] // formats.size(array.dtype))
            if len(places):
                found, wanted = (
                    image.view(formats.storage(array.dtype))[array.positions[tuple(places[0])]]
                    for image in (actual, self.after)
                )
                raise AssertionError(
                    f"{len(wrong)} wrong bytes in {self.name}; {array.name}{places[0]} is "
                    f"{formats.decode([found], array.dtype)} ({found:#x}), "
                    f"not {formats.decode([wanted], array.dtype)} ({wanted:#x})"
                )
        raise AssertionError(f"byte {wrong[0]} of {self.name} changed, and belongs to no array")


class Array:
    """Slicing one gives a part of it, in the same memory."""

    def __init__(self, memory, name, dtype, positions):
        self.memory, self.name, self.dtype, self.positions = memory, name, dtype, positions

    def __getitem__(self, index):
        return Array(self.memory, self.name, self.dtype, self.positions[index])

    def transposed(self):
        return Array(self.memory, self.name, self.dtype, self.positions.T)

    def as_type(self, dtype):
        """For an array without gaps: its bytes in the order of their addresses, as one row of another type."""
        first = self.positions.min() * formats.size(self.dtype) // formats.size(dtype)
        count = self.positions.size * formats.size(self.dtype) // formats.size(dtype)
        return Array(self.memory, self.name, dtype, first + np.arange(count))

    @property
    def bits(self):
        return self.memory.before.view(formats.storage(self.dtype))[self.positions]

    @property
    def values(self):
        return formats.decode(self.bits, self.dtype)

    def set_bits(self, bits):
        for image in (self.memory.before, self.memory.after):
            image.view(formats.storage(self.dtype))[self.positions] = bits
        return self

    def set(self, values):
        return self.set_bits(formats.encode(values, self.dtype))

    def expect_bits(self, bits):
        assert self.positions.size > 0
        self.memory.after.view(formats.storage(self.dtype))[self.positions] = bits
        self.memory.is_checked = True

    def expect(self, values):
        self.expect_bits(formats.encode(values, self.dtype))

    def expect_garbage(self):
        self.expect_bits(np.full(formats.size(self.dtype), GARBAGE, "u1").view(formats.storage(self.dtype)))

    def expect_unchanged(self):
        self.expect_bits(self.bits)
