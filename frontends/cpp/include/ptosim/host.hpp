// For a test that wants to look at what ptosim found in its launches.
#pragma once

#include <string>
#include <vector>

namespace ptosim::host {

/// A launch, or a call of the runtime that has a finding.
struct LaunchResult {
  std::string kernel;  // The name of the kernel, or of the call.
  bool failed = false;
  std::vector<std::string> finding_kinds;  // Such as "race", warnings included.
  std::string json;                        // One kernel of ptosim's JSON result.
};

/// The launches since the last call. A failed one that is taken no longer fails the program.
std::vector<LaunchResult> take_results();

/// Results are kept only in a program that includes this header, so that no other grows with its launches.
bool keep_results();
inline const bool kKeepsResults = keep_results();

}  // namespace ptosim::host
