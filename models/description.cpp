#include "models/description.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "built_in_chips.hpp"

namespace ptosim::models {
namespace {

using nlohmann::json;
using Keys = std::vector<std::string>;

constexpr int kSchema = 1;
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kFamilies{
    {{"910B", "910B2"}, {"910C", "910_9382"}, {"950", "950PR_9589"}}};

Keys keys_of(std::string_view dotted) {
  Keys keys;
  boost::split(keys, dotted, [](char letter) { return letter == '.'; });
  return keys;
}

BadDescription wrong(const Keys& keys, const json& found, std::string_view expected) {
  constexpr std::size_t kMaxQuoted = 60;
  return {keys, fmt::format("\"{}\" is {}; expected {}", fmt::join(keys, "."),
                            found.dump(-1, ' ', true).substr(0, kMaxQuoted), expected)};
}

std::string text_at(const json& root, const std::string& key, bool is_required) {
  if (!root.contains(key) && is_required) throw BadDescription({}, fmt::format("the key \"{}\" is missing", key));
  if (!root.contains(key)) return "";
  if (!root[key].is_string() || (is_required && root[key].get<std::string>().empty()))
    throw wrong({key}, root[key], "some text");
  return root[key];
}

/// Reads the numbers from a description's JSON, and checks their keys and ranges.
class EntryReader {
 public:
  explicit EntryReader(Description& description)
      : description_(description), chip_{.arch = description.arch}, numbers_(numbers_of(chip_)) {}

  void read_section(const json& section, const Keys& keys) {
    static const Keys header{"schema", "name", "about", "base", "arch"};
    for (const auto& member : section.items()) {
      if (member.key() == "note" || (keys.empty() && std::ranges::count(header, member.key()) > 0)) continue;
      Keys inner = keys;
      inner.push_back(member.key());
      read_member(member.value(), inner);
    }
  }

  void require_all() const {
    for (const Number& number : numbers_) {
      if (number.is_required && !description_.entries.contains(number.key)) {
        throw BadDescription(keys_of(number.key),
                             fmt::format("\"{}\" is missing; give it, or name a chip as \"base\"", number.key));
      }
    }
  }

 private:
  void read_member(const json& value, const Keys& keys) {
    const std::string key = fmt::to_string(fmt::join(keys, "."));
    if (const auto number = std::ranges::find(numbers_, key, &Number::key); number != numbers_.end()) {
      description_.entries[key] = read_entry(value.is_array() ? value : json::array({value, "assumed"}), *number, keys);
      return;
    }
    if (members_of(key + ".").empty()) {
      throw BadDescription(keys,
                           fmt::format("the key \"{}\" is unknown; expected one of {}", keys.back(),
                                       fmt::join(members_of(key.substr(0, key.size() - keys.back().size())), ", ")));
    }
    if (!value.is_object()) throw wrong(keys, value, "a JSON object");
    read_section(value, keys);
  }

  Keys members_of(const std::string& prefix) const {
    Keys members;
    for (const Number& number : numbers_) {
      if (!number.key.starts_with(prefix)) continue;
      const std::string member = number.key.substr(prefix.size(), number.key.find('.', prefix.size()) - prefix.size());
      if (members.empty() || members.back() != member) members.push_back(member);
    }
    return members;
  }

  Description::Entry read_entry(const json& list, const Number& number, const Keys& keys) const {
    if (list.size() < 2 || list.size() > 4 || !list[1].is_string() || (list.size() > 2 && !list[2].is_string()))
      throw wrong(keys, list, "a number, or [number, basis, remark]");
    const std::optional<Basis> basis = isa::from_name<Basis>(list[1].get<std::string>());
    if (!basis) throw wrong(keys, list, fmt::format("a basis among {}", fmt::join(isa::kNames<Basis>, ", ")));
    const auto checked = [&](const json& given) {
      const double value = given.is_number() ? given.get<double>() : -1;
      if (value < number.least || value > number.most || (number.is_whole && value != std::floor(value))) {
        throw wrong(
            keys, given,
            fmt::format("a {}number from {} to {}", number.is_whole ? "whole " : "", number.least, number.most));
      }
      if (number.value == &chip_.memory.line_bytes && !std::has_single_bit(static_cast<uint64_t>(value)))
        throw wrong(keys, given, "a power of two");
      return value;
    };
    return {checked(list[0]), *basis, list.size() > 2 ? list[2].get<std::string>() : "",
            list.size() > 3 ? std::optional(checked(list[3])) : std::nullopt, description_.name};
  }

  Description& description_;
  Chip chip_;
  std::vector<Number> numbers_;
};

std::string text_of(const Description::Entry& entry) {
  std::string text = fmt::format("[{}, \"{}\"", entry.value, isa::name_of(entry.basis));
  if (!entry.remark.empty() || entry.prior) text += fmt::format(", {}", json(entry.remark).dump());
  if (entry.prior) text += fmt::format(", {}", *entry.prior);
  return text + "]";
}

}  // namespace

Chip Description::chip() const {
  Chip result{name, arch};
  // A description need not price vector scopes or SIMT threads, and then takes the default chip's numbers for them.
  if (arch == isa::Arch::A5 && base.empty()) {
    static const Description standard = built_in("950").value();
    for (const Number& number : numbers_of(result)) {
      const auto entry = standard.entries.find(number.key);
      const bool has_default = number.key.starts_with("scope.") || number.key.starts_with("simt.");
      if (has_default && entry != standard.entries.end()) *number.value = entry->second.value;
    }
  }
  for (const Number& number : numbers_of(result)) {
    if (const auto entry = entries.find(number.key); entry != entries.end()) *number.value = entry->second.value;
  }
  return result;
}

// The JSON is written by hand, because nlohmann::json would put each item of an entry on a line of its own.
std::string Description::text(bool stands_alone) const {
  const bool has_base = !stands_alone && !base.empty();
  std::string text =
      fmt::format("{{\n  \"schema\": {},\n  \"name\": {},\n  \"{}\": \"{}\",\n  \"about\": {}", kSchema,
                  json(name).dump(), has_base ? "base" : "arch", has_base ? base : name_of(arch), json(about).dump());
  Keys open;
  const auto close_until = [&](std::size_t depth) {
    for (; open.size() > depth; open.pop_back()) text += fmt::format("\n{:{}}}}", "", 2 * open.size());
  };
  Chip blank{.arch = arch};
  for (const Number& number : numbers_of(blank)) {
    const auto entry = entries.find(number.key);
    if (entry == entries.end() || (has_base && entry->second.owner != name)) continue;
    const Keys keys = keys_of(number.key);
    close_until(std::ranges::mismatch(open, keys).in1 - open.begin());
    for (text += ','; open.size() + 1 < keys.size(); open.push_back(keys[open.size()]))
      text += fmt::format("\n{:{}}\"{}\": {{", "", 2 * open.size() + 2, keys[open.size()]);
    text += fmt::format("\n{:{}}\"{}\": {}", "", 2 * keys.size(), keys.back(), text_of(entry->second));
  }
  close_until(0);
  return text + "\n}\n";
}

Description parse_description(std::string_view text) {
  const json root = json::parse(text, nullptr, true, true);
  if (!root.is_object()) throw BadDescription({}, fmt::format("expected a JSON object, found {}", root.type_name()));
  if (!root.contains("schema")) throw BadDescription({}, "the key \"schema\" is missing");
  if (root["schema"] != kSchema) throw wrong({"schema"}, root["schema"], "1, the only one that this release reads");

  Description description;
  if (root.contains("base")) {
    const std::optional<Description> base = built_in(text_at(root, "base", true));
    if (!base) throw wrong({"base"}, root["base"], fmt::format("one of {}", fmt::join(built_in_names(), ", ")));
    description = *base;
    description.base = base->name;
  }
  if (root.contains("arch") || description.base.empty()) {
    const std::optional<isa::Arch> arch = isa::parse_arch(text_at(root, "arch", true));
    if (!arch) throw wrong({"arch"}, root["arch"], "a3 or a5");
    if (!description.base.empty() && arch != description.arch)
      throw wrong({"arch"}, root["arch"], fmt::format("{}, as its base is", name_of(description.arch)));
    description.arch = *arch;
  }
  description.name = text_at(root, "name", true);
  description.about = text_at(root, "about", false);
  EntryReader reader(description);
  reader.read_section(root, {});
  reader.require_all();
  return description;
}

std::vector<std::string_view> built_in_names() {
  std::vector<std::string_view> names;
  names.reserve(kBuiltInChips.size());
  for (const BuiltInChip& chip : kBuiltInChips) names.push_back(chip.name);
  return names;
}

std::optional<Description> built_in(std::string_view name) {
  constexpr std::string_view kBrand = "Ascend";
  if (boost::istarts_with(name, kBrand)) name.remove_prefix(kBrand.size());
  for (const auto& [family, member] : kFamilies) name = boost::iequals(name, family) ? member : name;
  for (const BuiltInChip& chip : kBuiltInChips) {
    if (boost::iequals(name, chip.name)) return parse_description(chip.text);
  }
  return std::nullopt;
}

const Chip& default_chip(isa::Arch arch) {
  if (arch == isa::Arch::A3) {
    static const Chip a3 = built_in("910C").value().chip();
    return a3;
  }
  static const Chip a5 = built_in("950").value().chip();
  return a5;
}

}  // namespace ptosim::models
