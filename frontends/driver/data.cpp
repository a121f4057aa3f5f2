#include "frontends/driver/data.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <memory>

#include "frontends/driver/files.hpp"
#include "frontends/ir/literal.hpp"

namespace ptosim::driver {
namespace {

using isa::DType;
using isa::Scalar;

/// The value of a key in a .npy header, which is a Python dictionary on one line.
std::string npy_field(const std::string& header, const std::string& key, char terminator) {
  const std::size_t key_at = header.find("'" + key + "'");
  if (key_at == std::string::npos) return "";
  const std::size_t begin = header.find_first_not_of(": '", key_at + key.size() + 2);
  return begin == std::string::npos ? "" : header.substr(begin, header.find(terminator, begin) - begin);
}

bool npy_type_fits(const std::string& descr, DType dtype) {
  if (descr.size() != 3 || descr[0] == '>' || descr[2] - '0' != size_of(dtype)) return false;
  // numpy has none of these, so they arrive as opaque bytes or as their bits.
  if (dtype == DType::BF16 || is_low_precision(dtype)) return descr[1] == 'V' || descr[1] == 'u';
  return is_float(dtype) ? descr[1] == 'f' : descr[1] == 'i' || descr[1] == 'u';
}

/// The finaliser of SplitMix64.
uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

Scalar random_element(DType dtype, IntegerRange range, uint64_t random) {
  constexpr uint64_t kExponentOfOne = 127;
  if (is_packed(dtype)) return {dtype, random >> 56};
  if (dtype == DType::F8E8M0) return {dtype, kExponentOfOne - (random >> 62)};
  if (!is_float(dtype))
    return Scalar::from_integer(dtype, range.least + static_cast<int64_t>(random >> 1 >> (63 - range.bits)));
  const float value = static_cast<float>(static_cast<int32_t>(random >> 40)) * 0x1p-23F - 1;
  // Weights come by the hundred million in these two types, whose bits need no rounding.
  if (dtype == DType::F32) return {dtype, std::bit_cast<uint32_t>(value)};
  if (dtype == DType::BF16) return {dtype, std::bit_cast<uint32_t>(value) >> 16};
  return Scalar::from_real(dtype, value);
}

}  // namespace

DataFile::DataFile(std::filesystem::path path, DType dtype, std::optional<int64_t> count, sim::Location named_at)
    : path_(std::move(path)), named_at_(std::move(named_at)), size_bytes_(size_of_file(path_, named_at_)) {
  if (extension_of(path_) == ".npy") skip_npy_header(dtype);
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

void DataFile::skip_npy_header(DType dtype) {
  constexpr std::string_view kMagic = "\x93NUMPY";
  constexpr int64_t kLengthAt = 8;
  const auto fault = [&](const std::string& cause) { return bad_input(named_at_, "{} {}", path_.string(), cause); };
  const std::string start = read_part(path_, 0, std::min<int64_t>(size_bytes_, kLengthAt + 4), named_at_);
  if (std::ssize(start) < kLengthAt + 4 || !start.starts_with(kMagic)) throw fault("is not a .npy file");
  const DType length_type = start[kMagic.size()] == 1 ? DType::U16 : DType::U32;
  const int64_t length = Scalar::load(length_type, reinterpret_cast<const std::byte*>(&start[kLengthAt])).integer();
  offset_ = kLengthAt + size_of(length_type) + length;
  if (offset_ > size_bytes_) throw fault("is too short: it ends inside its header");
  size_bytes_ -= offset_;

  const std::string header = read_part(path_, offset_ - length, length, named_at_);
  const std::string descr = npy_field(header, "descr", '\'');
  if (!npy_type_fits(descr, dtype)) throw fault(fmt::format("holds '{}' elements; expected {}", descr, name_of(dtype)));
  if (npy_field(header, "fortran_order", ',') != "False") throw fault("is in Fortran order; expected C order");
  double declared_bytes = static_cast<double>(size_of(dtype));
  const std::string shape = npy_field(header, "shape", ')');
  for (std::size_t at = 0; (at = shape.find_first_of("0123456789", at)) != std::string::npos;
       at = shape.find(',', at)) {
    declared_bytes *= std::strtod(&shape[at], nullptr);
  }
  if (declared_bytes != static_cast<double>(size_bytes_)) {
    throw fault(fmt::format("holds {} bytes of data, but its shape {}) takes {}", size_bytes_, shape, declared_bytes));
  }
}

std::string DataFile::read() const { return read_part(path_, offset_, size_bytes_, named_at_); }

std::optional<Scalar> parse_scalar(std::string_view text, DType dtype) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> real = ir::parse_real(text);
  if (is_float(dtype)) return real ? std::optional(Scalar::from_real(dtype, *real)) : std::nullopt;
  const int bits = is_packed(dtype) ? 4 : 8 * isa::info_of(dtype).bytes;
  std::optional<int64_t> whole = ir::parse_integer(text, bits);
  // JSON writers turn whole numbers into 3.0 or 1e3.
  if (!whole && real && *real == std::floor(*real)) whole = ir::parse_integer(fmt::format("{:.0f}", *real), bits);
  return whole ? std::optional(Scalar::from_integer(dtype, *whole)) : std::nullopt;
}

sim::Buffer::Source file_source(DataFile file) {
  return
      [file = std::move(file), contents = std::make_shared<std::string>()](int64_t offset, std::span<std::byte> bytes) {
        if (contents->empty()) *contents = file.read();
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

std::string random_range(DType dtype, IntegerRange range) {
  if (is_packed(dtype)) return "its whole range";
  if (is_float(dtype)) return dtype == DType::F8E8M0 ? "[0.125, 1]" : "[-1, 1]";
  return fmt::format("[{}, {}]", range.least, range.least + (int64_t{1} << range.bits) - 1);
}

sim::Buffer::Source random_source(DType dtype, IntegerRange range, uint64_t seed, std::size_t argument) {
  constexpr uint64_t kStep = 0x9E3779B97F4A7C15;
  const uint64_t stream = mix(mix(seed + kStep) + argument);
  return [dtype, range, stream](int64_t offset, std::span<std::byte> bytes) {
    const int64_t element = size_of(dtype);
    uint64_t state = stream + offset / element * kStep;
    for (std::size_t at = 0; at < bytes.size(); at += element, state += kStep) {
      random_element(dtype, range, mix(state)).store(&bytes[at]);
    }
  };
}

}  // namespace ptosim::driver
