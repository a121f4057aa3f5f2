"""These tests check that kernels at the edges of what can be written get the right answer, at a reasonable cost."""

import json

import pytest

from support.processes import peak_bytes
from support.reports import messages
from support.shell import ROOT

pytestmark = pytest.mark.usefixtures("examples")

SAVED = ROOT / "tests/fuzz/inputs/executor"


def function(body, parameters=""):
    return f"func.func @k({parameters}) {{\n{body}\nreturn\n}}\n"


def many(count, pattern, separator=""):
    return separator.join(pattern.replace("$", str(i)) for i in range(count))


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(
    "name, kind, words",
    [
        ("gather_from_nothing", "out-of-bounds", "tgather"),
        ("gather_blocks_from_nothing", "out-of-bounds", "tgatherb"),
        ("more_matches_than_columns", "out-of-bounds", "row 0 has more matches than dst's 8 columns"),
        ("insert_at_the_largest_column", "out-of-bounds", "9223372036854775807"),
        ("short_exponent_tile", "out-of-bounds", "has 32 bytes, but needs 128"),
        ("fill_past_the_memory", "out-of-bounds", f"bytes [0, {65536 * 65536 * 4}) leave L1"),
        ("packed_beside_plain", "invalid-ir", "is i4"),
        ("float_offset", "invalid-ir", "offset must be an integer"),
        ("window_of_many_parts", "invalid-ir", "separate parts"),
        ("window_of_many_elements", "invalid-ir", f"more than {2**40} elements"),
    ],
)
def test_a_fault_at_an_edge_is_found(shell, command, name, kind, words):
    report = shell.ptosim(f"{command} {SAVED / name}.pto --sync auto", 2 if kind == "invalid-ir" else 1)
    assert any(words in message for message in messages(report, kind)), report["findings"]


@pytest.mark.parametrize(
    "text, words",
    [
        pytest.param(lambda: "!a = " + "<f32,(" * 30000, "expected a memory", id="types in memories"),
        pytest.param(lambda: f"!a = memref<{'1x' * 65}f32>", "64 dimensions", id="rank"),
        pytest.param(
            lambda: f"!s = !pto.struct<{many(4096, 'i8', ',')}>\nfunc.func private @d({many(4000, '!s', ',')})",
            "--max-file-size",
            id="aliases of types",
        ),
        pytest.param(
            lambda: f'#a = "{"x" * 200000}"\n' + many(9000, "#b$ = #a\n"), "--max-file-size", id="aliases of attributes"
        ),
        pytest.param(
            lambda: f"module attributes {{{many(3000, 'a.b$', ',')}}} {{{many(3000, 'func.func private @f$() ')}}}",
            "--max-file-size",
            id="attributes of a module",
        ),
        pytest.param(
            lambda: function(many(90000, "%a:1024", ",") + " = pto.get_block_idx"), "--max-file-size", id="results"
        ),
    ],
)
def test_a_small_file_that_stands_for_a_vast_one_is_refused(shell, text, words):
    (shell / "k.pto").write_text(text())
    (finding,) = shell.ptosim("check k.pto", 2)["findings"]
    assert words in finding["message"] and finding["locations"][0]["line"] > 0


def test_printing_a_vast_window_stops_at_the_limit(shell):
    body = """%c0 = arith.constant 0 : index
        %n = arith.constant 1000000 : index
        %v = pto.make_tensor_view %x, shape = [%n, %n], strides = [%c0, %c0] : !pto.tensor_view<?x?xf32>
        %w = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%n, %n] : !pto.tensor_view<?x?xf32>
        pto.tprint ins(%w : !pto.partition_tensor_view<1000000x1000000xf32>)"""
    (shell / "k.pto").write_text(function(body, "%x: !pto.ptr<f32>"))
    assert shell.ptosim("run k.pto")["printed"].endswith("[ptosim keeps only 16 MiB of output]\n")


def test_a_constant_keeps_the_bits_of_its_nan(shell):
    body = '%c = arith.constant 0xFFC00123 : f32\n%i = arith.bitcast %c : f32 to i32\npto.print ins("%x", %i : i32)'
    (shell / "k.pto").write_text(function(body))
    assert shell.ptosim("run k.pto")["printed"] == "ffc00123"


def test_sparse_stores_after_dense_ones_take_only_their_pages(shell):
    constants = {"c0": 0, "c1": 1, "dense": 140_000, "step": 2**19, "end": 2**28}
    store = "{ pto.store_scalar %v, %p[%i] : !pto.ptr<f32>, f32 }"
    body = "".join(f"%{name} = arith.constant {value} : index\n" for name, value in constants.items())
    body += f"scf.for %i = %c0 to %dense step %c1 {store}\nscf.for %i = %c0 to %end step %step {store}"
    (shell / "k.pto").write_text(function(body, "%p: !pto.ptr<f32>, %v: f32"))
    assert peak_bytes(shell, "run k.pto")[1] < 200 << 20


def write_cpp(shell, body, parameters="__gm__ int* out"):
    (shell / "k.cpp").write_text(f"#include <pto/pto-inst.hpp>\n__global__ AICORE void k({parameters}) {{\n{body}\n}}")


def test_a_variable_may_be_named_loop(shell):
    write_cpp(shell, "int loop[1] = {20000};\nwhile (--loop[0] > 7) {}\nout[0] = loop[0];")
    shell.ptosim("run k.cpp --out out")
    assert list(shell.read("out/v1.bin", "i32")) == [7]


def test_the_only_cube_core_of_a_chip_is_core_zero(shell):
    write_cpp(shell, "out[0] = get_coreid();")
    (shell / "one.json").write_text(json.dumps({"schema": 1, "name": "one", "base": "950", "cube_cores": 1}))
    shell.ptosim("run k.cpp --chip one.json --kind cube --out out")
    assert list(shell.read("out/v1.bin", "i32")) == [0]


def test_a_bad_escape_in_a_name_is_located(shell):
    write_cpp(shell, "", r"__gm__ int* o\Uzz")
    assert shell.text("check k.cpp", 2).startswith("k.cpp:2:")
