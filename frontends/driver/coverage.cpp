#include "frontends/driver/coverage.hpp"

#include <map>

namespace ptosim::driver {
namespace {

std::string describe(Arguments& arguments, const Argument& argument) {
  if (!argument.contents.empty()) return argument.contents;
  if (argument.core_value) return std::string(isa::name_of(*argument.core_value));
  if (argument.is_buffer()) {
    const sim::Buffer& buffer = arguments.buffer_of(argument);
    return fmt::format("{} random {} in {}, seed {}", buffer.size_bytes() / size_of(buffer.dtype()),
                       name_of(buffer.dtype()), random_range(buffer.dtype(), argument.range), arguments.seed);
  }
  const auto* integer = std::get_if<int64_t>(&argument.value);
  if (integer == nullptr) return fmt::to_string(std::get<double>(argument.value));
  return fmt::to_string(argument.parameter.type.bit_width() == 1 ? -*integer : *integer);
}

}  // namespace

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
