"""These tests check the arguments that are null pointers, tables of offsets, or integers behind a pointer to bytes."""

import numpy as np
import pytest

from support.marked_kernels import CPP_PRELUDE, cpp, function, save

OPTIONAL = cpp(
    ", __gm__ float* bias", "ROW(a, 0, 64); TEXPANDS(a, 2.f); ALL;\nif (bias) LOAD(a, bias);\nALL; STORE(out, a);"
)


def gather(element):
    """Copies eight integers from behind a pointer to bytes."""
    return f"""{CPP_PRELUDE}__global__ AICORE void k(__gm__ int64_t* out, __gm__ void* table) {{
  for (int i = 0; i < 8; ++i) out[i] = ((__gm__ {element}*)table)[i];
}}"""


@pytest.mark.parametrize("element", ["int16_t", "uint32_t", "int64_t"])
@pytest.mark.parametrize(
    "option, holds",
    [
        ("", lambda values: set(values) <= set(range(16)) and len(set(values)) > 1),
        ("--arg table=3", lambda values: values == [3] * 8),
        ("--arg table=300", lambda values: values == [300] * 8),
        ("--arg table=500..509", lambda values: set(values) <= set(range(500, 510))),
        ("--arg table=ascending:64", lambda values: values == list(range(0, 512, 64))),
    ],
)
def test_integers_are_made_in_the_type_that_the_kernel_reads(shell, element, option, holds):
    shell.ptosim(f"run {save(shell, gather(element))} --out out {option}")
    assert holds(np.fromfile(shell / "out/v1.bin", np.int64).tolist())


def test_a_tile_of_indices_is_made_in_its_type(shell):
    text = cpp(
        ", __gm__ uint8_t* bytes",
        """Tile<TileType::Vec, int32_t, 1, 64> indices; TASSIGN(indices, 0);
using Words = GlobalTensor<int32_t, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 1, 1>>;
Words source((__gm__ int32_t*)bytes), target((__gm__ int32_t*)out);
TLOAD(indices, source); ALL; TSTORE(target, indices);""",
    )
    shell.ptosim(f"run {save(shell, text)} --out out")
    assert set(np.fromfile(shell / "out/v1.bin", np.int32)) <= set(range(16))


def test_a_golden_keeps_its_null_pointer(shell):
    shell.ptosim(f"golden {save(shell, OPTIONAL)} --arg bias=null --out g")
    assert shell.case()["args"][2]["fill"] == "null"
    assert shell.read("g/golden_v1.bin").tolist() == [2] * 64
    assert shell.ptosim("run g/case.json")["comparisons"][0]["mismatches"] == 0


def test_a_null_pointer_is_zero_in_ir(shell):
    text = function(
        "k",
        "%c0 = arith.constant 0 : index",
        "%address = pto.ptrtoint %maybe : !pto.ptr<f32> -> i64",
        "pto.store_scalar %address, %out[%c0] : !pto.ptr<i64>, i64",
        parameters="%out: !pto.ptr<i64>, %maybe: !pto.ptr<f32>",
    )
    shell.ptosim(f"run {save(shell, text)} --arg out=5 --arg maybe=null --out out")
    assert np.fromfile(shell / "out/v1.bin", np.int64).tolist() == [0]


def test_using_a_null_pointer_is_a_finding(shell):
    finding = shell.ptosim(f"check {save(shell, OPTIONAL)} --arg out=null", 1)["findings"][0]
    assert finding["kind"] == "out-of-bounds" and "null" in finding["message"]
