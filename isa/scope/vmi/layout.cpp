#include "isa/scope/vmi/layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "isa/scope/types.hpp"
#include "isa/support/fault.hpp"

namespace ptosim::isa::scope::vmi {
namespace {

constexpr int32_t kBlocksInRegister = 8;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string_view key_of(std::string_view field) { return trimmed(field.substr(0, field.find('='))); }

/// Returns the number of a field `key = number`.
int32_t number_of(std::string_view field, int32_t least) {
  const std::string_view digits = trimmed(field.substr(field.find('=') + 1));
  int32_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || number < least || number > kMaxLanes)
    throw invalid("the layout has '{}'; expected {} = {} to {}", trimmed(field), key_of(field), least, kMaxLanes);
  return number;
}

}  // namespace

LaneLayout LaneLayout::parse(std::string_view text) {
  const std::string_view head = text.substr(0, text.find(','));
  const std::optional<Kind> named = from_name<Kind>(key_of(head));
  if (!named || (named == Kind::Contiguous && head.find('=') != std::string_view::npos))
    throw invalid("'{}' is not a layout; expected {}", trimmed(head), fmt::join(kNames<Kind>, ", "));
  LaneLayout layout{*named, named == Kind::Contiguous ? 1 : number_of(head, 1)};
  if (named != Kind::Contiguous && named != Kind::GroupSlots && layout.factor != 2 && layout.factor != 4)
    throw invalid("the layout has '{}'; expected a factor of 2 or 4", trimmed(head));
  for (text.remove_prefix(head.size()); !text.empty();) {
    const std::string_view field = text.substr(1, text.find(',', 1) - 1);
    text.remove_prefix(field.size() + 1);
    if (key_of(field) == "lane_stride" && named != Kind::BlockDeinterleaved) {
      layout.lane_stride = number_of(field, 1);
    } else if (key_of(field) == "slots" && named == Kind::GroupSlots) {
      layout.slots = number_of(field, 0);
    } else {
      throw invalid("the layout {} has no field '{}'", name_of(*named), key_of(field));
    }
  }
  return layout;
}

std::string LaneLayout::to_string() const {
  std::string text(name_of(kind));
  if (kind != Kind::Contiguous) text += fmt::format(" = {}", factor);
  if (slots != 0) text += fmt::format(", slots = {}", slots);
  if (lane_stride != 1) text += fmt::format(", lane_stride = {}", lane_stride);
  return text;
}

std::vector<LaneLayout::Place> LaneLayout::places(int32_t lanes, int32_t part_lanes) const {
  std::vector<Place> result(lanes);
  if (slots != 0) {
    if ((std::min(slots, lanes) - 1) * lane_stride >= part_lanes)
      throw invalid("the slots of the layout {} do not fit a register", to_string());
    for (int32_t i = 0; i < lanes; ++i) result[i] = {i / slots, i % slots * lane_stride};
    return result;
  }
  // Runs of lanes are dealt to the channels in turn, and each channel fills registers of its own.
  const int32_t channels = kind == Kind::GroupSlots ? 1 : factor;
  const int32_t run = kind == Kind::BlockDeinterleaved ? part_lanes / kBlocksInRegister : 1;
  const int32_t stride = kind == Kind::GroupSlots ? 1 : lane_stride;
  for (int32_t channel = 0, parts = 0; channel < channels; ++channel) {
    const int32_t first = parts;
    for (int32_t i = 0, position = 0; i < lanes; ++i) {
      if (i / run % channels != channel) continue;
      result[i] = {first + position / part_lanes, position % part_lanes};
      parts = result[i].part + 1;
      position += stride;
    }
  }
  return result;
}

}  // namespace ptosim::isa::scope::vmi
