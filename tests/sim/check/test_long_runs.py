"""These tests check how much memory a long run takes, and the results that it gets by other ways than a short run."""

import re

import numpy as np
import pytest

from support.processes import peak_bytes

pytestmark = pytest.mark.usefixtures("bench_kernels")

MIB = 1 << 20
TILE_BYTES = 256


def without_sync(shell, kernel):
    (shell / kernel).write_text(re.sub(r".*pto\.(set|wait)_flag.*\n", "", (shell / kernel).read_text()))


@pytest.mark.parametrize("tiles, blocks", [(840_000, 1), (17_500, 48)])
def test_ten_million_instructions_take_little_beside_the_buffers(shell, tiles, blocks):
    instructions, peak = peak_bytes(shell, f"run small_add.pto --arg size={tiles} --block-dim {blocks}")
    assert instructions > 10_000_000
    assert peak < 3 * tiles * blocks * TILE_BYTES + 200 * MIB


def write_scalar_stores(shell, then=""):
    (shell / "k.pto").write_text("""func.func @k(%x: !pto.ptr<f32>, %end: index, %step: index) {
      %c0 = arith.constant 0 : index
      %one = arith.constant 1.0 : f32
      pto.barrier <PIPE_ALL>
      scf.for %i = %c0 to %end step %step {
        pto.store_scalar %one, %x[%i] : !pto.ptr<f32>, f32
      }""" + then + """
      return
    }""")


@pytest.mark.parametrize("stores, step", [(10_000_000, 1), (2_000_000, 16)])
def test_scalar_stores_take_little_beside_the_buffer(shell, stores, step):
    write_scalar_stores(shell)
    instructions, peak = peak_bytes(shell, f"run k.pto --arg end={stores * step} --arg step={step}")
    assert instructions > stores
    assert peak < 4 * stores * step + 200 * MIB


def test_a_line_that_was_stored_long_ago_is_still_dirty(shell):
    write_scalar_stores(shell, """
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %place = arith.constant 1600 : index
      %zero = arith.constant 0 : i64
      %all = pto.make_tensor_view %x, shape = [%c1, %end], strides = [%end, %c1] : !pto.tensor_view<?x?xf32>
      %part = pto.partition_view %all, offsets = [%c0, %place], sizes = [%c1, %c8]
          : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<1x8xf32>
      %tile = pto.alloc_tile addr = %zero : !pto.tile_buf<vec, 1x8xf32>
      pto.barrier <PIPE_ALL>
      pto.tload ins(%part : !pto.partition_tensor_view<1x8xf32>) outs(%tile : !pto.tile_buf<vec, 1x8xf32>)""")
    [finding] = shell.ptosim("check k.pto --arg end=16000000 --arg step=16")["findings"]
    assert finding["kind"] == "stale-cache"
    assert "the cache line [0x1900, 0x1940)" in finding["message"]


def test_automatic_sync_keeps_no_more(shell):
    without_sync(shell, "small_add.pto")
    _, peak = peak_bytes(shell, "run small_add.pto --arg size=300000 --no-data")
    assert peak < 200 * MIB


def test_an_input_file_is_held_once_and_only_where_it_is_read(shell):
    with open(shell / "x.bin", "wb") as file:
        file.truncate(1024 * MIB)
    _, peak = peak_bytes(shell, "run add.pto --arg size=4096 --arg x=@x.bin")
    assert peak < (3 * 128 + 60) * MIB


def test_a_check_makes_no_buffer(shell):
    assert peak_bytes(shell, "check add.pto --arg size=32768")[1] < 100 * MIB


def test_a_race_with_an_early_trip_names_it(shell):
    """The last op overwrites what trip 150,000 of 200,000 loaded, on another core."""
    last = """
    %c150000 = arith.constant 150000 : index
    %zero = arith.constant 0 : i64
    %own = pto.alloc_tile addr = %zero : !tile
    %early = pto.partition_view %y_all, offsets = [%c150000, %c0], sizes = [%tile_rows, %cols] : !view -> !part
    %is_last = arith.cmpi eq, %block, %c1 : index
    scf.if %is_last {
      pto.barrier <PIPE_ALL>
      pto.tstore ins(%own : !tile) outs(%early : !part)
    }
    return"""
    (shell / "k.pto").write_text((shell / "small_add.pto").read_text().replace("\n    return", last))
    text = shell.text("check k.pto --arg size=200000 --block-dim 2", 1)
    assert text.count("error:") == 1
    assert "(block 0) reads %y_part, bytes [0x249f000, 0x249f100), in iteration %i = 150000" in text


def test_automatic_sync_orders_a_load_after_a_store_of_long_ago(shell):
    """The second loop reads z, which the first wrote, and so computes z + y."""
    without_sync(shell, "small_add.pto")
    text = (shell / "small_add.pto").read_text()
    loop = text[text.index("    scf.for"):text.index("    return")]
    (shell / "k.pto").write_text(text.replace(loop, loop + loop.replace("view %x_all", "view %z_all")))
    result = shell.ptosim("run k.pto --arg size=50000 --arg x=1 --arg y=2 --out out")
    assert result["findings"] == []
    assert np.array_equal(shell.read("out/v3.bin"), np.full(50000 * 64, 5))


def test_a_large_store_keeps_the_bytes_around_it(shell):
    """z is large enough for stores that skip the host's cache, and its pages are only made where a store ends."""
    text = (shell / "add.pto").read_text().replace("make_tensor_view %z,", "make_tensor_view %shifted,")
    shift = "%c16 = arith.constant 16 : index\n%shifted = pto.addptr %z, %c16 : !pto.ptr<f32> -> !pto.ptr<f32>\n"
    (shell / "k.pto").write_text(text.replace("%z_all =", shift + "%z_all ="))
    count = 600 * 8192
    shell.ptosim(f"run k.pto --arg size=600 --arg x=1 --arg y=2 --arg z=7 --count z={count + 32} --out out")
    assert np.array_equal(shell.read("out/v3.bin"), np.concatenate([[7] * 16, np.full(count, 3), [7] * 16]))


def test_a_window_that_leaves_its_view_on_a_late_trip_is_found(shell):
    """The earlier trips have had the same instruction, but for its place."""
    text = (shell / "add.pto").read_text().replace("%rows = arith.muli %end, %tile_rows", "%rows = arith.constant 330")
    (shell / "k.pto").write_text(text)
    findings = shell.ptosim("check k.pto --arg size=8", 1)["findings"]
    assert [finding["kind"] for finding in findings] == ["out-of-bounds"] * 3
    assert all("index 320" in finding["message"] and "%i = 5" in finding["message"] for finding in findings)
