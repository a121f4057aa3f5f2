#include "frontends/host/launch_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/io/request_files.hpp"
#include "frontends/driver/timing/timing.hpp"

namespace ptosim::host {
namespace {

namespace fs = std::filesystem;

/// Returns the next number of a launch, from 1. The processes under one `ptosim exec` count together, by each adding a
/// byte to one file.
int64_t next_number() {
  static int64_t own = 0;
  const std::optional<fs::path> log = cli::DeviceOptions::launch_log();
  if (!log) return ++own;
  const int counter =
      open((log->parent_path() / "count").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  const int64_t number = ::write(counter, "", 1) == 1 ? lseek(counter, 0, SEEK_CUR) : -1;
  const int error = errno;
  close(counter);
  if (number < 0) throw std::system_error(error, std::generic_category(), "cannot write to the temporary folder");
  return number;
}

}  // namespace

LaunchFiles::LaunchFiles(const cli::DeviceOptions& options, const traces::Report& report) : options_(options) {
  if (!options.trace_dir && !options.report_dir && options.request.run.dumps.empty()) return;
  name_ = fmt::format("{}-{}", next_number(), report.entry.front());
  driver::add_inputs_of_options(options.request.launch);
  if (options.trace_dir) timelines_.push_back(*options.trace_dir / (name_ + ".json"));
  if (options.report_dir) timelines_.push_back(*options.report_dir / (name_ + ".html"));
  for (const fs::path& path : timelines_) driver::FileGuard::add_output(path, driver::OutputKind::Report);
  std::map<fs::path, std::vector<driver::DumpPoint>> points;
  for (const driver::DumpPoint& point : options.request.run.dumps)
    points[fs::path(point.file.empty() ? report.file : point.file).filename()].push_back(point);
  for (const auto& [file, own] : points) dumps_.try_emplace(file, own, file);
}

void LaunchFiles::add_probes(sim::Launch& launch) {
  for (auto& entry : dumps_) launch.probes.push_back(&entry.second);
}

void LaunchFiles::write(traces::Report& report) const {
  driver::FileSet drafts;
  if (has_timeline()) driver::read_sources(report);
  for (const fs::path& path : timelines_) drafts.add(path, driver::timeline_writer(path, report));
  std::vector<traces::Dump> dumped;
  for (const auto& [source, dumps] : dumps_) {
    if (!dumps.files().empty()) dumps.account(false, report.notes);
    for (const driver::Dumps::File& file : dumps.files()) {
      const fs::path path = options_.request.output.folder.value_or("") / name_ /
                            (dumps_.size() > 1 ? source : fs::path()) / file.dump.file;
      driver::FileGuard::add_output(path, driver::OutputKind::Product);
      if (!options_.request.output.overwrites) driver::refuse_to_overwrite(path);
      drafts.add(path, [&](std::ostream& out) { out << file.contents; });
      dumped.push_back({path, file.dump.location, file.dump.what});
    }
  }
  drafts.commit();
  std::ranges::copy(timelines_, std::back_inserter(report.written_files));
  if (!dumped.empty()) report.dumps = std::move(dumped);
}

}  // namespace ptosim::host
