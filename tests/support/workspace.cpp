#include "tests/support/workspace.hpp"
#include "frontends/driver/driver.hpp"
#include "traces/findings/text_report.hpp"
#include "traces/report.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

namespace ptosim::testing {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  EXPECT_TRUE(in) << "cannot read " << path;
  std::ostringstream contents;
  contents << in.rdbuf();
  return contents.str();
}

std::string example(const std::string& name) { return read_file(PTOSIM_SOURCE_DIR "/docs/examples/" + name + ".pto"); }

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

std::string joined(const std::vector<std::string>& lines) { return fmt::format("{}\n", fmt::join(lines, "\n")); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_TRUE(contains(text, from));
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::string> summary(const traces::Report& report, int first_line) {
  std::vector<std::string> result;
  for (const sim::Finding& finding : report.findings) {
    std::set<int> lines;
    for (const sim::Location& location : finding.locations) lines.insert(location.line - first_line + 1);
    result.push_back(fmt::format("{} {}", isa::name_of(finding.kind), fmt::join(lines, " ")));
  }
  std::ranges::sort(result);
  return result;
}

std::vector<std::string> summary(const traces::Report& report, sim::Severity severity, int first_line) {
  traces::Report part;
  std::ranges::copy_if(report.findings, std::back_inserter(part.findings),
                       [&](const sim::Finding& finding) { return finding.severity == severity; });
  return summary(part, first_line);
}

std::string as_text(const traces::Report& report) {
  std::ostringstream text;
  write_text(text, report);
  return text.str();
}

::testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "\"" << part << "\" is not in:\n" << text;
}

Workspace::Workspace() {
  std::string pattern = fs::temp_directory_path() / "ptosim-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  root_ = pattern;
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Workspace::write(const std::string& name, const std::string& contents) const {
  fs::create_directories((root_ / name).parent_path());
  std::ofstream(root_ / name, std::ios::binary) << contents;
  return path(name);
}

traces::Report Workspace::check(const std::string& kernel, driver::Request request) const {
  request.command = driver::Command::Check;
  request.path = write("k.pto", kernel);
  return driver::process(request);
}

traces::Report Workspace::run(const std::string& kernel, driver::Request request) const {
  request.command = driver::Command::Run;
  request.path = write("k.pto", kernel);
  request.output.folder = root_ / "out";
  fs::remove_all(*request.output.folder);
  return driver::process(request);
}

traces::Report Workspace::verify(const std::string& kernel) const {
  return driver::process({.command = driver::Command::Verify, .path = write("k.pto", kernel)});
}

Workspace::Exit Workspace::command(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), PTOSIM_PROGRAM);
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& argument) { return argument.data(); });
  const std::string out = write(".stdout", "");
  const std::string err = write(".stderr", "");
  const pid_t child = fork();
  if (child == 0) {
    dup2(open(out.c_str(), O_WRONLY), STDOUT_FILENO);
    dup2(open(err.c_str(), O_WRONLY), STDERR_FILENO);
    if (chdir(root_.c_str()) == 0) execv(argv[0], argv.data());
    _exit(127);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(out), read_file(err)};
}

}  // namespace ptosim::testing
