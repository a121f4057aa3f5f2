// Source text, for quoting lines in reports and for fingerprints.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/api/source_op.hpp"

namespace ptosim::traces {

/// The text of the files that a run's locations name.
class Sources {
 public:
  using Files = std::map<std::string, std::vector<std::string>>;

  void add(const std::string& file, std::string_view text);
  /// Returns the line at the location, or nothing if its file or line is unknown.
  std::string_view whole_line_at(const sim::Location& location) const;
  /// Returns that line without its indent, and cut short for quoting.
  std::string line_at(const sim::Location& location) const;
  /// Returns the location's column in UTF-8 characters. Location::column counts bytes.
  int code_point_column(const sim::Location& location) const;
  const Files& files() const { return *files_; }

 private:
  /// Shared between copies, so that the reports on one file's kernels store its lines once.
  std::shared_ptr<Files> files_ = std::make_shared<Files>();
};

}  // namespace ptosim::traces
