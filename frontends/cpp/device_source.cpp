#include "frontends/cpp/device_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "frontends/cpp/refusals.hpp"
#include "frontends/cpp/source/rewrite.hpp"
#include "sim/api/finding.hpp"

namespace ptosim::cpp {
namespace {

using isa::CoreKind;
using Words = std::vector<std::string_view>;

/// Returns whether the code names a memory or a pipe that only this kind of core has.
bool has_work_for(CoreKind kind, const Words& words) {
  static const std::set<std::string_view> kOfCube{"PIPE_M",           "PIPE_MTE1",     "PIPE_FIX", "__cbuf__",
                                                  "TileLeft",         "TileRight",     "TileAcc",  "TileLeftCompact",
                                                  "TileRightCompact", "TileAccCompact"};
  static const std::set<std::string_view> kOfVector{"PIPE_V", "__ubuf__", "set_vector_mask"};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool names_memory = i >= 2 && words[i - 2] == "TileType" && words[i - 1] == "::" &&
                              (i < 3 || (words[i - 3] != "==" && words[i - 3] != "!="));
    if (names_memory && (words[i] == "Vec") == (kind == CoreKind::Vector)) return true;
    if ((kind == CoreKind::Cube ? kOfCube : kOfVector).contains(words[i])) return true;
  }
  return false;
}

/// Returns whether `part` is a subsequence of `whole`.
bool is_part_of(const Words& part, const Words& whole) {
  auto next = part.begin();
  for (const std::string_view word : whole) next += next != part.end() && *next == word ? 1 : 0;
  return next == part.end();
}

CoreKinds kinds_with_work(const Words& cube, const Words& vector) {
  const bool on_cube = has_work_for(CoreKind::Cube, cube) || (!is_part_of(cube, vector) && is_part_of(vector, cube));
  const bool on_vector =
      has_work_for(CoreKind::Vector, vector) || (!is_part_of(vector, cube) && is_part_of(cube, vector));
  // If each kind of core has code that the other lacks, the kernel is mixed, unless only one kind could run that code.
  const bool both_differ = !is_part_of(cube, vector) && !is_part_of(vector, cube);
  if ((on_cube && on_vector) || (both_differ && on_cube == on_vector)) return kMixed;
  return {on_cube ? CoreKind::Cube : CoreKind::Vector};
}

/// Returns whether the code is meant for a mixed launch because it calls get_subblockid(), which is always 0 in a
/// vector kernel. Code that adapts to either launch with get_subblockdim() does not count. A mixed launch also needs a
/// guard that keeps the cube core from the tiles.
bool expects_two_vector_cores(const Words& cube, const Words& vector) {
  const auto names = [](const Words& words, std::string_view word) { return std::ranges::count(words, word) > 0; };
  return names(vector, "get_subblockid") && !names(vector, "get_subblockdim") && cube != vector &&
         !names(cube, "TLOAD") && !names(cube, "TSTORE");
}

/// Returns an identifier in UTF-8. g++'s preprocessor writes each letter beyond ASCII as \UXXXXXXXX.
std::string spelling_of(std::string_view word) {
  constexpr std::size_t kEscapeSize = 10;
  std::string name(word);
  for (std::size_t at = name.find("\\U"); at != std::string::npos; at = name.find("\\U", at)) {
    constexpr uint32_t kLastLetter = 0x10FFFF;
    uint32_t letter = 0;
    const std::string digits = name.substr(at + 2, kEscapeSize - 2);
    std::from_chars(digits.data(), digits.data() + digits.size(), letter, 16);
    // An invalid escape is left for the compiler to report.
    if (letter == 0 || letter > kLastLetter || (letter >= 0xD800 && letter <= 0xDFFF)) break;
    name.replace(at, kEscapeSize, std::filesystem::path(std::u32string(1, letter)).string());
  }
  return name;
}

/// Returns each list of template arguments with which the file launches or instantiates a function, except those that
/// name local variables. "<...>" stands for a template that has no such list, and "" for a plain function.
std::vector<std::string> instances_of(const Declaration& function, const Declarations& declarations,
                                      const Tokens& tokens) {
  if (!function.is_template) return {""};
  std::vector<std::string> instances;
  for (const Declaration& user : declarations.all()) {
    if (user.is_template || !user.scope.empty()) continue;
    std::set<std::string_view> locals;
    for (std::size_t i = user.range.begin; i < user.range.end; ++i) {
      if (tokens[i + 1] == "=" || tokens[i + 1] == "{" || tokens[i + 1] == ";") locals.insert(tokens[i].text);
      if (tokens[i] != tokens[function.name].text || tokens[i + 1] != "<") continue;
      const std::size_t end = tokens.skip_angles(i + 1);
      bool is_usable = tokens[user.range.begin] == "template" || tokens.spells(end, "<<<");
      std::string arguments;
      for (std::size_t j = i + 1; j < end; ++j) {
        is_usable = is_usable && !(tokens[j].is_word() && locals.contains(tokens[j].text));
        arguments.append(tokens[j].is_word() && tokens[j - 1].is_word() ? " " : "").append(tokens[j].text);
      }
      if (is_usable) instances.push_back(arguments);
    }
  }
  return instances.empty() ? std::vector<std::string>{"<...>"} : instances;
}

}  // namespace

CoreKinds EntryInfo::kinds_to_launch(std::optional<CoreKinds> asked) const {
  if (declares_kind) return kinds;
  if (!asked) return expects_two_vector_cores ? kMixed : kinds;
  const bool has_work = std::ranges::any_of(asked->members(), [&](CoreKind kind) { return kinds.contains(kind); });
  return has_work || !is_guarded ? *asked : kinds;
}

std::optional<std::string> EntryInfo::note_on_guess() const {
  if (declares_kind || needs_both_kinds) return std::nullopt;
  const CoreKinds guess = kinds_to_launch(std::nullopt);
  return fmt::format("{} is guessed to be a {} kernel{}; if it is not, give --kind", name,
                     is_mixed(guess) ? "mixed" : isa::name_of(guess.members().front()),
                     expects_two_vector_cores ? ", as it calls get_subblockid" : "");
}

/// Returns the kinds of core that __cube__, __vector__ or __mix__ declares. The qualifier may stand on any declaration
/// of the function.
std::optional<CoreKinds> DeviceSource::View::declared_kinds(const Declaration& function) const {
  const Tokens& words = *tokens;
  for (const Declaration& each : declarations->all()) {
    if (words[each.name].text != words[function.name].text || each.scope != function.scope) continue;
    for (std::size_t i = each.range.begin; i < each.name; ++i) {
      if (words[i] == "__cube__") return CoreKinds{CoreKind::Cube};
      if (words[i] == "__vector__") return CoreKinds{CoreKind::Vector};
      if (words[i] != "__mix__") continue;
      std::string ratio;
      for (std::size_t j = i + 1; j < words.skip(i + 1); ++j) ratio += words[j].text;
      if (ratio == "(1,0)") return CoreKinds{CoreKind::Cube};
      if (ratio == "(0,1)") return CoreKinds{CoreKind::Vector};
      if (ratio == "(1,2)") return kMixed;
      throw sim::Error(
          sim::FindingKind::InvalidIr, words.locate(i),
          fmt::format("ptosim lacks __mix__{}; it takes the ratios (1, 0), (0, 1) and (1, 2), in digits", ratio));
    }
  }
  return std::nullopt;
}

const Declaration* DeviceSource::View::find(std::string_view name) const {
  name = name.substr(0, name.find_first_of("< "));
  if (name.starts_with("::")) name.remove_prefix(2);
  const Declaration* unqualified = nullptr;
  for (const Declaration& function : declarations->all()) {
    if (function.body && name_of(function) == name) return &function;
    if (function.body && unqualified == nullptr && (*tokens)[function.name] == name) unqualified = &function;
  }
  return unqualified;
}

DeviceSource::DeviceSource(Toolchain& toolchain) : toolchain_(toolchain) { preprocess(); }

void DeviceSource::preprocess() {
  std::vector<std::unique_ptr<Tokens>> texts = toolchain_.preprocess({CoreKind::Cube, CoreKind::Vector}, true);
  for (std::size_t kind = 0; kind < views_.size(); ++kind) {
    views_[kind].tokens = std::move(texts[kind]);
    views_[kind].declarations = std::make_unique<Declarations>(*views_[kind].tokens);
  }
}

std::optional<EntryInfo> DeviceSource::describe(const std::string& name) const {
  std::optional<EntryInfo> entry;
  std::array<Words, 2> words;
  CoreKinds defined_for;
  std::optional<CoreKinds> declared;
  for (std::size_t kind = 0; kind < views_.size(); ++kind) {
    const View& view = views_[kind];
    const Declaration* function = view.find(name);
    if (function == nullptr) continue;
    words[kind] = view.declarations->reach(function->range);
    defined_for = defined_for | CoreKinds{static_cast<CoreKind>(kind)};
    if (!declared) declared = view.declared_kinds(*function);
    const std::size_t arguments = std::min(name.find('<'), name.size());
    entry = {view.name_of(*function) + name.substr(arguments), view.tokens->locate(function->name)};
    entry->is_global = function->is_global();
    for (const Declaration::Parameter& parameter : function->parameters) {
      entry->parameters.push_back(
          {parameter.name && !parameter.is_pack ? spelling_of((*view.tokens)[*parameter.name].text) : "",
           view.tokens->locate(parameter.name.value_or(parameter.range.begin))});
    }
  }
  if (!entry) return entry;
  entry->kinds = declared.value_or(kinds_with_work(words[0], words[1]));
  entry->defined_for = defined_for;
  entry->declares_kind = declared.has_value();
  entry->needs_both_kinds = has_work_for(CoreKind::Cube, words[0]) && has_work_for(CoreKind::Vector, words[1]);
  entry->expects_two_vector_cores = entry->is_global && is_mixed(defined_for) &&
                                    !entry->kinds.contains(CoreKind::Cube) &&
                                    expects_two_vector_cores(words[0], words[1]);
  entry->is_guarded = words[0] != words[1];
  for (const Words& own : words) {
    for (const std::string_view word : std::set(own.begin(), own.end())) entry->words.emplace(word);
  }
  return entry;
}

CoreKinds DeviceSource::kinds_of(std::string_view qualified_name, std::optional<CoreKinds> asked) const {
  const std::optional<EntryInfo> entry = describe(std::string(qualified_name));
  if (!entry) return {};
  if (asked && !entry->declares_kind) return *asked;
  if (const std::optional<std::string> note = entry->note_on_guess()) toolchain_.note(*note);
  return entry->kinds_to_launch(std::nullopt);
}

bool DeviceSource::is_guessed_mixed(std::string_view qualified_name) const {
  const std::optional<EntryInfo> entry = describe(std::string(qualified_name));
  return entry && !entry->declares_kind && entry->expects_two_vector_cores;
}

Effects DeviceSource::effects_of(const std::string& name, CoreKind kind) const {
  const View& view = views_[index_of(kind)];
  const Declaration* function = view.find(name);
  return function != nullptr ? cpp::effects_of(*function, *view.declarations, *view.tokens) : Effects();
}

std::vector<std::string> DeviceSource::launchable_names() const {
  std::vector<std::string> names;
  const auto add_those = [&](const auto& is_entry) {
    for (const View& view : views_) {
      for (const Declaration& function : view.declarations->all()) {
        if (!function.body || !is_entry(view, function)) continue;
        for (const std::string& arguments : instances_of(function, *view.declarations, *view.tokens)) {
          const std::string name = view.name_of(function) + arguments;
          if (std::ranges::count(names, name) == 0) names.push_back(name);
        }
      }
    }
  };
  add_those([](const View& /*view*/, const Declaration& function) { return function.is_global(); });
  const auto is_called = [&](const View& view, const Declaration& function) {
    return std::ranges::any_of(views_, [&](const View& any) {
      return any.declarations->is_used_on_device((*view.tokens)[function.name].text);
    });
  };
  for (const bool takes_helpers : {false, true}) {
    if (!names.empty()) break;
    add_those([&](const View& view, const Declaration& function) {
      const bool is_helper =
          function.is_template || function.specifiers.contains("static") || function.specifiers.contains("inline");
      return function.is_for_device() && !is_called(view, function) && (takes_helpers || !is_helper);
    });
  }
  return names;
}

std::vector<EntryInfo> DeviceSource::entries(const std::vector<std::string>& names) const {
  const std::vector<std::string> known = launchable_names();
  std::vector<EntryInfo> result;
  for (const std::string& name : names.empty() ? known : names) {
    std::optional<EntryInfo> entry = describe(name);
    if (!entry) {
      throw sim::Error(sim::FindingKind::InvalidInput, {toolchain_.source(), 1, 1},
                       fmt::format("there is no function {}; the file has {}", name,
                                   known.empty() ? "no kernel" : fmt::to_string(fmt::join(known, ", "))));
    }
    result.push_back(std::move(*entry));
  }
  return result;
}

std::array<std::string, 2> DeviceSource::build(CoreKinds kinds,
                                               const std::array<std::vector<std::string>, 2>& entries) {
  std::array<std::string, 2> built;
  std::vector<std::string> texts;
  toolchain_.with_clang_in_reserve([&](bool is_second_try) {
    if (is_second_try) preprocess();
    built = compile(kinds, entries, texts);
  });
  auto text = texts.begin();
  for (const CoreKind kind : kinds.members()) refuse_bad_calls(toolchain_, std::move(*text++), built[index_of(kind)]);
  return built;
}

std::array<std::string, 2> DeviceSource::compile(CoreKinds kinds,
                                                 const std::array<std::vector<std::string>, 2>& entries,
                                                 std::vector<std::string>& texts) {
  const bool keeps_globals = entries[0].empty() && entries[1].empty();
  texts.clear();
  bool has_host_program = false;
  for (const CoreKind kind : kinds.members()) {
    const View& view = views_[index_of(kind)];
    std::string text = toolchain_.complete(
        rewrite_for_device(*view.tokens, *view.declarations, keeps_globals, toolchain_.pto_isa().has_value()),
        *view.tokens, true);
    text +=
        "\n# 1 \"--entry\"\nextern \"C\" __attribute__((visibility(\"default\"))) const ptosim::abi::Entry "
        "ptosim_entries[] = {";
    for (const std::string& name : entries[index_of(kind)])
      text += fmt::format("ptosim::abi::describe<&::{0}>(&::{0}), ", name);
    texts.push_back(text + "{}};\n");
    // The globals of a main() or of GoogleTest belong to the host, and must not be set up once more.
    has_host_program =
        has_host_program || view.find("main") != nullptr || text.find("namespace testing") != std::string::npos;
  }
  std::vector<std::string> built = toolchain_.build_for_device(texts, !has_host_program);
  std::array<std::string, 2> result;
  auto next = built.begin();
  for (const CoreKind kind : kinds.members()) result[index_of(kind)] = std::move(*next++);
  return result;
}

}  // namespace ptosim::cpp
