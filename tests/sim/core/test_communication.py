"""These tests run the ops between ranks on one device, where another rank's memory is just another buffer."""

import numpy as np
import pytest

from support.kernel_builder import dictionary, enum, typed
from support.op_table import covers_together, on_both

MATRIX = (7, 90)


def staging(k, dtype, count):
    """Smaller than the matrix both ways, so that it takes several pieces, some of them partial."""
    with k.unchecked_tiles():
        return [k.tile(dtype, (4, 64), (3, 41)) for _ in range(count)]


def matrix(k, dtype, shape=MATRIX):
    return k.tensor(dtype, shape, k.numbers(dtype, shape)).window()


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.type for value in values)


def collective(k, name, whole, tiles, group, accumulator=(), **attributes):
    k.emit(
        f"pto.comm.{name}({names([whole, *accumulator])}, recv({names(tiles)}), group({names(group)}) : "
        f"{types([whole, *accumulator, *tiles, *group])}) {dictionary({'root': '1 : i32', **attributes})}"
    )


@covers_together("comm.tput", "comm.tget")
@pytest.mark.parametrize("tiles", [1, 2])
@pytest.mark.parametrize("kind", ["i8", "f16", "f32"])
def test_put_and_get(k, kind, tiles):
    for name, atomic in [("tput", None), ("tput", "atomic_add"), ("tget", None)]:
        dst, src, through = matrix(k, kind), matrix(k, kind), staging(k, kind, tiles)
        k.emit(
            f"pto.comm.{name}({names([dst, src])}, buf({names(through)}) : {types([dst, src, *through])}) "
            + dictionary({"atomicType": enum("atomic_type", atomic)})
        )
        dst.expect(src.values + dst.values if atomic else src.values)
    k.check(as_written=True)


@covers_together("comm.tbroadcast")
def test_broadcast(k):
    src, group = matrix(k, "f32"), [matrix(k, "f32") for _ in range(3)]
    collective(k, "tbroadcast", src, staging(k, "f32", 2), group)
    for member in group:
        member.expect(src.values)
    k.check(as_written=True)


@covers_together("comm.tgather", "comm.tscatter")
def test_gather_and_scatter(k):
    gathered, scattered = (matrix(k, "f16", (21, 90)) for _ in range(2))
    sources, targets = ([matrix(k, "f16") for _ in range(3)] for _ in range(2))
    collective(k, "tgather", gathered, staging(k, "f16", 1), sources)
    collective(k, "tscatter", scattered, staging(k, "f16", 2), targets)
    gathered.expect(np.vstack([member.values for member in sources]))
    for member, part in zip(targets, np.split(scattered.values, 3)):
        member.expect(part)
    k.check(as_written=True)


@covers_together("comm.treduce")
@pytest.mark.parametrize("tiles", [1, 2])
@pytest.mark.parametrize("reduction", ["sum", "max", "min"])
def test_reduce(k, reduction, tiles):
    dst, group = matrix(k, "i32"), [matrix(k, "i32") for _ in range(4)]
    collective(
        k, "treduce", dst, staging(k, "i32", tiles), group, staging(k, "i32", 1), reduceOp=enum("reduce_op", reduction)
    )
    dst.expect(getattr(np, reduction)([member.values for member in group], 0))
    k.check(as_written=True)


@covers_together("comm.ttest")
def test_every_word_of_a_signal_is_tested(k):
    signal = k.tensor("i32", (2,), [0, 7]).window()
    k.emit(f"pto.comm.tnotify({typed(signal, k.constant(5, 'i32'))}) {{notifyOp = {enum('notify_op', 'set')}}}")
    signal.expect([5, 7])
    for name, test in [
        ("eq", np.equal),
        ("ne", np.not_equal),
        ("gt", np.greater),
        ("ge", np.greater_equal),
        ("lt", np.less),
        ("le", np.less_equal),
    ]:
        for value in (4, 5, 7, 8):
            passed = k.define(
                f"pto.comm.ttest({typed(signal, k.constant(value, 'i32'))}) {{cmp = {enum('wait_cmp', name)}}} -> i1",
                "i1",
            )
            k.expect_scalar(passed, test([5, 7], value).all())
    k.check()


@on_both
def test_a_wait_for_another_rank_is_reported(k):
    signal = k.tensor("i32", (1,), 0).window()
    k.emit(f"pto.comm.twait({typed(signal, k.constant(1, 'i32'))}) {{cmp = {enum('wait_cmp', 'ge')}}}")
    k.check_finding("deadlock", "another rank")


@covers_together(
    "comm.build_async_session", "comm.tput_async", "comm.tget_async", "comm.wait_async_event", "comm.test_async_event"
)
def test_asynchronous_copies(k):
    operands = typed(k.tile("i8", (1, 256)), k.tensor("i8", (256,)))
    session = k.define(f"pto.comm.build_async_session({operands}) -> !pto.async_session", "!pto.async_session")
    for copy, wait in [("tput_async", "wait_async_event"), ("tget_async", "test_async_event")]:
        dst, src, tile = matrix(k, "f32", (40,)), matrix(k, "f32", (40,)), k.tile("f32", (1, 64), (1, 40))
        event = k.define(f"pto.comm.{copy}({typed(dst, src, session)}) -> !pto.async_event", "!pto.async_event")
        k.expect_scalar(k.define(f"pto.comm.{wait}({typed(event, session)}) -> i1", "i1"), 1)
        k.op("tload", [dst], [tile])
        dst.expect(src.values)
        tile.valid.expect(src.values)
    k.check(as_written=True)
    assert k.findings_without(r"pto.comm.wait_async_event.*", "arith.constant true") == {"race"}


@covers_together("make_prefetch_async_context", "get_prefetch_async_session", "tprefetch_async")
def test_an_asynchronous_prefetch_completes_and_changes_nothing(k):
    src, kind = matrix(k, "f32", (41,)), "!pto.prefetch_async_context"
    context = k.define(f"pto.make_prefetch_async_context({typed(k.tensor('i8', (256,)))}) -> {kind}", kind)
    session = k.define(f"pto.get_prefetch_async_session {typed(context)} -> !pto.async_session", "!pto.async_session")
    event = k.define(f"pto.tprefetch_async({typed(src, context)}) -> !pto.async_event", "!pto.async_event")
    k.expect_scalar(k.define(f"pto.comm.wait_async_event({typed(event, session)}) -> i1", "i1"), 1)
    src.expect_unchanged()
    k.check()
