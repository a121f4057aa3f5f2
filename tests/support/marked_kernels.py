"""This module writes short kernels in IR and in C++, whose lines of interest are marked `// here`."""

from support.edits import line_of

CPP_PRELUDE = """#include <pto/pto-inst.hpp>
using namespace pto;
using Row = Tile<TileType::Vec, float, 1, 64, BLayout::RowMajor, 1, DYNAMIC>;
using Span = GlobalTensor<float, Shape<1, 1, 1, 1, DYNAMIC>, Stride<1, 1, 1, 1, 1>>;
#define ROW(name, address, count) Row name(count); TASSIGN(name, address)
#define LOAD(row, from) { Span span(from, {int(row.GetValidCol())}); TLOAD(row, span); }
#define STORE(to, row) { Span span(to, {int(row.GetValidCol())}); TSTORE(span, row); }
#define ALL pipe_barrier(PIPE_ALL)
"""

TILE = "!pto.tile_buf<vec, 1x64xf32>"
VIEW = "!pto.tensor_view<?x?xf32>"
PART = "!pto.partition_tensor_view<1x64xf32>"
ALL = "pto.barrier <PIPE_ALL>"


def cpp(parameters, body):
    return f"{CPP_PRELUDE}__global__ AICORE void k(__gm__ float* out, __gm__ float* in{parameters}) {{\n{body}\n}}\n"


def ir(parameters, *lines, rows="%c4096"):
    """%a and %b are rows in UB, and %in and %out matrices of 64 columns. %cN is the index N."""
    body = "\n".join(lines)
    numbers = {0, 1, 64, 4096} | {int(word[2:]) for word in body.replace(",", " ").split() if word[2:].isdigit()}
    head = [f"%c{number} = arith.constant {number} : index" for number in sorted(numbers)]
    for name, address in (("a", 0), ("b", 256)):
        head += [f"%at_{name} = arith.constant {address} : i64", f"%{name} = pto.alloc_tile addr = %at_{name} : {TILE}"]
    for name in ("in", "out"):
        head += [f"%{name}_view = pto.make_tensor_view %{name}, shape = [{rows}, %c64], strides = [%c64, %c1] : {VIEW}"]
    return function("k", *head, body, parameters=f"%out: !pto.ptr<f32>, %in: !pto.ptr<f32>{parameters}")


def function(name, *lines, kind="vector", parameters=""):
    attributes = f"attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}}"
    return "\n".join([f"func.func @{name}({parameters}) {attributes} {{", *lines, "return", "}", ""])


def window(name, buffer, row):
    place = f"offsets = [{row}, %c0], sizes = [%c1, %c64]"
    return f"%{name} = pto.partition_view %{buffer}_view, {place} : {VIEW} -> {PART}"


def load(tile, row="%c0", name="source"):
    return f"{window(name, 'in', row)}\npto.tload ins(%{name} : {PART}) outs({tile} : {TILE})"


def store(tile, row="%c0", name="target"):
    return f"{window(name, 'out', row)}\npto.tstore ins({tile} : {TILE}) outs(%{name} : {PART})"


def save(shell, text, name=None):
    return shell.save(name or ("k.cpp" if "#include" in text else "k.pto"), text)


def marked_line(text):
    return line_of(text, "// here")


def finding_at_mark(report, text, kind):
    line = marked_line(text)
    found = [f for f in report["findings"] if f["kind"] == kind and line in [at["line"] for at in f["locations"]]]
    assert found, report["findings"]
    return found[0]


def options_of(finding):
    prefix = "this shows with "
    return next(note["message"] for note in finding["notes"] if note["message"].startswith(prefix))[len(prefix) :]
