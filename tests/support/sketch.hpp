// A shorthand for small test kernels: a sketch is a list of steps such as "load a", each of which becomes a line of IR.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ptosim::testing {

/// The line of the kernel on which a sketch's first step stands.
inline constexpr int kFirstSketchLine = 2;

/// The state of the tiles before the first step. With Filled, each has been written and a barrier has followed.
enum class Start : uint8_t { Blank, Filled };

/// Writes a vector kernel over two 1024x64 f32 matrices, x and y, with one line for each step:
///
///     load a [y] [ROW]    store a [x] [ROW]    neg a b    rsqrt a b c (of a into b, with c as tmp)
///     set V MTE2 0        wait V MTE2 0        barrier V  get V 0      rls V 0
///     for COUNT           if                   end        fill a
///     peek a    poke a    read [y] INDEX    write [x] INDEX    flush [x|y INDEX]    fence    syncall
///     xset MTE3 ID MODE   xwait ID          block N (an `if` for that block)     tile NAME ADDRESS
///
/// `peek` and `poke` are scalar accesses to a tile, and `read` and `write` are scalar accesses to GM. By default, a
/// load or a read uses x, and a store or a write uses y. `if` is taken on the first iteration of the loop around it.
/// The tiles a, b and c are 8x64 and do not overlap; h covers the second half of a and the first half of b. A and B are
/// 16x64, which is 16 repeats, and so is any new tile with a capital letter. A step with a % or a dot is taken as IR.
std::string sketch(const std::vector<std::string>& steps, const std::string& arch = "a3", Start start = Start::Blank);

}  // namespace ptosim::testing
