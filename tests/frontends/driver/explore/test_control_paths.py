"""These tests check that `ptosim check` takes the control paths that other arguments would.

It must not blame the kernel for a value that ptosim made up.
"""

import pytest

from support.marked_kernels import ALL, TILE, cpp, finding_at_mark, ir, load, marked_line, options_of, save, store

COPY = "ROW(a, 0, 64); LOAD(a, in); ALL; STORE(out, a); ALL;\n"
RACE = "{ ROW(b, 256, 64); TEXPANDS(b, 1.f); STORE(out + 64, b); ALL; }  // here\n"
IR_COPY = (load("%a"), ALL, store("%a"), ALL)
IR_RACE = (load("%b", name="other"), store("%b", "%c1", "next") + "  // here", ALL)

FAULTS = {
    "no trip leaves a flag up": (
        "flag-leak",
        cpp(
            ", int n",
            f"""{COPY}set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);  // here
for (int i = 0; i < n; ++i) {{
  if (i == 0) wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  STORE(out + i * 64, a); ALL;
}}""",
        ),
    ),
    "one trip never primes the second buffer": (
        "deadlock",
        cpp(
            ", int n",
            """ROW(a, 0, 64);
for (int i = 0; i < n / 64; ++i) {
  LOAD(a, in + i * 64); ALL; STORE(out + i * 64, a); ALL;
  if (i < 2) set_flag(PIPE_MTE3, PIPE_MTE2, event_t(i));
}
if (n >= 64) { wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0); wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID1); }  // here""",
        ),
    ),
    "an odd count ends in the unguarded half": (
        "race",
        cpp(
            ", int n",
            """ROW(a, 0, 64); TEXPANDS(a, 0.f); ALL;
for (int i = 0; i < n; ++i) {
  STORE(out + i * 64, a);
  if (i % 2 == 1 || n == 1) ALL;
}
TEXPANDS(a, 1.f);  // here""",
        ),
    ),
    "a ragged tail has no flag": (
        "race",
        cpp(
            ", int n",
            """for (int at = 0; at < n; at += 64) {
  ROW(a, 0, min(64, n - at)); LOAD(a, in + at);
  if (n - at >= 64) ALL;
  STORE(out + at, a); ALL;  // here
}""",
        ),
    ),
    "a second trip over vast tiles": (
        "race",
        cpp(
            ", int n",
            "ROW(a, 0, 64); TEXPANDS(a, 0.f); ALL;\n"
            "for (int i = 0; i < (n + 32767) / 32768; ++i) STORE(out, a);  // here",
        ),
    ),
    "one exact value": ("race", cpp(", int n", f"{COPY}if (3 * n - 7 == 2324) {RACE}")),
    "two exact values": ("race", cpp(", int m, int n", f"{COPY}if (m == 19 && n == 1000) {RACE}")),
    "a negative offset": ("race", cpp(", int shift", f"{COPY}if (shift < -4) {RACE}")),
    "a float": ("race", cpp(", float beta", f"{COPY}if (beta == 0.f) {RACE}")),
    "the case of a switch": (
        "race",
        cpp(", int size", f"{COPY}switch (size) {{\ncase 16: TNEG(a, a); break;\ncase 96: {RACE}}}"),
    ),
    "three sizes that must each fill a tile": (
        "race",
        cpp(", int m, int n, int k", f"for (int i = 0; i < (m / 32) * (n / 64) * (k / 256); ++i) {RACE}"),
    ),
    "an optional buffer that is left out": (
        "uninitialized-read",
        cpp(
            ", __gm__ float* bias",
            """ROW(a, 0, 64); ROW(b, 256, 64); LOAD(a, in);
if (bias != nullptr) LOAD(b, bias);
ALL; TADD(a, a, b);  // here
ALL; STORE(out, a);""",
        ),
    ),
    "an address that is wrong wherever its branch runs": (
        "out-of-bounds",
        cpp(", int mode", f"{COPY}if (mode == 5) {{ ROW(b, 1 << 20, 64); TEXPANDS(b, 1.f); }}  // here"),
    ),
    "a length in a buffer": ("race", cpp(", __gm__ int* length", f"{COPY}if (length[0] == 77) {RACE}")),
    "IR with no trip": (
        "deadlock",
        ir(
            ", %n: index",
            *IR_COPY,
            "scf.for %i = %c0 to %n step %c1 {",
            "%first = arith.cmpi eq, %i, %c0 : index",
            "scf.if %first {\npto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]\n}",
            store("%a", "%i", "each"),
            ALL,
            "}",
            "pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]  // here",
        ),
    ),
    "IR with two exact values": (
        "race",
        ir(
            ", %m: index, %n: index",
            *IR_COPY,
            "%left = arith.cmpi eq, %m, %c23 : index",
            "%right = arith.cmpi sgt, %n, %c5000 : index",
            "%both = arith.andi %left, %right : i1",
            "scf.if %both {",
            *IR_RACE,
            "}",
        ),
    ),
    "IR with the other side of a branch": (
        "race",
        ir(
            ", %n: index",
            "%is_short = arith.cmpi slt, %n, %c10 : index",
            "scf.if %is_short {",
            *IR_COPY,
            f"pto.tneg ins(%a : {TILE}) outs(%a : {TILE})",
            "} else {",
            *IR_RACE,
            "}",
        ),
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_on_any_path_is_found_and_its_arguments_show_it_again(shell, name):
    kind, text = FAULTS[name]
    file = save(shell, text)
    finding = finding_at_mark(shell.ptosim(f"check {file}", 1), text, kind)
    finding_at_mark(shell.ptosim(f"run {file} {options_of(finding)}", 1), text, kind)


SOUND = {
    "a divisor": cpp(", int n, int parts", f"for (int i = 0; i < n / parts; ++i) {{ {COPY} }}"),
    "a precondition": cpp(", int n", f"#include <cassert>\nassert(n > 0 && n % 48 == 0);\n{COPY}"),
    "a width that must fit its tile": cpp(", int n", "ROW(a, 0, n); LOAD(a, in); ALL; STORE(out, a);"),
    "a sum of at least one term": cpp(
        ", int n",
        """ROW(sum, 0, 64); ROW(term, 256, 64);
for (int i = 0; i < n; ++i) {
  LOAD(term, in + i * 64); ALL;
  if (i == 0) TMOV(sum, term); else TADD(sum, sum, term);
  ALL;
}
STORE(out, sum);""",
    ),
    "a mode that is one of two": cpp(
        ", int mode",
        """ROW(a, 0, 64);
if (mode == 0) TEXPANDS(a, 0.f); else if (mode == 1) LOAD(a, in);
ALL; STORE(out, a);""",
    ),
    "strides that keep rows apart": cpp(
        ", int heads, int rows, int head_stride, int row_stride",
        """ROW(a, 0, 64); LOAD(a, in); ALL;
for (int h = 0; h < heads; ++h)
  for (int r = 0; r < rows; ++r) STORE(out + h * head_stride + r * row_stride, a);""",
    ),
    "columns in whole tiles": cpp(
        ", int columns",
        """ROW(a, 0, 64); LOAD(a, in); ALL;
for (int r = 0; r < 2; ++r)
  for (int c = 0; c < columns; c += 64) STORE(out + r * columns + c, a);""",
    ),
    "indices into a table of any size": cpp(
        ", __gm__ int* picks, int size",
        """using Indices = Tile<TileType::Vec, int, 1, 64>;
ROW(table, 0, size); ROW(picked, 256, 64); Indices indices, spare; TASSIGN(indices, 512); TASSIGN(spare, 768);
GlobalTensor<int, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 1, 1>> source(picks);
LOAD(table, in); TLOAD(indices, source); ALL;
TGATHER(picked, table, indices, spare); ALL; STORE(out, picked);""",
    ),
    "slots that differ": cpp(
        ", __gm__ int* slots",
        "ROW(a, 0, 64); LOAD(a, in); ALL;\nfor (int i = 0; i < 32; ++i) STORE(out + slots[i] * 64, a);",
    ),
    "offsets that rise, behind a pointer to bytes": cpp(
        ", __gm__ uint8_t* bytes, int batch",
        """auto offsets = reinterpret_cast<__gm__ int32_t*>(bytes);
ROW(a, 0, 64); LOAD(a, in); ALL;
for (int b = 0; b < batch; ++b) {
  const uint32_t length = offsets[b + 1] - offsets[b];
  for (uint32_t r = 0; r < length; ++r) STORE(out + (offsets[b] + r) * 64, a);
}""",
    ),
    "a base and a size that bound each other": ir(
        ", %base: index, %rows: index",
        "scf.for %i = %c0 to %c20 step %c1 {",
        "%offset = arith.muli %i, %c512 : index",
        "%row = arith.addi %base, %offset : index",
        load("%a", "%row"),
        ALL,
        store("%a", "%i"),
        ALL,
        "}",
        rows="%rows",
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_no_value_that_a_launch_would_not_use_blames_the_kernel(shell, name):
    text = SOUND[name]
    file = save(shell, "#include <cassert>\n" + text.replace("#include <cassert>\n", "") if "assert" in text else text)
    report = shell.ptosim(f"check {file}")
    assert report["findings"] == [] and report["unreached"] == []
    assert shell.ptosim(f"run {file} --out out")["written"] == ["out/v1.bin"]


@pytest.mark.parametrize(
    "loop, option",
    [
        ("for (int i = 0; i < n; ++i) { WORK; if (i == 0) SET; }", "--arg n=0"),
        ("for (int i = 1; i < n; i *= 2) { WORK; if (2 * i == n) SET; } if (n < 2) SET;", "--arg n=3"),
    ],
)
def test_a_fault_that_needs_a_doubtful_size_is_a_warning(shell, loop, option):
    loop = loop.replace("WORK", COPY).replace("SET", "set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0)")
    text = cpp(", int n", f"{loop}\nwait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);  // here")
    file = save(shell, text)
    assert finding_at_mark(shell.ptosim(f"check {file}"), text, "deadlock")["severity"] == "warning"
    assert finding_at_mark(shell.ptosim(f"check {file} {option}", 1), text, "deadlock")["severity"] == "error"


def test_another_call_of_the_same_lines_does_not_show_that_a_size_may_be_zero(shell):
    helper = """AICORE void step(__gm__ float* out, int i) {
  ROW(c, 512, 64); TEXPANDS(c, 0.f); ALL;
  if (i == 0) { TABS(c, c); ALL; }
  STORE(out + i * 64, c); ALL;
}
"""
    body = """for (int i = 0; i < n && i < 6; ++i) { step(out, i); if (i == 0) set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); }
for (int i = n; i >= 0 && i < 8; ++i) step(out, i);
wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);  // here"""
    text = cpp(", unsigned char n", body)
    text = text.replace("__global__", helper + "__global__")
    assert finding_at_mark(shell.ptosim(f"check {save(shell, text)}"), text, "deadlock")["severity"] == "warning"


@pytest.mark.parametrize("command", ["check", "run"])
def test_an_accepted_deadlock_hides_nothing_after_it(shell, command):
    hang = "wait_flag(PIPE_MTE2, PIPE_S, EVENT_ID3);  // ptosim-ignore deadlock: set by the caller\n"
    text = cpp("", hang + RACE)
    report = shell.ptosim(f"{command} {save(shell, text)}", 1)
    assert [each["kind"] for each in report["accepted"]] == ["deadlock"] and finding_at_mark(report, text, "race")
    assert "not checked" not in shell.text(f"{command} {save(shell, cpp('', hang + COPY))}")


def test_a_baseline_of_stops_hides_no_race_on_another_path(shell):
    stops = ("pto.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID1>]", "pto.wait_flag[<PIPE_MTE2>, <PIPE_S>, <EVENT_ID2>]")
    branch = ("%odd = arith.cmpi eq, %n, %c77 : index", "scf.if %odd {", *IR_RACE, "}")
    text = ir(", %n: index", stops[0], *IR_COPY, stops[1], *branch)
    file = save(shell, text)
    found = [shell.ptosim(f"check {file} --json-file 0.json", 1)]
    found += [shell.ptosim(f"check {file} --baseline {i}.json --json-file {i + 1}.json", 1) for i in (0, 1)]
    assert [[each["kind"] for each in report["findings"]] for report in found] == [["deadlock"], ["deadlock"], ["race"]]
    assert "--arg n=77" in options_of(finding_at_mark(found[2], text, "race"))
    assert len(shell.ptosim(f"check {file} --baseline 2.json")["accepted"]) == 3


@pytest.mark.parametrize(
    "command, body, cause",
    [
        ("check", f"{COPY}if (n == 7) mad_mx(1);  // here", "ptosim lacks this intrinsic"),
        ("check", f"{COPY}if (n == 1) set_ctrl(sbitset1(get_ctrl(), 53));  // here", "ptosim lacks bit 53"),
        ("check", f"{COPY}if (n > 900) {{ Bytes b; TASSIGN(b, 512); TEXP(b, b); }}  // here", "the element type i8"),
        ("check", f"for (int i = 0; i < n; ++i) {{ mad_mx(1);  // here\n{COPY} }}", "ptosim lacks this intrinsic"),
        ("run", f"for (int i = 0; i < n; ++i) {{ mad_mx(1);  // here\n{COPY} }}", "ptosim lacks this intrinsic"),
    ],
    ids=["an intrinsic", "a mode", "a type", "before all work", "before all work of a run"],
)
def test_no_value_is_chosen_to_hide_an_op_that_cannot_run(shell, command, body, cause):
    text = cpp(", int n", "using Bytes = Tile<TileType::Vec, int8_t, 1, 64>;\n" + body)
    assert cause in finding_at_mark(shell.ptosim(f"{command} {save(shell, text)}", 2), text, "invalid-ir")["message"]


def test_given_arguments_are_not_explored(shell):
    file = save(shell, FAULTS["one exact value"][1])
    report = shell.ptosim(f"check {file} --arg n=5")
    assert "other_paths" not in report
    assert [each["location"]["line"] for each in report["unreached"]] == [marked_line(FAULTS["one exact value"][1])]


def test_blocks_that_share_rows_race_whatever_their_stride(shell):
    body = "ROW(a, 0, 64); LOAD(a, in); ALL; STORE(out + get_block_idx() / 2 * stride, a);  // here"
    text = cpp(", int stride", body)
    finding_at_mark(shell.ptosim(f"check {save(shell, text)} --block-dim 4", 1), text, "race")


def test_a_repair_holds_on_the_other_paths(shell):
    file = save(shell, FAULTS["IR with two exact values"][1])
    shell.ptosim(f"check {file} --fix fixed.pto")
    assert shell.ptosim("run fixed.pto --arg m=23 --arg n=5001")["findings"] == []


@pytest.mark.parametrize("command", ["check", "run", "golden --out g"])
@pytest.mark.parametrize(
    "text, option",
    [
        (cpp(", unsigned key", f"if ((key * 2654435761u ^ key >> 7) == 0x51ED270Bu) {{ {COPY} }}"), "--arg v3=VALUE"),
        (cpp("", f"if (get_block_idx() == 5) {{ {COPY} }}"), "--block-dim N"),
    ],
    ids=["argument", "blocks"],
)
def test_a_launch_that_reaches_no_work_is_never_ok(shell, command, text, option):
    assert f"reaches the kernel's work; give {option}" in shell.text(f"{command} {save(shell, text)}", 2)


def test_a_given_size_tells_whether_more_blocks_would_work(shell):
    file = save(shell, cpp(", int n", f"if (get_block_idx() > 2 && get_block_idx() < n) {{ {COPY} }}"))
    assert "give --block-dim N" in shell.text(f"check {file} --arg n=8", 2)
    assert len(shell.ptosim(f"check {file} --arg n=0")["unreached"]) == 1


def test_given_values_may_reach_no_work(shell):
    file = save(shell, cpp(", int n", f"if (n > 0) {{ {COPY} }}"))
    assert len(shell.ptosim(f"check {file} --arg n=0")["unreached"]) == 1


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_lists_what_never_ran_but_not_what_was_never_built(shell, compiler):
    shell.env["PTOSIM_CXX"] = compiler
    helpers = """AICORE void drain() { ALL; }
template <bool Negates> AICORE void finish(Row& a) {
  if constexpr (Negates) TNEG(a, a);
  drain();
}
AICORE void unused(Row& a) { TEXP(a, a); }
__global__"""
    text = cpp(", int n", f"{COPY}finish<false>(a);\nif (n == 1) drain();  // here\nALL;\nif (n == 2) out[99] = 1;")
    text = text.replace("__global__", helpers)
    report = shell.ptosim(f"check {save(shell, text)} --arg n=0")
    assert [each["location"]["line"] for each in report["unreached"]] == [marked_line(text), marked_line(text) + 2]


@pytest.mark.parametrize("address", ["(__gm__ float*)address", "(__gm__ float*)((__gm__ int64_t*)table)[1]"])
def test_addresses_that_were_not_given_are_asked_for(shell, address):
    text = cpp(", uint64_t address, __gm__ void* table", f"ROW(a, 0, 64); TEXPANDS(a, 1.f); ALL; STORE({address}, a);")
    assert "no value that ptosim tried suits this op" in shell.text(f"check {save(shell, text)}", 2)
