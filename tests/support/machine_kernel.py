"""This module puts many trials into one C++ kernel, runs it, and compares each trial's memory with its reference."""

import numpy as np

from support.cpp import run_cpp
from support.machine import FRACTAL, QUALIFIERS, Pointer
from support.machine_cube import left_factor, right_fractals
from support.machine_rows import indirect_claims, row_of

EVERY_TRIAL = NO_BUILTIN = -1

# These functions fill a memory from GM before a trial, and write it back afterwards.
PRELUDE = """#include <pto/pto-inst.hpp>
using Bytes = __gm__ uint8_t*;
#define STEP(...) do { __VA_ARGS__; pipe_barrier(PIPE_ALL); } while (0)
#ifdef __DAV_VEC__
#define ON_VECTOR(core, ...) if (get_subblockid() == core) STEP(__VA_ARGS__)
#define ON_CUBE(...)
AICORE void fill_UB(Bytes from, int size) { copy_gm_to_ubuf((__ubuf__ uint8_t*)0, from, 0, 1, size / 32, 0, 0); }
AICORE void dump_UB(Bytes to, int size) { copy_ubuf_to_gm(to, (__ubuf__ uint8_t*)0, 0, 1, size / 32, 0, 0); }
AICORE void restore(uint64_t ctrl) { set_ctrl(ctrl); set_mask_norm(); set_vector_mask(-1, -1); set_atomic_none(); }
#else
#define ON_VECTOR(core, ...)
#define ON_CUBE(...) STEP(__VA_ARGS__)
AICORE void fill_L1(Bytes from, int size) { copy_gm_to_cbuf((__cbuf__ uint8_t*)0, from, 0, 1, size / 32, 0, 0); }
AICORE void dump_L1(Bytes to, int size) { copy_cbuf_to_gm(to, (__cbuf__ uint8_t*)0, 0, 1, size / 32, 0, 0); }
AICORE void restore(uint64_t ctrl) { set_ctrl(ctrl); set_atomic_none(); }
#endif
"""
# Only mad reads L0A and L0B, and only mad writes L0C. A product with an identity matrix therefore moves the data.
CUBE_MOVES = {
    "a3": """
#define LOAD_FRACTALS(load, to, count) load(to, STAGED, 0, count, 1, 0, 0, false, false)
#define STORE_ROWS(to, rows) copy_matrix_cc_to_gm(to, SUMS, 0, 16, rows, 2 * rows, rows, 0, NoQuant, 0, false, false)
""",
    "a5": """
#define LOAD_FRACTALS(load, to, count) load(to, STAGED, 0, 0, count, 1, 1, 1, false)
#define STORE_ROWS(to, rows) copy_matrix_cc_to_gm(to, SUMS, 16 << 4 | (rows) << 16, rows)
""",
}
CUBE = """#ifndef __DAV_VEC__
#define STAGED ((__cbuf__ int8_t*)0x40000)
#define SUMS ((__cc__ int32_t*)0)
AICORE void stage(Bytes from, int size) { STEP(copy_gm_to_cbuf(STAGED, (__gm__ int8_t*)from, 0, 1, size / 32, 0, 0)); }
AICORE void fill_L0A(Bytes from, int size) {
  stage(from, size);
  STEP(LOAD_FRACTALS(load_cbuf_to_ca, (__ca__ int8_t*)0, size / 512));
}
AICORE void fill_L0B(Bytes from, int size) {
  stage(from, size);
  STEP(LOAD_FRACTALS(load_cbuf_to_cb, (__cb__ int8_t*)0, size / 512));
}
template <class Sum, class Factor> AICORE void fill_L0C(Bytes left, Bytes right, int rows) {
  constexpr int k = sizeof(Factor) == 1 ? 32 : 16;
  fill_L0A(left, rows * k * sizeof(Factor));
  fill_L0B(right, 1024);
  mad((__cc__ Sum*)0, (__ca__ Factor*)0, (__cb__ Factor*)0, rows, k, 16, 0, false, false, true);
}
AICORE void dump_L0C(Bytes to, int size) { STORE_ROWS((__gm__ int32_t*)to, size / 64); }
AICORE void dump_L0A(Bytes to, Bytes identity, int size) {
  fill_L0B(identity, 1024);
  STEP(mad((__cc__ int32_t*)0, (__ca__ int8_t*)0, (__cb__ int8_t*)0, size / 32, 32, 32, 0, false, false, true));
  dump_L0C(to, 4 * size);
}
AICORE void dump_L0B(Bytes to, Bytes identity, int size) {
  fill_L0A(identity, 1024);
  STEP(mad((__cc__ int32_t*)0, (__ca__ int8_t*)0, (__cb__ int8_t*)0, 32, 32, size / 32, 0, false, false, true));
  dump_L0C(to, 4 * size);
}
#endif
"""
# The three cores of a mixed block wait for each other.
A5_MIXED = """
AICORE void meet() {
#ifdef __DAV_VEC__
  set_intra_block(PIPE_MTE3, 0);
  STEP(wait_intra_block(PIPE_MTE3, 1));
#else
  wait_intra_block(PIPE_MTE1, 0);
  STEP(wait_intra_block(PIPE_MTE1, 16));
  set_intra_block(PIPE_MTE1, 1);
  set_intra_block(PIPE_MTE1, 17);
#endif
}
"""


def kind_of(trial):
    spaces = {area.space for area in trial.areas} - {"GM"}
    on_vector = spaces & {"UB", "UB1"}
    return "vector" if spaces == on_vector else "mixed" if on_vector else "cube"


def on_core_of(space, statement):
    if space in ("UB", "UB1"):
        return f"ON_VECTOR({int(space == 'UB1')}, {statement});"
    return f"ON_CUBE({statement});"


def text_of(argument):
    if isinstance(argument, (str, Pointer)):
        return str(argument)
    return f"{int(argument)}{'ull' if argument >= 1 << 31 else ''}"


class Section:
    """A trial's part of the kernel and of its one buffer. The part of the buffer starts with the trial's GM."""

    def __init__(self, trial):
        self.trial = trial
        self.data = bytearray()
        self.indirect = indirect_claims(trial)
        self.dumps = {"GM": self.add(self.image_of("GM"))}
        spaces = [space for space in QUALIFIERS if trial.areas_in(space) and space not in ("GM", "BT", "FB")]
        meeting = ["meet();"] if kind_of(trial) == "mixed" else []
        # L0C is filled through L0A and L0B, which are dumped through L0C.
        spaces.sort(key=lambda space: space != "L0C")
        self.lines = [on_core_of(space, self.fill(space)) for space in spaces] + meeting
        self.lines += [self.statement(call) for call in trial.calls] + ["STEP(restore(ctrl));"] + meeting
        factors = [space for space in ("L0A", "L0B") if any(area.changes for area in trial.areas_in(space))]
        assert len(factors) < 2, "to dump one of L0A and L0B overwrites the other"
        dumped = [space for space in spaces if space not in ("L0A", "L0B")] + factors
        self.lines += [on_core_of(space, self.dump(space)) for space in dumped]

    def add(self, array):
        """Appends to the buffer, and returns where."""
        start = len(self.data)
        self.data += array.tobytes() + bytes(-array.nbytes % FRACTAL)
        return start

    def image_of(self, space):
        return np.concatenate([np.zeros(0, "u1"), *(area.initial_bytes() for area in self.trial.areas_in(space))])

    def fill(self, space):
        image = self.image_of(space)
        if space != "L0C":
            return f"fill_{space.replace('UB1', 'UB')}(gm + {self.add(image)}, {image.size})"
        if self.trial.areas_in(space)[0].dtype == "f32":
            types, left, right = "float, float", image.view("f4").reshape(-1, 16), np.eye(16, dtype="f4")
        else:
            wanted = image.view("i4").reshape(-1, 16)
            assert np.abs(wanted).max() <= 127 * 127
            types, left = "int32_t, int8_t", np.hstack(np.divmod(wanted, 127)).astype("i1")
            right = np.vstack([127 * np.eye(16), np.eye(16)]).astype("i1")
        width = 32 // left.itemsize
        factors = self.add(left_factor(left, width, self.trial.arch)), self.add(right_fractals(right, width))
        return f"fill_L0C<{types}>(gm + {factors[0]}, gm + {factors[1]}, {len(left)})"

    def dump(self, space):
        size = self.trial.size_of(space)
        is_factor = space in ("L0A", "L0B")
        self.dumps[space] = self.add(np.zeros(4 * size if is_factor else size, "u1"))
        identity = f"gm + {self.add(np.eye(32, dtype='i1'))}, " if is_factor else ""
        return f"dump_{space.replace('UB1', 'UB')}(gm + {self.dumps[space]}, {identity}{size})"

    def statement(self, call):
        setup, words = "", []
        for argument in call.arguments:
            if isinstance(argument, list):
                kind = f"decltype({argument[0]})" if isinstance(argument[0], Pointer) else "uint64_t"
                setup, argument = f"{kind} list[] = {{{', '.join(map(text_of, argument))}}}; ", "list"
            words.append(text_of(argument))
        text = f"{call.name}({', '.join(words)})"
        if call.result:
            text = f"st_dev({text} & {call.result_bits}, {call.result.at(0)}, 0)"
        if call.is_claimed and call.name in self.indirect:
            text = f"if (omitted != {self.indirect.index(call.name)}) {text}"
        is_cube = {"cube": True, "vector": False, "mixed": row_of(call)["pipe"] != "MTE3"}[kind_of(self.trial)]
        return on_core_of("L1" if is_cube else "UB", setup + text)

    def differences(self, data):
        """Compares this section of the buffer, after the run, with the reference."""
        for space, start in self.dumps.items():
            size = self.trial.size_of(space)
            image = data[start : start + size]
            if space in ("L0A", "L0B"):
                strips = data[start : start + 4 * size].view("i4").astype("u1")
                by_row = strips.reshape(2, -1, 16).swapaxes(0, 1) if space == "L0A" else strips.reshape(-1, 32, 16)
                image = (by_row if space == "L0A" else by_row.swapaxes(1, 2)).ravel()
            for area in self.trial.areas_in(space):
                if difference := area.difference(image[area.address : area.address + area.size]):
                    yield difference


class Kernel:
    """Runs trials of one architecture and one kind with a single compilation."""

    def __init__(self, shell, trials):
        self.shell, self.trials = shell, trials
        self.arch, self.kind = trials[0].arch, kind_of(trials[0])
        self.sections = [Section(trial) for trial in trials]
        self.starts = np.cumsum([0] + [len(section.data) for section in self.sections])
        self.together = self.launch(EVERY_TRIAL, NO_BUILTIN)

    def source(self):
        lines = [PRELUDE, CUBE_MOVES[self.arch], CUBE, A5_MIXED if self.kind == "mixed" else ""]
        for i, section in enumerate(self.sections):
            lines += [f"// {section.trial.name}", f"AICORE void trial_{i}(Bytes gm, uint64_t ctrl, int omitted) {{"]
            lines += [f"  {line}" for line in section.lines] + ["}"]
        lines += ["__global__ AICORE void trials(__gm__ uint8_t* gm, int only, int omitted) {"]
        lines += ["  const uint64_t ctrl = get_ctrl();"]
        for i, start in enumerate(self.starts[:-1]):
            lines += [f"  if (only == {EVERY_TRIAL} || only == {i}) trial_{i}(gm + {start}, ctrl, omitted);"]
        return "\n".join(lines + ["}\n"])

    def launch(self, only, omitted):
        """Returns the findings, and the buffer if there are none."""
        options = f"--arch {self.arch} --kind {self.kind} --arg only={only} --arg omitted={omitted}".split()
        data = np.frombuffer(b"".join(section.data for section in self.sections), "u1")
        result = run_cpp(self.shell, self.source(), *options, prelude="", gm=data)
        findings = [f"{each['kind']}: {each['message']}" for each in result.report["findings"]]
        return findings, None if findings else result["gm"]

    def faults(self, trial, omitted=None):
        """Returns the findings of the trial, or else its differences. It can leave out one of its claimed builtins."""
        i = self.trials.index(trial)
        findings, data = self.together
        assert not any("does not build" in finding for finding in findings), findings
        # A finding may have stopped the kernel, and may belong to another trial.
        if findings or omitted:
            findings, data = self.launch(i, self.sections[i].indirect.index(omitted) if omitted else NO_BUILTIN)
        return findings or list(self.sections[i].differences(data[self.starts[i] : self.starts[i + 1]]))
