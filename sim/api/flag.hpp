// The name of a flag between two pipes, and how the source languages spell flags and barriers.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "isa/types/arch.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

inline constexpr int kEventIds = 8;

struct Flag {
  isa::Pipe from = isa::Pipe::S;
  isa::Pipe to = isa::Pipe::S;
  int64_t id = 0;

  /// As the IR writes it.
  std::string to_string() const;
  auto operator<=>(const Flag&) const = default;
};

/// As the language of that site writes them.
std::string spell_flag(const SourceOp& site, std::string_view op, const Flag& flag);

std::string spell_barrier(const SourceOp& site, std::string_view pipe);

/// Every flag that a launch used, so that a suggested fix can take another.
class FlagsInUse {
 public:
  void add(Flag flag) { used_.insert(flag); }
  void add(const FlagsInUse& others) { used_.insert(others.used_.begin(), others.used_.end()); }
  std::vector<int> free_ids(isa::Pipe from, isa::Pipe to) const;

 private:
  std::set<Flag> used_;
};

}  // namespace ptosim::sim
