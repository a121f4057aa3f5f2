"""Memory, and the results that a long run gets by other ways than a short one."""

import json
import os
import re

import numpy as np
import pytest

from processes import started

MIB = 1 << 20
TILE_BYTES = 256


def without_sync(shell, kernel):
    (shell / kernel).write_text(re.sub(r".*pto\.(set|wait)_flag.*\n", "", (shell / kernel).read_text()))


def peak_bytes(shell, line):
    with started(shell, line + " --json") as process:
        [result] = json.loads(process.stdout.read())["kernels"]
        usage = os.wait4(process.pid, 0)[2]
    assert result["status"] == "ok"
    return result["instructions"], usage.ru_maxrss * 1024


@pytest.mark.parametrize("tiles, blocks", [(840_000, 1), (17_500, 48)])
def test_ten_million_instructions_take_little_beside_the_buffers(shell, tiles, blocks):
    instructions, peak = peak_bytes(shell, f"run small_add.pto --arg size={tiles} --block-dim {blocks}")
    assert instructions > 10_000_000
    assert peak < 3 * tiles * blocks * TILE_BYTES + 200 * MIB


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
