#include "frontends/driver/launch/coverage.hpp"

#include <map>

namespace ptosim::driver {

std::string describe(Arguments& arguments, const Argument& argument) {
  if (!argument.is_buffer()) return argument.value_text();
  if (!argument.contents.empty()) return argument.contents;
  const sim::Buffer& buffer = arguments.buffer_of(argument);
  const int64_t count = buffer.size_bytes() / size_of(buffer.dtype());
  if (const std::optional<std::string> fixed =
          argument.distribution ? argument.distribution->fixed_values() : std::nullopt)
    return fmt::format("{} {}: {}", count, name_of(buffer.dtype()), *fixed);
  const std::string values =
      argument.distribution ? argument.distribution->in_words() : "in " + random_range(buffer.dtype(), argument.range);
  return fmt::format("{} random {} {}, seed {}{}", count, name_of(buffer.dtype()), values, arguments.seed,
                     argument.reason.empty() ? "" : ", " + argument.reason);
}

std::vector<traces::Assumption> list_arguments(Arguments& arguments, bool assumed, bool computed) {
  std::vector<traces::Assumption> list;
  for (const Argument& argument : arguments.list) {
    const bool is_idle = assumed && argument.is_buffer() && !computed && !arguments.buffer_of(argument).was_used();
    if (argument.assumed == assumed && !is_idle) list.push_back({argument.name, describe(arguments, argument)});
  }
  return list;
}

void add_entered(std::vector<bool>& entered, const std::vector<bool>& others) {
  entered.resize(std::max(entered.size(), others.size()));
  for (std::size_t block = 0; block < others.size(); ++block) entered[block] = entered[block] || others[block];
}

}  // namespace ptosim::driver
