"""This module writes NVVM kernels from short pieces.

In them %cN is the i32 N, %bar and %bar2 are mbarriers, and %data is 4 KiB of shared memory.
"""

import itertools
import re

from support.edits import lines_with

NUMBERS = itertools.count()
P = "!llvm.ptr<3>"
SYNC = "nvvm.barrier"
WARP_SYNC = "nvvm.bar.warp.sync %c4294967295 : i32"


def lines(*parts):
    return "\n".join(parts)


def kernel(*parts, parameters="%in: !llvm.ptr<1>"):
    """Each %_ becomes a new name."""
    body = re.sub(r"%_", lambda _: f"%unused{next(NUMBERS)}", lines(*parts))
    constants = [f"%c{n} = arith.constant {n} : i32" for n in sorted(set(re.findall(r"%c(\d+)\b", body)), key=int)]
    return lines(
        "module {",
        "llvm.mlir.global private @bars() {addr_space = 3 : i32} : !llvm.array<2 x i64>",
        "llvm.mlir.global private @data() {addr_space = 3 : i32} : !llvm.array<1024 x i32>",
        f"llvm.func @k({parameters}) attributes {{nvvm.kernel}} {{",
        *constants,
        "%tid = nvvm.read.ptx.sreg.tid.x : i32",
        f"%bar = llvm.mlir.addressof @bars : {P}",
        f"%bar2 = llvm.getelementptr %bar[1] : ({P}) -> {P}, i64",
        f"%data = llvm.mlir.addressof @data : {P}",
        f"%data2 = llvm.getelementptr %data[512] : ({P}) -> {P}, i32",
        f"%own = llvm.getelementptr %data[%tid] : ({P}, i32) -> {P}, i32",
        body,
        "llvm.return",
        "}",
        "}\n",
    )


def when(test, value, *parts):
    """Runs the parts in the threads whose id passes the test."""
    flag = f"%flag{next(NUMBERS)}"
    return lines(f"{flag} = arith.cmpi {test}, %tid, %c{value} : i32", f"scf.if {flag} {{", *parts, "}")


def thread(number, *parts):
    return when("eq", number, *parts)


def below(number, *parts):
    return when("ult", number, *parts)


def from_(number, *parts):
    return when("uge", number, *parts)


def init(count, bar="%bar"):
    return f"nvvm.mbarrier.init.shared {bar}, %c{count} : {P}, i32"


def setup(*counts):
    return lines(thread(0, *(init(count, bar) for count, bar in zip(counts, ("%bar", "%bar2")))), SYNC)


def inval(bar="%bar"):
    return f"nvvm.mbarrier.inval.shared {bar} : {P}"


def arrive(bar="%bar", token="%_"):
    return f"{token} = nvvm.mbarrier.arrive.shared {bar} : {P} -> i64"


def counted(op, count, bar="%bar"):
    """An mbarrier op with a count of arrivals or of bytes."""
    types = P if op in ("arrive", "arrive_drop") else f"{P}, i32"
    result, gives = ("%_ = ", " -> i64") if op.endswith("nocomplete") else ("", "")
    return f"{result}nvvm.mbarrier.{op} {bar}, %c{count} : {types}{gives}"


def wait(parity, bar="%bar"):
    return f"nvvm.mbarrier.try_wait.parity.shared {bar}, %c{parity}, %c1000 : {P}, i32, i32"


def probe(result, state, bar="%bar"):
    """The state is a token, or else a parity."""
    operand, kind = (state, "i64") if isinstance(state, str) else (f"%c{state}", "i32")
    return f"{result} = nvvm.mbarrier.test.wait {bar}, {operand} : {P}, {kind} -> i1"


def spin(state, bar="%bar"):
    return lines("scf.while : () -> () {", probe("%done", state, bar), "%yes = arith.constant true",
                 "%again = arith.xori %done, %yes : i1", "scf.condition(%again)", "} do {", "scf.yield", "}")


def copy(size, to="%data", bar="%bar"):
    return f"nvvm.cp.async.bulk.shared.cluster.global {to}, %in, {bar}, %c{size} : {P}, !llvm.ptr<1>"


def load(address="%data", result="%_"):
    return f"{result} = llvm.load {address} : {P} -> i32"


def store(address="%data", value="%tid"):
    return f"llvm.store {value}, {address} : i32, {P}"


def named(number, threads, op="barrier"):
    return f"nvvm.{op} id = %c{number} number_of_threads = %c{threads}"


def require(value, expected, kind="i32"):
    """Traps unless the value is that number."""
    return lines("scf.execute_region {", f"%wanted = arith.constant {expected} : {kind}",
                 f"%holds = arith.cmpi eq, {value}, %wanted : {kind}", f'cf.assert %holds, "{value} is {expected}"',
                 "scf.yield", "}")


def here(op):
    """Marks the op at which the finding must stand."""
    return op + "  // <-"


def marked_lines(text):
    return lines_with(text, "// <-")


def check(shell, text, threads, status=0, options=""):
    (shell / "k.mlir").write_text(text)
    return shell.ptosim(f"check k.mlir --threads {threads} {options}", status)


def found(report):
    return [(finding["kind"], finding["locations"][0]["line"]) for finding in report["findings"]]
