// NumPy's .npy format.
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
/// By its first bytes, whatever its name, or else by the extension.
bool is_npy(const std::filesystem::path& path);

struct NpyHeader {
  int64_t size_bytes = 0;  // The data follows it.
  std::string descr;       // Such as "<f4".
  std::vector<int64_t> shape;
  bool is_fortran_order = false;

  /// Absent if numpy has only opaque bytes for it, or ptosim has no such type.
  std::optional<isa::DType> dtype() const;
  bool can_hold(isa::DType dtype) const;
  /// Whether the data is little-endian and in C order, as in a buffer.
  bool is_plain() const { return !is_fortran_order && !descr.starts_with('>'); }
  /// Makes the data so. It must have the size that the shape gives, and elements of a type that it can hold.
  std::string to_plain(std::string data) const;
};

/// Throws a sim::Error unless it is a .npy file.
NpyHeader read_npy_header(const std::filesystem::path& path, const sim::Location& named_at);

/// Floats of a type that numpy lacks are widened to f32, and 4-bit integers to i8.
void write_npy(std::ostream& out, const isa::View& view);

}  // namespace ptosim::driver
