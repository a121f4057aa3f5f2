// For a test that wants to look at what ptosim found in its launches.
#pragma once

#include <string>
#include <vector>

namespace ptosim::host {

struct LaunchResult {
  std::string kernel;
  bool failed = false;
  std::vector<std::string> finding_kinds;  // Such as "race", warnings included.
  std::string json;                        // One kernel of ptosim's JSON result.
};

/// The launches since the last call. A failed one that is taken no longer fails the program.
std::vector<LaunchResult> take_results();

}  // namespace ptosim::host
