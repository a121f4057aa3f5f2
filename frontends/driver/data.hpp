// The contents of buffers: data files, constants and seeded values.
#pragma once

#include <filesystem>
#include <optional>

#include "sim/buffer.hpp"
#include "sim/site.hpp"

namespace ptosim::driver {

/// The elements in a raw little-endian file, or in a .npy file.
class DataFile {
 public:
  /// Reads only the header. Throws a sim::Error if the file does not hold `count` elements of this type.
  DataFile(std::filesystem::path path, isa::DType dtype, std::optional<int64_t> count, sim::Location named_at);

  int64_t size_bytes() const { return size_bytes_; }
  std::string read() const;

 private:
  void skip_npy_header(isa::DType dtype);

  std::filesystem::path path_;
  sim::Location named_at_;
  int64_t offset_ = 0;
  int64_t size_bytes_ = 0;
};

/// A number, not a bit pattern. An integer must fit its width, as signed or as unsigned.
std::optional<isa::Scalar> parse_scalar(std::string_view text, isa::DType dtype);

/// Reads the file when it is first asked for bytes.
sim::Buffer::Source file_source(DataFile file);
sim::Buffer::Source constant_source(isa::Scalar value);

/// The integers from `least` on. Their number is a power of two.
struct IntegerRange {
  int64_t least = 0;
  int bits = 4;

  bool operator==(const IntegerRange&) const = default;
};

/// Each element depends only on the seed, the argument's position and the element's index.
sim::Buffer::Source random_source(isa::DType dtype, IntegerRange range, uint64_t seed, std::size_t argument);
std::string random_range(isa::DType dtype, IntegerRange range);

}  // namespace ptosim::driver
