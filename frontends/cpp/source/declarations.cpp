#include "frontends/cpp/source/declarations.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace ptosim::cpp {
namespace {

bool takes_parentheses(const Token& token) {
  return token.is_any_of({"__attribute__", "decltype", "alignas", "noexcept", "static_assert", "__launch_bounds__",
                          "__mix__", "__schedmode__"});
}

bool is_qualifier(const Token& token) {
  return token.is_any_of({"const", "volatile", "struct", "enum", "typename", "__restrict", "__restrict__", "__gm__",
                          "__ubuf__", "__in__", "__out__"});
}

Declaration::Parameter read_parameter(const Tokens& tokens, Range range) {
  Declaration::Parameter parameter{range};
  bool has_type = false;
  for (std::size_t i = range.begin; i < range.end;) {
    const Token& token = tokens[i];
    if (token == "=") parameter.range.end = range.end = i;
    parameter.is_pack = parameter.is_pack || token == "...";
    const bool is_type_word = token.is_any_of({"int", "long", "short", "char", "double", "unsigned", "signed"});
    if (token.is_word() && !is_qualifier(token) && token != "__attribute__") {
      if (has_type && !is_type_word && tokens[i - 1] != "::") parameter.name = i;
      has_type = true;
    }
    i = token == "<" ? std::max(tokens.skip_angles(i), i + 1) : tokens.skip(i);
  }
  return parameter;
}

std::vector<Declaration::Parameter> read_parameters(const Tokens& tokens, std::size_t open) {
  std::vector<Declaration::Parameter> parameters;
  const std::size_t close = tokens[open].partner;
  if (close <= open + 1 || (close == open + 2 && tokens[open + 1] == "void")) return parameters;
  for (std::size_t begin = open + 1, i = begin; begin <= close;) {
    if (i < close && tokens[i] != ",") {
      i = tokens[i] == "<" ? std::max(tokens.skip_angles(i), i + 1) : tokens.skip(i);
      continue;
    }
    parameters.push_back(read_parameter(tokens, {begin, std::min(i, close)}));
    begin = ++i;
  }
  return parameters;
}

}  // namespace

Declarations::Declarations(const Tokens& tokens) : tokens_(tokens) {
  std::vector<std::string> scopes{""};
  for (std::size_t i = 0; i < tokens.size();) {
    const bool opens_linkage = tokens[i] == "extern" && tokens[i + 2] == "{";
    if (tokens[i] == "namespace" || opens_linkage) {
      std::string scope = scopes.back();
      for (++i; i < tokens.size() && tokens[i] != "{" && tokens[i] != ";"; i = tokens.skip(i)) {
        if (tokens[i].is_word()) scope.append(tokens[i].text).append("::");
      }
      if (tokens[i++] == "{") scopes.push_back(scope);
    } else if (tokens[i] == "}" || tokens[i] == ";" || (tokens[i] == "inline" && tokens[i + 1] == "namespace")) {
      if (tokens[i++] == "}" && scopes.size() > 1) scopes.pop_back();
    } else {
      Declaration& declaration = all_.emplace_back(read(i));
      declaration.scope = scopes.back();
      i = declaration.range.end;
      if (tokens[declaration.name].is_word()) by_name_.emplace(tokens[declaration.name].text, all_.size() - 1);
      if (!declaration.body || !declaration.is_for_device()) continue;
      for (std::size_t j = declaration.body->begin; j < i; ++j) used_in_device_code_.insert(tokens[j].text);
    }
  }
}

Declaration Declarations::read(std::size_t begin) const {
  const Tokens& tokens = tokens_;
  Declaration declaration{.range = {begin}, .name = tokens.size()};
  std::size_t i = begin;
  for (; tokens[i] == "template" && tokens[i + 1] == "<"; i = tokens.skip_angles(i + 1)) declaration.is_template = true;
  // The name is the last word before the parameters, the initialiser, the base classes or the body.
  bool is_named = false;
  bool is_function = false;
  while (i < tokens.size() && tokens[i] != ";" && tokens[i] != "{") {
    const Token& token = tokens[i];
    const bool is_call = token == "(" && !takes_parentheses(tokens[i - 1]);
    if (!is_named && is_call) {
      is_function = true;
      declaration.parameters = read_parameters(tokens, i);
    }
    is_named = is_named || is_call || token == "=" || token == ":";
    if (!is_named && token == "[") declaration.specifiers.insert(tokens[i + 1].text);
    if (!is_named && token.is_word() && !takes_parentheses(token) && token != "final") {
      declaration.specifiers.insert(token.text);
      declaration.name = i;
    }
    i = token == "<" && !is_named ? std::max(tokens.skip_angles(i), i + 1) : tokens.skip(i);
  }
  declaration.range.end = tokens.skip(i);
  if (tokens[i] == "{" && is_function) declaration.body = {i, declaration.range.end};
  return declaration;
}

std::vector<const Declaration*> Declarations::named(std::string_view name) const {
  std::vector<const Declaration*> found;
  for (auto [each, end] = by_name_.equal_range(name); each != end; ++each) found.push_back(&all_[each->second]);
  return found;
}

std::unordered_set<std::string_view> Declarations::leading_to(std::initializer_list<std::string_view> words) const {
  std::unordered_map<std::string_view, std::vector<std::string_view>> users;
  for (const Declaration& declaration : all_) {
    const std::string_view name = tokens_[declaration.name].text;
    for (std::size_t i = declaration.range.begin; i < declaration.range.end; ++i) {
      if (!tokens_[i].is_word()) continue;
      std::vector<std::string_view>& own = users[tokens_[i].text];
      if (own.empty() || own.back() != name) own.push_back(name);
    }
  }
  std::unordered_set<std::string_view> found(words);
  for (std::vector<std::string_view> pending(words); !pending.empty();) {
    const std::string_view word = pending.back();
    pending.pop_back();
    for (const std::string_view name : users[word]) {
      if (found.insert(name).second) pending.push_back(name);
    }
  }
  return found;
}

std::vector<std::string_view> Declarations::reach(Range range) const {
  std::vector<std::string_view> reached;
  std::unordered_set<std::string_view> seen;
  std::vector<Range> pending{range};
  while (!pending.empty()) {
    const Range next = pending.back();
    pending.pop_back();
    for (std::size_t i = next.begin; i < next.end; ++i) {
      reached.push_back(tokens_[i].text);
      if (!tokens_[i].is_word() || !seen.insert(tokens_[i].text).second) continue;
      for (auto [named, end] = by_name_.equal_range(tokens_[i].text); named != end; ++named) {
        const Declaration& declaration = all_[named->second];
        if (declaration.range.begin != range.begin) pending.push_back(declaration.range);
      }
    }
  }
  return reached;
}

}  // namespace ptosim::cpp
