// The contents of buffers: data files and constants.
#pragma once

#include <filesystem>
#include <optional>

#include "frontends/driver/io/npy.hpp"
#include "sim/api/buffer.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::driver {

/// Throws a sim::Error for an .npz, or another container of arrays whose bytes would pass for raw data.
void refuse_archive(const std::filesystem::path& path, const sim::Location& named_at);

/// A file of elements: raw and little-endian, or in the .npy format under any name. read() returns the elements
/// little-endian and in C order.
class DataFile {
 public:
  /// Reads only the header. Throws a sim::Error if the file does not hold `count` elements of this type,
  /// or if it is an archive.
  DataFile(std::filesystem::path path, isa::DType dtype, std::optional<int64_t> count, sim::Location named_at);

  int64_t size_bytes() const { return size_bytes_; }
  /// Empty for a raw file.
  const std::vector<int64_t>& shape() const { return header_.shape; }
  std::string read() const;
  void read(int64_t offset, std::span<std::byte> bytes) const;

 private:
  void take_npy_header(isa::DType dtype);

  std::filesystem::path path_;
  sim::Location named_at_;
  int64_t size_bytes_ = 0;
  NpyHeader header_;  // Empty for a raw file.
  /// Data that must be rearranged is read whole when a part is first needed, and kept for all copies of this object.
  std::shared_ptr<std::string> rearranged_ = std::make_shared<std::string>();
};

/// Parses a number, not a bit pattern. An integer must fit the type's width, as signed or as unsigned.
std::optional<isa::Scalar> parse_scalar(std::string_view text, isa::DType dtype);

/// Converts elements from one float type to another. Neither type may be packed.
std::string converted(std::string bytes, isa::DType from, isa::DType to);

/// Returns a source for a buffer that reads the file lazily, and only the bytes that are asked for.
sim::Buffer::Source file_source(const DataFile& file);
sim::Buffer::Source bytes_source(std::shared_ptr<const std::string> contents);
sim::Buffer::Source constant_source(isa::Scalar value);

}  // namespace ptosim::driver
