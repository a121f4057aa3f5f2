// The interface between a kernel's control flow and the core or thread that runs it.
#pragma once

#include <string_view>

#include "sim/api/finding.hpp"

namespace ptosim::sim {

class PathTracer;

/// Whatever runs a kernel's loops and branches: a core, or a thread of a GPU.
class Runner {
 public:
  Runner() = default;
  virtual ~Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// Notes that the sites with this SourceOp::block run.
  virtual void enter(int block) = 0;
  /// Counts one trip of a loop, so that a loop without instructions meets the limit too. With `trips_to_come`, a loop
  /// that is certain to pass the limit is refused at once.
  virtual void count_trip(uint64_t trips_to_come, const OpInstance& origin) = 0;
  /// Lets the other cores or threads run. Call it in a loop that may be polling memory.
  virtual void yield() = 0;
  /// Returns a number that rises with each write of the memory that a loop can poll.
  virtual int64_t memory_version() const = 0;
  /// Blocks a polling loop until memory_version() differs from `version`. Returns false if the loop must be left
  /// without a change: in a dry run, or where the launch passes over the deadlock.
  virtual bool await_change(int64_t version, const OpInstance& origin) = 0;
  /// Stops the launch with the finding of a trap op, unless the launch passes over it.
  virtual void trap(Finding finding) { throw Error(std::move(finding)); }

  /// Null unless the launch's control path is traced. A front end tells it what the scalar code compares.
  PathTracer* tracer = nullptr;

 protected:
  static constexpr int64_t kStepsBetweenReports = 1024;

  /// Throws the Error for a launch that runs more than `limit` instructions or loop iterations.
  [[noreturn]] static void refuse_more(int64_t limit, std::string_view what, const OpInstance& origin);
};

}  // namespace ptosim::sim
