#include "frontends/cpp/source/pto_isa.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "frontends/cpp/source/cache.hpp"
#include "frontends/cpp/source/edits.hpp"
#include "frontends/cpp/source/rewrite.hpp"
#include "frontends/support/bad_input.hpp"
#include "frontends/support/process.hpp"
#include "isa/library/version.hpp"

namespace ptosim::cpp {
namespace {

namespace fs = std::filesystem;

bool holds_pto_isa(const fs::path& include_folder) {
  std::error_code error;
  return fs::is_regular_file(include_folder / "pto/pto-inst.hpp", error) &&
         !fs::exists(include_folder / "ptosim/abi.hpp", error);
}

/// Returns a digest of the headers that a board runs. It does not depend on how their lines end.
std::string digest_of_pto_isa(const fs::path& include_folder) {
  std::map<std::string, std::string> headers;
  for (const char* part : {"pto/common", "pto/npu"}) {
    std::error_code error;
    for (fs::recursive_directory_iterator each(include_folder / part, error), end; each != end; each.increment(error)) {
      const fs::path& path = each->path();
      if ((path.extension() != ".hpp" && path.extension() != ".h") || !each->is_regular_file(error)) continue;
      std::erase(headers[path.lexically_relative(include_folder)] = contents_of(path), '\r');
    }
  }
  std::vector<std::string_view> inputs;
  for (const auto& [name, text] : headers) inputs.insert(inputs.end(), {name, text});
  return digest_of(inputs);
}

/// Removes the attributes that would hide a call from the stack, or keep a function that nothing calls.
void drop_attributes(const Tokens& tokens, Edits& edits) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "__attribute__" && tokens[i + 3].is_any_of({"always_inline", "visibility"}))
      edits.blank({i, tokens.skip(i + 1)});
  }
}

/// Returns whether a declaration has the form `struct Name<__gm__ T>`. With no address spaces it would repeat its
/// template.
bool specialises_on_gm(const Declaration& declaration, const Tokens& tokens) {
  const std::size_t name = declaration.name;
  return declaration.specifiers.contains("struct") && tokens[name + 1] == "<" && tokens[name + 2] == "__gm__" &&
         tokens[name + 4] == ">";
}

/// Returns whether a declaration is the host's twin of a builtin such as get_block_idx. Only the device compiler can
/// tell the two apart.
bool redeclares_builtin(const Declaration& declaration, const Tokens& tokens) {
  return !declaration.body && !declaration.is_for_device() && declaration.scope.empty() &&
         tokens[declaration.name].text.starts_with("get_") && tokens.spells(declaration.name + 1, "();");
}

/// The library names its tile ops, and nothing else that runs on a core, in capitals.
bool is_tile_op(const Declaration& function, const Tokens& tokens) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  return function.body && function.is_for_device() && !function.specifiers.contains("constexpr") &&
         std::ranges::none_of(tokens[function.name].text, is_lower);
}

void announce_tile_op(const Declaration& function, const Tokens& tokens, Edits& edits) {
  std::string held;
  for (const Declaration::Parameter& parameter : function.parameters) {
    held += parameter.name ? fmt::format("::ptosim::abi::held({}){}, ", tokens[*parameter.name].text,
                                         parameter.is_pack ? "..." : "")
                           : "{}, ";
  }
  edits[function.body.value_or(Range()).begin].after = fmt::format(
      " const ::ptosim::abi::HeldArgument ptosim_held[] = {{{}{{}}}}; "
      "::ptosim::abi::TileOp ptosim_op(\"{}\", ptosim_held, sizeof ptosim_held / sizeof *ptosim_held - 1);",
      held, tokens[function.name].text);
}

/// Removes the hints on unrolling. The host's copy has no bodies of device functions, and clang refuses a hint whose
/// loop is gone.
void drop_unroll_hints(std::string& text) {
  for (std::size_t at = 0; (at = text.find("\n#pragma unroll", at)) != std::string::npos;) {
    ++at;
    text.erase(at, text.find('\n', at) - at);
  }
}

bool is_marker(std::string_view line) {
  return line.starts_with("# ") && line.size() > 2 && std::isdigit(static_cast<unsigned char>(line[2])) != 0 &&
         line.find('"') != std::string_view::npos;
}

/// Returns a line marker without the flags that enter and leave a file, which must match up within one part.
std::string plain_marker(std::string_view line) {
  const std::size_t flags = line.rfind('"') + 1;
  return fmt::format("{}{}\n", line.substr(0, flags), line.find('3', flags) != std::string_view::npos ? " 3" : "");
}

}  // namespace

fs::path include_folder_of_pto_isa(const fs::path& folder, const std::string& source) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) throw bad_input({source}, "--pto-isa: there is no folder {}", folder.string());
  for (const fs::path& candidate : {folder / "include", folder}) {
    if (holds_pto_isa(candidate)) return fs::canonical(candidate);
    if (fs::exists(candidate / "ptosim/abi.hpp", error))
      throw bad_input({source}, "--pto-isa: {} holds ptosim's own headers, and no copy of pto-isa", folder.string());
  }
  throw bad_input(
      {source}, "--pto-isa: {} is no copy of pto-isa, as it has neither include/pto/pto-inst.hpp nor pto/pto-inst.hpp",
      folder.string());
}

std::vector<std::string> hints_on_other_versions(const std::vector<std::string>& flags,
                                                 const std::optional<fs::path>& used) {
  std::vector<std::string> hints;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string_view option = flags[i].starts_with("-I") ? "-I" : "-isystem";
    if (!flags[i].starts_with(option)) continue;
    const std::string folder = flags[i] == option && i + 1 < flags.size() ? flags[++i] : flags[i].substr(option.size());
    if (std::error_code error; !holds_pto_isa(folder) || (used && fs::equivalent(folder, *used, error))) continue;
    if (digest_of_pto_isa(folder) == (used ? digest_of_pto_isa(*used) : isa::library::kModelledDigest)) continue;
    const std::string other =
        used ? "the one that --pto-isa gives" : fmt::format("the built-in model's {}", isa::library::kModelledCommit);
    hints.push_back(fmt::format("{} holds another version of pto-isa than {}, and its tile ops are not used{}", folder,
                                other, used ? "" : "; to run them, give --pto-isa " + folder));
  }
  return hints;
}

std::set<std::string> headers_with_kernels(std::string_view text) {
  std::set<std::string> names;
  for (std::size_t at = 0; (at = text.find("__global__", at)) != std::string_view::npos; ++at) {
    std::string_view marker = text.substr(text.rfind("\n# ", at) + 1);
    marker = marker.substr(0, marker.rfind('"', marker.find('\n')));
    names.emplace(marker.substr(marker.rfind('/') + 1));
  }
  return names;
}

std::string rewrite_pto_isa(std::string text, const fs::path& include_folder, bool is_for_core) {
  const std::string prefix = include_folder / "";
  const auto is_in_library = [&](std::string_view file) { return file.starts_with(prefix); };
  if (!is_for_core) drop_unroll_hints(text);
  {
    const Tokens tokens(std::move(text), is_in_library);
    const Declarations declarations(tokens);
    Edits edits(tokens);
    drop_attributes(tokens, edits);
    for (const Declaration& declaration : declarations.all()) {
      if (specialises_on_gm(declaration, tokens) || redeclares_builtin(declaration, tokens))
        edits.blank(declaration.range);
      if (is_for_core && is_tile_op(declaration, tokens)) announce_tile_op(declaration, tokens, edits);
    }
    text = edits.text();
  }
  const Tokens tokens(std::move(text), is_in_library);
  const Declarations declarations(tokens);
  return is_for_core ? rewrite_for_device(tokens, declarations, false, true)
                     : rewrite_for_host(tokens, declarations, {});
}

std::optional<std::string> without_broken_assertions(std::string text, std::string_view compiler_output,
                                                     const fs::path& include_folder) {
  const std::string prefix = include_folder / "";
  std::set<std::string> failed;  // Each as "file:line".
  std::istringstream lines{std::string(compiler_output)};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t error = line.find(": error: ");
    if (line.starts_with(prefix) && error != std::string::npos)
      failed.insert(line.substr(0, line.rfind(':', error - 1)));
  }
  if (failed.empty()) return std::nullopt;
  const Tokens tokens(std::move(text), [&](std::string_view file) { return file.starts_with(prefix); });
  Edits edits(tokens);
  bool has_any = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] != "do" || tokens[i + 5] != "requires") continue;
    if (!failed.contains(fmt::format("{}:{}", tokens.locate(i).file, tokens[i].line))) continue;
    edits.blank({i + 2, tokens[i + 1].partner});
    has_any = true;
  }
  return has_any ? std::optional(edits.text()) : std::nullopt;
}

std::optional<SplitText> split_after_pto_isa(std::string_view text) {
  // The head ends where the preprocessor returns from pto-inst.hpp to the file that has included it.
  constexpr std::string_view kEntry = R"(/pto/pto-inst.hpp" 1)";
  SplitText split;
  std::string* part = &split.head;
  std::string marker;  // The latest, with its empty lines. It is left out if no code follows it.
  int depth = 0;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    end = std::min(text.find('\n', at), text.size() - 1) + 1;
    const std::string_view line = text.substr(at, end - at);
    if (is_marker(line)) {
      const std::string_view flags = line.substr(line.rfind('"') + 1);
      if (depth > 0 ? flags.starts_with(" 1") : part == &split.head && line.find(kEntry) != std::string_view::npos)
        ++depth;
      if (depth > 0 && flags.starts_with(" 2") && --depth == 0) part = &split.tail;
      marker = plain_marker(line);
    } else if (!marker.empty() && line.find_first_not_of(" \t\r\n") == std::string_view::npos) {
      marker += line;
    } else {
      part->append(std::exchange(marker, "")).append(line);
    }
  }
  return part == &split.tail ? std::optional(std::move(split)) : std::nullopt;
}

}  // namespace ptosim::cpp
