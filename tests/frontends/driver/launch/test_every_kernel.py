"""These tests check that ptosim takes every kernel of a file or a folder, and builds nothing else."""

import json
from xml.etree import ElementTree

import pytest

from support.marked_kernels import ALL, CPP_PRELUDE, function, ir, load, marked_line, save
from support.shell import EXAMPLES

HANG = "pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID1>]  // here"
GOOD, BAD = function("good", ALL), function("bad", HANG)
SPLIT = "// -----\n"
CPP_KERNELS = f"""{CPP_PRELUDE}struct Tiling {{ int rows; }};
__global__ AICORE void good(__gm__ float* out) {{ ROW(a, 0, 64); TEXPANDS(a, 1.f); ALL; STORE(out, a); }}
__global__ AICORE void bad(int n) {{ wait_flag(PIPE_MTE1, PIPE_M, EVENT_ID0); }}  // here
"""


def statuses(kernels):
    return [(" + ".join(kernel["entry"]), kernel["status"]) for kernel in kernels]


def pair(name, wait=""):
    return function(f"{name}_cube", "pto.sync.set <PIPE_FIX>, 1", kind="cube") + function(
        f"{name}_vec", "pto.sync.wait <PIPE_MTE2>, 1", wait
    )


@pytest.mark.parametrize("text", [GOOD + BAD, CPP_KERNELS], ids=["IR", "C++"])
def test_check_takes_every_kernel_of_a_file(shell, text):
    file = save(shell, text)
    kernels = shell.kernels(f"check {file}", 1)
    assert statuses(kernels) == [("good", "ok"), ("bad", "findings")]
    assert kernels[1]["findings"][0]["locations"][0]["line"] == marked_line(text)
    assert statuses(shell.kernels(f"check {file} --entry good", 0)) == [("good", "ok")]


def test_a_kernel_that_cannot_be_launched_spares_the_others(shell):
    others = "__global__ AICORE void tiled(Tiling t) {}\ntemplate <int N> __global__ AICORE void sized() {}\n"
    kernels = shell.kernels(f"check {save(shell, CPP_KERNELS + others)}", 2)
    assert statuses(kernels) == [("good", "ok"), ("bad", "findings"), ("tiled", "error"), ("sized<...>", "error")]


def test_a_template_is_checked_as_its_file_launches_it(shell):
    text = f"""{CPP_PRELUDE}template <typename T, int Waits> __global__ AICORE void k(__gm__ T* out) {{
  if (Waits > 0) wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
}}
template __global__ AICORE void k<half, 0>(__gm__ half* out);
void launch(float* out, void* stream) {{ k<float, 1><<<1, nullptr, stream>>>(out); }}
"""
    kernels = shell.kernels(f"check {save(shell, text)}", 1)
    assert statuses(kernels) == [("k<half,0>", "ok"), ("k<float,1>", "findings")]


def test_the_halves_of_mixed_kernels_stay_together(shell):
    file = save(shell, pair("first") + GOOD + pair("second", HANG))
    assert statuses(shell.kernels(f"check {file}", 1)) == [
        ("first_cube + first_vec", "ok"),
        ("good", "ok"),
        ("second_cube + second_vec", "findings"),
    ]


@pytest.mark.parametrize(
    "other_type, expected",
    [("f32", [("product + k", "findings")]), ("f16", [("product", "ok"), ("k", "ok")])],
)
def test_a_pair_that_lost_its_signals_still_races(shell, other_type, expected):
    store = f"%one = arith.constant 1.0 : {other_type}\n%c0 = arith.constant 0 : index\n"
    store += f"pto.store_scalar %one, %in[%c0] : !pto.ptr<{other_type}>, {other_type}"
    cube = function("product", store, kind="cube", parameters=f"%out: !pto.ptr<f32>, %in: !pto.ptr<{other_type}>")
    file = save(shell, cube + ir("", load("%a"), ALL))
    assert statuses(shell.kernels(f"check {file}", int(other_type == "f32"))) == expected


def test_each_module_with_the_entry_is_checked(shell):
    file = save(shell, "".join(f"module {{\n{function('k', op)}}}\n" for op in (ALL, HANG)))
    assert statuses(shell.kernels(f"check {file} --entry k", 1)) == [("k", "ok"), ("k", "findings")]


def test_every_nvvm_kernel_of_every_part_is_checked(shell):
    good, bad = ((EXAMPLES / f"nvvm/{name}.mlir").read_text() for name in ("pipeline", "pipeline_broken"))
    kernels = shell.kernels(f"check {save(shell, good + SPLIT + bad, 'k.mlir')} --threads 256", 1)
    assert [(kernel["part"]["number"], kernel["status"]) for kernel in kernels] == [(1, "ok"), (2, "findings")]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_split_is_checked_and_named(shell, line_end):
    text = SPLIT.join(["\ufeff// RUN: ptoas\n", *(function("k", op) for op in (ALL, "pto.unknown", HANG))])
    kernels = shell.kernels("check " + save(shell, text.replace("\n", line_end)), 2)
    assert [kernel["status"] for kernel in kernels] == ["ok", "error", "findings"]
    assert [(kernel["part"]["number"], kernel["part"]["line"]) for kernel in kernels] == [(1, 2), (2, 7), (3, 12)]
    assert kernels[2]["findings"][0]["locations"][0]["line"] == marked_line(text)


def test_the_dumps_of_a_log_keep_their_titles_and_their_architecture(shell):
    log = (
        "$ ptoas k.pto --mlir-print-ir-after-all\n// -----// IR Dump Before Inliner (inline) //----- //\n"
        f'module attributes {{pto.target_arch = "a5"}} {{\n{GOOD}}}\n// *** IR Dump After CSE ***\n{BAD}'
    )
    kernels = shell.kernels(f"check {save(shell, log)}", 1)
    assert [(kernel["part"]["name"], kernel["arch"]) for kernel in kernels] == [
        ("IR Dump Before Inliner (inline)", "a5"),
        ("IR Dump After CSE", "a5"),
    ]
    assert "(part 2 at line 9: IR Dump After CSE, bad, a5" in shell.text("check k.pto", 1)


@pytest.mark.parametrize(
    "text, entry",
    [
        (pair("k").replace("}\nfunc.func", "}\n" + SPLIT + "func.func"), "k_cube + k_vec"),
        (GOOD + SPLIT + function("k", "func.call @good() : () -> ()"), "k"),
    ],
)
def test_parts_that_need_each_other_are_one(shell, text, entry):
    assert statuses(shell.kernels(f"check {save(shell, text)}", 0)) == [(entry, "ok")]


def test_a_command_that_writes_files_takes_one_part(shell):
    kernel = (EXAMPLES / "exp.pto").read_text()
    save(shell, kernel + SPLIT + kernel.replace("pto.texp", "pto.tabs"))
    assert "choose with --part N" in shell.text("golden k.pto --out g", 2)
    assert "there is no part 3" in shell.text("golden k.pto --out g --part 3", 2)
    shell.ptosim("golden k.pto --out g --part 2")
    assert (shell.read("g/golden_v2.bin") == abs(shell.read("g/v1.bin"))).all()
    assert shell.ptosim("run g/case.json")["part"]["number"] == 2


def test_reports_baselines_and_shards_hold_each_kernel(shell):
    for name, text in (("a", BAD + GOOD), ("b", GOOD), ("c", BAD + SPLIT + BAD + SPLIT + GOOD)):
        save(shell, text, f"d/{name}.pto")
    shell.text("check d --json-file whole.json --junit whole.xml", 1)
    assert len({case.get("name") for case in ElementTree.parse(shell / "whole.xml").iter("testcase")}) == 6
    for shard in (1, 2):
        shell.text(f"check d --shard {shard}/2 --json-file shards/{shard}.json", 2 - shard)
    shell.text("merge shards --json-file merged.json", 1)
    assert (shell / "merged.json").read_text() == (shell / "whole.json").read_text()
    assert "lacks" not in shell.text("check d --baseline whole.json")


def test_a_comment_serves_one_kernel_and_troubles_no_other(shell):
    file = save(shell, GOOD + BAD.replace("// here", "// ptosim-ignore deadlock: a test"))
    assert "accepts nothing" not in shell.text(f"check {file}")


@pytest.mark.parametrize("text", [GOOD + BAD, CPP_KERNELS], ids=["IR", "C++"])
def test_a_folder_gives_the_kernels_that_no_case_names(shell, text):
    name = "both.cpp" if "#include" in text else "both.pto"
    for file, contents in ((name, text), ("named.pto", GOOD), ("unnamed.pto", BAD)):
        save(shell, contents, f"d/{file}")
    for case, kernel in (("first", name), ("second", "named.pto")):
        save(shell, json.dumps({"schema": 1, "kernel": f"../{kernel}", "entry": "good"}), f"d/{case}/case.json")
    assert {(kernel["file"], *kernel["entry"]) for kernel in shell.kernels("check d", 1)} == {
        ("d/first/case.json", "good"),
        ("d/second/case.json", "good"),
        ("d/unnamed.pto", "bad"),
        (f"d/{name}", "bad"),
    }


@pytest.mark.parametrize(
    "code, is_kernel",
    [
        ("static AICORE void copy(__gm__ float* out) {}", False),
        ("template <int N> AICORE void copy(__gm__ float* out) {}", False),
        ("AICORE void fill(Row& row) { TEXPANDS(row, 0.f); }", False),
        ("AICORE int twice(int n) { return 2 * n; }", False),
        ("AICORE void nothing() {}", False),
        ("__global__ AICORE void declared(__gm__ float* out);", False),
        ("AICORE void copy(__gm__ float* out) {}", True),
        ('extern "C" __aicore__ inline void kernel_entry(__gm__ int64_t* args) {}', True),
    ],
)
def test_a_search_builds_only_sources_with_a_kernel(shell, code, is_kernel):
    save(shell, GOOD, "d/good.pto")
    save(shell, CPP_PRELUDE + code, "d/other.cpp")
    assert ("d/other.cpp" in shell.text("verify d --list")) == is_kernel
