// The name of a flag between two pipes, and how the source languages spell flags and barriers.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "isa/scope/mem_bar.hpp"
#include "isa/types/arch.hpp"
#include "sim/api/source_op.hpp"

namespace ptosim::sim {

inline constexpr int kEventIds = 8;

/// The identity of a flag: its source pipe, its target pipe and its event id.
struct Flag {
  isa::Pipe from = isa::Pipe::S;
  isa::Pipe to = isa::Pipe::S;
  int64_t id = 0;

  /// Returns the flag as the IR writes it.
  std::string to_string() const;
  auto operator<=>(const Flag&) const = default;
};

/// Returns the source text of `op`, such as "set_flag", on a flag. The text is IR or C++, whichever `site` is in.
std::string spell_flag(const SourceOp& site, std::string_view op, const Flag& flag);

/// Returns the source text of a barrier on a pipe, in the language of `site`.
std::string spell_barrier(const SourceOp& site, std::string_view pipe);
std::string spell_mem_bar(const SourceOp& site, isa::scope::MemBar kind);

/// The set of flags that a launch used, so that a suggested fix can take a free event id.
class FlagsInUse {
 public:
  void add(Flag flag) { used_.insert(flag); }
  void add(const FlagsInUse& others) { used_.insert(others.used_.begin(), others.used_.end()); }
  std::vector<int> free_ids(isa::Pipe from, isa::Pipe to) const;

 private:
  std::set<Flag> used_;
};

}  // namespace ptosim::sim
