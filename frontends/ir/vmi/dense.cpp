#include "frontends/ir/vmi/dense.hpp"

#include "isa/scope/types.hpp"

namespace ptosim::ir::vmi {
namespace {

constexpr std::string_view kSeparators = " \t\r\n,[]";

std::optional<int64_t> bits_of(std::string_view word, const Type& element) {
  if (element.kind == Type::Kind::Bool && (word == "true" || word == "false")) return word == "true" ? 1 : 0;
  // MLIR writes infinities and NaNs as their bits.
  if (element.is_integer() || word.starts_with("0x")) return parse_integer(word, element.bit_width());
  const std::optional<double> real = parse_real(word);
  if (!real) return std::nullopt;
  return static_cast<int64_t>(isa::Scalar::from_real(element.dtype, *real).bits);
}

/// Reads the bytes of a long constant, which MLIR prints as a string of hexadecimal digits.
std::vector<int64_t> from_hex(std::string_view digits, int width, int64_t lanes) {
  std::vector<std::byte> bytes;
  for (; !digits.empty(); digits.remove_prefix(2)) {
    const std::optional<int64_t> byte = parse_integer(fmt::format("0x{}", digits.substr(0, 2)), 8);
    if (!byte || digits.size() < 2) return {};
    bytes.push_back(static_cast<std::byte>(*byte));
  }
  if (std::ssize(bytes) == isa::ceil_div(width, 8) && (width > 1 || lanes > 8)) lanes = 1;
  if (std::ssize(bytes) != isa::ceil_div(lanes * width, 8)) return {};
  std::vector<int64_t> values(lanes);
  for (int64_t bit = 0; bit < lanes * width; ++bit)
    values[bit / width] |= isa::scope::bit_at(bytes.data(), bit) ? int64_t{1} << bit % width : 0;
  return values;
}

}  // namespace

std::vector<int64_t> dense_lanes(const Lowering& lowering, const Attribute& given, const Type& type) {
  const int64_t lanes = type.shape.front();
  const Type element = type.kind == Type::Kind::VmiMask ? Type{Type::Kind::Bool} : Type::of(type.dtype);
  const Type* tensor = given.signature.size() == 1 ? given.signature.front().data() : nullptr;
  int64_t count = 1;
  for (std::size_t i = 0; tensor != nullptr && i < tensor->shape.size(); ++i)
    count = std::min(count * std::clamp<int64_t>(tensor->shape[i], 0, lanes + 1), lanes + 1);
  if (tensor == nullptr || tensor->fields.empty() || count != lanes || !tensor->fields.front().matches(element) ||
      tensor->fields.front().is_signless != type.is_signless || !type.fields.empty()) {
    lowering.fail(
        given.position,
        fmt::format("value must be dense<...> with the type of a tensor that has the lanes of {}", type.to_string()));
  }
  std::vector<int64_t> values;
  const std::string_view text = given.body;
  for (std::size_t at = 0; (at = text.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(kSeparators, at) - at);
    at += word.size();
    if (word.starts_with("\"0x") && word.ends_with('"')) {
      values = from_hex(word.substr(3, word.size() - 4), element.bit_width(), lanes);
      continue;
    }
    const std::optional<int64_t> bits = bits_of(word, element);
    if (!bits) lowering.fail(given.position, fmt::format("{} is not a value of type {}", word, element.to_string()));
    values.push_back(*bits);
  }
  if (values.size() == 1) values.resize(lanes, int64_t{values.front()});
  if (std::ssize(values) != lanes)
    lowering.fail(given.position, fmt::format("value has {} elements; expected 1 or {}", values.size(), lanes));
  return values;
}

}  // namespace ptosim::ir::vmi
