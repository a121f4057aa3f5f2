// The parts of an AI core that a kernel can name.
#pragma once

#include <array>

#include "isa/support/enum.hpp"
#include "isa/types/dtype.hpp"

namespace ptosim::isa {

/// An architecture of Ascend chips. A3 stands for A2 as well, as they share an ISA.
enum class Arch : uint8_t { A3, A5 };
template <>
inline constexpr auto kNames<Arch> = std::array{"a3", "a5"};
inline constexpr EnumSet<Arch> kEveryArch{Arch::A3, Arch::A5};

constexpr std::optional<Arch> parse_arch(std::string_view name) {
  return name == "a2" || name == "a2a3" ? Arch::A3 : from_name<Arch>(name);
}

/// An execution unit of a core, with its own queue of ops.
enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX };
template <>
inline constexpr auto kNames<Pipe> = std::array{"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"};
inline constexpr std::size_t kPipeCount = kNames<Pipe>.size();

/// A memory in which an operand can lie. The IR calls Scaling, LeftScale and RightScale all `scaling`, but A5 keeps the
/// MX scales of L0A and of L0B in memories of their own. Spr holds the special registers in which the vector unit
/// leaves results, such as CMPMASK. Only machine instructions touch it, and it is the same on every chip.
enum class Space : uint8_t { Gm, Vec, Mat, Left, Right, Acc, Bias, Scaling, LeftScale, RightScale, Spr };
template <>
inline constexpr auto kNames<Space> =
    std::array{"gm", "vec", "mat", "left", "right", "acc", "bias", "scaling", "left_scale", "right_scale", "spr"};
inline constexpr std::size_t kSpaceCount = kNames<Space>.size();

/// The hardware's name for a space, as opposed to the IR's.
constexpr std::string_view memory_name(Space space) {
  constexpr std::array<std::string_view, kSpaceCount> kMemories{"GM", "UB", "L1",     "L0A",    "L0B", "L0C",
                                                                "BT", "FB", "L0A_MX", "L0B_MX", "SPR"};
  return kMemories[index_of(space)];
}

inline constexpr int64_t kSprBytes = 32;

/// The size in bytes of each on-chip memory.
using Capacities = std::array<int64_t, kSpaceCount>;

/// The kind of an AI core. No chip has a fused core: ptosim uses one to run functions that still mix cube and vector
/// ops.
enum class CoreKind : uint8_t { Cube, Vector, Fused };
template <>
inline constexpr auto kNames<CoreKind> = std::array{"cube", "vector", "fused"};

constexpr EnumSet<Pipe> pipes_of(CoreKind kind) {
  constexpr EnumSet<Pipe> kCube{Pipe::S, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::MTE3, Pipe::FIX};
  constexpr EnumSet<Pipe> kVector{Pipe::S, Pipe::V, Pipe::MTE2, Pipe::MTE3};
  if (kind == CoreKind::Fused) return kCube | kVector;
  return kind == CoreKind::Cube ? kCube : kVector;
}

constexpr bool has_memory(CoreKind kind, Space space) {
  const bool is_of_vector_core = space == Space::Vec || space == Space::Spr;
  return kind == CoreKind::Fused || space == Space::Gm || is_of_vector_core == (kind == CoreKind::Vector);
}

/// On-chip addresses and rows are aligned to this.
inline constexpr int64_t kBlockBytes = 32;
constexpr int64_t elements_per_block(DType dtype) { return kBlockBytes / size_of(dtype); }
/// The vector unit works through this many bytes at a time.
inline constexpr int64_t kRepeatBytes = 256;
/// The most repeats that one vector instruction can have.
inline constexpr int64_t kMaxRepeats = 255;
/// The scalar unit reaches GM through a cache with lines of this size.
inline constexpr int64_t kCacheLineBytes = 64;
/// The number of rows in a fractal. An accumulator's fractal also has this many columns.
inline constexpr int64_t kFractalRows = 16;

/// This many neighbouring elements share one MX scale.
inline constexpr int64_t kMxGroup = 32;

constexpr int64_t alignment_of(Space space) {
  return space == Space::Left || space == Space::Right || space == Space::Acc ? 512 : kBlockBytes;
}

constexpr int64_t ceil_div(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t round_up(int64_t value, int64_t unit) { return ceil_div(value, unit) * unit; }

}  // namespace ptosim::isa
