#include "frontends/ir/syntax/scanner.hpp"

#include <fmt/format.h>

#include <charconv>

#include "sim/api/finding.hpp"
#include "sim/support/text.hpp"

namespace ptosim::ir {
namespace {

constexpr std::string_view kOpeners = "<([{";
constexpr std::string_view kClosers = ">)]}";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_hex_digit(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
bool in_word(char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '$'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

}  // namespace

Scanner::Scanner(std::string_view text, std::string path, int first_line)
    : text_(text), path_(std::move(path)), line_(first_line) {
  offset_ = line_start_ = text_.size() - sim::without_byte_order_mark(text_).size();
  if (text_.starts_with(std::string_view("PTOBC\0", 6))) {
    fail(position(), "the file is ptobc bytecode; turn it into text with 'ptobc decode'");
  }
  if (text_.starts_with("ML\xEFR")) fail(position(), "the file is MLIR bytecode; expected PTO IR as text");
  if (text_.find('\0') != std::string_view::npos) {
    fail(position(), "the file holds NUL bytes, so it is binary or UTF-16; expected PTO IR as UTF-8 text");
  }
  skip_trivia();
}

void Scanner::step() {
  const char c = text_[offset_++];
  if (c == '\n' || (c == '\r' && peek() != '\n')) {
    ++line_;
    line_start_ = offset_;
  }
}

template <typename Predicate>
std::string_view Scanner::take_while(Predicate wanted) {
  const std::size_t start = offset_;
  while (!at_end() && wanted(peek())) step();
  return text_.substr(start, offset_ - start);
}

void Scanner::skip_trivia() {
  taken_end_ = offset_;
  while (true) {
    take_while([](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
    if (!looking_at("//")) return;
    take_while([](char c) { return c != '\n' && c != '\r'; });
  }
}

bool Scanner::looking_at(std::string_view literal) const {
  const std::string_view rest = text_.substr(offset_);
  return rest.starts_with(literal) &&
         !(in_word(literal.back()) && rest.size() > literal.size() && in_word(rest[literal.size()]));
}

bool Scanner::accept(std::string_view literal) {
  if (!looking_at(literal)) return false;
  offset_ += literal.size();
  skip_trivia();
  return true;
}

void Scanner::expect(std::string_view literal) {
  if (!accept(literal)) fail_expected(fmt::format("'{}'", literal));
}

bool Scanner::accept_char(char wanted) {
  if (peek() != wanted) return false;
  step();
  skip_trivia();
  return true;
}

bool Scanner::at_word() const { return is_letter(peek()); }

bool Scanner::at_number() const { return is_digit(peek()) || peek() == '-'; }

std::string Scanner::word(std::string_view what) {
  if (!at_word()) fail_expected(what);
  std::string text(take_while(in_word));
  skip_trivia();
  return text;
}

Name Scanner::sigil_name(char sigil, std::string_view what) {
  Name name{std::string(1, sigil), position()};
  if (peek() != sigil) fail_expected(what);
  step();
  if (sigil == '@' && peek() == '"') {
    name.text += string_literal();
    return name;
  }
  name.text += take_while([&](char c) { return in_word(c) || !is_ascii(c) || (c == '-' && !looking_at("->")); });
  if (name.text.size() == 1) fail_expected(fmt::format("a name after '{}'", sigil));
  skip_trivia();
  return name;
}

std::string Scanner::string_literal() {
  const Position start = position();
  if (peek() != '"') fail_expected("a string");
  std::string text;
  for (step(); peek() != '"'; step()) {
    const bool escaped = peek() == '\\';
    if (escaped) step();
    if (at_end() || peek() == '\n' || peek() == '\r') fail(start, "this string is never closed");
    const std::string_view pair = text_.substr(offset_, 2);
    if (escaped && pair.size() == 2 && is_hex_digit(pair[0]) && is_hex_digit(pair[1])) {
      text += static_cast<char>(std::stoi(std::string(pair), nullptr, 16));
      step();
    } else {
      text += escaped && peek() == 'n' ? '\n' : escaped && peek() == 't' ? '\t' : peek();
    }
  }
  accept_char('"');
  return text;
}

std::string Scanner::number() {
  std::string text = accept_char('-') ? "-" : "";
  if (!is_digit(peek())) fail_expected("a number");
  const bool hex = text_.substr(offset_).starts_with("0x");
  text += take_while([&](char c) {
    const char before = offset_ == 0 ? ' ' : text_[offset_ - 1];
    return in_word(c) || (!hex && (c == '+' || c == '-') && (before == 'e' || before == 'E'));
  });
  skip_trivia();
  return text;
}

int64_t Scanner::natural(std::string_view what) {
  const Position start = position();
  const std::string_view digits = take_while(is_digit);
  if (digits.empty()) fail_expected(what);
  int64_t value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc()) fail(start, "this number is too large");
  skip_trivia();
  return value;
}

std::string_view Scanner::bracketed() {
  const Position start = position();
  const std::size_t first = offset_ + 1;
  std::string closers;
  do {
    if (at_end()) fail(start, "this bracket is never closed");
    if (peek() == '"') {
      string_literal();
      continue;
    }
    if (accept("->")) continue;
    if (const std::size_t kind = kOpeners.find(peek()); kind != std::string_view::npos) {
      closers += kClosers[kind];
    } else if (closers.empty()) {
      fail_expected("an opening bracket");
    } else if (kClosers.find(peek()) != std::string_view::npos) {
      if (peek() != closers.back()) fail_expected(fmt::format("'{}'", closers.back()));
      closers.pop_back();
    }
    step();
    if (!closers.empty()) skip_trivia();
  } while (!closers.empty());
  const std::string_view inside = text_.substr(first, offset_ - 1 - first);
  skip_trivia();
  return inside;
}

void Scanner::fail(Position at, const std::string& message) const {
  throw sim::Error(sim::FindingKind::InvalidIr, {path_, at.line, at.column}, message);
}

void Scanner::fail_expected(std::string_view what) const {
  constexpr std::size_t kMaxQuoted = 40;
  std::string found = "the end of the file";
  if (!at_end() && (!is_ascii(peek()) || peek() < ' ')) {
    found = fmt::format("the byte {:#04x}, which is not printable ASCII", static_cast<unsigned char>(peek()));
  } else if (!at_end()) {
    const std::string_view rest = text_.substr(offset_, kMaxQuoted);
    std::size_t length = 1;
    while (length < rest.size() && in_word(rest[length])) ++length;
    found = fmt::format("'{}'", rest.substr(0, length));
  }
  fail(position(), fmt::format("expected {}, found {}", what, found));
}

}  // namespace ptosim::ir
