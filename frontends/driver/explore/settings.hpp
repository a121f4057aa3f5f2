// The values that a search gives to the arguments that nobody gave.
#pragma once

#include "frontends/driver/launch/arguments.hpp"

namespace ptosim::driver {

/// The value of a scalar, or the contents of a buffer.
struct Setting {
  enum class Form : uint8_t {
    Number,     // The scalar, or every element of the buffer.
    Random,     // Random integers. The number is a position in kRanges.
    Ascending,  // 0 and then each multiple of the number, as in a table of offsets.
    Null,       // A null pointer.
  };

  Form form = Form::Number;
  int64_t number = 0;

  auto operator<=>(const Setting&) const = default;
};

/// A setting for each argument. The settings of arguments that the user gave have no effect.
using Settings = std::vector<Setting>;

/// The ranges for buffers of random integers, in order of preference. The last two are for tables in which -1 means
/// "none".
inline constexpr auto kRanges = std::to_array<IntegerRange>(
    {{}, {0, 5}, {0, 8}, {0, 2}, {1, 2}, {0, 1}, {256, 8}, {1, 0}, {0, 0}, {-14, 4}, {-1, 0}});

/// Returns the settings to start from. Buffers are random, floats are 1, and integers are 1 if they are among `ones`
/// and otherwise 0.
Settings first_settings(const Arguments& arguments, sim::ArgumentMask ones);
Settings with(Settings settings, std::size_t position, Setting setting);
/// Whether the argument's type can represent the values of the setting.
bool fits(const Setting& setting, const Arguments& arguments, std::size_t position);
void apply_settings(const Settings& settings, Arguments& arguments);
/// Returns the setting as --arg takes it.
std::string text_of(const Setting& setting);

}  // namespace ptosim::driver
