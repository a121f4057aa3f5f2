"""These tests check that each fault of an NVVM kernel is found at its op, and that its fixed twin is clean."""

import functools
import shutil

import pytest

from blocks import P, arrive, check, found, init, inval, kernel, marked_lines, require, wait
from support.edits import lines_with
from twins import STRICT_TWINS, TWINS

pytestmark = pytest.mark.usefixtures("nvvm_examples")

ALL = {**TWINS, **STRICT_TWINS}


@pytest.fixture(scope="module")
def checked(module_shell):
    """Returns the report on a kernel of a twin. One process checks all kernels that have the same options."""

    @functools.cache
    def reports_for(threads, options):
        texts = [text for twin in ALL.values() if twin.threads == threads for text in (twin.failing, twin.passing)]
        files = " ".join(module_shell.save(f"{number}.mlir", text) for number, text in enumerate(texts))
        return dict(zip(texts, module_shell.kernels(f"check {files} --threads {threads} {options}", None), strict=True))

    def report_on(text, threads, status, options=""):
        report = reports_for(threads, options)[text]
        assert report["status"] == status, report["findings"]
        return report

    return report_on


def assert_fails(checked, twin, options=""):
    report = checked(twin.failing, twin.threads, "findings", options)
    assert found(report) == [(twin.kind, line) for line in marked_lines(twin.failing)]
    assert report["findings"][0]["severity"] == "error"
    assert twin.words in report["findings"][0]["message"]


@pytest.mark.parametrize("name", TWINS)
def test_a_fault_is_found_at_its_op(checked, name):
    assert_fails(checked, TWINS[name])


@pytest.mark.parametrize("name", ALL)
def test_its_twin_is_clean(checked, name):
    assert found(checked(ALL[name].passing, ALL[name].threads, "ok", "--strict")) == []


@pytest.mark.parametrize("name", STRICT_TWINS)
def test_what_ptx_does_not_promise_needs_strict(checked, name):
    twin = STRICT_TWINS[name]
    assert_fails(checked, twin, "--strict")
    report = checked(twin.failing, twin.threads, "ok")
    assert found(report) == []
    assert any("--strict reports it" in note for note in report["notes"]) == (twin.kind != "race")


@pytest.mark.parametrize("line", ["pipeline.mlir --threads 256", "bulk_copy.mlir"])
def test_the_pipelines_are_clean_with_an_elected_arrival(shell, line):
    report = shell.ptosim(f"check {line} --strict")
    assert (report["findings"], report["unreached"]) == ([], [])


def test_without_the_election_the_arrive_is_reported(shell):
    report = shell.ptosim("check pipeline_broken.mlir --threads 256", 1)
    (line,) = lines_with((shell / "pipeline_broken.mlir").read_text(), "arrive.shared %full")
    assert found(report) == [("barrier-overflow", line)]
    assert "elect one thread" in shell.text("check pipeline_broken.mlir --threads 256", 1)


def test_without_the_election_the_copys_arrive_is_reported(shell):
    path = shell / "bulk_copy.mlir"
    path.write_text(path.read_text().replace("scf.if %produces", "scf.if %in_first_warp"))
    (line,) = lines_with(path.read_text(), "arrive.expect_tx")
    assert found(shell.ptosim("check bulk_copy.mlir", 1)) == [("barrier-overflow", line)]


@pytest.mark.parametrize("example", ["pipeline.mlir --threads 256", "bulk_copy.mlir"])
def test_a_pipeline_needs_each_of_its_sync_ops(shell, example):
    path = shell / example.split()[0]
    rows = path.read_text().splitlines()
    needed = [i for i, row in enumerate(rows) if "barrier" in row and "nvvm." in row and "fence" not in row]
    assert len(needed) >= 7
    for i in needed:
        path.write_text("\n".join(rows[:i] + rows[i + 1:]))
        assert shell.ptosim(f"check {example}", 1)["findings"], rows[i]


OLD_SPELLINGS = kernel(
    init(3), arrive(), f"%token = nvvm.mbarrier.arrive.nocomplete.shared %bar, %c1 : {P}, i32 -> i64",
    f"nvvm.mbarrier.arrive.expect_tx.shared %bar, %c0 : {P}, i32",
    f"%done = nvvm.mbarrier.test.wait.shared %bar, %token : {P}, i64 -> i1", require("%done", 1, "i1"), wait(0),
    "nvvm.barrier0", "nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}",
    inval())


def test_the_spellings_that_end_in_shared(shell):
    assert check(shell, OLD_SPELLINGS, 1, options="--strict")["unreached"] == []


# ---- Against MLIR itself

needs_mlir = pytest.mark.skipif(not shutil.which("mlir-opt-19"), reason="mlir-opt-19 is not installed")
NEWER_THAN_19 = ("cp.async.bulk", "arrive_drop", "mbarrier.expect_tx", "complete_tx", "mbarrier.arrive %", "reduction",
                 "elect.sync %", "test.wait %", "mbarrier.arrive.nocomplete %", "arrive.expect_tx %")


def mlir_opt(shell, *arguments):
    done = shell.start("mlir-opt-19", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_mlir
@pytest.mark.parametrize("name", ["pipeline", "pipeline_broken"])
def test_the_examples_within_llvm_19_are_valid(shell, name):
    assert "nvvm.mbarrier.arrive" in mlir_opt(shell, f"{name}.mlir")


@needs_mlir
def test_the_twins_within_llvm_19_are_valid(shell):
    texts = [text for twin in ALL.values() for text in (twin.failing, twin.passing)]
    texts += [OLD_SPELLINGS]
    within = [text for text in texts if not any(op in text for op in NEWER_THAN_19)]
    assert len(within) > len(texts) / 2
    (shell / "all.txt").write_text("// -----\n".join(within))
    assert mlir_opt(shell, "--split-input-file", "all.txt").count("llvm.func") == len(within)


@needs_mlir
@pytest.mark.parametrize("printing", ["--mlir-print-debuginfo", "--mlir-print-op-generic"])
@pytest.mark.parametrize("passes", ["", "--convert-scf-to-cf --convert-arith-to-llvm --convert-cf-to-llvm"])
def test_what_mlir_prints_gives_the_same_verdicts(shell, passes, printing):
    (shell / "old.mlir").write_text(OLD_SPELLINGS)
    check(shell, mlir_opt(shell, "--canonicalize", printing, "old.mlir"), 1)
    (shell / "old.mlir").write_text(OLD_SPELLINGS.replace("module {", "gpu.module @m {"))
    check(shell, mlir_opt(shell, printing, "old.mlir"), 1)
    for name, kinds in (("pipeline", []), ("pipeline_broken", ["barrier-overflow"])):
        text = mlir_opt(shell, *passes.split(), printing, f"{name}.mlir")
        assert [kind for kind, _ in found(check(shell, text, 256, len(kinds)))] == kinds
