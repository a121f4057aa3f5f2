#pragma once

#include <map>

#include "sim/finding.hpp"
#include "sim/signal.hpp"

namespace ptosim::sim {

class Issuer;

inline constexpr int kBufferIds = 32;

/// A5's buffer ids: getting one holds the pipe until every earlier release of that id has fired.
class BufferIds {
 public:
  /// What unpaired gets do is not known, so only a strict check passes a log for them.
  BufferIds(Issuer& issuer, FindingLog* unpaired) : issuer_(issuer), unpaired_(unpaired) {}

  void get(isa::Pipe pipe, int id, bool waits, const Origin& origin);
  void release(isa::Pipe pipe, int id, const Origin& origin);
  void report_leaks() const;

 private:
  Issuer& issuer_;
  FindingLog* unpaired_;
  /// By id and by the pipe that gets it: the latest release from each pipe that it has not yet waited for.
  std::map<int, std::array<std::array<SignalPtr, isa::kPipeCount>, isa::kPipeCount>> pending_;
  std::map<int, Origin> held_;
};

}  // namespace ptosim::sim
