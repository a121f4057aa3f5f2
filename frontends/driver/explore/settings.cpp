#include "frontends/driver/explore/settings.hpp"

#include "frontends/support/literal.hpp"

namespace ptosim::driver {
namespace {

using Form = Setting::Form;

int64_t greatest_of(const IntegerRange& range) { return range.least + (int64_t{1} << range.bits) - 1; }

std::optional<Distribution> distribution_of(const Setting& setting) {
  const auto number = static_cast<double>(setting.number);
  if (setting.form == Form::Number) return Distribution{Distribution::Kind::Uniform, number, number};
  if (setting.form == Form::Ascending)
    return Distribution{.kind = Distribution::Kind::Ascending, .period = setting.number};
  return std::nullopt;
}

}  // namespace

Settings first_settings(const Arguments& arguments, sim::ArgumentMask ones) {
  Settings settings;
  for (const Argument& argument : arguments.list) {
    const bool is_one = !argument.parameter.type.is_integer() || (ones & sim::argument_bit(settings.size())) != 0;
    settings.push_back(argument.is_buffer() ? Setting{Form::Random} : Setting{Form::Number, is_one ? 1 : 0});
  }
  return settings;
}

Settings with(Settings settings, std::size_t position, Setting setting) {
  settings[position] = setting;
  return settings;
}

bool fits(const Setting& setting, const Arguments& arguments, std::size_t position) {
  const Argument& argument = arguments.list[position];
  if (!argument.is_buffer()) {
    if (!argument.parameter.type.is_integer() || setting.number == 1) return true;
    const int width = argument.parameter.type.bit_width();
    const bool is_signed = width > 1 && info_of(argument.parameter.type.dtype).is_signed;
    return wrap(setting.number, width) == setting.number && (is_signed || setting.number >= 0);
  }
  const isa::DType dtype = arguments.buffers[arguments.index_of(argument, 0)].dtype();
  const auto has = [&](int64_t value) {
    return isa::Scalar::from_integer(dtype, value).real() == static_cast<double>(value);
  };
  if (setting.form == Form::Random)
    return has(kRanges[setting.number].least) && has(greatest_of(kRanges[setting.number]));
  return setting.form == Form::Null || (has(setting.number) && (setting.form == Form::Number || setting.number > 0));
}

void apply_settings(const Settings& settings, Arguments& arguments) {
  for (std::size_t i = 0; i < settings.size(); ++i) {
    Argument& argument = arguments.list[i];
    const Setting& setting = settings[i];
    const ParameterType& type = argument.parameter.type;
    if (!argument.is_free()) continue;
    if (!argument.is_buffer()) {
      argument.value = type.is_integer() ? ArgumentValue(wrap(setting.number, type.bit_width()))
                                         : ArgumentValue(static_cast<double>(setting.number));
      continue;
    }
    argument.is_null = setting.form == Form::Null;
    const IntegerRange range = kRanges[setting.form == Form::Random ? setting.number : 0];
    const std::optional<Distribution> distribution = distribution_of(setting);
    if (range == argument.range && distribution == argument.distribution) continue;
    argument.range = range;
    argument.distribution = distribution;
    arguments.refill(i);
  }
}

std::string text_of(const Setting& setting) {
  switch (setting.form) {
    case Form::Random:
      return fmt::format("{}..{}", kRanges[setting.number].least, greatest_of(kRanges[setting.number]));
    case Form::Ascending: return fmt::format("ascending:{}", setting.number);
    case Form::Null: return std::string(kNullValue);
    case Form::Number: break;
  }
  return fmt::to_string(setting.number);
}

}  // namespace ptosim::driver
