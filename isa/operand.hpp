// Operands are descriptors. None of them owns data, since kernels overlap and reinterpret memory freely.
#pragma once

#include <array>
#include <limits>
#include <variant>

#include "isa/arch.hpp"
#include "isa/scalar.hpp"

namespace ptosim::isa {

/// A number that is not known until the kernel runs. Verifiers see it; running ops never do.
inline constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();

/// The order of a tile's elements or, if it has fractals, of those.
enum class Order : uint8_t { RowMajor, ColMajor };
template <>
inline constexpr auto kNames<Order> = std::array{"row_major", "col_major"};

/// The order inside a fractal.
enum class Boxing : uint8_t { None, RowMajor, ColMajor };
template <>
inline constexpr auto kNames<Boxing> = std::array{"none_box", "row_major", "col_major"};

enum class Pad : uint8_t { Null, Zero, Max, Min };

/// Which core of the block has a tile's memory. On A5 some ops write into a neighbour's.
enum class Holder : uint8_t { Self, Cube, Vector0, Vector1 };

struct Tile {
  Space space = Space::Vec;
  DType dtype = DType::F32;
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t valid_rows = kDynamic;
  int64_t valid_cols = kDynamic;
  int64_t address = kDynamic;
  Order order = Order::RowMajor;
  Boxing boxing = Boxing::None;
  int32_t fractal_bytes = 512;
  Pad pad = Pad::Null;
  Holder holder = Holder::Self;

  bool plain(Order wanted) const { return boxing == Boxing::None && order == wanted; }
  /// The rows and columns of one fractal; 1 by 1 if the tile has none.
  std::array<int64_t, 2> fractal_shape() const;
  int64_t size_bytes() const { return rows * cols * size_of(dtype); }
  bool operator==(const Tile&) const = default;
};

/// Throws a Fault if no core can hold a tile of this shape and layout.
void verify_shape(const Tile& tile);
/// Throws a Fault if the tile's valid shape at run time does not fit it. `name` is for that message.
void verify_valid_shape(const Tile& tile, std::string_view name);
/// Throws a Fault if the tile's address is misaligned or puts it outside its memory.
void verify_placement(const Tile& tile, const Capacities& capacities);

/// A place in one of the launch's GM buffers.
struct Pointer {
  int32_t buffer = 0;
  int64_t offset_bytes = 0;
};

inline constexpr std::size_t kMaxRank = 5;

/// A box cut from a strided view of GM. All of its numbers count elements.
struct Window {
  struct Dim {
    int64_t size = 1;
    int64_t stride = 1;
    int64_t start = 0;
    int64_t view_size = 1;
  };

  DType dtype = DType::F32;
  Pointer base;
  std::size_t rank = 0;
  std::array<Dim, kMaxRank> dims;  // Outermost first.

  static Window matrix(DType dtype, Pointer base, int64_t rows, int64_t cols, int64_t row_stride) {
    return {dtype, base, 2, {{{rows, row_stride, 0, rows}, {cols, 1, 0, cols}}}};
  }
};

/// An optional operand that was left out is the empty state.
using Operand = std::variant<std::monostate, Tile, Window, Scalar>;

}  // namespace ptosim::isa
