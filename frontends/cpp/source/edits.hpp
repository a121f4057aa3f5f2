// Changes to the tokens of a source, which leave every token on its line.
#pragma once

#include <map>

#include "frontends/cpp/source/declarations.hpp"

namespace ptosim::cpp {

/// Collects edits to the tokens of a source, and gives the edited text.
class Edits {
 public:
  /// The change to one token: text to add around it, and optionally text to replace it.
  struct Edit {
    std::string before;
    std::optional<std::string> text;
    std::string after;
  };

  explicit Edits(const Tokens& tokens) : tokens_(tokens) {}

  Edit& operator[](std::size_t token) { return edits_[token]; }
  /// Replaces these tokens by spaces.
  void blank(Range range);
  std::string text() const;

 private:
  const Tokens& tokens_;
  std::map<std::size_t, Edit> edits_;
};

}  // namespace ptosim::cpp
