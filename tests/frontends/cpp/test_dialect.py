"""These tests build C++ that is written for the vendor's compiler, with its names, its macros and clang's habits."""

import shutil

import numpy as np
import pytest

from support.cpp import run_cpp
from support.shell import IS_SANITIZED

WORDS = np.zeros(8, np.int64)


def values(shell, body, *options, head=""):
    """What a kernel with this body leaves in `out`."""
    source = f"{head}\n__global__ AICORE void k(__gm__ int64_t* out) {{\n{body}\ndcci(out, ENTIRE_DATA_CACHE);\n}}"
    return list(run_cpp(shell, source, *options, prelude="", out=WORDS)["out"])


def test_min_and_max_need_no_header(each_compiler):
    body = """constexpr int kFixed = max(2, 9);
    static_assert(sizeof(min(int8_t{1}, int8_t{2})) == 1 && sizeof(max(half(1), half(2))) == 2);
    out[0] = kFixed;
    out[1] = min(int16_t{-300}, 7);
    out[2] = max(int64_t{1} << 40, 5);
    out[3] = min(0xFFFFFFFFU, 6U);
    out[4] = 4 * min(0.75F, 2.0F);
    out[5] = 2 * max(half(1.5F), half(-3));
    out[6] = max(EVENT_ID3, 1);
    out[7] = min(out[1], out[0]);"""
    assert values(each_compiler, body) == [9, -300, 2**40, 6, 3, 3, 3, -300]


@pytest.mark.parametrize(
    "head, call, expected",
    [
        ("#include <algorithm>\nusing namespace std;", "min(3, 4) + max({1, 20, 5}) + min(100, 200L)", 123),
        ("#include <algorithm>\nusing std::min;", "min<int>(-1, 4U)", -1),
        ("template <class T> AICORE T min(T a, T b) { return 77; }", "min(1, 2)", 77),
        ("template <class A, class B> AICORE A max(const A& a, const B& b) { return 78; }", "max(1, 2L)", 78),
        ("AICORE int max(int a, int b) { return 79; }", "max(1, 2)", 79),
        ("#define min(a, b) 80\n#include <pto/pto-inst.hpp>", "min(1, 2)", 80),
        ("", "[] { int min = 81; return max(min, 2); }()", 81),
    ],
)
def test_another_min_or_max_is_preferred(each_compiler, head, call, expected):
    assert values(each_compiler, f"out[0] = {call};", head=head)[0] == expected


@pytest.mark.parametrize("arch, sizes", [("a3", [192, 128, 1]), ("a5", [256, 256, 4])])
def test_the_library_names_the_sizes_of_the_memories(shell, arch, sizes):
    head = "#include <pto/pto-inst.hpp>\n__host__ int on_host() { return addr_cal_mode_t(0); }"
    body = "out[0] = PTO_UBUF_SIZE_BYTES; out[1] = PTO_L0C_SIZE_BYTES; out[2] = PTO_BIAS_SIZE_BYTES;"
    assert values(shell, body, "--arch", arch, head=head)[:3] == [1024 * each for each in sizes]


def test_only_a5_leaks_the_librarys_namespace(shell):
    source = "#include <pto/pto-inst.hpp>\nAICORE void k() { Tile<TileType::Vec, float, 8, 8> tile; }"
    assert run_cpp(shell, source, "--arch", "a5", prelude="").status == 0
    assert "does not build" in run_cpp(shell, source, "--arch", "a3", prelude="").message


@pytest.mark.parametrize(
    "guarded, options, value, note",
    [
        ("out[0] = __NPU_ARCH__;  // It was 3101.", (), 3510, None),
        ("#if __NPU_ARCH__ == 3101 || __NPU_ARCH__ == 3510\nout[0] = __NPU_ARCH__;\n#endif", (), 3510, None),
        ("#if __NPU_ARCH__ >= 3101\nout[0] = 1;\n#endif", (), 1, None),
        ("#if __NPU_ARCH__ == 3101\nout[0] = 2;\n#endif", (), 2, "k.cpp:3 needs __NPU_ARCH__ to be 3101"),
        ("if constexpr (__NPU_ARCH__ == 3101) out[0] = 3;", (), 3, "k.cpp:2 needs"),
        ('#include "old.h"\n#if IS_A5\nout[0] = 4;\n#endif', (), 4, "k.cpp:4 needs"),
        ("#if __NPU_ARCH__ != 3101\n#error unknown\n#endif\nout[0] = 5;", (), 5, "k.cpp:3 needs"),
        ("#if __NPU_ARCH__ == 3510\nout[0] = 6;\n#elif __NPU_ARCH__ == 3101\nout[0] = 7;\n#endif", (), 6, "5 is left"),
        ("#if __NPU_ARCH__ == 3510\nout[0] = 6;\n#else\nout[0] = 7;\n#endif", ("-D__NPU_ARCH__=3101",), 7, None),
    ],
)
def test_no_code_for_a5_vanishes_unsaid(each_compiler, guarded, options, value, note):
    each_compiler.save("old.h", "#define IS_A5 (__NPU_ARCH__ == 3101)")
    source = f"__global__ __vector__ void k(__gm__ int64_t* out) {{\n{guarded}\ndcci(out, ENTIRE_DATA_CACHE);\n}}"
    result = run_cpp(each_compiler, source, "--arch", "a5", *options, prelude="", out=WORDS)
    assert result["out"][0] == value
    said = [each for each in result.report.get("notes", []) if "__NPU_ARCH__" in each]
    assert [note in each for each in said] == ([True] if note else [])


def test_a_template_is_found_through_its_argument(each_compiler):
    head = """#include <algorithm>
    #include <iostream>
    #include <vector>
    #include <pto/pto-inst.hpp>
    namespace mine { struct Number { int value; }; template <int N> int times(Number n) { return N * n.value; } }"""
    body = """pto::Tile<pto::TileType::Vec, float, 8, 8> tile;
    TASSIGN<256>(tile);
    out[0] = times<3>(mine::Number{5});"""
    assert values(each_compiler, body, head=head)[0] == 15
    each_compiler.save("k.cpp", (each_compiler / "k.cpp").read_text().replace("out[0] =", "typo ="))
    assert "typo" in each_compiler.run("verify", "k.cpp").stderr.splitlines()[0]


@pytest.mark.parametrize(
    "head, body",
    [
        ("", "__builtin_assume(out != nullptr); out[0] = 4;"),
        ("", "int concept = 1, requires = 3; out[0] = concept + requires;"),
        ("struct Pair { int a, b; };", "auto [a, b] = Pair{1, 3}; out[0] = a + b;"),
        ("", "#pragma clang loop unroll(full)\nfor (int i = 0; i < 4; ++i) ++out[0];"),
        ("", "const int64_t wide = out[1] + 4; int narrow{wide}; out[0] = narrow;"),
        ("AICORE inline int four() __attribute__((always_inline)) { return 4; }", "out[0] = four();"),
        ("", "out[0] = [](int a) AICORE { return a; }(4);"),
    ],
)
def test_habits_from_clang_build_with_either_compiler(each_compiler, head, body):
    assert values(each_compiler, body, head=head)[0] == 4


@pytest.mark.skipif(not shutil.which("clang++"), reason="it needs clang++")
def test_clang_builds_what_the_default_compiler_refuses(shell):
    shell.env.pop("PTOSIM_CXX", None)
    source = """struct Sizes { int rows, cols; };
    AICORE int area() { Sizes sizes{.cols = 3, .rows = 2}; return sizes.rows * sizes.cols; }
    __global__ __vector__ void k() { cce::printf("%d", area()); }
    int main() { k<<<1, nullptr, nullptr>>>(); }"""
    assert run_cpp(shell, source, prelude="").report["printed"] == "6"
    if not IS_SANITIZED:  # A plain program cannot load a sanitized library.
        assert shell.run("c++", "k.cpp").returncode == 0
        assert shell.start("./a.out").stdout == "6"


LONG_AND_UNUSED = "\n".join(f"  sum += values[{i}] * values[{i + 1}];" for i in range(1500))


@pytest.mark.parametrize(
    "unused",
    [
        "int on_host(const int* values) { int sum = 0;\nBODY\nreturn sum; }",
        "inline int helper(const int* values) { int sum = 0;\nBODY\nreturn sum; }\nint f() { return helper(0); }",
        "template <class T> T helper(T* values) { T sum = 0;\nBODY\nreturn sum; }\ntemplate int helper(int*);",
    ],
)
def test_unused_code_does_not_move_a_finding(each_compiler, unused):
    each_compiler.save("unused.h", unused.replace("BODY", LONG_AND_UNUSED))
    each_compiler.save("wait.h", "template <int Id>\ninline AICORE void wait() {\n  wait_flag(PIPE_V, PIPE_S, Id);\n}")
    source = '#include "unused.h"\n#include "wait.h"\n__global__ AICORE void k() {\n  wait<2>();\n}'
    place = run_cpp(each_compiler, source, prelude="").report["findings"][0]["locations"][0]
    assert (place["file"], place["line"]) == ("wait.h", 3)
    assert "called from k.cpp:4" in each_compiler.run("check", "k.cpp").stdout
