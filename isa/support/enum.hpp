// Names for the values of enums, and sets of such values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace ptosim::isa {

/// The names of an enum's values. Specialise this with an array of them, in the enumerators' order.
template <typename Enum>
inline constexpr auto kNames = nullptr;

template <typename Enum>
constexpr std::size_t index_of(Enum value) {
  return static_cast<std::size_t>(value);
}

template <typename Enum>
constexpr std::string_view name_of(Enum value) {
  return kNames<Enum>[index_of(value)];
}

template <typename Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t i = 0; i < kNames<Enum>.size(); ++i) {
    if (name == kNames<Enum>[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// A set of the values of an enum with at most 32 enumerators, stored as a bit mask.
template <typename Enum>
class EnumSet {
 public:
  constexpr EnumSet() = default;
  constexpr EnumSet(std::initializer_list<Enum> members) {
    for (const Enum member : members) bits_ |= 1U << index_of(member);
  }

  static constexpr EnumSet all() {
    EnumSet result;
    result.bits_ = ~0U;
    return result;
  }

  constexpr bool contains(Enum member) const { return ((bits_ >> index_of(member)) & 1U) != 0; }
  constexpr bool intersects(EnumSet other) const { return (bits_ & other.bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr EnumSet operator|(EnumSet other) const {
    other.bits_ |= bits_;
    return other;
  }

  std::vector<Enum> members() const {
    std::vector<Enum> result;
    for (std::size_t i = 0; i < kNames<Enum>.size(); ++i) {
      if (contains(static_cast<Enum>(i))) result.push_back(static_cast<Enum>(i));
    }
    return result;
  }

  std::vector<std::string_view> names() const {
    std::vector<std::string_view> result;
    for (const Enum member : members()) result.push_back(name_of(member));
    return result;
  }

 private:
  uint32_t bits_ = 0;
};

}  // namespace ptosim::isa
