// Progress reports from the work on a thread. One request may take many launches and replays, and each reports from
// zero.
#pragma once

#include <cstdint>
#include <functional>

namespace ptosim::sim {

/// How far one launch, or one replay by the timing model, has come.
struct Progress {
  enum class Stage : uint8_t { Running, Timing };

  Stage stage = Stage::Running;
  double fraction = 0;  // While running, an estimate from the blocks and their outermost loops.
  int64_t instructions = 0;
};

/// A scoped subscription to the progress of the current thread. While it lives, `see` is called many times a second,
/// and may stop the work by throwing.
class ProgressWatcher {
 public:
  explicit ProgressWatcher(std::function<void(const Progress&)> see);
  ~ProgressWatcher();
  ProgressWatcher(const ProgressWatcher&) = delete;
  ProgressWatcher& operator=(const ProgressWatcher&) = delete;

  /// Passes progress to the innermost watcher of this thread, if there is one.
  static void report(const Progress& progress);

 private:
  std::function<void(const Progress&)> see_;
  const ProgressWatcher* outer_;
};

}  // namespace ptosim::sim
