// Typed and checked access to the members of a JSON object.
#pragma once

#include <fmt/ranges.h>

#include <cmath>

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/located_json.hpp"

namespace ptosim::driver {

/// A view of one object in a LocatedJson. Its accessors throw a located sim::Error for a missing or wrong member.
class JsonFields {
 public:
  JsonFields(const LocatedJson& document, LocatedJson::Pointer pointer)
      : document_(document), pointer_(std::move(pointer)), object_(document.root().at(pointer_)) {
    if (!object_.is_object()) throw bad_input(location(), "expected a JSON object, found {}", object_.type_name());
  }

  /// Refuses any other key but "note", since a misspelt key would otherwise be ignored silently.
  void allow_only(std::initializer_list<std::string_view> keys) const {
    for (const auto& member : object_.items()) {
      if (member.key() == "note" || std::ranges::find(keys, member.key()) != keys.end()) continue;
      throw bad_input(locate(member.key()), "the key \"{}\" is unknown; expected one of {}", member.key(),
                      fmt::join(keys, ", "));
    }
  }

  void require_schema(int known) const {
    if (at("schema") != known) throw wrong("schema", fmt::format("{}, the only one that this release reads", known));
  }

  bool has(const std::string& key) const { return object_.contains(key); }
  sim::Location location() const { return document_.locate(pointer_); }
  sim::Location locate(const std::string& key) const { return document_.locate(pointer_ / key); }

  sim::Error wrong(const std::string& key, std::string_view expected) const {
    constexpr std::size_t kMaxQuoted = 60;
    return bad_input(locate(key), "\"{}\" is {}; expected {}", key, at(key).dump(-1, ' ', true).substr(0, kMaxQuoted),
                     expected);
  }

  const nlohmann::json& at(const std::string& key) const {
    if (!has(key)) throw bad_input(location(), "the key \"{}\" is missing", key);
    return object_.at(key);
  }

  std::string prose(const std::string& key) const {
    if (!at(key).is_string()) throw wrong(key, "a string");
    return at(key);
  }

  /// Returns a string that is fit for a name or a path. Unlike prose(), it refuses a NUL, at which those would end.
  std::string text(const std::string& key) const {
    std::string value = prose(key);
    if (value.find('\0') != std::string::npos) throw wrong(key, "a string");
    return value;
  }

  int64_t integer(const std::string& key, int64_t least, int64_t most) const {
    const double value = at(key).is_number() ? at(key).get<double>() : std::nan("");
    if (value != std::floor(value) || value < static_cast<double>(least) || value > static_cast<double>(most)) {
      throw wrong(key, fmt::format("a whole number from {} to {}", least, most));
    }
    return static_cast<int64_t>(value);
  }

  /// Returns a number that is not negative, or zero if the key is missing.
  double amount(const std::string& key) const {
    if (has(key) && (!at(key).is_number() || at(key).get<double>() < 0)) throw wrong(key, "a number, zero or more");
    return object_.value(key, 0.0);
  }

  /// Returns a number as text. JSON has no infinity or NaN, so a string may stand in for a number.
  std::optional<std::string> number(const std::string& key) const {
    if (!has(key)) return std::nullopt;
    if (!at(key).is_number() && !at(key).is_string()) throw wrong(key, "a number");
    return at(key).is_string() ? text(key) : at(key).dump();
  }

  template <typename Parse>
  auto choice(const std::string& key, Parse parse, std::string_view expected) const -> decltype(parse("")) {
    if (!has(key)) return std::nullopt;
    const auto value = parse(text(key));
    if (!value) throw wrong(key, expected);
    return value;
  }

  /// Returns a list of names. A single string stands for a list of one.
  std::vector<std::string> texts(const std::string& key) const {
    if (!has(key)) return {};
    const nlohmann::json list = at(key).is_array() ? at(key) : nlohmann::json::array({at(key)});
    const auto is_name = [](const nlohmann::json& name) {
      return name.is_string() && !name.get<std::string>().empty();
    };
    if (!std::all_of(list.begin(), list.end(), is_name)) throw wrong(key, "a name or a list of names");
    return list;
  }

  JsonFields object(const std::string& key) const {
    at(key);
    return {document_, pointer_ / key};
  }

  std::vector<JsonFields> objects(const std::string& key) const {
    std::vector<JsonFields> result;
    if (!has(key)) return result;
    if (!at(key).is_array()) throw wrong(key, "a list");
    for (std::size_t i = 0; i < at(key).size(); ++i) result.emplace_back(document_, pointer_ / key / i);
    return result;
  }

 private:
  const LocatedJson& document_;
  LocatedJson::Pointer pointer_;
  const nlohmann::json& object_;
};

}  // namespace ptosim::driver
