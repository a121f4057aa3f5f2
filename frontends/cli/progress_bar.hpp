// The progress bar that a terminal shows during long work.
#pragma once

#include <chrono>
#include <string_view>

#include "frontends/driver/driver.hpp"
#include "frontends/driver/io/request.hpp"
#include "sim/support/progress.hpp"
#include "traces/report.hpp"

namespace ptosim::cli {

/// One line on standard error. It appears only on a terminal, and only once the work has taken a noticeable time.
class ProgressBar {
 public:
  static constexpr std::chrono::milliseconds kInterval{100};

  ProgressBar();
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  bool is_due() const { return is_wanted_ && Clock::now() >= due_at_; }
  void draw(double fraction, std::string_view what);
  /// Erases the bar. Call it before any other output.
  void clear();
  /// Erases a bar that another process may have left when it ended abruptly.
  void clear_for_another() const;

 private:
  using Clock = std::chrono::steady_clock;

  bool is_wanted_;
  bool is_drawn_ = false;
  Clock::time_point due_at_;
};

/// Shows a progress bar for the launches and timing replays of this thread, for as long as it lives.
class KernelProgress {
 public:
  KernelProgress();

 private:
  ProgressBar bar_;
  sim::ProgressWatcher watcher_;
};

inline traces::Report process_showing_progress(const driver::Request& request) {
  const KernelProgress progress;
  return driver::process(request);
}

}  // namespace ptosim::cli
