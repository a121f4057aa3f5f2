"""These tests check that past each limit the refusal names an option, and that this option raises the limit."""

import re

import pytest

from support.reports import messages
from support.shell import ROOT

pytestmark = pytest.mark.usefixtures("examples", "bench_kernels")


def nested(depth):
    opening = "scf.if %yes {\n" * depth
    return f"func.func @k() {{\n%yes = arith.constant true\n{opening}pto.barrier <PIPE_V>\n{'}' * depth}\nreturn\n}}"


def calls(depth, each=1):
    def function(level):
        body = f"func.call @f{level + 1}() : () -> ()\n" * each if level < depth else "pto.barrier <PIPE_V>\n"
        return f"func.func {'private ' * (level > 0)}@f{level}() {{\n{body}return\n}}\n"

    return "".join(map(function, range(depth + 1)))


def far_store(index):
    return f"""func.func @k(%x: !pto.ptr<f32>) {{
      %one = arith.constant 1.0 : f32
      %i = arith.constant {index} : index
      pto.store_scalar %one, %x[%i] : !pto.ptr<f32>, f32
      return
    }}"""


@pytest.mark.parametrize(
    "text, options, raised",
    [
        pytest.param(lambda: nested(1) + " " * 2**26, "", "--max-file-size 65M", id="file size"),
        pytest.param(lambda: nested(201), "", "--max-nesting 1000", id="nesting"),
        pytest.param(lambda: nested(995), "", "--max-nesting 1000", id="the deepest nesting"),
        pytest.param(lambda: calls(201), "", "--max-nesting 300", id="call depth"),
        pytest.param(lambda: calls(8, each=2), "--max-ops 1000", "--max-ops 9000", id="ops"),
        pytest.param(lambda: far_store(0), f"--count x={2**34 + 1}", "--max-buffer-size 65GiB", id="buffer size"),
        pytest.param(lambda: "func.func @k() {\nreturn\n}", "--block-dim 65536", "--max-blocks 65536", id="blocks"),
        pytest.param(lambda: calls(3, each=2), "--max-instructions 7", "--max-instructions 8", id="instructions"),
    ],
)
def test_a_refusal_names_the_option_that_raises_its_limit(shell, text, options, raised):
    (shell / "k.pto").write_text(text())
    option = raised.split()[0]
    (message,) = messages(shell.ptosim(f"run k.pto --no-data {options}", 2))
    assert option in message
    shell.ptosim(f"run k.pto --no-data {'' if option in options else options} {raised}")


def test_a_buffer_without_a_size_ends_at_the_limit(shell):
    (shell / "k.pto").write_text(far_store(2**34))
    assert "--max-buffer-size raises" in messages(shell.ptosim("check k.pto", 1), "out-of-bounds")[0]
    shell.ptosim("check k.pto --max-buffer-size 65G")


def test_a_limit_at_its_ceiling_says_so(shell):
    (shell / "k.pto").write_text(nested(100_000))
    assert "--max-nesting goes no higher" in shell.text("check k.pto --max-nesting 1000", 2)


@pytest.mark.parametrize(
    "option",
    ["--max-nesting=1001", "--max-blocks=0", "--max-ops=x", "--max-file-size=2G", "--max-buffer-size=-1"]
    + ["--max-file-size=", "--max-file-size=1X", "--max-memory=1M", "--max-memory=9999999999T", "--timeout=0"]
    + ["--timeout=nan"],
)
def test_a_bad_limit_is_refused(shell, option):
    assert option.split("=")[0] in shell.text(f"check tiny.pto {option}", 2)


def test_an_endless_loop_and_an_endless_stream_are_refused(shell):
    (shell / "k.pto").write_text(
        """func.func @k(%one: index) {
          %zero = arith.constant 0 : index
          %end = scf.while (%i = %one) : (index) -> index {
            %more = arith.cmpi ne, %i, %zero : index
            scf.condition(%more) %i : index
          } do {
          ^bb0(%i: index):
            %next = arith.addi %i, %one : index
            scf.yield %next : index
          }
          return
        }"""
    )
    text = shell.text("check k.pto --arg one=1 --max-instructions 100000", 2)
    assert re.match(r"k.pto:3:\d+: error: .*--max-instructions", text)
    done = shell.start("bash", "-c", "yes | $PTOSIM check -")
    assert done.returncode == 2 and re.match("<stdin>: error: .*--max-file-size", done.stderr)


def test_the_manual_gives_the_defaults_of_the_help(shell):
    page = (ROOT / "docs/limits.md").read_text().replace(",", "")
    limits = re.findall(r"(--max-[a-z-]+) (?:N|SIZE) .*; default (\d.*)", shell.text("check --help"))
    assert len(limits) == 6
    for option, default in limits:
        assert re.search(rf"\| {default} \| `{option}", page), option
