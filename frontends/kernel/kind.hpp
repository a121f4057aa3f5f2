// The kinds of kernel, by the cores that a block of it needs.
#pragma once

#include <array>

#include "isa/support/enum.hpp"

namespace ptosim {

enum class KernelKind : uint8_t { Cube, Vector, Mixed };

}  // namespace ptosim

template <>
inline constexpr auto ptosim::isa::kNames<ptosim::KernelKind> = std::array{"cube", "vector", "mixed"};
