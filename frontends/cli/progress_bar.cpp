#include "frontends/cli/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "frontends/cli/streams.hpp"

namespace ptosim::cli {
namespace {

constexpr std::chrono::milliseconds kQuietAtFirst{500};
constexpr int kBarColumns = 24;
constexpr std::string_view kErase = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar() : is_wanted_(is_terminal(STDERR_FILENO)), due_at_(Clock::now() + kQuietAtFirst) {}

void ProgressBar::draw(double fraction, std::string_view what) {
  due_at_ = Clock::now() + kInterval;
  // A job in the background would write over the prompt.
  if (const pid_t foreground = tcgetpgrp(STDERR_FILENO); foreground > 0 && foreground != getpgrp()) return;
  fraction = std::clamp(fraction, 0.0, 1.0);
  const std::string done(static_cast<std::size_t>(fraction * kBarColumns), '#');
  std::string line = fmt::format("[{:<{}}] {:3}%  {}", done, kBarColumns, static_cast<int>(100 * fraction), what);
  // A line that wraps cannot be erased.
  if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    line.resize(std::min<std::size_t>(line.size(), size.ws_col - 1));
  std::cerr << fmt::format("{}{}", kErase, line);
  is_drawn_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(is_drawn_, false)) std::cerr << kErase;
}

void ProgressBar::clear_for_another() const {
  if (is_due()) std::cerr << kErase;
}

KernelProgress::KernelProgress()
    : watcher_([this](const sim::Progress& progress) {
        if (!bar_.is_due()) return;
        const bool is_timing = progress.stage == sim::Progress::Stage::Timing;
        bar_.draw(progress.fraction,
                  fmt::format("{}, {} instructions", is_timing ? "timing" : "running", progress.instructions));
      }) {}

}  // namespace ptosim::cli
