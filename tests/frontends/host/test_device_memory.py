"""Device memory starts unwritten, ends where its allocation does, and is used in place."""

import json

import pytest

from support.cpp import PRELUDE
from support.shell import IS_SANITIZED

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library")

KERNELS = """#include <sys/resource.h>
#include <cstdio>
#include <string>
#include "acl/acl.h"
using Row = Vec<int, 1, 64>;
__global__ __vector__ void copy(__gm__ int* to, __gm__ int* from) { Row t; load(t, 0, from); store(to, t); }
__global__ __vector__ void increment(__gm__ int* x) { Row t; load(t, 0, x); TADDS(t, t, 1); store(x, t); }
__global__ __vector__ void copy_half(__gm__ int* to, __gm__ int* from) {
  Row t; load(t, 0, from); Vec<int, 1, 32> half; TASSIGN(half, 0); store(to, half);
}
__global__ __vector__ void load_both(__gm__ int* to, __gm__ int* from) {
  Row unused; load(unused, 0, from);
  Row used; load(used, 256, from); store(to, used);
}
__global__ __vector__ void through(__gm__ int* to, __gm__ int* scratch) {
  Row t; TASSIGN(t, 0); TEXPANDS(t, 7); store(scratch, t); load(t, 0, scratch); store(to, t);
}
__global__ __vector__ void scalar(__gm__ int* to, __gm__ int* from) {
  Row t; TASSIGN(t, 0); TEXPANDS(t, from[5]); store(to, t);
}
__global__ __vector__ void gather(__gm__ int* to, __gm__ int* from) {
  Row index, t; TASSIGN(index, 0); TASSIGN(t, 256); TEXPANDS(index, 40); pipe_barrier(PIPE_ALL);
  Matrix<int, 1, 64> table(from); MGATHER<Coalesce::Elem>(t, table, index); store(to, t);
}
__global__ __vector__ void times_zero(__gm__ float* x) {
  Vec<float, 1, 64> t; load(t, 0, x); TMULS(t, t, 0.f); store(x, t);
}
struct Table { __gm__ int* rows[2]; };
__global__ __vector__ void follow(__gm__ int* x, __gm__ Table* table) {
  Row t; load(t, 0, x); TADDS(t, t, 1); store(x, t); store(table->rows[1], t);
}
__global__ __vector__ void by_value(Table table) { Row t; load(t, 0, table.rows[0]); store(table.rows[1], t); }
#define GO <<<1, nullptr, nullptr>>>
int* fresh(size_t bytes = 256) { int* x; aclrtMalloc(&x, bytes, ACL_MEM_MALLOC_HUGE_FIRST); return x; }
int* filled(size_t set = 256, size_t bytes = 256) { int* x = fresh(bytes); aclrtMemset(x, set, 0, set); return x; }
void show(int* x, int i = 0) {
  int value; aclrtSynchronizeDevice(); aclrtMemcpy(&value, 4, x + i, 4, ACL_MEMCPY_DEVICE_TO_HOST);
  printf("%d ", value);
}
int main(int, char** argv) {
  const std::string name = argv[1];
  int *out = fresh(), *x;
"""
ERROR, WARNING, OVERRUN = ("uninitialized-read", "error"), ("uninitialized-read", "warning"), ("out-of-bounds", "error")
TABLE = "Table t{{x, out}}; int* table = fresh(); aclrtMemcpy(table, 16, &t, 16, ACL_MEMCPY_HOST_TO_DEVICE);"

# Each program, what it prints, and its findings.
PROGRAMS = {
    "unwritten": ("copy GO(out, fresh()); show(out);", "-1", [ERROR]),
    "times_zero": ("times_zero GO((float*)out);", "", [ERROR]),
    "half_written": ("copy GO(out, filled(128)); show(out); show(out, 63);", "0 -1", [WARNING]),
    "the_unwritten_half_is_dropped": ("copy_half GO(out, filled(128)); show(out);", "0", []),
    "only_the_load_that_matters": ("load_both GO(out, fresh());", "", [ERROR]),
    "written_by_an_earlier_launch": ("x = fresh(); copy GO(x, filled()); copy GO(out, x); show(out);", "0", []),
    "half_written_by_a_launch": ("x = fresh(); copy_half GO(x, filled()); copy GO(out, x);", "", [WARNING]),
    "written_by_the_same_launch": ("through GO(out, fresh()); show(out);", "7", []),
    "an_output_that_keeps_a_hole": ("x = filled(128); copy_half GO(x, x);", "", []),
    "a_scalar": ("scalar GO(out, filled(20));", "", [ERROR]),
    "a_written_scalar": ("scalar GO(out, filled(24));", "", []),
    "a_gather": ("gather GO(out, filled(160));", "", [ERROR]),
    "a_gather_of_written_bytes": ("gather GO(out, filled(164));", "", []),
    "a_copy_stays_unwritten": (
        "x = fresh(); aclrtMemcpy(x, 256, fresh(), 256, ACL_MEMCPY_DEVICE_TO_DEVICE); copy GO(out, x);", "", [ERROR]),
    "the_host_takes_unwritten_bytes": ("show(out);", "-1", [WARNING]),
    "into_the_padding": ("x = fresh(252); copy GO(x, filled()); show(x, 62);", "0", [OVERRUN]),
    "past_the_padding": ("copy GO(fresh(64), filled());", "", [OVERRUN]),
    "before_the_start": ("copy GO(fresh() - 8, filled());", "", [OVERRUN]),
    "pointers_in_a_struct": ("by_value GO(Table{{filled(), out}}); show(out);", "0", []),
    # The launch starts again when it meets the table's pointer, after it has written x.
    "pointers_in_memory": (f"x = filled(); {TABLE} follow GO(x, (Table*)table); show(x); show(out);", "1 1", []),
    # The launch runs again with other garbage, and must start from the same bytes each time.
    "an_update_runs_once": ("x = filled(128); increment GO(x); show(x);", "1", [WARNING]),
    "two_updates": ("x = filled(); increment GO(x); increment GO(x); show(x, 9);", "2", []),
    "a_vast_allocation": (
        "x = fresh(size_t{60} << 30) + (size_t{14} << 30); copy GO(x, filled()); increment GO(x); show(x);"
        ' rusage use; getrusage(RUSAGE_SELF, &use); printf("%d", use.ru_maxrss < 200000);', "1 1", []),
    "very_many_allocations": (
        "for (int i = 0; i < 100000; ++i) x = filled(); increment GO(x); show(x);", "1", []),
}  # fmt: skip


@pytest.fixture(scope="module")
def program(module_shell):
    cases = "".join(f'  if (name == "{name}") {{ {code} }}\n' for name, (code, _, _) in PROGRAMS.items())
    module_shell.run("c++", module_shell.save("main.cpp", PRELUDE + KERNELS + cases + "}\n"), status=0)
    return module_shell


def run(shell, name, options=""):
    done = shell.start("./a.out", name, env={"PTOSIM_OPTIONS": f"--json-file result.json {options}"})
    kernels = json.loads((shell / "result.json").read_text())["kernels"]
    return done.stdout.strip(), [each for kernel in kernels for each in kernel["findings"]]


@pytest.mark.parametrize("options", ["", "--schedule lazy"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gives_its_values_and_its_findings(program, name, options):
    printed, findings = run(program, name, f"--fill nan {options}")
    assert (printed, [(each["kind"], each["severity"]) for each in findings]) == PROGRAMS[name][1:]


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_findings_are_the_same_when_unwritten_bytes_are_zero(program, name):
    assert [(each["kind"], each["severity"]) for each in run(program, name)[1]] == PROGRAMS[name][2]


def test_the_finding_stands_at_the_load_whose_bytes_are_stored(program):
    (finding,) = run(program, "only_the_load_that_matters")[1]
    line = next(i for i, text in enumerate(KERNELS.splitlines(), 1) if "Row used" in text)
    assert f"TLOAD reads 256 bytes of from, which nothing has written, called from line {line}" in finding["message"]


@pytest.mark.parametrize("fill, value", [("", 0), ("zero", 0), ("nan", -1), ("1", 0x01010101), ("123", 0x7B7B7B7B)])
def test_the_fill_changes_the_values_and_hides_no_finding(program, fill, value):
    printed, findings = run(program, "unwritten", fill and f"--fill {fill}")
    assert (int(printed), [each["kind"] for each in findings]) == (value, ["uninitialized-read"])
