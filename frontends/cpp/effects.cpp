#include "frontends/cpp/effects.hpp"

#include <algorithm>

#include "frontends/cpp/intrinsics/intrinsic.hpp"

namespace ptosim::cpp {
namespace {

/// Returns the names that are declared as, or set to, a pointer into GM or UB.
std::set<std::string_view> pointers_in(Range range, const Tokens& tokens) {
  std::set<std::string_view> names;
  std::size_t assigned = range.end;
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (tokens[i] == ";") assigned = range.end;
    if (tokens[i] == "auto") assigned = tokens[i + 1] == "*" ? i + 2 : i + 1;
    if (tokens[i] != "__gm__" && tokens[i] != "__ubuf__") continue;
    std::size_t star = i;
    while (tokens[star].is_word() || tokens[star] == "::") ++star;
    while (tokens[star + 1] == "const" || tokens[star + 1].text.starts_with("__restrict")) ++star;
    if (tokens[star + 1].is_word()) names.insert(tokens[star + 1].text);
    if (assigned < range.end) names.insert(tokens[assigned].text);
  }
  return names;
}

/// Returns whether `=`, or a compound assignment such as `+=`, starts at token `i`.
bool assigns(const Tokens& tokens, std::size_t i) {
  const bool is_compound =
      tokens[i].text.size() == 1 && std::string_view("+-*/|&^").find(tokens[i].text) != std::string::npos;
  return is_compound ? tokens[i + 1] == "=" : tokens[i] == "=" && tokens[i + 1] != "=";
}

}  // namespace

Effects effects_of(const Declaration& entry, const Declarations& declarations, const Tokens& tokens) {
  std::vector<const Declaration*> functions{&entry};
  std::map<const Declaration*, std::size_t> positions{{&entry, 0}};
  Effects effects;
  while (effects.size() < functions.size()) {
    const Declaration& function = *functions[effects.size()];
    const std::set<std::string_view> pointers = pointers_in(function.range, tokens);
    std::vector<Effect>& own = effects.emplace_back();
    for (std::size_t i = function.body ? function.body->begin : function.name + 1; i < function.range.end; ++i) {
      if (!tokens[i].is_word()) continue;
      const std::size_t open = tokens[i + 1] == "<" ? tokens.skip_angles(i + 1) : i + 1;
      Effect effect{tokens.locate(i), tokens[tokens.skip(open) - 1].line};
      const std::vector<const Declaration*> named = declarations.named(tokens[i].text);
      for (const Declaration* callee : named) {
        const auto [known, is_new] = positions.try_emplace(callee, functions.size());
        if (is_new) functions.push_back(callee);
        if (callee->body) effect.callees.push_back(known->second);
      }
      const bool is_call = tokens[open] == "(" && (!effect.callees.empty() || has_effect(tokens[i].text));
      const bool starts_statement = tokens[i - 2].kind == Token::Kind::Punctuation && tokens[i - 2] != ">";
      const bool is_store = pointers.contains(tokens[i].text) &&
                            (tokens[i + 1] == "[" ? assigns(tokens, tokens.skip(i + 1))
                                                  : tokens[i - 1] == "*" && starts_statement && assigns(tokens, i + 1));
      if (effect.callees.empty()) effect.op = is_store ? "scalar store" : tokens[i].text;
      if (is_call || is_store) own.push_back(std::move(effect));
    }
  }
  return effects;
}

}  // namespace ptosim::cpp
