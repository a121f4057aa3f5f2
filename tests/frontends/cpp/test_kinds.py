"""These tests check which cores run a C++ kernel: as it declares, as --kind asks, or as ptosim guesses and says."""

import pytest

from support.cpp import run_cpp

SAY = """#ifdef __DAV_CUBE__
  cce::printf("c");
#else
  cce::printf("v");
#endif"""
ON_VECTOR = '#ifdef __DAV_VEC__\n  pipe_barrier(PIPE_V);\n  cce::printf("%d", (int)(INDEX));\n#endif'
BY_HALVES = ON_VECTOR.replace("INDEX", "get_subblockid()")


def launch(shell, qualifiers, body, *options):
    """What the cores print, sorted, and the notes that name --kind."""
    result = run_cpp(shell, f"{qualifiers} void k() {{\n{body}\n}}", *options, prelude="")
    assert result.status == 0, result.report["findings"]
    notes = [each for each in result.report.get("notes", []) if "--kind" in each]
    return "".join(sorted(result.report["printed"])), notes


@pytest.mark.parametrize(
    "qualifiers, printed",
    [
        ("__global__ __cube__", "c"),
        ("__vector__ __global__ __aicore__", "v"),
        ('extern "C" __schedmode__(1) __global__ __mix__(1, 2)', "cvv"),
        ("#define NONE 0\n__global__ __mix__(1, NONE)", "c"),
        ("__mix__(0, 1) __global__", "v"),
        ("__global__ __cube__ void k();\n__global__", "c"),
    ],
)
def test_a_qualifier_declares_the_kind(each_compiler, qualifiers, printed):
    assert launch(each_compiler, qualifiers, SAY) == (printed, [])


@pytest.mark.parametrize(
    "qualifiers, body, options, words",
    [
        ("__global__ __mix__(1, 1)", "", (), "lacks __mix__(1,1)"),
        ("__global__ __vector__", "", ("--kind", "mixed"), "contradicts"),
        ("__global__ __mix__(1, 2)", "", ("--kind", "cube"), "contradicts"),
        ("__global__ AICORE", BY_HALVES, ("--kind", "cube"), "contradicts"),
    ],
)
def test_a_kind_that_cannot_run_is_refused(shell, qualifiers, body, options, words):
    result = run_cpp(shell, f"{qualifiers} void k() {{\n{body}\n}}", *options, prelude="")
    assert result.status == 2 and words in result.message


@pytest.mark.parametrize(
    "body, printed, guess",
    [
        (BY_HALVES, "01", "mixed"),
        (ON_VECTOR.replace("INDEX", "get_block_idx() * get_subblockdim() + get_subblockid()"), "0", "vector"),
        ('pipe_barrier(PIPE_V); cce::printf("%d", (int)get_subblockid());', "0", "vector"),
        ('pipe_barrier(PIPE_M); cce::printf("m");', "m", "cube"),
    ],
)
def test_a_guess_is_said(shell, body, printed, guess):
    output, (note,) = launch(shell, "__global__ AICORE", body)
    assert output == printed and f"guessed to be a {guess} kernel" in note


def test_work_for_both_cores_leaves_nothing_to_guess(shell):
    body = BY_HALVES + "\n#ifdef __DAV_CUBE__\n  pipe_barrier(PIPE_M);\n#endif"
    assert launch(shell, "__global__ AICORE", body) == ("01", [])


@pytest.mark.parametrize(
    "body, kind, printed",
    [
        (BY_HALVES, "vector", "0"),
        (ON_VECTOR.replace("INDEX", "get_subblockdim()"), "mixed", "22"),
        ('#ifdef __DAV_CUBE__\n  cce::printf("c");\n#endif', "mixed", "c"),
    ],
)
def test_kind_is_obeyed_whatever_the_guards(shell, body, kind, printed):
    assert launch(shell, "__global__ AICORE", body, "--kind", kind) == (printed, [])


def test_a_function_that_only_vector_cores_have_runs_in_a_mixed_launch(shell):
    source = '#ifdef __DAV_VEC__\nAICORE void k(int n) { cce::printf("%d", n + (int)get_subblockid()); }\n#endif'
    assert sorted(run_cpp(shell, source, "--kind", "mixed", "--arg", "n=4").report["printed"]) == ["4", "5"]
