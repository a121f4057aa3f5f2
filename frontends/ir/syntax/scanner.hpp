// Reads the words, numbers and punctuation of MLIR text.
#pragma once

#include <string>
#include <string_view>

#include "frontends/ir/syntax/tree.hpp"

namespace ptosim::ir {

/// A cursor over MLIR text. It has no token stream, because shapes such as 16x32xf16 do not split into tokens.
/// It always rests on something that is neither space nor comment. Errors are thrown as sim::Error.
class Scanner {
 public:
  Scanner(std::string_view text, std::string path, int first_line = 1);

  Position position() const { return {line_, static_cast<int>(offset_ - line_start_) + 1}; }
  std::size_t offset() const { return offset_; }
  /// Returns the offset just past the text that was consumed last, before any space or comment.
  std::size_t taken_end() const { return taken_end_; }
  bool at_end() const { return offset_ == text_.size(); }
  char peek() const { return at_end() ? '\0' : text_[offset_]; }

  /// Returns whether the literal comes next. A literal that ends in a letter or digit matches a whole word only.
  bool looking_at(std::string_view literal) const;
  bool accept(std::string_view literal);
  void expect(std::string_view literal);
  /// Consumes the character if it comes next, even in the middle of a word.
  bool accept_char(char wanted);

  bool at_word() const;
  bool at_number() const;
  std::string word(std::string_view what);
  /// Reads a name with its sigil, such as %0, @main, #loc3 or !pto.ptr. `what` describes it in an error.
  Name sigil_name(char sigil, std::string_view what);
  std::string string_literal();
  /// Reads an integer or float literal, and returns it as written.
  std::string number();
  int64_t natural(std::string_view what);
  /// Skips from an opening bracket to its partner, and returns what lies between them.
  std::string_view bracketed();

  [[noreturn]] void fail(Position at, const std::string& message) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  template <typename Predicate>
  std::string_view take_while(Predicate wanted);
  void step();
  void skip_trivia();

  std::string_view text_;
  std::string path_;
  std::size_t offset_ = 0;
  std::size_t taken_end_ = 0;
  std::size_t line_start_ = 0;
  int line_;
};

}  // namespace ptosim::ir
