"""These functions get values into the memories of the cube unit, which a test cannot set directly."""

from support import formats
from support.formats import is_float, rounded


def into_l0(k, dtype, space, shape, valid, values, **fields):
    """Loads a matrix through L1. It is padded with other values, which no result may depend on."""
    whole = k.tensor(dtype, shape)
    whole[: valid[0], : valid[1]].set_bits(values)
    layout = "nd" if space in ("bias", "scaling") or shape[0] == 1 else "nz"
    with k.unchecked_tiles():
        staged = k.tile(dtype, shape, None, layout, "mat")
    k.op("tload", [whole.window()], [staged])
    layout = {"left": "zz" if k.arch == "a3" else "nz", "right": "zn"}.get(space, "nd")
    tile = k.tile(fields.pop("widened", dtype), shape, valid, layout, space, **fields)
    k.op("tmov", [staged], [tile])
    return tile


def factor_values(k, dtype, shape):
    """Floats are small whole numbers, so that a sum is exact in any order."""
    return rounded(k.random.integers(-6, 7, shape), dtype) if is_float(dtype) else k.numbers(dtype, shape)


def accumulator(k, dtype, shape=(32, 32), valid=(21, 19)):
    return k.tile(dtype, shape, valid, "nz", "acc", fractal=1024)


def filled_accumulator(k, sums, valid=(21, 19), filled=None):
    """Returns a 32x32 accumulator, and the values of its valid region or of the larger one that is to be filled."""
    rows, cols = filled or valid
    dtype = "f16" if sums == "f32" else "i8"
    a, b = factor_values(k, dtype, (rows, 32)), factor_values(k, dtype, (32, cols))
    acc = accumulator(k, sums, valid=valid)
    k.op(
        "tmatmul",
        [
            into_l0(k, dtype, space, (32, 32), values.shape, formats.encode(values, dtype))
            for space, values in [("left", a), ("right", b)]
        ],
        [acc],
    )
    return acc, a @ b + 0
