"""These tests give ptosim a kernel or a case on standard input, with the path `-`."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels")


def piped(shell, line, text, status=0):
    return shell.text(line, status, input=text)


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("name", ["double_buffer_broken.pto", "double_buffer.cpp"])
def test_a_kernel_gives_the_result_of_its_file(shell, name, start):
    from_file = shell.text(f"run {name} -DBROKEN --json", 1)
    from_pipe = piped(shell, "run - -DBROKEN --json", start + (shell / name).read_text(), 1)
    assert from_pipe == from_file.replace(name, "-", 1).replace(name, "<stdin>")


def test_cpp_finds_headers_in_the_working_directory(shell):
    (shell / "own.h").write_text("#define VALUE 7")
    piped(shell, "run - --out out", '#include "own.h"\n__global__ AICORE void k(__gm__ int* x) { *x = VALUE; }')
    assert list(shell.read("out/v1.bin", "i32")) == [7]
    assert piped(shell, "run -", '#include "own.h"\nAICORE void k() { y; }', 2).startswith("<stdin>:2:19: error:")


def test_a_case_has_its_paths_from_the_working_directory(shell):
    assert "(tiny, a3, 3 blocks" in piped(shell, "check -", '{"schema": 1, "kernel": "tiny.pto", "block_dim": 3}', 1)


def test_it_takes_its_place_in_a_batch(shell):
    text = piped(shell, "run tiny.pto - matmul.pto --json --out out", (shell / "double_buffer.pto").read_text())
    assert [kernel["entry"][0] for kernel in json.loads(text)["kernels"]][:2] == ["tiny", "silu"]
    assert (shell / "out/stdin/v2.bin").exists()


def test_a_repair_goes_through_a_pipe(shell):
    fixed = piped(shell, "check - --fix /dev/stdout", (shell / "findings/race_by_address.pto").read_text())
    assert "pto.wait_flag[<PIPE_MTE2>, <PIPE_V>" in fixed


def test_diff_takes_a_kernel_or_a_result(shell):
    for text in ((shell / "tiny.pto").read_text(), shell.text("run tiny.pto --json")):
        (diff,) = json.loads(piped(shell, "diff tiny.pto - --json", text))["diffs"]
        assert diff["before"]["cycles"] == diff["after"]["cycles"]


@pytest.mark.parametrize(
    "line, text, cause",
    [
        ("check -", "", "<stdin>:1:1: error: the file holds no function"),
        ("check -", "\n  oops", "<stdin>:2:3: error:"),
        ("check - -", "", "only once"),
        ("golden - --out g", "func.func @k() { return }", "golden takes a path"),
    ],
)
def test_bad_input_is_refused(shell, line, text, cause):
    assert cause in piped(shell, line, text, 2)
