"""These tests check that a C++ kernel's unset locals hold the same garbage in every run, which no golden expects."""

import json
import platform

import numpy as np
import pytest

from support.cpp import run_cpp

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only there does ptosim fill each frame")

# The first call leaves the host's addresses where the second has its frame.
KERNEL = """AICORE void body(__gm__ uint32_t* out) {
  BODY
}
AICORE void soil(__gm__ uint32_t* out) {
  const void* addresses[4096];
  for (auto& each : addresses) each = &each;
  Matrix<uint32_t, 8, 8> unused(out);
  pipe_barrier(PIPE_ALL);
}
__global__ __vector__ void k(__gm__ uint32_t* out) {
  soil(out);
  body(out);
  dcci(out, ENTIRE_DATA_CACHE);
}"""
TILE = "Vec<uint32_t, 1, 8> tile; TASSIGN(tile, 0);"
PADDED = "struct Padded { uint8_t flag; uint32_t count; };"


def golden(shell, body):
    """The findings about unset bytes, the golden, and which of its elements are don't-care."""
    result = run_cpp(shell, KERNEL.replace("BODY", body), "--out", "g", "--force", command="golden")
    assert (shell / "g/case.json").exists(), result.report["findings"]
    expected = json.loads((shell / "g/case.json").read_text())["expect"][0]
    words = np.fromfile(shell / "g" / expected["file"], np.uint32)
    skipped = np.zeros(words.size, bool)
    if "dont_care" in expected:
        skipped = np.fromfile(shell / "g" / expected["dont_care"], np.uint8) != 0
    findings = [lines for kind, lines in result.findings if kind == "uninitialized-read"]
    return findings, words, list(np.flatnonzero(skipped))


@pytest.mark.parametrize(
    "body, skipped",
    [
        ("uint32_t unset; out[0] = 1; out[1] = unset;", [1]),
        ("uint32_t many[6000]; many[1] = 2; out[0] = many[0]; out[1] = many[1]; out[2] = many[5999];", [0, 2]),
        ("alignas(256) uint32_t aligned[2]; out[0] = aligned[0]; out[1] = 3;", [0]),
        ("auto* room = (uint32_t*)__builtin_alloca(9000); out[0] = 1; out[1] = room[3];", [1]),
        ("alignas(64) uint32_t a[300]; auto* b = (uint32_t*)__builtin_alloca(8); out[0] = a[0]; out[1] = *b;", [0, 1]),
        ("const int count = 900 + get_block_idx(); uint32_t sized[count]; out[0] = 1; out[1] = sized[2];", [1]),
        ("uint32_t unset[2]; out[0] = 1; __builtin_memcpy(out + 1, unset, sizeof unset);", [1, 2]),
        ("{ void* old[64]; for (auto& p : old) p = &p; } { uint32_t b[128]; out[0] = 1; out[1] = b[9]; }", [1]),
        (TILE + "uint32_t unset; TEXPANDS(tile, unset); store(out, tile);", list(range(8))),
        (TILE + "uint32_t u; for (int i = 0; i < 8; ++i) tile.SetValue(i, i == 5 ? u : i); store(out, tile);", [5]),
    ],
)
def test_an_unset_value_is_reported_and_not_vouched_for(each_compiler, body, skipped):
    findings, words, dont_care = golden(each_compiler, body)
    assert (findings, dont_care) == ([[2]], skipped)
    assert (words[skipped] == 0xFFFFFFFF).all()


@pytest.mark.parametrize(
    "body",
    [
        PADDED + "Padded local; local.flag = 1; local.count = 2; *(__gm__ Padded*)out = local;",
        PADDED + "auto make = [](uint8_t flag) { return Padded{flag, 2}; }; *(__gm__ Padded*)out = make(1);",
        PADDED + "uint8_t flag = 1; [=](Padded value) { *(__gm__ Padded*)out = value; }({flag, 2});",
        "uint32_t unset; out[0] = unset << 8 | 1; out[1] = 2;",
    ],
)
def test_a_partly_set_value_is_only_dont_care(each_compiler, body):
    findings, words, dont_care = golden(each_compiler, body)
    assert (findings, dont_care, list(words)) == ([], [0], [0xFFFFFF01, 2])


@pytest.mark.parametrize(
    "body",
    [
        "uint32_t late, never[8]; late = 0xFFFFFFFF; out[0] = late; out[1] = 0;",
        "uint32_t some[8]; some[3] = 4; uint32_t copy[8]; __builtin_memcpy(copy, some, 32); out[0] = copy[3];",
        TILE + "uint32_t unset; TEXPANDS(tile, unset); pipe_barrier(PIPE_V); TEXPANDS(tile, 3U); store(out, tile);",
    ],
)
def test_garbage_that_reaches_no_output_is_harmless(each_compiler, body):
    findings, _, dont_care = golden(each_compiler, body)
    assert (findings, dont_care) == ([], [])


def test_an_unset_value_that_decides_the_end_is_reported(shell):
    findings, _, _ = golden(shell, "int unset; if (unset == 0) trap(); out[0] = 1;")
    assert len(findings) == 1


def test_a_run_shows_an_unset_sum_as_nan(each_compiler):
    source = """__global__ __vector__ void k(__gm__ float* out) {
      float sum;
      for (int i = 0; i < 4; ++i) sum += out[i];
      out[0] = sum;
      dcci(out, ENTIRE_DATA_CACHE);
    }"""
    assert np.isnan(run_cpp(each_compiler, source, out=np.ones(4, np.float32))["out"][0])
