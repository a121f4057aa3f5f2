#include "frontends/cpp/source/tokens.hpp"

#include <algorithm>
#include <charconv>

namespace ptosim::cpp {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool continues_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '\\' || (c & 0x80) != 0;
}

std::size_t end_of_quoted(std::string_view text, std::size_t at) {
  const char quote = text[at];
  for (++at; at < text.size() && text[at] != quote && text[at] != '\n'; ++at) at += text[at] == '\\' ? 1 : 0;
  return at < text.size() && text[at] == quote ? at + 1 : std::min(at, text.size());
}

std::size_t end_of_raw_string(std::string_view text, std::size_t quote) {
  std::string closing = ")";
  closing.append(text.substr(quote + 1, std::min<std::size_t>(text.find('(', quote) - quote - 1, 16))).push_back('"');
  const std::size_t end = text.find(closing, quote);
  return end == std::string_view::npos ? text.size() : end + closing.size();
}

/// Returns the end and the kind of the token that starts at `at`. Every `>` stands alone, since it may close template
/// arguments.
std::pair<std::size_t, Token::Kind> end_of_token(std::string_view text, std::size_t at) {
  const auto next = [&](std::size_t i) { return i < text.size() ? text[i] : '\0'; };
  if (text[at] == '"' || text[at] == '\'') return {end_of_quoted(text, at), Token::Kind::Literal};
  std::size_t end = at;
  if (is_digit(text[at])) {
    while (continues_word(next(end)) || next(end) == '.' || (next(end) == '\'' && continues_word(next(end + 1)))) ++end;
    return {end, Token::Kind::Literal};
  }
  while (continues_word(next(end))) ++end;
  if (end > at && next(end) == '"' && text[end - 1] == 'R') return {end_of_raw_string(text, end), Token::Kind::Literal};
  if (end > at) return {end, Token::Kind::Word};
  for (const std::string_view run : {"<<<", "...", "::", "->", "<<", "<=", ">=", "==", "!="}) {
    if (text.substr(at).starts_with(run)) return {at + run.size(), Token::Kind::Punctuation};
  }
  return {at + 1, Token::Kind::Punctuation};
}

/// Decodes a file's name, which the preprocessor writes as a string literal.
std::string unescaped(std::string_view literal) {
  std::string name;
  for (std::size_t i = 0; i < literal.size(); ++i) {
    int code = 0;
    if (literal[i] != '\\' || i + 1 == literal.size()) {
      name += literal[i];
    } else if (i + 3 < literal.size() && is_digit(literal[i + 1])) {
      std::from_chars(&literal[i + 1], &literal[i + 1] + 3, code, 8);
      name += static_cast<char>(code);
      i += 3;
    } else {
      name += literal[++i];
    }
  }
  return name;
}

}  // namespace

Tokens::Tokens(std::string text, const FileFilter& is_wanted) : text_(std::move(text)), files_{""}, is_users_{true} {
  std::size_t line_start = 0;
  for (std::size_t at = 0; at < text_.size();) {
    if (text_[at] == '\n') {
      line_start = ++at;
      ++line_;
    } else if (at == line_start && text_[at] == '#') {
      at = read_marker(at, is_wanted);
    } else if (!is_users_[file_] || text_.compare(at, 2, "//") == 0) {
      at = std::min(text_.find('\n', at), text_.size());
    } else if (std::isspace(static_cast<unsigned char>(text_[at])) != 0) {
      ++at;
    } else if (text_.compare(at, 2, "/*") == 0) {
      for (const std::size_t end = std::min(text_.find("*/", at + 2), text_.size() - 2) + 2; at < end;) {
        if (text_[at++] != '\n') continue;
        line_start = at;
        ++line_;
      }
    } else {
      const auto [end, kind] = end_of_token(text_, at);
      const std::string_view spelling = std::string_view(text_).substr(at, end - at);
      tokens_.push_back({spelling, kind, file_, line_, static_cast<int>(at - line_start) + 1, tokens_.size()});
      line_ += static_cast<int>(std::ranges::count(spelling, '\n'));
      at = end;
    }
  }
  match_brackets();
}

/// Reads a line marker such as `# 12 "name" 1 3`, and returns its end. A 3 on a file's first marker makes it a system
/// header.
std::size_t Tokens::read_marker(std::size_t at, const FileFilter& is_wanted) {
  const std::size_t end = std::min(text_.find('\n', at), text_.size());
  const std::string_view marker = std::string_view(text_).substr(at, end - at);
  const std::size_t open = marker.find('"');
  const std::size_t close = marker.rfind('"');
  if (marker.size() < 3 || !is_digit(marker[2]) || open == close) return end;
  std::from_chars(&marker[2], &marker[open], line_);
  --line_;
  const std::string name = unescaped(marker.substr(open + 1, close - open - 1));
  file_ = static_cast<int>(std::ranges::find(files_, name) - files_.begin());
  if (file_ == std::ssize(files_)) {
    files_.push_back(name);
    is_users_.push_back(marker.find('3', close) == std::string_view::npos && (!is_wanted || is_wanted(name)));
  }
  return end;
}

void Tokens::match_brackets() {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const Token& token = tokens_[i];
    if (token == "(" || token == "[" || token == "{") open.push_back(i);
    if (open.empty() || !(token == ")" || token == "]" || token == "}")) continue;
    std::swap(tokens_[i].partner, tokens_[open.back()].partner);
    open.pop_back();
  }
}

std::size_t Tokens::offset_of(std::size_t i) const {
  return i < size() ? tokens_[i].text.data() - text_.data() : text_.size();
}

sim::Location Tokens::locate(std::size_t i) const {
  const Token& token = (*this)[i];
  return {files_[token.file], token.line, token.column};
}

std::size_t Tokens::skip_angles(std::size_t i) const {
  for (int depth = 0; i < size() && tokens_[i] != ";" && tokens_[i].partner >= i; i = skip(i)) {
    depth += tokens_[i] == "<" ? 1 : tokens_[i] == ">" ? -1 : 0;
    if (depth == 0) return i + 1;
  }
  return i;
}

bool Tokens::spells(std::size_t i, std::string_view run) const {
  return std::string_view(text_).substr(offset_of(i)).starts_with(run);
}

}  // namespace ptosim::cpp
