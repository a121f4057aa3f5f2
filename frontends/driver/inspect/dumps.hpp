// The --dump option, which saves the tiles at some source lines as .npy files.
#pragma once

#include <map>

#include "frontends/driver/io/request.hpp"
#include "sim/api/probe.hpp"
#include "traces/report.hpp"

namespace ptosim::driver {

/// A probe that collects the contents of the dump files during a run.
class Dumps final : public sim::Probe {
 public:
  /// The most visits that are dumped for a line whose visit is not named.
  static constexpr int64_t kMaxVisits = 256;

  struct File {
    traces::Dump dump;  // Its `file` is only a name, without a folder.
    std::string contents;
  };

  Dumps(std::vector<DumpPoint> points, std::filesystem::path kernel)
      : points_(std::move(points)), kernel_(std::move(kernel)) {}

  void start() override;
  void after(const sim::ProbedOp& effect) override;

  const std::vector<File>& files() const { return files_; }
  /// Notes the lines that ran too often. Throws a located sim::Error for a point that a whole run never reached.
  void account(bool completed, std::vector<std::string>& notes) const;

 private:
  std::vector<DumpPoint> points_;
  std::filesystem::path kernel_;
  std::map<int, int64_t> visits_;  // By line.
  std::vector<File> files_;
};

}  // namespace ptosim::driver
