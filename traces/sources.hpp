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
  /// Empty if the file is not here.
  std::string_view whole_line_at(const sim::Location& location) const;
  /// The same without its indent, and cut short for quoting.
  std::string line_at(const sim::Location& location) const;
  /// A location's column counts bytes. This one counts the characters of UTF-8.
  int code_point_column(const sim::Location& location) const;
  const Files& files() const { return *files_; }

 private:
  /// The results of one file's kernels share its lines.
  std::shared_ptr<Files> files_ = std::make_shared<Files>();
};

}  // namespace ptosim::traces
