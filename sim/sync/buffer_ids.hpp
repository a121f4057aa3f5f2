// A5's buffer ids, which kernels use with get_buf and rls_buf.
#pragma once

#include <map>

#include "sim/api/finding.hpp"
#include "sim/api/signal.hpp"

namespace ptosim::sim {

class ScalarUnit;

inline constexpr int kBufferIds = 32;

/// The buffer ids of one core. Getting one holds the pipe until every earlier release of that id by another pipe has
/// fired. The vendor leaves the behaviour undefined unless each get is followed by a release on the same pipe, before
/// the next get.
class BufferIds {
 public:
  BufferIds(ScalarUnit& scalar_unit, FindingLog& findings) : scalar_unit_(scalar_unit), findings_(findings) {}

  void get(isa::Pipe pipe, int id, bool waits, const OpInstance& origin);
  void release(isa::Pipe pipe, int id, const OpInstance& origin);
  void report_leaks() const;

 private:
  /// A get that has not yet been released.
  struct Holder {
    isa::Pipe pipe;
    OpInstance origin;
  };

  /// Reports a get or a release that has no partner. `holder` is the get that is not yet released, if there is one.
  void report_unpaired(int id, std::string_view fault, const OpInstance& origin, const Holder* holder);

  ScalarUnit& scalar_unit_;
  FindingLog& findings_;
  /// By id and by the pipe that gets it: the latest release from each pipe that it has not yet waited for.
  std::map<int, std::array<std::array<SignalPtr, isa::kPipeCount>, isa::kPipeCount>> pending_;
  std::map<int, Holder> held_;
};

}  // namespace ptosim::sim
