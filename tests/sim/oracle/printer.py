"""This module prints a program as PTO IR, and notes the line of each op."""

from program import ELEMENT_BYTES, Loop, Op, Tile

BUFFERS = 4
POINTER, VIEW = "!pto.ptr<f32>", "!pto.tensor_view<?x?xf32>"
LOCAL_RING_ADDRESS = 98304  # Above every tile of the generator.
OP_CLASSES = {
    "MTE2": "TLOAD",
    "MTE3": "TSTORE_VEC",
    "FIX": "TSTORE_ACC",
    "MTE1": "TMOV_M2L",
    "M": "TMATMUL",
    "V": "TVEC",
}
LAYOUTS = {
    "vec": "",
    "mat": ", blayout=col_major, slayout=row_major",
    "left": ", blayout={left}, slayout=row_major",
    "right": ", slayout=col_major",
    "acc": ", blayout=col_major, slayout=row_major, fractal=1024",
}


def op_class(pipe):
    return f"#pto.pipe_event_type<{OP_CLASSES[pipe]}>"


class Printer:
    def __init__(self, program):
        self.program = program
        self.lines = [f'module attributes {{pto.target_arch = "{program.arch}"}} {{']
        for kind, statements in program.functions.items():
            self.function(kind, statements)
        self.lines.append("}\n")

    def function(self, kind, statements):
        self.kind, self.values = kind, {}
        parameters = "".join(f"%gm{n}: {POINTER}, " for n in range(BUFFERS)) + f"%ring: {POINTER}, %ffts: !pto.ptr<i64>"
        self.lines.append(
            f"func.func @{kind}({parameters}) attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{"
        )
        self.lines.append("pto.set_ffts %ffts : !pto.ptr<i64>")
        self.block, self.subblock = (
            self.value(f"arith.index_cast {self.value(f'pto.get_{name}_idx')} : i64 to index")
            for name in ("block", "subblock")
        )
        if self.program.fifo:
            self.open_fifo(self.program.fifo)
        self.region(statements, self.constant(0))
        self.lines += ["return", "}"]

    def open_fifo(self, fifo):
        mask = sum({"cube": 1, "vector": 2}[kind] for kind in fifo.producers)
        attributes = f"dir_mask = {mask}, slot_size = {fifo.slot_bytes}, slot_num = {fifo.slots}"
        places = [f"{way}_consumer_buf = {self.constant(LOCAL_RING_ADDRESS, 'i32')} : i32" for way in ("c2v", "v2c")]
        if self.program.arch == "a3":
            elements = 0 if fifo.shared_ring else 2 * fifo.slots * fifo.slot_bytes // ELEMENT_BYTES
            ring = self.value(f"pto.addptr %ring, {self.arith('muli', self.block, elements)} : {POINTER} -> {POINTER}")
            places.insert(0, f"gm_slot_buffer = {ring} : {POINTER}")
            attributes += f", local_slot_num = {fifo.local_slots}"
        core = "aic" if self.kind == "cube" else "aiv"
        self.lines.append(f"pto.{core}_initialize_pipe {{{attributes}}} ({', '.join(places)})")

    def region(self, statements, i):
        outer, self.values = self.values, dict(self.values)
        for statement in statements:
            self.i = i
            if isinstance(statement, Op):
                text = self.op(statement)
                self.lines.append(text)
                statement.line = len(self.lines)
                continue
            if isinstance(statement, Loop):
                first, last, step = map(self.constant, (0, statement.count, 1))
                counter = self.fresh()
                self.lines.append(f"scf.for {counter} = {first} to {last} step {step} {{")
                self.region(statement.body, counter)
            else:
                is_zero = self.arith("cmpi eq,", self.index(statement.index), 0)
                self.lines.append(f"scf.if {is_zero} {{")
                self.region(statement.body, i)
                self.lines.append("} else {")
                self.region(statement.otherwise, i)
            self.lines.append("}")
        self.values = outer

    def fresh(self):
        return f"%v{len(self.lines) + 1}"

    def value(self, text):
        if text not in self.values:
            self.values[text] = self.fresh()
            self.lines.append(f"{self.values[text]} = {text}")
        return self.values[text]

    def constant(self, number, kind="index"):
        return self.value(f"arith.constant {number} : {kind}")

    def arith(self, name, value, number):
        return self.value(f"arith.{name} {value}, {self.constant(number)} : index")

    def index(self, index):
        total = self.constant(index.base)
        phase = index.iteration and self.arith("remui", self.i, index.period)
        for value, factor in ((phase, index.iteration), (self.block, index.block), (self.subblock, index.subblock)):
            if factor:
                total = self.value(f"arith.addi {total}, {self.arith('muli', value, factor)} : index")
        return total

    def type(self, operand):
        valid = "{}x{}".format(*operand.valid)
        if not isinstance(operand, Tile):
            return f"!pto.partition_tensor_view<{valid}xf32>"
        layout = LAYOUTS[operand.space].format(left="row_major" if self.program.arch == "a3" else "col_major")
        return f"!pto.tile_buf<{operand.space}, {operand.shape[0]}x{operand.shape[1]}xf32, valid={valid}{layout}>"

    def operand(self, operand):
        if isinstance(operand, Tile):
            if operand.address is None:
                return self.values[operand]
            address = self.value(f"arith.index_cast {self.index(operand.address)} : index to i64")
            return self.value(f"pto.alloc_tile addr = {address} : {self.type(operand)}")
        height, width, one, column, rows, columns = map(
            self.constant, (65536, operand.width, 1, operand.column, *operand.valid)
        )
        layout = f"shape = [{height}, {width}], strides = [{width}, {one}]"
        view = self.value(f"pto.make_tensor_view %gm{operand.buffer}, {layout} : {VIEW}")
        return self.value(
            f"pto.partition_view {view}, offsets = [{self.index(operand.row)}, {column}], sizes = [{rows}, {columns}]"
            f" : {VIEW} -> {self.type(operand)}"
        )

    def typed(self, *operands, scalars=()):
        pairs = [(self.operand(operand), self.type(operand)) for operand in operands if operand] + list(scalars)
        return " : ".join(", ".join(column) for column in zip(*pairs))

    def cell(self, window):
        offset = self.arith("addi", self.arith("muli", self.index(window.row), window.width), window.column)
        return f"%gm{window.buffer}[{offset}] : {POINTER}"

    def op(self, op):
        name, peer = f"pto.{op.name}", "aiv" if self.kind == "cube" else "aic"
        match op.name:
            case "set_flag" | "wait_flag":
                return f"{name}[<PIPE_{op.pipe}>, <PIPE_{op.target}>, <EVENT_ID{op.id.base}>]"
            case "set_flag_dyn" | "wait_flag_dyn":
                return f"{name}[<PIPE_{op.pipe}>, <PIPE_{op.target}>, {self.index(op.id)}]"
            case "record_event" | "wait_event":
                return f"{name}[{op_class(op.pipe)}, {op_class(op.target)}, <EVENT_ID{op.id.base}>]"
            case "get_buf" | "rls_buf":
                return f"{name}[{op_class(op.pipe)}, {op.id.base}]"
            case "barrier":
                return f"{name} <PIPE_{op.pipe}>"
            case "barrier_sync":
                return f"{name}[#pto.sync_op_type<{OP_CLASSES[op.pipe]}>]"
            case "sync.set":
                return f"{name} <PIPE_{op.pipe}>, {op.id.base} {{ffts_mode = {op.mode} : i32}}"
            case "sync.wait" | "set_intra_block" | "wait_intra_block" | "set_cross_block" | "wait_cross_block":
                return f"{name} <PIPE_{op.pipe}>, {op.id.base}"
            case "syncall":
                return f"{name}() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<{op.mode}>"
            case "tpush":
                return f"{name}_to_{peer}({self.typed(*op.ins)}) {{split = {self.program.fifo.split}}}"
            case "tpop":
                self.values[op.out] = self.fresh()
                return (
                    f"{self.fresh()} = {name}_from_{peer} {{split = {self.program.fifo.split}}} -> {self.type(op.out)}"
                )
            case "tfree":
                return f"{name}_from_{peer} {{split = {self.program.fifo.split}}}"
            case "load_scalar":
                cell = self.cell(*op.ins)
                return f"{self.fresh()} = {name} {cell} -> f32"
            case "store_scalar":
                return f"{name} {self.constant(1.0, 'f32')}, {self.cell(op.out)}, f32"
            case "tgetval":
                operands = self.typed(*op.ins, scalars=[(self.constant(op.element), "index")])
                return f"{self.fresh()} = {name} ins({operands}) outs : f32"
            case "tsetval":
                scalars = [(self.constant(op.element), "index"), (self.constant(1.0, "f32"), "f32")]
            case "taxpy":
                scalars = [(self.constant(1.0, "f32"), "f32")]
            case "tmuls":
                value = f"%v{op.takes.line}" if op.takes else self.constant(1.0, "f32")
                scalars = [(self.value(f"arith.negf {value} : f32"), "f32")]
            case _:
                scalars = []
        attributes = " {atomicType = #pto<atomic_type atomic_add>}" * op.atomic
        return f"{name} ins({self.typed(*op.ins, op.tmp, scalars=scalars)}) outs({self.typed(op.out)}){attributes}"


def to_ir(program):
    return "\n".join(Printer(program).lines)
