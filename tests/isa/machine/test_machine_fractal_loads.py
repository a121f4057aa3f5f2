"""These tests compare the loads of fractals into L1, L0A and L0B with numpy."""

from dataclasses import dataclass, replace

import numpy as np

from support.machine import grid, per_block, round_up
from support.machine_cube import left_factor, right_fractals
from support.machine_rows import typed
from support.machine_trials import trials

# The first index and the address mode of a source that ascends, and of one that descends.
DIRECTIONS = [(2, "addr_cal_mode_t::inc", 1), (7, "addr_cal_mode_t::dec", -1)]


def space_of(name):
    return {"ca": "L0A", "cb": "L0B", "cbuf": "L1"}[name.split("_")[3]]


@trials(typed("load_gm_to_cbuf", "load_cbuf_to_ca", "load_cbuf_to_cb"))
def test_fractals_are_copied(t, name, dtype, _):
    size, is_from_gm = 16 * per_block(dtype), name == "load_gm_to_cbuf"
    for first, mode, step in DIRECTIONS:
        to, of = grid((3, 6 * size), (size, 1)), first * size + grid((3, step * 3 * size), (size, 1))
        dst = t.blank(space_of(name), dtype, to.max() + 1)
        src = t.noise("GM" if is_from_gm else "L1", dtype, of.max() + 1)
        t.run(name, dst, src, first, 3, 3, 5, 0, *[] if is_from_gm else [False], mode)
        dst.codes[to] = src.codes[of]


@trials(typed("load_cbuf_to_ca", "load_cbuf_to_cb"))
def test_the_short_form_leaves_no_gaps(t, name, dtype, _):
    size = 16 * per_block(dtype)
    of = 2 * size + grid((3, 3 * size), (size, 1))
    dst, src = t.blank(space_of(name), dtype, of.size), t.noise("L1", dtype, of.max() + 1)
    t.run(name, dst, src, 2, 3, 3, 0, False)
    dst.codes[: of.size] = src.codes[of].ravel()


@trials([(name, dtype) for name in ("load_cbuf_to_ca", "load_cbuf_to_cb") for dtype in ("f16", "bf16")])
def test_each_fractal_of_16_bit_elements_is_transposed(t, name, dtype):
    to, of = grid((3, 4 * 256), (16, 16), (16, 1)), 256 + grid((3, 5 * 256), (16, 16), (16, 1))
    dst, src = t.blank(space_of(name), dtype, to.max() + 1), t.noise("L1", dtype, of.max() + 1)
    t.run(name, dst, src, 1, 3, 5, 3, 0, True, "addr_cal_mode_t::inc")
    dst.codes[to] = src.codes[of].swapaxes(1, 2)


@trials(typed("load_cbuf_to_ca_transpose", "load_cbuf_to_cb_transpose"))
def test_squares_are_transposed(t, name, dtype, _):
    """A square of 8-bit elements has one fractal above the other, and one of 32-bit elements has them side by side."""
    width = per_block(dtype)
    side, size = max(width, 16), 16 * width
    count, axis = side * side // size, int(width < 16)
    for first, mode, step in DIRECTIONS:
        dst, src = t.blank(space_of(name), dtype, 17 * size), t.noise("L1", dtype, 9 * count * size)
        t.run(name, dst, src, first, 3, 3, 5, mode, 3)
        for repeat in range(3):
            start = (first + step * 3 * repeat) * count * size
            square = np.concatenate(src.codes[start : start + count * size].reshape(count, 16, width), axis)
            to = 6 * repeat * size + grid((count, 4 * size), (16, width), (width, 1))
            dst.codes[to] = np.split(square.T, count, axis)


@dataclass
class Convolution:
    """Each pair has the height first. The padding is left, right, top and bottom."""

    size: tuple = (19, 26)
    padding: tuple = (2, 4, 1, 3)
    window: tuple = (2, 3)
    stride: tuple = (3, 5)
    dilation: tuple = (5, 3)

    def unfolded(self, planes, padding_bits):
        """Returns a row for each position of the window, of a map whose axes are C1, H, W and C0."""
        left, right, top, bottom = self.padding
        padded = np.pad(planes, [(0, 0), (top, bottom), (left, right), (0, 0)], constant_values=padding_bits)
        spans = [(taps - 1) * gap + 1 for taps, gap in zip(self.window, self.dilation)]
        windows = np.lib.stride_tricks.sliding_window_view(padded, spans, (1, 2))
        windows = windows[:, :: self.stride[0], :: self.stride[1], :, :: self.dilation[0], :: self.dilation[1]]
        return windows.transpose(1, 2, 0, 4, 5, 3).reshape(windows.shape[1] * windows.shape[2], -1)

    @property
    def fmatrix(self):
        return self.size[1] | self.size[0] << 16 | int.from_bytes(bytes(self.padding), "little") << 32


# The first has 36 positions, so its last fractal is partial. The second has 112.
SPARSE = Convolution()
DENSE = Convolution(size=(8, 14), padding=(1, 1, 1, 1), window=(3, 3), stride=(1, 1), dilation=(1, 1))
ONCE = (0, 1, 0)


def img2col(t, name, dtype, shape, rows, columns, transpose=False, repeat=ONCE, channels=None, map_b=False, claim=None):
    """Unfolds a range of rows and one of columns. `repeat` is the stride, the count and the direction."""
    width = per_block(dtype)
    channels = channels or 2 * width
    src = t.noise("L1", dtype, channels * np.prod(shape.size))
    planes = src.codes[: channels * np.prod(shape.size)].reshape(-1, *shape.size, min(channels, width))
    padding = int(t.noise("GM", dtype, 1).codes[0])
    other = replace(shape, padding=(0, 9, 0, 9))
    # On A5, map B has a padding and repeats of its own, and the repeats give the stride of dst.
    own = "_b" if map_b and t.arch == "a5" else ""
    strip = round_up(len(columns if transpose else rows), 16) // 16
    for setter, value in [
        ("set_fmatrix", (other if map_b else shape).fmatrix),
        ("set_fmatrix_b", (shape if map_b else other).fmatrix),
        ("set_padding" + own, padding * 0x101 if width == 32 else padding),
        ("set_l3d_rpt" + own, repeat[0] | repeat[1] << 16 | repeat[2] << 24 | strip << 32),
    ]:
        (t.run if setter == claim else t.prepare)(setter, value)

    picks = [np.array(rows), np.array(columns)]
    picks[repeat[2]] = (grid((repeat[1], repeat[0] * (width if repeat[2] else 16)))[:, None] + picks[repeat[2]]).ravel()
    matrix = shape.unfolded(planes, padding)[np.ix_(*picks)].astype("i8")
    is_right = space_of(name) == "L0B"
    steps = (width, 16) if is_right else (16, 16) if transpose else (16, width)
    # The rest of a partial fractal is undefined.
    matrix = np.pad(matrix, [(0, round_up(n, step) - n) for n, step in zip(matrix.shape, steps)], constant_values=-1)
    left = matrix.T if transpose else matrix
    stored = right_fractals(matrix, width) if is_right else left_factor(left, width, t.arch)
    dst = t.blank(space_of(name), dtype, stored.size)
    dst.codes[: stored.size] = stored
    dst.ignore(np.flatnonzero(stored < 0))
    extent = len(columns), len(rows), columns.start, rows.start
    window = *shape.stride[::-1], *shape.window[::-1], *shape.dilation[::-1]
    t.run(name, dst, src, *extent, *window, False, False, transpose, map_b, channels)


@trials(typed("img2colv2_cbuf_to_ca", "img2colv2_cbuf_to_cb"))
def test_a_feature_map_is_unfolded_with_padding_stride_and_dilation(t, name, dtype, _):
    width = per_block(dtype)
    img2col(t, name, dtype, SPARSE, range(36), range(12 * width))
    img2col(t, name, dtype, DENSE, range(16, 48), range(6 * width, 12 * width))


@trials(["f16", "f32"], archs=["a3", "a5"])
def test_an_unfolded_map_is_transposed(t, dtype):
    img2col(t, "img2colv2_cbuf_to_ca", dtype, DENSE, range(16, 64), range(32, 64), transpose=True)


@trials([("set_fmatrix", False), ("set_fmatrix_b", True), ("set_padding", False)], archs=["a3", "a5"])
def test_registers_describe_the_feature_map(t, setter, map_b):
    img2col(t, "img2colv2_cbuf_to_ca", "f16", SPARSE, range(32), range(96), map_b=map_b, claim=setter)


@trials([("set_l3d_rpt", False), ("set_l3d_rpt_b", True), ("set_padding_b", True)], archs=["a5"])
def test_a5_has_repeats_and_a_padding_for_each_map(t, setter, map_b):
    img2col(t, "img2colv2_cbuf_to_ca", "i8", SPARSE, range(36), range(192), map_b=map_b, claim=setter)


@trials()
def test_the_last_number_of_repeats_counts(t):
    t.prepare("set_l3d_rpt", 1 | 2 << 16)
    img2col(t, "img2colv2_cbuf_to_ca", "f16", DENSE, range(16), range(32), claim="set_l3d_rpt")
