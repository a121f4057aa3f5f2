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

/// The order of a tile's elements or, if it has fractals, the order of the fractals. The IR calls it `blayout`.
enum class Order : uint8_t { RowMajor, ColMajor };
template <>
inline constexpr auto kNames<Order> = std::array{"row_major", "col_major"};

/// The order of the elements inside a fractal, or None for a tile without fractals. The IR calls it `slayout`.
enum class Boxing : uint8_t { None, RowMajor, ColMajor };
template <>
inline constexpr auto kNames<Boxing> = std::array{"none_box", "row_major", "col_major"};

/// The usual name for a combination of Order and Boxing. In the last four, the first letter is the order of the
/// fractals.
enum class Layout : uint8_t { Nd, Dn, Nz, Zn, Zz, Nn };
template <>
inline constexpr auto kNames<Layout> = std::array{"nd", "dn", "nz", "zn", "zz", "nn"};

/// The value with which a tile is padded. Only C++ can give a custom value.
enum class Pad : uint8_t { Null, Zero, Max, Min, Custom };

/// Whether a tile is stored compactly. A compact tile in L0 is laid out for its valid shape. RowPlusOne adds a row to
/// each column of NZ fractals in UB.
enum class Compact : uint8_t { Null, Normal, RowPlusOne };

inline constexpr int32_t kScaleFractalBytes = 32;
inline constexpr int32_t kOperandFractalBytes = 512;
inline constexpr int32_t kAccumulatorFractalBytes = 1024;

/// The core of the block whose memory holds a tile. On A5 some ops write into the memory of another core.
enum class Holder : uint8_t { Self, Cube, Vector0, Vector1 };

/// A two-dimensional array in an on-chip memory: its address, shape, valid shape, element type and layout.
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
  int32_t parent_rows = 0;   // For a subview, the parent's shape, which gives the strides.
  int32_t parent_cols = 0;
  uint32_t pad_bits = 0;  // For Pad::Custom.

  /// Returns a row-major, fully valid tile of another type and shape at the same address.
  Tile recast(DType new_dtype, int64_t new_rows, int64_t new_cols) const;
  /// Returns all of the tile's bytes, in the order of their addresses, as a tile of one row.
  Tile flat(DType new_dtype) const { return recast(new_dtype, 1, span_bytes() / size_of(new_dtype)); }

  Layout layout() const;
  bool is_subview() const { return parent_rows != 0; }
  bool plain(Order wanted) const { return boxing == Boxing::None && order == wanted; }
  /// The rows and columns of one fractal; 1 by 1 if the tile has none.
  std::array<int64_t, 2> fractal_shape() const;
  /// Returns the rows and columns from which the tile's strides follow. They may differ from its shape for a subview or
  /// a compact tile.
  std::array<int64_t, 2> stored_shape() const;
  /// Returns the bytes from the tile's address to the end of its last element or, for a subview, its last valid
  /// element.
  int64_t span_bytes() const;
  int64_t size_bytes() const { return rows * cols * size_of(dtype); }
  bool operator==(const Tile&) const = default;
};

/// Throws a Fault if the tile's memory, shape, valid shape or fractal size is impossible.
void verify_shape(const Tile& tile);
/// Throws a Fault unless the tile's rows or columns are whole blocks, or whole fractals. A subview need not meet this
/// rule.
void verify_layout(const Tile& tile);
/// Throws a Fault if the tile's valid shape at run time does not fit it. `name` is for that message.
void verify_valid_shape(const Tile& tile, std::string_view name);
/// Returns the fault for a tile whose address puts it outside a memory of `capacity` bytes.
Fault misfit(const Tile& tile, int64_t capacity);
/// Throws a Fault if the tile's address puts it outside its memory or, with `needs_alignment`, is misaligned.
void verify_placement(const Tile& tile, const Capacities& capacities, bool needs_alignment = true);
/// Throws a Fault if the tile's address is misaligned.
void verify_alignment(const Tile& tile);

/// The addresses past the end of each memory, for tiles that the kernel gives none.
class FreeAddresses {
 public:
  static constexpr int64_t kStart = int64_t{1} << 24;

  /// Returns the address of this many new bytes. Throws a Fault if there are too many.
  int64_t take(Space space, int64_t bytes);

 private:
  std::array<int64_t, kSpaceCount> used_{};
};

/// A place in one of the launch's GM buffers, or in a memory of the core.
struct Pointer {
  int32_t buffer = 0;
  int64_t offset_bytes = 0;
  Space space = Space::Gm;
};

inline constexpr std::size_t kMaxRank = 5;

/// A box cut from a strided view of GM. All of its numbers count elements.
struct Window {
  /// One dimension: the window takes `size` elements from index `start`, out of the view's `view_size`.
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

  /// Returns the address of the window's first element.
  Pointer corner() const;
  /// Returns the number of elements, or kDynamic if some size is not known.
  int64_t count() const;

  static Window matrix(DType dtype, Pointer base, int64_t rows, int64_t cols, int64_t row_stride) {
    return {dtype, base, 2, {{{rows, row_stride, 0, rows}, {cols, 1, 0, cols}}}};
  }
};

/// An operand of an instruction. std::monostate stands for an optional operand that was left out.
using Operand = std::variant<std::monostate, Tile, Window, Scalar>;

}  // namespace ptosim::isa
