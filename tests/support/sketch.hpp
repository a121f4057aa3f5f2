#pragma once

#include <string>
#include <vector>

namespace ptosim::testing {

/// The line of the kernel on which a sketch's first step stands.
inline constexpr int kFirstSketchLine = 2;

/// Writes a vector kernel over two 1024x64 f32 matrices, x and y, with one line for each step:
///
///     load a [y] [ROW]    store a [x] [ROW]    neg a b    rsqrt a b c (of a into b, with c as tmp)
///     set V MTE2 0        wait V MTE2 0        barrier V  get V 0      rls V 0
///     for COUNT           if                   end        fill a
///
/// A load reads x and a store writes y, unless told. `if` is taken on the first trip of the loop around it.
/// The tiles a, b and c are 8x64 and apart; h is the second half of a and the first of b. A and B are 16x64, which is
/// 16 repeats. A step that holds a % or a dot is taken as IR.
std::string sketch(const std::vector<std::string>& steps, const std::string& arch = "a3");

}  // namespace ptosim::testing
