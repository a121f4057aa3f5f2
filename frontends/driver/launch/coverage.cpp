#include "frontends/driver/launch/coverage.hpp"

#include <map>

#include "frontends/driver/cpp_program.hpp"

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

std::vector<traces::Unreached> list_unreached(const ir::Program& program, const std::vector<bool>& entered) {
  const auto ran = [&](std::size_t block) { return block < entered.size() && entered[block]; };
  // A callee's block has a number for each call, and counts as run if one of them did.
  std::set<sim::Location> reached;
  for (std::size_t i = 0; i < program.blocks.size(); ++i) {
    if (ran(i)) reached.insert(program.blocks[i].location);
  }
  std::vector<traces::Unreached> list;
  for (const ir::BlockInfo& block : program.blocks) {
    if (block.effects == 0 || !block.outer || !ran(*block.outer) || !reached.insert(block.location).second) continue;
    const bool is_loop = block.owner != nullptr && !block.owner->loop_variable.empty();
    const std::string what = block.owner == nullptr
                                 ? "this block"
                                 : fmt::format("{} of the {} at line {}", is_loop ? "the body" : "this part",
                                               block.owner->op, block.owner->location.line);
    list.push_back({block.location, fmt::format("{} never ran; it has {} sync or memory op{}", what, block.effects,
                                                block.effects == 1 ? "" : "s")});
  }
  return list;
}

std::vector<traces::Unreached> list_unreached(const ir::Program& program, const Kernel& kernel,
                                              const std::vector<bool>& entered) {
  return program.is_cpp ? list_unreached_cpp(program, kernel, entered) : list_unreached(program, entered);
}

void add_entered(std::vector<bool>& entered, const std::vector<bool>& others) {
  entered.resize(std::max(entered.size(), others.size()));
  for (std::size_t block = 0; block < others.size(); ++block) entered[block] = entered[block] || others[block];
}

}  // namespace ptosim::driver
