"""Launches, copies and frees are checked against each other by the bytes that they touch."""

import json
import re

import pytest

from support.cpp import PRELUDE
from support.shell import IS_SANITIZED

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library")

KERNELS = """#include <cstdio>
#include <string>
#include "acl/acl.h"
using Strided = GlobalTensor<float, Shape<1, 1, 1, 4, 8>, Stride<64, 64, 64, 16, 1>>;
__global__ __vector__ void put(__gm__ float* to) { Vec<float, 1, 64> t; TASSIGN(t, 0); TEXPANDS(t, 1.f); store(to, t); }
__global__ __vector__ void get(__gm__ float* from) { Vec<float, 1, 64> t; load(t, 0, from); }
template <AtomicType Mode> __global__ __vector__ void stripes(__gm__ float* to) {
  Vec<float, 4, 8> t; TASSIGN(t, 0); TEXPANDS(t, 1.f); pipe_barrier(PIPE_ALL);
  Strided view(to); TSTORE<decltype(t), Strided, Mode>(view, t);
}
#define ON(stream) <<<1, nullptr, stream>>>
constexpr auto kPlain = AtomicType::AtomicNone, kAdd = AtomicType::AtomicAdd;
constexpr auto kUp = ACL_MEMCPY_HOST_TO_DEVICE, kDown = ACL_MEMCPY_DEVICE_TO_HOST;
int main(int, char** argv) {
  aclrtStream a, b, c; aclrtCreateStream(&a); aclrtCreateStream(&b); aclrtCreateStream(&c);
  aclrtEvent event; aclrtCreateEvent(&event);
  aclrtStreamStatus stream_status; aclrtEventRecordedStatus event_status;
  float *x, *pinned, host[128] = {};
  aclrtMalloc(&x, 512, ACL_MEM_MALLOC_HUGE_FIRST); aclrtMemset(x, 512, 0, 512); aclrtMallocHost(&pinned, 512);
  volatile float* seen = pinned;
  const std::string name = argv[1];
"""
SYNC_A = "aclrtSynchronizeStream(a);"
RECORD_A = "aclrtRecordEvent(event, a);"
DOWN = "aclrtMemcpyAsync(pinned, 512, x, 512, kDown, a);"
UP = "aclrtMemcpyAsync(x, 512, pinned, 512, kUp, a);"

# Each program, and the start of its one finding if it has any.
PROGRAMS = {
    "two_writes": ("put ON(a)(x); put ON(b)(x);", "write-after-write race on bytes [0x0000, 0x0100) of to"),
    "read_of_a_write": ("put ON(a)(x); get ON(b)(x + 32);", "read-after-write race on bytes [0x0080, 0x0100)"),
    "write_of_a_read": ("get ON(a)(x); put ON(b)(x);", "write-after-read race"),
    "the_default_stream_waits_for_no_other": ("put ON(a)(x); put ON(nullptr)(x);", "write-after-write race"),
    "one_stream": ("put ON(a)(x); put ON(a)(x); get ON(a)(x);", None),
    "two_reads": ("get ON(a)(x); get ON(b)(x);", None),
    "two_halves": ("put ON(a)(x); put ON(b)(x + 64);", None),
    "stripes_between_stripes": ("stripes<kPlain> ON(a)(x); stripes<kPlain> ON(b)(x + 8);", None),
    "stripes_on_stripes": ("stripes<kPlain> ON(a)(x); stripes<kPlain> ON(b)(x + 16);", "write-after-write race"),
    "two_adds": ("stripes<kAdd> ON(a)(x); stripes<kAdd> ON(b)(x);", None),
    "an_add_and_a_read": ("stripes<kAdd> ON(a)(x); get ON(b)(x);", "read-after-write race"),
    "the_host_waits": (f"put ON(a)(x); {SYNC_A} put ON(b)(x);", None),
    "the_host_waits_for_another": ("put ON(a)(x); aclrtSynchronizeStream(c); put ON(b)(x);", "write-after-write race"),
    "a_query_tells": ("put ON(a)(x); aclrtStreamQuery(a, &stream_status); put ON(b)(x);", None),
    "a_destroyed_stream": ("put ON(a)(x); aclrtDestroyStream(a); aclrtCreateStream(&a); put ON(b)(x);", None),
    "a_stream_in_a_used_lane": (
        "put ON(a)(x); aclrtDestroyStream(a); aclrtCreateStream(&a); put ON(a)(x); put ON(b)(x);",
        "write-after-write race",
    ),
    "an_event": (f"put ON(a)(x); {RECORD_A} aclrtStreamWaitEvent(b, event); put ON(b)(x);", None),
    "an_early_event": (
        f"{RECORD_A} put ON(a)(x); aclrtStreamWaitEvent(b, event); put ON(b)(x);",
        "write-after-write race",
    ),
    "a_chain_of_events": (
        f"put ON(a)(x); {RECORD_A} aclrtStreamWaitEvent(c, event); aclrtRecordEvent(event, c);"
        " aclrtStreamWaitEvent(b, event); put ON(b)(x);",
        None,
    ),
    "the_host_waits_for_an_event": (f"put ON(a)(x); {RECORD_A} aclrtSynchronizeEvent(event); aclrtFree(x);", None),
    "a_queried_event": (f"put ON(a)(x); {RECORD_A} aclrtQueryEventStatus(event, &event_status); aclrtFree(x);", None),
    "a_copy_with_no_wait": ("put ON(a)(x); aclrtMemcpy(host, 512, x, 512, kDown);", "read-after-write race"),
    "a_copy_of_other_bytes": ("put ON(a)(x); aclrtMemcpy(host, 256, x + 64, 256, kDown);", None),
    "a_fill_with_no_wait": ("get ON(a)(x); aclrtMemset(x, 512, 0, 512);", "write-after-read race"),
    "a_fill_on_another_stream": ("aclrtMemsetAsync(x, 512, 0, 512, a); get ON(b)(x);", "read-after-write race"),
    "a_copy_on_another_stream": (f"{UP} get ON(b)(x);", "read-after-write race"),
    "a_copy_of_pageable_memory_waits": ("put ON(a)(x); aclrtMemcpyAsync(host, 8, x, 8, kDown, a); aclrtFree(x);", None),
    "a_free_in_flight": ("get ON(a)(x); aclrtFree(x);", "free-while-in-use race"),
    "a_free_that_waits": ("get ON(a)(x); aclrtFreeWithDevSync(x);", None),
    "a_free_of_a_copys_target": (f"{DOWN} aclrtFreeHost(pinned);", "free-while-in-use race"),
    "a_read_with_no_wait": (f"{DOWN} host[0] = seen[3]; {SYNC_A}", "the host uses byte 12 of pinned memory"),
    "a_read_and_no_wait_at_all": (f"{DOWN} host[0] = seen[3];", "the host uses byte 12 of pinned memory"),
    "a_read_after_the_wait": (f"{DOWN} {SYNC_A} host[0] = seen[3];", None),
    "a_source_is_changed": (f"{UP} seen[0] = 1; {SYNC_A}", "the host writes byte 0 of pinned memory"),
    "a_source_is_read": (f"{UP} host[0] = seen[0]; {SYNC_A} seen[0] = 1;", None),
    "the_other_half_of_a_buffer": ("aclrtMemcpyAsync(pinned, 256, x, 256, kDown, a); seen[64] = 1;", None),
    "a_copy_after_a_copy": (f"{DOWN} {UP} {DOWN} {SYNC_A} host[0] = seen[3];", None),
    "a_destroyed_stream_is_used": ("aclrtDestroyStream(a); put ON(a)(x);", "put: 0x"),
    "a_wait_needs_its_flag": (
        "aclrtCreateEventWithFlag(&event, ACL_EVENT_TIME_LINE); aclrtStreamWaitEvent(b, event);",
        "aclrtStreamWaitEvent: the event was created without ACL_EVENT_SYNC",
    ),
}
FIRST_LINE = KERNELS.count("\n") + 1


@pytest.fixture(scope="module")
def program(module_shell):
    cases = "".join(f'  if (name == "{name}") {{ {code} }}\n' for name, (code, _) in PROGRAMS.items())
    module_shell.run("c++ -O1", module_shell.save("main.cpp", PRELUDE + KERNELS + cases + "}\n"), status=0)
    return module_shell


def findings_of(shell, name):
    done = shell.start("./a.out", name, env={"PTOSIM_OPTIONS": "--json-file result.json"})
    kernels = json.loads((shell / "result.json").read_text())["kernels"]
    findings = [each for kernel in kernels for each in kernel["findings"]]
    assert done.returncode == (1 if findings else 0), done.stderr
    return findings


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_has_a_finding_only_if_it_lacks_a_wait(program, name):
    start = PROGRAMS[name][1]
    findings = findings_of(program, name)
    assert [each["message"][: len(start or "")] for each in findings] == ([start] if start else [])
    own_line = FIRST_LINE + list(PROGRAMS).index(name)
    for each in findings:
        assert own_line in [at["line"] for at in each["locations"] if at["file"] == "main.cpp"]


def test_a_race_between_launches_has_both_ops_and_both_launches(program):
    (race,) = findings_of(program, "read_of_a_write")
    source = (program / "main.cpp").read_text().splitlines()
    ops, launches = race["locations"][:2], race["locations"][2:]
    assert [re.findall("TLOAD|TSTORE", source[at["line"] - 1]) for at in ops] == [["TLOAD"], ["TSTORE"]]
    assert [at["line"] for at in launches] == [FIRST_LINE + 1] * 2 and launches[0]["column"] > launches[1]["column"]
    assert "TLOAD in the launch of get on stream 2 and TSTORE in the launch of put on stream 1" in race["message"]


def test_a_real_crash_is_still_a_crash_while_a_copy_is_pending(shell):
    source = """#include "acl/acl.h"
    int main() {
      void *x, *pinned;
      aclrtMalloc(&x, 8, ACL_MEM_MALLOC_HUGE_FIRST); aclrtMallocHost(&pinned, 8);
      aclrtMemcpyAsync(x, 8, pinned, 8, ACL_MEMCPY_HOST_TO_DEVICE, nullptr);
      return *static_cast<volatile int*>(x);
    }"""
    shell.run("c++", shell.save("main.cpp", source), status=0)
    assert shell.start("./a.out").returncode == -11


def test_launches_take_turns_and_events_see_their_own_stream(shell):
    source = """#include <cstdio>
    #include "acl/acl.h"
    __global__ __vector__ void work(int trips) { for (int i = 0; i < trips; ++i) pipe_barrier(PIPE_ALL); }
    int main() {
      aclrtStream a, b; aclrtCreateStream(&a); aclrtCreateStream(&b);
      aclrtEvent start, end_of_a, end_of_b;
      aclrtCreateEvent(&start); aclrtCreateEvent(&end_of_a); aclrtCreateEvent(&end_of_b);
      aclrtRecordEvent(start, a);
      work<<<1, nullptr, a>>>(100); work<<<1, nullptr, b>>>(100);
      aclrtRecordEvent(end_of_a, a); aclrtRecordEvent(end_of_b, b);
      float one, two;
      aclrtEventElapsedTime(&one, start, end_of_a); aclrtEventElapsedTime(&two, start, end_of_b);
      printf("%.9g %.9g", one, two);
    }"""
    shell.run("c++", shell.save("main.cpp", source), status=0)
    one, two = map(float, shell.start("./a.out").stdout.split())
    alone = shell.ptosim("run main.cpp --arg trips=100")["time_us"] / 1000
    assert (one, two) == (pytest.approx(alone), pytest.approx(2 * alone))
