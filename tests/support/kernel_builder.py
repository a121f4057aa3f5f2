"""A Kernel writes itself as PTO IR, runs with ptosim, and compares its memories with what a test expects."""

import re
from collections import namedtuple
from contextlib import contextmanager

import numpy as np

from support import formats
from support.memory import LAYOUTS, Array, Memory, element_order
from support.reports import kinds

Value = namedtuple("Value", "name type")
Issued = namedtuple("Issued", "op operands")
Launch = namedtuple("Launch", "text inputs options")

UB_BYTES = 176 * 1024  # A3's library keeps its own scratch above this.
L1_BYTES = 56 * 1024
IDENTITY_ADDRESS = 256 * 1024
ATTRIBUTES_AMONG_INS = {"tcmp", "tcmps", "tcolsum", "tcvt", "tmrgsort", "trandom", "ttri"}


def ir_type(dtype):
    return formats.IN_IR.get(dtype, dtype)


def typed(*values):
    return f"{', '.join(value.name for value in values)} : {', '.join(value.type for value in values)}"


def dictionary(attributes):
    """An attribute that is None is left out."""
    entries = [
        f"{key} = {str(value).lower() if isinstance(value, bool) else value}"
        for key, value in attributes.items()
        if value is not None
    ]
    return f"{{{', '.join(entries)}}}" if entries else ""


def enum(kind, choice):
    return None if choice is None else f"#pto<{kind} {choice}>"


def tile_type(dtype, shape, valid=None, layout="nd", space="vec", **fields):
    blayout, slayout = LAYOUTS[layout]
    rest = "".join(f", {key}={value}" for key, value in fields.items())
    valid = valid or shape
    return (
        f"!pto.tile_buf<{space}, {shape[0]}x{shape[1]}x{ir_type(dtype)}, valid={valid[0]}x{valid[1]}, "
        f"blayout={blayout}, slayout={slayout}{rest}>"
    )


class Tile(Array):
    def __init__(self, memory, value, dtype, positions, valid, address):
        super().__init__(memory, value.name, dtype, positions)
        self.type, self.address = value.type, address
        self.valid = self[: valid[0], : valid[1]]

    @property
    def is_partial(self):
        return self.valid.positions.shape != self.positions.shape


class Tensor(Array):
    """A buffer in GM, and the kernel's parameter for it."""

    def __init__(self, kernel, name, dtype, positions):
        memory = Memory(name, kernel.random.integers(0, 256, positions.size * formats.size(dtype), "u1"))
        super().__init__(memory, f"%{name}", dtype, positions)
        self.kernel, self.type = kernel, f"!pto.ptr<{ir_type(dtype)}>"
        memory.arrays.append(self)

    def view(self, **attributes):
        shape = self.positions.shape
        strides = [stride // self.positions.itemsize for stride in self.positions.strides]
        kind = f"!pto.tensor_view<{'x'.join(map(str, shape))}x{ir_type(self.dtype)}>"
        return self.kernel.define(
            f"pto.make_tensor_view {self.name}, shape = [{self.kernel.indices(shape)}], strides = "
            f"[{self.kernel.indices(strides)}] {dictionary(attributes)} : {kind}",
            kind,
        )

    def window(self, sizes=None, offsets=None, **attributes):
        """With constant offsets, the window is also the array that it covers."""
        sizes = sizes or self.positions.shape
        offsets = offsets or [0] * len(sizes)
        value = self.kernel.partition(self.view(**attributes), self.dtype, sizes, offsets)
        if any(isinstance(offset, Value) for offset in offsets):
            return value
        window = self[tuple(slice(first, first + count) for first, count in zip(offsets, sizes))]
        window.name, window.type = value
        return window


class Kernel:
    """Its tiles in UB and L1 start with known bytes, and all of those are read back at its end.

    After `on`, it is a mixed kernel with a function for each core. Then only GM is known.
    """

    def __init__(self, arch, launch, seed):
        """`launch` runs a Launch, and returns its report and the file of each buffer that it wrote."""
        self.arch, self.launch = arch, launch
        self.random = np.random.default_rng(seed)
        self.on_chip = {
            space: Memory(space, self.random.integers(0, 256, count, "u1"))
            for space, count in [("vec", UB_BYTES), ("mat", L1_BYTES)]
        }
        self.tensors, self.issued, self.reports = [], [], []
        self.ignored = []
        self.functions = {None: []}
        self.core = None
        self.free = {}
        self.checks_tiles = True
        self.names = 0
        self.text = ""

    # ---- Text

    def emit(self, line):
        self.functions[self.core].append(line)

    def define(self, text, kind):
        self.names += 1
        self.emit(f"%n{self.names} = {text}")
        return Value(f"%n{self.names}", kind)

    def on(self, core):
        self.core = core
        self.functions.setdefault(core, [])

    @contextmanager
    def region(self, head):
        self.emit(head + " {")
        yield
        self.emit("}")

    @contextmanager
    def unchecked_tiles(self):
        """Tiles made in here lie apart from those that are read back."""
        self.checks_tiles = False
        yield
        self.checks_tiles = True

    def fence_each_op(self):
        """Orders the ops so far, for a kernel that runs as written."""
        lines = self.functions[self.core]
        lines[:] = [line + "\npto.barrier <PIPE_ALL>" * line.startswith("pto.") for line in lines]

    def constant(self, value, dtype="index"):
        if dtype[0] in "iu":
            dtype = dtype.replace("u", "i")
            value = int(value if dtype == "index" else formats.rounded(value, dtype))
        else:
            value = f"{float(value):.17e}"
        return self.define(f"arith.constant {value} : {dtype}", dtype)

    def indices(self, numbers):
        return ", ".join((n if isinstance(n, Value) else self.constant(n)).name for n in numbers)

    def ask(self, op, times=1):
        """A block or subblock id, multiplied, as an index."""
        answer = self.define(f"arith.index_cast {self.define('pto.' + op, 'i64').name} : i64 to index", "index")
        return self.define(f"arith.muli {answer.name}, {self.constant(times).name} : index", "index")

    def partition(self, view, dtype, sizes, offsets, **attributes):
        kind = f"!pto.partition_tensor_view<{'x'.join(map(str, sizes))}x{ir_type(dtype)}>"
        return self.define(
            f"pto.partition_view {view.name}, offsets = [{self.indices(offsets)}], "
            f"sizes = [{self.indices(sizes)}] {dictionary(attributes)} : {view.type} -> {kind}",
            kind,
        )

    def note_use(self, name, operands):
        self.issued.append(Issued(name, operands))

    def op(self, name, ins, outs, ins_text=None, **attributes):
        """An operand that is None is left out."""
        ins, outs = ([operand for operand in group if operand is not None] for group in (ins, outs))
        self.note_use(name, ins + outs)
        targets = f"outs({typed(*outs)})" if outs else ""
        sources, trailer = ins_text or typed(*ins), dictionary(attributes)
        if name in ATTRIBUTES_AMONG_INS:
            sources, trailer = sources.replace(" : ", f" {trailer} : ", 1), ""
        self.emit(f"pto.{name} ins({sources}) {targets} {trailer}")

    # ---- Data

    def numbers(self, dtype, shape):
        """Integers of the whole range, so that sums wrap, and floats of a few units."""
        if formats.is_float(dtype):
            return formats.rounded(self.random.normal(0, 3, shape), dtype)
        return formats.decode(
            self.random.integers(0, 1 << 8 * formats.size(dtype), shape, formats.storage(dtype)), dtype
        )

    def tensor(self, dtype, shape, values=None, order="C"):
        """Without values, it holds random bits."""
        positions = np.arange(np.prod(shape)).reshape(shape, order=order)
        tensor = Tensor(self, f"v{len(self.tensors) + 1}", dtype, positions)
        self.tensors.append(tensor)
        return tensor if values is None else tensor.set(values)

    def tile(self, dtype, shape, valid=None, layout="nd", space="vec", values=None, address=None, **fields):
        """Without values, it holds random bits."""
        if address is None:
            area = (self.core, space if self.checks_tiles else "unchecked")
            address = self.free.get(area, 0 if self.checks_tiles else L1_BYTES)
            self.free[area] = address + -(-shape[0] * shape[1] * formats.size(dtype) // 1024) * 1024
        kind = tile_type(dtype, shape, valid, layout, space, **fields)
        value = self.define(f"pto.alloc_tile addr = {self.constant(address, 'i64').name} : {kind}", kind)
        memory = self.on_chip.get(space) if self.core is None and self.checks_tiles else None
        order = element_order(shape, layout if memory else "nd", dtype, fields.get("fractal", 512))
        tile = Tile(memory, value, dtype, address // formats.size(dtype) + order, valid or shape, address)
        if memory:
            memory.arrays.append(tile)
        return tile if values is None else tile.set(values)

    def dynamic_tile(self, dtype, shape, valid, layout="nd"):
        """Only the run shows its valid shape."""
        tile = self.tile(dtype, shape, valid, layout)
        kind, address = tile_type(dtype, shape, "??", layout), self.constant(tile.address, "i64")
        extents = f"valid_row = {self.indices(valid[:1])} valid_col = {self.indices(valid[1:])}"
        tile.name, tile.type = self.define(f"pto.alloc_tile addr = {address.name} {extents} : {kind}", kind)
        return tile

    def source(self, dtype, shape, valid=None, layout="nd", **fields):
        return self.tile(dtype, shape, valid, layout, values=self.numbers(dtype, shape), **fields)

    def expect_scalar(self, value, expected):
        if value.type in ("index", "i1"):
            cast = "arith.index_cast" if value.type == "index" else "arith.extui"
            value = self.define(f"{cast} {value.name} : {value.type} to i64", "i64")
        target = self.tensor(value.type.replace("ui", "u"), (1,))
        self.emit(f"pto.store_scalar {value.name}, {target.name}[{self.indices([0])}] : {target.type}, {value.type}")
        target.expect(expected)

    # ---- Running

    def _load_memories(self):
        for space, memory in self.on_chip.items():
            if count := self.free.get((None, space)):
                image = self.tensor("u8", (1, count)).set_bits(memory.before[:count])
                self.op("tload", [image.window()], [self.tile("u8", (1, count), space=space, address=0)])

    def _read_ub(self, count):
        image = self.tensor("u8", (1, count))
        self.op("tstore", [self.tile("u8", (1, count), address=0)], [image.window()])
        return image

    def _read_l1(self, count):
        """A5 cannot store L1, so its bytes are multiplied by an identity matrix."""
        shape = (count // 32, 32)
        identity = self.tile("i8", (32, 32), None, "nz", "mat", address=IDENTITY_ADDRESS)
        self.op("tload", [self.tensor("i8", (32, 32), np.eye(32)).window()], [identity])
        left, right = (
            self.tile("i8", shape, None, "nz", "left", address=0),
            self.tile("i8", (32, 32), None, "zn", "right", address=0),
        )
        self.op("tmov", [self.tile("i8", shape, None, "nz", "mat", address=0)], [left])
        self.op("tmov", [identity], [right])
        product, image = self.tile("i32", shape, None, "nz", "acc", address=0, fractal=1024), self.tensor("i32", shape)
        self.op("tmatmul", [left, right], [product])
        self.op("tstore", [product], [image.window()])
        return image

    def _finish(self, as_written):
        """Returns, for each on-chip memory that is read back, the tensor that gets it."""
        if self.core is not None:
            return {}
        body, self.functions[None] = self.functions[None], []
        issued = len(self.issued)
        self._load_memories()
        fence = ["pto.barrier <PIPE_ALL>"] if as_written else []
        self.functions[None] += fence + body + fence
        readers = {"vec": self._read_ub, "mat": self._read_l1}
        images = {space: read(self.free[None, space]) for space, read in readers.items() if (None, space) in self.free}
        del self.issued[issued:]
        return images

    def _module(self):
        parameters = ", ".join(f"{tensor.name}: {tensor.type}" for tensor in self.tensors)
        lines = [f'module attributes {{pto.target_arch = "{self.arch}"}} {{']
        for core, body in self.functions.items():
            if core is not None or self.core is None:
                kind = f"attributes {{pto.kernel_kind = #pto.kernel_kind<{core}>}}" if core else ""
                lines += [f"func.func @{core or 'k'}({parameters}) {kind} {{", *body, "return", "}"]
        return "\n".join(lines + ["}", ""])

    def _launch(self, text, options):
        inputs = tuple(tensor.memory.before.tobytes() for tensor in self.tensors)
        report, self._outputs = self.launch(Launch(text, inputs, tuple(options)))
        # A rate that the chip's description lacks would make the time endless, or wrap around.
        assert all(0 <= pipe["busy"] <= report["cycles"] < 10**8 for pipe in report.get("pipes", []))
        return report

    def _contents(self, tensor):
        path = self._outputs.get(tensor.memory.name)
        return np.fromfile(path, "u1") if path else tensor.memory.before

    def _start(self, as_written, options):
        self._images = self._finish(as_written)
        self.text = self._module()
        self._options = ["--sync", "as-written" if as_written else "auto", *options]
        self.reports.append(self._launch(self.text, self._options))
        return self.reports[-1]

    def check(self, *options, as_written=False, errors=()):
        """Runs it, and requires these kinds of error and that every memory is as expected."""
        report = self._start(as_written, options)
        found = {finding["kind"] for finding in report["findings"] if finding["severity"] == "error"}
        assert found == set(errors), report["findings"]
        for space, image in self._images.items():
            self.on_chip[space].require(self._contents(image).view(formats.storage(image.dtype)).astype("u1"))
        for tensor in self.tensors:
            if tensor not in [*self._images.values(), *self.ignored]:
                assert len(actual := self._contents(tensor)) == len(tensor.memory.after)
                tensor.memory.require(actual)
        return report

    def check_finding(self, kind, message, *options, as_written=False):
        report = self._start(as_written, options)
        findings = report["findings"]
        assert kinds(report) == [kind], findings
        assert message in findings[0]["message"]
        assert findings[0]["locations"][0]["line"] > 0

    def findings_without(self, pattern, replacement=""):
        """The kinds of finding of the kernel that has run, once the text that matches is deleted."""
        text, count = re.subn(pattern, replacement, self.text)
        assert count > 0
        findings = self._launch(text, self._options)["findings"]
        return {finding["kind"] for finding in findings if finding["severity"] == "error"}

    @property
    def has_expectations(self):
        return any(memory.is_checked for memory in [*self.on_chip.values(), *(t.memory for t in self.tensors)])
