"""These tests run kernels on a miniature library of our own, which --pto-isa takes in place of pto-isa."""

import json
import os
import re

import numpy as np
import pytest

from support.cpp import COMPILERS, run_cpp
from support.shell import EXAMPLES, IS_SANITIZED

HOST_PROGRAM = pytest.mark.skipif(IS_SANITIZED, reason="a plain program cannot load a sanitized library")
OPS = "lib/include/pto/npu/ops.hpp"
PRELUDE = """#include <pto/pto-inst.hpp>
using namespace pto;
using Rows = Tile<TileType::Vec, float, 4, 64>;
using Matrix = GlobalTensor<float, 64>;
#define START Rows a, b; TASSIGN(a, 0); TASSIGN(b, 0x1000); TLOAD(a, Matrix{data}); pipe_barrier(PIPE_ALL)
#define FINISH pipe_barrier(PIPE_ALL); TSTORE(Matrix{data}, b); pipe_barrier(PIPE_ALL)
#line 0
"""
RAMP = np.arange(256, dtype=np.float32)
DOUBLE = ["START;", "TADD(b, a, a);", "FINISH;"]


@pytest.fixture(autouse=True)
def library(shell):
    shell.copy(EXAMPLES / "miniature-pto-isa", "lib")


def source_of(lines):
    """The first of the lines is line 1."""
    return "__global__ AICORE void k(__gm__ float* data) {\n" + "\n".join(lines) + "\n}\n"


def run(shell, *lines, options=(), folder="lib", command="run"):
    return run_cpp(shell, source_of(lines), "--pto-isa", folder, *options, prelude=PRELUDE, command=command, data=RAMP)


def edit(shell, old, new, path=OPS):
    text = (shell / path).read_text()
    assert old in text
    shell.save(path, text.replace(old, new))


def library_notes(shell, finding):
    """Returns the text of each of the library's lines that a note stands at."""
    places = [note["location"] for note in finding["notes"] if note["location"]["file"].endswith(OPS)]
    return [(shell / OPS).read_text().splitlines()[place["line"] - 1] for place in places]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("folder", ["lib", "lib/include"])
def test_the_library_decides_what_an_op_does(shell, monkeypatch, compiler, folder):
    monkeypatch.setenv("PTOSIM_CXX", compiler)
    result = run(shell, *DOUBLE, folder=folder)
    assert result.findings == [] and np.array_equal(result["data"], 2 * RAMP)
    assert result.report["library"] == {"kind": "folder", "folder": str((shell / "lib/include").resolve())}
    edit(shell, "vadd(dst.data(), left", "vmul(dst.data(), left")
    assert np.array_equal(run(shell, *DOUBLE, folder=folder)["data"], RAMP**2)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_headers_are_compiled_once_for_all_kernels(shell, compiler):
    logger = shell.save_script("cxx", f'#!/bin/sh\necho "$@" >> {shell / "log"}\nexec {compiler} "$@"\n')
    for name, lines in ("one.cpp", DOUBLE), ("two.cpp", DOUBLE[:1]):
        shell.save(name, PRELUDE + source_of(lines))
        shell.run(f"check {name} --pto-isa lib", status=0, env={"PTOSIM_CXX": str(logger)})
    commands = (shell / "log").read_text().splitlines()
    assert sum("c++-header" in each for each in commands) == 1 and sum("-shared" in each for each in commands) == 2


def test_a_race_stands_at_the_users_lines_and_names_the_tile_ops(shell):
    result = run(shell, "START;", "TADD(b, a, a);", "TSTORE(Matrix{data}, b);")
    [finding] = result.report["findings"]
    assert result.findings == [("race", [3, 2])] and "TSTORE on PIPE_MTE3 and TADD on PIPE_V" in result.message
    assert "inside TADD, that is this vadd" in [note["message"] for note in finding["notes"]]
    assert [re.match(r" *(\w+)", line)[1] for line in library_notes(shell, finding)] == ["copy_ubuf_to_gm", "vadd"]


def test_two_trips_of_one_op_race_although_its_own_steps_do_not(shell):
    edit(shell, "  if (dst.columns < 64) set_vector_mask(-1", "  vabs(dst.data(), dst.data(), 1, 1, 1, 8, 8);\n"
         "  if (dst.columns < 64) set_vector_mask(-1")
    assert run(shell, *DOUBLE).findings == []
    assert run(shell, *DOUBLE, options=["--strict"]).findings == [("race", [2, 2])]
    assert run(shell, "START;", "for (int i = 0; i < 2; ++i) TADD(b, a, a);").status == 1


@pytest.mark.parametrize("rows, findings", [(8, [("race", [3, 2])]), (32, [])])
def test_an_op_on_long_tiles_needs_no_barrier_however_the_library_splits_it(shell, rows, findings):
    edit(shell, "vadd(dst.data(), left.data(), right.data(), AnyTile::Rows,", "for (int i = 0; i < AnyTile::Rows; ++i) "
         "vadd(dst.data() + 64 * i, left.data() + 64 * i, right.data() + 64 * i, 1,")
    start = f"Tile<TileType::Vec, float, {rows}, 64> a; TASSIGN(a, 0); vector_dup(a.data(), 1, {rows}, 1, 1, 8, 8);"
    assert run(shell, start + "pipe_barrier(PIPE_V);", "TADD(a, a, a);", "TADD(a, a, a);").findings == findings


def test_a_stride_of_the_library_that_its_field_cuts(shell):
    result = run(shell, "Rows a; TASSIGN(a, 0);", "TLOAD(a, GlobalTensor<float, (1 << 19) + 64>{data});")
    assert result.findings == [("field-overflow", [2])] and "TLOAD: srcGap is 65536" in result.message


@pytest.mark.parametrize(
    "change, severity",
    [(("", ""), "error"), (("TADD(sums, sums, bias);", ""), "warning"), (("SCRATCH_ROWS 2", "SCRATCH_ROWS 8"), None)],
)
def test_an_overrun_is_an_error_once_another_tile_is_read_there(shell, change, severity):
    shell.save("k.cpp", (shell / "lib/small_scratch.cpp").read_text().replace(*change))
    findings = shell.ptosim("check k.cpp --pto-isa lib", status=int(severity == "error"))["findings"]
    assert [(each["kind"], each["severity"]) for each in findings] == [("tile-overrun", severity)] * bool(severity)
    assert all("1536 bytes past the end of scratch" in each["message"] for each in findings)


@pytest.mark.parametrize("setter", ["set_vector_mask(0, 0xFF);", "set_mask_count(); set_vector_mask(0, 8);"])
def test_a_mask_leaks_into_an_op_that_does_not_set_it(shell, setter):
    undo = "set_mask_norm(); set_vector_mask(-1, -1);"
    result = run(shell, "START;", setter, "TADD(b, a, a);", undo)
    assert result.findings == [("mode-leak", [3, 2])] and result.status == 1


def test_a_leaked_counter_mode_is_named_where_it_makes_an_instruction_leave_ub(shell):
    result = run(shell, "START;", "set_mask_count();", "TADD(b, a, a); set_mask_norm();")
    assert result.findings == [("out-of-bounds", [3]), ("mode-leak", [3, 2])]


@pytest.mark.parametrize(
    "call, repeats, options, severities",
    [
        ("TADD(b, a, a);", 1, [], []),
        ("TADD(b, a, a);", 1, ["--strict"], ["warning"]),
        ("TADD(b, a, a);", 3, [], ["warning"]),
        ("TADD(a, a, a);", 1, [], ["warning"]),
        ("TADD(a, a, a);", 3, [], ["error"]),
    ],
)
def test_an_overlap_in_an_op_weighs_less_if_near_or_the_librarys_own(shell, call, repeats, options, severities):
    """Each repeat of the added instruction reads the first row of dst, which the first one overwrites."""
    step = f"  pipe_barrier(PIPE_V); vabs(dst.data(), dst.data(), {repeats + 1}, 1, 1, 8, 0);\n"
    edit(shell, "  if (dst.columns < 64) set_vector_mask(-1", step + "  if (dst.columns < 64) set_vector_mask(-1")
    findings = run(shell, "START;", call, options=options).report["findings"]
    assert [(each["kind"], each["severity"]) for each in findings] == [("operand-overlap", each) for each in severities]


def test_a_mask_does_not_leak_into_an_op_that_sets_its_own(shell):
    assert run(shell, "START; a.columns = b.columns = 9; set_vector_mask(0, 1);", "TADD(b, a, a);").findings == []


def test_a_mode_that_one_op_leaves_leaks_into_the_next(shell):
    edit(shell, "  if (dst.columns < 64) set_vector_mask(-1, -1);", "  set_atomic_f32();")
    assert run(shell, *DOUBLE).findings == [("mode-leak", [2]), ("mode-leak", [3, 2])]


def test_a_failed_assertion_is_a_warning_and_the_op_still_runs(shell):
    result = run(shell, "START; a.columns = 9;", *DOUBLE[1:])
    assert result.findings == [("library-assertion", [2])] and "the tiles must have one valid shape" in result.message
    assert "PTO_ASSERT" in library_notes(shell, result.report["findings"][0])[0]
    assert np.array_equal(result["data"], 2 * RAMP)


@pytest.mark.parametrize("condition", ["no_such_name > 0", "dst.no_such_member()"])
def test_an_assertion_that_does_not_compile_is_left_out_and_the_others_stay(shell, condition):
    edit(shell, "  constexpr int kStride", f'  PTO_ASSERT({condition}, "stale");\n  constexpr int kStride')
    assert run(shell, "START; a.columns = 9;", *DOUBLE[1:]).findings == [("library-assertion", [2])]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "line, words",
    [("Tile<TileType::Vec, int, 4, 64> c; TADD(c, c, c);", "TADD takes floats"), ("TROWSUM(b, a);", "TROWSUM")],
)
def test_what_the_library_refuses_is_an_error_at_the_users_line(shell, monkeypatch, compiler, line, words):
    monkeypatch.setenv("PTOSIM_CXX", compiler)
    result = run(shell, "START;", line, command="verify")
    assert result.status == 2 and result.findings == [("invalid-ir", [2])] and words in result.message
    assert result.report["findings"][0]["locations"][0]["file"] == "k.cpp"


def test_an_unknown_form_in_the_library_matters_only_to_the_op_that_has_it(shell):
    edit(shell, "  pipe_barrier(PIPE_V);", "  set_mask_norm(1, 2);")
    assert run(shell, *DOUBLE).findings == []
    result = run(shell, "START; Tile<TileType::Vec, float, 1, 128> c;", "TROWSUM(b, c, a);")
    assert result.findings == [("invalid-ir", [2])] and "set_mask_norm only with 0 arguments" in result.message


@pytest.mark.parametrize("blocks, kinds", [(2, []), (1, ["deadlock"])])
def test_a_wait_of_the_library_ends_with_another_cores_signal_or_is_a_deadlock(shell, blocks, kinds):
    wait = "int polls = 0; while (dcci(word, 0), *(volatile __gm__ int*)word == 0) ++polls;"
    edit(shell, "}  // namespace pto", f"PTO_INST void TWAIT(__gm__ int* word) {{ {wait} }}\n}}")
    notify = "set_st_atomic_cfg(ATOMIC_S32, ATOMIC_SUM); st_atomic<int>(1, word);"
    body = f"if (get_block_idx() == 0) TWAIT(word); else {{ {notify} }}"
    shell.save("k.cpp", PRELUDE + f"__global__ AICORE void k(__gm__ int* word) {{ {body} }}")
    report = shell.ptosim(f"run k.cpp --pto-isa lib --block-dim {blocks}", status=len(kinds))
    assert [finding["kind"] for finding in report["findings"]] == kinds


def test_a_trace_names_each_instruction_and_its_op(shell):
    run(shell, *DOUBLE, options=["--trace", "t.json"])
    names = {event.get("name") for event in json.loads((shell / "t.json").read_text())["traceEvents"]}
    assert {"vadd in TADD", "copy_gm_to_ubuf in TLOAD", "pipe_barrier"} <= names


def test_only_the_kernels_own_barriers_can_be_redundant(shell):
    edit(shell, "  constexpr int kStride", "  pipe_barrier(PIPE_V);\n  constexpr int kStride")
    result = run(shell, *DOUBLE[:2], "pipe_barrier(PIPE_V);", "FINISH;", options=["--redundant"], command="check")
    assert result.findings == [("redundant-sync", [3])]


def test_a_golden_folder_remembers_its_library(shell):
    shell.save("k.cpp", PRELUDE + source_of(DOUBLE))
    shell.run("golden k.cpp --pto-isa lib --out g", status=0)
    assert shell.case()["pto_isa"] == "../lib"
    shell.run("run g/case.json", status=0)
    edit(shell, "vadd(dst.data(), left", "vmul(dst.data(), left")
    assert shell.ptosim("run g/case.json", status=1)["status"] == "mismatch"


@HOST_PROGRAM
def test_a_host_program_is_built_on_the_library(shell):
    main = """#include <acl/acl.h>
int main() {
  float values[256] = {3};
  void* data;
  aclrtMalloc(&data, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(data, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
  k<<<1, nullptr, nullptr>>>((float*)data);
  aclrtMemcpy(values, sizeof values, data, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
  printf("%g", values[0]);
}"""
    shell.save("k.cpp", PRELUDE + source_of(DOUBLE) + main)
    shell.run("c++ --pto-isa lib -std=c++17 k.cpp -o program", status=0)
    assert shell.start("./program").stdout == "6"


@HOST_PROGRAM
def test_a_kernel_of_the_library_can_be_launched(shell):
    kernel = "__global__ AICORE void mark(__gm__ int* word) { *word = 7; }\n"
    shell.save("lib/include/pto/npu/kernels.hpp", "#include <pto/pto-inst.hpp>\n" + kernel)
    shell.save("k.cpp", """#include <acl/acl.h>
#include <pto/npu/kernels.hpp>
int main() {
  int value = 0;
  void* word;
  aclrtMalloc(&word, sizeof value, ACL_MEM_MALLOC_HUGE_FIRST);
  mark<<<1, nullptr, nullptr>>>((int*)word);
  aclrtMemcpy(&value, sizeof value, word, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST);
  printf("%d", value);
}""")
    shell.run("c++ --pto-isa lib k.cpp -o program", status=0)
    assert shell.start("./program").stdout == "7"


def test_the_cache_keeps_only_the_latest_precompiled_headers(shell):
    shell.save("k.cpp", PRELUDE + source_of(DOUBLE))
    old = [shell.save(f"cache/header-{number:036}-{os.geteuid()}", "") for number in range(30)]
    others = [shell.save(name, "") for name in ("cache/header-notes.txt", f"cache/{0:036}-{os.geteuid()}")]
    for age, name in enumerate(old + others):
        os.utime(shell / name, (1000 - age, 1000 - age))
    shell.run("check k.cpp --pto-isa lib", status=0, env={"PTOSIM_CACHE": str(shell / "cache")})
    assert [name for name in old + others if (shell / name).exists()] == old[:17] + others


def test_a_library_that_was_saved_on_windows_in_a_folder_with_an_odd_name(shell):
    for path in (shell / "lib").rglob("*.h*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    (shell / "lib").rename(shell / "库 lib")
    result = run(shell, "START;", "TADD(b, a, a);", "TSTORE(Matrix{data}, b);", folder="库 lib")
    assert result.findings == [("race", [3, 2])] and "TADD on PIPE_V" in result.message


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--pto-isa missing", "there is no folder missing"),
        ("--pto-isa lib/include/pto", "is no copy of pto-isa"),
    ],
)
def test_a_wrong_folder_or_architecture_is_refused(shell, options, cause):
    shell.save("k.cpp", PRELUDE + source_of(DOUBLE))
    assert cause in shell.text(f"check k.cpp {options}", status=2)


def test_the_built_in_model_names_its_commit_and_hints_at_another_version(shell):
    report = shell.ptosim(f"check {EXAMPLES}/double_buffer.cpp -I lib/include")
    assert report["library"] == {"kind": "built-in", "commit": "3186c381"}
    assert any("give --pto-isa lib/include" in note for note in report["notes"])


def test_only_a_different_version_beside_the_given_one_earns_a_hint(shell):
    shell.copy(shell / "lib", "copy")

    def hints():
        return [note for note in run(shell, *DOUBLE, options=["-Icopy/include"]).report["notes"] if "version" in note]

    assert hints() == []
    edit(shell, "vadd(", "vsub(", OPS.replace("lib", "copy"))
    assert len(hints()) == 1
