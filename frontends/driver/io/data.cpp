#include "frontends/driver/io/data.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <memory>

#include "frontends/driver/io/files.hpp"
#include "frontends/support/literal.hpp"
#include "isa/ops/values.hpp"

namespace ptosim::driver {

using isa::DType;
using isa::Scalar;

namespace {

/// Returns what kind of archive the file is, if it is one. Raw data may start with a short signature by chance, so that
/// counts only with a second sign, such as the extension.
std::optional<std::string_view> archive_kind_of(const std::filesystem::path& path, const sim::Location& named_at) {
  constexpr int64_t kZipEndBytes = 22;
  const std::string extension = extension_of(path);
  const std::string head = head_of(path, kZipEndBytes);
  const bool is_zip =
      head.starts_with("PK") && head.size() == kZipEndBytes &&
      read_part(path, size_of_file(path, named_at) - kZipEndBytes, kZipEndBytes, named_at).starts_with("PK\5\6");
  if (extension == ".npz") return "an .npz archive";
  if (is_zip) return "a zip archive, as np.savez and torch.save write";
  if (extension == ".safetensors") return "a safetensors file";
  if (extension == ".gz" && head.starts_with("\x1F\x8B")) return "compressed with gzip";
  if ((extension == ".pkl" || extension == ".pt" || extension == ".pth") && head.starts_with('\x80')) return "a pickle";
  if (head.starts_with("\x89HDF\r\n\x1A\n")) return "an HDF5 file";
  return std::nullopt;
}

}  // namespace

void refuse_archive(const std::filesystem::path& path, const sim::Location& named_at) {
  if (head_of(path, kNpyMagic.size()) == kNpyMagic) return;
  if (const std::optional<std::string_view> kind = archive_kind_of(path, named_at)) {
    throw bad_input(named_at, "{} is {}; expected raw data or a .npy file, so save the one array with np.save",
                    path.string(), *kind);
  }
}

DataFile::DataFile(std::filesystem::path path, DType dtype, std::optional<int64_t> count, sim::Location named_at)
    : path_(std::move(path)), named_at_(std::move(named_at)), size_bytes_(size_of_file(path_, named_at_)) {
  refuse_archive(path_, named_at_);
  if (is_npy(path_)) take_npy_header(dtype);
  if (count && size_bytes_ != *count * size_of(dtype)) {
    throw bad_input(named_at_, "{} is too {}: it holds {} bytes of data, but {} elements of {} take {}", path_.string(),
                    size_bytes_ < *count * size_of(dtype) ? "short" : "long", size_bytes_, *count, name_of(dtype),
                    *count * size_of(dtype));
  }
  if (size_bytes_ % size_of(dtype) != 0) {
    throw bad_input(named_at_, "{} holds {} bytes of data, which is no whole number of {} elements", path_.string(),
                    size_bytes_, name_of(dtype));
  }
}

void DataFile::take_npy_header(DType dtype) {
  header_ = read_npy_header(path_, named_at_);
  size_bytes_ -= header_.size_bytes;
  if (!header_.can_hold(dtype))
    throw bad_input(named_at_, "{} holds '{}' elements; expected {}", path_.string(), header_.descr, name_of(dtype));
  double declared_bytes = static_cast<double>(size_of(dtype));
  for (const int64_t extent : header_.shape) declared_bytes *= static_cast<double>(extent);
  if (declared_bytes != static_cast<double>(size_bytes_)) {
    throw bad_input(named_at_, "{} holds {} bytes of data, but its shape ({}) takes {}", path_.string(), size_bytes_,
                    fmt::join(header_.shape, ", "), declared_bytes);
  }
}

std::string DataFile::read() const {
  std::string data = read_part(path_, header_.size_bytes, size_bytes_, named_at_);
  if (!header_.is_plain()) return header_.to_plain(std::move(data));
  return data;
}

void DataFile::read(int64_t offset, std::span<std::byte> bytes) const {
  if (header_.is_plain()) return read_into(bytes, path_, header_.size_bytes + offset, named_at_);
  if (rearranged_->empty()) *rearranged_ = read();
  rearranged_->copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset);
}

std::optional<Scalar> parse_scalar(std::string_view text, DType dtype) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> real = parse_real(text);
  if (is_float(dtype)) return real ? std::optional(Scalar::from_real(dtype, *real)) : std::nullopt;
  const int bits = is_packed(dtype) ? 4 : 8 * isa::info_of(dtype).bytes;
  std::optional<int64_t> whole = parse_integer(text, bits);
  // JSON writers turn whole numbers into 3.0 or 1e3.
  if (!whole && real && *real == std::floor(*real)) whole = parse_integer(fmt::format("{:.0f}", *real), bits);
  return whole ? std::optional(Scalar::from_integer(dtype, *whole)) : std::nullopt;
}

std::string converted(std::string bytes, DType from, DType to) {
  const int64_t count = std::ssize(bytes) / size_of(from);
  std::string result(count * size_of(to), '\0');
  if (count > 0)
    set_values(isa::View::dense(result.data(), to, 1, count),
               values_of(isa::View::dense(bytes.data(), from, 1, count)));
  return result;
}

sim::Buffer::Source file_source(const DataFile& file) {
  return [file](int64_t offset, std::span<std::byte> bytes) { file.read(offset, bytes); };
}

sim::Buffer::Source bytes_source(std::shared_ptr<const std::string> contents) {
  return [contents = std::move(contents)](int64_t offset, std::span<std::byte> bytes) {
    std::memcpy(bytes.data(), &(*contents)[offset], bytes.size());
  };
}

sim::Buffer::Source constant_source(Scalar value) {
  if (is_packed(value.dtype)) value.bits |= value.bits << 4;
  return [value](int64_t /*offset*/, std::span<std::byte> bytes) {
    value.store(bytes.data());
    for (std::size_t done = size_of(value.dtype); done < bytes.size(); done *= 2) {
      std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
    }
  };
}

}  // namespace ptosim::driver
