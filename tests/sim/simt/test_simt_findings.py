"""These tests check SIMT kernels that have one fault each, and their twins, in which that fault is fixed."""

import json
import re

import numpy as np
import pytest

from support.op_table import COVERED, Row

TEMPLATE = """module attributes {{pto.target_arch = "a5", pto.kernel_kind = #pto.kernel_kind<vector>}} {{
func.func @kernel(%gm: !pto.ptr<i32, gm>) {{
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i32
  %threads = arith.constant 64 : i32
  %ub = pto.castptr %zero : i64 -> !pto.ptr<i32, ub>
  %first = arith.constant 0 : index
  {launch}
  pto.barrier <PIPE_ALL>
  return
}}
func.func @body(%gm: !pto.ptr<i32, gm>, %ub: !pto.ptr<i32, ub>) attributes {{pto.simt_entry{attributes}}} {{
  {prologue}
  %tid = pto.get_tid_x : i32
  %own = arith.index_cast %tid : i32 to index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %far = arith.constant 65536 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %neighbour = arith.xori %own, %c1 : index
  %in_other_warp = arith.xori %own, %c32 : index
  %is_first = arith.cmpi eq, %own, %c0 : index
  %is_in_first_warp = arith.cmpi ult, %own, %c32 : index
  {body}
  return
}}
}}
"""
SIGNATURE = "(%gm, %ub) : (!pto.ptr<i32, gm>, !pto.ptr<i32, ub>) -> ()"
LAUNCH = f"pto.simt_launch @body<<<%threads, %one, %one>>>{SIGNATURE}"


def kernel(body, launch=LAUNCH, attributes="", prologue=""):
    """In the code, `ub[%i] = %v` is a store and `%v = ub[%i]` a load, and likewise for gm. A semicolon ends a line."""
    text = TEMPLATE.format(body=body, launch=launch, attributes=attributes, prologue=prologue).replace("; ", "\n")
    text = re.sub(r"\b(ub|gm)\[(%\w+)\] = (%\w+)", r"pto.store \3, %\1[\2] : !pto.ptr<i32, \1>, i32", text)
    return re.sub(r"= (ub|gm)\[(%\w+)\]", r"= pto.load %\1[\2] : !pto.ptr<i32, \1> -> i32", text)


def atomic(name, memory, value):
    return f"pto.atomic_{name} %{memory}, {value} : !pto.ptr<i32, {memory}>, i32 -> i32"


def hand_over(fence, flag):
    """The first warp reads UB once thread 32 has set the word at the start of GM."""
    return f"""scf.if %is_in_first_warp {{
      scf.while : () -> () {{
        %seen = {atomic("or", "gm", "%zero")}; %is_unset = arith.cmpi eq, %seen, %zero : i32; scf.condition(%is_unset)
      }} do {{ scf.yield }}
      %passed = ub[%c0]
    }}
    %is_sender = arith.cmpi eq, %own, %c32 : index
    scf.if %is_sender {{ ub[%c0] = %tid; {fence}; %old = {atomic("exch", "gm", flag)} }}"""


# Each has the faulty code and the correct code as [[faulty|correct]], the finding, and words of its message or notes.
TWINS = {
    "read_after_write": (
        kernel("ub[%own] = %tid; [[|pto.syncthreads]]; %v = ub[%in_other_warp]; gm[%own] = %v"),
        "error race",
        "add pto.syncthreads between them",
    ),
    "write_after_read": (
        kernel("%v = gm[%neighbour]; [[|pto.threadfence_block]]; gm[%own] = %tid"),
        "error race",
        "or within one warp pto.threadfence_block",
    ),
    "a_fence_holds_no_other_warp": (
        kernel("gm[%own] = %tid; pto.[[threadfence|syncthreads]]; %v = gm[%in_other_warp]"),
        "error race",
        "race between threads on bytes [0x0080, 0x0084) of v1",
    ),
    "one_word_for_all": (
        kernel("%at = arith.addi %c0, [[%c0|%own]] : index; gm[%at] = %tid"),
        "error race",
        "use an atomic",
    ),
    "one_value_from_two_warps": (
        kernel("%all = arith.constant true; scf.if [[%all|%is_in_first_warp]] { gm[%c0] = %one; %v = gm[%c0] }"),
        "warning race",
        "writes the same value",
    ),
    "a_read_among_atomics": (
        kernel(f"%old = {atomic('add', 'gm', '%one')}; [[|pto.syncthreads]]; %v = gm[%c0]"),
        "error race",
        "atomic_add of thread",
    ),
    "a_flag_without_a_fence": (
        kernel(hand_over("[[|pto.threadfence]]", "%one")),
        "error race",
        "store of thread 32 writes them",
    ),
    "a_flag_that_nobody_sets": (
        kernel(hand_over("pto.threadfence", "[[%zero|%one]]")),
        "error deadlock",
        "atomic_or of threads 0-31 waits",
    ),
    "a_barrier_that_some_skip": (
        kernel("%all = arith.constant true; scf.if [[%is_in_first_warp|%all]] { pto.syncthreads }"),
        "error barrier-misuse",
        "the function has returned in threads 32-63",
    ),
    "two_barriers": (
        kernel("%all = arith.constant true; scf.if [[%is_first|%all]] { pto.syncthreads } else {; pto.syncthreads }"),
        "error barrier-misuse",
        "this barrier holds threads 1-63",
    ),
    "past_ub": (
        kernel("%at = arith.[[addi|subi]] %far, %c1 : index; scf.if %is_first { ub[%at] = %tid }"),
        "error out-of-bounds",
        "leave UB, which has 262144 bytes, in thread 0",
    ),
    "before_a_buffer": (
        kernel("%at = arith.subi %own, [[%c1|%c0]] : index; %v = gm[%at]"),
        "error out-of-bounds",
        "bytes [-4, 0) leave the buffer v1",
    ),
    "past_an_array": (
        kernel("%a = llvm.alloca %one x i[[16|32]] : (i32) -> !llvm.ptr; llvm.store %tid, %a : i32, !llvm.ptr"),
        "error out-of-bounds",
        "leave the thread's array, which has 2",
    ),
    "a_pair_at_an_odd_element": (
        kernel(
            "%p = pto.addptr %gm, [[%c1|%c32]] : !pto.ptr<i32, gm> -> !pto.ptr<i32, gm>; "
            "%q = pto.castptr %p : !pto.ptr<i32, gm> -> !pto.ptr<vector<2xi32>, gm>; "
            "%v = pto.ldg %q[%c0] : !pto.ptr<vector<2xi32>, gm> -> vector<2xi32>"
        ),
        "error misaligned",
        "a multiple of 8 bytes, but has byte 4 of v1",
    ),
    "unwritten_ub": (
        kernel("%v = ub[%own]; %used = arith.select %is_first, [[%v|%tid]], %tid : i1, i32; gm[%own] = %used"),
        "error uninitialized-read",
        "load reads %ub, which nothing has written",
    ),
    "an_inactive_lane": (
        kernel("scf.if %is_first { %v = pto.shuffle_idx %tid, [[%one|%zero]] : i32, i32 -> i32; gm[%own] = %v }"),
        "error uninitialized-read",
        "reads lane 1, which is not active",
    ),
    "a_slot_that_was_not_kept": (
        kernel(
            "gm[%own] = %kept; pto.keep %tid {slot = [[1|0]] : i64} : i32",
            f"{LAUNCH}; {LAUNCH}",
            prologue="%kept = pto.resume {slot = 0 : i64} : i32",
        ),
        "error uninitialized-read",
        "a slot that it did not keep",
    ),
    "more_threads_than_the_bound": (
        kernel("", attributes=", pto.simt_max_threads = [[32|64]] : i32"),
        "error precondition",
        "it starts 64 threads",
    ),
    "a_launch_is_asynchronous": (
        kernel("ub[%own] = %tid", f"{LAUNCH}; [[|pto.barrier <PIPE_ALL>]]; %v = ub[%first]"),
        "error race",
        "simt_launch on PIPE_V",
    ),
}


def twin(text, is_faulty):
    return re.sub(r"\[\[(.*?)\|(.*?)\]\]", r"\1" if is_faulty else r"\2", text)


def run(shell, text, options="", status=None):
    shell.write("zeros.bin", np.zeros(256), "i32")
    return shell.ptosim(f"run {shell.save('k.pto', text)} --arg v1=@zeros.bin --out out {options}", status)


@pytest.mark.parametrize("name", TWINS)
def test_a_fault_is_found_and_its_fix_is_clean(shell, name):
    text, expected, words = TWINS[name]
    findings = run(shell, twin(text, True))["findings"]
    assert {f"{each['severity']} {each['kind']}" for each in findings} == {expected}
    assert words in str(findings)
    assert run(shell, twin(text, False), status=0)["findings"] == []


@pytest.mark.parametrize("fence, kinds", [("pto.threadfence", []), ("", ["race"])])
def test_the_last_block_to_count_itself_may_read_what_the_others_published(shell, fence, kinds):
    body = f"""scf.if %is_first {{
      %block = pto.get_block_idx_x : i32; %number = arith.index_cast %block : i32 to index
      %at = arith.addi %number, %c32 : index; %partner = arith.xori %at, %c1 : index
      gm[%at] = %one; {fence}; %count = {atomic("add", "gm", "%one")}
      %is_last = arith.cmpi eq, %count, %one : i32
      scf.if %is_last {{ %v = gm[%partner]; gm[%c1] = %v }}
    }}"""
    assert [each["kind"] for each in run(shell, kernel(body), "--block-dim 2")["findings"]] == kinds
    assert list(shell.read("out/v1.bin", "i32")[:2]) == [2, 1]


COVERED.update(Row(name, 0, "a5", None) for name in ("simt_launch", "store_vfsimt_info"))


@pytest.mark.parametrize("schedule", ["eager", "lazy", "random"])
@pytest.mark.parametrize(
    "launch", [LAUNCH, f"pto.store_vfsimt_info %one, %one, %threads : i32, i32, i32; func.call @body{SIGNATURE}"]
)
def test_a_launch_waits_in_its_pipe_for_a_flag_that_is_set_later(shell, launch, schedule):
    flag = '["PIPE_S", "PIPE_V", "EVENT_ID0"]'
    code = f"pto.wait_flag{flag}; {launch}; ub[%first] = %threads; pto.set_flag{flag}"
    text = kernel("%v = ub[%c0]; %sum = arith.addi %v, %tid : i32; gm[%own] = %sum", code)
    run(shell, text, f"--schedule {schedule}", 0)
    assert list(shell.read("out/v1.bin", "i32")[:65]) == [*range(64, 128), 0]


REFUSALS = [
    (kernel("pto.barrier <PIPE_ALL>"), "a SIMT thread cannot run this op"),
    (kernel("", "pto.syncthreads"), "it must stand in a function marked pto.simt_entry"),
    (kernel("", "%id = pto.get_tid_x : i32"), "only a SIMT thread can run this op"),
    (kernel("", f"func.call @body{SIGNATURE}"), "no store_vfsimt_info has given this launch its threads"),
    (kernel("", LAUNCH.replace("%one, %one", "%threads, %one")), "1 to 2048 threads, but this one has 64 x 64 x 1"),
    (kernel("", attributes=", pto.simt_max_threads = 4096 : i32"), "expected 1 to 2048"),
    (kernel("%v = pto.sqrt %tid : i32 -> i32"), "i32 is not supported; expected one of f16, f32, vector<2xf16>"),
    (kernel("%v = pto.redux_max %tid : i32 -> i32"), "signed or unsigned"),
    (kernel("%v = pto.shuffle_up %tid, %one {width = 8 : i32} : i32, i32 -> i32"), "expected 32 or 16"),
    (kernel("%v = pto.convert %tid round(o) sat signed : i32 -> f16"), "cannot round(o)"),
    (kernel("%v = pto.convert %tid round(r) sat signed : i32 -> i64"), "no conversion leads from i32 to i64"),
    (kernel("%v = pto.ldg %ub[%c0] : !pto.ptr<i32, ub> -> i32"), "%ub does not point into GM"),
    (kernel("%v = pto.ldg %gm[%c0] l2cache(wtsred) : !pto.ptr<i32, gm> -> i32"), "l2cache = wtsred is not supported"),
    (kernel("%v = pto.load %gm[%c0] : !pto.ptr<i32, gm> -> f32"), "so the value cannot be f32"),
    (kernel("%v = pto.resume {slot = 0 : i64} : i32"), "at the start of its block"),
    (kernel("pto.keep %tid {slot = 0 : i64} : i32; gm[%own] = %tid"), "at the end of the threads' code"),
    (kernel("pto.keep %tid {slot = 0 : i64} : i32; pto.keep %one {slot = 0 : i64} : i32"), "has its slot"),
    (kernel("%v = llvm.mlir.undef : vector<?xf32>"), "a vector has a fixed number of elements"),
    (kernel("%v = arith.constant dense<[1.0, 2.0]> : vector<4xf32>"), "not a value of type vector<4xf32>"),
    (kernel("%v = arith.divsi %one, %tid : i32"), "division by zero, in thread 0"),
]


@pytest.mark.parametrize("text, words", REFUSALS, ids=[words for _, words in REFUSALS])
def test_what_threads_cannot_do_is_refused(shell, text, words):
    (finding,) = run(shell, text, status=2)["findings"]
    assert words in finding["message"]
    assert finding["locations"][0]["line"] > 1


def test_a_launch_takes_the_time_of_its_warps_instructions(shell):
    def cycles(body, rate):
        costs = {"arithmetic": {"interval_cycles": 0, "latency_cycles": 0}, "barrier": {"interval_cycles": 0, **rate}}
        shell.save("chip.json", json.dumps({"schema": 1, "name": "test", "base": "950", "simt": costs}))
        return run(shell, kernel(body), "--chip chip.json", 0)["cycles"]

    fence = "pto.threadfence_block"
    issue, latency = {"interval_cycles": 100, "latency_cycles": 0}, {"latency_cycles": 100}
    idle = cycles("", issue)
    assert cycles(fence, issue) - idle == 200
    assert cycles(fence, latency) - idle == 100
    # The first warp runs both sides of the branch, and the second only one.
    assert cycles(f"scf.if %is_first {{ {fence} }} else {{ {fence} }}", issue) - idle == 300
    assert cycles(f"scf.for %i = %c0 to %own step %c1 {{ {fence} }}", latency) - idle == 6300
