#include "frontends/driver/io/npy.hpp"

#include <algorithm>
#include <cstring>

#include "frontends/driver/io/files.hpp"
#include "isa/ops/values.hpp"

namespace ptosim::driver {
namespace {

using isa::DType;

constexpr int64_t kLengthAt = 8;

/// Returns the value of a key in the header, which is a Python dictionary on one line.
std::string field_of(const std::string& header, const std::string& key, char terminator) {
  const std::size_t key_at = header.find("'" + key + "'");
  if (key_at == std::string::npos) return "";
  const std::size_t begin = header.find_first_not_of(": '", key_at + key.size() + 2);
  return begin == std::string::npos ? "" : header.substr(begin, header.find(terminator, begin) - begin);
}

/// Rearranges data from Fortran order, in which the first index changes fastest, to C order, in which the last does.
std::string in_c_order(const std::string& data, const std::vector<int64_t>& shape, int64_t element_bytes) {
  struct Axis {
    int64_t extent;
    int64_t stride_bytes;
    int64_t index = 0;
  };
  std::vector<Axis> axes;
  int64_t stride_bytes = element_bytes;
  for (const int64_t extent : shape) {
    if (extent > 1) axes.push_back({extent, stride_bytes});
    stride_bytes *= extent;
  }
  std::string result(data.size(), '\0');
  for (int64_t from = 0, to = 0; to < std::ssize(result); to += element_bytes) {
    std::memcpy(&result[to], &data[from], element_bytes);
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      from += axis->stride_bytes;
      if (++axis->index < axis->extent) break;
      from -= std::exchange(axis->index, 0) * axis->stride_bytes;
    }
  }
  return result;
}

}  // namespace

bool is_npy(const std::filesystem::path& path) {
  return extension_of(path) == ".npy" || head_of(path, kNpyMagic.size()) == kNpyMagic;
}

std::optional<DType> NpyHeader::dtype() const {
  if (descr.size() != 3) return std::nullopt;
  return isa::from_name<DType>(fmt::format("{}{}", descr[1], 8 * (descr[2] - '0')));
}

bool NpyHeader::can_hold(DType dtype) const {
  if (descr.size() != 3 || descr[2] - '0' != size_of(dtype)) return false;
  // Types that numpy lacks arrive as opaque bytes, or as unsigned integers that hold their bits.
  if (!numpy_has(dtype)) return descr[1] == 'V' || descr[1] == 'u';
  return is_float(dtype) ? descr[1] == 'f' : descr[1] == 'i' || descr[1] == 'u';
}

std::string NpyHeader::to_plain(std::string data) const {
  if (data.empty()) return data;
  const int element_bytes = descr[2] - '0';
  // Opaque bytes have no byte order.
  if (descr[0] == '>' && descr[1] != 'V') {
    for (auto element = data.begin(); element != data.end(); element += element_bytes)
      std::reverse(element, element + element_bytes);
  }
  if (is_fortran_order) return in_c_order(data, shape, element_bytes);
  return data;
}

NpyHeader read_npy_header(const std::filesystem::path& path, const sim::Location& named_at) {
  const auto fault = [&](const std::string& cause) { return bad_input(named_at, "{} {}", path.string(), cause); };
  const int64_t file_bytes = size_of_file(path, named_at);
  const std::string start = read_part(path, 0, std::min<int64_t>(file_bytes, kLengthAt + 4), named_at);
  if (std::ssize(start) < kLengthAt + 4 || !start.starts_with(kNpyMagic)) throw fault("is not a .npy file");
  const DType length_type = start[kNpyMagic.size()] == 1 ? DType::U16 : DType::U32;
  const int64_t length =
      isa::Scalar::load(length_type, reinterpret_cast<const std::byte*>(&start[kLengthAt])).integer();
  NpyHeader header{kLengthAt + size_of(length_type) + length};
  if (header.size_bytes > file_bytes) throw fault("is too short: it ends inside its header");

  const std::string text = read_part(path, header.size_bytes - length, length, named_at);
  header.descr = field_of(text, "descr", '\'');
  const std::string order = field_of(text, "fortran_order", ',');
  header.is_fortran_order = order.starts_with("True");
  if (!header.is_fortran_order && !order.starts_with("False")) throw fault("has no fortran_order in its header");
  const std::string shape = field_of(text, "shape", ')');
  for (std::size_t at = 0; (at = shape.find_first_of("0123456789", at)) != std::string::npos; at = shape.find(',', at))
    header.shape.push_back(std::strtoll(&shape[at], nullptr, 10));
  return header;
}

void write_npy(std::ostream& out, const isa::View& view) {
  constexpr int64_t kHeaderBytes = 128;
  const DType given = view.dtype();
  const DType dtype = numpy_has(given) ? given : is_float(given) ? DType::F32 : DType::I8;
  const isa::TempMatrix data(dtype, view.rows(), view.cols() * (is_packed(given) ? 2 : 1));
  if (dtype == given) {
    copy(*data, view);
  } else {
    set_values(*data, values_of(view));
  }
  const std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                                       name_of(dtype).front(), size_of(dtype), data->rows(), data->cols());
  constexpr int64_t kLength = kHeaderBytes - kLengthAt - 2;
  out << kNpyMagic << '\1' << '\0' << static_cast<char>(kLength) << '\0' << fmt::format("{:<{}}\n", text, kLength - 1);
  out.write(reinterpret_cast<const char*>(data->memory), data->rows() * data->cols() * size_of(dtype));
}

}  // namespace ptosim::driver
