"""These tests check the values that NVVM ops compute. Each kernel traps unless its values are the expected ones."""

import operator

import numpy as np
import pytest

from blocks import (P, SYNC, arrive, below, check, copy, counted, found, from_, init, kernel, load, probe, require,
                    setup, spin, store, thread, wait)

VOTES = {"none": lambda t: 0, "all": lambda t: 7, "thirds": lambda t: t % 3, "last": lambda t: t == 99,
         "all_but_one": lambda t: t != 40}
REDUCTIONS = {"popc": np.count_nonzero, "and": np.all, "or": np.any}
OWN_INPUT = ("%at = llvm.getelementptr %in[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32\n"
             "%given = llvm.load %at : !llvm.ptr<1> -> i32")


def check_with(shell, values, text, status=0):
    np.save(shell / "in.npy", np.array(values, np.int32))
    return check(shell, text, len(values), status, "--arg in=@in.npy")


def test_a_wrong_value_traps(shell):
    assert found(check(shell, kernel(require("%tid", 0)), 2, 1))[0][0] == "trap"


@pytest.mark.parametrize("votes", VOTES)
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_reductions(shell, reduction, votes):
    values = [VOTES[votes](t) for t in range(100)]
    check_with(shell, values, kernel(OWN_INPUT, f"%r = nvvm.barrier #nvvm.reduction<{reduction}> %given -> i32",
                                     require("%r", int(REDUCTIONS[reduction](values)))))


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_a_named_barrier_reduces_over_its_own_threads_and_phase(shell, reduction):
    values = [1] * 64 + [t % 4 == 0 for t in range(64, 160)]
    reduce = REDUCTIONS[reduction]

    def group(number, members):
        op = f"nvvm.barrier id = %c{number} number_of_threads = %c{len(members)} <{reduction}>"
        return [f"%r = {op} %given -> i32", require("%r", int(reduce(members))), f"%s = {op} %c0 -> i32",
                require("%s", 0)]

    check_with(shell, values, kernel(OWN_INPUT, below(64, *group(1, values[:64])), from_(64, *group(2, values[64:]))))


@pytest.mark.parametrize("register, value", [
    ("tid.x", lambda t: t % 8), ("tid.y", lambda t: t // 8 % 5), ("tid.z", lambda t: t // 40),
    ("laneid", lambda t: t % 32), ("warpid", lambda t: t // 32), ("warpsize", lambda t: 32), ("ntid.x", lambda t: 8),
    ("ntid.y", lambda t: 5), ("ntid.z", lambda t: 2), ("ctaid.y", lambda t: 0), ("nctaid.z", lambda t: 1)])
def test_ids_in_a_block_of_three_dimensions(shell, register, value):
    text = kernel(*(f"%{axis} = nvvm.read.ptx.sreg.tid.{axis} : i32" for axis in "xyz"),
                  "%at = llvm.getelementptr %in[%z, %y, %x] : (!llvm.ptr<1>, i32, i32, i32) -> !llvm.ptr<1>, "
                  "!llvm.array<5 x array<8 x i32>>",
                  "%given = llvm.load %at : !llvm.ptr<1> -> i32",
                  f"%id = nvvm.read.ptx.sreg.{register} range <i32, 0, 1024> : i32",
                  "%difference = llvm.sub %id, %given : i32", require("%difference", 0),
                  "%all = nvvm.barrier #nvvm.reduction<popc> %c1 -> i32", require("%all", 80))
    check_with(shell, [value(t) for t in range(80)], text.replace("nvvm.kernel", "nvvm.reqntid = array<i32: 8, 5, 2>"))


def test_an_election_picks_one_thread_of_each_mask(shell):
    count = "%vote = llvm.zext %leads : i1 to i32\n%n = nvvm.barrier #nvvm.reduction<popc> %vote -> i32"
    check(shell, kernel("%leads = nvvm.elect.sync -> i1", count, require("%n", 4)), 100)
    halves = ["%half = arith.andi %tid, %c16 : i32", "%mask = arith.shli %c65535, %half : i32"]
    check(shell, kernel(*halves, "%leads = nvvm.elect.sync %mask -> i1", count, require("%n", 4)), 64)


def test_a_warp_does_not_wait_for_lanes_that_have_returned(shell):
    check(shell, kernel(thread(5, "%leads = nvvm.elect.sync -> i1", require("%leads", 1, "i1"))), 32)


def completes(state, expected, name=iter(range(1000))):
    result = f"%test{next(name)}"
    return probe(result, state) + "\n" + require(result, int(expected), "i1")


def test_phases_and_parity(shell):
    check(shell, kernel(
        init(3), completes(1, True), completes(0, False),
        arrive(token="%first"), counted("arrive.nocomplete", 1), completes("%first", False),
        counted("arrive_drop.expect_tx", 48), completes(0, False),
        counted("complete_tx", 32), completes(0, False),
        counted("complete_tx", 16), completes("%first", True), completes(0, True), completes(1, False),
        counted("complete_tx", 8), arrive(token="%second"), arrive(), completes("%second", False),
        counted("expect_tx", 8), completes("%second", True), completes(0, False),
        counted("arrive", 2), completes(2, True)), 1, options="--strict")


def test_a_false_predicate_skips_the_op(shell):
    check(shell, kernel("%first = arith.cmpi eq, %tid, %c0 : i32",
                        f"nvvm.mbarrier.init %bar, %c1, predicate = %first : {P}, i32, i1", SYNC,
                        f"nvvm.mbarrier.arrive.expect_tx %bar, %c0, predicate = %first : {P}, i32, i1", wait(0)),
          64, options="--strict")


def test_cluster_and_generic_pointers_reach_the_same_barrier(shell):
    check(shell, kernel(f"%far = llvm.addrspacecast %bar : {P} to !llvm.ptr<7>",
                        f"%any = llvm.addrspacecast %bar : {P} to !llvm.ptr", init(2),
                        "nvvm.mbarrier.arrive %far {scope = #nvvm.mem_scope<cluster>} : !llvm.ptr<7>",
                        "%token = nvvm.mbarrier.arrive %any : !llvm.ptr -> i64",
                        "%done = nvvm.mbarrier.try_wait %any, %token, %c9 : !llvm.ptr, i64, i32 -> i1",
                        require("%done", 1, "i1")), 1)


@pytest.mark.parametrize("waiting", [wait(0), spin(0)])
def test_a_copy_moves_its_bytes(shell, waiting):
    check_with(shell, [3 * t + 1 for t in range(128)], kernel(
        setup(1), thread(127, counted("arrive.expect_tx", 512), copy(512)), waiting, OWN_INPUT, load("%own", "%got"),
        "%difference = arith.subi %got, %given : i32", require("%difference", 0), thread(2, require("%got", 7))))


def test_threads_may_write_neighbouring_bytes(shell):
    check(shell, kernel(f"%at = llvm.getelementptr %data[%tid] : ({P}, i32) -> {P}, i8",
                        "%byte = llvm.trunc %tid : i32 to i8", f"llvm.store %byte, %at : i8, {P}", SYNC,
                        load(result="%word"), require("%word", 0x03020100)), 4)


def test_dynamic_shared_arrays_start_at_one_address(shell):
    text = kernel(store(value="%c5"), load("%bar", "%got"), require("%got", 5))
    check(shell, text.replace("2 x i64", "0 x i8").replace("1024 x i32", "0 x i8"), 1)


def test_a_bounded_retry_is_no_deadlock(shell):
    check(shell, kernel(setup(32), "scf.for %i = %c0 to %c5000 step %c1 : i32 {", probe("%_", 0), "}", arrive(),
                        wait(0)), 32)


def test_tests_that_fail_between_completed_phases_are_no_deadlock(shell):
    check(shell, kernel(setup(1, 1), "llvm.br ^again(%c0 : i32)", "^again(%i: i32):", probe("%_", 0, "%bar2"),
                        arrive(token="%token"), spin("%token"), "%next = llvm.add %i, %c1 : i32",
                        '%more = llvm.icmp "ult" %next, %c5000 : i32', "llvm.cond_br %more, ^again(%next : i32), ^out",
                        "^out:"), 1)


def test_a_spin_of_branches_waits_and_can_hang(shell):
    def spinning(count):
        return kernel(setup(count), arrive(), "llvm.br ^again", "^again:", probe("%done", 0),
                      "llvm.cond_br %done, ^out, ^again", "^out:")

    check(shell, spinning(40), 40)
    assert found(check(shell, spinning(41), 40, 1))[0][0] == "deadlock"


@pytest.mark.parametrize("op, expected", [
    ("add", -4), ("sub", -10), ("mul", -21), ("sdiv", -2), ("udiv", (2**32 - 7) // 3), ("srem", -1),
    ("urem", (2**32 - 7) % 3), ("and", 1), ("or", -5), ("xor", -6), ("shl", -56), ("lshr", (2**32 - 7) >> 3),
    ("ashr", -1)])
def test_llvm_integers(shell, op, expected):
    check(shell, kernel("%a = llvm.mlir.constant(-7 : i32) : i32", f"%r = llvm.{op} %a, %c3 : i32",
                        require("%r", expected)), 1)


def test_llvm_floats_casts_and_calls(shell):
    text = kernel(
        "%a = llvm.mlir.constant(249 : i8) : i8", "%n = llvm.mlir.constant(5 : index) : i32", require("%n", 5),
        "%wide = llvm.sext %a : i8 to i32",
        "%plain = llvm.zext %a : i8 to i32",
        "%x = llvm.sitofp %wide : i32 to f32", "%y = llvm.uitofp %plain : i32 to f32",
        "%sum = llvm.fadd %x, %y {fastmathFlags = #llvm.fastmath<contract>} : f32",
        "%product = llvm.fmul %sum, %x : f32",
        "%less = llvm.fsub %product, %y : f32", "%two = llvm.mlir.constant(2.0 : f32) : f32",
        "%half = llvm.fdiv %less, %two : f32", "%long = llvm.fpext %half : f32 to f64",
        "%whole = llvm.fptosi %long : f64 to i32", require("%whole", int(((249 - 7) * -7 - 249) / 2)),
        "%positive = llvm.fneg %long : f64", "%short = llvm.fptrunc %positive : f64 to f32",
        "%count = llvm.fptoui %short : f32 to i32", require("%count", 971),
        "%bits = llvm.bitcast %two : f32 to i32", require("%bits", 0x40000000),
        '%below = llvm.fcmp "olt" %x, %y : f32', require("%below", 1, "i1"),
        "%least = llvm.call @min(%wide, %plain) : (i32, i32) -> i32", require("%least", -7))
    callee = ('llvm.func internal @min(%a: i32, %b: i32) -> i32 {\n%first = llvm.icmp "slt" %a, %b : i32\n'
              "%r = llvm.select %first, %a, %b : i1, i32\nllvm.return %r : i32\n}\n")
    check(shell, text.replace("llvm.func @k", callee + "llvm.func @k"), 1)


# In the order of MLIR's numbers for them.
PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()


@pytest.mark.parametrize("number, name", list(enumerate(PREDICATES)))
def test_float_predicates_by_name_and_by_number(shell, number, name):
    relation = {"rd": True, "no": False}.get(name[1:])
    parts = ["%one = arith.constant 1.0 : f32"]
    for i, (text, x) in enumerate((("0.0", 0), ("1.0", 1), ("2.0", 2), ("0x7FC00000", None))):
        if name in ("true", "false"):
            holds = name == "true"
        elif x is None:
            holds = name[0] == "u"
        else:
            holds = getattr(operator, name[1:])(x, 1) if relation is None else relation
        parts += [f"%x{i} = arith.constant {text} : f32", f"%named{i} = arith.cmpf {name}, %x{i}, %one : f32",
                  require(f"%named{i}", int(holds), "i1")]
        for op in ("arith.cmpf", "llvm.fcmp"):
            parts += [f'%{op}{i} = "{op}"(%x{i}, %one) <{{predicate = {number} : i64}}> : (f32, f32) -> i1',
                      require(f"%{op}{i}", int(holds), "i1")]
    check(shell, kernel(*parts), 1)
