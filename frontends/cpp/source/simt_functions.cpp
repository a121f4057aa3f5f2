#include "frontends/cpp/source/simt_functions.hpp"

#include <fmt/format.h>

#include "isa/simt/ops.hpp"

namespace ptosim::cpp {
namespace {

/// The built-in variables, and their declarations.
constexpr auto kThreadVariables = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"threadIdx", R"(::ptosim::simt::ask("threadIdx", "get_tid_x", "get_tid_y", "get_tid_z"))"},
    {"blockDim", R"(::ptosim::simt::ask("blockDim", "get_block_dim_x", "get_block_dim_y", "get_block_dim_z"))"},
    {"blockIdx", R"(::ptosim::simt::ask("blockIdx", "get_block_idx_x", "get_block_idx_y", "get_block_idx_z"))"},
    {"gridDim", "::cce::dim3(::get_block_num())"},
    {"warpSize", "32"},
});

bool has_word(const Tokens& tokens, Range range, std::string_view word) {
  while (range.begin < range.end && tokens[range.begin] != word) ++range.begin;
  return range.begin < range.end;
}

/// Returns the tokens of the declaration around a specifier, up to its body or its semicolon.
Range head_around(const Tokens& tokens, std::size_t specifier) {
  Range head{specifier, specifier};
  while (tokens[head.begin - 1].is_word() || tokens[head.begin - 1] == ")" || tokens[head.begin - 1] == "]")
    head.begin = std::min(head.begin - 1, tokens[head.begin - 1].partner);
  while (head.end < tokens.size() && !tokens[head.end].is_any_of({"{", "}", ";", ")"}))
    head.end = tokens.skip(head.end);
  return head;
}

std::string launch_bound_in(const Tokens& tokens, Range head) {
  for (std::size_t i = head.begin; i < head.end; ++i) {
    if (tokens[i] != "__launch_bounds__") continue;
    const std::size_t begin = tokens.offset_of(i + 1);
    std::string text = tokens.text().substr(begin, tokens.offset_of(tokens[i + 1].partner) + 1 - begin);
    std::erase(text, '\n');
    return text;
  }
  return fmt::to_string(isa::simt::kDefaultMaxThreads);
}

/// The text goes after the token before the loop, since a pragma may stand between the two.
void count_trips(const Tokens& tokens, Range body, Edits& edits) {
  for (std::size_t i = body.begin; i < body.end; ++i) {
    if (!tokens[i].is_any_of({"for", "while", "do"})) continue;
    const std::size_t head_end = tokens[i] == "do" ? i : tokens[i + 1].partner;
    // This is the end of a `do`, or a loop in whose body no lanes can part.
    if (tokens[head_end + 1] == ";") continue;
    edits[i - 1].after += " if (::ptosim::abi::ThreadLoop ptosim_loop; false) {} else ";
    edits[head_end].after += " if (::ptosim::simt::Trip ptosim_trip(ptosim_loop); false) {} else ";
  }
}

}  // namespace

void rewrite_simt_functions(const Tokens& tokens, Edits& edits) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_any_of({"__simt_vf__", "__simt_callee__"})) continue;
    const Range head = head_around(tokens, i);
    if (tokens[head.end] != "{") continue;
    const Range body{head.end, tokens[head.end].partner};
    std::string& prologue = edits[body.begin].after;
    if (tokens[i] == "__simt_vf__")
      prologue += fmt::format(" ::ptosim::simt::check_launch_bound({});", launch_bound_in(tokens, head));
    for (const auto& [name, value] : kThreadVariables) {
      if (has_word(tokens, body, name) && !has_word(tokens, head, name))
        prologue += fmt::format(" const auto {} = {};", name, value);
    }
    // The function's own variables may have the same names.
    prologue += " {";
    edits[body.end].before += "} ";
    if (!has_word(tokens, head, "constexpr")) count_trips(tokens, body, edits);
    i = body.end;
  }
}

void rewrite_ub_variables(const Tokens& tokens, Edits& edits) {
  if (!has_word(tokens, {0, tokens.size()}, "__simt_vf__")) return;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] != "__ubuf__") continue;
    std::size_t begin = i;
    while (tokens[begin - 1].is_any_of({"static", "extern", "volatile"})) --begin;
    if (begin > 0 && !tokens[begin - 1].is_any_of({";", "{", "}"})) continue;
    std::vector<std::size_t> names;
    std::size_t end = i;
    for (; end < tokens.size() && !tokens[end].is_any_of({";", "*", "&", "=", "(", "{", "}"});
         end = tokens[end] == "<" ? std::max(tokens.skip_angles(end), end + 1) : tokens.skip(end)) {
      if (tokens[end].is_word() && tokens[end + 1].is_any_of({"[", ",", ";"})) names.push_back(end);
    }
    if (tokens[end] != ";") continue;
    for (std::size_t word = begin; word < i; ++word) {
      if (tokens[word] != "volatile") edits.blank({word, word + 1});
    }
    edits[i].text = "typedef";
    for (const std::size_t name : names) {
      const std::string_view text = tokens[name].text;
      edits[name].text = fmt::format("ptosim_type_of_{}", text);
      // Dynamic memory is all of UB, since the static variables lie apart from it.
      edits[end].after +=
          has_word(tokens, {begin, i}, "extern")
              ? fmt::format(" static auto& {0} = *(ptosim_type_of_{0}*)::ptosim::abi::on_chip_pointer(0, 0);", text)
              : fmt::format(
                    " static char ptosim_key_of_{0}; auto& {0} = *(ptosim_type_of_{0}*)"
                    "::ptosim::simt::static_ub(&ptosim_key_of_{0}, sizeof(ptosim_type_of_{0}));",
                    text);
    }
  }
}

}  // namespace ptosim::cpp
