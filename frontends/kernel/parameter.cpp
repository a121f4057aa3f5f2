#include "frontends/kernel/parameter.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace ptosim {

ParameterType ParameterType::scalar(isa::DType dtype) {
  return {is_float(dtype) ? Kind::Float : Kind::Integer, dtype, spelling_of(dtype)};
}

ParameterType ParameterType::pointer_to(isa::DType dtype) {
  return {Kind::Pointer, dtype, fmt::format("!pto.ptr<{}>", spelling_of(dtype))};
}

bool ParameterType::matches(const ParameterType& other) const {
  if (kind != other.kind) return false;
  if (kind == Kind::Other) return spelling == other.spelling;
  const auto same_extent = [](int64_t a, int64_t b) { return a == b || a == isa::kDynamic || b == isa::kDynamic; };
  return dtype == other.dtype && std::ranges::equal(shape, other.shape, same_extent);
}

std::string positional_name(std::size_t position) { return fmt::format("v{}", position + 1); }

std::string spelling_of(isa::DType dtype) {
  std::string name(name_of(dtype));
  if (isa::is_low_precision(dtype)) return name;
  return isa::info_of(dtype).is_signed ? name : "ui" + name.substr(1);
}

}  // namespace ptosim
