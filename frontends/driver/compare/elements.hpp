// Compares one buffer with its golden, element by element.
#pragma once

#include <span>

#include "traces/report.hpp"

namespace ptosim::driver {

/// What one buffer should hold.
struct Expected {
  std::string file;
  isa::DType dtype = isa::DType::F32;
  std::string bytes;
  traces::Tolerance tolerance;
  std::string dont_care;  // Empty, or a byte for each element that is nonzero if the element is skipped.
  std::vector<int64_t> shape;

  int64_t count() const { return std::ssize(bytes) / size_of(dtype); }
};

/// Returns how many representable values apart two values are, counting the two zeros as one. Absent if either is NaN.
std::optional<uint64_t> ulps_between(isa::Scalar a, isa::Scalar b);

/// Compares a buffer with its golden. A float passes if |actual - expected| <= atol + rtol * |expected|, and any
/// element passes if it is at most `ulp` steps away. NaN passes only for NaN, and an infinity only for itself. `wrong`,
/// if given, marks the elements that fail.
traces::Comparison compare(const Expected& expected, std::span<const std::byte> actual,
                           std::vector<bool>* wrong = nullptr);

/// Turns a flat index into coordinates. The outermost extent does not bound its coordinate, as a buffer may end inside
/// a row.
std::vector<int64_t> coordinates_of(int64_t index, const std::vector<int64_t>& shape);

}  // namespace ptosim::driver
