// Reads and writes NumPy's .npy format.
#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <vector>

#include "isa/types/view.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::driver {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

constexpr bool numpy_has(isa::DType dtype) { return dtype != isa::DType::BF16 && !is_low_precision(dtype); }
/// Whether the file is a .npy file, by its first bytes or by its extension.
bool is_npy(const std::filesystem::path& path);

/// The header of a .npy file, which gives the type, the shape and the order of its elements.
struct NpyHeader {
  int64_t size_bytes = 0;  // The size of the header, which the data follows.
  std::string descr;       // NumPy's name for the element type, such as "<f4".
  std::vector<int64_t> shape;
  bool is_fortran_order = false;

  /// Returns the element type. Absent if the elements are opaque bytes, or if ptosim has no such type.
  std::optional<isa::DType> dtype() const;
  bool can_hold(isa::DType dtype) const;
  /// Whether the data is little-endian and in C order, as in a buffer.
  bool is_plain() const { return !is_fortran_order && !descr.starts_with('>'); }
  /// Rearranges the data to be little-endian and in C order. It must have the size that the shape gives, and elements
  /// of a type for which can_hold() is true.
  std::string to_plain(std::string data) const;
};

/// Reads the header. Throws a sim::Error unless the file is a .npy file.
NpyHeader read_npy_header(const std::filesystem::path& path, const sim::Location& named_at);

/// Writes a view as a .npy file. Floats of a type that numpy lacks are widened to f32, and 4-bit integers to i8.
void write_npy(std::ostream& out, const isa::View& view);

}  // namespace ptosim::driver
