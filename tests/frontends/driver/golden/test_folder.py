"""These tests check the files that `ptosim golden` writes, and when it writes none."""

import shutil

import numpy as np
import pytest

from support.kernels import ADD, PAGED_COPY, vector_kernel
from support.reports import messages
from support.shell import EXAMPLES

MASK = (1 << 64) - 1


def test_files_are_named_by_position_with_the_scalars_counted(shell):
    kernel = ADD.replace("%b: !pto.ptr<f32>", "%unused: i32, %b: !pto.ptr<f32>")
    shell.golden(kernel)
    files = shell.files()
    assert sorted(files) == ["case.json", "golden_v4.bin", "outputs.txt", "v1.bin", "v3.bin", "v4.bin"]
    assert files["outputs.txt"] == b"v4\n"
    assert {len(data) for name, data in files.items() if name.endswith(".bin")} == {16 * 64 * 4}
    np.testing.assert_array_equal(
        shell.read("g/golden_v4.bin"), (shell.read("g/v1.bin") + shell.read("g/v3.bin")).astype("f4")
    )


def test_elements_that_no_store_reaches_keep_their_input(shell):
    shell.golden(ADD, "--count y=1500")
    before, golden = shell.read("g/v3.bin"), shell.read("g/golden_v3.bin")
    assert before.size == golden.size == 1500 and np.unique(before[1024:]).size > 400
    np.testing.assert_array_equal(golden[1024:], before[1024:])


def test_a_buffer_that_is_changed_in_place_is_saved_as_it_was(shell):
    kernel = vector_kernel("y = tadds x 1", x="f32", y="f32").replace("view %y,", "view %x,")
    shell.golden(kernel)
    np.testing.assert_array_equal(shell.read("g/golden_v1.bin"), (shell.read("g/v1.bin") + 1).astype("f4"))


def test_the_layout_of_pto_isa(shell):
    shell.golden(ADD, "--layout pto-isa --name v2=x2_gm.bin")
    assert sorted(shell.files()) == ["case.json", "golden.bin", "input1.bin", "x2_gm.bin"]
    total = shell.read("g/input1.bin") + shell.read("g/x2_gm.bin")
    shell.write("g/output.bin", total.astype("f4").astype(float))
    assert shell.ptosim("compare g g")["comparisons"][0]["mismatches"] == 0
    assert shell.ptosim("run g/case.json")["status"] == "ok"


@pytest.mark.parametrize("option, words", [("v9=a.bin", "--name has v9"), ("v1=v2.bin", "two files")])
def test_a_bad_name_is_refused(shell, option, words):
    assert words in messages(shell.golden(ADD, f"--name {option}", status=2))[0]


@pytest.mark.parametrize(
    "kernel, options",
    [("double_buffer.pto", ""), ("matmul.pto", "--arch a5"), ("double_buffer.cpp", ""), ("ring.pto", "--ranks 3")],
)
def test_a_case_replays_after_a_move(shell, kernel, options):
    (shell / "old").mkdir()
    shutil.copy(EXAMPLES / kernel, shell / "old")
    shell.ptosim(f"golden old/{kernel} --out old/g {options}")
    (shell / "old").rename(shell / "né w")
    report = shell.ptosim("run 'né w/g/case.json' --out result")
    assert report["comparisons"] and not any("random" in each["value"] for each in report["assumed"])
    assert len(shell.ptosim("compare 'né w/g' result")["comparisons"]) == len(report["comparisons"])


@pytest.mark.parametrize("count", [16, 1 << 20])
def test_a_context_has_the_count_that_it_is_given(shell, count):
    report = shell.ptosim(f"golden {EXAMPLES}/ring.pto --out g --ranks 2 --count context={count}")
    words = np.fromfile(shell / "g/rank1/v5.bin", "i8")
    assert words.size == count and words[2] == 1 | 2 << 32 and not words[4 + 2 * 64 :].any()
    assert any("v5 holds ptosim's addresses" in note for note in report["notes"])
    assert shell.ptosim("run g/case.json")["status"] == "ok"


def test_a_case_keeps_its_blocks_and_scalars(shell):
    shell.golden(PAGED_COPY, "--block-dim 3 --arg tiles=5")
    assert len(shell.files()["golden_v3.bin"]) == 3 * 5 * 256 * 4
    assert shell.ptosim("run g/case.json")["block_dim"] == 3


def test_each_kernel_of_a_batch_gets_a_folder(shell):
    (shell / "kernels").mkdir()
    for name in ("double_buffer", "double_buffer_broken", "matmul"):
        shutil.copy(EXAMPLES / f"{name}.pto", shell / "kernels")
    shell.ptosim("golden kernels --out g", status=1)
    assert sorted(path.name for path in (shell / "g").iterdir()) == ["double_buffer", "matmul"]


def test_the_seed_decides_every_byte(shell):
    for folder, seed in [("first", 7), ("second", 7), ("other", 8)]:
        shell.ptosim(f"golden {EXAMPLES}/matmul.pto --out {folder} --seed {seed} --arg a=normal:0,1")
    assert shell.files("first") == shell.files("second")
    assert all(data != shell.files("other")[name] for name, data in shell.files("first").items() if ".bin" in name)


def splitmix(state):
    """The output function of SplitMix64 (Steele, Lea and Flood)."""
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & MASK
    state = (state ^ state >> 27) * 0x94D049BB133111EB & MASK
    return state ^ state >> 31


def test_inputs_are_the_same_on_every_host(shell):
    shell.golden(ADD, "--seed 19")
    step = 0x9E3779B97F4A7C15
    stream = splitmix(splitmix(19 + step) + 1 & MASK)
    assert list(shell.read("g/v2.bin")) == [(splitmix(stream + i * step & MASK) >> 40) / 2**23 - 1 for i in range(1024)]


@pytest.mark.parametrize("kernel, kind", [("double_buffer_broken", "race"), ("matmul_broken", "deadlock")])
def test_no_golden_from_a_broken_kernel_unless_forced(shell, kernel, kind):
    command = f"golden {EXAMPLES}/{kernel}.pto --out g"
    for options in ("", "--overwrite"):
        assert messages(shell.ptosim(f"{command} {options}", status=1), kind)
        assert not (shell / "g").exists()
    assert messages(shell.ptosim(f"{command} --force", status=1), kind)
    assert {"case.json", "v1.bin"} <= set(shell.files())


@pytest.mark.parametrize("name", ["case.json", "v2.bin", "golden_v3.bin", "outputs.txt"])
def test_a_users_file_stays_unless_forced(shell, name):
    (shell / "g").mkdir()
    (shell / "g" / name).write_text("mine")
    assert "--force" in messages(shell.golden(ADD, status=2))[0]
    assert shell.files() == {name: b"mine"}
    shell.golden(ADD, "--force")
    assert shell.files()[name] != b"mine"


def test_an_input_is_never_replaced(shell):
    shell.golden(ADD)
    before = shell.files()
    assert "an input of the run" in messages(shell.golden(ADD, "--force --arg b=@g/v1.bin", status=2))[0]
    assert shell.files() == before


def test_a_write_that_fails_leaves_the_earlier_files_whole(shell):
    shell.golden(ADD)
    before = shell.files()
    line = 'trap "" XFSZ; ulimit -f 8; exec "$PTOSIM" golden k.pto --out g --force --seed 1 --count y=100000'
    assert shell.start("bash", "-c", line).returncode == 2
    assert shell.files() == before


def test_bytes_from_unwritten_memory_do_not_count(shell):
    report = shell.ptosim(f"golden {EXAMPLES}/findings/unwritten_padding.pto --out g")
    assert report["outputs"][0]["dont_care"] == 5 * 64
    assert list(shell.read("g/dont_care_v1.bin", "u8")) == [0] * 3 * 64 + [1] * 5 * 64
    board = np.concatenate([np.ones(3 * 64), np.arange(5 * 64)])
    shell.write("board/v1.bin", board)
    shell.ptosim("compare g board")
    board[3 * 64 - 1] = 2
    shell.write("board/v1.bin", board)
    assert shell.ptosim("compare g board", status=1)["comparisons"][0]["mismatches"] == 1


def test_garbage_that_arithmetic_hides_still_does_not_count(shell):
    top = "!pto.tile_buf<vec, 16x64xi32, valid=4x64>"
    kernel = vector_kernel(
        "%zero = arith.constant 0 : i64",
        "%one = arith.constant 1 : i32",
        f"%top = pto.alloc_tile addr = %zero : {top}",
        f"pto.texpands ins(%one : i32) outs(%top : {top})",
        "y = tmax x y",
        x="i32",
        y="i32",
    )
    kernel = kernel.replace(
        "%y_tile = pto.alloc_tile", "%at0 = arith.constant 0 : i64\n%y_tile = pto.alloc_tile addr = %at0"
    )
    kernel = kernel.replace(
        "%x_tile = pto.alloc_tile", "%at1 = arith.constant 8192 : i64\n%x_tile = pto.alloc_tile addr = %at1"
    )
    shell.golden(kernel, "--arg x=1..100")
    assert list(shell.read("g/dont_care_v2.bin", "u8")) == [0] * 4 * 64 + [1] * 12 * 64
