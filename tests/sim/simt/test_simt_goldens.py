"""These tests check that `golden` and --trap-nan see what SIMT threads load and store."""

import numpy as np

KERNEL = """module attributes {{pto.target_arch = "a5", pto.kernel_kind = #pto.kernel_kind<vector>}} {{
func.func @kernel(%in: !pto.ptr<f32, gm>, %out: !pto.ptr<f32, gm>) {{
  pto.section.simt<<<{threads}, 1, 1>>> {{
    %tid = pto.get_tid_x : i32
    %own = arith.index_cast %tid : i32 to index
    %x = pto.load %in[%own] : !pto.ptr<f32, gm> -> f32
    {body}
    pto.store {stored}, %out[%own] : !pto.ptr<f32, gm>, f32
  }}
  pto.barrier <PIPE_ALL>
  return
}}
}}
"""


def kernel(body="", threads=64):
    return KERNEL.format(body=body, stored="%y" if body else "%x", threads=threads)


def test_the_golden_of_a_copy_is_exact(shell):
    shell.golden(kernel())
    (expect,) = shell.case()["expect"]
    assert expect.get("rtol", 0) == 0
    assert np.array_equal(shell.read(f"g/{expect['file']}"), shell.read("g/v1.bin"))


def test_the_golden_of_a_computed_value_has_a_tolerance(shell):
    shell.golden(kernel("%y = arith.mulf %x, %x : f32"))
    (expect,) = shell.case()["expect"]
    assert 0 < expect["rtol"] < 0.01
    assert np.array_equal(shell.read(f"g/{expect['file']}"), np.square(shell.read("g/v1.bin")).astype("f4"))


def test_a_nan_is_trapped_at_its_store_unless_the_thread_has_loaded_one(shell):
    path = shell.save("k.pto", kernel("%y = arith.divf %x, %x : f32"))
    (finding,) = shell.ptosim(f"run {path} --trap-nan --arg in=0", 1)["findings"]
    assert (finding["kind"], finding["locations"][0]["line"]) == ("trap", 8)
    assert shell.ptosim(f"run {path} --trap-nan --arg in=nan")["findings"] == []


def test_verify_refuses_a_section_of_too_many_threads(shell):
    (finding,) = shell.ptosim(f"verify {shell.save('k.pto', kernel(threads=4096))}", 2)["findings"]
    assert "1 to 2048 threads" in finding["message"]
