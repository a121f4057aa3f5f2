#include "frontends/cpp/source/device_functions.hpp"

#include <map>

namespace ptosim::cpp {
namespace {

/// A function for the device, and what decides whether the host needs its body.
struct Candidate {
  DeviceFunction function;
  bool is_global = false;
  bool is_for_host_too = false;
  bool has_deduced_type = false;
  bool is_implicit = false;  // It is an operator or a lambda, which code uses without naming it.
};

bool marks_device_code(const Tokens& tokens, std::size_t i) {
  return tokens[i].is_any_of({"AICORE", "__aicore__", "__global__", "__simd_vf__", "__simd_callee__", "__simt_vf__",
                              "__simt_callee__"}) ||
         (tokens[i] == "[" && tokens[i + 1] == "aicore" && tokens[i + 2] == "]");
}

/// Returns the position of a function's body or of whatever ends its declaration, from the position of its parameters.
std::size_t end_of_head(const Tokens& tokens, std::size_t i) {
  for (bool has_initialisers = false; i < tokens.size() && !tokens[i].is_any_of({";", "}", ")"}); i = tokens.skip(i)) {
    has_initialisers = has_initialisers || tokens[i] == ":";
    // The braces of a member's initialiser follow its name.
    if (tokens[i] == "{" && !(has_initialisers && (tokens[i - 1].is_word() || tokens[i - 1] == ">"))) break;
  }
  return i;
}

/// Reads the definition that a mark belongs to, or returns nothing for a mere declaration.
std::optional<Candidate> read_candidate(const Tokens& tokens, std::size_t mark) {
  std::size_t begin = mark;
  while (tokens[begin - 1].is_word() || tokens[begin - 1] == "]" || tokens[begin - 1] == ")")
    begin = std::min(begin - 1, tokens[begin - 1].partner);
  Candidate candidate{.is_implicit = tokens[begin] == "[" && tokens[begin + 1] != "[" && tokens[begin + 1] != "aicore"};
  std::size_t i = begin;
  for (; i < tokens.size() && !tokens[i].is_any_of({";", "{", "}", "="});
       i = tokens[i] == "<" ? std::max(tokens.skip_angles(i), i + 1) : tokens.skip(i)) {
    const Token& token = tokens[i];
    const bool is_attribute = token.is_any_of({"__attribute__", "decltype", "alignas", "__mix__", "__launch_bounds__"});
    if (token == "constexpr") candidate.function.constexpr_at = i;
    candidate.function.is_inline = candidate.function.is_inline || token == "inline";
    candidate.is_global = candidate.is_global || token == "__global__";
    candidate.is_for_host_too = candidate.is_for_host_too || token == "__host__";
    candidate.has_deduced_type = candidate.has_deduced_type || token == "auto" || token == "decltype";
    candidate.is_implicit = candidate.is_implicit || token == "operator";
    if (token.is_word() && !is_attribute) candidate.function.name = token.text;
    if (token == "operator" || (token == "(" && i >= mark)) break;
    if (is_attribute) ++i;
  }
  const std::size_t body = tokens[i] == "=" ? i : end_of_head(tokens, i);
  if (tokens[body] != "{") return std::nullopt;
  candidate.function.range = {begin, tokens.skip(body)};
  candidate.function.body = {body, tokens.skip(body)};
  return candidate;
}

}  // namespace

std::vector<DeviceFunction> device_functions(const Tokens& tokens) {
  std::vector<DeviceFunction> functions;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::optional<Candidate> each = marks_device_code(tokens, i) ? read_candidate(tokens, i) : std::nullopt;
    if (each) i = functions.emplace_back(each->function).range.end - 1;
  }
  return functions;
}

std::vector<DeviceFunction> functions_unused_by_host(const Tokens& tokens) {
  std::vector<DeviceFunction> unused;
  std::multimap<std::string_view, DeviceFunction> needed_if_named;
  std::vector<Range> host_code;
  std::size_t done = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::optional<Candidate> each = marks_device_code(tokens, i) ? read_candidate(tokens, i) : std::nullopt;
    if (!each) continue;
    const DeviceFunction& function = each->function;
    const bool is_used_in_compiling = function.constexpr_at || each->has_deduced_type;
    i = function.range.end - 1;
    if (each->is_for_host_too || (is_used_in_compiling && each->is_implicit)) continue;
    host_code.push_back({done, function.body.begin});
    done = function.body.end;
    if (each->is_global) continue;
    if (is_used_in_compiling) {
      needed_if_named.emplace(function.name, function);
    } else {
      unused.push_back(function);
    }
  }
  host_code.push_back({done, tokens.size()});
  while (!host_code.empty()) {
    const Range range = host_code.back();
    host_code.pop_back();
    for (std::size_t i = range.begin; i < range.end; ++i) {
      const auto [first, last] = needed_if_named.equal_range(tokens[i].text);
      const auto defines = [&](const auto& entry) { return entry.second.name.data() == tokens[i].text.data(); };
      if (std::any_of(first, last, defines)) continue;
      for (auto named = first; named != last; ++named) host_code.push_back(named->second.body);
      needed_if_named.erase(first, last);
    }
  }
  for (const auto& entry : needed_if_named) unused.push_back(entry.second);
  return unused;
}

}  // namespace ptosim::cpp
