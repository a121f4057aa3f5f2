"""These tests compare the vector unit's sorts with numpy. A record has a score in 4 bytes, and then an index."""

import numpy as np

from support import formats
from support.machine_rows import typed
from support.machine_trials import trials
from support.machine_vector import set_ignored_mask

BOTH = ("a3", "a5")
EXHAUSTION_BIT = 12


def records(scores, indices, dtype):
    """Returns the words of the records."""
    return np.stack([formats.encode(scores, dtype), indices], -1).ravel()


def expect_records(t, scores, indices, dtype, room):
    """Returns a destination for them. The two bytes after an f16 score are reserved."""
    dst = t.blank("UB", "u16", 4 * room)
    dst[: 4 * scores.size] = records(scores, indices, dtype).astype("u4").view("u2")
    if dtype == "f16":
        dst.ignore(slice(1, 4 * scores.size, 4))
    return dst


def sorted_list(t, length):
    """Returns descending scores, many of which are equal, and their indices."""
    return -np.sort(-t.quarters(length, 4)), t.numbers("u32", length)


def merged(lists):
    """Returns the scores, the indices and the list of each record. Of equal scores, the earlier list's comes first."""
    scores, indices = map(np.concatenate, zip(*lists))
    owners = np.repeat(np.arange(len(lists)), [len(each[0]) for each in lists])
    order = np.argsort(-scores, kind="stable")
    return scores[order], indices[order], owners[order]


def packed(lengths):
    return sum(int(length) << 16 * i for i, length in enumerate(lengths))


@trials(typed("vbitsort"), archs=BOTH)
def test_each_32_scores_are_sorted_and_equal_ones_keep_their_order(t, name, dtype, _):
    scores, indices = t.quarters((3, 32), 4), t.numbers("u32", (3, 32))
    scores[1, [3, 20]] = -np.inf, np.inf
    order = np.argsort(-scores, kind="stable")
    dst = expect_records(t, *(np.take_along_axis(each, order, 1) for each in (scores, indices)), dtype, 96)
    set_ignored_mask(t)
    t.run(name, dst.cast(dtype), t.holding("UB", dtype, scores), t.holding("UB", "u32", indices), 3)


@trials([(*case, n, stops) for case in typed("vmrgsort4") for n in (2, 3, 4) for stops in (False, True)], archs=BOTH)
def test_lists_are_merged_to_the_end_or_until_one_is_exhausted(t, name, dtype, _, count, stops):
    lengths = [13, 37, 5, 22][:count]
    lists = [sorted_list(t, length) for length in lengths]
    scores, indices, owners = merged(lists)
    end = min(np.flatnonzero(owners == i)[-1] for i in range(count)) + 1 if stops else len(scores)
    dst = expect_records(t, scores[:end], indices[:end], dtype, len(scores))
    starts = [t.holding("UB", "u32", records(*each, dtype)).cast(dtype) for each in lists]
    config = 1 | ((1 << count) - 1) << 8 | stops << EXHAUSTION_BIT
    t.run(name, dst.cast(dtype), starts + starts[:1] * (4 - count), packed(lengths), config)
    if stops:
        t.read("get_vms4_sr", packed(np.bincount(owners[:end])))


@trials(typed("vmrgsort4"), archs=BOTH)
def test_each_repeat_merges_the_next_four_lists(t, name, dtype, _):
    lists = [sorted_list(t, 12) for _ in range(12)]
    scores, indices, _ = map(np.concatenate, zip(*(merged(lists[i : i + 4]) for i in (0, 4, 8))))
    dst = expect_records(t, scores, indices, dtype, len(scores))
    src = t.holding("UB", "u32", [records(*each, dtype) for each in lists])
    starts = [src.cast(dtype, offset=i * 12 * 8) for i in range(4)]
    set_ignored_mask(t)
    t.run(name, dst.cast(dtype), starts, packed([12] * 4), 3 | 0b1111 << 8)
