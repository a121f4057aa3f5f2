"""These tests run C++ kernels from the command line, and check their entries, arguments, findings and failures."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.cpp import RAMP, WORDS, run_cpp
from support.shell import EXAMPLES, IS_SANITIZED

SCALE = """template <class T, int N> __global__ AICORE void scale(__gm__ T* out, __gm__ T* in, T factor) {
  Vec<T, N, N> tile;
  load(tile, 0, in);
  TMULS(tile, tile, factor);
  store(out, tile);
}
"""


def test_the_example_computes_and_its_broken_twin_races(each_compiler):
    source = (EXAMPLES / "double_buffer.cpp").read_text()
    values = np.linspace(-2, 2, 8 * 16 * 256, dtype=np.float32)
    result = run_cpp(each_compiler, source, prelude="", out=np.zeros_like(values), values=values)
    assert np.array_equal(result["out"], np.exp(values.astype(np.float64)).astype(np.float32))
    assert result.report["cycles"] > 0

    broken = run_cpp(each_compiler, source, "-DBROKEN", prelude="", command="check")
    lines = {name: source[: source.index(name)].count("\n") + 1 for name in ("TLOAD", "TSTORE")}
    assert broken.status == 1
    assert ("race", [lines["TLOAD"], lines["TSTORE"]]) in broken.findings
    assert broken.report["findings"][0]["locations"][0] == {"file": "k.cpp", "line": lines["TLOAD"], "column": 5}


def test_a_template_takes_its_arguments_from_entry(each_compiler):
    options = ("--entry", "scale<float,8>", "--arg", "factor=2.5")
    result = run_cpp(each_compiler, SCALE, *options, out=RAMP * 0, values=RAMP)
    assert np.array_equal(result["out"], RAMP * 2.5)


@pytest.mark.parametrize(
    "source, options, words",
    [
        (SCALE, (), "--entry 'scale<...>'"),
        (SCALE, ("--entry", "other"), "there is no function other"),
        (SCALE, ("--entry", "scale<float>"), "does not build"),
        ("AICORE void a() {}\nAICORE void b() {}", (), "choose with --entry among a, b"),
        ("struct S { int a; };\nAICORE void k(S tiling) {}", (), "tiling is neither"),
        ("AICORE void k() { a<<<1, 2>>>; }", (), "needs the form"),
        ("void elsewhere(int);\nAICORE void k() { elsewhere(1); }", (), "calls elsewhere(int)"),
        ("AICORE void k() { mad_mx(1); }", (), "mad_mx: ptosim lacks"),
        ('AICORE void k() { asm volatile("BAR.ALL"); }', (), "inline assembly: ptosim lacks"),
        ("AICORE void k() { set_ctrl(sbitset1(get_ctrl(), 53)); }", (), "lacks bit 53"),
        ("AICORE void k(__gm__ int* p) { dcci(p, ENTIRE_DATA_CACHE, CACHELINE_UB); }", (), "lacks its levels"),
        ("AICORE void k() { wait_flag_dev(PIPE_V, 0); }", (), "other than PIPE_S"),
        ("AICORE void k() { TNOSUCH(1); }", (), "TNOSUCH"),
        ("AICORE void k() { Vec<float, 8, 8> a; TADD(a, a, a); }", (), "before it has an address"),
        ("AICORE void k() { Vec<float, 8, 8> a; TASSIGN(a, 0); TADD(a, a); }", (), "no form of it"),
        ("AICORE void k() { Vec<float, 8, 8> a; TASSIGN(a, 0); TABS<CmpMode::EQ>(a, a); }", (), "takes no CmpMode"),
        ("AICORE void k() { Vec<float, 8, 7> a; TASSIGN(a, 0); }", (), "multiple of 32 bytes"),
    ],
)
def test_bad_input_is_named(shell, source, options, words):
    result = run_cpp(shell, source, *options)
    assert result.status == 2
    assert words in result.message
    assert result.report["findings"][0]["locations"][0]["line"] >= 1


def test_a_file_without_a_kernel_is_refused(shell):
    result = run_cpp(shell, "int main() {}", prelude="")
    assert result.status == 2 and "no __global__ or AICORE function" in result.message


def test_a_compile_error_shows_the_compilers_message(each_compiler):
    each_compiler.save("k.cpp", "AICORE void k() {\n  int a = missing;\n}\n")
    done = each_compiler.run("check", "k.cpp")
    assert done.returncode == 2
    assert done.stderr.startswith("k.cpp:2:11: error: it does not build:")
    assert "int a = missing;" in done.stderr


def test_include_dirs_and_macros_come_from_options_or_a_case(shell):
    shell.save("my headers/value.h", "constexpr int kValue = BASE + 1;")
    shell.save("my headers/pto/pto-inst.hpp", "#error the vendor's header must not be taken")
    source = '#include "value.h"\nAICORE void k(__gm__ uint8_t* out) { ((__gm__ int*)out)[0] = kValue; }'
    assert run_cpp(shell, source, "-I", "my headers", "-D", "BASE=4", out=WORDS)["out"][0] == 5

    np.array([8], np.int32).tofile(shell / "golden.bin")
    case = {
        "schema": 1,
        "kernel": "k.cpp",
        "include_dirs": ["my headers"],
        "defines": ["BASE=7"],
        "args": [{"name": "out", "dtype": "i32", "count": 1, "fill": 0}],
        "expect": [{"name": "out", "file": "golden.bin"}],
    }
    done = shell.run("run", shell.save("case.json", json.dumps(case)))
    assert done.returncode == 0 and "out matches" in done.stdout


def test_the_cache_follows_every_input(shell):
    real = shutil.which("c++")
    shell.save_script("cxx", f'#!/bin/sh\necho "$@" >> calls\nexec {real} "$@"\n')
    shell.env.update(PTOSIM_CXX="./cxx", PTOSIM_CACHE="own cache")

    def value_and_builds():
        value = run_cpp(shell, '#include "v.h"\nAICORE void k(__gm__ int* out) { *out = V; }', out=WORDS)["out"][0]
        return value, (shell / "calls").read_text().count("-shared")

    shell.save("v.h", "#define V 1")
    assert [value_and_builds(), value_and_builds()] == [(1, 1), (1, 1)]
    shell.save("v.h", "#define V 2")
    assert value_and_builds() == (2, 2)
    for entry in (shell / "own cache").iterdir():
        entry.write_bytes(entry.read_bytes()[:1000])
    assert value_and_builds() == (2, 3)
    shell.env["PTOSIM_CACHE"] = "v.h/not a folder"
    assert value_and_builds() == (2, 4)


def test_jobs_share_a_cold_cache(shell):
    shell.env["PTOSIM_CACHE"] = "own cache"
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda _: shell.run("run", str(EXAMPLES / "double_buffer.cpp")), range(6)))
    assert {(done.returncode, done.stdout) for done in runs} == {(0, runs[0].stdout)}
    assert len(list((shell / "own cache").iterdir())) == 1


def test_the_end_of_an_array_may_be_named_and_a_trailing_one_may_run_on(each_compiler):
    source = """struct List { int count; int items[1]; };
AICORE void k(__gm__ int* out) {
  int a[3] = {1, 2, 3}, sum = 0, n = out[0];
  for (int* p = &a[0]; p != &a[n]; ++p) sum += *p;
  ((__gm__ List*)out)->items[n] = sum;
}"""
    assert list(run_cpp(each_compiler, source, out=np.full(5, 3, "i4"))["out"]) == [3, 3, 3, 3, 6]


def test_files_as_people_save_them(each_compiler):
    text = '// größe <<<\nAICORE void k(__gm__ int* größe) {\n  auto s = R"(" <<< \\)";\n  größe[-1] = 1\'0;\n}\n'
    name = each_compiler.save('a "b" é/k.cpp', b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    report = json.loads(each_compiler.run("check", name, "--json", "--arg", "größe=0").stdout)["kernels"][0]
    assert [(each["kind"], each["locations"]) for each in report["findings"]] == [
        ("out-of-bounds", [{"file": name, "line": 4, "column": 3}])
    ]


@pytest.mark.parametrize(
    "body, status, kind, words",
    [
        ("out[0] = 7 / out[1];", 1, "trap", "division by zero"),
        ("*(int*)nullptr = 1;", 1, "out-of-bounds", "null"),
        ("int a[4]; a[out[0] + 4] = 1;", 1, "out-of-bounds", "the index 4 leaves an array of type 'int"),
        ("int a[2][3] = {}; out[0] = a[out[0] - 900][0];", 1, "out-of-bounds", "the index -900 leaves"),
        ("out[0] = deep(1);", 1, "trap", "out of stack"),
        ("assert(out[0] == 1);", 1, "trap", "out[0] == 1"),
        ("exit(0);", 1, "trap", "exit"),
        ("((void (*)())8)();", 1, "trap", "crashed"),
        ("_Exit(0);", 1, "trap", "ended the process"),
        ("std::vector<int>().at(1);", 1, "trap", "exception"),
        ("*new int = 1;", 1, "out-of-bounds", "none of the kernel's buffers"),
        ("for (;;) {}", 2, "invalid-input", "endless loop"),
        ("for (long i = 0;; ++i) get_block_idx();", 2, "invalid-input", "endless loop"),
        ("while (out[0] == 0) {}", 1, "deadlock", "for ever"),
    ],
)
def test_a_batch_goes_on_after_a_kernel_that_fails(each_compiler, body, status, kind, words):
    each_compiler.save(
        "batch/a.cpp",
        "#include <cassert>\n#include <cstdlib>\n#include <vector>\n"
        "static AICORE int deep(int n) { return deep(n + 1) + 1; }\n"
        f"__global__ AICORE void k(__gm__ int* out) {{\n{body}\n}}",
    )
    each_compiler.save("batch/b.cpp", "AICORE void k(__gm__ int* out) { out[0] = 1; }")
    each_compiler.save("batch/main.cpp", "int main() {}")
    done = each_compiler.run("run", "batch", "--json", "--arg", "out=0", "--max-instructions", "100000")
    bad, good = json.loads(done.stdout)["kernels"]
    assert (done.returncode, good["status"]) == (status, "ok")
    assert bad["findings"][0]["kind"] == kind
    assert words in bad["findings"][0]["message"]


def test_what_a_kernel_prints_stays_out_of_the_json(shell):
    source = '#include <cstdio>\nAICORE void k() { cce::printf("%d %.1f\\n", 3, half(1.5f)); fputs("raw", stdout); }'
    assert run_cpp(shell, source).report["printed"] == "3 1.5\n"


def test_unsynchronised_cpp_is_never_ordered_for_it(shell):
    source = """__global__ AICORE void k(__gm__ float* data) {
      Vec<float, 8, 8> tile; TASSIGN(tile, 0); Matrix<float, 8, 8> view(data);
      TLOAD(tile, view);
      TABS(tile, tile);
    }"""
    assert run_cpp(shell, source).findings == [("race", [4, 3])]
    assert run_cpp(shell, source, "--sync", "auto").status == 0
    shell.save("k.cpp", (shell / "k.cpp").read_text().replace("#line 1", ""))
    text = shell.run("check", "k.cpp").stdout
    assert "TABS on PIPE_V reads tile" in text or "TABS on PIPE_V writes tile" in text
    assert "add set_flag(PIPE_MTE2, PIPE_V, EVENT_ID7)" in text
    assert shell.run("check", "k.cpp", "--fix", "fixed.cpp").returncode == 2


def test_a_finding_in_a_helper_names_its_caller(each_compiler):
    source = "static AICORE void wait() { wait_flag(PIPE_V, PIPE_S, 0); }\nAICORE void k() {\n  wait();\n}"
    assert run_cpp(each_compiler, source).findings == [("deadlock", [1])]
    assert "called from line 3" in each_compiler.run("check", "k.cpp").stdout


def test_events_order_their_pipes(shell):
    source = """__global__ AICORE void k(__gm__ float* out, __gm__ float* in) {
      Vec<float, 8, 8> tile; TASSIGN<0>(tile); Matrix<float, 8, 8> from(in), to(out);
      Event<Op::TLOAD, Op::TNEG> loaded = TLOAD(tile, from);
      Event<Op::TNEG, Op::TSTORE_VEC> negated = TNEG(tile, tile, loaded);
      TSTORE(to, tile WAIT);
    }"""
    assert np.array_equal(run_cpp(shell, source, "-DWAIT=,negated", out=RAMP, values=RAMP)["out"], -RAMP)
    assert {kind for kind, _ in run_cpp(shell, source, "-DWAIT=").findings} == {"race", "flag-leak"}


@pytest.mark.skipif(IS_SANITIZED, reason="raw pointers do not work under AddressSanitizer")
def test_an_assumed_value_is_blamed_only_for_what_it_causes(shell):
    fixed = "AICORE void k(__gm__ int* out, int n) { for (int i = 0; i < n; ++i) out[-1] = 0; }"
    assert run_cpp(shell, fixed).findings == [("out-of-bounds", [1])]
    result = run_cpp(shell, "AICORE void k(__gm__ int* out, int n) { out[-1 - n] = 0; }")
    assert result.status == 2 and "--arg v2=VALUE" in result.message


def test_half_and_bfloat16_round_to_nearest_even(each_compiler):
    every = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)[::13]
    ties = (every + np.nextafter(every.astype(np.float16), np.float16(np.inf)).astype(np.float32)) / 2
    values = np.concatenate([every, ties, np.nextafter(ties, 0), -ties, [65519.9, 65520, 1e9, 2**-25, np.inf]])
    values = values.astype(np.float32)
    source = f"""AICORE void k(__gm__ half* h, __gm__ bfloat16_t* b, __gm__ float* back, __gm__ float* in) {{
      for (int i = 0; i < {values.size}; ++i) {{ half x = in[i]; h[i] = x; b[i] = in[i]; back[i] = x * x; }}
    }}"""
    bits = np.zeros(values.size, np.uint16)
    result = run_cpp(each_compiler, source, h=bits, b=bits, back=values, values=values)
    wide = values.view(np.uint32)
    with np.errstate(over="ignore"):
        halves = values.astype(np.float16)
        assert np.array_equal(result["back"], halves * halves)
    assert np.array_equal(result["h"], halves.view(np.uint16))
    assert np.array_equal(result["b"], (wide + 0x7FFF + (wide >> 16 & 1)) >> 16)


def test_a_finding_names_the_tile_whose_element_is_read(shell):
    source = """#include <pto/pto-inst.hpp>
    __global__ AICORE void k(__gm__ int* out) {
      pto::Tile<pto::TileType::Vec, int, 1, 8> t[2]; TASSIGN(t[1], 0);
      *out = t[1].GetValue(3);
    }"""
    assert "GetValue reads t[1], which nothing has written" in run_cpp(shell, source, prelude="").message


def test_a_view_is_cast_to_a_more_dynamic_type(shell):
    source = """AICORE void k(__gm__ float* out, __gm__ float* in) {
      using Any = GlobalTensor<float, Shape<1, 1, 1, 4, 8>, Stride<-1, -1, -1, -1, -1>>;
      Any view = (Any)GlobalTensor<float, Shape<1, 1, 1, 4, 8>, Stride<64, 64, 64, 16, 1>>(in);
      Vec<float, 4, 8> tile; TASSIGN(tile, 0); TLOAD(tile, view); store(out, tile);
    }"""
    assert np.array_equal(run_cpp(shell, source, out=RAMP[:4] * 0, values=RAMP)["out"], RAMP[::2])
