#include "frontends/cpp/run/sites.hpp"

#include <fmt/format.h>
#include <algorithm>

#include <bit>
#include <filesystem>
#include <fstream>
#include <utility>

#include "isa/support/hash.hpp"
#include "sim/support/text.hpp"

namespace ptosim::cpp {
namespace {

/// Returns the text of each argument of the call whose name ends at `at`.
std::vector<std::string> arguments_after(std::string_view text, std::size_t at) {
  std::vector<std::string> arguments;
  int angles = 0;
  int depth = 0;
  for (const char c : text.substr(at)) {
    if (depth == 0) angles += c == '<' ? 1 : c == '>' ? -1 : 0;
    if (angles > 0) continue;
    if (arguments.empty() && std::string_view("[]{};)").find(c) != std::string::npos) break;  // It is no call.
    depth -= c == ')' || c == ']' || c == '}' ? 1 : 0;
    if (depth <= 0 && !arguments.empty()) break;
    if (depth == 0 ? c == '(' : depth == 1 && c == ',') {
      arguments.emplace_back();
    } else if (depth > 0 && std::isspace(static_cast<unsigned char>(c)) == 0) {
      arguments.back() += c;
    }
    depth += c == '(' || c == '[' || c == '{' ? 1 : 0;
  }
  return arguments;
}

/// Returns the text of the object whose member's name starts at `at`.
std::string object_before(std::string_view text, std::size_t at) {
  text = text.substr(0, text.substr(0, at).find_last_not_of(".-> \t") + 1);
  const std::string_view object = text.substr(text.find_last_of(" \t(){};,=+-*/<>!&|?") + 1);
  const bool is_whole = !object.empty() && std::ranges::count(object, '[') == std::ranges::count(object, ']');
  return std::string(is_whole ? object : "the tile");
}

}  // namespace

CallSite& CallSites::at(const Image& image, const Chain& chain, const char* name, const sim::Location& fallback) {
  uint64_t hash = 0;
  for (const uintptr_t address : chain) hash = std::rotl(hash, 11) + address;
  Sites::value_type*& recent = recent_[isa::slot_of_hash(hash, kRecentBits)];
  if (recent != nullptr && std::ranges::equal(recent->first, chain, std::equal_to<>())) return recent->second;
  const auto [entry, is_new] = sites_.try_emplace(chain);
  recent = &*entry;
  if (is_new) describe(entry->second, image, chain, name, fallback);
  return entry->second;
}

void CallSites::describe(CallSite& call_site, const Image& image, const Chain& chain, const char* name,
                         const sim::Location& fallback) {
  // With no loop or branch known, each site is a block of its own, and any argument may decide it.
  const int number = static_cast<int>(sites_.size());
  call_site.site = {.location = fallback,
                    .op = name,
                    .arguments = ~sim::ArgumentMask{0},
                    .block = number,
                    .number = number,
                    .last_inside = number,
                    .is_in_cpp = true};
  bool is_located = false;
  for (const uintptr_t address : std::span(chain).subspan(1)) {
    if (!is_located && !call_site.site.in_library) {
      if (std::optional<sim::Location> inner = image.locate_in_pto_isa(address))
        call_site.site.in_library = {name, std::move(*inner)};
    }
    const std::optional<sim::Location> location = image.locate(address);
    if (!location) continue;
    call_site.calls.push_back({location->file, location->line});
    if (!std::exchange(is_located, true)) {
      call_site.site.location = *location;
    } else if (location->file == call_site.site.location.file) {
      call_site.site.callers += fmt::format(", called from line {}", location->line);
    } else {
      call_site.site.callers += fmt::format(", called from {}:{}", location->file, location->line);
    }
  }
  if (const abi::TileOp* tile_op = image.link().tile_op; tile_op != nullptr && call_site.site.in_library)
    call_site.site.op = tile_op->name;
  if (is_located) read_source(call_site);
}

LinesByOp CallSites::lines_of(const std::vector<bool>& entered) const {
  LinesByOp lines;
  for (const auto& [key, call_site] : sites_) {
    if (call_site.site.block >= std::ssize(entered) || !entered[call_site.site.block] || call_site.calls.empty())
      continue;
    // The text of a function does not tell who makes its stores.
    const std::string op = call_site.site.op == "thread store" ? "scalar store" : call_site.site.op;
    lines[op.substr(op.rfind(':') + 1)].insert(call_site.calls.front());
    if (call_site.site.in_library) lines[std::string(kInPtoIsa)].insert(call_site.calls.front());
    lines[""].insert(call_site.calls.begin() + 1, call_site.calls.end());
  }
  return lines;
}

void CallSites::add_source(const std::string& name, std::istream&& text) {
  std::vector<std::string>& lines = lines_[name];
  for (std::string line; std::getline(text, line);)
    lines.emplace_back(lines.empty() ? sim::without_byte_order_mark(line) : line);
}

/// Reads the site's column and the spelling of its arguments from the source. Compilers differ in the column that they
/// give a call, so ptosim takes that of the intrinsic's name, or else of the line's first word.
void CallSites::read_source(CallSite& call_site) {
  sim::Location& at = call_site.site.location;
  if (std::error_code error; lines_.try_emplace(at.file).second && std::filesystem::is_regular_file(at.file, error))
    add_source(at.file, std::ifstream(at.file));
  const std::vector<std::string>& lines = lines_[at.file];
  at.column = std::max(at.column, 1);
  if (at.line < 1 || at.line > std::ssize(lines)) return;
  constexpr int kMaxLinesOfCall = 8;
  std::string text = lines[at.line - 1];
  const std::string& op = call_site.site.op;
  const std::string name = op.substr(op.rfind(':') + 1);
  const std::size_t first = text.find(name);
  const bool is_sole_call = first != std::string::npos && first == text.rfind(name) && !op.starts_with("scalar") &&
                            !op.starts_with("thread ") && op != "loop";
  at.column = static_cast<int>(is_sole_call ? first : std::min(text.find_first_not_of(" \t"), text.size())) + 1;
  if (!is_sole_call) return;
  for (int next = at.line; next < std::min<int64_t>(at.line + kMaxLinesOfCall, std::ssize(lines)); ++next)
    text += lines[next];
  call_site.arguments = arguments_after(text, first + name.size());
  if (name == "GetValue" || name == "SetValue")
    call_site.arguments.insert(call_site.arguments.begin(), object_before(text, first));
}

}  // namespace ptosim::cpp
