// Splits a preprocessed C++ source into tokens.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/api/source_op.hpp"

namespace ptosim::cpp {

/// One token, with its place in the original source. `file` is a position in Tokens::files().
struct Token {
  /// A Word is an identifier or a keyword, and a Literal is a number, a character or a string.
  enum class Kind : uint8_t { Word, Literal, Punctuation };

  std::string_view text;
  Kind kind = Kind::Punctuation;
  int file = 0;
  int line = 0;
  int column = 0;
  std::size_t partner = 0;  // For a bracket, the position of the matching one. For any other token, its own.

  bool is_word() const { return kind == Kind::Word; }
  bool is_any_of(std::initializer_list<std::string_view> words) const { return std::ranges::count(words, text) > 0; }
  bool operator==(std::string_view other) const { return text == other; }
};

/// The text of a source, and the tokens of the user's own files in it.
class Tokens {
 public:
  /// Tells whether a file, by its name in a line marker, is to be tokenised.
  using FileFilter = std::function<bool(std::string_view file)>;

  /// Tokenises the text, except for system headers and the files that `is_wanted` refuses. A source that was not
  /// preprocessed loses its directives and comments.
  explicit Tokens(std::string text, const FileFilter& is_wanted = {});
  Tokens(const Tokens&) = delete;
  Tokens& operator=(const Tokens&) = delete;

  const std::string& text() const { return text_; }
  /// Returns each file that the preprocessor named: the source, its headers, and names such as <built-in>.
  const std::vector<std::string>& files() const { return files_; }
  bool is_users(std::size_t file) const { return is_users_[file]; }
  std::size_t size() const { return tokens_.size(); }
  /// Returns the token at a position, or an empty token past either end.
  const Token& operator[](std::size_t i) const { return i < tokens_.size() ? tokens_[i] : none_; }
  std::size_t offset_of(std::size_t i) const;
  sim::Location locate(std::size_t i) const;
  /// Returns the position after a token or, if it is an opening bracket, after the matching bracket.
  std::size_t skip(std::size_t i) const { return i < size() ? std::max(i, tokens_[i].partner) + 1 : size(); }
  /// Returns the position after the template arguments that start at `i`.
  std::size_t skip_angles(std::size_t i) const;
  /// Returns whether the text at token `i` starts with `run`, which may span tokens with no space between them.
  bool spells(std::size_t i, std::string_view run) const;

 private:
  std::size_t read_marker(std::size_t at, const FileFilter& is_wanted);
  void match_brackets();

  std::string text_;
  std::vector<Token> tokens_;
  std::vector<std::string> files_;
  std::vector<bool> is_users_;
  int file_ = 0;
  int line_ = 1;
  Token none_;
};

}  // namespace ptosim::cpp
