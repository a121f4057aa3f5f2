#include "frontends/cpp/kernel_names.hpp"

#include <algorithm>

#include "frontends/cpp/intrinsics/intrinsic.hpp"
#include "frontends/cpp/source/declarations.hpp"
#include "frontends/cpp/source/toolchain.hpp"

namespace ptosim::cpp {
namespace {

/// Returns whether a function that is not __global__ looks like an entry: the file exports it, no device code in the
/// file calls it, and a launch could give its arguments.
bool is_for_a_runtime(const Declaration& function, Range body, const Declarations& declarations, const Tokens& tokens) {
  const auto has = [&](Range range, const auto& matches) {
    while (range.begin < range.end && !matches(tokens[range.begin].text)) ++range.begin;
    return range.begin < range.end;
  };
  const auto is_pointer = [&](const Declaration::Parameter& parameter) {
    return has(parameter.range, [](std::string_view word) { return word == "*" || word.ends_with("ADDR"); });
  };
  const auto is_reference = [&](const Declaration::Parameter& parameter) {
    return has(parameter.range, [](std::string_view word) { return word.starts_with('&'); });
  };
  const auto& words = function.specifiers;
  const bool is_inline = words.contains("inline") || words.contains("constexpr") || words.contains("PTO_INLINE");
  if (!function.is_for_device() || function.is_template || words.contains("static") ||
      (is_inline && !words.contains("extern")) || !words.contains("void") ||
      declarations.is_used_on_device(tokens[function.name].text) ||
      std::ranges::any_of(function.parameters, is_reference))
    return false;
  return std::ranges::any_of(function.parameters, is_pointer) || has(body, has_effect);
}

}  // namespace

std::vector<std::string> kernels_defined_in(std::string text, bool takes_templates) {
  const Tokens tokens(std::move(text));
  const Declarations declarations(tokens);
  const bool has_globals =
      std::ranges::any_of(declarations.all(), [](const Declaration& each) { return each.body && each.is_global(); });
  std::vector<std::string> names;
  for (const Declaration& function : declarations.all()) {
    if (!function.body || (function.is_template && !takes_templates)) continue;
    if (has_globals ? function.is_global() : is_for_a_runtime(function, *function.body, declarations, tokens))
      names.push_back(function.scope + std::string(tokens[function.name].text));
  }
  return names;
}

}  // namespace ptosim::cpp
