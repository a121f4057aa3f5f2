// Makes small changes to the flags, barriers and buffer ids of a kernel that has one op on each line.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/api/recording.hpp"

namespace ptosim::mutation {

/// One change to a kernel, as the lines that it replaces.
struct Mutant {
  std::string kind;
  std::map<int, std::string> lines;  // The new text of each changed line, by its number.

  std::string applied_to(const std::vector<std::string>& original) const;
};

/// Returns the mutants of a kernel. The recording of a run tells which sets and waits are a pair.
std::vector<Mutant> mutants_of(const std::vector<std::string>& lines, const sim::Recording& recording);

}  // namespace ptosim::mutation
