"""A Program is one function of micro-ops that stand outside vector scopes, and what numpy says that it leaves in GM."""

import re
import zlib

import numpy as np
import pytest

from support import formats
from support.kernel_builder import Value, ir_type
from support.op_table import COVERED, Row

BURSTS = "{}, {}, {} nburst({}, {}, {})"


def commas(count):
    return ", ".join(["{}"] * count)


def runs(*names, archs=("a5",), cases=((),)):
    """Makes a test of a function that writes a Program for each case. Together they must have each of these ops."""
    COVERED.update(Row(name, 0, arch, None) for name in names for arch in archs)

    def decorate(write):
        @pytest.mark.parametrize("arch", archs)
        def test(shell, arch):
            used = ""
            for case in cases:
                program = Program(arch, zlib.crc32(f"{write.__name__}{case}".encode()))
                with np.errstate(all="ignore"):
                    write(program, *(case if isinstance(case, tuple) else (case,)))
                program.check(shell, case)
                used += program.text()
            missing = [name for name in names if not re.search(rf"pto\.{name}\b", used)]
            assert not missing, f"the program lacks {missing}"

        test.__doc__ = write.__doc__
        return test

    return decorate


class Program:
    """A barrier follows each op, and the cube core and the vector core are one unless the program has sections."""

    def __init__(self, arch="a5", seed=0):
        self.arch, self.random = arch, np.random.default_rng(seed)
        self.lines, self.buffers, self.expected = [], {}, {}

    def define(self, text, kind):
        value = Value(f"%v{len(self.lines)}", kind)
        self.lines.append(f"{value.name} = {text}")
        return value

    def constant(self, value, kind="i64"):
        if isinstance(value, bool):
            return self.define(f"arith.constant {str(value).lower()}", "i1")
        number = float(value) if "f" in kind else (int(value) + 2**63) % 2**64 - 2**63
        return self.define(f"arith.constant {number} : {kind}", kind)

    def value_of(self, operand):
        return operand if isinstance(operand, Value) else self.constant(operand)

    def gm(self, dtype, values):
        """Returns a parameter that points to these values. A packed type takes two of them for each byte."""
        pointer = Value(f"%gm{len(self.buffers)}", f"!pto.ptr<{ir_type(dtype)}, gm>")
        self.buffers[pointer.name] = pointer.type, dtype, formats.encode(np.asarray(values), dtype)
        return pointer

    def output(self, dtype, expected, start=None):
        """Returns a parameter that must end with these values. It starts with zeros, unless `start` is given."""
        pointer = self.gm(dtype, np.zeros_like(expected) if start is None else start)
        self.expected[pointer.name] = formats.decode(formats.encode(np.ravel(expected), dtype), dtype)
        return pointer

    def at(self, memory, dtype, address=0):
        kind = f"!pto.ptr<{ir_type(dtype)}, {memory}>"
        return self.define(f"pto.castptr {self.constant(address).name} : i64 -> {kind}", kind)

    def op(self, name, *operands, form=None, types=None):
        """Writes an op. `form` has a {} for each operand, and `types` for each type. By default commas part them."""
        values = [self.value_of(each) for each in operands]
        listed = commas(len(values))
        kinds = f": {(types or listed).format(*(each.type for each in values))}" if values else ""
        self.lines.append(f"pto.{name} {(form or listed).format(*(each.name for each in values))} {kinds}")
        self.lines.append("pto.barrier <PIPE_ALL>")

    def generic(self, name, operands, attributes, segments=()):
        """Writes an op in MLIR's generic form."""
        values = [self.value_of(each) for each in operands]
        sizes = [f"operandSegmentSizes = array<i32: {', '.join(map(str, segments))}>"] if segments else []
        names, kinds = (", ".join(getattr(each, field) for each in values) for field in ("name", "type"))
        self.lines.append(f'"pto.{name}"({names}) <{{{", ".join([*attributes, *sizes])}}}> : ({kinds}) -> ()')
        self.lines.append("pto.barrier <PIPE_ALL>")

    def holding(self, memory, dtype, values, address=0):
        """Returns a pointer to the values in UB or L1."""
        source, pointer = self.gm(dtype, values), self.at(memory, dtype, address)
        size, caches = self.buffers[source.name][2].nbytes, [0] * (memory == "ub")
        self.op(f"mte_gm_{memory}", source, pointer, *caches, size, 1, 0, 0, form="{}, " * len(caches) + BURSTS)
        return pointer

    def expect(self, memory, dtype, expected, address=0):
        """Expects the values in UB or L1."""
        size = np.size(expected) * formats.size(dtype)
        pointer = self.at("ub", dtype, address if memory == "ub" else 0x20000)
        if memory == "l1":
            self.op("copy_cbuf_to_ubuf", self.at("l1", dtype, address), pointer, 0, 1, size // 32, 0, 0)
        self.op("mte_ub_gm", pointer, self.output(dtype, expected), size, 1, 0, 0, form=BURSTS)

    def text(self):
        parameters = ", ".join(f"{name}: {kind}" for name, (kind, _, _) in self.buffers.items())
        body = "".join(f"  {line}\n" for line in self.lines)
        return f"func.func @moves({parameters}) attributes {{pto.kernel}} {{\n{body}  return\n}}\n"

    def run(self, shell, status=0):
        """Returns the result of a run, whose buffers are in the folder out."""
        text = self.text()
        mixes_cores = ", ub>" in text and ", l1>" in text and "pto.section" not in text
        options = " --sync auto" * mixes_cores
        for name, (_, _, codes) in self.buffers.items():
            options += f" --arg {name[1:]}=@{shell.save(f'{name[1:]}.bin', codes.tobytes())}"
        return shell.ptosim(f"run {shell.save('k.pto', text)} --arch {self.arch} --out out{options}", status)

    def check(self, shell, case):
        assert self.expected, "the program expects nothing"
        assert not self.run(shell)["findings"], case
        for name, expected in self.expected.items():
            found = shell.read(f"out/v{list(self.buffers).index(name) + 1}.bin", self.buffers[name][1])
            np.testing.assert_array_equal(found, expected, err_msg=f"{name} in {case}")
