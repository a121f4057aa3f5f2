"""This module writes small IR kernels that have no flags, so ptosim synchronises them itself."""

import re

ROWS, COLS = 16, 64


def tile(dtype, rows=ROWS, cols=COLS):
    return f"!pto.tile_buf<vec, {rows}x{cols}x{dtype}{', blayout=col_major' * (cols == 1)}>"


def vector_kernel(*steps, stores=("y",), scalars="", arch="a3", **dtypes):
    """Each keyword is a 16x64 buffer, and a tile of its name. All are loaded, but for `stores`, which are stored.

    A step is a line of IR, or reads `y = tadd a b`. There `t:f16 = ...` makes a tile, and `t:f16:1` one of one column.
    """
    types = {name: tile(dtype) for name, dtype in dtypes.items()}
    body = [f"%c{n} = arith.constant {n} : index" for n in (0, 1, ROWS, COLS)]
    windows = {name: f"%{name}_part : !pto.partition_tensor_view<{ROWS}x{COLS}x{dtypes[name]}>" for name in dtypes}
    for name, dtype in dtypes.items():
        view = f"!pto.tensor_view<{ROWS}x{COLS}x{dtype}>"
        body += [
            f"%{name}_view = pto.make_tensor_view %{name}, shape = [%c{ROWS}, %c{COLS}], "
            f"strides = [%c{COLS}, %c1] : {view}",
            f"%{name}_part = pto.partition_view %{name}_view, offsets = [%c0, %c0], sizes = [%c{ROWS}, %c{COLS}] : "
            f"{view} -> {windows[name].split(' : ')[1]}",
            f"%{name}_tile = pto.alloc_tile : {types[name]}",
        ]
        if name not in stores:
            body.append(f"pto.tload ins({windows[name]}) outs(%{name}_tile : {types[name]})")
    for step in steps:
        if not (short := re.fullmatch(r"(\w+)(?::(\w+))?(?::(\d+))? = (\w+) (.*)", step)):
            body.append(step)
            continue
        name, dtype, cols, op, sources = short.groups()
        if dtype:
            types[name] = tile(dtype, cols=int(cols or COLS))
            body.append(f"%{name}_tile = pto.alloc_tile : {types[name]}")
        operands = []
        for source in sources.split():
            if source in types:
                operands.append((f"%{source}_tile", types[source]))
            elif source.startswith("%"):
                operands.append((source, "f32"))
            else:
                operands.append((f"%k{len(body)}", "f32"))
                body.append(f"%k{len(body)} = arith.constant {float(source):e} : f32")
        names, kinds = (", ".join(part) for part in zip(*operands))
        body.append(f"pto.{op} ins({names} : {kinds}) outs(%{name}_tile : {types[name]})")
    body += [f"pto.tstore ins(%{name}_tile : {types[name]}) outs({windows[name]})" for name in stores]
    parameters = ", ".join(
        [*(f"%{name}: !pto.ptr<{dtype}>" for name, dtype in dtypes.items()), *filter(None, [scalars])]
    )
    head = [f'module attributes {{pto.target_arch = "{arch}"}} {{', f"func.func @k({parameters}) {{"]
    return "\n".join([*head, *body, "return", "}", "}", ""])


ADD = vector_kernel("y = tadd a b", a="f32", b="f32", y="f32")

# Each block copies tiles of 8x32 from the pages that a table names. The cache has four pages.
PAGED_COPY = """
!view = !pto.tensor_view<?x32xf32>
!part = !pto.partition_tensor_view<8x32xf32>
!tile = !pto.tile_buf<vec, 8x32xf32>
func.func @paged(%cache: !pto.ptr<f32>, %table: !pto.ptr<i32>, %y: !pto.ptr<f32>, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %cache_rows = arith.constant 32 : index
  %rows = arith.constant 1024 : index
  %from = pto.make_tensor_view %cache, shape = [%cache_rows, %c32], strides = [%c32, %c1] : !view
  %to = pto.make_tensor_view %y, shape = [%rows, %c32], strides = [%c32, %c1] : !view
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %first = arith.muli %block, %tiles : index
  %tile = pto.alloc_tile : !tile
  scf.for %i = %c0 to %tiles step %c1 {
    %slot = arith.addi %first, %i : index
    %page32 = pto.load_scalar %table[%slot] : !pto.ptr<i32> -> i32
    %page = arith.index_cast %page32 : i32 to index
    %from_row = arith.muli %page, %c8 : index
    %to_row = arith.muli %slot, %c8 : index
    %src = pto.partition_view %from, offsets = [%from_row, %c0], sizes = [%c8, %c32] : !view -> !part
    %dst = pto.partition_view %to, offsets = [%to_row, %c0], sizes = [%c8, %c32] : !view -> !part
    pto.tload ins(%src : !part) outs(%tile : !tile)
    pto.tstore ins(%tile : !tile) outs(%dst : !part)
  }
  return
}
"""
