"""This module works out which elements a vector instruction takes, from its mask, its repeats and its strides."""

import numpy as np

from support.machine import ALL_LANES, bits_of, grid, per_block

# The block stride and the repeat stride of the destination and of two sources. The destination's blocks are distinct.
ODD_STRIDES = [(3, 23), (5, 3), (7, 9)]


class Sweep:
    """The lanes of one vector instruction. `active` has a row for each repeat, and a column for each lane.

    "gaps" is a mask with gaps, "counter" is a count that ends inside a block, and both have odd strides.
    "dense" is a full mask over contiguous operands, for which a simulator may have a faster path.
    """

    def __init__(self, trial, style, *dtypes, issue=None):
        self.trial, self.style = trial, style
        self.lanes = 2048 // max(map(bits_of, dtypes))
        self.active = np.ones((4 if style == "dense" else 3, self.lanes), bool)
        self.repeat = len(self.active)
        # The two 4-bit elements of a byte are on or off together.
        group = 2 if "i4x2" in dtypes else 1
        mask = ALL_LANES
        if style == "gaps":
            bits = np.repeat(trial.random.random(self.lanes // group) < 0.6, group)
            eighth = self.lanes // 8
            bits[:6], bits[5 * eighth : 6 * eighth] = [1, 1, 0, 0, 1, 1], False
            self.active &= bits
            mask = sum(1 << int(lane) for lane in np.flatnonzero(bits))
        elif style == "counter":
            mask = 2 * self.lanes + 20 + group
            self.active.flat[mask:] = False
            # The count decides the number of repeats.
            self.repeat = 1
        issue = issue or trial.prepare
        if trial.is_counting != (style == "counter"):
            issue("set_mask_count" if style == "counter" else "set_mask_norm")
        if trial.mask != mask:
            issue("set_vector_mask", *divmod(mask, 1 << 64))

    def strides(self, operand, dtype):
        return (1, self.lanes // per_block(dtype)) if self.style == "dense" else ODD_STRIDES[operand]

    def offsets(self, operand, dtype):
        """Returns the element that each lane of each repeat takes. Operand 0 is the destination."""
        block, repeat = self.strides(operand, dtype)
        width = per_block(dtype)
        axes = (len(self.active), repeat * width), (self.lanes // width, block * width), (width, 1)
        return grid(*axes).reshape(self.active.shape)

    def source(self, operand, dtype, draw):
        """Returns an area of values from `draw`, which takes a count, and the value of each lane."""
        offsets = self.offsets(operand, dtype)
        area = self.trial.holding("UB", dtype, draw(offsets.max() + 1))
        return area, area[offsets]

    def destination(self, dtype):
        return self.trial.blank("UB", dtype, self.offsets(0, dtype).max() + 1)

    def expect(self, dst, values, tolerance=None):
        written = self.offsets(0, dst.dtype)[self.active]
        dst[written] = np.broadcast_to(values, self.active.shape)[self.active]
        if tolerance is not None:
            dst.allow(written, tolerance)

    def fields(self, *dtypes):
        """Returns the repeat count, the operands' block strides and their repeat strides."""
        blocks, repeats = zip(*(self.strides(operand, dtype) for operand, dtype in enumerate(dtypes)))
        return self.repeat, *blocks, *repeats


def set_ignored_mask(trial):
    """Sets a mask with gaps for an instruction to which the vendor gives no mask, and which is assumed to ignore it."""
    Sweep(trial, "gaps", "u16")


def sweeps(trial, *dtypes, styles=("dense", "gaps", "counter")):
    """Sets the mask for each style in turn."""
    for style in styles:
        yield Sweep(trial, style, *dtypes)
