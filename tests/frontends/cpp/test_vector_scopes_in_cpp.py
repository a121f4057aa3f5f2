"""The checks, the dumps and the time of a vector scope work from C++, and stand at the user's lines."""

import numpy as np
import pytest

from support.cpp import COMPILERS, PRELUDE, run_cpp
from support.shell import EXAMPLES

RAMP = np.arange(128, dtype=np.float32)
START = (
    "__global__ AICORE void k(__gm__ float* data) { Vec<float, 1, 128> tile; load(tile, 0, data); "
    "auto* ub = tile.data(); RegTensor<float> a, b; MaskReg all;\n"
)
OPEN = "__VEC_SCOPE__ { all = pset_b32(PAT_ALL); vlds(a, ub, 0, NORM);"


def run(shell, *lines):
    """The first of the lines is line 2."""
    source = START + "\n".join(lines) + "\nstore(data, tile); }"
    return run_cpp(shell, source, "--arch", "a5", data=RAMP)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_tile_ops_and_register_ops_mix(shell, monkeypatch, compiler):
    monkeypatch.setenv("PTOSIM_CXX", compiler)
    result = run(
        shell,
        "TMULS(tile, tile, 2.0f); static_assert(sizeof(vector_f32) == CCE_VL);",
        "constexpr auto own = GetDistVst<float, pto::DistVST::DIST_NORM>();",
        "constexpr auto dist = std::integral_constant<::DistVST, static_cast<::DistVST>(own)>();",
        "__VEC_SCOPE__ { uint32_t count = 100; for (uint16_t i = 0; i < 2; ++i) {",
        "  all = CreatePredicate<float>(count); vlds(a, ub, 64 * i, NORM);",
        "  vadds(a, a, 1, all); vsts(a, ub, 64 * i, dist, all); } }",
        "TMULS(tile, tile, 3.0f);",
    )
    assert result.findings == [] and result.report["cycles"] > 0
    np.testing.assert_array_equal(result["data"], 3 * (2 * RAMP + (RAMP < 100)))


@pytest.mark.parametrize(
    "earlier, later, kind",
    [
        ("vsts(a, ub, 64, NORM_B32, all);", "vlds(b, ub, 64, NORM); vsts(b, ub, 128, NORM_B32, all);", "VST_VLD"),
        ("vsts(a, ub, 64, NORM_B32, all);", "volatile float kept = ub[64];", "VST_LD"),
        ("ub[64] = 1;", "vlds(b, ub, 64, BRC_B32); vadd(a, a, b, all); vsts(a, ub, 0, NORM_B32, all);", "ST_VLD"),
    ],
)
def test_a_missing_mem_bar_is_a_race_at_the_users_lines(shell, earlier, later, kind):
    racy = run(shell, OPEN, earlier, later, "}")
    assert racy.findings == [("race", [4, 3])]
    assert any(f"mem_bar({kind})" in note["message"] for note in racy.report["findings"][0]["notes"])
    assert run(shell, OPEN, earlier, f"mem_bar({kind});", later, "}").findings == []


def test_accesses_that_name_one_register_are_in_order(shell):
    lines = ["vsts(a, ub, 64, NORM_B32, all);", "vlds(a, ub, 64, NORM);", "vsts(a, ub, 0, NORM_B32, all);"]
    assert run(shell, OPEN, *lines, "}").findings == []


def test_a_store_over_a_load_is_only_a_warning_once_some_store_has_needed_that_load(shell):
    def severities(*stores):
        result = run(shell, OPEN, "vlds(b, ub, 64, NORM);", *stores, "}")
        return [finding["severity"] for finding in result.report["findings"]]

    keep, overwrite = "vsts(b, ub, 128, NORM_B32, all);", "vsts(a, ub, 64, NORM_B32, all);"
    assert severities(keep, overwrite) == ["warning"]
    assert severities(overwrite, keep) == ["error"]


def test_a_register_that_nothing_has_set_is_found_if_it_reaches_an_output(shell):
    store = "vsts(b, ub, 0, NORM_B32, {}); }}"
    merge = "vadds(b, a, 1, pset_b32(PAT_H), MODE_MERGING);"
    assert run(shell, OPEN, merge, store.format("all")).findings == [("uninitialized-read", [3])]
    assert run(shell, OPEN, merge, store.format("pset_b32(PAT_H)")).findings == []


def test_dump_saves_a_register_under_its_name(shell):
    # Names come from the lines of the file, so this one has no #line.
    shell.save("prelude.hpp", PRELUDE)
    source = f"{START}{OPEN}\nvmuls(b, a, 3, all);\n}} store(data, tile); }}"
    result = run_cpp(shell, source, "--arch", "a5", "--dump", "4", prelude='#include "prelude.hpp"\n', data=RAMP)
    (dump,) = result.report["dumps"]
    assert dump["message"].startswith("b of vmuls")
    np.testing.assert_array_equal(np.load(shell / dump["file"]).ravel(), 3 * RAMP[:64])


def test_conversions_follow_ctrl_until_the_kernel_clears_bit_60(shell):
    scope = (
        "vector_s16 narrow; vector_s32 wide; vbr(wide, 70000); vcvt(narrow, wide, all, RS_DISABLE, PART_EVEN);"
        "vcvt(a, narrow, all, PART_EVEN); vsts(a, ub, 0, NORM_B32, all); }"
    )
    assert run(shell, OPEN, scope)["data"][0] == 32767
    assert run(shell, "set_ctrl(sbitset0(get_ctrl(), 60));", OPEN, scope)["data"][0] == 70000 - 65536


@pytest.mark.parametrize(
    "line, cause",
    [
        ("vector_f16 h; vadd(h, a, a, all);", "result is"),
        ("vshls(b, a, 1, all);", "it has no form for f32"),
        ("vlds(b, ub, 0, NORM_B32);", "argument 4 is the mode NORM_B32"),
        ("vlds(b, ub, 0, 1);", "argument 4 must be a constant"),
        ("vlds(b, ub + 1, 0, NORM, POST_UPDATE);", "needs a pointer variable"),
        ("vlds(b, data, 0, NORM);", "must point into UB"),
        ("vadd(*(vector_f32*)ub, a, a, all);", "cannot lie in UB"),
        ("vld(b, ub, vag_b32(64), NORM);", "one stride for each"),
        ("set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);", "inside the vector scope at line 2"),
        ("__VEC_SCOPE__ {}", "cannot nest"),
        ("} __VEC_SCOPE__ { vabs(b, a, pset_b32(PAT_ALL));", "registers do not outlive their scope"),
        ("} { vbr(b, 0);", "must stand inside"),
    ],
)
def test_a_wrong_call_is_an_error_at_its_line(shell, line, cause):
    result = run(shell, OPEN, line, "}")
    assert result.status == 2 and [lines for _, lines in result.findings] == [[3]] and cause in result.message


def test_a_scope_in_the_users_pto_isa_stands_at_the_tile_op(shell):
    shell.copy(EXAMPLES / "miniature-pto-isa", "lib")
    op = """
namespace pto {
template <class Rows> AICORE void TTURN(Rows& tile) {
  __VEC_SCOPE__ {
    vector_f32 a, b;
    vlds(a, tile.data(), 0, NORM);
    vsts(a, tile.data(), 64, NORM_B32, pset_b32(PAT_ALL));
    BARRIER;
    vlds(b, tile.data(), 96, NORM);
    vsts(b, tile.data(), 0, NORM_B32, pset_b32(PAT_ALL));
  }
}
}
"""
    header = shell / "lib/include/pto/pto-inst.hpp"
    header.write_text(header.read_text() + op)
    source = """__global__ AICORE void k(__gm__ float* data) {
  Tile<TileType::Vec, float, 4, 64> tile; TASSIGN(tile, 0); GlobalTensor<float, 64> all{data};
  TLOAD(tile, all); pipe_barrier(PIPE_ALL);
  TTURN(tile);
  pipe_barrier(PIPE_ALL); TSTORE(all, tile); }"""
    data = np.arange(256, dtype=np.float32)

    def run_with(barrier, *more):
        options = ("--arch", "a5", "--pto-isa", "lib", f"-DBARRIER={barrier}", *more)
        prelude = "#include <pto/pto-inst.hpp>\nusing namespace pto;\n#line 1\n"
        return run_cpp(shell, source, *options, prelude=prelude, data=data)

    expected = np.r_[data[32:64], data[128:160], data[:64], data[128:]]
    np.testing.assert_array_equal(run_with("mem_bar(VV_ALL)", "--strict")["data"], expected)
    assert run_with("").findings == []
    racy = run_with("", "--strict")
    assert {kind for kind, _ in racy.findings} == {"race"} and "TTURN" in racy.message
    assert racy.findings[0][1][0] == 4
