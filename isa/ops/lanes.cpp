#include "isa/ops/lanes.hpp"

#include <limits>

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

Lanes<float> read_bytes(const View& view) {
  const DType dtype = view.dtype();
  const int per_byte = is_packed(dtype) ? 2 : 1;
  const Lanes<uint8_t> bytes = gather<uint8_t>(view);
  Lanes<float> values(view.rows(), view.cols() * per_byte);
  for (int64_t i = 0; i < values.size(); ++i) {
    const uint8_t byte = bytes.data()[i / per_byte];
    const uint8_t code = per_byte == 1 ? byte : (byte >> (i % 2 * 4)) & 0xF;
    values.data()[i] = static_cast<float>(Scalar{dtype, code}.real());
  }
  return values;
}

}  // namespace

template <>
Lanes<float> read(const View& view) {
  if (is_low_precision(view.dtype())) return read_bytes(view);
  switch (view.dtype()) {
    case DType::F16: return gather<Eigen::half>(view).cast<float>();
    case DType::BF16: return gather<Eigen::bfloat16>(view).cast<float>();
    default: return gather<float>(view);
  }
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

void write(const View& view, Lanes<float> values) {
  // Hosts disagree on the sign and payload of the NaNs that they make.
  values = values.unaryExpr([](float x) { return std::isnan(x) ? std::numeric_limits<float>::quiet_NaN() : x; });
  switch (view.dtype()) {
    case DType::F16: return scatter<Eigen::half>(view, values.cast<Eigen::half>());
    case DType::BF16: return scatter<Eigen::bfloat16>(view, values.cast<Eigen::bfloat16>());
    default: return scatter(view, std::move(values));
  }
}

void write(const View& view, const Lanes<double>& values) {
  if (view.dtype() == DType::F32) return write(view, Lanes<float>(values.cast<float>()));
  // Going through float would round twice.
  const auto narrow = [&](double x) { return static_cast<uint16_t>(Scalar::from_real(view.dtype(), x).bits); };
  scatter<uint16_t>(view, values.unaryExpr(narrow));
}

void write(const View& view, const Lanes<int64_t>& values) {
  with_integer_type(view.dtype(), [&]<typename Stored>(Stored) { scatter<Stored>(view, values.cast<Stored>()); });
}

void write(const View& view, const Lanes<uint64_t>& values) { write(view, Lanes<int64_t>(values.cast<int64_t>())); }

Lanes<double> multiply_add(Arch arch, DType dtype, const Lanes<float>& a, const Lanes<float>& b,
                           const Lanes<float>& c) {
  if (arch == Arch::A3) return narrowed(dtype, Lanes<float>(a * b)).cast<double>() + c.cast<double>();
  return a.cast<double>() * b.cast<double>() + c.cast<double>();
}

void plan_scalar_loop(Plan& plan) {
  // A5's library sets no flag after the loop. Its kernels rely on the results all the same.
  static const Macro macro{.before = {{Pipe::V, Pipe::S}}, .after = {{Pipe::S, Pipe::V}}};
  plan.pipe = Pipe::S;
  plan.macro = &macro;
}

}  // namespace ptosim::isa
