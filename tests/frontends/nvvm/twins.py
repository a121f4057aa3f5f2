"""For each fault, this module has a kernel with the fault at the marked op, and the nearest kernel without it."""

from collections import namedtuple

from blocks import (P, SYNC, WARP_SYNC, arrive, below, copy, counted, from_, here, init, inval, kernel, lines, load,
                    named, probe, setup, spin, store, thread, wait, when)

Twin = namedtuple("Twin", "kind words threads failing passing")
TWINS = {}
STRICT_TWINS = {}


def twin(name, kind, words, threads, parts, bad, good, table=TWINS):
    """`parts` makes the kernel's body from `bad` or from `good`."""
    table[name] = Twin(kind, words, threads, kernel(*parts(bad)), kernel(*parts(good)))


def elected(*parts):
    return lines("%leads = nvvm.elect.sync -> i1", "scf.if %leads {", *parts, "}")


def dawdle(lane):
    """Lets the other threads get ahead, and orders nothing."""
    return lines(*[f"nvvm.bar.warp.sync %c{1 << lane} : i32"] * 8)


def unless(test, *parts):
    """The test's result is %peeked."""
    return lines(test, "scf.if %peeked {", "} else {", *parts, "}")


POPC = "%_ = nvvm.barrier #nvvm.reduction<popc> %tid -> i32"


# ---- deadlock

twin("too_few_arrivals", "deadlock", "phase 0 of @bars has 64 of its 65 arrivals", 64,
     lambda n: [setup(n), arrive(), here(wait(0))], 65, 64)
twin("too_few_for_a_spin", "deadlock", "has 64 of its 65 arrivals", 64,
     lambda n: [setup(n), arrive(token="%token"), spin("%token").replace("-> i1", here("-> i1"))], 65, 64)
twin("too_many_bytes_expected", "deadlock", "expects 1024 bytes, but 512 are completed", 32,
     lambda n: [setup(1), thread(0, counted("arrive.expect_tx", n), copy(512)), here(wait(0)), load()], 1024, 512)
twin("too_few_bytes_expected", "deadlock", "expects 256 bytes, but 512 are completed", 32,
     lambda n: [setup(1), thread(0, counted("arrive.expect_tx", n), copy(512)), here(wait(0)), load()], 256, 512)
twin("bytes_never_expected", "deadlock", "expects 0 bytes, but 512 are completed", 32,
     lambda op: [setup(1), thread(0, copy(512), op), here(wait(0))], arrive(), counted("arrive.expect_tx", 512))
twin("bytes_completed_by_hand", "deadlock", "expects 96 bytes, but 64 are completed", 2,
     lambda n: [setup(1), thread(0, counted("expect_tx", 96), arrive()), thread(1, counted("complete_tx", n)),
                here(wait(0))], 64, 96)
twin("wrong_first_parity", "deadlock", "phase 0 of @bars has 0 of its 1 arrival", 32,
     lambda p: [setup(1), here(wait(p))], 0, 1)
twin("wrong_later_parity", "deadlock", "phase 1 of @bars has 0 of its 32 arrivals", 32,
     lambda p: [setup(32), arrive(), SYNC, here(wait(p))], 1, 0)
twin("parity_that_passes_by_luck", "deadlock", "returns only if it runs before phase 0 of @bars completes", 2,
     lambda p: [setup(1), thread(0, here(wait(p))), thread(1, dawdle(1), arrive())], 1, 0)
twin("wait_after_the_copy_that_it_guards", "deadlock", "returns only if it runs before phase 0 of @bars+8", 2,
     lambda first: [setup(1, 1), thread(1, wait(0), arrive("%bar2")),
                    thread(0, counted("arrive.expect_tx", 16), first, copy(16),
                           "" if first else here(wait(1, "%bar2")))],
     "", wait(1, "%bar2"))
twin("wait_that_skips_a_phase", "deadlock", "nothing orders it after phase 0", 2,
     lambda between: [setup(1), thread(0, arrive(), wait(0)), between, thread(0, arrive()),
                      thread(1, dawdle(1), here(wait(1)))], "", SYNC)
twin("peek_that_skips_a_phase", "deadlock", "meets phase 1 of @bars, but nothing orders it after phase 0", 2,
     lambda between: [setup(1), thread(0, arrive()), between, thread(1, dawdle(1), here(probe("%_", 1)))], "", SYNC)
twin("arrival_only_after_a_failed_peek", "deadlock", "phase 0 of @bars+8 has 0 of its 1 arrival", 2,
     lambda inside: [setup(1, 1), thread(1, unless(probe("%peeked", 0), wait(0), inside),
                                         "" if inside else arrive("%bar2")),
                     thread(0, dawdle(0), arrive(), here(wait(0, "%bar2")))], arrive("%bar2"), "")
twin("no_drop", "deadlock", "phase 1 of @bars has 32 of its 64 arrivals", 64,
     lambda op: [setup(64), from_(32, counted(op, 1)), below(32, arrive(), wait(0), arrive(), here(wait(1)))],
     "arrive", "arrive_drop")
twin("barrier_in_a_branch", "deadlock", "barrier 0 has 64 of its 128 threads; threads 64-127 returned", 128,
     lambda n: [below(n, here(SYNC))], 64, 128)
twin("barrier_short_of_a_lane", "deadlock", "has 63 of its 64 threads, and counts only whole warps", 128,
     lambda n: [when("ne", n, below(64, here(named(1, 64))))], 0, 64)
twin("barriers_with_two_ids", "deadlock", "barrier 1 has 32 of its 64 threads", 64,
     lambda n: [below(32, here(named(1, 64))), from_(32, named(n, 64))], 2, 1)
twin("barrier_for_too_many", "deadlock", "has 64 of its 96 threads, but the block has 64", 64,
     lambda n: [here(named(1, n))], 96, 64)
twin("election_in_a_branch", "deadlock", "also names threads 16-31", 32,
     lambda n: [below(n, here("%_ = nvvm.elect.sync -> i1")), SYNC], 16, 32)

# ---- barrier-overflow

twin("count_above_pending", "barrier-overflow", "makes 3 arrivals on @bars, but phase 0 has 2 pending", 1,
     lambda n: [setup(2), here(counted("arrive", n)), wait(0)], 3, 2)
twin("all_expect_bytes", "barrier-overflow", "makes 1 arrival on @bars, but phase 0 has 0 pending", 128,
     lambda n: [setup(1), below(n, here(counted("arrive.expect_tx", 512)), copy(512)), wait(0)], 128, 1)
twin("all_arrive", "barrier-overflow", "falls into phase 1 of @bars", 128,
     lambda n: [setup(n), here(arrive()), wait(0)], 1, 128)
twin("one_elected_in_each_warp", "barrier-overflow", "falls into phase 1 of @bars", 128,
     lambda n: [setup(n), elected(here(arrive())), wait(0)], 1, 4)
twin("arrives_twice", "barrier-overflow", "with no wait before it that has seen phase 0 complete", 1,
     lambda between: [setup(1), arrive(), between, here(arrive())], "", wait(0))
twin("arrives_twice_after_an_unordered_wait", "barrier-overflow", "falls into phase 1", 2,
     lambda between: [setup(1), thread(0, arrive(), dawdle(0)), thread(1, wait(0)), between,
                      thread(0, here(arrive()))], "", SYNC)
twin("copy_too_many", "barrier-overflow", "512 bytes that may fall into phase 0 or 1", 1,
     lambda n: [setup(1), counted("arrive.expect_tx", n), copy(512), here(copy(512, "%data2")), wait(0)], 512, 1024)
twin("expect_after_the_arrivals", "barrier-overflow", "may come after phase 0 of @bars is complete", 2,
     lambda between: [setup(1), thread(0, here(counted("expect_tx", 512)), copy(512)), between,
                      thread(1, dawdle(1), arrive())], "", SYNC)
twin("expect_after_a_copy_and_the_arrival", "barrier-overflow", "may come after phase 0", 1,
     lambda first: [init(1), copy(16), first, arrive(), "" if first else here(counted("expect_tx", 16)), wait(0)],
     "", counted("expect_tx", 16))
twin("more_warps_than_counted", "barrier-overflow", "arrives on barrier 1, with no wait before it", 128,
     lambda n: [here(named(1, n))], 64, 128)
twin("id_used_again", "barrier-overflow", "arrives on barrier 1, with no wait before it", 64,
     lambda between: [named(1, 64, "barrier.arrive"), *[WARP_SYNC] * 4, between, here(named(1, 64))], "", SYNC)

# ---- before init

twin("never_initialised", "uninitialized-read", "uses the barrier @bars+8 before its init", 32,
     lambda bar: [setup(32), here(arrive(bar))], "%bar2", "%bar")
twin("init_not_waited_for", "uninitialized-read", "may use the barrier @bars before its init", 32,
     lambda between: [thread(0, init(32)), between, here(arrive())], "", SYNC)
twin("init_by_a_later_thread", "uninitialized-read", "the barrier @bars before its init", 64,
     lambda between: [thread(63, init(1)), between, here(wait(1))], "", SYNC)
twin("used_after_inval", "uninitialized-read", "after its inval", 1,
     lambda between: [init(1), inval(), between, here(arrive())], "", init(1))

# ---- race

twin("read_without_a_barrier", "race", "reads bytes [0x0000, 0x0004) of @data", 64,
     lambda between: [store("%own"), between, here(load())], "", SYNC)
twin("write_after_reads", "race", "with the read at line", 64,
     lambda between: [load(), between, thread(63, here(store()))], "", SYNC)
twin("one_word_for_all", "race", "with the write at line", 2, lambda at: [here(store(at))], "%data", "%own")
twin("warp_sync_for_two_warps", "race", "of @data", 64,
     lambda between: [thread(0, store()), between, here(load())], WARP_SYNC, SYNC)
twin("write_after_the_arrival", "race", "of @data", 2,
     lambda first: [setup(1), thread(0, first, arrive(), "" if first else store()), thread(1, wait(0), here(load()))],
     "", store())
twin("arrival_for_other_warps", "race", "of @data", 128,
     lambda between: [setup(1), below(64, store("%own"), between, below(32, elected(arrive()))),
                      from_(64, wait(0), f"%last = llvm.getelementptr %data[63] : ({P}) -> {P}, i32",
                            here(load("%last")))], "", named(1, 64))
twin("read_during_a_copy", "race", "reads bytes", 1,
     lambda between: [setup(1), counted("arrive.expect_tx", 512), copy(512), between, here(load())], SYNC, wait(0))
twin("copy_over_a_read", "race", "with the read at line", 2,
     lambda between: [setup(1), thread(1, load()), between,
                      thread(0, counted("arrive.expect_tx", 512), here(copy(512)))], "", SYNC)
twin("test_whose_answer_is_ignored", "race", "of @data", 2,
     lambda test: [setup(1), thread(0, store(), arrive()),
                   thread(1, dawdle(1), test, here(load()))], probe("%_", 0), spin(0))
twin("peek_and_one_more_test", "race", "of @data", 2,
     lambda retry: [setup(1), thread(0, store(), arrive()),
                    thread(1, dawdle(1), unless(probe("%peeked", 0), retry), here(load()))], probe("%_", 0), spin(0))
twin("peek_at_another_barrier", "race", "of @data", 3,
     lambda bar: [setup(1, 1), thread(0, store(), arrive()), thread(2, dawdle(2), arrive("%bar2")),
                  thread(1, unless(probe("%peeked", 0, bar), wait(0)), here(load()))], "%bar2", "%bar")
twin("second_init_over_a_store", "race", "of @bars", 2,
     lambda n: [thread(0, store("%bar"), init(1)), from_(n, dawdle(1), here(init(1)))], 1, 2)
twin("relaxed_arrival", "race", "of @data", 2,
     lambda relaxed: [setup(1), thread(0, store(), f"nvvm.mbarrier.arrive %bar {{relaxed = {relaxed}}} : {P}"),
                      thread(1, wait(0), here(load()))], "true", "false")
twin("relaxed_test", "race", "of @data", 2,
     lambda relaxed: [setup(1), thread(0, store(), arrive()),
                      thread(1, spin(0).replace(f" : {P}", f" {{relaxed = {relaxed}}} : {P}"), here(load()))],
     "true", "false")
twin("arrive_only_learns_nothing", "race", "of @data", 64,
     lambda op: [below(32, thread(0, store()), named(1, 64)), from_(32, named(1, 64, op), here(load()))],
     "barrier.arrive", "barrier")
twin("inval_during_a_wait", "race", "ends the life of @bars", 2,
     lambda between: [setup(2), arrive(), wait(0), between, thread(1, here(inval()))], "", SYNC)
twin("inval_during_a_copy", "race", "ends the life of @bars", 1,
     lambda between: [setup(1), counted("arrive.expect_tx", 16), copy(16), between, here(inval())], "", wait(0))

# ---- barrier-misuse, and bad addresses

twin("nocomplete_completes", "barrier-misuse", "completes phase 0", 1,
     lambda n: [setup(2), here(counted("arrive.nocomplete", n))], 2, 1)
twin("drop_nocomplete_completes", "barrier-misuse", "completes phase 0", 1,
     lambda n: [setup(2), here(counted("arrive_drop.nocomplete", n)), arrive(), wait(0), arrive(), wait(1)], 2, 1)
twin("nocomplete_may_come_last", "barrier-misuse", "may be the op that completes phase 0", 2,
     lambda between: [setup(2), thread(0, here(counted("arrive.nocomplete", 1))), between,
                      thread(1, dawdle(1), arrive())], "", SYNC)
twin("token_from_before_the_init", "barrier-misuse", "no arrival on @bars gave since its init", 1,
     lambda token: [init(2), arrive(token="%old"), inval(), init(2), arrive(token="%new"), here(probe("%_", token))],
     "%old", "%new")
twin("no_arrivals", "barrier-misuse", "gives 0 arrivals; expected 1 to 1048575", 1, lambda n: [here(init(n))], 0, 1)
twin("vast_count", "barrier-misuse", "gives 1048576 arrivals", 1, lambda n: [here(init(n))], 1 << 20, (1 << 20) - 1)
twin("vast_bytes", "barrier-misuse", "with 1048576 bytes pending", 1,
     lambda n: [init(1), counted("expect_tx", 1048574), here(counted("expect_tx", n)),
                counted("complete_tx", 1048575)], 2, 1)
twin("init_of_a_live_barrier", "barrier-misuse", "again, with no inval", 1,
     lambda between: [init(2), arrive(), between, here(init(2))], "", inval())
twin("store_over_a_barrier", "barrier-misuse", "touches the bytes of the barrier @bars", 1,
     lambda between: [init(1), between, here(store("%bar"))], "", inval())
twin("old_token", "barrier-misuse", "has a token of phase 0", 1,
     lambda token: [init(1), arrive(token="%first"), wait(0), arrive(token="%second"), here(probe("%_", token))],
     "%first", "%second")
twin("token_of_another_barrier", "barrier-misuse", "no arrival on @bars+8 gave", 1,
     lambda bar: [setup(1, 1), arrive(token="%token"), here(probe("%_", "%token", bar))], "%bar2", "%bar")
twin("barrier_in_global_memory", "barrier-misuse", "needs shared memory, but %in is global", 1,
     lambda cast: [f"%at = llvm.addrspacecast {cast} to !llvm.ptr",
                   here("nvvm.mbarrier.init %at, %c1 : !llvm.ptr, i32")],
     "%in : !llvm.ptr<1>", f"%bar : {P}")
twin("seventeenth_barrier", "barrier-misuse", "names barrier 16", 32, lambda n: [here(named(n, 32))], 16, 15)
twin("count_of_part_of_a_warp", "barrier-misuse", "counts 48 threads", 48, lambda n: [here(named(1, n))], 48, 64)
twin("two_counts", "barrier-misuse", "another thread count", 64,
     lambda n: [below(32, named(1, 64)), from_(32, here(named(1, n)))], 96, 64)
twin("reduction_meets_a_plain_barrier", "barrier-misuse", "another reduction", 64,
     lambda op: [below(32, POPC), from_(32, here(op))], SYNC, POPC)
twin("outside_its_mask", "barrier-misuse", "is not in its own mask", 2,
     lambda mask: [here(f"%_ = nvvm.elect.sync %c{mask} -> i1")], 1, 3)
twin("past_the_array", "out-of-bounds", "touches 4 bytes at @data+4096, but @data has 4096", 1,
     lambda n: [f"%at = llvm.getelementptr %data[{n}] : ({P}) -> {P}, i32", here(load("%at"))], 1024, 1023)
twin("before_the_array", "out-of-bounds", "at @data-4", 1,
     lambda n: [f"%at = llvm.getelementptr %data[{n}] : ({P}) -> {P}, i32", here(store("%at"))], -1, 0)
twin("copy_past_the_array", "out-of-bounds", "touches 2064 bytes at @data+2048", 1,
     lambda n: [init(1), counted("expect_tx", n), here(copy(n, "%data2"))], 2064, 2048)
twin("odd_barrier", "misaligned", "a multiple of 8 bytes", 1,
     lambda n: [f"%at = llvm.getelementptr %bar[{n}] : ({P}) -> {P}, i32", here(init(1, "%at"))], 1, 2)
twin("odd_copy", "misaligned", "a multiple of 16 bytes", 1,
     lambda n: [init(1), counted("expect_tx", n), here(copy(n))], 24, 32)

# ---- Only with --strict

twin("election_as_a_fence", "race", "of @data", 64,
     lambda between: [setup(1), below(32, store("%own"), between, elected(arrive())),
                      from_(32, wait(0), f"%last = llvm.getelementptr %data[31] : ({P}) -> {P}, i32",
                            here(load("%last")))], "", WARP_SYNC, STRICT_TWINS)
twin("idle_waiters", "deadlock", "returns only if it runs before phase 0", 64,
     lambda n: [setup(1), below(n, here(wait(1))), thread(0, dawdle(0), arrive())],
     64, 1, STRICT_TWINS)
twin("init_by_all", "barrier-misuse", "again, with no inval", 32,
     lambda n: [below(n, here(init(32))), SYNC, arrive(), wait(0)], 32, 1, STRICT_TWINS)
twin("all_drop", "barrier-misuse", "with no arrival to expect", 2,
     lambda n: [setup(n), here(counted("arrive_drop", 1))], 2, 3, STRICT_TWINS)
twin("bytes_left_over", "barrier-misuse", "with 32 bytes expected and 16 completed", 1,
     lambda n: [init(1), here(counted("arrive.expect_tx", n)), copy(16)], 32, 16, STRICT_TWINS)
twin("warp_arrives_twice", "barrier-overflow", "for the second time in one phase", 32,
     lambda ops: ops, [named(1, 64, "barrier.arrive"), here(named(1, 64))], [named(1, 32)], STRICT_TWINS)
