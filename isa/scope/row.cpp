#include "isa/scope/row.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "isa/support/fault.hpp"

namespace ptosim::isa::scope {
namespace {

using Shape = Parameter::Shape;

void check_count(std::string_view what, const std::vector<Parameter>& parameters, std::size_t given) {
  const std::size_t least = std::ranges::count(parameters, false, &Parameter::is_optional);
  if (given >= least && given <= parameters.size()) return;
  throw invalid("it has {}{} {}, and {} are given", least,
                least == parameters.size() ? "" : fmt::format(" or {}", parameters.size()), what, given);
}

/// Returns the type of the first parameter that has the shape Vector, if any has.
std::optional<Type> first_vector(const std::vector<Parameter>& parameters, const std::vector<Type>& types) {
  const auto found = std::ranges::find(parameters, Shape::Vector, &Parameter::shape);
  return found == parameters.end() ? std::nullopt : std::optional(types[found - parameters.begin()]);
}

void check_shape(const Binding& binding, const Parameter& parameter, const Type& given) {
  const auto require = [&](bool holds, std::string_view expected) {
    if (!holds) throw invalid("{} is {}; expected {}", parameter.name, given.to_string(), expected);
  };
  const Type& own = binding.type;
  const bool is_scalar = given.kind == Type::Kind::Scalar;
  switch (parameter.shape) {
    case Shape::Vector:
      require(given.kind == Type::Kind::Vector, "a vector");
      return binding.require(parameter.name, given, own);
    case Shape::AnyVector: return require(given.kind == Type::Kind::Vector, "a vector");
    case Shape::AnyMask: return require(given.kind == Type::Kind::Mask, "a mask");
    case Shape::Mask:
      require(given.kind == Type::Kind::Mask, "a mask");
      if (own.is_logical) return binding.require(parameter.name, given, {Type::Kind::Mask, DType::U8, own.lanes, true});
      // No mask is made for 64-bit lanes, and ptoas takes any mask with the types that are only bytes to it.
      if (!binding.in_library() && own.element_bytes() < 8 && !is_low_precision(own.dtype))
        binding.require(parameter.name, given, Type::mask(own.element_bytes()));
      return;
    case Shape::Align: return require(given.kind == Type::Kind::Align, "an alignment register");
    case Shape::Pointer: return require(given.kind == Type::Kind::Pointer, "a pointer into UB");
    case Shape::Value: return require(is_scalar && same_storage(given.dtype, own.dtype), name_of(own.dtype));
    case Shape::Integer:
      return require(is_scalar && same_storage(given.dtype, parameter.dtype), name_of(parameter.dtype));
    case Shape::Index: return require(given.kind == Type::Kind::Index, "index");
    case Shape::Any: return;
  }
}

void check_modes(const Row& row, const Signature& signature) {
  for (std::size_t i = 0; i < row.modes.size(); ++i) {
    const Mode& mode = row.modes[i];
    const std::string& word = signature.modes[i];
    if (word.empty() && !mode.is_optional) throw invalid("its {} is missing", mode.name);
    if (!word.empty() && std::ranges::count(mode.choices, word) == 0)
      throw invalid("{} = {} is not supported; expected {}", mode.name, word, fmt::join(mode.choices, ", "));
  }
}

}  // namespace

Binding::Binding(const Row& definition, const Signature& given)
    : row(definition),
      signature(given),
      type(first_vector(row.operands, given.operands)
               .value_or(first_vector(row.results, given.results).value_or(Type::vector(DType::U8)))),
      form{.op = &row.op, .clears_inactive = row.clears_inactive, .flow = row.flow, .cost = row.cost} {}

int32_t Binding::choice(std::size_t mode) const {
  const std::vector<std::string_view>& choices = row.modes[mode].choices;
  return word(mode).empty() ? 0 : static_cast<int32_t>(std::ranges::find(choices, word(mode)) - choices.begin());
}

void Binding::govern_lanes_of(int64_t bytes) {
  form.mask_stride = static_cast<int32_t>(bytes);
  if (!in_library()) require("mask", form.sources[form.mask], Type::mask(std::min<int64_t>(bytes, 4)));
}

void Binding::require(std::string_view name, const Type& given, const Type& expected) const {
  // C++ casts registers freely between the integers of one size, and its masks all have one type.
  const bool is_as_good = in_library() && given.kind == expected.kind &&
                          (given.kind == Type::Kind::Mask || same_storage(given.dtype, expected.dtype));
  if (given != expected && !is_as_good)
    throw invalid("{} is {}; expected {}", name, given.to_string(), expected.to_string());
}

Form bind(const Row& row, const Signature& signature) {
  check_count("operands", row.operands, signature.operands.size());
  check_count("results", row.results, signature.results.size());
  check_modes(row, signature);
  Binding binding(row, signature);
  Form& form = binding.form;
  for (std::size_t i = 0; i < signature.operands.size(); ++i) {
    const Type& type = signature.operands[i];
    check_shape(binding, row.operands[i], type);
    if (row.operands[i].name == "mask") form.mask = static_cast<int8_t>(form.sources.size());
    if (type.is_register()) form.sources.push_back(type);
    if (type.kind == Type::Kind::Pointer) form.ub_dtype = type.dtype;
    if (type.kind == Type::Kind::Pointer && binding.updates_pointer())
      binding.require("the updated pointer", signature.results.back(), type);
  }
  for (std::size_t i = 0; i < signature.results.size(); ++i) {
    check_shape(binding, row.results[i], signature.results[i]);
    if (signature.results[i].is_register()) form.results.push_back(signature.results[i]);
  }
  if (!row.dtypes.contains(binding.dtype()))
    throw invalid("it has no form for {}; expected {}", name_of(binding.dtype()), fmt::join(row.dtypes.names(), ", "));
  form.mask_stride = binding.type.stride();
  if (is_load(row.cost)) form.traffic = Traffic::VectorLoad;
  if (is_store(row.cost)) form.traffic = Traffic::VectorStore;
  row.bind(binding);
  if (binding.type.is_logical && form.repeats == 1) form.repeats = binding.type.registers();
  if (signature.merges) {
    if (!form.clears_inactive && !binding.merges_itself) throw invalid("it has no merging mode");
    form.merged = static_cast<int8_t>(form.sources.size());
    form.sources.push_back(form.results.front());
  }
  return std::move(form);
}

void describe_for_probes(OpDef& op, std::span<const std::string_view> results,
                         std::span<const std::string_view> sources, Cost cost) {
  for (const std::string_view name : results) op.operands.push_back(out(name));
  for (const std::string_view name : sources) op.operands.push_back(in(name));
  if (is_load(cost) || is_store(cost)) op.operands.push_back(is_load(cost) ? in("source") : out("destination"));
  op.cost = is_arithmetic(cost) ? CostClass::VectorBinary : CostClass::Move;
}

}  // namespace ptosim::isa::scope
