// Helpers for the tests that run ptosim on files, and for reading its reports.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

#include "frontends/driver/driver.hpp"
#include "traces/report.hpp"

namespace ptosim::testing {

std::string read_file(const std::filesystem::path& path);
/// Returns the text of docs/examples/NAME.pto.
std::string example(const std::string& name);
std::vector<std::string> lines_of(const std::string& text);
std::string joined(const std::vector<std::string>& lines);
/// Returns the text with `from` replaced by `to`. Fails the test if `from` is not in the text.
std::string replaced(std::string text, const std::string& from, const std::string& to);

/// Returns each finding as its kind and its lines in ascending order, such as "race 3 5". The list is sorted.
std::vector<std::string> summary(const traces::Report& report, int first_line = 1);
/// Returns that summary for the findings of one severity only.
std::vector<std::string> summary(const traces::Report& report, sim::Severity severity, int first_line = 1);
std::string as_text(const traces::Report& report);
::testing::AssertionResult contains(const std::string& text, const std::string& part);

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Names the cases of a table by their `name` field.
inline constexpr auto kByName = [](const auto& row) { return std::string(row.param.name); };

/// A scratch folder for one test, with ways to run ptosim on the files in it.
class Workspace {
 public:
  Workspace();
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  std::string path(const std::string& name) const { return root_ / name; }
  /// Writes a file in the folder, and returns its path.
  std::string write(const std::string& name, const std::string& contents) const;

  /// These three save the kernel as k.pto, and run the command of their name on it. A run leaves its outputs in out/.
  traces::Report check(const std::string& kernel, driver::Request request = {}) const;
  traces::Report run(const std::string& kernel, driver::Request request = {}) const;
  traces::Report verify(const std::string& kernel) const;

  /// Writes the elements to a file, and returns the value of an --arg that passes that file.
  template <typename T>
  std::string input(const std::string& name, const std::vector<T>& values) const {
    return "@" + write(name + ".bin", bytes_of(values));
  }
  template <typename T>
  std::vector<T> output(const std::string& name) const {
    const std::string bytes = read_file(root_ / "out" / (name + ".bin"));
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  /// The exit status and the output of the ptosim program.
  struct Exit {
    int status;
    std::string out;
    std::string err;
  };
  /// Runs the ptosim program in this folder.
  Exit command(std::vector<std::string> arguments) const;

 private:
  std::filesystem::path root_;
};

}  // namespace ptosim::testing
