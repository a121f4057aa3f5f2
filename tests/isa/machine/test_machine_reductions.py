"""These tests compare the vector unit's reductions with numpy."""

from functools import partial

import numpy as np

from support import formats
from support.machine import grid, per_block
from support.machine_rows import typed
from support.machine_trials import trials
from support.machine_vector import sweeps

ORDERS = {
    "VALUE_INDEX": ["value", "index"],
    "INDEX_VALUE": ["index", "value"],
    "ONLY_VALUE": ["value"],
    # An index that stands alone has 32 bits.
    "ONLY_INDEX": ["index", "zero"],
}


def tree_sum(x, dtype):
    """Adds neighbours along the last axis, and rounds at each level."""
    while x.shape[-1] > 1:
        x = formats.rounded(x[..., ::2] + x[..., 1::2], dtype)
    return x[..., 0]


def reduce(t, name, sweep, src, length, *more):
    """Issues a reduction that writes `length` elements in each repeat. Returns the destination, and their offsets."""
    stride = 1 if sweep.style == "dense" else 3
    offsets = grid((len(sweep.active), stride * length), (length, 1))
    dst = t.blank("UB", src.dtype, offsets.max() + 1)
    t.run(name, dst, src, sweep.repeat, stride, *sweep.strides(1, src.dtype), *more)
    return dst, offsets


@trials(typed("vcadd", "vcgadd", "vcpadd", "vcgmax", "vcgmin"))
def test_each_group_of_lanes_gives_one_result_unless_all_are_off(t, name, dtype, _):
    for sweep in sweeps(t, dtype):
        group = {"vcadd": sweep.lanes, "vcpadd": 2}.get(name, per_block(dtype))
        src, x = sweep.source(1, dtype, partial(t.numbers, dtype))
        dst, offsets = reduce(t, name, sweep, src, sweep.lanes // group, *[False] * (name == "vcadd"))
        x, active = (each.reshape(*offsets.shape, group) for each in (x, sweep.active))
        results = {
            "add": tree_sum(np.where(active, x, 0), dtype),
            "max": x.max(-1, where=active, initial=-np.inf),
            "min": x.min(-1, where=active, initial=np.inf),
        }[name[-3:]]
        dst[offsets[active.any(-1)]] = results[active.any(-1)]


@trials([(*case, order) for case in typed("vcmax", "vcmin") for order in ORDERS])
def test_the_extreme_of_each_repeat_and_its_first_lane(t, name, dtype, _, order):
    sign = 1 if name == "vcmax" else -1
    fields = ["index"] if (order, dtype) == ("ONLY_INDEX", "f32") else ORDERS[order]
    for sweep in sweeps(t, dtype):
        # There are few distinct values, so the extreme occurs twice. A lane that counted as zero would win.
        src, x = sweep.source(1, dtype, lambda count: sign * (t.quarters(count, 2) - 3))
        dst, offsets = reduce(t, name, sweep, src, len(fields), order)
        lanes = np.where(sweep.active, sign * x, -np.inf).argmax(-1)
        codes = {"value": formats.encode(x[np.arange(len(x)), lanes], dtype), "index": lanes, "zero": 0 * lanes}
        dst.codes[offsets] = np.stack([codes[field] for field in fields], -1)
