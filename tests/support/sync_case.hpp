// The table-driven test of synchronisation.
#pragma once

#include "tests/support/sketch.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {

using Strings = std::vector<std::string>;

/// A small kernel, as the steps of a sketch(), and the findings that it must give, by kind and step number.
struct SyncCase {
  std::string name;
  Strings steps;
  Strings findings;
  std::string arch = "a3";
  int blocks = 1;
  bool strict = false;

  traces::Report check(Start start = Start::Filled) const {
    return Workspace().check(sketch(steps, arch, start), {.launch = {.block_dim = blocks, .strict = strict}});
  }
};

/// The fixture that runs a table of SyncCases. Its one test is in tests/sim/sync/sync_test.cpp.
class Sync : public ::testing::TestWithParam<SyncCase> {};

}  // namespace ptosim::testing
