// How far the work of a thread has come. One request may take many launches and replays, and each reports from zero.
#pragma once

#include <cstdint>
#include <functional>

namespace ptosim::sim {

struct Progress {
  enum class Stage : uint8_t { Running, Timing };

  Stage stage = Stage::Running;
  double fraction = 0;  // While running, an estimate from the blocks and their outermost loops.
  int64_t instructions = 0;
};

/// Sees its thread's progress many times a second, for as long as it lives. What it throws stops the work.
class ProgressWatcher {
 public:
  explicit ProgressWatcher(std::function<void(const Progress&)> see);
  ~ProgressWatcher();
  ProgressWatcher(const ProgressWatcher&) = delete;
  ProgressWatcher& operator=(const ProgressWatcher&) = delete;

  static void report(const Progress& progress);

 private:
  std::function<void(const Progress&)> see_;
  const ProgressWatcher* outer_;
};

}  // namespace ptosim::sim
