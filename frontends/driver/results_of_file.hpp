#pragma once

#include "frontends/driver/failure.hpp"

namespace ptosim::driver {

/// The results of one request. It starts with one, which forks where the file turns out to hold several kernels.
class ResultsOfFile {
 public:
  explicit ResultsOfFile(traces::Report first) : current(std::move(first)) {}

  /// Gives each piece of work a result of its own, which starts as a copy of the current one. The last stays current,
  /// so its failure is the caller's to report.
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
