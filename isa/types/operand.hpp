// Operands are descriptors. None of them owns data, since kernels overlap and reinterpret memory freely.
#pragma once

#include <array>
#include <limits>
#include <variant>

#include "isa/types/arch.hpp"
#include "isa/types/scalar.hpp"

namespace ptosim::isa {

class Fault;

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

/// The usual names for an order and a boxing. The first letter of the last four is the order of the fractals.
enum class Layout : uint8_t { Nd, Dn, Nz, Zn, Zz, Nn };
template <>
inline constexpr auto kNames<Layout> = std::array{"nd", "dn", "nz", "zn", "zz", "nn"};

/// Only C++ can give a pad value of its own.
enum class Pad : uint8_t { Null, Zero, Max, Min, Custom };

/// A compact tile in L0 is laid out for its valid shape. RowPlusOne adds a row to each column of NZ fractals in UB.
enum class Compact : uint8_t { Null, Normal, RowPlusOne };

inline constexpr int32_t kScaleFractalBytes = 32;
inline constexpr int32_t kOperandFractalBytes = 512;
inline constexpr int32_t kAccumulatorFractalBytes = 1024;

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
  int32_t fractal_bytes = kOperandFractalBytes;
  Pad pad = Pad::Null;
  Holder holder = Holder::Self;
  Compact compact = Compact::Null;
  bool auto_placed = false;  // The kernel gave no address, so it lies past the end of its memory.
  int32_t parent_rows = 0;   // For a subview, the shape that gives its strides.
  int32_t parent_cols = 0;
  uint32_t pad_bits = 0;  // For Pad::Custom.

  /// A row-major tile that is valid in full, on the bytes from this one's address.
  Tile recast(DType new_dtype, int64_t new_rows, int64_t new_cols) const;
  /// All of its bytes, in the order of their addresses, as one row.
  Tile flat(DType new_dtype) const { return recast(new_dtype, 1, span_bytes() / size_of(new_dtype)); }

  Layout layout() const;
  bool is_subview() const { return parent_rows != 0; }
  bool plain(Order wanted) const { return boxing == Boxing::None && order == wanted; }
  /// The rows and columns of one fractal; 1 by 1 if the tile has none.
  std::array<int64_t, 2> fractal_shape() const;
  /// The rows and columns that its strides are for.
  std::array<int64_t, 2> stored_shape() const;
  /// From its address to the end of its last element. Of a subview, the last valid one.
  int64_t span_bytes() const;
  int64_t size_bytes() const { return rows * cols * size_of(dtype); }
  bool operator==(const Tile&) const = default;
};

/// Throws a Fault if these numbers describe no tile.
void verify_shape(const Tile& tile);
/// Throws a Fault unless its rows or columns are whole blocks, or whole fractals. A subview's need not be.
void verify_layout(const Tile& tile);
/// Throws a Fault if the tile's valid shape at run time does not fit it. `name` is for that message.
void verify_valid_shape(const Tile& tile, std::string_view name);
/// The fault of a tile whose address puts it outside a memory of this size.
Fault misfit(const Tile& tile, int64_t capacity);
/// Throws a Fault if the tile's address puts it outside its memory or, if that matters, is misaligned.
void verify_placement(const Tile& tile, const Capacities& capacities, bool needs_alignment = true);
/// The second of those checks alone.
void verify_alignment(const Tile& tile);

/// A place in one of the launch's GM buffers, or in a memory of the core.
struct Pointer {
  int32_t buffer = 0;
  int64_t offset_bytes = 0;
  Space space = Space::Gm;
};

inline constexpr std::size_t kMaxRank = 5;

/// A box cut from a strided view of GM. All of its numbers count elements.
struct Window {
  struct Dim {
    int64_t size = 1;
    int64_t stride = 1;
    int64_t start = 0;
    int64_t view_size = 1;

    bool operator==(const Dim&) const = default;
  };

  DType dtype = DType::F32;
  Pointer base;
  std::size_t rank = 0;
  std::array<Dim, kMaxRank> dims;  // Outermost first.
  Layout layout = Layout::Nd;      // The strides tell Nd from Dn, so only a fractal layout is recorded.

  /// Its first element.
  Pointer corner() const;
  /// kDynamic if a size is.
  int64_t count() const;

  static Window matrix(DType dtype, Pointer base, int64_t rows, int64_t cols, int64_t row_stride) {
    return {dtype, base, 2, {{{rows, row_stride, 0, rows}, {cols, 1, 0, cols}}}};
  }
};

/// An optional operand that was left out is the empty state.
using Operand = std::variant<std::monostate, Tile, Window, Scalar>;

}  // namespace ptosim::isa
