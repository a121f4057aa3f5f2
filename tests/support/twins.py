"""This module checks many small C++ kernels in one build. Each comes as a faulty twin and a correct one.

A kernel is one line of statements. Where the twins differ, it has `[[faulty|correct]]`.
"""

import re
from collections import namedtuple

# `finding` is the severity and the kind that the faulty twin must get, and `words` a part of the message.
Twins = namedtuple("Twins", "code finding words")

PRELUDE = """#include <pto/pto-inst.hpp>
using namespace pto;
using f32 = float; using f16 = half; using i32 = int32_t; using u32 = uint32_t;
using i16 = int16_t; using u16 = uint16_t; using i8 = int8_t; using u8 = uint8_t;
#define BY_ROWS BLayout::RowMajor
#define BY_COLS BLayout::ColMajor
// Each of these declares a tile at a number of KiB. A type states the valid shape, unless its name starts with Any.
#define AT(name, kib) TASSIGN(name, (int)(kib * 1024))
#define Rows(name, T, R, C, r, c, kib) Tile<TileType::Vec, T, R, C, BY_ROWS, r, c> name; AT(name, kib)
#define Full(name, T, R, C, kib) Rows(name, T, R, C, R, C, kib)
#define Cols(name, T, R, C, r, c, kib) Tile<TileType::Vec, T, R, C, BY_COLS, r, c> name; AT(name, kib)
#define AnyRows(name, T, R, C, r, c, kib) Tile<TileType::Vec, T, R, C, BY_ROWS, -1, -1> name(r, c); AT(name, kib)
#define Padded(name, T, R, C, r, c, kib) \\
  Tile<TileType::Vec, T, R, C, BY_ROWS, r, c, SLayout::NoneBox, 512, PadValue::Max> name; AT(name, kib)
#define Nz(name, space, T, R, C, r, c, kib) \\
  Tile<TileType::space, T, R, C, BY_COLS, r, c, SLayout::RowMajor> name; AT(name, kib)
#define L0(name, Kind, T, R, C, r, c) Kind<T, R, C, -1, -1> name(r, c); AT(name, 0)
#define View(name, T, r, c, stride) \\
  GlobalTensor<T, Shape<1, 1, 1, r, c>, Stride<1, 1, 1, stride, 1>> name((__gm__ T*)gm)
#define Fractals(name, T, across, down, c0, stride) \\
  GlobalTensor<T, Shape<1, across, down, 16, c0>, Stride<1, stride, 16 * c0, c0, 1>, Layout::NZ> name((__gm__ T*)gm)
#define ALL pipe_barrier(PIPE_ALL)
#line 1
"""


def twin(code, is_faulty):
    return re.sub(r"\[\[(.*?)\|(.*?)\]\]", r"\1" if is_faulty else r"\2", " ".join(code.split()))


def check_twins(shell, table, *options):
    """Requires each faulty twin to get its finding, and each correct one none. Returns the findings of the faulty.

    The kernels compute on bytes that nothing has written, so that is not counted.
    """
    source = "".join(
        f"__global__ AICORE void {name}_{int(is_faulty)}(__gm__ u8* gm) {{ {twin(twins.code, is_faulty)}; }}\n"
        for name, twins in table.items()
        for is_faulty in (True, False)
    )
    shell.save("k.cpp", PRELUDE + source)
    results = shell.json("check k.cpp", *options, status=None)["kernels"]
    assert len(results) == 2 * len(table), results[0]["findings"]
    found = {
        result["entry"][0]: [each for each in result["findings"] if each["kind"] != "uninitialized-read"]
        for result in results
    }
    wrong = []
    for name, (_, finding, words) in table.items():
        faulty, correct = (["{severity} {kind}: {message}".format(**f) for f in found[f"{name}_{i}"]] for i in (1, 0))
        if correct or not any(each.startswith(finding) and words in each for each in faulty):
            wrong.append(f"{name}: the faulty twin gets {faulty}, and the correct one {correct}")
    assert not wrong, "\n".join(wrong)
    return [finding for name in table for finding in found[f"{name}_1"]]
