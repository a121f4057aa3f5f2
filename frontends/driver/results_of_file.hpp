// Collects the reports for a file that may hold several parts or kernels.
#pragma once

#include "frontends/driver/failure.hpp"

namespace ptosim::driver {

/// The reports of one request. It starts with one report, which forks where the file turns out to hold several kernels.
class ResultsOfFile {
 public:
  explicit ResultsOfFile(traces::Report first) : current(std::move(first)) {}

  /// Calls work(i) `count` times, each with a report of its own that starts as a copy of the current one. The last
  /// report stays current, so the caller must report a failure of the last call.
  void fork(std::size_t count, const std::function<void(std::size_t)>& work) {
    const std::optional<traces::Report> start = count > 1 ? std::optional(current) : std::nullopt;
    for (std::size_t i = 0; start && i + 1 < count; ++i) {
      report_failure(current, [&] { work(i); });
      done_.push_back(std::exchange(current, *start));
    }
    work(count - 1);
  }

  std::vector<traces::Report> take() {
    done_.push_back(std::move(current));
    for (traces::Report& later : std::span(done_).subspan(1)) later.continues_file = true;
    return std::move(done_);
  }

  traces::Report current;

 private:
  std::vector<traces::Report> done_;
};

}  // namespace ptosim::driver
