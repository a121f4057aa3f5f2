"""These tests give the checkers kernels with machine instructions, each with one fault or its repair."""

import numpy as np
import pytest

from support.cpp import run_cpp

PRELUDE = """#include <pto/pto-inst.hpp>
using namespace pto;
#define UB(address) ((__ubuf__ float*)(address))
#define FILL(address, repeats) vector_dup(UB(address), 1.f, repeats, 1, 1, 8, 8); pipe_barrier(PIPE_ALL)
using Rows = Tile<TileType::Vec, float, 4, 64>;
using Matrix = GlobalTensor<float, Shape<1, 1, 1, 4, 64>, Stride<256, 256, 256, 64, 1>>;
#line 0
"""
ONES = np.ones(256, np.float32)


def run(shell, *lines, options=()):
    """The first of the lines is line 1."""
    source = "__global__ AICORE void k(__gm__ float* out) {\n" + "\n".join(lines) + "\n}\n"
    return run_cpp(shell, source, *options, prelude=PRELUDE, out=ONES)


def severities(result):
    return [finding["severity"] for finding in result.report["findings"]]


def test_an_argument_is_cut_to_its_field_as_on_a_board(shell):
    result = run(shell, "FILL(0, 4);", "vector_dup(UB(0), 2.f, 258, 1, 1, 8, 8); pipe_barrier(PIPE_ALL);",
                 "copy_ubuf_to_gm(out, UB(0), 0, 1, 32, 0, 0);")
    assert result.findings == [("field-overflow", [2])]
    assert "repeat is 258, but its field has 8 bits, so the hardware gets 2" in result.message
    assert np.array_equal(np.fromfile(shell / "out/v1.bin", np.float32), np.repeat([2, 1], 128))


def test_a_stride_that_nothing_uses_may_be_too_wide(shell):
    assert run(shell, "FILL(0, 1);", "vadd(UB(256), UB(0), UB(0), 1, 1, 1, 1, 999, 999, 999);").findings == []


@pytest.mark.parametrize(
    "line, kind, words",
    [
        ("vabs(UB(0x4010), UB(0), 1, 1, 1, 8, 8);", "misaligned", "dst is at 0x4010 in UB"),
        ("vabs(UB(256), UB(0), 8, 1, 1, 8, 8);", "operand-overlap", "repeat 1 reads bytes of src that repeat 0 writes"),
        ("vabs(UB(32), UB(0), 1, 1, 1, 8, 8);", "operand-overlap", "in part within repeat 0"),
        ("vabs(UB(0x2FF00), UB(0), 2, 1, 1, 8, 8);", "out-of-bounds", "[196352, 196864) of UB, which has 196608"),
        ("copy_gm_to_ubuf(UB(0), out, 0, 2, 16, 1, 0);", "out-of-bounds", "leave the buffer"),
        ("vabs(UB(0), UB(0x8000), 1, 1, 1, 8, 8);", "uninitialized-read", "which nothing has written"),
        ("load_cbuf_to_ca((__ca__ half*)0, (__cbuf__ half*)0, 0, 1, 1, 0, false);", "wrong-core", "has no L0A"),
    ],
)
def test_a_fault_is_one_finding_at_its_line(shell, line, kind, words):
    result = run(shell, "FILL(0, 8);", line, options=("--kind", "vector"))
    assert result.findings == [(kind, [2])] and words in result.message and result.status == 1


@pytest.mark.parametrize(
    "line",
    [
        "vabs(UB(0), UB(0), 8, 1, 1, 8, 8);",
        "vabs(UB(0), UB(256), 7, 1, 1, 8, 8);",
        "vadd(UB(0), UB(256), UB(0), 7, 1, 1, 1, 0, 8, 0);",
    ],
)
def test_the_overlaps_that_the_vendor_allows_are_silent(shell, line):
    assert run(shell, "FILL(0, 8);", line).findings == []


def test_what_a_skipped_instruction_would_write_counts_as_written(shell):
    result = run(shell, "vabs(UB(0), UB(0x2FF00), 4, 1, 1, 8, 8); pipe_barrier(PIPE_ALL);",
                 "copy_ubuf_to_gm(out, UB(0), 0, 1, 32, 0, 0);")
    assert result.findings == [("out-of-bounds", [1])]


@pytest.mark.parametrize("mask, findings", [("0x0F", []), ("0x18", [("race", [3, 1])])])
def test_a_race_is_judged_by_the_lanes_of_the_mask(shell, mask, findings):
    result = run(shell, "set_vector_mask(0, 0xF0); vector_dup(UB(0), 1.f, 4, 1, 1, 8, 8);",
                 f"set_vector_mask(0, {mask});", "vector_dup(UB(0), 2.f, 4, 1, 1, 8, 8); set_vector_mask(-1, -1);")
    assert result.findings == findings


def test_an_instruction_races_with_a_tile_op(shell):
    load = "Rows a; TASSIGN(a, 0); Matrix m(out); TLOAD(a, m);"
    result = run(shell, load, "vabs(a.data(), a.data(), 4, 1, 1, 8, 8);")
    assert result.findings == [("race", [2, 1])] and "vabs on PIPE_V and TLOAD on PIPE_MTE2" in result.message


@pytest.mark.parametrize("offset, findings", [(0, []), (0x8000, [("uninitialized-read", [2])])])
def test_a_gather_is_judged_by_the_bytes_that_it_picks(shell, offset, findings):
    result = run(shell, f"FILL(0, 1); vector_dup((__ubuf__ uint32_t*)256, {offset}, 1, 1, 1, 8, 8); FILL(512, 1);",
                 "vgather((__ubuf__ uint32_t*)512, (__ubuf__ uint32_t*)256, 0, 8, 1);")
    assert result.findings == findings


@pytest.mark.parametrize(
    "line, words",
    [
        ("set_vector_mask(0, 0xFF);", "set_vector_mask(-1, -1)"),
        ("set_mask_count(); set_vector_mask(0, 9);", "set_mask_norm()"),
        ("set_ctrl(sbitset1(get_ctrl(), 56));", "set_mask_norm()"),
        ("set_atomic_f32();", "set_atomic_none()"),
    ],
)
def test_a_mode_that_outlasts_the_kernel_is_a_warning_at_its_setter(shell, line, words):
    result = run(shell, "FILL(0, 1);", line)
    assert result.findings == [("mode-leak", [2])] and severities(result) == ["warning"]
    assert words in result.report["findings"][0]["notes"][-1]["message"]


def test_only_a_tile_op_that_obeys_the_mask_minds_a_narrow_one(shell):
    narrow, full = "Rows a; TASSIGN(a, 0); FILL(0, 4); set_vector_mask(0, 0xFF);", "set_vector_mask(-1, -1);"
    result = run(shell, narrow, "TADD(a, a, a);", full)
    assert result.findings == [("mode-leak", [2, 1])] and severities(result) == ["error"]
    assert run(shell, narrow.replace("0xFF", "-1"), "TADD(a, a, a);", full).findings == []
    assert run(shell, narrow, "TEXPANDS(a, 1.f);").findings == []


STORE = "Rows a; TASSIGN(a, 0); FILL(0, 4); Matrix m(out);"


def test_a_tile_is_stored_under_the_atomic_mode_of_the_core(shell):
    result = run(shell, STORE, "set_atomic_f32(); set_atomic_add(); TSTORE(m, a); set_atomic_none();")
    assert result.findings == [] and np.array_equal(result["out"], 2 * ONES)


def test_an_atomic_mode_of_another_size_leaks_into_a_store(shell):
    result = run(shell, STORE, "set_atomic_f16();", "TSTORE(m, a); set_atomic_none();")
    assert result.findings == [("mode-leak", [3, 2])] and result.status == 1


@pytest.mark.parametrize(
    "line, words",
    [
        ("vfrobnicate(UB(0));", "vfrobnicate"),
        ("vexp((__ubuf__ int*)0, (__ubuf__ int*)0, 1, 1, 1, 8, 8);", "vexp takes pointers to f16, f32"),
        ("vexp(UB(0), UB(0), 1);", "ptosim has vexp only with 7 arguments"),
        ("vabs(out, UB(0), 1, 1, 1, 8, 8);", "dst must point into UB"),
        ("set_ctrl(1ull << 53);", "bit 53 of the control register"),
        ("copy_cbuf_to_bt(0, (__cbuf__ float*)0, false, 2, 1, 0, 0);", "more than one burst"),
        ("copy_gm_to_cbuf((__cbuf__ float*)0, out, 0, 1, 1, 0, 0, PAD_MODE1);", "padMode 1"),
        ("copy_ubuf_to_cbuf((__cbuf__ float*)0, UB(0), 0, 1, 1, 0, 0);", "copy_ubuf_to_cbuf"),
    ],
)
def test_what_is_unknown_or_not_modelled_is_refused_by_name_at_its_line(shell, line, words):
    result = run(shell, "", line)
    assert result.status == 2 and result.findings == [("invalid-ir", [2])] and words in result.message


def test_a_kernel_may_have_functions_and_variables_with_the_names_of_builtins(shell):
    prelude = PRELUDE.replace("#line", "AICORE float mad(float a, float b) { return a * b; }\nint vor = 3;\n#line")
    source = "__global__ AICORE void k(__gm__ float* out) { out[0] = mad(2.f, (float)vor); }"
    assert run_cpp(shell, source, prelude=prelude, out=ONES)["out"][0] == 6


def test_instructions_take_the_time_of_the_tile_op_that_they_stand_for(shell):
    head = "Rows a; TASSIGN(a, 0); TEXPANDS(a, 1.f); pipe_barrier(PIPE_ALL);"
    by_tile = run(shell, head, "TEXP(a, a);").report["cycles"]
    assert run(shell, head, "vexp(a.data(), a.data(), 4, 1, 1, 8, 8);").report["cycles"] == by_tile


@pytest.mark.parametrize("mask", ["-1", "0x5555"])
def test_a_golden_allows_for_an_approximate_instruction_once_whatever_its_mask(shell, mask):
    lines = ["copy_gm_to_ubuf(UB(0), out, 0, 1, 32, 0, 0); pipe_barrier(PIPE_ALL);",
             f"set_vector_mask(0, {mask}); vexp(UB(0), UB(0), 4, 1, 1, 8, 8); set_vector_mask(-1, -1);",
             "pipe_barrier(PIPE_ALL); copy_ubuf_to_gm(out, UB(0), 0, 1, 32, 0, 0);"]
    shell.save("k.cpp", PRELUDE + "__global__ AICORE void k(__gm__ float* out) {\n" + "\n".join(lines) + "}")
    shell.run("golden k.cpp --out g", status=0)
    [expected] = shell.case()["expect"]
    assert expected["rtol"] == 0.0011 and "1 rounding to f32, vexp" in expected["note"]
