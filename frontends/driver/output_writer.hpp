// Where the results of a request go: into files, or into its report.
#pragma once

#include "frontends/driver/golden/folder.hpp"
#include "frontends/driver/inspect/dumps.hpp"
#include "frontends/driver/io/file_guard.hpp"

namespace ptosim::driver {

/// It lists each file in the report. The FileGuard decides what a file may replace.
class OutputWriter {
 public:
  OutputWriter(const Request& request, Arguments& arguments, traces::Report& report)
      : request_(request), arguments_(arguments), report_(report) {}

  /// Before the work, throws a sim::Error for a file that could not or may not be written after it.
  void look_ahead(const Kernel& kernel) const;

  void write_repair(const std::filesystem::path& path, const std::string& text);
  /// These write all of their files or none. Goldens and dumps replace one only if the request says so.
  void write_timelines();
  void write_folder(const std::vector<FolderFile>& files);
  void write_dumps(const Dumps& dumps, bool completed);
  /// These two are for the buffers that the launch wrote.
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
