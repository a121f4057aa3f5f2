// Where the results of a request go: into files, or into its report.
#pragma once

#include "frontends/driver/golden/folder.hpp"
#include "frontends/driver/inspect/dumps.hpp"
#include "frontends/driver/io/file_guard.hpp"

namespace ptosim::driver {

/// Writes the output files of one launch, and lists each in the report. The FileGuard decides what a file may replace.
class OutputWriter {
 public:
  OutputWriter(const Request& request, Arguments& arguments, traces::Report& report)
      : request_(request), arguments_(arguments), report_(report) {}

  /// Checks the outputs before the work starts. Throws a sim::Error for a file that cannot or may not be written.
  void check_outputs(const Kernel& kernel) const;

  void write_repair(const std::filesystem::path& path, const std::string& text);
  /// Each of these three writes all of its files or none. Goldens and dumps replace a file only if the request says so.
  void write_timelines();
  void write_folder(const std::vector<FolderFile>& files);
  void write_dumps(const Dumps& dumps, bool completed);
  /// These two save the buffers that the launch wrote: the first as files, and the second in the report.
  void write_buffers();
  void keep_buffers();

 private:
  std::filesystem::path path_of_buffer(int buffer) const;
  void write_together(const std::vector<FolderFile>& files, OutputKind kind, bool overwrites) const;

  const Request& request_;
  Arguments& arguments_;
  traces::Report& report_;
};

}  // namespace ptosim::driver
