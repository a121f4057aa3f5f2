// NumPy's .npy format.
#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <vector>

#include "isa/view.hpp"
#include "sim/site.hpp"

namespace ptosim::driver {

constexpr bool numpy_has(isa::DType dtype) { return dtype != isa::DType::BF16 && !is_low_precision(dtype); }
bool is_npy(const std::filesystem::path& path);

struct NpyHeader {
  int64_t size_bytes = 0;  // The data follows it.
  std::string descr;       // Such as "<f4".
  std::vector<int64_t> shape;

  /// Absent if numpy has only opaque bytes for it, or ptosim has no such type.
  std::optional<isa::DType> dtype() const;
  bool can_hold(isa::DType dtype) const;
};

/// Throws a sim::Error unless it is a .npy file in C order.
NpyHeader read_npy_header(const std::filesystem::path& path, const sim::Location& named_at);

/// Floats of a type that numpy lacks are widened to f32, and 4-bit integers to i8.
void write_npy(std::ostream& out, const isa::View& view);

}  // namespace ptosim::driver
