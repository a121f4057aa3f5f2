#include "frontends/cli/worker.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>

#include "frontends/cpp/source/process.hpp"

namespace ptosim::cli {
namespace {

/// Leaves the text in the file, and then the status as its last byte.
[[noreturn]] void work_as_child(const std::function<traces::Report()>& work, bool as_json, const std::string& file) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // What a kernel writes by itself must not mix with the result.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const Result result = render(work(), as_json);
  std::ofstream(file, std::ios::binary) << result.text << static_cast<char>(result.status);
  std::fflush(nullptr);
  _exit(0);
}

}  // namespace

Result render(const traces::Report& report, bool as_json) {
  if (as_json) return {report.status(), json_of(report)};
  std::ostringstream text;
  write_text(text, report);
  return {report.status(), text.str()};
}

Result work_on(const std::string& path, bool is_native, const std::function<traces::Report()>& work, bool as_json) {
  if (!is_native) return render(work(), as_json);
  std::cout.flush();
  const int channel = memfd_create("ptosim-result", MFD_CLOEXEC);
  const std::string file = fmt::format("/proc/self/fd/{}", channel);
  const pid_t child = channel < 0 ? -1 : fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process for the kernel");
  if (child == 0) work_as_child(work, as_json, file);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  const std::string message = cpp::contents_of(file);
  close(channel);
  if (status == 0 && !message.empty())
    return {static_cast<traces::Status>(message.back()), message.substr(0, message.size() - 1)};
  const std::string cause =
      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
  const sim::Error crash(sim::FindingKind::Trap, {path}, "the kernel ended the process that ran it: " + cause);
  return render({.file = path, .findings = {crash.finding()}}, as_json);
}

}  // namespace ptosim::cli
