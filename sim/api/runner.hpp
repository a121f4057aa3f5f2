#pragma once

#include <string_view>

#include "sim/api/finding.hpp"

namespace ptosim::sim {

class PathTracer;

/// What loops and branches need of whatever runs them: a core, or a thread of a GPU.
class Runner {
 public:
  Runner() = default;
  virtual ~Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// Notes that the sites with this SourceOp::block run.
  virtual void enter(int block) = 0;
  /// Call it on each trip of a loop, so that one without instructions meets the limit too. Knowing how many are still
  /// to come lets a loop that must pass the limit be refused at once.
  virtual void count_trip(uint64_t trips_to_come, const OpInstance& origin) = 0;
  /// Lets the others run. Call it in a loop that may be polling memory.
  virtual void yield() = 0;
  /// Rises with each write of the memory that such a loop can poll.
  virtual int64_t memory_version() const = 0;
  /// For a loop that can end only if that changes after this version. Returns false if the loop must be left without
  /// a change: in a dry run, or where the launch passes over the deadlock.
  virtual bool await_change(int64_t version, const OpInstance& origin) = 0;
  /// Stops the launch with the finding of a trap op, unless the launch passes over it.
  virtual void trap(Finding finding) { throw Error(std::move(finding)); }

  /// Null unless the launch's control path is traced. A front end tells it what the scalar code compares.
  PathTracer* tracer = nullptr;

 protected:
  static constexpr int64_t kStepsBetweenReports = 1024;

  [[noreturn]] static void refuse_more(int64_t limit, std::string_view what, const OpInstance& origin);
};

}  // namespace ptosim::sim
