#include "frontends/driver/coverage.hpp"

#include <map>

namespace ptosim::driver {

std::string describe(Arguments& arguments, const Argument& argument) {
  if (!argument.is_buffer()) return argument.value_text();
  if (!argument.contents.empty()) return argument.contents;
  const sim::Buffer& buffer = arguments.buffer_of(argument);
  const std::string values =
      argument.distribution ? argument.distribution->in_words() : "in " + random_range(buffer.dtype(), argument.range);
  return fmt::format("{} random {} {}, seed {}{}", buffer.size_bytes() / size_of(buffer.dtype()),
                     name_of(buffer.dtype()), values, arguments.seed,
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

}  // namespace ptosim::driver
