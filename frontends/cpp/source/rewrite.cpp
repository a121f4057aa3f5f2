#include "frontends/cpp/source/rewrite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontends/cpp/source/device_functions.hpp"
#include "frontends/cpp/source/edits.hpp"
#include "frontends/cpp/source/simd_functions.hpp"
#include "frontends/cpp/source/simt_functions.hpp"
#include "sim/api/finding.hpp"

namespace ptosim::cpp {
namespace {

/// The qualifiers of the on-chip memories, in the order of pto::TileType.
constexpr auto kMemoryQualifiers =
    std::to_array<std::string_view>({"__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__", "__biasbuf__", "__fbuf__"});
constexpr auto kOtherQualifiers = std::to_array<std::string_view>(
    {"__global__", "__host__", "__aicore__", "AICORE", "__gm__", "__in__", "__out__", "__tf__", "__cube__",
     "__vector__", "__simd_vf__", "__simd_callee__", "__simt_vf__", "__simt_callee__"});

bool is_intrinsic(std::string_view word) {
  const auto is_capital = [](char c) { return (c >= 'A' && c <= 'Z') || c == '_' || (c >= '0' && c <= '9'); };
  return word == "set_flag" || word == "wait_flag" ||
         (word.size() > 2 && word[0] == 'T' && word != "TTEST" && std::ranges::all_of(word, is_capital));
}

/// Collects edits to the tokens of a source, and gives the edited text. The constructor makes the edits that both the
/// device and the host need.
class Rewriter {
 public:
  Rewriter(const Tokens& tokens, const Declarations& declarations) : tokens_(tokens), declarations_(declarations) {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const Token& token = tokens[i];
      if (std::ranges::count(kOtherQualifiers, token.text) > 0) blank({i, i + 1});
      if (token == "__mix__" || token == "__launch_bounds__") blank({i, tokens.skip(i + 1)});
      if (token == "[" && tokens[i + 1] == "aicore" && tokens[i + 2] == "]") blank({i, i + 3});
      if (const auto* memory = std::ranges::find(kMemoryQualifiers, token.text); memory != kMemoryQualifiers.end())
        rewrite_on_chip_type(i, static_cast<int>(memory - kMemoryQualifiers.begin()));
      if (token == "<<<" && tokens[i - 1] != "operator") rewrite_launch(i);
    }
    for (const Declaration& declaration : declarations.all()) {
      if (!declaration.body || !declaration.is_for_device()) continue;
      drop_trailing_attributes(declaration);
      for (std::size_t i = declaration.body->begin; i < declaration.body->end; ++i) {
        if (tokens[i] == "asm" || tokens[i] == "__asm__" || tokens[i] == "__asm") rewrite_assembly(i);
      }
    }
  }

  void mark_polling_loops(bool runs_library) {
    runs_library_ = runs_library;
    const std::unordered_set<std::string_view> polling =
        declarations_.leading_to({"dcci", "ld_dev", "volatile", runs_library ? "TTEST" : "dcci"});
    const auto may_poll = [&](Range range) {
      while (range.begin < range.end && !polling.contains(tokens_[range.begin].text)) ++range.begin;
      return range.begin < range.end;
    };
    for (const Declaration& declaration : declarations_.all()) {
      const Range all = declaration.range;
      if (declaration.specifiers.contains("constexpr") || !may_poll(all)) continue;
      std::set<std::size_t> tails;
      for (std::size_t i = all.begin; i < all.end; ++i) {
        if (!starts_loop(i) || tails.contains(i)) continue;
        if (tokens_[i] == "do") tails.insert(end_of_statement(i + 1));
        mark_if_polling({i, end_of_statement(i)});
      }
    }
  }

  /// Adds code that fills each variable-length array with garbage. Such an array lies below the frame, so nothing else
  /// fills it.
  void fill_variable_arrays() {
    for (std::size_t open = 0; open < tokens_.size(); ++open) {
      if (!opens_block(open)) continue;
      for (std::size_t begin = open + 1, i = begin; i < tokens_[open].partner; i = tokens_.skip(i)) {
        if (tokens_[i] == ";") fill_if_variable_array({begin, i});
        if (tokens_[i] == ";" || tokens_[i] == "{") begin = tokens_.skip(i);
      }
    }
  }

  void keep(const Declaration& global) {
    for (std::size_t i = global.range.begin; i < global.name; ++i) {
      if (tokens_[i] == "__global__") edits_[i].text = "__attribute__((used, retain))";
    }
  }

  /// Replaces the body of a __global__ function with a stub that saves the call for the launch.
  void stand_in_for(const Declaration& global, Range body, int kinds) {
    std::string names;
    std::string arguments;
    for (const Declaration::Parameter& parameter : global.parameters) {
      const std::string name = parameter.name ? std::string(tokens_[*parameter.name].text)
                                              : fmt::format("v{}", &parameter - global.parameters.data() + 1);
      if (!parameter.name) edits_[parameter.range.end - 1].after += fmt::format(" {}", name);
      names += name + " ";
      arguments += fmt::format(", {}{}", name, parameter.is_pack ? "..." : "");
    }
    blank(body);
    const sim::Location at = tokens_.locate(global.name);
    edits_[body.begin].text = fmt::format(
        "{{ struct PtosimLocal {{}}; ::ptosim::abi::defer({{::ptosim_own_binary(), {}, {}, "
        "typeid(PtosimLocal).name(), {}, {}, {}}}{}); }}",
        kinds, cpp::quoted(tokens_[global.name].text), cpp::quoted(at.file), at.line, cpp::quoted(names), arguments);
  }

  /// Replaces the body of a device function with a refusal, which no host code should reach.
  void leave_out(const DeviceFunction& function) {
    blank(function.body);
    edits_[function.body.begin].text =
        fmt::format("{{ ::ptosim::abi::refuse_on_host({}); }}", cpp::quoted(function.name));
    if (function.constexpr_at) edits_[*function.constexpr_at].text = function.is_inline ? "" : "inline";
  }

  Edits& edits() { return edits_; }
  std::string text() const { return edits_.text(); }

 private:
  void blank(Range range) { edits_.blank(range); }

  /// Removes the attributes between a function's parameters and its body, which g++ refuses. They are only hints to the
  /// optimiser.
  void drop_trailing_attributes(const Declaration& function) {
    for (std::size_t i = function.name; function.body && i < function.body->begin; i = tokens_.skip(i)) {
      if (tokens_[i] == "__attribute__") blank({i, tokens_.skip(i + 1)});
    }
  }

  /// Returns whether the token is a brace that opens statements, and not members or values.
  bool opens_block(std::size_t i) const {
    if (tokens_[i] != "{") return false;
    const Token& before = tokens_[i - 1];
    if (before == ")") return !tokens_[before.partner - 1].is_any_of({"__attribute__", "alignas", "decltype"});
    return before.is_any_of({";", "{", "}", "else", "do", "const", "noexcept"});
  }

  /// Adds the filling code after a statement of the form `type name[size]...`. The range excludes the semicolon.
  void fill_if_variable_array(Range statement) {
    std::size_t name = statement.end - 1;
    std::string first_element;
    bool names_its_size = false;
    for (; tokens_[name] == "]" && tokens_[name].partner < name; name = tokens_[name].partner - 1) {
      first_element += "[0]";
      for (std::size_t i = tokens_[name].partner; i < name; ++i)
        names_its_size = names_its_size || tokens_[i].is_word();
    }
    const bool follows_type = tokens_[name - 1].is_word() || tokens_[name - 1] == "*";
    if (!names_its_size || !tokens_[name].is_word() || !follows_type || !tokens_[statement.begin].is_word()) return;
    for (std::size_t i = statement.begin; i < name; ++i) {
      const bool may_be_in_type = tokens_[i].is_word() || tokens_[i] == "::" || tokens_[i] == "*";
      if (!may_be_in_type ||
          tokens_[i].is_any_of({"return", "delete", "throw", "typedef", "static", "extern", "else", "do"}))
        return;
    }
    edits_[statement.end].after += fmt::format(
        " if (!__builtin_constant_p(sizeof {0}) && __is_trivial(__typeof__({0}{1}))) "
        "::ptosim::abi::fill_with_garbage((void*){0}, sizeof {0});",
        tokens_[name].text, first_element);
  }

  /// Removes a qualifier such as __ubuf__. A cast to such a pointer is also rewritten, to move the address to where
  /// ptosim keeps that memory.
  void rewrite_on_chip_type(std::size_t qualifier, int memory) {
    blank({qualifier, qualifier + 1});
    std::size_t open = qualifier - 1;
    while (tokens_[open] == "const" || tokens_[open] == "volatile") --open;
    const Token& before = tokens_[open - 1];
    if (tokens_[open] == "<" && (before == "reinterpret_cast" || before == "static_cast")) {
      if (!is_plain_pointer({open, tokens_.skip_angles(open) - 1})) return;
      edits_[open - 1].text = "::ptosim::abi::on_chip_cast";
      edits_[open].after = fmt::format("{},", memory);
    } else if (tokens_[open] == "(" && (!before.is_word() || before == "return" || before == "else")) {
      const std::size_t close = tokens_[open].partner;
      const Token& next = tokens_[close + 1];
      const bool has_operand = next.kind != Token::Kind::Punctuation || next == "(" || next == "&" || next == "::";
      if (has_operand && is_plain_pointer({open, close}))
        edits_[close].after = fmt::format("(::ptosim::abi::OnChip<{}>)", memory);
    }
  }

  /// Returns whether a type ends in exactly one `*`. A pointer to an on-chip pointer is an ordinary host pointer.
  bool is_plain_pointer(Range type) const { return tokens_[type.end - 1] == "*" && tokens_[type.end - 2] != "*"; }

  void rewrite_launch(std::size_t open) {
    std::size_t close = open + 1;
    std::string configuration;
    while (close < tokens_.size() && tokens_[close] != ";" &&
           !(tokens_.spells(close, ">>>") && tokens_[close + 3] == "("))
      close = tokens_.skip(close);
    if (tokens_[close] != ">") {
      throw sim::Error(sim::FindingKind::InvalidIr, tokens_.locate(open),
                       "this launch needs the form kernel<<<blocks, nullptr, stream>>>(arguments)");
    }
    for (std::size_t i = open + 1; i < close; ++i) {
      const bool is_joined = tokens_.offset_of(i) + tokens_[i].text.size() == tokens_.offset_of(i + 1);
      configuration.append(tokens_[i].text).append(is_joined ? "" : " ");
    }
    blank({open, close + 3});
    const sim::Location at = tokens_.locate(open);
    edits_[tokens_[close + 3].partner].after = fmt::format(", ::ptosim::abi::launch({{{}, {}, {}}}, {})",
                                                           cpp::quoted(at.file), at.line, at.column, configuration);
  }

  /// Replaces inline assembly, which the host's assembler would refuse. Kernels read two registers this way, SYS_CNT
  /// and PC, and both get substitutes. Any other instruction becomes a call into ptosim.
  void rewrite_assembly(std::size_t keyword) {
    std::size_t open = keyword + 1;
    while (tokens_[open].is_word()) ++open;
    const std::size_t close = tokens_[open].partner;
    const std::string_view code = tokens_[open + 1].text;
    if (tokens_[open] != "(" || code == "\"\"") return;
    const bool reads_clock = code.starts_with("\"MOV %0, SYS_CNT");
    if ((reads_clock || code.starts_with("\"MOV %0, PC")) && tokens_[open + 4] == "(") {
      blank({keyword, open + 4});
      edits_[close].text = reads_clock ? "= get_sys_cnt()" : "= 0";
      return;
    }
    blank({keyword, close + 1});
    edits_[keyword].text = "::ptosim::abi::call(\"inline assembly\")";
  }

  bool starts_loop(std::size_t i) const { return tokens_[i] == "while" || tokens_[i] == "for" || tokens_[i] == "do"; }
  /// Returns whether a loop can end on something other than its counter.
  bool may_end_early(Range loop) const {
    if (tokens_[loop.begin] != "for" || tokens_[loop.begin + 2] == ";") return true;
    for (std::size_t i = loop.begin; i < loop.end; ++i) {
      if (tokens_[i] == "break" || tokens_[i] == "return") return true;
    }
    return false;
  }

  bool flushes(const std::vector<std::string_view>& words) const {
    return std::ranges::any_of(words, [&](std::string_view word) {
      return word == "dcci" || word == "ld_dev" || (word == "TTEST" && runs_library_);
    });
  }

  std::size_t end_of_statement(std::size_t i) const {
    // Each `do` still has its `while` to come, and each `if` may have an `else`.
    std::vector<bool> is_do;
    while (i < tokens_.size()) {
      if (starts_loop(i) || tokens_[i] == "if" || tokens_[i] == "switch") {
        if (tokens_[i] == "do" || tokens_[i] == "if") is_do.push_back(tokens_[i] == "do");
        i = tokens_[i] == "do" ? i + 1 : tokens_.skip(tokens_[i + 1] == "constexpr" ? i + 2 : i + 1);
        continue;
      }
      while (tokens_[i] != "{" && i < tokens_.size() && tokens_[i] != ";") {
        i = tokens_.skip(i);
        if (tokens_[i] == "{") i = tokens_.skip(i);
      }
      for (i = tokens_.skip(i); !is_do.empty() && (is_do.back() || tokens_[i] != "else"); is_do.pop_back()) {
        if (is_do.back()) i = tokens_.skip(i + 1) + 1;
      }
      if (is_do.empty()) break;
      is_do.pop_back();
      ++i;
    }
    return std::min(i, tokens_.size());
  }

  /// Wraps a loop in a PollingLoop if it may be waiting for another core: it can end on what it reads, and it starts no
  /// work.
  void mark_if_polling(Range loop) {
    if (!may_end_early(loop)) return;
    const std::vector<std::string_view> words = declarations_.reach(loop);
    const auto starts_work = [](std::string_view word, std::string_view next) {
      return is_intrinsic(word) && (next == "(" || next == "<");
    };
    if (std::ranges::adjacent_find(words, starts_work) != words.end()) return;
    edits_[loop.begin].before = fmt::format("{{ ::ptosim::abi::PollingLoop ptosim_polling({:d}); ", flushes(words));
    edits_[loop.end - 1].after += " }";
  }

  const Tokens& tokens_;
  const Declarations& declarations_;
  Edits edits_{tokens_};
  bool runs_library_ = false;  // The user's pto-isa runs, in which TTEST is a flush and a load.
};

}  // namespace

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

std::string rewrite_for_device(const Tokens& tokens, const Declarations& declarations, bool keeps_globals,
                               bool runs_library) {
  Rewriter rewriter(tokens, declarations);
  rewrite_ub_variables(tokens, rewriter.edits());
  rewriter.fill_variable_arrays();
  rewrite_simd_functions(tokens, rewriter.edits());
  rewriter.mark_polling_loops(runs_library);
  rewrite_simt_functions(tokens, rewriter.edits());
  for (const Declaration& declaration : declarations.all()) {
    if (keeps_globals && declaration.is_global() && declaration.body) rewriter.keep(declaration);
  }
  return rewriter.text();
}

std::string rewrite_for_host(const Tokens& tokens, const Declarations& declarations,
                             const std::function<int(const Declaration&)>& kinds_of) {
  Rewriter rewriter(tokens, declarations);
  for (const DeviceFunction& function : functions_unused_by_host(tokens)) rewriter.leave_out(function);
  for (const Declaration& declaration : declarations.all()) {
    if (declaration.is_global() && declaration.body)
      rewriter.stand_in_for(declaration, *declaration.body, kinds_of(declaration));
  }
  return rewriter.text();
}

}  // namespace ptosim::cpp
