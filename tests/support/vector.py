"""This module has the tiles and the numpy reference functions that the tests of the vector unit share."""

import numpy as np

from support import formats

SHAPE, VALID = (8, 64), (5, 41)
COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def quotient(a, b):
    """Integers truncate, and by zero give all bits set."""
    return a / b if a.dtype.kind == "f" else np.where(b == 0, -1, np.sign(a) * np.sign(b) * (abs(a) // abs(b)))


BINARY = {
    "tadd": np.add,
    "tsub": np.subtract,
    "tmul": np.multiply,
    "tdiv": quotient,
    "tmax": np.maximum,
    "tmin": np.minimum,
    "tand": np.bitwise_and,
    "tor": np.bitwise_or,
    "txor": np.bitwise_xor,
}


def tile(k, dtype, values=None):
    return k.tile(dtype, SHAPE, VALID, values=k.numbers(dtype, SHAPE) if values is None else values)


def scratch(k, dtype, shape=SHAPE, valid=None, *, used):
    """A tmp that A5 leaves alone. A3 spoils the `used` part of it: a slice, or the number of its first bytes."""
    tmp = k.tile(dtype, shape, valid)
    if k.arch == "a3" and used != 0:
        (tmp.as_type("u8")[:used] if isinstance(used, int) else tmp[used]).expect_garbage()
    return tmp


def whole_blocks(count, dtype):
    return count + -count % (32 // formats.size(dtype))


def copied(k, count, dtype):
    """The elements of a row that a copy inside UB moves. On A3 those are whole blocks."""
    return whole_blocks(count, dtype) if k.arch == "a3" else count


def expect_odd_byte(k, dst):
    """A3 writes bytes in pairs, so it spoils the one after a row of 41."""
    if k.arch == "a3" and formats.size(dst.dtype) == 1:
        dst[:5, 41].expect_garbage()


def records(values, indices, dtype):
    """Each value and its index take four bytes, and the result is in elements of the value's type."""
    words = np.stack([formats.encode(values, dtype).astype("u4"), np.asarray(indices, "u4")], -1)
    return words.reshape(*words.shape[:-2], -1).view(formats.storage(dtype))


def descending(values):
    return np.argsort(-values, kind="stable")
