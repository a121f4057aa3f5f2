// Where the results of a request go: into files, or into its report.
#pragma once

#include "frontends/driver/golden/folder.hpp"
#include "frontends/driver/inspect/dumps.hpp"

namespace ptosim::driver {

/// It lists each file in the report, and never replaces an input of the run.
class Outlet {
 public:
  Outlet(const Request& request, const Case& from_case, Arguments& arguments, traces::Report& report)
      : request_(request), case_(from_case), arguments_(arguments), report_(report) {}

  void refuse_to_replace_input(const std::filesystem::path& path) const;
  void write(const std::filesystem::path& path, const Writer& contents);
  /// These two write all of their files or none, and replace one only if the request says so.
  void write_folder(const std::vector<FolderFile>& files);
  void write_dumps(const Dumps& dumps, bool completed);
  /// These two are for the buffers that the launch wrote.
  void write_buffers();
  void keep_buffers();

 private:
  void write_together(const std::vector<FolderFile>& files, bool overwrites) const;

  const Request& request_;
  const Case& case_;
  Arguments& arguments_;
  traces::Report& report_;
};

}  // namespace ptosim::driver
