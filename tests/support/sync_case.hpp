// A small kernel and the findings that it must give, by kind and step number.
#pragma once

#include "tests/support/sketch.hpp"
#include "tests/support/workspace.hpp"

namespace ptosim::testing {

using Strings = std::vector<std::string>;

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

/// Its one test is in sync_test.cpp.
class Sync : public ::testing::TestWithParam<SyncCase> {};

}  // namespace ptosim::testing
