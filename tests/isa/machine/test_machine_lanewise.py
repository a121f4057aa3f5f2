"""These tests compare the vector instructions that compute each lane on its own with numpy."""

from functools import partial

import numpy as np

from support import formats
from support.machine import bits_of, grid, literal, per_block
from support.machine_rows import typed
from support.machine_trials import trials
from support.machine_vector import ODD_STRIDES, Sweep, sweeps


def relu(x):
    return np.where(x > 0, x, 0)


EXACT = {"vabs": np.abs, "vnot": np.invert, "vrelu": relu}
# Each function has a relative tolerance for f32. The vendor's reciprocals are estimates of about nine bits.
APPROXIMATE = {
    "vexp": (np.exp, 1e-6),
    "vln": (np.log, 1e-6),
    "vsqrt": (np.sqrt, 1e-6),
    "vrec": (lambda x: 1 / x, 2**-8),
    "vrsqrt": (lambda x: x**-0.5, 2**-8),
}
BINARY = {
    "vadd": np.add,
    "vsub": np.subtract,
    "vmul": np.multiply,
    "vdiv": np.divide,
    "vmax": np.maximum,
    "vmin": np.minimum,
    "vand": np.bitwise_and,
    "vor": np.bitwise_or,
}
RECTIFIED = {"vaddrelu": np.add, "vsubrelu": np.subtract}
WITH_SCALAR = {
    "vadds": np.add,
    "vmuls": np.multiply,
    "vmaxs": np.maximum,
    "vmins": np.minimum,
    "vlrelu": lambda x, a: np.where(x > 0, x, x * a),
}


@trials(typed(*EXACT))
def test_unary(t, name, dtype, _):
    for sweep in sweeps(t, dtype):
        dst = sweep.destination(dtype)
        src, x = sweep.source(1, dtype, partial(t.numbers, dtype))
        t.run(name, dst, src, *sweep.fields(dtype, dtype))
        sweep.expect(dst, EXACT[name](x))


@trials(typed(*APPROXIMATE))
def test_transcendental(t, name, dtype, _):
    function, tolerance = APPROXIMATE[name]
    least = -8 if name in ("vexp", "vrec") else 0.01
    for sweep in sweeps(t, dtype):
        dst = sweep.destination(dtype)
        src, x = sweep.source(1, dtype, partial(t.random.uniform, least, 8))
        t.run(name, dst, src, *sweep.fields(dtype, dtype))
        sweep.expect(dst, function(x), max(tolerance, 2**-10) if dtype == "f16" else tolerance)


@trials(typed(*BINARY))
def test_binary(t, name, dtype, _):
    """Integers wrap around."""
    for sweep in sweeps(t, dtype):
        dst = sweep.destination(dtype)
        (src0, x), (src1, y) = (sweep.source(i, dtype, partial(t.numbers, dtype)) for i in (1, 2))
        t.run(name, dst, src0, src1, *sweep.fields(dtype, dtype, dtype))
        sweep.expect(dst, BINARY[name](x, y))


@trials(typed(*RECTIFIED))
def test_binary_with_relu(t, name, dtype, _):
    draw = partial(t.numbers, dtype) if formats.is_float(dtype) else partial(t.random.integers, -16000, 16000)
    for sweep in sweeps(t, dtype):
        dst = sweep.destination(dtype)
        (src0, x), (src1, y) = (sweep.source(i, dtype, draw) for i in (1, 2))
        t.run(name, dst, src0, src1, *sweep.fields(dtype, dtype, dtype))
        sweep.expect(dst, relu(RECTIFIED[name](x, y)))


@trials(typed(*WITH_SCALAR))
def test_with_a_scalar(t, name, dtype, _):
    for sweep in sweeps(t, dtype):
        dst, [a] = sweep.destination(dtype), t.numbers(dtype, 1)
        src, x = sweep.source(1, dtype, partial(t.numbers, dtype))
        t.run(name, dst, src, literal(a, dtype), *sweep.fields(dtype, dtype))
        sweep.expect(dst, WITH_SCALAR[name](x, a))


# The vendor does not say whether a product is rounded before the sum, so the factors below have exact products.


@trials(typed("vmla"))
def test_a_product_is_added_to_the_destination(t, name, wide, narrow):
    for sweep in sweeps(t, wide, narrow):
        dst, old = sweep.source(0, wide, partial(t.numbers, wide))
        (src0, x), (src1, y) = (sweep.source(i, narrow, t.quarters) for i in (1, 2))
        t.run(name, dst, src0, src1, *sweep.fields(wide, narrow, narrow))
        sweep.expect(dst, x * y + old)


@trials(typed("vaxpy"))
def test_a_multiple_is_added_to_the_destination(t, name, wide, narrow):
    for sweep in sweeps(t, wide, narrow):
        dst, old = sweep.source(0, wide, partial(t.numbers, wide))
        src, x = sweep.source(1, narrow, t.quarters)
        t.run(name, dst, src, literal(-2.75, narrow), *sweep.fields(wide, narrow))
        sweep.expect(dst, -2.75 * x + old)


@trials(typed("vmadd", "vmaddrelu"))
def test_the_destination_is_a_factor(t, name, dtype, _):
    for sweep in sweeps(t, dtype):
        (dst, old), (src0, x) = (sweep.source(i, dtype, t.quarters) for i in (0, 1))
        src1, y = sweep.source(2, dtype, partial(t.numbers, dtype))
        t.run(name, dst, src0, src1, *sweep.fields(dtype, dtype, dtype))
        sweep.expect(dst, relu(x * old + y) if name == "vmaddrelu" else x * old + y)


@trials(typed("vshl"))
def test_shift_left(t, name, dtype, _):
    """A signed value loses its sign bit, as in pto-isa's board tests. The vendor's manual says that it keeps it."""
    for sweep, distance in zip(sweeps(t, dtype), (1, 5, bits_of(dtype))):
        dst = sweep.destination(dtype)
        src, x = sweep.source(1, dtype, partial(t.numbers, dtype))
        t.run(name, dst, src, distance, *sweep.fields(dtype, dtype))
        sweep.expect(dst, x << distance)


@trials([(*case, rounds) for case in typed("vshr") for rounds in (False, True)])
def test_shift_right(t, name, dtype, _, rounds):
    """Rounding adds the last bit that is shifted out, for signed types only."""
    for sweep, distance in zip(sweeps(t, dtype), (1, 5, bits_of(dtype))):
        dst = sweep.destination(dtype)
        src, x = sweep.source(1, dtype, partial(t.numbers, dtype))
        t.run(name, dst, src, distance, *sweep.fields(dtype, dtype), *[True] * rounds)
        sweep.expect(dst, (x >> distance) + (x >> (distance - 1) & 1) * (rounds and dtype[0] == "i"))


@trials(typed("vector_dup"), archs=("a3", "a5"))
def test_fill(t, name, dtype, _):
    for sweep in sweeps(t, dtype):
        dst, [a] = sweep.destination(dtype), t.numbers(dtype, 1)
        t.run(name, dst, literal(a, dtype), *sweep.fields(dtype, dtype))
        sweep.expect(dst, a)


@trials(typed("vcopy"))
def test_copy(t, name, dtype, _):
    for sweep in sweeps(t, dtype, styles=("dense", "gaps")):
        dst = sweep.destination(dtype)
        src, x = sweep.source(1, dtype, partial(t.numbers, dtype))
        t.run(name, dst, src, *sweep.fields(dtype, dtype))
        sweep.expect(dst, x)


@trials([(*case, blocks) for case in typed("vcopy") for blocks in (2, 10)])
def test_copy_in_counter_mode_applies_the_count_to_each_repeat(t, name, dtype, _, blocks):
    width = per_block(dtype)
    count = blocks * width + 3
    to, of = (
        grid((3, repeat * width), (blocks + 1, block * width), (width, 1)).reshape(3, -1)[:, :count]
        for block, repeat in [(3, 35), ODD_STRIDES[1]]
    )
    dst, src = t.blank("UB", dtype, to.max() + 1), t.noise("UB", dtype, of.max() + 1)
    t.prepare("set_mask_count")
    t.prepare("set_vector_mask", 0, count)
    t.run(name, dst, src, 3, 3, ODD_STRIDES[1][0], 35, ODD_STRIDES[1][1])
    dst[to] = src[of]


@trials()
def test_a_stride_of_zero_broadcasts_a_source(t):
    dst, row, blocks = t.blank("UB", "i32", 192), t.noise("UB", "i32", 64), t.noise("UB", "i32", 24)
    t.run("vadd", dst, row, blocks, 3, 1, 1, 0, 8, 0, 1)
    dst[:192] = np.tile(row[:64], 3) + blocks[grid((3, 8), (8, 0), (8, 1))].ravel()


@trials()
def test_an_instruction_works_in_place_and_no_repeats_do_nothing(t):
    sweep = Sweep(t, "gaps", "i16")
    (dst, x), untouched = sweep.source(0, "i16", partial(t.numbers, "i16")), sweep.destination("i16")
    block, repeat = ODD_STRIDES[0]
    t.run("vnot", dst, dst, 3, block, block, repeat, repeat)
    t.prepare("vnot", untouched, dst, 0, block, block, repeat, repeat)
    sweep.expect(dst, ~x)
