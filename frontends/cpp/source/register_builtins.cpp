#include "frontends/cpp/source/register_builtins.hpp"

#include <fmt/ranges.h>

#include "isa/scope/vpto/builtins.hpp"

namespace ptosim::cpp {
namespace {

using isa::scope::Builtin;

/// Returns the type of a parameter, with {0} for its template parameter. A scalar is taken by value, so that the kernel
/// reads it, and ptosim sees that read if it is one of UB or GM.
std::string_view parameter_type(const Builtin& builtin, const Builtin::Argument& argument) {
  using Shape = isa::scope::Parameter::Shape;
  if (argument.kind == Builtin::Argument::Kind::Post) return "std::integral_constant<::__cce_simd::Post, {0}>";
  const bool is_written = argument.result != Builtin::kNone || argument.kind == Builtin::Argument::Kind::Flushed;
  const Shape shape = argument.operand != Builtin::kNone ? builtin.row->operands[argument.operand].shape : Shape::Any;
  if (shape == Shape::Pointer) return is_written ? "{0}*&" : "{0}*";
  return is_written ? "{0}&" : shape <= Shape::Align ? "const {0}&" : "{0}";
}

/// Returns a builtin as a template that hands ptosim the types and the addresses of its arguments.
std::string register_builtin(const Builtin& builtin) {
  std::vector<std::string> templated;
  std::vector<std::string> parameters;
  std::string types;
  std::string places;
  for (std::size_t i = 0; i < builtin.arguments.size(); ++i) {
    types += fmt::format("std::remove_reference_t<decltype(a{})>, ", i);
    places += fmt::format("&a{}, ", i);
    if (i == 0 && builtin.returns_first) continue;
    const Builtin::Argument& argument = builtin.arguments[i];
    const std::string own = fmt::format("A{}", i);
    templated.push_back((argument.kind == Builtin::Argument::Kind::Post ? "::__cce_simd::Post " : "typename ") + own);
    parameters.push_back(fmt::format("{} a{}", fmt::format(fmt::runtime(parameter_type(builtin, argument)), own), i));
  }
  // Nothing follows POST_UPDATE, which makes that form the better one for a call that has it.
  if (builtin.arguments.empty() || builtin.arguments.back().kind != Builtin::Argument::Kind::Post) {
    templated.emplace_back("typename... Modes");
    parameters.emplace_back("Modes...");
    types += "Modes..., ";
  }
  types.resize(types.size() - 2);
  const std::string_view result = builtin.returns_first ? "vector_bool" : "void";
  return fmt::format(
      "template <{}> {} inline {} {}({}) {{ {}const volatile void* const places[] = {{{}nullptr}}; "
      "::ptosim::abi::record(\"{}\", {}, ::ptosim::abi::kRegisterArguments<{}>, places); {}}} ",
      fmt::join(templated, ", "), kUncounted, result, builtin.name, fmt::join(parameters, ", "),
      builtin.returns_first ? "vector_bool a0; " : "", places, builtin.name,
      &builtin - isa::scope::builtins_named(builtin.name).data(), types, builtin.returns_first ? "return a0; " : "");
}

}  // namespace

std::string register_builtins(const std::function<bool(std::string_view name)>& is_needed) {
  std::string declarations;
  for (const Builtin& builtin : isa::scope::all_builtins()) {
    // ptosim's own headers call those that make masks.
    if (builtin.returns_first || is_needed(builtin.name)) declarations += register_builtin(builtin);
  }
  return declarations;
}

}  // namespace ptosim::cpp
