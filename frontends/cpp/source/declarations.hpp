// Finds the declarations at namespace scope in a C++ source. This works on tokens alone, so it is approximate, and the
// compiler has the last word.
#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "frontends/cpp/source/tokens.hpp"

namespace ptosim::cpp {

/// A range of token positions. The end is one past the last.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// One declaration at namespace scope, such as a function, a class or a variable. `name` is the position of a token.
struct Declaration {
  /// One parameter of a function, without its default value.
  struct Parameter {
    Range range;
    std::optional<std::size_t> name;
    bool is_pack = false;
  };

  Range range;
  std::size_t name = 0;
  std::string scope;  // Such as "outer::inner::".
  bool is_template = false;
  std::optional<Range> body;  // A function's body, with its braces.
  std::vector<Parameter> parameters;
  std::set<std::string_view> specifiers;  // The words before a function's name.

  bool is_global() const { return specifiers.contains("__global__"); }
  bool is_for_device() const {
    return is_global() || specifiers.contains("AICORE") || specifiers.contains("__aicore__") ||
           specifiers.contains("aicore") || specifiers.contains("__simt_vf__") ||
           specifiers.contains("__simt_callee__") || specifiers.contains("__simd_vf__") ||
           specifiers.contains("__simd_callee__");
  }
};

/// All the declarations of a source, indexed by name.
class Declarations {
 public:
  explicit Declarations(const Tokens& tokens);

  const std::vector<Declaration>& all() const { return all_; }
  std::vector<const Declaration*> named(std::string_view name) const;
  /// Returns the tokens of a range, and those of every declaration that it refers to, directly or indirectly.
  std::vector<std::string_view> reach(Range range) const;
  /// Returns the given words, and the name of every declaration that refers to one of them, directly or indirectly.
  std::unordered_set<std::string_view> leading_to(std::initializer_list<std::string_view> words) const;
  bool is_used_on_device(std::string_view name) const { return used_in_device_code_.contains(name); }

 private:
  Declaration read(std::size_t begin) const;

  const Tokens& tokens_;
  std::vector<Declaration> all_;
  std::multimap<std::string_view, std::size_t> by_name_;
  std::set<std::string_view> used_in_device_code_;
};

}  // namespace ptosim::cpp
