"""What the checkers, the repairs, the probes and the timing model make of vector scopes."""

import numpy as np
import pytest

from support.edits import line_of
from support.op_table import covers_together
from support.registers import kernel_around

PTR, VEC, MASK = "!pto.ptr<f32, ub>", "!pto.vreg<64xf32>", "!pto.mask<b32>"
INDICES = sorted({0, 1, 2, 8, 32, 64, 128, 192, 256, 1024, 65536})
PROLOGUE = "\n".join(
    [
        *(f"%c{i} = arith.constant {i} : index" for i in INDICES),
        f"%p = pto.castptr %zero : i64 -> {PTR}",
        "%f = arith.constant 2.0 : f32",
        f'%all = pto.pset_b32 "PAT_ALL" : {MASK}',
        f'%eight = pto.pset_b32 "PAT_VL8" : {MASK}',
        f"%two = pto.vbr %f : f32 -> {VEC}",
    ]
)
SCALAR_STORE = f"pto.store_scalar %f, %p[%c1] : {PTR}, f32"
SCALAR_LOAD = f"%s = pto.load_scalar %p[%c1] : {PTR} -> f32"


def load(name, offset):
    return f"%{name} = pto.vlds %p[%{offset}] : {PTR} -> {VEC}"


def store(name, offset, mask="all"):
    return f"pto.vsts %{name}, %p[%{offset}], %{mask} : {VEC}, {PTR}, {MASK}"


def unary(name, op, source, mask="all"):
    return f"%{name} = pto.{op} %{source}, %{mask} : {VEC}, {MASK} -> {VEC}"


def bar(kind):
    return f'pto.mem_bar "{kind}"'


def loop(end, step, *body):
    return "\n".join([f"scf.for %i = %c0 to %{end} step %{step} {{", *body, "}"])


def kernel(*lines, size=1024, **options):
    return kernel_around("\n".join([PROLOGUE, *lines]), size, **options)


def findings(shell, text, options="", command="check"):
    return shell.ptosim(f"{command} {shell.save('k.pto', text)} {options}", None)["findings"]


def kinds(found):
    return [finding["kind"] for finding in found]


def lines_of(finding):
    return [location["line"] for location in finding["locations"]]


def notes_of(finding):
    return " ".join(note["message"] for note in finding["notes"])


def floats_out(shell, text, values, options=""):
    shell.write("in.bin", values)
    report = shell.ptosim(f"run {shell.save('k.pto', text)} --arg in=@in.bin --out out {options}")
    return shell.read(report["written"][0])


# ---- mem_bar

# The mem_bar that is needed, what comes before it, and what comes after it.
HAZARDS = [
    ("VST_VLD", [store("two", "c0")], [load("a", "c32"), store("a", "c128")]),
    ("VLD_VST", [load("a", "c0")], [store("two", "c32"), store("a", "c128")]),
    ("VST_VST", [unary("a", "vneg", "two"), store("two", "c0")], [store("a", "c32")]),
    ("VST_LD", [store("two", "c0")], [SCALAR_LOAD]),
    ("VLD_ST", [load("a", "c0")], [SCALAR_STORE, store("a", "c128")]),
    ("VST_ST", [store("two", "c0")], [SCALAR_STORE]),
    ("ST_VLD", [SCALAR_STORE], [load("a", "c0"), store("a", "c128")]),
    ("ST_VST", [SCALAR_STORE], [store("two", "c0")]),
]


@pytest.mark.parametrize("needed, before, after", HAZARDS, ids=[hazard[0] for hazard in HAZARDS])
def test_only_the_right_mem_bar_orders_two_accesses_and_fix_adds_it(shell, needed, before, after):
    text = kernel(*before, *after)
    assert not findings(shell, text, "--fix fixed.pto")
    (race,) = findings(shell, text)
    assert (race["kind"], race["severity"]) == ("race", "error")
    assert lines_of(race) == [line_of(text, after[0]), line_of(text, before[-1])]
    assert bar(needed) in notes_of(race)
    assert (shell / "fixed.pto").read_text() == kernel(*before, bar(needed), *after)
    first, second = ("V" if side.startswith("V") else "S" for side in needed.split("_"))
    others = [hazard[0] for hazard in HAZARDS if hazard[0] != needed]
    assert not findings(shell, kernel(*before, bar(f"{first}{second}_ALL"), *after))
    for other in others[:3]:
        assert kinds(findings(shell, kernel(*before, bar(other), *after))) == ["race"]


ORDERED = {
    "in_place": [loop("c256", "c64", load("a", "i"), unary("b", "vabs", "a"), store("b", "i"))],
    "short_rows_in_place": [loop("c128", "c8", load("a", "i"), unary("b", "vabs", "a"), store("b", "i", "eight"))],
    "one_register_twice": [store("two", "c0"), store("two", "c32")],
    "one_store_in_a_loop": [loop("c192", "c64", load("a", "i"), store("a", "c192"))],
    "through_a_reload": [
        *(load("a", "c0"), store("a", "c64"), bar("VST_VLD"), load("b", "c64")),
        *(unary("c", "vneg", "b"), store("c", "c64"), store("c", "c0")),
    ],
}


@pytest.mark.parametrize("name", ORDERED)
def test_accesses_that_registers_order_are_no_race(shell, name):
    assert not findings(shell, kernel(*ORDERED[name]))


def test_a_race_between_two_trips_of_a_loop_is_counted(shell):
    (race,) = findings(shell, kernel(loop("c8", "c1", load("a", "c0"), unary("b", "vneg", "a"), store("b", "c0"))))
    assert race["count"] == 7 and "VST_VLD" in notes_of(race) and "on visit 1" in notes_of(race)


def test_a_store_that_needs_only_a_later_load_gets_a_warning(shell):
    (race,) = findings(shell, kernel(load("a", "c0"), load("b", "c64"), store("b", "c0"), store("a", "c128")))
    assert (race["kind"], race["severity"]) == ("race", "warning")


# ---- Other pipes


@pytest.mark.parametrize("scope", ["pto.vecscope", ""])
def test_a_missing_flag_is_found_at_the_load_and_mended_outside_the_scope(shell, scope):
    text = kernel(load("a", "c0"), store("a", "c64"), scope=scope)
    broken = "\n".join(line for line in text.splitlines() if "<PIPE_MTE2>" not in line)
    assert not findings(shell, broken, "--fix fixed.pto")
    found = findings(shell, broken)
    assert set(kinds(found)) == {"race"}
    assert [line_of(broken, "pto.vlds"), line_of(broken, "pto.mte_gm_ub")] in map(lines_of, found)
    assert not findings(shell, (shell / "fixed.pto").read_text())
    values = np.arange(256.0)
    assert list(floats_out(shell, broken, values, "--sync auto")[64:128]) == list(values[:64])


def test_lanes_that_no_store_needs_race_with_nothing(shell):
    def beside_a_copy(mask):
        text = kernel(load("a", "c0"), unary("b", "vexp", "a"), store("b", "c128", mask), size=32)
        copy = "pto.mte_gm_ub %in, %next, %zero, %loaded nburst(%one, %loaded, %loaded)"
        late = f"%next = pto.castptr %loaded : i64 -> !pto.ptr<ui8, ub>\n{copy}"
        late += " : !pto.ptr<ui8>, !pto.ptr<ui8, ub>, i64, i64, i64, i64, i64\npto.vecscope {"
        return findings(shell, text.replace("pto.vecscope {", late))

    assert not beside_a_copy("eight")
    assert "race" in kinds(beside_a_copy("all"))


def test_a_scope_waits_in_its_queue_for_a_flag_that_is_set_later(shell):
    set_flag = "  pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]\n"
    text = kernel(load("a", "c0"), unary("b", "vneg", "a"), store("b", "c0")).replace(set_flag, "")
    text = text.replace("  pto.set_flag[<PIPE_V>", set_flag + "  pto.set_flag[<PIPE_V>")
    for schedule in ("eager", "lazy"):
        assert list(floats_out(shell, text, np.arange(256.0), f"--schedule {schedule}")[:64]) == list(-np.arange(64))


# ---- Faults of one access


def test_unwritten_lanes_are_a_finding_only_if_they_reach_an_output(shell):
    def reading(*lines):
        return findings(shell, kernel(load("a", "c0"), *lines, size=32, loaded=32))

    assert not reading(unary("b", "vexp", "a"), store("b", "c0", "eight"))
    assert not reading(unary("b", "vcadd", "a", "eight"), store("b", "c0", "eight"))
    assert not reading(store("a", "c128"))
    (finding,) = reading(unary("b", "vcadd", "a"), store("b", "c0", "eight"))
    assert finding["kind"] == "uninitialized-read" and finding["message"].startswith("vlds reads 256 bytes of %p")


def test_what_a_scope_has_stored_is_written_for_its_later_loads(shell):
    lines = [store("two", "c128"), bar("VST_VLD"), load("a", "c128"), store("a", "c0")]
    assert not findings(shell, kernel(*lines, size=256))


@pytest.mark.parametrize(
    "line, kind",
    [
        (load("a", "c1"), "misaligned"),
        (store("two", "c2"), "misaligned"),
        (load("a", "c65536"), "out-of-bounds"),
        (store("two", "c65536", "eight"), "out-of-bounds"),
        (f"%x = pto.vldas %p : {PTR} -> !pto.align\n%q = pto.addptr %p, %c1024 : {PTR} -> {PTR}\n"
         f"%r = pto.addptr %q, %c1 : {PTR} -> {PTR}\n"
         f"%a, %y = pto.vldus %r, %x : {PTR}, !pto.align -> {VEC}, !pto.align", "precondition"),
    ],
)
def test_a_bad_address_is_found_at_its_op(shell, line, kind):
    text = kernel(line)
    (finding,) = findings(shell, text)
    assert (finding["kind"], lines_of(finding)) == (kind, [line_of(text, line.splitlines()[-1])])


@pytest.mark.parametrize(
    "line, cause",
    [
        (f'%m = pto.pset_b16 "PAT_ALL" : !pto.mask<b16>\n%a = pto.vabs %two, %m : {VEC}, !pto.mask<b16> -> {VEC}',
         "mask is mask<b16>; expected mask<b32>"),
        (f'%m = pto.pset_b32 "PAT_VL12" : {MASK}', "pattern = PAT_VL12 is not supported"),
        (f"%a = pto.vabs %two, %all : {VEC}, {MASK} -> !pto.vreg<64xi32>", "result is vreg<64xi32>"),
        (f"%a = pto.vlds %p[%c0] : {PTR} -> !pto.vreg<32xf32>", "a vector register has 256 bytes"),
        (f"%a = pto.vlds %in[%c0] : !pto.ptr<ui8> -> {VEC}", "reaches only UB"),
        (f'%a = pto.vcvt %two, %all {{rnd = "R", sat = "SAT"}} : {VEC}, {MASK} -> !pto.vreg<128xf16>', "needs part"),
        (f'%a = pto.vcvt %two, %all {{part = "P0"}} : {VEC}, {MASK} -> !pto.vreg<256xi8>', "not convert f32 to i8"),
        (f"%a = pto.vshrs %two, %f, %all : {VEC}, f32, {MASK} -> {VEC}", "scalar is f32; expected i16"),
        ("pto.vecscope {}", "cannot nest"),
        ("pto.barrier <PIPE_V>", "must stand outside the vector scope"),
    ],
)
def test_a_wrong_type_mask_or_mode_is_a_located_error(shell, line, cause):
    text = kernel(line)
    (finding,) = findings(shell, text, command="verify")
    assert cause in finding["message"] and lines_of(finding) == [line_of(text, line.splitlines()[-1])]


# ---- The forms of a scope


@covers_together("strict_vecscope")
def test_a_strict_scope_sees_only_its_arguments(shell, claim):
    body = f"^bb0(%p: {PTR}, %c0: index):\n" + "\n".join(
        [f'%all = pto.pset_b32 "PAT_ALL" : {MASK}', load("a", "c0"), unary("b", "vneg", "a"), store("b", "c0")]
    )
    scope = f"%q = pto.castptr %zero : i64 -> {PTR}\n%o = arith.constant 0 : index\n"
    scope += f"pto.strict_vecscope(%q, %o) {{\n{body}\n}} : ({PTR}, index) -> ()"
    text = kernel_around(scope, 256, scope="")
    assert list(floats_out(shell, text, np.arange(64.0))) == list(-np.arange(64))
    (finding,) = findings(shell, text.replace("vlds %p[%c0]", "vlds %p[%o]"))
    assert "%o is not defined here" in finding["message"]


def test_an_inferred_scope_makes_pure_registers_again_and_refuses_loaded_ones(shell):
    barrier = "pto.barrier <PIPE_V>"
    text = kernel(unary("a", "vneg", "two"), barrier, store("a", "c0", "eight"), scope="")
    assert list(floats_out(shell, text, np.zeros(256))[:9]) == [-2] * 8 + [0]
    (finding,) = findings(shell, kernel(load("a", "c0"), barrier, store("a", "c64"), scope=""))
    assert "do not outlive their scope" in finding["message"]


def test_registers_that_a_loop_carries_keep_their_values(shell):
    body = f"%sum = pto.vadd %x, %y, %all : {VEC}, {VEC}, {MASK} -> {VEC}\nscf.yield %y, %sum : {VEC}, {VEC}"
    head = f"%r:2 = scf.for %i = %c0 to %c8 step %c1 iter_args(%x = %two, %y = %two) -> ({VEC}, {VEC})"
    fibonacci = f"{head} {{\n{body}\n}}"
    assert set(floats_out(shell, kernel(fibonacci, store("r#1", "c0")), np.zeros(256))[:64]) == {2 * 55}


# ---- Probes


def test_a_register_can_be_dumped_and_a_nan_is_trapped_at_its_op(shell):
    text = kernel(load("a", "c0"), unary("b", "vsqrt", "a"), store("b", "c0"))
    line, values = line_of(text, "pto.vsqrt"), np.arange(256.0) ** 2
    floats_out(shell, text, values, f"--dump {line}")
    (dump,) = (shell / "out").rglob(f"line{line}_0.npy")
    assert list(np.load(dump).ravel()) == list(range(64))
    shell.write("in.bin", -values)
    (finding,) = findings(shell, text, "--arg in=@in.bin --trap-nan", "run")
    assert (finding["kind"], lines_of(finding)) == ("trap", [line])


def test_golden_picks_inputs_and_a_tolerance_for_the_ops_of_a_scope(shell):
    text = kernel(load("a", "c0"), unary("b", "vln", "a"), store("b", "c0"), size=256).replace("ui8", "f32")
    shell.golden(text)
    (expect,) = shell.case()["expect"]
    inputs = shell.read("g/v1.bin")
    assert inputs.min() > 0 and 0 < expect["rtol"] < 0.01
    assert np.array_equal(shell.read(f"g/{expect['file']}"), np.log(inputs).astype("f4"))


# ---- Time


def busy_cycles(shell, *lines, options=""):
    text = kernel_around("\n".join([*PROLOGUE.splitlines()[:-2], *lines]), 1 << 17)
    pipes = shell.ptosim(f"run {shell.save('k.pto', text)} {options}")["pipes"]
    return next(pipe["busy"] for pipe in pipes if pipe["pipe"] == "V")


def test_the_time_of_a_scope_follows_the_vendors_latencies_and_ports(shell):
    def adding(end):
        add = f"%c = pto.vadd %a, %b, %all : {VEC}, {VEC}, {MASK} -> {VEC}"
        return busy_cycles(shell, loop(end, "c64", load("a", "i"), load("b", "i"), add, store("c", "i")))

    def chain(op, length):
        return busy_cycles(shell, load("v0", "c0"), *(unary(f"v{i + 1}", op, f"v{i}") for i in range(length)))

    # The vendor's simulator gives 55 cycles for a TADD of one register. Two accesses to UB can start in each cycle.
    assert adding("c64") == 55
    assert adding("c1024") - adding("c256") == pytest.approx(12 * 3 / 2, abs=1)
    # Its table of forwarding has 13 cycles from one exp to the next, and 2 for abs.
    assert chain("vexp", 12) - chain("vexp", 2) == 130
    assert chain("vabs", 12) - chain("vabs", 2) == 20


def test_a_mem_bar_holds_later_loads_and_a_description_can_change_the_numbers(shell):
    lines = [load("a", "c0"), store("a", "c64"), bar("VST_VLD"), load("b", "c128"), store("b", "c192")]
    assert busy_cycles(shell, *lines) - busy_cycles(shell, *lines[:2]) == 9 - 2 + 9
    shell.save("slow.json", '{"schema": 1, "name": "slow", "base": "950", "scope": {"load": {"latency_cycles": 29}}}')
    assert busy_cycles(shell, *lines, options="--chip slow.json") - busy_cycles(shell, *lines) == 2 * 20
