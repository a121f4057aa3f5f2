"""These tests check each op that orders others: a kernel is right with it, and races without it."""

import numpy as np
import pytest

from support.kernel_builder import enum, typed
from support.op_table import covers_together

FLAG = "[<PIPE_MTE2>, <PIPE_V>, {}]"
CLASSES = "[#pto.pipe_event_type<TLOAD>, #pto.pipe_event_type<TVEC>, #pto.event<EVENT_ID3>]"


def load_then_negate(k, before, between, after=""):
    tensor = k.tensor("f32", (5, 40), k.numbers("f32", (5, 40)))
    src, dst = (k.tile("f32", (8, 64), (5, 40)) for _ in range(2))
    window = tensor.window()
    k.emit(before)
    k.op("tload", [window], [src])
    k.emit(between)
    k.op("tneg", [src], [dst])
    k.emit(after)
    src.valid.expect(tensor.values)
    dst.valid.expect(-tensor.values)


def ordered_by(k, before, between, after=""):
    """The lines of the mechanism carry a comment, by which they are deleted again."""
    load_then_negate(
        k, *("".join(f"{line} // orders\n" for line in text.splitlines()) for text in (before, between, after))
    )
    k.check(as_written=True)
    assert k.findings_without(".* // orders") == {"race"}


@covers_together("set_flag", "wait_flag")
def test_flags(k):
    ordered_by(k, "", "\n".join(f"pto.{verb}_flag{FLAG.format('<EVENT_ID1>')}" for verb in ("set", "wait")))


@covers_together("set_flag_dyn", "wait_flag_dyn", "declare_eventid_array", "eventid_array_get", "eventid_array_set")
def test_flags_with_ids_from_an_array(k):
    kind = "!pto.eventid_array<2>"
    ids = k.define(f"pto.declare_eventid_array -> {kind}", kind)
    for slot, event in enumerate([6, 4]):
        k.emit(f"pto.eventid_array_set {ids.name}[{k.indices([slot])}], {k.indices([event])} : {kind}")
    event = k.define(f"pto.eventid_array_get {ids.name}[{k.indices([0])}] : {kind}", "index")
    ordered_by(k, "", f"pto.set_flag_dyn{FLAG.format(event.name)}\npto.wait_flag_dyn{FLAG.format(k.indices([6]))}")


@covers_together("record_event", "wait_event")
def test_events(k):
    ordered_by(k, "", f"pto.record_event {CLASSES}\npto.wait_event {CLASSES}")


@covers_together("barrier")
def test_a_barrier_of_all_pipes(k):
    ordered_by(k, "", "pto.barrier <PIPE_ALL>")


@covers_together("fence.barrier_all")
def test_a_fence(k):
    ordered_by(k, "", "pto.fence.barrier_all #pto.fence_scope<gm>")


def buffer_id(k, suffix, number):
    get, release = (f"pto.{verb}_buf{suffix}[#pto.pipe_event_type<{{}}>, {number}]".format for verb in ("get", "rls"))
    ordered_by(k, get("TLOAD"), f"{release('TLOAD')}\n{get('TVEC')}", release("TVEC"))


@covers_together("get_buf", "rls_buf")
def test_buffer_ids(k):
    buffer_id(k, "", 5)


@covers_together("get_buf_dyn", "rls_buf_dyn")
def test_dynamic_buffer_ids(k):
    buffer_id(k, "_dyn", k.indices([5]))


@covers_together("barrier_sync")
def test_a_barrier_by_op_class(k):
    first, second = (k.tile("f32", (8, 64), (5, 41)) for _ in range(2))
    window = k.tensor("f32", (5, 41)).window()
    k.op("tstore", [first], [window])
    k.emit("pto.barrier_sync[#pto.sync_op_type<TSTORE_VEC>]")
    k.op("tstore", [second], [window])
    window.expect_bits(second.valid.bits)
    k.check(as_written=True)
    assert k.findings_without("pto.barrier_sync.*") == {"race"}


@covers_together("tsync", "set_ffts", "cmo.cacheinvalid")
def test_ops_that_order_nothing(k):
    area, tile = k.tensor("i64", (32,)), k.tile("f32", (8, 64))
    load_then_negate(
        k,
        f"pto.set_ffts {typed(area)}",
        f"pto.tsync ins({typed(tile)})\npto.cmo.cacheinvalid all #pto.address_space<gm>\n"
        "%after = arith.constant 0 : index\n"
        f"pto.cmo.cacheinvalid {area.name} single_cache_line : {area.type}",
    )
    k.check_finding("race", "between tneg on PIPE_V and tload", as_written=True)


# ---- Between cores


def write_row(k, tensor, row):
    """Each row gets its own number."""
    whole = k.define(f"arith.index_cast {row.name} : index to i32", "i32")
    tile = k.tile("i32", (1, 64), space="vec")
    k.op("texpands", [whole], [tile])
    k.op("tstore", [tile], [tensor.window((1, 64), (row, 0))])


def copy_all(k, source, target, row):
    tile = k.tile("i32", source.positions.shape)
    k.op("tload", [source.window()], [tile])
    k.op("tstore", [tile], [target.window(source.positions.shape, (row, 0))])


def exchange(k, meet, cores, mixed=False):
    """Each vector core writes a row, and after `meet` copies the rows of all."""
    rows, copies = k.tensor("i32", (cores, 64)), k.tensor("i32", (cores * cores, 64))
    if mixed:
        k.on("cube")
    k.on("vector")
    own = "get_subblock_idx" if mixed else "get_block_idx"
    write_row(k, rows, k.ask(own))
    k.emit("".join(f"{line} // orders\n" for line in meet))
    copy_all(k, rows, copies, k.ask(own, cores))
    rows.expect(np.arange(cores)[:, None])
    copies.expect(np.arange(cores * cores)[:, None] % cores)
    k.check("--block-dim", 1 if mixed else cores)
    assert k.findings_without(".* // orders") == {"race"}


@covers_together("set_cross_block", "wait_cross_block")
def test_all_blocks_meet(k):
    exchange(k, ["pto.set_cross_block <PIPE_MTE3>, 2", "pto.wait_cross_block <PIPE_MTE2>, 2"], 3)


@covers_together("syncall")
@pytest.mark.parametrize("mode", ["hard", "soft"])
def test_syncall(k, mode):
    workspace = k.tensor("i32", (64,), 0)
    workspace[:1].expect(3 if mode == "soft" else 0)
    operands = typed(workspace) if mode == "soft" else ""
    exchange(
        k, [f"pto.syncall({operands}) mode = #pto.sync_all_mode<{mode}>, core_type = #pto.sync_core_type<aiv_only>"], 3
    )


@covers_together("sync.set", "sync.wait")
@pytest.mark.parametrize("mode", [0, 1])
def test_vector_cores_meet(k, mode):
    exchange(
        k, [f"pto.sync.set <PIPE_MTE3>, 1 {{ffts_mode = {mode} : i32}}", "pto.sync.wait <PIPE_MTE2>, 1"], 2, mode == 1
    )


def through_the_cube(k, signal, wait, cube_ids):
    k.on("cube")
    k.emit("".join(f"{verb} <PIPE_MTE2>, {event} // orders\n" for verb in (wait, signal) for event in cube_ids))
    exchange(k, [f"{signal} <PIPE_MTE3>, 4", f"{wait} <PIPE_MTE2>, 4"], 2, mixed=True)


@covers_together("sync.set", "sync.wait")
def test_the_cube_core_hears_and_tells_both_vector_cores(k):
    through_the_cube(k, "pto.sync.set", "pto.sync.wait", [4])


@covers_together("set_intra_block", "wait_intra_block")
def test_intra_block_flags(k):
    through_the_cube(k, "pto.set_intra_block", "pto.wait_intra_block", [4] if k.arch == "a3" else [4, 20])


@covers_together("comm.tnotify", "comm.twait")
def test_blocks_meet_at_a_signal(k):
    counter = k.tensor("i32", (1,), 10)
    k.on("vector")
    signal, one, all_three = counter.window(), k.constant(1, "i32"), k.constant(13, "i32")
    counter.expect(13)
    exchange(
        k,
        [
            "pto.barrier <PIPE_ALL>",
            f"pto.comm.tnotify({typed(signal, one)}) {{notifyOp = {enum('notify_op', 'atomic_add')}}}",
            f"pto.comm.twait({typed(signal, all_three)}) {{cmp = {enum('wait_cmp', 'ge')}}}",
        ],
        3,
    )
