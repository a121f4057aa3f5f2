"""These tests check how ptosim reads NVVM files, and which options and reports apply to them."""

import json
import re
import shutil
from pathlib import Path

import pytest

from blocks import P, SYNC, arrive, check, found, from_, here, init, kernel, load, marked_lines, require, store, thread
from support.reports import messages
from support.shell import EXAMPLES, ROOT

pytestmark = pytest.mark.usefixtures("nvvm_examples")

FAR = f"%far = llvm.addrspacecast %bar : {P} to !llvm.ptr<7>\n"
YES = "%yes = arith.constant true\n"


@pytest.mark.parametrize("op, words", [
    ("nvvm.wgmma.fence.aligned", "the op nvvm.wgmma.fence.aligned is unknown or not supported"),
    ("%_ = nvvm.shfl.sync bfly %c1, %c1, %c1, %c1 : i32 -> i32", "nvvm.shfl.sync is unknown or not supported"),
    ("%_ = llvm.alloca %c1 x i32 : (i32) -> !llvm.ptr", "llvm.alloca is unknown or not supported"),
    ("pto.barrier <PIPE_ALL>", "pto.barrier is unknown or not supported"),
    (FAR + "%_ = nvvm.mbarrier.arrive %far : !llvm.ptr<7> -> i64", "no token for a cluster-shared pointer"),
    (FAR + "%_ = nvvm.mbarrier.arrive_drop %far : !llvm.ptr<7> -> i64", "no token for a cluster-shared pointer"),
    (FAR + "%_ = nvvm.mbarrier.arrive.expect_tx %far, %c1 : !llvm.ptr<7>, i32 -> i64", "no token for a cluster"),
    (FAR + "%_ = nvvm.mbarrier.arrive_drop.expect_tx %far, %c1 : !llvm.ptr<7>, i32 -> i64", "no token for a cluster"),
    (YES + f"%_ = nvvm.mbarrier.arrive.expect_tx %bar, %c1, predicate = %yes : {P}, i32, i1 -> i64",
     "no token if it has a predicate"),
    (f"%_ = nvvm.mbarrier.arrive %bar : {P} -> i32", "it gives an i64"),
    (f"%_ = nvvm.mbarrier.arrive %bar : {P}", "it has 0 results, but 1 are named"),
    ("%_ = nvvm.barrier -> i32", "a result only if it reduces"),
    ("nvvm.barrier #nvvm.reduction<or> %c1", "it gives an i32"),
    ("%_ = nvvm.barrier #nvvm.reduction<or> %c1 -> i1", "it gives an i32"),
    ("%_ = nvvm.barrier #nvvm.reduction<xor> %c1 -> i32", "expected popc or and or or"),
    ('%_ = "nvvm.barrier"() <{reductionOp = #nvvm.reduction<or>}> : () -> i32', "its predicate go together"),
    (FAR + "nvvm.mbarrier.init %far, %c1 : !llvm.ptr<7>, i32", "expected address space 0 or 3"),
    ("nvvm.mbarrier.init.shared %in, %c1 : !llvm.ptr<1>, i32", "expected address space 3"),
    (YES + f"nvvm.mbarrier.init %bar, %yes : {P}, i1", "%yes is i1; expected i32"),
    (f"nvvm.mbarrier.inval %bar {{relaxed = true}} : {P}", "the attribute relaxed is unknown"),
    (f"nvvm.mbarrier.arrive %bar {{scope = #nvvm.mem_scope<sys>}} : {P}", "expected cta or cluster"),
    (f"nvvm.cp.async.bulk.shared.cluster.global %data, %in, %bar, %c16 multicast_mask = %c1 : {P}, !llvm.ptr<1>",
     "a multicast needs a cluster"),
    (f'%_ = "llvm.load"(%data) <{{ordering = 4 : i64}}> : ({P}) -> i32', "an atomic access is not supported"),
    (f"%_ = llvm.load %data : {P} -> vector<4xf32>", "expected an integer or a float"),
    (f"%_ = llvm.getelementptr %data[0, 1] : ({P}) -> {P}, i32", "the indices do not fit i32"),
    (f"%_ = llvm.getelementptr %data[0] : ({P}) -> {P}, !llvm.array<99999999 x array<99999999 x i8>>",
     "is larger than"),
    (f"%_ = llvm.mlir.addressof @nothing : {P}", "@nothing is not a global"),
    ("%_ = llvm.mlir.constant(255 : i8) : i32", "255 is another number as i8"),
    ("%_ = llvm.mlir.addressof @data : !llvm.ptr<1>", "@data is in address space 3"),
])
def test_a_bad_op_is_a_located_error_even_if_it_never_runs(shell, op, words):
    text = kernel("%never = arith.constant false", "scf.if %never {", here(op), "}")
    report = check(shell, text, 32, 2)
    assert found(report) == [("invalid-ir", *marked_lines(text))]
    assert words in messages(report)[0]


@pytest.mark.parametrize("old, new, words", [
    ("@bars()", "@bars(7 : i64)", "has an initial value"),
    ("3 : i32} : !llvm.array<2 x", "5 : i32} : !llvm.array<2 x", "addr_space = 5 is not supported"),
    ("1024 x i32", "99999 x i32", "but a block has at most 232448"),
    ("@bars()", "@data()", "@data is defined twice"),
    ("nvvm.kernel", "nvvm.reqntid = array<i32: 64, 64>", "1 to 1024 threads"),
    ("nvvm.kernel", "nvvm.reqntid = array<i32: 64>", "--threads contradicts the source"),
    ("nvvm.kernel", "nvvm.maxntid = array<i32: 16>", "has 1 to 16 threads"),
    ("@bars() {", "@bars() {global_type, ", "expected '='"),
    ("llvm.func @k", "llvm.func odd @k", "expected a symbol"),
    ("%in: !llvm.ptr<1>", "%in: !pto.ptr<f32>", "a parameter is a scalar or an !llvm.ptr"),
])
def test_a_bad_declaration_is_a_located_error(shell, old, new, words):
    report = check(shell, kernel().replace(old, new), 32, 2)
    assert words in messages(report)[0] and found(report)[0][1] > 0


@pytest.mark.parametrize("line, words", [
    ("check pipeline.mlir", "give the size of its block with --threads N"),
    ("check pipeline.mlir --threads 1025", "--threads"),
    ("run bulk_copy.mlir", "use 'ptosim check'"),
    ("golden bulk_copy.mlir --out g", "use 'ptosim check'"),
    ("check bulk_copy.mlir --fix fixed.mlir", "--fix is for PTO kernels"),
    ("check bulk_copy.mlir --block-dim 2", "--block-dim is for PTO kernels"),
    ("check bulk_copy.mlir --arch a5", "--arch is for PTO kernels"),
    (f"check {EXAMPLES / 'matmul.pto'} --threads 32", "--threads is for NVVM kernels"),
    ("check bulk_copy.mlir --max-instructions 1000", "more than 1000 instructions"),
    ("check bulk_copy.mlir --max-ops 1000", "--max-ops raises that limit"),
    ("check bulk_copy.mlir --sarif pipeline.mlir", "it is not overwritten"),
])
def test_what_does_not_apply_is_refused(shell, line, words):
    assert words in shell.text(line, 2)


def test_the_limit_on_barriers(shell):
    def with_barriers(count):
        return kernel(f"scf.for %i = %c0 to %c{count} step %c1 : i32 {{",
                      f"%at = llvm.getelementptr %bar[%i] : ({P}, i32) -> {P}, i64", init(1, "%at"), "}"
                      ).replace("2 x i64", "5000 x i64")

    check(shell, with_barriers(4096), 1)
    assert "limit of 4096 mbarriers" in messages(check(shell, with_barriers(4097), 1, 2))[0]


def test_the_result_says_that_fences_are_not_checked(shell):
    assert check(shell, kernel(SYNC), 1)["notes"] == []
    assert "fences change nothing" in check(shell, kernel("nvvm.fence.mbarrier.init"), 1)["notes"][0]


def test_verify_needs_no_threads(shell):
    assert shell.ptosim("verify pipeline_broken.mlir")["entry"] == ["pipeline"]


def test_pto_in_an_mlir_file_stays_pto(shell):
    (shell / "k.mlir").write_text("// Unlike nvvm.barrier\n" + (EXAMPLES / "matmul.pto").read_text())
    assert shell.ptosim("check k.mlir")["arch"] == "a3"
    (shell / "k.mlir").write_text('func.func @k() {\nreturn loc("nvvm.py":1:1)\n}')
    assert shell.ptosim("run k.mlir")["arch"] == "a3"
    (shell / "k.mlir").write_text(kernel(SYNC + ' loc("pto.py":1:1)'))
    assert shell.ptosim("verify k.mlir")["arch"] is None


def test_what_only_guides_the_compiler_is_read(shell):
    text = kernel("%r = llvm.call fastcc tail @same(%c7) {convergent} : (i32 {llvm.noundef}) -> i32", require("%r", 7),
                  '"nvvm.barrier"() <{aligned = true, operandSegmentSizes = array<i32: 0, 0>}> : () -> ()',
                  "%n = nvvm.barrier.reduction #nvvm.reduction<popc> %tid id = %c3 -> i32", require("%n", 39),
                  "nvvm.fence.proxy <async.shared>, space = <cta>", "%yes = arith.constant true",
                  "llvm.cond_br %yes weights([9, 1]), ^on, ^off", "^off:", "llvm.intr.trap", "llvm.unreachable", "^on:")
    same = "llvm.func internal fastcc @same(%a: i32) -> (i32 {llvm.noundef}) {\nllvm.return %a : i32\n}\n"
    text = text.replace("llvm.func @k", same + "llvm.func @k").replace("private @bars(", "linkonce @bars(#llvm.poison")
    check(shell, text.replace("module {", "gpu.module @m<#gpu.select_object<0>> [#nvvm.target] {"), 40)


def test_what_a_directory_stands_for(shell):
    def listed(options):
        return sorted(Path(name).name for name in shell.text(f"check . --list {options}").split())

    examples = ["bulk_copy.mlir", "pipeline.mlir", "pipeline_broken.mlir"]
    assert listed("") == examples
    shutil.copy(EXAMPLES / "matmul.pto", shell.folder)
    assert (listed(""), listed("--threads 2")) == (["matmul.pto"], examples)
    (shell / "case.json").write_text('{"schema": 1, "kernel": "pipeline_broken.mlir"}')
    assert listed("--threads 2") == ["bulk_copy.mlir", "case.json", "pipeline.mlir"]
    report = shell.ptosim("check case.json --threads 256", 1)
    assert (Path(report["file"]).name, report["threads"], report["arch"]) == ("case.json", 256, None)


def test_arguments_decide_what_is_checked(shell):
    text = kernel("scf.for %i = %c0 to %n step %c1 : i32 {", store(), "}", parameters="%n: i32")
    report = check(shell, text, 2)
    assert report["assumed"] == [{"name": "v1", "value": "0"}] and len(report["unreached"]) == 1
    assert found(check(shell, text, 2, 1, "--arg n=1"))[0][0] == "race"


def test_a_shared_parameter_is_shared_memory(shell):
    text = kernel(init(1, "%given"), arrive("%given"), parameters=f"%given: {P}")
    check(shell, text, 1)
    assert found(check(shell, kernel(store("%given"), parameters=f"%given: {P}"), 2, 1))[0][0] == "race"


def test_the_entry_is_the_marked_function_or_the_named_one(shell):
    text = kernel(store()).replace("llvm.func @k", "gpu.func @other() kernel {\ngpu.return\n}\nllvm.func @k")
    check(shell, text, 2, 0, "--entry other")
    assert "2 kernels: 1 ok, 1 with findings" in shell.text("check k.mlir --threads 2", 1)
    assert check(shell, text.replace(") kernel {", ") {"), 2, 1)["entry"] == ["k"]


def test_known_findings_and_reports(shell):
    line = "check pipeline_broken.mlir --threads 256"
    shell.text(f"{line} --json-file known.json --sarif out.sarif", 1)
    (result,) = json.loads((shell / "out.sarif").read_text())["runs"][0]["results"]
    assert result["ruleId"] == "barrier-overflow"
    report = shell.ptosim(f"{line} --baseline known.json")
    assert len(report["accepted"]) == 1 and "did not reach its end" in report["notes"][0]
    text = kernel(store() + "  // ptosim-ignore race: any thread's id will do", SYNC, load())
    assert len(check(shell, text, 2)["accepted"]) == 1


def test_accepting_one_race_leaves_the_others_of_that_op(shell):
    text = kernel(thread(0, store() + "  // ptosim-ignore race: known"), thread(1, store("%data2")),
                  f"%at = llvm.getelementptr %data[%tid] : ({P}, i32) -> {P}, !llvm.array<512 x i32>",
                  f"%other = llvm.getelementptr %at[-1024] : ({P}) -> {P}, i32", from_(2, load("%other")))
    report = check(shell, text, 4, 1)
    assert (len(report["accepted"]), len(report["findings"])) == (1, 1)


def test_a_file_as_windows_saves_it(shell):
    text = "\ufeff" + (shell / "pipeline_broken.mlir").read_text().replace("\n", "\r\n").replace("@full", '@"満杯"')
    (shell / "k.mlir").write_bytes(text.encode())
    assert found(shell.ptosim("check k.mlir --threads 256", 1)) == found(
        shell.ptosim("check pipeline_broken.mlir --threads 256", 1))


def test_standard_input(shell):
    (shell / "k.mlir").write_text(kernel(require("%tid", 0)))
    shell.run("check - --threads 2", status=1, input=(shell / "k.mlir").read_text())


def test_every_llvm_op_of_the_manual_is_known(shell):
    rows = re.findall(r"^\| `llvm` \w+ \|(.*)", (ROOT / "docs/counted-barriers.md").read_text(), re.MULTILINE)
    names = re.findall("`(.*?)`", "".join(rows))
    assert len(names) > 40
    for number, name in enumerate(names):
        (shell / f"op{number}.mlir").write_text(kernel(f"llvm.{name} ?"))
    assert "unknown" not in shell.text("check . --threads 1", 2)
