#include "isa/ops/lanes.hpp"

namespace ptosim::isa {
namespace {

template <typename Stored>
Lanes<Stored> gather(const View& view) {
  Lanes<Stored> values(view.rows(), view.cols());
  copy(View::dense(values.data(), view.dtype(), view.rows(), view.cols()), view);
  return values;
}

template <typename Stored>
void scatter(const View& view, Lanes<Stored> values) {
  copy(view, View::dense(values.data(), view.dtype(), view.rows(), view.cols()));
}

template <typename Body>
auto with_integer_type(DType dtype, Body body) {
  switch (dtype) {
    case DType::I8: return body(int8_t{});
    case DType::U8: return body(uint8_t{});
    case DType::I16: return body(int16_t{});
    case DType::U16: return body(uint16_t{});
    case DType::I32: return body(int32_t{});
    case DType::U32: return body(uint32_t{});
    default: return body(int64_t{});
  }
}

simd::Target target_of(Lanes<float>& values) {
  return {reinterpret_cast<std::byte*>(values.data()), values.cols() * int64_t{sizeof(float)}, values.rows(),
          values.cols()};
}

const std::array<float, 256>& values_of_codes(DType dtype) {
  static const auto tables = [] {
    std::array<std::array<float, 256>, kNames<DType>.size()> all{};
    for (const DType each : DTypes::all().members()) {
      for (uint64_t code = 0; is_low_precision(each) && code < (is_packed(each) ? 16 : 256); ++code)
        all[index_of(each)][code] = static_cast<float>(Scalar{each, code}.real());
    }
    return all;
  }();
  return tables[index_of(dtype)];
}

Lanes<float> read_bytes(const View& view) {
  const DType dtype = view.dtype();
  const int per_byte = is_packed(dtype) ? 2 : 1;
  const Lanes<uint8_t> bytes = gather<uint8_t>(view);
  Lanes<float> values(view.rows(), view.cols() * per_byte);
  const std::array<float, 256>& table = values_of_codes(dtype);
  for (int64_t i = 0; i < values.size(); ++i) {
    const uint8_t byte = bytes.data()[i / per_byte];
    const uint8_t code = per_byte == 1 ? byte : (byte >> (i % 2 * 4)) & 0xF;
    values.data()[i] = table[code];
  }
  return values;
}

}  // namespace

template <>
Lanes<float> read(const View& view) {
  if (is_low_precision(view.dtype())) return read_bytes(view);
  Lanes<float> values(view.rows(), view.cols());
  widen_into(target_of(values), view);
  return values;
}

template <>
Lanes<int64_t> read(const View& view) {
  return with_integer_type(view.dtype(), [&]<typename Stored>(Stored) -> Lanes<int64_t> {
    return gather<Stored>(view).template cast<int64_t>();
  });
}

template <>
Lanes<uint64_t> read(const View& view) {
  return read<int64_t>(view).cast<uint64_t>();
}

void write(const View& view, const Lanes<float>& values) { narrow_into(view, source_of(values)); }

void write(const View& view, const Lanes<double>& values) {
  const FloatRows floats(view.rows(), view.cols());
  simd::loops().shorten(floats.target(), source_of(values), view.dtype() != DType::F32);
  narrow_into(view, floats.source());
}

void write(const View& view, const Lanes<int64_t>& values) {
  with_integer_type(view.dtype(), [&]<typename Stored>(Stored) { scatter<Stored>(view, values.cast<Stored>()); });
}

void write(const View& view, const Lanes<uint64_t>& values) { write(view, Lanes<int64_t>(values.cast<int64_t>())); }

Lanes<int64_t> whole_numbers(const Lanes<float>& values, int64_t least, int64_t most, Rounding rounding) {
  return values.unaryExpr([=](float x) {
    const double within = std::clamp<double>(x, static_cast<double>(least), static_cast<double>(most));
    return std::isnan(x) ? 0 : static_cast<int64_t>(round_to_integral(within, rounding));
  });
}

Lanes<double> multiply_add(Arch arch, DType dtype, const Lanes<float>& a, const Lanes<float>& b,
                           const Lanes<float>& c) {
  if (arch == Arch::A3) return narrowed(dtype, Lanes<float>(a * b)).cast<double>() + c.cast<double>();
  return a.cast<double>() * b.cast<double>() + c.cast<double>();
}

}  // namespace ptosim::isa
