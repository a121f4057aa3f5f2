#include "sim/api/flag.hpp"

#include <fmt/format.h>

namespace ptosim::sim {

std::string Flag::to_string() const {
  return fmt::format("[<PIPE_{}>, <PIPE_{}>, <EVENT_ID{}>]", name_of(from), name_of(to), id);
}

std::string spell_flag(const SourceOp& site, std::string_view op, const Flag& flag) {
  if (!site.is_in_cpp) return fmt::format("pto.{}{}", op, flag.to_string());
  return fmt::format("{}(PIPE_{}, PIPE_{}, EVENT_ID{})", op, name_of(flag.from), name_of(flag.to), flag.id);
}

std::string spell_barrier(const SourceOp& site, std::string_view pipe) {
  return site.is_in_cpp ? fmt::format("pipe_barrier(PIPE_{})", pipe) : fmt::format("pto.barrier <PIPE_{}>", pipe);
}

std::string spell_mem_bar(const SourceOp& site, isa::scope::MemBar kind) {
  const std::string_view name = isa::name_of(kind);
  return site.is_in_cpp ? fmt::format("mem_bar({})", name) : fmt::format("pto.mem_bar \"{}\"", name);
}

std::vector<int> FlagsInUse::free_ids(isa::Pipe from, isa::Pipe to) const {
  std::vector<int> ids;
  for (int id = 0; id < kEventIds; ++id) {
    if (!used_.contains({from, to, id})) ids.push_back(id);
  }
  return ids;
}

}  // namespace ptosim::sim
